//! A client's frame: inputs, prediction, and what is shown.

use bevy_app::prelude::*;
use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use bevy_platform::collections::HashMap;
use bunchwire::ActorId;
use bunchwire::play::{
    Blend, Classes, ClientPlay, Interpolation, Pawn, PawnAction, Prediction, Simulation,
};

use super::{
    Acted, LocalAim, LocalInput, NetPrediction, NetTimeline, Overruled, Shown, ShownTransform,
    Step, renew_on,
};
use crate::client::{ClientReplaced, Leaving};
use crate::{NetClient, NetSystems, Remote, Replicated, values};

/// An input answers the picture of the frame before, so prediction comes before the view moves on.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Drawing {
    Predict,
    Advance,
    Show,
    Place,
}

#[derive(Resource)]
struct Tracks<T: Replicated>(Interpolation<T>);

/// Gives entities their [`Shown<T>`].
#[derive(SystemParam)]
struct Showing<'w, 's, T: Replicated + PartialEq> {
    shown: Query<'w, 's, &'static mut Shown<T>, With<Remote>>,
    leaving: Query<'w, 's, (Entity, &'static mut Leaving)>,
    commands: Commands<'w, 's>,
}

impl<T: Replicated + PartialEq> Showing<'_, '_, T> {
    fn show(&mut self, client: &NetClient, drawn: impl Iterator<Item = (ActorId, T)>) {
        let gone = self
            .leaving
            .iter()
            .flat_map(|(entity, it)| it.actors().map(move |actor| (actor, entity)));
        let gone: HashMap<_, _> = gone.collect();
        for (actor, mut value) in drawn {
            let Some(entity) = client.entity(actor).or_else(|| gone.get(&actor).copied()) else {
                continue;
            };
            if let Ok((_, mut leaving)) = self.leaving.get_mut(entity) {
                leaving.is_drawn = true;
            }
            values::resolve(&mut value, client.schema(), &client.map);
            match self.shown.get_mut(entity) {
                Ok(mut shown) => _ = shown.set_if_neq(Shown(value)),
                Err(_) => _ = self.commands.entity(entity).try_insert(Shown(value)),
            }
        }
    }
}

type Placed<'a> = (Entity, Option<&'a Leaving>, Option<&'a mut ShownTransform>);

/// Comes after every class is drawn, since a rider needs its carrier.
fn place<T: Replicated>(
    client: If<NonSend<NetClient>>,
    timeline: Res<NetTimeline>,
    entities: Query<Placed<'_>, With<Shown<T>>>,
    mut commands: Commands,
) {
    for (entity, leaving, shown) in entities {
        let actor = client.actor(entity).or_else(|| leaving?.actors().next());
        match (actor.and_then(|it| timeline.transform(it)).map(ShownTransform), shown) {
            (Some(place), Some(mut shown)) => _ = shown.set_if_neq(place),
            (Some(place), None) => _ = commands.entity(entity).try_insert(place),
            (None, _) => {}
        }
    }
}

/// `classes` are those of the simulation.
pub(crate) fn add_timeline(app: &mut App, classes: Classes) {
    let drawing = (Drawing::Predict, Drawing::Advance, Drawing::Show, Drawing::Place).chain();
    renew_on::<ClientReplaced, _>(app, move || NetTimeline(ClientPlay::new(classes.clone())));
    app.add_message::<Overruled>().configure_sets(PostUpdate, drawing.in_set(NetSystems::Sync));
}

pub(crate) fn add_simulation<S>(app: &mut App)
where
    S: Simulation<Action: Send + Sync> + Resource<Mutability = Mutable> + FromWorld,
{
    let advance = |mut client: If<NonSendMut<NetClient>>,
                   mut timeline: ResMut<NetTimeline>,
                   mut simulation: ResMut<S>,
                   aim: Option<Res<LocalAim>>,
                   mut commands: Commands| {
        aim.inspect(|aim| timeline.0.set_aim(aim.origin, aim.direction));
        let actions = timeline.0.update(&mut client, &mut *simulation);
        announce(&client, actions, timeline.0.overruled(), &mut commands);
    };
    app.init_resource::<S>()
        .add_message::<Acted<S::Action>>()
        .add_systems(PostUpdate, advance.in_set(Drawing::Advance));
}

fn announce<A: Send + Sync + 'static>(
    client: &NetClient,
    actions: Vec<PawnAction<A>>,
    overruled: &[bunchwire::play::Overruled],
    commands: &mut Commands,
) {
    for it in overruled {
        commands.write_message(Overruled { pawn: client.entity(it.pawn), input: it.input });
    }
    if !actions.is_empty() {
        let map = client.map.clone();
        commands.queue(move |world: &mut World| Acted::announce(world, &map, actions));
    }
}

