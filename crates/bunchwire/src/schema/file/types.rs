//! How a schema file writes the type of a property, an argument or a part of either.

use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

use crate::limits::{COLLECTION_ITEMS, CONTENT_BYTES};
use crate::schema::kind::json::whole;
use crate::schema::kind::{quantise, rotation};
use crate::schema::{Condition, Field, Kind, Property, SchemaError, Steps};

type Result<T> = std::result::Result<T, SchemaError>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Type {
    Bool,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F32,
    F64,
    Angle,
    Rotation,
    Reference,
    Text,
    Bytes,
    Array,
    Option,
    List,
    Map,
    Struct,
    Enum,
}

/// The narrowest first.
const INTEGERS: [(Type, i128, i128); 8] = [
    (Type::U8, 0, u8::MAX as i128),
    (Type::I8, i8::MIN as i128, i8::MAX as i128),
    (Type::U16, 0, u16::MAX as i128),
    (Type::I16, i16::MIN as i128, i16::MAX as i128),
    (Type::U32, 0, u32::MAX as i128),
    (Type::I32, i32::MIN as i128, i32::MAX as i128),
    (Type::U64, 0, u64::MAX as i128),
    (Type::I64, i64::MIN as i128, i64::MAX as i128),
];

#[derive(Serialize, Deserialize)]
#[serde(remote = "Condition", rename_all = "snake_case")]
enum ConditionName {
    Always,
    InitialOnly,
    OwnerOnly,
    SkipOwner,
    SimulatedOnly,
    AutonomousOnly,
    Custom,
    PerPlayer,
}

