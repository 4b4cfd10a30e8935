//! Plays whole matches of random game actions and network faults, and checks Bunchwire's promises.
//!
//! This crate serves the `bunchwire` command, and its Rust API is no promise.
//!
//! - `play` makes a match from a seed, using only the public API and the test kit.
//! - `model` is told of each action, and works out by itself who may see what.
//! - `check` compares what the clients get, and what the replay shows, with the model.
//! - `patches` takes a match through servers and clients that are all of different builds.
//! - `relay` passes owner-written properties between players and the server.
//! - `rush` overloads a changing link, and checks that no kind of traffic starves.
//!
//! ```
//! let outcome = bunchwire_sim::run(7);
//! assert_eq!(outcome.failure, None);
//! ```

/// Returns the formatted message as a broken promise, unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+));
        }
    };
}

mod check;
mod classes;
mod dice;
mod model;
mod patches;
mod play;
mod relay;
mod rush;
mod tally;
mod values;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use tally::Tally;

use patches::Patches;
use play::Match;
use relay::Relay;
use rush::Rush;

/// One seed in this many plays a rush after its match.
const RUSH_INTERVAL: u64 = 10;
/// One in this many plays a series of patches.
const PATCHES_INTERVAL: u64 = 4;
/// One in this many plays a relay.
const RELAY_INTERVAL: u64 = 4;

/// The error says which promise broke.
type Checked<T = ()> = Result<T, String>;

/// What came of one seed. The same seed always gives the same outcome.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// The first promise that broke, if any did.
    pub failure: Option<Failure>,
    /// What the match exercised.
    pub tally: Tally,
}

/// A broken promise or a panic.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Failure {
    /// The seed that replays it.
    pub seed: u64,
    /// The tick in which it was noticed.
    pub tick: u32,
    /// What broke.
    pub message: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "seed {}, tick {}: {}", self.seed, self.tick, self.message)
    }
}

/// Plays the match of one seed.
pub fn run(seed: u64) -> Outcome {
    run_with(seed, None)
}

/// The same, telling `narrator` each action and event as it happens.
pub fn run_narrated(seed: u64, narrator: impl FnMut(&str) + 'static) -> Outcome {
    run_with(seed, Some(Box::new(narrator)))
}

/// The names of all actions and faults, as a [`Tally`] counts them.
pub fn moves() -> impl Iterator<Item = &'static str> {
    play::move_names()
}

fn run_with(seed: u64, narrator: Option<tally::Narrator>) -> Outcome {
    let mut log = tally::Log::new(narrator);
    let result = catch_unwind(AssertUnwindSafe(|| play(seed, &mut log)));
    let message = result.map_or_else(|panic| Some(describe(panic.as_ref())), Result::err);
    let failure = message.map(|message| Failure { seed, tick: log.tick, message });
    Outcome { failure, tally: log.tally }
}

fn play(seed: u64, log: &mut tally::Log) -> Checked {
    Match::new(seed, log)?.play()?;
    if seed % PATCHES_INTERVAL == 1 {
        Patches::new(seed, log)?.play()?;
    }
    if seed % RELAY_INTERVAL == 3 {
        Relay::new(seed, log)?.play()?;
    }
    if seed.is_multiple_of(RUSH_INTERVAL) { Rush::new(seed, log)?.play() } else { Ok(()) }
}

fn text(error: impl ToString) -> String {
    error.to_string()
}

fn describe(panic: &(dyn std::any::Any + Send)) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    format!("panic: {}", text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message"))
}
