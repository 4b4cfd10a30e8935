//! `shooter` on naia.

use anyhow::Result;
use bunchwire_bench::Workload;
use bunchwire_bench::players::{Controls, ITEMS};
use naia_server::MessageEvent;
use naia_shared::default_channels::UnorderedUnreliableChannel as Unreliable;
use naia_shared::{Message, Property, Protocol, Replicate};

use super::Ends;
use super::world::{Entity, World};
use crate::grid::Crossing;
use crate::shooter::links::Links;
use crate::shooter::pose::{Pose, with_poses};
use crate::shooter::{Kind, Private, ShooterPeer};

macro_rules! poses {
    ($($name:ident $len:literal),*) => {
        mod bytes {
            $(pub type $name = [u8; $len];)*
        }

        $(
            #[derive(Replicate)]
            pub struct $name {
                pub pose: Property<bytes::$name>,
                pub health: Property<u16>,
            }
        )*

        fn add_poses(protocol: &mut Protocol) {
            $(protocol.add_component::<$name>();)*
        }

        fn spawn(ends: &mut Ends, pose: &[u8], health: u16) -> Entity {
            $(if let Ok(bytes) = pose.try_into() {
                return ends.spawn($name::new_complete(bytes, health));
            })*
            unreachable!("a pose has one of these lengths")
        }

        fn put_pose(world: &mut World, entity: Entity, pose: &[u8]) {
            $(if let Ok(bytes) = pose.try_into() {
                *world.get_mut::<$name>(entity).expect("its pose keeps its length").pose = bytes;
            })*
        }

        fn put_health(world: &mut World, entity: Entity, health: u16) {
            $(if let Some(actor) = world.get_mut::<$name>(entity) {
                *actor.health = health;
            })*
        }

        fn actors(world: &World) -> Vec<(Vec<u8>, u16)> {
            [$(Vec::from_iter(world.all::<$name>().map(|it| (it.pose.to_vec(), *it.health)))),*].concat()
        }
    };
}
with_poses!(poses);

type Items = [u16; ITEMS];

/// An entity of its own, since a scope holds whole entities.
#[derive(Replicate)]
pub struct Belongings {
    pub ammunition: Property<u16>,
    pub last_input: Property<u16>,
    pub items: Property<Items>,
}

#[derive(Message)]
pub struct Input {
    yaw: f32,
    pitch: f32,
    keys: u8,
    fires: bool,
}

#[derive(Message)]
pub struct Shot {
    from: Vec<u8>,
}

pub struct NaiaShooter {
    ends: Ends,
    actors: Vec<Entity>,
    /// By client.
    belongings: Vec<Entity>,
    links: Links<Vec<u8>>,
}

impl ShooterPeer for NaiaShooter {
    fn start(workload: Workload) -> Result<Self> {
        let mut ends = Ends::connect(workload.clients, |protocol| {
            add_poses(protocol);
            protocol
                .add_component::<Belongings>()
                .add_default_channels()
                .add_message::<Input>()
                .add_message::<Shot>();
        })?;
        let belongings = Vec::from_iter((0..workload.clients).map(|client| {
            let entity = ends.spawn(Belongings::new_complete(0, 0, [0; ITEMS]));
            ends.set_visible(client, entity, true);
            entity
        }));
        Ok(Self { ends, actors: Vec::new(), belongings, links: Links::new(workload) })
    }

    fn receive(&mut self) -> Vec<(usize, Controls)> {
        let inputs = self.ends.receive().read::<MessageEvent<Unreliable, Input>>();
        let read = |(user, Input { yaw, pitch, keys, fires })| {
            Some((
                self.ends.users.iter().position(|&it| it == user)?,
                Controls { yaw, pitch, keys, fires },
            ))
        };
        inputs.filter_map(read).collect()
    }

    fn spawn(
        &mut self,
        actor: usize,
        _: Kind,
        pose: Pose,
        health: u16,
        sees: impl Fn(usize) -> bool,
    ) {
        let entity = spawn(&mut self.ends, pose.bytes(), health);
        self.actors.resize(self.actors.len().max(actor + 1), entity);
        self.actors[actor] = entity;
        for client in (0..self.belongings.len()).filter(|&client| sees(client)) {
            self.ends.set_visible(client, entity, true);
        }
    }

    fn despawn(&mut self, actor: usize) {
        self.ends.despawn(self.actors[actor]);
    }

    fn set_pose(&mut self, actor: usize, pose: Pose) {
        put_pose(&mut self.ends.world, self.actors[actor], pose.bytes());
    }

    fn set_amount(&mut self, actor: usize, amount: u16) {
        put_health(&mut self.ends.world, self.actors[actor], amount);
    }

    /// Any write is sent, so it writes only what has changed.
    fn set_private(&mut self, client: usize, private: &Private, has_new_items: bool) {
        let own =
            self.ends.world.get_mut::<Belongings>(self.belongings[client]).expect("it has them");
        *own.last_input = private.last_input;
        if *own.ammunition != private.ammunition {
            *own.ammunition = private.ammunition;
        }
        if has_new_items {
            *own.items = private.items;
        }
    }

    fn set_visible(&mut self, Crossing { client, actor, visible }: Crossing) {
        self.ends.set_visible(client, self.actors[actor], visible);
    }

    fn tell_shot(&mut self, client: usize, from: Pose) {
        let shot = Shot { from: from.bytes().to_vec() };
        self.ends
            .server
            .send_message::<Unreliable, _>(&self.ends.users[client], &shot)
            .expect("it is connected");
    }

    fn send(&mut self) {
        self.ends.send();
    }

    fn deliver(&mut self, inputs: &[Controls]) -> usize {
        for (player, &Controls { yaw, pitch, keys, fires }) in
            self.ends.players.iter_mut().zip(inputs)
        {
            let input = Input { yaw, pitch, keys, fires };
            player.client.send_message::<Unreliable, _>(&input).expect("it is connected");
        }
        let bytes = self.ends.deliver(|client| self.links.loses(client));
        for (from, packet) in std::iter::from_fn(|| self.ends.received.pop()) {
            if !self.links.loses(from.port().into()) {
                self.links.send_up(from.port().into(), packet);
            }
        }
        self.links.advance(|client, packet| self.ends.players[client].socket.send_up(&packet));
        bytes
    }

    fn view(&mut self, client: usize) -> (Vec<(Vec<u8>, u16)>, Vec<Private>) {
        let world = &self.ends.players[client].world;
        let private = |it: &Belongings| Private {
            ammunition: *it.ammunition,
            last_input: *it.last_input,
            items: *it.items,
        };
        (actors(world), world.all().map(private).collect())
    }
}
