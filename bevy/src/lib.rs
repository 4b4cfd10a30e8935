//! Bevy plugins for [Bunchwire](bunchwire): actors are entities, and their classes are components.
//!
//! List the components and RPCs in a [`NetSchema`], and give it to a [`ServerPlugin`] or a
//! [`ClientPlugin`]. They are idle until the app has a [`NetServer`] or a [`NetClient`].
//!
//! ```no_run
//! use bevy_app::prelude::*;
//! use bevy_ecs::prelude::*;
//! use bunchwire::host::{KeyStore, ServerHost};
//! use bunchwire::{Actor, Rpc};
//! use bunchwire_bevy::*;
//!
//! #[derive(Component, Actor, Clone, Default)]
//! #[net(rpcs(Heal))]
//! struct Hero {
//!     #[net(position)]
//!     position: [f32; 3],
//!     health: u8,
//!     target: NetEntity,
//! }
//!
//! #[derive(Rpc)]
//! #[net(server, reliable)]
//! struct Heal;
//!
//! fn seat(mut needs: MessageReader<NeedsPawn>, mut commands: Commands) {
//!     for need in needs.read() {
//!         commands.spawn((Hero::default(), PossessedBy(need.player)));
//!     }
//! }
//!
//! fn heal(call: On<Called<Heal>>, mut heroes: Query<&mut Hero>) -> Result {
//!     heroes.get_mut(call.entity)?.health = 100;
//!     Ok(())
//! }
//!
//! # fn main() -> Result {
//! let schema = NetSchema::new().actor::<Hero>().rpc::<Heal>();
//! let host = ServerHost::listen(&schema.setup()?, Some(KeyStore::open(None)?))?;
//! App::new()
//!     .add_plugins((bevy_time::TimePlugin, ScheduleRunnerPlugin::default()))
//!     .add_plugins(ServerPlugin::new(schema))
//!     .insert_non_send(NetServer::from(host))
//!     .add_systems(Update, seat)
//!     .add_observer(heal)
//!     .run();
//! # Ok(()) }
//! # use bevy_app::ScheduleRunnerPlugin;
//! ```

mod calls;
mod client;
mod ends;
mod map;
mod play;
mod schema;
mod server;
mod values;
mod writes;

use bevy_ecs::prelude::*;
pub use calls::{CallExt, CallFailed, Called};
pub use client::{
    ClientPlugin, Closed, Despawning, Joined, NetClient, OtherClientEvent, Owned, Possessed, Remote,
};
pub use map::NetEntity;
pub use play::{
    Acted, LocalAim, LocalInput, NetPlay, NetPrediction, NetTimeline, Overruled, Shown,
    ShownTransform, Step,
};
pub use schema::{NetSchema, NetSchemaError, Replicated};
pub use server::{
    AttachedTo, Carries, NeedsPawn, NetServer, OtherServerEvent, OwnedBy, Owns, PlayerExpired,
    PlayerJoined, PlayerLeft, PossessedBy, Possesses, ServerPlugin,
};
pub use writes::{Check, Written};

/// A player, on the server and on every client. Despawning it on the server kicks it.
#[derive(Component, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Player {
    /// Its name, which another may have too.
    pub name: String,
    /// False while the server keeps its place.
    pub connected: bool,
}

/// The steps of a networked frame, on either end, in their order.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NetSystems {
    /// In `PreUpdate`: reads datagrams, updates entities, raises events and applies players' inputs.
    Receive,
    /// In `PostUpdate`: a server takes in its entities' changes, and a client updates [`Shown`].
    Sync,
    /// In `PostUpdate`: makes the frame's calls, replicates and sends.
    Send,
}
