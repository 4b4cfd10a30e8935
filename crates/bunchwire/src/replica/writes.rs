//! The client's half of owner-written properties.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{ClientEvent, Replica, Role};
use crate::channel::Channels;
use crate::codec::{Call, Request};
use crate::schema::{
    Actor, ActorId, Class, Handle, Key, Target, ToValue, Value, ValueError, WriteMessage,
    WrittenValues,
};
use crate::world::WorldError;

type Result<T> = std::result::Result<T, WorldError>;

/// The least time between two writes of an actor: each frame's at 60 a second.
const INTERVAL: Duration = Duration::from_millis(12);
/// The last write is repeated this often until the server says that it has come.
const REPEAT: Duration = Duration::from_millis(50);

/// The actors that this client has been granted.
#[derive(Default)]
pub(super) struct Writes(BTreeMap<ActorId, Draft>);

struct Draft {
    term: u32,
    /// What its position is relative to.
    carrier: Option<ActorId>,
    /// The game has chosen that, and the copy's is behind.
    has_boarded: bool,
    /// A grant and the news of its carrier travel apart. It counts only while the two agree.
    is_in_force: bool,
    values: WrittenValues,
    /// The event that the game has yet to get of this term.
    news: Option<ClientEvent>,
    progress: Progress,
    sent_at: Option<Duration>,
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Changed,
    /// With this time on it.
    Sent(u32),
    Heard,
}

impl Draft {
    fn set(&mut self, values: WrittenValues) {
        if values != self.values {
            (self.values, self.progress) = (values, Progress::Changed);
        }
    }

    fn poll_write(&mut self, now: Duration) -> Option<WriteMessage> {
        let (time, interval) = match self.progress {
            Progress::Changed => (now.as_millis() as u32, INTERVAL),
            Progress::Sent(time) => (time, REPEAT),
            Progress::Heard => return None,
        };
        self.sent_at.is_none_or(|last| now >= last + interval).then(|| {
            (self.progress, self.sent_at) = (Progress::Sent(time), Some(now));
            WriteMessage {
                term: self.term,
                time,
                carrier: self.carrier,
                values: self.values.clone(),
            }
        })
    }
}

impl Writes {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    fn get(&self, actor: ActorId) -> Option<&Draft> {
        self.0.get(&actor).filter(|it| it.is_in_force)
    }

    fn get_mut(&mut self, actor: ActorId) -> Option<&mut Draft> {
        self.0.get_mut(&actor).filter(|it| it.is_in_force)
    }
}

impl Replica {
    /// Whether this client writes the actor's owner-written properties now. That begins with
    /// [`ClientEvent::Granted`], and lasts while it owns the actor. A change of carrier may interrupt it briefly.
    pub fn is_writer(&self, actor: impl Into<ActorId>) -> bool {
        self.writes.get(actor.into()).is_some()
    }

    /// Sends the owner-written properties of `value` to the server, which may correct or refuse them.
    ///
    /// ```
    /// # use bunchwire::*;
    /// # #[derive(Actor, Clone)]
    /// # struct Cart { #[net(position, owner_writes)] position: [f32; 2] }
    /// fn frame(client: &mut Client, cart: Handle<Cart>, seconds: f32) -> Result<(), WorldError> {
    ///     if let Some(mut value) = client.written(cart) {
    ///         value.position[0] += 5.0 * seconds;
    ///         client.write(cart, &value)?;
    ///     }
    ///     Ok(())
    /// }
    /// ```
    pub fn write<T: Actor>(&mut self, actor: Handle<T>, value: &T) -> Result<()> {
        self.get(actor).ok_or(WorldError::NoSuchActor(actor.id()))?;
        self.edit_draft(actor.id(), |class, values| Ok(values.overwritten(class, value)))
    }

