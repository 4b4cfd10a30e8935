//! The receiving half of the channels: which bunches may begin one, reliable order, and fragments.

use std::collections::BTreeMap;

use super::life::Life;
use super::{CONTROL, Channels, DropReason, Event, Fault, Inbox};
use crate::limits;
use crate::wire::{BitReader, BitWriter, Bunch, BunchHeader, Fragment, Side, expand};

/// What bits that are kept count against the connection's cap. Empty ones are not free.
fn cost_of(bits: &BitWriter) -> usize {
    bits.len() / 8 + 64
}

/// The message that a run of fragments is adding up to.
struct Joining {
    header: BunchHeader,
    bits: BitWriter,
    last_packet: u64,
}

/// What has arrived and cannot be delivered yet.
#[derive(Default)]
pub(super) struct Unfinished {
    /// Reliable bunches ahead of a gap, by index and sequence number.
    held: BTreeMap<(u16, u16), (BunchHeader, BitWriter)>,
    /// By index and reliability, since an unreliable message can overtake a reliable one.
    joining: BTreeMap<(u16, bool), Joining>,
    pub cost: usize,
}

impl Unfinished {
    fn hold(&mut self, key: (u16, u16), header: BunchHeader, payload: BitReader<'_>) {
        self.held.entry(key).or_insert_with(|| {
            let payload = BitWriter::from(payload);
            self.cost += cost_of(&payload);
            (header, payload)
        });
    }

    fn take_held(&mut self, key: (u16, u16)) -> Option<(BunchHeader, BitWriter)> {
        self.held.remove(&key).inspect(|(_, payload)| self.cost -= cost_of(payload))
    }

    fn take_joining(&mut self, key: (u16, bool)) -> Option<Joining> {
        self.joining.remove(&key).inspect(|joining| self.cost -= cost_of(&joining.bits))
    }

    #[inline]
    pub fn forget(&mut self, index: u16) {
        if self.cost == 0 {
            return;
        }
        while let Some((&key, _)) = self.held.range((index, 0)..=(index, u16::MAX)).next() {
            self.take_held(key);
        }
        self.take_joining((index, false));
        self.take_joining((index, true));
    }
}

impl Channels {
    /// Takes in a bunch of the accepted packet `packet`.
    pub(super) fn receive(
        &mut self,
        packet: u64,
        bunch: &Bunch<'_>,
        inbox: &mut Inbox,
    ) -> Result<(), Fault> {
        let header = bunch.header;
        let index = u16::try_from(header.channel)
            .ok()
            .filter(|&index| usize::from(index) < limits::CHANNELS);
        let index = index.ok_or(Fault::Protocol("channel index over the limit"))?;
        let known = self.table.get(usize::from(index));
        let (life, last) = known.map_or((Life::Pooled, self.origins.received), |known| {
            (known.life, known.last_received)
        });
        let ahead = header.sequence.map(|low| {
            let last = u64::from(last) + (1 << 16);
            expand(low.into(), BunchHeader::SEQUENCE_BITS, last) as i64 - last as i64
        });

        let refusal = match life {
            Life::Closing if header.close.is_some() && index == CONTROL => None,
            Life::Closing => Some(DropReason::Closing),
            _ if ahead.is_some_and(|ahead| ahead <= 0) => Some(DropReason::Duplicate),
            Life::Pooled => self.create(index, bunch, inbox)?,
            _ => None,
        };
        match (refusal, ahead) {
            (Some(reason), _) => inbox.push(Event::Dropped(index, reason)),
            (None, None) => self.join(packet, header, bunch.payload, inbox)?,
            // The peer's goodbye waits for nothing that our own close made us drop.
            (None, Some(_)) if life == Life::Closing => {
                self.deliver(header, bunch.payload, inbox)?
            }
            (None, Some(1)) => self.receive_in_order(packet, header, bunch.payload, inbox)?,
            (None, Some(ahead)) => self.unfinished.hold(
                (index, last.wrapping_add(ahead as u16)),
                header,
                bunch.payload,
            ),
        }
        if self.unfinished.cost > 0 && self.buffered() > self.cap {
            return Err(Fault::Overflow("too many bunches are held or half joined"));
        }
        Ok(())
    }

