//! A server on a UDP socket.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::ops::{Deref, DerefMut};
use std::path::Path;
use std::time::Duration;

#[cfg(feature = "agones")]
use super::agones::Agones;
use super::checkpoints::Checkpoints;
use super::pulse::Pulse;
#[cfg(feature = "web")]
use super::web::{Dashboard, Site, Web};
use super::{Clock, HostError, KeyStore, Socket, Ticker, system_seed};
use crate::log::clean;
use crate::session::SERVER_LOG;
use crate::{Envelope, SecretKey, Server, Setup};

/// A [`Server`], which it dereferences to, with a socket and a clock. The [module](super) has an example.
///
/// Either call [`tick`](Self::tick) in a loop, or call [`begin_frame`](Self::begin_frame) and
/// [`end_frame`](Self::end_frame) from a loop that has its own clock.
pub struct ServerHost {
    server: Server,
    socket: Socket,
    clock: Clock,
    ticker: Ticker,
    pulse: Pulse,
    /// The game has been given the frame in which the shutdown completed.
    is_done: bool,
    /// Clients would know a new process for the same server.
    has_lasting_identity: bool,
    checkpoints: Option<Checkpoints>,
    #[cfg(feature = "web")]
    web: Option<Web>,
    #[cfg(feature = "agones")]
    agones: Option<Agones>,
}

impl ServerHost {
    /// Listens on all interfaces at the `Port` setting, for IPv6 too where the system has it.
    pub fn listen(setup: &Setup, keys: Option<KeyStore>) -> Result<Self, HostError> {
        let port = setup.settings.port;
        match Self::bind(setup, (Ipv6Addr::UNSPECIFIED, port).into(), keys.clone()) {
            Err(HostError::Socket(error)) if error.kind() != ErrorKind::AddrInUse => {
                Self::bind(setup, (Ipv4Addr::UNSPECIFIED, port).into(), keys)
            }
            outcome => outcome,
        }
    }

    /// Listens at `addr`. Without `keys`, the server's key is new and lasts as long as it does.
    /// A plain server never touches them.
    pub fn bind(
        setup: &Setup,
        addr: SocketAddr,
        keys: Option<KeyStore>,
    ) -> Result<Self, HostError> {
        setup.check()?;
        let socket = Socket::bind(addr)?;
        let has_lasting_identity = keys.is_some() || setup.settings.envelope == Envelope::Plain;
        let secret = match keys.filter(|_| setup.settings.envelope == Envelope::Sealed) {
            Some(keys) => keys.server_secret()?,
            None => SecretKey::from_bytes(system_seed()),
        };
        let mut server = Server::new(setup, secret, system_seed())?;
        server.port().tap.local = socket.local_addr();
        let sealed = setup.settings.envelope == Envelope::Sealed;
        tracing::info!(target: SERVER_LOG, addr = %socket.local_addr(), sealed, "listening");
        Ok(Self {
            server,
            socket,
            clock: Clock::new(),
            ticker: Ticker::new(setup.settings.net_server_max_tick_rate),
            pulse: Pulse::new(setup.settings.net_server_max_tick_rate),
            is_done: false,
            has_lasting_identity,
            checkpoints: None,
            #[cfg(feature = "web")]
            web: None,
            #[cfg(feature = "agones")]
            agones: Agones::port_from_environment()?
                .map(|port| Agones::start(port, setup.settings.max_players))
                .transpose()?,
        })
    }

    /// Where it listens, with the port that it got.
    pub fn local_addr(&self) -> SocketAddr {
        self.socket.local_addr()
    }

    /// Keeps the match in a file, and first [restores](Server::restore) any that is there. Says whether
    /// there was one. Call it before the game spawns anything.
    ///
    /// A file that is damaged, newer or in use is an error, and is left as it is. After a
    /// [shutdown](Server::shut_down) the file is removed.
    ///
    /// A thread appends the changes every 100 ms, and syncs the file each second. If a power cut leaves the last
    /// writes out of order, the file counts as damaged. A failing disk raises one warning, and another when writing
    /// works again. The file keeps its last whole tick meanwhile.
    ///
    /// The file is rewritten, by way of `FILE.new`, when it passes three times the size of the match plus 1 MiB.
    /// The empty `FILE.lock` stays beside it, so a network file system has to support locks.
    ///
    /// ```no_run
    /// # use bunchwire::host::{HostError, ServerHost};
    /// # fn set_up_match(_: &mut ServerHost) {}
    /// # fn run(mut server: ServerHost) -> Result<(), HostError> {
    /// if !server.checkpoint("match.checkpoint")? {
    ///     set_up_match(&mut server);
    /// }
    /// # Ok(()) }
    /// ```
    pub fn checkpoint(&mut self, path: impl AsRef<Path>) -> Result<bool, HostError> {
        self.take_over(path, Duration::ZERO)
    }

