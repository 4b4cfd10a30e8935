//! Keeping a match in a file, and handing it to another server.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::time::Duration;

use super::pointers::{Buffer, items, optional_text, required, text};
use super::{on_endpoint, on_server};
use crate::endpoint::Endpoint;
use crate::{bw_endpoint, bw_status};

/// Server: restores the match in a file, if there is one, and from then on keeps the file current. Call
/// it before spawning anything, and set up a match unless one is `restored`. Actors and players have
/// their old numbers. The server needs a `state_dir` or a `secret_key`.
///
/// It blocks for up to `wait_seconds` while another server has the file. One that is damaged or still in
/// use is an error, and is left as it is. A shutdown removes it.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_checkpoint(
    server: *mut bw_endpoint,
    path: *const c_char,
    wait_seconds: u32,
    restored: Option<&mut MaybeUninit<bool>>,
) -> bw_status {
    on_endpoint(server, |Endpoint { side, saving, needs_wall_clock, .. }| {
        let (restored, server) = (required(restored, "restored")?.write(false), side.server()?);
        let (path, patience) =
            (unsafe { text(path, "path") }?, Duration::from_secs(wait_seconds.into()));
        saving.open(server, path.as_ref(), patience)?;
        (*restored, *needs_wall_clock) = (server.is_restored(), true);
        Ok(())
    })
}

/// Server: saves bytes of the game's own under a name, with this frame's actors. They stay until they are
/// saved again. Without a checkpoint it does nothing.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_save(
    server: *mut bw_endpoint,
    name: *const c_char,
    data: *const c_void,
    size: usize,
) -> bw_status {
    on_endpoint(server, |Endpoint { side, saving, .. }| {
        side.server()?;
        let (name, bytes) = unsafe { (text(name, "name")?, items(data.cast(), size, "data")?) };
        saving.save(name, bytes);
        Ok(())
    })
}

/// Server: copies out what was saved under a name. `size` may be null.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_get_saved(
    server: *mut bw_endpoint,
    name: *const c_char,
    data: *mut c_void,
    capacity: usize,
    size: Option<&mut MaybeUninit<usize>>,
) -> bw_status {
    on_endpoint(server, |Endpoint { side, saving, .. }| {
        let bytes = saving.saved(side.server()?, unsafe { text(name, "name") }?)?;
        unsafe { Buffer::new(data, capacity, 1, size) }?.fill(&bytes, false)
    })
}

/// Server: passes the match to the next server that has its checkpoint, and sends the clients there.
/// `url` is that one's host and port, with "?ServerKey=" if it has another key, or null for this address.
/// Go on with frames until the state is `BW_STATE_CLOSED`. One `bw_end_frame` waits for the disk.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_hand_over(server: *mut bw_endpoint, url: *const c_char) -> bw_status {
    on_server(server, |server| {
        let url = unsafe { optional_text(url, "url") }?.map(str::parse).transpose()?;
        Ok(server.hand_over(&url.unwrap_or_default())?)
    })
}
