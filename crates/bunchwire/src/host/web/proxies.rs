//! The proxies that are believed about whom a request is from.

use std::net::{IpAddr, SocketAddr};

use axum::http::HeaderMap;
use ipnet::IpNet;

use crate::host::HostError;

/// The only header that is read. A proxy passes on those that it does not set, as the client wrote them.
const HEADER: &str = "x-forwarded-for";

#[derive(Default)]
pub(super) struct Proxies(Vec<IpNet>);

impl Proxies {
    pub fn new(trusted: &[String]) -> Result<Self, HostError> {
        let parse = |text: &String| {
            let one = text.parse().map(|ip: IpAddr| ip.to_canonical().into());
            one.or_else(|_| text.parse()).map_err(|_| HostError::Proxy(text.clone()))
        };
        trusted.iter().map(parse).collect::<Result<_, _>>().map(Self)
    }

    pub fn contains(&self, ip: IpAddr) -> bool {
        self.0.iter().any(|network| network.contains(&ip.to_canonical()))
    }

    /// Whom a request that came from `peer` is from. Each proxy appends its own peer, so the list is
    /// true from its end up to the first address that is no trusted proxy's.
    pub fn client(&self, peer: SocketAddr, headers: &HeaderMap) -> SocketAddr {
        let lines = headers.get_all(HEADER).iter();
        let mut hops = lines.flat_map(|line| line.as_bytes().split(|&byte| byte == b',')).rev();
        let mut client = peer;
        while self.contains(client.ip())
            && let Some(earlier) = hops.next().and_then(|hop| parse_hop(hop, peer.port()))
        {
            client = earlier;
        }
        client
    }
}

/// Few proxies give a port. Without one, the proxy's own tells a host's connections apart.
fn parse_hop(hop: &[u8], port: u16) -> Option<SocketAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    let bare = || Some(SocketAddr::new(hop.trim_matches(['[', ']']).parse().ok()?, port));
    hop.parse().ok().or_else(bare)
}

#[cfg(test)]
mod tests {
    use axum::http::HeaderValue;

    use super::*;

    #[test]
    fn the_client_is_the_last_address_that_is_no_trusted_proxy() {
        let proxies = Proxies::new(&["10.0.0.0/8".into(), "2001:db8::1".into()]).unwrap();
        let cases: [(&str, &[&[u8]], &str); 10] = [
            ("10.0.0.1:5", &[b"192.0.2.1"], "192.0.2.1:5"),
            ("[::ffff:10.0.0.1]:5", &[b"192.0.2.1:6"], "192.0.2.1:6"),
            ("[2001:db8::1]:5", &[b"2001:db8::2"], "[2001:db8::2]:5"),
            ("10.0.0.1:5", &[b"[2001:db8::2]"], "[2001:db8::2]:5"),
            ("10.0.0.1:5", &[b"192.0.2.9, 192.0.2.1,10.0.0.2"], "192.0.2.1:5"),
            ("10.0.0.1:5", &[b"192.0.2.9", b"192.0.2.1", b"10.0.0.2"], "192.0.2.1:5"),
            ("10.0.0.1:5", &[b"\xff, 192.0.2.1"], "192.0.2.1:5"),
            ("10.0.0.1:5", &[b"192.0.2.9, unknown"], "10.0.0.1:5"),
            ("10.0.0.1:5", &[], "10.0.0.1:5"),
            ("192.0.2.1:5", &[b"192.0.2.9, 10.0.0.1"], "192.0.2.1:5"),
        ];
        for (peer, lines, client) in cases {
            let mut headers = HeaderMap::new();
            for line in lines {
                headers.append(HEADER, HeaderValue::from_bytes(line).unwrap());
            }
            assert_eq!(proxies.client(peer.parse().unwrap(), &headers).to_string(), client);
        }
    }
}
