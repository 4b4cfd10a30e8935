//! Explains why a player has or lacks an actor.

use super::World;
use super::record::{Kept, Life, Link};
use crate::replication::PlayerId;
use crate::schema::ActorId;

impl World {
    /// Why a player has, or lacks, an actor: a sentence for people, true as of the last flush.
    pub fn why(&self, actor: impl Into<ActorId>, player: PlayerId) -> super::world::Result<String> {
        let (slot, view) = (self.slot(actor.into())?, self.view(player)?);
        let Some(seat) = view.seat else { return Ok("absent: the player is not connected".into()) };
        let record = &self.store[slot];
        if record.life == Life::TornOff {
            return Ok("torn off: it is no longer replicated".into());
        }
        if self.is_hidden(slot, seat.viewer) {
            return Ok(
                "hidden: the game has hidden it, or what it follows, from this player".into()
            );
        }
        let subscriber = record.find(seat.viewer).ok().map(|at| record.subscribers[at]);
        let is_seen = subscriber.is_some_and(|subscriber| subscriber.seen_by & seat.bit != 0);
        let reason = self.judge(view, slot);
        let cause = self.driver.as_ref().and_then(|driver| driver.explain(player, record.id));
        let cause = cause.unwrap_or_else(|| {
            match reason.is_relevant() == is_seen || record.listed.stirred {
                true => reason.to_string(),
                false => format!("the replication driver says so, although {reason}"),
            }
        });
        let copy = match subscriber
            .map(|subscriber| (subscriber.link, subscriber.kept, subscriber.grace))
        {
            Some((Link::Live(index), _, Some(_))) => {
                format!("kept on channel {index} until RelevantTimeout runs out")
            }
            Some((Link::Live(index), ..)) => format!("replicated on channel {index}"),
            Some((Link::Drowsy(index), ..)) => {
                format!("going dormant once channel {index} is acknowledged")
            }
            Some((Link::Queued, ..)) => {
                "waiting for bandwidth, a free channel or the map to load".into()
            }
            Some((Link::Closing(index), Kept::Nothing, _)) => format!("channel {index} is closing"),
            Some((_, Kept::Current, _)) => "the client keeps a dormant copy".into(),
            Some((_, Kept::Stale | Kept::Due, _)) => {
                "the client keeps a dormant copy that is out of date".into()
            }
            None if record.is_level_actor() => "the client has it as the level placed it".into(),
            _ => "the client has no copy".into(),
        };
        let is_relevant = if record.listed.stirred { reason.is_relevant() } else { is_seen };
        Ok(format!("{}: {cause}; {copy}", if is_relevant { "relevant" } else { "not relevant" }))
    }
}
