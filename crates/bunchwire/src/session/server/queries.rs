//! Looking into a server.

use super::Server;
use super::peer::Stage;
use crate::replication::PlayerId;
use crate::session::{ChannelInfo, ConnectionInfo, Counters};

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
    /// Actors, including destroyed ones whose channels are still closing.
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
            self.world.actor_on(key as u16, index)
        })
    }

    /// What has been dropped.
    pub fn counters(&self) -> Counters {
        Counters {
            calls_dropped: self.counters.calls_dropped + self.world.calls_dropped,
            ..self.counters
        }
    }

    /// The sizes of the tables. This looks at every actor.
    pub fn table_sizes(&self) -> TableSizes {
        let (actors, subscriptions, views) = self.world.table_entries();
        let (connections, routes, players) =
            (self.peers.len(), self.listener.table_entries(), self.players.len());
        TableSizes { connections, routes, players, views, actors, subscriptions }
    }

    /// Whether every client has acknowledged all that it should have, and no login or close is under way.
    pub fn is_settled(&self) -> bool {
        let is_quiet = |(key, peer): (usize, &super::Peer)| match peer.stage {
            Stage::Joined => {
                peer.is_heard()
                    && peer.connection.is_settled()
                    && self.world.is_viewer_settled(key as u16)
            }
            Stage::InReview | Stage::Welcomed(_) => peer.connection.is_settled(),
            _ => false,
        };
        self.world.is_settled() && self.peers.iter().all(is_quiet)
    }
}
