//! Closing: reliable data goes first, and then a goodbye that survives loss.

use std::time::Duration;

use super::{Connection, PACKET_BITS, Port};
use crate::channel::CONTROL;
use crate::limits;
use crate::wire::{BitReader, BitWriter, CloseReason};

const GOODBYE_INTERVAL: Duration = Duration::from_millis(50);
/// The most packets in one round of a goodbye. All rounds together stay clear of ambiguous numbers.
const GOODBYE_PACKETS: usize = 5;

pub(super) enum Phase {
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
pub(super) struct Parting {
    deadline: Duration,
    pub first_packet: u64,
    /// The packets in a round, unless there is too much for one.
    round: Option<usize>,
    delivered_in_a_row: usize,
}

impl Parting {
    /// Whether the peer now has it all. Rounds are alike, so any run of packets as long as one will do.
    pub fn on_verdict(&mut self, delivered: bool) -> bool {
        self.delivered_in_a_row = if delivered { self.delivered_in_a_row + 1 } else { 0 };
        self.round.is_some_and(|round| self.delivered_in_a_row >= round)
    }
}

impl Connection {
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

    pub(super) fn advance_close(&mut self, now: Duration) {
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
    pub(super) fn repeat_goodbye(&mut self, now: Duration, port: &mut Port) {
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
