//! What the first version of the protocol wrote otherwise, so that its captures can be read.
//!
//! ```text
//! state bunch:     tick packed · for each update: gap since the last channel gamma · entry
//! entry:           whole u1 · whole, or else the changes
//! a moving value:  width · that many low bits of each lane; or 0 · the value as in a whole entry
//! ```

use super::decoder::{DecodedField, Decoder, EntryTarget, MovingValues};
use super::motion::{Held, Motion};
use crate::wire::{BitReader, Result};

pub(super) fn read_entry(
    decoder: &mut Decoder,
    into: &mut EntryTarget<'_, impl FnMut(DecodedField<'_>)>,
    bits: &mut BitReader<'_>,
) -> Result<()> {
    if decoder.read_whole(into, bits)?.is_none() {
        decoder.read_values::<Changes>(into, bits)?;
    }
    Ok(())
}

struct Changes;

impl MovingValues for Changes {
    fn read(motion: &Motion, held: Held<'_>, bits: &mut BitReader<'_>) -> Result<bool> {
        match bits.read(motion.width_bits())? {
            0 if motion.lanes.origin.is_some() => motion.read_whole(held, bits),
            width => motion.read_low_bits(width as u32, None, held, bits),
        }
    }
}

/// The channel of the next entry. `next` is the index after the last one's.
pub(super) fn read_channel(next: &mut u32, bits: &mut BitReader<'_>) -> Result<Option<u32>> {
    if bits.is_empty() {
        return Ok(None);
    }
    let index = next.saturating_add(bits.read_gamma()?);
    *next = index.saturating_add(1);
    Ok(Some(index))
}
