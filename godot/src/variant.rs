//! Godot's variants as Bunchwire's values, and back.
//!
//! Numbers, vectors, text and nodes have kinds of their own. Any other type, such as an array, is *boxed*: sent as
//! the bytes of `var_to_bytes`. The structs, lists, maps, options and enums of a schema file take JSON's shapes.

use std::f64::consts::{PI, TAU};

use bunchwire::schema::{Field, Kind, ValueError, ValueWriter};
use bunchwire::{ToValue, Value};
use godot::builtin::VariantType as Type;
use godot::global::{bytes_to_var, type_convert, type_string, var_to_bytes};
use godot::prelude::*;

use crate::error::{Result, error};
use crate::stage::NodeTable;

/// Godot's own limit for nested arrays and dictionaries, which may hold themselves.
const DEEPEST: usize = 100;

pub fn type_name(of: Type) -> String {
    type_string(of.ord.into()).to_string()
}

/// The type of each number of a vector or colour, and how many there are.
pub fn lanes(of: Type) -> Option<(Type, usize)> {
    Some(match of {
        Type::VECTOR2 => (Type::FLOAT, 2),
        Type::VECTOR3 => (Type::FLOAT, 3),
        Type::VECTOR4 | Type::COLOR | Type::QUATERNION => (Type::FLOAT, 4),
        Type::VECTOR2I => (Type::INT, 2),
        Type::VECTOR3I => (Type::INT, 3),
        Type::VECTOR4I => (Type::INT, 4),
        _ => return None,
    })
}

pub fn has_floats(of: Type) -> bool {
    lanes(of).map_or(of, |(lane, _)| lane) == Type::FLOAT
}

/// The numbers of a number, vector or colour, padded with zeros.
pub fn numbers(value: &Variant) -> Option<[f64; 4]> {
    let vector = match value.get_type() {
        Type::INT | Type::FLOAT => return Some([value.try_to_relaxed().ok()?, 0.0, 0.0, 0.0]),
        Type::VECTOR2I | Type::VECTOR3I | Type::VECTOR4I => {
            return Some(
                converted(value, Type::VECTOR4I).to::<Vector4i>().to_array().map(f64::from),
            );
        }
        Type::VECTOR3 => Some(value.to::<Vector3>()).map(|it| [it.x, it.y, it.z, 0.0])?,
        Type::VECTOR2 | Type::VECTOR4 => converted(value, Type::VECTOR4).to::<Vector4>().to_array(),
        Type::COLOR => Some(value.to::<Color>()).map(|it| [it.r, it.g, it.b, it.a])?,
        Type::QUATERNION => Some(value.to::<Quaternion>()).map(|it| [it.x, it.y, it.z, it.w])?,
        _ => return None,
    };
    Some(vector.map(f64::from))
}

/// A copy that stays as it is when the game changes an array or dictionary in place.
pub fn detached(value: &Variant) -> Variant {
    match value.get_type() {
        Type::ARRAY | Type::DICTIONARY => value.call("duplicate", &[true.to_variant()]),
        of if is_packed(of) => value.call("duplicate", &[]),
        _ => value.clone(),
    }
}

fn is_packed(of: Type) -> bool {
    of.ord >= Type::PACKED_BYTE_ARRAY.ord
}

fn is_boxed(kind: &Kind, declared: Type) -> bool {
    matches!(kind, Kind::Bytes { .. }) && declared != Type::PACKED_BYTE_ARRAY
}

fn is_newtype(fields: &[Field]) -> bool {
    matches!(fields, [only] if only.name == "0")
}

fn converted(value: &Variant, to: Type) -> Variant {
    type_convert(value, to.ord.into())
}

fn items(array: &Variant) -> Vec<Variant> {
    converted(array, Type::ARRAY).to::<AnyArray>().iter_shared().collect()
}

/// Each key, and then its value.
fn entries(dictionary: &Variant) -> Vec<Variant> {
    dictionary.to::<AnyDictionary>().iter_shared().flat_map(<[Variant; 2]>::from).collect()
}

/// A variant on its way out.
#[derive(Clone, Copy)]
pub struct Outgoing<'a> {
    pub value: &'a Variant,
    /// The type of its variable or parameter, or `NIL` if that has none.
    pub declared: Type,
    pub nodes: &'a NodeTable,
}

