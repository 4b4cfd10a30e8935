use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const LAYOUTS: [WireLayout; 3] = [WireLayout::Legacy, WireLayout::V5_1, WireLayout::V5_7];

fn written(write: impl FnOnce(&mut BitWriter)) -> BitWriter {
    let mut out = BitWriter::new();
    write(&mut out);
    out
}

#[test]
fn packed_and_bounded_numbers_have_unreals_bits() {
    assert_eq!(written(|out| out.write_packed(102)).bytes(), [0xcc]);
    assert_eq!(written(|out| out.write_packed(255)).bytes(), [0xff, 0x02]);
    for value in 0..15 {
        assert_eq!(
            written(|out| out.write_bounded(value, 15)).len(),
            if value == 7 { 3 } else { 4 }
        );
    }
}

#[test]
fn a_cookie_sets_both_first_packet_numbers() {
    let cookie =
        Cookie([[0x4e, 0x18, 0xe4, 0xc1].as_slice(), &[0; 16]].concat().try_into().unwrap());
    assert_eq!([Side::Server, Side::Client].map(|side| cookie.first_packet(side)), [6222, 484]);
}

#[test]
fn a_hello_that_an_unreal_server_accepted_decodes_and_encodes_back() {
    let bytes =
        hex::decode("003461e401000000c0ff4d0094f75f000d0004c0247f90050000000000000c").unwrap();
    let packet =
        Packet::read(Datagram::read(WireLayout::V5_7.into(), &bytes).unwrap().body).unwrap();
    let timing = Some(Timing { clock: 1023, frame_time: FrameTime::Absent });
    assert_eq!(
        packet.header,
        PacketHeader {
            seq: 484,
            ack: 6221,
            history_words: 1,
            history: AckHistory::default(),
            timing
        }
    );
    let [bunch] = &Vec::from_iter(packet.bunches(WireLayout::V5_7).map(Result::unwrap))[..] else {
        panic!("not one bunch")
    };
    assert_eq!(
        bunch.header,
        BunchHeader { open: true, sequence: Some(485), ..BunchHeader::default() }
    );
    assert_eq!((&bunch.name, bunch.payload.len()), (&Some(ChannelName::CONTROL), 104));
    let hello = ControlMessage::Hello {
        little_endian: true,
        network_version: 1_679_804_720,
        encryption_token: String::new(),
        features: 0,
    };
    assert_eq!(ControlMessage::read(WireLayout::V5_7, &mut { bunch.payload }), Ok(hello));
    let encoded = written(|out| {
        Prefix::default().write(WireLayout::V5_7.into(), out);
        packet.header.write(out);
        bunch.write(WireLayout::V5_7, out);
        out.write(0b11, 2);
    });
    assert_eq!(encoded.bytes(), bytes);
}

#[test]
fn an_actor_bunchs_header_has_unreals_lengths() {
    let bits = |header: BunchHeader| {
        written(|out| header.write(WireLayout::V5_7, &ChannelName::ACTOR, 0, out)).len()
    };
    let unreliable = BunchHeader { channel: 5, ..BunchHeader::default() };
    let reliable = BunchHeader { sequence: Some(1), ..unreliable };
    let [open, close] = [
        BunchHeader { open: true, ..reliable },
        BunchHeader { close: Some(CloseReason::Destroyed), ..reliable },
    ];
    assert_eq!([unreliable, reliable, open, close].map(bits), [27, 46, 48, 52]);
    assert_eq!(bits(BunchHeader { channel: 128, ..unreliable }), 35);
}

#[test]
fn a_string_may_lack_its_final_zero_but_not_be_over_the_limit() {
    let unterminated = written(|out| {
        out.write(2, 32);
        out.write_bytes(b"h\xe9");
    });
    assert_eq!(unterminated.reader().read_string().unwrap(), "hé");
    let long = written(|out| out.write_string(&"x".repeat(crate::limits::STRING_UNITS + 1)));
    assert_eq!(long.reader().read_string(), Err(Malformed("string too long")));
}

#[test]
fn exports_nest_only_so_deep() {
    let nested = |depth| {
        let wrap = |outer: Option<Export>, guid| {
            let path = ExportPath {
                outer: outer.map(Box::new),
                name: "Outer".into(),
                checksum: (guid % 2 == 0).then_some(9),
            };
            Some(Export { guid, no_load: guid % 3 == 0, path: Some(path) })
        };
        Vec::from_iter((1..=depth).fold(None, wrap))
    };
    let round_trip = |exports: &[Export]| {
        Export::read_all(&mut written(|out| Export::write_all(exports, out)).reader())
    };
    assert_eq!(round_trip(&nested(16)), Ok(nested(16)));
    assert_eq!(round_trip(&nested(17)), Err(Malformed("exports nested too deeply")));
}