    /// The same, but it waits up to `patience` for the server that has the file to
    /// [hand over](Server::hand_over) or die. Clients that come meanwhile wait too.
    pub fn take_over(
        &mut self,
        path: impl AsRef<Path>,
        patience: Duration,
    ) -> Result<bool, HostError> {
        if !self.has_lasting_identity {
            return Err(HostError::CheckpointWithoutKey);
        }
        self.checkpoints = Some(Checkpoints::open(&mut self.server, path.as_ref(), patience)?);
        tracing::info!(target: SERVER_LOG, file = clean(&path.as_ref().to_string_lossy()), "keeping a checkpoint");
        Ok(self.server.is_restored())
    }

    /// Serves the dashboard, metrics and WebSocket players over HTTP, in place of any earlier
    /// site, for as long as this host lives. It needs the feature `web`.
    ///
    /// ```no_run
    /// # use bunchwire::host::{HostError, ServerHost, Site};
    /// # fn run(mut server: ServerHost) -> Result<(), HostError> {
    /// let dashboard = server.serve(Site::local(7780))?;
    /// println!("{}", dashboard.url());
    /// # Ok(()) }
    /// ```
    #[cfg(feature = "web")]
    pub fn serve(&mut self, site: Site) -> Result<&Dashboard, HostError> {
        self.web = None;
        Ok(&self.web.insert(Web::start(site)?).dashboard)
    }

    /// Where it [serves](Self::serve) HTTP, if it does.
    #[cfg(feature = "web")]
    pub fn dashboard(&self) -> Option<&Dashboard> {
        self.web.as_ref().map(|web| &web.dashboard)
    }

    /// Reports to the Agones sidecar at this port, and has SIGTERM start a [drain](Server::drain).
    /// With the feature `agones`, a host does so by itself if `AGONES_SDK_HTTP_PORT` is set.
    #[cfg(feature = "agones")]
    pub fn connect_to_agones(&mut self, port: u16) -> Result<(), HostError> {
        self.agones = Some(Agones::start(port, self.server.settings().max_players)?);
        Ok(())
    }

    /// Whether it [reports to Agones](Self::connect_to_agones), so that SIGTERM is not the game's to handle.
    #[cfg(feature = "agones")]
    pub fn is_under_agones(&self) -> bool {
        self.agones.is_some()
    }

    /// Sends the last frame, waits for the next tick of `NetServerMaxTickRate`, and receives.
    ///
    /// After [`shut_down`](Server::shut_down) it goes on until the goodbyes are done and the game
    /// has had a frame for the last events. Then it returns false. So it does after a
    /// [handover](Server::hand_over), where the game gets no frames during the goodbyes.
    pub fn tick(&mut self) -> bool {
        self.end_frame(self.clock.now());
        if self.is_done {
            return false;
        }
        self.ticker.wait();
        self.begin_frame(self.clock.now());
        while self.server.has_handed_over() && !self.server.is_shut_down() {
            self.end_frame(self.clock.now());
            self.ticker.wait();
            self.begin_frame(self.clock.now());
        }
        self.is_done = self.server.is_shut_down();
        true
    }

    /// The first half of a frame: reads all that is waiting, and only then dispatches.
    pub fn begin_frame(&mut self, now: Duration) {
        self.pulse.begin(self.server.tick_number());
        let _tick = self.pulse.span().entered();
        self.server.set_wall_clock(now, std::time::SystemTime::now());
        self.read_and_dispatch(now);
        self.checkpoints.iter_mut().for_each(|it| it.begin_frame(&mut self.server));
        #[cfg(feature = "agones")]
        if let Some(agones) = &mut self.agones {
            agones.on_tick(&mut self.server);
        }
    }

    fn read_and_dispatch(&mut self, now: Duration) {
        #[cfg(feature = "web")]
        if let Some(web) = &mut self.web {
            return web.begin_frame(now, &mut self.server, &mut self.socket);
        }
        self.socket.receive(|from, datagram| self.server.receive(now, from, datagram));
        self.socket.unreachable().for_each(|addr| self.server.port_unreachable(addr));
        self.server.dispatch(now);
    }

    /// The second half of a frame: flushes and sends.
    pub fn end_frame(&mut self, now: Duration) {
        let _tick = self.pulse.span().entered();
        self.flush_and_send(now);
        self.checkpoints.iter_mut().for_each(|it| it.end_frame(&mut self.server));
        self.pulse.end(now, self.socket.unsent());
    }

    fn flush_and_send(&mut self, now: Duration) {
        #[cfg(feature = "web")]
        if let Some(web) = &mut self.web {
            return web.end_frame(now, &mut self.server, &mut self.socket);
        }
        self.server.flush(now);
        self.socket.send(self.server.transmits().map(|transmit| (transmit.to, transmit.bytes)));
    }
}

/// The sidecar hears of a shutdown only now, since it then ends the pod: the game has had time to save.
#[cfg(feature = "agones")]
impl Drop for ServerHost {
    fn drop(&mut self) {
        if let Some(agones) = self.agones.as_mut().filter(|_| self.server.is_shut_down()) {
            agones.shut_down();
        }
    }
}

impl Deref for ServerHost {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

impl DerefMut for ServerHost {
    fn deref_mut(&mut self) -> &mut Server {
        &mut self.server
    }
}
