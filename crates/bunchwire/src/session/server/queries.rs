//! Looking into a server.

use super::Server;
use super::peer::PeerStage;
use crate::delivery::ViewerId;
use crate::schema::ActorId;
use crate::session::{ChannelInfo, ConnectionInfo, Counters};
use crate::world::{PlayerId, WorldError};

/// How many entries a server's tables hold, for watching that nothing leaks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct TableSizes {
    /// Connections, including those that are only saying goodbye.
    pub connections: usize,
    /// Routes to them, and unfinished handshakes.
    pub routes: usize,
    /// Players, connected or kept.
    pub players: usize,
    /// Those of them that have a controller.
    pub views: usize,
    /// Actors, including destroyed ones that a client has yet to be told of.
    pub actors: usize,
    /// Pairs of actor and connection that have a channel, a dormant copy or a wait for either.
    pub subscriptions: usize,
}

impl Server {
    /// Every connection.
    pub fn connections(&self) -> impl Iterator<Item = ConnectionInfo> {
        self.peers.iter().map(|(_, peer)| peer.info())
    }

    /// The connection that a player is on.
    pub fn connection(&self, player: PlayerId) -> Option<ConnectionInfo> {
        self.peer_of(player).map(|peer| peer.info())
    }

    /// The channels of a player's connection.
    pub fn channels(&self, player: PlayerId) -> Vec<ChannelInfo> {
        let Some(key) = self.players.get(&player).and_then(|player| player.peer()) else {
            return Vec::new();
        };
        ChannelInfo::of_all(&self.peers[key].connection, |index| {
            self.delivery.viewers.get(ViewerId::new(key))?.actor_on(index)
        })
    }

    /// Why a player has or lacks an actor, and what of it waits: a sentence for people, true as of the last flush.
    pub fn why(&self, actor: impl Into<ActorId>, player: PlayerId) -> Result<String, WorldError> {
        let (world, actor) = (&self.world, actor.into());
        let (why, slot) =
            (self.interest.why(world, &self.delivery.viewers, actor, player)?, world.slot(actor)?);
        let wait = self.delivery.viewers.seat_of(player).and_then(|(viewer, _)| {
            self.delivery.explain_wait(world, slot, viewer, &self.peers[viewer.index()].connection)
        });
        Ok(wait.into_iter().fold(why, |why, wait| format!("{why}; {wait}")))
    }

    /// For each of the schema's classes, the bits of spawns, updates and calls sent so far to all
    /// clients. Headers and resent bunches are left out.
    pub fn bits_by_class(&self) -> Vec<u64> {
        self.delivery.bits_by_class(self.schema().classes().len())
    }

    /// What has been dropped.
    pub fn counters(&self) -> Counters {
        Counters {
            calls_dropped: self.counters.calls_dropped + self.delivery.viewers.calls_dropped(),
            ..self.counters
        }
    }

    /// The sizes of the tables. This looks at every actor.
    pub fn table_sizes(&self) -> TableSizes {
        let (actors, views) = (self.world.store().len(), self.world.players().len());
        let subscriptions = self.delivery.viewers.subscription_count();
        let (connections, routes, players) =
            (self.peers.len(), self.listener.table_entries(), self.players.len());
        TableSizes { connections, routes, players, views, actors, subscriptions }
    }

    /// Whether every client has acknowledged all that it should have, and no login or close is under way.
    pub fn is_settled(&self) -> bool {
        let is_quiet = |(key, peer): (usize, &super::RemotePeer)| match peer.stage {
            PeerStage::Joined => {
                peer.is_heard()
                    && peer.clips.is_empty()
                    && peer.connection.is_settled()
                    && self.delivery.viewers[ViewerId::new(key)].is_settled()
            }
            PeerStage::InReview | PeerStage::Welcomed(_) => peer.connection.is_settled(),
            _ => false,
        };
        self.world.is_settled()
            && self.delivery.viewers.is_settled()
            && self.recorder.is_settled()
            && self.writers.are_settled(self.now)
            && self.peers.iter().all(is_quiet)
    }

    /// Panics if the tables contradict each other, which is a fault of this library's. It looks at everything.
    #[cfg(feature = "testkit")]
    pub fn check_invariants(&self) {
        self.world.check_invariants();
        self.delivery.viewers.check_invariants(&self.world);
        for (key, peer) in self.peers.iter().filter(|(_, peer)| peer.has_joined()) {
            peer.connection.channels.check_invariants();
            let party = self.delivery.viewers[ViewerId::new(key)].party();
            assert_eq!(
                party.players().count(),
                peer.players.len(),
                "{party:?} has a seat for each player"
            );
            assert!(party.players().all(|player| self.players[&player].peer() == Some(key)));
        }
    }
}