    /// The same for one property of any class.
    pub fn write_value<'k>(
        &mut self,
        actor: impl Into<ActorId>,
        property: impl Into<Key<'k>>,
        value: impl ToValue,
    ) -> Result<()> {
        self.edit_draft(actor.into(), |class, values| {
            let mut values = values.clone();
            values.set(class, property.into(), &value)?;
            Ok(values)
        })
    }

    /// Attaches an actor that this client writes to a carrier, or detaches it, with no wait for the server. Use it
    /// for a platform that the actor stands on: others would otherwise see it trail behind.
    ///
    /// Nothing is converted, so write a position that is relative to the new carrier in the same frame. The server
    /// refuses the change unless its hook [allows](crate::Write::allow_boarding) it.
    pub fn write_carrier(
        &mut self,
        actor: impl Into<ActorId>,
        carrier: Option<ActorId>,
    ) -> Result<()> {
        let actor = actor.into();
        let class = self.class_of(actor).ok_or(WorldError::NoSuchActor(actor))?;
        if !class.is_position_written() {
            return Err(ValueError::new("its class has no position that is `owner_writes`").into());
        }
        if let Some(absent) = carrier.filter(|&it| !self.contains(it)) {
            return Err(WorldError::NoSuchActor(absent));
        }
        let draft = self.writes.get_mut(actor).ok_or(WorldError::NotWriter(actor))?;
        if draft.carrier != carrier {
            (draft.carrier, draft.has_boarded, draft.progress) = (carrier, true, Progress::Changed);
        }
        Ok(())
    }

    /// What the written position of an actor is relative to. That is [`Self::attached_to`], unless this client has
    /// [written](Self::write_carrier) another carrier.
    pub fn written_carrier(&self, actor: impl Into<ActorId>) -> Option<ActorId> {
        let actor = actor.into();
        self.writes.get(actor).map_or_else(|| self.attached_to(actor), |it| it.carrier)
    }

    fn edit_draft(
        &mut self,
        actor: ActorId,
        edit: impl FnOnce(&Class, &WrittenValues) -> Result<WrittenValues>,
    ) -> Result<()> {
        let (_, class) = self.locate(actor).ok_or(WorldError::NoSuchActor(actor))?;
        let draft = self.writes.get_mut(actor).ok_or(WorldError::NotWriter(actor))?;
        draft.set(edit(&self.decoder.schema().classes()[class], &draft.values)?);
        Ok(())
    }

    /// The actor with what this client was last granted or has written since, rounded as on the wire, while
    /// it is the writer. [`Self::get`] has it as the server sent it.
    pub fn written<T: Actor + Clone>(&self, actor: Handle<T>) -> Option<T> {
        let ((_, values), mut value) = (self.draft(actor.id())?, self.get(actor)?.clone());
        values.apply_to(self.class_of(actor)?, &mut value);
        Some(value)
    }

    /// The same of one property of any class.
    pub fn written_value<'k>(
        &self,
        actor: impl Into<ActorId>,
        property: impl Into<Key<'k>>,
    ) -> Result<Value<'_>> {
        let actor = actor.into();
        let class = self.class_of(actor).ok_or(WorldError::NoSuchActor(actor))?;
        let (_, values) = self.draft(actor).ok_or(WorldError::NotWriter(actor))?;
        let index = class.find_property(property.into()).map_err(WorldError::NoSuchProperty)?;
        values.value(class, index).map_or_else(|| self.value(actor, index), Ok)
    }

    /// The term and the values of an actor that this client writes.
    pub(crate) fn draft(&self, actor: ActorId) -> Option<(u32, &WrittenValues)> {
        self.writes.get(actor).map(|it| (it.term, &it.values))
    }

    /// Whether it writes an actor, or will once the news of a change of carrier is complete.
    pub(crate) fn has_grant(&self, actor: ActorId) -> bool {
        self.writes.0.contains_key(&actor)
    }

    pub(super) fn on_grant(&mut self, mut call: Call) {
        // The client may lack the carrier.
        let carrier = call.write_message().carrier;
        call.resolve(|actor| self.copies.is_shown(actor.guid()));
        let (actor, grant) = (call.actor(), call.write_message());
        match self.writes.0.get_mut(&actor) {
            Some(draft) if draft.term == grant.term => {
                if draft.progress == Progress::Sent(grant.time) {
                    draft.progress = Progress::Heard;
                }
            }
            // An older grant has been overtaken.
            Some(draft) if grant.term.wrapping_sub(draft.term).cast_signed() < 0 => {}
            earlier => {
                let is_correction = earlier.is_some_and(|it| {
                    !matches!(it.news, Some(ClientEvent::Granted { is_correction: false, .. }))
                });
                let Some(sent) = self.sent_values(actor) else { return };
                let draft = Draft {
                    term: grant.term,
                    carrier,
                    has_boarded: false,
                    is_in_force: false,
                    values: sent.updated(grant.values),
                    news: Some(ClientEvent::Granted { actor, is_correction }),
                    // The first write answers the grant.
                    progress: Progress::Changed,
                    sent_at: None,
                };
                self.writes.0.insert(actor, draft);
            }
        }
    }

    fn sent_values(&self, actor: ActorId) -> Option<WrittenValues> {
        Some(WrittenValues::new(self.class_of(actor)?, |index, _, out| {
            self.value(actor, index).into_iter().for_each(|it| out.extend(it.words()));
        }))
    }

    /// Ends a dispatch. A grant counts only now, since the change of owner or carrier may follow it in its packet.
    pub(crate) fn settle_grants(&mut self) {
        let mut writes = std::mem::take(&mut self.writes);
        writes.0.retain(|&actor, _| self.owns(actor) && self.role(actor) != Some(Role::Authority));
        for (&actor, draft) in &mut writes.0 {
            draft.is_in_force = draft.has_boarded || draft.carrier == self.attached_to(actor);
            if draft.is_in_force {
                draft.news.take().into_iter().for_each(|it| self.emit(it));
            } else {
                draft.news.get_or_insert(ClientEvent::Granted { actor, is_correction: true });
            }
        }
        self.writes = writes;
    }

    pub(crate) fn are_writes_heard(&self) -> bool {
        self.writes.0.values().all(|it| it.progress == Progress::Heard)
    }

    pub(crate) fn send_writes(&mut self, now: Duration, channels: &mut Channels) {
        let drafts = self.writes.0.iter_mut().filter(|(_, it)| it.is_in_force);
        let due = drafts.filter_map(|(&it, draft)| Some((it, draft.poll_write(now)?)));
        for (actor, write) in Vec::from_iter(due) {
            // One that cannot go is repeated like one that is lost.
            _ = self.send_call(actor, Some(channels), |rpcs| {
                Request::built_in(rpcs, Target::Server, &write)
            });
        }
    }
}
