//! Two peers that send what a test tells them to, in Unreal's format.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::time::Duration;

pub use bunchwire::internals::wire::Side::{Client, Server};
use bunchwire::internals::wire::{
    AckHistory, BitWriter, BunchHeader, ChannelName, CloseReason, ControlMessage, Cookie, Export,
    ExportPath, Fragment, Framing, Handshake, HandshakeStep, OnlineId, PacketHeader, Prefix, Side,
    Voucher,
};

use crate::support::{Datagram, Reading, pcap};

/// Both ends start just before their packet numbers and channel sequences wrap.
const COOKIE: Cookie =
    Cookie([0xfd, 0x3f, 0xfc, 0x3f, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2]);

#[derive(Clone, Debug)]
pub struct Bunch {
    pub header: BunchHeader,
    pub payload: BitWriter,
}

impl Bunch {
    pub fn opening(mut self) -> Self {
        self.header.open = true;
        self
    }

    pub fn closing(mut self, reason: CloseReason) -> Self {
        self.header.close = Some(reason);
        self
    }

    pub fn exporting(mut self) -> Self {
        self.header.exports = true;
        self
    }

    pub fn fragment(mut self, first: bool, last: bool) -> Self {
        self.header.fragment = Some(Fragment { first, last, ends_custom_exports: false });
        self
    }
}

pub fn unreliable(channel: u32, payload: BitWriter) -> Bunch {
    Bunch { header: BunchHeader { channel, ..BunchHeader::default() }, payload }
}

pub fn bits(write: impl FnOnce(&mut BitWriter)) -> BitWriter {
    let mut out = BitWriter::new();
    write(&mut out);
    out
}

pub fn export(guid: u64, name: &str, outer: Option<Export>) -> Export {
    let path = ExportPath { outer: outer.map(Box::new), name: name.into(), checksum: Some(7) };
    Export { guid, no_load: false, path: Some(path) }
}

/// A content block with properties, of the actor or of a stably named sub-object.
pub fn block(object: Option<u64>, length: usize) -> BitWriter {
    bits(|out| {
        out.write_bit(true);
        out.write_bit(object.is_none());
        if let Some(guid) = object {
            out.write_packed(guid);
            out.write_bit(true);
        }
        out.write_packed(length as u64);
        (0..length).for_each(|at| out.write_bit(at % 3 == 0));
    })
}

/// The spawn of an actor that is placed in a level.
pub fn level_actor(guid: u64) -> BitWriter {
    bits(|out| {
        out.write_packed(guid);
        out.append(block(None, 20).reader());
    })
}

/// What one end has sent, and what its peer got of that.
#[derive(Clone, Copy)]
struct Sent {
    next: u16,
    newest_received: u16,
    history: AckHistory,
}

pub struct Script {
    pub framing: Framing,
    pub client: SocketAddr,
    pub server: SocketAddr,
    pub datagrams: Vec<Datagram>,
    sent: [Sent; 2],
    sequences: HashMap<(u32, usize), u16>,
}

impl Script {
    pub fn new(framing: impl Into<Framing>) -> Self {
        let start = |side| {
            let next = COOKIE.first_packet(side);
            Sent { next, newest_received: next - 1, history: AckHistory::default() }
        };
        Self {
            framing: framing.into(),
            client: "10.0.0.2:50000".parse().unwrap(),
            server: "10.0.0.1:7777".parse().unwrap(),
            datagrams: Vec::new(),
            sent: [start(Client), start(Server)],
            sequences: HashMap::new(),
        }
    }

