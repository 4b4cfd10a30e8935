//! All of it for classes that have no Rust type.

use bunchwire::play::*;
use bunchwire::schema::{Class, Field, Kind, Property, Steps};
use bunchwire::{ActorId, Client, Schema, Server, ServerEvent, Setup, Value};

use crate::rig::*;

fn class(name: &str) -> Class {
    let mut class = Class::new(name);
    class.properties = vec![
        Property::new("at", Kind::Array(Box::new(Kind::Stepped(Steps::unbounded(0.01))), 3)),
        Property::new("turn", Kind::Rotation { bits: 12 }),
        Property::new("yaw", Kind::Angle { bits: 10 }),
        Property::new("jumps", Kind::Int { min: 0, max: 255 }),
        Property::new("label", Kind::Text { max: 8 }),
    ];
    (class.position, class.orientation, class.teleports) = (Some(0), Some(1), Some(3));
    class
}

/// By way of a file, as another engine has it.
fn schema() -> Schema {
    let (mut walker, push) = (class("Walker"), Kind::Stepped(Steps::new(0.1, -1.0..=1.0)));
    add_inputs(
        &mut walker,
        Kind::Struct(vec![Field::new("push", push), Field::new("fire", Kind::Bool)]),
    );
    let built = Schema::builder().class(walker).class(class("Box")).class(class("Top")).build();
    Schema::from_json(built.unwrap().to_json()).unwrap()
}

fn classes() -> Classes {
    let schema = schema();
    let classes = Classes::new().pawn_class(&schema, "Walker").unwrap();
    classes.predicted_class(&schema, "Box").unwrap().interpolated_class(&schema, "Top").unwrap()
}

fn x_of(state: &State) -> f64 {
    state.value("at").unwrap().parts().next().unwrap().as_f64().unwrap()
}

/// A walker shoves boxes along the x axis.
struct Shoving;

impl Simulation for Shoving {
    type Action = ();

    fn step_pawn(&mut self, step: &mut Step<'_>) -> Option<()> {
        let (pawn, input) = step.pawn().zip(step.input())?;
        let [push, fire] = <[Value<'_>; 2]>::try_from(Vec::from_iter(input.parts())).ok()?;
        let x = x_of(step.state(pawn)?) + push.as_f64()? * 0.333;
        let boxes = step.states().filter(|(_, it)| it.class().name == "Box" && x_of(it) < x + 1.0);
        for (actor, x) in Vec::from_iter(boxes.map(|(it, _)| (it, x + 1.0)).chain([(pawn, x)])) {
            step.state_mut(actor)?.set_value("at", [x, 0.0, 0.0]).unwrap();
        }
        fire.as_bool()?.then_some(())
    }
}

struct Engine {
    play: ServerPlay,
    shots: Vec<PawnAction<()>>,
}

impl Game for Engine {
    type Screen = ClientPlay;

    fn setup(&self) -> Setup {
        Setup::new(schema())
    }

    fn screen(&self) -> ClientPlay {
        ClientPlay::new(classes())
    }

    fn tick(&mut self, server: &mut Server) {
        while let Some(event) = server.poll_event() {
            self.play.on_event(server, &event);
            if let ServerEvent::NeedsPawn { player, .. } = event {
                let pawn = server.spawn_class("Walker").unwrap();
                server.possess(player, pawn).unwrap();
            }
        }
        self.shots.extend(self.play.update(server, &mut Shoving));
    }

    fn frame(play: &mut ClientPlay, client: &mut Client) {
        while client.poll_event().is_some() {}
        play.update(client, &mut Shoving);
    }

