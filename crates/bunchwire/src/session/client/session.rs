//! A client's connection from Hello on: logging in, loading maps, and its local players.

use std::time::Duration;

use super::watching::{ClipInbox, Programme};
use super::{Client, ClientEvent};
use crate::channel::ChannelIndex;
use crate::channel::OwnChannels;
use crate::channel::{Connection, Fault};
use crate::limits;
use crate::link::{Mismatch, PROTOCOL_VERSION, Restart};
use crate::replica::Replica;
use crate::schema::mapping::{Scope, visit_parts};
use crate::schema::{ActorId, Handle, PlayerController, Schema, SchemaError};
use crate::session::control::{self, Notice, PartSet, Received};
use crate::session::watchdog::Watchdog;
use crate::session::{ConnectionId, ConnectionInfo, EndReason, Ending, LoginState, Url};
use crate::wire::{ControlMessage, OnlineId};

/// How long `Joined` waits for a pawn that the controller names. The server may be hiding it.
const PAWN_PATIENCE: Duration = Duration::from_secs(5);

/// One of a client's players.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LocalPlayer {
    /// Its name, as the server has it.
    pub name: String,
    /// Its controller.
    pub controller: Handle<PlayerController>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LoginStage {
    AwaitingChallenge,
    AwaitingWelcome,
    Welcomed,
    AwaitingPlayer,
    Joined,
}

/// A client's part in its server's handover.
pub(super) struct Handover {
    to: String,
    tick: u64,
    /// It has told the server that all its reliable data has arrived.
    is_ready: bool,
}

pub(super) struct AnnouncedMap {
    pub name: String,
    first_guid: u64,
    is_loaded: bool,
}

/// A player that the server has seated, and whose actors are on their way.
pub(super) struct PendingPlayer {
    player: LocalPlayer,
    resumed: bool,
    since: Duration,
}

pub(super) struct Session {
    pub id: ConnectionId,
    pub connection: Connection,
    pub stage: LoginStage,
    /// The options to log in with.
    pub url: String,
    pub map: Option<AnnouncedMap>,
    pub arrivals: Vec<PendingPlayer>,
    pub players: Vec<LocalPlayer>,
    /// How many child players it has asked for.
    pub child_requests: u64,
    pub handover: Option<Handover>,
    /// As the connection had counted them at the last flush.
    pub messages_shed: u64,
    /// They wait for a prediction to take them.
    pub refused_inputs: Vec<control::RefusedInputs>,
    pub restart: Restart,
    pub watchdog: Watchdog,
    pub own_channels: OwnChannels,
    pub programme: Programme,
    pub clips: ClipInbox,
}

impl Session {
    pub fn info(&self) -> ConnectionInfo {
        ConnectionInfo::new(self.id, &self.connection, self.login_state(), &[])
    }

    pub fn login_state(&self) -> LoginState {
        match self.stage {
            LoginStage::AwaitingChallenge | LoginStage::AwaitingWelcome => LoginState::LoggingIn,
            LoginStage::Joined if !self.is_loading() => LoginState::Joined,
            LoginStage::Welcomed | LoginStage::AwaitingPlayer | LoginStage::Joined => {
                LoginState::Welcomed
            }
        }
    }

    /// Returns the number of the request.
    pub fn ask_for_child(&mut self, url: &Url) -> u64 {
        let url = url.without_address().to_string();
        control::send(&mut self.connection, ControlMessage::JoinSplit { url, id: OnlineId::NONE });
        self.child_requests += 1;
        self.child_requests
    }

    pub fn advance_handover(&mut self) {
        if let Some(handover) = self.handover.as_mut().filter(|it| !it.is_ready)
            && self.connection.unacknowledged_bytes().is_none()
        {
            control::send(&mut self.connection, Notice::HandoverReady { tick: handover.tick });
            handover.is_ready = true;
        }
    }

    /// The ending as the game hears of it. A handover holds even if its goodbye is lost.
    pub fn amend(&self, ending: Ending) -> Ending {
        let ending = match &self.handover {
            Some(handover) if ending.reason.is_network() => {
                Ending::new(EndReason::Handover, &handover.to)
            }
            _ => ending,
        };
        let unsent =
            self.connection.unacknowledged_bytes().filter(|_| ending.reason == EndReason::Handover);
        ending.without(unsent.unwrap_or(0))
    }

