//! Owner-written properties.

use bunchwire::play::{Blend, Interpolation, Timeline};
use bunchwire::testkit::{Conditions, Direction, Peer, Testbed};
use bunchwire::{Actor, Client, ClientEvent, Handle, Schema, Server, Setup, WorldError, Write};

use crate::rig::*;

const SPEED: f32 = 10.0;
const FRAMES_WORTH: f32 = SPEED / 60.0;

#[derive(Actor, Blend, Clone, Debug, Default, PartialEq)]
#[net(always_relevant)]
struct Cart {
    #[net(position, owner_writes)]
    position: [f32; 2],
    #[net(owner_writes, skip_owner)]
    lean: f32,
    #[net(teleports, owner_writes)]
    warps: u8,
    health: u8,
}

struct Rules {
    check: fn(&mut Write<'_>),
    /// What the server moves a cart by in a tick, while nobody writes it.
    stride: f32,
}

#[derive(Default)]
struct Screen {
    timeline: Timeline,
    carts: Interpolation<Cart>,
    /// The game's own physics, which has more digits than the wire.
    body: Cart,
    stride: [f32; 2],
    grants: Vec<bool>,
}

impl Game for Rules {
    type Screen = Screen;

    fn setup(&self) -> Setup {
        Setup::new(Schema::builder().actor::<Cart>().build().unwrap())
    }

    fn screen(&self) -> Screen {
        Screen::default()
    }

    fn tick(&mut self, server: &mut Server) {
        while let Some(event) = server.poll_event() {
            assert!(!matches!(event, bunchwire::ServerEvent::Rpc { .. }));
        }
        server.apply_writes(self.check);
        let free =
            server.iter::<Cart>().map(|(it, _)| it).filter(|&it| server.writer(it).is_none());
        for cart in Vec::from_iter(free.filter(|_| self.stride != 0.0)) {
            server[cart].position[0] += self.stride;
        }
    }

    fn frame(screen: &mut Screen, client: &mut Client) {
        while let Some(event) = client.poll_event() {
            assert!(!matches!(event, ClientEvent::Rpc(_)));
            if let ClientEvent::Granted { actor, is_correction, .. } = event {
                screen.body = client.written(client.handle(actor).unwrap()).unwrap();
                screen.grants.push(is_correction);
            }
        }
        for cart in Vec::from_iter(
            client.iter::<Cart>().map(|(it, _)| it).filter(|&it| client.is_writer(it)),
        ) {
            (0..2).for_each(|axis| screen.body.position[axis] += screen.stride[axis]);
            client.write(cart, &screen.body).unwrap();
        }
        screen.timeline.update(client);
        screen.carts.update(client, &screen.timeline);
    }

