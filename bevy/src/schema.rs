//! The components and RPCs that both ends share.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;

use bevy_app::App;
use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use bunchwire::play::{Blend, Classes, Inputs, Pawn, Simulation};
use bunchwire::schema::{Class, SchemaBuilder, SchemaError};
use bunchwire::{Actor, Level, Rpc, Schema, Setup};

use crate::calls::{self, Deliver};
use crate::play::{self, Step};
use crate::writes::{self, Check};
use crate::{PossessedBy, client, server};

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
    on_server: Vec<AddSystems>,
    on_client: Vec<AddSystems>,
    /// What keeps a component up with the steps and writes that change its actor, by the name of its class.
    stepped: BTreeMap<&'static str, fn(&mut App)>,
    /// The classes that the simulation sees,
    simulated: Classes,
    /// and those with all others that move.
    rewound: Classes,
    simulation: Option<SimulationHooks>,
    /// The first class that needs a simulation.
    first_simulated: Option<&'static str>,
    /// By the name of their class.
    checks: HashMap<&'static str, Check>,
}

/// What the plugins do with a class that they know only by its index.
#[derive(Clone, Copy)]
pub(crate) struct ClassHooks {
    pub server: server::Hooks,
    pub client: client::Hooks,
}

#[derive(Clone, Copy)]
struct SimulationHooks {
    server: fn(&mut App, Classes),
    client: fn(&mut App),
}

/// What moves the timeline of a game without a simulation.
#[derive(Resource, Default)]
struct NoSimulation;

impl Simulation for NoSimulation {
    type Action = Infallible;

    fn step_pawn(&mut self, _: &mut bunchwire::play::Step<'_>) -> Option<Infallible> {
        None
    }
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
    /// Nothing would look at the writes to this class.
    #[error("{0} has `owner_writes` fields: add its check with `written`")]
    Unchecked(String),
    /// Nothing would step this class.
    #[error("{0} is simulated: add the resource that steps it with `simulation`")]
    NoSimulation(&'static str),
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
            stepped: BTreeMap::new(),
            simulated: Classes::new(),
            rewound: Classes::new(),
            simulation: None,
            first_simulated: None,
            checks: HashMap::new(),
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
        self.on_client.push(Arc::new(play::client::add_interpolation::<T>));
        self.rewound = self.rewound.interpolated::<T>();
        self.add_class::<T>(client::Hooks::of_interpolated::<T>())
    }

    /// As [`Self::interpolated`], and a player moves its own pawn at once by [`LocalInput<T>`](crate::LocalInput).
    /// Both ends run `step`, and write an [`Acted<A>`](crate::Acted) for each action that it returns.
    ///
    /// [`NetPrediction`](crate::NetPrediction) counts the corrections. For lag compensation without a simulation,
    /// keep a [`History`](bunchwire::play::History) in a resource, and record it between `Sync` and `Send`.
    pub fn predicted<T, A>(mut self, step: Step<T, A>) -> Self
    where
        T: Replicated + Pawn<Input: Send + Sync> + PartialEq,
        A: Send + Sync + 'static,
    {
        self.rpcs.insert(TypeId::of::<Inputs<T::Input>>(), None);
        self.on_server.push(Arc::new(move |app| play::server::add_authority(app, step)));
        // Only players' pawns take steps, but writes can change any.
        self.stepped.entry(T::CLASS_NAME).or_insert(server::add_stepped::<T, With<PossessedBy>>);
        self.on_client.push(Arc::new(move |app| play::client::add_prediction(app, step)));
        self.interpolated::<T>()
    }

    /// As [`Self::interpolated`], and the [simulation](Self::simulation) reads and moves it. A client
    /// predicts those that the simulation chooses.
    pub fn simulated<T: Replicated + Blend + PartialEq>(self) -> Self {
        self.add_simulated::<T>(Classes::predicted::<T>)
    }

    /// The same for a pawn, which its player moves by [`LocalInput<T>`](crate::LocalInput).
    pub fn simulated_pawn<T: Replicated + Pawn<Input: Send + Sync> + PartialEq>(mut self) -> Self {
        self.rpcs.insert(TypeId::of::<Inputs<T::Input>>(), None);
        self.on_client.push(Arc::new(play::client::add_simulated_pawn::<T>));
        self.add_simulated::<T>(Classes::pawn::<T>)
    }

    fn add_simulated<T: Replicated + PartialEq>(mut self, add: fn(Classes) -> Classes) -> Self {
        (self.simulated, self.rewound) = (add(self.simulated), add(self.rewound));
        self.first_simulated.get_or_insert(T::CLASS_NAME);
        self.stepped.insert(T::CLASS_NAME, server::add_stepped::<T, ()>);
        self.on_client.push(Arc::new(play::client::add_simulated::<T>));
        self.add_class::<T>(client::Hooks::of_interpolated::<T>())
    }

    /// Has both ends step the simulated classes with the resource `S`, and write an [`Acted`](crate::Acted)
    /// for each action. Keep the level's geometry in it. The server gets a [`NetPlay`](crate::NetPlay).
    pub fn simulation<S>(self) -> Self
    where
        S: Simulation<Action: Send + Sync> + Resource<Mutability = Mutable> + FromWorld,
    {
        let (server, client) =
            (play::server::add_simulation::<S>, play::client::add_simulation::<S>);
        Self { simulation: Some(SimulationHooks { server, client }), ..self }
    }

    /// Lets owners write the `owner_writes` fields of a class that is added too, through a
    /// [`Written<T>`](crate::Written). The server runs `check` on each write.
    pub fn written<T: Replicated + PartialEq>(mut self, check: Check) -> Self {
        self.checks.insert(T::CLASS_NAME, check);
        self.stepped.insert(T::CLASS_NAME, server::add_stepped::<T, ()>);
        self.on_client.push(Arc::new(writes::add_writer::<T>));
        self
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
        if let (Some(class), None) = (self.first_simulated, self.simulation) {
            return Err(NetSchemaError::NoSimulation(class));
        }
        for class in schema.classes() {
            if class.owner_written().next().is_some() && self.check_of(class).is_none() {
                return Err(NetSchemaError::Unchecked(class.name.clone()));
            }
            let is_listed = |id| self.rpcs.contains_key(&id);
            if let Some(rpc) = class
                .rpcs
                .iter()
                .find(|it| !it.is_built_in() && !it.rust_type().is_some_and(is_listed))
            {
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

    pub(crate) fn check_of(&self, class: &Class) -> Option<Check> {
        self.checks.get(class.name.as_str()).copied()
    }

    pub(crate) fn add_to_server(&self, app: &mut App) {
        self.simulation.inspect(|it| (it.server)(app, self.rewound.clone()));
        if !self.checks.is_empty() {
            writes::add_checks(app);
        }
        self.on_server.iter().for_each(|add_systems| add_systems(app));
        self.stepped.values().for_each(|add_systems| add_systems(app));
    }

    pub(crate) fn add_to_client(&self, app: &mut App) {
        play::client::add_timeline(app, self.simulated.clone());
        match self.simulation {
            Some(simulation) => (simulation.client)(app),
            None => play::client::add_simulation::<NoSimulation>(app),
        }
        self.on_client.iter().for_each(|add_systems| add_systems(app));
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
