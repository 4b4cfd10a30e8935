//! Reading actor channels from the outside, for tools that show what a capture holds.

use serde_json::Value;

use super::Call;
use super::entry::{read_fields, read_guid, read_optional_guid, read_relations, store};
use super::layout::{ClassLayout, Field};
use super::message::{Identity, Tag, class_guid, read_heard, read_tick};
use crate::bitset::ones;
use crate::schema::{ActorId, Class, Schema};
use crate::wire::{BitReader, Malformed, Result};

/// Decodes what actor channels and state bunches carry, and says how many bits each property took.
///
/// It keeps no state of a connection: the caller orders the messages, and holds an [`ObservedActor`]
/// for each channel. The default one has no schema, and learns only which actor a spawn is about.
#[derive(Default)]
pub struct Observer {
    schema: Option<Schema>,
    layouts: Vec<ClassLayout>,
}

/// An actor, as one connection has described it so far.
pub struct ObservedActor {
    identity: Identity,
    tick: u64,
    /// By property. It is empty if the class is unknown.
    values: Vec<Vec<u64>>,
    carried: Vec<(usize, usize)>,
}

/// What a message on an actor channel was.
#[derive(Debug)]
#[non_exhaustive]
pub enum Observation {
    /// The channel has a new actor.
    Spawn,
    /// Properties have new values.
    Update,
    /// Properties have values that an earlier arrival has overtaken. They are not kept.
    StaleUpdate,
    /// A call on the actor or on one of its sub-objects.
    Call(Call),
    /// The dormant copy of this actor is to be removed.
    Removal(ActorId),
    /// It cannot be read without the spawn, or without the class.
    Opaque,
}

/// A state bunch, read entry by entry.
pub struct StateBunch<'a> {
    /// The server's tick.
    pub tick: u64,
    /// What has not been read.
    pub bits: BitReader<'a>,
    next: u32,
}

impl<'a> StateBunch<'a> {
    /// Reads the start of the payload.
    pub fn read(mut bits: BitReader<'a>) -> Result<Self> {
        Ok(Self { tick: bits.read_packed()?, bits, next: 0 })
    }

    /// The channel of the next entry, which [`Observer::read_entry`] must read before the one after.
    pub fn next_channel(&mut self) -> Result<Option<u32>> {
        if self.bits.is_empty() {
            return Ok(None);
        }
        let index = self.next.saturating_add(self.bits.read_gamma()?);
        self.next = index.saturating_add(1);
        Ok(Some(index))
    }
}

impl ObservedActor {
    /// Its NetGUID.
    pub fn id(&self) -> ActorId {
        self.identity.actor
    }

    /// The NetGUID under which its class is exported.
    pub fn class_guid(&self) -> u64 {
        self.identity.class_guid
    }

    /// Its actor, if it is a sub-object.
    pub fn parent(&self) -> Option<ActorId> {
        self.identity.parent
    }

    /// The server's tick that its fixed-size state is from.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The index of each property in the last message, with the bits that its value took.
    pub fn carried(&self) -> &[(usize, usize)] {
        &self.carried
    }

    /// Roughly the memory that it takes, which a peer's messages can grow.
    pub fn bytes(&self) -> usize {
        let value = |words: &Vec<u64>| size_of_val(words) + words.capacity() * size_of::<u64>();
        size_of::<Self>() + self.values.iter().map(value).sum::<usize>()
    }
}

impl Observer {
    /// An observer of the game with this schema.
    pub fn new(schema: Schema) -> Self {
        Self { layouts: ClassLayout::of_all(&schema), schema: Some(schema) }
    }

    /// The schema, if it has one.
    pub fn schema(&self) -> Option<&Schema> {
        self.schema.as_ref()
    }

    /// The class that is exported under this NetGUID.
    pub fn class(&self, guid: u64) -> Option<&Class> {
        self.described(guid).map(|(_, class, _)| class)
    }

    fn described(&self, guid: u64) -> Option<(usize, &Class, &ClassLayout)> {
        let index = usize::try_from(guid.checked_sub(class_guid(0))? / 2).ok()?;
        Some((index, self.schema.as_ref()?.classes().get(index)?, &self.layouts[index]))
    }

    /// The newest value of an actor's property.
    pub fn value(&self, actor: &ObservedActor, property: usize) -> Option<Value> {
        let kind = &self.class(actor.class_guid())?.properties.get(property)?.kind;
        Some(kind.to_json(&mut actor.values.get(property)?.as_slice()))
    }

