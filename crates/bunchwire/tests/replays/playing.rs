//! The playhead, calls, and how a replay is drawn.

use std::time::Duration;

use bunchwire::play::{Blend, Classes, ClientPlay, Simulation, Step};

use crate::support::*;

const FRAME: Duration = Duration::from_micros(16_667);

#[derive(Actor, Blend, Clone, Default)]
#[net(always_relevant)]
struct Kite {
    #[net(position)]
    position: [f32; 2],
}

#[derive(Actor, Blend, Clone, Default)]
#[net(always_relevant, update_frequency = 10.0)]
struct Blimp {
    #[net(position)]
    position: [f32; 2],
}

struct NoSteps;

impl Simulation for NoSteps {
    type Action = ();

    fn step_pawn(&mut self, _: &mut Step<'_>) -> Option<()> {
        None
    }
}

/// A playback with a clock, and a game's drawing code.
struct Screen {
    playback: Playback,
    play: ClientPlay,
    now: Duration,
}

impl Screen {
    /// Of a kite and a blimp that fly at 10 m/s for 60 s.
    fn of_flight(tick_rate: u32) -> Self {
        let schema = Schema::builder().actor::<Kite>().actor::<Blimp>();
        let mut bed =
            recording(bed_from(setup_of(schema, |it| it.net_server_max_tick_rate = tick_rate)));
        let (kite, blimp) = (
            bed.server.spawn(Kite::default()).unwrap(),
            bed.server.spawn(Blimp::default()).unwrap(),
        );
        for tick in 0..60 * tick_rate {
            let position = [10.0 * tick as f32 / tick_rate as f32, 0.0];
            bed.step_with(|server| {
                (server[kite].position, server[blimp].position) = (position, position)
            });
        }
        Self::new(playback_of(&mut bed))
    }

    fn new(playback: Playback) -> Self {
        let play = ClientPlay::new(Classes::new().interpolated::<Kite>().interpolated::<Blimp>());
        Self { playback, play, now: Duration::ZERO }
    }

    fn frame(&mut self) -> Vec<ClientEvent> {
        self.now += FRAME;
        self.playback.update(self.now);
        let events = events_of(&mut self.playback);
        self.play.update(&mut self.playback, &mut NoSteps);
        events
    }

    fn run(&mut self, frames: usize) -> Vec<ClientEvent> {
        (0..frames).flat_map(|_| self.frame()).collect()
    }

    fn x<T: Actor>(&self) -> f32 {
        self.play
            .transform(self.play.iter::<T>().next().expect("it is drawn").0)
            .unwrap()
            .position()[0]
    }

    /// The least and the greatest speed at which it is drawn.
    fn speeds<T: Actor>(&mut self, frames: usize) -> (f32, f32) {
        (0..frames).fold((f32::MAX, f32::MIN), |(least, most), _| {
            let before = self.x::<T>();
            self.frame();
            let speed = (self.x::<T>() - before) / FRAME.as_secs_f32();
            (least.min(speed), most.max(speed))
        })
    }

    fn time(&self) -> f64 {
        self.playback.server().playhead().unwrap().time.as_secs_f64()
    }
}

#[test]
fn it_plays_evenly_at_any_speed_and_tick_rate() {
    for (rate, speed) in [20, 30, 60]
        .into_iter()
        .flat_map(|it| [0.1, 0.25, 0.75, 1.0, 1.5, 4.0].map(|speed| (it, speed)))
    {
        let mut screen = Screen::of_flight(rate);
        screen.playback.cue(Cue::Play).unwrap();
        screen.run(60);
        screen.playback.cue(Cue::Speed(speed)).unwrap();
        screen.run(180);
        let start = screen.time();
        for (least, most) in [screen.speeds::<Kite>(150), screen.speeds::<Blimp>(150)] {
            let range = 7.5 * speed..=12.5 * speed;
            assert!(
                range.contains(&least) && range.contains(&most),
                "{rate} at {speed}: {least} to {most}"
            );
        }
        let played = screen.time() - start;
        assert!(
            (played - 5.0 * f64::from(speed)).abs() < 0.06 * f64::from(speed.max(1.0)),
            "{rate} at {speed}: {played}"
        );
    }
}

#[test]
fn a_jump_is_drawn_at_once_and_never_as_a_move() {
    let mut screen = Screen::of_flight(30);
    screen.playback.cue(Cue::Play).unwrap();
    screen.run(60);
    for seconds in [50.0, 5.0, 20.0, 19.0] {
        screen.playback.cue(Cue::Seek(Duration::from_secs_f32(seconds + 0.01))).unwrap();
        screen.frame();
        assert!(
            (0.0..0.35).contains(&(screen.x::<Kite>() - 10.0 * seconds)),
            "{} at {seconds}",
            screen.x::<Kite>()
        );
        let (least, most) = screen.speeds::<Kite>(20);
        assert!(least >= 0.0 && most < 21.0, "just after a jump to {seconds}: {least} to {most}");
        let (least, most) = screen.speeds::<Kite>(60);
        assert!(least > 7.5 && most < 12.5, "after a jump to {seconds}: {least} to {most}");
    }
}

