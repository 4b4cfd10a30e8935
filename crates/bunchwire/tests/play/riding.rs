//! Boarding, riding and leaving a car.

use bunchwire::Handle;
use bunchwire::testkit::{Direction, Fate, Packet, Peer};

use crate::yard::*;

/// What the car covers in a frame at full speed.
const CARS_STRIDE: f32 = DRIVE / 60.0;
const CIRCLING: Stick = Stick { push: [1.0, 1.0], fire: false };

struct Outing {
    game: Match<Yard>,
    car: Handle<Car>,
    driver: Peer,
    rider: Peer,
    /// It interpolates everything.
    watcher: Peer,
}

impl Outing {
    /// All stand beside a car at x = 500.
    fn new(seed: u64) -> Self {
        let mut game = Yard::start(ROUGH_LINK, seed);
        let car = game
            .bed
            .server
            .spawn(Car { position: [500.0, 0.0], heading: 1.0, ..Car::default() })
            .unwrap();
        let (driver, rider) =
            (game.join_at("Ann", [499.0, 1.0]), game.join_at("Bob", [500.0, -2.5]));
        let watcher = game.join_at("Cy", [490.0, 0.0]);
        game.screen(watcher).physics.predicts = |_, _| false;
        game.run(2.0);
        Self { game, car, driver, rider, watcher }
    }

    fn under_way(seed: u64, stick: Stick) -> Self {
        let mut it = Self::new(seed);
        it.game.seat(it.driver, it.car, DRIVERS_SEAT);
        it.game.seat(it.rider, it.car, BACK_SEAT);
        it.game.run(0.5);
        it.game.screen(it.driver).stick = stick;
        it.game.run(3.0);
        it
    }

    fn peers(&self) -> [Peer; 3] {
        [self.driver, self.rider, self.watcher]
    }

    /// How each of the three draws an actor while `act` happens and afterwards.
    fn watch(&mut self, actor: bunchwire::ActorId, act: impl FnOnce(&mut Self)) -> [Strides; 3] {
        let (mut strides, peers) = (<[Strides; 3]>::default(), self.peers());
        let mut note = |game: &mut Match<Yard>| {
            (0..3).for_each(|at| strides[at].note(game.drawn(peers[at], actor)))
        };
        self.game.run_with(0.1, &mut note);
        act(self);
        self.game.run_with(2.5, &mut note);
        strides
    }
}

#[test]
fn nothing_jumps_when_a_hero_boards_a_car_far_from_the_origin() {
    for seed in 0..5 {
        let mut it = Outing::new(seed);
        let hero = it.game.hero(it.rider);
        for strides in it.watch(hero.id(), |it| it.game.seat(it.rider, it.car, BACK_SEAT)) {
            // Its seat is a metre away.
            assert!(strides.longest() < 0.05, "{}", strides.longest());
        }
        let seat = flat(it.game.bed.server.transform(hero).unwrap());
        assert!(it.peers().iter().all(|&peer| distance(it.game.drawn(peer, hero), seat) < 0.001));
    }
}

#[test]
fn a_rider_is_on_its_seat_for_all_while_the_car_turns() {
    let mut it = Outing::under_way(1, CIRCLING);
    let (hero, car, peers) = (it.game.hero(it.rider), it.car, it.peers());
    let on_seat = |[x, y]: [f32; 2], heading: f32| {
        let (sin, cos) = heading.sin_cos();
        [x + cos * BACK_SEAT[0] - sin * BACK_SEAT[1], y + sin * BACK_SEAT[0] + cos * BACK_SEAT[1]]
    };
    it.game.run_with(8.0, |game| {
        let Car { position, heading, speed, .. } = game.bed.server[car];
        assert!(speed > 19.0);
        assert!(
            distance(flat(game.bed.server.transform(hero).unwrap()), on_seat(position, heading))
                < 0.001
        );
        for peer in peers {
            let drawn = game.screens[&peer].play.get::<Car>(car).unwrap();
            assert!(
                distance(game.drawn(peer, hero), on_seat(drawn.position, drawn.heading)) < 0.001
            );
            let sent = &game.bed[peer][car];
            assert!(
                distance(
                    flat(game.bed[peer].transform(hero).unwrap()),
                    on_seat(sent.position, sent.heading)
                ) < 0.001
            );
        }
    });
}

