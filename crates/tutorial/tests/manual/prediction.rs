use bunchwire::*;

use crate::Outcome;

use bunchwire::play::*;

#[derive(Actor, Blend, Clone)]
#[net(rpcs(Inputs<Stick>))]
struct Hero {
    #[net(position)] position: [f32; 2],
    #[net(owner_only)] last_input: InputNumber,
}

#[derive(Net, Clone, Default, PartialEq)]
struct Stick {
    #[net(step = 0.01, range = -1.0..=1.0)] push: [f32; 2],
    fire: bool,
}

impl Pawn for Hero {
    type Input = Stick;
    fn last_input(&mut self) -> &mut InputNumber { &mut self.last_input }
}

const SPEED: f32 = 10.0;
const DRIVERS_SEAT: [f32; 2] = [0.5, 0.0];

struct Physics;
struct Shot;
struct Ray;

#[derive(Actor, Blend, Clone)]
struct Ball {}

#[derive(Actor, Blend, Clone, Copy)]
struct Rocket { input: InputNumber, speed: f32 }

#[derive(Actor, Blend, Clone)]
struct Car { controls: [f32; 2] }

impl Hero { fn step(&mut self, _: &Stick) -> Option<Shot> { None } }
impl Ball { fn roll(&mut self) {} }
impl Ray { fn hits(&self, _: Transform) -> bool { true } }

fn draw(_: &Hero, _: Option<Transform>) {}
fn is_allowed(_: &PawnAction<Shot>) -> bool { true }
fn stop_effect(_: InputNumber) {}
fn kick_if_touching(_: &Hero, _: &mut Ball) {}
fn walk(_: &mut Hero, _: &Stick) {}

#[expect(non_local_definitions, reason = "the block has both items and statements")]
fn frames(mut client: Client, mut server: Server, stick: Stick) {

    impl Simulation for Physics {
        type Action = Shot;

        fn step_pawn(&mut self, step: &mut Step<'_>) -> Option<Shot> {
            step.with_pawn(|hero: &mut Hero, stick, others| {
                hero.position[0] += stick.push[0] * SPEED / Hero::RATE as f32;
                stick.fire.then_some(Shot)
            })
        }
    }

    let classes = Classes::new().pawn::<Hero>().predicted::<Ball>().interpolated::<Rocket>();
    let mut play = ClientPlay::new(classes.clone());
    let mut server_play = ServerPlay::new(classes);

    // A client's frame, at any rate, between dispatch and flush
    play.set_input::<Hero>(&stick);
    for action in play.update(&mut client, &mut Physics) { /* flash, sound */ }
    for (actor, hero) in play.iter::<Hero>() { draw(hero, play.transform(actor)); }

    // A server's tick
    while let Some(event) = server.poll_event() { server_play.on_event(&server, &event); }
    for action in server_play.update(&mut server, &mut Physics) { /* damage */ }

}

fn a_shot(mut play: ClientPlay, server_play: ServerPlay, action: PawnAction<Shot>, ray: Ray) {
    let (eye, direction) = ([0.0; 3], [1.0; 3]);

    // Client, before update
    play.set_aim(eye, direction);

    // Server
    let past = server_play.rewind(&action.sight);
    let is_hit = |actor| actor != action.pawn && past.transform(actor).is_some_and(|at| ray.hits(at));
    let victim = past.iter::<Hero>().find(|&(actor, _)| is_hit(actor));

}

fn undoing_an_action(mut server: Server, play: ClientPlay, action: PawnAction<Shot>) {

    // Server
    if !is_allowed(&action) { action.overrule(&mut server); }

    // Client, after update
    for undone in play.overruled() { stop_effect(undone.input); }

}

fn a_projectile(mut server: Server, client: Client, play: ClientPlay, action: PawnAction<Shot>) -> Outcome {
    let (mut spawns, launch) = (Spawns::new(), Rocket { input: action.input, speed: SPEED });

    // Server
    let rocket = server.spawn(Rocket { input: action.input, ..launch })?;
    server.set_owner(rocket, Some(action.pawn))?;

    // Client, with a Spawns<Rocket>
    spawns.add(&client, Rocket { input: action.input, ..launch });
    spawns.update(&client, |rocket| rocket.input);
    for (_, local) in spawns.iter_mut() { /* move and draw it */ }
    for (_, rocket) in play.iter::<Rocket>().filter(|&(it, _)| !spawns.covers(it)) { /* draw it */ }

    Ok(())
}

fn a_ball() {
    struct Rules;

    impl Simulation for Rules {
        type Action = Shot;

        fn step_pawn(&mut self, step: &mut Step<'_>) -> Option<Shot> {
            step.with_pawn(|hero: &mut Hero, stick, others| {
                others.iter_mut::<Ball>().for_each(|(_, ball)| kick_if_touching(hero, ball));
                None
            })
        }

        fn step_world(&mut self, step: &mut Step<'_>) {
            step.iter_mut::<Ball>().for_each(|(_, ball)| ball.roll());
        }

    }
}

fn a_crowd() {
    struct Rules;

    impl Simulation for Rules {
        type Action = Shot;
        fn step_pawn(&mut self, _: &mut Step<'_>) -> Option<Shot> { None }

        fn predicts_pawns(&self) -> bool { true }

        fn predicts(&mut self, _: &Client, it: &Candidate) -> bool {
            it.distance < if it.is_predicted { 12.0 } else { 10.0 }
        }

    }
}

fn boarding(server: &mut Server, hero: Handle<Hero>, car: Handle<Car>) -> Outcome {

    // On the server, to board
    server.attach(hero, Some(car.id()))?;
    server[hero].position = DRIVERS_SEAT;

    // and to leave
    server.attach(hero, None)?;
    server[car].controls = [0.0; 2];

    Ok(())
}

fn driving() {
    struct Rules;

    impl Simulation for Rules {
        type Action = Shot;

        fn step_pawn(&mut self, step: &mut Step<'_>) -> Option<Shot> {
            let car = step.attached_to(step.pawn()?);
            step.with_pawn(|hero: &mut Hero, stick, others| {
                match car {
                    Some(car) => others.get_mut::<Car>(car)?.controls = stick.push,
                    None => walk(hero, stick),
                }
                None
            })
        }

    }
}

fn one_class_at_a_time(mut client: Client, mut server: Server, stick: Stick, mut history: History<Hero>) {
    let (mut prediction, mut authority) = (Prediction::<Hero>::new(), Authority::<Hero>::new());
    let (mut timeline, mut others) = (Timeline::new(), Interpolation::<Hero>::new());

    // A client's frame
    for action in prediction.update(&mut client, &timeline, &stick, Hero::step) { /* flash, sound */ }
    timeline.update(&client);
    others.update(&client, &timeline); // an Interpolation<Hero>

    // A server's tick
    while let Some(event) = server.poll_event() { authority.on_event(&server, &event); }
    for action in authority.apply(&mut server, Hero::step) { /* history.rewind(&action.sight) */ }
    history.record(&server);

}
