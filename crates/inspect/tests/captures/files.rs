//! The file formats and link types, and files that are not as they should be.

use std::time::Duration;

use bunchwire::config::WireLayout;
use bunchwire_inspect::{Options, Subject, inspect};
use pcap_file::pcapng::PcapNgWriter;
use pcap_file::pcapng::blocks::enhanced_packet::EnhancedPacketBlock;
use pcap_file::pcapng::blocks::interface_description::InterfaceDescriptionBlock;
use pcap_file::{DataLink, Endianness};
use serde_json::json;

use crate::script::Script;
use crate::support::{Datagram, Frames, Reading, pcap, pcap_of};

const LINKS: [DataLink; 6] = [
    DataLink::ETHERNET,
    DataLink::LINUX_SLL,
    DataLink::LINUX_SLL2,
    DataLink::NULL,
    DataLink::LOOP,
    DataLink::RAW,
];

fn login() -> Vec<Datagram> {
    Script::logged_in(WireLayout::V5_7, "Ann").datagrams
}

/// The headers follow tcpdump.org's list of link types.
fn frame(link: DataLink, datagram: &Datagram) -> Vec<u8> {
    let (protocol, family) =
        if datagram.from.is_ipv4() { ([0x08, 0x00], 2) } else { ([0x86, 0xdd], 30) };
    let ip = datagram.ip_packet();
    match link {
        // With a VLAN tag, and the padding or checksum that some cards leave on.
        DataLink::ETHERNET => {
            [&[2; 12][..], &[0x81, 0x00, 0, 5], &protocol, &ip, &[0xee; 4]].concat()
        }
        DataLink::LINUX_SLL => [&[0, 0, 3, 4, 0, 6][..], &[0; 8], &protocol, &ip].concat(),
        DataLink::LINUX_SLL2 => {
            [&protocol[..], &[0, 0, 0, 0, 0, 1, 3, 4, 0, 6], &[0; 8], &ip].concat()
        }
        DataLink::NULL => [&[family, 0, 0, 0][..], &ip].concat(),
        DataLink::LOOP => [&[0, 0, 0, family][..], &ip].concat(),
        _ => ip,
    }
}

fn frames(link: DataLink, datagrams: &[Datagram]) -> Frames {
    datagrams.iter().map(|it| (it.time + Duration::from_secs(1 << 30), frame(link, it))).collect()
}

/// Its frames are on the second interface, after one of another type.
fn pcapng_of(frames: &Frames, link: DataLink, endianness: Endianness) -> Vec<u8> {
    let mut writer = PcapNgWriter::with_endianness(Vec::new(), endianness).unwrap();
    for link in [DataLink::IEEE802_11, link] {
        writer.write_pcapng_block(InterfaceDescriptionBlock::new(link, 0)).unwrap();
    }
    for (timestamp, frame) in frames.iter().cloned() {
        let (original_len, data) = (frame.len() as u32, frame.into());
        let packet = EnhancedPacketBlock {
            interface_id: 1,
            timestamp,
            original_len,
            data,
            options: Vec::new(),
        };
        writer.write_pcapng_block(packet).unwrap();
    }
    writer.into_inner()
}

#[test]
fn every_format_byte_order_link_type_and_ip_version_gives_the_same_events() {
    let expected = Reading::of(&pcap(&login())).events;
    assert!(expected.len() > 10);
    let in_ipv6 = |addr: &mut std::net::SocketAddr| {
        *addr = format!("[fd00::{0}]:{0}", addr.port() % 9999).parse().unwrap()
    };
    let mut over_ipv6 = login();
    over_ipv6.iter_mut().flat_map(|it| [&mut it.from, &mut it.to]).for_each(in_ipv6);
    for (link, datagrams) in
        LINKS.into_iter().flat_map(|link| [(link, login()), (link, over_ipv6.clone())])
    {
        for endianness in [Endianness::Little, Endianness::Big] {
            for write in [pcap_of, pcapng_of] {
                let reading = Reading::of(&write(&frames(link, &datagrams), link, endianness));
                assert_eq!(reading.events, expected, "{link:?} {endianness:?}");
                assert_eq!(reading.report.connections[0].server, datagrams[0].to);
            }
        }
    }
}