#[test]
fn shots_at_a_rider_hit_whether_the_shooter_interpolates_or_predicts_the_car() {
    for predicts in [false, true] {
        let mut it = Outing::under_way(2, CIRCLING);
        let (watcher, hero) = (it.watcher, it.game.hero(it.rider));
        if predicts {
            it.game.screen(watcher).physics.predicts = |_, it| !it.is_pawn;
        }
        it.game.run(3.0);
        it.game.screen(watcher).stick.fire = true;
        it.game.run(10.0);
        let misses = it.game.misses(watcher, hero.id());
        let hits = misses.iter().filter(|&&it| it < 0.03).count();
        println!(
            "predicted: {predicts}; {hits} of {} within 3 cm; median {}",
            misses.len(),
            misses[misses.len() / 2]
        );
        assert!(hits >= 290);
    }
}

#[test]
fn the_driver_keeps_its_body_and_the_car_answers_in_the_same_frame() {
    let mut it = Outing::under_way(3, IDLE);
    let (driver, hero) = (it.driver, it.game.hero(it.driver));
    let parked = it.game.drawn(driver, it.car);
    it.game.screen(driver).stick = CIRCLING;
    it.game.frame();
    assert!(distance(it.game.drawn(driver, it.car), parked) > 0.001);
    assert_eq!(
        (it.game.bed.server[it.car].speed, it.game.screens[&driver].play.pawn()),
        (0.0, Some(hero.id()))
    );

    let (before, mut strides, car) =
        (it.game.screens[&driver].play.corrections(), Strides::default(), it.car);
    it.game.run_with(30.0, |game| {
        game.screen(driver).stick.push[1] = game.bed.now().as_secs_f32().sin();
        strides.note(game.drawn(driver, car));
    });
    let corrections = it.game.screens[&driver].play.corrections() - before;
    println!(
        "{corrections} corrections in 900 steps; sharpest change {}",
        strides.sharpest_change()
    );
    assert!(corrections <= 10 && strides.sharpest_change() < CARS_STRIDE / 2.0);
}

#[test]
fn an_empty_car_rolls_on_and_passes_from_predicted_to_interpolated_without_a_jump() {
    for seed in 0..5 {
        let mut it = Outing::under_way(seed, RIGHT);
        let (driver, car) = (it.driver, it.car);
        it.game.screen(driver).physics.predicts =
            |client, it| client.attached_to(it.pawn) == Some(it.actor);
        let (hero, left_at) = (it.game.hero(driver), it.game.bed.server[car].position);
        let all = it.watch(car.id(), |it| {
            it.game.bed.server.attach(hero, None).unwrap();
            it.game.bed.server[car].controls = [0.0; 2];
        });
        assert!(it.game.screens[&driver].play.predicted(car).is_none());
        assert!(distance(it.game.bed.server[car].position, left_at) > 30.0);
        for strides in all {
            assert!(strides.sharpest_change() < CARS_STRIDE, "{}", strides.sharpest_change());
        }
        assert!(distance(it.game.drawn(driver, car), it.game.drawn(it.watcher, car)) < 1.5);
    }
}

#[test]
fn a_rider_who_leaves_a_moving_car_does_not_jump_for_anyone() {
    for seed in 0..5 {
        let mut it = Outing::under_way(seed, CIRCLING);
        let hero = it.game.hero(it.rider);
        for strides in it.watch(hero.id(), |it| it.game.bed.server.attach(hero, None).unwrap()) {
            assert!(strides.longest() < 2.0 * CARS_STRIDE, "{}", strides.longest());
        }
        let place = it.game.bed.server[hero].position;
        assert!(it.peers().iter().all(|&peer| distance(it.game.drawn(peer, hero), place) < 0.01));
    }
}

#[test]
fn a_rider_who_is_teleported_out_of_a_car_is_never_drawn_on_the_way() {
    let mut it = Outing::under_way(1, RIGHT);
    let hero = it.game.hero(it.rider);
    let all = it.watch(hero.id(), |it| {
        it.game.bed.server.attach(hero, None).unwrap();
        (it.game.bed.server[hero].position, it.game.bed.server[hero].teleports) = ([0.0; 2], 2);
    });
    for strides in all {
        assert_eq!(strides.all.iter().filter(|&&it| it > 2.0).count(), 1);
    }
}

#[test]
fn riders_of_a_car_that_is_destroyed_stay_where_they_were_drawn() {
    let mut it = Outing::under_way(1, RIGHT);
    let hero = it.game.hero(it.rider);
    for strides in it.watch(hero.id(), |it| _ = it.game.bed.server.destroy(it.car)) {
        assert!(strides.longest() < 2.0 * CARS_STRIDE, "{}", strides.longest());
    }
}

