//! The server's half of owner-written properties: who may write what, and which writes still count.
//!
//! A writer has a *term*, which a grant opens with the server's values. Whatever makes those values
//! the server's again ends it: another owner, another connection, a correction, or the game's own change.
//! Each write names its term, so none that was made in ignorance of that is applied.

mod pace;
mod queue;
mod stance;
mod term;
mod write;

use std::collections::BTreeMap;
use std::time::Duration;

pub use write::Write;

use self::term::Term;
use super::Server;
use crate::codec::{Call, Request};
use crate::delivery::ViewerId;
use crate::limits;
use crate::schema::{ActorId, Target, WriteMessage};
use crate::session::ConnectionId;
use crate::world::{PlayerId, World, WorldError};

#[derive(Clone, Copy, PartialEq)]
struct Holder {
    player: PlayerId,
    connection: ConnectionId,
}

#[derive(Default)]
pub(super) struct Writers {
    /// Every actor with owner-written properties that belongs to a player, and its term while that is in touch.
    actors: BTreeMap<ActorId, Option<Term>>,
    last_term: u32,
}

impl Writers {
    /// Ends the terms that no longer hold, and starts those that are due.
    fn review(
        &mut self,
        now: Duration,
        world: &World,
        holder_of: impl Fn(ActorId) -> Option<Holder>,
    ) {
        // A change of owner forces an update.
        let forced = world.next_journal().forced.iter().map(|&slot| &world.store()[slot]);
        let classes = world.schema().classes();
        for record in forced.filter(|it| it.player.is_some()) {
            if classes[record.class()].owner_written().next().is_some() {
                self.actors.entry(record.id).or_default();
            }
        }
        self.actors.retain(|&actor, term| {
            let holder = holder_of(actor);
            if !term.as_ref().zip(holder).is_some_and(|(it, holder)| it.holds(holder, world, actor))
            {
                *term = holder.and_then(|holder| {
                    self.last_term = self.last_term.wrapping_add(1);
                    Term::new(now, (self.last_term, term.as_ref()), holder, world, actor)
                });
            }
            world.owning_player(actor).is_some()
        });
    }

    pub fn are_settled(&self, now: Duration) -> bool {
        self.actors.values().flatten().all(|term| term.is_settled(now))
    }

    fn terms(&mut self) -> impl Iterator<Item = (ActorId, &mut Term)> {
        self.actors.iter_mut().filter_map(|(&actor, term)| Some((actor, term.as_mut()?)))
    }
}

impl Server {
    /// The player whose client writes an actor's owner-written properties now: the one that it belongs to,
    /// unless that is away, lacks the actor, or has been silent for [`limits::WRITER_SILENCE`].
    ///
    /// Move such an actor only while this is `None`. Any change to those properties overrules the writer.
    pub fn writer(&self, actor: impl Into<ActorId>) -> Option<PlayerId> {
        self.holder(actor.into()).map(|it| it.player)
    }

    /// Gives an actor to a player to write, or with `None` to the server, by setting its owner. It outlasts
    /// that player, unless it is the pawn.
    pub fn set_writer(
        &mut self,
        actor: impl Into<ActorId>,
        player: Option<PlayerId>,
    ) -> Result<(), WorldError> {
        let controller = player.map(|it| self.controller(it).ok_or(WorldError::NoSuchPlayer(it)));
        let owner = controller.transpose()?.map(|it| it.id());
        self.world.set_owner(actor, owner)
    }

    /// Applies the clients' writes that are due, each once `check` has seen it. Call it once a tick.
    /// Without this call nothing is written.
    ///
    /// Writes wait in a jitter buffer for 35 to 135 ms, so that other players see an even move. To teleport, the
    /// writer raises an owner-written `teleports` counter. A write with a float that is not finite is refused
    /// before `check`, and so is one that boards what it cannot be attached to.
    ///
    /// After a correction, a refusal, or the game's own change of such a property or of the attachment, the writer
    /// is [granted](crate::ClientEvent::Granted) the actor again, and its writes until then are dropped. After a
    /// change of owner, the actor stands still for about a round trip. A writer who was away is granted the actor
    /// again on its return.
    ///
    /// ```
    /// # use bunchwire::*;
    /// # const TOP_SPEED: f32 = 20.0;
    /// fn tick(server: &mut Server) {
    ///     server.apply_writes(|write| {
    ///         if write.speed() > 1.1 * TOP_SPEED {
    ///             write.refuse();
    ///         }
    ///     });
    /// }
    /// ```
    pub fn apply_writes(&mut self, mut check: impl FnMut(&mut Write<'_>)) {
        self.review_writers();
        for (actor, term) in self.writers.terms() {
            term.apply(self.now, &mut self.world, actor, &mut check);
        }
    }

    /// The actors with owner-written properties that belong to a player.
    pub(crate) fn written_actors(&self) -> impl Iterator<Item = ActorId> {
        self.writers.actors.keys().copied()
    }

    pub(super) fn on_write(&mut self, viewer: ViewerId, mut call: Call) {
        let may_name = |actor| self.delivery.viewers.may_name(&self.world, viewer, actor);
        // A carrier that is not there must not pass for none.
        let carrier = call.write_message().carrier;
        call.resolve(may_name);
        if let Some(holder) = self.holder(call.actor())
            && let Some(Some(term)) = self.writers.actors.get_mut(&call.actor())
        {
            let write = call.write_message();
            let values = write.values.writable(&self.world.schema().classes()[call.class_index()]);
            let write = WriteMessage { values, carrier, ..write };
            term.on_write(self.now, holder, write, carrier.is_none_or(may_name));
        }
    }

    pub(super) fn send_grants(&mut self) {
        self.review_writers();
        for (actor, term) in self.writers.terms() {
            if let Some(grant) = term.poll_grant(self.now) {
                // One that cannot go is repeated like one that is lost.
                _ = self
                    .world
                    .make_call(actor, |rpcs| Request::built_in(rpcs, Target::Client, &grant));
            }
        }
    }

    fn review_writers(&mut self) {
        let mut writers = std::mem::take(&mut self.writers);
        writers.review(self.now, &self.world, |actor| self.holder(actor));
        self.writers = writers;
    }

    fn holder(&self, actor: ActorId) -> Option<Holder> {
        let (store, viewers) = (self.world.store(), &self.delivery.viewers);
        let slot = store.present(actor).filter(|&it| store[it].is_replicated())?;
        store.class(slot).owner_written().next()?;
        let player = store[slot].player?;
        let (peer, (viewer, _)) = self.peer_of(player).zip(viewers.seat_of(player))?;
        let is_in_touch = peer.is_heard()
            && !peer.is_loading()
            && peer.connection.silence(self.now) < limits::WRITER_SILENCE
            && viewers.holding(store, slot, viewer).is_replicated();
        is_in_touch.then_some(Holder { player, connection: peer.id })
    }
}
