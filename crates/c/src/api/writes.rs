//! Properties that their owner's client writes.

use std::ffi::c_void;

use super::callbacks::call_back;
use super::on_endpoint;
use crate::access::{Access, Subject};
use crate::endpoint::Endpoint;
use crate::ids::{class_id, guid};
use crate::{bw_actor, bw_class, bw_endpoint, bw_player, bw_status};

/// A client's new values for an actor. The library fills it, and may add to its end.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct bw_write {
    /// The library's `sizeof(bw_write)`.
    pub size: usize,
    /// The server.
    pub endpoint: *mut bw_endpoint,
    /// The actor that is written.
    pub actor: bw_actor,
    /// Its class.
    pub actor_class: bw_class,
    /// Its writer.
    pub player: bw_player,
    /// The time that the write covers.
    pub seconds: f32,
    /// The distance a second of its position, over about the last quarter of a second.
    pub speed: f32,
    /// What the written position is relative to.
    pub carrier: bw_actor,
    /// Whether that is new. The write is then refused, unless the callback passes `carrier` to `bw_attach`. Do
    /// that only for what can be ridden, and if the position is on it. `speed` leaves out the lag of carriers
    /// whose classes `bw_start_play` has been given.
    pub is_boarding: bool,
}

/// Says whether a write is applied. `bw_get` has the old values and `BW_VIEW_WRITTEN` the new ones, whose
/// numbers are finite and in range, and `bw_set` corrects one. `write` lasts until it returns.
pub type bw_write_fn =
    Option<unsafe extern "C-unwind" fn(user: *mut c_void, write: *const bw_write) -> bool>;

/// Server: applies the clients' writes that are due, each if `check` agrees. With null it applies all
/// but boardings.
/// Call it once a tick, or nothing is written. A writer that is refused or corrected gets
/// `BW_EVENT_GRANTED` again.
///
/// Keeps no pointer. Locks the endpoint, and calls `check` on this thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_apply_writes(
    server: *mut bw_endpoint,
    check: bw_write_fn,
    user: *mut c_void,
) -> bw_status {
    on_endpoint(server, |Endpoint { side, schema, bytes, play, .. }| {
        side.server()?.apply_writes(|write| {
            let Some(check) = check else { return };
            play.discount_lag(write);
            let described = bw_write {
                size: size_of::<bw_write>(),
                endpoint: server,
                actor: write.actor().guid(),
                actor_class: write.world().locate(write.actor()).map_or(0, |(_, it)| class_id(it)),
                player: write.player().number(),
                seconds: write.elapsed().as_secs_f32(),
                speed: write.speed(),
                carrier: guid(write.carrier()),
                is_boarding: write.is_boarding(),
            };
            let mut access = Access { schema, bytes, subject: Subject::Write(write) };
            if !call_back(server, &mut access, || unsafe { check(user, &described) }) {
                write.refuse();
            }
        });
        Ok(())
    })
}
