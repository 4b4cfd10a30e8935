//! Learning which destination an ICMP "port unreachable" is about.
//!
//! quinn-udp can read the same queue, but reports who sent the ICMP message, which has no port.

use std::net::{SocketAddr, UdpSocket};

/// Takes up to `budget` errors off the queue, and yields the destinations that refused.
#[cfg(target_os = "linux")]
pub(super) fn refused(socket: &UdpSocket, budget: usize) -> impl Iterator<Item = SocketAddr> {
    use std::os::fd::AsRawFd;

    use nix::errno::Errno;
    use nix::sys::socket::ControlMessageOwned::{Ipv4RecvErr, Ipv6RecvErr};
    use nix::sys::socket::{MsgFlags, SockaddrStorage, recvmsg};

    let next_error = move |_| {
        // Words, for alignment. A timestamp and packet information come before the error.
        let mut control = [0u64; 64];
        let control = Some(bytemuck::cast_slice_mut(&mut control));
        let flags = MsgFlags::MSG_ERRQUEUE;
        let message =
            recvmsg::<SockaddrStorage>(socket.as_raw_fd(), &mut [], control, flags).ok()?;
        let is_refusal = message.cmsgs().into_iter().flatten().any(|control| {
            matches!(control, Ipv4RecvErr(error, _) | Ipv6RecvErr(error, _)
                if error.ee_errno == Errno::ECONNREFUSED as u32)
        });
        Some(message.address.filter(|_| is_refusal))
    };
    (0..budget).map_while(next_error).flatten().filter_map(|destination| {
        let v4 = destination.as_sockaddr_in().map(|&v4| v4.into());
        v4.or_else(|| destination.as_sockaddr_in6().map(|&v6| v6.into()))
    })
}

/// Other systems do not say which destination refused.
#[cfg(not(target_os = "linux"))]
pub(super) fn refused(_: &UdpSocket, _: usize) -> impl Iterator<Item = SocketAddr> {
    std::iter::empty()
}
