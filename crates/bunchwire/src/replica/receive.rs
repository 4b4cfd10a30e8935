//! Reading actor channels and state bunches.

use rustc_hash::FxHashMap;

use super::copies::CopyKey;
use super::copy::Presence;
use super::{ClientEvent, DespawnReason, Replica};
use crate::cache;
use crate::channel::{ChannelIndex, DropReason, Fault, Message};
use crate::codec::{ActorMessage, Identity, StateBunch, is_named};
use crate::mask::ones;
use crate::schema::ActorId;
use crate::trace::{ChannelStep, ChannelTrace};
use crate::wire::{self, BitReader, BunchHeader, CloseReason, Export};

/// What an actor channel's index stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum ChannelUse {
    #[default]
    Unused,
    Pooled,
    /// The channel exists, and its spawn has yet to be read.
    Unbound,
    Bound(CopyKey),
}

/// What the numbers on one connection stand for.
#[derive(Default)]
pub(super) struct ChannelBindings {
    channels: Vec<ChannelUse>,
    /// Classes by the NetGUIDs that the server has exported.
    classes: FxHashMap<u64, usize>,
}

impl ChannelBindings {
    #[inline]
    fn get(&self, index: ChannelIndex) -> ChannelUse {
        self.channels.get(usize::from(index)).copied().unwrap_or_default()
    }

    fn set(&mut self, index: ChannelIndex, to: ChannelUse) {
        self.channels.resize(self.channels.len().max(usize::from(index) + 1), ChannelUse::Unused);
        self.channels[usize::from(index)] = to;
    }

    #[inline]
    pub fn copy_on(&self, index: ChannelIndex) -> Option<CopyKey> {
        self.get(index).copy()
    }

    /// Forgets everything, and returns the copies that had channels.
    pub fn take_all(&mut self) -> impl Iterator<Item = CopyKey> + use<> {
        std::mem::take(self).channels.into_iter().filter_map(ChannelUse::copy)
    }

    #[cfg(feature = "testkit")]
    pub fn bound(&self) -> usize {
        self.channels.iter().filter_map(|it| it.copy()).count()
    }
}

impl ChannelUse {
    #[inline]
    fn copy(self) -> Option<CopyKey> {
        if let Self::Bound(key) = self { Some(key) } else { None }
    }
}

impl Replica {
    /// The actor that a channel is bound to.
    pub(crate) fn actor_on(&self, index: ChannelIndex) -> Option<ActorId> {
        self.bindings.copy_on(index).map(|key| self.copies[key].id)
    }

    #[inline]
    pub(crate) fn trace(&mut self, index: ChannelIndex, step: ChannelStep) {
        if self.is_traced {
            self.trace_of(self.actor_on(index), index, step);
        }
    }

    fn trace_of(&mut self, actor: Option<ActorId>, index: ChannelIndex, step: ChannelStep) {
        let trace = ChannelTrace { index: index.number(), actor, step };
        if self.is_traced {
            self.emit(ClientEvent::Trace(trace));
        }
    }

    pub(crate) fn on_created(&mut self, index: ChannelIndex) {
        self.trace(
            index,
            ChannelStep::Opened { reused: self.bindings.get(index) == ChannelUse::Pooled },
        );
        self.bindings.set(index, ChannelUse::Unbound);
    }

