//! The messages of an actor channel, each of which starts with its tag.
//!
//! ```text
//! spawn:     NetGUID · class · sub-object u1 · [parent] · tick u8 · whole entry · contents
//! update:    tick u8 · entry
//! contents:  for each variable-size property: sent u1 · [patch u1 · value or patch]
//! call:      sub-object u1 · [NetGUID] · RPC gamma · arguments
//! close:     [tag of a call · reliable calls heard, packed] · [a tear-off's update]
//! removal:   NetGUID, with no tag. It both opens and closes its channel
//!            or, as the close of a channel whose spawn was abandoned: tag of a spawn · NetGUID
//! ```
//!
//! A class is written as its NetGUID less 3, halved. Only one `contents` is in flight on a channel at a time.
//!
//! To add a message, change `Tag`, `ActorMessage` and `write`. The tags' code is full, so `read_tag`, `tagged` and
//! the protocol's version change too. Send it from `delivery/channels`, or like a call from
//! `delivery/viewer/flush/calls.rs`, and handle it in `replica/receive.rs` and `codec/observer.rs`. A client's
//! messages are read in `delivery/viewer/incoming.rs`.

use super::entry::{read_guid, read_optional_guid};
use crate::schema::ActorId;
use crate::wire::{BitReader, BunchHeader, CloseReason, Malformed, Result, low_mask};

/// How much of its tick a message carries. The packet that brings it has the rest.
const TICK_BITS: u32 = 8;

/// So many ones, and then a zero unless it is the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Tag {
    Spawn,
    Call,
    Update,
    Contents,
}

/// Which actor a spawn is about.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Identity {
    pub actor: ActorId,
    pub class_guid: u64,
    pub parent: Option<ActorId>,
}

/// The start of a message: all that can be read without knowing the actor's class.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ActorMessage {
    /// A whole entry and the contents follow.
    Spawn { identity: Identity, tick: u64 },
    /// An entry follows.
    Update { tick: u64 },
    /// The contents follow.
    Contents,
    /// The RPC and its arguments follow.
    Call { sub_object: Option<ActorId> },
    /// With a `tick`, an entry follows.
    Close { reason: CloseReason, calls_heard: u32, tick: Option<u64> },
    /// The channel has had no spawn, and the client is to drop any dormant copy.
    Removal { reason: CloseReason, actor: ActorId },
}

impl ActorMessage {
    /// Reads the start of a payload, after any exports, that arrives in the tick `newest`.
    #[inline]
    pub fn read(header: &BunchHeader, newest: u64, bits: &mut BitReader<'_>) -> Result<Self> {
        Ok(match header.close {
            Some(reason) if header.open => Self::Removal { reason, actor: read_guid(bits)? },
            Some(reason) => Self::read_close(reason, newest, bits)?,
            None => match read_tag(bits)? {
                Tag::Spawn => {
                    let identity = Identity {
                        actor: read_guid(bits)?,
                        class_guid: 3 + 2 * u64::from(bits.read_gamma()?),
                        parent: read_optional_guid(bits)?,
                    };
                    Self::Spawn { identity, tick: read_tick(newest, bits)? }
                }
                Tag::Call => Self::Call { sub_object: read_optional_guid(bits)? },
                Tag::Update => Self::Update { tick: read_tick(newest, bits)? },
                Tag::Contents => Self::Contents,
            },
        })
    }

    #[inline]
    fn read_close(reason: CloseReason, newest: u64, bits: &mut BitReader<'_>) -> Result<Self> {
        let (mut calls_heard, mut tick) = (0, None);
        while tick.is_none() && !bits.is_empty() {
            match read_tag(bits)? {
                Tag::Call if calls_heard == 0 => calls_heard = bits.read_packed()? as u32,
                Tag::Spawn => return Ok(Self::Removal { reason, actor: read_guid(bits)? }),
                Tag::Update => tick = Some(read_tick(newest, bits)?),
                _ => return Err(Malformed("a close holds what it may not")),
            }
        }
        Ok(Self::Close { reason, calls_heard, tick })
    }
}

#[inline]
fn read_tag(bits: &mut BitReader<'_>) -> Result<Tag> {
    for tag in [Tag::Spawn, Tag::Call, Tag::Update] {
        if !bits.read_bit()? {
            return Ok(tag);
        }
    }
    Ok(Tag::Contents)
}

/// A message that has waited for 256 ticks passes for younger than it is.
#[inline]
fn read_tick(newest: u64, bits: &mut BitReader<'_>) -> Result<u64> {
    Ok(newest.saturating_sub(newest.wrapping_sub(bits.read(TICK_BITS)?) & low_mask(TICK_BITS)))
}

/// Each of these appends what [`ActorMessage::read`] reads.
pub(crate) mod write {
    use super::{Identity, TICK_BITS, Tag};
    use crate::codec::entry::push_optional_guid;
    use crate::schema::ActorId;
    use crate::wire::{BitWriter, Packer, low_mask};

    #[inline(always)]
    fn tagged(tag: Tag, out: &mut BitWriter) -> Packer<'_> {
        let (ones, mut out) = (tag as u32, Packer::new(out));
        out.push(low_mask(ones), (ones + 1).min(Tag::Contents as u32));
        out
    }

    #[inline]
    pub fn spawn(identity: &Identity, tick: u64, out: &mut BitWriter) {
        let mut out = tagged(Tag::Spawn, out);
        out.push_packed(identity.actor.guid());
        out.push_gamma((identity.class_guid / 2 - 1) as u32);
        push_optional_guid(identity.parent, &mut out);
        out.push(tick & low_mask(TICK_BITS), TICK_BITS);
    }

    #[inline]
    pub fn update(tick: u64, out: &mut BitWriter) {
        tagged(Tag::Update, out).push(tick & low_mask(TICK_BITS), TICK_BITS);
    }

    pub fn contents(out: &mut BitWriter) {
        tagged(Tag::Contents, out);
    }

    pub fn call(sub_object: Option<ActorId>, out: &mut BitWriter) {
        push_optional_guid(sub_object, &mut tagged(Tag::Call, out));
    }

    #[inline]
    pub fn close(calls_heard: u32, out: &mut BitWriter) {
        if calls_heard > 0 {
            tagged(Tag::Call, out).push_packed(calls_heard.into());
        }
    }

    pub fn abandoned_spawn(actor: ActorId, out: &mut BitWriter) {
        tagged(Tag::Spawn, out).push_packed(actor.guid());
    }

    pub fn removal(actor: ActorId, out: &mut BitWriter) {
        out.write_packed(actor.guid());
    }
}

/// Odd NetGUIDs stand for what both ends know by name: from 3 the classes, and then level actors.
pub(crate) fn class_guid(class: usize) -> u64 {
    3 + 2 * class as u64
}

#[inline]
pub(crate) fn is_named(guid: u64) -> bool {
    guid % 2 == 1
}
