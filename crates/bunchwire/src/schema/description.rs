//! A schema as a server describes it to a client of another build: its file, deflated, in Base64.
//!
//! The client then decodes by what a stranger has written, so it first checks what that could cost.

use base64ct::{Base64Unpadded, Encoding};
use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::decompress_to_vec_with_limit;

use super::validate::plainest_words;
use super::{Class, Kind, Schema, SchemaError};
use crate::limits::{CONTENT_BYTES, SCHEMA_BYTES, SCHEMA_CLASSES, SCHEMA_WORDS};

/// Leaves room in one message for the framing.
const PACKED_BYTES: usize = CONTENT_BYTES / 16 * 15;
const DEFLATE_LEVEL: u8 = 6;
/// The steps of decoding that each bit on the wire pays for, and those that a value gets for free.
const STEPS_PER_BIT: i64 = 64;
const FREE_STEPS: i64 = 4096;
/// The words that keeping a property takes, besides its value.
const PROPERTY_WORDS: usize = 8;

impl Schema {
    /// Fails if no client would accept it.
    pub(crate) fn describe(&self) -> Result<String, SchemaError> {
        let text = self.to_checked_json()?;
        let packed = pack(&text);
        if packed.len() > PACKED_BYTES {
            return Err(too_large(format!("{PACKED_BYTES} bytes once packed")));
        }
        Ok(packed)
    }

    /// Its file, if [`Self::from_remote_json`] would accept that.
    pub(crate) fn to_checked_json(&self) -> Result<String, SchemaError> {
        let placed = self.levels().iter().flat_map(|level| level.placed());
        check_cost(self.classes(), placed.map(|actor| actor.class))?;
        let text = Some(self.to_compact_json()).filter(|text| text.len() <= SCHEMA_BYTES);
        text.ok_or_else(|| too_large(format!("{SCHEMA_BYTES} bytes")))
    }

    pub(crate) fn from_remote_json(text: &str) -> Result<Self, SchemaError> {
        Self::read_json(text)?.build_checked(check_cost)
    }

    /// Reads what [`Self::describe`] has made, which is remote input.
    pub(crate) fn from_description(packed: &str) -> Result<Self, SchemaError> {
        let bytes = Base64Unpadded::decode_vec(packed).ok();
        let bytes = bytes.and_then(|it| decompress_to_vec_with_limit(&it, SCHEMA_BYTES).ok());
        let text = bytes.and_then(|bytes| String::from_utf8(bytes).ok());
        let text =
            text.ok_or_else(|| SchemaError::new("the schema", "it is damaged or too large"))?;
        Self::from_remote_json(&text)
    }
}

impl Class {
    /// The words that a copy takes before its text, bytes, lists and maps have anything in them.
    pub(crate) fn plainest_words(&self) -> usize {
        self.properties.iter().map(|it| plainest_words(&it.kind) + PROPERTY_WORDS).sum()
    }
}

pub(crate) fn pack(json: &str) -> String {
    Base64Unpadded::encode_string(&compress_to_vec(json.as_bytes(), DEFLATE_LEVEL))
}

fn too_large(limit: String) -> SchemaError {
    SchemaError::new("the schema", format_args!("it is over the limit of {limit}"))
}

/// `placed` has the class of each level actor.
fn check_cost(classes: &[Class], placed: impl Iterator<Item = usize>) -> Result<(), SchemaError> {
    if classes.len() > SCHEMA_CLASSES {
        return Err(too_large(format!("{SCHEMA_CLASSES} classes")));
    }
    let words = Vec::from_iter(classes.iter().map(Class::plainest_words));
    let all = words.iter().copied().chain(placed.map(|class| words[class]));
    if all.fold(0, usize::saturating_add) > SCHEMA_WORDS {
        return Err(too_large(format!("{SCHEMA_WORDS} numbers in its classes and level actors")));
    }
    for class in classes {
        let properties = class.properties.iter().map(|it| (&it.name, &it.kind));
        let mut all = properties.chain(class.rpcs.iter().map(|it| (&it.name, &it.args)));
        if let Some((name, _)) = all.find(|(_, kind)| unpaid_steps(kind) > FREE_STEPS) {
            let problem = "holds too many items that take no bits: give it a shorter length";
            return Err(SchemaError::new(format_args!("{}.{name}", class.name), problem));
        }
    }
    Ok(())
}

/// The most steps of decoding a value that its bits do not pay for. Without a bound, a few bytes could
/// stand for millions of items.
fn unpaid_steps(kind: &Kind) -> i64 {
    let inner = kind.children().map(unpaid_steps);
    let (bits, inner) = match kind {
        Kind::Array(item, len) => (0, unpaid_steps(item).saturating_mul(*len as i64)),
        Kind::Struct(_) => (0, inner.fold(0, i64::saturating_add)),
        Kind::List { max, .. } | Kind::Map { max, .. } => {
            (1, inner.fold(0, i64::saturating_add).max(0).saturating_mul(*max as i64))
        }
        Kind::Option(item) => (1, unpaid_steps(item).max(0)),
        Kind::Text { .. } | Kind::Bytes { .. } | Kind::Reference { .. } => (1, 0),
        _ => (kind.word_bits(), inner.max().unwrap_or(0)),
    };
    inner.saturating_add(1 - STEPS_PER_BIT * i64::from(bits))
}