    /// Four handshakes and five packets, with six bunches.
    pub fn logged_in(framing: impl Into<Framing>, name: &str) -> Self {
        let mut script = Self::new(framing);
        script.handshake();
        let (encryption_token, text) = (String::new(), String::from);
        let hello = ControlMessage::Hello {
            little_endian: true,
            network_version: 99,
            encryption_token,
            features: 0,
        };
        let hello = script.control(Client, &hello).opening();
        script.send(Client, &[hello]);
        let url = format!("?Name={name}");
        for (from, messages) in [
            (Server, vec![ControlMessage::Challenge(text("0A1B2C3D"))]),
            (
                Client,
                vec![ControlMessage::Login {
                    response: text("0"),
                    url,
                    id: OnlineId::NONE,
                    platform: text("NULL"),
                }],
            ),
            (
                Server,
                vec![ControlMessage::Welcome {
                    map: text("/Game/Arena"),
                    game_mode: text("Duel"),
                    redirect: text(""),
                }],
            ),
            (Client, vec![ControlMessage::Netspeed(100_000), ControlMessage::Join]),
        ] {
            let bunches = Vec::from_iter(messages.iter().map(|it| script.control(from, it)));
            script.send(from, &bunches);
        }
        script
    }

    pub fn raw(&mut self, from: Side, bytes: Vec<u8>) {
        let time = Duration::from_millis(10 * self.datagrams.len() as u64);
        let (from, to) =
            if from == Client { (self.client, self.server) } else { (self.server, self.client) };
        self.datagrams.push(Datagram { time, from, to, bytes });
    }

    pub fn handshake(&mut self) {
        let voucher = |timestamp| Voucher { secret_index: true, timestamp, cookie: COOKIE };
        for (from, step, voucher) in [
            (Client, HandshakeStep::Initial, Voucher::default()),
            (Server, HandshakeStep::Challenge, voucher(12.5)),
            (Client, HandshakeStep::Response, voucher(12.5)),
            (Server, HandshakeStep::Ack, voucher(-1.0)),
        ] {
            let handshake = Handshake { voucher, ..Handshake::new(self.framing.layout, step, 99) };
            self.raw(from, handshake.to_datagram(self.framing, Prefix::default()));
        }
    }

    /// The next reliable bunch of a channel.
    pub fn reliable(&mut self, from: Side, channel: u32, payload: BitWriter) -> Bunch {
        let last =
            self.sequences.entry((channel, from as usize)).or_insert(COOKIE.first_packet(from));
        *last = (*last + 1) % 1024;
        Bunch {
            header: BunchHeader { channel, sequence: Some(*last), ..BunchHeader::default() },
            payload,
        }
    }

    pub fn control(&mut self, from: Side, message: &ControlMessage) -> Bunch {
        let payload = bits(|out| message.write(self.framing.layout, out));
        self.reliable(from, 0, payload)
    }

    /// A packet that arrives.
    pub fn send(&mut self, from: Side, bunches: &[Bunch]) {
        self.lose(from, bunches);
        let sent = &mut self.sent[from as usize];
        while (sent.newest_received + 1) % 16384 != sent.next {
            sent.newest_received = (sent.newest_received + 1) % 16384;
            sent.history.push((sent.newest_received + 1) % 16384 == sent.next);
        }
    }

    /// A packet that is captured, and then lost.
    pub fn lose(&mut self, from: Side, bunches: &[Bunch]) {
        let Sent { newest_received: ack, history, .. } = self.sent[from.peer() as usize];
        let seq = self.sent[from as usize].next;
        self.sent[from as usize].next = (seq + 1) % 16384;
        let packet = bits(|out| {
            Prefix::default().write(self.framing, out);
            PacketHeader { seq, ack, history_words: 1, history, timing: None }.write(out);
            for Bunch { header, payload } in bunches {
                let name =
                    if header.channel == 0 { ChannelName::CONTROL } else { ChannelName::ACTOR };
                header.write(self.framing.layout, &name, payload.len(), out);
                out.append(payload.reader());
            }
            out.write(0b11, 2);
        });
        self.raw(from, packet.bytes().to_vec());
    }

    pub fn read(&self) -> Reading {
        Reading::of(&pcap(&self.datagrams))
    }
}
