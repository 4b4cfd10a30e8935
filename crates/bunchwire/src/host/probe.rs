//! A client that goes only as far as the handshake or Welcome, with any server of Unreal's protocol.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rand::SeedableRng;

use super::system_seed;
use crate::channel::{
    CONTROL, ChannelKind, ChannelKinds, Connection, Fault, Inbox, Incoming, NoActors, Port,
    Reliability,
};
use crate::link::{DialError, Dialer, Mismatch, Path, Random};
use crate::wire::{BitWriter, ControlMessage, Framing, OnlineId, Side};
use crate::{SecretKey, Settings, Url, limits};

/// The longest wait for a datagram, after which resends are looked at.
const POLL: Duration = Duration::from_millis(5);
/// How long the goodbye may wait for its acknowledgement.
const GOODBYE: Duration = Duration::from_millis(300);

/// A check of a server, Unreal's or Bunchwire's. It needs no schema, and no player joins.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Probe {
    /// The number that the server's build requires.
    pub network_version: u32,
    /// The layout and the magic.
    pub framing: Framing,
    /// Whether to use the sealed envelope, with a new key. The server's key is not checked.
    pub is_sealed: bool,
    /// The options to log in with. Without them it stops after the handshake.
    pub login: Option<Url>,
    /// How long all of it may take.
    pub timeout: Duration,
}

/// An answer of the server's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProbeStep {
    /// It has answered the first datagram.
    Cookie,
    /// It has accepted the connection.
    Handshake,
    /// It has accepted Hello.
    Challenge,
    /// It has accepted the login.
    Welcome,
}

impl ProbeStep {
    /// The step as one lower-case word.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cookie => "cookie",
            Self::Handshake => "handshake",
            Self::Challenge => "challenge",
            Self::Welcome => "welcome",
        }
    }
}

/// Why a probe did not get as far as it wanted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ProbeFailure {
    /// The time ran out.
    #[error("no answer in time")]
    Silent,
    /// The server's machine says that the port is closed.
    #[error("nothing listens at that port")]
    Unreachable,
    /// The server wants this other network version.
    #[error("refused: the server wants network version {0}")]
    NetworkVersion(u32),
    /// It wants this other version of the handshake.
    #[error("refused: the server wants handshake version {0}")]
    HandshakeVersion(u8),
    /// It refuses with this text, which may be its own.
    #[error("refused: {0}")]
    Refused(String),
    /// It sent something that makes no sense.
    #[error("the server's answer is not understood: {0}")]
    Protocol(&'static str),
}

/// How far a probe got.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ProbeReport {
    /// The server's answers, each with the time since the start.
    pub steps: Vec<(ProbeStep, Duration)>,
    /// The map in Welcome.
    pub map: Option<String>,
    /// The game mode in Welcome.
    pub game_mode: Option<String>,
    /// `None` if it got as far as it wanted.
    pub failure: Option<ProbeFailure>,
}

impl Probe {
    /// A probe of the plain handshake in the default layout, with three seconds to spend.
    pub fn new(network_version: u32) -> Self {
        let (framing, timeout) = (Framing::default(), Duration::from_secs(3));
        Self { network_version, framing, is_sealed: false, login: None, timeout }
    }

    /// Probes a server, and blocks until that is done. An error is this machine's, not the server's.
    pub fn run(&self, server: SocketAddr) -> io::Result<ProbeReport> {
        let any: IpAddr = if server.is_ipv4() {
            Ipv4Addr::UNSPECIFIED.into()
        } else {
            Ipv6Addr::UNSPECIFIED.into()
        };
        let socket = UdpSocket::bind((any, 0))?;
        socket.connect(server)?;
        socket.set_read_timeout(Some(POLL))?;
        let (started, port, report) = (Instant::now(), Port::default(), ProbeReport::default());
        let mut run =
            ProbeRun { probe: self, server, socket, started, deadline: self.timeout, port, report };
        match run.go() {
            Ok(()) => {}
            Err(Stop::Failure(failure)) => run.report.failure = Some(failure),
            Err(Stop::Io(error)) => return Err(error),
        }
        Ok(run.report)
    }
}

enum Stop {
    Failure(ProbeFailure),
    Io(io::Error),
}

impl From<ProbeFailure> for Stop {
    fn from(failure: ProbeFailure) -> Self {
        Self::Failure(failure)
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset => {
                ProbeFailure::Unreachable.into()
            }
            _ => Self::Io(error),
        }
    }
}

impl From<Fault> for Stop {
    fn from((Fault::Protocol(why) | Fault::Overflow(why)): Fault) -> Self {
        ProbeFailure::Protocol(why).into()
    }
}

struct ProbeRun<'a> {
    probe: &'a Probe,
    server: SocketAddr,
    socket: UdpSocket,
    started: Instant,
    deadline: Duration,
    port: Port,
    report: ProbeReport,
}

