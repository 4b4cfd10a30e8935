//! The actors that a client's game holds.

use std::any::Any;
use std::collections::{BTreeSet, VecDeque};
use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;
use serde_json::{Map, Value};
use slab::Slab;

use super::ReplicaEvent;
use super::copy::{ActorCopy, Stage};
use super::receive::Binding;
use crate::channel::{Channels, Delivery};
use crate::replication::call::Request;
use crate::replication::clamped::{Clamped, Member};
use crate::replication::layout::ClassLayout;
use crate::replication::{CallError, Role};
use crate::schema::{Actor, ActorId, Class, Column, Epoch, Handle, RpcInfo, Schema};

/// A client's copy of the part of the world that it may see. A [`Client`](crate::Client) dereferences to it.
///
/// An actor that has despawned can still be read, so that the events before and about its end can be
/// handled, until `poll_event` returns `None`.
///
/// ```
/// # use bunchwire::*;
/// # use bunchwire::testkit::Testbed;
/// # #[derive(Actor, Default)]
/// # struct Door { open: bool }
/// # let mut bed = Testbed::new(Setup::new(Schema::builder().actor::<Door>().build()?), 0)?;
/// # let ann = bed.join("Ann");
/// bed.server.spawn(Door { open: true })?;
/// bed.settle();
///
/// let replica: &Replica = &bed[ann];
/// let (door, value) = replica.iter::<Door>().next().unwrap();
/// assert!(value.open && replica.role(door) == Some(Role::Simulated));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Replica {
    pub(super) schema: Schema,
    pub(super) layouts: Vec<ClassLayout>,
    pub(super) columns: Vec<Box<dyn Column>>,
    /// By class and cell, the copy that the value was made from. It may be gone.
    pub(super) keys_by_cell: Vec<Vec<usize>>,
    pub(super) copies: Slab<ActorCopy>,
    /// That of the server that it is, or last was, connected to.
    pub(crate) epoch: Epoch,
    pub(super) by_guid: FxHashMap<u64, usize>,
    /// Despawned actors whose events may still be queued.
    pub(super) ghosts: FxHashMap<u64, ActorCopy>,
    /// By channel index.
    pub(super) bindings: Vec<Binding>,
    /// Classes by the NetGUIDs that the server has exported.
    pub(super) exported: FxHashMap<u64, usize>,
    /// By class.
    pub(super) is_loading: Vec<bool>,
    /// Level actors before this NetGUID belong to earlier maps.
    pub(super) first_level_guid: u64,
    /// Target, copy and property of every reference, resolved or not.
    pub(super) references: BTreeSet<(u64, usize, usize)>,
    /// Copies and properties whose targets have come or gone in this dispatch.
    pub(super) to_heal: BTreeSet<(usize, usize)>,
    /// The parent's NetGUID and the copy of every sub-object.
    pub(super) sub_objects: BTreeSet<(u64, usize)>,
    pub(super) queued_call_bytes: usize,
    pub(crate) calls_lost: u64,
    pub(super) newest_tick: u64,
    /// For decoding one value.
    pub(super) words: Vec<u64>,
    /// The properties with references in the entry that is being read.
    pub(super) deferred: Vec<(usize, Vec<u64>)>,
    clamped: Clamped,
    pub(crate) events: VecDeque<ReplicaEvent>,
    pub(crate) is_traced: bool,
}

impl Replica {
    pub(crate) fn new(schema: Schema) -> Self {
        let classes = schema.classes().len();
        Self {
            layouts: ClassLayout::of_all(&schema),
            columns: (0..classes).map(|class| schema.new_column(class)).collect(),
            keys_by_cell: vec![Vec::new(); classes],
            copies: Slab::new(),
            epoch: Epoch::ANY,
            by_guid: FxHashMap::default(),
            ghosts: FxHashMap::default(),
            bindings: Vec::new(),
            exported: FxHashMap::default(),
            is_loading: vec![false; classes],
            first_level_guid: 0,
            references: BTreeSet::new(),
            to_heal: BTreeSet::new(),
            sub_objects: BTreeSet::new(),
            queued_call_bytes: 0,
            calls_lost: 0,
            newest_tick: 0,
            words: Vec::new(),
            deferred: Vec::new(),
            clamped: Clamped::default(),
            events: VecDeque::new(),
            is_traced: false,
            schema,
        }
    }

    /// The classes and levels.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The server's [tick](crate::World::tick_number) of the newest packet that had any news, or 0 before
    /// the first. Keep-alives do not move it.
    pub fn newest_tick(&self) -> u64 {
        self.newest_tick
    }

    /// The server's tick that an actor's fixed-size properties were last sent in. It is 0 for a
    /// level actor that is still as it was placed.
    pub fn tick_of(&self, actor: impl Into<ActorId>) -> Option<u64> {
        self.readable(actor.into()).map(|copy| copy.tick)
    }

