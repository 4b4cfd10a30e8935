//! Walking and building the words of a value.
//!
//! Words are canonical, so two values are equal exactly when their words are. A rotation that is read and written
//! again keeps its word. Decoding refuses bits that would give any other words, so nothing after it can fail.

use super::{Kind, rotation};

/// Takes the word at the front.
#[inline]
pub fn next(words: &mut &[u64]) -> u64 {
    *words.split_off_first().expect("the words hold a whole value")
}

/// Takes the value of `kind` at the front.
#[inline]
pub fn take<'a>(kind: &Kind, words: &mut &'a [u64]) -> &'a [u64] {
    let value;
    (value, *words) = words.split_at(kind.span(words));
    value
}

/// Appends text or bytes.
pub fn push_bytes(bytes: &[u8], out: &mut Vec<u64>) {
    let (whole, rest) = bytes.as_chunks();
    out.push(bytes.len() as u64);
    out.extend(whole.iter().map(|chunk| u64::from_le_bytes(*chunk)));
    if !rest.is_empty() {
        out.push(rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)));
    }
}

/// Takes the text or bytes at the front.
pub fn take_bytes(words: &mut &[u64]) -> Vec<u8> {
    let len = next(words) as usize;
    let packed;
    (packed, *words) = words.split_at(len.div_ceil(8));
    let mut bytes =
        packed.iter().map(|word| word.to_le_bytes()).collect::<Vec<_>>().into_flattened();
    bytes.truncate(len);
    bytes
}

/// Takes the text at the front.
pub fn take_text(words: &mut &[u64]) -> String {
    String::from_utf8(take_bytes(words)).expect("the words of text are UTF-8")
}

/// Appends a map, given `count` entries in any order, and returns how many it kept. Of entries
/// with one key it keeps the least, so that the order they came in makes no difference.
pub fn push_map(
    (key, value): (&Kind, &Kind),
    count: usize,
    mut unsorted: &[u64],
    out: &mut Vec<u64>,
) -> usize {
    let mut entries: Vec<_> =
        (0..count).map(|_| (take(key, &mut unsorted), take(value, &mut unsorted))).collect();
    entries.sort_unstable();
    entries.dedup_by_key(|(key, _)| *key);
    out.push(entries.len() as u64);
    for (key, value) in &entries {
        out.extend_from_slice(key);
        out.extend_from_slice(value);
    }
    entries.len()
}

impl Kind {
    /// The number of words that the value at the front of `words` takes.
    #[inline]
    pub(crate) fn span(&self, words: &[u64]) -> usize {
        match self {
            _ if self.is_scalar() => 1,
            Self::Array(item, len) if item.is_scalar() => *len,
            Self::List { item, .. } if item.is_scalar() => 1 + words[0] as usize,
            Self::Text { .. } | Self::Bytes { .. } => 1 + (words[0] as usize).div_ceil(8),
            _ => self.nested_span(words),
        }
    }

    fn nested_span(&self, words: &[u64]) -> usize {
        let (mut at, parts) = self.parts(words);
        for part in parts {
            at += part.span(&words[at..]);
        }
        at
    }

    /// Whether every value is one word, with nothing inside.
    #[inline]
    pub(super) fn is_scalar(&self) -> bool {
        matches!(
            self,
            Self::Bool
                | Self::Int { .. }
                | Self::F32
                | Self::F64
                | Self::Stepped(_)
                | Self::Angle { .. }
                | Self::Rotation { .. }
                | Self::Reference { .. }
        )
    }

    /// Takes apart the value at the front of `words`: the number of words that are its own, and
    /// the kind of each value that follows them inside it.
    pub(in crate::schema) fn parts<'a>(
        &'a self,
        words: &[u64],
    ) -> (usize, impl Iterator<Item = &'a Kind> + use<'a>) {
        let first = words.first().map_or(0, |&word| word as usize);
        let (own, count) = match self {
            Self::Array(_, len) => (0, *len),
            Self::Struct(fields) => (0, fields.len()),
            Self::Enum(_) => (1, 1),
            Self::Option(_) | Self::List { .. } => (1, first),
            Self::Map { .. } => (1, 2 * first),
            Self::Text { .. } | Self::Bytes { .. } => (1 + first.div_ceil(8), 0),
            _ => (1, 0),
        };
        // Chosen here, or the optimiser hoists an enum's bounds check out of the caller's loop and runs
        // it on the padding of other kinds, which valgrind reports.
        let each = match self {
            Self::Enum(variants) => &variants[first].kind,
            Self::Array(item, _) | Self::Option(item) | Self::List { item, .. } => item,
            _ => self,
        };
        let part = move |index: usize| match self {
            Self::Struct(fields) => &fields[index].kind,
            Self::Map { key, value, .. } => [&**key, value][index % 2],
            _ => each,
        };
        (own, (0..count).map(part))
    }

    /// Appends the plainest value: as near to zero as the range allows, empty, none, the first
    /// variant, or no rotation.
    pub(crate) fn push_default(&self, out: &mut Vec<u64>) {
        match self {
            Self::Int { min, max } => out.push((0.clamp(*min, *max) - min) as u64),
            Self::Stepped(_) => out.push(self.float_word(0.0)),
            Self::Rotation { bits } => out.push(rotation::word(rotation::IDENTITY, *bits)),
            _ => {
                let (own, parts) = self.parts(&[0]);
                out.resize(out.len() + own, 0);
                parts.for_each(|part| part.push_default(out));
            }
        }
    }

    pub(crate) fn default_words(&self) -> Vec<u64> {
        let mut words = Vec::new();
        self.push_default(&mut words);
        words
    }

    /// Calls `visit` with each reference that is set, in the value at the front of `words`.
    pub(crate) fn visit_references(&self, words: &mut [u64], visit: &mut dyn FnMut(&mut u64)) {
        if self.has_references() {
            self.visit_and_span(words, visit);
        }
    }

    #[inline]
    fn visit_and_span(&self, words: &mut [u64], visit: &mut dyn FnMut(&mut u64)) -> usize {
        if matches!(self, Self::Reference { .. }) && words[0] != 0 {
            visit(&mut words[0]);
        }
        match self {
            _ if self.is_scalar() => 1,
            Self::Option(_) if words[0] == 0 => 1,
            _ => self.visit_parts(words, visit),
        }
    }

    fn visit_parts(&self, words: &mut [u64], visit: &mut dyn FnMut(&mut u64)) -> usize {
        let (own, parts) = self.parts(words);
        parts.fold(own, |at, part| at + part.visit_and_span(&mut words[at..], visit))
    }

    /// The point that a position's words stand for. One with two coordinates has a `z` of zero.
    #[inline]
    pub(crate) fn position(&self, words: &[u64]) -> [f32; 3] {
        let Some((coordinate, len)) = self.coordinates() else { self.mismatch("a position") };
        let along = |axis: usize| coordinate.f32_value(words[axis]);
        [along(0), along(1), if len == 3 { along(2) } else { 0.0 }]
    }

    /// The same with all its digits, which an `f32` lacks far from the origin.
    pub(crate) fn point(&self, words: &[u64]) -> [f64; 3] {
        let Some((coordinate, len)) = self.coordinates() else { self.mismatch("a position") };
        std::array::from_fn(|axis| if axis < len { coordinate.f64_value(words[axis]) } else { 0.0 })
    }

    /// A position with as many coordinates, which holds any value as it is.
    pub(crate) fn unquantised(&self) -> Self {
        let Some((_, len)) = self.coordinates() else { self.mismatch("a position") };
        Self::Array(Box::new(Self::F64), len)
    }
}
