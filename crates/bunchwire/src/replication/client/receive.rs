//! Reading actor channels and state bunches.

use super::copy::Stage;
use super::presence::cost_of;
use super::{DespawnReason, Replica, ReplicaEvent};
use crate::bitset::ones;
use crate::channel::{DropReason, Fault, Message};
use crate::replication::entry::{read_guid, read_optional_guid};
use crate::replication::message::{Identity, Tag, is_named, read_heard, read_tick};
use crate::replication::{Call, ChannelStep, ChannelTrace};
use crate::schema::ActorId;
use crate::wire::{self, BitReader, BunchHeader, CloseReason, Export};

/// What an actor channel's index stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Binding {
    #[default]
    Unused,
    Pooled,
    /// The channel exists, and its spawn has yet to be read.
    Unbound,
    Bound(usize),
}

impl Replica {
    fn binding(&self, index: u16) -> Binding {
        self.bindings.get(usize::from(index)).copied().unwrap_or_default()
    }

    fn bind(&mut self, index: u16, binding: Binding) {
        self.bindings.resize(self.bindings.len().max(usize::from(index) + 1), Binding::Unused);
        self.bindings[usize::from(index)] = binding;
    }

    /// The actor that a channel is bound to.
    pub(crate) fn actor_on(&self, index: u16) -> Option<ActorId> {
        if let Binding::Bound(key) = self.binding(index) { Some(self.copies[key].id) } else { None }
    }

    #[inline]
    pub(crate) fn trace(&mut self, index: u16, step: ChannelStep) {
        if self.is_traced {
            self.events.push_back(ReplicaEvent::Trace(Box::new(ChannelTrace {
                index,
                actor: self.actor_on(index),
                step,
            })));
        }
    }

    pub(crate) fn on_created(&mut self, index: u16) {
        self.trace(index, ChannelStep::Opened { reused: self.binding(index) == Binding::Pooled });
        self.bind(index, Binding::Unbound);
    }

    /// Reads a message of an actor channel, and says if it had to be dropped. `cap` bounds the calls that wait.
    pub(crate) fn on_message(
        &mut self,
        message: Message<'_>,
        cap: usize,
    ) -> Result<Option<DropReason>, Fault> {
        let Message { index, header, payload: mut bits, .. } = message;
        if header.exports {
            self.read_exports(&mut bits)?;
            self.trace(index, ChannelStep::Exported);
        }
        match (self.binding(index), header.close) {
            (Binding::Bound(key), Some(reason)) => {
                return self.on_close(index, key, reason, bits).map(|()| None);
            }
            (_, Some(reason)) => return self.on_removal(index, reason, bits).map(|()| None),
            (_, None) if header.exports && bits.is_empty() => return Ok(None),
            (_, None) => {}
        }
        match (self.binding(index), Tag::read(&mut bits)?) {
            (Binding::Unbound, Tag::Spawn) if header.is_reliable() => self.on_spawn(index, bits)?,
            (Binding::Unbound, _) if !header.is_reliable() => return Ok(Some(DropReason::NoActor)),
            (Binding::Bound(key), Tag::Update) => {
                self.read_timed_entry(key, &mut bits)?;
                bits.finish()?;
                self.report_if_forced(index, key, &header);
            }
            (Binding::Bound(key), Tag::Contents) => {
                self.read_contents(key, bits)?;
                self.report_if_forced(index, key, &header);
            }
            (Binding::Bound(key), Tag::Call) => {
                self.report_if_forced(index, key, &header);
                self.on_call(key, bits, cap)?;
            }
            _ => return Err(Fault::Protocol("an actor channel's messages are out of order")),
        }
        Ok(None)
    }

    #[inline(never)]
    pub(crate) fn on_state(&mut self, message: Message<'_>) -> Result<(), Fault> {
        let (mut bits, mut next) = (message.payload, 0usize);
        self.newest_tick = bits.read_packed()?;
        while !bits.is_empty() {
            let index = next.saturating_add(bits.read_gamma()? as usize);
            let Some(&Binding::Bound(key)) = self.bindings.get(index) else {
                return Err(Fault::Protocol("a state bunch names a channel without an actor"));
            };
            self.read_entry(key, self.newest_tick, &mut bits)?;
            if !self.copies[key].is_shown() {
                self.report_if_forced(index as u16, key, &message.header);
            }
            next = index + 1;
        }
        Ok(())
    }

    #[inline(never)]
    fn read_timed_entry(&mut self, key: usize, bits: &mut BitReader<'_>) -> wire::Result<()> {
        self.read_entry(key, read_tick(self.newest_tick, bits)?, bits)
    }

    fn read_exports(&mut self, bits: &mut BitReader<'_>) -> Result<(), Fault> {
        for export in Export::read_all(bits)? {
            let class = export.path.and_then(|path| self.schema.class_named(&path.name));
            self.exported.insert(
                export.guid,
                class
                    .ok_or(Fault::Protocol("the server exported a class that this client lacks"))?,
            );
            if self.exported.len() > self.layouts.len() {
                return Err(Fault::Protocol("the server exported more classes than there are"));
            }
        }
        Ok(())
    }

