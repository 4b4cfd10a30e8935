//! The sample game's rules, played in a test bed.

use std::time::Duration;

use bunchwire::testkit::{Peer, Testbed};
use bunchwire::{ClientState, Handle, Settings};
use bunchwire_sample::{Character, Game, GameState, Move, Pickup};

struct Play {
    bed: Testbed,
    game: Game,
    ann: Peer,
}

impl Play {
    fn new(configure: impl FnOnce(&mut Settings)) -> Self {
        let mut setup = bunchwire_sample::setup();
        configure(&mut setup.settings);
        let mut bed = Testbed::new(setup, 1).unwrap();
        let (game, ann) = (Game::new(&mut bed.server, 1).unwrap(), bed.add_client("Ann"));
        bed.open(ann, "?PlayerName=Ann");
        let mut play = Self { bed, game, ann };
        play.run(30);
        play
    }

    fn run(&mut self, ticks: usize) {
        for _ in 0..ticks {
            self.bed.step();
            for event in self.bed.server_events() {
                self.game.on_event(&mut self.bed.server, &event).unwrap();
            }
            self.game.tick(&mut self.bed.server).unwrap();
        }
    }

    fn pawn(&self) -> Handle<Character> {
        self.bed.server.handle(self.bed[self.ann].pawn().unwrap()).unwrap()
    }

    /// How far along x Ann gets with a second of this input, called so many times a tick.
    fn distance_walked(&mut self, input: Move, calls: usize) -> f32 {
        let (pawn, ann) = (self.pawn(), self.ann);
        let start = self.bed.server[pawn].position[0];
        for _ in 0..30 {
            (0..calls).for_each(|_| self.bed[ann].call(pawn, input).unwrap());
            self.run(1);
        }
        self.run(90);
        self.bed.server[pawn].position[0] - start
    }
}

#[test]
fn a_character_walks_at_the_servers_speed_and_stops_when_the_input_does() {
    let mut play = Play::new(|_| {});
    let forward = Move { x: 1.0, y: 0.0 };
    assert_eq!(play.distance_walked(forward, 0), 0.0);
    for calls in [1, 10] {
        let distance = play.distance_walked(forward, calls);
        assert!((6.0..8.0).contains(&distance), "{calls} calls a tick went {distance} m");
    }
}

#[test]
fn an_input_that_no_stick_can_give_moves_nothing_and_ends_the_connection() {
    let mut play = Play::new(|_| {});
    let (pawn, ann) = (play.pawn(), play.ann);
    let start = play.bed.server[pawn].position;
    play.bed[ann].call(pawn, Move { x: 1.0, y: 1.0 }).unwrap();
    play.run(30);
    assert_eq!(play.bed.server[pawn].position, start);
    assert_eq!(play.bed[ann].state(), ClientState::Idle);
}

#[test]
fn bots_collect_pickups_and_a_match_survives_the_loss_of_any_actor() {
    let mut play = Play::new(|_| {});
    play.game.start_match(&mut play.bed.server).unwrap();
    let pickups = play.bed.server.iter::<Pickup>().count();
    play.run(900);
    let server = &play.bed.server;
    let leader = server.iter::<GameState>().next().unwrap().1.leader.unwrap();
    assert_eq!(
        server.iter::<Character>().map(|(_, it)| it.score).max(),
        Some(server[leader].score)
    );
    assert_eq!(server.iter::<Pickup>().count(), pickups);

    for actor in server.actors().collect::<Vec<_>>() {
        play.bed.server.destroy(actor);
        play.run(2);
    }
    assert_eq!(play.bed.server.iter::<Character>().count(), 0);
}

#[test]
fn the_games_driver_shows_the_leader_at_any_distance() {
    let mut play = Play::new(|settings| {
        settings.replication_driver_class_name = "/Script/ALSV.BaseReplicationGraph".into();
        settings.relevant_timeout = Duration::ZERO;
    });
    let state = play.bed.server.iter::<GameState>().next().unwrap().0;
    let far = Character { position: [1000.0, 0.0, 0.0], ..Character::default() };
    let far = play.bed.server.spawn(far).unwrap();
    for leader in [None, Some(far), None] {
        play.bed.server[state].leader = leader;
        play.run(10);
        assert_eq!(play.bed[play.ann].contains(far), leader.is_some());
    }
}

#[test]
fn the_games_connection_type_waits_longer_for_a_client_that_is_loading() {
    for (class, is_patient) in [("", false), ("/Script/ALSV.BaseConnection", true)] {
        let mut play = Play::new(|settings| {
            settings.net_connection_class_name = class.into();
            settings.initial_connect_timeout = Duration::from_secs(2);
        });
        let slow = play.bed.add_client_with("Bob", &bunchwire_sample::setup()).unwrap();
        play.bed[slow].set_manual_loading(true);
        play.bed.open(slow, "?PlayerName=Bob");
        play.run(5 * 30);
        assert_eq!(play.bed[slow].state() == ClientState::Loading, is_patient);
        play.run(10 * 30);
        assert_eq!(play.bed[slow].state(), ClientState::Idle);
    }
}
