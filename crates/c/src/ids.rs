//! The numbers by which C names things. Zero is never one.

use bunchwire::schema::{Class, Property, RpcInfo};
use bunchwire::{ActorId, Schema};

use crate::bw_status::*;
use crate::error::{Error, Result};

/// An actor's NetGUID: the same on every endpoint. 0 is no actor. A server that starts afresh uses the same
/// numbers again, so a client should forget each one at its `BW_EVENT_DESPAWNED`.
pub type bw_actor = u64;
/// One of a server's players. It stays the same across reconnects. 0 is no player.
pub type bw_player = u32;
/// A channel of a game's own kind, on one endpoint. It is never used again. 0 is no channel.
pub type bw_channel = u64;
/// A class. Like properties and RPCs, it is the same number wherever the schema is the same.
pub type bw_class = u32;
/// A property of one class.
pub type bw_property = u64;
/// An RPC of one class.
pub type bw_rpc = u64;

pub fn guid(actor: Option<impl Into<ActorId>>) -> bw_actor {
    actor.map_or(0, |actor| actor.into().guid())
}

#[inline]
pub fn actor_id(actor: bw_actor) -> Result<ActorId> {
    ActorId::from_guid(actor).ok_or_else(|| no_actor(actor))
}

pub fn no_actor(actor: bw_actor) -> Error {
    BW_ERROR_NO_ACTOR.because(format_args!("there is no actor {actor}"))
}

/// For each class, the actors of the last bulk write. A NetGUID alone costs a search, and an engine
/// passes much the same array in every frame.
#[derive(Default)]
pub struct ActorHints(Vec<Vec<Option<ActorId>>>);

impl ActorHints {
    pub fn of(&mut self, class: usize, count: usize) -> &mut [Option<ActorId>] {
        self.0.resize_with(self.0.len().max(class + 1), Vec::new);
        self.0[class].resize(count, None);
        &mut self.0[class]
    }
}

pub fn class_id(index: usize) -> bw_class {
    index as bw_class + 1
}

/// A class's index and description.
pub fn class(schema: &Schema, class: bw_class) -> Result<(usize, &Class)> {
    let index = class.wrapping_sub(1) as usize;
    let missing = || BW_ERROR_NOT_FOUND.because(format_args!("the schema has no class {class}"));
    Ok((index, schema.classes().get(index).ok_or_else(missing)?))
}

/// A property or an RPC. Its number holds its class and says which of the two it is, so that using
/// it on another class, or for the other, is an error and not a write to the wrong place.
pub struct Member<'a, T> {
    pub class: usize,
    pub index: usize,
    pub description: &'a T,
    schema: &'a Schema,
    name: &'a str,
}

const IS_RPC: u64 = 1 << 31;

pub fn property_id(class: usize, index: usize) -> bw_property {
    u64::from(class_id(class)) << 32 | index as u64
}

pub fn rpc_id(class: usize, index: usize) -> bw_rpc {
    property_id(class, index) | IS_RPC
}

pub fn property_bit(property: bw_property) -> u64 {
    1u64.checked_shl(property as u32).filter(|_| property >> 32 != 0).unwrap_or(0)
}

pub fn property(schema: &Schema, id: bw_property) -> Result<Member<'_, Property>> {
    Member::find(schema, id, |class| &class.properties, |property| &property.name).ok_or_else(
        || BW_ERROR_NOT_FOUND.because(format_args!("{id:#x} is not from bw_find_property")),
    )
}

pub fn rpc(schema: &Schema, id: bw_rpc) -> Result<Member<'_, RpcInfo>> {
    Member::find(schema, id ^ IS_RPC, |class| &class.rpcs, |rpc| &rpc.name)
        .ok_or_else(|| BW_ERROR_NOT_FOUND.because(format_args!("{id:#x} is not from bw_find_rpc")))
}

impl<'a, T> Member<'a, T> {
    fn find(
        schema: &'a Schema,
        id: u64,
        members: fn(&Class) -> &[T],
        name: fn(&T) -> &str,
    ) -> Option<Self> {
        let ((class, of), index) = (class(schema, (id >> 32) as u32).ok()?, id as u32 as usize);
        let description = members(of).get(index)?;
        Some(Self { class, index, description, schema, name: name(description) })
    }

    /// The actor that was `found`, with its class, if this is a member of that class.
    #[inline]
    pub fn on(&self, actor: bw_actor, found: Option<(ActorId, usize)>) -> Result<ActorId> {
        match found {
            Some((id, class)) if class == self.class => Ok(id),
            Some((_, class)) => Err(self.not_on(actor, &self.schema.classes()[class])),
            None => Err(no_actor(actor)),
        }
    }

    /// The same for a copy of an actor, which knows its class by name.
    pub fn check_class(&self, actor: bw_actor, class: &Class) -> Result {
        let is_ours = class.name == self.schema.classes()[self.class].name;
        if is_ours { Ok(()) } else { Err(self.not_on(actor, class)) }
    }

    #[cold]
    fn not_on(&self, actor: bw_actor, class: &Class) -> Error {
        let class = &class.name;
        BW_ERROR_TYPE.because(format_args!("actor {actor} is of class {class}, and has no {self}"))
    }
}

impl<T> std::fmt::Display for Member<'_, T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{}", self.schema.classes()[self.class].name, self.name)
    }
}
