//! Cookies, by which a client proves its address while the server stores nothing.
//!
//! A cookie is an HMAC-SHA1 of a timestamp and the client's address, under a secret that the server draws when
//! it starts. It is good for one handshake.

use std::collections::VecDeque;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use ring::hmac;

use crate::limits;
use crate::wire::{Cookie, Voucher};

pub(super) struct Cookies {
    key: hmac::Key,
    spent: VecDeque<Voucher>,
    last_timestamp: f64,
}

impl Cookies {
    pub fn new(secret: [u8; 32]) -> Self {
        let key = hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, &secret);
        Self { key, spent: VecDeque::new(), last_timestamp: 0.0 }
    }

    /// A voucher for `addr`. Timestamps rise strictly, so that no two are alike.
    pub fn issue(&mut self, now: Duration, addr: SocketAddr) -> Voucher {
        let timestamp = now.as_secs_f64().max(self.last_timestamp.next_up());
        self.last_timestamp = timestamp;
        let mut cookie = Cookie::default();
        cookie.0.copy_from_slice(hmac::sign(&self.key, &signed_part(timestamp, addr)).as_ref());
        Voucher { secret_index: false, timestamp, cookie }
    }

    pub fn is_valid(&self, now: Duration, addr: SocketAddr, voucher: &Voucher) -> bool {
        is_fresh(now, voucher)
            && hmac::verify(&self.key, &signed_part(voucher.timestamp, addr), &voucher.cookie.0)
                .is_ok()
    }

    /// Marks a valid voucher as used, and says whether this was its first use.
    pub fn spend(&mut self, now: Duration, voucher: &Voucher) -> bool {
        while self.spent.len() >= limits::SPENT_COOKIES
            || self.spent.front().is_some_and(|old| !is_fresh(now, old))
        {
            self.spent.pop_front();
        }
        let is_first = !self.spent.iter().rev().any(|spent| spent.timestamp == voucher.timestamp);
        if is_first {
            self.spent.push_back(*voucher);
        }
        is_first
    }
}

fn is_fresh(now: Duration, voucher: &Voucher) -> bool {
    now.as_secs_f64() - voucher.timestamp < limits::COOKIE_LIFETIME.as_secs_f64()
}

fn signed_part(timestamp: f64, addr: SocketAddr) -> [u8; 26] {
    let mut bytes = [0; 26];
    bytes[..8].copy_from_slice(&timestamp.to_le_bytes());
    bytes[8..].copy_from_slice(&address_bytes(addr));
    bytes
}

pub(super) fn address_bytes(addr: SocketAddr) -> [u8; 18] {
    let ip = match addr.ip() {
        IpAddr::V4(ip) => ip.to_ipv6_mapped(),
        IpAddr::V6(ip) => ip,
    };
    let mut bytes = [0; 18];
    bytes[..16].copy_from_slice(&ip.octets());
    bytes[16..].copy_from_slice(&addr.port().to_le_bytes());
    bytes
}