#[test]
fn captures_of_both_byte_orders_may_be_joined_with_cat() {
    let (frames, link) = (frames(DataLink::RAW, &login()), DataLink::RAW);
    let first = pcapng_of(&frames[..5].into(), link, Endianness::Big);
    let second = pcapng_of(&frames[5..].into(), link, Endianness::Little);
    assert_eq!(Reading::of(&[first, second].concat()).counts(), [9, 4, 0, 6, 0, 0]);
}

#[test]
fn a_capture_cut_at_any_byte_gives_its_whole_records_and_says_so() {
    let frames = frames(DataLink::RAW, &login());
    for write in [pcap_of, pcapng_of] {
        let up_to =
            |count: usize| write(&frames[..count].into(), DataLink::RAW, Endianness::Little);
        let ends = Vec::from_iter((0..=frames.len()).map(|count| up_to(count).len()));
        let whole = up_to(frames.len());
        for length in (ends[0]..whole.len()).step_by(7) {
            let report = Reading::of(&whole[..length]).report;
            assert_eq!(report.datagrams as usize, ends.partition_point(|&end| end <= length) - 1);
            let says_so = report.problems.iter().any(|it| it.cause.contains("cut short"));
            assert_eq!(says_so, !ends.contains(&length), "{length}");
        }
    }
}

#[test]
fn frames_without_a_whole_datagram_are_counted_with_their_cause() {
    let mut frames = frames(DataLink::RAW, &login());
    let with = |at: usize, byte: u8| {
        let mut frame = frames[8].clone();
        frame.1[at] = byte;
        frame
    };
    let (tcp, fragment, mut snapped) = (with(9, 6), with(6, 0x20), frames[8].clone());
    snapped.1.truncate(32);
    frames.extend([tcp, fragment, snapped]);
    let report = Reading::of(&pcap_of(&frames, DataLink::RAW, Endianness::Big)).report;
    assert_eq!((report.frames, report.datagrams, report.undecoded), (12, 10, 1));
    for (problem, word) in report.problems.iter().zip(["not UDP", "fragment", "snap length"]) {
        assert!(problem.cause.contains(word), "{problem:?}");
    }
    assert_eq!(report.problems.len(), 3);

    let report = Reading::of(&pcap_of(&frames, DataLink::IEEE802_11, Endianness::Big)).report;
    let problem = &report.problems[0];
    assert_eq!(json!([problem.subject, problem.count]), json!([Subject::Frame, 12]));
    assert!(problem.cause.contains("link type"));
}

#[test]
fn a_damaged_record_is_skipped() {
    let frames = frames(DataLink::RAW, &login());
    let start = pcapng_of(&frames[..4].into(), DataLink::RAW, Endianness::Little).len();
    let mut capture = pcapng_of(&frames, DataLink::RAW, Endianness::Little);
    // Its interface's number.
    capture[start + 8] = 9;
    let report = Reading::of(&capture).report;
    assert_eq!((report.frames, report.datagrams, report.problems[0].first_frame), (9, 8, 5));
}

#[test]
fn what_is_no_capture_is_refused_with_its_cause() {
    let cases: [(&[u8], _); 5] = [
        (b"", "empty"),
        (b"\x1f\x8b\x08\x00 and so on", "compressed"),
        (b"\xff\xfe\x24\x25\x1c\x25", "UTF-16"),
        (b"12:00:01 IP localhost.7777 > localhost.50000: UDP, length 31", "tcpdump -w"),
        (b"\x0a\x0d\x0d\x0a\x1c", "no pcap or pcapng header"),
    ];
    for (bytes, cause) in cases {
        let error = inspect(bytes, &Options::default(), &mut ()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
