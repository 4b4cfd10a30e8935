//! A UDP socket for a tick loop: it never blocks, and no one peer's trouble stops it.

mod batch;
mod calls;
mod drain;
mod error_queue;
mod sources;
#[cfg(test)]
mod tests;

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};

use quinn_udp::Transmit;
use smallvec::SmallVec;
use socket2::{Domain, Protocol, Type};

use super::advice::about_socket;
use calls::Calls;
use sources::Sources;

/// Room for a tick's traffic with thousands of clients. The system may grant less.
const SERVER_BUFFER_BYTES: usize = 4 << 20;

/// About what Linux gives any socket. Windows gives 64 KiB, which a join can fill in one slow frame.
const CLIENT_BUFFER_BYTES: usize = 200 << 10;

/// Less than Linux charges to the receive buffer for even an empty datagram.
const DATAGRAM_OVERHEAD_BYTES: usize = 512;

/// What one segmented send may carry: it must fit one IP packet, with its headers.
const RUN_BYTES: usize = 65_000;

/// A send can fail with an earlier datagram's error, and another can come in before the retry.
const SEND_ATTEMPTS: usize = 4;

/// A non-blocking UDP socket that batches its system calls where the platform can.
///
/// An IPv4 peer is always known by its IPv4 address, even on a dual-stack socket.
#[derive(Debug)]
pub struct Socket {
    udp: UdpSocket,
    calls: Calls,
    local_addr: SocketAddr,
    /// Kept only by a server on a wildcard address.
    sources: Option<Sources>,
    receive_budget: usize,
    max_segments: usize,
    run: Vec<u8>,
    unreachable: Vec<SocketAddr>,
    unsent: u64,
}

impl Socket {
    /// A server's socket. `[::]` serves IPv4 too, and port 0 takes a free port.
    pub fn bind(addr: SocketAddr) -> io::Result<Self> {
        let socket = unbound(addr).and_then(|socket| Self::serve(socket, addr));
        socket.map_err(|error| about_socket(&error, &format!("cannot listen on {addr}"), addr))
    }

    /// A client's socket, on any port. If the peer is on this machine, no other can reach it.
    pub fn for_peer(peer: SocketAddr) -> io::Result<Self> {
        let ip: IpAddr = match peer.ip().to_canonical() {
            IpAddr::V4(ip) if ip.is_loopback() => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(ip) if ip.is_loopback() => Ipv6Addr::LOCALHOST.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let addr = SocketAddr::new(ip, 0);
        let socket = unbound(addr).and_then(|socket| Self::open(socket, addr));
        socket.map_err(|error| {
            about_socket(&error, &format!("cannot open a socket to reach {peer}"), addr)
        })
    }

    fn serve(socket: socket2::Socket, addr: SocketAddr) -> io::Result<Self> {
        // Linux caps a size that it finds too large. The BSDs refuse it.
        let sizes = || (0..4).map(|halvings| SERVER_BUFFER_BYTES >> halvings);
        sizes().any(|bytes| socket.set_recv_buffer_size(bytes).is_ok());
        sizes().any(|bytes| socket.set_send_buffer_size(bytes).is_ok());
        let sources = addr.ip().is_unspecified().then(Sources::default);
        Ok(Self { sources, ..Self::open(socket, addr)? })
    }

    fn open(socket: socket2::Socket, addr: SocketAddr) -> io::Result<Self> {
        socket.bind(&addr.into())?;
        if socket.recv_buffer_size()? < CLIENT_BUFFER_BYTES {
            _ = socket.set_recv_buffer_size(CLIENT_BUFFER_BYTES);
        }
        let receive_budget = (socket.recv_buffer_size()? / DATAGRAM_OVERHEAD_BYTES).max(4096);
        let udp = UdpSocket::from(socket);
        let calls = Calls::best_for(&udp)?;
        Ok(Self {
            local_addr: udp.local_addr()?,
            sources: None,
            receive_budget,
            max_segments: calls.max_segments(),
            run: Vec::new(),
            unreachable: Vec::new(),
            unsent: 0,
            udp,
            calls,
        })
    }

    /// The address that it is bound to, with the port that it got.
    pub fn local_addr(&self) -> SocketAddr {
        self.local_addr
    }

    /// How many datagrams the system would not take.
    pub fn unsent(&self) -> u64 {
        self.unsent
    }

    /// Hands over each waiting datagram, with its sender.
    ///
    /// It stops after a full buffer's worth, so that a flood cannot hold up the tick.
    pub fn receive(&mut self, mut each: impl FnMut(SocketAddr, &[u8])) {
        let errors = drain::drain(
            self.receive_budget,
            |buffers, metas| self.calls.receive(&self.udp, buffers, metas),
            |meta, datagram| {
                let peer = canonical(meta.addr);
                if let (Some(sources), Some(local)) = (&mut self.sources, meta.dst_ip) {
                    sources.note(peer, local);
                }
                each(peer, datagram);
            },
        );
        if errors > 0 {
            self.collect_errors();
        }
    }

    /// The destinations that answered "port unreachable" since the last call, each once.
    ///
    /// Call it after [`receive`](Self::receive), since a peer's last words may say why it went.
    /// Only Linux tells which destination it was; elsewhere there are none.
    pub fn unreachable(&mut self) -> impl Iterator<Item = SocketAddr> + '_ {
        self.collect_errors();
        self.unreachable.sort_unstable();
        self.unreachable.dedup();
        self.unreachable.drain(..)
    }

