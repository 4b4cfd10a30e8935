//! Sending datagrams to many peers with one system call.

use std::net::{IpAddr, SocketAddr, UdpSocket};

/// The most datagrams in one call.
pub(super) const SIZE: usize = 64;

/// Sends from `source`, and returns how many went before the first that failed.
#[cfg(target_os = "linux")]
pub(super) fn send<'a>(
    socket: &UdpSocket,
    source: Option<IpAddr>,
    datagrams: impl Iterator<Item = (SocketAddr, &'a [u8])>,
) -> usize {
    use std::io::IoSlice;
    use std::os::fd::AsRawFd;

    use nix::libc::{in_addr, in_pktinfo, in6_addr, in6_pktinfo};
    use nix::sys::socket::{ControlMessage, MsgFlags, MultiHeaders, SockaddrStorage, sendmmsg};

    let (peers, slices): (Vec<_>, Vec<_>) = datagrams
        .map(|(peer, bytes)| (Some(SockaddrStorage::from(peer)), [IoSlice::new(bytes)]))
        .unzip();
    let (v4, v6);
    let (control, space) = match source {
        None => (None, None),
        Some(IpAddr::V4(ip)) => {
            let ipi_spec_dst = in_addr { s_addr: u32::from_ne_bytes(ip.octets()) };
            v4 = in_pktinfo { ipi_ifindex: 0, ipi_spec_dst, ipi_addr: in_addr { s_addr: 0 } };
            (Some(ControlMessage::Ipv4PacketInfo(&v4)), Some(nix::cmsg_space!(in_pktinfo)))
        }
        Some(IpAddr::V6(ip)) => {
            v6 = in6_pktinfo { ipi6_ifindex: 0, ipi6_addr: in6_addr { s6_addr: ip.octets() } };
            (Some(ControlMessage::Ipv6PacketInfo(&v6)), Some(nix::cmsg_space!(in6_pktinfo)))
        }
    };
    let mut headers = MultiHeaders::preallocate(peers.len(), space);
    let (fd, flags) = (socket.as_raw_fd(), MsgFlags::empty());
    sendmmsg(fd, &mut headers, &slices, &peers, control.as_slice(), flags)
        .map_or(0, Iterator::count)
}

/// Other systems take them one by one.
#[cfg(not(target_os = "linux"))]
pub(super) fn send<'a>(
    _: &UdpSocket,
    _: Option<IpAddr>,
    _: impl Iterator<Item = (SocketAddr, &'a [u8])>,
) -> usize {
    0
}
