//! `shooter` on bevy_replicon.

use bevy::prelude::*;
use bevy_replicon::bytes::Bytes;
use bevy_replicon::prelude::*;
use bevy_replicon::server::visibility::client_visibility::ClientVisibility;
use bevy_replicon::server::visibility::filters_mask::FilterBit;
use bevy_replicon::shared::backend::channels::RepliconChannels;
use bunchwire_bench::Workload;
use bunchwire_bench::players::{Controls, ITEMS};
use serde::{Deserialize, Serialize};

use super::{Apps, Health, register_scope};
use crate::grid::Crossing;
use crate::shooter::links::Links;
use crate::shooter::pose::{Pose, with_poses};
use crate::shooter::{Kind, Private, ShooterPeer};

macro_rules! poses {
    ($($name:ident $len:literal),*) => {
        $(
            #[derive(Component, Serialize, Deserialize)]
            struct $name([u8; $len]);
        )*

        fn replicate_poses(app: &mut App) {
            $(app.replicate::<$name>();)*
        }

        fn put_pose(entity: &mut EntityWorldMut, pose: &[u8]) {
            $(if let Ok(bytes) = pose.try_into() {
                match entity.get_mut::<$name>() {
                    Some(mut old) => old.0 = bytes,
                    None => _ = entity.insert($name(bytes)),
                }
            })*
        }

        fn pose_of(entity: EntityRef) -> Option<Vec<u8>> {
            None$(.or(entity.get::<$name>().map(|it| it.0.to_vec())))*
        }
    };
}
with_poses!(poses);

/// One component, since each is tested for every client in every tick.
#[derive(Component, Serialize, Deserialize)]
struct Pickup(Vec<u8>, u16);

/// The ammunition and the last input.
#[derive(Component, Default, Serialize, Deserialize)]
struct Counts(u16, u16);

#[derive(Component, Default, Serialize, Deserialize)]
struct Items([u16; ITEMS]);

#[derive(Message, Serialize, Deserialize)]
struct Input(f32, f32, u8, bool);

#[derive(Message, Serialize, Deserialize)]
struct Shot(Vec<u8>);

pub struct RepliconShooter {
    apps: Apps,
    actors: Vec<Entity>,
    in_range: FilterBit,
    is_own: FilterBit,
    /// Messages with their channels. Only those of unreliable channels are lost.
    links: Links<(usize, Bytes)>,
}

impl RepliconShooter {
    fn visibility(&mut self, client: usize) -> Mut<'_, ClientVisibility> {
        self.apps.server.world_mut().get_mut(self.apps.clients[client].0).expect("it is authorised")
    }

    fn client_of(&self, entity: Entity) -> usize {
        self.apps.clients.iter().position(|&(it, _)| it == entity).expect("a known client")
    }
}

impl ShooterPeer for RepliconShooter {
    fn start(workload: Workload) -> anyhow::Result<Self> {
        let mut apps = Apps::connect(workload.clients, |app| {
            replicate_poses(app);
            app.replicate::<Health>()
                .replicate::<Pickup>()
                .replicate::<Counts>()
                .replicate::<Items>();
            app.add_client_message::<Input>(Channel::Unreliable)
                .add_server_message::<Shot>(Channel::Unreliable);
        });
        let in_range = register_scope::<Entity>(&mut apps.server);
        let is_own = register_scope::<(Counts, Items)>(&mut apps.server);
        Ok(Self { apps, actors: Vec::new(), in_range, is_own, links: Links::new(workload) })
    }

    /// An app reads and sends in one update, so these are the inputs that the last one has read.
    fn receive(&mut self) -> Vec<(usize, Controls)> {
        let mut inputs = self.apps.server.world_mut().resource_mut::<Messages<FromClient<Input>>>();
        let inputs = Vec::from_iter(inputs.drain());
        let read = |FromClient { client_id, message: Input(yaw, pitch, keys, fires) }| {
            Some((self.client_of(client_id.entity()?), Controls { yaw, pitch, keys, fires }))
        };
        inputs.into_iter().filter_map(read).collect()
    }

