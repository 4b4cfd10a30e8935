//! Looking into a client.

use super::session::Session;
use super::travel::Travel;
use super::{Client, Link, LocalPlayer};
use crate::schema::{Actor, ActorId, Handle};
use crate::session::{ChannelInfo, ConnectionInfo, Counters};

/// Where a client stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClientState {
    /// It has no connection and wants none.
    Idle,
    /// It will reconnect by itself.
    Waiting,
    /// It is in the handshake or the login.
    Connecting,
    /// It is loading a map.
    Loading,
    /// It is in the game.
    Joined,
    /// It has left the game, and its last reliable calls are still on their way.
    Closing,
}

impl Client {
    /// Where the client stands.
    pub fn state(&self) -> ClientState {
        match &self.link {
            Link::None | Link::Leaving(_) if matches!(self.travel, Some(Travel::Open)) => {
                ClientState::Connecting
            }
            Link::None if self.retry.is_some() => ClientState::Waiting,
            Link::None => ClientState::Idle,
            Link::Leaving(_) => ClientState::Closing,
            Link::Up(session) if session.is_loading() => ClientState::Loading,
            Link::Up(session) if !session.players.is_empty() => ClientState::Joined,
            Link::Dialing { .. } | Link::Up(_) => ClientState::Connecting,
        }
    }

    /// The local players that have joined, the first being the one who connected.
    pub fn players(&self) -> &[LocalPlayer] {
        self.link.session().map_or(&[], |session| &session.players)
    }

    /// The first player's pawn.
    pub fn pawn(&self) -> Option<ActorId> {
        self.replica.get(self.players().first()?.controller)?.pawn
    }

    /// The map that the server is on.
    pub fn map(&self) -> Option<&str> {
        self.link.session()?.map.as_ref().map(|map| map.name.as_str())
    }

    /// The level actor with this name, if the client has it and it is a `T`.
    pub fn placed<T: Actor>(&self, name: &str) -> Option<Handle<T>> {
        self.replica.handle(self.placed_id(name)?)
    }

    /// The same for any class.
    pub fn placed_id(&self, name: &str) -> Option<ActorId> {
        self.replica.placed_id(self.map()?, name)
    }

    /// The connection, once the handshake is complete.
    pub fn connection(&self) -> Option<ConnectionInfo> {
        self.link.session().map(Session::info)
    }

    /// A count that rises by one for each of the server's packets that has not come.
    pub(crate) fn packets_missed(&self) -> u64 {
        self.link.session().map_or(0, |it| it.connection.packets_missed())
    }

    /// Its channels.
    pub fn channels(&self) -> Vec<ChannelInfo> {
        let of = |session: &Session| {
            ChannelInfo::of_all(&session.connection, |index| self.replica.actor_on(index))
        };
        self.link.session().map(of).unwrap_or_default()
    }

    /// What has been dropped.
    pub fn counters(&self) -> Counters {
        Counters {
            calls_dropped: self.counters.calls_dropped + self.replica.calls_lost(),
            ..self.counters
        }
    }

    /// How many entries the client's tables hold about actors, for watching that nothing leaks.
    pub fn table_entries(&self) -> usize {
        self.replica.table_entries()
    }

    /// Whether nothing is under way: no travel, login or goodbye, and all that was sent is acknowledged.
    /// An idle client that is settled can be dropped.
    pub fn is_settled(&self) -> bool {
        let is_quiet = match &self.link {
            Link::None => self.retry.is_none() && !self.emulator.is_holding(),
            Link::Dialing { .. } | Link::Leaving(_) => false,
            Link::Up(session) => session.connection.is_settled() && session.arrivals.is_empty(),
        };
        is_quiet
            && self.replica.are_writes_heard()
            && self.travel.is_none()
            && self.partings.is_empty()
    }
}
