//! The properties of the simulated classes, as the game changes them and the model records them.

use std::collections::BTreeMap;
use std::f32::consts::{FRAC_1_SQRT_2, TAU};
use std::hash::{BuildHasher, Hash};

use bunchwire::{ActorId, Replica, World};
use rustc_hash::FxBuildHasher;

use crate::classes::{Aim, Part, Rock, Stance, Unit};
use crate::dice::Dice;

/// A position in quarters, the step of the simulated classes. All sums and distances are exact.
pub type Place = [i32; 3];

/// One property's value, reduced to what comparing needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// A number, or the hash of something larger.
    Number(u64),
    Place(Place),
    /// How many there are, and their NetGUIDs. Zero is null.
    References(u8, [u32; 3]),
}

impl Value {
    /// What a client has of a property that it never got.
    pub const BLANK: Self = Self::Number(0);

    /// Whether a client that holds `held` would read this, given the actors that it `has`.
    pub fn shows(self, held: Self, has: impl Fn(u32) -> bool) -> bool {
        match held {
            Self::References(count, guids) => {
                self == Self::References(count, guids.map(|guid| if has(guid) { guid } else { 0 }))
            }
            _ => self == held,
        }
    }
}

/// Who gets a property.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    All,
    Initial,
    Owner,
    Others,
    Autonomous,
    Simulated,
    Custom,
    PerPlayer,
}

pub struct Property {
    pub name: &'static str,
    pub audience: Audience,
    pub is_fixed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Controller,
    State,
    Unit,
    Rock,
    Part,
}

impl Class {
    pub const OF_THE_GAME: [Self; 3] = [Self::Unit, Self::Rock, Self::Part];

    /// The library writes the properties of its own classes, so the model keeps no history of them.
    pub fn properties(self) -> &'static [Property] {
        match self {
            Self::Controller | Self::State => &[],
            Self::Unit => Unit::PROPERTIES,
            Self::Rock => Rock::PROPERTIES,
            Self::Part => Part::PROPERTIES,
        }
    }

    pub fn name(self) -> &'static str {
        ["PlayerController", "PlayerState", "Unit", "Rock", "Part"][self as usize]
    }

    /// The properties that `is_wanted` picks, as bits.
    pub fn mask(self, is_wanted: impl Fn(&Property) -> bool) -> u64 {
        self.properties().iter().rfold(0, |mask, it| mask << 1 | u64::from(is_wanted(it)))
    }

    pub fn on_client(self, client: &Replica, id: ActorId) -> Option<&dyn Fields> {
        Some(match self {
            Self::Controller | Self::State => return None,
            Self::Unit => client.get::<Unit>(client.handle(id)?)?,
            Self::Rock => client.get::<Rock>(client.handle(id)?)?,
            Self::Part => client.get::<Part>(client.handle(id)?)?,
        })
    }

    /// The copy as it was before its last change.
    pub fn previous(self, client: &Replica, id: ActorId) -> Option<Box<dyn Fields>> {
        Some(match self {
            Self::Controller | Self::State => return None,
            Self::Unit => Box::new(client.previous::<Unit>(client.handle(id)?)?),
            Self::Rock => Box::new(client.previous::<Rock>(client.handle(id)?)?),
            Self::Part => Box::new(client.previous::<Part>(client.handle(id)?)?),
        })
    }

    pub fn on_server(self, world: &mut World, id: ActorId) -> Option<&mut dyn Fields> {
        Some(match self {
            Self::Controller | Self::State => return None,
            Self::Unit => world.get_mut::<Unit>(world.handle(id)?)?,
            Self::Rock => world.get_mut::<Rock>(world.handle(id)?)?,
            Self::Part => world.get_mut::<Part>(world.handle(id)?)?,
        })
    }
}

/// An actor's properties by index.
pub trait Fields {
    fn value(&self, index: usize) -> Value;
    /// Makes a random change. A reference is made to `other`.
    fn change(&mut self, index: usize, dice: &mut Dice, other: Option<ActorId>);
    fn count(&self) -> usize;

    fn values(&self) -> Vec<Value> {
        (0..self.count()).map(|index| self.value(index)).collect()
    }
}

