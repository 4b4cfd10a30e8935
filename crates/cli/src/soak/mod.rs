//! `bunchwire soak`: a long match on loopback, with loss, kills of bots and of the server, resumes and kicks.
//!
//! The server has a process of its own, so that its memory can be told from the bots'. The two take
//! turns on one clock, so a busy machine slows the match down and times nobody out.
//!
//! One tick adds at most 0.1 s to that clock. Real sockets make no two runs alike, whatever the seed.
//!
//! # A round
//!
//! For 50 s the link loses 5% and duplicates 1% of datagrams each way, with up to 50 ms of jitter. The bots walk,
//! and 128 crates spawn, change and die. A quarter of the bots keep their connections. Twice a second, one of the
//! others meets the next of these incidents:
//!
//! - It is killed, and a new client starts within 1 s. The old connection must end as `replaced`, or as `timeout`
//!   if the login is slow. The player must resume with the same controller and pawn.
//! - It is killed, and returns after the server's timeout of 4 s. It must be kept, and resume likewise.
//! - It is kicked, and reconnects. Both ends must report the reason, and it must get a new controller and pawn.
//! - It is killed, and stays away until it expires. It must get a new controller and pawn.
//!
//! In the first fifth of the run, each round also kills the server, and every bot must resume on the restored one.
//! Later kills would hide a leak. When all bots are back, the game stands still on a clean link, and is checked.
//! After the last round everybody disconnects and expires. A killed bot's socket stays open, so no connection ends
//! as `unreachable`.
//!
//! # The verdicts
//!
//! - No player is lost. Each expected event comes within 60 s, with no other ending and no warning. At a check the
//!   server has exactly the bots as players, and no actor is left over from an earlier player.
//! - All converge. Each client has exactly its relevant actors, with the values that it may see. Within 2 cm of the
//!   cull distance, either outcome is right. `demo` uses the same check.
//! - No table leaks. `table_sizes` has one connection, player and view for each bot, one entry for each actor, and
//!   one subscription for each copy. At the end only the world's own actors remain.
//! - Memory stays flat. Each process's resident memory is read every second. The median of the last quarter may
//!   exceed that of the second by 10% or 4 MiB, whichever is more. Runs under 240 s get no verdict on this.
//!
//! The default run thus finds a leak of 13 kB a second in the server. The library's test `leaks` finds smaller
//! ones, by counting the heap's bytes over 10,000 rounds of joining, playing and leaving.

mod audit;
mod crates;
mod crowd;
mod memory;
mod protocol;
mod report;
mod rig;
mod script;
mod server;

use std::path::PathBuf;
use std::time::Duration;

use bunchwire::Setup;

use self::rig::Rig;
use crate::output;

const TICK_RATE: u32 = 30;

#[derive(clap::Args)]
pub struct Args {
    /// How many players
    #[arg(long, value_name = "N", default_value_t = 200)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    count: u16,
    /// How long to play
    #[arg(long, value_name = "S", default_value = "1200", value_parser = crate::options::seconds)]
    seconds: Duration,
    /// Seeds the walks, the crates and the choice of victims
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Be the server of the soak that started this process, with its key and checkpoint in this folder
    #[arg(long, hide = true)]
    serve: Option<PathBuf>,
    #[arg(long, hide = true, default_value_t = 0)]
    port: u16,
}

impl Args {
    /// The same for both processes.
    fn setup(&self) -> Setup {
        let mut setup = bunchwire_sample::setup();
        setup.settings.max_players = self.count.into();
        setup.settings.connection_timeout = Duration::from_secs(4);
        setup.settings.relevant_timeout = Duration::from_secs(1);
        setup
    }
}

pub fn run(args: &Args, json: bool) -> anyhow::Result<()> {
    if let Some(folder) = &args.serve {
        return server::serve(args, folder);
    }
    let mut rig = Rig::start(args, json)?;
    let outcome = rig.play();
    let report = rig.finish(outcome.err());
    output::print(if json { serde_json::to_string(&report)? } else { report.to_text() });
    report.failure.map_or(Ok(()), |failure| Err(anyhow::Error::msg(failure)))
}
