//! Answering each peer from the address that it wrote to.
//!
//! On a wildcard socket the system picks a reply's source by route. On a host with several
//! addresses that may be one that the peer, and its NAT, have never heard of.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};

use crate::limits::CONNECTIONS;

/// The local address that each peer last used. A host with one address stores nothing for a peer.
#[derive(Debug, Default)]
pub(super) struct Sources {
    /// The first address that was written to, for IPv4 peers and for IPv6 ones.
    usual: [Option<IpAddr>; 2],
    /// Peers that use another. When it fills it becomes `older`, so the silent are forgotten.
    recent: HashMap<SocketAddr, IpAddr>,
    older: HashMap<SocketAddr, IpAddr>,
}

impl Sources {
    pub fn note(&mut self, peer: SocketAddr, local: IpAddr) {
        let usual = *self.usual[usize::from(peer.is_ipv6())].get_or_insert(local);
        if local == usual && self.exception(peer).is_none() {
            return;
        }
        if self.recent.len() > CONNECTIONS {
            std::mem::swap(&mut self.recent, &mut self.older);
            self.recent.clear();
        }
        self.recent.insert(peer, local);
    }

    pub fn for_reply(&self, peer: SocketAddr) -> Option<IpAddr> {
        self.exception(peer).or(self.usual[usize::from(peer.is_ipv6())])
    }

    fn exception(&self, peer: SocketAddr) -> Option<IpAddr> {
        self.recent.get(&peer).or_else(|| self.older.get(&peer)).copied()
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;

    #[test]
    fn a_flood_of_senders_neither_grows_the_table_nor_ousts_a_live_peer() {
        let peer = |n: usize| SocketAddr::from((Ipv4Addr::from(n as u32), 1));
        let [first, second] = [1, 2].map(|n| IpAddr::from([127, 0, 0, n]));
        let mut sources = Sources::default();
        sources.note(peer(1), first);
        assert!(sources.recent.is_empty());
        for n in 0..4 * CONNECTIONS {
            sources.note(peer(if n % 1000 == 0 { 0 } else { n }), second);
            assert_eq!(sources.for_reply(peer(0)), Some(second));
        }
        assert!(sources.recent.len() + sources.older.len() <= 2 * (CONNECTIONS + 1));
        sources.note(peer(0), first);
        assert_eq!(sources.for_reply(peer(0)), Some(first));
    }
}
