//! The server's front door: answers handshakes, and finds the connection that a datagram is for.
//!
//! Until an address has returned a cookie, nothing is stored for it, nothing costs more than one
//! HMAC, and no reply is longer than its request.

use std::collections::{BTreeMap, VecDeque};
use std::net::SocketAddr;
use std::time::Duration;

use rand::RngExt;
use rustc_hash::FxHashMap;

use super::cookie::Cookies;
use super::noise::Noise;
use super::quota::Exchanges;
use super::seal::{self, Sealed};
use super::{Outbox, Path, Random, SecretKey};
use crate::limits;
use crate::wire::{Datagram, Framing, Handshake, HandshakeStep, Prefix, Side, Voucher, WireLayout};

/// Enough for a handshake's last message to be damaged on the way a few times.
const FINISH_TRIES: u8 = 4;

/// What a datagram turned out to be. Connections are named by the keys given to [`Listener::route`].
pub(crate) enum Arrival {
    /// A step of a handshake, which needs nothing more.
    Answered,
    Dropped,
    For(usize),
    /// A handshake is complete. Its address may have belonged to a connection that still looks alive.
    Connected {
        path: Path,
        displaced: Option<usize>,
    },
    /// A plain connection has proved a new address.
    Moved {
        connection: usize,
        displaced: Option<usize>,
    },
}

struct PlainRoute {
    connection: Option<usize>,
    /// The connection's own cookie, with the time of the last handshake at this address.
    voucher: Voucher,
}

/// A proven address that is partway through Noise.
struct Negotiation {
    id: u32,
    addr: SocketAddr,
    voucher: Voucher,
    started: Duration,
    noise: Noise,
    answer: Vec<u8>,
    /// Last messages that it may still send. Even one that fails can cost a key agreement.
    tries: u8,
}

pub(crate) struct Listener {
    framing: Framing,
    network_version: u32,
    /// `None` on a plain server.
    key: Option<SecretKey>,
    cookies: Cookies,
    exchanges: Exchanges,
    negotiations: VecDeque<Negotiation>,
    by_addr: BTreeMap<SocketAddr, PlainRoute>,
    by_id: FxHashMap<u32, usize>,
    random: Random,
}

impl Listener {
    pub fn new(
        framing: Framing,
        network_version: u32,
        key: Option<SecretKey>,
        mut random: Random,
    ) -> Self {
        Self {
            framing,
            network_version,
            key,
            cookies: Cookies::new(random.random()),
            exchanges: Exchanges::default(),
            negotiations: VecDeque::new(),
            by_addr: BTreeMap::new(),
            by_id: FxHashMap::default(),
            random,
        }
    }

    /// Sends the datagrams of a newly connected `path` to `connection`.
    pub fn route(&mut self, path: &Path, connection: usize) {
        if let Some(seal) = &path.seal {
            self.by_id.insert(seal.id, connection);
        } else if let Some(route) = self.by_addr.get_mut(&path.addr) {
            route.connection = Some(connection);
        }
    }

    pub fn forget(&mut self, path: &Path) {
        if let Some(seal) = &path.seal {
            self.by_id.remove(&seal.id);
        } else if self
            .by_addr
            .get(&path.addr)
            .is_some_and(|route| route.voucher.cookie == path.cookie)
        {
            self.by_addr.remove(&path.addr);
        }
    }

    /// Routes and unfinished handshakes.
    pub fn table_entries(&self) -> usize {
        self.by_addr.len() + self.by_id.len() + self.negotiations.len()
    }

    pub fn expire(&mut self, now: Duration) {
        self.exchanges.expire(now);
        while self
            .negotiations
            .pop_front_if(|oldest| now >= oldest.started + limits::COOKIE_LIFETIME)
            .is_some()
        {}
    }

    pub fn receive(
        &mut self,
        now: Duration,
        from: SocketAddr,
        bytes: &[u8],
        outbox: &mut Outbox,
    ) -> Arrival {
        let arrival = if Sealed::is_marked(bytes) {
            self.receive_sealed(now, from, bytes, outbox)
        } else {
            self.receive_plain(now, from, bytes, outbox)
        };
        arrival.unwrap_or(Arrival::Dropped)
    }

    fn receive_plain(
        &mut self,
        now: Duration,
        from: SocketAddr,
        bytes: &[u8],
        outbox: &mut Outbox,
    ) -> Option<Arrival> {
        let Datagram { prefix, body } = Datagram::read(self.framing, bytes).ok()?;
        let (reply, arrival) = if prefix.handshake {
            let request = Handshake::read(self.framing.layout, Side::Client, body).ok()?;
            self.answer(now, from, prefix, request)?
        } else if let Some(route) = self.by_addr.get(&from) {
            return route.connection.map(Arrival::For);
        } else if self.key.is_none() {
            (self.message(HandshakeStep::RestartRequest), Arrival::Dropped)
        } else {
            return None;
        };
        let reply = reply.to_datagram(self.framing, prefix);
        if reply.len() <= bytes.len() {
            outbox.push(from, &reply);
        }
        Some(arrival)
    }

    fn message(&self, step: HandshakeStep) -> Handshake {
        Handshake::new(self.framing.layout, step, self.network_version)
    }

