//! A small game with every kind of property, so that hostile bits can reach every decoder.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use bunchwire::config::ChannelDefinition;
use bunchwire::play::{
    Blend, Classes, ClientPlay, InputNumber, Inputs, Pawn, ServerPlay, Simulation, Step,
};
use bunchwire::replay::{Killcam, Playback};
use bunchwire::testkit::{Peer, Testbed};
use bunchwire::{
    Actor, ActorId, ClientEvent, ClientState, Dormancy, Envelope, Handle, Level, Net, Relevancy,
    Rpc, Schema, Setup, Viewpoint,
};

#[derive(Net, Clone, Default)]
enum Order {
    #[default]
    Wait,
    Follow(Option<ActorId>),
    Say(String),
}

#[derive(Actor, Blend, Clone, Default)]
#[net(rpcs(Ask, Answer, Inputs<u8>))]
struct Thing {
    #[net(position)]
    position: [f32; 3],
    #[net(angle, bits = 10)]
    yaw: f32,
    #[net(rotation, orientation, owner_writes)]
    rotation: [f32; 4],
    #[net(owner_writes)]
    lean: Option<f32>,
    #[net(range = -5..=100)]
    health: Option<i16>,
    target: Option<ActorId>,
    orders: Vec<Order>,
    stock: BTreeMap<u8, Vec<u8>>,
    last_input: InputNumber,
}

impl Pawn for Thing {
    type Input = u8;

    fn last_input(&mut self) -> &mut InputNumber {
        &mut self.last_input
    }
}

/// Every input that is not idle climbs, and is an action.
pub struct Climbing;

impl Simulation for Climbing {
    type Action = ();

    fn step_pawn(&mut self, step: &mut Step<'_>) -> Option<()> {
        step.with_pawn(|thing: &mut Thing, &input, _| (input > 0).then(|| thing.position[2] += 1.0))
    }
}

#[derive(Rpc)]
#[net(server, reliable)]
struct Ask(Vec<Order>, Option<ActorId>);

#[derive(Rpc)]
#[net(multicast, reliable)]
struct Answer(Order, f32);

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let level =
        Level::new("Yard").place("Gate", Thing::default()).place_dormant("Well", Thing::default());
    Schema::builder().actor::<Thing>().level(level).build().unwrap()
});

mod patched {
    use super::*;

    #[derive(Net)]
    enum Order {
        Say(#[net(max_len = 1)] String),
        Flee,
    }

    #[derive(Actor, Default)]
    #[net(rpcs(Answer))]
    struct Thing {
        #[net(max_len = 2)]
        orders: Vec<Order>,
        stock: BTreeMap<i8, Vec<u8>>,
        health: Option<u8>,
        #[net(rotation, bits = 6, owner_writes)]
        rotation: [f32; 4],
        target: Option<Handle<Thing>>,
        yaw: f64,
        #[net(position, step = 0.5, range = -8.0..=8.0)]
        position: [f32; 3],
        fuel: u8,
    }

    #[derive(Rpc)]
    #[net(multicast, reliable)]
    struct Answer(Order);

    pub static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
        let level =
            Level::new("Yard").place("Well", Thing::default()).place("Shed", Thing::default());
        Schema::builder().actor::<Thing>().level(level).build().unwrap()
    });
}

/// That of one of the game's two builds.
pub fn setup(envelope: Envelope, is_other_build: bool) -> Setup {
    let mut setup =
        Setup::new(Schema::clone(if is_other_build { &patched::SCHEMA } else { &SCHEMA }));
    let mut chat = ChannelDefinition::new("Chat");
    chat.client_open = true;
    setup.settings.channel_definitions.push(chat);
    (setup.settings.envelope, setup.settings.network_version) = (envelope, Some(1));
    setup
}

/// A server with a player whose traffic is tampered with, and a bystander.
pub struct Match {
    pub bed: Testbed,
    pub player: Peer,
    bystander: Peer,
    owned: Handle<Thing>,
    latest: Handle<Thing>,
    ticks: u8,
    server_play: ServerPlay,
    play: ClientPlay,
}