    pub fn is_loading(&self) -> bool {
        self.map.as_ref().is_some_and(|map| !map.is_loaded)
    }
}

impl Client {
    /// Says that the map of the last [`ClientEvent::LoadMap`] is loaded. Its level actors spawn now.
    pub fn finish_loading(&mut self) {
        if let Err(fault) = self.place_level() {
            self.end(fault.into());
        }
        self.replica.heal_references();
    }

    fn place_level(&mut self) -> Result<(), Fault> {
        let Some(session) = self.link.session_mut() else { return Ok(()) };
        let Some(map) = session.map.as_mut().filter(|map| !map.is_loaded) else { return Ok(()) };
        map.is_loaded = true;
        self.replica.place_level(&map.name)?;
        control::send(
            &mut session.connection,
            Notice::Loaded { first_guid: map.first_guid, protocol: PROTOCOL_VERSION },
        );
        if session.stage == LoginStage::Welcomed {
            let rate = i32::try_from(self.settings.configured_internet_speed).unwrap_or(i32::MAX);
            control::send(&mut session.connection, ControlMessage::Netspeed(rate));
            control::send(&mut session.connection, ControlMessage::Join);
            session.stage = LoginStage::AwaitingPlayer;
        }
        Ok(())
    }

    /// Acts on a control message. One that ends the connection is returned as the error.
    pub(super) fn on_control(&mut self, received: Received) -> Result<(), Ending> {
        use ControlMessage::{
            Challenge, CloseReason, DebugText, Failure, GameSpecific, Upgrade, Welcome,
        };
        let Some(session) = self.link.session_mut() else { return Ok(()) };
        match (session.stage, received) {
            (_, Received::Message(Failure(text))) => {
                return Err(Ending::new(EndReason::Refused, text));
            }
            (_, Received::Message(CloseReason(text))) => return Err(Ending::decode(&text)),
            (_, Received::Message(Upgrade { network_version, .. })) => {
                return Err(control::version_mismatch(network_version, self.network_version));
            }
            (_, Received::Message(DebugText(text)) | Received::Notice(Notice::Warning(text))) => {
                self.replica.emit(ClientEvent::Warning(text))
            }
            (_, Received::Message(GameSpecific { .. })) => {}
            (LoginStage::AwaitingChallenge, Received::Message(Challenge(_))) => {
                if self.settings.network_version.is_some() {
                    let schema = self.replica.schema().hash();
                    control::send(&mut session.connection, Notice::Build { schema });
                }
                let url = std::mem::take(&mut session.url);
                let login = ControlMessage::Login {
                    response: "0".into(),
                    url,
                    id: OnlineId::NONE,
                    platform: "NULL".into(),
                };
                control::send(&mut session.connection, login);
                session.stage = LoginStage::AwaitingWelcome;
            }
            (LoginStage::AwaitingWelcome, Received::Message(Welcome { .. })) => {
                session.stage = LoginStage::Welcomed
            }
            (
                LoginStage::Welcomed | LoginStage::AwaitingPlayer | LoginStage::Joined,
                Received::Notice(notice),
            ) => {
                return self.on_notice(notice);
            }
            _ => return Err(Fault::Protocol("a control message out of turn").into()),
        }
        Ok(())
    }

