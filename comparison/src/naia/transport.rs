//! naia's sockets, as queues in memory. A client's number is its port.

use std::collections::VecDeque;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use naia_client::transport::{self as client, IdentityReceiverResult, ServerAddr};
use naia_server::transport as server;
use naia_shared::IdentityToken;

const SERVER: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), u16::MAX);

/// A packet, and the client that it is from or for.
type Packet = (SocketAddr, Vec<u8>);

/// A handle to a queue of packets.
#[derive(Clone, Default)]
pub struct Queue {
    packets: Arc<Mutex<VecDeque<Packet>>>,
    /// The packet that naia is reading.
    lent: Vec<u8>,
}

impl Queue {
    fn lock(&self) -> MutexGuard<'_, VecDeque<Packet>> {
        self.packets.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn push(&self, client: SocketAddr, packet: &[u8]) {
        self.lock().push_back((client, packet.to_vec()));
    }

    pub fn pop(&self) -> Option<Packet> {
        self.lock().pop_front()
    }

    fn lend(&mut self) -> Option<(SocketAddr, &[u8])> {
        let client;
        (client, self.lent) = self.pop()?;
        Some((client, &self.lent))
    }
}

#[derive(Default)]
pub struct ServerSocket {
    pub sent: Queue,
    pub received: Queue,
    logins: Queue,
    tokens: Queue,
}

impl ServerSocket {
    pub fn client(&self, number: usize) -> ClientSocket {
        ClientSocket {
            addr: SocketAddr::from((Ipv4Addr::LOCALHOST, number as u16)),
            sent: self.received.clone(),
            received: Queue::default(),
            logins: self.logins.clone(),
            tokens: self.tokens.clone(),
        }
    }
}

impl server::Socket for ServerSocket {
    fn listen(self: Box<Self>) -> server::ListenResult {
        (Box::new(self.tokens), Box::new(self.logins), Box::new(self.sent), Box::new(self.received))
    }
}

impl server::PacketSender for Queue {
    fn send(&self, to: &SocketAddr, packet: &[u8]) -> Result<(), server::SendError> {
        self.push(*to, packet);
        Ok(())
    }
}

impl server::PacketReceiver for Queue {
    fn receive(&mut self) -> Result<Option<(SocketAddr, &[u8])>, server::RecvError> {
        Ok(self.lend())
    }
}

impl server::AuthSender for Queue {
    fn accept(&self, to: &SocketAddr, token: &IdentityToken) -> Result<(), server::SendError> {
        self.push(*to, token.as_bytes());
        Ok(())
    }

    fn reject(&self, _: &SocketAddr) -> Result<(), server::SendError> {
        Err(server::SendError)
    }
}

impl server::AuthReceiver for Queue {
    fn receive(&mut self) -> Result<Option<(SocketAddr, &[u8])>, server::RecvError> {
        Ok(self.lend())
    }
}

#[derive(Clone)]
pub struct ClientSocket {
    addr: SocketAddr,
    sent: Queue,
    received: Queue,
    logins: Queue,
    tokens: Queue,
}

impl ClientSocket {
    /// Hands the server a packet as this client's.
    pub fn send_up(&self, packet: &[u8]) {
        self.sent.push(self.addr, packet);
    }

    /// Takes a packet from the server, and returns how many now wait to be read.
    pub fn arrive(&self, packet: Vec<u8>) -> usize {
        let mut waiting = self.received.lock();
        waiting.push_back((self.addr, packet));
        waiting.len()
    }
}

type Halves = (
    Box<dyn client::IdentityReceiver>,
    Box<dyn client::PacketSender>,
    Box<dyn client::PacketReceiver>,
);

impl client::Socket for ClientSocket {
    fn connect(self: Box<Self>) -> Halves {
        self.connect_with_auth(Vec::new())
    }

    fn connect_with_auth(self: Box<Self>, auth: Vec<u8>) -> Halves {
        self.logins.push(self.addr, &auth);
        (self.clone(), self.clone(), self)
    }

    fn connect_with_auth_headers(self: Box<Self>, _: Vec<(String, String)>) -> Halves {
        self.connect()
    }

    fn connect_with_auth_and_headers(
        self: Box<Self>,
        auth: Vec<u8>,
        _: Vec<(String, String)>,
    ) -> Halves {
        self.connect_with_auth(auth)
    }
}

impl client::IdentityReceiver for ClientSocket {
    fn receive(&mut self) -> IdentityReceiverResult {
        match self.tokens.lock().iter().find(|(to, _)| *to == self.addr) {
            Some((_, token)) => {
                IdentityReceiverResult::Success(String::from_utf8_lossy(token).into_owned())
            }
            None => IdentityReceiverResult::Waiting,
        }
    }
}

impl client::PacketSender for ClientSocket {
    fn send(&self, packet: &[u8]) -> Result<(), client::SendError> {
        self.sent.push(self.addr, packet);
        Ok(())
    }

    fn server_addr(&self) -> ServerAddr {
        ServerAddr::Found(SERVER)
    }
}

impl client::PacketReceiver for ClientSocket {
    fn receive(&mut self) -> Result<Option<&[u8]>, client::RecvError> {
        Ok(self.received.lend().map(|(_, packet)| packet))
    }

    fn server_addr(&self) -> ServerAddr {
        ServerAddr::Found(SERVER)
    }
}
