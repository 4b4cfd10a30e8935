//! pcapng, read as leniently as Wireshark reads it.
//!
//! The library's reader gives up on a block, or on the file, over any option that it dislikes: an
//! interface's name in a local code page, or a clock finer than nanoseconds. Here only what is used is read.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::ControlFlow;
use std::time::Duration;

use pcap_file::DataLink;
use pcap_file::pcapng::blocks::enhanced_packet::EnhancedPacketOption;
use pcap_file::pcapng::blocks::opt_common::CommonOption::Comment;
use pcap_file::pcapng::blocks::section_header::{SectionHeaderBlock, SectionHeaderOption};
use pcap_file::pcapng::blocks::{
    ENHANCED_PACKET_BLOCK, INTERFACE_DESCRIPTION_BLOCK, PACKET_BLOCK, SECTION_HEADER_BLOCK,
    SIMPLE_PACKET_BLOCK,
};

use super::{Description, Error, Frame, Item, Remarks, Trouble, trouble};

pub(super) const MAGIC: [u8; 4] = SECTION_HEADER_BLOCK.to_be_bytes();
const BYTE_ORDER_MARK: u32 = 0x1a2b_3c4d;

/// The most that is kept of a block. No packet comes near it.
const BLOCK_BYTES: u64 = 8_000_000;
const INTERFACES: usize = 1 << 16;

// The codes of options.
const END: u16 = 0;
const COMMENT: u16 = 1;
const PACKET_FLAGS: u16 = 2;
const TIME_RESOLUTION: u16 = 9;
const TIME_OFFSET: u16 = 14;

pub(super) fn read(
    input: impl Read,
    mut take: impl FnMut(Item<'_>) -> ControlFlow<&'static str>,
) -> Result<Trouble, Error> {
    let mut blocks = Blocks { input: BufReader::new(input), is_big_endian: false, body: vec![] };
    // A damaged one is `None`, so that the later ones keep their numbers.
    let mut interfaces: Vec<Option<Interface>> = Vec::new();
    let mut has_begun = false;
    loop {
        let (kind, body) = match blocks.next() {
            Ok(Some(block)) => block,
            Ok(None) => return Ok(None),
            Err(error) if has_begun => return trouble(error),
            Err(error) => {
                trouble(error)?;
                return Err(Error::NotACapture("its pcapng header is cut short or damaged"));
            }
        };
        has_begun = true;
        let item = match kind {
            SECTION_HEADER_BLOCK => {
                interfaces.clear();
                Item::Section(description_in(body)?)
            }
            INTERFACE_DESCRIPTION_BLOCK if interfaces.len() == INTERFACES => {
                return Ok(Some("it describes too many interfaces"));
            }
            INTERFACE_DESCRIPTION_BLOCK => {
                interfaces.push(Interface::read(body));
                continue;
            }
            ENHANCED_PACKET_BLOCK | PACKET_BLOCK | SIMPLE_PACKET_BLOCK => {
                frame_in(kind, body, &interfaces).map_or(Item::Damaged, Item::Frame)
            }
            _ => continue,
        };
        if let ControlFlow::Break(cause) = take(item) {
            return Ok(Some(cause));
        }
    }
}

/// Splits the input into blocks: `kind u32 · length u32 · body · length u32`.
struct Blocks<R> {
    input: BufReader<R>,
    is_big_endian: bool,
    body: Vec<u8>,
}

impl<R: Read> Blocks<R> {
    /// The next block's kind and body. The error is `None` if its lengths make no sense.
    fn next(&mut self) -> Result<Option<(u32, Fields<'_>)>, Option<io::Error>> {
        if self.input.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let (kind, length) = (self.word()?, self.word()?);
        let mut overhead = 12;
        if kind == MAGIC {
            // A section's byte order follows its length, which is already in that order.
            self.is_big_endian = u32::from_be_bytes(self.word()?) == BYTE_ORDER_MARK;
            overhead += 4;
        }
        let number = if self.is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
        let body_bytes = number(length).checked_sub(overhead).filter(|it| it % 4 == 0);
        let mut body = self.input.by_ref().take(body_bytes.ok_or(None)?.into());
        self.body.clear();
        body.by_ref().take(BLOCK_BYTES).read_to_end(&mut self.body)?;
        io::copy(&mut body, &mut io::sink())?;
        if self.word()? != length {
            return Err(None);
        }
        Ok(Some((number(kind), Fields { rest: &self.body, is_big_endian: self.is_big_endian })))
    }

    fn word(&mut self) -> io::Result<[u8; 4]> {
        let mut word = [0; 4];
        self.input.read_exact(&mut word).map(|()| word)
    }
}

/// A cursor over a block's body, or over an option's value.
#[derive(Clone, Copy)]
struct Fields<'a> {
    rest: &'a [u8],
    is_big_endian: bool,
}

