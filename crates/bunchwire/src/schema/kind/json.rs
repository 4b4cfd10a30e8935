//! Words to JSON and back, for consoles and tools. The shapes are those that serde would give.

use serde_json::Value;

use super::quantise::to_digits;
use super::words::{next, push_bytes, push_map, take_bytes, take_text};
use super::{Field, Kind, rotation};
use crate::schema::ValueError;

type Result<T> = std::result::Result<T, ValueError>;

/// Characters of a wrong value that an error repeats.
const QUOTED_CHARS: usize = 40;

impl Kind {
    /// The value at the front of `words`, which it steps over.
    pub(crate) fn to_json(&self, words: &mut &[u64]) -> Value {
        match self {
            Self::Bool => (next(words) != 0).into(),
            Self::Int { min, .. } => match min + i128::from(next(words)) {
                value @ ..0 => (value as i64).into(),
                value => (value as u64).into(),
            },
            Self::F32 => f32_to_json(self.f32_value(next(words))),
            Self::F64 => f64_to_json(self.f64_value(next(words))),
            Self::Stepped(steps) => steps.decimal(next(words)).into(),
            // Enough digits to tell the steps apart.
            Self::Angle { bits: ..=20 } => to_digits(self.f64_value(next(words)), 7).into(),
            Self::Angle { .. } => to_digits(self.f64_value(next(words)), 12).into(),
            Self::Rotation { bits } => {
                rotation::value(next(words), *bits).into_iter().map(f32_to_json).collect()
            }
            Self::Reference { .. } => Some(next(words)).filter(|&guid| guid != 0).into(),
            Self::Array(item, len) => (0..*len).map(|_| item.to_json(words)).collect(),
            Self::Struct(fields) => match &fields[..] {
                [only] if is_tuple(fields) => only.kind.to_json(words),
                _ if is_tuple(fields) => fields.iter().map(|f| f.kind.to_json(words)).collect(),
                _ => fields.iter().map(|f| (&*f.name, f.kind.to_json(words))).collect(),
            },
            Self::Enum(variants) => match &variants[next(words) as usize] {
                Field { name, kind } if kind.is_unit() => name.as_str().into(),
                Field { name, kind } => Value::from_iter([(name, kind.to_json(words))]),
            },
            Self::Option(inner) => match next(words) {
                0 => Value::Null,
                _ if inner.can_be_null() => [inner.to_json(words)].into(),
                _ => inner.to_json(words),
            },
            Self::Text { .. } => take_text(words).into(),
            Self::Bytes { .. } => take_bytes(words).into(),
            Self::List { item, .. } => (0..next(words)).map(|_| item.to_json(words)).collect(),
            Self::Map { key, value, .. } if matches!(**key, Self::Text { .. }) => {
                (0..next(words)).map(|_| (take_text(words), value.to_json(words))).collect()
            }
            Self::Map { key, value, .. } => {
                (0..next(words)).map(|_| [key.to_json(words), value.to_json(words)]).collect()
            }
        }
    }

    /// Appends the words of `json`. A value out of range or over a limit is an error, after which
    /// `out` is as it was.
    pub(crate) fn parse_json(&self, json: &Value, out: &mut Vec<u64>) -> Result<()> {
        let start = out.len();
        let checked = self.parse(json, out).and_then(|()| self.check(&out[start..]));
        checked.map(drop).inspect_err(|_| out.truncate(start))
    }

    fn parse(&self, json: &Value, out: &mut Vec<u64>) -> Result<()> {
        let wrong = || self.wrong(json);
        let list = |len: Option<usize>| {
            json.as_array()
                .filter(|items| len.is_none_or(|len| len == items.len()))
                .ok_or_else(wrong)
        };
        match self {
            Self::Array(item, len) => item.parse_each(list(Some(*len))?, out)?,
            Self::Struct(fields) => match &fields[..] {
                [only] if is_tuple(fields) => only.kind.parse(json, out)?,
                _ if is_tuple(fields) => {
                    for (index, json) in list(Some(fields.len()))?.iter().enumerate() {
                        fields[index].kind.parse(json, out).map_err(|e| e.in_item(index))?;
                    }
                }
                _ => self.parse_object(json, out)?,
            },
            Self::Enum(_) => self.parse_variant(json, out)?,
            Self::Option(inner) => {
                out.push((!json.is_null()).into());
                match json {
                    Value::Null => {}
                    _ if inner.can_be_null() => inner.parse_each(list(Some(1))?, out)?,
                    _ => inner.parse(json, out)?,
                }
            }
            Self::Text { .. } => push_bytes(json.as_str().ok_or_else(wrong)?.as_bytes(), out),
            Self::Bytes { .. } => {
                let mut bytes = Vec::new();
                Self::BYTE.parse_each(list(None)?, &mut bytes)?;
                push_bytes(&bytes.iter().map(|&byte| byte as u8).collect::<Vec<_>>(), out);
            }
            Self::List { item, .. } => {
                let items = list(None)?;
                out.push(items.len() as u64);
                item.parse_each(items, out)?;
            }
            Self::Map { key, value, .. } => self.parse_map((key, value), json, out)?,
            _ => out.push(self.parse_scalar(json).ok_or_else(wrong)?),
        }
        Ok(())
    }