/// States each class's properties a second time, so that the model need not trust the schema.
macro_rules! describe {
    ($class:ident { $($field:ident: $audience:ident),* } { $($content:ident: $readers:ident),* }) => {
        impl $class {
            const PROPERTIES: &[Property] = &[
                $(Property { name: stringify!($field), audience: Audience::$audience, is_fixed: true },)*
                $(Property { name: stringify!($content), audience: Audience::$readers, is_fixed: false },)*
            ];
        }

        impl Fields for $class {
            fn value(&self, index: usize) -> Value {
                const READERS: &[fn(&$class) -> Value] =
                    &[$(|it| it.$field.value(),)* $(|it| it.$content.value(),)*];
                READERS[index](self)
            }

            fn change(&mut self, index: usize, dice: &mut Dice, other: Option<ActorId>) {
                [$(&mut self.$field as &mut dyn Field,)* $(&mut self.$content,)*][index].change(dice, other);
            }

            fn count(&self) -> usize {
                Self::PROPERTIES.len()
            }
        }
    };
}

describe!(Unit {
    position: All, stamp: All, yaw: All, facing: All, health: All, stance: All, aim: All, speed: All,
    target: All, born: Initial, code: Owner, disguise: Others, input: Autonomous, pose: Simulated,
    lamp: Custom, loot: PerPlayer
} {
    label: All, items: All, scores: All, blob: All, friends: All, motto: Initial, diary: Owner,
    sign: Custom, chest: PerPlayer
});
describe!(Rock { position: All, stamp: All, yaw: All } {});
describe!(Part { stamp: All, target: All, born: Initial, code: Owner, input: Autonomous } { items: All });

trait Field {
    fn value(&self) -> Value;
    fn change(&mut self, dice: &mut Dice, other: Option<ActorId>);
}

fn hashed(value: impl Hash, is_empty: bool) -> Value {
    if is_empty { Value::BLANK } else { Value::Number(FxBuildHasher.hash_one(value)) }
}

fn references(targets: &[Option<ActorId>]) -> Value {
    let guid = |at: usize| targets.get(at).copied().flatten().map_or(0, |id| id.guid() as u32);
    Value::References(targets.len() as u8, std::array::from_fn(guid))
}

pub fn random_place(dice: &mut Dice) -> Place {
    [dice.within(-480..=480), dice.within(-320..=320), dice.within(-100..=100)]
}

pub fn position_of(place: Place) -> [f32; 3] {
    place.map(|quarters| quarters as f32 / 4.0)
}

impl Field for [f32; 3] {
    fn value(&self) -> Value {
        Value::Place(self.map(|axis| (axis * 4.0) as i32))
    }

    /// Mostly steps, so that only low bits are sent, and sometimes a jump.
    fn change(&mut self, dice: &mut Dice, _: Option<ActorId>) {
        if *self == [0.0; 3] || dice.chance(0.05) {
            *self = position_of(random_place(dice));
        } else {
            let stride = dice.one_of([1, 4, 30]);
            self.iter_mut().for_each(|axis| *axis += dice.within(-stride..=stride) as f32 / 4.0);
        }
    }
}

impl Field for u32 {
    fn value(&self) -> Value {
        Value::Number((*self).into())
    }

    fn change(&mut self, dice: &mut Dice, _: Option<ActorId>) {
        *self = dice.fresh();
    }
}

/// Has few values, so that a change often returns to an earlier one.
impl Field for u8 {
    fn value(&self) -> Value {
        Value::Number((*self).into())
    }

    fn change(&mut self, dice: &mut Dice, _: Option<ActorId>) {
        *self = dice.one_of([0, 1, 100]);
    }
}

/// An angle of ten bits.
impl Field for f32 {
    fn value(&self) -> Value {
        Value::Number(((self / TAU * 1024.0).round() as i64).rem_euclid(1024) as u64)
    }

    fn change(&mut self, dice: &mut Dice, _: Option<ActorId>) {
        *self = ((*self / TAU * 1024.0).round() + dice.within(-90..=90) as f32) * TAU / 1024.0;
    }
}

impl Field for f64 {
    fn value(&self) -> Value {
        Value::Number(self.to_bits())
    }

    fn change(&mut self, dice: &mut Dice, _: Option<ActorId>) {
        *self = f64::from(dice.fresh()).sqrt();
    }
}

