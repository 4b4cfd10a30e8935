//! For each type of property: what the model records of it, and how the game changes it at random.

use std::collections::BTreeMap;
use std::f32::consts::{FRAC_1_SQRT_2, TAU};
use std::hash::{BuildHasher, Hash};

use bunchwire::ActorId;
use rustc_hash::FxBuildHasher;

use super::{Place, Value};
use crate::classes::{Aim, Stance};
use crate::dice::Dice;

pub(super) trait Field {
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
    let [x, y, z] = [480, 320, 100].map(|reach| dice.within(-reach..=reach));
    [x + dice.centre, y - dice.centre, z]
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
