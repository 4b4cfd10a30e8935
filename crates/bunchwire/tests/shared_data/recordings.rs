//! Recorded traffic between a client and a server of dpull/utcp, an independent implementation of
//! Unreal's transport. Each line is an event of one side, with the fields as utcp saw them.

use bunchwire::internals::wire::{
    BitReader, BitWriter, BunchHeader, ChannelName, CloseReason, Datagram, Fragment, Handshake,
    HandshakeStep, Packet, Side, WireLayout,
};
use bunchwire::internals::{Replay, Replayed};
use serde_json::Value;

const RECORDINGS: [(&str, WireLayout); 4] = [
    ("utcp-5.1-clean", WireLayout::V5_1),
    ("utcp-5.1-lossy", WireLayout::V5_1),
    ("utcp-legacy-clean", WireLayout::Legacy),
    ("utcp-legacy-restart", WireLayout::Legacy),
];

struct Line(Value);

impl Line {
    fn load(name: &str) -> Vec<Self> {
        let text = std::fs::read_to_string(crate::data(&format!("wire/{name}.jsonl"))).unwrap();
        text.lines().map(|line| Self(serde_json::from_str(line).unwrap())).collect()
    }

    fn side(&self) -> Side {
        if self.0["who"] == "client" { Side::Client } else { Side::Server }
    }

    fn is(&self, event: &str) -> bool {
        self.0["ev"] == event
    }

    fn number(&self, field: &str) -> u64 {
        self.0[field].as_u64().unwrap()
    }

    fn flag(&self, field: &str) -> bool {
        self.number(field) == 1
    }

    fn bytes(&self, field: &str) -> Vec<u8> {
        hex::decode(self.0[field].as_str().unwrap()).unwrap()
    }

    fn packet(&self) -> u16 {
        (self.number("packet_id") % 16384) as u16
    }

    fn header(&self) -> BunchHeader {
        BunchHeader {
            channel: self.number("ch") as u32,
            open: self.flag("open"),
            close: self
                .flag("close")
                .then(|| CloseReason::from_number(self.number("reason") as u8)),
            paused: self.flag("paused"),
            sequence: self.flag("reliable").then(|| (self.number("ch_seq") % 1024) as u16),
            exports: self.flag("exports"),
            required_guids: self.flag("must_map"),
            fragment: self.flag("partial").then(|| Fragment {
                first: self.flag("first"),
                last: self.flag("last"),
                ends_custom_exports: false,
            }),
        }
    }

    fn payload(&self) -> BitWriter {
        let mut payload = BitWriter::new();
        payload.append(
            BitReader::new(&self.bytes("data")).take(self.number("bits") as usize).unwrap(),
        );
        payload
    }
}

fn handshake(layout: WireLayout, line: &Line) -> Option<Handshake> {
    let bytes = line.bytes("hex");
    let datagram = Datagram::read(layout.into(), &bytes).unwrap();
    datagram.prefix.handshake.then(|| Handshake::read(layout, line.side(), datagram.body).unwrap())
}

#[test]
fn every_datagram_encodes_back_to_the_same_bytes() {
    let mut count = 0;
    for (name, layout) in RECORDINGS {
        for line in Line::load(name).iter().filter(|line| line.is("datagram")) {
            let bytes = line.bytes("hex");
            let datagram = Datagram::read(layout.into(), &bytes).unwrap();
            let encoded = handshake(layout, line)
                .map(|message| message.to_datagram(layout.into(), datagram.prefix));
            let encoded = encoded.unwrap_or_else(|| {
                let (packet, mut out) =
                    (Packet::read_from(Side::Client, datagram.body).unwrap(), BitWriter::new());
                datagram.prefix.write(layout.into(), &mut out);
                packet.header.write(&mut out);
                packet.bunches(layout).for_each(|bunch| bunch.unwrap().write(layout, &mut out));
                out.write(0b11, 2);
                out.bytes().to_vec()
            });
            assert_eq!(hex::encode(encoded), hex::encode(&bytes), "{name}");
            count += 1;
        }
    }
    println!("{count} datagrams");
    assert!(count > 300);
}

#[test]
fn handshakes_decode_to_their_steps() {
    use HandshakeStep::{Ack, Challenge, Initial, Response, RestartRequest, RestartResponse};
    for (name, layout) in RECORDINGS {
        let lines = Line::load(name);
        let messages: Vec<_> = lines
            .iter()
            .filter(|line| line.is("datagram"))
            .filter_map(|line| handshake(layout, line))
            .collect();
        let cookie = messages[1].voucher.cookie;
        let mut expected = vec![Initial, Challenge, Response, Ack];
        if name.ends_with("restart") {
            expected.extend([RestartRequest, Initial, Challenge, RestartResponse(cookie), Ack]);
        }
        assert_eq!(
            messages.iter().map(|message| message.step).collect::<Vec<_>>(),
            expected,
            "{name}"
        );
        assert_eq!(messages.last().unwrap().voucher.cookie, cookie, "{name}");
        assert_eq!(messages[0].version, if layout == WireLayout::Legacy { 0 } else { 3 });
    }
}

