//! Recording a match, cutting killcams from it, and opening either.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use bunchwire::replay::{Killcam, Playback, Replay};
use bunchwire::{ActorId, Setup, WorldError};

use super::on_server;
use super::pointers::{items, optional_text, required, text};
use super::structs::{extensible, read_struct};
use crate::bw_status::{self, *};
use crate::endpoint::{Endpoint, Side, player_id};
use crate::error::guard;
use crate::handles::{ENDPOINTS, SCHEMAS};
use crate::{bw_actor, bw_endpoint, bw_player, bw_schema};

/// Server: records the match in a file, from another thread, until it is called with null or the server is
/// destroyed. The file has every player's secrets. An earlier replay of that name is kept as `NAME.1`.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_record(server: *mut bw_endpoint, path: *const c_char) -> bw_status {
    on_server(server, |server| {
        match unsafe { optional_text(path, "path") }? {
            Some(path) => server.record(path)?,
            None => _ = server.stop_recording(),
        }
        Ok(())
    })
}

/// Server: names this tick in the recording, if there is one, such as "Ann shot Bob".
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_mark(server: *mut bw_endpoint, name: *const c_char) -> bw_status {
    on_server(server, |server| unsafe { text(name, "name") }.map(|name| server.mark(name)))
}

/// What a killcam shows.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct bw_killcam {
    /// Set this to `sizeof(bw_killcam)`.
    pub size: usize,
    /// The connected player whose view it is.
    pub player: bw_player,
    /// Its length, or 0 for all of `killcam_ms`.
    pub length_ms: u32,
    /// Whether it keeps what was only for that player: properties, calls, and actors that `to` could not see.
    pub has_secrets: bool,
    /// An actor in that view to be the clip's pawn, such as a bot, or 0 for the player's own. If the clip
    /// leaves that actor out, as a secret, it has no pawn.
    pub follow: bw_actor,
}

extensible!(bw_killcam: follow);

/// Server: sends a player a clip that ends with this tick, as `BW_EVENT_KILLCAM`. It needs `killcam_ms`.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_send_killcam(
    server: *mut bw_endpoint,
    to: bw_player,
    killcam: *const bw_killcam,
) -> bw_status {
    on_server(server, |server| {
        let given: bw_killcam = unsafe { read_struct(killcam, "killcam") }?;
        let mut killcam = Killcam::of(player_id(server, given.player)?);
        if given.length_ms > 0 {
            killcam = killcam.last(Duration::from_millis(given.length_ms.into()));
        }
        if given.has_secrets {
            killcam = killcam.with_secrets();
        }
        killcam = ActorId::from_guid(given.follow).map_or(killcam, |it| killcam.following(it));
        server.send_killcam(player_id(server, to)?, killcam).map_err(|error| match error {
            WorldError::NoKillcams => {
                BW_ERROR_INVALID.because("the server's options have no `killcam_ms`")
            }
            error => error.into(),
        })
    })
}

/// Makes an endpoint that plays the replay at `path`, or with null the one in the `size` bytes of `data`,
/// such as a killcam. Give it frames, take its events, and read and draw it as a client. It has no
/// connection to use.
///
/// Keeps no pointer. The caller owns `*endpoint`, which is null after an error. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_playback_create(
    schema: *const bw_schema,
    path: *const c_char,
    data: *const c_void,
    size: usize,
    endpoint: Option<&mut MaybeUninit<*mut bw_endpoint>>,
) -> bw_status {
    guard(|| {
        let handle = required(endpoint, "endpoint")?.write(ptr::null_mut());
        let setup = Setup::new(SCHEMAS.get(schema)?);
        let replay = match unsafe {
            (optional_text(path, "path")?, items(data.cast::<u8>(), size, "data")?)
        } {
            (Some(path), []) => Replay::open(path)?,
            (Some(_), _) => {
                return Err(BW_ERROR_INVALID.because("give a `path` or `data`, not both"));
            }
            (None, bytes) => Replay::from_bytes(bytes.to_vec())?,
        };
        let side = Side::Playback(Playback::new(&setup, replay)?.into());
        let endpoint =
            Endpoint::new(side, setup.schema, setup.settings.max_net_tick_rate, Vec::new());
        *handle = ENDPOINTS.insert(Arc::new(endpoint.into()));
        Ok(())
    })
}

/// Server: plays a replay to whoever joins, as spectators who share one playhead. Call it before spawning
/// anything, and run no game. With `delay_seconds` it is a broadcast: it stays so far behind a file that
/// is being written, and spectators can neither cue it nor watch as a player.
///
/// Run 120 frames a second, which is smooth at any speed. It sends only when a recorded tick is due.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_serve_replay(
    server: *mut bw_endpoint,
    path: *const c_char,
    delay_seconds: u32,
) -> bw_status {
    on_server(server, |server| {
        let replay = Replay::open(unsafe { text(path, "path") }?)?;
        Ok(match delay_seconds {
            0 => server.play(replay),
            delay => server.broadcast(replay, Duration::from_secs(delay.into())),
        }?)
    })
}
