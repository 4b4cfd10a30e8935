//! What a client tells its game.

use std::any::TypeId;
use std::time::Duration;

use slab::Slab;

use crate::channel::{ChannelEvent, ChannelId, Ending};
use crate::codec::Call;
use crate::link::PublicKey;
use crate::recording::Clip;
use crate::schema::{ActorId, Handle, PlayerController, Prop};
use crate::trace::ChannelTrace;

/// Something that has happened on a client.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ClientEvent {
    /// The handshake is complete. On first use, store `server_key` and give it as `?ServerKey=` from then on.
    #[non_exhaustive]
    Connected {
        /// The key that the server proved it holds, unless the connection is plain.
        server_key: Option<PublicKey>,
    },
    /// The server is on this map: at login, and at each travel. With [manual
    /// loading](crate::Client::set_manual_loading), load it and then call `finish_loading`.
    LoadMap(String),
    /// A local player is in the game, and its controller, player state and pawn have spawned.
    #[non_exhaustive]
    Joined {
        /// The player's name.
        name: String,
        /// The player's controller.
        controller: Handle<PlayerController>,
        /// The actor that the player controls, if it has one yet.
        pawn: Option<ActorId>,
        /// Whether the player has come back to the actors that were kept.
        resumed: bool,
    },
    /// A child player was refused or has left. The connection goes on.
    #[non_exhaustive]
    ChildLeft {
        /// The player's name.
        name: String,
        /// Why.
        ending: Ending,
    },
    /// The connection, or the attempt at one, has ended. Every actor has despawned before this.
    Closed(Ending),
    /// The client will try again by itself after `delay`. Failed attempts raise no `Closed` until the last.
    #[non_exhaustive]
    Reconnecting {
        /// Which attempt comes next, counted from 1.
        attempt: u32,
        /// The wait before it.
        delay: Duration,
    },
    /// The client has an actor, with its initial state in place.
    Spawned(ActorId),
    /// Properties of an actor have changed, or references in them have resolved or lapsed.
    Changed(Change),
    /// An actor is no longer replicated.
    #[non_exhaustive]
    Despawned {
        /// The actor.
        actor: ActorId,
        /// Why.
        reason: DespawnReason,
    },
    /// The server has called an RPC.
    Rpc(Box<Call>),
    /// Reliable calls of this client's have not run, and never will: the actor was destroyed, left the
    /// view or changed its owner while they were on their way.
    #[non_exhaustive]
    CallsLost {
        /// The actor that they were made on, or on whose sub-objects. It may have despawned.
        actor: ActorId,
        /// How many.
        count: u32,
    },
    /// This client may now [write](crate::Replica::write) an actor, and must go on from the values that
    /// [`written`](crate::Replica::written) has: put any physics body of its own there.
    #[non_exhaustive]
    Granted {
        /// The actor.
        actor: ActorId,
        /// It was the writer already, and the server has corrected, refused or changed its values.
        is_correction: bool,
    },
    /// The server has used a channel of one of the game's own kinds.
    #[non_exhaustive]
    Channel {
        /// The channel.
        channel: ChannelId,
        /// What has happened on it.
        event: ChannelEvent,
    },
    /// The server has [sent](crate::Server::send_killcam) a clip. Play it in a
    /// [`Playback`](crate::replay::Playback), while this client goes on.
    Killcam(Clip),
    /// Something that the game's author should know. It may be the server's text.
    Warning(String),
    /// A step of an actor channel's life. Only while [tracing](crate::Client::set_tracing).
    Trace(ChannelTrace),
}

/// An event that has yet to be polled. There may be thousands, so the frequent ones are kept small.
pub(super) enum Queued {
    /// It is filled in when it is polled, so that it covers all updates so far.
    Changed {
        actor: ActorId,
        life: u32,
    },
    Spawned(ActorId),
    Despawned(ActorId, DespawnReason),
    Rpc(Box<Call>),
    Other(Box<ClientEvent>),
}

/// What has changed of one actor since the game last heard. [`Replica::previous`](crate::Replica::previous) has the old values.
///
/// ```
/// # use bunchwire::*;
/// # #[derive(Actor)]
/// # struct Hero { health: u8 }
/// fn damage(client: &Client, change: &Change) -> Option<u8> {
///     let hero = client.handle::<Hero>(change.actor).filter(|_| change.includes(Hero::HEALTH))?;
///     client.previous(hero)?.health.checked_sub(client[hero].health)
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// The actor.
    pub actor: ActorId,
    /// The changed properties: bit `i` for the class's property `i`.
    pub properties: u64,
    /// Whether its role, ownership or attachment changed.
    pub relations: bool,
    /// The server's tick that its fixed-size properties are now from.
    pub tick: u64,
    /// The type of the actor's column, which tells its class.
    pub(super) column: TypeId,
}

impl Change {
    /// Whether a property is among those that changed. One of another class never is.
    pub fn includes<T: 'static>(&self, property: Prop<T>) -> bool {
        self.column == TypeId::of::<Slab<T>>() && self.properties >> property.index() & 1 == 1
    }
}

/// Why an actor is no longer replicated to a client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DespawnReason {
    /// The server destroyed it.
    Destroyed,
    /// It is out of view or hidden, and may return.
    Relevancy,
    /// The server tore it off. The copy stays, and is now the client's to change and destroy.
    TearOff,
    /// Its level is unloaded.
    Level,
    /// This client forced it.
    Forced,
    /// The connection ended.
    Closed,
}

impl DespawnReason {
    /// The reason as one lower-case word.
    pub fn name(self) -> &'static str {
        match self {
            Self::Destroyed => "destroyed",
            Self::Relevancy => "relevancy",
            Self::TearOff => "tearoff",
            Self::Level => "level",
            Self::Forced => "forced",
            Self::Closed => "closed",
        }
    }
}
