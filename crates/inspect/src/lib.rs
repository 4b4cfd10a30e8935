//! Decodes pcap and pcapng captures of Bunchwire's traffic, and of Unreal's if it is not encrypted.
//!
//! This crate serves the `bunchwire` command, and its Rust API is no promise. The JSON of a [`Report`]
//! and of an [`Event`] is one: `docs/inspect.md` lists its fields.
//!
//! [`inspect`] reads a capture once, as a stream. It tells a [`Watcher`] each [`Event`] on the way, and
//! returns a [`Report`]. A [`Page`] is a watcher that makes one HTML file of both.
//!
//! ```no_run
//! use bunchwire_inspect::{Options, inspect};
//!
//! let report = inspect(std::fs::File::open("match.pcapng")?, &Options::default(), &mut ())?;
//! for class in &report.classes {
//!     println!("{}: {} bits", class.class, class.bits.total());
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A datagram goes from `capture` to the `switchboard`, which finds its `connection`. That puts bunches
//! in order and follows channels' lives, and `payload` reads the messages. All write to the `ledger`.

mod capture;
mod connection;
mod event;
mod framing;
mod ledger;
mod offload;
mod options;
mod page;
mod payload;
mod report;
mod summary;
mod switchboard;

use std::io::Read;
use std::ops::ControlFlow;

pub use capture::Error;
pub use event::{Detail, Event, EventKind, SentAt, Watcher};
pub use options::{Filter, Options};
pub use page::Page;
pub use report::{
    ActorUsage, Bits, BothWays, ClassUsage, Connection, Ending, ExportedPath, LayoutSource, Life,
    Line, Problem, PropertyUsage, Report, Subject, Traffic,
};

use self::ledger::Ledger;
use self::switchboard::Switchboard;

/// Decodes a capture.
///
/// # Errors
/// Only if the input is no capture, or cannot be read. Whatever is wrong inside one, a sudden end
/// included, is counted in [`Report::problems`].
pub fn inspect(
    input: impl Read,
    options: &Options,
    watcher: &mut dyn Watcher,
) -> Result<Report, Error> {
    let (mut ledger, mut switchboard) = (Ledger::new(options, watcher), Switchboard::new(options));
    let trouble = capture::read(input, |item| {
        switchboard.take(item, &mut ledger);
        if ledger.is_full() { ControlFlow::Break(OUT_OF_MEMORY) } else { ControlFlow::Continue(()) }
    })?;
    if let Some(cause) = trouble {
        ledger.problem(Subject::Capture, cause, "");
    }
    let readers = switchboard.finish(&mut ledger);
    Ok(summary::complete(ledger.report, &readers, &options.filter))
}

const OUT_OF_MEMORY: &str =
    "reading stopped at the memory limit; raise --memory, or choose a --port or --host";