    /// Sends each datagram to its destination. Those that fail are counted in [`unsent`](Self::unsent).
    ///
    /// Neighbours of one size for one destination, and a shorter last one, share a system call. On Linux,
    /// so do single datagrams for different destinations, unless the socket is on a wildcard address.
    pub fn send<'a>(&mut self, datagrams: impl Iterator<Item = (SocketAddr, &'a [u8])>) {
        let mut datagrams = datagrams.peekable();
        let mut run = std::mem::take(&mut self.run);
        let mut singles = SmallVec::<[_; batch::SIZE]>::new();
        while let Some((peer, first)) = datagrams.next() {
            let size = first.len();
            let follows = |(to, next): &(_, &[u8])| *to == peer && (1..=size).contains(&next.len());
            run.clear();
            for _ in 1..self.max_segments.min(RUN_BYTES / size.max(1)) {
                let Some((_, next)) = datagrams.next_if(follows) else { break };
                if run.is_empty() {
                    run.extend_from_slice(first);
                }
                run.extend_from_slice(next);
                if next.len() < size {
                    break;
                }
            }
            if !run.is_empty() || singles.len() == batch::SIZE {
                self.send_singles(&singles);
                singles.clear();
            }
            if run.is_empty() {
                singles.push((peer, first));
            } else {
                self.send_run(peer, &run, size);
            }
        }
        self.send_singles(&singles);
        self.run = run;
    }

    fn send_singles(&mut self, singles: &[(SocketAddr, &[u8])]) {
        let addressed = singles.iter().map(|&(peer, datagram)| (self.destination(peer), datagram));
        let is_batched = singles.len() >= batch::LEAST && self.sources.is_none();
        let sent = if is_batched { batch::send(&self.udp, addressed) } else { 0 };
        // After a failure the rest go one by one, which retries and counts each.
        singles[sent..].iter().for_each(|&(peer, datagram)| _ = self.send_one(peer, datagram));
    }

    /// A peer's address in the socket's own family.
    fn destination(&self, peer: SocketAddr) -> SocketAddr {
        match peer {
            SocketAddr::V4(v4) if self.local_addr.is_ipv6() => {
                (v4.ip().to_ipv6_mapped(), v4.port()).into()
            }
            _ if self.local_addr.is_ipv4() => canonical(peer),
            _ => peer,
        }
    }

    fn send_one(&mut self, peer: SocketAddr, datagram: &[u8]) -> bool {
        let sent = self.transmit(peer, datagram, None).is_ok();
        self.unsent += u64::from(!sent);
        sent
    }

    fn send_run(&mut self, peer: SocketAddr, run: &[u8], size: usize) {
        let count = run.len().div_ceil(size) as u64;
        match self.transmit(peer, run, Some(size)) {
            Ok(()) => {}
            Err(error) if error.kind() == ErrorKind::WouldBlock => self.unsent += count,
            Err(_) => {
                // quinn-udp gives segmentation up at any invalid argument, which one bad
                // destination can cause. Follow it only if the datagrams do go out one by one.
                let sent = run.chunks(size).filter(|one| self.send_one(peer, one)).count();
                if sent > 0 {
                    self.max_segments = self.calls.max_segments();
                }
            }
        }
    }

    fn transmit(
        &mut self,
        peer: SocketAddr,
        contents: &[u8],
        segment_size: Option<usize>,
    ) -> io::Result<()> {
        let destination = self.destination(peer);
        let src_ip = self.sources.as_ref().and_then(|sources| sources.for_reply(peer));
        let mut transmit = Transmit { destination, ecn: None, contents, segment_size, src_ip };
        for attempt in 1..SEND_ATTEMPTS {
            match self.calls.send(&self.udp, &transmit) {
                Err(error) if error.kind() != ErrorKind::WouldBlock => self.collect_errors(),
                done => return done,
            }
            if attempt == SEND_ATTEMPTS - 1 {
                // The address that the peer wrote to may be gone, or be a broadcast address.
                transmit.src_ip = None;
            }
        }
        self.calls.send(&self.udp, &transmit)
    }

    /// Empties the error queue, which otherwise fails further calls and fills the receive buffer.
    fn collect_errors(&mut self) {
        for peer in error_queue::refused(&self.udp, self.receive_budget) {
            if self.unreachable.len() < self.receive_budget {
                self.unreachable.push(canonical(peer));
            }
        }
    }
}

fn unbound(addr: SocketAddr) -> io::Result<socket2::Socket> {
    let socket = socket2::Socket::new(Domain::for_address(addr), Type::DGRAM, Some(Protocol::UDP))?;
    if addr.is_ipv6() {
        // A system without dual-stack sockets still serves IPv6.
        _ = socket.set_only_v6(false);
    }
    Ok(socket)
}

/// The one form by which a peer is known: IPv4 unmapped, and IPv6 without a flow label.
fn canonical(mut addr: SocketAddr) -> SocketAddr {
    addr.set_ip(addr.ip().to_canonical());
    if let SocketAddr::V6(v6) = &mut addr {
        v6.set_flowinfo(0);
    }
    addr
}
