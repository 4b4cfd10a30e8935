//! Calls from and to the server's actors.

use std::sync::Arc;

use serde_json::Value;

use super::World;
use super::reconcile::Goal;
use super::record::{Kept, Life, Link, Subscriber};
use super::store::Slot;
use crate::channel::{ChannelState, Channels, Delivery, Fault, Message};
use crate::replication::call::Request;
use crate::replication::clamped::Member;
use crate::replication::entry::read_optional_guid;
use crate::replication::message::Tag;
use crate::replication::{Call, CallError, PlayerId};
use crate::schema::{ActorId, Handle, Has, Rpc, RpcInfo, Target};
use crate::wire::{BitWriter, CloseReason};

/// A call that the game has made since the last flush.
pub(super) struct Outbound {
    /// `None` for a multicast.
    to: Option<PlayerId>,
    call: Waiting,
}

/// A call on its way to one connection's channel.
#[derive(Clone)]
pub(super) struct Waiting {
    /// The actor or sub-object that it is made on.
    target: ActorId,
    reliable: bool,
    message: Arc<BitWriter>,
}

impl Waiting {
    fn cost(&self) -> usize {
        self.message.len() / 8 + 64
    }
}

enum Attempt {
    Sent,
    NotYet,
    /// The connection may no longer see the actor.
    Void,
}

impl World {
    /// Calls a client or multicast RPC. It leaves with the next flush, after the actor's spawn.
    ///
    /// A call wakes a dormant actor for as long as it takes. A multicast goes to those who see the actor then.
    pub fn call<T: Has<R>, R: Rpc>(&mut self, actor: Handle<T>, rpc: R) -> Result<(), CallError> {
        self.make_call(actor.id(), |rpcs| Request::typed(rpcs, T::INDEX, &rpc))
    }

    /// The same by name, with arguments as JSON.
    pub fn call_named(
        &mut self,
        actor: impl Into<ActorId>,
        name: &str,
        args: &[Value],
    ) -> Result<(), CallError> {
        self.make_call(actor.into(), |rpcs| Request::named(rpcs, name, args))
    }

