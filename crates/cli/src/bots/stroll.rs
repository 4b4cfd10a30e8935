//! Walking in a game of which only the schema is known.

use std::time::Duration;

use bunchwire::play::{Candidate, Classes, ClientPlay, Simulation, Step, input_kind};
use bunchwire::schema::{Kind, ToValue, ValueError, ValueWriter};
use bunchwire::{Client, Schema};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

/// How long it keeps one direction.
const LEG: Duration = Duration::from_millis(1500);

/// The schema's pawns, and why any of them cannot be moved.
pub fn pawns_of(schema: &Schema, rate: u32) -> (Classes, Vec<String>) {
    let (mut pawns, mut warnings) = (Classes::new().with_rate(rate), Vec::new());
    for class in schema.classes().iter().filter(|class| input_kind(class).is_some()) {
        match pawns.clone().pawn_class(schema, &*class.name) {
            Ok(more) => pawns = more,
            Err(error) => warnings.push(format!("bots cannot move {error}")),
        }
    }
    (pawns, warnings)
}

/// Goes some way and back again, and then another, so that it stays where the game has put it.
pub struct Stroller {
    play: ClientPlay,
    seed: u64,
}

impl Stroller {
    pub fn new(pawns: Classes, seed: u64) -> Self {
        Self { play: ClientPlay::new(pawns), seed }
    }

    pub fn walk(&mut self, client: &mut Client) {
        if let Some(class) = self.play.pawn().and_then(|pawn| client.class_of(pawn)) {
            // Each bot turns at its own time.
            let time = client.now() + LEG * (self.seed % 16) as u32 / 16;
            let leg = (time.as_millis() / LEG.as_millis()) as u64;
            let input = Leg { seed: self.seed << 32 ^ (leg / 2), is_return: leg % 2 == 1 };
            self.play.set_input_value(&class.name, input).expect("a leg fits any input");
        }
        self.play.update(client, &mut Unknown);
    }
}

/// The game's rules, which only its server has.
struct Unknown;

impl Simulation for Unknown {
    type Action = ();

    fn step_pawn(&mut self, _: &mut Step<'_>) -> Option<()> {
        None
    }

    fn predicts(&mut self, _: &Client, _: &Candidate) -> bool {
        false
    }
}

/// An input of any kind. It pushes the sticks, or if there are none, presses keys.
struct Leg {
    seed: u64,
    is_return: bool,
}

impl ToValue for Leg {
    fn write_value(&self, writer: ValueWriter<'_>) -> Result<(), ValueError> {
        let has_sticks = has_stick(writer.kind());
        self.write(writer, has_sticks, &mut ChaCha8Rng::seed_from_u64(self.seed))
    }
}

impl Leg {
    fn write(
        &self,
        writer: ValueWriter<'_>,
        has_sticks: bool,
        random: &mut ChaCha8Rng,
    ) -> Result<(), ValueError> {
        let push = random.random_range(0.5..=1.0)
            * if random.random::<bool>() == self.is_return { -1.0 } else { 1.0 };
        match writer.kind() {
            Kind::Struct(fields) => {
                writer.parts(fields.len(), |_, it| self.write(it, has_sticks, random))
            }
            Kind::Array(_, len) => writer.parts(*len, |_, it| self.write(it, has_sticks, random)),
            // It stays for the way back, since a stick may be relative to it.
            Kind::Angle { .. } => writer.float(random.random_range(0.0..std::f64::consts::TAU)),
            kind if let Some([least, most]) = stick_range(kind) => {
                let value = push * if push < 0.0 { -least } else { most };
                match kind {
                    Kind::Int { .. } => writer.int(value.round() as i128),
                    _ => writer.float(value.clamp(least, most)),
                }
            }
            _ if has_sticks => Ok(()),
            Kind::Bool => writer.bool(push > 0.0),
            Kind::Int { min, max } => writer.int(random.random_range(*min..=*max)),
            Kind::Enum(variants) => {
                writer.variant(random.random_range(0..variants.len()), |_| Ok(()))
            }
            Kind::Option(_) => writer.parts(1, |_, it| self.write(it, false, random)),
            _ => Ok(()),
        }
    }
}

/// A float is taken for a stick's axis, and so is a whole number that goes both ways.
fn stick_range(kind: &Kind) -> Option<[f64; 2]> {
    match kind {
        Kind::Stepped(steps) if steps.is_bounded() => Some(steps.range().into_inner().into()),
        Kind::Stepped(_) | Kind::F32 | Kind::F64 => Some([-1.0, 1.0]),
        &Kind::Int { min: min @ ..0, max: max @ 1.. } => Some([min as f64, max as f64]),
        _ => None,
    }
}

fn has_stick(kind: &Kind) -> bool {
    match kind {
        Kind::Struct(fields) => fields.iter().any(|field| has_stick(&field.kind)),
        Kind::Array(item, _) => has_stick(item),
        _ => stick_range(kind).is_some(),
    }
}

#[cfg(test)]
mod tests {
    use bunchwire::schema::{Class, Hints, Property};
    use bunchwire::testkit::Testbed;
    use bunchwire::{Net, Setup};
    use serde_json::{Value, json};

    use super::*;

    /// The input of each of a bot's first legs, there and back.
    fn legs<I: Net>() -> Vec<[Value; 2]> {
        let mut class = Class::new("Holder");
        class.properties.push(Property::new("input", I::kind(&Hints::NONE)));
        let schema = Schema::builder().class(class).build().unwrap();
        let mut server = Testbed::new(Setup::new(schema), 0).unwrap().server;
        let holder = server.spawn_named("Holder", &Default::default()).unwrap();
        let mut written = |seed, is_return| {
            server.set_value(holder, "input", Leg { seed, is_return }).unwrap();
            server.properties(holder).unwrap()["input"].clone()
        };
        (0..20).map(|seed| [false, true].map(|is_return| written(seed, is_return))).collect()
    }

    #[test]
    fn sticks_go_there_and_back_and_buttons_are_left_alone() {
        #[derive(Net)]
        struct Pad([f32; 1], #[net(range = -1..=1)] i8, bool, Option<f32>);

        for [there, back] in legs::<Pad>() {
            for path in ["/0/0", "/1"] {
                let [there, back] =
                    [&there, &back].map(|it| it.pointer(path).unwrap().as_f64().unwrap());
                assert!(there.abs() >= 0.5 && there == -back);
            }
            assert_eq!(
                [there.pointer("/2"), there.pointer("/3")],
                [Some(&json!(false)), Some(&Value::Null)]
            );
        }
    }

    #[test]
    fn without_sticks_each_key_is_held_for_one_of_the_two_ways() {
        let legs = legs::<[bool; 4]>();
        assert!(legs.iter().all(|[there, back]| (0..4).all(|key| there[key] != back[key])));
        assert!(legs.iter().any(|[there, _]| there[0] != there[1]));
    }
}
