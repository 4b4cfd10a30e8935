//! The sample game's rules, played in a test bed.

use std::collections::BTreeMap;
use std::time::Duration;

use bunchwire::testkit::{Conditions, Peer, Testbed};
use bunchwire::{ClientState, Handle, Settings};
use bunchwire_sample::*;
use serde_json::json;

/// 150 ms there and back, and 5% loss each way.
const BAD_LINK: Conditions = Conditions::CLEAN.with_loss(0.05).with_lag(Duration::from_millis(75));

#[derive(Default)]
struct Screen {
    view: View,
    controls: Controls,
    picture: Picture,
    effects: Vec<Effect>,
}

struct Play {
    bed: Testbed,
    game: Game,
    seats: BTreeMap<Peer, Screen>,
    ann: Peer,
}

impl Play {
    fn new(configure: impl FnOnce(&mut Settings)) -> Self {
        let mut setup = bunchwire_sample::setup();
        configure(&mut setup.settings);
        let mut bed = Testbed::new(setup, 1).unwrap();
        let (game, ann) = (Game::new(&mut bed.server, 1).unwrap(), bed.add_client("Ann"));
        bed.open(ann, "?PlayerName=Ann");
        let mut play = Self { bed, game, seats: [(ann, Screen::default())].into(), ann };
        play.run(30);
        play
    }

    /// Ann at the origin and Bob at `place`, both on a bad link.
    fn duel(place: [f32; 3]) -> (Self, Peer, Peer) {
        let mut play = Self::new(|_| {});
        let (ann, bob) = (play.ann, play.bed.add_client("Bob"));
        play.bed.open(bob, "?PlayerName=Bob");
        play.seats.insert(bob, Screen::default());
        play.run(30);
        (play.character(ann).position, play.character(bob).position) = ([0.0; 3], place);
        play.bed.network.set_all(BAD_LINK);
        play.run(90);
        (play, ann, bob)
    }

    fn run(&mut self, ticks: usize) {
        for _ in 0..ticks {
            self.bed.play(
                |server| {
                    while let Some(event) = server.poll_event() {
                        self.game.on_event(server, &event).unwrap();
                    }
                    self.game.tick(server).unwrap();
                },
                |peer, client| {
                    let seat = self.seats.entry(peer).or_default();
                    while let Some(event) = client.poll_event() {
                        seat.view.on_event(client, &event);
                    }
                    seat.picture = seat.view.frame(client, seat.controls);
                    seat.effects.append(&mut seat.picture.effects);
                },
            );
        }
    }

    fn seat(&mut self, peer: Peer) -> &mut Screen {
        self.seats.get_mut(&peer).unwrap()
    }

    fn pawn(&self, peer: Peer) -> Handle<Character> {
        self.bed.server.handle(self.bed[peer].pawn().unwrap()).unwrap()
    }

    fn character(&mut self, peer: Peer) -> &mut Character {
        let pawn = self.pawn(peer);
        &mut self.bed.server[pawn]
    }

    /// Presses the key for one frame, and waits for the outcome.
    fn press_board(&mut self, peer: Peer) {
        self.seat(peer).controls.board = true;
        self.run(1);
        self.seat(peer).controls.board = false;
        self.run(45);
    }

    /// How `viewer` draws the character of the player `name`.
    fn figure(&self, viewer: Peer, name: &str) -> &Figure {
        self.seats[&viewer].picture.figures.iter().find(|it| it.name == name).unwrap()
    }

    fn count(&self, peer: Peer, is_wanted: impl Fn(&Effect) -> bool) -> usize {
        self.seats[&peer].effects.iter().filter(|it| is_wanted(it)).count()
    }
}

fn length([x, y, ..]: [f32; 3]) -> f32 {
    x.hypot(y)
}

#[test]
fn a_character_starts_near_the_origin_and_stands_wherever_it_is_put() {
    let mut play = Play::new(|_| {});
    assert!(length(play.character(play.ann).position) < 10.0);
    let [x, y] = PILLARS[0].centre;
    for place in [[x + 1.0, y, 0.0], [3999.0, -3999.0, 12.5]] {
        (play.character(play.ann).position, play.character(play.ann).health) = (place, 0);
        play.run(150);
        assert!(play.bed.server.is_settled());
        assert_eq!(play.character(play.ann).position, place);
    }
}

