//! One connection's handshake and packets.

use std::collections::BTreeSet;

use bunchwire::EndReason;
use bunchwire::internals::is_padding;
use bunchwire::internals::wire::{
    Bunch, Cookie, Handshake, HandshakeStep, Packet, PacketHeader, Side, WireLayout,
};
use rustc_hash::FxHashMap;

use super::channel::{Channel, Context};
use super::way::{Arrival, Cargo, Sent, Verdict, Way, on_wire};
use crate::framing::distance;
use crate::ledger::{Ledger, Place};
use crate::payload::Reader;
use crate::{BothWays, Detail, EventKind, SentAt};

/// How far a packet's number may be from the last, and still be taken for the same connection's.
const NEAR: u16 = 512;

pub(super) struct Tracker {
    index: usize,
    /// It gives both ends' first numbers.
    pub cookie: Option<Cookie>,
    /// `None` until the first packet.
    layout: Option<WireLayout>,
    origins: BothWays<Option<u16>>,
    ways: BothWays<Way>,
    channels: FxHashMap<u32, Channel>,
    /// The channels that hold bunches behind a gap.
    holding: BothWays<BTreeSet<u32>>,
    reader: Reader,
}

impl Tracker {
    pub fn new(index: usize, reader: Reader) -> Self {
        Self {
            index,
            cookie: None,
            layout: None,
            origins: BothWays::default(),
            ways: BothWays::default(),
            channels: FxHashMap::default(),
            holding: BothWays::default(),
            reader,
        }
    }

    pub fn has_packets(&self) -> bool {
        self.layout.is_some()
    }

    pub fn is_bunchwire(&self) -> bool {
        self.reader.is_bunchwire()
    }

    /// Whether both numbers in a header are close to this connection's.
    pub fn continues(&self, from: Side, header: &PacketHeader) -> bool {
        [(from, header.seq), (from.peer(), header.ack)].into_iter().all(|(side, number)| {
            let known =
                self.ways[side].newest.map(on_wire).or(self.cookie.map(|it| it.first_packet(side)));
            known.is_some_and(|known| distance(known, number).min(distance(number, known)) < NEAR)
        })
    }

    pub fn on_handshake(
        &mut self,
        place: Place,
        handshake: &Handshake,
        bytes: usize,
        ledger: &mut Ledger<'_>,
    ) {
        let mut detail = Detail::new(match handshake.step {
            HandshakeStep::Initial if handshake.restart => "Initial, to restart",
            HandshakeStep::Initial => "Initial",
            HandshakeStep::Challenge => "Challenge",
            HandshakeStep::Response => "Response",
            HandshakeStep::Ack => "Ack",
            HandshakeStep::RestartRequest => "Restart request",
            HandshakeStep::RestartResponse(_) => "Restart response",
            HandshakeStep::VersionUpgrade => "Version upgrade",
        });
        let is_refusal = handshake.step == HandshakeStep::VersionUpgrade;
        if handshake.version > 0 && (is_refusal || handshake.step == HandshakeStep::Initial) {
            detail = detail.with("version", handshake.version);
            detail = detail.with("network_version", handshake.network_version);
        }
        if is_refusal {
            ledger.end(place, EndReason::Refused, "another version");
        } else if handshake.version >= 2 && place.from == Side::Client {
            ledger.connection(place).network_version = Some(handshake.network_version);
        }
        self.on_step(place, &detail, bytes, ledger);
    }

    /// Counts a datagram of either kind of handshake.
    pub fn on_step(&self, place: Place, detail: &Detail, bytes: usize, ledger: &mut Ledger<'_>) {
        ledger.report.handshakes += 1;
        ledger.report.bits.handshakes += 8 * bytes as u64;
        ledger.narrate(place, EventKind::Handshake, 8 * bytes, detail);
    }

