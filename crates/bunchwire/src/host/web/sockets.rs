//! Players on WebSockets. Each binary message is one datagram, just as UDP would carry it.
//!
//! A peer that floods waits in its own socket, and one that does not read loses datagrams. The login hook gets a
//! peer's address in its ordinary form.

use std::collections::{HashMap, HashSet};
use std::net::{IpAddr, SocketAddr, SocketAddrV6};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use futures_util::{SinkExt, StreamExt};
use tokio::sync::mpsc::error::TryRecvError;
use tokio::sync::{Semaphore, mpsc};

use super::census::Visitor;
use super::timings::Flow;
use crate::Server;
use crate::limits::{HTTP_PATIENCE, WEBSOCKET_MESSAGE_BYTES, WEBSOCKET_QUEUE, WEBSOCKETS};

/// Datagrams that one tick reads from all WebSockets, in equal shares.
const DATAGRAMS_PER_TICK: usize = 16 * WEBSOCKETS;
const BUFFER_BYTES: usize = 4096;

/// The address by which the server knows a WebSocket's peer: its own, in IPv6 form, with a serial
/// number as the flow label. No UDP peer has one, so the two can never be mistaken for each other.
fn address(peer: SocketAddr, serial: NonZeroU32) -> SocketAddr {
    let ip = match peer.ip() {
        IpAddr::V4(ip) => ip.to_ipv6_mapped(),
        IpAddr::V6(ip) => ip,
    };
    SocketAddrV6::new(ip, peer.port(), serial.get(), 0).into()
}

pub(super) fn is_websocket(addr: SocketAddr) -> bool {
    matches!(addr, SocketAddr::V6(addr) if addr.flowinfo() != 0)
}

/// The tick's ends of one socket's queues. Dropping them closes the socket.
struct SocketQueues {
    inbound: mpsc::Receiver<Bytes>,
    outbound: mpsc::Sender<Bytes>,
}

/// The tick's side of all sockets.
pub(super) struct Sockets {
    arrivals: mpsc::Receiver<(SocketAddr, SocketQueues)>,
    /// Each with the time when it arrived, or was last seen to carry a connection.
    peers: HashMap<SocketAddr, (SocketQueues, Duration)>,
    last_serial: NonZeroU32,
    next_round: Duration,
}

impl Sockets {
    pub fn new() -> (Self, Lobby) {
        let (entrance, arrivals) = mpsc::channel(WEBSOCKETS);
        let (peers, last_serial) = (HashMap::new(), NonZeroU32::MAX);
        let lobby = Lobby { entrance, seats: Arc::new(Semaphore::new(WEBSOCKETS)) };
        (Self { arrivals, peers, last_serial, next_round: Duration::ZERO }, lobby)
    }

    pub fn receive(&mut self, now: Duration, server: &mut Server, flow: &mut Flow) {
        for _ in 0..self.arrivals.len() {
            let Ok((from, peer)) = self.arrivals.try_recv() else { break };
            self.last_serial = self.last_serial.checked_add(1).unwrap_or(NonZeroU32::MIN);
            self.peers.insert(address(from, self.last_serial), (peer, now));
        }
        let share = (DATAGRAMS_PER_TICK / self.peers.len().max(1)).min(WEBSOCKET_QUEUE);
        self.peers.retain(|&from, (peer, _)| {
            for _ in 0..share {
                match peer.inbound.try_recv() {
                    Ok(datagram) => {
                        flow.count(&datagram);
                        server.receive(now, from, &datagram);
                    }
                    Err(TryRecvError::Empty) => break,
                    Err(TryRecvError::Disconnected) => {
                        server.port_unreachable(from);
                        return false;
                    }
                }
            }
            true
        });
        if now >= self.next_round && !self.peers.is_empty() {
            self.next_round = now + Duration::from_secs(1);
            self.close_unused(now, server);
        }
    }

    fn close_unused(&mut self, now: Duration, server: &Server) {
        let addresses = server.connections().map(|connection| connection.addr);
        let used: HashSet<_> = addresses.filter(|&addr| is_websocket(addr)).collect();
        self.peers.retain(|addr, (_, last_used)| {
            if used.contains(addr) {
                *last_used = now;
            }
            now < *last_used + HTTP_PATIENCE
        });
    }

    /// Queues a datagram, and says whether there was room.
    pub fn send(&self, to: SocketAddr, datagram: &[u8]) -> bool {
        let room = self.peers.get(&to).and_then(|(peer, _)| peer.outbound.try_reserve().ok());
        room.map(|room| room.send(Bytes::copy_from_slice(datagram))).is_some()
    }
}

/// The web thread's side, where sockets arrive.
pub(super) struct Lobby {
    entrance: mpsc::Sender<(SocketAddr, SocketQueues)>,
    seats: Arc<Semaphore>,
}

impl Lobby {
    pub fn welcome(&self, upgrade: WebSocketUpgrade, visitor: Visitor) -> Response {
        let (to_server, inbound) = mpsc::channel(WEBSOCKET_QUEUE);
        let (outbound, from_server) = mpsc::channel(WEBSOCKET_QUEUE);
        let arrival = (visitor.addr, SocketQueues { inbound, outbound });
        let seat = self.seats.clone().try_acquire_owned().ok();
        let Some(seat) = seat.filter(|_| self.entrance.try_send(arrival).is_ok()) else {
            return (StatusCode::SERVICE_UNAVAILABLE, "too many WebSockets\n").into_response();
        };
        upgrade
            .max_frame_size(WEBSOCKET_MESSAGE_BYTES)
            .max_message_size(WEBSOCKET_MESSAGE_BYTES)
            .read_buffer_size(BUFFER_BYTES)
            .write_buffer_size(BUFFER_BYTES)
            .max_write_buffer_size(4 * BUFFER_BYTES)
            .on_upgrade(async move |socket| {
                relay(socket, to_server, from_server).await;
                drop((seat, visitor));
            })
    }
}

/// Ends when either side lets go, or the peer sends what is no datagram.
async fn relay(
    socket: WebSocket,
    to_server: mpsc::Sender<Bytes>,
    mut from_server: mpsc::Receiver<Bytes>,
) {
    let (mut sink, mut stream) = socket.split();
    let write = async {
        while let Some(datagram) = from_server.recv().await {
            sink.feed(Message::Binary(datagram)).await.ok()?;
            if from_server.is_empty() {
                sink.flush().await.ok()?;
            }
        }
        sink.close().await.ok()
    };
    let read = async {
        loop {
            match stream.next().await?.ok()? {
                // A copy, since the original would keep the whole of its read buffer alive.
                Message::Binary(bytes) => {
                    to_server.send(Bytes::copy_from_slice(&bytes)).await.ok()?
                }
                Message::Text(_) => return Some(()),
                Message::Ping(_) | Message::Pong(_) | Message::Close(_) => {}
            }
        }
    };
    tokio::select! {
        biased;
        _ = write => {}
        _ = read => {}
        () = to_server.closed() => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_peer_that_does_not_read_loses_datagrams_until_it_does() {
        let (mut sockets, to) = (Sockets::new().0, ([127, 0, 0, 1], 1).into());
        let (outbound, mut unread) = mpsc::channel(2);
        sockets
            .peers
            .insert(to, (SocketQueues { inbound: mpsc::channel(1).1, outbound }, Duration::ZERO));
        assert_eq!([1, 2, 3].map(|byte| sockets.send(to, &[byte])), [true, true, false]);
        assert_eq!(unread.try_recv().unwrap(), [1].as_slice());
        assert!(sockets.send(to, &[4]));
    }
}