    /// Queues the call that `request` makes from the RPCs of the actor's class.
    pub(super) fn make_call(
        &mut self,
        actor: ActorId,
        request: impl for<'a> FnOnce(&'a [RpcInfo]) -> Result<Request<'a>, CallError>,
    ) -> Result<(), CallError> {
        let slot = self.store.present(actor).ok_or(CallError::NoSuchActor(actor))?;
        let (record, mut request) = (&self.store[slot], request(&self.store.class(slot).rpcs)?);
        let sub_object = record.extras().parent.map(|_| record.id);
        let message = Arc::new(request.encode(self.store.epoch, false, sub_object)?);
        if record.life != Life::Replicated {
            return Err(CallError::NoChannel(record.id));
        }
        let can_hear = |&player: &PlayerId| {
            self.viewer_of(player).is_some_and(|viewer| !self.is_hidden(slot, viewer))
        };
        let to = match request.info.target {
            Target::Multicast => None,
            _ => Some(record.player.filter(can_hear).ok_or(CallError::NoOwner(record.id))?),
        };
        let call = Waiting { target: record.id, reliable: request.info.reliable, message };
        self.calls.push(Outbound { to, call });
        if request.is_clamped {
            self.warn_of_clamp(slot, Member::Rpc(request.index));
        }
        Ok(())
    }

    pub(super) fn hand_out_calls(&mut self) {
        let mut calls = std::mem::take(&mut self.calls);
        for Outbound { to, call } in calls.drain(..) {
            let Some(slot) = self.store.find(call.target) else { continue };
            let (root, only) = (self.root_of(slot), to.map(|player| self.viewer_of(player)));
            for subscriber in &self.store[slot].subscribers {
                if subscriber.is_in_view()
                    && only.is_none_or(|only| only == Some(subscriber.viewer))
                    && !self.is_hidden(slot, subscriber.viewer)
                {
                    let viewer = &mut self.viewers[subscriber.viewer];
                    viewer.waiting_bytes += call.cost();
                    viewer.waiting.entry(root).or_default().push_back(call.clone());
                }
            }
        }
        self.calls = calls;
    }

    /// The size of the reliable calls that wait for a channel to this client.
    pub(crate) fn waiting_call_bytes(&self, viewer: u16) -> usize {
        let calls = self.viewers[viewer].waiting.values().flatten();
        calls.map(|call| call.message.len().div_ceil(8)).sum()
    }

    /// Whether an actor's end has to wait for calls that were made before it.
    #[inline]
    pub(super) fn is_held_for_calls(&self, slot: Slot, subscriber: &Subscriber) -> bool {
        let (viewer, record) = (&self.viewers[subscriber.viewer], &self.store[slot]);
        record.life != Life::Replicated
            && (viewer.waiting.contains_key(&self.root_of(slot))
                || viewer.calls_in_flight.contains(record.id))
            && self.may_hear(slot, subscriber)
    }

    pub(super) fn retire_calls(&mut self, viewer: u16, channels: &Channels) {
        if !self.viewers[viewer].calls_in_flight.is_empty() {
            let done = self.viewers[viewer].calls_in_flight.retire(channels);
            self.touch_ended(viewer, done);
        }
    }

    /// Has those of these sub-objects that have ended looked at again.
    pub(super) fn touch_ended(&mut self, viewer: u16, sub_objects: Vec<ActorId>) {
        for sub_object in sub_objects {
            if let Some(slot) = self.store.find(sub_object)
                && self.store[slot].life != Life::Replicated
                && let Some(subscriber) = self.store[slot].subscriber(viewer)
            {
                self.viewers[viewer].touch(slot, subscriber);
            }
        }
    }

    fn may_hear(&self, slot: Slot, subscriber: &Subscriber) -> bool {
        let is_unloaded = self.store[slot].is_level_actor()
            && self.store[slot].life == Life::Ended(CloseReason::LevelUnloaded);
        subscriber.is_in_view()
            && !is_unloaded
            && !self.is_hidden(slot, subscriber.viewer)
            && self.goal(slot, subscriber) != Goal::Gone(CloseReason::Relevancy)
    }

    /// Sends the calls whose channels are ready, opening channels for them whatever the budget.
    pub(super) fn send_calls(&mut self, viewer: u16, channels: &mut Channels) {
        if self.viewers[viewer].waiting.is_empty() {
            return;
        }
        let mut waiting = std::mem::take(&mut self.viewers[viewer].waiting);
        waiting.retain(|_, calls| {
            while let Some(call) = calls.front() {
                match self.attempt(viewer, call, channels) {
                    Attempt::NotYet if call.reliable => return true,
                    Attempt::Sent => {}
                    Attempt::NotYet | Attempt::Void => self.calls_dropped += 1,
                }
                self.viewers[viewer].waiting_bytes -= call.cost();
                calls.pop_front();
            }
            false
        });
        self.viewers[viewer].waiting = waiting;
        self.reconcile_touched(viewer, channels);
    }

    fn attempt(&mut self, viewer: u16, call: &Waiting, channels: &mut Channels) -> Attempt {
        let Some(slot) = self.store.find(call.target) else { return Attempt::Void };
        let root = self.root_of(slot);
        let index = match self.channel_for_call(root, viewer, channels) {
            Ok(index) => index,
            Err(attempt) => return attempt,
        };
        if slot != root {
            // The client can tell a sub-object that is gone from one that is yet to come only if the latter cannot happen.
            match self.channel_for_call(slot, viewer, channels) {
                Ok(own) if channels.state(own) == Some(ChannelState::Open) => {}
                Ok(_) => return Attempt::NotYet,
                Err(attempt) => return attempt,
            }
        }
        channels.send(index, Delivery::reliable_if(call.reliable), call.message.reader());
        self.encoder.bits_by_class[usize::from(self.store[slot].class)] +=
            call.message.len() as u64;
        if slot != root && call.reliable {
            self.viewers[viewer].calls_in_flight.on_sent(call.target, index, channels);
        }
        Attempt::Sent
    }

    fn channel_for_call(
        &mut self,
        slot: Slot,
        viewer: u16,
        channels: &mut Channels,
    ) -> Result<u16, Attempt> {
        let at = self.store[slot].find(viewer).map_err(|_| Attempt::Void)?;
        let subscriber = self.store[slot].subscribers[at];
        match subscriber.link {
            _ if !self.may_hear(slot, &subscriber) => Err(Attempt::Void),
            Link::Live(index) | Link::Drowsy(index) => Ok(index),
            Link::Closing(_) => Err(Attempt::NotYet),
            _ if self.viewers[viewer].is_loading && self.store[slot].is_level_actor() => {
                Err(Attempt::NotYet)
            }
            Link::None | Link::Queued => {
                let index = self.open(slot, at, channels).ok_or(Attempt::NotYet)?;
                self.viewers[viewer].touch(slot, &mut self.store[slot].subscribers[at]);
                Ok(index)
            }
        }
    }

    /// Reads what a client sent on an actor channel. A call that it may not make is counted and dropped,
    /// since a change of owner may have overtaken it.
    pub(crate) fn on_message(
        &mut self,
        viewer: u16,
        message: Message<'_>,
    ) -> Result<Option<(PlayerId, Call)>, Fault> {
        let mut bits = message.payload;
        if Tag::read(&mut bits)? != Tag::Call || message.header.exports {
            return Err(Fault::Protocol(
                "a client sent something other than a call on an actor channel",
            ));
        }
        let root = self.actor_on(viewer, message.index);
        let root = root.ok_or(Fault::Protocol("a call on a channel without an actor"))?;
        if message.header.is_reliable() {
            self.viewers[viewer].tally.on_heard(message.index);
        }
        let target = match read_optional_guid(&mut bits)? {
            Some(sub_object) => Some(sub_object).filter(|&it| self.parent(it) == Some(root)),
            None => Some(root),
        };
        let slot = target.and_then(|target| self.store.present(target));
        let slot = slot.filter(|&slot| {
            self.store[slot].life == Life::Replicated && self.is_owned_by(slot, viewer)
        });
        let Some((record, player)) =
            slot.and_then(|slot| Some((&self.store[slot], self.store[slot].player?)))
        else {
            self.refuse_call(Some(viewer).filter(|_| message.header.is_reliable()), root);
            return Ok(None);
        };
        let mut call = Call::read(&self.store.schema, root, record.id, record.class.into(), bits)?;
        let info = call.rpc();
        if info.target != Target::Server {
            return Err(Fault::Protocol("a client called an RPC that only the server may call"));
        }
        if info.validate.is_some_and(|is_valid| !is_valid(&info.args, &call.args)) {
            return Err(Fault::Protocol("a call failed its validation"));
        }
        call.resolve(|guid| ActorId::from_guid(guid).is_some_and(|id| self.may_name(viewer, id)));
        Ok(Some((player, call)))
    }

    /// Whether a client has an actor, or lately had it. NetGUIDs are easy to guess.
    fn may_name(&self, viewer: u16, actor: ActorId) -> bool {
        let Some(record) = self.store.present(actor).map(|slot| &self.store[slot]) else {
            return false;
        };
        let has_copy = match record.find(viewer).map(|at| record.subscribers[at]) {
            Ok(Subscriber { link: Link::None | Link::Queued, kept, .. }) => kept != Kept::Nothing,
            Ok(_) => true,
            Err(_) => record.is_level_actor(),
        };
        has_copy || self.viewers[viewer].recent.contains(actor, self.now)
    }

    /// Whether a call that has waited among the events may still run. Its references to nothing are cleared.
    pub(crate) fn admit_call(&mut self, player: PlayerId, call: &mut Call) -> bool {
        call.resolve(|guid| ActorId::from_guid(guid).is_some_and(|id| self.contains(id)));
        let is_admitted = self.owning_player(call.actor) == Some(player);
        if !is_admitted {
            self.refuse_call(self.viewer_of(player).filter(|_| call.rpc().reliable), call.root);
        }
        is_admitted
    }

    fn refuse_call(&mut self, viewer_to_tell: Option<u16>, root: ActorId) {
        self.calls_dropped += 1;
        if let Some(viewer) = viewer_to_tell {
            self.viewers[viewer].tally.on_refused(root);
        }
    }

    /// An actor on which this client's reliable calls have been refused, and how many.
    #[inline]
    pub(crate) fn pop_refused_calls(&mut self, viewer: u16) -> Option<(ActorId, u32)> {
        self.viewers[viewer].tally.pop_refused()
    }
}
