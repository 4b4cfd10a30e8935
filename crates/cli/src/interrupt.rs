//! Ctrl-C and SIGTERM, which ask for a graceful end.

use std::ffi::c_int;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};

#[derive(Clone, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub const BOTH: &[c_int] = &[SIGINT, SIGTERM];
    pub const CTRL_C: &[c_int] = &[SIGINT];

    /// From now on, the signals no longer end the process.
    pub fn catch(signals: &[c_int]) -> io::Result<Self> {
        let interrupt = Self::default();
        for &signal in signals {
            signal_hook::flag::register(signal, interrupt.0.clone())?;
        }
        Ok(interrupt)
    }

    pub fn is_raised(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
