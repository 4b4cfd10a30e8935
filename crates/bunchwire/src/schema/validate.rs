//! The rules for classes. Everything that handles words relies on them having been checked.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::kind::{quantise, rotation};
use super::{Class, Condition, Field, Kind, Relevancy, SchemaError, Target};
use crate::limits::VALUE_WORDS;
use crate::limits::{COLLECTION_ITEMS, CONTENT_BYTES, FIXED_STATE_BYTES, NESTING, PROPERTIES};

/// Bits allowed for saying that a property is in an update, and in what form.
const FRAMING_BITS: usize = 8;

/// Returns the error `$place: $problem` unless `$holds`.
macro_rules! require {
    ($holds:expr, $place:expr, $($problem:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err(SchemaError::new($place, format_args!($($problem)+)));
        }
    };
}

type Result = std::result::Result<(), SchemaError>;
type Names<'a> = BTreeSet<&'a String>;

/// The first name that has come before.
pub(super) fn repeated<T: Copy + Ord>(mut names: impl Iterator<Item = T>) -> Option<T> {
    let mut seen = BTreeSet::new();
    names.find(|&name| !seen.insert(name))
}

pub(super) fn classes(classes: &[Class]) -> Result {
    if let Some(name) = repeated(classes.iter().map(|class| &class.name)) {
        let problem = "two classes have this name: add it once, or give one another `name`";
        return Err(SchemaError::new(name, problem));
    }
    let names = classes.iter().map(|class| &class.name).collect();
    classes.iter().try_for_each(|class| {
        tuning(class)?;
        properties(class, &names)?;
        rpcs(class, &names)
    })
}

fn unique<'a>(place: &str, what: &str, names: impl Iterator<Item = &'a String>) -> Result {
    repeated(names).map_or(Ok(()), |name| {
        Err(SchemaError::new(
            format_args!("{place}.{name}"),
            format_args!("two {what} have this name"),
        ))
    })
}

fn tuning(class: &Class) -> Result {
    let cull_distance = match class.relevancy {
        Relevancy::Within(distance) => Some(distance),
        _ => None,
    };
    for (what, value) in [
        ("cull distance", cull_distance),
        ("priority", Some(class.priority)),
        ("update frequency", class.update_frequency),
        ("full-rate distance", class.full_rate_distance),
    ] {
        let Some(value) = value else { continue };
        let sound = value > 0.0 && value.is_finite();
        require!(sound, &class.name, "the {what} must be a positive number, not {value}");
    }
    require!(
        class.full_rate_distance.is_none() || class.position.is_some(),
        &class.name,
        "a full-rate distance needs a position: make a property the `position`"
    );
    require!(
        cull_distance.is_none() || class.position.is_some(),
        &class.name,
        "a cull distance needs a position: make a property the `position`, or use the relevancy of \
         the actor's owner"
    );
    Ok(())
}

fn properties(class: &Class, classes: &Names<'_>) -> Result {
    let Class { name, properties, .. } = class;
    let count = properties.len();
    require!(
        count <= PROPERTIES,
        name,
        "has {count} properties, and the most is {PROPERTIES}: group some in a nested struct"
    );
    unique(name, "properties", properties.iter().map(|property| &property.name))?;

    let mut fixed_bits = 0;
    for (index, property) in properties.iter().enumerate() {
        let (place, kind) = (format!("{name}.{}", property.name), &property.kind);
        value(kind, &place, 0, classes)?;
        require!(
            class.position != Some(index) || kind.coordinates().is_some(),
            place,
            "a position must be an array of 2 or 3 floats"
        );
        require!(
            class.orientation != Some(index)
                || matches!(kind, Kind::Angle { .. } | Kind::Rotation { .. }),
            place,
            "an orientation must be one `angle` or one `rotation`"
        );
        require!(
            class.teleports != Some(index) || kind.fixed_words().is_some(),
            place,
            "`teleports` must arrive with the position: use a number"
        );
        require!(
            !property.owner_writes || kind.fixed_words().is_some(),
            place,
            "an owner cannot write text, bytes, a list or a map: send it in an RPC"
        );
        require!(
            !property.owner_writes
                || !matches!(
                    property.condition,
                    Condition::InitialOnly | Condition::Custom | Condition::PerPlayer
                ),
            place,
            "its writer is told its value at any time: remove `owner_writes` or the condition"
        );
        fixed_bits += kind.max_bits().map_or(0, |bits| bits + FRAMING_BITS);
        require!(
            fixed_bits <= 8 * FIXED_STATE_BYTES,
            place,
            "takes the fixed-size properties to {} bytes, and the most is {FIXED_STATE_BYTES}: \
             narrow their ranges, or use a list in place of an array",
            fixed_bits.div_ceil(8)
        );
    }
    let roles = [
        ("position", class.position),
        ("orientation", class.orientation),
        ("teleport counter", class.teleports),
    ];
    for (role, index) in roles {
        require!(
            index.is_none_or(|it| it < count),
            name,
            "the {role} is not the index of a property"
        );
    }
    let is_angle = |index: usize| matches!(properties[index].kind, Kind::Angle { .. });
    require!(
        !class.y_up || class.orientation.is_some_and(is_angle),
        name,
        "`y_up` is the axis of an angle: make one the `orientation`, or remove it"
    );
    Ok(())
}