fn bunch_header() -> impl Strategy<Value = BunchHeader> {
    let options = (
        proptest::option::of(0..15u8),
        proptest::option::of(0..1024u16),
        any::<Option<[bool; 2]>>(),
    );
    (any::<u32>(), any::<[bool; 4]>(), options).prop_map(
        |(channel, [open, paused, exports, required_guids], (close, sequence, part))| {
            let fragment =
                part.map(|[first, last]| Fragment { first, last, ends_custom_exports: false });
            BunchHeader {
                channel,
                open,
                close: close.map(CloseReason::from_number),
                paused,
                sequence,
                exports,
                required_guids,
                fragment,
            }
        },
    )
}

/// Headers that fit a train, most of them near the one before.
fn car_header() -> impl Strategy<Value = BunchHeader> {
    let channel = prop_oneof![1..4u32, 254..258u32, 1..1u32 << 15];
    let sequence = prop_oneof![0..2u16, 0..1024u16];
    (0..4usize, channel, sequence, 0..15u8).prop_map(|(shape, channel, sequence, reason)| {
        let unreliable = BunchHeader { channel, ..BunchHeader::default() };
        let reliable = BunchHeader { sequence: Some(sequence), ..unreliable };
        let close = Some(CloseReason::from_number(reason));
        [
            unreliable,
            reliable,
            BunchHeader { open: true, ..reliable },
            BunchHeader { close, ..reliable },
        ][shape]
    })
}

