//! Steering a replay, and a spectator's view.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::time::Duration;

use bunchwire::replay::{Cue, Mark, Playhead};
use bunchwire::{Client, Watch};

use super::pointers::required;
use super::structs::{Output, extensible};
use super::{on_endpoint, unknown_constant};
use crate::bw_status::{self, *};
use crate::endpoint::{End, Endpoint, Side, player_id};
use crate::error::Result;
use crate::ids::guid;
use crate::{bw_actor, bw_endpoint, bw_player, bw_vantage};

/// What to do with a replay: one of the `BW_CUE_` constants.
pub type bw_cue_kind = u32;
/// Go on.
pub const BW_CUE_PLAY: bw_cue_kind = 0;
/// Stand still.
pub const BW_CUE_PAUSE: bw_cue_kind = 1;
/// Play `value` times as fast as it happened, from 0.01 to 100.
pub const BW_CUE_SPEED: bw_cue_kind = 2;
/// Jump to `value` seconds from the start. Calls on the way are left out.
pub const BW_CUE_SEEK: bw_cue_kind = 3;
/// The same for the recording server's tick `value`.
pub const BW_CUE_SEEK_TICK: bw_cue_kind = 4;
/// Pause, and play one tick.
pub const BW_CUE_STEP: bw_cue_kind = 5;
/// Pause, and jump back by one tick.
pub const BW_CUE_STEP_BACK: bw_cue_kind = 6;

/// Where a replay is.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct bw_playhead {
    /// Set this to `sizeof(bw_playhead)`.
    pub size: usize,
    /// From the start. A client hears it four times a second.
    pub seconds: f64,
    /// How many seconds there are so far.
    pub duration: f64,
    /// The recording server's tick that the actors are from.
    pub tick: u64,
    /// 1 is as it happened.
    pub speed: f32,
    /// Reaching the end is no pause.
    pub is_paused: bool,
    /// It is at the last tick that there is so far.
    pub is_at_end: bool,
    /// Spectators cannot cue it.
    pub is_broadcast: bool,
    /// The player state as whom it is watched.
    pub watched: bw_actor,
    /// How many marks `bw_get_mark` has.
    pub mark_count: usize,
}

extensible!(bw_playhead: mark_count);

/// Moves the playhead of a playback, or of a server that serves a replay. A client asks its server to.
///
/// Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_cue(endpoint: *mut bw_endpoint, kind: bw_cue_kind, value: f64) -> bw_status {
    on_endpoint(endpoint, |Endpoint { side, .. }| {
        let time = || {
            Duration::try_from_secs_f64(value)
                .map_err(|_| BW_ERROR_INVALID.because(format_args!("cannot seek to {value}")))
        };
        let cue = match kind {
            BW_CUE_PLAY => Cue::Play,
            BW_CUE_PAUSE => Cue::Pause,
            BW_CUE_SPEED => Cue::Speed(value as f32),
            BW_CUE_SEEK => Cue::Seek(time()?),
            BW_CUE_SEEK_TICK => Cue::SeekTick(time()?.as_secs()),
            BW_CUE_STEP => Cue::Step,
            BW_CUE_STEP_BACK => Cue::StepBack,
            _ => return Err(unknown_constant("kind", "BW_CUE_")),
        };
        programme(side)?;
        if let Side::Playback(playback) = side {
            return Ok(playback.cue(cue)?);
        }
        match side.end() {
            End::Server(server) => Ok(server.cue(cue)?),
            End::Client(client) if watches_broadcast(client) => {
                Err(BW_ERROR_UNSUPPORTED.because("a spectator cannot cue a broadcast"))
            }
            End::Client(client) => Ok(client.cue(cue)?),
        }
    })
}

/// Says where the replay is that an endpoint plays, serves or is shown.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_get_playhead(
    endpoint: *mut bw_endpoint,
    playhead: *mut bw_playhead,
) -> bw_status {
    on_endpoint(endpoint, |Endpoint { side, .. }| {
        let output = unsafe { Output::new(playhead, "playhead") }?;
        let (at, marks) = programme(side)?;
        output.fill(&bw_playhead {
            size: size_of::<bw_playhead>(),
            seconds: at.time.as_secs_f64(),
            duration: at.duration.as_secs_f64(),
            tick: at.tick,
            speed: at.speed,
            is_paused: at.is_paused,
            is_at_end: at.is_at_end,
            is_broadcast: at.is_broadcast,
            watched: guid(at.watched),
            mark_count: marks.len(),
        });
        Ok(())
    })
}

/// Gives the time and the name of one of that replay's marks. The first is 0.
///
/// The string lasts until the next `bw_get_mark` on this endpoint. Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_get_mark(
    endpoint: *mut bw_endpoint,
    index: usize,
    seconds: Option<&mut MaybeUninit<f64>>,
    name: Option<&mut MaybeUninit<*const c_char>>,
) -> bw_status {
    on_endpoint(endpoint, |Endpoint { side, mark_text, .. }| {
        let (seconds, name) = (required(seconds, "seconds")?, required(name, "name")?);
        let missing = || BW_ERROR_NOT_FOUND.because(format_args!("the replay has no mark {index}"));
        let mark = programme(side)?.1.get(index).ok_or_else(missing)?;
        seconds.write(mark.time.as_secs_f64());
        name.write(mark_text.lend([&mark.name])[0]);
        Ok(())
    })
}

/// Its server would ignore some requests without a word.
fn watches_broadcast(client: &Client) -> bool {
    client.playhead().is_some_and(|it| it.is_broadcast)
}

fn programme(side: &mut Side) -> Result<(Playhead, &[Mark])> {
    let (playhead, marks) = match side {
        // Its server knows the time exactly.
        Side::Playback(playback) => (playback.server().playhead(), playback.server().marks()),
        side => match side.end() {
            End::Server(server) => (server.playhead(), server.marks()),
            End::Client(client) => (client.playhead(), client.marks()),
        },
    };
    Ok((playhead.ok_or_else(|| BW_ERROR_UNSUPPORTED.because("no replay is playing here"))?, marks))
}

/// Changes the view of a playback, or on a server that of a `spectator`, which the others ignore. A client
/// asks its server, where that is `BW_EVENT_WANTS_TO_WATCH` unless it serves a replay. The watcher's pawn
/// is then that of the player whom it watches.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_watch(
    endpoint: *mut bw_endpoint,
    spectator: bw_player,
    vantage: Option<&bw_vantage>,
) -> bw_status {
    on_endpoint(endpoint, |Endpoint { side, .. }| {
        let watch = required(vantage, "vantage")?.to_watch(&side.end())?;
        if let Side::Playback(playback) = side {
            return Ok(playback.watch(watch)?);
        }
        match side.end() {
            End::Server(server) => Ok(server.set_watch(player_id(server, spectator)?, watch)?),
            End::Client(client) if watches_broadcast(client) && matches!(watch, Watch::As(_)) => {
                Err(BW_ERROR_UNSUPPORTED.because("a broadcast cannot be watched as a player"))
            }
            End::Client(client) => Ok(client.watch(watch)?),
        }
    })
}