    fn parse_scalar(&self, json: &Value) -> Option<u64> {
        match self {
            Self::Bool => json.as_bool().map(u64::from),
            Self::Int { min, max } => {
                whole(json).filter(|n| (min..=max).contains(&n)).map(|n| (n - min) as u64)
            }
            Self::Stepped(steps) => {
                // Up to half a step beyond an end is rounding, as it is between any two steps.
                let (value, (min, max)) = (json.as_f64()?, steps.range().into_inner());
                let beyond = (min - value).max(value - max);
                (beyond < steps.step() / 2.0).then(|| self.float_word(value))
            }
            Self::F32 | Self::F64 if json.is_string() => {
                let value = json.as_str()?.parse::<f64>().ok()?;
                (!value.is_finite()).then(|| self.float_word(value))
            }
            Self::Rotation { bits } => {
                let parts = <&[Value; 4]>::try_from(&json.as_array()?[..]).ok()?;
                let parts = parts.each_ref().map(|part| part.as_f64().unwrap_or(f64::NAN) as f32);
                let usable = parts.iter().all(|part| part.is_finite()) && parts != [0.0; 4];
                usable.then(|| rotation::word(parts, *bits))
            }
            Self::Reference { .. } if json.is_null() => Some(0),
            Self::Reference { .. } => whole(json)?.try_into().ok().filter(|&guid| guid != 0),
            _ => Some(self.float_word(json.as_f64()?)).filter(|&w| self.f64_value(w).is_finite()),
        }
    }

    fn parse_each(&self, items: &[Value], out: &mut Vec<u64>) -> Result<()> {
        let mut items = items.iter().enumerate();
        items.try_for_each(|(index, json)| self.parse(json, out).map_err(|e| e.in_item(index)))
    }

    fn parse_object(&self, json: &Value, out: &mut Vec<u64>) -> Result<()> {
        let (object, fields) = (json.as_object().ok_or_else(|| self.wrong(json))?, self.fields());
        let refuse = |problem| ValueError::new(format!("{problem}: expected {}", self.expected()));
        if let Some(name) = object.keys().find(|name| fields.iter().all(|f| f.name != **name)) {
            return Err(refuse(format!("there is no field `{name}`")));
        }
        fields.iter().try_for_each(|Field { name, kind }| {
            let json = object.get(name).ok_or_else(|| refuse(format!("`{name}` is missing")))?;
            kind.parse(json, out).map_err(|error| error.in_field(name))
        })
    }

    fn parse_variant(&self, json: &Value, out: &mut Vec<u64>) -> Result<()> {
        let (name, data) = match json {
            Value::String(name) => (name, None),
            Value::Object(object) => match Vec::from_iter(object)[..] {
                [(name, data)] => (name, Some(data)),
                _ => return Err(self.wrong(json)),
            },
            _ => return Err(self.wrong(json)),
        };
        let variants = self.fields();
        let fits =
            |variant: &Field| variant.name == *name && variant.kind.is_unit() == data.is_none();
        let tag = variants.iter().position(fits).ok_or_else(|| self.wrong(json))?;
        out.push(tag as u64);
        data.map_or(Ok(()), |data| {
            variants[tag].kind.parse(data, out).map_err(|e| e.in_field(name))
        })
    }

