//! An entry: the fixed-size state of one actor, as spawns, updates and state bunches carry it.
//!
//! ```text
//! whole u1 · [owned u1 · [autonomous u1] · attached u1 · [NetGUID]] · for each property: sent u1 · [value]
//! ```
//!
//! It has no length: its layout follows from its class and its own bits. A class with more than
//! eight fixed-size properties puts one more bit before each group of eight.
//! Unless the entry is whole, a moving value is only its [low bits](super::motion).

use super::layout::{ClassLayout, FieldLayout};
use super::motion::{Baseline, MotionHistory, Past};
use crate::schema::{ActorId, Class};
use crate::wire::{BitReader, BitWriter, Malformed, Packer, Result};

/// An entry skips this many fixed-size properties with one bit, if its class has more.
pub(super) const GROUP: usize = 8;

/// How an actor stands to one connection. Only whole entries carry it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Relations {
    pub owned: bool,
    pub autonomous: bool,
    pub attached_to: Option<ActorId>,
}

/// An actor's committed fixed-size state on the server.
pub(crate) struct Committed<'a> {
    pub class: &'a Class,
    pub layout: &'a ClassLayout,
    pub row: &'a [u64],
    /// By property, the tick of its last change.
    pub changed_at: &'a [u64],
    /// For each moving property, how many steps `history` has been given.
    pub remembered: &'a [u64],
    pub history: Option<&'a MotionHistory>,
}

impl Committed<'_> {
    /// Writes every property in `visible`, with absolute values.
    pub fn write_whole(&self, visible: u64, relations: Relations, out: &mut BitWriter) {
        let Relations { owned, autonomous, .. } = relations;
        let mut out = Packer::new(out);
        out.push(1 | u64::from(owned) << 1, 2);
        out.push((owned && autonomous).into(), owned.into());
        push_optional_guid(relations.attached_to, &mut out);
        self.write_properties(visible, None, &mut out);
    }

    /// Writes the properties in `visible` that have changed since `baseline`. The bits depend on nothing
    /// else, so they give away nothing about other properties.
    #[inline(always)]
    pub fn write_changes(&self, visible: u64, baseline: Baseline, out: &mut BitWriter) {
        let mut out = Packer::new(out);
        out.push_bit(false);
        self.write_properties(visible, Some(baseline), &mut out);
    }

    #[inline]
    pub fn changed_since(&self, tick: u64) -> u64 {
        self.changed_at.iter().rfold(0, |mask, &changed| mask << 1 | u64::from(changed > tick))
    }

    #[inline(always)]
    fn write_properties(&self, visible: u64, baseline: Option<Baseline>, out: &mut Packer<'_>) {
        let is_sent = |field: &FieldLayout| {
            visible & field.bit != 0 && baseline.is_none_or(|it| self.changed_at[field.index] > it.tick)
        };
        let is_grouped = self.layout.fixed_fields.len() > GROUP;
        for group in self.layout.fixed_fields.chunks(GROUP) {
            if is_grouped {
                let is_any_sent = group.iter().any(is_sent);
                out.push_bit(is_any_sent);
                if !is_any_sent {
                    continue;
                }
            }
            for field in group {
                out.push_bit(is_sent(field));
                if is_sent(field) {
                    self.write_value(field, baseline, out);
                }
            }
        }
    }

    #[inline(always)]
    fn write_value(&self, field: &FieldLayout, baseline: Option<Baseline>, out: &mut Packer<'_>) {
        let mut value = &self.row[field.words.clone()];
        match (&field.motion, baseline) {
            (None, _) => self.class.properties[field.index].kind.encode(&mut value, out.writer()),
            (Some(motion), None) => motion.write_whole(value, out),
            (Some(motion), Some(baseline)) => {
                let (count, changed_at) = (self.remembered[motion.rank], self.changed_at[field.index]);
                let past = Past { history: self.history, ring: motion.rank, count, changed_at };
                motion.write_change(value, past, baseline, out);
            }
        }
    }
}

/// Copies a few words, for which a call to `memcpy` would cost more than the copy.
#[inline]
fn copy_words(to: &mut [u64], from: &[u64]) {
    match (to, from) {
        ([a, ..], &[x]) => *a = x,
        ([a, b, ..], &[x, y]) => (*a, *b) = (x, y),
        ([a, b, c, ..], &[x, y, z]) => (*a, *b, *c) = (x, y, z),
        (to, from) => to[..from.len()].copy_from_slice(from),
    }
}

/// Stores `value` in a property's place in a row, padded with zeros.
#[inline]
pub(crate) fn store(place: &mut [u64], value: &[u64]) {
    copy_words(place, value);
    if place.len() > value.len() {
        place[value.len()..].fill(0);
    }
}

/// Whether a property's place holds `value`. Values delimit themselves, so the padding need not be compared.
#[inline]
pub(crate) fn holds(place: &[u64], value: &[u64]) -> bool {
    match (place, value) {
        ([a, ..], [x]) => a == x,
        ([a, b, c, ..], [x, y, z]) => (a ^ x) | (b ^ y) | (c ^ z) == 0,
        _ => place.iter().zip(value).all(|(old, new)| old == new),
    }
}

#[inline(always)]
pub(super) fn push_optional_guid(actor: Option<ActorId>, out: &mut Packer<'_>) {
    out.push_bit(actor.is_some());
    if let Some(actor) = actor {
        out.push_packed(actor.guid());
    }
}

pub(super) fn read_optional_guid(bits: &mut BitReader<'_>) -> Result<Option<ActorId>> {
    bits.read_bit()?.then(|| read_guid(bits)).transpose()
}

pub(super) fn read_guid(bits: &mut BitReader<'_>) -> Result<ActorId> {
    ActorId::from_guid(bits.read_packed()?).ok_or(Malformed("a null NetGUID"))
}
