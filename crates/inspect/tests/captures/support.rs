//! Writing captures, and reading them with a check of the sums.

use std::net::SocketAddr;
use std::time::Duration;

use bunchwire_inspect::{Event, Options, Report, Watcher, inspect};
use etherparse::PacketBuilder;
use pcap_file::pcap::{PcapHeader, PcapPacket, PcapWriter};
use pcap_file::{DataLink, Endianness};
use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub struct Datagram {
    pub time: Duration,
    pub from: SocketAddr,
    pub to: SocketAddr,
    pub bytes: Vec<u8>,
}

impl Datagram {
    pub fn ip_packet(&self) -> Vec<u8> {
        let headers = match (self.from, self.to) {
            (SocketAddr::V4(a), SocketAddr::V4(b)) => {
                PacketBuilder::ipv4(a.ip().octets(), b.ip().octets(), 64)
            }
            (SocketAddr::V6(a), SocketAddr::V6(b)) => {
                PacketBuilder::ipv6(a.ip().octets(), b.ip().octets(), 64)
            }
            _ => panic!("two families"),
        };
        let mut packet = Vec::new();
        headers
            .udp(self.from.port(), self.to.port())
            .write_to_vec(&mut packet, &self.bytes)
            .unwrap();
        packet
    }
}

pub type Frames = Vec<(Duration, Vec<u8>)>;

pub fn pcap_of(frames: &Frames, datalink: DataLink, endianness: Endianness) -> Vec<u8> {
    let header = PcapHeader { datalink, endianness, snaplen: 1 << 18, ..PcapHeader::default() };
    let mut writer = PcapWriter::with_header(Vec::new(), header).unwrap();
    for (time, frame) in frames {
        writer
            .write_packet(&PcapPacket::new(*time, frame.len() as u32, &frame[..]).unwrap())
            .unwrap();
    }
    writer.into_inner()
}

/// A capture as tcpdump would make it on a tunnel.
pub fn pcap(datagrams: &[Datagram]) -> Vec<u8> {
    let frames = datagrams.iter().map(|it| (it.time, it.ip_packet())).collect();
    pcap_of(&frames, DataLink::RAW, Endianness::Little)
}

/// A report, and the events as JSON.
pub struct Reading {
    pub report: Report,
    pub events: Vec<Value>,
}

impl Watcher for Reading {
    fn on_event(&mut self, event: &Event<'_>) {
        self.events.push(json!(event));
    }
}

impl Reading {
    pub fn of(capture: &[u8]) -> Self {
        let reading = Self::with(capture, |_| {});
        let report = &reading.report;
        let by_class: u64 = report.classes.iter().map(|it| it.bits.total()).sum();
        let by_property: u64 = report.properties.iter().map(|it| it.bits.total()).sum();
        assert_eq!((by_class, by_property), (report.bits.actors, report.bits.actors));
        reading
    }

    pub fn with(capture: &[u8], choose: impl FnOnce(&mut Options)) -> Self {
        let mut reading = Self { report: Report::default(), events: Vec::new() };
        let mut options = Options::default();
        choose(&mut options);
        reading.report = inspect(capture, &options, &mut reading).unwrap();
        assert_adds_up(&reading.report);
        reading
    }

    /// Datagrams, handshakes, undecoded, bunches, spawns and paths.
    pub fn counts(&self) -> [u64; 6] {
        let Report { datagrams, handshakes, undecoded, bunches, spawns, paths, .. } = self.report;
        [datagrams, handshakes, undecoded, bunches, spawns, paths]
    }

    pub fn all(&self, kind: &str) -> impl Iterator<Item = &Value> {
        self.events.iter().filter(move |event| event["event"] == kind)
    }
}

pub fn assert_adds_up(report: &Report) {
    let bits: u64 = report.bits.shares().iter().map(|(_, bits)| bits).sum();
    assert_eq!(bits, 8 * report.bytes, "{:?}", report.bits);
}
