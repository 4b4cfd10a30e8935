//! Captures: an end's datagrams as pcapng, with the packets unsealed and the schema inside.
//! `docs/guides/inspect.md` describes the file.
//!
//! The file is written on the tick's thread, so a killed process loses at most its last frame. Emulated faults look
//! like the network's: a datagram that is dropped on its way out is captured, and one that is dropped on its way in
//! is not. An end that listens on all interfaces shows as `0.0.0.0` or `::`. Versions 1 and 2 of the file differ
//! only in the protocol of their packets.

use std::fs::File;
use std::io::{self, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

use etherparse::PacketBuilder;
use pcap_file::pcapng::PcapNgWriter;
use pcap_file::pcapng::blocks::enhanced_packet::{EnhancedPacketBlock, EnhancedPacketOption};
use pcap_file::pcapng::blocks::interface_description::InterfaceDescriptionBlock;
use pcap_file::pcapng::blocks::opt_common::CommonOption::Comment;
use pcap_file::pcapng::blocks::section_header::{SectionHeaderBlock, SectionHeaderOption};
use pcap_file::{DataLink, Endianness};

use super::{Clock, HostError};
use crate::channel::Port;
use crate::link::{Recorder, Tapped};
use crate::{Client, Schema, Server, Settings};

/// Starts each comment of the section header, and gives the format's version.
const MARK: &str = "bunchwire-capture/2";
/// An option's length has 16 bits, so a long description takes several comments.
const COMMENT_BYTES: usize = 60_000;
const INBOUND: u32 = 1;
const OUTBOUND: u32 = 2;
const HOP_LIMIT: u8 = 64;

impl Server {
    /// From now on, writes every datagram to a pcapng file for `bunchwire inspect` and Wireshark.
    ///
    /// The packets are unsealed, so the file holds whatever players send, tickets included. It is
    /// written once a frame, by [`transmits`](Self::transmits). If that fails, the capture ends with
    /// a [`Warning`](crate::ServerEvent::Warning).
    pub fn capture(&mut self, path: impl AsRef<Path>) -> Result<(), HostError> {
        let description = describe("server", self.schema(), self.settings());
        Capture::start(path.as_ref(), &description, self.port())
    }
}

impl Client {
    /// From now on, writes every datagram to a pcapng file, as [`Server::capture`] does.
    pub fn capture(&mut self, path: impl AsRef<Path>) -> Result<(), HostError> {
        let description = describe("client", self.schema(), self.settings());
        Capture::start(path.as_ref(), &description, self.port())
    }
}

fn describe(end: &str, schema: &Schema, settings: &Settings) -> String {
    let (layout, schema) = (settings.wire_layout, schema.to_json());
    format!(r#"{{"end": "{end}", "layout": "{layout}", "schema": {schema}}}"#)
}

struct Capture {
    path: PathBuf,
    file: File,
    /// Holds a frame's blocks, so that the file grows only by whole ones.
    blocks: PcapNgWriter<Vec<u8>>,
    /// What makes Unix time of the game's `now`, whose origin is free.
    time_origin: Option<Duration>,
}

impl Capture {
    fn start(path: &Path, description: &str, port: &mut Port) -> Result<(), HostError> {
        let capture = Self::create(path, description);
        let capture = capture.map_err(|cause| HostError::Capture { path: path.into(), cause })?;
        port.tap.recorder = Some(Box::new(capture));
        port.outbox.keep_unsealed = true;
        Ok(())
    }

    fn create(path: &Path, mut description: &str) -> io::Result<Self> {
        let application = concat!("Bunchwire ", env!("CARGO_PKG_VERSION"));
        let mut options = vec![SectionHeaderOption::UserApplication(application.into())];
        while !description.is_empty() {
            let part;
            (part, description) =
                description.split_at(description.floor_char_boundary(COMMENT_BYTES));
            options.push(SectionHeaderOption::Common(Comment(format!("{MARK} {part}").into())));
        }
        let section =
            SectionHeaderBlock { endianness: Endianness::Little, options, ..Default::default() };
        let mut blocks =
            PcapNgWriter::with_section_header(Vec::new(), section).map_err(io::Error::other)?;
        let interface = InterfaceDescriptionBlock::new(DataLink::RAW, 0);
        blocks.write_pcapng_block(interface).map_err(io::Error::other)?;

        let file = create_private(path)?;
        let mut capture = Self { path: path.into(), file, blocks, time_origin: None };
        capture.write_out()?;
        Ok(capture)
    }

    fn write_out(&mut self) -> io::Result<()> {
        let outcome = self.file.write_all(self.blocks.get_ref());
        self.blocks.get_mut().clear();
        outcome
    }
}

impl Recorder for Capture {
    fn record(&mut self, datagram: Tapped<'_>) {
        let Some(data) = ip_packet(&datagram) else { return };
        let origin = *self
            .time_origin
            .get_or_insert_with(|| Clock::new().now().saturating_sub(datagram.time));
        let direction = if datagram.is_outgoing { OUTBOUND } else { INBOUND };
        let seal = datagram.seal.map(|(id, bytes)| {
            EnhancedPacketOption::Common(Comment(format!("sealed {id:08x} {bytes}").into()))
        });
        // Writing to memory fails only on a time too far off for the format.
        _ = self.blocks.write_pcapng_block(EnhancedPacketBlock {
            interface_id: 0,
            timestamp: origin.saturating_add(datagram.time),
            original_len: data.len() as u32,
            data: data.into(),
            options: [EnhancedPacketOption::Flags(direction)].into_iter().chain(seal).collect(),
        });
    }

    fn end_frame(&mut self) -> Result<(), String> {
        let outcome = self.write_out();
        outcome.map_err(|cause| format!("the capture {} ends here: {cause}", self.path.display()))
    }
}

/// Creates or replaces a file for the user alone, since what a capture holds includes tickets.
pub fn create_private(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    {
        use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};

        const PRIVATE: u32 = 0o600;
        // The mode of `open` applies only to a new file. A pipe or a device is not ours to change.
        if path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o077 != 0) {
            std::fs::set_permissions(path, PermissionsExt::from_mode(PRIVATE)).map_err(
                |cause| {
                    let text = format!("it cannot be made private, so remove it first: {cause}");
                    io::Error::new(cause.kind(), text)
                },
            )?;
        }
        options.mode(PRIVATE);
    }
    options.write(true).create(true).truncate(true).open(path)
}