#[test]
fn a_player_runs_at_once_and_slides_round_a_pillar_and_along_the_rim_with_no_correction() {
    let (mut play, ann, _) = Play::duel([0.0, -20.0, 0.0]);
    let corrections = play.seat(ann).picture.corrections;
    play.seat(ann).controls = Controls { walk: [1.0, 0.8], aim: 2.0, ..Controls::default() };
    play.run(2);
    assert!(play.figure(ann, "Ann").position[0] > 0.1);
    let mut least_gap = f32::MAX;
    for _ in 0..20 * 30 {
        play.run(1);
        let ([x, y, _], Pillar { centre, radius }) = (play.character(ann).position, PILLARS[0]);
        least_gap =
            least_gap.min(length([x - centre[0], y - centre[1], 0.0]) - radius - BODY_RADIUS);
    }
    assert!(least_gap.abs() < 0.01, "{least_gap}");
    assert!((length(play.character(ann).position) - ARENA_RADIUS + BODY_RADIUS).abs() < 0.01);
    assert_eq!(play.seat(ann).picture.corrections, corrections);
}

#[test]
fn a_diagonal_that_no_stick_can_give_is_no_faster() {
    let mut play = Play::new(|_| {});
    let (ann, pawn) = (play.ann, play.pawn(play.ann));
    play.character(ann).position = [0.0; 3];
    let input = json!({ "walk": [1, 1], "aim": null, "trigger": null, "board": false });
    let step = json!({ "view": 0, "input": input, "action": null });
    play.bed[ann].call_named(pawn, "Inputs", &[1.into(), vec![step; 10].into()]).unwrap();
    play.run(30);
    assert!((length(play.character(ann).position) - SPEED / 3.0).abs() < 0.1);
}

#[test]
fn every_beam_aimed_at_what_the_player_saw_hits_a_running_target() {
    let (mut play, ann, bob) = Play::duel([12.0, -9.0, 0.0]);
    let (target, mut off_target) = (play.pawn(bob), 0);
    play.character(bob).health = 60_000;
    for tick in 0..900 {
        play.seat(bob).controls.walk = [0.0, if tick / 30 % 2 == 0 { 1.0 } else { -1.0 }];
        let [x, y] = play.figure(ann, "Bob").position;
        play.seat(ann).controls = Controls { aim: y.atan2(x), fire: true, ..Controls::default() };
        off_target += usize::from((play.bed.server[target].position[1] - y).abs() > BODY_RADIUS);
        play.run(1);
    }
    play.seat(ann).controls.fire = false;
    play.run(60);
    let beams = play.count(ann, |it| matches!(it, Effect::Beam { is_mine: true, .. }));
    println!("{beams} beams");
    assert!(
        beams > 100 && off_target > 600,
        "{beams} beams; the picture lagged {off_target} times"
    );
    assert_eq!(usize::from(60_000 - play.character(bob).health), 20 * beams);
    assert!(play.count(ann, |it| matches!(it, Effect::Hit { is_mine: true, .. })) > beams * 8 / 10);
    assert!(
        play.count(bob, |it| matches!(it, Effect::Beam { is_mine: false, .. })) > beams * 8 / 10
    );
}

/// Ann drives a car, and Bob is its passenger.
fn outing() -> (Play, [Peer; 2], Handle<Car>) {
    let (mut play, ann, bob) = Play::duel([0.0, -4.0, 0.0]);
    let car = play.bed.server.spawn(Car { position: [0.0, 3.0], ..Car::default() }).unwrap();
    play.run(30);
    for (peer, seat) in [(ann, Seat::Driver), (bob, Seat::Passenger)] {
        assert_eq!(play.seat(peer).picture.door, Some(Door::In));
        play.press_board(peer);
        assert_eq!(
            (play.character(peer).seat, play.seat(peer).picture.door),
            (Some(seat), Some(Door::Out))
        );
    }
    (play, [ann, bob], car)
}