impl<'a> Fields<'a> {
    /// A number's bytes, the lowest first.
    fn number<const N: usize>(&mut self) -> Option<[u8; N]> {
        let mut bytes: [u8; N] = self.rest.split_off(..N)?.try_into().ok()?;
        if self.is_big_endian {
            bytes.reverse();
        }
        Some(bytes)
    }

    fn u16(&mut self) -> Option<u16> {
        self.number().map(u16::from_le_bytes)
    }

    fn u32(&mut self) -> Option<u32> {
        self.number().map(u32::from_le_bytes)
    }

    /// Bytes that are padded to a multiple of four.
    fn padded(&mut self, length: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..length.checked_next_multiple_of(4)?)?.get(..length)
    }

    /// The code and value of each option, as far as they are whole.
    fn options(mut self) -> impl Iterator<Item = (u16, Self)> {
        std::iter::from_fn(move || {
            let (code, length) = (self.u16().filter(|&code| code != END)?, self.u16()?);
            Some((code, Self { rest: self.padded(length.into())?, ..self }))
        })
    }

    fn text(self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.rest)
    }
}

struct Interface {
    link: DataLink,
    ticks_per_second: u128,
    offset_seconds: i64,
}

impl Interface {
    fn read(mut body: Fields<'_>) -> Option<Self> {
        let (link, _reserved, _snap_length) = (body.u16()?, body.u16()?, body.u32()?);
        let mut interface =
            Self { link: u32::from(link).into(), ticks_per_second: 1_000_000, offset_seconds: 0 };
        for (code, mut value) in body.options() {
            match (code, value.rest) {
                (TIME_RESOLUTION, &[power]) => {
                    let base: u128 = if power & 0x80 == 0 { 10 } else { 2 };
                    interface.ticks_per_second = base.saturating_pow((power & 0x7f).into());
                }
                (TIME_OFFSET, _) => {
                    interface.offset_seconds = value.number().map_or(0, i64::from_le_bytes);
                }
                _ => {}
            }
        }
        Some(interface)
    }

    /// Unix time, unless it is out of range.
    fn time(&self, ticks: u64) -> Option<Duration> {
        let nanos = u128::from(ticks) * 1_000_000_000 / self.ticks_per_second;
        let seconds = ((nanos / 1_000_000_000) as u64).checked_add_signed(self.offset_seconds)?;
        Some(Duration::new(seconds, (nanos % 1_000_000_000) as u32))
    }
}

fn description_in(mut body: Fields<'_>) -> Result<Option<Description>, Error> {
    let (Some(1), Some(_minor), Some(_length)) = (body.u16(), body.u16(), body.padded(8)) else {
        return Err(Error::NotACapture("it is not version 1 of pcapng, or its header is damaged"));
    };
    let comments = body.options().filter(|&(code, _)| code == COMMENT);
    let options = comments.map(|(_, it)| SectionHeaderOption::Common(Comment(it.text()))).collect();
    Description::read(&SectionHeaderBlock { options, ..Default::default() })
}

fn frame_in<'a>(
    kind: u32,
    mut body: Fields<'a>,
    interfaces: &[Option<Interface>],
) -> Option<Frame<'a>> {
    if kind == SIMPLE_PACKET_BLOCK {
        let (link, length) = (interfaces.first()?.as_ref()?.link, body.u32()? as usize);
        let bytes = body.rest.get(..length).unwrap_or(body.rest);
        return Some(Frame { time: None, link, bytes, remarks: Remarks::default() });
    }
    let number = if kind == PACKET_BLOCK {
        let (number, _drops) = (body.u16()?, body.u16()?);
        number.into()
    } else {
        body.u32()?
    };
    let interface = interfaces.get(number as usize)?.as_ref()?;
    let time = interface.time(u64::from(body.u32()?) << 32 | u64::from(body.u32()?));
    let (length, _original_length) = (body.u32()?, body.u32()?);
    let bytes = body.padded(length as usize)?;
    let options = body.options().filter_map(|(code, mut value)| match code {
        COMMENT => Some(EnhancedPacketOption::Common(Comment(value.text()))),
        PACKET_FLAGS => value.u32().map(EnhancedPacketOption::Flags),
        _ => None,
    });
    let remarks = Remarks::read(&Vec::from_iter(options));
    Some(Frame { time, link: interface.link, bytes, remarks })
}
