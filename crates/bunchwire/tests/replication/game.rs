//! The classes and helpers that all topics share, on top of the common game.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

pub use bunchwire::DespawnReason::{Destroyed, Relevancy as OutOfView, TearOff};
use bunchwire::schema::{Prop, SchemaBuilder};
pub use bunchwire::testkit::Direction::{ToClient, ToServer};
pub use bunchwire::testkit::{Conditions, Direction, Fate, Peer, Testbed};
pub use bunchwire::{
    Actor, ActorId, CallError, Client, ClientEvent, ClientState, Dormancy, EndReason, Handle,
    Level, Net, Relevancy, Role, Rpc, Schema, ServerEvent, Settings, Setup, Viewpoint, WorldError,
};

pub use crate::common::Life::{Despawned, Spawned};
pub use crate::common::{
    Crate, Download, Pawn, Poke, Shout, Tell, Upload, bed_from, client_calls, join, life_of,
    owned_crate, seconds, server_calls,
};

/// Beyond the cull distance of anything at the origin.
pub const FAR: f32 = 1000.0;

/// Has no position, so it is always relevant unless it is a sub-object.
#[derive(Actor, Clone, Debug, Default, PartialEq)]
#[net(rpcs(Poke, Tell, Shout, Aim, Flash, Point, Pick, Spend))]
pub struct Gadget {
    pub charge: u32,
}

#[derive(Actor, Clone, Debug, Default, PartialEq)]
pub struct Shelf {
    pub stock: BTreeMap<u32, u32>,
    pub links: Vec<Option<ActorId>>,
    pub blob: Vec<u8>,
    #[net(max_len = 8)]
    pub sign: String,
}

/// Has a property of each condition.
#[derive(Actor, Clone, Debug, Default, PartialEq)]
pub struct Chest {
    #[net(position)]
    pub position: [f32; 3],
    pub public: u32,
    #[net(initial_only)]
    pub initial: u32,
    #[net(owner_only)]
    pub owner: u32,
    #[net(skip_owner)]
    pub others: u32,
    #[net(autonomous_only)]
    pub autonomous: u32,
    #[net(simulated_only)]
    pub simulated: u32,
    #[net(custom)]
    pub custom: u32,
    #[net(per_player)]
    pub gold: u32,
    #[net(per_player)]
    pub loot: Vec<u32>,
    #[net(owner_only)]
    pub diary: String,
}

#[derive(Rpc, Debug, PartialEq)]
#[net(server)]
pub struct Aim(pub u32);

#[derive(Rpc, Debug, PartialEq)]
#[net(multicast)]
pub struct Flash(pub u32);

#[derive(Rpc, Debug, PartialEq)]
#[net(multicast, reliable)]
pub struct Point(pub Option<Handle<Crate>>);

#[derive(Rpc, Debug, PartialEq)]
#[net(server, reliable)]
pub struct Pick(pub Option<Handle<Crate>>);

#[derive(Rpc, Debug, PartialEq)]
#[net(server, reliable, validate = |spend| spend.0 > 0)]
pub struct Spend(pub i32);

pub fn schema() -> SchemaBuilder {
    let common = Schema::builder().actor::<Pawn>().actor::<Crate>();
    common.actor::<Gadget>().actor::<Shelf>().actor::<Chest>()
}

pub fn setup_of(schema: SchemaBuilder, configure: impl FnOnce(&mut Settings)) -> Setup {
    let mut setup = Setup::new(schema.build().unwrap());
    configure(&mut setup.settings);
    setup
}

pub fn bed_of(schema: SchemaBuilder) -> Testbed {
    bed_from(setup_of(schema, |_| {}))
}

pub fn bed_with(configure: impl FnOnce(&mut Settings)) -> Testbed {
    bed_from(setup_of(schema(), configure))
}

pub fn bed() -> Testbed {
    bed_of(schema())
}

/// A server on the map `Yard`, with the crates `Gate`, `Wall` and the dormant `Hatch`. `Cave` has `Rock`.
pub fn yard() -> Testbed {
    let solid = || Crate { health: 50, items: vec![1], ..Crate::default() };
    let yard = Level::new("Yard").place("Gate", solid()).place("Wall", solid());
    let cave = Level::new("Cave").place("Rock", solid());
    bed_of(schema().level(yard.place_dormant("Hatch", solid())).level(cave))
}

/// Joins one player, whose pawn is at the origin.
pub fn solo(mut bed: Testbed) -> (Testbed, Peer) {
    let ann = join(&mut bed, "Ann");
    (bed, ann)
}

/// Joins two.
pub fn duo(mut bed: Testbed) -> (Testbed, Peer, Peer) {
    let (ann, bob) = (join(&mut bed, "Ann"), join(&mut bed, "Bob"));
    bed.events(ann);
    (bed, ann, bob)
}

pub fn crate_at(x: f32) -> Crate {
    Crate { position: [x, 0.0, 0.0], ..Crate::default() }
}

/// Spawns an actor, and settles.
pub fn place<T: Actor>(bed: &mut Testbed, actor: T) -> Handle<T> {
    let actor = bed.server.spawn(actor).unwrap();
    bed.settle();
    actor
}

pub fn pawn_of(bed: &Testbed, peer: Peer) -> Handle<Pawn> {
    bed.server.handle(bed.server.pawn(bed.player(peer)).unwrap()).unwrap()
}

