//! `bunchwire replay`: a server that plays a recording of any game.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use bunchwire::Schema;
use bunchwire::host::{HostError, ServerHost};
use bunchwire::replay::Replay;

use crate::options::{Endpoint, seconds};
use crate::output;
use crate::serving::{Http, listen_addr, serve};

/// The server flushes only when a recorded tick is due, so it has to look more often than any match ticks.
const DEFAULTS: [&str; 2] = ["NetServerMaxTickRate=120", "MaxSpectators=16"];

#[derive(clap::Args)]
pub struct Args {
    /// The replay, which may still be being written
    #[arg(value_hint = clap::ValueHint::FilePath)]
    file: PathBuf,
    /// Where to listen; whoever can reach it sees all [default: loopback, at the Port setting]
    #[arg(long, value_name = "ADDR", value_parser = listen_addr)]
    listen: Option<SocketAddr>,
    /// Broadcast this far behind the recording; spectators can neither scrub nor watch as a player
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    delay: Option<Duration>,
    #[command(flatten)]
    http: Http,
    #[command(flatten)]
    endpoint: Endpoint,
}

pub fn run(args: &Args, json: bool) -> anyhow::Result<()> {
    let (replay, mut loaded) = (Replay::open(&args.file)?, args.endpoint.load_over(&DEFAULTS)?);
    // The page is of this build of the sample, so it needs an older one's recording mapped.
    let site = args.http.site();
    let has_page = site.is_some() && has_same_classes(replay.schema(), &loaded.setup.schema);
    if !has_page {
        loaded.use_schema(replay.schema().clone());
    }
    let settings = &mut loaded.setup.settings;
    settings.network_version = settings.network_version.or(replay.network_version());
    let addr = args.listen.unwrap_or((Ipv4Addr::LOCALHOST, settings.port).into());

    let mut server = ServerHost::bind(&loaded.setup, addr, loaded.keys)?;
    match args.delay {
        Some(delay) => server.broadcast(replay, delay),
        None => server.play(replay),
    }
    .map_err(|cause| HostError::Replay { path: args.file.clone(), cause })?;
    if let Some(site) = site {
        let site = if has_page { bunchwire_play::add_page(site, &server) } else { site };
        let dashboard = server.serve(site)?.url();
        if let Some((root, _token)) = dashboard.split_once('?').filter(|_| has_page && !json) {
            output::print(format_args!("watch the match at {root}play"));
        }
    }
    serve(&mut server, None, loaded.warnings, json)
}

fn has_same_classes(a: &Schema, b: &Schema) -> bool {
    let [a, b] = [a, b].map(|it| BTreeSet::from_iter(it.classes().iter().map(|class| &class.name)));
    a == b
}
