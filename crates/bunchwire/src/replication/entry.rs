//! An entry: the fixed-size state of one actor, as spawns, updates and state bunches carry it.
//!
//! ```text
//! whole u1 · [owned u1 · autonomous u1 · attached u1 · [NetGUID]] · for each property: sent u1 · [value]
//! ```
//!
//! It has no length: its layout follows from its class and its own bits. A class with more than
//! eight fixed-size properties puts one more bit before each group of eight.
//!
//! Unless the entry is whole, a moving value is a width and that many low bits of each lane: enough
//! to reach the new value from any that the client may hold (W-LSB, RFC 3095).

use super::layout::ClassLayout;
use crate::bitset::ones;
use crate::limits;
use crate::schema::{ActorId, Class, MotionLanes};
use crate::wire::{BitReader, BitWriter, Malformed, Result, expand, low_mask, width_of};

/// The baseline of a client that is not known to have anything. Real frames start at 1.
pub(super) const NO_BASELINE: u64 = 0;

/// How an actor stands to one connection. Only whole entries carry it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Standing {
    pub owned: bool,
    pub autonomous: bool,
    pub attached_to: Option<ActorId>,
}

/// An actor's committed fixed-size state on the server.
pub(super) struct Source<'a> {
    pub class: &'a Class,
    pub layout: &'a ClassLayout,
    pub row: &'a [u64],
    /// By property, the frame of its last change.
    pub changed_at: &'a [u64],
    pub history: Option<&'a [u64]>,
}

impl Source<'_> {
    /// Writes every property in `visible`, with absolute values.
    pub fn write_whole(&self, visible: u64, standing: Standing, out: &mut BitWriter) {
        out.write(1 | u64::from(standing.owned) << 1 | u64::from(standing.autonomous) << 2, 3);
        write_optional_guid(standing.attached_to, out);
        self.write_properties(visible, NO_BASELINE, out);
    }

    /// Writes the properties in `visible` that changed after frame `baseline`. The bits depend on
    /// nothing else, so they give away nothing about other properties.
    #[inline]
    pub fn write_changes(&self, visible: u64, baseline: u64, out: &mut BitWriter) {
        out.write_bit(false);
        self.write_properties(visible & self.changed_since(baseline), baseline, out);
    }

    #[inline]
    pub fn changed_since(&self, frame: u64) -> u64 {
        self.changed_at.iter().rfold(0, |mask, &changed| mask << 1 | u64::from(changed > frame))
    }

    #[inline]
    fn write_properties(&self, sent: u64, baseline: u64, out: &mut BitWriter) {
        for &group in &self.layout.groups {
            if self.layout.groups.len() > 1 {
                out.write_bit(sent & group != 0);
                if sent & group == 0 {
                    continue;
                }
            }
            for index in ones(group) {
                out.write_bit(sent >> index & 1 == 1);
                if sent >> index & 1 == 1 {
                    self.write_value(index, baseline, out);
                }
            }
        }
    }

    #[inline]
    fn write_value(&self, index: usize, baseline: u64, out: &mut BitWriter) {
        let field = &self.layout.fields[index];
        let mut value = &self.row[field.words.clone()];
        let Some(lanes) = field.motion else {
            return self.class.properties[index].kind.encode(&mut value, out);
        };
        let mut width = lanes.bits;
        if baseline != NO_BASELINE {
            width = self.history.map_or(width, |history| {
                width_since(&history[field.history..], lanes, value, baseline)
            });
            out.write(width.into(), width_of(lanes.bits.into()));
        }
        value.iter().for_each(|&lane| out.write(lane, width));
    }
}

/// Adds the value that `frame` replaced to a property's history: a count, and then a ring of frames and values.
#[inline]
pub(super) fn remember(history: &mut [u64], frame: u64, replaced: &[u64]) {
    let at = 1 + history[0] as usize % limits::MOTION_HISTORY * (1 + replaced.len());
    history[0] += 1;
    history[at] = frame;
    copy_words(&mut history[at + 1..], replaced);
}

/// Copies a few words, for which a call to `memcpy` would cost more than the copy.
#[inline]
pub(super) fn copy_words(to: &mut [u64], from: &[u64]) {
    match (to, from) {
        ([a, ..], &[x]) => *a = x,
        ([a, b, ..], &[x, y]) => (*a, *b) = (x, y),
        ([a, b, c, ..], &[x, y, z]) => (*a, *b, *c) = (x, y, z),
        (to, from) => to[..from.len()].copy_from_slice(from),
    }
}