fn control_message() -> impl Strategy<Value = ControlMessage> {
    use ControlMessage::*;
    (0..16usize, "[^\0]{0,12}", "[ -~]{0,12}", any::<i32>()).prop_map(
        |(choice, text, ascii, number)| {
            let ids = [
                OnlineId::NONE,
                OnlineId { flags: 8, service: String::new(), id: ascii.clone().into() },
                OnlineId { flags: 31 << 3 | 1, service: ascii.clone(), id: vec![1, 2] },
            ];
            let (id, network_version) =
                (ids[number.unsigned_abs() as usize % 3].clone(), number as u32);
            let all = [
                Hello {
                    little_endian: true,
                    network_version,
                    encryption_token: text.clone(),
                    features: 0,
                },
                Welcome { map: text.clone(), game_mode: ascii.clone(), redirect: String::new() },
                Upgrade { network_version, features: 0 },
                Challenge(ascii.clone()),
                Netspeed(number),
                Login { response: "0".into(), url: text.clone(), id: id.clone(), platform: ascii },
                Failure(text.clone()),
                Join,
                JoinSplit { url: text.clone(), id },
                PcSwap(number),
                ActorChannelFailure(number),
                DebugText(text.clone()),
                SecurityViolation(text.clone()),
                GameSpecific { kind: number as u8, text: text.clone() },
                EncryptionAck,
                CloseReason(text),
            ];
            all[choice].clone()
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn fields_of_any_width_read_back_at_any_offset(fields in vec((any::<u64>(), 0..=64u32), 0..40), cut in 0..40usize) {
        let write_all = |fields: &[(u64, u32)]| written(|out| fields.iter().for_each(|&(value, width)| out.write(value, width)));
        let mut out = write_all(&fields);
        let mut bits = out.reader();
        for &(value, width) in &fields {
            prop_assert_eq!(bits.read(width), Ok(value & low_mask(width)));
        }
        prop_assert!(bits.read(1).is_err());
        let shorter = write_all(&fields[..cut.min(fields.len())]);
        out.truncate(shorter.len());
        prop_assert_eq!(out, shorter);
    }

    #[test]
    fn variable_length_numbers_read_back(value in any::<u64>(), shift in 0..64u32, bound in 1..5000u32) {
        let (packed, gamma) = (value >> shift, (value >> shift).min(u32::MAX.into()) as u32);
        let out = written(|out| {
            out.write_packed(packed);
            out.write_gamma(gamma);
            out.write_bounded(gamma % bound, bound);
        });
        let mut bits = out.reader();
        prop_assert_eq!((bits.read_packed(), bits.read_gamma(), bits.read_bounded(bound)), (Ok(packed), Ok(gamma), Ok(gamma % bound)));
        prop_assert!(bits.is_empty());
        prop_assert_eq!(written(|out| out.write_gamma(gamma)).len(), 2 * (u64::from(gamma) + 1).ilog2() as usize + 1);
    }

    #[test]
    fn a_length_can_be_filled_in_afterwards(before in 0..=64u32, value in 0..8192u64) {
        let with = |length| written(|out| [(u64::MAX, before), (length, 13), (5, 3)].into_iter().for_each(|(value, width)| out.write(value, width)));
        let mut out = with(0);
        out.fill_in(before as usize, value, 13);
        prop_assert_eq!(out, with(value));
    }

    #[test]
    fn a_wrapped_number_expands_to_the_nearest(near in 1u64 << 20..1 << 40, offset in -512i64..512) {
        let number = near.wrapping_add_signed(offset);
        prop_assert_eq!(expand(number % 1024, 10, near), number);
    }

    #[test]
    fn packets_read_back_in_every_layout(
        layout in 0..3usize,
        magic_bits in 0..=200u32,
        (seq, ack, words) in (0..16384u16, 0..16384u16, vec(any::<u32>(), 1..=8)),
        timing in proptest::option::of((0..1024u16, prop_oneof![Just(FrameTime::Absent), Just(FrameTime::Flagged), any::<u8>().prop_map(FrameTime::Millis)])),
        bunches in vec((bunch_header(), "[a-z]{1,8}|Actor|Voice", vec(any::<u8>(), 0..20), 0..160usize), 0..5),
    ) {
        let (layout, mut history) = (LAYOUTS[layout], AckHistory::default());
        history.0[..words.len()].copy_from_slice(&words);
        let timing = timing.map(|(clock, frame_time)| Timing { clock, frame_time });
        let (framing, header) = (Framing { layout, magic_bits, magic: 7 }, PacketHeader { seq, ack, history_words: words.len(), history, timing });
        let bunches = Vec::from_iter(bunches.iter().map(|(header, name, bytes, bits)| Bunch {
            header: *header,
            name: (header.open || header.is_reliable()).then(|| ChannelName::new(name)),
            payload: BitReader::new(bytes).slice(0, *bits),
        }));
        let out = written(|out| {
            Prefix::default().write(framing, out);
            header.write(out);
            bunches.iter().for_each(|bunch| bunch.write(layout, out));
            out.write(0b11, 2);
        });
        let is_timed = matches!(timing, Some(Timing { frame_time: FrameTime::Millis(_), .. }));
        let sender = if is_timed { Side::Server } else { Side::Client };
        let packet = Packet::read_from(sender, Datagram::read(framing, out.bytes())?.body)?;
        prop_assert_eq!(packet.header, header);
        let plain = |bunch: Bunch<'_>| (bunch.header, bunch.name, bunch.payload.len(), bunch.payload.to_vec());
        prop_assert_eq!(Vec::from_iter(packet.bunches(layout).flatten().map(plain)), Vec::from_iter(bunches.into_iter().map(plain)));
    }

    #[test]
    fn a_train_from_any_car_on_reads_as_the_bunches_in_it(
        cars in vec((car_header(), vec(any::<u8>(), 40), prop_oneof![Just(0), 0..320usize]), 1..12),
        first in 0..12usize,
    ) {
        let cars = Vec::from_iter(cars.iter().map(|(header, bytes, bits)| (*header, BitReader::new(bytes).slice(0, *bits))));
        let mut before = Coupling::default();
        let queued = Vec::from_iter(cars.iter().map(|(header, payload)| {
            let mut bits = BitWriter::new();
            let needs = header.write_car(before, payload.len(), &mut bits);
            bits.append(*payload);
            before = Coupling::new(header.channel as u16, header.sequence.unwrap_or(0));
            (needs, bits)
        }));
        let first = first % cars.len();
        let out = written(|out| {
            PacketHeader { seq: 0, ack: 0, history_words: 1, history: AckHistory::default(), timing: None }.write(out);
            let start = Train::begin(queued[first].0, out);
            queued[first..].iter().for_each(|(_, bits)| out.append(bits.reader()));
            out.end_payload(start);
            out.write_bit(true);
        });
        let read = Packet::read(out.reader())?.bunches(WireLayout::default()).map(Result::unwrap);
        let plain = |header, payload: BitReader<'_>| (header, payload.len(), payload.to_vec());
        prop_assert_eq!(
            Vec::from_iter(read.map(|it| plain(it.header, it.payload))),
            Vec::from_iter(cars[first..].iter().map(|&(header, payload)| plain(header, payload))),
        );
    }

    #[test]
    fn handshakes_read_back_in_every_layout(layout in 0..3usize, step in 0..6usize, cookie in any::<[u8; 20]>(), padding in vec(any::<u8>(), 0..16)) {
        use HandshakeStep::*;
        let (layout, cookie) = (LAYOUTS[layout], Cookie(cookie));
        let voucher = |timestamp| Voucher { secret_index: true, timestamp, cookie };
        let (step, sender, voucher) = [
            (Initial, Side::Client, Voucher::default()),
            (Challenge, Side::Server, voucher(5.0)),
            (Response, Side::Client, voucher(5.0)),
            (Ack, Side::Server, voucher(-1.0)),
            (RestartRequest, Side::Server, Voucher::default()),
            (RestartResponse(cookie), Side::Client, voucher(5.0)),
        ][step];
        let padding = if layout == WireLayout::Legacy { Vec::new() } else { padding };
        let message = Handshake { voucher, padding, ..Handshake::new(layout, step, 77) };
        let bytes = message.to_datagram(layout.into(), Prefix::default());
        prop_assert_eq!(Handshake::read(layout, sender, Datagram::read(layout.into(), &bytes)?.body), Ok(message));
    }

    #[test]
    fn control_messages_read_back_to_back(layout in 0..3usize, messages in vec(control_message(), 1..4)) {
        let out = written(|out| messages.iter().for_each(|message| message.write(LAYOUTS[layout], out)));
        let mut bits = out.reader();
        for message in messages {
            prop_assert_eq!(ControlMessage::read(LAYOUTS[layout], &mut bits), Ok(message));
        }
        prop_assert!(bits.is_empty());
    }
}
