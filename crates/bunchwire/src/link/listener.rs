//! The server's listener: answers handshakes, and finds the connection that a datagram is for.
//!
//! Until an address has returned a cookie, nothing is stored for it, nothing costs more than one
//! HMAC, and no reply is longer than its request.
//!
//! A client of another version gets a cookie too, and is sent the version upgrade once it has returned that.

use std::collections::{BTreeMap, VecDeque};
use std::net::SocketAddr;
use std::time::Duration;

use rand::RngExt;
use rustc_hash::FxHashMap;

use super::cookie::Cookies;
use super::mismatch::Refusals;
use super::noise::Noise;
use super::quota::Exchanges;
use super::reset::{Token, Tokens};
use super::seal::{self, Proposal, Sealed};
use super::{Mismatch, Outbox, Path, Random, SecretKey, host_of};
use crate::limits;
use crate::wire::{Datagram, Framing, Handshake, HandshakeStep, Prefix, Side, Voucher};

/// Enough for a handshake's last message to be damaged on the way a few times.
const FINISH_TRIES: u8 = 4;

/// What a datagram turned out to be. Connections are named by the keys given to [`Listener::route`].
pub(crate) enum Arrival {
    /// A step of a handshake, which needs nothing more.
    Answered,
    Dropped,
    For(usize),
    /// A client that has proved its address is turned away. Each attempt gives this once.
    Refused(Mismatch),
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
    reset: Token,
    /// Last messages that it may still send. Even one that fails can cost a key agreement.
    tries: u8,
}

pub(crate) struct Listener {
    framing: Framing,
    network_version: u32,
    /// `None` on a plain server.
    keys: Option<(SecretKey, Tokens)>,
    cookies: Cookies,
    refusals: Refusals,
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
            keys: key.map(|key| (key.clone(), Tokens::new(&key))),
            cookies: Cookies::new(random.random()),
            refusals: Refusals::default(),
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

    /// Requests for a key exchange that have been over its rate.
    #[cfg(feature = "tracing")]
    pub fn exchanges_put_off(&self) -> u64 {
        self.exchanges.put_off
    }

    pub fn expire(&mut self, now: Duration) {
        self.exchanges.expire(now);
        self.refusals.expire(now);
        while self
            .negotiations
            .pop_front_if(|oldest| now >= oldest.started + limits::COOKIE_LIFETIME)
            .is_some()
        {}
    }

    /// `local` is where the server listens, as far as it knows.
    pub fn receive(
        &mut self,
        now: Duration,
        local: SocketAddr,
        from: SocketAddr,
        bytes: &[u8],
        outbox: &mut Outbox,
    ) -> Arrival {
        let arrival = if Sealed::is_marked(bytes) {
            self.receive_sealed(now, local, from, bytes, outbox)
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
        } else if self.keys.is_none() {
            let request = self.message(HandshakeStep::RestartRequest);
            (request.to_datagram(self.framing, prefix), Arrival::Dropped)
        } else {
            return None;
        };
        if reply.len() <= bytes.len() {
            outbox.push(from, &reply);
        }
        Some(arrival)
    }

    fn message(&self, step: HandshakeStep) -> Handshake {
        Handshake::new(self.framing.layout, step, self.network_version)
    }

    fn mismatch(&self, version: u8, network_version: u32) -> Option<Mismatch> {
        Mismatch::between(&self.message(HandshakeStep::VersionUpgrade), version, network_version)
    }

    fn upgrade(&self, prefix: Prefix, count: u8) -> Vec<u8> {
        Handshake { count, ..self.message(HandshakeStep::VersionUpgrade) }
            .to_datagram(self.framing, prefix)
    }

    /// A client of another version gets a cookie too, so that the game hears only of real ones.
    fn answer(
        &mut self,
        now: Duration,
        from: SocketAddr,
        prefix: Prefix,
        request: Handshake,
    ) -> Option<(Vec<u8>, Arrival)> {
        if request.step == HandshakeStep::Initial && request.count == 0 {
            self.refusals.end(from);
        }
        let mismatch = self.mismatch(request.version, request.network_version);
        let ack =
            |cookie| (HandshakeStep::Ack, Voucher { secret_index: true, timestamp: -1.0, cookie });
        let ((step, voucher), arrival) = match (request.step, mismatch) {
            (HandshakeStep::Initial, Some(_)) if self.refusals.goes_on(now, from) => {
                return Some((self.upgrade(prefix, request.count), Arrival::Answered));
            }
            (HandshakeStep::Initial, _) => {
                ((HandshakeStep::Challenge, self.cookies.issue(now, from)), Arrival::Answered)
            }
            _ if !self.cookies.is_valid(now, from, &request.voucher) => return None,
            (HandshakeStep::Response, Some(mismatch)) => {
                let arrival = self.refuse(now, from, &request.voucher, mismatch)?;
                return Some((self.upgrade(prefix, request.count), arrival));
            }
            (HandshakeStep::Response, None) => (
                ack(request.voucher.cookie),
                self.connect_plain(now, from, prefix, request.voucher)?,
            ),
            (HandshakeStep::RestartResponse(cookie), _) => {
                let known = self.by_addr.iter().find(|(_, route)| route.voucher.cookie == cookie);
                let Some((&old_addr, _)) = known else {
                    return Some((Sealed::reset(0, Token::of_plain(&cookie)), Arrival::Answered));
                };
                (
                    ack(cookie),
                    self.move_plain(old_addr, from, Voucher { cookie, ..request.voucher })?,
                )
            }
            _ => return None,
        };
        let lowest_version = self.message(step).lowest_version;
        let reply = Handshake { restart: false, lowest_version, step, voucher, ..request };
        Some((reply.to_datagram(self.framing, prefix), arrival))
    }

