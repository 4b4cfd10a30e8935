//! A server's steps.

use bevy_app::prelude::*;
use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use bunchwire::play::{Authority, Classes, Pawn, ServerPlay, Simulation};

use super::{Acted, NetPlay, Step, renew_on};
use crate::server::{Phase, ServerReplaced};
use crate::{NetServer, Replicated};

#[derive(Resource)]
struct Inputs<T: Pawn<Input: Send + Sync>>(Authority<T>);

pub(crate) fn add_simulation<S>(app: &mut App, classes: Classes)
where
    S: Simulation<Action: Send + Sync> + Resource<Mutability = Mutable> + FromWorld,
{
    let step = |mut server: If<NonSendMut<NetServer>>,
                mut play: ResMut<NetPlay>,
                mut simulation: ResMut<S>,
                mut commands: Commands| {
        server.events.iter().for_each(|event| play.on_event(&server, event));
        let (actions, map) = (play.update(&mut server, &mut *simulation), server.map.clone());
        commands.queue(move |world: &mut World| Acted::announce(world, &map, actions));
    };
    renew_on::<ServerReplaced, _>(app, move || NetPlay(ServerPlay::new(classes.clone())));
    app.init_resource::<S>()
        .add_message::<Acted<S::Action>>()
        .add_systems(PreUpdate, step.in_set(Phase::Step));
}

pub(crate) fn add_authority<T, A>(app: &mut App, step: Step<T, A>)
where
    T: Replicated + Pawn<Input: Send + Sync> + PartialEq,
    A: Send + Sync + 'static,
{
    let apply = move |world: &mut World| {
        let Some(mut server) = world.remove_non_send::<NetServer>() else { return };
        let actions = world.resource_scope(|world, mut inputs: Mut<Inputs<T>>| {
            server.events.iter().for_each(|event| inputs.0.on_event(&server, event));
            inputs.0.apply(&mut server, |pawn, input| step(world, pawn, input))
        });
        Acted::announce(world, &server.map, actions.into_iter().map(Into::into));
        world.insert_non_send(server);
    };
    renew_on::<ServerReplaced, _>(app, || Inputs(Authority::<T>::new()));
    app.add_message::<Acted<A>>().add_systems(PreUpdate, apply.in_set(Phase::Step));
}
