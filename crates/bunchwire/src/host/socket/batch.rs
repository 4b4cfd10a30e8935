//! Sending datagrams to many peers with one system call.
//!
//! A batch cannot name its source address. rustix has no way to, and nix reads uninitialised memory
//! to say how many datagrams went.

use std::net::{SocketAddr, UdpSocket};

/// The most datagrams in one call.
pub(super) const SIZE: usize = 64;
/// Fewer save only microseconds.
pub(super) const LEAST: usize = 16;

/// Returns how many went before the first that failed.
#[cfg(target_os = "linux")]
pub(super) fn send<'a>(
    socket: &UdpSocket,
    datagrams: impl Iterator<Item = (SocketAddr, &'a [u8])>,
) -> usize {
    use std::io::IoSlice;

    use rustix::net::{MMsgHdr, SendAncillaryBuffer, SendFlags, SocketAddrAny, sendmmsg};
    use smallvec::SmallVec;

    let part = |(peer, bytes)| {
        (SocketAddrAny::from(peer), [IoSlice::new(bytes)], SendAncillaryBuffer::default())
    };
    let mut parts: SmallVec<[_; SIZE]> = datagrams.map(part).collect();
    let mut headers: SmallVec<[_; SIZE]> = parts
        .iter_mut()
        .map(|(peer, bytes, control)| MMsgHdr::new_with_addr(peer, bytes, control))
        .collect();
    sendmmsg(socket, &mut headers, SendFlags::empty()).unwrap_or(0)
}

/// Other systems take them one by one.
#[cfg(not(target_os = "linux"))]
pub(super) fn send<'a>(_: &UdpSocket, _: impl Iterator<Item = (SocketAddr, &'a [u8])>) -> usize {
    0
}