    /// Turns away a proven address. Reports share the rate of key exchanges, and a client beyond it waits.
    fn refuse(
        &mut self,
        now: Duration,
        from: SocketAddr,
        voucher: &Voucher,
        mismatch: Mismatch,
    ) -> Option<Arrival> {
        if self.refusals.goes_on(now, from) {
            return Some(Arrival::Answered);
        }
        if !self.exchanges.take(now, from.ip()) {
            return None;
        }
        if !self.cookies.spend(now, voucher) {
            return Some(Arrival::Answered);
        }
        self.refusals.begin(now, from);
        Some(Arrival::Refused(mismatch))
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

    fn move_plain(
        &mut self,
        old_addr: SocketAddr,
        to: SocketAddr,
        voucher: Voucher,
    ) -> Option<Arrival> {
        let route = self.by_addr.get(&old_addr)?;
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
        local: SocketAddr,
        from: SocketAddr,
        bytes: &[u8],
        outbox: &mut Outbox,
    ) -> Option<Arrival> {
        match Sealed::read(bytes)? {
            Sealed::Data { id } => {
                let connection = self.by_id.get(&id).copied();
                // Data can overtake the last message of its handshake.
                if connection.is_none()
                    && let Some((_, tokens)) = &self.keys
                    && Sealed::is_plausible_data(bytes)
                    && self.negotiations.iter().all(|negotiation| negotiation.id != id)
                {
                    outbox.push(from, &Sealed::reset(id, tokens.of(local, id)));
                }
                connection.map(Arrival::For)
            }
            Sealed::Offer { version, voucher, rest }
                if self.cookies.is_valid(now, from, &voucher) =>
            {
                let ours = if self.keys.is_some() { seal::PROTOCOL_VERSION } else { 0 };
                let (mismatch, reply) = if version == ours {
                    let Proposal { handshake_version, network_version, noise } =
                        Proposal::read(rest)?;
                    let Some(mismatch) = self.mismatch(handshake_version, network_version) else {
                        outbox.push(from, self.negotiate(now, local, from, voucher, noise)?);
                        return Some(Arrival::Answered);
                    };
                    (mismatch, self.upgrade(Prefix::default(), 0))
                } else {
                    let mismatch = Mismatch::Envelope { server: ours, client: version };
                    (mismatch, Sealed::refusal(ours, &voucher.cookie))
                };
                self.refuse(now, from, &voucher, mismatch).inspect(|_| outbox.push(from, &reply))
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
                    path: path.sealed(done.noise.seal(id)?, done.reset),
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
        local: SocketAddr,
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
        let (key, tokens) = self.keys.as_ref()?;
        let mut noise = Noise::new(Side::Server, key, &voucher.cookie, &mut self.random);
        noise.read(offer)?;
        let is_free = |id: &u32| {
            *id != 0
                && !self.by_id.contains_key(id)
                && self.negotiations.iter().all(|n| n.id != *id)
        };
        let id = std::iter::repeat_with(|| self.random.random()).find(is_free)?;
        let reset = tokens.of(local, id);
        let answer =
            Sealed::answer(&noise.write(&[&id.to_le_bytes(), reset.0.as_slice()].concat())?);
        if self.negotiations.len() >= limits::PENDING_CONNECTIONS {
            // A host that floods pushes out its own handshakes first.
            let host = host_of(addr.ip());
            let own = self.negotiations.iter().position(|other| host_of(other.addr.ip()) == host);
            self.negotiations.remove(own.unwrap_or(0));
        }
        self.negotiations.push_back(Negotiation {
            id,
            addr,
            voucher,
            started: now,
            noise,
            answer,
            reset,
            tries: FINISH_TRIES,
        });
        self.negotiations.back().map(|newest| newest.answer.as_slice())
    }
}
