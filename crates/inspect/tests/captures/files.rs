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
        (b"\x0a\x0d\x0d\x0a\x1c", "pcapng header is cut short"),
    ];
    for (bytes, cause) in cases {
        let error = inspect(bytes, &Options::default(), &mut ()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

/// A little-endian pcapng block, written by hand because the library refuses what these tests need.
fn block(kind: u32, fields: &[&[u8]], options: &[(u16, &[u8])]) -> Vec<u8> {
    let mut body = fields.concat();
    for (code, value) in options {
        body.resize(body.len().next_multiple_of(4), 0);
        body.extend([&code.to_le_bytes(), &(value.len() as u16).to_le_bytes(), *value].concat());
    }
    body.resize(body.len().next_multiple_of(4), 0);
    let length = (body.len() as u32 + 12).to_le_bytes();
    [&kind.to_le_bytes()[..], &length, &body, &length].concat()
}

fn section(options: &[(u16, &[u8])]) -> Vec<u8> {
    block(0x0a0d_0d0a, &[&[0x4d, 0x3c, 0x2b, 0x1a, 1, 0, 0, 0], &[0xff; 8]], options)
}

fn raw_interface(options: &[(u16, &[u8])]) -> Vec<u8> {
    block(1, &[&[101, 0, 0, 0, 0, 0, 0, 0]], options)
}

/// The login in blocks of this `kind`, on an interface whose clock has `rate` ticks a second.
fn packets(kind: u32, interface: u32, rate: u128, options: &[(u16, &[u8])]) -> Vec<u8> {
    let packet = |datagram: Datagram| {
        let ticks = (datagram.time.as_nanos() * rate).div_ceil(1_000_000_000);
        let data = datagram.ip_packet();
        let length = data.len() as u32;
        let fields = [interface, (ticks >> 32) as u32, ticks as u32, length, length];
        block(kind, &[fields.map(u32::to_le_bytes).as_flattened(), &data], options)
    };
    login().into_iter().flat_map(packet).collect()
}

#[track_caller]
fn assert_is_the_login(capture: &[u8]) -> Reading {
    let reading = Reading::of(capture);
    assert_eq!(json!([reading.report.frames, reading.report.problems]), json!([9, []]));
    assert_eq!(reading.events, Reading::of(&pcap(&login())).events);
    reading
}

#[test]
fn text_that_is_not_utf8_and_options_of_a_wrong_size_hide_no_datagram() {
    let options: &[(u16, &[u8])] =
        &[(1, b"caf\xe9"), (2, b"R\xe9seau"), (3, b"\xb1\xbe"), (4, b"\xff")];
    let names = block(4, &[&[1, 0, 8, 0, 10, 0, 0, 1], b"h\xf4t\0", &[0; 4]], &[]);
    // The enhanced block, and the obsolete one before it.
    for kind in [6, 2] {
        let packets = packets(kind, 0, 1_000_000, options);
        assert_is_the_login(
            &[section(options), raw_interface(options), names.clone(), packets].concat(),
        );
    }
}

#[test]
fn time_is_read_at_any_resolution_and_offset() {
    let offset = 1_700_000_000i64.to_le_bytes();
    for (resolution, rate) in [
        (3, 1000),
        (10, 10u128.pow(10)),
        (12, 10u128.pow(12)),
        (0x80 | 32, 1 << 32),
        (0x80 | 63, 1 << 63),
    ] {
        let interface = raw_interface(&[(9, &[resolution]), (14, &offset)]);
        let capture = [section(&[]), interface, packets(6, 0, rate, &[])].concat();
        assert_eq!(assert_is_the_login(&capture).report.started, 1.7e9);
    }
}

#[test]
fn a_damaged_interface_and_a_huge_block_of_another_kind_are_passed_over() {
    let (damaged, secrets) = (block(1, &[], &[]), block(10, &[&vec![0; 9 << 20]], &[]));
    let packets = packets(6, 1, 1_000_000, &[]);
    assert_is_the_login(&[section(&[]), damaged, raw_interface(&[]), secrets, packets].concat());
}

#[test]
fn a_link_type_may_carry_a_checksums_length_or_be_a_systems_own_number_for_raw_ip() {
    for (number, link) in
        [(0x2400_0001, DataLink::ETHERNET), (12, DataLink::RAW), (14, DataLink::RAW)]
    {
        assert_is_the_login(&pcap_of(&frames(link, &login()), number.into(), Endianness::Little));
    }
}

#[test]
fn a_frame_that_ends_within_its_headers_is_not_said_to_be_another_protocol() {
    for length in [10, 30, 42] {
        let mut frames = frames(DataLink::ETHERNET, &login());
        frames[8].1.truncate(length);
        let report = Reading::of(&pcap_of(&frames, DataLink::ETHERNET, Endianness::Big)).report;
        assert!(report.problems[0].cause.contains("snap length"), "{:?}", report.problems);
    }
}
