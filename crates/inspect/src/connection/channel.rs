//! One channel index, and the lives that it has in turn.

use bunchwire::EndReason;
use bunchwire::internals::guards::RELIABLE_WINDOW;
use bunchwire::internals::wire::{BitReader, Bunch, BunchHeader, CloseReason, Side, WireLayout};
use bunchwire::internals::{Carrier, messages_in};

use super::stream::{Order, Stream};
use super::way::{Arrival, Cargo, on_wire};
use crate::ledger::{Ledger, Place};
use crate::payload::{Message, Reader};
use crate::{BothWays, Detail, EventKind, Subject};

/// Stands for the sequence number of an unreliable open or close.
const UNRELIABLE: u16 = u16::MAX;

const OUTLIVED: &str = "they came so late that their channel had been reused";
const UNFINISHED: &str = "the capture lacks some of their fragments";

/// The packet whose bunches are being read, and what its connection lends to the channels.
pub(super) struct Context<'a, 'l> {
    pub place: Place,
    pub layout: WireLayout,
    pub packet: u64,
    pub arrival: Arrival,
    /// See [`Way::last_hole`](super::way::Way::last_hole).
    pub last_hole: u64,
    /// See [`Way::unbroken_since`](super::way::Way::unbroken_since).
    pub unbroken_since: u64,
    /// The number of the newest packet that went the other way.
    pub peers_packet: u64,
    /// The number before each direction's first reliable bunch, if the capture has the handshake.
    pub origins: BothWays<Option<u16>>,
    pub reader: &'a mut Reader,
    pub cargo: &'a mut Vec<Cargo>,
    pub ledger: &'a mut Ledger<'l>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// The open is before the capture, or has yet to come.
    Unannounced,
    /// The open has come, and the first message is not whole.
    Announced,
    Introduced,
    /// This end has closed it.
    Closed(Side),
}

/// A bunch that is not acknowledged.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Pending {
    from: Side,
    sequence: u16,
    is_opening: bool,
}

/// The life that the index has now, or had last.
struct Occupant {
    life: usize,
    opener: Side,
    stage: Stage,
    pending: Vec<Pending>,
}

pub(super) struct Channel {
    streams: BothWays<Stream>,
    occupant: Occupant,
    /// Each direction's last packet that can be about a life that has closed.
    past: BothWays<u64>,
}

impl Occupant {
    fn new(index: u32, context: &mut Context<'_, '_>) -> Self {
        Self {
            life: context.ledger.begin_life(context.place, index),
            opener: if index == 0 { Side::Client } else { Side::Server },
            stage: Stage::Unannounced,
            pending: Vec::new(),
        }
    }
}

impl Channel {
    pub fn new(index: u32, context: &mut Context<'_, '_>) -> Self {
        let BothWays { to_client, to_server } = context.origins;
        Self {
            streams: BothWays {
                to_client: Stream::new(to_client),
                to_server: Stream::new(to_server),
            },
            occupant: Occupant::new(index, context),
            past: BothWays::default(),
        }
    }

    pub fn footprint(&self) -> usize {
        self.streams.to_client.footprint()
            + self.streams.to_server.footprint()
            + self.occupant.pending.capacity() * size_of::<Pending>()
    }

    pub fn is_holding(&self, from: Side) -> bool {
        self.streams[from].is_holding()
    }

    pub fn receive(&mut self, bunch: &Bunch<'_>, context: &mut Context<'_, '_>) {
        let (header, from, mut payload) = (bunch.header, context.place.from, bunch.payload);
        if self.is_of_earlier_life(header, context) {
            context.ledger.report.bits.unread += payload.len() as u64;
            return context.ledger.problem(Subject::Message, OUTLIVED, "");
        }
        let order = header.sequence.map(|sequence| self.streams[from].order(sequence));
        let is_step = header.open || header.close.is_some();
        let sequence = header.sequence.or(is_step.then_some(UNRELIABLE));
        if order != Some(Order::Repeated) {
            self.follow_life(bunch, context);
        }
        let place = context.place.on(self.occupant.life);
        context.cargo.push(Cargo { life: self.occupant.life, sequence });
        // Where the capture was made after the loss, only the gap that it fills shows a resend.
        let fills_gap = order == Some(Order::Next)
            && self.is_holding(from)
            && context.arrival == Arrival::Newest
            && context.ledger.connection(place).traffic[from].missing > 0;
        if order == Some(Order::Repeated) || fills_gap {
            context.ledger.connection(place).traffic[from].resent += 1;
            context
                .ledger
                .tell(place, EventKind::Resent, payload.len(), &|| describe_resend(header));
        }
        if order == Some(Order::Repeated) {
            context.ledger.report.bits.repeated += payload.len() as u64;
            return;
        }

        if let Some(sequence) =
            sequence.filter(|_| self.occupant.pending.len() < 2 * RELIABLE_WINDOW)
        {
            let is_opening = matches!(self.occupant.stage, Stage::Unannounced | Stage::Announced)
                && from == self.occupant.opener;
            self.occupant.pending.push(Pending { from, sequence, is_opening });
        }
        if header.exports {
            context.reader.read_exports(place, header, &mut payload, context.ledger);
        }
        match header.sequence.zip(order) {
            Some((sequence, Order::Early)) => {
                self.streams[from].hold(sequence, header, payload, context.packet);
            }
            Some((sequence, _)) => {
                self.streams[from].advance(sequence, context.packet);
                self.join(header, payload, context.packet, context);
            }
            None => self.join(header, payload, context.packet, context),
        }
        self.release(context);
    }

