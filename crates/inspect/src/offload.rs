//! Runs of datagrams that the system was to split (GSO), or has joined (GRO). A capture on an end's
//! own machine sees each run as one datagram. All in a run have one size, but the last may be shorter.

use bunchwire::internals::SealedDatagram;
use bunchwire::internals::wire::Side;

use crate::framing::{Format, Framed};

/// Nothing longer is sent in a run: it would not pass an Ethernet.
const SEGMENT_BYTES: usize = 1500;

/// The size of the packets, if `bytes` is a run of plain ones.
pub(crate) fn packet_size(bytes: &[u8], mut format: Format, sender: Side) -> Option<usize> {
    segment_size(bytes, |segment| matches!(format.read(segment, sender), Ok(Framed::Packet(..))))
}

/// The size of the datagrams, if `bytes` is a run of one sealed connection's.
pub(crate) fn sealed_size(bytes: &[u8], is_known_route: bool) -> Option<usize> {
    let id = connection_id(bytes)?;
    let size = segment_size(bytes, |segment| connection_id(segment) == Some(id))?;
    // Among strangers, mere repetition is likelier another protocol's filler than doubled datagrams.
    (is_known_route || !bytes.starts_with(&bytes[size..])).then_some(size)
}

fn segment_size(bytes: &[u8], mut is_whole: impl FnMut(&[u8]) -> bool) -> Option<usize> {
    (1..bytes.len().min(SEGMENT_BYTES + 1)).find(|&size| bytes.chunks(size).all(&mut is_whole))
}

fn connection_id(bytes: &[u8]) -> Option<u32> {
    use SealedDatagram::{Finish, Packet, PathFrame};
    match SealedDatagram::read(bytes)? {
        Finish(id) | PathFrame(id) | Packet(id) => Some(id),
        _ => None,
    }
}
