//! C buffers to words and back. Only `BW_TYPE_JSON` goes through JSON.

mod element;
pub mod types;

use bunchwire::schema::{Kind, Net};

use self::element::Element;
use self::types::*;
use crate::bw_status::*;
use crate::error::{Error, Result};

const TYPE_NAMES: [&str; BW_TYPE_JSON as usize] = [
    "BOOL", "U8", "I8", "U16", "I16", "U32", "I32", "U64", "I64", "F32", "F64", "ACTOR", "TEXT",
    "JSON",
];

/// How values of one kind lie in a buffer of one C type.
pub struct Layout<'a> {
    kind: &'a Kind,
    form: Form<'a>,
}

enum Form<'a> {
    /// Always `count` elements.
    Fixed {
        element: Element,
        count: usize,
    },
    /// A list or an option: at most `max` items, each of `count` elements.
    Items {
        element: Element,
        count: usize,
        item: &'a Kind,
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

impl<'a> Layout<'a> {
    pub fn for_reading(kind: &'a Kind, r#type: bw_type) -> Result<Self> {
        Self::new(kind, r#type, true)
    }

    pub fn for_writing(kind: &'a Kind, r#type: bw_type) -> Result<Self> {
        Self::new(kind, r#type, false)
    }

    fn new(whole: &'a Kind, r#type: bw_type, is_read: bool) -> Result<Self> {
        let kind = unwrapped(whole);
        let form = match (r#type, kind) {
            (BW_TYPE_JSON, _) => return Ok(Self { kind: whole, form: Form::Json }),
            (BW_TYPE_TEXT, &Kind::Text { max }) => Some(Form::Text { max }),
            (BW_TYPE_U8, &Kind::Bytes { max }) => Some(Form::Bytes { max }),
            _ => Element::of(r#type).and_then(|element| match items(kind) {
                Some((item, max)) => {
                    let count = element.count_in(item, is_read).filter(|&count| count > 0)?;
                    Some(Form::Items { element, count, item, max })
                }
                None => Some(Form::Fixed { element, count: element.count_in(kind, is_read)? }),
            }),
        };
        Ok(Self { kind, form: form.ok_or_else(|| unsuited(kind, r#type))? })
    }

    /// The bytes of one element.
    #[inline]
    pub fn element_size(&self) -> usize {
        match self.form {
            Form::Fixed { element, .. } | Form::Items { element, .. } => element.size(),
            _ => 1,
        }
    }

    /// Whether a NUL follows what is read.
    pub fn is_text(&self) -> bool {
        matches!(self.form, Form::Text { .. } | Form::Json)
    }

    /// Checks that a value can be `given` elements long, before any of them is looked at.
    pub fn check_count(&self, given: usize) -> Result {
        match self.form {
            Form::Fixed { count, .. } if given != count => {
                Err(BW_ERROR_TYPE.because(format_args!("its count is {count}, not {given}")))
            }
            Form::Items { count, .. } if !given.is_multiple_of(count) => Err(BW_ERROR_TYPE
                .because(format_args!("its count is a multiple of {count}, and {given} is not"))),
            Form::Items { count, max, .. } if given / count > max => {
                Err(too_many(given / count, max))
            }
            Form::Bytes { max } | Form::Text { max } if given > max => Err(too_many(given, max)),
            _ => Ok(()),
        }
    }

    /// Checks that every value is `count` elements long, as the bulk functions need.
    pub fn check_fixed(&self, count: usize) -> Result {
        match self.form {
            Form::Fixed { .. } => self.check_count(count),
            _ => Err(BW_ERROR_TYPE.because("its size varies, so it goes one actor at a time")),
        }
    }

    /// Appends the words of `bytes`, whose count has been checked.
    #[inline]
    pub fn push(&self, mut bytes: &[u8], out: &mut Vec<u64>) -> Result {
        match self.form {
            Form::Fixed { element, .. } => element.push(self.kind, &mut bytes, out),
            _ => self.push_varying(bytes, out),
        }
    }

    /// The same for many values. Floats, which are most of what moves, are gathered in `floats` and
    /// then quantised in one tight loop.
    pub fn push_all<'b>(
        &self,
        mut values: impl Iterator<Item = &'b [u8]>,
        floats: &mut Vec<f32>,
        out: &mut Vec<u64>,
    ) -> Result {
        let lane = if let Kind::Array(item, _) = self.kind { item } else { self.kind };
        let (Form::Fixed { element: Element::F32, .. }, Kind::Stepped(_) | Kind::Angle { .. }) =
            (&self.form, lane)
        else {
            return values.try_for_each(|value| self.push(value, out));
        };
        floats.clear();
        values
            .flat_map(|value| value.as_chunks().0)
            .for_each(|it| floats.push(f32::from_ne_bytes(*it)));
        f32::write_each(floats, lane, out);
        Ok(())
    }

    fn push_varying(&self, mut bytes: &[u8], out: &mut Vec<u64>) -> Result {
        let start = out.len();
        match self.form {
            Form::Items { element, count, item, .. } => {
                let items = bytes.len() / element.size() / count;
                out.push(items as u64);
                (0..items).try_for_each(|_| element.push(item, &mut bytes, out))?;
            }
            Form::Json => {
                let json = serde_json::from_slice(bytes)
                    .map_err(|error| BW_ERROR_INVALID.because(format_args!("not JSON: {error}")))?;
                self.kind.from_json(&json, out)?;
            }
            Form::Text { .. } => {
                let text = String::from_utf8(bytes.to_vec()).map_err(|error| {
                    BW_ERROR_INVALID.because(format_args!("not UTF-8: {error}"))
                })?;
                text.write(self.kind, out);
            }
            _ => bytes.to_vec().write(self.kind, out),
        }
        self.kind.check(&out[start..])?;
        Ok(())
    }

    /// Appends the bytes of the value at the front of `words`.
    #[inline]
    pub fn take(&self, mut words: &[u64], out: &mut Vec<u8>) {
        let (kind, words) = (self.kind, &mut words);
        match self.form {
            Form::Fixed { element, .. } => element.take(kind, words, out),
            Form::Items { element, item, .. } => {
                (0..next_word(words)).for_each(|_| element.take(item, words, out));
            }
            Form::Bytes { .. } => out.append(&mut Vec::read(kind, words)),
            Form::Text { .. } => out.extend(String::read(kind, words).into_bytes()),
            Form::Json => out.extend(kind.to_json(words).to_string().into_bytes()),
        }
    }
}

/// A struct with one field has that field's words.
fn unwrapped(kind: &Kind) -> &Kind {
    match kind {
        Kind::Struct(fields) if fields.len() == 1 => unwrapped(&fields[0].kind),
        _ => kind,
    }
}

/// An option has the words of a list of at most one.
fn items(kind: &Kind) -> Option<(&Kind, usize)> {
    match kind {
        Kind::List { item, max } => Some((item, *max)),
        Kind::Option(item) => Some((item, 1)),
        _ => None,
    }
}

#[inline]
fn next_word(words: &mut &[u64]) -> u64 {
    *words.split_off_first().expect("the words hold a whole value")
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