    /// Reads a message of an actor channel, and says if it had to be dropped. `cap` bounds the calls that wait.
    pub(crate) fn on_message(
        &mut self,
        message: Message<'_>,
        cap: usize,
    ) -> Result<Option<DropReason>, Fault> {
        use ChannelUse::{Bound, Unbound};
        let Message { index, header, payload: mut bits, .. } = message;
        if header.exports {
            self.read_exports(&mut bits)?;
            self.trace(index, ChannelStep::Exported);
            if bits.is_empty() && header.close.is_none() {
                return Ok(None);
            }
        }
        match (self.bindings.get(index), ActorMessage::read(&header, self.newest_tick, &mut bits)?)
        {
            (Unbound, ActorMessage::Spawn { identity, tick }) if header.is_reliable() => {
                self.on_spawn(index, identity, tick, bits)?;
            }
            (Unbound, ActorMessage::Removal { reason, actor }) => {
                bits.finish()?;
                self.on_removal(index, actor, reason);
            }
            (Unbound, _) if !header.is_reliable() => return Ok(Some(DropReason::NoActor)),
            (Bound(key), ActorMessage::Update { tick }) => {
                self.read_own_entry(key, tick, &mut bits)?;
                bits.finish()?;
                self.report_if_forced(index, key, &header);
            }
            (Bound(key), ActorMessage::Contents) => {
                self.read_contents(key, bits)?;
                self.report_if_forced(index, key, &header);
            }
            (Bound(key), ActorMessage::Call { sub_object }) => {
                self.report_if_forced(index, key, &header);
                self.read_call(key, sub_object, bits, cap)?;
            }
            (Bound(key), ActorMessage::Close { reason, calls_heard, tick }) => {
                let sent = self.copies[key]
                    .extras_if_any()
                    .map_or(0, |it| std::mem::take(&mut it.calls_sent));
                if let lost @ 1.. = sent.wrapping_sub(calls_heard) {
                    self.on_calls_lost(self.copies[key].id, lost);
                }
                tick.map_or(Ok(()), |tick| self.read_own_entry(key, tick, &mut bits))?;
                bits.finish()?;
                self.on_close(index, key, reason);
            }
            _ => return Err(Fault::Protocol("an actor channel's messages are out of order")),
        }
        Ok(None)
    }

    #[inline(never)]
    pub(crate) fn on_state(&mut self, message: Message<'_>) -> Result<(), Fault> {
        let mut state = StateBunch::read(message.payload)?;
        self.newest_tick = state.tick;
        while let Some((first, mask)) = state.blocks.next_block()? {
            let mut ahead = ones(mask);
            ahead.by_ref().take(cache::LEAD).for_each(|bit| self.prefetch(first + bit as u32));
            for bit in ones(mask) {
                if let Some(bit) = ahead.next() {
                    self.prefetch(first + bit as u32);
                }
                let found = ChannelIndex::new(first + bit as u32)
                    .and_then(|it| Some((it, self.bindings.copy_on(it)?)));
                let (index, key) = found
                    .ok_or(Fault::Protocol("a state bunch names a channel without an actor"))?;
                self.read_entry(key, state.tick, false, &mut state.bits)?;
                self.report_if_forced(index, key, &message.header);
            }
        }
        Ok(state.bits.finish()?)
    }

    #[inline]
    fn prefetch(&self, channel: u32) {
        if let Some(key) = ChannelIndex::new(channel).and_then(|it| self.bindings.copy_on(it)) {
            self.copies.prefetch(key);
        }
    }

    /// Reads an entry from an actor's own channel. Only the state bunch's loop is worth inlining that into.
    #[inline(never)]
    fn read_own_entry(
        &mut self,
        key: CopyKey,
        tick: u64,
        bits: &mut BitReader<'_>,
    ) -> wire::Result<()> {
        self.read_entry(key, tick, false, bits)
    }

    fn read_exports(&mut self, bits: &mut BitReader<'_>) -> Result<(), Fault> {
        for export in Export::read_all(bits)? {
            let class = export.path.and_then(|path| self.server_schema().class_named(&path.name));
            let class = class
                .ok_or(Fault::Protocol("the server exported a class that this client lacks"))?;
            self.bindings.classes.insert(export.guid, class);
            if self.bindings.classes.len() > self.server_schema().classes().len() {
                return Err(Fault::Protocol("the server exported more classes than there are"));
            }
        }
        Ok(())
    }

