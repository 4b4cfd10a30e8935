//! Builds of a game that each have their own choice, order and precision of its parts.

use bunchwire::schema::{Class, Field, Kind, Property, RpcInfo, Steps, Target};
use bunchwire::{Level, Schema, Setup};
use serde_json::{Map, Value, json};

use crate::dice::Dice;

pub const CLASSES: [&str; 4] = ["Ant", "Bee", "Cat", "Doe"];
pub const PROPERTIES: [&str; 7] = ["stamp", "count", "spot", "mood", "moods", "wish", "name"];
pub const RPCS: [&str; 3] = ["Buzz", "Hiss", "Purr"];
/// Each level actor's class is the one at its index, modulo their number.
pub const PLACED: [&str; 6] = ["North", "East", "South", "West", "Up", "Down"];
/// Every build has the first, as its first.
const MOODS: [&str; 4] = ["Calm", "Glad", "Sad", "Mad"];

pub struct Build {
    pub setup: Setup,
    /// In any class.
    moods: Vec<&'static str>,
}

/// Most of the names, in any order.
fn most_of(names: &[&'static str], dice: &mut Dice) -> Vec<&'static str> {
    let mut chosen = Vec::new();
    for &name in names {
        if dice.chance(0.8) {
            chosen.insert(dice.below(chosen.len() + 1), name);
        }
    }
    chosen
}

impl Build {
    pub fn random(dice: &mut Dice) -> Self {
        let moods = [&MOODS[..1], &most_of(&MOODS[1..], dice)].concat();
        let (classes, mut schema) = (most_of(&CLASSES, dice), Schema::builder());
        for &name in &classes {
            let mut class = Class::new(name);
            for name in most_of(&PROPERTIES, dice) {
                class.properties.push(Property::new(name, random_kind(name, &moods, dice)));
            }
            for name in most_of(&RPCS, dice) {
                let serial = Field::new("serial", random_kind("stamp", &moods, dice));
                class.rpcs.push(RpcInfo::new(name, Target::Multicast, vec![serial]));
            }
            class.rpcs.iter_mut().for_each(|rpc| rpc.reliable = true);
            schema = schema.class(class);
        }
        let placed =
            most_of(&PLACED, dice).into_iter().filter(|it| classes.contains(&class_of(it)));
        let level = placed.fold(Level::new("Field"), |level, name| {
            level.place_named(name, class_of(name), Map::new(), false)
        });
        let mut setup = Setup::new(schema.level(level).build().expect("each part is sound"));
        (setup.settings.network_version, setup.settings.auto_reconnect) = (Some(1), true);
        Self { setup, moods }
    }

    pub fn class(&self, name: &str) -> Option<&Class> {
        let schema = &self.setup.schema;
        schema.class_named(name).map(|at| &schema.classes()[at])
    }

    /// What an actor of another build's is in this one, by the manual. `None` if this lacks its class.
    pub fn receive(&self, class: &str, values: &Map<String, Value>) -> Option<Map<String, Value>> {
        let is_known = |mood: &Value| self.moods.iter().any(|it| mood == it);
        let value = |name: &str| match (name, values.get(name)) {
            ("mood" | "wish", Some(mood)) if !is_known(mood) => plainest(name),
            ("moods", Some(Value::Array(moods))) => {
                moods.iter().filter(|it| is_known(it)).cloned().collect()
            }
            (_, value) => value.cloned().unwrap_or_else(|| plainest(name)),
        };
        Some(
            self.class(class)?
                .properties
                .iter()
                .map(|it| (it.name.clone(), value(&it.name)))
                .collect(),
        )
    }

    /// One that every precision holds exactly.
    pub fn random_value(&self, property: &str, dice: &mut Dice) -> Value {
        let mood = |dice: &mut Dice| self.moods[dice.below(self.moods.len())];
        match property {
            "stamp" => dice.fresh().into(),
            "count" => dice.below(100).into(),
            "spot" => json!([0; 2].map(|_| f64::from(dice.within(-200..=200)) / 2.0)),
            "mood" => mood(dice).into(),
            "moods" => (0..dice.below(5)).map(|_| mood(dice)).collect(),
            "wish" => dice.chance(0.7).then(|| mood(dice)).into(),
            _ => format!("№{}", dice.fresh()).into(),
        }
    }
}

pub fn class_of(placed: &str) -> &'static str {
    CLASSES[PLACED.iter().position(|&it| it == placed).unwrap_or(0) % CLASSES.len()]
}

fn plainest(property: &str) -> Value {
    match property {
        "stamp" | "count" => json!(0),
        "spot" => json!([0.0, 0.0]),
        "mood" => json!(MOODS[0]),
        "moods" => json!([]),
        "wish" => Value::Null,
        _ => json!(""),
    }
}

fn random_kind(property: &str, moods: &[&str], dice: &mut Dice) -> Kind {
    let mood =
        Kind::Enum(moods.iter().map(|&it| Field::new(it, Kind::Struct(Vec::new()))).collect());
    let axis = match dice.one_of([0.0, 0.5, 0.25, 0.01]) {
        0.0 => Kind::F32,
        step => Kind::Stepped(Steps::new(step, -100.0..=dice.one_of([100.0, 5000.0]))),
    };
    match property {
        "stamp" => Kind::Int { min: dice.one_of([0, -7]), max: dice.one_of([1 << 20, 1 << 40]) },
        "count" => Kind::Int { min: dice.one_of([0, -128]), max: dice.one_of([100, 65_535]) },
        "spot" => Kind::Array(Box::new(axis), 2),
        "mood" => mood,
        "moods" => Kind::List { item: Box::new(mood), max: dice.one_of([4, 1000]) },
        "wish" => Kind::Option(Box::new(mood)),
        _ => Kind::Text { max: dice.one_of([16, 256]) },
    }
}