    #[inline]
    pub(super) fn key(&self, id: ActorId) -> Option<usize> {
        match self.copies.get(id.slot_hint()) {
            Some(copy) if copy.id == id => Some(id.slot_hint()),
            _ => self.by_guid.get(&id.guid()).copied().filter(|&key| self.copies[key].id == id),
        }
    }

    /// The copy of an actor that the game has.
    #[inline]
    pub(super) fn present(&self, id: ActorId) -> Option<&ActorCopy> {
        self.key(id).map(|key| &self.copies[key]).filter(|copy| copy.cell().is_some())
    }

    /// The same, or that of an actor that has just despawned.
    #[inline]
    pub(super) fn readable(&self, id: ActorId) -> Option<&ActorCopy> {
        self.present(id).or_else(|| self.ghosts.get(&id.guid()).filter(|ghost| ghost.id == id))
    }

    pub(crate) fn placed_id(&self, map: &str, name: &str) -> Option<ActorId> {
        let actor = self.schema.level(map)?.id_of(name, self.first_level_guid)?;
        self.readable(actor).map(|copy| copy.id)
    }

    /// Whether the client has the actor.
    pub fn contains(&self, actor: impl Into<ActorId>) -> bool {
        self.present(actor.into()).is_some()
    }

    /// The actor's value.
    #[inline]
    pub fn get<T: Actor>(&self, actor: Handle<T>) -> Option<&T> {
        let copy = self.readable(actor.id())?;
        (self.columns[copy.class].as_ref() as &dyn Any).downcast_ref::<Slab<T>>()?.get(copy.cell()?)
    }

    /// The actor's value, to change it locally. Each property stays so until the server next changes it.
    pub fn get_mut<T: Actor>(&mut self, actor: Handle<T>) -> Option<&mut T> {
        let (class, cell) =
            self.readable(actor.id()).and_then(|copy| Some((copy.class, copy.cell()?)))?;
        (self.columns[class].as_mut() as &mut dyn Any).downcast_mut::<Slab<T>>()?.get_mut(cell)
    }

    /// A typed handle, if the actor can be read and is a `T`.
    pub fn handle<T: Actor>(&self, actor: impl Into<ActorId>) -> Option<Handle<T>> {
        let handle = Handle::new(self.readable(actor.into())?.id);
        self.get(handle).map(|_| handle)
    }

    /// Every actor and sub-object.
    pub fn actors(&self) -> impl Iterator<Item = ActorId> {
        self.copies.iter().filter(|(_, copy)| copy.cell().is_some()).map(|(_, copy)| copy.id)
    }

    /// Every `T`.
    pub fn iter<T: Actor>(&self) -> impl Iterator<Item = (Handle<T>, &T)> {
        self.schema.class_of::<T>().into_iter().flat_map(move |class| {
            let values = (self.columns[class].as_ref() as &dyn Any).downcast_ref::<Slab<T>>();
            values.into_iter().flatten().filter_map(move |(cell, value)| {
                let copy = self.copies.get(self.keys_by_cell[class][cell])?;
                ((copy.class, copy.cell()) == (class, Some(cell)))
                    .then_some((Handle::new(copy.id), value))
            })
        })
    }

    /// The description of an actor's class.
    pub fn class_of(&self, actor: impl Into<ActorId>) -> Option<&Class> {
        self.readable(actor.into()).map(|copy| &self.schema.classes()[copy.class])
    }

    /// An actor's properties as JSON, as the server sent them. Those that it has never sent are zero or empty.
    pub fn properties(&self, actor: impl Into<ActorId>) -> Option<Map<String, Value>> {
        let copy = self.readable(actor.into())?;
        let properties = self.schema.classes()[copy.class].properties.iter().enumerate();
        let properties = properties.map(|(index, property)| {
            let mut words = copy.shown(&self.layouts[copy.class], index).to_vec();
            Epoch::ANY.strip(&property.kind, &mut words);
            (property.name.clone(), property.kind.to_json(&mut words.as_slice()))
        });
        Some(properties.collect())
    }

    /// This end's role for an actor.
    pub fn role(&self, actor: impl Into<ActorId>) -> Option<Role> {
        self.readable(actor.into()).map(|copy| match copy.stage {
            Stage::TornOff(_) => Role::Authority,
            _ if copy.relations.autonomous => Role::Autonomous,
            _ => Role::Simulated,
        })
    }

    /// Whether one of this client's players owns the actor, and so may call on it.
    pub fn owns(&self, actor: impl Into<ActorId>) -> bool {
        self.present(actor.into()).is_some_and(|copy| copy.relations.owned)
    }

    /// The actor that a sub-object is part of.
    pub fn parent(&self, sub_object: impl Into<ActorId>) -> Option<ActorId> {
        self.readable(sub_object.into())?.parent
    }

