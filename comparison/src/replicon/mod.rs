//! bevy_replicon: a Bevy app for the server and one for each client.

mod shooter;

use std::marker::PhantomData;
use std::time::Duration;

use bevy::app::PluginGroupBuilder;
use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy::time::{TimePlugin, TimeUpdateStrategy};
use bevy_replicon::prelude::*;
use bevy_replicon::server::visibility::client_visibility::ClientVisibility;
use bevy_replicon::server::visibility::filters_mask::FilterBit;
use bevy_replicon::server::visibility::registry::FilterRegistry;
use bevy_replicon::shared::replication::registry::ReplicationRegistry;
use bevy_replicon::test_app::{ServerTestAppExt, TestClientEntity};
use bunchwire_bench::{Body, Model, TICK_RATE, Workload};
use serde::{Deserialize, Serialize};

pub use self::shooter::RepliconShooter;
use crate::grid::Crossing;
use crate::measure::{Changes, Peer};
use crate::pose::Pose;

// A changed component is sent whole, and every component is tested for every client in every
// tick. So an actor that moves has its health apart, and one that does not is a single component.

#[derive(Component, Serialize, Deserialize)]
struct Moving<P>(P);

#[derive(Component, Serialize, Deserialize)]
struct Health(#[serde(with = "bevy_replicon::postcard::fixint::le")] u16);

#[derive(Component, Serialize, Deserialize)]
struct Standing<P>(P, Health);

struct Apps {
    server: App,
    /// Each with its entity on the server.
    clients: Vec<(Entity, App)>,
}

impl Apps {
    /// `describe` registers what both ends must agree on.
    fn connect(clients: usize, describe: impl Fn(&mut App)) -> Self {
        let plugins = || RepliconPlugins.set(ServerPlugin::new(PostUpdate));
        let app = |plugins: PluginGroupBuilder| {
            let mut app = App::new();
            app.add_plugins((TimePlugin, StatesPlugin)).add_plugins(plugins).insert_resource(
                TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / TICK_RATE),
            );
            describe(&mut app);
            app.finish();
            app
        };
        let mut server = app(plugins().disable::<ClientPlugin>().disable::<ClientMessagePlugin>());
        let clients = Vec::from_iter((0..clients).map(|_| {
            let mut client = app(plugins());
            server.connect_client(&mut client);
            (**client.world().resource::<TestClientEntity>(), client)
        }));
        Self { server, clients }
    }
}

fn register_scope<S: FilterScope>(server: &mut App) -> FilterBit {
    server.world_mut().resource_scope(|world, mut filters: Mut<FilterRegistry>| {
        world.resource_scope(|world, mut registry: Mut<ReplicationRegistry>| {
            filters.register_scope::<S>(world, &mut registry, ScopeLifetime::WhileVisible)
        })
    })
}

pub struct Replicon<P> {
    server: App,
    clients: Vec<(Entity, App)>,
    actors: Vec<Entity>,
    in_range: FilterBit,
    pose: PhantomData<P>,
}

fn spawn_standing<P: Pose>(world: &mut World, body: &Body) -> Entity {
    world.spawn((Replicated, Standing(P::of(body), Health(body.health)))).id()
}

impl<P: Pose> Peer for Replicon<P> {
    type Pose = P;

    fn start(
        workload: Workload,
        model: &Model,
        sees: impl Fn(usize, usize) -> bool,
    ) -> anyhow::Result<Self> {
        let Apps { mut server, clients } = Apps::connect(workload.clients, |app| {
            app.replicate::<Moving<P>>().replicate::<Health>().replicate::<Standing<P>>();
        });
        let in_range = register_scope::<Entity>(&mut server);

        let (world, (moving, standing)) =
            (server.world_mut(), model.bodies.split_at(workload.moving));
        let movers =
            moving.iter().map(|body| (Replicated, Moving(P::of(body)), Health(body.health)));
        let mut actors = Vec::from_iter(world.spawn_batch(movers));
        actors.extend(standing.iter().map(|body| spawn_standing::<P>(world, body)));
        for (client, &(entity, _)) in clients.iter().enumerate() {
            let Some(mut visibility) = world.get_mut::<ClientVisibility>(entity) else {
                anyhow::bail!("client {client} was not authorised");
            };
            for (at, &actor) in actors.iter().enumerate() {
                visibility.set(actor, in_range, sees(client, at));
            }
        }
        Ok(Self { server, clients, actors, in_range, pose: PhantomData })
    }

    fn serve(&mut self, model: &Model, changes: Changes) {
        let world = self.server.world_mut();
        for at in changes.moved {
            let mut moving = world.get_mut::<Moving<P>>(self.actors[at]).expect("it moves");
            moving.0 = P::of(&model.bodies[at]);
        }
        for at in changes.replaced {
            world.despawn(self.actors[at]);
            self.actors[at] = spawn_standing::<P>(world, &model.bodies[at]);
        }
        for &Crossing { client, actor, visible } in changes.crossings {
            let visibility = world.get_mut::<ClientVisibility>(self.clients[client].0);
            visibility.expect("it is authorised").set(self.actors[actor], self.in_range, visible);
        }
        self.server.update();
    }

    fn deliver(&mut self) -> usize {
        let (mut server, mut bytes) = (self.server.world_mut().resource_mut::<ServerMessages>(), 0);
        for (to, channel, message) in server.drain_sent() {
            bytes += message.len();
            let (_, client) =
                self.clients.iter_mut().find(|(entity, _)| *entity == to).expect("a known client");
            client.world_mut().resource_mut::<ClientMessages>().insert_received(channel, message);
        }
        for (entity, client) in &mut self.clients {
            client.update();
            for (channel, message) in
                client.world_mut().resource_mut::<ClientMessages>().drain_sent()
            {
                server.insert_received(*entity, channel, message);
            }
        }
        bytes
    }

    fn view(&mut self, client: usize) -> Vec<(P, u16)> {
        let world = self.clients[client].1.world_mut();
        let (mut moving, mut standing) =
            (world.query::<(&Moving<P>, &Health)>(), world.query::<&Standing<P>>());
        let moving = moving.iter(world).map(|(Moving(pose), Health(health))| (*pose, *health));
        let standing = standing.iter(world).map(|Standing(pose, Health(health))| (*pose, *health));
        moving.chain(standing).collect()
    }
}
