//! What an actor channel carries. Each message starts with its tag.
//!
//! ```text
//! spawn:     NetGUID · class · sub-object u1 · [parent] · tick u8 · whole entry · contents
//! update:    tick u8 · entry
//! contents:  for each variable-size property: sent u1 · [patch u1 · value or patch]
//! call:      sub-object u1 · [NetGUID] · RPC gamma · arguments
//! close:     [tag of a call · reliable calls heard, packed] · [a tear-off's update]
//! ```
//!
//! A close that also opens the channel holds only a NetGUID: that of a dormant copy to remove.

use super::entry::{push_optional_guid, read_guid, read_optional_guid};
use crate::schema::ActorId;
use crate::wire::{BitReader, BitWriter, Packer, Result, low_mask};

/// How much of its tick a message carries. The packet that brings it has the rest.
const TICK_BITS: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tag {
    Spawn,
    Call,
    Update,
    Contents,
}

impl Tag {
    /// Starts a message in `out`, which is emptied first.
    #[inline]
    pub fn begin(self, out: &mut BitWriter) {
        self.pack(out);
    }

    #[inline(always)]
    fn pack(self, out: &mut BitWriter) -> Packer<'_> {
        let (code, bits) = match self {
            Self::Spawn => (0b0, 1),
            Self::Call => (0b01, 2),
            Self::Update => (0b011, 3),
            Self::Contents => (0b111, 3),
        };
        out.clear();
        let mut out = Packer::new(out);
        out.push(code, bits);
        out
    }

    #[inline]
    pub fn read(bits: &mut BitReader<'_>) -> Result<Self> {
        for tag in [Self::Spawn, Self::Call, Self::Update] {
            if !bits.read_bit()? {
                return Ok(tag);
            }
        }
        Ok(Self::Contents)
    }
}

/// Which actor a spawn is about.
#[derive(Clone, Copy, Debug)]
pub(super) struct Identity {
    pub actor: ActorId,
    pub class_guid: u64,
    pub parent: Option<ActorId>,
}

impl Identity {
    /// Starts a spawn in `out`, up to its entry.
    #[inline]
    pub fn begin_spawn(&self, tick: u64, out: &mut BitWriter) {
        let mut out = Tag::Spawn.pack(out);
        out.push_packed(self.actor.guid());
        let (class, bits) = BitWriter::short_gamma((self.class_guid / 2 - 1) as u32);
        out.push(class, bits);
        push_optional_guid(self.parent, &mut out);
        out.push(tick & low_mask(TICK_BITS), TICK_BITS);
    }

    #[inline]
    pub fn read(bits: &mut BitReader<'_>) -> Result<Self> {
        Ok(Self {
            actor: read_guid(bits)?,
            class_guid: 3 + 2 * u64::from(bits.read_gamma()?),
            parent: read_optional_guid(bits)?,
        })
    }
}

/// Starts an update in `out`, up to its entry.
#[inline]
pub(super) fn begin_update(tick: u64, out: &mut BitWriter) {
    Tag::Update.pack(out).push(tick & low_mask(TICK_BITS), TICK_BITS);
}

/// The start of a close, which is empty unless the channel has `heard` reliable calls.
#[inline]
pub(super) fn begin_close(heard: u32) -> BitWriter {
    let mut out = BitWriter::new();
    if heard > 0 {
        Tag::Call.pack(&mut out).push_packed(heard.into());
    }
    out
}

/// Reads what [`begin_close`] wrote.
#[inline]
pub(super) fn read_heard(bits: &mut BitReader<'_>) -> Result<u32> {
    let mut rest = *bits;
    if rest.is_empty() || Tag::read(&mut rest)? != Tag::Call {
        return Ok(0);
    }
    let heard = rest.read_packed()?;
    *bits = rest;
    Ok(heard as u32)
}

/// Reads the tick of a message that arrives in the tick `newest`. One that has waited for 256 ticks
/// passes for younger than it is.
#[inline]
pub(super) fn read_tick(newest: u64, bits: &mut BitReader<'_>) -> Result<u64> {
    Ok(newest.saturating_sub(newest.wrapping_sub(bits.read(TICK_BITS)?) & low_mask(TICK_BITS)))
}

/// Odd NetGUIDs stand for what both ends know by name: from 3 the classes, and then level actors.
pub(super) fn class_guid(class: usize) -> u64 {
    3 + 2 * class as u64
}

pub(super) fn is_named(guid: u64) -> bool {
    guid % 2 == 1
}
