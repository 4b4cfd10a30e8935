//! RPCs: made through commands, and heard by observers.

use std::any::TypeId;
use std::ops::Deref;

use bevy_ecs::prelude::*;
use bunchwire::{ActorId, Call, CallError, Client, Rpc, Server};

use crate::Remote;
use crate::map::ActorMap;

/// A call that has arrived, triggered on the entity that it was made on. It dereferences to its
/// arguments. Calls are triggered in their order, while the entity is still there.
#[derive(EntityEvent, Debug)]
#[non_exhaustive]
pub struct Called<R: Send + Sync + 'static> {
    /// The entity that it was made on.
    pub entity: Entity,
    /// On a server, the [`Player`](crate::Player) who called, and who owns the entity.
    pub player: Option<Entity>,
    /// The arguments.
    pub args: R,
}

impl<R: Send + Sync + 'static> Deref for Called<R> {
    type Target = R;

    fn deref(&self) -> &R {
        &self.args
    }
}

/// A call that was not sent.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct CallFailed {
    /// The entity that it was made on.
    pub entity: Entity,
    /// The name of the RPC's type.
    pub rpc: &'static str,
    /// Why.
    pub error: CallError,
}

mod sealed {
    pub trait Sealed {}

    impl Sealed for bevy_ecs::system::EntityCommands<'_> {}
}

/// Adds `call` to `commands.entity(..)`.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bunchwire_bevy::*;
/// #[derive(bunchwire::Rpc)]
/// #[net(server, reliable)]
/// struct Heal(u8);
///
/// fn on_the_client(hero: Single<Entity, With<Possessed>>, mut commands: Commands) {
///     commands.entity(*hero).call(Heal(5));
/// }
///
/// fn on_the_server(call: On<Called<Heal>>) {
///     println!("{:?} heals {} by {}", call.player, call.entity, call.args.0);
/// }
/// # bevy_app::App::new().add_systems(bevy_app::Update, on_the_client).add_observer(on_the_server);
/// ```
pub trait CallExt: sealed::Sealed {
    /// Calls an RPC on the entity's component that lists it. Calls leave in their order, in this
    /// frame's [`NetSystems::Send`](crate::NetSystems::Send), even if the entity is despawned by then.
    /// One that cannot be sent writes a [`CallFailed`].
    fn call<R: Rpc + Send + Sync>(&mut self, rpc: R) -> &mut Self;
}

impl CallExt for EntityCommands<'_> {
    fn call<R: Rpc + Send + Sync>(&mut self, rpc: R) -> &mut Self {
        let call = Outgoing {
            entity: self.id(),
            name: std::any::type_name::<R>(),
            type_id: TypeId::of::<R>(),
            make: Box::new(move |caller, actor| match caller {
                Caller::Server(server) => server.call_any(actor, rpc),
                Caller::Client(client) => client.call_any(actor, rpc),
            }),
        };
        self.commands().queue(move |world: &mut World| {
            let is_remote = world.get::<Remote>(call.entity).is_some();
            let mut outbox = world.resource_mut::<Outbox>();
            match (is_remote, outbox.as_mut()) {
                (false, Outbox { of_server: Some(calls), .. })
                | (_, Outbox { of_client: Some(calls), .. }) => calls.push(call),
                _ => {
                    _ = world.write_message(failure(
                        call.entity,
                        call.name,
                        CallError::NotListed(call.name),
                    ))
                }
            }
        });
        self
    }
}

/// The frame's calls, for each end that the app has now.
#[derive(Resource, Default)]
pub(crate) struct Outbox {
    pub of_server: Option<Vec<Outgoing>>,
    pub of_client: Option<Vec<Outgoing>>,
}

pub(crate) enum Caller<'a> {
    Server(&'a mut Server),
    Client(&'a mut Client),
}

type MakeCall = dyn FnOnce(Caller<'_>, ActorId) -> Result<(), CallError> + Send + Sync;

pub(crate) struct Outgoing {
    entity: Entity,
    name: &'static str,
    type_id: TypeId,
    make: Box<MakeCall>,
}

impl Outgoing {
    /// Makes the call on the first of the entity's actors whose class lists it.
    pub fn send(self, map: &ActorMap, caller: Caller<'_>) -> Option<CallFailed> {
        let Self { entity, name, type_id, make } = self;
        let classes = match &caller {
            Caller::Server(server) => server.schema().classes(),
            Caller::Client(client) => client.schema().classes(),
        };
        let lists_it =
            |class: usize| classes[class].rpcs.iter().any(|it| it.rust_type() == Some(type_id));
        let outcome = match map.parts(entity).iter().find(|part| lists_it(part.class)) {
            Some(part) => map.crossing(|| make(caller, part.actor)).0,
            None => Err(CallError::NotListed(name)),
        };
        outcome.err().map(|error| failure(entity, name, error))
    }
}

fn failure(entity: Entity, rpc: &'static str, error: CallError) -> CallFailed {
    log::warn!("{rpc} was not called on {entity}: {error}");
    CallFailed { entity, rpc, error }
}

/// Triggers a call, given the map, the entity and the player.
pub(crate) type Deliver = fn(&mut World, &Call, ActorMap, Entity, Option<Entity>);

pub(crate) fn deliver<R: Rpc + Send + Sync>(
    world: &mut World,
    call: &Call,
    map: ActorMap,
    entity: Entity,
    player: Option<Entity>,
) {
    let (args, _) = map.crossing(|| call.get::<R>());
    // An observer that changes the map should not have to copy it.
    drop(map);
    // The observer of an earlier call may have despawned the entity.
    if let Some(args) = args.filter(|_| world.get_entity(entity).is_ok()) {
        world.trigger(Called { entity, player, args });
    }
}