    fn on_spawn(
        &mut self,
        index: ChannelIndex,
        identity: Identity,
        tick: u64,
        mut bits: BitReader<'_>,
    ) -> Result<(), Fault> {
        let Identity { actor: id, class_guid, parent } = identity;
        let class = self.bindings.classes.get(&class_guid);
        let class = *class.ok_or(Fault::Protocol("a spawn names a class that was not exported"))?;
        self.make_way_for(id);
        let key = match self.copies.find(id).map(|key| (key, &self.copies[key])) {
            None => self.insert(id.guid(), class, parent)?,
            // A dormant copy wakes, or one that was kept to finish its calls has come back into view.
            Some((key, copy))
                if copy.channel.is_none()
                    && (copy.sent_class(), copy.extras().parent) == (class, parent) =>
            {
                key
            }
            Some(_) => return Err(Fault::Protocol("an actor was spawned twice")),
        };
        let is_of_old_map = is_named(id.guid()) && id.guid() < self.level_guids.first;
        let can_show = !is_of_old_map && self.own_class(class).is_some();
        let copy = &mut self.copies[key];
        if parent == Some(id) {
            return Err(Fault::Protocol("a spawn of an actor that cannot be replicated"));
        }
        (copy.channel, copy.ending) = (Some(index), None);
        if matches!(copy.presence, Presence::Forced { .. } | Presence::Waiting) {
            copy.presence = if can_show { Presence::Waiting } else { Presence::Unloaded };
        }
        self.bindings.set(index, ChannelUse::Bound(key));
        self.read_entry(key, tick, true, &mut bits)?;
        self.read_contents(key, bits)?;
        self.trace(index, ChannelStep::Bound);
        self.try_show(key);
        Ok(())
    }

    fn on_close(&mut self, index: ChannelIndex, key: CopyKey, reason: CloseReason) {
        let actor = Some(self.copies[key].id);
        self.trace_of(actor, index, ChannelStep::Closing(reason));
        self.copies[key].channel = None;
        self.bindings.set(index, ChannelUse::Pooled);
        match despawn_reason(reason) {
            Some(reason) => self.end(key, reason),
            None => self.put_to_sleep(key),
        }
        self.trace_of(actor, index, ChannelStep::Pooled);
    }

    fn on_removal(&mut self, index: ChannelIndex, actor: ActorId, reason: CloseReason) {
        match self.copies.find(actor).filter(|&key| self.copies[key].channel.is_none()) {
            Some(key) => self.on_close(index, key, reason),
            None => {
                self.bindings.set(index, ChannelUse::Pooled);
                self.trace(index, ChannelStep::Pooled);
            }
        }
    }

    #[inline]
    fn report_if_forced(&mut self, index: ChannelIndex, key: CopyKey, header: &BunchHeader) {
        if let Presence::Forced { is_reported: is_reported @ false } =
            &mut self.copies[key].presence
        {
            *is_reported = true;
            self.warn_of_forced(index, key, header);
        }
    }

    #[cold]
    fn warn_of_forced(&mut self, index: ChannelIndex, key: CopyKey, header: &BunchHeader) {
        let (open, close, reliable) = (header.open, header.close.is_some(), header.is_reliable());
        self.emit(ClientEvent::Warning(format!(
            "actor channel received non-open packet: open={open} close={close} reliable={reliable} partial={} \
             index={index} state=open NetGUID={}; this client destroyed the actor by force",
            header.fragment.is_some(),
            self.copies[key].id,
        )));
    }
}

fn despawn_reason(reason: CloseReason) -> Option<DespawnReason> {
    Some(match reason {
        CloseReason::Dormancy => return None,
        CloseReason::Destroyed | CloseReason::Other(_) => DespawnReason::Destroyed,
        CloseReason::LevelUnloaded => DespawnReason::Level,
        CloseReason::Relevancy => DespawnReason::Relevancy,
        CloseReason::TearOff => DespawnReason::TearOff,
    })
}
