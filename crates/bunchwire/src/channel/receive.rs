//! The receiving half of the channels: which bunches may begin one, reliable order, and fragments.
//!
//! An unused index is begun by a reliable bunch that has not been delivered before, or by an unreliable open
//! that also closes or is a fragment. Any other bunch for it is dropped and counted.

use std::collections::BTreeMap;

use super::bundle::messages_in;
use super::life::Life;
use super::reassembly::{Break, Carrier, Joined, Reassembler, sequence_lead};
use super::{CONTROL, ChannelIndex, Channels, DropReason, Fault, Inbox, Incoming};
use crate::limits;
use crate::wire::{BitReader, Bunch, BunchHeader, Side};

/// The reassemblers of the few channels that have anything unfinished.
#[derive(Default)]
pub(super) struct Unfinished {
    channels: BTreeMap<ChannelIndex, Reassembler>,
    cost: usize,
}

impl Unfinished {
    #[inline]
    pub fn cost(&self) -> usize {
        self.cost
    }

    fn with<T>(&mut self, index: ChannelIndex, work: impl FnOnce(&mut Reassembler) -> T) -> T {
        let mut reassembler = self.take(index);
        let outcome = work(&mut reassembler);
        if reassembler.cost() > 0 {
            self.cost += reassembler.cost();
            self.channels.insert(index, reassembler);
        }
        outcome
    }

    fn take(&mut self, index: ChannelIndex) -> Reassembler {
        self.channels.remove(&index).inspect(|it| self.cost -= it.cost()).unwrap_or_default()
    }

    #[inline]
    fn contains(&self, index: ChannelIndex) -> bool {
        self.cost > 0 && self.channels.contains_key(&index)
    }

    #[inline]
    pub fn forget(&mut self, index: ChannelIndex) {
        if self.cost > 0 {
            self.take(index);
        }
    }
}

impl Channels {
    /// Takes in a bunch of the accepted packet `packet`.
    pub(super) fn receive(
        &mut self,
        packet: Carrier,
        bunch: &Bunch<'_>,
        inbox: &mut Inbox,
    ) -> Result<(), Fault> {
        let header = bunch.header;
        let index = ChannelIndex::new(header.channel);
        let index = index.ok_or(Fault::Protocol("channel index over the limit"))?;
        let known = self.table.get(usize::from(index));
        let (life, last) = known.map_or((Life::Pooled, self.origins.received), |known| {
            (known.life, known.last_received)
        });
        let ahead = header.sequence.map(|low| sequence_lead(last, low));

        let refusal = match life {
            Life::Closing if header.close.is_some() && index == CONTROL => None,
            Life::Closing => Some(DropReason::Closing),
            _ if ahead.is_some_and(|ahead| ahead <= 0) => Some(DropReason::Duplicate),
            Life::Pooled => self.create(index, bunch, inbox)?,
            _ => None,
        };
        match (refusal, ahead) {
            (Some(reason), _) => messages_in(&header, bunch.payload, self.is_peer_bunchwire)
                .for_each(|_| inbox.push(Incoming::Dropped(index, reason))),
            (None, None) => self.join(index, packet, header, bunch.payload, inbox)?,
            // The peer's goodbye waits for nothing that our own close made us drop.
            (None, Some(_)) if life == Life::Closing => {
                self.deliver(index, header, bunch.payload, inbox)?
            }
            (None, Some(1)) => {
                self.receive_in_order(index, packet, header, bunch.payload, inbox)?
            }
            (None, Some(ahead)) => self.unfinished.with(index, |it| {
                it.hold(last.wrapping_add(ahead as u16), header, bunch.payload, packet.number)
            }),
        }
        if self.unfinished.cost > 0 && self.buffered() > self.cap {
            return Err(Fault::Overflow("too many bunches are held or half joined"));
        }
        Ok(())
    }

    /// Creates the channel that `bunch` begins, or says why it begins none.
    fn create(
        &mut self,
        index: ChannelIndex,
        bunch: &Bunch<'_>,
        inbox: &mut Inbox,
    ) -> Result<Option<DropReason>, Fault> {
        let header = &bunch.header;
        let can_begin = header.is_reliable()
            || (header.open && (header.close.is_some() || header.fragment.is_some()));
        let Some(name) = bunch.name.as_ref().filter(|_| can_begin) else {
            return Ok(Some(DropReason::NoChannel));
        };
        match self
            .kinds
            .by_wire_name(name)
            .filter(|&kind| self.kinds.accepts(self.side, kind, index))
        {
            Some(kind) => {
                self.begin(index, kind, Life::Awaited);
                inbox.push(Incoming::Created(index, kind));
                Ok(None)
            }
            None if !header.open => Ok(Some(DropReason::NoChannel)),
            None if self.side == Side::Server => {
                Err(Fault::Protocol("a client may not open that kind of channel"))
            }
            None => Err(Fault::Protocol(
                "the server opened a kind of channel that ChannelDefinitions lacks",
            )),
        }
    }

