//! Tables derived once from each class, so that the per-tick loops never ask a kind about itself.

use std::ops::Range;

use super::motion::Motion;
use crate::mask::ones;
use crate::schema::{Class, Condition, Schema};

/// One property's place in an actor's row of words.
#[derive(Clone)]
pub(crate) struct FieldLayout {
    pub index: usize,
    /// Its bit in masks.
    pub bit: u64,
    /// Empty for a variable-size property.
    pub words: Range<usize>,
    pub motion: Option<Motion>,
}

/// Sets of properties are masks, with bit `i` for property `i`.
pub(crate) struct ClassLayout {
    pub fields: Vec<FieldLayout>,
    pub row_words: usize,
    /// The row of an actor whose properties are all zero.
    pub default_row: Vec<u64>,
    pub moving_properties: usize,
    pub fixed: u64,
    /// Text, bytes, lists and maps, and whatever contains one.
    pub variable: u64,
    pub with_references: u64,
    /// Those of `fields` that are in the row.
    pub fixed_fields: Vec<FieldLayout>,
    /// The properties without a condition.
    pub public: u64,
    /// The fixed-size ones that a client sees of another's actor, unless the game says otherwise.
    pub usual: u64,
    /// Those that only the owner can see.
    pub private: u64,
    pub most_entry_bits: usize,
    conditions: Vec<(Condition, u64)>,
}

impl ClassLayout {
    pub fn of_all(schema: &Schema) -> Vec<Self> {
        schema.classes().iter().map(Self::new).collect()
    }

    pub fn new(class: &Class) -> Self {
        let moving_properties = class
            .properties
            .iter()
            .filter(|property| property.kind.motion_lanes().is_some())
            .count();
        let mut layout = Self {
            fields: Vec::new(),
            row_words: 0,
            default_row: Vec::new(),
            moving_properties,
            fixed: 0,
            variable: 0,
            with_references: 0,
            fixed_fields: Vec::new(),
            public: 0,
            usual: 0,
            private: 0,
            most_entry_bits: 1,
            conditions: Vec::new(),
        };
        for (index, property) in class.properties.iter().enumerate() {
            let (bit, kind) = (1 << index, &property.kind);
            let words = kind.fixed_words();
            let rank = layout.fields.iter().filter(|field| field.motion.is_some()).count();
            let field = FieldLayout {
                index,
                bit,
                words: layout.row_words..layout.row_words + words.unwrap_or(0),
                motion: kind.motion_lanes().map(|lanes| Motion { lanes, rank }),
            };
            layout.row_words = field.words.end;
            kind.push_default(&mut layout.default_row);
            layout.default_row.resize(layout.row_words, 0);
            layout.fields.push(field);
            *(if words.is_some() { &mut layout.fixed } else { &mut layout.variable }) |= bit;
            layout.with_references |= if kind.has_references() { bit } else { 0 };
            layout.most_entry_bits += kind.max_bits().map_or(0, |bits| bits + 8);
            match layout
                .conditions
                .iter_mut()
                .find(|(condition, _)| *condition == property.condition)
            {
                Some((_, mask)) => *mask |= bit,
                None => layout.conditions.push((property.condition, bit)),
            }
        }
        layout.fixed_fields =
            ones(layout.fixed).map(|index| layout.fields[index].clone()).collect();
        layout.public = layout.mask(Condition::Always);
        let usual = [Condition::SkipOwner, Condition::SimulatedOnly, Condition::Custom];
        layout.usual =
            layout.fixed & usual.iter().fold(layout.public, |all, &it| all | layout.mask(it));
        layout.private = layout.mask(Condition::OwnerOnly) | layout.mask(Condition::AutonomousOnly);
        layout
    }

    /// By property, the words of each variable-size one when it is empty. The others have none.
    pub fn default_contents(&self, class: &Class) -> Vec<Vec<u64>> {
        let properties = class.properties.iter().enumerate();
        let words = properties.map(|(index, property)| match self.variable >> index & 1 {
            1 => property.kind.default_words(),
            _ => Vec::new(),
        });
        words.collect()
    }

    /// The properties with this condition.
    #[inline]
    pub fn mask(&self, condition: Condition) -> u64 {
        self.conditions.iter().find(|(other, _)| *other == condition).map_or(0, |(_, mask)| *mask)
    }

    /// Whether every connection sees every property at all times.
    #[inline]
    pub fn is_public(&self) -> bool {
        self.public == self.fixed | self.variable
    }

    /// A property's position among those in `mask`.
    #[inline]
    pub fn rank(mask: u64, property: usize) -> usize {
        (mask & ((1 << property) - 1)).count_ones() as usize
    }
}
