//! Predicted sets, riders and owner-written components, at 150 ms and 5% loss.

use std::time::Duration;

use bunchwire::play::{Blend, InputNumber, Inputs, Pawn, Simulation, Step};
use bunchwire::{Actor, Emulation, Net, Write};

use crate::support::*;

#[derive(Component, Actor, Blend, Clone, Debug, Default, PartialEq)]
#[net(rpcs(Inputs<Stick>))]
struct Hero {
    #[net(position)]
    position: [f32; 2],
    #[net(owner_only)]
    last_input: InputNumber,
}

#[derive(Net, Clone, Default, PartialEq)]
struct Stick {
    runs: bool,
    fires: bool,
}

impl Pawn for Hero {
    type Input = Stick;

    fn last_input(&mut self) -> &mut InputNumber {
        &mut self.last_input
    }
}

#[derive(Component, Actor, Blend, Clone, Debug, PartialEq)]
struct Barrel(#[net(position)] [f32; 2]);

/// Its owner drives it.
#[derive(Component, Actor, Blend, Clone, Debug, Default, PartialEq)]
struct Cart {
    #[net(position, owner_writes)]
    position: [f32; 2],
    #[net(angle, orientation, owner_writes)]
    heading: f32,
}

#[derive(Resource, Default)]
struct Shoving;

struct Shot;

impl Simulation for Shoving {
    type Action = Shot;

    fn step_pawn(&mut self, step: &mut Step<'_>) -> Option<Shot> {
        step.with_pawn(|hero: &mut Hero, stick, others| {
            if stick.runs {
                hero.position[0] += 0.25;
                others
                    .iter_mut()
                    .for_each(|(_, Barrel([x, _]))| *x = x.max(hero.position[0] + 1.0));
            }
            stick.fires.then_some(Shot)
        })
    }
}

#[derive(Resource)]
struct Fence(f32);

fn check(world: &World, write: &mut Write<'_>) {
    let Some((_, mut cart)) = write.change::<Cart>() else { return };
    cart.position[0] = cart.position[0].min(world.resource::<Fence>().0);
    write.correct(&cart);
    if cart.position[1].abs() < 5.0 {
        write.allow_boarding();
    }
}

fn classes() -> NetSchema {
    NetSchema::new().simulated_pawn::<Hero>().simulated::<Barrel>().interpolated::<Cart>()
}

fn schema() -> NetSchema {
    classes().simulation::<Shoving>().written::<Cart>(check)
}

/// Ann's app, and her player and hero on the server.
fn start() -> (Game, usize, Entity, Entity) {
    let mut game = Game::of(schema);
    game.world(SERVER).insert_resource(Fence(100.0));
    let (ann, player) = game.join("Ann");
    let mut link = Emulation::lossy(5.0);
    (link.lag, link.incoming_lag_min) = (Duration::from_millis(75), Duration::from_millis(75));
    game.client(ann).set_emulation(link);
    let hero = game.spawn((Hero::default(), PossessedBy(player)));
    game.run(60);
    (game, ann, player, hero)
}

fn steer(game: &mut Game, app: usize, stick: Stick) {
    game.world(app).resource_mut::<LocalInput<Hero>>().0 = stick;
}

fn drawn(game: &mut Game, app: usize, entity: Entity) -> [f32; 3] {
    game.seen::<ShownTransform>(app, entity).unwrap().position()
}

fn is_near(a: [f32; 3], b: [f32; 3]) -> bool {
    (0..3).all(|axis| (a[axis] - b[axis]).abs() < 0.02)
}

#[test]
fn what_the_pawn_shoves_moves_in_the_same_frame_and_then_on_the_server() {
    let (mut game, ann, ..) = start();
    let barrel = game.spawn(Barrel([1.0, 0.0]));
    game.run(60);
    steer(&mut game, ann, Stick { runs: true, fires: false });
    game.run(1);
    assert!(game.seen::<Shown<Barrel>>(ann, barrel).unwrap().0.0[0] > 1.05);
    assert_eq!(game.world(SERVER).get(barrel), Some(&Barrel([1.0, 0.0])));

    game.run(39);
    steer(&mut game, ann, Stick::default());
    game.run(60);
    let Barrel([x, _]) = *game.world(SERVER).get(barrel).unwrap();
    assert!(x > 10.5 && is_near(drawn(&mut game, ann, barrel), [x, 0.0, 0.0]));
    assert_eq!(game.world(ann).resource::<NetTimeline>().play().corrections(), 0);
}

#[test]
fn a_rider_takes_its_seat_turns_with_its_carrier_and_stays_when_that_goes() {
    let (mut game, ann, _, hero) = start();
    let cart = game.spawn(Cart { position: [10.0, 0.0], heading: 0.0 });
    game.change(hero, |mut it| _ = it.insert(AttachedTo::at(cart, [2.0, 0.0, 0.0])));
    game.change(cart, |mut it| it.get_mut::<Cart>().unwrap().heading = 90_f32.to_radians());
    game.run(90);
    assert_eq!(game.world(SERVER).get::<Hero>(hero).unwrap().position, [2.0, 0.0]);
    assert!(is_near(drawn(&mut game, ann, hero), [10.0, 2.0, 0.0]));

    game.world(SERVER).despawn(cart);
    for _ in 0..60 {
        game.run(1);
        assert!(is_near(drawn(&mut game, ann, hero), [10.0, 2.0, 0.0]));
    }
    assert_eq!(game.world(SERVER).get::<Hero>(hero).unwrap().position, [10.0, 2.0]);
}

#[test]
fn a_shot_is_rewound_to_what_was_shown_and_can_be_overruled() {
    let (mut game, ann, ..) = start();
    let cart = game.spawn(Cart::default());
    let actor = game.server().actor(cart).unwrap();
    game.server().set_update_frequency(actor, Some(10.0)).unwrap();
    let judge = move |mut shots: MessageReader<Acted<Shot>>,
                      play: Res<NetPlay>,
                      mut server: NonSendMut<NetServer>,
                      mut log: ResMut<Log<[f32; 3]>>| {
        for shot in shots.read() {
            log.0.push(play.rewind(&shot.sight).transform(actor).unwrap().position());
            shot.overrule(&mut server);
        }
    };
    game.0[SERVER].insert_resource(Log::<[f32; 3]>(Vec::new())).add_systems(Update, judge);
    record::<Overruled>(&mut game.0[ann]);
    let mut seen = Vec::new();
    for frame in 0..150 {
        game.world(SERVER).get_mut::<Cart>(cart).unwrap().position[0] += 0.3;
        let fires = (60..100).contains(&frame) && frame % 4 == 0;
        seen.extend(fires.then(|| drawn(&mut game, ann, cart)));
        steer(&mut game, ann, Stick { runs: false, fires });
        game.run(1);
    }
    let found = take::<[f32; 3]>(&mut game.0[SERVER]);
    assert_eq!((found.len(), take::<Overruled>(&mut game.0[ann]).len()), (10, 10));
    assert!(seen.iter().zip(&found).all(|(&a, &b)| is_near(a, b)), "{seen:?} {found:?}");
}

#[test]
fn an_owner_writes_a_component_until_the_check_or_the_server_says_otherwise() {
    let (mut game, ann, player, _) = start();
    game.world(SERVER).insert_resource(Fence(5.0));
    let cart = game.spawn((Cart::default(), OwnedBy(player)));
    game.run(30);
    let copy = game.copy(ann, cart).unwrap();
    for x in [3.0, 9.0] {
        game.world(ann).get_mut::<Written<Cart>>(copy).unwrap().position[0] = x;
        game.run(1);
        assert_eq!(drawn(&mut game, ann, cart)[0], x);
        game.run(60);
        assert_eq!(game.world(SERVER).get::<Cart>(cart).unwrap().position[0], x.min(5.0));
        assert_eq!(game.world(ann).get::<Written<Cart>>(copy).unwrap().position[0], x.min(5.0));
    }

    game.change(cart, |mut it| it.get_mut::<Cart>().unwrap().position[1] = 7.0);
    game.run(30);
    assert_eq!(game.world(ann).get::<Written<Cart>>(copy).unwrap().position, [5.0, 7.0]);

    game.change(cart, |mut it| _ = it.remove::<OwnedBy>());
    game.run(30);
    assert!(game.world(ann).get::<Written<Cart>>(copy).is_none());

    game.change(cart, |mut it| _ = it.insert(OwnedBy(player)));
    game.world(SERVER).despawn(player);
    game.run(60);
    assert_eq!(game.world(SERVER).get::<Cart>(cart).unwrap().position, [5.0, 7.0]);
}

#[test]
fn an_owner_boards_and_leaves_and_the_servers_entity_follows() {
    let (mut game, ann, player, _) = start();
    let ferry = game.spawn(Cart { position: [10.0, 0.0], heading: 1.0 });
    let cart = game.spawn((Cart::default(), OwnedBy(player)));
    game.run(30);
    let copy = game.copy(ann, cart).unwrap();
    let [cart_id, ferry_id] = [cart, ferry].map(|it| game.server().actor(it).unwrap());
    let (aboard, ashore) = ((Some(ferry), [1.0, 2.0]), (None, [3.0, 4.0]));
    for ((carrier, position), outcome) in
        [(aboard, aboard), ((None, [0.0, 9.0]), aboard), (ashore, ashore)]
    {
        game.client(ann).write_carrier(cart_id, carrier.and(Some(ferry_id))).unwrap();
        game.world(ann).get_mut::<Written<Cart>>(copy).unwrap().position = position;
        game.run(60);
        let real = game.world(SERVER).entity(cart);
        let carrier = real.get::<AttachedTo>().map(|it| it.carrier);
        assert_eq!((carrier, real.get::<Cart>().unwrap().position), outcome);
        assert_eq!(game.world(ann).get::<Written<Cart>>(copy).unwrap().position, outcome.1);
    }
}

#[test]
fn a_schema_that_leaves_something_out_says_what() {
    let error = |schema: NetSchema| schema.setup().err().unwrap().to_string();
    assert!(error(classes()).starts_with("Hero is simulated"));
    assert!(error(classes().simulation::<Shoving>()).starts_with("Cart has `owner_writes`"));
}
