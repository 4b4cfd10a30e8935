//! RPCs: made through commands, and heard by observers.

use std::any::TypeId;
use std::ops::Deref;

use bevy_ecs::prelude::*;
use bunchwire::schema::Kind;
use bunchwire::{ActorId, Call, CallError, Rpc, Schema};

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
            write_args: Box::new(move |kind, out| rpc.write_args(kind, out)),
        };
        self.commands().queue(move |world: &mut World| {
            let is_remote = world.get::<Remote>(call.entity).is_some();
            let mut outbox = world.resource_mut::<Outbox>();
            match (is_remote, outbox.as_mut()) {
                (false, Outbox { of_server: Some(calls), .. })
                | (_, Outbox { of_client: Some(calls), .. }) => calls.push(call),
                _ => _ = world.write_message(call.failure(not_replicated())),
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

type WriteArgs = dyn Fn(&Kind, &mut Vec<u64>) + Send + Sync;

pub(crate) struct Outgoing {
    entity: Entity,
    name: &'static str,
    type_id: TypeId,
    write_args: Box<WriteArgs>,
}

fn not_replicated() -> CallError {
    CallError::Invalid("the entity has no replicated component that lists this RPC".into())
}

impl Outgoing {
    /// Hands `send` the actor, the index of the RPC, and the words of the arguments with whether any was clamped.
    pub fn send(
        self,
        schema: &Schema,
        map: &ActorMap,
        send: impl FnOnce(ActorId, usize, (Vec<u64>, bool)) -> Result<(), CallError>,
    ) -> Option<CallFailed> {
        let found = map.parts(self.entity).iter().find_map(|part| {
            let rpcs = &schema.classes()[part.class].rpcs;
            let index = rpcs.iter().position(|it| it.type_id == Some(self.type_id))?;
            let mut words = Vec::new();
            let write = || map.crossing(|| (self.write_args)(&rpcs[index].args, &mut words));
            let (_, is_clamped) = bunchwire::internals::watch_clamps(write);
            Some((part.actor, index, (words, is_clamped)))
        });
        let outcome =
            found.ok_or_else(not_replicated).and_then(|(a, index, words)| send(a, index, words));
        outcome.err().map(|error| self.failure(error))
    }

    fn failure(&self, error: CallError) -> CallFailed {
        log::warn!("{} was not called on {}: {error}", self.name, self.entity);
        CallFailed { entity: self.entity, rpc: self.name, error }
    }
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