#[derive(Serialize, Deserialize)]
struct ConditionEntry(#[serde(with = "ConditionName")] Condition);

/// A whole number, which may be written as `3.0`: some engines' JSON has only floats.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Count(pub u32);

impl TryFrom<Value> for Count {
    type Error = String;

    fn try_from(json: Value) -> std::result::Result<Self, String> {
        let count = whole(&json).and_then(|count| count.try_into().ok());
        count.map(Self).ok_or_else(|| format!("expected a whole number from 0 to {}", u32::MAX))
    }
}

/// Declares a struct whose keys are all optional, and left out when absent.
macro_rules! described {
    ($($key:ident: $type:ty,)*) => {
        /// A type and its attributes. Reading takes each key that the type uses, so any that is
        /// left does not suit it.
        #[derive(Default, Serialize, Deserialize)]
        #[serde(deny_unknown_fields, expecting = r#"an object, such as {"type": "u8"}"#)]
        pub(super) struct Described {
            $(#[serde(skip_serializing_if = "Option::is_none")] $key: Option<$type>,)*
        }
    };
}

described! {
    name: String,
    r#type: Type,
    step: f64,
    range: [Number; 2],
    bits: Count,
    class: String,
    len: Count,
    max_len: Count,
    key: Box<Described>,
    of: Box<Described>,
    fields: Vec<Described>,
    variants: Vec<Described>,
    condition: ConditionEntry,
    owner_writes: bool,
}

impl Described {
    pub(super) fn of_property(Property { name, kind, condition, owner_writes }: &Property) -> Self {
        let condition = (*condition != Condition::Always).then_some(ConditionEntry(*condition));
        let owner_writes = owner_writes.then_some(true);
        Self { name: Some(name.clone()), condition, owner_writes, ..Self::of(kind) }
    }

    /// Those of a tuple go without their names.
    pub(super) fn of_fields(fields: &[Field]) -> Vec<Self> {
        let field = |(index, Field { name, kind }): (usize, &Field)| Self {
            name: (*name != index.to_string()).then(|| name.clone()),
            ..Self::of(kind)
        };
        fields.iter().enumerate().map(field).collect()
    }

    fn of_variant(Field { name, kind }: &Field) -> Self {
        let data = if kind.is_unit() { Self::default() } else { Self::of(kind) };
        Self { name: Some(name.clone()), ..data }
    }

    fn of(kind: &Kind) -> Self {
        let plain = |r#type| Self { r#type: Some(r#type), ..Self::default() };
        let inner = |kind| Some(Box::new(Self::of(kind)));
        let unless = |max: &usize, usual| (*max != usual).then_some(Count(*max as u32));
        match kind {
            Kind::Bool => plain(Type::Bool),
            &Kind::Int { min, max } => {
                let holds = |&(_, least, most): &_| least <= min && max <= most;
                let (r#type, least, most) =
                    INTEGERS.into_iter().find(holds).expect("a schema's ranges fit 64 bits");
                let ends = Number::from_i128(min).zip(Number::from_i128(max));
                let range = ends.filter(|_| (min, max) != (least, most)).map(Into::into);
                Self { range, ..plain(r#type) }
            }
            Kind::F32 => plain(Type::F32),
            Kind::F64 => plain(Type::F64),
            Kind::Stepped(steps) => {
                let [min, max] = steps.ends().map(shortest_number);
                let range = min.zip(max).filter(|_| steps.is_bounded()).map(Into::into);
                Self { step: Some(steps.step()), range, ..plain(Type::F32) }
            }
            Kind::Angle { bits } => Self { bits: Some(Count(*bits)), ..plain(Type::Angle) },
            Kind::Rotation { bits } => Self { bits: Some(Count(*bits)), ..plain(Type::Rotation) },
            Kind::Reference { class } => Self { class: class.clone(), ..plain(Type::Reference) },
            Kind::Array(item, len) => {
                Self { len: Some(Count(*len as u32)), of: inner(item), ..plain(Type::Array) }
            }
            Kind::Struct(fields) => {
                Self { fields: Some(Self::of_fields(fields)), ..plain(Type::Struct) }
            }
            Kind::Enum(variants) => {
                let variants = Some(variants.iter().map(Self::of_variant).collect());
                Self { variants, ..plain(Type::Enum) }
            }
            Kind::Option(item) => Self { of: inner(item), ..plain(Type::Option) },
            Kind::Text { max } => Self { max_len: unless(max, CONTENT_BYTES), ..plain(Type::Text) },
            Kind::Bytes { max } => {
                Self { max_len: unless(max, CONTENT_BYTES), ..plain(Type::Bytes) }
            }
            Kind::List { item, max } => Self {
                max_len: unless(max, COLLECTION_ITEMS),
                of: inner(item),
                ..plain(Type::List)
            },
            Kind::Map { key, value, max } => {
                let max_len = unless(max, COLLECTION_ITEMS);
                Self { max_len, key: inner(key), of: inner(value), ..plain(Type::Map) }
            }
        }
    }

    pub(super) fn into_property(mut self, class: &str) -> Result<Property> {
        let name = self.name.take();
        let name = name.ok_or_else(|| SchemaError::new(class, "a property has no `name`"))?;
        let condition = self.condition.take().map_or(Condition::Always, |entry| entry.0);
        let owner_writes = self.owner_writes.take().unwrap_or(false);
        let kind = self.into_kind(&format!("{class}.{name}"))?;
        Ok(Property { name, kind, condition, owner_writes })
    }

    pub(super) fn into_fields(fields: Vec<Self>, place: &str) -> Result<Vec<Field>> {
        let field = |(index, mut field): (usize, Self)| {
            let name = field.name.take().unwrap_or_else(|| index.to_string());
            Ok(Field { kind: field.into_kind(&format!("{place}.{name}"))?, name })
        };
        fields.into_iter().enumerate().map(field).collect()
    }

    fn into_variant(mut self, place: &str) -> Result<Field> {
        let name = self.name.take();
        let name = name.ok_or_else(|| SchemaError::new(place, "a variant has no `name`"))?;
        let kind = match self.unused_key() {
            None => Kind::Struct(Vec::new()),
            Some(_) => self.into_kind(&format!("{place}.{name}"))?,
        };
        Ok(Field { name, kind })
    }

    fn into_kind(mut self, place: &str) -> Result<Kind> {
        let r#type = self.r#type.take();
        let r#type = r#type.ok_or_else(|| SchemaError::new(place, "it has no `type`"))?;
        let kind = self.take_kind(r#type, place)?;
        match self.unused_key() {
            Some(key) => Err(r#type.refuse(place, &format!("takes no `{key}` here"))),
            None => Ok(kind),
        }
    }

    fn take_kind(&mut self, r#type: Type, place: &str) -> Result<Kind> {
        let needs = |key: &str| r#type.refuse(place, &format!("needs `{key}`"));
        let inner = |entry: &mut Option<Box<Self>>, key| {
            entry.take().ok_or_else(|| needs(key))?.into_kind(place).map(Box::new)
        };
        Ok(match r#type {
            Type::Bool => Kind::Bool,
            Type::F32 | Type::F64 => match (self.step.take(), self.range.take()) {
                (Some(step), Some(ends)) => {
                    let [min, max] = ends.map(|end| end.as_f64().unwrap_or(f64::NAN));
                    Kind::Stepped(Steps::new(step, min..=max))
                }
                (Some(step), None) => Kind::Stepped(Steps::unbounded(step)),
                (None, Some(_)) => {
                    return Err(r#type.refuse(place, "needs a `step` for its `range`"));
                }
                (None, None) if r#type == Type::F32 => Kind::F32,
                (None, None) => Kind::F64,
            },
            Type::Angle => Kind::Angle {
                bits: self.bits.take().map_or(quantise::USUAL_ANGLE_BITS, |bits| bits.0),
            },
            Type::Rotation => Kind::Rotation {
                bits: self.bits.take().map_or(rotation::USUAL_BITS, |bits| bits.0),
            },
            Type::Reference => Kind::Reference { class: self.class.take() },
            Type::Text => Kind::Text { max: self.take_max_len(CONTENT_BYTES) },
            Type::Bytes => Kind::Bytes { max: self.take_max_len(CONTENT_BYTES) },
            Type::Array => Kind::Array(
                inner(&mut self.of, "of")?,
                self.len.take().ok_or_else(|| needs("len"))?.0 as usize,
            ),
            Type::Option => Kind::Option(inner(&mut self.of, "of")?),
            Type::List => Kind::List {
                item: inner(&mut self.of, "of")?,
                max: self.take_max_len(COLLECTION_ITEMS),
            },
            Type::Map => Kind::Map {
                key: inner(&mut self.key, "key")?,
                value: inner(&mut self.of, "of")?,
                max: self.take_max_len(COLLECTION_ITEMS),
            },
            Type::Struct => {
                let fields = self.fields.take().ok_or_else(|| needs("fields"))?;
                Kind::Struct(Self::into_fields(fields, place)?)
            }
            Type::Enum => {
                let variants = self.variants.take().ok_or_else(|| needs("variants"))?.into_iter();
                Kind::Enum(variants.map(|it| it.into_variant(place)).collect::<Result<_>>()?)
            }
            _ => self.take_integer(r#type, place)?,
        })
    }

    fn take_max_len(&mut self, usual: usize) -> usize {
        self.max_len.take().map_or(usual, |max| max.0 as usize)
    }

    fn take_integer(&mut self, r#type: Type, place: &str) -> Result<Kind> {
        let integer = INTEGERS.into_iter().find(|(candidate, ..)| *candidate == r#type);
        let (_, least, most) = integer.expect("every other type has its own arm");
        let Some(ends) = self.range.take() else { return Ok(Kind::Int { min: least, max: most }) };
        match ends.map(|end| whole(&end.into()).filter(|end| (least..=most).contains(end))) {
            [Some(min), Some(max)] => Ok(Kind::Int { min, max }),
            _ => Err(r#type.refuse(
                place,
                &format!("needs a `range` of whole numbers from {least} to {most}"),
            )),
        }
    }

    /// The first key that has not been taken.
    fn unused_key(&self) -> Option<String> {
        let Ok(Value::Object(rest)) = serde_json::to_value(self) else { return None };
        rest.into_iter().next().map(|(key, _)| key)
    }
}

impl Type {
    fn refuse(self, place: &str, problem: &str) -> SchemaError {
        let name = format!("{self:?}").to_lowercase();
        SchemaError::new(place, format_args!("the type {name} {problem}"))
    }
}

/// 4000, not 4000.0.
fn shortest_number(value: f64) -> Option<Number> {
    let whole = value as i64;
    if whole as f64 == value { Some(whole.into()) } else { Number::from_f64(value) }
}
