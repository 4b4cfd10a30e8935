//! One end of a connection: channels over a link, from the first packet to the goodbye.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use super::{CONTROL, Channels, Fault, Inbox, Kinds};
use crate::config::Settings;
use crate::limits;
use crate::link::{Acks, Budget, Outbox, Path, Reorder, RoundTrip, Standing, Tap, Verdict};
use crate::wire::{BitReader, BitWriter, CloseReason, Datagram, Malformed, Packet, Side};

/// A packet's bits before its two stop bits.
const PACKET_BITS: usize = limits::PACKET_BYTES * 8 - 2;
const GOODBYE_INTERVAL: Duration = Duration::from_millis(50);
/// The most packets in one round of a goodbye. All rounds together stay clear of ambiguous numbers.
const GOODBYE_PACKETS: usize = 5;
/// After this much silence a plain client's packets grow by a word. If its address has changed, the
/// server's restart request must be no longer than the packet that it answers.
const SUSPICIOUS_SILENCE: Duration = Duration::from_millis(500);

/// Writes bunches straight into packets, and keeps its own record of them.
pub(crate) trait Filler {
    /// The bytes that [`Self::fill`] still wants to write.
    fn planned_bytes(&self) -> usize;

    /// Writes what has to come before a packet's queued bunches.
    fn lead(&mut self, _packet: &mut BitWriter) {}

    /// Writes as much into packet `number` as fits within `end` bits.
    fn fill(&mut self, number: u64, packet: &mut BitWriter, end: usize);
}

pub(crate) struct NoFiller;

impl Filler for NoFiller {
    fn planned_bytes(&self) -> usize {
        0
    }

    fn fill(&mut self, _: u64, _: &mut BitWriter, _: usize) {}
}

/// The buffers that all of a driver's connections share.
#[derive(Default)]
pub(crate) struct Port {
    pub outbox: Outbox,
    pub tap: Tap,
    packet: BitWriter,
    unsealed: Vec<u8>,
}

/// What has crossed one connection.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Traffic {
    /// Packets sent.
    pub packets_sent: u64,
    /// Their bytes, as UDP payload.
    pub bytes_sent: u64,
    /// Packets accepted.
    pub packets_received: u64,
    /// Bytes of the datagrams that arrived for this connection.
    pub bytes_received: u64,
    /// Packets with bunches that the peer reported lost.
    pub packets_lost: u64,
    /// Packets that came twice or too late.
    pub packets_late: u64,
    /// Datagrams that were damaged, forged or made no sense.
    pub packets_malformed: u64,
    /// Reliable bunches sent again.
    pub bunches_resent: u64,
    /// Bytes now queued, in flight, held or half joined.
    pub buffered_bytes: usize,
    /// The smoothed round trip in milliseconds, including the wait for the peer's next tick.
    pub round_trip_ms: Option<f64>,
    /// The recent share of packets lost, from 0 to 1.
    pub loss: f64,
    /// The cap in force, in bytes a second. It falls while the path is congested.
    pub rate: Option<u32>,
}

enum Phase {
    Open,
    /// Closed by us. Reliable data still goes out, so that the goodbye does not overtake it.
    Flushing {
        deadline: Duration,
        goodbye: BitWriter,
    },
    Parting(Parting),
    Done,
}

/// The goodbye, and the control messages that it has to follow, go out again and again in rounds.
struct Parting {
    deadline: Duration,
    first_packet: u64,
    /// The packets in a round, unless there is too much for one.
    round: Option<usize>,
    delivered_in_a_row: usize,
}

impl Parting {
    /// Whether the peer now has it all. Rounds are alike, so any run of packets as long as one will do.
    fn on_verdict(&mut self, delivered: bool) -> bool {
        self.delivered_in_a_row = if delivered { self.delivered_in_a_row + 1 } else { 0 };
        self.round.is_some_and(|round| self.delivered_in_a_row >= round)
    }
}

pub(crate) struct Connection {
    pub path: Path,
    pub channels: Channels,
    pub budget: Budget,
    phase: Phase,
    acks: Acks,
    reorder: Reorder,
    round_trip: RoundTrip,
    last_received: Duration,
    last_sent: Duration,
    owes_ack: bool,
    keep_alive: Duration,
    /// The keep-alive interval while the window is full, slow enough for 14-bit numbers to last.
    stalled_keep_alive: Duration,
    traffic: Traffic,
}