    /// Takes in the next reliable bunch, and the held ones that follow it.
    fn receive_in_order(
        &mut self,
        index: ChannelIndex,
        packet: Carrier,
        header: BunchHeader,
        payload: BitReader<'_>,
        inbox: &mut Inbox,
    ) -> Result<(), Fault> {
        self.advance(index);
        self.join(index, packet, header, payload, inbox)?;
        while self.unfinished.cost > 0
            && let next = self.entry(index).last_received.wrapping_add(1)
            && let Some(held) = self.unfinished.with(index, |it| it.release(next))
        {
            self.advance(index);
            self.join(index, packet, held.header, held.bits.reader(), inbox)?;
        }
        Ok(())
    }

    fn advance(&mut self, index: ChannelIndex) {
        let last = &mut self.entry(index).last_received;
        *last = last.wrapping_add(1);
    }

    /// Adds a fragment to its message, and delivers what is whole.
    fn join(
        &mut self,
        index: ChannelIndex,
        packet: Carrier,
        header: BunchHeader,
        payload: BitReader<'_>,
        inbox: &mut Inbox,
    ) -> Result<(), Fault> {
        let Some(fragment) = header.fragment else {
            return self.deliver(index, header, payload, inbox);
        };
        // Exports are used as they come, and are no part of the joined payload.
        let is_exports = header.exports && !fragment.last;
        let (joined_header, part) = match is_exports {
            true => (BunchHeader { open: false, exports: false, ..header }, BitReader::default()),
            false => (header, payload),
        };
        let most =
            if self.side == Side::Server { limits::MESSAGE_BYTES } else { limits::CONTENT_BYTES };
        let most_bits = 8 * (most + 2 * limits::PACKET_BYTES);
        let Joined { whole, loss } =
            self.unfinished.with(index, |it| it.join(joined_header, part, packet, most_bits));
        match loss.map(|(cause, _)| cause) {
            Some(Break::TooLarge) => {
                return Err(Fault::Overflow("a message is over the size limit"));
            }
            // A reliable message that is interrupted was abandoned by its sender.
            Some(Break::Gap) if header.is_reliable() => {
                return Err(Fault::Protocol("fragments out of sequence"));
            }
            Some(Break::Gap) => inbox.push(Incoming::Dropped(index, DropReason::Incomplete)),
            _ if is_exports => {
                self.deliver(index, BunchHeader { close: None, ..header }, payload, inbox)?
            }
            _ => {}
        }
        whole.map_or(Ok(()), |it| self.deliver(index, it.header, it.bits.reader(), inbox))
    }

    /// Hands a whole message up, and takes the steps of the channel's life that its flags ask for.
    fn deliver(
        &mut self,
        index: ChannelIndex,
        header: BunchHeader,
        payload: BitReader<'_>,
        inbox: &mut Inbox,
    ) -> Result<(), Fault> {
        let Self { origins, is_peer_bunchwire, .. } = *self;
        let ends_abandoned_open =
            header.close.is_some() && header.is_reliable() && self.unfinished.contains(index);
        let channel = self.entry(index);
        match (channel.life, header.open) {
            (Life::Awaited, open) if open || ends_abandoned_open => channel.life = Life::Accepted,
            (Life::Awaited, _) if header.is_reliable() => {
                return Err(Fault::Protocol("a channel began without an open"));
            }
            (Life::Awaited, _) => {
                inbox.push(Incoming::Dropped(index, DropReason::NoActor));
                return Ok(());
            }
            (_, true) => return Err(Fault::Protocol("an open channel was opened again")),
            (_, false) => {}
        }
        if header.close.is_some() && index != CONTROL && channel.life != Life::Accepted {
            return Err(Fault::Protocol("only its opener may close a channel"));
        }
        for message in messages_in(&header, payload, is_peer_bunchwire) {
            inbox.push_message(channel.kind, header, message?);
        }
        if header.close.is_some() && index != CONTROL {
            let has_bunches = channel.unacknowledged > 0;
            channel.on_closed_by_peer(origins);
            self.unfinished.forget(index);
            // Sent any later, they would reach the index's next actor.
            if self.backlog.contains(index) {
                self.backlog.discard(index);
            }
            if has_bunches || self.queue.has_ready() {
                self.queue.discard(|label| label.index == index);
            }
        }
        Ok(())
    }
}
