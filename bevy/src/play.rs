//! [`bunchwire::play`] as resources, components and systems.

use std::ops::Deref;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use bunchwire::play::{
    Action, Authority, Blend, InputNumber, Interpolation, Pawn, Prediction, Timeline,
};

use crate::client::{ClientReplaced, Leaving};
use crate::map::ActorMap;
use crate::server::{Link, Phase, ServerReplaced};
use crate::{NetClient, NetServer, NetSystems, PossessedBy, Remote, Replicated, values};

/// One step of a pawn, which may return an action such as a shot.
///
/// It also runs to replay and to look ahead, so it should read only what is the same on both ends, such
/// as the level's geometry. The world has no [`NetServer`] or [`NetClient`] while it runs.
pub type Step<T, A> = fn(&World, &mut T, &<T as Pawn>::Input) -> Option<A>;

/// On a client, the state to draw: predicted for the player's own pawn, and else interpolated. It is
/// updated in [`NetSystems::Sync`], and an entity has none until the view has reached its spawn.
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

/// What the player is doing. Set it in `Update`, and the pawn answers in the same frame.
#[derive(Resource)]
pub struct LocalInput<T: Pawn<Input: Send + Sync>>(pub T::Input);

/// A client's estimate of the server's clock.
#[derive(Resource, Default, Debug)]
pub struct NetTimeline(Timeline);

/// The prediction of the player's pawn.
#[derive(Resource)]
pub struct NetPrediction<T: Pawn<Input: Send + Sync>>(Prediction<T>);

/// What a [`Step`] has returned: on the client when it is predicted, and on the server when it is applied.
#[derive(Message, Debug)]
#[non_exhaustive]
pub struct Acted<A: Send + Sync + 'static> {
    /// Whose step it was.
    pub pawn: Entity,
    /// The step's input, for [`Spawns`](bunchwire::play::Spawns).
    pub input: InputNumber,
    /// The moment at which the player saw the others, for [`History::at`](bunchwire::play::History::at).
    pub view: f64,
    /// The action.
    pub what: A,
}

impl<T: Replicated> Deref for Shown<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl Deref for NetTimeline {
    type Target = Timeline;

    fn deref(&self) -> &Timeline {
        &self.0
    }
}

impl<T: Pawn<Input: Send + Sync>> Deref for NetPrediction<T> {
    type Target = Prediction<T>;

    fn deref(&self) -> &Prediction<T> {
        &self.0
    }
}

#[derive(Resource)]
struct Tracks<T: Replicated>(Interpolation<T>);

#[derive(Resource)]
struct Inputs<T: Pawn<Input: Send + Sync>>(Authority<T>);

/// An input answers the picture of the frame before, so prediction comes before the view moves on.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Drawing {
    Predict,
    Advance,
    Interpolate,
}

/// Inserts a resource, and a fresh one each time that `E` is triggered.
fn renew_on<E: Event, R: Resource>(app: &mut App, new: fn() -> R) {
    app.insert_resource(new());
    app.add_observer(move |_: On<E>, mut commands: Commands| commands.insert_resource(new()));
}

pub(crate) fn add_timeline(app: &mut App) {
    let advance = |client: If<NonSend<NetClient>>, mut timeline: ResMut<NetTimeline>| {
        timeline.0.update(&client)
    };
    let drawing = (Drawing::Predict, Drawing::Advance, Drawing::Interpolate).chain();
    renew_on::<ClientReplaced, _>(app, NetTimeline::default);
    app.configure_sets(PostUpdate, drawing.in_set(NetSystems::Sync))
        .add_systems(PostUpdate, advance.in_set(Drawing::Advance));
}

