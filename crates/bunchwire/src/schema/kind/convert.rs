//! Taking a value from one build's kind to another's. Fields and variants go by name.

use smallvec::SmallVec;

use super::words::{next, push_bytes, push_map, take, take_bytes};
use super::{Field, Kind, rotation};
use crate::limits::VALUE_WORDS;
use crate::schema::{ValueError, clamps};

impl Kind {
    /// Checks that the two differ in no more than precision, limits, and which fields and variants they have.
    pub(in crate::schema) fn check_convertible(&self, to: &Self) -> Result<(), ValueError> {
        match (self, to) {
            (Self::Struct(fields), Self::Struct(others))
            | (Self::Enum(fields), Self::Enum(others)) => {
                others.iter().try_for_each(|Field { name, kind }| match named(fields, name) {
                    Some((_, from)) => from.check_convertible(kind).map_err(|it| it.in_field(name)),
                    None => Ok(()),
                })
            }
            _ if self.family() == to.family() => {
                self.children().zip(to.children()).try_for_each(|(a, b)| a.check_convertible(b))
            }
            (Self::Reference { class: None }, Self::Reference { .. })
            | (Self::Reference { .. }, Self::Reference { class: None }) => Ok(()),
            _ => Err(ValueError::new(format!("{} cannot become {}", self.family(), to.family()))),
        }
    }

    /// The same words for all kinds that convert to each other, apart from what is inside them.
    fn family(&self) -> String {
        match self {
            Self::Bool => "a bool".into(),
            Self::Int { .. } => "an integer".into(),
            Self::F32 | Self::F64 | Self::Stepped(_) | Self::Angle { .. } => "a float".into(),
            Self::Rotation { .. } => "a rotation".into(),
            Self::Reference { class: None } => "a reference".into(),
            Self::Reference { class: Some(class) } => format!("a reference to {class}"),
            Self::Array(_, len) => format!("an array of {len}"),
            Self::Struct(_) => "a struct".into(),
            Self::Enum(_) => "an enum".into(),
            Self::Option(_) => "an option".into(),
            Self::Text { .. } => "text".into(),
            Self::Bytes { .. } => "bytes".into(),
            Self::List { .. } => "a list".into(),
            Self::Map { .. } => "a map".into(),
        }
    }

    /// Appends the nearest value of `to`, which has passed [`Self::check_convertible`].
    ///
    /// A variant that `to` lacks makes the option around it none, and takes the item around it out of its
    /// list or map. If there is neither, it becomes the default, and this returns false.
    pub(crate) fn convert(&self, to: &Self, mut words: &[u64], out: &mut Vec<u64>) -> bool {
        Converter { limit: out.len() + VALUE_WORDS, out }.value(self, to, &mut words)
    }
}

fn named<'a>(fields: &'a [Field], name: &str) -> Option<(usize, &'a Kind)> {
    fields.iter().position(|field| field.name == name).map(|at| (at, &fields[at].kind))
}

struct Converter<'a> {
    out: &'a mut Vec<u64>,
    /// A list or map ends where `out` would pass this length.
    limit: usize,
}

impl Converter<'_> {
    fn value(&mut self, from: &Kind, to: &Kind, words: &mut &[u64]) -> bool {
        match (from, to) {
            (Kind::Array(item, len), Kind::Array(other, _)) => {
                return (0..*len).fold(true, |all, _| self.value(item, other, words) & all);
            }
            (Kind::Struct(fields), Kind::Struct(others)) => {
                return self.fields(fields, others, words);
            }
            (Kind::Enum(variants), Kind::Enum(_)) => {
                return self.variant(&variants[next(words) as usize], to, words);
            }
            (Kind::Option(item), Kind::Option(other)) => self.items(&[(item, other)], 1, words),
            (Kind::List { item, .. }, Kind::List { item: other, max }) => {
                self.items(&[(item, other)], *max, words);
            }
            (Kind::Map { key, value, .. }, Kind::Map { key: to_key, value: to_value, max }) => {
                let start = self.out.len();
                self.items(&[(key, to_key), (value, to_value)], *max, words);
                let unsorted = self.out.split_off(start);
                push_map((to_key, to_value), unsorted[0] as usize, &unsorted[1..], self.out);
            }
            (_, Kind::Text { max } | Kind::Bytes { max }) => {
                let bytes = take_bytes(words);
                let text = str::from_utf8(&bytes).ok().filter(|_| matches!(to, Kind::Text { .. }));
                let len = text.map_or(bytes.len().min(*max), |text| text.floor_char_boundary(*max));
                if len < bytes.len() {
                    clamps::note();
                }
                push_bytes(&bytes[..len], self.out);
            }
            _ => self.out.push(scalar(from, to, next(words))),
        }
        true
    }

    fn fields(&mut self, fields: &[Field], others: &[Field], words: &mut &[u64]) -> bool {
        let values: SmallVec<[_; 8]> = fields.iter().map(|it| take(&it.kind, words)).collect();
        others.iter().fold(true, |all, Field { name, kind }| match named(fields, name) {
            Some((at, from)) => self.value(from, kind, &mut &*values[at]) & all,
            None => {
                kind.push_default(self.out);
                all
            }
        })
    }

    fn variant(&mut self, Field { name, kind }: &Field, to: &Kind, words: &mut &[u64]) -> bool {
        let Some((index, other)) = named(to.fields(), name) else {
            take(kind, words);
            to.push_default(self.out);
            return false;
        };
        self.out.push(index as u64);
        self.value(kind, other, words)
    }

    /// A count, and then so many items, each of which has a value for each of the `parts`.
    fn items(&mut self, parts: &[(&Kind, &Kind)], max: usize, words: &mut &[u64]) {
        let (count, mut is_full) = (self.out.len(), false);
        self.out.push(0);
        for _ in 0..next(words) {
            is_full |= self.out[count] == max as u64;
            if is_full {
                clamps::note();
                parts.iter().for_each(|(from, _)| _ = take(from, words));
                continue;
            }
            let start = self.out.len();
            let is_known =
                parts.iter().fold(true, |all, (from, to)| self.value(from, to, words) & all);
            is_full = self.out.len() > self.limit;
            if is_known && !is_full {
                self.out[count] += 1;
            } else {
                self.out.truncate(start);
            }
        }
    }
}

pub(super) fn scalar(from: &Kind, to: &Kind, word: u64) -> u64 {
    match (from, to) {
        _ if from == to => word,
        (Kind::Int { min, .. }, _) => to.int_word(min + i128::from(word)),
        (&Kind::Rotation { bits }, &Kind::Rotation { bits: others }) => {
            rotation::word(rotation::value(word, bits), others)
        }
        _ if from.is_float() => to.float_word(from.f64_value(word)),
        _ => word,
    }
}
