//! Decodes pcap and pcapng captures of Bunchwire's traffic, and of Unreal's if it is not encrypted.
//!
//! This crate serves the `bunchwire` command, and its Rust API is no promise. The JSON of a [`Report`]
//! and of an [`Event`] is one: `docs/guides/inspect.md` lists its fields.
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
//!
//! # Input
//!
//! It reads pcap and pcapng of either byte order. The link types are Ethernet with VLAN tags, Linux cooked 1 and 2,
//! BSD loopback and raw IP, with IPv4 or IPv6. A run of datagrams that the system had yet to split (GSO) counts as
//! its parts. A capture of a later version is an error.
//!
//! - A handshake gives the server and the length of the game's magic, which may have up to 32 bits, or up to 16
//!   whole bytes. A handshake with no version means the legacy layout, and a version below 4 means 5.1.
//! - Without a handshake, consecutive packet numbers give the prefix's length, and the lower port is taken for the
//!   server's. A legacy game with 5 or more bits of magic then needs `--wire-layout`.
//! - A fragment shows whether the layout has 5.1's two flags or 5.7's three. Until then the report says `5.7?`.
//! - A schema that the server describes to another build overrides `--schema`.
//! - An event passes a filter only once the name is known, from a player's login or an actor's spawn.
//!
//! # Limits
//!
//! - Entries of a state bunch have no lengths. So the entry of an actor that spawned before the capture began hides
//!   the entries behind it. Likewise, an unknown control message hides the rest of its bunch.
//! - Unreal's values have no lengths, so its table of properties has only the actor `(itself)` and its sub-objects.
//! - Unreal's spawn header and content blocks are read as 5.7 writes them. Those of other releases may not fit, and
//!   are then counted as not understood.
//! - Iris, Unreal's encryption and compression, IP fragments and packet sizes other than 1,024 bytes are not
//!   decoded.
//! - In a capture made behind the loss, only a resend that fills a gap counts as `resent`.
//! - The page's data and 12 MB of buffers come on top of `--memory`. Beyond 600,000 rows or a million marks of
//!   loss, the page says how many it left out.
//!
//! # What has been checked
//!
//! - nDPI's tests have 81 datagrams of an Epic title from May 2023. The 32 handshakes of version 4 decode, and
//!   their 4-bit magic is found. The other 49 do not decode, and are presumably encrypted.
//! - The utcp recordings check the 5.1 and legacy layouts, bunch counts, resends, losses and a change of address.
//! - Debian's tcpdump, dumpcap, editcap, mergecap and tshark open and convert our files. Their captures of a plain
//!   server on Linux loopback gave the same counts as its own `--capture`.
//! - Only bytes written from third-party descriptions check Unreal's exports, spawn header, content blocks and
//!   sub-objects, the third fragment flag, a set frame-time flag, control messages other than Hello, and BSD
//!   loopback.
//!
//! # Speed
//!
//! The example `long_capture` writes ten minutes of 4 players who see 520 moving actors, with 2% loss. That is 90
//! MB, with 37 million updates and 26,000 channel lives. On one core of a shared AMD EPYC, `bunchwire inspect`
//! takes 2.6 s of CPU time and 40 MB. With `--html` it takes 5.6 s and 120 MB, for a page of 26 MB. Chromium,
//! drawing in software, opens that page in 0.7 s, chooses a connection in 85 ms, and zooms a step in 20 ms.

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
