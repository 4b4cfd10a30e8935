//! The components and RPCs that both ends share.

use std::any::TypeId;
use std::sync::Arc;

use bevy_app::App;
use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use bunchwire::play::{Blend, Inputs, Pawn};
use bunchwire::schema::{SchemaBuilder, SchemaError};
use bunchwire::{Actor, Level, Rpc, Schema, Setup};

use crate::calls::{self, Deliver};
use crate::play::{self, Step};
use crate::{client, server};

/// A component that can be an actor's class: `#[derive(Component, Actor, Clone)]`.
pub trait Replicated: Component<Mutability = Mutable> + Actor + Clone {}

impl<T: Component<Mutability = Mutable> + Actor + Clone> Replicated for T {}

/// `PlayerController` and `PlayerState` come before a schema's own classes.
pub(crate) const PLAYER_STATE: usize = 1;

type AddSystems = Arc<dyn Fn(&mut App) + Send + Sync>;

/// A game's replicated components, RPCs and levels. Server and client must build the same one, in
/// the same order, unless they state one `NetworkVersion`. So make it in one function.
///
/// The plugins insert it as a resource, for a system that makes a server or client later.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bunchwire::{Actor, Level, Rpc};
/// # use bunchwire_bevy::*;
/// #[derive(Component, Actor, Clone)]
/// #[net(rpcs(Knock))]
/// struct Door {
///     is_open: bool,
/// }
///
/// #[derive(Rpc)]
/// #[net(multicast)]
/// struct Knock;
///
/// let hall = Level::new("Hall").place("Front", Door { is_open: false });
/// let mut setup = NetSchema::new().actor::<Door>().rpc::<Knock>().level(hall).setup()?;
/// setup.settings.max_players = 8;
/// # Ok::<(), NetSchemaError>(())
/// ```
#[derive(Resource, Clone)]
#[must_use]
pub struct NetSchema {
    builder: SchemaBuilder,
    classes: Vec<ClassHooks>,
    /// `None` for an RPC that the plugins handle themselves.
    rpcs: HashMap<TypeId, Option<Deliver>>,
    pub(crate) on_server: Vec<AddSystems>,
    pub(crate) on_client: Vec<AddSystems>,
}

/// What the plugins do with a class that they know only by its index.
#[derive(Clone, Copy)]
pub(crate) struct ClassHooks {
    pub server: server::Hooks,
    pub client: client::Hooks,
}

/// Why a [`NetSchema`] is unsound.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NetSchemaError {
    /// The cause is a class or a level.
    #[error(transparent)]
    Schema(#[from] SchemaError),
    /// A class lists an RPC that the schema lacks, so that nothing would hear its calls.
    #[error("{0} is not in the schema: add it with `rpc`, or its pawn with `predicted`")]
    UnlistedRpc(String),
}

impl Default for NetSchema {
    fn default() -> Self {
        Self::new()
    }
}

impl NetSchema {
    /// One with nothing in it.
    pub fn new() -> Self {
        Self {
            builder: Schema::builder(),
            classes: Vec::new(),
            rpcs: HashMap::new(),
            on_server: Vec::new(),
            on_client: Vec::new(),
        }
    }

    /// Replicates every entity that has a `T`.
    ///
    /// Of an entity's replicated components, the one that was added here first is the actor, and
    /// decides who sees the entity. The others are its sub-objects. So list those with a position first.
    pub fn actor<T: Replicated>(self) -> Self {
        self.add_class::<T>(client::Hooks::of::<T>())
    }

    fn add_class<T: Replicated>(mut self, client: client::Hooks) -> Self {
        let class = PLAYER_STATE + 1 + self.classes.len();
        self.builder = self.builder.actor::<T>();
        self.classes.push(ClassHooks { server: server::Hooks::of::<T>(), client });
        self.on_server.push(Arc::new(move |app| server::add_class::<T>(app, class)));
        self
    }

    /// As [`Self::actor`], and clients also get a [`Shown<T>`](crate::Shown) that moves smoothly between updates.
    pub fn interpolated<T: Replicated + Blend + PartialEq>(mut self) -> Self {
        self.on_client.push(Arc::new(play::add_interpolation::<T>));
        self.add_class::<T>(client::Hooks::of_interpolated::<T>())
    }

    /// As [`Self::interpolated`], and a player moves its own pawn at once by [`LocalInput<T>`](crate::LocalInput).
    /// Both ends run `step`, and write an [`Acted<A>`](crate::Acted) for each action that it returns.
    pub fn predicted<T, A>(mut self, step: Step<T, A>) -> Self
    where
        T: Replicated + Pawn<Input: Send + Sync> + PartialEq,
        A: Send + Sync + 'static,
    {
        self.rpcs.insert(TypeId::of::<Inputs<T::Input>>(), None);
        self.on_server.push(Arc::new(move |app| play::add_authority(app, step)));
        self.on_client.push(Arc::new(move |app| play::add_prediction(app, step)));
        self.interpolated::<T>()
    }

    /// Triggers a [`Called<R>`](crate::Called) for each call of `R` that arrives.
    pub fn rpc<R: Rpc + Send + Sync>(mut self) -> Self {
        self.rpcs.insert(TypeId::of::<R>(), Some(calls::deliver::<R>));
        self
    }

    /// Adds a level. Its actors become entities on both ends.
    pub fn level(mut self, level: Level) -> Self {
        self.builder = self.builder.level(level);
        self
    }

    /// What a server or client of this schema is made from, with the default settings.
    pub fn setup(&self) -> Result<Setup, NetSchemaError> {
        let schema = self.builder.clone().build()?;
        for class in schema.classes() {
            let is_listed = |id| self.rpcs.contains_key(&id);
            if let Some(rpc) = class.rpcs.iter().find(|it| !it.rust_type().is_some_and(is_listed)) {
                return Err(NetSchemaError::UnlistedRpc(format!("{}.{}", class.name, rpc.name)));
            }
        }
        Ok(Setup::new(schema))
    }

    /// Panics unless an end was made from [`Self::setup`]: its classes would be taken for others.
    pub(crate) fn assert_made(&self, schema: &Schema) {
        let is_ours = self.setup().is_ok_and(|setup| setup.schema.hash() == schema.hash());
        assert!(is_ours, "make the server or client from the `setup()` of the plugin's NetSchema");
    }

    /// `None` for the two classes that every schema has.
    pub(crate) fn class(&self, index: usize) -> Option<ClassHooks> {
        self.classes.get(index.checked_sub(PLAYER_STATE + 1)?).copied()
    }

    pub(crate) fn classes(&self) -> &[ClassHooks] {
        &self.classes
    }

    pub(crate) fn deliverer(&self, call: &bunchwire::Call) -> Option<Deliver> {
        *self.rpcs.get(&call.rpc().rust_type()?)?
    }

    /// What both plugins need of an app.
    pub(crate) fn install(&self, app: &mut App) {
        use crate::NetSystems::{Send, Sync};
        app.insert_resource(self.clone())
            .init_resource::<crate::ends::Origin>()
            .init_resource::<calls::Outbox>()
            .add_message::<calls::CallFailed>()
            .configure_sets(bevy_app::PostUpdate, (Sync, Send).chain());
    }
}
