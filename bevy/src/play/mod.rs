//! [`bunchwire::play`] as resources, components and systems.

pub(crate) mod client;
pub(crate) mod server;

use std::fmt;
use std::ops::{Deref, DerefMut};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bunchwire::play::{
    ClientPlay, InputNumber, Pawn, PawnAction, Prediction, ServerPlay, Sight, Timeline,
};
use bunchwire::{ActorId, Server, Transform};

use crate::Replicated;
use crate::map::ActorMap;

/// One step of a pawn, which may return an action such as a shot.
///
/// It also runs to replay and to look ahead, so it should read only what is the same on both ends, such
/// as the level's geometry. The world has no [`NetServer`](crate::NetServer) or
/// [`NetClient`](crate::NetClient) while it runs.
pub type Step<T, A> = fn(&World, &mut T, &<T as Pawn>::Input) -> Option<A>;

/// On a client, the state to draw: predicted, written or interpolated. It is updated in
/// [`NetSystems::Sync`](crate::NetSystems::Sync), and an entity has none until the view has reached its spawn.
///
/// ```
/// # use bevy_app::prelude::*;
/// # use bevy_ecs::prelude::*;
/// # use bunchwire_bevy::*;
/// # #[derive(Component, bunchwire::Actor, Clone)]
/// # struct Rocket { position: [f32; 2] }
/// # #[derive(Component)]
/// # struct Sprite { position: [f32; 2] }
/// fn place(rockets: Query<(&Shown<Rocket>, &mut Sprite), Changed<Shown<Rocket>>>) {
///     for (rocket, mut sprite) in rockets {
///         sprite.position = rocket.position;
///     }
/// }
///
/// App::new().add_systems(PostUpdate, place.after(NetSystems::Sync));
/// ```
#[derive(Component, Clone, Debug, PartialEq)]
pub struct Shown<T: Replicated>(pub T);

/// Beside a [`Shown`], the entity's place in the world as it should be drawn: on its carrier, if it has one.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct ShownTransform(pub Transform);

/// What the player is doing. Set it in `Update`, and the pawn answers in the same frame.
#[derive(Resource)]
pub struct LocalInput<T: Pawn<Input: Send + Sync>>(pub T::Input);

/// Where the player points. Insert it in a game that shoots into crowds: see [`ClientPlay::set_aim`].
#[derive(Resource, Clone, Copy, Debug)]
pub struct LocalAim {
    /// The ray's start.
    pub origin: [f32; 3],
    /// Its direction, at any length.
    pub direction: [f32; 3],
}

/// A client's estimate of the server's clock.
#[derive(Resource)]
pub struct NetTimeline(ClientPlay);

/// The prediction of the player's pawn, if its class is [`predicted`](crate::NetSchema::predicted).
#[derive(Resource)]
pub struct NetPrediction<T: Pawn<Input: Send + Sync>>(Prediction<T>);

/// The server's steps and history, in a game with a [simulation](crate::NetSchema::simulation). It
/// rewinds every interpolated class too.
#[derive(Resource)]
pub struct NetPlay(ServerPlay);

/// What a step has returned: on the client when it is predicted, and on the server when it is applied.
#[derive(Message, Debug)]
#[non_exhaustive]
pub struct Acted<A: Send + Sync + 'static> {
    /// Whose step it was.
    pub pawn: Entity,
    /// The step's input, for [`Spawns`](bunchwire::play::Spawns).
    pub input: InputNumber,
    /// The moment at which the player saw the others.
    pub view: f64,
    /// The same in full, for [`ServerPlay::rewind`].
    pub sight: Sight,
    /// The action.
    pub what: A,
    origin: PawnAction<(), ActorId>,
}

/// On a client, an earlier [`Acted`] has not happened on the server: undo its effects.
#[derive(Message, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Overruled {
    /// Its pawn, unless that is gone.
    pub pawn: Option<Entity>,
    /// Its input.
    pub input: InputNumber,
}

impl<A: Send + Sync + 'static> Acted<A> {
    /// On the server, tells the player who has predicted it that the game does not carry it out.
    pub fn overrule(&self, server: &mut Server) {
        self.origin.overrule(server);
    }

    fn announce(
        world: &mut World,
        map: &ActorMap,
        actions: impl IntoIterator<Item = PawnAction<A>>,
    ) {
        world.write_message_batch(actions.into_iter().filter_map(|action| {
            let (what, origin) = action.split();
            let (pawn, sight) = (map.entity(origin.pawn)?, origin.sight.clone());
            Some(Self { pawn, input: origin.input, view: origin.view, sight, what, origin })
        }));
    }
}

impl NetTimeline {
    /// The prediction of a game with a [simulation](crate::NetSchema::simulation).
    pub fn play(&self) -> &ClientPlay {
        &self.0
    }
}

impl Default for NetTimeline {
    fn default() -> Self {
        Self(ClientPlay::new(Default::default()))
    }
}

impl fmt::Debug for NetTimeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.timeline().fmt(f)
    }
}

impl<T: Replicated> Deref for Shown<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl Deref for ShownTransform {
    type Target = Transform;

    fn deref(&self) -> &Transform {
        &self.0
    }
}

impl Deref for NetTimeline {
    type Target = Timeline;

    fn deref(&self) -> &Timeline {
        self.0.timeline()
    }
}

impl<T: Pawn<Input: Send + Sync>> Deref for NetPrediction<T> {
    type Target = Prediction<T>;

    fn deref(&self) -> &Prediction<T> {
        &self.0
    }
}

impl Deref for NetPlay {
    type Target = ServerPlay;

    fn deref(&self) -> &ServerPlay {
        &self.0
    }
}

impl DerefMut for NetPlay {
    fn deref_mut(&mut self) -> &mut ServerPlay {
        &mut self.0
    }
}

/// Inserts a resource, and a fresh one each time that `E` is triggered.
fn renew_on<E: Event, R: Resource>(app: &mut App, new: impl Fn() -> R + Send + Sync + 'static) {
    app.insert_resource(new());
    app.add_observer(move |_: On<E>, mut commands: Commands| commands.insert_resource(new()));
}