#[test]
fn a_driver_takes_a_passenger_round_and_the_car_rolls_on_without_them() {
    let (mut play, [ann, bob], car) = outing();
    let corrections = play.seat(ann).picture.corrections;
    for tick in 0..300 {
        let (y, x) = (tick as f32 / 15.0).sin_cos();
        (play.seat(ann).controls.walk, play.seat(bob).controls.walk) = ([x, y], [-1.0, 0.0]);
        play.run(1);
        for viewer in [ann, bob] {
            let (Prop { position: [x, y], heading, .. }, drawn) =
                (play.seats[&viewer].picture.cars[0], play.figure(viewer, "Bob").position);
            assert!(
                length([
                    drawn[0] - x + 2.0 * heading.cos(),
                    drawn[1] - y + 2.0 * heading.sin(),
                    0.0
                ]) < 0.01
            );
        }
    }
    assert!(play.bed.server[car].speed > CAR_SPEED * 0.9);
    assert!(play.seat(ann).picture.corrections - corrections < 10);

    play.press_board(ann);
    assert!(play.character(ann).seat.is_none() && play.bed.server[car].speed > 1.0);
    play.run(150);
    assert_eq!(
        (play.bed.server[car].speed, play.character(bob).seat),
        (0.0, Some(Seat::Passenger))
    );
}

#[test]
fn a_passenger_is_shot_where_it_is_drawn_and_falls_out() {
    let (mut play, [ann, bob], car) = outing();
    play.press_board(ann);
    play.bed.server[car].position = [-5.0, 30.0];
    play.character(ann).position = [-5.0, 0.0, 0.0];
    play.run(60);
    play.seat(ann).controls =
        Controls { aim: 30_f32.atan2(-2.0), fire: true, ..Controls::default() };
    play.run(60);
    let Character { position, down, seat, .. } = *play.character(bob);
    assert_eq!((position, down > 0, seat), ([-7.0, 30.0, 0.0], true, None));
}

#[test]
fn the_ball_is_kicked_at_once_and_bounces_off_a_pillar() {
    let (mut play, ann, _) = Play::duel([0.0, -20.0, 0.0]);
    let [x, y] = PILLARS[0].centre.map(|it| it / length([22.0, 18.0, 0.0]));
    let ball =
        play.bed.server.spawn(Ball { position: [3.7 * x, 3.7 * y], ..Ball::default() }).unwrap();
    play.run(60);
    play.seat(ann).controls.walk = [x, y];
    play.run(2);
    play.seat(ann).controls.walk = [0.0; 2];
    assert!(play.seat(ann).picture.balls[0].position[0] > 3.8 * x);
    assert_eq!(play.bed.server[ball].velocity, [0.0; 2]);
    play.run(40);
    assert!(play.bed.server[ball].velocity[0] < -1.0);
}

#[test]
fn a_pillar_stops_a_beam() {
    let [x, y] = PILLARS[0].centre;
    let (mut play, ann, bob) = Play::duel([x * 1.4, y * 1.4, 0.0]);
    play.seat(ann).controls = Controls { aim: y.atan2(x), fire: true, ..Controls::default() };
    play.run(60);
    assert!(play.count(bob, |it| matches!(it, Effect::Beam { to, .. } if to[0] < x)) > 3);
    assert_eq!(play.character(bob).health, FULL_HEALTH);
}

#[test]
fn a_rocket_flies_from_the_frame_that_launches_it_and_is_drawn_once() {
    let (mut play, ann, bob) = Play::duel([50.0, 0.0, 0.0]);
    play.seat(ann).controls.launch = true;
    play.run(1);
    play.seat(ann).controls.launch = false;
    assert!(play.seat(ann).picture.rockets[0].is_mine);
    assert_eq!(play.bed.server.iter::<Rocket>().count(), 0);
    let (mut furthest, mut seen_by_bob) = (0.0, 0);
    for _ in 0..60 {
        play.run(1);
        seen_by_bob += play.seat(bob).picture.rockets.len();
        let rockets = &play.seat(ann).picture.rockets;
        assert!(rockets.len() <= 1 && rockets.iter().all(|it| it.position[0] > furthest));
        furthest = rockets.first().map_or(furthest, |it| it.position[0]);
    }
    assert!(furthest > 45.0 && seen_by_bob > 15, "{furthest}, {seen_by_bob}");
    assert_eq!(play.character(bob).health, FULL_HEALTH / 2);
    assert_eq!(
        [ann, bob].map(|it| play.count(it, |it| matches!(it, Effect::Burst { .. }))),
        [1, 1]
    );
}

