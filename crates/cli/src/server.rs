//! `bunchwire server`: the sample game's dedicated server.

use std::io::ErrorKind;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use bunchwire::host::{Clock, HostError, ServerHost};
use bunchwire::internals::server_is_capturing;
use bunchwire_sample::Game;

use crate::options::{Capture, Endpoint, Loaded, output_file, seconds};
use crate::referee::{Metrics, Referee};
use crate::serving::{Http, listen_addr, serve};

#[derive(clap::Args)]
pub struct Args {
    /// Where to listen; port 0 picks a free one [default: all interfaces, at the Port setting]
    #[arg(long, value_name = "ADDR", value_parser = listen_addr)]
    listen: Option<SocketAddr>,
    /// Fill the world with bots and pickups
    #[arg(long = "match")]
    has_match: bool,
    /// Be the game's next build, whose crates have a weight, to try mixed versions with
    #[arg(long = "patched")]
    is_patched: bool,
    /// Restore the match from this file if it exists, and keep the file current
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    #[arg(value_parser = output_file())]
    checkpoint: Option<PathBuf>,
    /// Wait this long for the server that has the port or the checkpoint to hand over
    #[arg(long, value_name = "SECONDS", value_parser = seconds, requires = "checkpoint")]
    take_over: Option<Duration>,
    /// Record a replay in this file
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    #[arg(value_parser = output_file())]
    record: Option<PathBuf>,
    #[command(flatten)]
    http: Http,
    #[command(flatten)]
    endpoint: Endpoint,
    #[command(flatten)]
    capture: Capture,
}

/// Tries again for as long as a port is in use, and there is `patience`.
fn once_free<T>(
    started: Instant,
    patience: Duration,
    mut listen: impl FnMut() -> Result<T, HostError>,
) -> Result<T, HostError> {
    loop {
        match listen() {
            Err(HostError::Socket(error))
                if error.kind() == ErrorKind::AddrInUse && started.elapsed() < patience =>
            {
                std::thread::sleep(Duration::from_millis(10))
            }
            outcome => return outcome,
        }
    }
}

pub fn run(args: &Args, json: bool) -> anyhow::Result<()> {
    let Loaded { mut setup, keys, warnings } = args.endpoint.load()?;
    if args.is_patched {
        setup.schema = bunchwire_sample::patched_setup().schema;
    }
    let (started, patience) = (Instant::now(), args.take_over.unwrap_or_default());
    let mut server = once_free(started, patience, || match args.listen {
        Some(addr) => ServerHost::bind(&setup, addr, keys.clone()),
        None => ServerHost::listen(&setup, keys.clone()),
    })?;
    if let Some(file) = &args.checkpoint {
        server.take_over(file, patience.saturating_sub(started.elapsed()))?;
    }
    let metrics = Metrics::new();
    once_free(started, patience, || {
        let site = args.http.site().map(|site| bunchwire_play::add_page(site, &server));
        site.map_or(Ok(()), |site| server.serve(site.metrics(metrics.registry.clone())).map(drop))
    })?;
    args.record.iter().try_for_each(|file| server.record(file))?;
    args.capture.file.iter().try_for_each(|file| server.capture(file))?;
    let mut game = Game::new(&mut server, Clock::new().now().as_micros() as u64)?;
    if server.is_restored() {
        game.resume_match(&mut server)?;
    } else if args.has_match {
        game.start_match(&mut server)?;
    }
    let referee = Referee::new(&mut server, game, metrics)?;
    serve(&mut server, Some(referee), warnings, json)?;
    args.capture.verdict(server_is_capturing(&mut server))
}
