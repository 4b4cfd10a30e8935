//! Dialing each address of one server, a moment apart, until one answers (as in RFC 8305).

use std::net::SocketAddr;
use std::time::Duration;

use super::{DialError, Dialer, Outbox, Path};

const STAGGER: Duration = Duration::from_millis(250);

pub(crate) struct Race {
    dialers: Vec<Dialer>,
    /// How many of them have started.
    started: usize,
    next_start: Duration,
}

impl Race {
    pub fn new(dialers: Vec<Dialer>) -> Self {
        Self { dialers, started: 0, next_start: Duration::ZERO }
    }

    /// The addresses that are still in the race.
    pub fn addrs(&self) -> impl Iterator<Item = SocketAddr> {
        self.dialers.iter().map(Dialer::server)
    }

    pub fn flush(&mut self, now: Duration, outbox: &mut Outbox) {
        // Only one returns its cookie, so that a server which has two of the addresses sees one client.
        if let Some(leader) = self.dialers.iter_mut().find(|dialer| dialer.has_cookie()) {
            return leader.flush(now, outbox);
        }
        if now >= self.next_start && self.started < self.dialers.len() {
            (self.started, self.next_start) = (self.started + 1, now + STAGGER);
        }
        self.dialers[..self.started].iter_mut().for_each(|dialer| dialer.flush(now, outbox));
    }

    /// The race's outcome, if this datagram decides it.
    pub fn receive(
        &mut self,
        now: Duration,
        from: SocketAddr,
        bytes: &[u8],
    ) -> Option<Result<Path, DialError>> {
        self.dialers.iter_mut().find(|dialer| dialer.server() == from)?.receive(now, bytes)
    }

    /// Gives up on an address at which nothing listens, and starts the next at once.
    pub fn strike_out(&mut self, addr: SocketAddr) {
        let at = self.addrs().take(self.started).position(|known| known == addr);
        if let Some(at) = at {
            self.dialers.remove(at);
            (self.started, self.next_start) = (self.started - 1, Duration::ZERO);
        }
    }
}
