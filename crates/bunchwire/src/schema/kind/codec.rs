//! Words to bits and back. Decoding is where remote input is checked: it yields valid words only.

use super::quantise::{f32_word, f64_word};
use super::words::{next, take_bytes};
use super::{Kind, rotation};
use crate::limits::VALUE_WORDS;
use crate::schema::ValueError;
use crate::wire::{BitReader, BitWriter, Malformed, Result, width_of};

const OUT_OF_RANGE: Malformed = Malformed("value out of range");
pub(super) const TOO_LONG: Malformed = Malformed("value longer than its limit");
pub(super) const UNSORTED: Malformed = Malformed("map keys out of order");

impl Kind {
    /// Writes the value at the front of `words`, and steps over it.
    #[inline]
    pub(crate) fn encode(&self, words: &mut &[u64], out: &mut BitWriter) {
        match self.plain_run() {
            Some((count, greatest)) => {
                (0..count).for_each(|_| out.write(next(words), width_of(greatest)));
            }
            None => self.encode_nested(words, out),
        }
    }

    /// The count and greatest word, if this is only bounded words: most of what a game sends.
    #[inline]
    pub(crate) fn plain_run(&self) -> Option<(usize, u64)> {
        match self {
            Self::Array(item, len) => Some((*len, item.greatest_word()?)),
            _ => Some((1, self.greatest_word()?)),
        }
    }

    fn encode_nested(&self, words: &mut &[u64], out: &mut BitWriter) {
        let (_, parts) = self.parts(words);
        match self {
            Self::Array(..) | Self::Struct(_) => {}
            Self::Reference { .. } => out.write_packed(next(words)),
            Self::List { .. } | Self::Map { .. } => out.write_gamma(next(words) as u32),
            Self::Text { .. } | Self::Bytes { .. } => {
                let len = next(words) as usize;
                out.write_gamma(len as u32);
                bits_of_each_word(len).for_each(|count| out.write(next(words), count));
            }
            _ => out.write(next(words), self.word_bits()),
        }
        parts.for_each(|part| part.encode(words, out));
    }

    /// Reads one value and appends its words. After an error, `out` is as it was.
    #[inline]
    pub(crate) fn decode(&self, bits: &mut BitReader<'_>, out: &mut Vec<u64>) -> Result<()> {
        let start = out.len();
        self.decode_within(start + VALUE_WORDS, bits, out).inspect_err(|_| out.truncate(start))
    }

    /// Reads a value or a part of one, failing once `out` is longer than `limit`.
    #[inline(always)]
    pub(super) fn decode_within(
        &self,
        limit: usize,
        bits: &mut BitReader<'_>,
        out: &mut Vec<u64>,
    ) -> Result<()> {
        if let Some((count, greatest)) = self.plain_run() {
            for _ in 0..count {
                let word = bits.read(width_of(greatest))?;
                if word > greatest {
                    return Err(OUT_OF_RANGE);
                }
                out.push(word);
            }
        } else {
            self.decode_nested(limit, bits, out)?;
        }
        if out.len() > limit { Err(TOO_LONG) } else { Ok(()) }
    }

    fn decode_nested(
        &self,
        limit: usize,
        bits: &mut BitReader<'_>,
        out: &mut Vec<u64>,
    ) -> Result<()> {
        let start = out.len();
        match self {
            Self::Struct(fields) => {
                return fields
                    .iter()
                    .try_for_each(|field| field.kind.decode_within(limit, bits, out));
            }
            Self::Array(..) => {}
            Self::Reference { .. } => out.push(bits.read_packed()?),
            Self::List { max, .. } => _ = decode_length(*max, bits, out)?,
            Self::Text { max } | Self::Bytes { max } => {
                for count in bits_of_each_word(decode_length(*max, bits, out)?) {
                    out.push(bits.read(count)?);
                }
                if matches!(self, Self::Text { .. }) && !is_utf8(&out[start..]) {
                    return Err(Malformed("text is not UTF-8"));
                }
            }
            Self::Map { key, value, max } => {
                let mut previous = None;
                for _ in 0..decode_length(*max, bits, out)? {
                    let at = out.len();
                    key.decode_within(limit, bits, out)?;
                    if previous.replace(at..out.len()).is_some_and(|key| out[key] >= out[at..]) {
                        return Err(UNSORTED);
                    }
                    value.decode_within(limit, bits, out)?;
                }
                return Ok(());
            }
            _ => {
                let word = bits.read(self.word_bits())?;
                if !self.admits(word) {
                    return Err(OUT_OF_RANGE);
                }
                out.push(word);
            }
        }
        self.parts(&out[start..]).1.try_for_each(|part| part.decode_within(limit, bits, out))
    }

    /// Whether a float, rotation or tag of the right width is one that a sender could have made.
    fn admits(&self, word: u64) -> bool {
        match self {
            Self::F32 => f32_word(f32::from_bits(word as u32)) == word,
            Self::F64 => f64_word(f64::from_bits(word)) == word,
            Self::Rotation { bits } => rotation::is_valid(word, *bits),
            Self::Enum(variants) => word < variants.len() as u64,
            _ => true,
        }
    }

    /// The bits that the value at the front of `words` takes on the wire, or which limit it is
    /// over. A value that passes is one that the other end accepts.
    pub(crate) fn check(&self, words: &[u64]) -> std::result::Result<usize, ValueError> {
        let mut rest = words;
        let bits = self.measure(&mut rest)?;
        match words.len() - rest.len() {
            ..=VALUE_WORDS => Ok(bits),
            span => Err(ValueError::new(format!(
                "holds {span} numbers in all, and the most for one value is {VALUE_WORDS}"
            ))),
        }
    }

    fn measure(&self, words: &mut &[u64]) -> std::result::Result<usize, ValueError> {
        let (own, parts) = self.parts(words);
        let first = words.first().copied().unwrap_or(0);
        let length = |max: usize, unit: &str| match first as usize {
            len if len <= max => Ok(2 * (len + 1).ilog2() as usize + 1),
            len => Err(ValueError::too_long(len, max, unit)),
        };
        let mut bits = match self {
            Self::Reference { .. } => 8 * width_of(first | 1).div_ceil(7) as usize,
            Self::Text { max } | Self::Bytes { max } => length(*max, "bytes")? + 8 * first as usize,
            Self::List { max, .. } | Self::Map { max, .. } => length(*max, "items")?,
            _ => self.word_bits() as usize,
        };
        *words = &words[own..];
        for (index, part) in parts.enumerate() {
            bits += part.measure(words).map_err(|error| match self {
                Self::Struct(fields) => error.in_field(&fields[index].name),
                Self::Enum(variants) => error.in_field(&variants[first as usize].name),
                Self::Option(_) => error,
                Self::Map { .. } => error.in_item(index / 2),
                _ => error.in_item(index),
            })?;
        }
        Ok(bits)
    }
}

fn decode_length(max: usize, bits: &mut BitReader<'_>, out: &mut Vec<u64>) -> Result<usize> {
    let len = bits.read_gamma()? as usize;
    if len > max {
        return Err(TOO_LONG);
    }
    out.push(len as u64);
    Ok(len)
}

/// How many bits of each word `len` bytes fill.
fn bits_of_each_word(len: usize) -> impl Iterator<Item = u32> {
    (0..len).step_by(8).map(move |at| 8 * (len - at).min(8) as u32)
}

fn is_utf8(mut words: &[u64]) -> bool {
    str::from_utf8(&take_bytes(&mut words)).is_ok()
}