/// A rotation, from a few that differ by more than quantising and negating do.
impl Field for [f32; 4] {
    fn value(&self) -> Value {
        hashed(self.map(|part| (part.abs() * 10.0).round() as u8), false)
    }

    fn change(&mut self, dice: &mut Dice, _: Option<ActorId>) {
        *self = dice.one_of([
            [0.5; 4],
            [FRAC_1_SQRT_2, -FRAC_1_SQRT_2, 0.0, 0.0],
            [0.6, 0.0, 0.8, 0.0],
        ]);
        self.rotate_left(dice.below(4));
    }
}

fn random_aim(dice: &mut Dice) -> Aim {
    Aim { is_steady: dice.chance(0.5), shots: [dice.fresh().into(), u64::MAX] }
}

impl Field for Stance {
    fn value(&self) -> Value {
        hashed(self, false)
    }

    fn change(&mut self, dice: &mut Dice, _: Option<ActorId>) {
        *self = match dice.below(3) {
            0 => Self::Idle,
            1 => Self::Running(dice.within(-999..=999) as i16),
            _ => Self::Aiming(random_aim(dice)),
        };
    }
}

impl Field for Option<Aim> {
    fn value(&self) -> Value {
        hashed(self, self.is_none())
    }

    fn change(&mut self, dice: &mut Dice, _: Option<ActorId>) {
        *self = dice.chance(0.6).then(|| random_aim(dice));
    }
}

impl Field for Option<ActorId> {
    fn value(&self) -> Value {
        references(&[*self])
    }

    fn change(&mut self, _: &mut Dice, other: Option<ActorId>) {
        *self = other;
    }
}

impl Field for Vec<Option<ActorId>> {
    fn value(&self) -> Value {
        references(self)
    }

    fn change(&mut self, dice: &mut Dice, other: Option<ActorId>) {
        self.insert(dice.below(self.len() + 1), other);
        self.truncate(dice.one_of([1, 3, 3]));
    }
}

impl Field for String {
    fn value(&self) -> Value {
        hashed(self, self.is_empty())
    }

    fn change(&mut self, dice: &mut Dice, _: Option<ActorId>) {
        *self = format!("№{}", dice.fresh()).repeat(dice.below(4));
    }
}

impl Field for Vec<u32> {
    fn value(&self) -> Value {
        hashed(self, self.is_empty())
    }

    fn change(&mut self, dice: &mut Dice, _: Option<ActorId>) {
        for _ in 0..=dice.below(4) {
            let at = dice.below(self.len() + 1);
            match dice.below(8) {
                0 | 1 if at < self.len() => _ = self.remove(at),
                2 | 3 if at < self.len() => self[at] = dice.fresh(),
                4 => self.rotate_left(at),
                _ => self.insert(at, dice.fresh()),
            }
        }
    }
}

impl Field for BTreeMap<u8, u32> {
    fn value(&self) -> Value {
        hashed(self, self.is_empty())
    }

    fn change(&mut self, dice: &mut Dice, _: Option<ActorId>) {
        self.remove(&(dice.below(8) as u8));
        self.insert(dice.below(8) as u8, dice.fresh());
    }
}

impl Field for Vec<u8> {
    fn value(&self) -> Value {
        hashed(self, self.is_empty())
    }

    fn change(&mut self, dice: &mut Dice, _: Option<ActorId>) {
        *self = filler(dice.fresh(), dice.below(24));
    }
}

/// Bytes that differ for each `serial`, and along their length.
pub fn filler(serial: u32, length: usize) -> Vec<u8> {
    (0..length as u32).map(|at| ((at + serial).wrapping_mul(0x9e37_79b1) >> 20) as u8).collect()
}

#[cfg(test)]
mod tests {
    use super::Class;

    #[test]
    fn the_descriptions_list_the_schemas_properties_in_order() {
        let schema = crate::classes::schema();
        for class in Class::OF_THE_GAME {
            let real = &schema.classes()[schema.class_named(class.name()).unwrap()].properties;
            let real: Vec<_> = real.iter().map(|property| property.name.as_str()).collect();
            let described: Vec<_> = class.properties().iter().map(|it| it.name).collect();
            assert_eq!(described, real);
        }
    }
}
