//! Making, connecting and ending servers and clients.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::Arc;

use bunchwire::{ClientState, Schema};

use self::bw_state::*;
use super::pointers::{
    Extensible, Output, items, optional_text, read_struct, required, text, texts,
};
use super::{on_endpoint, on_server};
use crate::bw_status::{self, *};
use crate::endpoint::{End, Endpoint, Options, Side, Transport};
use crate::error::{Result, guard};
use crate::handles::{ENDPOINTS, SCHEMAS};
use crate::ids::{actor_id, guid};
use crate::{bw_actor, bw_endpoint, bw_schema};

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
    /// Who moves the datagrams.
    pub transport: bw_transport,
}

/// Where an endpoint stands. More may be added.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum bw_state {
    /// A client with no connection, or a server that has shut down. Nothing is left to send.
    BW_STATE_CLOSED = 0,
    /// A client that is connecting, loading a map or waiting to reconnect.
    BW_STATE_CONNECTING = 1,
    /// A client that is in the game, or a server that has yet to finish shutting down.
    BW_STATE_RUNNING = 2,
    /// A client that is still saying goodbye.
    BW_STATE_CLOSING = 3,
}

/// A snapshot of an endpoint.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct bw_endpoint_info {
    /// Set this to `sizeof(bw_endpoint_info)`.
    pub size: usize,
    /// Where it stands.
    pub state: bw_state,
    /// UDP server: the port that it listens on.
    pub port: u16,
    /// A server's tick counts its frames. A client has that of the newest packet with any news.
    pub tick: u64,
    /// Client: its player's controller.
    pub controller: bw_actor,
    /// Client: its player's pawn.
    pub pawn: bw_actor,
    /// Client: the smoothed round trip.
    pub round_trip_ms: f32,
    /// Client: the recent share of packets lost, from 0 to 1.
    pub loss: f32,
    /// The map that the server is on.
    pub map: *const c_char,
    /// The server's public key, as a URL's `?ServerKey=` takes it. A client has it once connected.
    pub server_key: *const c_char,
}

unsafe impl Extensible for bw_options {}
unsafe impl Extensible for bw_endpoint_info {}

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
    Ok(Options {
        ini_files: unsafe { texts(options.ini_files, options.ini_file_count, "ini_files") }?,
        settings: unsafe { texts(options.settings, options.setting_count, "settings") }?,
        transport: transport.map_err(|problem| BW_ERROR_INVALID.because(problem))?,
    })
}

unsafe fn create(
    (schema, options): (*const bw_schema, *const bw_options),
    endpoint: Option<&mut MaybeUninit<*mut bw_endpoint>>,
    make: fn(Schema, Options<'_>) -> Result<Endpoint>,
) -> bw_status {
    guard(|| {
        let handle = required(endpoint, "endpoint")?.write(ptr::null_mut());
        let endpoint = make(SCHEMAS.get(schema)?, unsafe { read_options(options) }?)?;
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
    unsafe { create((schema, options), endpoint, Endpoint::server) }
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
    unsafe { create((schema, options), endpoint, Endpoint::client) }
}

/// Frees a server or client at once. Without `bw_close` first, the other end sees a crash.
///
/// The handle is stale from now on, and all that it lent is gone. Any thread: a call that another
/// thread has begun is finished first.
#[unsafe(no_mangle)]
pub extern "C" fn bw_endpoint_destroy(endpoint: *mut bw_endpoint) -> bw_status {
    guard(|| ENDPOINTS.remove(endpoint).map(drop))
}

/// Client: travels to a URL such as "example.com:7777?PlayerName=Ann" in the next frame, leaving any
/// other server first. It blocks to look up a name. With the caller's transport the host must be an
/// IP address, which need only tell this server from others.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_open(client: *mut bw_endpoint, url: *const c_char) -> bw_status {
    on_endpoint(client, |client| client.open(&unsafe { text(url, "url") }?.parse()?))
}

/// Client: opens the last URL again. A player that the server has kept resumes.
///
/// Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_reconnect(client: *mut bw_endpoint) -> bw_status {
    on_endpoint(client, Endpoint::reconnect)
}

/// Has a client leave, or a server shut down and tell its clients `text`, which may be null. Go on
/// with frames and events until the state is `BW_STATE_CLOSED`, so that the goodbye survives loss.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_close(endpoint: *mut bw_endpoint, text: *const c_char) -> bw_status {
    on_endpoint(endpoint, |endpoint| {
        let text = unsafe { optional_text(text, "text") }?.unwrap_or_default();
        match endpoint.side.end() {
            End::Server(server) => server.shut_down(text),
            End::Client(client) => client.disconnect(),
        }
        Ok(())
    })
}

/// Server: moves to another of the schema's levels, keeping every connection. Controllers, player
/// states and the `count` actors in `keep` stay, and all others end.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_travel(
    server: *mut bw_endpoint,
    map: *const c_char,
    keep: *const bw_actor,
    count: usize,
) -> bw_status {
    on_server(server, |server| {
        let (map, keep) = unsafe { (text(map, "map")?, items(keep, count, "keep")?) };
        let keep: Vec<_> = keep.iter().copied().map(actor_id).collect::<Result<_>>()?;
        Ok(server.travel(map, &keep)?)
    })
}

/// Describes an endpoint.
///
/// The strings last until the next `bw_get_..._info` on this endpoint. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_get_endpoint_info(
    endpoint: *mut bw_endpoint,
    info: *mut bw_endpoint_info,
) -> bw_status {
    on_endpoint(endpoint, |endpoint| {
        unsafe { Output::new(info, "info") }?.fill(&endpoint_info(endpoint));
        Ok(())
    })
}

fn endpoint_info(Endpoint { side, info_text, .. }: &mut Endpoint) -> bw_endpoint_info {
    let mut info = bw_endpoint_info {
        size: size_of::<bw_endpoint_info>(),
        state: BW_STATE_RUNNING,
        port: if let Side::UdpServer(host) = side { host.local_addr().port() } else { 0 },
        tick: 0,
        controller: 0,
        pawn: 0,
        round_trip_ms: 0.0,
        loss: 0.0,
        map: ptr::null(),
        server_key: ptr::null(),
    };
    let (map, key) = match side.end() {
        End::Server(server) => {
            info.state = if server.is_shut_down() { BW_STATE_CLOSED } else { BW_STATE_RUNNING };
            info.tick = server.tick_number();
            (server.map(), Some(server.public_key()))
        }
        End::Client(client) => {
            info.state = match client.state() {
                ClientState::Idle if client.is_settled() => BW_STATE_CLOSED,
                ClientState::Idle => BW_STATE_CLOSING,
                ClientState::Joined => BW_STATE_RUNNING,
                _ => BW_STATE_CONNECTING,
            };
            info.controller = guid(client.players().first().map(|player| player.controller));
            (info.tick, info.pawn) = (client.newest_tick(), guid(client.pawn()));
            let connection = client.connection();
            (info.round_trip_ms, info.loss) = super::players::quality(connection.as_ref());
            (client.map().unwrap_or_default(), connection.and_then(|it| it.peer_key))
        }
    };
    [info.map, info.server_key] =
        info_text.lend([map, &key.map(|it| it.to_string()).unwrap_or_default()]);
    info
}
