//! A small game, and ways to look at its events, for the tests that play it.
#![allow(dead_code, reason = "each test target uses a part")]

use std::time::Duration;

use bunchwire::testkit::{Peer, Testbed};
use bunchwire::{
    Actor, ActorId, Call, ClientEvent, DespawnReason, Handle, Rpc, Schema, Server, ServerEvent,
    Settings, Setup,
};

#[derive(Actor, Clone, Debug, Default, PartialEq)]
#[net(cull_distance = 150.0, priority = 3.0, rpcs(Poke, Tell, Shout))]
pub struct Pawn {
    #[net(position, step = 0.01, range = -4000.0..=4000.0)]
    pub position: [f32; 3],
    pub health: u16,
}

#[derive(Actor, Clone, Debug, Default, PartialEq)]
#[net(cull_distance = 150.0, rpcs(Poke, Tell, Shout, Upload, Download))]
pub struct Crate {
    #[net(position, step = 0.01, range = -4000.0..=4000.0)]
    pub position: [f32; 3],
    pub health: u16,
    pub armour: u16,
    pub label: String,
    pub items: Vec<i32>,
    pub target: Option<ActorId>,
    #[net(owner_only)]
    pub code: u32,
    #[net(owner_only)]
    pub secret: String,
}

#[derive(Rpc, Debug, PartialEq)]
#[net(server, reliable)]
pub struct Poke(pub u32);

#[derive(Rpc, Debug, PartialEq)]
#[net(client, reliable)]
pub struct Tell(pub u32);

#[derive(Rpc, Debug, PartialEq)]
#[net(multicast, reliable)]
pub struct Shout(pub u32);

#[derive(Rpc, Debug, PartialEq)]
#[net(server, reliable)]
pub struct Upload(pub Vec<u8>);

#[derive(Rpc, Debug, PartialEq)]
#[net(client, reliable)]
pub struct Download(pub Vec<u8>);

pub fn setup(configure: impl FnOnce(&mut Settings)) -> Setup {
    let mut setup = Setup::new(Schema::builder().actor::<Pawn>().actor::<Crate>().build().unwrap());
    configure(&mut setup.settings);
    setup
}

/// Gives each new player a pawn at the origin, and no second one.
pub fn give_pawns(server: &mut Server, event: &ServerEvent) {
    if let &ServerEvent::Joined { player, resumed: false, .. } = event {
        let pawn = server.spawn(Pawn { health: 100, ..Pawn::default() }).unwrap();
        server.possess(player, pawn).unwrap();
    }
}

pub fn bed_from(setup: Setup) -> Testbed {
    let mut bed = Testbed::new(setup, 1).unwrap();
    bed.on_server_event(give_pawns);
    bed
}

pub fn bed_with(configure: impl FnOnce(&mut Settings)) -> Testbed {
    bed_from(setup(configure))
}

pub fn bed() -> Testbed {
    bed_with(|_| {})
}

/// Joins a player, lets everything settle, and forgets the events so far.
pub fn join(bed: &mut Testbed, name: &str) -> Peer {
    let peer = bed.join(name);
    bed.settle();
    bed.events(peer);
    bed.server_events();
    peer
}

/// Spawns a crate that the client's player owns.
pub fn owned_crate(bed: &mut Testbed, peer: Peer) -> Handle<Crate> {
    let (actor, controller) =
        (bed.server.spawn(Crate::default()).unwrap(), bed[peer].players()[0].controller);
    bed.server.set_owner(actor, Some(controller.id())).unwrap();
    actor
}

pub fn seconds(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}

#[derive(Debug, PartialEq)]
pub enum Life {
    Spawned,
    Despawned(DespawnReason),
}

/// The spawns and despawns of one actor among `events`.
pub fn life_of(events: &[ClientEvent], wanted: impl Into<ActorId>) -> Vec<Life> {
    let wanted = wanted.into();
    let step = |event: &ClientEvent| match *event {
        ClientEvent::Spawned(actor) if actor == wanted => Some(Life::Spawned),
        ClientEvent::Despawned { actor, reason, .. } if actor == wanted => {
            Some(Life::Despawned(reason))
        }
        _ => None,
    };
    events.iter().filter_map(step).collect()
}

fn typed<R: Rpc>(call: &Call) -> Option<(ActorId, R)> {
    Some((call.actor(), call.get()?))
}

/// The calls of `R` among a client's events.
pub fn client_calls<R: Rpc>(events: &[ClientEvent]) -> Vec<(ActorId, R)> {
    events
        .iter()
        .filter_map(|event| if let ClientEvent::Rpc(call) = event { typed(call) } else { None })
        .collect()
}

/// The calls of `R` among the server's events.
pub fn server_calls<R: Rpc>(events: &[ServerEvent]) -> Vec<(ActorId, R)> {
    events
        .iter()
        .filter_map(
            |event| if let ServerEvent::Rpc { call, .. } = event { typed(call) } else { None },
        )
        .collect()
}