    fn parse_map(&self, kinds: (&Kind, &Kind), json: &Value, out: &mut Vec<u64>) -> Result<()> {
        let (key, value) = kinds;
        let mut entries = Vec::new();
        let count = match (key, json) {
            (Self::Text { .. }, Value::Object(object)) => {
                for (name, json) in object {
                    push_bytes(name.as_bytes(), &mut entries);
                    value.parse(json, &mut entries).map_err(|error| error.in_field(name))?;
                }
                object.len()
            }
            (_, Value::Array(pairs)) => {
                let pair = vec![Field::new("0", key.clone()), Field::new("1", value.clone())];
                Self::Struct(pair).parse_each(pairs, &mut entries)?;
                pairs.len()
            }
            _ => return Err(self.wrong(json)),
        };
        if push_map(kinds, count, &entries, out) < count {
            return Err(ValueError::new("two entries have the same key"));
        }
        Ok(())
    }

    fn wrong(&self, json: &Value) -> ValueError {
        let mut found = json.to_string();
        if let Some((cut, _)) = found.char_indices().nth(QUOTED_CHARS) {
            found.replace_range(cut.., "...");
        }
        self.unexpected(&found)
    }

    pub(in crate::schema) fn unexpected(&self, found: &str) -> ValueError {
        ValueError::new(format!("expected {}, found {found}", self.expected()))
    }

    /// What this kind accepts, to follow "expected".
    fn expected(&self) -> String {
        let listed = |describe: fn(&Field) -> String| {
            self.fields().iter().map(describe).collect::<Vec<_>>().join(", ")
        };
        match self {
            Self::Bool => "true or false".into(),
            Self::Int { min, max } => format!("a whole number from {min} to {max}"),
            Self::F32 => "a number that fits a 32-bit float".into(),
            Self::F64 => "a number".into(),
            Self::Stepped(steps) => {
                format!("a number from {} to {}", steps.range().start(), steps.range().end())
            }
            Self::Angle { .. } => "an angle in radians".into(),
            Self::Rotation { .. } => "a quaternion [x, y, z, w] that is not zero".into(),
            Self::Reference { .. } => "an actor's id or null".into(),
            Self::Array(item, len) => format!("a list of {len}, each {}", item.expected()),
            Self::Struct(fields) if is_tuple(fields) => format!("a list of {}", fields.len()),
            Self::Struct(_) => format!("an object {{{}}}", listed(|field| field.name.clone())),
            Self::Enum(_) => {
                let variants = listed(|Field { name, kind }| match kind.is_unit() {
                    true => format!("\"{name}\""),
                    false => format!("{{\"{name}\": ...}}"),
                });
                format!("one of {variants}")
            }
            Self::Option(_) => "null, or the value in a list of 1".into(),
            Self::Text { .. } => "text in double quotes".into(),
            Self::Bytes { .. } => format!("a list, each {}", Self::BYTE.expected()),
            Self::List { item, .. } => format!("a list, each {}", item.expected()),
            Self::Map { key, .. } if matches!(**key, Self::Text { .. }) => "an object".into(),
            Self::Map { .. } => "a list of [key, value] pairs".into(),
        }
    }

    pub(in crate::schema) fn is_unit(&self) -> bool {
        matches!(self, Self::Struct(fields) if fields.is_empty())
    }

    /// Whether `null` is taken, so that an option of this must wrap its value to stay distinct.
    fn can_be_null(&self) -> bool {
        match self {
            Self::Struct(fields) => {
                matches!(&fields[..], [only] if is_tuple(fields) && only.kind.can_be_null())
            }
            _ => matches!(self, Self::Option(_) | Self::Reference { .. }),
        }
    }
}

fn is_tuple(fields: &[Field]) -> bool {
    fields.first().is_some_and(|field| field.name == "0")
}

/// An integer, or a float that is exactly one.
pub(in crate::schema) fn whole(json: &Value) -> Option<i128> {
    const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    let float = || json.as_f64().filter(|value| value.fract() == 0.0 && value.abs() <= EXACT);
    json.as_number()?.as_i128().or_else(|| Some(float()? as i128))
}

/// By way of its shortest decimal, so that 0.1 does not become 0.10000000149.
fn f32_to_json(value: f32) -> Value {
    let short = value.to_string().parse().ok().filter(|&short: &f64| short as f32 == value);
    f64_to_json(short.unwrap_or(value.into()))
}

/// JSON has no number for these three: `"NaN"`, `"inf"` and `"-inf"`.
fn f64_to_json(value: f64) -> Value {
    if value.is_finite() { value.into() } else { value.to_string().into() }
}