    fn on_notice(&mut self, notice: Notice) -> Result<(), Ending> {
        let Some(session) = self.link.session_mut() else { return Ok(()) };
        match notice {
            Notice::Map { protocol: server, .. } if server != PROTOCOL_VERSION => {
                return Err(Mismatch::Envelope { server, client: PROTOCOL_VERSION }.into());
            }
            Notice::Schema(packed)
                if session.map.is_none() && self.settings.network_version.is_some() =>
            {
                let lacks = adopt_schema(&mut self.replica, &packed).map_err(|error| {
                    Ending::new(
                        EndReason::Refused,
                        format!("this build cannot play with the server's: {error}"),
                    )
                })?;
                control::send(&mut session.connection, Notice::Lacks(lacks));
            }
            Notice::Map { schema, .. } if schema != self.replica.server_schema().hash() => {
                let detail = "the server's schema differs from the client's; \
                              use the same one, or state the same NetworkVersion, on both";
                return Err(Ending::new(EndReason::Refused, detail));
            }
            Notice::Map { name, epoch, guids, state_channel, .. }
                if usize::from(state_channel) < limits::CHANNELS =>
            {
                if session.map.is_none() {
                    let index = ChannelIndex::new(state_channel.into());
                    let index = index
                        .ok_or(Fault::Protocol("the state channel's index is out of range"))?;
                    session.connection.channels.place_state_channel(index)?;
                    self.replica.epoch = epoch;
                }
                session.map = Some(AnnouncedMap {
                    name: name.clone(),
                    first_guid: guids.first,
                    is_loaded: false,
                });
                self.replica.unload_level(guids);
                self.replica.emit(ClientEvent::LoadMap(name));
                if !self.loads_manually {
                    self.place_level()?;
                }
            }
            Notice::Joined { name, controller, resumed }
                if session.arrivals.len() + session.players.len() < limits::LOCAL_PLAYERS =>
            {
                let id = ActorId::from_guid(controller).ok_or(Fault::Protocol("a null NetGUID"))?;
                let controller = Handle::new(id.in_epoch(self.replica.epoch));
                session.arrivals.push(PendingPlayer {
                    player: LocalPlayer { name, controller },
                    resumed,
                    since: self.now,
                });
                if std::mem::replace(&mut session.stage, LoginStage::Joined) != LoginStage::Joined {
                    session.own_channels.open_initial(&mut session.connection.channels);
                    for child in self.destination.iter_mut().flat_map(|it| &mut it.children) {
                        child.request = session.ask_for_child(&child.url);
                    }
                }
            }
            Notice::Left { name, request, controller, ending } => {
                let stays =
                    |player: &LocalPlayer| Some(player.controller.id().guid()) != controller;
                session.arrivals.retain(|arrival| stays(&arrival.player));
                session.players.retain(stays);
                if let Some(destination) = &mut self.destination {
                    destination.children.retain(|child| child.request != request);
                }
                self.replica.emit(ClientEvent::ChildLeft { name, ending: Ending::decode(&ending) });
            }
            Notice::CallsRefused { actor, count } => {
                let actor = ActorId::from_guid(actor).ok_or(Fault::Protocol("a null NetGUID"))?;
                self.replica.on_calls_lost(actor, count);
            }
            Notice::InputsRefused(inputs) => {
                if session.refused_inputs.len() == limits::REFUSED_INPUTS {
                    session.refused_inputs.remove(0);
                }
                session.refused_inputs.push(inputs);
            }
            Notice::Playhead(playhead) => {
                if session.programme.set_playhead(playhead)? {
                    self.replica.drop_torn_off();
                }
            }
            Notice::Beat => {}
            Notice::Marks(marks) => session.programme.add_marks(marks),
            Notice::Handover { to, tick } => {
                self.replica.set_handing_over(to.is_some());
                session.handover = to.map(|to| Handover { to, tick, is_ready: false });
            }
            _ => return Err(Fault::Protocol("a notice that makes no sense").into()),
        }
        Ok(())
    }

    /// Raises `Joined` for the players whose actors have come, in the order that the server seated them.
    pub(super) fn greet_arrivals(&mut self) {
        while let Some(session) = self.link.session_mut()
            && let Some(PendingPlayer { player, since, .. }) = session.arrivals.first()
            && let Some(pawn) =
                self.replica.get(player.controller).map(|controller| controller.pawn)
            && (self.replica.is_complete(player.controller.id())
                || self.now >= *since + PAWN_PATIENCE)
        {
            let PendingPlayer { player, resumed, .. } = session.arrivals.remove(0);
            session.players.push(player.clone());
            self.retry = None;
            self.replica.emit(ClientEvent::Joined {
                name: player.name,
                controller: player.controller,
                pawn,
                resumed,
            });
        }
    }
}

/// Has a replica decode by the schema that its server has described, and returns what it lacks of that.
fn adopt_schema(replica: &mut Replica, packed: &str) -> Result<PartSet, SchemaError> {
    replica.translate_from(Schema::from_description(packed)?)?;
    let (mut lacks, mut count) = (PartSet::default(), 0);
    visit_parts(replica.server_schema(), replica.schema(), Scope::StateAndCalls, |part| {
        if part.is_lacking {
            lacks.insert(count);
        }
        count += 1;
    });
    Ok(lacks)
}
