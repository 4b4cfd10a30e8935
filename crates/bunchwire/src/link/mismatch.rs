//! Two ends that speak different versions.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use crate::limits;
use crate::wire::Handshake;

/// A client that has not repeated its request for this long has had the refusal, or has given up.
const ATTEMPT_GAP: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mismatch {
    Network {
        server: u32,
        client: u32,
    },
    Handshake {
        server: u8,
        client: u8,
    },
    /// Version 0 is plain.
    Envelope {
        server: u8,
        client: u8,
    },
}

impl Mismatch {
    /// What the `server` of this message has against a client with these versions.
    pub(super) fn between(server: &Handshake, version: u8, network_version: u32) -> Option<Self> {
        if server.network_version != network_version {
            return Some(Self::Network { server: server.network_version, client: network_version });
        }
        (!(server.lowest_version..=server.version).contains(&version))
            .then_some(Self::Handshake { server: server.version, client: version })
    }
}

/// The proven addresses that are being refused, so that an attempt whose refusals get lost counts once.
#[derive(Default)]
pub(super) struct Refusals(BTreeMap<SocketAddr, Duration>);

impl Refusals {
    pub fn begin(&mut self, now: Duration, addr: SocketAddr) {
        if self.0.len() < limits::PENDING_CONNECTIONS {
            self.0.insert(addr, now);
        }
    }

    /// Whether a request from `addr` belongs to an attempt that has been refused already.
    pub fn goes_on(&mut self, now: Duration, addr: SocketAddr) -> bool {
        self.0.get_mut(&addr).map(|last| *last = now).is_some()
    }

    pub fn end(&mut self, addr: SocketAddr) {
        self.0.remove(&addr);
    }

    pub fn expire(&mut self, now: Duration) {
        self.0.retain(|_, last| now < *last + ATTEMPT_GAP);
    }
}
