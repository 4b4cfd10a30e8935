//! Closing: reliable data goes first, and then a goodbye that survives loss.
//!
//! On a path that drops large datagrams the close is unreliable, so that it waits for nothing.

use std::time::Duration;

use super::{Connection, PACKET_BITS, Port};
use crate::channel::CONTROL;
use crate::channel::backlog::Shares;
use crate::limits;
use crate::wire::{BitWriter, BunchHeader, ChannelName, CloseReason};

const GOODBYE_INTERVAL: Duration = Duration::from_millis(50);
/// The most packets in one round of a goodbye. All rounds together stay clear of ambiguous numbers.
const GOODBYE_PACKETS: usize = 5;

pub(super) enum GoodbyePhase {
    Open,
    Flushing(Flushing),
    Parting(Parting),
    Done,
}

/// Closed by us. Reliable data still goes out, so that the goodbye does not overtake it.
pub(super) struct Flushing {
    /// `None` if the close waits for nothing.
    wait: Option<Wait>,
    /// Makes the goodbye, from the bytes that were given up on.
    goodbye: Box<dyn Fn(usize) -> BitWriter + Send + Sync>,
}

struct Wait {
    started: Duration,
    last_progress: Duration,
}

impl Flushing {
    pub fn on_progress(&mut self, now: Duration) {
        self.wait.iter_mut().for_each(|wait| wait.last_progress = now);
    }

    fn is_overdue(&self, now: Duration) -> bool {
        self.wait.as_ref().is_none_or(|wait| {
            now >= wait.last_progress + limits::CLOSE_FLUSH
                || now >= wait.started + limits::CLOSE_FLUSH_TOTAL
        })
    }
}

/// The goodbye, and the control messages that it has to follow, go out again and again in rounds.
pub(super) struct Parting {
    deadline: Duration,
    pub first_packet: u64,
    /// The packets in a round, unless there is too much for one.
    round: Option<usize>,
    delivered_in_a_row: usize,
    /// The goodbye, if it goes alone and out of order: what is before it may be too large for the path.
    alone: Option<BitWriter>,
}

impl Parting {
    /// Whether the peer now has it all. Rounds are alike, so any run of packets as long as one will do.
    pub fn on_notification(&mut self, delivered: bool) -> bool {
        self.delivered_in_a_row = if delivered { self.delivered_in_a_row + 1 } else { 0 };
        self.round.is_some_and(|round| self.delivered_in_a_row >= round)
    }
}

impl Connection {
    /// Closes the control channel with a goodbye. If the close `waits`, that is once reliable data has
    /// arrived or has stopped arriving, and `goodbye` gets the bytes that are left.
    pub fn close(
        &mut self,
        now: Duration,
        waits: bool,
        goodbye: impl Fn(usize) -> BitWriter + Send + Sync + 'static,
    ) {
        if self.confirmed_soft_error(now).is_some() {
            self.abort();
        } else if let GoodbyePhase::Open = self.phase {
            let wait = waits.then_some(Wait { started: now, last_progress: now });
            self.phase = GoodbyePhase::Flushing(Flushing { wait, goodbye: Box::new(goodbye) });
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
        self.stop_flushing();
        self.phase = GoodbyePhase::Done;
    }

    /// Counts reliable data that was never given to a channel among what did not arrive.
    pub fn abandon(&mut self, bytes: usize) {
        self.abandoned += bytes;
    }

    /// The bytes that the close gave up on. `None` while it still waits for a game's data.
    pub fn undelivered_bytes(&self) -> Option<usize> {
        let waits = matches!(self.phase, GoodbyePhase::Flushing(Flushing { wait: Some(_), .. }));
        (!waits || self.unacknowledged_bytes().is_none()).then_some(self.abandoned)
    }

    /// The reliable data that has yet to arrive, other than the session's own, if there is any.
    pub fn unacknowledged_bytes(&self) -> Option<usize> {
        let (labels, backlog) = (self.channels.queue.labels(), &self.channels.backlog);
        let theirs = labels.filter(|label| label.index != CONTROL && label.is_reliable());
        let sent = theirs.map(|label| usize::from(label.bits)).sum::<usize>().div_ceil(8);
        Some(sent + backlog.reliable_bytes_beside(CONTROL)).filter(|&bytes| bytes > 0)
    }

    fn stop_flushing(&mut self) {
        if let GoodbyePhase::Flushing(Flushing { wait: Some(_), .. }) = self.phase {
            self.abandoned += self.unacknowledged_bytes().unwrap_or(0);
        }
    }

    pub fn is_done(&self) -> bool {
        matches!(self.phase, GoodbyePhase::Done)
    }

    pub(super) fn advance_close(&mut self, now: Duration) {
        match &self.phase {
            GoodbyePhase::Open | GoodbyePhase::Done => {}
            _ if self.confirmed_soft_error(now).is_some() => self.abort(),
            GoodbyePhase::Flushing(_) if self.channels.usable(CONTROL).is_none() => self.abort(),
            GoodbyePhase::Flushing(flushing)
                if self.channels.is_settled() || flushing.is_overdue(now) =>
            {
                self.start_parting(now)
            }
            GoodbyePhase::Parting(parting) if now >= parting.deadline => self.abort(),
            GoodbyePhase::Flushing(_) | GoodbyePhase::Parting(_) => {}
        }
    }

    fn start_parting(&mut self, now: Duration) {
        self.stop_flushing();
        let GoodbyePhase::Flushing(flushing) = &self.phase else { return };
        let goodbye = (flushing.goodbye)(self.abandoned);
        self.channels.abandon_all_but_control();
        self.channels.close(CONTROL, CloseReason::Destroyed, goodbye.reader());
        let alone = self.dropped_size().map(|_| goodbye);
        self.phase = GoodbyePhase::Parting(Parting {
            deadline: now + limits::CLOSE_LINGER,
            first_packet: self.acks.next(),
            round: alone.as_ref().map(|_| 1),
            delivered_in_a_row: 0,
            alone,
        });
    }

    /// Resends without waiting for a notification, which a peer that we cannot hear would never give.
    pub(super) fn repeat_goodbye(&mut self, now: Duration, port: &mut Port) {
        let GoodbyePhase::Parting(parting) = &self.phase else { return };
        if parting.first_packet != self.acks.next() && now < self.last_sent + GOODBYE_INTERVAL {
            return;
        }
        if let Some(goodbye) = parting.alone.clone() {
            self.begin_packet(now, port);
            let header =
                BunchHeader { close: Some(CloseReason::Destroyed), ..BunchHeader::default() };
            let layout = self.path.framing.layout;
            header.write(layout, &ChannelName::CONTROL, goodbye.len(), &mut port.packet);
            port.packet.append(goodbye.reader());
            self.send_packet(now, port, true);
            return;
        }
        self.channels.queue.resend_all();
        let most = GOODBYE_PACKETS * limits::PACKET_BYTES;
        self.channels.serve(Shares { reliable: most, unreliable: 0 });
        self.channels.queue.release_closes(most);
        let mut packets = 0;
        while packets < GOODBYE_PACKETS && self.channels.queue.has_ready() {
            self.begin_packet(now, port);
            self.channels.queue.write(self.acks.next(), &mut port.packet, PACKET_BITS, PACKET_BITS);
            self.send_packet(now, port, true);
            packets += 1;
        }
        if let GoodbyePhase::Parting(parting) = &mut self.phase {
            parting.round = (!self.channels.has_unsent()).then_some(packets);
        }
    }
}