#[test]
fn a_rider_stays_in_its_place_if_its_car_ends_before_the_news_that_it_has_left() {
    let mut it = Outing::new(1);
    let (hero, peers) = (it.game.hero(it.rider), it.peers());
    it.game.seat(it.rider, it.car, BACK_SEAT);
    it.game.run(2.0);
    let place = it.game.drawn(it.watcher, hero);

    let mut was_stranded = false;
    it.game.bed.network.set_filter(|packet| match packet.direction {
        Direction::ToClient if !packet.has(|it| it.close.is_some()) => Fate::Drop,
        _ => Fate::Pass,
    });
    it.game.bed.server.attach(hero, None).unwrap();
    it.game.run(0.05);
    it.game.bed.server.destroy(it.car);
    let mut check = |game: &mut Match<Yard>| {
        let client = &game.bed[it.watcher];
        was_stranded |= !client.contains(it.car) && client.attached_to(hero).is_some();
        for drawn in peers.map(|peer| game.screens[&peer].play.transform(hero).map(flat)) {
            assert!(drawn.is_some_and(|it| distance(it, place) < 0.01), "{drawn:?}");
        }
    };
    it.game.run_with(0.3, &mut check);
    it.game.bed.network.heal();
    it.game.run_with(1.0, &mut check);
    assert!(was_stranded);
}

#[test]
fn a_short_ride_on_a_car_whose_spawn_is_lost_is_skipped() {
    let mut it = Outing::new(1);
    let (hero, peers) = (it.game.hero(it.rider), it.peers());
    let place = it.game.drawn(it.watcher, hero);
    let is_spawn = |packet: &Packet<'_>| packet.has(|it| it.open);
    it.game.bed.network.set_filter(move |it| if is_spawn(it) { Fate::Hold } else { Fate::Pass });
    let parked = Car { position: [500.0, 30.0], heading: 1.0, ..Car::default() };
    let car = it.game.bed.server.spawn(parked).unwrap();
    it.game.run(0.05);

    let mut was_stranded = false;
    let mut check = |game: &mut Match<Yard>| {
        was_stranded |= game.bed[it.watcher].attached_to(hero).is_some();
        for peer in peers.into_iter().filter(|&it| game.bed[it].attached_to(hero).is_none()) {
            let play = &game.screens[&peer].play;
            let drawn =
                [play.get::<Hero>(hero).map(|it| it.position), play.transform(hero).map(flat)];
            assert!(
                drawn.iter().all(|it| it.is_some_and(|it| distance(it, place) < 0.01)),
                "{drawn:?}"
            );
        }
    };
    it.game.bed.server.attach(hero, Some(car.id())).unwrap();
    it.game.run_with(0.1, &mut check);
    it.game.bed.server.attach(hero, None).unwrap();
    it.game.run_with(1.0, &mut check);
    assert!(was_stranded);
}

#[test]
fn a_predicted_car_leaves_and_enters_the_view_together_with_its_rider() {
    let mut it = Outing::under_way(1, RIGHT);
    let (watcher, car, hero) = (it.watcher, it.car, it.game.hero(it.rider));
    it.game.screen(watcher).physics.predicts = |_, it| !it.is_pawn;
    it.game.bed.network.set_all(SLOW_LINK);
    it.game.run(2.0);
    let player = it.game.bed.player(watcher);
    for is_hidden in [true, false] {
        for actor in [car.id(), hero.id()] {
            it.game.bed.server.set_hidden_from(actor, player, is_hidden).unwrap();
        }
        let mut strides = Strides::default();
        it.game.run_with(1.0, |game| {
            let play = &game.screens[&watcher].play;
            assert_eq!(play.state(car).is_some(), play.state(hero).is_some());
            play.transform(hero).into_iter().for_each(|it| strides.note(flat(it)));
        });
        assert!(strides.longest() < 2.0 * CARS_STRIDE, "{}", strides.longest());
        assert_eq!(it.game.screens[&watcher].play.state(car).is_none(), is_hidden);
    }
}

#[test]
fn a_rider_can_be_hit_in_the_tick_in_which_its_car_is_destroyed() {
    let mut it = Outing::under_way(1, CIRCLING);
    let hero = it.game.hero(it.rider);
    it.game.screen(it.watcher).stick.fire = true;
    it.game.run(0.5);
    it.game.bed.server.destroy(it.car);
    it.game.run(1.0);
    let misses = it.game.misses(it.watcher, hero.id());
    assert!(misses[misses.len() - 1] < 0.7, "{misses:?}");
}
