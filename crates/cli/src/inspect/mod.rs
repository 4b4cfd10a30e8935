//! `bunchwire inspect`: decodes a capture.

mod events;
mod text;

use std::fs::File;
use std::io::{self, BufWriter, Read};
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use anyhow::{anyhow, ensure};
use bunchwire::internals::create_private;
use bunchwire::internals::wire::{Side, WireLayout};
use bunchwire_inspect::{Event, Filter, Options, Page, Watcher, inspect};
use indicatif::{ProgressBar, ProgressStyle};

use self::events::Listing;
use crate::options::output_file;
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// A pcap or pcapng file, or - for standard input
    #[arg(value_hint = clap::ValueHint::FilePath)]
    file: PathBuf,
    /// Also write a page with a timeline, sequence diagrams and charts
    #[arg(long, value_name = "OUT", value_hint = clap::ValueHint::FilePath)]
    #[arg(value_parser = output_file())]
    html: Option<PathBuf>,
    /// List every message, with its values, as it is read
    #[arg(long)]
    events: bool,
    /// Rows of each table; 0 shows all
    #[arg(long, value_name = "N", default_value_t = 12)]
    top: usize,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    filters: Filters,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reading")]
struct Reading {
    /// 5.7, 5.1 or legacy [default: worked out for each connection]
    #[arg(long, value_name = "LAYOUT")]
    wire_layout: Option<WireLayout>,
    /// Bits of the game's own before each datagram, such as its magic [default: worked out]
    #[arg(long, value_name = "N")]
    magic_bits: Option<u32>,
    /// A Bunchwire game's schema, for a capture that --capture did not write
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    schema: Option<PathBuf>,
    /// Read only the datagrams of the server at this port
    #[arg(long)]
    port: Option<u16>,
    /// Read only the datagrams from and to this IP address
    #[arg(long, value_name = "IP")]
    host: Option<IpAddr>,
    /// Stop reading when this many megabytes are kept
    #[arg(long, value_name = "MB", default_value_t = Options::default().memory >> 20)]
    memory: usize,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Filters, for events, tables and the page")]
struct Filters {
    /// One connection, by its number
    #[arg(long, value_name = "N")]
    connection: Option<usize>,
    /// One player's connections
    #[arg(long, value_name = "NAME")]
    player: Option<String>,
    /// One channel index
    #[arg(long, value_name = "INDEX")]
    channel: Option<u32>,
    /// One actor, by its NetGUID
    #[arg(long, value_name = "ID")]
    actor: Option<u64>,
    /// The actors of one class
    #[arg(long, value_name = "NAME")]
    class: Option<String>,
    /// From this many seconds after the first frame
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0, hide_default_value = true)]
    since: f64,
    /// Up to this many
    #[arg(long, value_name = "SECONDS", default_value_t = f64::INFINITY, hide_default_value = true)]
    until: f64,
}

impl Args {
    fn options(&self) -> anyhow::Result<Options> {
        let Self { reading, filters, .. } = self;
        ensure!(filters.since < filters.until, "--since must be earlier than --until");
        Ok(Options {
            layout: reading.wire_layout,
            magic_bits: reading.magic_bits,
            schema: reading.schema.as_deref().map(crate::schema::read).transpose()?,
            port: reading.port,
            host: reading.host,
            memory: reading.memory.saturating_mul(1 << 20),
            filter: Filter {
                connection: filters.connection,
                player: filters.player.clone(),
                channel: filters.channel,
                actor: filters.actor,
                class: filters.class.clone(),
                time: filters.since..filters.until,
            },
        })
    }
}

struct Watchers {
    listing: Option<Listing>,
    page: Option<Page>,
}

impl Watcher for Watchers {
    fn on_event(&mut self, event: &Event<'_>) {
        if let Some(listing) = self.listing.as_mut().filter(|listing| listing.is_heard) {
            listing.print(event);
            if !listing.is_heard && self.page.is_none() {
                // The rest of a long capture would be read for nobody.
                std::process::exit(0);
            }
        }
        self.page.iter_mut().for_each(|page| page.on_event(event));
    }

    fn on_datagram(&mut self, time: f64, connection: usize, from: Side, bytes: usize) {
        self.page.iter_mut().for_each(|page| page.on_datagram(time, connection, from, bytes));
    }
}

pub fn run(args: &Args, json: bool) -> anyhow::Result<()> {
    let (options, name) = (args.options()?, args.file.display());
    let cannot_read = |error: &dyn std::fmt::Display| anyhow!("cannot read {name}: {error}");
    let (input, bar) = open(&args.file).map_err(|error| cannot_read(&error))?;
    let real = |path: &Path| path.canonicalize().ok();
    ensure!(
        args.html.as_deref().and_then(real).is_none_or(|page| Some(page) != real(&args.file)),
        "--html would overwrite the capture; name another file"
    );
    let bar = if args.events { ProgressBar::hidden() } else { bar };
    let mut watchers = Watchers {
        listing: args.events.then(|| Listing::new(json)),
        page: args.html.as_ref().map(|_| Page::default()),
    };
    let report = inspect(bar.wrap_read(input), &options, &mut watchers);
    bar.finish_and_clear();
    let report = report.map_err(|error| cannot_read(&error))?;

    if report.datagrams == 0 && (options.port.is_some() || options.host.is_some()) {
        output::warn("no datagram in the capture passes --port and --host");
    } else if report.channels.is_empty() && report.bunches > 0 {
        output::warn("no channel in the capture passes the filters");
    }
    if let Some((page, path)) = watchers.page.zip(args.html.as_ref()) {
        let title = args.file.file_name().unwrap_or_default().to_string_lossy();
        let written = create_private(path)
            .and_then(|file| page.write(&report, &options, &title, BufWriter::new(file)));
        written.map_err(|error| anyhow!("cannot write {}: {error}", path.display()))?;
    }
    if json {
        output::print(serde_json::to_string(&report)?);
    } else {
        text::print_report(&report, if args.top == 0 { usize::MAX } else { args.top });
        args.html.iter().for_each(|path| output::print(format!("\nWrote {}", path.display())));
    }
    Ok(())
}

fn open(path: &Path) -> io::Result<(Box<dyn Read>, ProgressBar)> {
    let (input, length): (Box<dyn Read>, _) = if path == Path::new("-") {
        (Box::new(io::stdin()), 0)
    } else {
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        (Box::new(file), length)
    };
    // A pipe has no length.
    let template =
        if length > 0 { "{bar:40} {bytes}/{total_bytes}, {eta} left" } else { "{bytes} read" };
    let style = ProgressStyle::with_template(template).map_err(io::Error::other)?;
    Ok((input, ProgressBar::new(length).with_style(style)))
}