    fn on_spawn(&mut self, index: u16, mut bits: BitReader<'_>) -> Result<(), Fault> {
        let Identity { actor: id, class_guid, parent } = Identity::read(&mut bits)?;
        let class = *self
            .exported
            .get(&class_guid)
            .ok_or(Fault::Protocol("a spawn names a class that was not exported"))?;
        let key = match self.key(id).map(|key| (key, &self.copies[key])) {
            None => self.insert(id.guid(), class, parent)?,
            // A dormant copy wakes, or one that was kept to finish its calls has come back into view.
            Some((key, copy))
                if copy.channel.is_none() && (copy.class, copy.parent) == (class, parent) =>
            {
                key
            }
            Some(_) => return Err(Fault::Protocol("an actor was spawned twice")),
        };
        let copy = &mut self.copies[key];
        if matches!(copy.stage, Stage::TornOff(_)) || parent == Some(id) {
            return Err(Fault::Protocol("a spawn of an actor that cannot be replicated"));
        }
        (copy.channel, copy.ending) = (Some(index), None);
        if matches!(copy.stage, Stage::Forced { .. }) {
            copy.stage = Stage::Waiting;
        }
        if copy.stage == Stage::Waiting && is_named(id.guid()) && id.guid() < self.first_level_guid
        {
            copy.stage = Stage::Unloaded;
        }
        self.bind(index, Binding::Bound(key));
        self.read_timed_entry(key, &mut bits)?;
        self.read_contents(key, bits)?;
        self.trace(index, ChannelStep::Bound);
        self.try_show(key);
        Ok(())
    }

    fn read_contents(&mut self, key: usize, mut bits: BitReader<'_>) -> Result<(), Fault> {
        let class = self.copies[key].class;
        for index in ones(self.layouts[class].variable) {
            if bits.read_bit()? {
                let (kind, mut words) =
                    (&self.schema.classes()[class].properties[index].kind, Vec::new());
                match self.copies[key].filtered(&self.layouts[class], index) {
                    Some(old) if bits.read_bit()? => {
                        kind.apply_patch(&old.received, &mut bits, &mut words)?
                    }
                    _ => kind.decode(&mut bits, &mut words)?,
                }
                self.apply_value(key, index, words);
            }
        }
        Ok(bits.finish()?)
    }

    fn on_call(&mut self, key: usize, mut bits: BitReader<'_>, cap: usize) -> Result<(), Fault> {
        let root = self.copies[key].id;
        let target = match read_optional_guid(&mut bits)? {
            Some(sub_object) => {
                self.key(sub_object).filter(|&key| self.copies[key].parent == Some(root))
            }
            None => Some(key),
        };
        // The sub-object has left the view, and its own close has overtaken the call.
        let Some(target) = target.map(|key| &self.copies[key]) else { return Ok(()) };
        let call = Call::read(&self.schema, root, target.id, target.class, bits)?;
        self.queued_call_bytes += cost_of(&call);
        self.copies[key].calls.push_back(call);
        self.run_calls(key);
        if self.queued_call_bytes > cap {
            return Err(Fault::Overflow("too many calls wait for a class to load"));
        }
        Ok(())
    }

    fn on_close(
        &mut self,
        index: u16,
        key: usize,
        reason: CloseReason,
        mut bits: BitReader<'_>,
    ) -> Result<(), Fault> {
        let sent = std::mem::take(&mut self.copies[key].calls_sent);
        if let lost @ 1.. = sent.wrapping_sub(read_heard(&mut bits)?) {
            self.on_calls_lost(self.copies[key].id, lost);
        }
        if !bits.is_empty() && Tag::read(&mut bits)? == Tag::Update {
            self.read_timed_entry(key, &mut bits)?;
        }
        bits.finish()?;
        self.trace(index, ChannelStep::Closing(reason));
        let actor = Some(self.copies[key].id);
        self.copies[key].channel = None;
        self.bind(index, Binding::Pooled);
        match despawn_reason(reason) {
            Some(reason) => self.end(key, reason),
            None => self.put_to_sleep(key),
        }
        if self.is_traced {
            self.events.push_back(ReplicaEvent::Trace(Box::new(ChannelTrace {
                index,
                actor,
                step: ChannelStep::Pooled,
            })));
        }
        Ok(())
    }

    /// A channel that closes without a spawn names a dormant copy to remove.
    fn on_removal(
        &mut self,
        index: u16,
        reason: CloseReason,
        mut bits: BitReader<'_>,
    ) -> Result<(), Fault> {
        let key = self.key(read_guid(&mut bits)?).filter(|&key| self.copies[key].channel.is_none());
        if let Some(key) = key {
            self.bind(index, Binding::Bound(key));
            return self.on_close(index, key, reason, bits);
        }
        self.bind(index, Binding::Pooled);
        self.trace(index, ChannelStep::Pooled);
        Ok(bits.finish()?)
    }

    #[inline]
    fn report_if_forced(&mut self, index: u16, key: usize, header: &BunchHeader) {
        let copy = &mut self.copies[key];
        if let Stage::Forced { is_reported: is_reported @ false } = &mut copy.stage {
            *is_reported = true;
            let (open, close, reliable) =
                (header.open, header.close.is_some(), header.is_reliable());
            self.events.push_back(ReplicaEvent::Warning(format!(
                "actor channel received non-open packet: open={open} close={close} reliable={reliable} partial={} \
                 index={index} state=open NetGUID={}; this client destroyed the actor by force",
                header.fragment.is_some(),
                copy.id,
            )));
        }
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