#[test]
fn it_pauses_steps_both_ways_and_stops_at_its_end() {
    let mut bed = recording(bed());
    let slider = slide(&mut bed, 30);
    let mut screen = Screen::new(playback_of(&mut bed));
    let x = |screen: &Screen| screen.playback[same(&screen.playback, slider).unwrap()].position[0];
    screen.run(30);
    assert_eq!(x(&screen), 0.0);
    for (cue, expected) in
        [(Cue::StepBack, 0.0), (Cue::Step, 1.0), (Cue::Step, 2.0), (Cue::StepBack, 1.0)]
    {
        screen.playback.cue(Cue::Play).unwrap();
        screen.playback.cue(cue).unwrap();
        screen.run(10);
        assert_eq!(x(&screen), expected, "{cue:?}");
    }
    screen.playback.cue(Cue::Play).unwrap();
    screen.run(120);
    let playhead = screen.playback.playhead().unwrap();
    assert_eq!((x(&screen), playhead.is_at_end, playhead.time), (29.0, true, playhead.duration));
    screen.playback.cue(Cue::Seek(Duration::MAX)).unwrap();
    assert_eq!(x(&screen), 29.0);
    for speed in [0.0, -1.0, f32::NAN, 101.0] {
        assert_eq!(screen.playback.cue(Cue::Speed(speed)), Err(WorldError::NoSuchSpeed));
    }
}

#[test]
fn calls_reach_those_who_got_them_and_a_jump_leaves_them_out() {
    let (mut bed, ann, bob) = duo(recording(bed()));
    walk_to(&mut bed, bob, FAR);
    let (anns, sleeper) = (owned_crate(&mut bed, ann), place(&mut bed, crate_at(1.0)));
    bed.server.set_dormancy(sleeper, Dormancy::All).unwrap();
    bed.settle();
    let (start, brief) = (last_tick(&bed), bed.server.spawn(crate_at(2.0)).unwrap());
    bed.server.call(anns, Tell(1)).unwrap();
    [anns, sleeper, brief]
        .into_iter()
        .zip(2..)
        .for_each(|(it, n)| bed.server.call(it, Shout(n)).unwrap());
    bed.server.destroy(brief);
    bed.settle();

    let mut screen = Screen::new(playback_of(&mut bed));
    let mut heard = |name: Option<&str>, cue| {
        screen.playback.cue(Cue::SeekTick(start)).unwrap();
        name.into_iter().for_each(|name| watch_as(&mut screen.playback, name));
        screen.playback.cue(cue).unwrap();
        let events = screen.run(30);
        let mut numbers = Vec::from_iter(client_calls(&events).into_iter().map(|(_, Tell(n))| n));
        numbers.extend(client_calls(&events).into_iter().map(|(_, Shout(n))| n));
        numbers.sort_unstable();
        numbers
    };
    assert_eq!(heard(None, Cue::Step), [2, 3, 4]);
    assert_eq!(heard(Some("Ann"), Cue::Step), [1, 2, 3, 4]);
    assert_eq!(heard(Some("Ann"), Cue::SeekTick(start + 5)), [0; 0]);
    assert_eq!(heard(Some("Bob"), Cue::Play), [0; 0]);
}

#[test]
fn a_call_on_a_level_actor_in_the_tick_of_a_travel_is_replayed() {
    let (mut bed, _) = solo(recording(yard()));
    let gate = bed.server.placed::<Crate>("Gate").unwrap();
    let part = bed.server.spawn_sub_object(gate, Gadget::default()).unwrap();
    bed.settle();
    let start = last_tick(&bed);
    bed.server.call(gate, Shout(1)).unwrap();
    bed.server.call(part, Shout(2)).unwrap();
    bed.server.travel("Cave", &[]).unwrap();
    bed.settle();

    let mut screen = Screen::new(playback_of(&mut bed));
    for (name, cue) in [(None, Cue::Step), (Some("Ann"), Cue::Step), (Some("Ann"), Cue::Play)] {
        screen.playback.cue(Cue::SeekTick(start)).unwrap();
        name.into_iter().for_each(|name| watch_as(&mut screen.playback, name));
        screen.playback.cue(cue).unwrap();
        let heard = client_calls(&screen.run(30)).into_iter().map(|(_, Shout(n))| n);
        assert_eq!((Vec::from_iter(heard), screen.playback.map()), (vec![1, 2], Some("Cave")));
    }
}