/// Stores `value` in a property's place in a row, padded with zeros.
#[inline]
pub(super) fn store(place: &mut [u64], value: &[u64]) {
    copy_words(place, value);
    if place.len() > value.len() {
        place[value.len()..].fill(0);
    }
}

/// Whether a property's place holds `value`. Values delimit themselves, so the padding need not be compared.
#[inline]
pub(super) fn holds(place: &[u64], value: &[u64]) -> bool {
    place.iter().zip(value).all(|(old, new)| old == new)
}

/// The low bits that tell `value` apart from the neighbours of every value replaced after `baseline`.
#[inline]
fn width_since(history: &[u64], lanes: MotionLanes, value: &[u64], baseline: u64) -> u32 {
    let (count, spare) = (history[0] as usize, 64 - lanes.bits.max(1));
    let mut spread = 0;
    for age in 0..count {
        if age == limits::MOTION_HISTORY {
            return lanes.bits;
        }
        let past = &history[1 + (count - 1 - age) % limits::MOTION_HISTORY * (1 + lanes.count)..];
        if past[0] <= baseline {
            break;
        }
        for (new, old) in value.iter().zip(&past[1..]) {
            let difference = (new.wrapping_sub(*old) << spare) as i64 >> spare;
            spread |= difference ^ (difference >> 63);
        }
    }
    (width_of(spread as u64) + 1).min(lanes.bits)
}

/// A decoded entry. One is reused for all of a client's actors.
#[derive(Default)]
pub(super) struct Entry {
    pub standing: Option<Standing>,
    /// Each property that was sent, and where its words end.
    properties: Vec<(usize, usize)>,
    words: Vec<u64>,
}

impl Entry {
    /// Decodes an entry for an actor whose fixed-size words are now `row`.
    #[inline]
    pub fn read(
        &mut self,
        class: &Class,
        layout: &ClassLayout,
        row: &[u64],
        bits: &mut BitReader<'_>,
    ) -> Result<()> {
        self.properties.clear();
        self.words.clear();
        self.standing = None;
        if bits.read_bit()? {
            let (owned, autonomous) = (bits.read_bit()?, bits.read_bit()?);
            self.standing =
                Some(Standing { owned, autonomous, attached_to: read_optional_guid(bits)? });
        }
        for &group in &layout.groups {
            if layout.groups.len() > 1 && !bits.read_bit()? {
                continue;
            }
            for index in ones(group) {
                if bits.read_bit()? {
                    let field = &layout.fields[index];
                    match field.motion {
                        Some(lanes) => self.read_motion(lanes, &row[field.words.clone()], bits)?,
                        None => class.properties[index].kind.decode(bits, &mut self.words)?,
                    }
                    self.properties.push((index, self.words.len()));
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn read_motion(
        &mut self,
        lanes: MotionLanes,
        held: &[u64],
        bits: &mut BitReader<'_>,
    ) -> Result<()> {
        let width = if self.standing.is_some() {
            lanes.bits
        } else {
            bits.read(width_of(lanes.bits.into()))? as u32
        };
        if width > lanes.bits {
            return Err(Malformed("more low bits than the value has"));
        }
        for &near in held {
            let low = bits.read(width)?;
            let lane =
                if width == 0 { near } else { expand(low, width, near) & low_mask(lanes.bits) };
            if lane > lanes.max {
                return Err(Malformed("a value is out of its range"));
            }
            self.words.push(lane);
        }
        Ok(())
    }

    /// The properties that were sent, with their words.
    #[inline]
    pub fn values(&self) -> impl Iterator<Item = (usize, &[u64])> {
        let mut start = 0;
        self.properties
            .iter()
            .map(move |&(index, end)| (index, &self.words[std::mem::replace(&mut start, end)..end]))
    }
}

pub(super) fn write_optional_guid(actor: Option<ActorId>, out: &mut BitWriter) {
    out.write_bit(actor.is_some());
    if let Some(actor) = actor {
        out.write_packed(actor.guid());
    }
}

pub(super) fn read_optional_guid(bits: &mut BitReader<'_>) -> Result<Option<ActorId>> {
    bits.read_bit()?.then(|| read_guid(bits)).transpose()
}

pub(super) fn read_guid(bits: &mut BitReader<'_>) -> Result<ActorId> {
    ActorId::from_guid(bits.read_packed()?).ok_or(Malformed("a null NetGUID"))
}
