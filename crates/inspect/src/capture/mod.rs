//! The two file formats, read as a stream of frames.

mod description;
mod udp;

use std::io::{self, ErrorKind, Read};
use std::ops::ControlFlow;
use std::time::Duration;

use pcap_file::DataLink;
use pcap_file::pcap::{PcapReadError, PcapReader, PcapTsResolution};
use pcap_file::pcapng::blocks::INTERFACE_DESCRIPTION_BLOCK;
use pcap_file::pcapng::{Block, PcapNgReadError, PcapNgReader, PcapNgState};

pub(crate) use self::description::{Description, Remarks};

const PCAPNG_MAGIC: [u8; 4] = [0x0a, 0x0d, 0x0d, 0x0a];
/// The reader keeps the description of every interface.
const INTERFACE_BYTES: usize = 1 << 20;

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
    input.by_ref().take(PCAPNG_MAGIC.len() as u64).read_to_end(&mut start)?;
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
        _ if start == PCAPNG_MAGIC => read_pcapng(input, take),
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
        let frame =
            Frame { time, link: header.datalink, bytes: &record.data, remarks: Remarks::default() };
        if let ControlFlow::Break(cause) = take(Item::Frame(frame)) {
            return Ok(Some(cause));
        }
    }
    Ok(None)
}

fn read_pcapng(
    input: impl Read,
    mut take: impl FnMut(Item<'_>) -> ControlFlow<&'static str>,
) -> Result<Trouble, Error> {
    let io_error = |error| if let PcapNgReadError::Io(error) = error { Some(error) } else { None };
    let mut reader = PcapNgReader::new(input).map_err(|error| refusal(io_error(error)))?;
    let mut flow = take(Item::Section(Description::read(reader.section())?));
    let mut interface_bytes = 0;
    while flow.is_continue()
        && let Some(record) = reader.next_raw_block()
    {
        let (record, state) = match record {
            Ok(record) => record,
            Err(error) => return trouble(io_error(error)),
        };
        if record.type_ == INTERFACE_DESCRIPTION_BLOCK {
            interface_bytes += record.initial_len as usize;
            if interface_bytes > INTERFACE_BYTES {
                return Ok(Some("it describes too many interfaces"));
            }
        }
        flow = match &record.try_into_block(state) {
            Ok(Block::SectionHeader(section)) => take(Item::Section(Description::read(section)?)),
            Ok(block) => frame_in(block, state).map_or(flow, |frame| take(Item::Frame(frame))),
            Err(_) => take(Item::Damaged),
        };
    }
    Ok(flow.break_value())
}

fn frame_in<'a>(block: &'a Block<'_>, state: &PcapNgState) -> Option<Frame<'a>> {
    let (interface, time, bytes, remarks) = match block {
        Block::EnhancedPacket(packet) => {
            let remarks = Remarks::read(&packet.options);
            (packet.interface_id, Some(packet.timestamp), &packet.data, remarks)
        }
        Block::Packet(packet) => {
            (packet.interface_id.into(), Some(packet.timestamp), &packet.data, Remarks::default())
        }
        Block::SimplePacket(packet) => (0, None, &packet.data, Remarks::default()),
        _ => return None,
    };
    Some(Frame { time, link: state.interfaces().get(interface as usize)?.linktype, bytes, remarks })
}

/// What to say when the file's header cannot be read.
fn refusal(error: Option<io::Error>) -> Error {
    match error {
        Some(error) if error.kind() != ErrorKind::UnexpectedEof => error.into(),
        _ => Error::NotACapture(
            "it has no pcap or pcapng header; make one with --capture, tcpdump -w or Wireshark",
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