impl ProbeRun<'_> {
    fn go(&mut self) -> Result<(), Stop> {
        let (path, settings) = (self.dial()?, Settings::default());
        let Some(url) = &self.probe.login else { return Ok(()) };
        let kinds =
            ChannelKinds::new(&settings.channel_definitions).expect("the stock kinds are sound");
        let mut connection =
            Connection::new(self.now(), Side::Client, path, Arc::new(kinds), &settings);
        connection.withhold_timing();
        let outcome = self.log_in(&mut connection, url);
        // The server frees the seat at once, and the outcome does not depend on it.
        _ = self.say_goodbye(&mut connection);
        outcome
    }

    fn now(&self) -> Duration {
        self.started.elapsed()
    }

    fn reach(&mut self, step: ProbeStep) {
        if self.report.steps.iter().all(|&(reached, _)| reached != step) {
            self.report.steps.push((step, self.now()));
        }
    }

    /// Sends what is due, and waits a moment for a datagram.
    fn exchange(&mut self) -> Result<Option<Vec<u8>>, Stop> {
        if self.now() >= self.deadline {
            return Err(ProbeFailure::Silent.into());
        }
        self.port.outbox.drain().try_for_each(|it| self.socket.send(it.bytes).map(drop))?;
        let mut buffer = [0; 2 * limits::PACKET_BYTES];
        match self.socket.recv(&mut buffer) {
            Ok(length) => Ok(Some(buffer[..length].to_vec())),
            Err(error) => match error.kind() {
                ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted => Ok(None),
                _ => Err(error.into()),
            },
        }
    }

    fn dial(&mut self) -> Result<Path, Stop> {
        let Probe { framing, network_version, is_sealed, .. } = *self.probe;
        let keys = is_sealed.then(|| (SecretKey::from_bytes(system_seed()), None));
        let random = Random::from_seed(system_seed());
        let mut dialer = Dialer::new(self.server, framing, network_version, keys, random);
        loop {
            dialer.flush(self.now(), &mut self.port.outbox);
            let Some(datagram) = self.exchange()? else { continue };
            match dialer.receive(self.now(), &datagram) {
                Some(Ok(path)) => {
                    self.reach(ProbeStep::Handshake);
                    return Ok(path);
                }
                Some(Err(error)) => {
                    let failure = refusal(error);
                    // A cookie that only led to the refusal of its version was no step.
                    if !matches!(failure, ProbeFailure::Refused(_)) {
                        self.report.steps.clear();
                    }
                    return Err(failure.into());
                }
                None if dialer.has_cookie() => self.reach(ProbeStep::Cookie),
                None => {}
            }
        }
    }

    /// Flushes, and reads what comes into `inbox`.
    fn turn(&mut self, connection: &mut Connection, inbox: &mut Inbox) -> Result<(), Stop> {
        inbox.clear();
        connection.flush(self.now(), &mut self.port, &mut NoActors);
        if let Some(datagram) = self.exchange()? {
            connection.receive(self.now(), self.server, &datagram, &mut self.port, inbox)?;
        }
        Ok(connection.skip_overdue(self.now(), inbox)?)
    }

    fn log_in(&mut self, connection: &mut Connection, url: &Url) -> Result<(), Stop> {
        let hello = ControlMessage::Hello {
            little_endian: true,
            network_version: self.probe.network_version,
            encryption_token: String::new(),
            features: 0,
        };
        connection.channels.open(ChannelKind::CONTROL);
        send(connection, Reliability::Opening, &hello);
        let mut inbox = Inbox::default();
        loop {
            self.turn(connection, &mut inbox)?;
            for event in inbox.events() {
                let Incoming::Message(mut message) = event else { continue };
                while message.index == CONTROL && !message.payload.is_empty() {
                    let control =
                        ControlMessage::read(self.probe.framing.layout, &mut message.payload);
                    if let Break(outcome) =
                        self.on_control(control.map_err(Fault::from)?, connection, url)
                    {
                        return Ok(outcome?);
                    }
                }
                if message.index == CONTROL && message.header.close.is_some() {
                    return Err(ProbeFailure::Refused("it closed the connection".into()).into());
                }
            }
        }
    }

    fn on_control(
        &mut self,
        control: ControlMessage,
        connection: &mut Connection,
        url: &Url,
    ) -> ControlFlow<Result<(), ProbeFailure>> {
        match control {
            ControlMessage::Challenge(_) => {
                self.reach(ProbeStep::Challenge);
                let (response, platform) = ("0".into(), "NULL".into());
                let login = ControlMessage::Login {
                    response,
                    url: url.to_string(),
                    id: OnlineId::NONE,
                    platform,
                };
                send(connection, Reliability::Reliable, &login);
                Continue(())
            }
            ControlMessage::Welcome { map, game_mode, .. } => {
                self.reach(ProbeStep::Welcome);
                (self.report.map, self.report.game_mode) = (Some(map), Some(game_mode));
                Break(Ok(()))
            }
            ControlMessage::Upgrade { network_version, .. } => {
                Break(Err(ProbeFailure::NetworkVersion(network_version)))
            }
            ControlMessage::Failure(text) | ControlMessage::CloseReason(text) => {
                Break(Err(ProbeFailure::Refused(text)))
            }
            _ => Continue(()),
        }
    }

    fn say_goodbye(&mut self, connection: &mut Connection) -> Result<(), Stop> {
        self.deadline = self.now() + GOODBYE;
        connection.close(self.now(), false, |_| BitWriter::new());
        let mut inbox = Inbox::default();
        while !connection.is_done() {
            self.turn(connection, &mut inbox)?;
        }
        Ok(())
    }
}

fn send(connection: &mut Connection, delivery: Reliability, message: &ControlMessage) {
    let mut bits = BitWriter::new();
    message.write(connection.path.framing.layout, &mut bits);
    if connection.channels.usable(CONTROL).is_some() {
        connection.channels.send(CONTROL, delivery, bits.reader());
    }
}

fn refusal(error: DialError) -> ProbeFailure {
    match error {
        DialError::Mismatch(Mismatch::Network { server, .. }) => {
            ProbeFailure::NetworkVersion(server)
        }
        DialError::Mismatch(Mismatch::Handshake { server, .. }) => {
            ProbeFailure::HandshakeVersion(server)
        }
        DialError::Mismatch(Mismatch::Envelope { server: 0, .. }) => {
            ProbeFailure::Refused("the server is plain".into())
        }
        DialError::Mismatch(Mismatch::Envelope { .. }) | DialError::ServerKey { .. } => {
            ProbeFailure::Refused("the server has another version of the sealed envelope".into())
        }
    }
}