#[test]
fn every_bunch_decodes_to_the_fields_that_its_sender_was_given() {
    for (name, layout) in RECORDINGS {
        let lines = Line::load(name);
        for side in [Side::Client, Side::Server] {
            let own = || lines.iter().filter(move |line| line.side() == side);
            let mut sends = own().filter(|line| line.is("send")).peekable();
            let mut earlier = Vec::new();
            for line in
                own().filter(|line| line.is("datagram") && handshake(layout, line).is_none())
            {
                let bytes = line.bytes("hex");
                let packet = Packet::read_from(
                    Side::Client,
                    Datagram::read(layout.into(), &bytes).unwrap().body,
                )
                .unwrap();
                for bunch in packet.bunches(layout).map(Result::unwrap) {
                    let decoded = (bunch.header, bunch.payload.len(), bunch.payload.to_vec());
                    let is_same = |send: &&Line| {
                        decoded
                            == (
                                send.header(),
                                send.payload().len(),
                                send.payload().bytes().to_vec(),
                            )
                    };
                    match sends.next_if(|send| send.packet() == packet.header.seq && is_same(send))
                    {
                        Some(send) => {
                            let is_named = bunch.header.open || bunch.header.is_reliable();
                            assert_eq!(
                                bunch.name,
                                is_named.then(|| ChannelName::Fixed(send.number("name") as u32))
                            );
                            earlier.push(decoded);
                        }
                        None => assert!(
                            bunch.header.is_reliable() && earlier.contains(&decoded),
                            "{name}: {decoded:?} is no resend"
                        ),
                    }
                }
            }
            assert!(sends.next().is_none(), "{name}: a sent bunch is in no datagram");
        }
    }
}

/// The messages that utcp's receiver delivered. It lists fragments one by one.
fn recorded_messages<'a>(lines: impl Iterator<Item = &'a Line>) -> Vec<Replayed> {
    let (mut messages, mut joining) = (Vec::new(), None);
    for line in lines.filter(|line| line.is("recv")) {
        let (header, payload) = joining.get_or_insert_with(|| {
            (BunchHeader { fragment: None, ..line.header() }, BitWriter::new())
        });
        payload.append(line.payload().reader());
        if !line.flag("partial") || line.flag("last") {
            messages.push(Replayed::Message {
                header: *header,
                bits: payload.len(),
                payload: payload.bytes().to_vec(),
            });
            joining = None;
        }
    }
    messages
}

#[test]
fn our_receiver_delivers_the_recorded_bunches_and_verdicts_in_the_recorded_order() {
    for (name, layout) in RECORDINGS {
        let lines = Line::load(name);
        let datagrams = || lines.iter().filter(|line| line.is("datagram"));
        let cookie = handshake(layout, datagrams().nth(1).unwrap()).unwrap().voucher.cookie;
        for side in [Side::Client, Side::Server] {
            let (mut replay, mut replayed) = (Replay::new(side, layout.into(), cookie), Vec::new());
            for line in datagrams().filter(|line| handshake(layout, line).is_none()) {
                if line.side() == side {
                    replay.sent(&line.bytes("hex")).unwrap();
                } else if line.0["dropped"] == false {
                    replayed.extend(replay.receive(&line.bytes("hex")).unwrap());
                }
            }
            let (verdicts, messages): (Vec<_>, Vec<_>) = replayed
                .into_iter()
                .partition(|event| matches!(event, Replayed::Notification { .. }));
            let own = || lines.iter().filter(|line| line.side() == side);
            let verdict = |line: &Line| Replayed::Notification {
                packet: line.packet(),
                delivered: line.flag("ack"),
            };
            let expected = recorded_messages(own());
            assert!(expected.len() > 20);
            assert_eq!(messages.len(), expected.len(), "{name}, {side:?}");
            assert!(
                messages == expected,
                "{name}, {side:?}: {:?}",
                messages.iter().zip(&expected).find(|(a, b)| a != b)
            );
            assert_eq!(
                verdicts,
                own().filter(|line| line.is("delivery")).map(verdict).collect::<Vec<_>>(),
                "{name}, {side:?}"
            );
        }
    }
}
