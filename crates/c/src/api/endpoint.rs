//! Making and freeing servers and clients.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use bunchwire::Schema;

use super::pointers::{items, optional_text, required, texts};
use super::structs::{extensible, read_struct};
use crate::bw_status::{self, *};
use crate::endpoint::Endpoint;
use crate::error::{Result, guard};
use crate::handles::{ENDPOINTS, SCHEMAS, check_outside_callback};
use crate::options::{Options, Transport};
use crate::{bw_endpoint, bw_schema};

/// Who moves the datagrams: one of the `BW_TRANSPORT_` constants.
pub type bw_transport = u32;
/// The endpoint does, on UDP sockets of its own.
pub const BW_TRANSPORT_UDP: bw_transport = 0;
/// The caller does, with `bw_receive` and `bw_take_datagrams`.
pub const BW_TRANSPORT_CALLER: bw_transport = 1;

/// How to make an endpoint. All zeros is a UDP endpoint with the default settings.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct bw_options {
    /// Set this to `sizeof(bw_options)`.
    pub size: usize,
    /// Who moves the datagrams.
    pub transport: bw_transport,
    /// Paths of ini files. Later ones win.
    pub ini_files: *const *const c_char,
    /// How many.
    pub ini_file_count: usize,
    /// Settings as "Key=Value", which win over the files.
    pub settings: *const *const c_char,
    /// How many.
    pub setting_count: usize,
    /// UDP server: where to listen, such as "127.0.0.1:0". Null is everywhere, at the `Port` setting.
    pub listen: *const c_char,
    /// UDP: the folder for keys, which lets a player resume from a new process. "" is `bunchwire` in
    /// the user's data folder. With null, keys last as long as the endpoint.
    pub state_dir: *const c_char,
    /// Caller's transport: 32 secret bytes that are the server's or the player's identity. Keep them
    /// in order to resume. Null makes new ones.
    pub secret_key: *const u8,
    /// Caller's transport: 32 bytes for all randomness, to replay a test. Leave it null in a game.
    pub seed: *const u8,
    /// Server: has each login wait for an answer to its `BW_EVENT_LOGIN`. Otherwise all are admitted.
    pub reviews_logins: bool,
    /// Client: has it wait for `bw_finish_loading` after each `BW_EVENT_LOAD_MAP`.
    pub loads_maps: bool,
    /// Server: how much of the past it keeps for `bw_send_killcam`.
    pub killcam_ms: u32,
    /// Server: admits only players with a ticket that is signed with these 32 or more secret bytes.
    /// Tickets expire by the system's clock, on either transport.
    pub ticket_secret: *const c_void,
    /// How many.
    pub ticket_secret_size: usize,
}

extensible!(bw_options: seed, ticket_secret_size);

unsafe fn read_options<'a>(options: *const bw_options) -> Result<Options<'a>> {
    let options: bw_options = unsafe { read_struct(options, "options") }?;
    let listen = unsafe { optional_text(options.listen, "listen") }?;
    let state_dir = unsafe { optional_text(options.state_dir, "state_dir") }?;
    let [key, seed] = [options.secret_key, options.seed]
        .map(|bytes| unsafe { bytes.cast::<[u8; 32]>().as_ref() }.copied());
    let transport = match options.transport {
        BW_TRANSPORT_UDP if key.or(seed).is_none() => Ok(Transport::Udp { listen, state_dir }),
        BW_TRANSPORT_UDP => Err("`secret_key` and `seed` are for BW_TRANSPORT_CALLER"),
        BW_TRANSPORT_CALLER if listen.or(state_dir).is_none() => {
            Ok(Transport::Caller { key, seed })
        }
        BW_TRANSPORT_CALLER => Err("`listen` and `state_dir` are for BW_TRANSPORT_UDP"),
        _ => Err("`transport` is not one of the BW_TRANSPORT_ constants"),
    };
    let secret = unsafe {
        items(options.ticket_secret.cast(), options.ticket_secret_size, "ticket_secret")
    }?;
    Ok(Options {
        loads_maps: options.loads_maps,
        killcam_length: Duration::from_millis(options.killcam_ms.into()),
        reviews_logins: options.reviews_logins,
        // One whose size was left out must not let everybody in.
        ticket_secret: (!options.ticket_secret.is_null()).then_some(secret),
        ini_files: unsafe { texts(options.ini_files, options.ini_file_count, "ini_files") }?,
        settings: unsafe { texts(options.settings, options.setting_count, "settings") }?,
        transport: transport.map_err(|problem| BW_ERROR_INVALID.because(problem))?,
    })
}

unsafe fn create<'a>(
    (schema, options): (*const bw_schema, *const bw_options),
    endpoint: Option<&mut MaybeUninit<*mut bw_endpoint>>,
    make: fn(Options<'a>, Schema) -> Result<Endpoint>,
) -> bw_status {
    guard(|| {
        let handle = required(endpoint, "endpoint")?.write(ptr::null_mut());
        let schema = SCHEMAS.get(schema)?;
        let endpoint = make(unsafe { read_options(options) }?, schema)?;
        *handle = ENDPOINTS.insert(Arc::new(endpoint.into()));
        Ok(())
    })
}

/// Makes a server. Doubtful settings become its first events, as warnings.
///
/// Keeps no pointer. The caller owns `*endpoint`, which is null after an error. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_server_create(
    schema: *const bw_schema,
    options: *const bw_options,
    endpoint: Option<&mut MaybeUninit<*mut bw_endpoint>>,
) -> bw_status {
    unsafe { create((schema, options), endpoint, Options::server) }
}

/// Makes a client that has yet to open a URL. Doubtful settings become its first events.
///
/// Keeps no pointer. The caller owns `*endpoint`, which is null after an error. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_client_create(
    schema: *const bw_schema,
    options: *const bw_options,
    endpoint: Option<&mut MaybeUninit<*mut bw_endpoint>>,
) -> bw_status {
    unsafe { create((schema, options), endpoint, Options::client) }
}

/// Frees an endpoint at once. Without `bw_disconnect` or `bw_shut_down` first, the other end
/// sees a crash.
///
/// The handle is stale from now on, and all that it lent is gone. Any thread: a call that another
/// thread has begun ends as usual, and the endpoint is freed when it has.
#[unsafe(no_mangle)]
pub extern "C" fn bw_endpoint_destroy(endpoint: *mut bw_endpoint) -> bw_status {
    guard(|| check_outside_callback().and_then(|()| ENDPOINTS.remove(endpoint).map(drop)))
}
