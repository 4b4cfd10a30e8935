//! A client's write, as the game's hook sees it.

use std::time::Duration;

use glam::DVec3;

use super::pace::Odometer;
use super::stance::Stance;
use crate::schema::{Actor, ActorId, Class, Key, ToValue, Transform, Value};
use crate::world::{PlayerId, World, WorldError};

/// New values for an actor's owner-written properties. They are applied unless the hook of
/// [`Server::apply_writes`](crate::Server::apply_writes) corrects or refuses them.
///
/// There is one in each tick at most. Its position and orientation are from between two of the writer's
/// frames, at the server's even pace. Every number is finite and within its range. Trust nothing else about them.
pub struct Write<'a> {
    world: &'a World,
    class: &'a Class,
    actor: ActorId,
    player: PlayerId,
    elapsed: Duration,
    /// Of the writes before it.
    odometer: Odometer,
    /// The distance that it covers.
    way: f64,
    before: &'a Stance,
    after: Stance,
    may_board: bool,
    is_refused: bool,
}

impl<'a> Write<'a> {
    /// None, if the actor cannot have that carrier.
    pub(super) fn new(
        world: &'a World,
        (actor, player): (ActorId, PlayerId),
        (elapsed, odometer): (Duration, Odometer),
        before: &'a Stance,
        after: &Stance,
    ) -> Option<Self> {
        let mut write = Self {
            world,
            class: world.class_of(actor)?,
            actor,
            player,
            elapsed,
            odometer,
            way: 0.0,
            before,
            after: after.clone(),
            may_board: false,
            is_refused: false,
        };
        // A carrier that stays the same adds nothing to the way.
        let is_boarding = write.is_boarding();
        write.way = write.leap(|it| if is_boarding { world.transform(it) } else { None }).length();
        (!is_boarding || world.can_attach(actor, after.carrier)).then_some(write)
    }

    /// What to apply, unless it is refused.
    pub(super) fn outcome(self) -> Option<Stance> {
        (!self.is_refused && (self.may_board || !self.is_boarding())).then_some(self.after)
    }

    /// With this write.
    pub(super) fn odometer(&self) -> Odometer {
        self.odometer.after(self.way, self.elapsed)
    }

    /// From the actor's place before it to that after, if the carriers are where `place_of` has them.
    pub(crate) fn leap(&self, place_of: impl Fn(ActorId) -> Option<Transform>) -> DVec3 {
        let point = |it: &Stance| DVec3::from(it.place(self.class, &place_of).point());
        point(&self.after) - point(self.before)
    }

    pub(crate) fn shorten_way(&mut self, way: f64) {
        self.way = self.way.min(way);
    }

    /// The actor that is written.
    pub fn actor(&self) -> ActorId {
        self.actor
    }

    /// Its writer.
    pub fn player(&self) -> PlayerId {
        self.player
    }

    /// The world, in which the actor still has its old values.
    pub fn world(&self) -> &'a World {
        self.world
    }

    /// The time that the write covers, to the millisecond. That is by its writer's clock, so jitter does not
    /// show, but all writes together never cover more than the server's clock allows.
    ///
    /// The writer's clock is never believed to be more than 0.25 s ahead of the server's.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    /// The distance a second of its written position, with this write, over about the last quarter of a
    /// second. Rounding and uneven frames even out in that, as they do not in one write.
    ///
    /// A rider's speed is relative to its carrier. A boarding counts with its leap in the world, which
    /// [`ServerPlay::discount_lag`](crate::play::ServerPlay::discount_lag) shortens.
    pub fn speed(&self) -> f32 {
        self.odometer().speed()
    }

    /// What the written position is relative to.
    pub fn carrier(&self) -> Option<ActorId> {
        self.after.carrier
    }

    /// Whether its writer has [chosen](crate::Replica::write_carrier) another carrier than the actor has, or none.
    pub fn is_boarding(&self) -> bool {
        self.after.carrier != self.before.carrier
    }

    /// Lets it change the actor's carrier. Without this call, a boarding is refused.
    ///
    /// A cheat may board any actor that it has, from anywhere, and so move with that. Allow only what can be ridden,
    /// and only if the written position is on it.
    pub fn allow_boarding(&mut self) {
        self.may_board = true;
    }

    /// The actor before the write and after it, if it is a `T`.
    pub fn change<T: Actor + Clone>(&self) -> Option<(&'a T, T)> {
        let before = self.world.get(self.world.handle::<T>(self.actor)?)?;
        let mut after = before.clone();
        self.after.values.apply_to(self.class, &mut after);
        Some((before, after))
    }

    /// A property as it is after the write.
    pub fn value<'k>(&self, property: impl Into<Key<'k>>) -> Result<Value<'_>, WorldError> {
        let index =
            self.class.find_property(property.into()).map_err(WorldError::NoSuchProperty)?;
        self.after
            .values
            .value(self.class, index)
            .map_or_else(|| self.world.value(self.actor, index), Ok)
    }

    /// Applies the owner-written properties of `actor` instead, and sets the writer right if they differ.
    /// Panics if the actor that is written is no `T`.
    #[track_caller]
    pub fn correct<T: Actor>(&mut self, actor: &T) {
        let is_of_class = self.world.handle::<T>(self.actor).is_some();
        assert!(is_of_class, "a {} cannot correct a {}", T::CLASS_NAME, self.class.name);
        self.after.values = self.after.values.overwritten(self.class, actor);
    }

    /// The same for one property of any class.
    pub fn correct_value<'k>(
        &mut self,
        property: impl Into<Key<'k>>,
        value: impl ToValue,
    ) -> Result<(), WorldError> {
        Ok(self.after.values.set(self.class, property.into(), &value)?)
    }

    /// Leaves the actor as it is, and sets the writer back to that.
    pub fn refuse(&mut self) {
        self.is_refused = true;
    }
}