impl Match {
    /// Starts the match. `prepare` runs before the player connects.
    pub fn new(
        envelope: Envelope,
        is_other_build: bool,
        prepare: impl FnOnce(&mut Testbed, Peer),
    ) -> Self {
        let mut bed = Testbed::new(setup(envelope, false), 0).unwrap();
        bed.server.keep_for_killcams(Duration::from_millis(100));
        let bystander = bed.join("Bystander");
        let player = bed.add_client_with("Player", &setup(envelope, is_other_build)).unwrap();
        prepare(&mut bed, player);
        bed.open(player, "?PlayerName=Player");
        bed.run_until(|bed| bed[player].state() == ClientState::Joined);
        let (owned, id) = (bed.server.spawn(Thing::default()).unwrap(), bed.player(player));
        bed.server.possess(id, owned).unwrap();
        let latest = bed.server.spawn_sub_object(owned, Thing::default()).unwrap();
        bed.steps(2);
        let classes = Classes::new().pawn::<Thing>();
        let play = ClientPlay::new(match is_other_build {
            true => Classes::new().interpolated_class(&patched::SCHEMA, "Thing").unwrap(),
            false => classes.clone(),
        });
        let server_play = ServerPlay::new(classes);
        Self { bed, player, bystander, owned, latest, ticks: 0, server_play, play }
    }

    /// Plays one tick, in which both ends have something to say.
    pub fn step(&mut self) {
        self.ticks = self.ticks.wrapping_add(1);
        let (server, ticks) = (&mut self.bed.server, self.ticks);
        if ticks % 4 == 0 {
            _ = if ticks % 8 == 0 {
                server.tear_off(self.latest)
            } else {
                server.set_dormancy(self.latest, Dormancy::All)
            };
            self.latest = server.spawn(Thing::default()).unwrap();
        }
        if let Some(thing) = server.get_mut(self.owned) {
            (thing.position[0], thing.yaw, thing.target) =
                (ticks.into(), ticks.into(), Some(self.latest.id()));
            thing.orders.push(Order::Follow(thing.target));
            thing.stock.insert(ticks % 5, vec![ticks]);
        }
        _ = server.call(self.owned, Answer(Order::Say("hi".into()), 1.0));
        _ = self.bed[self.player].call(self.owned, Ask(vec![Order::Wait], Some(self.latest.id())));
        if ticks % 8 == 2 {
            let players = Vec::from_iter(self.bed.server.players().map(|player| player.id));
            if let [first, .., last] = players[..] {
                _ = self.bed.server.send_killcam(last, Killcam::of(first));
            }
        }
        self.play_frame();
        let client = &self.bed[self.player];
        client.actors().for_each(|actor| _ = (client.properties(actor), client.position(actor)));
    }

    fn play_frame(&mut self) {
        _ = self.play.set_input_value("Thing", self.ticks);
        _ = self.bed[self.player].write_value(self.owned, "rotation", [1, 0, 0, self.ticks]);
        self.bed.play(
            |server| {
                while let Some(event) = server.poll_event() {
                    self.server_play.on_event(server, &event);
                }
                server.apply_writes(|write| _ = write.change::<Thing>());
                for action in self.server_play.update(server, &mut Climbing) {
                    let past = self.server_play.rewind(&action.sight);
                    past.actors().for_each(|it| _ = (past.state(it), past.transform(it)));
                }
            },
            |peer, client| {
                while let Some(event) = client.poll_event() {
                    if let ClientEvent::Killcam(clip) = event {
                        let setup = Setup::new(client.schema().clone());
                        _ = clip.open().and_then(|replay| Playback::new(&setup, replay));
                    }
                }
                if peer == self.player {
                    self.play.update(client, &mut Climbing);
                }
            },
        );
    }

    /// Gives the actors relations and rules of every kind.
    pub fn entangle(&mut self) {
        let (player, server) = (self.bed.player(self.player), &mut self.bed.server);
        let [rider, follower] = [(); 2].map(|()| server.spawn(Thing::default()).unwrap());
        server.attach(rider, Some(self.owned.id())).unwrap();
        server.set_owner(follower, Some(rider.id())).unwrap();
        server.set_relevancy(follower, Relevancy::With(self.latest.id())).unwrap();
        server.set_hidden_from(rider, player, true).unwrap();
        server.set_dormancy(rider, Dormancy::For(vec![player])).unwrap();
        server.set_priority_for(follower, player, Some(2.0)).unwrap();
        server.set_update_frequency(follower, Some(5.0)).unwrap();
        server.set_viewpoint(player, Viewpoint::Actor(rider.id())).unwrap();
        server.set_groups(player, [1]).unwrap();
    }

    /// Whatever the player's link carried, the bystander must be none the worse.
    pub fn check_bystander(mut self) {
        self.bed.steps(3);
        let (server, bystander) = (&self.bed.server, &self.bed[self.bystander]);
        assert_eq!(bystander.state(), ClientState::Joined);
        assert_eq!(bystander.contains(self.owned), server.contains(self.owned));
        assert_eq!(bystander.position(self.owned), server.position(self.owned));
    }
}
