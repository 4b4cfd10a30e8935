//! Noticing that a number did not fit its range.
//!
//! [`Net::write`](super::Net::write) returns nothing, and games implement it too, so the rare clamp
//! leaves a mark on its thread. That costs a value that fits nothing.

use std::cell::Cell;

thread_local! {
    static HAS_CLAMPED: Cell<bool> = const { Cell::new(false) };
}

#[cold]
pub(super) fn note() {
    HAS_CLAMPED.set(true);
}

/// Runs `write`, and says whether it clamped a number or took NaN for zero.
#[inline(always)]
pub fn watch_clamps<T>(write: impl FnOnce() -> T) -> (T, bool) {
    HAS_CLAMPED.set(false);
    let written = write();
    (written, HAS_CLAMPED.get())
}
