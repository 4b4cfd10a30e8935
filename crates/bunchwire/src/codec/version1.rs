//! What the first version of the protocol wrote otherwise, so that its captures can be read.
//!
//! ```text
//! state bunch:     tick packed · for each update: gap since the last channel gamma · entry
//! a moving value:  width · that many low bits of each lane; or 0 · the value as in a whole entry
//! ```

use super::motion::{Form, Motion};
use crate::wire::{BitReader, Result};

pub(super) fn read_form(motion: &Motion, bits: &mut BitReader<'_>) -> Result<Form> {
    match bits.read(motion.width_bits())? {
        0 if motion.lanes.origin.is_some() => motion.read_whole_form(bits),
        width => Ok(Form::near_held(width as u32)),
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
