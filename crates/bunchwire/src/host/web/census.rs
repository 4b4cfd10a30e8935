//! Counting a site's connections, in all and by host.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::http::{HeaderMap, StatusCode};

use super::proxies::Proxies;
use crate::limits::{HTTP_CONNECTIONS, HTTP_CONNECTIONS_PER_HOST};
use crate::link::host_of;

/// The status and text with which someone is turned away.
pub(super) type Refusal = (StatusCode, &'static str);

const FULL: Refusal = (StatusCode::SERVICE_UNAVAILABLE, "the server has too many connections\n");
const GREEDY: Refusal = (
    StatusCode::TOO_MANY_REQUESTS,
    "too many connections from one address; if it is a proxy's, have the server trust that proxy\n",
);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Group {
    All,
    Host(IpAddr),
}

pub(super) struct Census {
    proxies: Proxies,
    counts: Mutex<HashMap<Group, usize>>,
}

/// Counts as one of a group until it is dropped.
struct Pass {
    census: Arc<Census>,
    group: Group,
}

/// Whom a request is from. It counts for as long as it lives, as it does in a WebSocket.
#[derive(Clone)]
pub(super) struct Visitor {
    pub addr: SocketAddr,
    passes: Vec<Arc<Pass>>,
}

impl Census {
    pub fn new(proxies: Proxies) -> Arc<Self> {
        Arc::new(Self { proxies, counts: Mutex::default() })
    }

    /// The peer of a new connection.
    pub fn admit(self: &Arc<Self>, addr: SocketAddr) -> Result<Visitor, Refusal> {
        let passes = vec![self.pass(Group::All, HTTP_CONNECTIONS).ok_or(FULL)?];
        self.count_by_host(Visitor { addr, passes })
    }

    /// The sender of one of `peer`'s requests. A proxy's connection may carry those of many hosts.
    pub fn sender(
        self: &Arc<Self>,
        peer: &Visitor,
        headers: &HeaderMap,
    ) -> Result<Visitor, Refusal> {
        let sender = Visitor { addr: self.proxies.client(peer.addr, headers), ..peer.clone() };
        if sender.addr == peer.addr { Ok(sender) } else { self.count_by_host(sender) }
    }

    fn count_by_host(self: &Arc<Self>, mut visitor: Visitor) -> Result<Visitor, Refusal> {
        let ip = visitor.addr.ip().to_canonical();
        if !ip.is_loopback() && !self.proxies.contains(ip) {
            let pass = self.pass(Group::Host(host_of(ip)), HTTP_CONNECTIONS_PER_HOST);
            visitor.passes.push(pass.ok_or(GREEDY)?);
        }
        Ok(visitor)
    }

    fn pass(self: &Arc<Self>, group: Group, limit: usize) -> Option<Arc<Pass>> {
        let mut counts = self.counts();
        let count = counts.entry(group).or_default();
        (*count < limit).then(|| {
            *count += 1;
            Arc::new(Pass { census: self.clone(), group })
        })
    }

    fn counts(&self) -> MutexGuard<'_, HashMap<Group, usize>> {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        let mut counts = self.census.counts();
        if let Some(others @ 1..) = counts.remove(&self.group).map(|count| count - 1) {
            counts.insert(self.group, others);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admit_all(census: &Arc<Census>, addr: &str) -> Vec<Visitor> {
        std::iter::from_fn(|| census.admit(addr.parse().unwrap()).ok()).collect()
    }

    #[test]
    fn one_host_cannot_take_every_connection_and_gets_back_what_it_closes() {
        let census = Census::new(Proxies::default());
        let mut greedy = admit_all(&census, "[2001:db8::1]:1");
        assert_eq!(greedy.len(), HTTP_CONNECTIONS_PER_HOST);
        assert_eq!(admit_all(&census, "[2001:db8::2]:1").len(), 0);
        assert_eq!(admit_all(&census, "192.0.2.1:1").len(), HTTP_CONNECTIONS_PER_HOST);
        greedy.pop();
        assert_eq!(admit_all(&census, "[2001:db8::2]:1").len(), 1);
        drop(greedy);
        assert!(census.counts().is_empty());
    }

    #[test]
    fn loopback_and_a_trusted_proxy_have_only_the_overall_limit() {
        let census = Census::new(Proxies::new(&["192.0.2.1".into()]).unwrap());
        for proxy in ["127.0.0.1:1", "192.0.2.1:1"] {
            assert_eq!(admit_all(&census, proxy).len(), HTTP_CONNECTIONS);
        }
    }
}