#[test]
fn an_end_has_its_reason_unless_it_is_jumped_over_and_an_actor_returns_with_its_id() {
    let (mut bed, _) = solo(recording(bed()));
    let (doomed, torn) = (place(&mut bed, crate_at(1.0)), place(&mut bed, crate_at(2.0)));
    let before = last_tick(&bed);
    bed.server.destroy(doomed);
    bed.server[torn].health = 7;
    bed.server.tear_off(torn).unwrap();
    bed.settle();

    let mut playback = playback_of(&mut bed);
    let mut lives = |cue| {
        playback.cue(cue).unwrap();
        let events = events_of(&mut playback);
        let of = |actor: Handle<Crate>| {
            let step = |event: &ClientEvent| match *event {
                ClientEvent::Spawned(it) if it.guid() == actor.id().guid() => Some(Spawned),
                ClientEvent::Despawned { actor: it, reason, .. }
                    if it.guid() == actor.id().guid() =>
                {
                    Some(Despawned(reason))
                }
                _ => None,
            };
            Vec::from_iter(events.iter().filter_map(step))
        };
        (of(doomed), of(torn), same(&playback, torn).map(|it| playback[it].health))
    };
    assert_eq!(lives(Cue::SeekTick(before)), (vec![Spawned], vec![Spawned], Some(0)));
    assert_eq!(lives(Cue::Step), (vec![Despawned(Destroyed)], vec![Despawned(TearOff)], Some(7)));
    assert_eq!(lives(Cue::StepBack), (vec![Spawned], vec![Spawned], Some(0)));
    assert_eq!(
        lives(Cue::SeekTick(before + 1)),
        (vec![Despawned(OutOfView)], vec![Despawned(OutOfView)], None)
    );
}

#[test]
fn a_free_view_has_all_actors_near_it_and_no_private_property() {
    let (mut bed, ann, bob) = duo(recording(bed()));
    walk_to(&mut bed, bob, FAR);
    let (own, hidden, far) = (
        owned_crate(&mut bed, ann),
        place(&mut bed, crate_at(1.0)),
        place(&mut bed, crate_at(FAR)),
    );
    bed.server[own].code = 42;
    set_hidden_from(&mut bed, hidden, ann, true);
    bed.settle();
    let (bobs, mut playback) = (pawn_of(&bed, bob), playback_of(&mut bed));
    playback.cue(Cue::Seek(Duration::MAX)).unwrap();
    let has = |playback: &Playback| [own, hidden, far].map(|it| same(playback, it).is_some());
    assert_eq!((has(&playback), playback.pawn()), ([true, true, false], None));
    assert_eq!(playback[same(&playback, own).unwrap()].code, 0);
    assert_eq!(playback.server().value(bare(own), "code").unwrap().to_json(), 42);

    playback.watch(Watch::Follow(state_of(&playback, "Bob"))).unwrap();
    assert_eq!(
        (has(&playback), playback.pawn().map(bare)),
        ([false, false, true], Some(bare(bobs)))
    );
    assert_eq!(playback.role(playback.pawn().unwrap()), Some(Role::Simulated));
}

#[test]
fn a_recording_that_starts_in_mid_match_has_it_all() {
    let (mut bed, ann, _) = duo(yard());
    let (own, gate) = (owned_crate(&mut bed, ann), bed.server.placed::<Crate>("Gate").unwrap());
    (bed.server[own].code, bed.server[gate].health) = (42, 1);
    let wall = bed.server.placed_id("Wall").unwrap();
    bed.server.destroy(wall);
    bed.settle();
    let mut bed = recording(bed);
    bed.step();
    let mut playback = playback_of(&mut bed);
    watch_as(&mut playback, "Ann");
    assert_eq!(picture(&playback), picture(&bed[ann]));
}

#[test]
fn a_long_match_has_keyframes_and_any_tick_of_it_can_be_reached() {
    let (mut bed, _) = solo(recording(bed()));
    let crates = Vec::from_iter((0..100).map(|_| bed.server.spawn(crate_at(0.0)).unwrap()));
    let place = |tick: u64, index: usize| ((tick * tick + index as u64) % 97) as f32;
    let start = last_tick(&bed) + 1;
    for tick in start..start + 1500 {
        bed.step_with(|server| {
            crates.iter().enumerate().for_each(|(at, &it)| server[it].position[0] = place(tick, at))
        });
    }
    let mut playback = playback_of(&mut bed);
    playback.cue(Cue::SeekTick(start)).unwrap();
    watch_as(&mut playback, "Ann");
    for tick in [1400, 3, 777, 778, 1499, 0, 1100].map(|it| start + it) {
        playback.cue(Cue::SeekTick(tick)).unwrap();
        for (at, &it) in crates.iter().enumerate() {
            assert_eq!(playback[same(&playback, it).unwrap()].position[0], place(tick, at));
        }
    }
}

#[test]
fn marks_have_their_tick_and_a_long_name_is_cut() {
    let mut bed = recording(bed());
    bed.steps(30);
    bed.server.mark("goal");
    bed.server.mark(&"é".repeat(1000));
    bed.steps(5);
    let playback = playback_of(&mut bed);
    let marks = Vec::from_iter(playback.marks().iter().map(|it| (it.time.as_millis(), &*it.name)));
    assert_eq!(marks, [(999, "goal"), (999, &*"é".repeat(100))]);
}