    /// Reads a whole message, less its exports, of the channel that `actor` is on.
    ///
    /// `newest_tick` is the connection's newest [`StateBunch::tick`], and `class_of` gives the
    /// [class's NetGUID](ObservedActor::class_guid) of a sub-object.
    pub fn read_message(
        &self,
        actor: &mut Option<ObservedActor>,
        mut bits: BitReader<'_>,
        newest_tick: u64,
        class_of: impl FnOnce(ActorId) -> Option<u64>,
    ) -> Result<Observation> {
        let tag = Tag::read(&mut bits)?;
        if tag == Tag::Spawn {
            *actor = Some(self.new_actor(Identity::read(&mut bits)?));
        }
        let Some(actor) = actor else { return Ok(Observation::Opaque) };
        actor.carried.clear();
        if self.described(actor.class_guid()).is_none() {
            return Ok(if tag == Tag::Spawn { Observation::Spawn } else { Observation::Opaque });
        }
        let observation = match tag {
            Tag::Call => return self.read_call(actor, bits, class_of),
            Tag::Spawn => {
                self.read_state(actor, read_tick(newest_tick, &mut bits)?, &mut bits)?;
                self.read_contents(actor, &mut bits).map(|()| Observation::Spawn)?
            }
            Tag::Update => self.read_state(actor, read_tick(newest_tick, &mut bits)?, &mut bits)?,
            Tag::Contents => self.read_contents(actor, &mut bits).map(|()| Observation::Update)?,
        };
        bits.finish().map(|()| observation)
    }

    /// Reads the start of a close: how many reliable calls its channel has heard. A message may follow.
    pub fn read_calls_heard(bits: &mut BitReader<'_>) -> Result<u32> {
        read_heard(bits)
    }

    /// Reads the payload of a bunch that both opens and closes a channel.
    pub fn read_removal(mut bits: BitReader<'_>) -> Result<Observation> {
        let actor = read_guid(&mut bits)?;
        bits.finish().map(|()| Observation::Removal(actor))
    }

    /// Reads the entry that [`StateBunch::next_channel`] has announced for `actor`.
    pub fn read_entry(
        &self,
        actor: &mut ObservedActor,
        state: &mut StateBunch<'_>,
    ) -> Result<Observation> {
        actor.carried.clear();
        self.read_state(actor, state.tick, &mut state.bits)
    }

    fn new_actor(&self, identity: Identity) -> ObservedActor {
        let properties = self.class(identity.class_guid).map_or(&[][..], |class| &class.properties);
        let values = properties.iter().map(|property| {
            let mut words = Vec::new();
            property.kind.push_default(&mut words);
            words
        });
        ObservedActor { identity, tick: 0, values: values.collect(), carried: Vec::new() }
    }

    fn read_state(
        &self,
        actor: &mut ObservedActor,
        tick: u64,
        bits: &mut BitReader<'_>,
    ) -> Result<Observation> {
        let (_, class, layout) = self.described(actor.class_guid()).ok_or(UNKNOWN_CLASS)?;
        let (is_whole, is_stale) = (read_relations(bits)?.is_some(), tick < actor.tick);
        let mut words = Vec::new();
        read_fields(layout, bits, |&Field { index, .. }, bits| {
            let (before, held) = (bits.len(), &mut actor.values[index]);
            if let Some(motion) = &layout.fields[index].motion {
                let mut lanes = [0; 4];
                motion.read(is_whole, held, bits, &mut lanes)?;
                if !is_stale {
                    let count = held.len();
                    store(held, &lanes[..count]);
                }
            } else {
                words.clear();
                class.properties[index].kind.decode(bits, &mut words)?;
                if !is_stale {
                    held.clone_from(&words);
                }
            }
            actor.carried.push((index, before - bits.len()));
            Ok(())
        })?;
        actor.tick = actor.tick.max(tick);
        Ok(if is_stale { Observation::StaleUpdate } else { Observation::Update })
    }

    fn read_contents(&self, actor: &mut ObservedActor, bits: &mut BitReader<'_>) -> Result<()> {
        let (_, class, layout) = self.described(actor.class_guid()).ok_or(UNKNOWN_CLASS)?;
        for index in ones(layout.variable) {
            if bits.read_bit()? {
                let (before, kind) = (bits.len(), &class.properties[index].kind);
                let mut words = Vec::new();
                if bits.read_bit()? {
                    kind.apply_patch(&actor.values[index], bits, &mut words)?;
                } else {
                    kind.decode(bits, &mut words)?;
                }
                actor.values[index] = words;
                actor.carried.push((index, before - bits.len()));
            }
        }
        Ok(())
    }

    fn read_call(
        &self,
        actor: &ObservedActor,
        mut bits: BitReader<'_>,
        class_of: impl FnOnce(ActorId) -> Option<u64>,
    ) -> Result<Observation> {
        let (target, class) = match read_optional_guid(&mut bits)? {
            Some(sub_object) => (sub_object, class_of(sub_object)),
            None => (actor.id(), Some(actor.class_guid())),
        };
        match self.schema.as_ref().zip(class.and_then(|guid| self.described(guid))) {
            Some((schema, (class, ..))) => {
                Call::read(schema, actor.id(), target, class, bits).map(Observation::Call)
            }
            None => Ok(Observation::Opaque),
        }
    }
}

const UNKNOWN_CLASS: Malformed = Malformed("the schema lacks the actor's class");
