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
//!
//! # A match
//!
//! The seed picks the envelope, layout, replication driver, tick rate, rate cap, buffer size, timeouts and seats.
//! It decides whether players are known by key, ticket or login hook, whether the world lies 800,000 units from the
//! origin, and whether some ends have a reordered schema. It also leaves out some moves and stresses others. Two or
//! three clients then play 100 to 320 ticks among a few dozen actors.
//!
//! - The server's game spawns, destroys, tears off, attaches and changes owners. It changes properties of every
//!   kind and condition, with values of up to 600 kB, at their limits and past them. It sets every rule of
//!   relevancy, dormancy and priority, makes calls, reviews logins, kicks and travels.
//! - Clients make calls, load slowly, destroy by force, add child players, disconnect, crash and resume.
//! - The network loses, duplicates, delays and reorders datagrams, narrows, changes addresses and stalls either
//!   end.
//! - At most once, the server starts afresh, is restored from up to 7 ticks before, or hands over.
//!
//! Then the network heals, and the clients must converge. Then everybody leaves, and all tables must empty.
//!
//! To add a move, write a function in `play` that acts on both the server and the model, and list it in `MOVES`. A
//! test asserts that every move occurs in 200 seeds. Each fault that the simulation has found is a small test in
//! `tests/found.rs`. The tally's `checksum` covers every datagram, so it shows whether a change to the code has
//! changed any byte.
//!
//! # The checks
//!
//! The model keeps every state that each actor held, and what each connection was allowed in each frame.
//!
//! - A copy's fixed-size values, role and attachment match one state of the model, no older than the last match.
//!   Each text, list and map also only moves forward.
//! - Spawns and despawns alternate. A spawn has its initial state, a despawn's reason has a cause, and changes are
//!   reported with their old values.
//! - Most values and all calls are unique to their actor, so none can cross to another unseen. No actor or index
//!   opens a channel before its last close is acknowledged.
//! - Reliable calls arrive intact, once and in order. One may go missing only if its actor left the view, changed
//!   owner, was destroyed by force or went with a map that the client was still loading, or if a player left the
//!   connection. A client's call either runs or is reported lost.
//! - After each frame, a reference resolves exactly if the client has its target.
//! - Each value, spawn and call was allowed to that connection at the time. A channel closes in the flush in which
//!   its actor is hidden or stops lingering.
//! - Logins, resumes, expiries and requests for pawns happen exactly when the model says. No id from a server's
//!   first run names another actor in its second.
//! - A restored server has the actors and players of the saved tick. A handover that reports no loss has lost no
//!   reliable call.
//! - The server warns once of each value past a limit, and otherwise only of what a kick, handover or restore gave
//!   up.
//! - Each connection ends for a reason that follows from a move or a fault, and never for `protocol`.
//! - `Testbed::check_invariants` holds after each tick.
//! - In the end each client has just what is relevant, with current values. A dormant copy is at least as new as
//!   its last flush.
//!
//! The model allows either outcome while an update frequency holds back a move, and when an actor ends in a frame
//! in which links between actors change.
//!
//! # Replays
//!
//! Every server records its match, and a `Playback` then seeks to three of its ticks, sometimes with a reordered
//! schema. The free view must equal the model. `Watch::As` must show every actor that the model is sure of, and
//! nothing that the player was never allowed. One match in five sends killcams, whose last tick must have no
//! private property or hidden actor. No match has a live spectator.
//!
//! A quarter of the seeds also run `patches`, another quarter run `relay`, and a tenth run `rush`.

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
