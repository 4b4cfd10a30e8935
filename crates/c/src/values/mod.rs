//! C buffers to values and back. Only `BW_TYPE_JSON` goes through JSON.

mod element;
pub mod types;

use bunchwire::schema::{Kind, ValueError, ValueWriter};
use bunchwire::{ToValue, Value};

use self::element::Element;
use self::types::*;
use crate::bw_status::*;
use crate::error::{Error, Result};

const TYPE_NAMES: [&str; BW_TYPE_JSON as usize] = [
    "BOOL", "U8", "I8", "U16", "I16", "U32", "I32", "U64", "I64", "F32", "F64", "ACTOR", "TEXT",
    "JSON",
];

/// How values of one kind lie in a buffer of one C type.
#[derive(Clone, Copy)]
pub enum Layout {
    /// Always `count` elements.
    Fixed {
        element: Element,
        count: usize,
    },
    /// A list or an option: at most `max` items, each of `count` elements.
    Items {
        element: Element,
        count: usize,
        max: usize,
    },
    Bytes {
        max: usize,
    },
    Text {
        max: usize,
    },
    Json,
}

impl Layout {
    pub fn for_reading(kind: &Kind, r#type: bw_type) -> Result<Self> {
        Self::new(kind, r#type, true)
    }

    pub fn for_writing(kind: &Kind, r#type: bw_type) -> Result<Self> {
        Self::new(kind, r#type, false)
    }

    fn new(whole: &Kind, r#type: bw_type, is_read: bool) -> Result<Self> {
        let kind = unwrapped(whole);
        let layout = match (r#type, kind) {
            (BW_TYPE_JSON, _) => Some(Self::Json),
            (BW_TYPE_TEXT, &Kind::Text { max }) => Some(Self::Text { max }),
            (BW_TYPE_U8, &Kind::Bytes { max }) => Some(Self::Bytes { max }),
            _ => Element::of(r#type).and_then(|element| match items(kind) {
                Some((item, max)) => {
                    let count = element.count_in(item, is_read).filter(|&count| count > 0)?;
                    Some(Self::Items { element, count, max })
                }
                None => Some(Self::Fixed { element, count: element.count_in(kind, is_read)? }),
            }),
        };
        layout.ok_or_else(|| unsuited(kind, r#type))
    }

    /// The bytes of one element.
    #[inline]
    pub fn element_size(&self) -> usize {
        match *self {
            Self::Fixed { element, .. } | Self::Items { element, .. } => element.size(),
            _ => 1,
        }
    }

    /// Whether a NUL follows what is read.
    pub fn is_text(&self) -> bool {
        matches!(self, Self::Text { .. } | Self::Json)
    }

    /// Checks that a value can be `given` elements long, before any of them is looked at.
    pub fn check_count(&self, given: usize) -> Result {
        match *self {
            Self::Fixed { count, .. } if given != count => {
                Err(BW_ERROR_TYPE.because(format_args!("its count is {count}, not {given}")))
            }
            Self::Items { count, .. } if !given.is_multiple_of(count) => Err(BW_ERROR_TYPE
                .because(format_args!("its count is a multiple of {count}, and {given} is not"))),
            Self::Items { count, max, .. } if given / count > max => {
                Err(too_many(given / count, max))
            }
            Self::Bytes { max } | Self::Text { max } if given > max => Err(too_many(given, max)),
            _ => Ok(()),
        }
    }

    /// Checks that every value is `count` elements long, as the bulk functions need.
    pub fn check_fixed(&self, count: usize) -> Result {
        match *self {
            Self::Fixed { .. } => self.check_count(count),
            _ => Err(BW_ERROR_TYPE.because("its size varies, so it goes one actor at a time")),
        }
    }

    /// Appends the bytes of a value.
    #[inline]
    pub fn read(self, value: &Value<'_>, out: &mut Vec<u8>) {
        match self {
            Self::Fixed { element, .. } | Self::Items { element, .. } => element.read(value, out),
            Self::Json => out.extend(value.to_json().to_string().into_bytes()),
            Self::Bytes { .. } | Self::Text { .. } => {
                match value.to_bytes().or_else(|| Some(value.to_text()?.into())) {
                    Some(bytes) => out.extend(bytes),
                    None => value.parts().for_each(|field| self.read(&field, out)),
                }
            }
        }
    }
}

/// A caller's elements, whose count has been checked.
pub struct Given<'a>(pub Layout, pub &'a [u8]);

impl ToValue for Given<'_> {
    #[inline]
    fn write_value(&self, writer: ValueWriter<'_>) -> std::result::Result<(), ValueError> {
        let &Self(layout, mut bytes) = self;
        let not = |what: &str, error: &dyn std::fmt::Display| {
            ValueError::new(format!("not {what}: {error}"))
        };
        match layout {
            Layout::Fixed { element, .. } => element.write(&mut bytes, writer),
            Layout::Json => {
                writer.json(&serde_json::from_slice(bytes).map_err(|it| not("JSON", &it))?)
            }
            _ if matches!(writer.kind(), Kind::Struct(_)) => {
                writer.parts(1, |_, field| self.write_value(field))
            }
            Layout::Items { element, count, .. } => writer
                .parts(bytes.len() / element.size() / count, |_, item| {
                    element.write(&mut bytes, item)
                }),
            Layout::Text { .. } => {
                writer.text(str::from_utf8(bytes).map_err(|it| not("UTF-8", &it))?)
            }
            Layout::Bytes { .. } => writer.bytes(bytes),
        }
    }
}

/// A struct with one field lies as that field does.
pub fn unwrapped(kind: &Kind) -> &Kind {
    match kind {
        Kind::Struct(fields) if fields.len() == 1 => unwrapped(&fields[0].kind),
        _ => kind,
    }
}

/// An option lies as a list of at most one.
fn items(kind: &Kind) -> Option<(&Kind, usize)> {
    match kind {
        Kind::List { item, max } => Some((item, *max)),
        Kind::Option(item) => Some((item, 1)),
        _ => None,
    }
}

fn too_many(given: usize, max: usize) -> Error {
    BW_ERROR_INVALID.because(format_args!("its length is {given}, and the most allowed is {max}"))
}

fn unsuited(kind: &Kind, given: bw_type) -> Error {
    let name = |r#type: bw_type| match TYPE_NAMES.get(r#type.wrapping_sub(1) as usize) {
        Some(name) => format!("BW_TYPE_{name}"),
        None => format!("the unknown type {type}"),
    };
    let advised = match kind {
        Kind::Text { .. } => BW_TYPE_TEXT,
        Kind::Bytes { .. } => BW_TYPE_U8,
        _ => {
            Element::advised_for(items(kind).map_or(kind, |(item, _)| item)).unwrap_or(BW_TYPE_JSON)
        }
    };
    BW_ERROR_TYPE.because(format_args!("{} does not suit it: use {}", name(given), name(advised)))
}
