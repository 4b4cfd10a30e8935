//! Giving a value for a kind that is known only at run time.

use serde_json::Value as Json;

use super::Value;
use crate::limits::VALUE_WORDS;
use crate::schema::kind::words::{push_bytes, push_map};
use crate::schema::{ActorId, Epoch, Handle, Key, Kind, Net, ValueError};

type Result = std::result::Result<(), ValueError>;

/// Something that can be a property's value, or a call's arguments, at run time.
///
/// Numbers, text, ids, options, slices, arrays, tuples and JSON implement it. An engine implements it
/// for its own variants:
///
/// ```
/// # use bunchwire::schema::{ToValue, ValueError, ValueWriter};
/// enum Variant {
///     Number(f64),
///     Array(Vec<Variant>),
/// }
///
/// impl ToValue for Variant {
///     fn write_value(&self, writer: ValueWriter<'_>) -> Result<(), ValueError> {
///         match self {
///             Self::Number(number) => writer.float(*number),
///             Self::Array(items) => items.write_value(writer),
///         }
///     }
/// }
/// ```
pub trait ToValue {
    /// Hands the value to `writer`. It may be asked more than once, and should answer alike.
    fn write_value(&self, writer: ValueWriter<'_>) -> Result;
}

/// Takes one value, and checks it against its kind. If it is dropped unused, the value is zero or empty.
///
/// A number beyond its range is clamped, with a warning, as it is in a typed actor. A value of another
/// kind, or over its length, is an error.
pub struct ValueWriter<'a> {
    kind: &'a Kind,
    out: &'a mut Vec<u64>,
}

impl Kind {
    /// Appends the words of `value`, or after an error, nothing.
    #[inline]
    pub(crate) fn push_value(&self, value: &impl ToValue, out: &mut Vec<u64>) -> Result {
        let start = out.len();
        write_part(self, out, |writer| value.write_value(writer))?;
        match out.len() - start {
            ..=VALUE_WORDS => Ok(()),
            _ => self.check(&out.split_off(start)).map(drop),
        }
    }
}

