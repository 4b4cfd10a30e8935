//! A change of map that waits for the calls before it.

use std::time::Duration;

use bunchwire::{ConnectionId, Server, Traffic};

/// A client that is silent for longer is not waited for.
const PATIENCE: Duration = Duration::from_secs(2);

/// A client drops a map's actors as soon as it hears of the next, and with them any call that is still on its way.
pub struct Travel {
    pub map: String,
    pub keeps_pawns: bool,
    tick: u64,
    deadline: Duration,
    /// Those that have yet to be seen with nothing reliable under way.
    awaited: Vec<ConnectionId>,
}

impl Travel {
    pub fn new(server: &Server, map: &str, keeps_pawns: bool) -> Self {
        Self {
            map: map.into(),
            keeps_pawns,
            tick: server.tick_number(),
            deadline: server.now() + PATIENCE,
            awaited: server.connections().map(|it| it.id).collect(),
        }
    }

    pub fn is_due(&mut self, server: &Server) -> bool {
        if server.tick_number() == self.tick {
            return false;
        }
        let is_busy = |it: &Traffic| it.buffered_bytes + it.waiting_bytes + it.waiting_spawns > 0;
        let busy = server.connections().filter(|it| is_busy(&it.traffic)).map(|it| it.id);
        self.awaited = busy.filter(|it| self.awaited.contains(it)).collect();
        self.awaited.is_empty() || server.now() >= self.deadline
    }
}
