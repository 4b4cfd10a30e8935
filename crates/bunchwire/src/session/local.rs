//! The host's own player on a listen server.

use std::collections::VecDeque;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use super::{Client, ClientError, Server, Url};
use crate::limits;
use crate::link::Transmit;

/// Both ends' address, from the prefix that routers discard (RFC 6666).
const ADDR: SocketAddr = SocketAddr::new(IpAddr::V6(Ipv6Addr::new(0x100, 0, 0, 0, 0, 0, 0, 1)), 0);

/// A [`Client`], which it dereferences to, in its server's own process: a listen server's host.
///
/// It logs in and plays as any other client does, so the game needs no second path for the host.
/// Its datagrams never reach the server's transport. A server has one at most, and that can
/// [add players](Client::add_child).
///
/// To draw faster than the server ticks, run this client's frames at the display's rate, and the server's when due.
///
/// ```
/// # use bunchwire::*;
/// # let setup = Setup::new(Schema::builder().build()?);
/// # let [server_key, key] = [1, 2].map(|byte| SecretKey::from_bytes([byte; 32]));
/// # let mut server = Server::new(&setup, server_key, [3; 32])?;
/// # let seed = [4; 32];
/// let mut host = LocalClient::new(Client::new(&setup, key, seed)?);
/// host.open(&"?PlayerName=Ann".parse()?)?;
/// for frame in 1..=30 {
///     let now = std::time::Duration::from_secs(frame) / 30;
///     server.dispatch(now);
///     server.flush(now);
///     server.transmits().for_each(drop); // to the remote players
///     host.begin_frame(&mut server, now);
///     host.end_frame(&mut server, now);
/// }
/// assert_eq!(host.state(), ClientState::Joined);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct LocalClient {
    client: Client,
}

impl LocalClient {
    /// Wraps a client that is made from the same setup as the server.
    pub fn new(client: Client) -> Self {
        Self { client }
    }

    /// Joins the server with the options of `url`, such as `?PlayerName=Ann`.
    pub fn open(&mut self, url: &Url) -> Result<(), ClientError> {
        self.client.open_at(ADDR, url)
    }

    /// The first half of a frame: reads what the server has sent, and dispatches.
    pub fn begin_frame(&mut self, server: &mut Server, now: Duration) {
        for datagram in server.local.0.drain(..) {
            self.client.receive(now, ADDR, &datagram);
        }
        self.client.dispatch(now);
    }

    /// The second half of a frame: flushes, and hands the datagrams to the server.
    pub fn end_frame(&mut self, server: &mut Server, now: Duration) {
        self.client.flush(now);
        for transmit in self.client.transmits().filter(|transmit| transmit.to == ADDR) {
            server.receive(now, ADDR, transmit.bytes);
        }
    }
}

impl Deref for LocalClient {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl DerefMut for LocalClient {
    fn deref_mut(&mut self) -> &mut Client {
        &mut self.client
    }
}

/// A server's datagrams that its local client has yet to read.
#[derive(Default)]
pub(super) struct Mailbox(VecDeque<Vec<u8>>);

impl Mailbox {
    /// Takes a datagram if it is the local client's. As in a socket, those that find it full are lost.
    #[inline]
    pub fn takes(&mut self, transmit: &Transmit<'_>) -> bool {
        let is_local = transmit.to == ADDR;
        if is_local && self.0.len() < 2 * limits::PACKET_WINDOW {
            self.0.push_back(transmit.bytes.to_vec());
        }
        is_local
    }
}