    fn spawn(
        &mut self,
        actor: usize,
        kind: Kind,
        pose: Pose,
        health: u16,
        sees: impl Fn(usize) -> bool,
    ) {
        let mut entity = self.apps.server.world_mut().spawn(Replicated);
        match kind {
            Kind::Player => {
                _ = entity.insert((Health(health), Counts::default(), Items::default()))
            }
            Kind::Walker => _ = entity.insert(Health(health)),
            Kind::Pickup => _ = entity.insert(Pickup(pose.bytes().to_vec(), health)),
            Kind::Rocket => {}
        }
        if kind != Kind::Pickup {
            put_pose(&mut entity, pose.bytes());
        }
        let (entity, in_range, is_own) = (entity.id(), self.in_range, self.is_own);
        self.actors.resize(self.actors.len().max(actor + 1), entity);
        self.actors[actor] = entity;
        for client in 0..self.apps.clients.len() {
            if !sees(client) {
                self.visibility(client).set(entity, in_range, false);
            }
            if kind == Kind::Player && client != actor {
                self.visibility(client).set(entity, is_own, false);
            }
        }
    }

    fn despawn(&mut self, actor: usize) {
        self.apps.server.world_mut().despawn(self.actors[actor]);
    }

    fn set_pose(&mut self, actor: usize, pose: Pose) {
        put_pose(&mut self.apps.server.world_mut().entity_mut(self.actors[actor]), pose.bytes());
    }

    fn set_amount(&mut self, actor: usize, amount: u16) {
        self.apps.server.world_mut().get_mut::<Pickup>(self.actors[actor]).expect("a pickup").1 =
            amount;
    }

    fn set_private(&mut self, client: usize, private: &Private, has_new_items: bool) {
        let mut player = self.apps.server.world_mut().entity_mut(self.actors[client]);
        *player.get_mut::<Counts>().expect("a player") =
            Counts(private.ammunition, private.last_input);
        if has_new_items {
            player.get_mut::<Items>().expect("a player").0 = private.items;
        }
    }

    fn set_visible(&mut self, Crossing { client, actor, visible }: Crossing) {
        let (entity, in_range) = (self.actors[actor], self.in_range);
        self.visibility(client).set(entity, in_range, visible);
    }

    fn tell_shot(&mut self, client: usize, from: Pose) {
        let targets = SendTargets::Single(self.apps.clients[client].0.into());
        self.apps
            .server
            .world_mut()
            .write_message(ToClients { targets, message: Shot(from.bytes().to_vec()) });
    }

    fn send(&mut self) {
        self.apps.server.update();
    }

    fn deliver(&mut self, inputs: &[Controls]) -> usize {
        let channels = self.apps.server.world().resource::<RepliconChannels>().clone();
        let mut messages = self.apps.server.world_mut().resource_mut::<ServerMessages>();
        let sent = Vec::from_iter(messages.drain_sent());
        let bytes = sent.iter().map(|(.., message)| message.len()).sum();
        for (to, channel, message) in sent {
            let client = self.client_of(to);
            if channels.server_channels()[channel] != Channel::Unreliable
                || !self.links.loses(client)
            {
                let world = self.apps.clients[client].1.world_mut();
                world.resource_mut::<ClientMessages>().insert_received(channel, message);
            }
        }
        for (client, (_, app)) in self.apps.clients.iter_mut().enumerate() {
            if let Some(&Controls { yaw, pitch, keys, fires }) = inputs.get(client) {
                app.world_mut().write_message(Input(yaw, pitch, keys, fires));
            }
            app.update();
            app.world_mut().resource_mut::<Messages<Shot>>().clear();
            for (channel, message) in app.world_mut().resource_mut::<ClientMessages>().drain_sent()
            {
                if channels.client_channels()[channel] != Channel::Unreliable
                    || !self.links.loses(client)
                {
                    self.links.send_up(client, (channel, message));
                }
            }
        }
        let mut server = self.apps.server.world_mut().resource_mut::<ServerMessages>();
        self.links.advance(|client, (channel, message)| {
            server.insert_received(self.apps.clients[client].0, channel, message)
        });
        bytes
    }

    fn view(&mut self, client: usize) -> (Vec<(Vec<u8>, u16)>, Vec<Private>) {
        let world = self.apps.clients[client].1.world_mut();
        let (mut all, mut own) = (world.query::<EntityRef>(), world.query::<(&Counts, &Items)>());
        let actors = all.iter(world).filter_map(|entity| match entity.get::<Pickup>() {
            Some(Pickup(pose, amount)) => Some((pose.clone(), *amount)),
            None => Some((pose_of(entity)?, entity.get::<Health>().map_or(0, |it| it.0))),
        });
        let private = |(&Counts(ammunition, last_input), &Items(items)): (&Counts, &Items)| {
            Private { ammunition, last_input, items }
        };
        (actors.collect(), own.iter(world).map(private).collect())
    }
}