#[test]
fn a_killed_player_respawns_elsewhere_by_a_teleport_and_the_kill_is_scored() {
    let (mut play, ann, bob) = Play::duel([10.0, 0.0, 0.0]);
    play.seat(ann).controls.fire = true;
    while play.figure(bob, "Bob").respawn_in == 0 {
        play.run(1);
    }
    play.seat(ann).controls.fire = false;
    assert_eq!(play.figure(bob, "Bob").respawn_in, 3);
    let mut places = Vec::new();
    for _ in 0..150 {
        play.run(1);
        places.extend([ann, bob].map(|viewer| play.figure(viewer, "Bob").position));
    }
    let Character { position: [x, y, _], health, teleports, .. } = *play.character(bob);
    assert_eq!((health, teleports, play.figure(ann, "Bob").position), (FULL_HEALTH, 1, [x, y]));
    let is_at = |a: [f32; 2], b: [f32; 2]| length([a[0] - b[0], a[1] - b[1], 0.0]) < 0.01;
    assert!(places.iter().all(|&it| is_at(it, [10.0, 0.0]) != is_at(it, [x, y])));

    let characters = ["Ann", "Bob"].map(|name| play.figure(ann, name).id.guid());
    let kill = Effect::Kill { killer: "Ann".into(), victim: "Bob".into(), characters };
    assert_eq!(play.count(bob, |it| *it == kill), 1);
    let scores =
        play.seat(bob).picture.scores.iter().map(|(_, it)| (&*it.name, it.points, it.deaths));
    assert_eq!(Vec::from_iter(scores), [("Ann", 5, 0), ("Bob", 0, 1)]);
}

#[test]
fn the_scoreboard_keeps_a_players_line_while_away_and_drops_it_after_a_kick() {
    let (mut play, ann, bob) = Play::duel([10.0, 0.0, 0.0]);
    let lines = |play: &mut Play| {
        play.run(120);
        Vec::from_iter(play.seat(ann).picture.scores.iter().map(|(_, it)| it.is_connected))
    };
    play.bed[bob].disconnect();
    assert_eq!(lines(&mut play), [true, false]);
    play.bed[bob].reconnect().unwrap();
    assert_eq!(lines(&mut play), [true, true]);
    let player = play.bed.player(bob);
    play.bed.server.kick(player, "").unwrap();
    assert_eq!(lines(&mut play), [true]);
}

#[test]
fn pickups_give_a_point_or_health_and_come_back_elsewhere() {
    let mut play = Play::new(|_| {});
    play.game.start_match(&mut play.bed.server).unwrap();
    let (ann, pawn) = (play.ann, play.pawn(play.ann));
    let pickups = play.bed.server.iter::<Pickup>().count();
    for kind in [PickupKind::Point, PickupKind::Health] {
        let far = |it: &Pickup| it.kind == kind && length(it.position) > 150.0;
        let (pickup, value) = play.bed.server.iter().find(|(_, it)| far(it)).unwrap();
        (play.bed.server[pawn].position, play.bed.server[pawn].health) = (value.position, 1);
        play.run(5);
        assert!(!play.bed.server.contains(pickup));
        assert_eq!(play.character(ann).health == FULL_HEALTH, kind == PickupKind::Health);
    }
    assert!(play.seat(ann).picture.scores.iter().any(|(_, it)| it.name == "Ann" && it.points == 1));
    assert_eq!(play.bed.server.iter::<Pickup>().count(), pickups);
}

#[test]
fn bots_fight_and_collect_and_a_match_survives_the_loss_of_any_actor() {
    let mut play = Play::new(|_| {});
    play.game.start_match(&mut play.bed.server).unwrap();
    play.run(60 * 30);
    let ann = play.ann;
    let scores = play.seat(ann).picture.scores.clone();
    assert!(scores.iter().filter(|(_, it)| it.is_bot).all(|(_, it)| it.points + it.deaths > 0));
    assert!(play.count(ann, |it| matches!(it, Effect::Kill { .. })) > 5);
    assert!(play.count(ann, |it| matches!(it, Effect::Taken { .. })) > 5);
    let state = play.bed.server.iter::<GameState>().next().unwrap().1;
    let most = state.scores.values().map(|it| it.points).max();
    assert_eq!(Some(state.scores[&state.leader.unwrap().id().guid()].points), most);

    for actor in play.bed.server.actors().collect::<Vec<_>>() {
        _ = play.bed.server.tear_off(actor);
        play.run(2);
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
