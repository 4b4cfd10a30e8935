//! The two file formats, read as a stream of frames.

mod description;
mod pcapng;
mod udp;

use std::io::{self, ErrorKind, Read};
use std::ops::ControlFlow;
use std::time::Duration;

use pcap_file::DataLink;
use pcap_file::pcap::{PcapReadError, PcapReader, PcapTsResolution};

pub(crate) use self::description::{Description, Remarks};

const CUT_SHORT: &str =
    "it ends in the middle of a record, so it was cut short or is still growing";
const DAMAGED: &str = "a record's length makes no sense, so the rest of the file cannot be found";

/// Why a capture cannot be read at all.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The input failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It is something else.
    #[error("{0}")]
    NotACapture(&'static str),
    /// Bunchwire wrote it, in a way that this release does not know.
    #[error("{0}")]
    Description(String),
}

/// What a file holds.
pub(crate) enum Item<'a> {
    /// A section starts, which Bunchwire may have written.
    Section(Option<Description>),
    Frame(Frame<'a>),
    /// A record whose length is sound, and whose content is not.
    Damaged,
}

pub(crate) struct Frame<'a> {
    /// Unix time, which the simplest records lack.
    pub time: Option<Duration>,
    link: DataLink,
    bytes: &'a [u8],
    pub remarks: Remarks,
}

/// Why reading ended before the input did.
type Trouble = Option<&'static str>;

pub(crate) fn read(
    mut input: impl Read,
    take: impl FnMut(Item<'_>) -> ControlFlow<&'static str>,
) -> Result<Trouble, Error> {
    let mut start = Vec::new();
    input.by_ref().take(pcapng::MAGIC.len() as u64).read_to_end(&mut start)?;
    let input = start.as_slice().chain(input);
    match start[..] {
        [] => Err(Error::NotACapture("it is empty")),
        [0x1f, 0x8b, ..] | [0x28, 0xb5, 0x2f, 0xfd] | [0x04, 0x22, 0x4d, 0x18] => {
            Err(Error::NotACapture(
                "it is compressed; unpack it first, as in `zcat FILE | bunchwire inspect -`",
            ))
        }
        [0xff, 0xfe, ..] => Err(Error::NotACapture(
            "it is UTF-16 text, which PowerShell's > makes of a capture; write it with -w FILE",
        )),
        _ if start == pcapng::MAGIC => pcapng::read(input, take),
        _ => read_pcap(input, take),
    }
}

fn read_pcap(
    input: impl Read,
    mut take: impl FnMut(Item<'_>) -> ControlFlow<&'static str>,
) -> Result<Trouble, Error> {
    let io_error = |error| if let PcapReadError::Io(error) = error { Some(error) } else { None };
    let mut reader = PcapReader::new(input).map_err(|error| refusal(io_error(error)))?;
    let header = reader.header();
    // The upper half may give the length of a checksum behind each frame, which IP's length leaves out.
    let link = DataLink::from(u32::from(header.datalink) & 0xffff);
    // The checked reader refuses what real tools write, such as a frame over the snap length.
    while let Some(record) = reader.next_raw_packet() {
        let record = match record {
            Ok(record) => record,
            Err(error) => return trouble(io_error(error)),
        };
        let fraction = match header.ts_resolution {
            PcapTsResolution::MicroSecond => Duration::from_micros(record.ts_frac.into()),
            PcapTsResolution::NanoSecond => Duration::from_nanos(record.ts_frac.into()),
        };
        let time = Some(Duration::from_secs(record.ts_sec.into()) + fraction);
        let frame = Frame { time, link, bytes: &record.data, remarks: Remarks::default() };
        if let ControlFlow::Break(cause) = take(Item::Frame(frame)) {
            return Ok(Some(cause));
        }
    }
    Ok(None)
}

/// What to say when the file's header cannot be read.
fn refusal(error: Option<io::Error>) -> Error {
    match error {
        Some(error) if error.kind() != ErrorKind::UnexpectedEof => error.into(),
        _ => Error::NotACapture(
            "it has no pcap or pcapng header; make one with --capture, tcpdump -w or Wireshark, \
             or convert another format with editcap",
        ),
    }
}

/// What to say when a later record cannot be read.
fn trouble(error: Option<io::Error>) -> Result<Trouble, Error> {
    match error {
        Some(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(Some(CUT_SHORT)),
        Some(error) => Err(error.into()),
        None => Ok(Some(DAMAGED)),
    }
}