    fn is_ready(play: &ClientPlay, _: &Client) -> bool {
        play.pawn().is_some()
    }
}

fn start() -> Match<Engine> {
    Match::of(Engine { play: ServerPlay::new(classes()), shots: Vec::new() }, ROUGH_LINK, 1, 30, 60)
}

#[test]
fn a_pawn_and_what_it_shoves_are_predicted() {
    let mut game = start();
    let (ann, shoved) = (game.join("Ann"), game.bed.server.spawn_class("Box").unwrap());
    game.bed.server.set_value(shoved, "at", [1, 0, 0]).unwrap();
    game.bed.server.set_value(shoved, "label", "fragile").unwrap();
    game.run(2.0);
    game.screen(ann).set_input_value("Walker", (1.0, false)).unwrap();
    game.frame();
    assert!(x_of(game.screen(ann).state(shoved).unwrap()) > 1.01);

    game.run(3.0);
    game.screen(ann).set_input_value("Walker", (0.0, false)).unwrap();
    game.run(2.0);
    let (truth, play) = (game.bed.server.position(shoved).unwrap(), &game.screens[&ann]);
    let drawn = play.transform(shoved).unwrap().position();
    assert!(truth[0] > 30.0 && (drawn[0] - truth[0]).abs() < 0.001, "{drawn:?} for {truth:?}");
    assert_eq!(play.state(shoved).unwrap().value("label").unwrap().to_text().unwrap(), "fragile");
    assert_eq!(play.corrections(), 0);
}

fn spin(server: &mut Server, top: ActorId) {
    let angle = server.tick_number() as f32 * 0.2;
    let (sin, cos) = (angle / 2.0).sin_cos();
    server.set_value(top, "turn", [sin, 0.0, 0.0, cos]).unwrap();
    server.set_value(top, "yaw", angle).unwrap();
}

#[test]
fn angles_and_rotations_blend_the_short_way_and_rewind_as_drawn() {
    let mut game = start();
    let ann = game.join("Ann");
    let [top, rider] = ["Top"; 2].map(|it| game.bed.server.spawn_class(it).unwrap());
    game.bed.server.attach(rider, Some(top)).unwrap();
    game.bed.server.set_value(rider, "at", [0, 2, 0]).unwrap();
    let (mut rim, mut dial) = (Strides::default(), Strides::default());
    for frame in 0..600 {
        game.frame_without(None, |server| spin(server, top));
        let play = &game.screens[&ann];
        if frame > 120 {
            let [x, y, z] = play.transform(rider).unwrap().position();
            assert!(x.abs() < 0.01 && (y.hypot(z) - 2.0).abs() < 0.001);
            rim.note([y, z]);
            dial.note(
                play.state(top).unwrap().value("yaw").unwrap().as_f32().unwrap().sin_cos().into(),
            );
            let past = game.rules.play.rewind(&Sight::at(play.timeline().view()));
            let [_, then_y, then_z] = past.transform(rider).unwrap().position();
            assert!(distance([y, z], [then_y, then_z]) < 0.01);
        }
    }
    assert!(rim.share_near(0.2) > 0.97 && dial.share_near(0.1) > 0.97);
}

#[test]
fn a_teleport_is_not_blended() {
    let mut game = start();
    let (ann, top) = (game.join("Ann"), game.bed.server.spawn_class("Top").unwrap());
    game.run(1.0);
    game.bed.server.set_value(top, "at", [100, 0, 0]).unwrap();
    game.bed.server.set_value(top, "jumps", 1).unwrap();
    game.run_with(1.0, |game| {
        assert!([0.0, 100.0].contains(&x_of(game.screen(ann).state(top).unwrap())))
    });
    assert_eq!(x_of(game.screen(ann).state(top).unwrap()), 100.0);
}

#[test]
fn a_mistake_is_an_error_that_names_it() {
    let (schema, mut play) = (schema(), ClientPlay::new(classes()));
    let errors = [
        (Classes::new().pawn_class(&schema, "Box").unwrap_err().to_string(), "add_inputs"),
        (Classes::new().predicted_class(&schema, "Bax").unwrap_err().to_string(), "Box"),
        (play.set_input_value("Box", (0.0, false)).unwrap_err().to_string(), "Box is no pawn"),
        (play.set_input_value("Walker", (0.0, "yes")).unwrap_err().to_string(), "fire"),
    ];
    for (error, cause) in errors {
        assert!(error.contains(cause), "{error}");
    }
}