impl ToValue for Outgoing<'_> {
    fn write_value(&self, writer: ValueWriter<'_>) -> std::result::Result<(), ValueError> {
        let (value, given) = (self.value, self.value.get_type());
        let part = |value: &Variant, writer: ValueWriter<'_>| {
            Outgoing { value, declared: value.get_type(), ..*self }.write_value(writer)
        };
        let parts = |all: Vec<Variant>, writer: ValueWriter<'_>| {
            writer.parts(all.len(), |index, writer| part(&all[index], writer))
        };
        let wrong = || ValueError::new(format!("a {} does not fit here", type_name(given)));
        match (writer.kind(), given) {
            (kind, _) if is_boxed(kind, self.declared) => {
                if ![Type::NIL, given].contains(&self.declared) {
                    return Err(wrong());
                }
                check_boxed(value, 0)?;
                writer.bytes(var_to_bytes(value).as_slice())
            }
            (Kind::Reference { .. }, Type::NIL | Type::OBJECT) => {
                writer.actor(self.nodes.actor_of(value))
            }
            (Kind::Option(_), Type::NIL) => writer.parts(0, |_, _| Ok(())),
            (Kind::Option(_), _) => parts(vec![value.clone()], writer),
            (Kind::Struct(fields), _) if is_newtype(fields) => parts(vec![value.clone()], writer),
            (Kind::Struct(fields), Type::DICTIONARY) => {
                let given = value.to::<AnyDictionary>();
                writer.parts(fields.len(), |index, writer| {
                    given
                        .get(&fields[index].name.to_variant())
                        .map_or(Ok(()), |it| part(&it, writer))
                })
            }
            (Kind::Enum(_), Type::INT) => writer.variant(value.to::<i64>() as usize, |_| Ok(())),
            (Kind::Enum(_), Type::DICTIONARY) => match &entries(value)[..] {
                [name, data] => writer.variant(&*name.to_string(), |writer| part(data, writer)),
                _ => Err(wrong()),
            },
            (Kind::Enum(_), _) => writer.variant(&*value.to_string(), |_| Ok(())),
            (_, Type::BOOL) => writer.bool(value.to()),
            (_, Type::INT) => writer.int(value.to::<i64>().into()),
            (_, Type::FLOAT) => writer.float(value.to()),
            (_, Type::STRING | Type::STRING_NAME | Type::NODE_PATH) => {
                writer.text(&value.to_string())
            }
            (_, Type::PACKED_BYTE_ARRAY) => writer.bytes(value.to::<PackedByteArray>().as_slice()),
            (Kind::Map { .. }, Type::DICTIONARY) => parts(entries(value), writer),
            _ if given == Type::ARRAY || is_packed(given) => parts(items(value), writer),
            _ => {
                let ((lane, count), all) = lanes(given).zip(numbers(value)).ok_or_else(wrong)?;
                writer.parts(count, |index, writer| match lane {
                    Type::INT => writer.int(all[index] as i128),
                    _ => writer.float(all[index]),
                })
            }
        }
    }
}

/// `var_to_bytes` would send an object as an id that means nothing to the other end.
pub fn check_boxed(value: &Variant, depth: usize) -> std::result::Result<(), ValueError> {
    let inner = match value.get_type() {
        _ if depth > DEEPEST => {
            return Err(ValueError::new("it is nested too deep, or holds itself"));
        }
        Type::OBJECT if !value.booleanize() => return Ok(()),
        of @ (Type::OBJECT | Type::CALLABLE | Type::SIGNAL | Type::RID) => {
            return Err(ValueError::new(format!(
                "it holds a value of the type {}, which cannot be sent. A node can, in a variable or parameter of its \
                 own that has a node's type",
                type_name(of)
            )));
        }
        Type::ARRAY => items(value),
        Type::DICTIONARY => entries(value),
        _ => return Ok(()),
    };
    inner.iter().try_for_each(|it| check_boxed(it, depth + 1))
}

/// A value for a variable or parameter of the type `declared`.
pub fn incoming(value: &Value<'_>, declared: Type, nodes: &NodeTable) -> Result<Variant> {
    let plain = match (value.variant(), declared) {
        _ if is_boxed(value.kind(), declared) => match value.to_bytes().unwrap_or_default() {
            // As for a property that this client is never sent.
            bytes if bytes.is_empty() => Variant::nil(),
            bytes => bytes_to_var(&bytes.into()),
        },
        (Some(index), Type::INT) => (index as i64).to_variant(),
        _ => plainly(value, nodes),
    };
    let given = plain.get_type();
    let is_vector = |of| lanes(of).is_some() && of != Type::QUATERNION;
    match (given, declared) {
        (_, Type::NIL) | (Type::NIL, Type::OBJECT) => Ok(plain),
        _ if given == declared => Ok(plain),
        (Type::VECTOR4, Type::COLOR) => {
            let Vector4 { x, y, z, w } = plain.to();
            Ok(Color::from_rgba(x, y, z, w).to_variant())
        }
        (Type::NIL, _)
        | (Type::INT, Type::FLOAT)
        | (Type::STRING, Type::STRING_NAME | Type::NODE_PATH) => Ok(converted(&plain, declared)),
        (Type::ARRAY, _) if is_packed(declared) => Ok(converted(&plain, declared)),
        _ if is_vector(given) && is_vector(declared) && declared != Type::COLOR => {
            Ok(converted(&plain, declared))
        }
        _ => Err(error!("it is sent as a {}, not a {}", type_name(given), type_name(declared))),
    }
}

