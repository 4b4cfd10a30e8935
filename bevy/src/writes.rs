//! Owner-written properties, on both ends.

use std::ops::{Deref, DerefMut};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bunchwire::{ClientEvent, Handle, Write};

use crate::play::client::Drawing;
use crate::server::Phase;
use crate::{
    AttachedTo, NetClient, NetPlay, NetSchema, NetServer, NetSystems, OtherClientEvent, Replicated,
    values,
};

/// Looks at a client's write, and may correct or refuse it. The world has no [`NetServer`] meanwhile.
pub type Check = fn(&World, &mut Write<'_>);

/// On a client, the values of an entity that it writes. Change its `owner_writes` fields, and they are sent.
///
/// It is there while this client is the writer. It is inserted again whenever the server has had its say, so
/// put a physics body in its place in an `On<Insert, Written<T>>` observer.
#[derive(Component, Clone, Debug)]
#[component(clone_behavior = Ignore)]
pub struct Written<T: Replicated> {
    actor: Handle<T>,
    value: T,
}

impl<T: Replicated> Deref for Written<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: Replicated> DerefMut for Written<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

pub(crate) fn add_checks(app: &mut App) {
    let apply = |world: &mut World| {
        let Some(mut server) = world.remove_non_send::<NetServer>() else { return };
        let (schema, play) = (world.resource::<NetSchema>(), world.get_resource::<NetPlay>());
        let mut boarders = Vec::new();
        server.apply_writes(|write| {
            boarders.extend(write.is_boarding().then(|| write.actor()));
            play.into_iter().for_each(|it| it.discount_lag(write));
            match write.world().class_of(write.actor()).and_then(|class| schema.check_of(class)) {
                Some(check) => check(world, write),
                None => write.refuse(),
            }
        });
        boarders.into_iter().for_each(|it| AttachedTo::follow(world, &server, it));
        world.insert_non_send(server);
    };
    app.add_systems(PreUpdate, apply.in_set(Phase::Step));
}

pub(crate) fn add_writer<T: Replicated>(app: &mut App) {
    app.add_systems(
        PreUpdate,
        follow_grants::<T>.in_set(NetSystems::Receive).after(crate::client::Events),
    )
    .add_systems(PostUpdate, write::<T>.in_set(Drawing::Predict));
}

fn follow_grants<T: Replicated>(
    client: If<NonSend<NetClient>>,
    mut events: MessageReader<OtherClientEvent>,
    written: Query<(Entity, &Written<T>)>,
    new: Query<Entity, Added<T>>,
    mut commands: Commands,
) {
    for (entity, _) in written.iter().filter(|(_, it)| !client.is_writer(it.actor)) {
        commands.entity(entity).try_remove::<Written<T>>();
    }
    let granted = events.read().filter_map(|OtherClientEvent(event)| match *event {
        ClientEvent::Granted { actor, .. } => Some(actor),
        _ => None,
    });
    // After a killcam, an actor that this client still writes has a new entity.
    for actor in granted.chain(new.iter().filter_map(|entity| client.actor(entity))) {
        if let Some((actor, entity)) = client.handle::<T>(actor).zip(client.entity(actor))
            && let Some(mut value) = client.written(actor)
        {
            values::resolve(&mut value, client.schema(), &client.map);
            commands.entity(entity).try_insert(Written { actor, value });
        }
    }
}

fn write<T: Replicated>(
    mut client: If<NonSendMut<NetClient>>,
    changed: Query<&Written<T>, Changed<Written<T>>>,
) {
    for Written { actor, value } in changed {
        let mut value = value.clone();
        values::resolve(&mut value, client.schema(), &client.map);
        // It fails only if the connection has ended within this frame.
        _ = client.write(*actor, &value);
    }
}
