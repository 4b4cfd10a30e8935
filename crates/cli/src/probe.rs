//! `bunchwire probe`: how far a server, Unreal's or ours, lets a client get.

use std::net::{SocketAddr, ToSocketAddrs};
use std::num::ParseIntError;
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use bunchwire::host::HostError;
use bunchwire::internals::console::escape;
use bunchwire::internals::wire::{Framing, WireLayout};
use bunchwire::internals::{Probe, ProbeFailure, ProbeReport};
use bunchwire::{Settings, Url};
use clap::value_parser;
use serde_json::{Value, json};

use crate::output::{self, DIM, GOOD};

#[derive(clap::Args)]
#[command(
    after_help = "The exit status is 0 only if the server went through every step asked for."
)]
pub struct Args {
    /// HOST or HOST:PORT. Options for the login may follow, as in 127.0.0.1:7777?Name=Ann
    addr: Url,
    /// Go on to Welcome, and report the map. No player joins
    #[arg(long)]
    login: bool,
    /// The number that the server's build requires [default: the sample game's]
    #[arg(long, value_name = "N", value_parser = number)]
    network_version: Option<u32>,
    /// 5.7, 5.1 or legacy
    #[arg(long, value_name = "LAYOUT", default_value_t)]
    wire_layout: WireLayout,
    /// Bits of the game's magic before each datagram
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = value_parser!(u32).range(..=32))]
    magic_bits: u32,
    /// Their value
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = number)]
    magic: u32,
    /// Use Bunchwire's sealed envelope, with a key made for this probe
    #[arg(long, conflicts_with_all = ["magic_bits", "magic"])]
    sealed: bool,
    /// How long all of it may take
    #[arg(long, value_name = "SECONDS", default_value = "3", value_parser = seconds)]
    timeout: Duration,
}

fn number(text: &str) -> Result<u32, ParseIntError> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u32::from_str_radix(hex, 16))
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=3600.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("write a number of seconds from 0.001 to 3600")
}

pub fn run(args: &Args, json: bool) -> anyhow::Result<()> {
    let Args { wire_layout: layout, magic_bits, magic, .. } = *args;
    ensure!(
        u64::from(magic) >> magic_bits == 0,
        "--magic {magic} needs more --magic-bits than {magic_bits}"
    );
    let (addr, mut login) = (resolve(&args.addr)?, args.addr.without_address());
    if login.player_name().is_none() {
        login.set_option("Name", "probe")?;
    }
    let version =
        args.network_version.unwrap_or_else(|| bunchwire_sample::setup().network_version());
    let mut probe = Probe::new(version);
    (probe.framing, probe.is_sealed) = (Framing { layout, magic_bits, magic }, args.sealed);
    (probe.login, probe.timeout) = (args.login.then_some(login), args.timeout);
    let report = probe.run(addr).map_err(|error| anyhow!("cannot probe {addr}: {error}"))?;

    let error = report.failure.as_ref().map(|failure| explain(failure, &report, args, addr));
    if json {
        output::print(to_json(&report, addr, error.as_deref()));
    } else {
        print_steps(&report);
    }
    match error {
        Some(error) => bail!(escape(&error)),
        None => Ok(()),
    }
}

/// Prefers IPv4, which a server on either kind of wildcard address serves.
fn resolve(url: &Url) -> anyhow::Result<SocketAddr> {
    let host = url.host().context("name a server, as in 127.0.0.1:7777")?;
    let port = url.port().unwrap_or(Settings::default().port);
    if let Some(addr) = url.socket_addr(port) {
        return Ok(addr);
    }
    let found = (host, port).to_socket_addrs();
    let found = found.map_err(|cause| HostError::Resolve { host: host.into(), cause })?;
    found.min_by_key(SocketAddr::is_ipv6).with_context(|| format!("{host:?} has no address"))
}

fn explain(failure: &ProbeFailure, report: &ProbeReport, args: &Args, addr: SocketAddr) -> String {
    let fix = match failure {
        ProbeFailure::NetworkVersion(version) => format!("; try --network-version {version}"),
        ProbeFailure::HandshakeVersion(_) => "; try another --wire-layout".into(),
        ProbeFailure::Silent if report.steps.is_empty() => {
            "; it may be down or filtered, or want another --wire-layout, --magic or --network-version"
                .into()
        }
        ProbeFailure::Silent if args.login => "; it may encrypt its packets".into(),
        ProbeFailure::Refused(text) if text.contains("only sealed") && !args.sealed => {
            // The server's own advice is for a client.
            return format!("{addr}: refused: the server takes only sealed logins; add --sealed");
        }
        _ => String::new(),
    };
    format!("{addr}: {failure}{fix}")
}

fn milliseconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1000.0
}

fn print_steps(report: &ProbeReport) {
    for &(step, time) in &report.steps {
        let (name, time) = (step.name(), milliseconds(time));
        output::print(format!("{GOOD}{name:<10}{GOOD:#}{DIM}{time:9.2} ms{DIM:#}"));
    }
    for (name, text) in [("map", &report.map), ("game mode", &report.game_mode)] {
        if let Some(text) = text.as_ref().filter(|text| !text.is_empty()) {
            output::print(format!("{name:<10} {}", escape(text)));
        }
    }
}

fn to_json(report: &ProbeReport, addr: SocketAddr, error: Option<&str>) -> Value {
    let steps = report
        .steps
        .iter()
        .map(|&(step, time)| json!({ "step": step.name(), "ms": milliseconds(time) }));
    let (mut wanted_version, mut refusal) = (None, None);
    match &report.failure {
        Some(ProbeFailure::NetworkVersion(version)) => wanted_version = Some(version),
        Some(ProbeFailure::Refused(text)) => refusal = Some(text),
        _ => {}
    }
    json!({
        "ok": error.is_none(), "addr": addr, "reached": report.steps.last().map(|(step, _)| step.name()),
        "steps": Vec::from_iter(steps), "map": report.map, "game_mode": report.game_mode,
        "wanted_version": wanted_version, "refusal": refusal, "error": error,
    })
}