pub fn walk_to(bed: &mut Testbed, peer: Peer, x: f32) {
    let pawn = pawn_of(bed, peer);
    bed.server[pawn].position = [x, 0.0, 0.0];
}

pub fn give(bed: &mut Testbed, actor: impl Into<ActorId>, peer: Peer) {
    let controller = bed[peer].players()[0].controller;
    bed.server.set_owner(actor, Some(controller.id())).unwrap();
}

pub fn set_hidden_from(bed: &mut Testbed, actor: impl Into<ActorId>, peer: Peer, hidden: bool) {
    let player = bed.player(peer);
    bed.server.set_hidden_from(actor, player, hidden).unwrap();
}

/// The index of the actor's channel to a client, as the server has it.
pub fn channel_of(bed: &Testbed, peer: Peer, actor: impl Into<ActorId>) -> Option<u16> {
    let (actor, channels) = (Some(actor.into()), bed.server.channels(bed.player(peer)));
    channels.iter().find(|channel| channel.actor == actor).map(|channel| channel.index)
}

pub fn lossy(loss: f64) -> Conditions {
    Conditions::CLEAN.with_loss(loss)
}

pub fn laggy(one_way: f64) -> Conditions {
    Conditions::CLEAN.with_lag(seconds(one_way))
}

/// Loss, duplication, delay and reordering together.
pub fn rough() -> Conditions {
    laggy(0.03).with_loss(0.2).with_duplication(0.1).with_jitter(seconds(0.06))
}

/// Runs one tick in which all that goes one way meets `fate`, and checks that something did.
#[track_caller]
pub fn step_with_fate(bed: &mut Testbed, direction: Direction, fate: Fate) {
    let was_met = Rc::new(Cell::new(false));
    let flag = was_met.clone();
    bed.network.set_filter(move |packet| {
        let is_chosen = packet.direction == direction;
        // What goes to the server may be a bare acknowledgement.
        flag.set(flag.get() || is_chosen && (direction == ToServer || packet.has(|_| true)));
        if is_chosen { fate } else { Fate::Pass }
    });
    bed.step();
    bed.network.set_filter(|_| Fate::Pass);
    assert!(was_met.get(), "nothing went {direction:?} in this tick");
}

/// Runs `play` and settles, and returns the bits of bunch payload that went to a client meanwhile.
pub fn payload_bits(bed: &mut Testbed, peer: Peer, play: impl FnOnce(&mut Testbed)) -> usize {
    let total = Rc::new(Cell::new(0));
    let sum = total.clone();
    bed.network.set_filter(move |packet| {
        if (packet.peer, packet.direction) == (peer, ToClient) {
            let bunches = packet.bunches();
            // An empty bunch, such as a close, still says something.
            sum.set(sum.get() + bunches.iter().map(|it| it.bits.max(1)).sum::<usize>());
        }
        Fate::Pass
    });
    play(bed);
    bed.steps(10);
    bed.run_until(|bed| bed.server.is_settled());
    bed.settle();
    total.get()
}

/// Collects what `look` finds while each client event is being handled.
pub fn watch<T: 'static>(
    bed: &mut Testbed,
    mut look: impl FnMut(&mut Client, &ClientEvent) -> Option<T> + 'static,
) -> Rc<RefCell<Vec<T>>> {
    let found = Rc::new(RefCell::new(Vec::new()));
    let sink = found.clone();
    bed.on_client_event(move |_, client, event| sink.borrow_mut().extend(look(client, event)));
    found
}

/// Collects an actor's value as each event about it finds it.
pub fn watch_values<T: Actor + Clone>(bed: &mut Testbed, wanted: Handle<T>) -> Rc<RefCell<Vec<T>>> {
    watch(bed, move |client, event| {
        let actor = match event {
            ClientEvent::Spawned(actor) | ClientEvent::Despawned { actor, .. } => *actor,
            ClientEvent::Changed(change) => change.actor,
            _ => return None,
        };
        (actor == wanted).then(|| client[wanted].clone())
    })
}

/// How many of `events` report a change of this property.
pub fn changes_of<T>(events: &[ClientEvent], actor: Handle<T>, property: Prop<T>) -> usize {
    let is_wanted = |event: &&ClientEvent| match event {
        ClientEvent::Changed(change) => {
            change.actor == actor && change.properties >> property.index() & 1 == 1
        }
        _ => false,
    };
    events.iter().filter(is_wanted).count()
}

/// The reasons of the departures among the server's events so far.
pub fn departures(bed: &mut Testbed) -> Vec<(String, EndReason)> {
    let departure = |event| match event {
        ServerEvent::Left { name, ending, .. } => Some((name, ending.reason)),
        _ => None,
    };
    bed.server_events().into_iter().filter_map(departure).collect()
}

/// The warnings among them.
pub fn warnings(bed: &mut Testbed) -> Vec<String> {
    let warning = |event| if let ServerEvent::Warning(text) = event { Some(text) } else { None };
    bed.server_events().into_iter().filter_map(warning).collect()
}

/// Bytes with no runs that a patch could shorten.
pub fn noise(len: usize, seed: u32) -> Vec<u8> {
    let next = |state: &u32| Some(state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223));
    std::iter::successors(Some(seed), next).skip(1).take(len).map(|it| (it >> 24) as u8).collect()
}
