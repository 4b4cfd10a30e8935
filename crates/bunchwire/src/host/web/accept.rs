//! Accepting HTTP connections: only so many, and each only for so long.

use std::convert::Infallible;
use std::future::ready;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::response::IntoResponse;
use axum::serve::Listener;
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::census::{Census, Refusal, Visitor};
use super::log::Log;
use crate::limits::HTTP_PATIENCE;

/// Room for a request's line and headers, with a URL as long as a login takes.
const HEAD_BYTES: usize = 32 * 1024;
/// Connections past a limit that are being told so, and how long each may take. More are just closed.
const REFUSALS: usize = 64;
const REFUSAL_PATIENCE: Duration = Duration::from_secs(1);

pub(super) async fn serve(mut listener: TcpListener, census: Arc<Census>, router: Router) {
    let (refusals, log) = (Arc::new(Semaphore::new(REFUSALS)), Arc::new(Log::new()));
    loop {
        // Axum's accept waits out errors, such as running out of files.
        let (stream, addr) = Listener::accept(&mut listener).await;
        match census.admit(addr) {
            Ok(peer) => {
                _ = tokio::spawn(converse(
                    stream,
                    peer,
                    census.clone(),
                    router.clone(),
                    log.clone(),
                ))
            }
            Err(refusal) => {
                log.on_response(addr, refusal.0);
                let Ok(turn) = refusals.clone().try_acquire_owned() else { continue };
                tokio::spawn(async move {
                    refuse(stream, refusal).await;
                    drop(turn);
                });
            }
        }
    }
}

/// Ends when the connection does, or becomes a WebSocket.
async fn converse(
    stream: TcpStream,
    peer: Visitor,
    census: Arc<Census>,
    router: Router,
    log: Arc<Log>,
) {
    _ = stream.set_nodelay(true);
    let router = TowerToHyperService::new(router);
    let service = service_fn(move |mut request: Request<Incoming>| {
        let call = census.sender(&peer, request.headers()).map(|sender| {
            request.extensions_mut().insert(sender.clone());
            (router.call(request), sender)
        });
        let (log, proxy) = (log.clone(), peer.addr);
        async move {
            let (response, addr) = match call {
                Ok((response, counted)) => (response.await?, counted.addr),
                Err(refusal) => (refusal.into_response(), proxy),
            };
            log.on_response(addr, response.status());
            Ok::<_, Infallible>(response)
        }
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

/// Reads the request first, since closing on unread bytes resets the connection and loses the answer.
async fn refuse(stream: TcpStream, refusal: Refusal) {
    let service = service_fn(|_| ready(Ok::<_, Infallible>(refusal.into_response())));
    let mut http = http1::Builder::new();
    let http = http.keep_alive(false).max_buf_size(HEAD_BYTES);
    _ = timeout(REFUSAL_PATIENCE, http.serve_connection(TokioIo::new(stream), service)).await;
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};

    use super::*;
    use crate::host::web::proxies::Proxies;

    #[tokio::test]
    async fn a_connection_past_the_limit_is_told_why() {
        let census = Census::new(Proxies::default());
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let addr = listener.local_addr().unwrap();
        let _crowd = Vec::from_iter(std::iter::from_fn(|| census.admit(addr).ok()));
        tokio::spawn(serve(listener, census, Router::new()));
        let ask = move || {
            let (mut stream, mut answer) = (std::net::TcpStream::connect(addr)?, String::new());
            stream.write_all(b"GET / HTTP/1.1\r\n\r\n")?;
            stream.read_to_string(&mut answer).map(|_| answer)
        };
        let answer = tokio::task::spawn_blocking(ask).await.unwrap().unwrap();
        assert!(answer.contains("503") && answer.ends_with("too many connections\n"), "{answer}");
    }
}
