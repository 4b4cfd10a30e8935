//! What Bunchwire adds to the captures that it writes, as pcapng comments.

use bunchwire::Schema;
use bunchwire::internals::PROTOCOL_VERSION;
use bunchwire::internals::wire::{Side, WireLayout};
use pcap_file::pcapng::blocks::enhanced_packet::EnhancedPacketOption;
use pcap_file::pcapng::blocks::opt_common::CommonOption::Comment;
use pcap_file::pcapng::blocks::section_header::{SectionHeaderBlock, SectionHeaderOption};
use serde::Deserialize;

use super::Error;

const MARK: &str = "bunchwire-capture/";

/// The section's comments.
pub(crate) struct Description {
    /// The end that wrote the capture.
    pub end: Side,
    /// The capture's version, which is that of the protocol in it.
    pub version: u8,
    pub layout: WireLayout,
    pub schema: Schema,
    /// The length of the text, which the schema's memory is in proportion to.
    pub bytes: usize,
}

#[derive(Deserialize)]
struct Fields {
    end: String,
    layout: String,
    schema: serde_json::Value,
}

impl Description {
    pub(super) fn read(section: &SectionHeaderBlock<'_>) -> Result<Option<Self>, Error> {
        let (mut text, mut first_version) = (String::new(), None);
        for option in &section.options {
            if let SectionHeaderOption::Common(Comment(comment)) = option
                && let Some(rest) = comment.strip_prefix(MARK)
            {
                let (version, part) = rest.split_once(' ').unwrap_or((rest, ""));
                let Ok(known @ 1..=PROTOCOL_VERSION) = version.parse() else {
                    return Err(Error::Description(format!(
                        "it is a capture of version {version:.12}, and this release reads only \
                         versions up to {PROTOCOL_VERSION}; use a newer release"
                    )));
                };
                first_version.get_or_insert(known);
                text += part;
            }
        }
        // Merged captures have one description after the other.
        let first = serde_json::Deserializer::from_str(&text).into_iter().next();
        let described = first
            .zip(first_version)
            .map(|(fields, version)| Self::new(fields?, version, text.len()))
            .transpose();
        described
            .map_err(|cause| Error::Description(format!("its description is unreadable: {cause}")))
    }

    fn new(fields: Fields, version: u8, bytes: usize) -> Result<Self, Box<dyn std::error::Error>> {
        Ok(Self {
            end: if fields.end == "client" { Side::Client } else { Side::Server },
            version,
            layout: fields.layout.parse()?,
            schema: Schema::from_json(fields.schema.to_string())?,
            bytes,
        })
    }
}

/// A packet's options.
#[derive(Clone, Copy, Default)]
pub(crate) struct Remarks {
    pub is_outgoing: Option<bool>,
    pub seal: Option<Seal>,
}

/// The seal that was taken off a packet.
#[derive(Clone, Copy)]
pub(crate) struct Seal {
    pub connection_id: u32,
    /// The datagram's length on the wire.
    pub bytes: u16,
}

impl Remarks {
    pub(super) fn read(options: &[EnhancedPacketOption<'_>]) -> Self {
        let mut remarks = Self::default();
        for option in options {
            match option {
                EnhancedPacketOption::Flags(flags) if flags & 3 != 0 => {
                    remarks.is_outgoing = Some(flags & 3 == 2);
                }
                EnhancedPacketOption::Common(Comment(comment)) => {
                    remarks.seal = remarks.seal.or_else(|| Seal::read(comment));
                }
                _ => {}
            }
        }
        remarks
    }
}

impl Seal {
    fn read(comment: &str) -> Option<Self> {
        let (id, bytes) = comment.strip_prefix("sealed ")?.split_once(' ')?;
        Some(Self { connection_id: u32::from_str_radix(id, 16).ok()?, bytes: bytes.parse().ok()? })
    }
}
