//! An entry: the fixed-size state of one actor, as spawns, updates and state bunches carry it.
//!
//! ```text
//! changes:  for each property: sent u1 · [value]; and if none is sent: whole u1 · [whole]
//! whole:    owned u1 · [autonomous u1] · attached u1 · [NetGUID] · for each property: sent u1 · [value]
//! ```
//!
//! It has no length: its layout follows from its class and its own bits. A class with more than
//! eight fixed-size properties puts one more bit before each group of eight.
//! A spawn has no changes, and starts at the bit that says that it is whole. Among changes, a moving value
//! is only its [low bits](super::motion).

use super::Draft;
use super::layout::{ClassLayout, FieldLayout};
use super::motion::{Trail, Walk};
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
    /// For each moving property, how many steps its trail has been given.
    pub remembered: &'a [u64],
    /// Empty until it first moves while watched.
    pub trails: &'a [Trail],
}

impl Committed<'_> {
    /// Writes what makes the next entry an update: changes, with none sent.
    pub fn write_no_changes(&self, out: &mut BitWriter) {
        let fields = self.layout.fixed_fields.len();
        out.write(0, if fields > GROUP { fields.div_ceil(GROUP) } else { fields } as u32);
    }

    /// Writes every property in `visible`, with absolute values.
    pub fn write_whole(&self, visible: u64, relations: Relations, out: &mut BitWriter) {
        let Relations { owned, autonomous, .. } = relations;
        let mut out = Packer::new(out);
        out.push(1 | u64::from(owned) << 1, 2);
        out.push((owned && autonomous).into(), owned.into());
        push_optional_guid(relations.attached_to, &mut out);
        for group in self.layout.fixed_fields.chunks(GROUP) {
            if self.layout.fixed_fields.len() > GROUP {
                let is_sent = group.iter().any(|field| visible & field.bit != 0);
                out.push_bit(is_sent);
                if !is_sent {
                    continue;
                }
            }
            for field in group {
                out.push_bit(visible & field.bit != 0);
                match &field.motion {
                    _ if visible & field.bit == 0 => {}
                    Some(motion) => motion.write_whole(&self.row[field.words.clone()], &mut out),
                    None => self.write_plain(field, out.writer()),
                }
            }
        }
    }

    /// Writes into each draft the properties in `visible` that have changed since its baseline. The bits
    /// depend on nothing else, so they give away nothing about other properties. The newest baseline comes first.
    #[inline(always)]
    pub fn write_changes(&self, visible: u64, drafts: &mut [Draft]) {
        // A client lacks something if its baseline is before this.
        let changed_at = |field: &FieldLayout| {
            if visible & field.bit != 0 { self.changed_at[field.index] } else { 0 }
        };
        let (is_grouped, mut newest) = (self.layout.fixed_fields.len() > GROUP, 0);
        for group in self.layout.fixed_fields.chunks(GROUP) {
            let mut drafts = &mut *drafts;
            if is_grouped {
                drafts = skip_current(drafts, group.iter().map(changed_at).fold(0, u64::max));
                drafts.iter_mut().for_each(|draft| draft.push(1, 1));
            }
            for field in group {
                let changed_at = changed_at(field);
                newest = newest.max(changed_at);
                if let behind @ [_, ..] = skip_current(drafts, changed_at) {
                    self.write_change(field, changed_at, behind);
                }
            }
        }
        skip_current(drafts, newest);
    }

    #[inline]
    pub fn changed_since(&self, tick: u64) -> u64 {
        self.changed_at.iter().rfold(0, |mask, &changed| mask << 1 | u64::from(changed > tick))
    }

    #[inline(always)]
    fn write_change(&self, field: &FieldLayout, changed_at: u64, drafts: &mut [Draft]) {
        let Some(motion) = &field.motion else {
            return drafts.iter_mut().for_each(|draft| {
                draft.push(1, 1);
                self.write_plain(field, draft.writer());
            });
        };
        let trail = self.trails.get(motion.rank).unwrap_or(&Trail::EMPTY);
        let walk = Walk::new(trail, self.remembered[motion.rank], changed_at);
        motion.write_change(&self.row[field.words.clone()], walk, drafts);
    }

    #[inline(never)]
    fn write_plain(&self, field: &FieldLayout, out: &mut BitWriter) {
        self.class.properties[field.index].kind.encode(&mut &self.row[field.words.clone()], out);
    }
}

/// Adds a clear bit to the drafts whose baselines are from `tick` on, and returns the others.
#[inline(always)]
fn skip_current(mut drafts: &mut [Draft], tick: u64) -> &mut [Draft] {
    while drafts.first().is_some_and(|draft| draft.baseline.tick >= tick) {
        drafts[0].push(0, 1);
        drafts = &mut drafts[1..];
    }
    drafts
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
