//! The first half of a client's frame: reading datagrams, and judging the connection afterwards.

use std::net::SocketAddr;
use std::time::Duration;

use super::destination::Destination;
use super::session::{LoginStage, Session};
use super::{Client, ClientEvent, Link};
use crate::channel::OwnChannels;
use crate::channel::{
    CONTROL, ChannelIndex, ChannelKind, Connection, DropReason, Fault, Inbox, Incoming, Message,
    Port,
};
use crate::limits;
use crate::link::{DialError, Path, Restart, SoftError};
use crate::recording::Clip;
use crate::session::watchdog::{Awaited, Watchdog, no_server};
use crate::session::{ConnectionId, ConnectionInfo, EndReason, Ending, control};
use crate::trace::ChannelStep;
use crate::wire::{ControlMessage, Side};

/// How long one attempt to reconnect dials, before the next backs off.
const RETRY_DIAL_TIME: Duration = Duration::from_secs(3);

impl Client {
    /// Reads one datagram. Whatever it holds, the worst that it can do is end the connection.
    pub fn receive(&mut self, now: Duration, from: SocketAddr, datagram: &[u8]) {
        self.now = now;
        if !self.emulator.intercept(now, from, datagram) {
            self.route(from, datagram);
        }
    }

    /// Reports that a datagram to `addr` came back as "port unreachable". An attempt to connect gives up
    /// on that address at the next dispatch. A connection ends in about a second, unless the server answers.
    pub fn port_unreachable(&mut self, addr: SocketAddr) {
        if !self.unreachable.contains(&addr) {
            self.unreachable.push(addr);
        }
    }

    /// Ends the first half of a frame: carries out a travel, and judges timeouts. Call it after all
    /// waiting datagrams are received.
    pub fn dispatch(&mut self, now: Duration) {
        self.now = now;
        while let Some((from, datagram)) = self.emulator.pop_incoming(now) {
            self.route(from, &datagram);
        }
        self.read(|connection, _, inbox| connection.skip_overdue(now, inbox));
        for at in 0..self.partings.len() {
            self.read_parting(at, |connection, _, inbox| connection.skip_overdue(now, inbox));
        }
        self.partings
            .iter_mut()
            .filter(|connection| self.unreachable.contains(&connection.path.addr))
            .for_each(|connection| connection.on_soft_error(now, SoftError::Unreachable));
        if let Some(ending) = self.judge() {
            self.end(ending);
        }
        self.unreachable.clear();
        self.replica.heal_references();
        self.greet_arrivals();
        self.carry_out_travel();
        self.replica.settle_grants();
    }

    fn route(&mut self, from: SocketAddr, datagram: &[u8]) {
        self.port.tap.on_arrival(self.now, from, datagram);
        let (now, mut is_sound) = (self.now, false);
        let mut receive = |connection: &mut Connection, port: &mut Port, inbox: &mut Inbox| {
            if connection.path.addr == from && connection.path.may_carry(datagram) {
                is_sound |= connection.receive(now, from, datagram, port, inbox)?;
            }
            Ok(())
        };
        for at in 0..self.partings.len() {
            self.read_parting(at, &mut receive);
        }
        match &mut self.link {
            // The destination is already the next server's, and must not get this one's key.
            Link::Dialing { .. } if self.travel.is_some() => return,
            Link::Dialing { race: Some(race), .. } if race.addrs().any(|addr| addr == from) => {
                return match race.receive(now, from, datagram) {
                    Some(Ok(path)) => self.on_connected(path),
                    Some(Err(error)) => self.end(self.refusal(error)),
                    None => {}
                };
            }
            Link::Up(session) if session.connection.path.addr == from => {
                if session.restart.receive(
                    now,
                    &session.connection.path,
                    self.network_version,
                    datagram,
                    &mut self.port.outbox,
                ) {
                    return;
                }
                self.read(receive);
            }
            _ => {}
        }
        self.counters.datagrams_dropped += u64::from(!is_sound);
    }

    fn refusal(&self, error: DialError) -> Ending {
        let (expected, actual) = match error {
            DialError::Mismatch(mismatch) => return mismatch.into(),
            DialError::ServerKey { expected, actual } => (expected, actual),
        };
        let advice = self.destination.as_ref().and_then(|it| it.key_advice.as_deref());
        let advice = advice.unwrap_or("get the right ?ServerKey= from whoever runs it");
        let detail = format!(
            "the server's key has changed or it is an impostor: \
             expected {expected}, got {actual}; {advice}"
        );
        Ending::new(EndReason::Refused, detail)
    }

    fn on_connected(&mut self, path: Path) {
        let (Link::Dialing { started, .. }, Some(destination)) =
            (&self.link, &mut self.destination)
        else {
            return;
        };
        let server_key = path.peer_key();
        destination.server_key = server_key;
        // A plain server would take an old connection's goodbye for this one's packets.
        self.partings.retain(|old| server_key.is_some() || old.path.addr != path.addr);
        let mut connection =
            Connection::new(self.now, Side::Client, path, self.kinds.clone(), &self.settings);
        connection.set_cap(self.settings.max_client_rate);
        connection.channels.open(ChannelKind::CONTROL);
        let (network_version, encryption_token) = (self.network_version, String::new());
        let hello = ControlMessage::Hello {
            little_endian: true,
            network_version,
            encryption_token,
            features: 0,
        };
        control::send_as(&mut connection, crate::channel::Reliability::Opening, &hello);

        self.last_connection += 1;
        let id = ConnectionId(self.last_connection);
        let mut session = Box::new(Session {
            id,
            connection,
            stage: LoginStage::AwaitingChallenge,
            url: destination.options(),
            map: None,
            arrivals: Vec::new(),
            players: Vec::new(),
            child_requests: 0,
            handover: None,
            messages_shed: 0,
            refused_inputs: Vec::new(),
            restart: Restart::Idle,
            watchdog: Watchdog::new(*started, (self.new_connection_type)()),
            own_channels: OwnChannels::new(id),
            programme: Default::default(),
            clips: Default::default(),
        });
        let info = session.info();
        session.watchdog.connection_type.opened(&info);
        self.link = Link::Up(session);
        self.replica.emit(ClientEvent::Connected { server_key });
    }

