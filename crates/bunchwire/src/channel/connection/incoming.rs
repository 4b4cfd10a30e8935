//! Reading packets: in order, once each, with the notifications that they carry.

use std::net::SocketAddr;
use std::time::Duration;

use super::probes::is_padding;
use super::{Connection, GoodbyePhase, Port};
use crate::channel::reassembly::Carrier;
use crate::channel::{CONTROL, Fault, Inbox};
use crate::link::{EarlyPacket, Notification, Standing};
use crate::wire::{Datagram, Malformed, Packet, Side};

impl Connection {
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
        if let Some(error) = self.path.read_reset(bytes) {
            self.on_soft_error(now, error);
            return Ok(true);
        }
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
        let received = self.acks.received();
        match self.acks.standing(&packet.header) {
            Standing::Next(number) => {
                self.reorder.on_arrival(now, number, received);
                self.accept(now, now, &packet, inbox)?
            }
            Standing::Early(number) if self.acks.is_plausible(&packet.header) => {
                self.reorder.hold(now, number, received, datagram)
            }
            Standing::Early(_) => self.traffic.packets_malformed += 1,
            Standing::Duplicate => self.traffic.packets_late += 1,
            Standing::Late(number) => {
                self.traffic.packets_late += 1;
                self.reorder.on_arrival(now, number, received);
            }
        }
        self.accept_ready(now, inbox).map(|()| true)
    }

    pub fn holds_early_packets(&self) -> bool {
        !self.reorder.is_empty()
    }

    /// A count that rises by one for each of the peer's packets that is given up on.
    pub fn packets_missed(&self) -> u64 {
        self.acks.received().saturating_sub(self.traffic.packets_received)
    }

    /// Gives up on missing packets that have been awaited long enough. Call it once all waiting datagrams are read.
    pub fn skip_overdue(&mut self, now: Duration, inbox: &mut Inbox) -> Result<(), Fault> {
        while let Some(early) = self.reorder.pop_overdue(now) {
            self.accept_early(now, early, inbox)?;
            self.accept_ready(now, inbox)?;
        }
        Ok(())
    }

    fn accept_ready(&mut self, now: Duration, inbox: &mut Inbox) -> Result<(), Fault> {
        while let Some(early) = self.reorder.pop_ready(self.acks.received()) {
            self.accept_early(now, early, inbox)?;
        }
        Ok(())
    }

    fn accept_early(
        &mut self,
        now: Duration,
        early: EarlyPacket,
        inbox: &mut Inbox,
    ) -> Result<(), Fault> {
        self.accept(now, early.arrived, &self.decode(&early.datagram)?, inbox)?;
        self.reorder.recycle(early);
        Ok(())
    }

    fn decode<'a>(&self, bytes: &'a [u8]) -> Result<Packet<'a>, Malformed> {
        let datagram = Datagram::read(self.path.framing, bytes)?;
        if datagram.prefix.handshake {
            return Err(Malformed("a handshake inside a connection"));
        }
        if self.path.peer_key().is_some() {
            return Packet::read(datagram.body);
        }
        // Both our ends write the timing block as Unreal's server does.
        let packet = Packet::read_from(Side::Server, datagram.body)?;
        // Anyone can damage a plain datagram, so bad framing drops it whole and blames nobody.
        packet.bunches(self.path.framing.layout).try_for_each(|bunch| bunch.map(drop))?;
        Ok(packet)
    }

    fn accept(
        &mut self,
        now: Duration,
        arrived: Duration,
        packet: &Packet<'_>,
        inbox: &mut Inbox,
    ) -> Result<(), Fault> {
        if !self.acks.is_plausible(&packet.header) {
            self.traffic.packets_malformed += 1;
            return Ok(());
        }
        let skipped = self.acks.accept(&packet.header, |notification| {
            let Notification { packet, bytes, has_bunches, delivered, sent } = notification;
            self.congestion.on_notification(now, sent, bytes + self.path.overhead(), delivered);
            self.size_check.on_notification(now, bytes, delivered);
            self.traffic.loss += (f64::from(u8::from(!delivered)) - self.traffic.loss) / 64.0;
            self.traffic.packets_lost += u64::from(!delivered);
            if !has_bunches {
                return;
            }
            match &mut self.phase {
                GoodbyePhase::Parting(parting) if packet >= parting.first_packet => {
                    if parting.on_notification(delivered) {
                        self.phase = GoodbyePhase::Done;
                    }
                    return;
                }
                GoodbyePhase::Flushing(flushing) if delivered => flushing.on_progress(now),
                _ => {}
            }
            self.channels.on_notification(packet, delivered, inbox);
        });
        if let Some((timing, sent)) = packet.header.timing.zip(self.acks.newest_delivered()) {
            let sample = self.clock.read(now, sent, timing);
            self.congestion.on_delay(now, sample, self.clock.round_trip().unwrap_or_default());
        }
        self.suspicion.take_if(|suspicion| self.acks.has_notification(suspicion.packet));
        (self.last_received, self.newest_arrived) = (now, Some(arrived));
        self.traffic.packets_received += 1;
        // A gap is reported at once too, since the peer is waiting to resend.
        self.owes_ack |= !packet.is_empty() || skipped > 0;
        let carrier =
            Carrier { number: self.acks.received(), unbroken_since: self.acks.unbroken_since() };
        for bunch in packet.bunches(self.path.framing.layout) {
            let bunch = bunch?;
            let is_wanted = match bunch.header.channel == u32::from(CONTROL) {
                true => !is_padding(&bunch),
                false => matches!(self.phase, GoodbyePhase::Open | GoodbyePhase::Flushing(_)),
            };
            if is_wanted {
                self.channels.receive(carrier, &bunch, inbox)?;
            }
        }
        Ok(())
    }
}