    /// An actor's sub-objects.
    pub fn sub_objects(&self, actor: impl Into<ActorId>) -> Vec<ActorId> {
        let actor = actor.into();
        let copies = self.keys_of_sub_objects(actor).into_iter().map(|key| &self.copies[key]);
        copies
            .filter(|it| it.cell().is_some() && it.parent == Some(actor))
            .map(|it| it.id)
            .collect()
    }

    pub(super) fn keys_of_sub_objects(&self, actor: ActorId) -> Vec<usize> {
        self.sub_objects
            .range((actor.guid(), 0)..=(actor.guid(), usize::MAX))
            .map(|&(_, key)| key)
            .collect()
    }

    /// The actor that this one's position is relative to. The client may lack it for a moment.
    pub fn attached_to(&self, actor: impl Into<ActorId>) -> Option<ActorId> {
        let copy = self.readable(actor.into())?;
        Some(copy.relations.attached_to?.in_epoch(copy.id.epoch()))
    }

    /// Where an actor is in the world, unless it has no position or what it is attached to is absent.
    pub fn position(&self, actor: impl Into<ActorId>) -> Option<[f32; 3]> {
        let (mut copy, mut sum) = (self.readable(actor.into())?, None::<[f64; 3]>);
        for _ in 0..=crate::limits::NESTING {
            let class = &self.schema.classes()[copy.class];
            if let Some(index) = class.position {
                let local = class.properties[index]
                    .kind
                    .point(copy.shown(&self.layouts[copy.class], index));
                sum = Some(std::array::from_fn(|axis| {
                    local[axis] + sum.map_or(0.0, |sum| sum[axis])
                }));
            }
            let Some(above) = copy.relations.attached_to else {
                return sum.map(|sum| sum.map(|axis| axis as f32));
            };
            copy = self.readable(above)?;
        }
        None
    }

    /// Sends the call that `request` makes from the RPCs of the actor's class.
    pub(crate) fn send_call(
        &mut self,
        actor: ActorId,
        channels: Option<&mut Channels>,
        request: impl for<'a> FnOnce(&'a [RpcInfo]) -> Result<Request<'a>, CallError>,
    ) -> Result<(), CallError> {
        let copy = match self.key(actor).map(|key| &self.copies[key]) {
            Some(copy) if copy.is_shown() => copy,
            Some(ActorCopy { stage: Stage::TornOff(_) | Stage::Forced { .. }, .. }) => {
                return Err(CallError::NoChannel(actor));
            }
            _ => return Err(CallError::NoSuchActor(actor)),
        };
        let mut request = request(&self.schema.classes()[copy.class].rpcs)?;
        let message = request.encode(self.epoch, true, copy.parent.map(|_| actor))?;
        if !copy.relations.owned {
            return Err(CallError::NotOwner(actor));
        }
        let root = self.key(copy.parent.unwrap_or(actor)).ok_or(CallError::NoChannel(actor))?;
        let route = self.copies[root].channel.zip(channels);
        let route = route.filter(|(index, channels)| channels.usable(*index).is_some());
        let (index, channels) = route.ok_or(CallError::NoChannel(actor))?;
        if !channels.has_capacity_for(message.len()) {
            return Err(CallError::Full);
        }
        channels.send(index, Delivery::reliable_if(request.info.reliable), message.reader());
        if request.is_clamped {
            let rpc = Member::Rpc(request.index);
            let warning = self.clamped.warning(&self.schema, (copy.class, actor), rpc);
            self.events.extend(warning.map(ReplicaEvent::Warning));
        }
        let sent = &mut self.copies[root].calls_sent;
        *sent = sent.wrapping_add(request.info.reliable.into());
        Ok(())
    }

    pub(crate) fn on_calls_lost(&mut self, actor: ActorId, count: u32) {
        self.calls_lost += u64::from(count);
        self.events.push_back(ReplicaEvent::CallsLost(actor.in_epoch(self.epoch), count));
    }

    /// Private copies, and entries of the tables about them.
    pub(crate) fn table_entries(&self) -> usize {
        self.copies.len() + self.references.len() + self.sub_objects.len() + self.ghosts.len()
    }
}

/// Panics if the client lacks the actor; [`Replica::get`] does not.
impl<T: Actor> Index<Handle<T>> for Replica {
    type Output = T;

    #[track_caller]
    fn index(&self, actor: Handle<T>) -> &T {
        self.get(actor).unwrap_or_else(|| panic!("this client has no actor {}", actor.id()))
    }
}

impl<T: Actor> IndexMut<Handle<T>> for Replica {
    #[track_caller]
    fn index_mut(&mut self, actor: Handle<T>) -> &mut T {
        self.get_mut(actor).unwrap_or_else(|| panic!("this client has no actor {}", actor.id()))
    }
}
