//! Which schemas are refused, and what their hash depends on.

use bunchwire::limits;
use bunchwire::schema::{
    Actor, Class, Condition, Field, Kind, Level, Property, Relevancy, Rpc, Schema, SchemaBuilder,
    Steps,
};

#[derive(Actor, Default)]
struct Door {
    #[net(position)]
    position: [f32; 3],
    open: bool,
    #[net(max_len = 4)]
    sign: String,
    mural: Vec<u8>,
}

#[derive(Rpc)]
#[net(multicast, validate = |ring| ring.0 > 0)]
struct Ring(u8);

fn holding(kinds: impl IntoIterator<Item = Kind>) -> Class {
    let properties = (0..).zip(kinds).map(|(index, kind)| Property::new(format!("p{index}"), kind));
    let mut class = Class::new("Thing");
    class.properties.extend(properties);
    class
}

fn array(item: Kind, len: usize) -> Kind {
    Kind::Array(Box::new(item), len)
}

fn nested(depth: usize) -> Kind {
    (0..depth).fold(Kind::Bool, |inner, _| Kind::Option(Box::new(inner)))
}

#[track_caller]
fn assert_refused(builder: SchemaBuilder, start: &str) {
    let error = builder.build().unwrap_err().to_string();
    assert!(error.starts_with(start), "{error}");
}

#[test]
fn an_unsound_kind_is_refused_by_name() {
    let steps = |step, range| Kind::Stepped(Steps::new(step, range));
    let list = |item, max| Kind::List { item: Box::new(item), max };
    let key = Box::new(Kind::Reference { class: None });
    for (kind, problem) in [
        (Kind::Int { min: 1, max: 0 }, "the range 1..=0 is empty"),
        (Kind::Int { min: -1, max: u64::MAX.into() }, "the range -1..=18446744073709551615 fits"),
        (steps(0.0, 0.0..=1.0), "the step must be"),
        (steps(f64::NAN, 0.0..=1.0), "the step must be"),
        (steps(1.0, 0.2..=0.8), "the range holds no multiple"),
        (steps(1.0, 0.0..=f64::INFINITY), "the range must lie within"),
        (Kind::Angle { bits: 33 }, "`bits` must be from 1 to 32"),
        (Kind::Rotation { bits: 0 }, "`bits` must be from 4 to 20"),
        (Kind::Reference { class: Some("Door".into()) }, "refers to Door"),
        (Kind::Enum(Vec::new()), "an enum needs"),
        (list(Kind::Bool, limits::COLLECTION_ITEMS + 1), "a length of 131073"),
        (list(Kind::Struct(Vec::new()), 1), "its items hold nothing"),
        (Kind::Map { key, value: Box::new(Kind::Bool), max: 1 }, "a key cannot hold a reference"),
        (array(array(Kind::Text { max: 1 }, 100_000), 100_000), "holds more than"),
        (nested(limits::NESTING + 1), "values nest more than 16 deep"),
        (
            array(Kind::Bool, 8 * limits::FIXED_STATE_BYTES - 7),
            "takes the fixed-size properties to 901",
        ),
    ] {
        assert_refused(Schema::builder().class(holding([kind])), &format!("Thing.p0: {problem}"));
    }
}

#[test]
fn a_class_may_reach_each_limit() {
    for class in [
        holding([nested(limits::NESTING)]),
        holding([array(Kind::Bool, 8 * limits::FIXED_STATE_BYTES - 8)]),
        holding(vec![Kind::Bool; limits::PROPERTIES]),
    ] {
        Schema::builder().class(class).build().unwrap();
    }
}

#[test]
fn an_unsound_class_is_refused_by_name() {
    let thing = |change: fn(&mut Class)| {
        let mut class = holding([Kind::Bool]);
        change(&mut class);
        class
    };
    let written = |kind, condition| {
        let mut class = holding([kind]);
        (class.properties[0].owner_writes, class.properties[0].condition) = (true, condition);
        class
    };
    let twins = Kind::Struct(vec![Field::new("x", Kind::Bool); 2]);
    for (class, start) in [
        (Class::new("PlayerState"), "PlayerState: two classes"),
        (thing(|it| it.properties = vec![Property::new("a", Kind::Bool); 2]), "Thing.a: two"),
        (thing(|it| (it.name, it.priority) = ("A\n\x1b".into(), 0.0)), r"A\n\u{1b}: the priority"),
        (holding([twins]), "Thing.p0.x: two fields"),
        (holding(vec![Kind::Bool; limits::PROPERTIES + 1]), "Thing: has 65 properties"),
        (thing(|it| it.position = Some(0)), "Thing.p0: a position must be"),
        (thing(|it| it.position = Some(1)), "Thing: the position is not"),
        (thing(|it| it.relevancy = Relevancy::Within(f32::NAN)), "Thing: the cull distance"),
        (thing(|it| it.relevancy = Relevancy::NEARBY), "Thing: a cull distance needs"),
        (thing(|it| it.rpcs = vec![Ring::info()]), "Thing.Ring: only calls from"),
        (thing(|it| it.orientation = Some(0)), "Thing.p0: an orientation must be"),
        (thing(|it| it.teleports = Some(1)), "Thing: the teleport counter is not"),
        (thing(|it| it.y_up = true), "Thing: `y_up` is the axis"),
        (written(Kind::Text { max: 9 }, Condition::Always), "Thing.p0: an owner cannot write text"),
        (written(Kind::Bool, Condition::PerPlayer), "Thing.p0: its writer is told"),
        (thing(|it| it.priority = 0.0), "Thing: the priority"),
        (thing(|it| it.update_frequency = Some(-1.0)), "Thing: the update frequency"),
    ] {
        assert_refused(Schema::builder().class(class), start);
    }
}

#[test]
fn an_unsound_level_is_refused_by_name() {
    let hall = |door| Level::new("Hall").place("Front", door);
    let with = |level| Schema::builder().actor::<Door>().level(level);
    let (door, front) = (Door::default, "level Hall, actor Front:");
    assert_refused(Schema::builder().level(hall(door())), &format!("{front} its class is not"));
    assert_refused(with(hall(door()).place("Front", door())), &format!("{front} two actors"));
    assert_refused(with(hall(door())).level(Level::new("Hall")), "level Hall: two levels");
    let wordy = Door { sign: "Enter".into(), ..door() };
    assert_refused(with(hall(wordy)), &format!("{front} sign: has 5 bytes"));
    let huge = Door { mural: vec![0; limits::CONTENT_BYTES], ..door() };
    assert_refused(with(hall(huge)), &format!("{front} mural takes"));
}

#[test]
fn the_hash_covers_the_wire_and_not_the_tuning() {
    let hash = |change: fn(&mut Class)| {
        let mut class = Door::class();
        change(&mut class);
        Schema::builder().class(class).build().unwrap().hash()
    };
    // If this moves, builds from before the change can no longer join those from after it.
    let original = 0x3451_56b7;
    assert_eq!(hash(|_| ()), original);
    assert_eq!(
        hash(|class| (class.priority, class.relevancy) = (9.0, Relevancy::Always)),
        original
    );
    assert_ne!(hash(|class| class.properties[1].condition = Condition::OwnerOnly), original);
    assert_ne!(hash(|class| class.properties[2].kind = Kind::Text { max: 5 }), original);
    assert_ne!(hash(|class| class.properties.swap(1, 2)), original);

    let with_door = |open| {
        let level = Level::new("Hall").place("Front", Door { open, ..Door::default() });
        Schema::builder().actor::<Door>().level(level).build().unwrap().hash()
    };
    assert_ne!(with_door(true), with_door(false));
}
