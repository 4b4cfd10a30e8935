//! The game's own replication driver and connection type, which an ini file chooses by name.

use std::time::Duration;

use bunchwire::relevancy::{Changes, Graph, ReplicationDriver, Scene};
use bunchwire::{ActorId, ConnectionInfo, ConnectionType, Handle, LoginState, OnTimeout, PlayerId};

use crate::GameState;

const LOADING_GRACE: Duration = Duration::from_secs(10);

/// The stock graph with one more rule: everyone sees the leader, at any distance.
#[derive(Default)]
pub(crate) struct BaseReplicationGraph {
    graph: Graph,
    state: Option<Handle<GameState>>,
    leader: Option<ActorId>,
}

impl ReplicationDriver for BaseReplicationGraph {
    fn update(&mut self, scene: &mut Scene<'_>, changes: &Changes) {
        self.graph.update(scene, changes);

        let world = scene.world();
        self.state = self.state.or_else(|| changes.actors.iter().find_map(|&it| world.handle(it)));
        let leader = self.state.and_then(|state| Some(world.get(state)?.leader?.id()));
        let former = std::mem::replace(&mut self.leader, leader).filter(|&it| Some(it) != leader);
        if leader.is_none() && former.is_none() {
            return;
        }
        for player in scene.players().collect::<Vec<_>>() {
            former.into_iter().for_each(|former| scene.refresh(player, former));
            leader.into_iter().for_each(|leader| scene.set(player, leader, true));
        }
    }

    fn explain(&self, _: PlayerId, actor: ActorId) -> Option<String> {
        (self.leader == Some(actor)).then(|| "everyone sees the leader".into())
    }
}

/// Gives a client that is still loading the map ten more seconds, once.
#[derive(Default)]
pub(crate) struct BaseConnection {
    has_had_grace: bool,
}

impl ConnectionType for BaseConnection {
    fn timed_out(&mut self, connection: &ConnectionInfo, _waited: Duration) -> OnTimeout {
        let is_loading = connection.state == LoginState::Welcomed;
        if is_loading && !std::mem::replace(&mut self.has_had_grace, true) {
            OnTimeout::Wait(LOADING_GRACE)
        } else {
            OnTimeout::Close
        }
    }
}
