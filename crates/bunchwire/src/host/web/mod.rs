//! A server's HTTP port: the dashboard, metrics, a health check and WebSocket players.
//!
//! A thread of its own speaks HTTP. The tick only empties and fills bounded queues.

mod desk;
mod door;
mod map;
mod metrics;
mod pulse;
mod routes;
mod site;
mod sockets;
mod status;

use std::io;
use std::net::TcpListener;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tokio::sync::oneshot;

pub use site::{Dashboard, Site};

use self::desk::Desk;
use self::pulse::{Phase, Pulse};
use self::sockets::Sockets;
use super::socket::explain;
use super::{HostError, Socket};
use crate::Server;

/// The tick's half of a served [`Site`].
pub(super) struct Web {
    pub dashboard: Dashboard,
    desk: Desk,
    sockets: Sockets,
    pulse: Pulse,
    /// Dropping the sender ends the thread.
    thread: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Web {
    pub fn start(site: Site) -> Result<Self, HostError> {
        site.check()?;
        let addr = site.addr;
        let refused = |error: io::Error| explain(&error, format!("cannot serve HTTP on {addr}"));
        let listener = TcpListener::bind(addr).map_err(refused)?;
        listener.set_nonblocking(true)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _context = runtime.enter();
            tokio::net::TcpListener::from_std(listener)?
        };
        let dashboard = Dashboard { addr: listener.local_addr()?, token: site.token.clone() };

        let ((desk, asker), (sockets, lobby), pulse) = (Desk::new(), Sockets::new(), Pulse::new());
        let router = routes::router(site, asker, lobby, pulse.heartbeat());
        let (stop, stopped) = oneshot::channel();
        let thread = thread::Builder::new().name("bunchwire-web".into()).spawn(move || {
            runtime.spawn(door::serve(listener, router));
            _ = runtime.block_on(stopped);
        })?;
        Ok(Self { dashboard, desk, sockets, pulse, thread: Some((stop, thread)) })
    }

    /// The first half of a frame, over both transports. Then the dashboard has its turn.
    pub fn begin_frame(&mut self, now: Duration, server: &mut Server, udp: &mut Socket) {
        self.pulse.begin();
        udp.receive(|from, datagram| {
            self.pulse.udp.received.count(datagram);
            server.receive(now, from, datagram);
        });
        udp.unreachable().for_each(|addr| server.port_unreachable(addr));
        self.sockets.receive(now, server, &mut self.pulse.websocket.received);
        server.dispatch(now);
        self.pulse.end(Phase::Receive);
        self.desk.answer(server, &self.pulse);
        self.pulse.end(Phase::Dashboard);
    }

    /// The second half of a frame.
    pub fn end_frame(&mut self, now: Duration, server: &mut Server, udp: &mut Socket) {
        self.pulse.end(Phase::Game);
        server.flush(now);
        udp.send(server.transmits().map(|it| (it.to, it.bytes)).filter(|&(to, datagram)| {
            let is_udp = !sockets::is_websocket(to);
            if is_udp {
                self.pulse.udp.sent.count(datagram);
            } else if self.sockets.send(to, datagram) {
                self.pulse.websocket.sent.count(datagram);
            } else {
                self.pulse.websocket.unsent += 1;
            }
            is_udp
        }));
        self.pulse.udp.unsent = udp.stats().send_errors;
        self.pulse.end(Phase::Send);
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
