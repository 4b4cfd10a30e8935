//! A client's calls: those that it makes, and those that wait for their actor to be shown.

use super::copies::CopyKey;
use super::copy::Presence;
use super::event::Queued;
use super::{ClientEvent, Replica};
use crate::channel::{Channels, Fault};
use crate::codec::{Call, CallError, Request};
use crate::schema::{ActorId, ClampWarnings, Clamped, RpcInfo};
use crate::wire::BitReader;

#[derive(Default)]
pub(super) struct CallAccounts {
    /// What the server's calls that wait count against the connection's cap.
    pub waiting_cost: usize,
    /// Reliable calls of this client's that never ran.
    lost: u64,
    clamps: ClampWarnings,
    /// The server waits for the reliable calls so far, and takes no more.
    pub is_handing_over: bool,
}

impl Replica {
    /// Sends the call that `request` makes from the RPCs of the actor's class.
    pub(crate) fn send_call(
        &mut self,
        actor: ActorId,
        channels: Option<&mut Channels>,
        request: impl for<'a> FnOnce(&'a [RpcInfo]) -> Result<Request<'a>, CallError>,
    ) -> Result<(), CallError> {
        let copy = &self.copies[self.copies.find(actor).ok_or(CallError::NoSuchActor(actor))?];
        match copy.presence {
            Presence::Shown(_) => {}
            Presence::TornOff(_) | Presence::Forced { .. } => {
                return Err(CallError::NoChannel(actor));
            }
            Presence::Waiting | Presence::Unloaded => return Err(CallError::NoSuchActor(actor)),
        }
        let schema = self.decoder.schema();
        let mut request = request(&schema.classes()[copy.class()].rpcs)?;
        let clamped = Clamped::Rpc(request.index);
        if let Some((translator, original)) =
            self.translator.as_ref().zip(copy.extras().original.as_ref())
        {
            request = translator.request(original, &request)?;
        }
        let message = request.encode(self.epoch, true, copy.extras().parent.map(|_| actor))?;
        if !copy.extras().relations.owned {
            return Err(CallError::NotOwner(actor));
        }
        let root = self
            .copies
            .find(copy.extras().parent.unwrap_or(actor))
            .ok_or(CallError::NoChannel(actor))?;
        let route = self.copies[root].channel.zip(channels);
        let route = route.filter(|(index, channels)| channels.usable(*index).is_some());
        let (index, channels) = route.ok_or(CallError::NoChannel(actor))?;
        if request.info.reliable && self.calls.is_handing_over {
            return Err(CallError::HandingOver);
        }
        if !channels.may_take(message.len(), request.info.reliable) {
            return Err(CallError::Full);
        }
        channels.send_call(index, message.into(), request.info.reliable, true);
        if request.is_clamped {
            let warning = self.calls.clamps.warning(schema, copy.class(), actor, clamped);
            self.events
                .extend(warning.map(|text| Queued::Other(ClientEvent::Warning(text).into())));
        }
        let sent = &mut self.copies[root].extras_mut().calls_sent;
        *sent = sent.wrapping_add(request.info.reliable.into());
        Ok(())
    }

    pub(crate) fn on_calls_lost(&mut self, actor: ActorId, count: u32) {
        self.calls.lost += u64::from(count);
        self.emit(ClientEvent::CallsLost { actor: actor.in_epoch(self.epoch), count });
    }

    pub(crate) fn set_handing_over(&mut self, is_handing_over: bool) {
        self.calls.is_handing_over = is_handing_over;
    }

    pub(crate) fn calls_lost(&self) -> u64 {
        self.calls.lost
    }

    /// Reads a call from the channel of `key`. `cap` bounds those that wait.
    pub(super) fn read_call(
        &mut self,
        key: CopyKey,
        sub_object: Option<ActorId>,
        bits: BitReader<'_>,
        cap: usize,
    ) -> Result<(), Fault> {
        let (copies, root) = (&self.copies, self.copies[key].id);
        let target = sub_object.map_or(Some(key), |it| {
            copies.find(it).filter(|&it| copies[it].extras().parent == Some(root))
        });
        // The sub-object has left the view, and its own close has overtaken the call.
        let Some(target) = target.map(|key| &copies[key]) else { return Ok(()) };
        let call = match self.translator.as_ref().zip(target.extras().original.as_ref()) {
            Some((translator, original)) => {
                translator.read_call(root, (target.id, original), bits)?
            }
            None => Some(Call::read(self.schema(), root, target.id, target.class(), bits)?),
        };
        let Some(call) = call else { return Ok(()) };
        self.calls.waiting_cost += call.cost();
        self.copies[key].extras_mut().calls.push_back(call);
        self.run_calls(key);
        if self.calls.waiting_cost > cap {
            return Err(Fault::Overflow("too many calls wait for a class to load"));
        }
        Ok(())
    }

    /// Delivers a channel's calls in order, up to the first whose target is not shown yet.
    pub(super) fn run_calls(&mut self, key: CopyKey) {
        while self.copies[key].presence != Presence::Waiting
            && let Some(target) =
                self.copies[key].extras().calls.front().map(|call| self.copies.find(call.actor()))
        {
            let presence = target.map(|target| self.copies[target].presence);
            if presence == Some(Presence::Waiting) && self.copies[key].is_shown() {
                return;
            }
            if let Some(call) = self.copies[key].extras_mut().calls.pop_front() {
                self.calls.waiting_cost -= call.cost();
                match presence {
                    Some(Presence::Shown(_)) if call.rpc().is_built_in() => self.on_grant(call),
                    Some(Presence::Shown(_)) => self.events.push_back(Queued::Rpc(Box::new(call))),
                    _ => {}
                }
            }
            if let Some(sub_object) = target.filter(|&target| target != key)
                && let Some(reason) = self.copies[sub_object].ending
                && !self.has_calls(sub_object)
            {
                self.finish(sub_object, reason);
            }
        }
        if self.copies[key].extras().calls.is_empty()
            && let Some(reason) = self.copies[key].ending
        {
            self.finish(key, reason);
        }
    }

    /// Whether any call waits on a copy's channel, or for a sub-object on that of its actor.
    pub(super) fn has_calls(&self, key: CopyKey) -> bool {
        let copy = &self.copies[key];
        let parent = copy.extras().parent.and_then(|parent| self.copies.find(parent));
        !copy.extras().calls.is_empty()
            || parent.is_some_and(|parent| {
                self.copies[parent].extras().calls.iter().any(|call| call.actor() == copy.id)
            })
    }
}