    /// Creates the channel that `bunch` begins, or says why it begins none.
    fn create(
        &mut self,
        index: u16,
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
                inbox.push(Event::Created(index, kind));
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
        packet: u64,
        header: BunchHeader,
        payload: BitReader<'_>,
        inbox: &mut Inbox,
    ) -> Result<(), Fault> {
        let index = header.channel as u16;
        let mut sequence = self.entry(index).last_received.wrapping_add(1);
        self.entry(index).last_received = sequence;
        self.join(packet, header, payload, inbox)?;
        while let Some((header, payload)) =
            self.unfinished.take_held((index, sequence.wrapping_add(1)))
        {
            sequence = sequence.wrapping_add(1);
            self.entry(index).last_received = sequence;
            self.join(packet, header, payload.reader(), inbox)?;
        }
        Ok(())
    }

    /// Adds a fragment to its message, and delivers what is whole.
    fn join(
        &mut self,
        packet: u64,
        header: BunchHeader,
        payload: BitReader<'_>,
        inbox: &mut Inbox,
    ) -> Result<(), Fault> {
        let Some(Fragment { first, last, .. }) = header.fragment else {
            return self.deliver(header, payload, inbox);
        };
        let key @ (index, reliable) = (header.channel as u16, header.is_reliable());
        let mut joining = match (self.unfinished.take_joining(key), first) {
            (Some(_), true) | (None, false) if reliable => {
                return Err(Fault::Protocol("fragments out of sequence"));
            }
            (_, true) => Joining {
                header: BunchHeader { fragment: None, ..header },
                bits: BitWriter::new(),
                last_packet: packet,
            },
            (Some(joining), false) if reliable || packet <= joining.last_packet + 1 => joining,
            (_, false) => {
                inbox.push(Event::Dropped(index, DropReason::Incomplete));
                return Ok(());
            }
        };
        if header.exports && !last {
            // Exports are used as they come, and are no part of the joined payload.
            self.deliver(BunchHeader { close: None, ..header }, payload, inbox)?;
            joining.header = BunchHeader { open: false, exports: false, ..joining.header };
        } else {
            joining.bits.append(payload);
        }
        let most =
            if self.side == Side::Server { limits::MESSAGE_BYTES } else { limits::CONTENT_BYTES };
        if joining.bits.len() / 8 > most + 2 * limits::PACKET_BYTES {
            return Err(Fault::Overflow("a message is over the size limit"));
        }
        if last {
            let whole = BunchHeader {
                close: header.close,
                required_guids: header.required_guids,
                ..joining.header
            };
            return self.deliver(whole, joining.bits.reader(), inbox);
        }
        joining.last_packet = packet;
        self.unfinished.cost += cost_of(&joining.bits);
        self.unfinished.joining.insert(key, joining);
        Ok(())
    }

    /// Hands a whole message up, and takes the steps of the channel's life that its flags ask for.
    fn deliver(
        &mut self,
        header: BunchHeader,
        payload: BitReader<'_>,
        inbox: &mut Inbox,
    ) -> Result<(), Fault> {
        let (index, origins) = (header.channel as u16, self.origins);
        let channel = self.entry(index);
        match (channel.life, header.open) {
            (Life::Awaited, true) => channel.life = Life::Accepted,
            (Life::Awaited, false) if header.is_reliable() => {
                return Err(Fault::Protocol("a channel began without an open"));
            }
            (Life::Awaited, false) => {
                inbox.push(Event::Dropped(index, DropReason::NoActor));
                return Ok(());
            }
            (_, true) => return Err(Fault::Protocol("an open channel was opened again")),
            (_, false) => {}
        }
        if header.close.is_some() && index != CONTROL && channel.life != Life::Accepted {
            return Err(Fault::Protocol("only its opener may close a channel"));
        }
        inbox.push_message(channel.kind, header, payload);
        if header.close.is_some() && index != CONTROL {
            let has_bunches = channel.unacknowledged > 0;
            channel.on_closed_by_peer(origins);
            self.unfinished.forget(index);
            // Sent any later, they would reach the index's next actor.
            if has_bunches || self.queue.has_unreliable() {
                self.queue.discard(|label| label.index == index);
            }
        }
        Ok(())
    }
}