impl Connection {
    pub fn new(
        now: Duration,
        side: Side,
        path: Path,
        kinds: Arc<Kinds>,
        settings: &Settings,
    ) -> Self {
        let timeout = settings.connection_timeout.max(settings.initial_connect_timeout);
        Self {
            channels: Channels::new(side, kinds, &path, settings.max_buffered_bytes),
            budget: Budget::default(),
            phase: Phase::Open,
            acks: Acks::new(&path.cookie, side),
            reorder: Reorder::default(),
            round_trip: RoundTrip::default(),
            last_received: now,
            last_sent: now,
            owes_ack: false,
            keep_alive: settings.keep_alive_time,
            stalled_keep_alive: settings.keep_alive_time.max(timeout / 4096),
            traffic: Traffic::default(),
            path,
        }
    }

    pub fn traffic(&self) -> Traffic {
        Traffic {
            bunches_resent: self.channels.queue.resends,
            buffered_bytes: self.channels.buffered(),
            round_trip_ms: self.round_trip.smoothed.map(|time| time.as_micros() as f64 / 1000.0),
            loss: self.round_trip.loss,
            rate: self.budget.rate(),
            ..self.traffic
        }
    }

    /// How long nothing has been accepted from the peer.
    pub fn silence(&self, now: Duration) -> Duration {
        now.saturating_sub(self.last_received)
    }

    /// Whether so many packets are unacknowledged that their numbers are about to turn ambiguous.
    pub fn is_out_of_numbers(&self) -> bool {
        self.acks.in_flight() >= limits::UNACKNOWLEDGED_PACKETS
    }

    /// Whether nothing with content is queued or awaits a verdict.
    pub fn is_settled(&self) -> bool {
        self.channels.queue.is_empty() && !self.acks.awaits_verdict()
    }

    /// Reads a datagram, and says whether it was well formed and authentic.
    pub fn receive(
        &mut self,
        now: Duration,
        from: SocketAddr,
        bytes: &[u8],
        port: &mut Port,
        inbox: &mut Inbox,
    ) -> Result<bool, Fault> {
        self.traffic.bytes_received += bytes.len() as u64;
        let datagram = match self.path.open(now, from, bytes, &mut port.unsealed, &mut port.outbox)
        {
            Ok(None) => return Ok(true),
            Ok(Some(datagram)) => {
                port.tap.on_opened(datagram);
                self.decode(datagram).map(|packet| (datagram, packet))
            }
            Err(malformed) => Err(malformed),
        };
        let Ok((datagram, packet)) = datagram else {
            self.traffic.packets_malformed += 1;
            return Ok(false);
        };
        match self.acks.standing(&packet.header) {
            Standing::Next => self.accept(now, &packet, inbox)?,
            Standing::Early(number) if self.acks.is_plausible(&packet.header) => {
                self.reorder.hold(now, number, datagram)
            }
            Standing::Early(_) => self.traffic.packets_malformed += 1,
            Standing::Duplicate => self.traffic.packets_late += 1,
            Standing::Late => {
                self.traffic.packets_late += 1;
                self.reorder.on_late(now);
            }
        }
        self.accept_ready(now, inbox).map(|()| true)
    }

    pub fn holds_early_packets(&self) -> bool {
        !self.reorder.is_empty()
    }

    /// Gives up on missing packets that have been awaited long enough. Call it once all waiting datagrams are read.
    pub fn skip_overdue(&mut self, now: Duration, inbox: &mut Inbox) -> Result<(), Fault> {
        while let Some(datagram) = self.reorder.pop_overdue(now) {
            self.accept(now, &self.decode(&datagram)?, inbox)?;
            self.reorder.recycle(datagram);
            self.accept_ready(now, inbox)?;
        }
        Ok(())
    }

    fn accept_ready(&mut self, now: Duration, inbox: &mut Inbox) -> Result<(), Fault> {
        while let Some(datagram) = self.reorder.pop_ready(now, self.acks.received()) {
            self.accept(now, &self.decode(&datagram)?, inbox)?;
            self.reorder.recycle(datagram);
        }
        Ok(())
    }

