//! Accepting HTTP connections: only so many, and each only for so long.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::pin::pin;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;

use crate::limits::{HTTP_CONNECTIONS, HTTP_CONNECTIONS_PER_HOST, HTTP_PATIENCE};
use crate::link::host_of;

/// Room for a request's line and headers, with a URL as long as a login takes.
const HEAD_BYTES: usize = 32 * 1024;

/// Open connections, in all and by host.
#[derive(Default)]
struct Census {
    total: usize,
    by_host: HashMap<IpAddr, usize>,
}

/// One open connection, which each of its requests carries. It counts until it is dropped.
pub(super) struct Visitor {
    pub addr: SocketAddr,
    census: Arc<Mutex<Census>>,
}

impl Visitor {
    fn admit(census: &Arc<Mutex<Census>>, addr: SocketAddr) -> Option<Self> {
        let (mut counts, host) = (census.lock().ok()?, host_of(addr.ip()));
        let is_greedy = counts.by_host.get(&host) >= Some(&HTTP_CONNECTIONS_PER_HOST)
            && !addr.ip().to_canonical().is_loopback();
        if is_greedy || counts.total >= HTTP_CONNECTIONS {
            return None;
        }
        counts.total += 1;
        *counts.by_host.entry(host).or_default() += 1;
        Some(Self { addr, census: census.clone() })
    }
}

impl Drop for Visitor {
    fn drop(&mut self) {
        let (Ok(mut counts), host) = (self.census.lock(), host_of(self.addr.ip())) else { return };
        counts.total -= 1;
        if let Some(others @ 1..) = counts.by_host.remove(&host).map(|count| count - 1) {
            counts.by_host.insert(host, others);
        }
    }
}

pub(super) async fn serve(mut listener: TcpListener, router: Router) {
    let census = Arc::default();
    loop {
        // Axum's accept waits out errors, such as running out of files.
        let (stream, addr) = Listener::accept(&mut listener).await;
        if let Some(visitor) = Visitor::admit(&census, addr) {
            tokio::spawn(converse(stream, Arc::new(visitor), router.clone()));
        }
    }
}

/// Ends when the connection does, or becomes a WebSocket.
async fn converse(stream: TcpStream, visitor: Arc<Visitor>, router: Router) {
    _ = stream.set_nodelay(true);
    let router = TowerToHyperService::new(router);
    let service = service_fn(move |mut request| {
        request.extensions_mut().insert(visitor.clone());
        router.call(request)
    });
    let mut http = http1::Builder::new();
    let connection = http.max_buf_size(HEAD_BYTES).serve_connection(TokioIo::new(stream), service);
    let mut connection = pin!(connection.with_upgrades());
    if timeout(HTTP_PATIENCE, &mut connection).await.is_err() {
        // A download that is under way gets time to finish on a slow line.
        connection.as_mut().graceful_shutdown();
        _ = timeout(12 * HTTP_PATIENCE, connection).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admit_all(census: &Arc<Mutex<Census>>, addr: &str) -> Vec<Visitor> {
        std::iter::from_fn(|| Visitor::admit(census, addr.parse().unwrap())).collect()
    }

    #[test]
    fn one_host_cannot_take_every_connection_and_gets_back_what_it_closes() {
        let census = Arc::default();
        let mut greedy = admit_all(&census, "[2001:db8::1]:1");
        assert_eq!(greedy.len(), HTTP_CONNECTIONS_PER_HOST);
        assert_eq!(admit_all(&census, "[2001:db8::2]:1").len(), 0);
        assert_eq!(admit_all(&census, "192.0.2.1:1").len(), HTTP_CONNECTIONS_PER_HOST);
        greedy.pop();
        assert_eq!(admit_all(&census, "[2001:db8::2]:1").len(), 1);
        drop(greedy);
        assert!(census.lock().unwrap().by_host.is_empty());
    }

    #[test]
    fn a_proxy_on_loopback_has_only_the_overall_limit() {
        assert_eq!(admit_all(&Arc::default(), "127.0.0.1:1").len(), HTTP_CONNECTIONS);
    }
}