/// The datagram behind IP and UDP headers, unless it is too long to have come over UDP.
fn ip_packet(datagram: &Tapped<'_>) -> Option<Vec<u8>> {
    let peer = SocketAddr::new(datagram.peer.ip().to_canonical(), datagram.peer.port());
    let local_ip = match (datagram.local.ip().to_canonical(), peer.ip()) {
        (IpAddr::V6(_), IpAddr::V4(_)) => Ipv4Addr::UNSPECIFIED.into(),
        (IpAddr::V4(_), IpAddr::V6(_)) => Ipv6Addr::UNSPECIFIED.into(),
        (ip, _) => ip,
    };
    let local = SocketAddr::new(local_ip, datagram.local.port());
    let (from, to) = if datagram.is_outgoing { (local, peer) } else { (peer, local) };
    let headers = match (from.ip(), to.ip()) {
        (IpAddr::V4(a), IpAddr::V4(b)) => PacketBuilder::ipv4(a.octets(), b.octets(), HOP_LIMIT),
        (IpAddr::V6(a), IpAddr::V6(b)) => PacketBuilder::ipv6(a.octets(), b.octets(), HOP_LIMIT),
        _ => return None,
    };
    let mut packet = Vec::new();
    headers.udp(from.port(), to.port()).write_to_vec(&mut packet, datagram.bytes).ok()?;
    Some(packet)
}
