//! The actors that a client has lately had, and may still name in a call.

use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::limits::RECENT_ACTORS;
use crate::schema::ActorId;

#[derive(Default)]
pub(super) struct Recent {
    /// By NetGUID, when the client acknowledged the despawn.
    lost_at: FxHashMap<u64, Duration>,
    next_sweep: Duration,
}

impl Recent {
    pub fn insert(&mut self, actor: ActorId, now: Duration) {
        if now >= self.next_sweep {
            self.lost_at.retain(|_, &mut lost_at| is_recent(lost_at, now));
            self.next_sweep = now + RECENT_ACTORS;
        }
        self.lost_at.insert(actor.guid(), now);
    }

    pub fn contains(&self, actor: ActorId, now: Duration) -> bool {
        self.lost_at.get(&actor.guid()).is_some_and(|&lost_at| is_recent(lost_at, now))
    }
}

fn is_recent(lost_at: Duration, now: Duration) -> bool {
    now < lost_at + RECENT_ACTORS
}
