//! Several small messages of one channel in one bunch: `for each: bits packed · message`.
//!
//! They share a header and one place in the reliable window, which would otherwise cap a channel at 256
//! messages a round trip. Unreal's `paused` flag, which has no other use here, marks such a bunch.

use crate::wire::{BitReader, BitWriter, BunchHeader, Result};

/// The most bits that a message's length adds to a bundle.
pub(super) const LENGTH_BITS: usize = 16;

pub(super) fn append(message: BitReader<'_>, bundle: &mut BitWriter) {
    bundle.write_packed(message.len() as u64);
    bundle.append(message);
}

/// The messages in a whole bunch's payload: those of a bundle, or else just that. An error ends them.
///
/// Only a sender that `is_bunchwire` makes bundles.
#[inline]
pub fn messages_in<'a>(
    header: &BunchHeader,
    payload: BitReader<'a>,
    is_bunchwire: bool,
) -> impl Iterator<Item = Result<BitReader<'a>>> + use<'a> {
    let is_bundle =
        is_bunchwire && header.paused && !(header.open || header.exports || header.close.is_some());
    let mut rest = Some(payload);
    std::iter::from_fn(move || {
        let mut bits = rest.take()?;
        if !is_bundle {
            return Some(Ok(bits));
        }
        let message =
            bits.read_packed().and_then(|len| bits.take(len.min(u32::MAX.into()) as usize));
        rest = (message.is_ok() && !bits.is_empty()).then_some(bits);
        Some(message)
    })
}
