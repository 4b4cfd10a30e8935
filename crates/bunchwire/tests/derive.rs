//! What the derives make of a game's types.

#![deny(warnings)]

use std::collections::{BTreeMap, HashMap};

use bunchwire::schema::{
    Actor, ActorId, Condition, Handle, Hints, Kind, Net, Relevancy, Rpc, Schema, Target,
};
use serde_json::{Value, json};

const MAX_HEALTH: u8 = 100;
const PRECISION: f32 = 0.1;

/// Stands for a maths crate's vector.
#[derive(Clone, Debug, PartialEq)]
struct Vec2(f32, f32);

impl From<[f32; 2]> for Vec2 {
    fn from([x, y]: [f32; 2]) -> Self {
        Self(x, y)
    }
}

impl From<Vec2> for [f32; 2] {
    fn from(Vec2(x, y): Vec2) -> Self {
        [x, y]
    }
}

#[derive(Net, Debug, PartialEq)]
struct Stack<T> {
    // These share their names with variables in the generated code.
    #[net(range = 1..=9)]
    kind: T,
    out: i64,
    #[net(skip)]
    words: u8,
}

#[derive(Net, Debug, PartialEq)]
enum Stance {
    Idle,
    Aiming(#[net(angle, bits = 2)] f32, Option<ActorId>),
    Carrying { load: Stack<u16> },
}

#[derive(Actor, Debug, PartialEq)]
#[net(cull_distance = 80, priority = 3.0, update_frequency = 10.0, rpcs(Poke, Wave))]
struct Character {
    #[net(skip)]
    cache: Vec<usize>,
    #[net(range = Self::DEAD..=MAX_HEALTH)]
    health: u8,
    #[net(position)]
    position: mint::Point3<f32>,
    #[net(as = [f32; 2], step = PRECISION, range = -5..=5, skip_owner)]
    velocity: Vec2,
    facing: mint::Quaternion<f32>,
    #[net(rotation, bits = 9)]
    aim: [f32; 4],
    #[net(owner_only)]
    rival: Option<Handle<Self>>,
    pet: Option<Handle<Pet>>,
    stances: Vec<Stance>,
    #[net(max_len = 16)]
    portrait: Vec<u8>,
    #[net(range = -5_000_000_000..=5_000_000_000)]
    debts: HashMap<String, i64>,
    #[net(max_len = 2)]
    titles: Option<BTreeMap<i8, String>>,
}

impl Character {
    const DEAD: u8 = 0;
}

#[derive(Actor)]
#[net(name = "Dog", use_owner_relevancy)]
struct Pet {
    master: Option<Handle<Character>>,
}

#[derive(Actor)]
struct Marker;

#[derive(Actor)]
struct Rock {
    #[net(position)]
    at: [f64; 2],
}

#[derive(Rpc, Debug, PartialEq)]
#[net(server, reliable, validate = Self::is_sane)]
struct Poke(i32, #[net(max_len = 4)] String);

impl Poke {
    fn is_sane(&self) -> bool {
        self.0 >= 0
    }
}

#[derive(Rpc)]
#[net(multicast)]
struct Wave;

fn character() -> Character {
    Character {
        cache: Vec::new(),
        health: 70,
        position: [12.34, -0.5, 0.0].into(),
        velocity: Vec2(0.3, -5.0),
        facing: [0.0, 1.0, 0.0, 0.0].into(),
        aim: [0.0, 0.0, 1.0, 0.0],
        rival: None,
        pet: None,
        stances: vec![
            Stance::Idle,
            Stance::Aiming(std::f32::consts::PI, ActorId::from_guid(9)),
            Stance::Carrying { load: Stack { kind: 7, out: i64::MIN, words: 0 } },
        ],
        portrait: (1..=9).collect(),
        debts: HashMap::from([("Bo".into(), -5_000_000_000), ("Alice".into(), 2)]),
        titles: Some(BTreeMap::from([(-1, "Lord of Crates".into())])),
    }
}

fn properties(actor: &Character) -> Vec<(Kind, Vec<u64>)> {
    let each = Character::class().properties.into_iter().enumerate().map(|(index, property)| {
        let mut words = Vec::new();
        actor.write_property(index, &property.kind, &mut words);
        (property.kind, words)
    });
    each.collect()
}

#[test]
fn an_actor_is_rebuilt_from_its_words_without_what_it_skips() {
    let properties = properties(&Character { cache: vec![1], ..character() });
    let copy =
        Character::from_properties(&mut |index| (&properties[index].0, &properties[index].1));
    assert_eq!(copy, character());
}

#[test]
fn words_mean_the_same_in_json() {
    let shown = properties(&character())
        .into_iter()
        .map(|(kind, words)| bunchwire::internals::value_of(&kind, &words).to_json());
    let stances = json!([
        "Idle",
        {"Aiming": [3_141_593.0 / 1e6, 9]},
        {"Carrying": {"load": {"kind": 7, "out": i64::MIN}}},
    ]);
    let expected = json!([
        70, [12.34, -0.5, 0.0], [0.3, -5.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], null, null,
        stances, [1, 2, 3, 4, 5, 6, 7, 8, 9], {"Alice": 2, "Bo": -5_000_000_000i64},
        [[-1, "Lord of Crates"]],
    ]);
    assert_eq!(shown.collect::<Value>(), expected);
}

#[test]
fn one_property_is_clamped_and_read_alone() {
    let (mut actor, index) = (character(), Character::HEALTH.index());
    let (kind, words) = &properties(&Character { health: 250, ..character() })[index];
    actor.read_property(index, kind, &[words[0], 0, 0]);
    assert_eq!(actor, Character { health: MAX_HEALTH, ..character() });
}

#[test]
fn a_handle_is_its_guid() {
    let kind = <Option<Handle<Pet>>>::kind(&Hints::NONE);
    let pet = <Option<Handle<Pet>>>::read(&kind, &mut &[9][..]).unwrap();
    assert_eq!(pet, ActorId::from_guid(9).unwrap());
    assert_ne!(ActorId::from_guid(8).unwrap(), pet);
    assert_eq!(kind, Kind::Reference { class: Some("Dog".into()) });
}

#[test]
fn attributes_reach_the_description() {
    let schema = Schema::builder().actor::<Character>().actor::<Pet>().build().unwrap();
    let class = &schema.classes()[schema.class_named("character").unwrap()];
    let property = |name| &class.properties[class.property(name).unwrap()];
    assert_eq!(class.position, Some(Character::POSITION.index()));
    assert_eq!((class.priority, class.update_frequency), (3.0, Some(10.0)));
    assert_eq!(property("rival").condition, Condition::OwnerOnly);
    assert_eq!(property("portrait").kind, Kind::Bytes { max: 16 });
    assert_eq!(property("aim").kind, Kind::Rotation { bits: 9 });
    assert_eq!(class.property("debts"), Some(Character::DEBTS.index()));
    assert_eq!(class.rpc("Wave"), Some(1));
    assert_eq!(
        [class, &Pet::class(), &Marker::class(), &Rock::class()].map(|class| class.relevancy),
        [
            Relevancy::Within(80.0),
            Relevancy::WithOwner,
            Relevancy::Always,
            Relevancy::Within(150.0)
        ]
    );
}

#[test]
fn a_call_is_described_converted_and_validated() {
    let (poke, wave, mut words) = (Poke::info(), Wave::info(), Vec::new());
    assert_eq!((poke.target, poke.reliable), (Target::Server, true));
    assert_eq!((wave.target, wave.reliable), (Target::Multicast, false));

    Poke(5, "hi".into()).write_args(&poke.args, &mut words);
    assert_eq!(
        Vec::from_iter(
            bunchwire::internals::value_of(&poke.args, &words).parts().map(|it| it.to_json())
        ),
        [json!(5), json!("hi")]
    );
    let mut rude = Vec::new();
    Poke(-1, String::new()).write_args(&poke.args, &mut rude);
    assert_eq!(Poke::read_args(&poke.args, &rude), Poke(-1, String::new()));
    assert_eq!(
        [words, rude].map(|words| poke.validate.unwrap()(&bunchwire::internals::value_of(
            &poke.args, &words
        ))),
        [true, false]
    );

    let refused = |values: &[Value]| poke.check_args(values).unwrap_err().to_string();
    assert_eq!(refused(&[]), "Poke takes 2 arguments, not 0");
    assert_eq!(
        refused(&[json!(1), json!("hello")]),
        "argument 2 of Poke: has 5 bytes, and the most allowed is 4"
    );
}

#[test]
fn a_newtype_is_an_actor_with_one_property_called_value() {
    #[derive(Actor, Debug, PartialEq)]
    struct Health(#[net(range = 0..=MAX_HEALTH)] u8);

    let (class, mut words) = (Health::class(), Vec::new());
    assert_eq!(class.property("value"), Some(Health::VALUE.index()));
    let kind = &class.properties[0].kind;
    Health(200).write_property(0, kind, &mut words);
    assert_eq!(Health::from_properties(&mut |_| (kind, &words)), Health(MAX_HEALTH));
}
