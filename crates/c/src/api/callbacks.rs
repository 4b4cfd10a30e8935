//! Calling the game, and letting it call back in while its endpoint is locked.

use std::cell::Cell;
use std::ffi::c_void;

use crate::access::Access;
use crate::error::{Result, guard};
use crate::handles::with_endpoint;
use crate::{bw_endpoint, bw_status};

thread_local! {
    /// The handle of the endpoint whose callback runs on this thread, and what that may use.
    static RUNNING: Cell<Option<(usize, *mut c_void)>> = const { Cell::new(None) };
}

pub fn is_in_callback() -> bool {
    RUNNING.get().is_some()
}

/// Runs the game's `callback`, in which [`on_actors`] leads to `access`.
pub fn call_back<T>(
    endpoint: *const bw_endpoint,
    access: &mut Access<'_, '_>,
    callback: impl FnOnce() -> T,
) -> T {
    struct Clear;
    impl Drop for Clear {
        fn drop(&mut self) {
            RUNNING.set(None);
        }
    }
    RUNNING.set(Some((endpoint.addr(), std::ptr::from_mut(access).cast())));
    let _clear = Clear;
    callback()
}

/// The body of a function that a callback may use too.
pub fn on_actors(
    handle: *const bw_endpoint,
    body: impl FnOnce(&mut Access<'_, '_>) -> Result,
) -> bw_status {
    guard(|| match RUNNING.get() {
        // `call_back` is further up this stack, and holds the only other reference without using it.
        // No `body` calls the game, so there is never a second one of these.
        Some((endpoint, access)) if endpoint == handle.addr() => {
            body(unsafe { &mut *access.cast() })
        }
        _ => with_endpoint(handle, |endpoint| body(&mut endpoint.access())),
    })
}
