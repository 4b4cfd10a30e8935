//! Writers that choose their own carriers.

use bunchwire::play::{Blend, Classes, ClientPlay, ServerPlay, Simulation, Step};
use bunchwire::testkit::Peer;
use bunchwire::{
    Actor, ActorId, Client, ClientEvent, Handle, Schema, Server, Setup, Transform, WorldError,
    Write,
};

use crate::rig::*;

const WALKING: f32 = 2.0;
const SAILING: f32 = 7.0;

#[derive(Actor, Blend, Clone, Default)]
#[net(always_relevant)]
struct Walker {
    #[net(position, owner_writes)]
    position: [f32; 2],
}

#[derive(Actor, Blend, Clone, Default)]
#[net(always_relevant)]
struct Ferry {
    #[net(position)]
    position: [f32; 2],
    #[net(owner_writes)]
    horn: bool,
}

struct NoSteps;

impl Simulation for NoSteps {
    type Action = ();

    fn step_pawn(&mut self, _: &mut Step<'_>) -> Option<()> {
        None
    }
}

type Check = fn(&ServerPlay, &mut Write<'_>);

struct Rules {
    play: ServerPlay,
    check: Check,
    sailing: f32,
}

struct Screen {
    play: ClientPlay,
    /// Relative to the written carrier.
    body: Walker,
    stride: f32,
    grants: usize,
}

fn classes() -> Classes {
    Classes::new().interpolated::<Walker>().interpolated::<Ferry>()
}

impl Game for Rules {
    type Screen = Screen;

    fn setup(&self) -> Setup {
        Setup::new(Schema::builder().actor::<Walker>().actor::<Ferry>().build().unwrap())
    }

    fn screen(&self) -> Screen {
        Screen { play: ClientPlay::new(classes()), body: Walker::default(), stride: 0.0, grants: 0 }
    }

    fn tick(&mut self, server: &mut Server) {
        while let Some(event) = server.poll_event() {
            self.play.on_event(server, &event);
        }
        server.apply_writes(|write| (self.check)(&self.play, write));
        self.play.update(server, &mut NoSteps);
        for ferry in Vec::from_iter(server.iter::<Ferry>().map(|(it, _)| it)) {
            server[ferry].position[0] += self.sailing / 30.0;
        }
    }

    fn frame(screen: &mut Screen, client: &mut Client) {
        while let Some(event) = client.poll_event() {
            if let ClientEvent::Granted { actor, .. } = event
                && let Some(walker) = client.handle(actor)
            {
                screen.body = client.written(walker).unwrap();
                screen.grants += 1;
            }
        }
        let walker = client.iter::<Walker>().map(|(it, _)| it).find(|&it| client.is_writer(it));
        if let Some(walker) = walker {
            screen.body.position[1] += screen.stride;
            client.write(walker, &screen.body).unwrap();
        }
        screen.play.update(client, &mut NoSteps);
    }

    fn is_ready(_: &Screen, client: &Client) -> bool {
        !client.players().is_empty()
    }
}

fn check_speed(_: &ServerPlay, write: &mut Write<'_>) {
    if write.speed() > 1.1 * WALKING {
        write.refuse();
    }
}

fn allow(play: &ServerPlay, write: &mut Write<'_>) {
    write.allow_boarding();
    play.discount_lag(write);
    check_speed(play, write);
}

/// Ann writes a walker, and Bob watches.
struct Harbour {
    game: Match<Rules>,
    ann: Peer,
    bob: Peer,
    walker: Handle<Walker>,
    ferry: Handle<Ferry>,
}

impl Harbour {
    fn new(seed: u64, check: Check) -> Self {
        let rules = Rules { play: ServerPlay::new(classes()), check, sailing: SAILING };
        let mut game = Match::of(rules, ROUGH_LINK, seed, 30, 60);
        let (ann, bob) = (game.join("Ann"), game.join("Bob"));
        let (player, server) = (game.bed.player(ann), &mut game.bed.server);
        let walker = server.spawn(Walker::default()).unwrap();
        let ferry = server.spawn(Ferry { position: [100.0, 0.0], horn: false }).unwrap();
        server.set_writer(walker, Some(player)).unwrap();
        game.run(3.0);
        Self { game, ann, bob, walker, ferry }
    }

    fn drawn(&self, peer: Peer, actor: impl Into<ActorId>) -> Transform {
        self.game.screens[&peer].play.transform(actor).unwrap()
    }

    /// Ann stays where she has drawn herself.
    fn board(&mut self, carrier: Option<ActorId>) {
        let space = |it: Option<ActorId>| it.map(|it| self.drawn(self.ann, it)).unwrap_or_default();
        let [x, y] = self.game.screens[&self.ann].body.position.map(f64::from);
        let old = space(self.game.bed[self.ann].written_carrier(self.walker));
        let [x, y, _] = (space(carrier).inverse() * old * Transform::at([x, y, 0.0])).position();
        self.board_at(carrier, [x, y]);
    }

    fn board_at(&mut self, carrier: Option<ActorId>, position: [f32; 2]) {
        self.game.screen(self.ann).body.position = position;
        self.game.bed[self.ann].write_carrier(self.walker, carrier).unwrap();
    }

    #[track_caller]
    fn assert_is_set_back(&mut self) {
        let (ann, walker) = (self.ann, self.walker);
        self.game.run_with(2.0, |game| {
            assert_eq!(game.bed.server.position(walker), Some([0.0; 3]));
            assert_eq!(game.bed.server.attached_to(walker), None);
        });
        assert_eq!(self.game.bed[ann].written_carrier(walker), None);
        assert_eq!(self.game.screen(ann).body.position, [0.0; 2]);
        assert_eq!(self.game.screen(ann).grants, 2);
    }
}

#[test]
fn a_writer_that_boards_has_one_place_on_its_carrier_for_all() {
    let mut it = Harbour::new(1, allow);
    it.board(Some(it.ferry.id()));
    it.game.run(3.0);
    let seat = it.game.screen(it.ann).body.position;
    for _ in 0..120 {
        it.game.frame();
        for peer in [it.ann, it.bob] {
            let [x, y, _] =
                (it.drawn(peer, it.ferry).inverse() * it.drawn(peer, it.walker)).position();
            assert!(distance([x, y], seat) < 0.01);
        }
    }
    let server = &it.game.bed.server;
    assert_eq!(server.attached_to(it.walker), Some(it.ferry.id()));
    assert!(distance(server[it.walker].position, seat) < 0.01);
}

#[test]
fn an_honest_writer_boards_and_leaves_with_no_jump_and_no_correction() {
    for seed in 0..5 {
        let mut it = Harbour::new(seed, allow);
        it.game.screen(it.ann).stride = WALKING / 60.0;
        let mut strides = <[Strides; 2]>::default();
        for round in 0..60 {
            // It may have stopped by the time that her step arrives.
            it.game.rules.sailing = if round % 5 == 4 { 0.0 } else { SAILING };
            it.board((round % 2 == 0).then_some(it.ferry.id()));
            for _ in 0..[120, 3, 60, 12, 90, 30, 6][round % 7] {
                it.game.frame();
                for (strides, peer) in strides.iter_mut().zip([it.ann, it.bob]) {
                    let [x, y, _] = it.drawn(peer, it.walker).position();
                    strides.note([x, y]);
                }
            }
        }
        assert_eq!(it.game.screen(it.ann).grants, 1);
        let longest = strides.map(|it| it.longest() / (SAILING / 60.0));
        println!("longest strides, in the ferry's: {longest:?}");
        assert!(longest.iter().all(|&it| it < 3.0));
    }
}

#[test]
fn a_boarding_is_refused_unless_the_hook_allows_it() {
    let mut it = Harbour::new(1, |_, _| {});
    it.board(Some(it.ferry.id()));
    it.assert_is_set_back();
}

#[test]
fn so_is_leaving_what_the_server_has_attached_it_to() {
    let mut it = Harbour::new(1, |_, _| {});
    it.game.bed.server.attach(it.walker, Some(it.ferry.id())).unwrap();
    it.game.run(2.0);
    it.board(None);
    it.game.run(2.0);
    assert_eq!(it.game.bed.server.attached_to(it.walker), Some(it.ferry.id()));
    assert_eq!(it.game.bed[it.ann].written_carrier(it.walker), Some(it.ferry.id()));
}

#[test]
fn a_boarding_counts_with_its_whole_leap_unless_the_lag_is_discounted() {
    let mut it = Harbour::new(1, |play, write| {
        write.allow_boarding();
        check_speed(play, write);
    });
    it.game.rules.sailing = 2.0 * SAILING;
    it.game.run(1.0);
    it.board(Some(it.ferry.id()));
    it.assert_is_set_back();
}

#[test]
fn lag_explains_no_leap_to_where_the_carrier_has_not_lately_been() {
    for [ahead, aside] in [[10.0, 0.0], [0.0, 3.0], [-5.0, 0.0]] {
        let mut it = Harbour::new(1, allow);
        let [x, _] = it.game.bed.server[it.ferry].position;
        it.board_at(Some(it.ferry.id()), [ahead - x, aside]);
        it.assert_is_set_back();
    }
}

#[test]
fn a_boarding_of_what_cannot_carry_it_is_refused_before_the_hook() {
    let spoilers: [fn(&mut Harbour); 2] = [
        |it| _ = it.game.bed.server.destroy(it.ferry),
        |it| it.game.bed.server.attach(it.ferry, Some(it.walker.id())).unwrap(),
    ];
    for spoil in spoilers {
        let mut it = Harbour::new(1, |_, _| panic!("it has reached the hook"));
        spoil(&mut it);
        it.board(Some(it.ferry.id()));
        it.assert_is_set_back();
    }
}

#[test]
fn so_is_one_of_an_actor_that_its_client_has_never_had() {
    let mut it = Harbour::new(1, |_, _| panic!("it has reached the hook"));
    let (player, server) = (it.game.bed.player(it.ann), &mut it.game.bed.server);
    let secret = server.spawn(Ferry::default()).unwrap();
    server.set_hidden_from(secret, player, true).unwrap();
    let client = &mut it.game.bed[it.ann];
    let refusal = client.write_carrier(it.walker, Some(secret.id()));
    assert_eq!(refusal, Err(WorldError::NoSuchActor(secret.id())));

    let time = client.now().as_millis() as u32;
    client.call_with(it.walker, "$Write", (1, time, Some(secret), (Some([0.0, 0.0]),))).unwrap();
    it.assert_is_set_back();
}

#[test]
fn only_the_writer_of_a_position_can_board() {
    let mut it = Harbour::new(1, allow);
    let refusal = it.game.bed[it.bob].write_carrier(it.walker, Some(it.ferry.id()));
    assert_eq!(refusal, Err(WorldError::NotWriter(it.walker.id())));

    let player = it.game.bed.player(it.bob);
    it.game.bed.server.set_writer(it.ferry, Some(player)).unwrap();
    it.game.run(2.0);
    let client = &mut it.game.bed[it.bob];
    let refusal = client.write_carrier(it.ferry, Some(it.walker.id())).unwrap_err();
    assert!(refusal.to_string().contains("owner_writes"));

    let time = client.now().as_millis() as u32;
    it.game.rules.check = |_, _| panic!("it has reached the hook");
    client.call_with(it.ferry, "$Write", (2, time, Some(it.walker), (Some(true),))).unwrap();
    it.game.run(2.0);
    assert_eq!(it.game.bed.server.attached_to(it.ferry), None);
}