    /// Whether a bunch has come so late that the index has another life.
    fn is_of_earlier_life(&self, header: BunchHeader, context: &Context<'_, '_>) -> bool {
        let from = context.place.from;
        // Where the sequence carries on from life to life, it tells better.
        let has_sequence = header.is_reliable()
            && (from == self.occupant.opener || !context.reader.is_bunchwire());
        let is_closed = matches!(self.occupant.stage, Stage::Closed(_));
        context.packet <= self.past[from] && !is_closed && !has_sequence
    }

    /// Begins a new life if this bunch cannot belong to the last.
    fn follow_life(&mut self, bunch: &Bunch<'_>, context: &mut Context<'_, '_>) {
        let (header, from) = (bunch.header, context.place.from);
        let is_new = match self.occupant.stage {
            Stage::Unannounced => false,
            Stage::Announced | Stage::Introduced => header.open,
            // A bunch that is sent after an open can overtake it.
            Stage::Closed(closer) => {
                let is_after_close = from == closer && context.packet > self.past[from];
                header.open || (is_after_close && header.channel != 0)
            }
        };
        if is_new {
            self.occupant = Occupant::new(header.channel, context);
            self.past[from.peer()] = context.peers_packet;
        }
        let (id, ledger) = (self.occupant.life, &mut *context.ledger);
        if header.open {
            (self.occupant.opener, self.occupant.stage) = (from, Stage::Announced);
            ledger.life(id).opened = Some(ledger.time);
            if context.reader.is_bunchwire() {
                // There, only the opener's sequence carries on from the last life.
                let fresh = Stream::new(context.origins[from.peer()]);
                let old = std::mem::replace(&mut self.streams[from.peer()], fresh);
                discard(old.unfinished_bits(), ledger);
            }
        }
        if let Some(name) = bunch.name.as_ref().filter(|_| ledger.life(id).kind.is_none()) {
            ledger.life(id).kind = Some(ledger.keep(&name.to_string()));
        }
    }

    /// Passes on the held bunches that need wait no longer.
    pub fn release(&mut self, context: &mut Context<'_, '_>) {
        let (from, mut discarded) = (context.place.from, 0);
        while let Some(piece) = self.streams[from].release(context.last_hole, &mut discarded) {
            self.join(piece.header, piece.bits.reader(), piece.packet, context);
        }
        discard(discarded, context.ledger);
    }

    fn join(
        &mut self,
        header: BunchHeader,
        payload: BitReader<'_>,
        packet: u64,
        context: &mut Context<'_, '_>,
    ) {
        let stream = &mut self.streams[context.place.from];
        let begins = header.is_reliable() && header.fragment.is_none_or(|it| it.first);
        if begins && context.reader.is_bunchwire() {
            // Its sender leaves off a message that a close has made pointless.
            let closed = header.close.map_or(0, |_| stream.abandon(false));
            context.ledger.report.bits.unread += stream.abandon(true) + closed;
        }
        if header.fragment.is_none() {
            return self.deliver(header, payload, packet, context);
        }
        // A late packet continues only what came just before it.
        let unbroken_since = match context.arrival {
            Arrival::Newest => context.unbroken_since,
            _ => packet.saturating_sub(1),
        };
        let (carrier, mut discarded) = (Carrier { number: packet, unbroken_since }, 0);
        let whole = stream.join(header, payload, carrier, &mut discarded);
        discard(discarded, context.ledger);
        if let Some(whole) = whole {
            self.deliver(whole.header, whole.bits.reader(), packet, context);
        }
    }

