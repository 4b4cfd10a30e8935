//! What needs no schema or endpoint.

use std::ffi::c_char;
use std::sync::LazyLock;

use bunchwire::host::Clock;

/// The library's version, such as "0.2.0".
///
/// The string lasts for ever. Any thread.
#[unsafe(no_mangle)]
pub extern "C" fn bw_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// The version of this header, as major * 1000000 + minor * 1000 + patch.
pub const BW_VERSION_NUMBER: u32 = 2000;

/// The library's `BW_VERSION_NUMBER`. A program needs one that is at least its header's.
///
/// Any thread.
#[unsafe(no_mangle)]
pub extern "C" fn bw_version_number() -> u32 {
    BW_VERSION_NUMBER
}

/// What went wrong in the last call on this thread that failed, for people. Never null.
///
/// The string lasts until the next failure on this thread. Any thread.
#[unsafe(no_mangle)]
pub extern "C" fn bw_last_error() -> *const c_char {
    crate::error::last_error()
}

/// Microseconds since the Unix epoch, by a clock that never jumps. An engine's own will do as well.
///
/// Any thread.
#[unsafe(no_mangle)]
pub extern "C" fn bw_now() -> u64 {
    static CLOCK: LazyLock<Clock> = LazyLock::new(Clock::new);
    CLOCK.now().as_micros() as u64
}
