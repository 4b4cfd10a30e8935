//! A server's HTTP port: the dashboard, metrics, a health check and WebSocket players.
//!
//! A thread of its own speaks HTTP. The tick only empties and fills bounded queues.
//!
//! While nobody looks, a tick only reads the clock, counts its datagrams and finds an empty queue. A hidden tab
//! asks for nothing. With 500,000 crates, one player and a release build on two busy cores, the tick-time panel
//! gave the dashboard a median of 1 µs with no page open, and 0.5 ms with one. The map of such a world is redrawn
//! about once a second.

mod accept;
mod census;
mod log;
mod map;
mod metrics;
mod origin;
mod proxies;
mod questions;
mod replay;
mod routes;
mod site;
mod sockets;
mod status;
mod timings;

use std::net::TcpListener;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tokio::sync::oneshot;

pub use site::{Dashboard, Site};

use self::census::Census;
use self::origin::Origins;
use self::proxies::Proxies;
use self::questions::Questions;
use self::sockets::Sockets;
use self::timings::{Phase, Timings};
use super::advice::about_socket;
use super::{HostError, Socket};
use crate::Server;

/// The tick's half of a served [`Site`].
pub(super) struct Web {
    pub dashboard: Dashboard,
    questions: Questions,
    sockets: Sockets,
    timings: Timings,
    /// Dropping the sender ends the thread.
    thread: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Web {
    pub fn start(site: Site) -> Result<Self, HostError> {
        site.check_token()?;
        let addr = site.addr;
        let origins = Origins::new(addr.ip(), &site.origins)?;
        let census = Census::new(Proxies::new(&site.proxies)?);
        let refused = |error| about_socket(&error, &format!("cannot serve HTTP on {addr}"), addr);
        let listener = TcpListener::bind(addr).map_err(refused)?;
        listener.set_nonblocking(true)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _context = runtime.enter();
            tokio::net::TcpListener::from_std(listener)?
        };
        let dashboard = Dashboard { addr: listener.local_addr()?, token: site.token.clone() };
        tracing::info!(target: log::TARGET, addr = %dashboard.addr, "listening");

        let ((questions, asker), (sockets, lobby), timings) =
            (Questions::new(), Sockets::new(), Timings::new());
        let router = routes::router(site, origins, asker, lobby, timings.heartbeat());
        let (stop, stopped) = oneshot::channel();
        let thread = thread::Builder::new().name("bunchwire-web".into()).spawn(move || {
            runtime.spawn(accept::serve(listener, census, router));
            _ = runtime.block_on(stopped);
        })?;
        Ok(Self { dashboard, questions, sockets, timings, thread: Some((stop, thread)) })
    }

    /// The first half of a frame, over both transports. Then the dashboard has its turn.
    pub fn begin_frame(&mut self, now: Duration, server: &mut Server, udp: &mut Socket) {
        self.timings.begin();
        udp.receive(|from, datagram| {
            self.timings.udp.received.count(datagram);
            server.receive(now, from, datagram);
        });
        udp.unreachable().for_each(|addr| server.port_unreachable(addr));
        self.sockets.receive(now, server, &mut self.timings.websocket.received);
        server.dispatch(now);
        self.timings.end(Phase::Receive);
        self.questions.answer(server, &self.timings);
        self.timings.end(Phase::Dashboard);
    }

    /// The second half of a frame.
    pub fn end_frame(&mut self, now: Duration, server: &mut Server, udp: &mut Socket) {
        self.timings.end(Phase::Game);
        let tick = server.tick_number();
        server.flush(now);
        udp.send(server.transmits().map(|it| (it.to, it.bytes)).filter(|&(to, datagram)| {
            let is_udp = !sockets::is_websocket(to);
            if is_udp {
                self.timings.udp.sent.count(datagram);
            } else if self.sockets.send(to, datagram) {
                self.timings.websocket.sent.count(datagram);
            } else {
                self.timings.websocket.unsent += 1;
            }
            is_udp
        }));
        self.timings.udp.unsent = udp.unsent();
        self.timings.end(Phase::Send);
        if server.tick_number() != tick {
            self.timings.end_tick();
        }
    }
}

impl Drop for Web {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.thread.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}
