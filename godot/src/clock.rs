//! The time of each physics frame.

use std::cell::Cell;
use std::time::{Duration, Instant};

use godot::classes::Engine;
use godot::obj::Singleton;

use crate::error::{Result, error};

/// The share of its error that it makes up in a frame.
const SLEW: f64 = 0.02;

/// Frames a second.
pub fn physics_rate() -> u32 {
    Engine::singleton().get_physics_ticks_per_second().unsigned_abs()
}

pub fn seconds(time: f64) -> Result<Duration> {
    Duration::try_from_secs_f64(time).map_err(|_| error!("{time} is no number of seconds"))
}

/// Physics frames come in bursts, as drawing allows, yet each stands for the same time. This clock moves
/// evenly, so that each takes one step, and follows the real one, so that it agrees with its peers.
pub struct FrameClock {
    start: Instant,
    period: f64,
    /// How far it may be off the real time: as far as Godot catches up in one burst. After a longer stall it jumps.
    slack: f64,
    seconds: Cell<f64>,
}

impl FrameClock {
    pub fn new() -> Self {
        let period = 1.0 / f64::from(physics_rate());
        let slack =
            period * f64::from(Engine::singleton().get_max_physics_steps_per_frame().max(2));
        Self { start: Instant::now(), period, slack, seconds: Cell::new(0.0) }
    }

    pub fn now(&self) -> Duration {
        Duration::from_secs_f64(self.seconds.get())
    }

    pub fn next_frame(&self) -> Duration {
        let (last, real) = (self.seconds.get(), self.start.elapsed().as_secs_f64());
        let even = last + self.period;
        let next = (even + SLEW * (real - even)).clamp(real - self.slack, real + self.slack);
        self.seconds.set(next.max(last));
        self.now()
    }
}
