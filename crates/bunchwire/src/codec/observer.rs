//! Reading actor channels from the outside, for tools that show what a capture holds.

use std::cell::RefCell;

use super::state_bunch::BlockReader;
use super::{
    ActorMessage, Call, ClassLayout, Decoder, EntryTarget, Identity, ReceivedRow, StateBunch,
    class_guid, version1,
};
use crate::schema::{ActorId, Class, Schema, Value};
use crate::wire::{BitReader, BunchHeader, Malformed, Result};

/// Decodes as a client does, and says how many bits each property took.
///
/// It keeps no state of a connection: the caller orders the messages, and holds an [`ObservedActor`]
/// for each channel. The default one has no schema, and learns only which actor a spawn is about.
#[derive(Default)]
pub struct Observer {
    schema: Option<(Schema, RefCell<Decoder>)>,
}

/// What a message's meaning depends on, besides its channel.
#[derive(Clone, Copy, Debug)]
pub struct ObservedConnection {
    /// The version of the protocol.
    pub version: u8,
    /// The newest [`ObservedState::tick`].
    pub newest_tick: u64,
}

/// A state bunch of any version, to be read entry by entry.
pub struct ObservedState<'a> {
    /// The server's tick.
    pub tick: u64,
    version: u8,
    bits: BitReader<'a>,
    blocks: BlockReader<'a>,
    /// The first channel of the block that is being read. In version 1, the one after the last entry's.
    first: u32,
    /// Those of that block's channels that are left.
    mask: u64,
}

impl<'a> ObservedState<'a> {
    /// Reads the start of the payload.
    pub fn read(version: u8, mut bits: BitReader<'a>) -> Result<Self> {
        let StateBunch { tick, bits, blocks } = match version {
            1 => StateBunch { tick: bits.read_packed()?, bits, blocks: BlockReader::default() },
            _ => StateBunch::read(bits)?,
        };
        Ok(Self { tick, version, bits, blocks, first: 0, mask: 0 })
    }

    /// The bits of the entries that have not been read.
    pub fn unread(&self) -> usize {
        self.bits.len()
    }

    /// The channel of the next entry, which has to be read before the one after.
    pub fn next_channel(&mut self) -> Result<Option<u32>> {
        if self.version == 1 {
            return version1::read_channel(&mut self.first, &mut self.bits);
        }
        while self.mask == 0 {
            let Some(block) = self.blocks.next_block()? else { return Ok(None) };
            (self.first, self.mask) = block;
        }
        let bit = self.mask.trailing_zeros();
        self.mask &= self.mask - 1;
        Ok(Some(self.first + bit))
    }
}

/// An actor, as one connection has described it so far.
pub struct ObservedActor {
    identity: Identity,
    tick: u64,
    /// `None` if its class is unknown.
    values: Option<ObservedValues>,
    carried: Vec<(usize, usize)>,
}

struct ObservedValues {
    class: usize,
    row: ReceivedRow,
    /// The newest before that. A client puts packets in order, and a capture has them as they came.
    earlier: ReceivedRow,
    /// By property. Only the variable-size ones are here.
    contents: Vec<Vec<u64>>,
}

/// What an entry is part of, which decides how it starts.
#[derive(Clone, Copy)]
enum EntryStart {
    Spawn,
    Update { version: u8 },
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
    /// A close with no last state, and how many reliable calls its channel has heard.
    Close(u32),
    /// The dormant copy of this actor is to be removed.
    Removal(ActorId),
    /// It cannot be read without the spawn, or without the class.
    Opaque,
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
        let of =
            |it: &ObservedValues| 2 * it.row.bytes() + it.contents.iter().map(value).sum::<usize>();
        size_of::<Self>() + self.values.as_ref().map_or(0, of)
    }

    fn read_entry(
        &mut self,
        decoder: &mut Decoder,
        (start, tick): (EntryStart, u64),
        bits: &mut BitReader<'_>,
    ) -> Result<Observation> {
        let ObservedValues { class, row, earlier, .. } =
            self.values.as_mut().ok_or(UNKNOWN_CLASS)?;
        let mut next = if tick < row.tick() { earlier.clone() } else { row.clone() };
        let into = &mut EntryTarget::new(*class, &mut next, tick, u64::MAX, |field| {
            self.carried.push((field.index, field.bits));
        });
        match start {
            EntryStart::Spawn => _ = decoder.read_whole(into, bits)?,
            EntryStart::Update { version: 1 } => version1::read_entry(decoder, into, bits)?,
            EntryStart::Update { .. } => _ = decoder.read_entry(into, bits)?,
        }
        if tick >= row.tick() {
            (self.tick, *earlier) = (tick, std::mem::replace(row, next));
            return Ok(Observation::Update);
        }
        if tick > earlier.tick() {
            *earlier = next;
            row.follow(decoder.class(*class).1, earlier);
        }
        Ok(Observation::StaleUpdate)
    }

    fn read_contents(&mut self, decoder: &Decoder, bits: &mut BitReader<'_>) -> Result<()> {
        let ObservedValues { class, contents, .. } = self.values.as_mut().ok_or(UNKNOWN_CLASS)?;
        for content in decoder.read_contents(*class, |index| &contents[index], bits)? {
            contents[content.index] = content.words;
            self.carried.push((content.index, content.bits));
        }
        Ok(())
    }
}

