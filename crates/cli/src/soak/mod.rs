//! `bunchwire soak`: a long match on loopback, with loss, kills of bots and of the server, resumes and kicks.
//!
//! The server has a process of its own, so that its memory can be told from the bots'. The two take
//! turns on one clock, so a busy machine slows the match down and times nobody out.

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