    pub fn on_packet(
        &mut self,
        place: Place,
        layout: WireLayout,
        packet: &Packet<'_>,
        bunches: &[Bunch<'_>],
        ledger: &mut Ledger<'_>,
    ) {
        let (from, header) = (place.from, &packet.header);
        if self.layout.replace(layout).is_none() {
            self.start_numbers(from, header);
        }
        let payload_bits = bunches.iter().map(|bunch| bunch.payload.len() as u64).sum::<u64>();
        ledger.report.bunches += bunches.len() as u64;
        ledger.report.bits.bunch_headers += packet.bunch_bits() as u64 - payload_bits;
        let footprint = |ways: &BothWays<Way>| ways.to_client.footprint + ways.to_server.footprint;
        let (before, time) = (footprint(&self.ways), ledger.time);
        let traffic = &mut ledger.connection(place).traffic[from];
        let (number, arrival) = self.ways[from].arrive(header.seq, time, traffic);
        if arrival == Arrival::Duplicate {
            ledger.report.bits.repeated += payload_bits;
            return;
        }

        let place = Place { packet: Some(header.seq), ..place };
        let last_hole = self.ways[from.peer()].last_hole;
        for verdict in self.ways[from.peer()].judge(header) {
            self.on_verdict(place, verdict, ledger);
        }
        if self.ways[from.peer()].last_hole != last_hole {
            self.release_held(from.peer(), ledger);
        }
        let mut cargo = Vec::new();
        for bunch in bunches {
            if is_padding(bunch) {
                ledger.report.bits.control += bunch.payload.len() as u64;
                continue;
            }
            let index = bunch.header.channel;
            self.visit(index, place, (number, arrival), &mut cargo, ledger, |channel, context| {
                channel.receive(bunch, context);
            });
        }
        self.ways[from].await_verdict(Sent { number, time: ledger.time, cargo });
        ledger.recharge(before, footprint(&self.ways));
    }

    fn start_numbers(&mut self, from: Side, header: &PacketHeader) {
        let Some(cookie) = self.cookie.filter(|_| self.continues(from, header)) else { return };
        for side in [Side::Client, Side::Server] {
            self.ways[side] = Way::starting_at(cookie.first_packet(side));
            self.origins[side] = Some(cookie.first_packet(side));
        }
    }

    /// Has a channel do something for the packet with this number.
    fn visit(
        &mut self,
        index: u32,
        place: Place,
        (packet, arrival): (u64, Arrival),
        cargo: &mut Vec<Cargo>,
        ledger: &mut Ledger<'_>,
        act: impl FnOnce(&mut Channel, &mut Context<'_, '_>),
    ) {
        let context = &mut Context {
            place,
            layout: self.layout.unwrap_or_default(),
            packet,
            arrival,
            last_hole: self.ways[place.from].last_hole,
            unbroken_since: self.ways[place.from].unbroken_since,
            peers_packet: self.ways[place.from.peer()].newest.unwrap_or(0),
            origins: self.origins,
            reader: &mut self.reader,
            cargo,
            ledger,
        };
        let channel = self.channels.entry(index).or_insert_with(|| {
            context.ledger.charge(2 * size_of::<Channel>());
            Channel::new(index, context)
        });
        let before = channel.footprint();
        act(channel, context);
        context.ledger.recharge(before, channel.footprint());
        if channel.is_holding(place.from) {
            self.holding[place.from].insert(index);
        }
    }

    /// Lets each channel give up on bunches that the capture lacks.
    fn release_held(&mut self, from: Side, ledger: &mut Ledger<'_>) {
        let place = Place { connection: self.index, life: None, from, packet: None, sent: None };
        for index in std::mem::take(&mut self.holding[from]) {
            self.visit(index, place, (0, Arrival::Late), &mut Vec::new(), ledger, Channel::release);
        }
    }

    /// Takes a verdict that was sent from `place`.
    fn on_verdict(&mut self, place: Place, verdict: Verdict, ledger: &mut Ledger<'_>) {
        let (sender, time) = (place.from.peer(), ledger.time);
        let traffic = &mut ledger.connection(place).traffic[sender];
        if !verdict.is_delivered {
            traffic.lost += 1;
            let sent = Some(match &verdict.sent {
                Some(sent) => SentAt::Exactly(sent.time),
                None => {
                    let [after, before] = self.ways[sender].neighbours(verdict.number);
                    let first_seen = ledger.connection(place).first_seen;
                    SentAt::Between(after.unwrap_or(first_seen), before.unwrap_or(time))
                }
            });
            let place =
                Place { from: sender, packet: Some(on_wire(verdict.number)), sent, ..place };
            return tell_loss(place, verdict.sent, ledger);
        }
        let Some(sent) = verdict.sent.filter(|sent| !sent.cargo.is_empty()) else { return };
        self.ways[sender].time_ack(time - sent.time, traffic);
        for Cargo { life, sequence } in sent.cargo {
            if let Some(sequence) = sequence
                && let Some(channel) = self.channels.get_mut(&ledger.life(life).channel)
            {
                channel.acknowledge(life, sequence, place, ledger);
            }
        }
    }

    /// Reads what still waits behind gaps, and returns what is known of the game.
    pub fn finish(mut self, ledger: &mut Ledger<'_>) -> Reader {
        ledger.time = ledger.report.connections[self.index].last_seen;
        for side in [Side::Server, Side::Client] {
            self.ways[side].last_hole = u64::MAX;
            self.release_held(side, ledger);
        }
        self.channels.values().for_each(|channel| channel.finish(ledger));
        self.reader
    }
}

fn tell_loss(place: Place, sent: Option<Sent>, ledger: &mut Ledger<'_>) {
    let detail = &|| match place.sent {
        Some(SentAt::Exactly(time)) => Detail::new(format!("sent at {time:.3}")),
        Some(SentAt::Between(after, before)) => {
            Detail::new(format!("not in the capture; due between {after:.3} and {before:.3}"))
        }
        None => Detail::default(),
    };
    ledger.tell(place, EventKind::Lost, 0, detail);
    let lives = sent.into_iter().flat_map(|sent| sent.cargo).map(|cargo| cargo.life);
    for life in BTreeSet::from_iter(lives) {
        ledger.tell(place.on(life), EventKind::Lost, 0, detail);
    }
}