    fn answer(
        &mut self,
        now: Duration,
        from: SocketAddr,
        prefix: Prefix,
        request: Handshake,
    ) -> Option<(Handshake, Arrival)> {
        let ours = self.message(HandshakeStep::VersionUpgrade);
        let is_compatible = (ours.lowest_version..=ours.version).contains(&request.version)
            && request.network_version == ours.network_version;
        if !is_compatible && self.framing.layout != WireLayout::Legacy {
            let is_initial = request.step == HandshakeStep::Initial;
            return is_initial
                .then_some((Handshake { count: request.count, ..ours }, Arrival::Answered));
        }
        let ack =
            |cookie| (HandshakeStep::Ack, Voucher { secret_index: true, timestamp: -1.0, cookie });
        let ((step, voucher), arrival) = match request.step {
            HandshakeStep::Initial => {
                ((HandshakeStep::Challenge, self.cookies.issue(now, from)), Arrival::Answered)
            }
            _ if !self.cookies.is_valid(now, from, &request.voucher) => return None,
            HandshakeStep::Response => (
                ack(request.voucher.cookie),
                self.connect_plain(now, from, prefix, request.voucher)?,
            ),
            HandshakeStep::RestartResponse(cookie) => {
                (ack(cookie), self.move_plain(from, Voucher { cookie, ..request.voucher })?)
            }
            _ => return None,
        };
        Some((
            Handshake {
                restart: false,
                lowest_version: ours.lowest_version,
                step,
                voucher,
                ..request
            },
            arrival,
        ))
    }

    /// A sealed server goes along with this too, so that it can tell the client why it is refused.
    fn connect_plain(
        &mut self,
        now: Duration,
        from: SocketAddr,
        prefix: Prefix,
        voucher: Voucher,
    ) -> Option<Arrival> {
        match self.by_addr.get(&from) {
            Some(route) if route.voucher.cookie == voucher.cookie => {
                return Some(Arrival::Answered);
            }
            Some(route) if route.voucher.timestamp > voucher.timestamp => return None,
            _ if !self.cookies.spend(now, &voucher) => return None,
            _ => {}
        }
        let displaced = self
            .by_addr
            .insert(from, PlainRoute { connection: None, voucher })
            .and_then(|old| old.connection);
        Some(Arrival::Connected {
            path: Path::plain(from, voucher.cookie, self.framing, prefix),
            displaced,
        })
    }

    fn move_plain(&mut self, to: SocketAddr, voucher: Voucher) -> Option<Arrival> {
        let (&old_addr, route) =
            self.by_addr.iter().find(|(_, route)| route.voucher.cookie == voucher.cookie)?;
        let connection =
            route.connection.filter(|_| route.voucher.timestamp <= voucher.timestamp)?;
        let holder = self.by_addr.get(&to).filter(|_| to != old_addr);
        if holder.is_some_and(|holder| holder.voucher.timestamp >= voucher.timestamp) {
            // Another connection has proved the address since this late message left it.
            return None;
        }
        self.by_addr.remove(&old_addr);
        let displaced =
            self.by_addr.insert(to, PlainRoute { connection: Some(connection), voucher });
        Some(Arrival::Moved { connection, displaced: displaced.and_then(|old| old.connection) })
    }

    fn receive_sealed(
        &mut self,
        now: Duration,
        from: SocketAddr,
        bytes: &[u8],
        outbox: &mut Outbox,
    ) -> Option<Arrival> {
        match Sealed::read(bytes)? {
            Sealed::Data { id } => self.by_id.get(&id).copied().map(Arrival::For),
            Sealed::Offer { version, voucher, noise }
                if self.cookies.is_valid(now, from, &voucher) =>
            {
                let ours = if self.key.is_some() { seal::VERSION } else { 0 };
                if version == ours {
                    outbox.push(from, self.negotiate(now, from, voucher, noise)?);
                } else {
                    outbox.push(from, &Sealed::refusal(ours, &voucher.cookie));
                }
                Some(Arrival::Answered)
            }
            Sealed::Finish { id, .. } if self.by_id.contains_key(&id) => Some(Arrival::Answered),
            Sealed::Finish { id, noise } => {
                let at = self.negotiations.iter().position(|negotiation| negotiation.id == id)?;
                let negotiation = &mut self.negotiations[at];
                negotiation.tries = negotiation.tries.checked_sub(1)?;
                negotiation.noise.read(noise)?;
                let mut done = self.negotiations.remove(at)?;
                let path =
                    Path::plain(done.addr, done.voucher.cookie, self.framing, Prefix::default());
                Some(Arrival::Connected {
                    path: path.sealed(done.noise.seal(id)?),
                    displaced: None,
                })
            }
            _ => None,
        }
    }

    /// The answer to an offer: computed once for each cookie, and then repeated.
    fn negotiate(
        &mut self,
        now: Duration,
        addr: SocketAddr,
        voucher: Voucher,
        offer: &[u8],
    ) -> Option<&[u8]> {
        if let Some(at) =
            self.negotiations.iter().position(|known| known.voucher.cookie == voucher.cookie)
        {
            return Some(&self.negotiations[at].answer);
        }
        // The cookie stays good if the server is busy, and the client repeats its offer.
        if !(self.exchanges.take(now, addr.ip()) && self.cookies.spend(now, &voucher)) {
            return None;
        }
        let mut noise =
            Noise::new(Side::Server, self.key.as_ref()?, &voucher.cookie, &mut self.random);
        noise.read(offer)?;
        let is_free = |id: &u32| {
            *id != 0
                && !self.by_id.contains_key(id)
                && self.negotiations.iter().all(|n| n.id != *id)
        };
        let id = std::iter::repeat_with(|| self.random.random()).find(is_free)?;
        let answer = Sealed::answer(&noise.write(&id.to_le_bytes())?);
        if self.negotiations.len() >= limits::PENDING_CONNECTIONS {
            // A host that floods pushes out its own handshakes first.
            let own = self.negotiations.iter().position(|other| other.addr.ip() == addr.ip());
            self.negotiations.remove(own.unwrap_or(0));
        }
        self.negotiations.push_back(Negotiation {
            id,
            addr,
            voucher,
            started: now,
            noise,
            answer,
            tries: FINISH_TRIES,
        });
        self.negotiations.back().map(|newest| newest.answer.as_slice())
    }
}
