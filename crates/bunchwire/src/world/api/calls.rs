//! Calls from the server's actors.

use std::sync::Arc;

use serde_json::Value as Json;

use crate::codec::{CallError, OutgoingCall, Request};
use crate::schema::{ActorId, Clamped, Handle, Has, Key, Rpc, RpcInfo, Target, ToValue};
use crate::world::{PlayerId, World};

type Result<T = ()> = std::result::Result<T, CallError>;

impl World {
    /// Forgets the calls that were made since the last flush.
    pub(crate) fn discard_calls(&mut self) {
        self.next_journal.calls.clear();
    }

    /// Calls a client or multicast RPC. It leaves with the next flush, after the actor's spawn.
    ///
    /// A call wakes a dormant actor for as long as it takes. A multicast goes to those who see the actor then.
    ///
    /// - Reliable calls keep their order across one actor and its sub-objects.
    /// - An unreliable call is shed whole if it has not begun after
    ///   [`UNRELIABLE_WAIT`](crate::limits::UNRELIABLE_WAIT), or if it is in the way of a reliable call on its
    ///   actor. Once it has begun it is finished, and that reliable call waits. A large one is lost if any packet
    ///   is lost while it is under way.
    /// - A despawn waits for earlier reliable calls. If the actor leaves a view before its spawn is sent, its calls
    ///   to that client are given up.
    /// - A reference among the arguments is `None` if the client lacks its target when the call runs.
    /// - If the client's queue passes `MaxBufferedBytes`, its connection ends with `Overflow`.
    pub fn call<T: Has<R>, R: Rpc>(&mut self, actor: Handle<T>, rpc: R) -> Result {
        self.call_any(actor, rpc)
    }

    /// The same on an actor whose class is known only at run time.
    pub fn call_any(&mut self, actor: impl Into<ActorId>, rpc: impl Rpc) -> Result {
        self.make_call(actor.into(), |rpcs| Request::typed(rpcs, &rpc))
    }

    /// The same with no Rust type for the RPC either. `args` is a tuple or a list, with a part for each.
    pub fn call_with<'k>(
        &mut self,
        actor: impl Into<ActorId>,
        rpc: impl Into<Key<'k>>,
        args: impl ToValue,
    ) -> Result {
        self.make_call(actor.into(), |rpcs| Request::of_value(rpcs, rpc.into(), &args))
    }

    /// The same by name, with arguments as JSON.
    pub fn call_named(&mut self, actor: impl Into<ActorId>, name: &str, args: &[Json]) -> Result {
        self.make_call(actor.into(), |rpcs| Request::of_json(rpcs, name, args))
    }

    /// Queues the call that `request` makes from the RPCs of the actor's class.
    pub(crate) fn make_call(
        &mut self,
        actor: ActorId,
        request: impl for<'a> FnOnce(&'a [RpcInfo]) -> Result<Request<'a>>,
    ) -> Result {
        self.queue_call(actor, false, request)
    }

    /// The same, but one that `is_for_all` is a multicast, whatever its RPC says.
    pub(super) fn queue_call(
        &mut self,
        actor: ActorId,
        is_for_all: bool,
        request: impl for<'a> FnOnce(&'a [RpcInfo]) -> Result<Request<'a>>,
    ) -> Result {
        let slot = self.store.present(actor).ok_or(CallError::NoSuchActor(actor))?;
        let (record, mut request) = (&self.store[slot], request(&self.store.class(slot).rpcs)?);
        let sub_object = record.extras().parent.map(|_| record.id);
        let message = Arc::new(request.encode(self.store.epoch(), false, sub_object)?);
        if !record.is_replicated() {
            return Err(CallError::NoChannel(record.id));
        }
        let can_hear = |&player: &PlayerId| {
            let party = self.players.get(player).and_then(|player| player.party);
            party.is_some_and(|party| !party.is_hidden(&self.store, slot))
        };
        let to = match is_for_all || request.info.target == Target::Multicast {
            true => None,
            false => Some(record.player.filter(can_hear).ok_or(CallError::NoOwner(record.id))?),
        };
        let call = OutgoingCall { target: record.id, reliable: request.info.reliable, message };
        self.next_journal.calls.push((to, call));
        if request.is_clamped {
            self.warnings.on_clamped(&self.store, slot, Clamped::Rpc(request.index));
        }
        Ok(())
    }
}
