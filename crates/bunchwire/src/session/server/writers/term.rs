//! One stretch of a client's authority over an actor.

use std::time::Duration;

use super::Holder;
use super::pace::{Odometer, WriterClock};
use super::queue::WriteQueue;
use super::stance::Stance;
use super::write::Write;
use crate::schema::{ActorId, WriteMessage};
use crate::world::World;

/// A grant is unreliable, so that only the newest matters, and is repeated this often until a write answers it.
const REPEAT: Duration = Duration::from_millis(50);

pub(super) struct Term {
    number: u32,
    holder: Holder,
    /// The actor as the grant or the last write left it. If it differs, the server has had its say.
    stance: Stance,
    clock: WriterClock,
    odometer: Odometer,
    queue: WriteQueue<Stance>,
    next_grant: Option<Duration>,
    is_overruled: bool,
}

impl Term {
    /// The term that follows `earlier`.
    pub fn new(
        now: Duration,
        (number, earlier): (u32, Option<&Self>),
        holder: Holder,
        world: &World,
        actor: ActorId,
    ) -> Option<Self> {
        let earlier = earlier.filter(|it| it.holder == holder).map(|it| it.clock);
        Some(Self {
            number,
            holder,
            stance: Stance::of(world, actor)?,
            clock: WriterClock::new(now, earlier),
            odometer: Odometer::default(),
            queue: WriteQueue::new(),
            next_grant: Some(now),
            is_overruled: false,
        })
    }

    /// Whether its writes still follow from what the server has.
    pub fn holds(&self, holder: Holder, world: &World, actor: ActorId) -> bool {
        (self.holder, self.is_overruled) == (holder, false)
            && Stance::of(world, actor).as_ref() == Some(&self.stance)
    }

    pub fn on_write(
        &mut self,
        now: Duration,
        holder: Holder,
        WriteMessage { term, time, carrier, values }: WriteMessage,
        may_name_carrier: bool,
    ) {
        if (holder, term) == (self.holder, self.number) {
            // A writer repeats its last write until it hears that this has come.
            let is_new = self.queue.push(now, time, Stance { values, carrier });
            self.next_grant = (!is_new).then_some(now);
            self.is_overruled |= is_new && !may_name_carrier && carrier != self.stance.carrier;
        }
    }

    /// Applies the write that is due, if the game's `check` passes it.
    pub fn apply(
        &mut self,
        now: Duration,
        world: &mut World,
        actor: ActorId,
        check: &mut impl FnMut(&mut Write<'_>),
    ) {
        let Some((class, sample)) = world.class_of(actor).zip(self.queue.sample(now)) else {
            return;
        };
        let (written, due) =
            (sample.time, sample.from.moved_towards(class, sample.to, sample.share));
        let is_placed = due.carrier == self.stance.carrier || due.values.place(class).is_some();
        let wanted = Stance { values: self.stance.values.clone().updated(due.values), ..due };
        if wanted == self.stance {
            return;
        }
        let is_sound = is_placed && wanted.values.are_finite(class);
        let is_teleport = self.stance.values.jumps_to(class, &wanted.values);
        let pace = (self.clock.spend(now, written), self.odometer);
        let write = Write::new(world, (actor, self.holder.player), pace, &self.stance, &wanted);
        let allowed = write.filter(|_| is_sound).and_then(|mut write| {
            check(&mut write);
            // The hook sees a teleport's speed. If it allows that, the writes after it are not held to it.
            if !is_teleport {
                self.odometer = write.odometer();
            }
            write.outcome()
        });
        self.is_overruled = allowed.as_ref() != Some(&wanted);
        if let Some(stance) = allowed.and_then(|it| it.impose(world, actor)) {
            self.stance = stance;
        }
    }

    /// Whether its grant is answered, and no write has yet to fall due.
    pub fn is_settled(&self, now: Duration) -> bool {
        self.next_grant.is_none() && self.queue.waiting(now) == 0.0
    }

    /// The grant to send now, if one is due.
    pub fn poll_grant(&mut self, now: Duration) -> Option<WriteMessage> {
        self.next_grant.filter(|&due| due <= now)?;
        let heard = self.queue.newest_stamp();
        self.next_grant = heard.is_none().then_some(now + REPEAT);
        Some(WriteMessage {
            term: self.number,
            time: heard.unwrap_or(0),
            carrier: self.stance.carrier,
            values: self.stance.values.clone(),
        })
    }
}