    fn is_ready(_: &Screen, client: &Client) -> bool {
        !client.players().is_empty()
    }
}

/// Ann writes a cart, and Bob watches.
fn start(seed: u64, check: fn(&mut Write<'_>)) -> (Match<Rules>, [Peer; 2], Handle<Cart>) {
    let mut game = Match::of(Rules { check, stride: 0.0 }, ROUGH_LINK, seed, 30, 60);
    let (peers, cart) =
        ([game.join("Ann"), game.join("Bob")], game.bed.server.spawn(Cart::default()).unwrap());
    give(&mut game, cart, Some(peers[0]));
    game.run(2.0);
    (game, peers, cart)
}

fn give(game: &mut Match<Rules>, cart: Handle<Cart>, peer: Option<Peer>) {
    let player = peer.map(|it| game.bed.player(it));
    game.bed.server.set_writer(cart, player).unwrap();
}

fn drawn(game: &Match<Rules>, peer: Peer, cart: Handle<Cart>) -> [f32; 2] {
    game.screens[&peer].carts.get(cart).unwrap().position
}

#[test]
fn the_writer_sees_its_move_at_once_and_others_see_it_evenly_and_to_its_end() {
    for seed in 0..5 {
        let (mut game, [ann, bob], cart) = start(seed, |_| {});
        game.screen(ann).stride = [FRAMES_WORTH, 0.0];
        (game.screen(ann).body.lean, game.screen(ann).body.health) = (0.25, 99);
        game.frame();
        assert_eq!(drawn(&game, ann, cart), [0.17, 0.0]);

        game.run(2.0);
        let mut strides = Strides::default();
        game.run_with(20.0, |game| strides.note(drawn(game, bob, cart)));
        println!(
            "even: {:.3}, longest {:.2}",
            strides.share_near(FRAMES_WORTH),
            strides.longest() / FRAMES_WORTH
        );
        assert!(strides.share_near(FRAMES_WORTH) > 0.85);

        game.screen(ann).stride = [0.0; 2];
        game.run(2.0);
        let wanted = Cart { position: drawn(&game, ann, cart), lean: 0.25, ..Cart::default() };
        assert_eq!((&game.bed.server[cart], &game.bed[bob][cart]), (&wanted, &wanted));
        assert_eq!(game.screen(ann).grants, [false]);
        game.run_with(1.0, |game| {
            assert!(game.bed.server.is_settled() && game.bed[ann].is_settled())
        });
    }
}

#[test]
fn the_hook_corrects_and_refuses_and_the_writer_follows() {
    let hooks: [fn(&mut Write<'_>); 3] = [
        |write| {
            let (_, mut new) = write.change::<Cart>().unwrap();
            new.position[0] = new.position[0].min(5.0);
            write.correct(&new);
        },
        |write| {
            let x = write.value("position").unwrap().parts().next().unwrap().as_f32().unwrap();
            write.correct_value("position", [x.min(5.0), 0.0]).unwrap();
            assert!(
                write.correct_value("health", 1).unwrap_err().to_string().contains("owner_writes")
            );
        },
        |write| {
            if write.change::<Cart>().unwrap().1.position[0] > 5.0 {
                write.refuse();
            }
        },
    ];
    for hook in hooks {
        let (mut game, [ann, bob], cart) = start(1, hook);
        game.screen(ann).stride = [FRAMES_WORTH, 0.0];
        game.run_with(3.0, |game| assert!(game.bed.server[cart].position[0] <= 5.0));
        game.screen(ann).stride = [0.0; 2];
        game.run(3.0);
        let truth = game.bed.server[cart].position;
        assert!(truth[0] > 4.5 && game.screen(ann).grants[1..].iter().all(|&it| it));
        assert_eq!(
            [game.screen(ann).body.position, drawn(&game, ann, cart), drawn(&game, bob, cart)],
            [truth; 3]
        );
    }
}

fn check_speed(write: &mut Write<'_>) {
    if write.speed() > 1.1 * SPEED {
        write.refuse();
    }
}

#[test]
fn an_honest_writer_passes_a_speed_check_at_any_rates() {
    for (seed, (ticks, frames)) in (0..).zip([(30, 60), (60, 144), (120, 60), (30, 20)]) {
        let mut game =
            Match::of(Rules { check: check_speed, stride: 0.0 }, ROUGH_LINK, seed, ticks, frames);
        let (ann, cart) = (game.join("Ann"), game.bed.server.spawn(Cart::default()).unwrap());
        give(&mut game, cart, Some(ann));
        game.run_with(60.0, |game| {
            let (now, way) = (game.bed.now().as_secs_f32(), SPEED / frames as f32);
            let way = if now % 7.0 < 1.5 { 0.0 } else { way };
            game.screen(ann).stride = [way * now.cos(), way * now.sin()];
        });
        assert_eq!(game.screen(ann).grants, [false], "{ticks} ticks, {frames} frames");
    }
}

#[test]
fn a_teleport_that_the_hook_allows_is_never_halfway_and_counts_against_no_later_write() {
    let (mut game, [ann, _], cart) = start(1, |write| {
        let (old, new) = write.change::<Cart>().unwrap();
        assert_eq!(new.position[1], 100.0 * f32::from(new.warps));
        if old.warps == new.warps {
            check_speed(write);
        }
    });
    game.screen(ann).stride = [FRAMES_WORTH, 0.0];
    for warps in 1..=20 {
        (game.screen(ann).body.position[1], game.screen(ann).body.warps) =
            (100.0 * f32::from(warps), warps);
        game.run(0.52);
    }
    assert_eq!((game.bed.server[cart].warps, game.screen(ann).grants.len()), (20, 1));
}

#[test]
fn a_long_rest_buys_no_teleport() {
    let (mut game, [ann, _], cart) = start(1, check_speed);
    game.run(20.0);
    game.screen(ann).body.position[0] = 50.0;
    game.run(1.0);
    assert_eq!(game.bed.server[cart].position, [0.0; 2]);
}

#[test]
fn a_writer_that_is_too_fast_gains_nothing() {
    for (factor, seed) in [(1.2, 3), (1.5, 4), (3.0, 5), (10.0, 6)] {
        let (mut game, [ann, _], cart) = start(seed, check_speed);
        game.screen(ann).stride = [factor * FRAMES_WORTH, 0.0];
        game.run(20.0);
        assert!(game.screen(ann).grants.len() > 1);
        assert!(game.bed.server[cart].position[0] < SPEED * 22.5);
    }
}

#[test]
fn no_write_from_before_the_servers_own_change_undoes_it() {
    for seed in 0..10 {
        let (mut game, [ann, _], cart) = start(seed, |_| {});
        game.screen(ann).stride = [FRAMES_WORTH, 0.0];
        game.run(1.0);
        game.bed.server[cart].position = [0.0, 50.0];
        game.run_with(2.0, |game| assert_eq!(game.bed.server[cart].position[1], 50.0));
        assert!(game.bed.server[cart].position[0] > SPEED);

        game.bed.server[cart].health = 7;
        game.run(1.0);
        assert_eq!(
            game.screen(ann).grants,
            [false, true],
            "a property that is not written is no correction"
        );
    }
}

#[test]
fn authority_passes_around_with_no_jump_and_no_stale_write() {
    for seed in 0..5 {
        let (mut game, [ann, bob], cart) = start(seed, |write| {
            assert_eq!(write.world().owning_player(write.actor()), Some(write.player()));
        });
        game.rules.stride = SPEED / 30.0;
        [ann, bob].into_iter().for_each(|it| game.screen(it).stride = [FRAMES_WORTH, 0.0]);
        let mut strides = <[Strides; 3]>::default();
        let (ann_, bob_) = (Some(ann), Some(bob));
        for (writer, seconds) in [
            (ann_, 2.0),
            (bob_, 2.0),
            (None, 2.0),
            (ann_, 2.0),
            (bob_, 0.05),
            (ann_, 2.0),
            (None, 2.0),
        ] {
            give(&mut game, cart, writer);
            game.run_with(seconds, |game| {
                let places = [
                    game.bed.server[cart].position,
                    drawn(game, ann, cart),
                    drawn(game, bob, cart),
                ];
                (0..3).for_each(|at| strides[at].note(places[at]));
            });
        }
        let [truth, drawn @ ..] = &strides;
        assert!(truth.moves.iter().all(|it| it[0] >= 0.0), "it never goes back on the server");
        // Of the twelve seconds, it waits for about two round trips at each of six changes.
        assert!(game.bed.server[cart].position[0] > 9.5 * SPEED);
        for strides in drawn {
            assert!(strides.longest() < 3.0 * FRAMES_WORTH);
        }
    }
}

#[test]
fn a_written_actor_stays_where_it_is_when_it_boards_or_leaves() {
    for (seed, is_ferry_hidden) in [(0, false), (1, false), (2, true)] {
        let (mut game, [ann, _], cart) = start(seed, |_| {});
        let moored = Cart { position: [500.0, 0.0], ..Cart::default() };
        let ferry = game.bed.server.spawn(moored.clone()).unwrap();
        let player = game.bed.player(ann);
        game.bed.server.set_hidden_from(ferry, player, is_ferry_hidden).unwrap();
        game.bed.server[cart] = Cart { warps: 1, ..moored };
        game.run(2.0);
        game.bed.network.set_link(ann, ROUGH_LINK.with_loss(0.2));
        for round in 0..200 {
            game.bed.server.attach(cart, (round % 2 == 0).then_some(ferry.id())).unwrap();
            game.run_with([0.03, 0.1, 0.8][round % 3], |game| {
                let client = &game.bed[ann];
                let origin = client.attached_to(cart).map_or(0.0, |_| 500.0);
                let body = client.is_writer(cart).then(|| game.screens[&ann].body.position);
                assert_eq!(body.map_or(500.0, |it| origin + it[0]), 500.0, "round {round}");
                assert_eq!(game.bed.server.transform(cart).unwrap().point()[0], 500.0);
                if !is_ferry_hidden {
                    assert_eq!(origin + drawn(game, ann, cart)[0], 500.0, "round {round}");
                }
            });
        }
        game.bed.server.attach(cart, Some(ferry.id())).unwrap();
        game.screen(ann).stride = [FRAMES_WORTH, 0.0];
        game.run(3.0);
        assert!(game.bed.server[cart].position[0] > SPEED, "she writes it again");
    }
}

#[test]
fn a_writer_is_not_drawn_before_a_teleport_again_when_it_boards_or_stops_writing() {
    for (seed, is_boarding) in [(0, true), (1, false)] {
        let (mut game, [ann, _], cart) = start(seed, |_| {});
        let ferry = game.bed.server.spawn(Cart::default()).unwrap();
        game.run(2.0);
        game.bed.network.set_link(ann, ROUGH_LINK.with_loss(0.2));
        let mut furthest = 0.0;
        let mut watch = |game: &mut Match<Rules>| {
            let x = drawn(game, ann, cart)[0];
            assert!(x >= furthest, "it is back at {x}");
            furthest = x;
        };
        for warps in 1..=200 {
            let position = [100.0 * f32::from(warps), 0.0];
            game.bed.server[cart] = Cart { position, warps, ..Cart::default() };
            game.run_with([0.04, 0.07, 0.1][usize::from(warps % 3)], &mut watch);
            match is_boarding {
                true => {
                    game.bed.server.attach(cart, (warps % 2 == 0).then_some(ferry.id())).unwrap()
                }
                false => give(&mut game, cart, None),
            }
            game.run_with(1.0, &mut watch);
            give(&mut game, cart, Some(ann));
            game.run_with(1.0, &mut watch);
        }
        assert_eq!(furthest, 20_000.0);
    }
}

#[test]
fn a_teleport_counter_that_only_the_server_raises_comes_with_the_grant() {
    #[derive(Actor, Blend, Clone, Default)]
    #[net(always_relevant)]
    struct Sled {
        #[net(position, owner_writes)]
        position: [f32; 2],
        #[net(teleports)]
        warps: u8,
    }

    let schema = Schema::builder().actor::<Sled>().build().unwrap();
    let mut bed = Testbed::new(Setup::new(schema), 1).unwrap();
    let (ann, sled) = (bed.join("Ann"), bed.server.spawn(Sled::default()).unwrap());
    bed.server.set_writer(sled, Some(bed.player(ann))).unwrap();
    bed.settle();
    bed.network.set_link(ann, ROUGH_LINK.with_loss(0.2));
    let (mut timeline, mut sleds) = (Timeline::default(), Interpolation::<Sled>::new());
    for warps in 1..=100 {
        bed.server[sled] = Sled { position: [100.0 * f32::from(warps), 0.0], warps };
        for _ in 0..60 {
            bed.play(
                |server| server.apply_writes(|_| {}),
                |_, client| {
                    let mut forged = Sled { warps: 200, ..client.written(sled).unwrap() };
                    forged.position[1] += 0.1;
                    client.write(sled, &forged).unwrap();
                    assert!(client.write_value(sled, "warps", 200).is_err());
                    timeline.update(client);
                    sleds.update(client, &timeline);
                    let drawn = sleds.get(sled).unwrap();
                    assert_eq!(drawn.position[0], 100.0 * f32::from(drawn.warps));
                },
            );
        }
        assert!(bed.server[sled].warps == warps && bed.server[sled].position[1] > 0.0);
    }

    let forged = (101, u32::MAX / 2, None::<Handle<Sled>>, (Some([0.0, -5.0]), Some(200)));
    bed.network.heal();
    bed[ann].call_with(sled, "$Write", forged).unwrap();
    (0..60).for_each(|_| bed.play(|server| server.apply_writes(|_| {}), |_, _| {}));
    assert_eq!((bed.server[sled].position, bed.server[sled].warps), ([0.0, -5.0], 100));
}

#[test]
fn the_server_is_in_charge_while_the_writer_is_silent_and_after_it_is_gone() {
    let (mut game, [ann, _], cart) = start(1, |_| {});
    let player = game.bed.player(ann);
    (game.rules.stride, game.screen(ann).stride) = (0.1, [0.0, FRAMES_WORTH]);
    game.run(1.0);
    assert_eq!(
        (game.bed.server.writer(cart), game.bed.server[cart].position[0]),
        (Some(player), 0.0)
    );

    game.bed.network.set_one_way(ann, Direction::ToServer, Conditions::OUTAGE);
    game.run(1.2);
    assert_eq!(game.bed.server.writer(cart), None);
    game.run(1.0);
    game.bed.network.set_all(ROUGH_LINK);
    game.run(1.0);
    let [x, y] = game.bed.server[cart].position;
    assert!(x > 3.0 && y < 2.0 * SPEED, "the writer goes on from the server's values: {x}, {y}");
    assert_eq!(
        (game.bed.server.writer(cart), game.screen(ann).body.position[0]),
        (Some(player), x)
    );

    game.bed.kill(ann);
    game.screens.remove(&ann);
    let ann = game.join("Ann");
    game.run(1.0);
    assert!(game.bed[ann].is_writer(cart) && game.screen(ann).body.position[1] >= y);

    game.bed.server.kick(player, "").unwrap();
    game.run(2.0);
    assert!(!game.bed[ann].is_writer(cart));
    assert_eq!((game.bed.server.contains(cart), game.bed.server.owner(cart)), (true, None));
}

#[test]
fn a_restored_server_grants_again() {
    let (mut game, [ann, _], cart) = start(1, |_| {});
    game.bed.keep_checkpoint();
    game.screen(ann).stride = [FRAMES_WORTH, 0.0];
    game.run(1.0);
    game.bed.restore_server().unwrap();
    game.run_until(|game| game.bed[ann].state() == bunchwire::ClientState::Idle);
    let x = game.bed.server[cart].position[0];
    game.bed[ann].reconnect().unwrap();
    game.run_until(|game| game.bed.server[cart].position[0] > x + SPEED);
}

#[test]
fn nothing_else_can_be_written() {
    let (mut game, [ann, bob], cart) = start(1, |_| {});
    let refusal = game.bed[bob].write(cart, &Cart::default());
    assert_eq!(refusal, Err(WorldError::NotWriter(cart.id())));
    assert!(
        game.bed[ann]
            .write_value(cart, "health", 9)
            .unwrap_err()
            .to_string()
            .contains("owner_writes")
    );

    game.screen(ann).body = Cart { position: [1.0, 0.0], lean: f32::NAN, ..Cart::default() };
    game.run(2.0);
    assert_eq!(
        (&game.bed.server[cart], &game.screens[&ann].body),
        (&Cart::default(), &Cart::default())
    );
    assert_eq!(game.bed[ann].written_value(cart, "lean").unwrap().as_f32(), Some(0.0));
}

#[test]
fn a_writer_whose_clock_races_gains_no_time() {
    static CLAIMED: std::sync::Mutex<f32> = std::sync::Mutex::new(0.0);
    let (mut game, [ann, _], cart) =
        start(1, |write| *CLAIMED.lock().unwrap() += write.elapsed().as_secs_f32());
    let (began, mut time) = (game.bed.now(), game.bed[ann].now().as_millis() as u32);
    game.run_with(10.0, |game| {
        time += 1000;
        let values = (Some([time as f32 / 1000.0, 0.0]), None::<f32>, None::<u8>);
        let args = (1, time, None::<Handle<Cart>>, values);
        game.bed[ann].call_with(cart, "$Write", args).unwrap();
    });
    let (claimed, passed) = (*CLAIMED.lock().unwrap(), (game.bed.now() - began).as_secs_f32());
    // It has been the writer for two seconds before.
    assert!(claimed > passed && claimed < passed + 2.25, "{claimed} of {passed}");
}

#[test]
fn a_writer_of_another_build_leaves_what_it_does_not_write() {
    #[derive(Actor, Clone)]
    #[net(name = "Cart", always_relevant)]
    struct Older {
        lean: f32,
        #[net(position, step = 0.5, owner_writes)]
        position: [f32; 2],
    }
    let [mut newer, mut older] =
        [Schema::builder().actor::<Cart>(), Schema::builder().actor::<Older>()]
            .map(|it| Setup::new(it.build().unwrap()));
    (newer.settings.network_version, older.settings.network_version) = (Some(1), Some(1));
    let mut bed = Testbed::new(newer, 1).unwrap();
    let ann = bed.add_client_with("Ann", &older).unwrap();
    bed.open(ann, "");
    bed.settle();
    let (cart, player) =
        (bed.server.spawn(Cart { lean: 0.5, ..Cart::default() }).unwrap(), bed.player(ann));
    bed.server.set_writer(cart, Some(player)).unwrap();
    bed.settle();
    bed[ann].write_value(cart, "position", [1.5, 2.0]).unwrap();
    (0..10).for_each(|_| bed.step_with(|server| server.apply_writes(|_| {})));
    assert_eq!(bed.server[cart], Cart { position: [1.5, 2.0], lean: 0.5, ..Cart::default() });
}