    /// Has the connection read something, and then acts on all that this brought.
    fn read(
        &mut self,
        read: impl FnOnce(&mut Connection, &mut Port, &mut Inbox) -> Result<(), Fault>,
    ) {
        let Some(session) = self.link.session_mut() else { return };
        let mut inbox = self.inbox.take().unwrap_or_default();
        let outcome =
            read(&mut session.connection, &mut self.port, &mut inbox).map_err(Ending::from);
        if let Err(ending) = inbox.events().try_for_each(|event| self.handle(event)).and(outcome) {
            self.end(ending);
        }
        inbox.clear();
        self.inbox = Some(inbox);
    }

    /// A connection that has ended reads only for acknowledgements, and for the server's own goodbye.
    fn read_parting(
        &mut self,
        at: usize,
        read: impl FnOnce(&mut Connection, &mut Port, &mut Inbox) -> Result<(), Fault>,
    ) {
        let (connection, inbox) = (&mut self.partings[at], self.inbox.get_or_insert_default());
        if read(connection, &mut self.port, inbox).is_err() {
            connection.abort();
        } else if inbox
            .events()
            .any(|event| matches!(event, Incoming::Message(message) if is_goodbye(&message)))
        {
            connection.acknowledge_goodbye(self.now, &mut self.port);
        }
        inbox.clear();
    }

    #[inline]
    fn handle(&mut self, event: Incoming<Message<'_>>) -> Result<(), Ending> {
        match event {
            Incoming::Created(index, ChannelKind::ACTOR) => self.replica.on_created(index),
            Incoming::Dropped(index, reason) => self.on_dropped(index, reason),
            Incoming::Message(message) => self.on_message(message)?,
            _ => {}
        }
        if self.replica.queued_events() > limits::CLIENT_EVENTS {
            return Err(Fault::Overflow("the game is not polling its events").into());
        }
        Ok(())
    }

    fn on_dropped(&mut self, index: ChannelIndex, reason: DropReason) {
        self.counters.bunches_dropped += 1;
        self.replica.trace(index, ChannelStep::Dropped(reason));
    }

    fn on_message(&mut self, message: Message<'_>) -> Result<(), Ending> {
        let Some(session) = self.link.session_mut() else { return Ok(()) };
        match message.kind {
            ChannelKind::STATE => self.replica.on_state(message)?,
            ChannelKind::ACTOR => {
                if let Some(reason) =
                    self.replica.on_message(message, self.settings.max_buffered_bytes)?
                {
                    self.on_dropped(message.index, reason);
                }
            }
            ChannelKind::CONTROL => {
                if is_goodbye(&message) {
                    session.connection.acknowledge_goodbye(self.now, &mut self.port);
                }
                control::read(self.settings.wire_layout, message.payload)?
                    .into_iter()
                    .try_for_each(|received| self.on_control(received))?;
                if is_goodbye(&message) {
                    return Err(Ending::new(
                        EndReason::Disconnect,
                        "the server closed the connection",
                    ));
                }
            }
            ChannelKind::CLIP => {
                if let Some(blocks) = session.clips.on_message(message)? {
                    let clip = Clip::new(self.replica.server_schema().clone(), blocks);
                    self.replica.emit(ClientEvent::Killcam(clip));
                }
            }
            _ => session.own_channels.on_message(
                &session.connection.channels,
                message,
                |channel, event| self.replica.emit(ClientEvent::Channel { channel, event }),
            )?,
        }
        Ok(())
    }

    fn judge(&mut self) -> Option<Ending> {
        match &mut self.link {
            // After an `open`, the destination is no longer what is being dialed.
            Link::Dialing { .. } if self.travel.is_some() => None,
            Link::None | Link::Leaving(_) => None,
            Link::Dialing { race, started } => {
                let server =
                    || self.destination.as_ref().map(Destination::describe).unwrap_or_default();
                if let Some(race) = race {
                    self.unreachable.iter().for_each(|&addr| race.strike_out(addr));
                    if race.addrs().next().is_none() {
                        return Some(no_server(server()));
                    }
                }
                let limit = self.settings.initial_connect_timeout;
                let limit = if self.retry.is_some() { limit.min(RETRY_DIAL_TIME) } else { limit };
                let is_overdue =
                    self.now >= started.saturating_add(limit) && !self.settings.no_timeouts;
                is_overdue.then(|| {
                    let detail =
                        format!("{} did not answer in {:.1} s", server(), limit.as_secs_f64());
                    Ending::new(EndReason::Timeout, detail)
                })
            }
            Link::Up(session) => {
                let has_joined = session.stage == LoginStage::Joined;
                if self.unreachable.contains(&session.connection.path.addr)
                    && !(has_joined && self.settings.allow_player_port_unreach)
                {
                    session.connection.on_soft_error(self.now, SoftError::Unreachable);
                }
                let awaited = if has_joined { Awaited::Anything } else { Awaited::Join };
                let state = session.login_state();
                let info = || ConnectionInfo::new(session.id, &session.connection, state, &[]);
                session.watchdog.judge(self.now, &self.settings, &session.connection, awaited, info)
            }
        }
    }
}

fn is_goodbye(message: &Message<'_>) -> bool {
    message.index == CONTROL && message.header.close.is_some()
}
