//! The calls that a client makes.

use super::Viewer;
use crate::channel::{Fault, Message};
use crate::codec::{ActorMessage, Call};
use crate::delivery::{ViewerId, Viewers};
use crate::schema::{ActorId, Target};
use crate::world::{PlayerId, World};

impl Viewers {
    /// Reads what a client sent on an actor channel. A call that it may not make is counted and dropped,
    /// since a change of owner may have overtaken it. Resolve the call's references with [`Self::may_name`].
    pub fn read_call(
        &mut self,
        world: &World,
        id: ViewerId,
        Message { index, header, payload: mut bits, .. }: Message<'_>,
    ) -> Result<Option<(PlayerId, Call)>, Fault> {
        let (ActorMessage::Call { sub_object }, false) =
            (ActorMessage::read(&header, 0, &mut bits)?, header.exports)
        else {
            return Err(Fault::Protocol(
                "a client sent something other than a call on an actor channel",
            ));
        };
        let (store, viewer) = (world.store(), &mut self[id]);
        let root = viewer
            .actor_on(index)
            .ok_or(Fault::Protocol("a call on a channel without an actor"))?;
        if header.is_reliable() {
            viewer.tally.on_heard(index);
        }
        let target =
            sub_object.map_or(Some(root), |it| (world.parent(it) == Some(root)).then_some(it));
        let record = target.and_then(|target| store.present(target)).map(|slot| &store[slot]);
        let record = record.filter(|record| record.is_replicated() && viewer.party.owns(record));
        let Some((record, player)) = record.and_then(|record| Some((record, record.player?)))
        else {
            viewer.on_call_refused(root, header.is_reliable());
            return Ok(None);
        };
        let call = Call::read(store.schema(), root, record.id, record.class(), bits)?;
        if call.rpc().target != Target::Server {
            return Err(Fault::Protocol("a client called an RPC that only the server may call"));
        }
        if !call.is_valid() {
            return Err(Fault::Protocol("a call failed its validation"));
        }
        Ok(Some((player, call)))
    }

    /// Whether a client has an actor, or lately had it. NetGUIDs are easy to guess.
    pub fn may_name(&self, world: &World, id: ViewerId, actor: ActorId) -> bool {
        world.store().present(actor).is_some_and(|slot| {
            self.holding(world.store(), slot, id).has_copy()
                || self[id].recent.contains(actor, world.committed_at())
        })
    }
}

impl Viewer {
    /// `root` is the actor whose channel carried the call.
    pub fn on_call_refused(&mut self, root: ActorId, is_reliable: bool) {
        self.calls_dropped += 1;
        if is_reliable {
            self.tally.on_refused(root);
        }
    }

    /// An actor on which the client's reliable calls have been refused, and how many.
    #[inline]
    pub fn pop_refused_calls(&mut self) -> Option<(ActorId, u32)> {
        self.tally.pop_refused()
    }
}
