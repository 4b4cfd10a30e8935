//! The properties of the simulated classes, as the game changes them and the model records them.

mod field;

use bunchwire::{ActorId, Replica, World};

pub use self::field::{filler, position_of, random_place};

use self::field::Field;
use crate::classes::{Part, Rock, Unit};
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

    pub fn in_world(self, world: &World, id: ActorId) -> Option<&dyn Fields> {
        Some(match self {
            Self::Controller | Self::State => return None,
            Self::Unit => world.get::<Unit>(world.handle(id)?)?,
            Self::Rock => world.get::<Rock>(world.handle(id)?)?,
            Self::Part => world.get::<Part>(world.handle(id)?)?,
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