/// Whatever `write` does, this leaves one whole value in `out`, or fails and leaves none.
#[inline]
fn write_part(
    kind: &Kind,
    out: &mut Vec<u64>,
    write: impl FnOnce(ValueWriter<'_>) -> Result,
) -> Result {
    let start = out.len();
    write(ValueWriter { kind, out }).inspect_err(|_| out.truncate(start))?;
    if out.len() == start {
        kind.push_default(out);
    }
    Ok(())
}

impl<'a> ValueWriter<'a> {
    /// What it expects.
    #[inline]
    pub fn kind(&self) -> &'a Kind {
        self.kind
    }

    /// Writes a [`Kind::Bool`].
    #[inline]
    pub fn bool(self, value: bool) -> Result {
        let word = matches!(self.kind, Kind::Bool).then_some(value.into());
        self.word(word, "a boolean")
    }

    /// Writes a [`Kind::Int`], or any float.
    #[inline]
    pub fn int(self, value: i128) -> Result {
        let word = match self.kind {
            Kind::Int { .. } => Some(self.kind.int_word(value)),
            kind => kind.is_float().then(|| kind.float_word(value as f64)),
        };
        self.word(word, "a whole number")
    }

    /// Writes any float or angle.
    #[inline]
    pub fn float(self, value: f64) -> Result {
        let word = self.kind.is_float().then(|| self.kind.float_word(value));
        self.word(word, "a float")
    }

    /// Writes a [`Kind::Reference`].
    #[inline]
    pub fn actor(self, actor: Option<ActorId>) -> Result {
        let word =
            matches!(self.kind, Kind::Reference { .. }).then(|| actor.map_or(0, ActorId::word));
        self.word(word, "a reference")
    }

    /// Writes a [`Kind::Text`].
    pub fn text(self, text: &str) -> Result {
        let &Kind::Text { max } = self.kind else { return Err(self.wrong("text")) };
        check_length(text.len(), max, "bytes").map(|()| push_bytes(text.as_bytes(), self.out))
    }

    /// Writes a [`Kind::Bytes`].
    pub fn bytes(self, bytes: &[u8]) -> Result {
        let &Kind::Bytes { max } = self.kind else { return Err(self.wrong("bytes")) };
        check_length(bytes.len(), max, "bytes").map(|()| push_bytes(bytes, self.out))
    }

    /// Writes a [`Kind::Enum`]. `data` need do nothing for a variant that has none.
    pub fn variant<'k>(
        self,
        variant: impl Into<Key<'k>>,
        data: impl FnOnce(ValueWriter<'_>) -> Result,
    ) -> Result {
        let Kind::Enum(variants) = self.kind else { return Err(self.wrong("a variant")) };
        let index = variant.into().find("variant", variants, |it| &it.name);
        let index = index.map_err(|unknown| ValueError::new(unknown.to_string()))?;
        self.out.push(index as u64);
        write_part(&variants[index].kind, self.out, data).map_err(|error| {
            self.out.pop();
            error.in_field(&variants[index].name)
        })
    }

    /// Writes a value that has `count` [parts](Value::parts), by having `part` write each one. A
    /// rotation is four floats, and bytes are integers.
    #[inline]
    pub fn parts(
        self,
        count: usize,
        mut part: impl FnMut(usize, ValueWriter<'_>) -> Result,
    ) -> Result {
        let start = self.out.len();
        let outcome = match self.kind {
            Kind::Array(item, len) if count == *len => write_items(count, |_| item, self.out, part),
            Kind::Struct(fields) if count == fields.len() => {
                fields.iter().enumerate().try_for_each(|(index, field)| {
                    write_part(&field.kind, self.out, |writer| part(index, writer))
                        .map_err(|error| error.in_field(&field.name))
                })
            }
            kind => write_counted(kind, count, self.out, &mut part),
        };
        outcome.inspect_err(|_| self.out.truncate(start))
    }

    /// Writes any kind from the JSON that [`Value::to_json`] gives. Here a number beyond its range is
    /// an error too, since a person has likely typed it.
    pub fn json(self, json: &Json) -> Result {
        let start = self.out.len();
        self.kind.parse_json(json, self.out)?;
        let mut too_large = None;
        self.kind.visit_references(&mut self.out[start..], &mut |&mut guid| {
            too_large = too_large.or((Epoch::ANY.word(guid) == 0).then_some(guid));
        });
        too_large.map_or(Ok(()), |guid| {
            self.out.truncate(start);
            Err(ValueError::new(format!("there is no actor {guid}")))
        })
    }

    #[inline]
    fn word(self, word: Option<u64>, given: &str) -> Result {
        self.out.push(word.ok_or_else(|| self.wrong(given))?);
        Ok(())
    }

    #[cold]
    fn wrong(&self, given: &str) -> ValueError {
        self.kind.unexpected(given)
    }
}

#[inline]
fn write_items<'k>(
    count: usize,
    kind_of: impl Fn(usize) -> &'k Kind,
    out: &mut Vec<u64>,
    mut part: impl FnMut(usize, ValueWriter<'_>) -> Result,
) -> Result {
    (0..count).try_for_each(|index| {
        write_part(kind_of(index), out, |writer| part(index, writer))
            .map_err(|error| error.in_item(index))
    })
}

/// The kinds whose words are more than their parts side by side.
fn write_counted(
    kind: &Kind,
    count: usize,
    out: &mut Vec<u64>,
    part: &mut dyn FnMut(usize, ValueWriter<'_>) -> Result,
) -> Result {
    let mut words = Vec::new();
    match kind {
        Kind::Option(item) | Kind::List { item, .. } => {
            let max = if let Kind::List { max, .. } = kind { *max } else { 1 };
            check_length(count, max, "items")?;
            out.push(count as u64);
            write_items(count, |_| item, out, part)?;
        }
        Kind::Map { key, value, max } if count.is_multiple_of(2) => {
            check_length(count / 2, *max, "items")?;
            write_items(count, |index| [key, value][index % 2], &mut words, part)?;
            if push_map((key, value), count / 2, &words, out) < count / 2 {
                return Err(ValueError::new("two entries have the same key"));
            }
        }
        Kind::Bytes { max } => {
            check_length(count, *max, "bytes")?;
            write_items(count, |_| &Kind::BYTE, &mut words, part)?;
            push_bytes(&Vec::from_iter(words.iter().map(|&byte| byte as u8)), out);
        }
        Kind::Rotation { .. } if count == 4 => {
            write_items(count, |_| &Kind::F32, &mut words, part)?;
            [0, 1, 2, 3].map(|at| Kind::F32.f32_value(words[at])).write(kind, out);
        }
        _ => return Err(kind.unexpected(&format!("a list of {count}"))),
    }
    Ok(())
}

fn check_length(length: usize, max: usize, unit: &str) -> Result {
    (length <= max).then_some(()).ok_or_else(|| ValueError::too_long(length, max, unit))
}

/// Implements [`ToValue`] for each type, with the generics before it.
macro_rules! to_value {
    ($({$($generics:tt)*} $type:ty),+ => |$this:pat_param, $writer:ident| $body:expr) => {$(
        impl<$($generics)*> ToValue for $type {
            #[inline]
            fn write_value(&self, $writer: ValueWriter<'_>) -> Result {
                let $this = self;
                $body
            }
        }
    )+};
}

to_value!({} bool => |&it, writer| writer.bool(it));
to_value!({} u8, {} u16, {} u32, {} u64, {} usize => |&it, writer| writer.int(it as i128));
to_value!({} i8, {} i16, {} i32, {} i64, {} isize => |&it, writer| writer.int(it as i128));
to_value!({} f32 => |&it, writer| writer.float(it.into()));
to_value!({} f64 => |&it, writer| writer.float(it));
to_value!({} str, {} String => |it, writer| writer.text(it));
to_value!({} ActorId => |&it, writer| writer.actor(Some(it)));
to_value!({T} Handle<T> => |&it, writer| writer.actor(Some(it.id())));
to_value!({} Json => |it, writer| writer.json(it));
to_value!({T: ToValue + ?Sized} &T => |&it, writer| it.write_value(writer));
to_value!({T: ToValue} [T], {T: ToValue} Vec<T>, {T: ToValue, const N: usize} [T; N] => |it, writer| {
    writer.parts(it.len(), |index, part| it[index].write_value(part))
});
to_value!({T: ToValue} Option<T> => |it, writer| match (writer.kind(), it) {
    (Kind::Reference { .. }, Some(actor)) => actor.write_value(writer),
    (Kind::Reference { .. }, None) => writer.actor(None),
    _ => it.as_slice().write_value(writer),
});
to_value!({} Value<'_> => |it, writer| match writer.kind() == it.kind {
    true => {
        writer.out.extend_from_slice(it.words());
        Ok(())
    }
    false => writer.json(&it.to_json()),
});

macro_rules! tuples {
    ($(($($name:ident $index:tt),*))+) => {$(
        to_value!({$($name: ToValue),*} ($($name,)*) => |_it, writer| {
            let parts: &[&dyn ToValue] = &[$(&_it.$index),*];
            parts.write_value(writer)
        });
    )+};
}

tuples!(() (A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));