/// A value as the type that is most like its kind.
fn plainly(value: &Value<'_>, nodes: &NodeTable) -> Variant {
    let parts = || value.parts().map(|it| plainly(&it, nodes));
    match value.kind() {
        Kind::Bool => (value.as_bool() == Some(true)).to_variant(),
        Kind::Int { .. } => (value.as_int().unwrap_or(0) as i64).to_variant(),
        Kind::Text { .. } => value.to_text().unwrap_or_default().to_variant(),
        Kind::Bytes { .. } => {
            PackedByteArray::from(value.to_bytes().unwrap_or_default()).to_variant()
        }
        Kind::Reference { .. } => value.as_actor().map(|it| nodes.root_of(it)).unwrap_or_default(),
        Kind::Rotation { .. } => {
            let [x, y, z, w] = value.as_rotation().unwrap_or_default();
            Quaternion::new(x, y, z, w).to_variant()
        }
        Kind::Option(_) => parts().next().unwrap_or_default(),
        Kind::Struct(fields) if is_newtype(fields) => parts().next().unwrap_or_default(),
        Kind::Struct(fields) => {
            dictionary(fields.iter().map(|it| it.name.to_variant()).zip(parts()))
        }
        Kind::Enum(variants) => {
            let Field { name, kind, .. } = &variants[value.variant().unwrap_or(0)];
            match *kind == Kind::Struct(Vec::new()) {
                true => name.to_variant(),
                false => dictionary([name.to_variant()].into_iter().zip(parts())),
            }
        }
        Kind::Map { .. } => {
            let mut all = parts();
            dictionary(std::iter::from_fn(|| all.next().zip(all.next())))
        }
        Kind::Array(..) | Kind::List { .. } => {
            vector(value).unwrap_or_else(|| VarArray::from_iter(parts()).to_variant())
        }
        _ => number(value).unwrap_or_default().to_variant(),
    }
}

fn dictionary(entries: impl Iterator<Item = (Variant, Variant)>) -> Variant {
    let mut all = VarDictionary::new();
    entries.for_each(|(key, value)| all.set(&key, &value));
    all.to_variant()
}

/// Godot's angles are about zero, as a pitch that is clamped needs.
fn number(value: &Value<'_>) -> Option<f64> {
    let is_angle = matches!(value.kind(), Kind::Angle { .. });
    let float = value.as_f64().map(|it| if is_angle && it > PI { it - TAU } else { it });
    float.or_else(|| Some(value.as_int()? as f64))
}

fn vector(value: &Value<'_>) -> Option<Variant> {
    let Kind::Array(lane, count @ 2..=4) = value.kind() else { return None };
    let mut all = [0.0; 4];
    for (to, part) in all.iter_mut().zip(value.parts()) {
        *to = number(&part)?;
    }
    Some(if let Kind::Int { .. } = **lane {
        let whole = Vector4i::from_array(all.map(|it| it as i32)).to_variant();
        converted(&whole, [Type::VECTOR2I, Type::VECTOR3I, Type::VECTOR4I][count - 2])
    } else {
        let [x, y, z, w] = all.map(|it| it as real);
        match count {
            2 => Vector2::new(x, y).to_variant(),
            3 => Vector3::new(x, y, z).to_variant(),
            _ => Vector4::new(x, y, z, w).to_variant(),
        }
    })
}

/// A vector of two or three axes, as the library has a place.
pub fn place(vector: &Variant) -> Result<[f32; 3]> {
    let is_vector = [VariantType::VECTOR2, VariantType::VECTOR3].contains(&vector.get_type());
    let [x, y, z, _] =
        numbers(vector).filter(|_| is_vector).ok_or_else(|| error!("{vector} is no vector"))?;
    Ok([x, y, z].map(|it| it as f32))
}