    fn decode<'a>(&self, bytes: &'a [u8]) -> Result<Packet<'a>, Malformed> {
        let datagram = Datagram::read(self.path.framing, bytes)?;
        if datagram.prefix.handshake {
            return Err(Malformed("a handshake inside a connection"));
        }
        let packet = Packet::read(datagram.body)?;
        // Anyone can damage a plain datagram, so bad framing drops it whole and blames nobody.
        if self.path.peer_key().is_none() {
            packet.bunches(self.path.framing.layout).try_for_each(|bunch| bunch.map(drop))?;
        }
        Ok(packet)
    }

    fn accept(
        &mut self,
        now: Duration,
        packet: &Packet<'_>,
        inbox: &mut Inbox,
    ) -> Result<(), Fault> {
        if !self.acks.is_plausible(&packet.header) {
            self.traffic.packets_malformed += 1;
            return Ok(());
        }
        let skipped =
            self.acks.accept(now, &packet.header, |Verdict { packet, delivered, round_trip }| {
                self.round_trip.on_verdict(now, delivered, round_trip);
                self.traffic.packets_lost += u64::from(!delivered);
                match &mut self.phase {
                    Phase::Parting(parting) if packet >= parting.first_packet => {
                        if parting.on_verdict(delivered) {
                            self.phase = Phase::Done;
                        }
                    }
                    _ => self.channels.on_verdict(packet, delivered, inbox),
                }
            });
        self.last_received = now;
        self.traffic.packets_received += 1;
        // A gap is reported at once too, since the peer is waiting to resend.
        self.owes_ack |= !packet.is_empty() || skipped > 0;
        for bunch in packet.bunches(self.path.framing.layout) {
            let bunch = bunch?;
            if matches!(self.phase, Phase::Open | Phase::Flushing { .. })
                || bunch.header.channel == u32::from(CONTROL)
            {
                self.channels.receive(self.acks.received(), &bunch, inbox)?;
            }
        }
        Ok(())
    }

    /// Starts a flush, and returns the bytes that it may send.
    pub fn allowance(&mut self, now: Duration) -> usize {
        self.budget.refill(now, &self.round_trip);
        let window = (limits::PACKET_WINDOW - 1).saturating_sub(self.acks.in_flight());
        self.budget.available().min(window * limits::PACKET_BYTES)
    }

    /// Sends queued bunches and what `filler` has planned, or else an acknowledgement or keep-alive if one is due.
    pub fn flush(&mut self, now: Duration, port: &mut Port, filler: &mut impl Filler) {
        self.advance_close(now);
        match self.phase {
            Phase::Open | Phase::Flushing { .. } => {}
            Phase::Parting(_) => return self.repeat_goodbye(now, port),
            Phase::Done => return,
        }
        let mut bunch_bits = self.allowance(now).saturating_sub(filler.planned_bytes()) * 8;
        let sent_before = self.acks.next();
        if bunch_bits > 0 && self.channels.unsent().0 < bunch_bits / 8 {
            self.channels.take_turns();
        }
        while !self.acks.window_is_full()
            && (filler.planned_bytes() > 0 || (bunch_bits > 0 && self.channels.has_ready()))
        {
            self.begin_packet(now, port);
            if bunch_bits > 0 && self.channels.has_ready() {
                filler.lead(&mut port.packet);
            }
            let (number, start) = (self.acks.next(), port.packet.len());
            self.channels.write(number, &mut port.packet, start + bunch_bits, PACKET_BITS);
            bunch_bits = bunch_bits.saturating_sub(port.packet.len() - start);
            filler.fill(number, &mut port.packet, PACKET_BITS);
            let bytes = self.send_packet(now, port, true);
            self.budget.spend(bytes);
        }
        self.channels.drop_unsent_unreliable();
        if self.acks.next() == sent_before && self.wants_empty_packet(now) {
            self.begin_packet(now, port);
            self.send_packet(now, port, false);
        }
    }

    /// Whether a flush without a filler has nothing to do, now that this has refilled the budget.
    #[inline]
    pub fn is_resting(&mut self, now: Duration) -> bool {
        self.budget.refill(now, &self.round_trip);
        matches!(self.phase, Phase::Open)
            && self.channels.queue.is_empty()
            && !self.wants_empty_packet(now)
    }

    #[inline]
    fn wants_empty_packet(&self, now: Duration) -> bool {
        let quiet = now.saturating_sub(self.last_sent);
        if self.acks.window_is_full() {
            return quiet >= self.stalled_keep_alive;
        }
        // If the last packet was lost, only a later one can show the peer the gap.
        let is_overdue = self.acks.awaits_verdict() && quiet >= self.round_trip.probe_after();
        self.owes_ack || is_overdue || quiet >= self.keep_alive
    }

    /// Writes a packet's prefix and header.
    fn begin_packet(&self, now: Duration, port: &mut Port) {
        let mut header = self.acks.header();
        if self.channels.side == Side::Client && self.silence(now) >= SUSPICIOUS_SILENCE {
            header.history_words = header.history_words.max(2);
        }
        port.packet.clear();
        self.path.prefix.write(self.path.framing, &mut port.packet);
        header.write(&mut port.packet);
    }

    fn send_packet(&mut self, now: Duration, port: &mut Port, has_bunches: bool) -> usize {
        port.packet.write(0b11, 2);
        let bytes = self.path.send(port.packet.bytes(), &mut port.outbox);
        self.acks.on_sent(now, has_bunches);
        (self.last_sent, self.owes_ack) = (now, false);
        self.traffic.packets_sent += 1;
        self.traffic.bytes_sent += bytes as u64;
        bytes
    }

    /// Uses up a packet number for a packet that was recorded and not written here.
    pub(super) fn count_as_sent(&mut self) {
        self.acks.on_sent(self.last_sent, true);
    }

    /// Closes the control channel with `goodbye`, after giving reliable data `patience` to arrive.
    pub fn close(&mut self, now: Duration, patience: Duration, goodbye: BitReader<'_>) {
        if let Phase::Open = self.phase {
            self.phase = Phase::Flushing { deadline: now + patience, goodbye: goodbye.into() };
        }
    }

    /// Answers the peer's goodbye with one last acknowledgement.
    pub fn acknowledge_goodbye(&mut self, now: Duration, port: &mut Port) {
        if !self.is_done() {
            self.begin_packet(now, port);
            self.send_packet(now, port, false);
            self.abort();
        }
    }

    /// Ends the connection without another packet.
    pub fn abort(&mut self) {
        self.phase = Phase::Done;
    }

    pub fn is_done(&self) -> bool {
        matches!(self.phase, Phase::Done)
    }

    fn advance_close(&mut self, now: Duration) {
        match &self.phase {
            Phase::Flushing { .. } if self.channels.usable(CONTROL).is_none() => {
                self.phase = Phase::Done
            }
            Phase::Flushing { deadline, goodbye }
                if self.channels.queue.is_empty() || now >= *deadline =>
            {
                self.channels.abandon_all_but_control();
                self.channels.close(CONTROL, CloseReason::Destroyed, goodbye.reader());
                let (deadline, first_packet) = (now + limits::CLOSE_LINGER, self.acks.next());
                self.phase = Phase::Parting(Parting {
                    deadline,
                    first_packet,
                    round: None,
                    delivered_in_a_row: 0,
                });
            }
            Phase::Parting(parting) if now >= parting.deadline => self.phase = Phase::Done,
            _ => {}
        }
    }

    /// Resends without waiting for a verdict, which a peer that we cannot hear would never give.
    fn repeat_goodbye(&mut self, now: Duration, port: &mut Port) {
        let Phase::Parting(parting) = &self.phase else { return };
        if parting.first_packet != self.acks.next() && now < self.last_sent + GOODBYE_INTERVAL {
            return;
        }
        self.channels.queue.resend_all();
        let mut packets = 0;
        while packets < GOODBYE_PACKETS && self.channels.has_ready() {
            self.begin_packet(now, port);
            self.channels.write(self.acks.next(), &mut port.packet, PACKET_BITS, PACKET_BITS);
            self.send_packet(now, port, true);
            packets += 1;
        }
        if let Phase::Parting(parting) = &mut self.phase {
            parting.round = (self.channels.unsent() == (0, 0)).then_some(packets);
        }
    }
}