impl Observer {
    /// An observer of the game with this schema.
    pub fn new(schema: Schema) -> Self {
        Self { schema: Some((schema.clone(), Decoder::new(schema).into())) }
    }

    /// The schema, if it has one.
    pub fn schema(&self) -> Option<&Schema> {
        self.schema.as_ref().map(|(schema, _)| schema)
    }

    /// The class that is exported under this NetGUID.
    pub fn class(&self, guid: u64) -> Option<&Class> {
        self.schema()?.classes().get(self.class_index(guid)?)
    }

    fn class_index(&self, guid: u64) -> Option<usize> {
        let index = usize::try_from(guid.checked_sub(class_guid(0))? / 2).ok()?;
        (index < self.schema()?.classes().len()).then_some(index)
    }

    /// The newest value of an actor's property.
    pub fn value<'a>(&'a self, actor: &'a ObservedActor, property: usize) -> Option<Value<'a>> {
        let ((schema, decoder), values) = self.schema.as_ref().zip(actor.values.as_ref())?;
        let kind = &schema.classes()[values.class].properties.get(property)?.kind;
        let decoder = decoder.borrow();
        let (_, layout) = decoder.class(values.class);
        let is_fixed = layout.fixed >> property & 1 == 1;
        let words = if is_fixed {
            values.row.current(layout, property)
        } else {
            &values.contents[property]
        };
        Some(Value::new(kind, words))
    }

    /// Reads a whole message, less its exports, of the channel that `actor` is on.
    ///
    /// `class_of` gives the [class's NetGUID](ObservedActor::class_guid) of a sub-object.
    pub fn read_message(
        &self,
        actor: &mut Option<ObservedActor>,
        header: &BunchHeader,
        mut bits: BitReader<'_>,
        ObservedConnection { version, newest_tick }: ObservedConnection,
        class_of: impl FnOnce(ActorId) -> Option<u64>,
    ) -> Result<Observation> {
        let message = ActorMessage::read(header, newest_tick, &mut bits)?;
        let without_class = match message {
            ActorMessage::Removal { actor, .. } => {
                return bits.finish().map(|()| Observation::Removal(actor));
            }
            ActorMessage::Close { calls_heard, tick: None, .. } => {
                return Ok(Observation::Close(calls_heard));
            }
            ActorMessage::Spawn { identity, .. } => {
                *actor = Some(self.new_actor(identity));
                Observation::Spawn
            }
            _ => Observation::Opaque,
        };
        actor.iter_mut().for_each(|actor| actor.carried.clear());
        let known = actor.as_mut().filter(|actor| actor.values.is_some());
        let Some((actor, (schema, decoder))) = known.zip(self.schema.as_ref()) else {
            return Ok(without_class);
        };
        let decoder = &mut *decoder.borrow_mut();
        let observation = match message {
            ActorMessage::Spawn { tick, .. } => {
                actor.read_entry(decoder, (EntryStart::Spawn, tick), &mut bits)?;
                actor.read_contents(decoder, &mut bits).map(|()| Observation::Spawn)?
            }
            ActorMessage::Update { tick } | ActorMessage::Close { tick: Some(tick), .. } => {
                actor.read_entry(decoder, (EntryStart::Update { version }, tick), &mut bits)?
            }
            ActorMessage::Call { sub_object } => {
                let class = sub_object.map_or(Some(actor.class_guid()), class_of);
                let Some(class) = class.and_then(|guid| self.class_index(guid)) else {
                    return Ok(Observation::Opaque);
                };
                let target = sub_object.unwrap_or(actor.id());
                return Call::read(schema, actor.id(), target, class, bits).map(Observation::Call);
            }
            _ => actor.read_contents(decoder, &mut bits).map(|()| Observation::Update)?,
        };
        bits.finish().map(|()| observation)
    }

    /// Reads the entry that [`ObservedState::next_channel`] has announced for `actor`.
    pub fn read_entry(
        &self,
        actor: &mut ObservedActor,
        state: &mut ObservedState<'_>,
    ) -> Result<Observation> {
        let (_, decoder) = self.schema.as_ref().ok_or(UNKNOWN_CLASS)?;
        actor.carried.clear();
        actor.read_entry(
            &mut decoder.borrow_mut(),
            (EntryStart::Update { version: state.version }, state.tick),
            &mut state.bits,
        )
    }

    fn new_actor(&self, identity: Identity) -> ObservedActor {
        let known = self.class_index(identity.class_guid).zip(self.schema.as_ref());
        let values = known.map(|(class, (_, decoder))| {
            let decoder = decoder.borrow();
            let (description, layout) = decoder.class(class);
            ObservedValues::new(class, description, layout)
        });
        ObservedActor { identity, tick: 0, values, carried: Vec::new() }
    }
}

impl ObservedValues {
    fn new(class: usize, description: &Class, layout: &ClassLayout) -> Self {
        let row = ReceivedRow::new(layout);
        Self { class, earlier: row.clone(), row, contents: layout.default_contents(description) }
    }
}

const UNKNOWN_CLASS: Malformed = Malformed("the schema lacks the actor's class");