pub(crate) fn add_simulated<T: Replicated + PartialEq>(app: &mut App) {
    let show = |client: If<NonSend<NetClient>>,
                timeline: Res<NetTimeline>,
                mut showing: Showing<'_, '_, T>| {
        showing.show(&client, timeline.0.iter::<T>().map(|(actor, it)| (actor.id(), it.clone())));
    };
    app.add_systems(PostUpdate, (show.in_set(Drawing::Show), place::<T>.in_set(Drawing::Place)));
}

pub(crate) fn add_simulated_pawn<T: Pawn<Input: Send + Sync>>(app: &mut App) {
    let steer = |input: Res<LocalInput<T>>, mut timeline: ResMut<NetTimeline>| {
        timeline.0.set_input::<T>(&input.0)
    };
    app.insert_resource(LocalInput::<T>(T::Input::default()))
        .add_systems(PostUpdate, steer.in_set(Drawing::Predict));
}

pub(crate) fn add_interpolation<T: Replicated + Blend + PartialEq>(app: &mut App) {
    let interpolate = |client: If<NonSend<NetClient>>,
                       timeline: Res<NetTimeline>,
                       mut tracks: ResMut<Tracks<T>>,
                       mut showing: Showing<'_, '_, T>| {
        tracks.0.update(&client, &timeline);
        showing.show(&client, tracks.0.iter().map(|(actor, it)| (actor.id(), it)));
    };
    renew_on::<ClientReplaced, _>(app, || Tracks(Interpolation::<T>::new()));
    app.add_systems(
        PostUpdate,
        (interpolate.in_set(Drawing::Show), place::<T>.in_set(Drawing::Place)),
    );
}

pub(crate) fn add_prediction<T, A>(app: &mut App, step: Step<T, A>)
where
    T: Replicated + Pawn<Input: Send + Sync> + PartialEq,
    A: Send + Sync + 'static,
{
    let predict = move |world: &mut World| {
        let Some(mut client) = world.remove_non_send::<NetClient>() else { return };
        world.resource_scope(|world, mut prediction: Mut<NetPrediction<T>>| {
            let (timeline, input) =
                (world.resource::<NetTimeline>(), world.resource::<LocalInput<T>>());
            world
                .get_resource::<LocalAim>()
                .inspect(|aim| prediction.0.set_aim(aim.origin, aim.direction));
            let actions = prediction
                .0
                .update(&mut client, timeline, &input.0, |pawn, input| step(world, pawn, input));
            let actions = actions.into_iter().map(Into::into).collect();
            announce(&client, actions, prediction.overruled(), &mut world.commands());
        });
        world.insert_non_send(client);
        world.flush();
    };
    let show = |client: If<NonSend<NetClient>>,
                prediction: Res<NetPrediction<T>>,
                mut showing: Showing<'_, '_, T>| {
        let pawn = prediction.pawn().zip(prediction.shown());
        showing.show(&client, pawn.map(|(actor, it)| (actor.id(), it.clone())).into_iter());
    };
    renew_on::<ClientReplaced, _>(app, || NetPrediction(Prediction::<T>::new()));
    app.add_message::<Acted<A>>()
        .insert_resource(LocalInput::<T>(T::Input::default()))
        .add_systems(PostUpdate, (predict.in_set(Drawing::Predict), show.in_set(Drawing::Show)));
}
