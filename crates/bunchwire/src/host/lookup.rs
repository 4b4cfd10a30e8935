//! Finding the addresses of a name, on a thread, since the system's resolver blocks.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::thread::{self, JoinHandle};

use super::HostError;
use crate::Url;

/// Addresses of each family that are tried.
const PER_FAMILY: usize = 4;

type Found = io::Result<Vec<SocketAddr>>;
type HostAndPort = (String, u16);

pub(super) struct Lookup {
    resolve: fn(&HostAndPort) -> Found,
    running: Option<(HostAndPort, JoinHandle<Found>)>,
}

impl Default for Lookup {
    fn default() -> Self {
        Self { resolve: |name| name.to_socket_addrs().map(Iterator::collect), running: None }
    }
}

impl Lookup {
    /// The addresses of a URL's host, in the order to try them. Ask again until there is an answer.
    pub fn poll(
        &mut self,
        url: &Url,
        default_port: u16,
    ) -> Option<Result<Vec<SocketAddr>, HostError>> {
        let (host, port) = (url.host().unwrap_or_default(), url.port().unwrap_or(default_port));
        let found = match url.socket_addr(port) {
            Some(_) if host.eq_ignore_ascii_case("localhost") => {
                Ok(vec![(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()])
            }
            Some(addr) => Ok(vec![addr]),
            None => self.poll_thread((host.into(), port))?,
        };
        self.abandon();
        let ordered = found.and_then(interleave);
        Some(ordered.map_err(|cause| HostError::Resolve { host: host.into(), cause }))
    }

    /// Nobody waits for the answer any more. Its thread ends by itself.
    pub fn abandon(&mut self) {
        self.running = None;
    }

    fn poll_thread(&mut self, name: HostAndPort) -> Option<Found> {
        if self.running.as_ref().is_none_or(|(asked, _)| *asked != name) {
            let (resolve, asked) = (self.resolve, name.clone());
            match thread::Builder::new()
                .name("bunchwire-lookup".into())
                .spawn(move || resolve(&asked))
            {
                Ok(thread) => self.running = Some((name, thread)),
                Err(error) => return Some(Err(error)),
            }
        }
        let (_, thread) = self.running.take_if(|(_, thread)| thread.is_finished())?;
        Some(thread.join().unwrap_or_else(|_| Err(ErrorKind::Other.into())))
    }
}

/// The families take turns. IPv4 is first, since a server on either kind of wildcard address serves it.
fn interleave(found: Vec<SocketAddr>) -> Found {
    let mut families = [Vec::new(), Vec::new()];
    for addr in found.into_iter().map(canonical) {
        let family = &mut families[usize::from(addr.is_ipv6())];
        if !family.contains(&addr) {
            family.push(addr);
        }
    }
    let turns = (0..PER_FAMILY).flat_map(|turn| families.iter().filter_map(move |it| it.get(turn)));
    Some(Vec::from_iter(turns.copied()))
        .filter(|all| !all.is_empty())
        .ok_or(ErrorKind::NotFound.into())
}

/// An IPv4 peer answers from its IPv4 address, however it was written.
pub(super) fn canonical(mut addr: SocketAddr) -> SocketAddr {
    addr.set_ip(addr.ip().to_canonical());
    addr
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    fn answer(lookup: &mut Lookup, url: &Url) -> Result<Vec<SocketAddr>, HostError> {
        std::iter::repeat_with(|| lookup.poll(url, 7))
            .inspect(|_| thread::yield_now())
            .flatten()
            .next()
            .unwrap()
    }

    #[test]
    fn a_slow_resolver_blocks_no_poll_and_the_families_take_turns() {
        static GATE: Mutex<()> = Mutex::new(());
        fn addrs(text: &str) -> Vec<SocketAddr> {
            text.split(' ').map(|addr| addr.parse().unwrap()).collect()
        }
        let resolve = |_: &HostAndPort| {
            let _open = GATE.lock();
            Ok(addrs("[::1]:7 [::1]:7 127.0.0.1:7 127.0.0.2:7"))
        };
        let (mut lookup, url) = (Lookup { resolve, running: None }, "game.test".parse().unwrap());
        let closed = GATE.lock();
        assert!((0..100).all(|_| lookup.poll(&url, 7).is_none()));
        drop(closed);
        assert_eq!(answer(&mut lookup, &url).unwrap(), addrs("127.0.0.1:7 [::1]:7 127.0.0.2:7"));
    }

    #[test]
    fn a_name_without_an_address_is_an_error_that_names_it() {
        let mut lookup = Lookup { resolve: |_| Ok(Vec::new()), running: None };
        let error = answer(&mut lookup, &"game.test".parse().unwrap()).unwrap_err();
        assert!(error.to_string().contains("cannot find the host \"game.test\""), "{error}");
    }
}