fn rpcs(class: &Class, classes: &Names<'_>) -> Result {
    unique(&class.name, "RPCs", class.rpcs.iter().map(|info| &info.name))?;
    class.rpcs.iter().try_for_each(|info| {
        let place = format!("{}.{}", class.name, info.name);
        require!(matches!(info.args, Kind::Struct(_)), place, "the arguments must be a struct");
        require!(
            info.validate.is_none() || info.target == Target::Server,
            place,
            "only calls from clients are validated: remove `validate`, or make it a server RPC"
        );
        value(&info.args, &place, 0, classes)
    })
}

/// Checks a kind that lies `depth` deep in others, and all that is inside it.
fn value(kind: &Kind, place: &str, depth: usize, classes: &Names<'_>) -> Result {
    require!(depth <= NESTING, place, "values nest more than {NESTING} deep: flatten the type");
    match kind {
        Kind::Struct(fields) | Kind::Enum(fields) => {
            unique(place, "fields or variants", fields.iter().map(|field| &field.name))?;
            for Field { name, kind } in fields {
                value(kind, &format!("{place}.{name}"), depth + 1, classes)?;
            }
        }
        _ => kind.children().try_for_each(|inner| value(inner, place, depth + 1, classes))?,
    }

    let bits_within = |bits: &u32, range: RangeInclusive<u32>| {
        let (least, most) = (range.start(), range.end());
        require!(range.contains(bits), place, "`bits` must be from {least} to {most}, not {bits}");
        Ok(())
    };
    let length_within = |len: &usize, most: usize| {
        require!(*len <= most, place, "a length of {len} is over the limit of {most}");
        Ok(())
    };
    match kind {
        Kind::Int { min, max } => {
            require!(min <= max, place, "the range {min}..={max} is empty");
            let signed = i64::try_from(*min).is_ok() && i64::try_from(*max).is_ok();
            let unsigned = u64::try_from(*min).is_ok() && u64::try_from(*max).is_ok();
            require!(signed || unsigned, place, "the range {min}..={max} fits neither i64 nor u64");
        }
        Kind::Stepped(steps) => {
            steps.fault().map_or(Ok(()), |fault| Err(SchemaError::new(place, fault)))?;
        }
        Kind::Angle { bits } => bits_within(bits, quantise::ANGLE_BITS)?,
        Kind::Rotation { bits } => bits_within(bits, rotation::BITS)?,
        Kind::Reference { class: Some(name) } => {
            require!(
                classes.contains(name),
                place,
                "refers to {name}, which is not in the schema: add that class"
            );
        }
        Kind::Enum(variants) => {
            require!(!variants.is_empty(), place, "an enum needs at least one variant");
        }
        Kind::Text { max } | Kind::Bytes { max } => length_within(max, CONTENT_BYTES)?,
        Kind::Array(item, len)
        | Kind::List { item, max: len }
        | Kind::Map { key: item, max: len, .. } => {
            length_within(len, COLLECTION_ITEMS)?;
            // Each item must count towards the words of a value, or they would not bound its cost.
            require!(item.fixed_words() != Some(0), place, "its items hold nothing: use a number");
            require!(
                !(matches!(kind, Kind::Map { .. }) && item.has_references()),
                place,
                "a key cannot hold a reference, which is none while its actor is absent: \
                 use a list of structs"
            );
        }
        _ => {}
    }
    let bounded = plainest_words(kind) <= VALUE_WORDS;
    require!(bounded, place, "holds more than {VALUE_WORDS} numbers: shorten its arrays");
    Ok(())
}

/// The most words of a value whose text, bytes, lists and maps are all empty.
pub(super) fn plainest_words(kind: &Kind) -> usize {
    let inner = kind.children().map(plainest_words);
    match kind {
        Kind::Array(item, len) => plainest_words(item).saturating_mul(*len),
        Kind::Struct(_) => inner.fold(0, usize::saturating_add),
        Kind::Enum(_) | Kind::Option(_) => 1 + inner.max().unwrap_or(0),
        _ => 1,
    }
}