pub(crate) fn add_interpolation<T: Replicated + Blend + PartialEq>(app: &mut App) {
    let interpolate = |client: If<NonSend<NetClient>>,
                       timeline: Res<NetTimeline>,
                       mut tracks: ResMut<Tracks<T>>,
                       mut shown: Query<&mut Shown<T>, With<Remote>>,
                       mut leaving: Query<(Entity, &mut Leaving)>,
                       mut commands: Commands| {
        tracks.0.update(&client, &timeline);
        let gone: HashMap<_, _> = leaving
            .iter()
            .flat_map(|(entity, leaving)| leaving.actors().map(move |actor| (actor, entity)))
            .collect();
        for (actor, mut value) in tracks.0.iter() {
            let entity = client.entity(actor).or_else(|| gone.get(&actor.id()).copied());
            let Some(entity) = entity else { continue };
            if let Ok((_, mut leaving)) = leaving.get_mut(entity) {
                leaving.is_drawn = true;
            }
            values::resolve(&mut value, client.schema(), &client.map);
            match shown.get_mut(entity) {
                Ok(mut shown) => _ = shown.set_if_neq(Shown(value)),
                Err(_) => _ = commands.entity(entity).try_insert(Shown(value)),
            }
        }
    };
    renew_on::<ClientReplaced, _>(app, || Tracks(Interpolation::<T>::new()));
    app.add_systems(PostUpdate, interpolate.in_set(Drawing::Interpolate));
}

fn announce<T, A: Send + Sync + 'static>(
    world: &mut World,
    map: &ActorMap,
    actions: Vec<Action<T, A>>,
) {
    world.write_message_batch(actions.into_iter().filter_map(
        |Action { pawn, input, view, what, .. }| {
            Some(Acted { pawn: map.entity(pawn.id())?, input, view, what })
        },
    ));
}

pub(crate) fn add_prediction<T, A>(app: &mut App, step: Step<T, A>)
where
    T: Replicated + Pawn<Input: Send + Sync> + PartialEq,
    A: Send + Sync + 'static,
{
    let predict = move |world: &mut World| {
        let Some(mut client) = world.remove_non_send::<NetClient>() else { return };
        let shown = world.resource_scope(|world, mut prediction: Mut<NetPrediction<T>>| {
            let (timeline, input) =
                (world.resource::<NetTimeline>(), world.resource::<LocalInput<T>>());
            let actions = prediction
                .0
                .update(&mut client, timeline, &input.0, |pawn, input| step(world, pawn, input));
            announce(world, &client.map, actions);
            let (pawn, mut value) = (prediction.pawn()?, prediction.shown()?.clone());
            values::resolve(&mut value, client.schema(), &client.map);
            Some((client.entity(pawn)?, Shown(value)))
        });
        world.insert_non_send(client);

        let Some((Ok(mut pawn), value)) =
            shown.map(|(it, value)| (world.get_entity_mut(it), value))
        else {
            return;
        };
        match pawn.get_mut::<Shown<T>>() {
            Some(mut shown) => _ = shown.set_if_neq(value),
            None => _ = pawn.insert(value),
        }
    };
    renew_on::<ClientReplaced, _>(app, || NetPrediction(Prediction::<T>::new()));
    app.add_message::<Acted<A>>()
        .insert_resource(LocalInput::<T>(T::Input::default()))
        .add_systems(PostUpdate, predict.in_set(Drawing::Predict));
}

type Pawns<'a, T> = QueryState<(&'a mut T, &'a Link<T>), With<PossessedBy>>;

pub(crate) fn add_authority<T, A>(app: &mut App, step: Step<T, A>)
where
    T: Replicated + Pawn<Input: Send + Sync> + PartialEq,
    A: Send + Sync + 'static,
{
    let apply = move |world: &mut World, pawns: &mut Pawns<'static, T>| {
        let Some(mut server) = world.remove_non_send::<NetServer>() else { return };
        // The observers of this frame's calls may have changed a pawn.
        for (pawn, link) in pawns.iter_mut(world).filter(|(pawn, _)| pawn.is_changed()) {
            link.write(&pawn, &mut server);
        }
        let actions = world.resource_scope(|world, mut inputs: Mut<Inputs<T>>| {
            server.events.iter().for_each(|event| inputs.0.on_event(&server, event));
            inputs.0.apply(&mut server, |pawn, input| step(world, pawn, input))
        });
        for (mut pawn, link) in pawns.iter_mut(world) {
            if let Some(mut value) = server.get(link.handle()).cloned() {
                values::resolve(&mut value, server.schema(), &server.map);
                pawn.set_if_neq(value);
            }
        }
        announce(world, &server.map, actions);
        world.insert_non_send(server);
    };
    renew_on::<ServerReplaced, _>(app, || Inputs(Authority::<T>::new()));
    app.add_message::<Acted<A>>()
        .add_systems(PreUpdate, apply.in_set(NetSystems::Receive).after(Phase::Events));
}