    fn deliver(
        &mut self,
        header: BunchHeader,
        payload: BitReader<'_>,
        packet: u64,
        context: &mut Context<'_, '_>,
    ) {
        let (occupant, layout) = (&mut self.occupant, context.layout);
        let place = Place { packet: Some(on_wire(packet)), ..context.place.on(occupant.life) };
        // Exports may come in a bunch of their own, before the first message.
        let is_first = occupant.stage == Stage::Announced
            && place.from == occupant.opener
            && (header.open || header.is_reliable())
            && !(header.exports && payload.is_empty());
        if is_first {
            occupant.stage = Stage::Introduced;
        }
        let (life, mut lengths) = (occupant.life, payload.len());
        let messages = messages_in(&header, payload, context.reader.is_bunchwire());
        for payload in messages.map_while(Result::ok) {
            let message = Message { place, life, layout, header, payload, is_first };
            let on_entry = |life| context.cargo.push(Cargo { life, sequence: None });
            context.reader.read(&message, context.ledger, on_entry);
            lengths -= payload.len();
        }
        context.ledger.report.bits.bunch_headers += lengths as u64;
        if let Some(reason) = header.close {
            occupant.close(place, reason, context.ledger);
            self.past[place.from] = packet;
        }
    }

    /// Takes the acknowledgement, sent from `place`, of a bunch of `life`.
    pub fn acknowledge(
        &mut self,
        life: usize,
        sequence: u16,
        place: Place,
        ledger: &mut Ledger<'_>,
    ) {
        let (Occupant { life: own, stage, pending, .. }, sender) =
            (&mut self.occupant, place.from.peer());
        let at = pending.iter().position(|it| (it.from, it.sequence) == (sender, sequence));
        let Some(at) = at.filter(|_| life == *own) else { return };
        let (was, place) = (pending.swap_remove(at), place.on(life));
        let is_open = matches!(stage, Stage::Introduced | Stage::Closed(_))
            && !pending.iter().any(|it| it.is_opening);
        if was.is_opening && is_open && ledger.life(life).opened.is_some() {
            ledger.life(life).acknowledged = Some(ledger.time);
            ledger.tell(place, EventKind::Acknowledged, 0, &|| Detail::new("the channel is open"));
        }
        if *stage == Stage::Closed(sender) && !pending.iter().any(|it| it.from == sender) {
            ledger.life(life).pooled = Some(ledger.time);
            ledger.tell(place, EventKind::Pooled, 0, &|| Detail::new("the index is free"));
        }
    }

    pub fn finish(&self, ledger: &mut Ledger<'_>) {
        discard(self.streams.to_client.unfinished_bits(), ledger);
        discard(self.streams.to_server.unfinished_bits(), ledger);
    }
}

impl Occupant {
    fn close(&mut self, place: Place, reason: CloseReason, ledger: &mut Ledger<'_>) {
        let detail = Detail::new(match reason {
            CloseReason::Destroyed => "destroyed".into(),
            CloseReason::Dormancy => "dormancy".into(),
            CloseReason::LevelUnloaded => "level".into(),
            CloseReason::Relevancy => "relevancy".into(),
            CloseReason::TearOff => "tearoff".into(),
            other => format!("reason {}", other.number()),
        });
        // Unreal's client answers a close with one of its own.
        if !matches!(self.stage, Stage::Closed(_)) {
            self.stage = Stage::Closed(place.from);
            let (time, life) = (ledger.time, ledger.life(self.life));
            (life.closed, life.close_reason) = (Some(time), Some(detail.text.clone()));
            if life.channel == 0 {
                ledger.end(place, EndReason::Disconnect, "");
            }
        }
        ledger.tell(place, EventKind::Close, 0, &|| detail.clone());
    }
}

fn describe_resend(header: BunchHeader) -> Detail {
    let what = match header {
        BunchHeader { open: true, .. } => "the open",
        BunchHeader { close: Some(_), .. } => "the close",
        BunchHeader { fragment: Some(_), .. } => "a fragment",
        _ => "a reliable bunch",
    };
    Detail::new(what).with("sequence", header.sequence)
}

fn discard(bits: u64, ledger: &mut Ledger<'_>) {
    if bits > 0 {
        ledger.report.bits.unread += bits;
        ledger.problem(Subject::Message, UNFINISHED, "");
    }
}
