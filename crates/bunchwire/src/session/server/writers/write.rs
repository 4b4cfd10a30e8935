//! A client's write, as the game's hook sees it.

use std::time::Duration;

use crate::schema::{Actor, ActorId, Class, Key, ToValue, Value, WrittenValues};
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
    speed: f32,
    values: WrittenValues,
    is_refused: bool,
}

impl<'a> Write<'a> {
    pub(super) fn new(
        world: &'a World,
        (actor, player): (ActorId, PlayerId),
        (elapsed, speed): (Duration, f32),
        values: WrittenValues,
    ) -> Option<Self> {
        let class = world.class_of(actor)?;
        Some(Self { world, class, actor, player, elapsed, speed, values, is_refused: false })
    }

    /// The values to apply, unless it is refused.
    pub(super) fn outcome(self) -> Option<WrittenValues> {
        (!self.is_refused).then_some(self.values)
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
    pub fn speed(&self) -> f32 {
        self.speed
    }

    /// The actor before the write and after it, if it is a `T`.
    pub fn change<T: Actor + Clone>(&self) -> Option<(&'a T, T)> {
        let before = self.world.get(self.world.handle::<T>(self.actor)?)?;
        let mut after = before.clone();
        self.values.apply_to(self.class, &mut after);
        Some((before, after))
    }

    /// A property as it is after the write.
    pub fn value<'k>(&self, property: impl Into<Key<'k>>) -> Result<Value<'_>, WorldError> {
        let index =
            self.class.find_property(property.into()).map_err(WorldError::NoSuchProperty)?;
        self.values.value(self.class, index).map_or_else(|| self.world.value(self.actor, index), Ok)
    }

    /// Applies the owner-written properties of `actor` instead, and sets the writer right if they differ.
    /// Panics if the actor that is written is no `T`.
    #[track_caller]
    pub fn correct<T: Actor>(&mut self, actor: &T) {
        let is_of_class = self.world.handle::<T>(self.actor).is_some();
        assert!(is_of_class, "a {} cannot correct a {}", T::CLASS_NAME, self.class.name);
        self.values = self.values.overwritten(self.class, actor);
    }

    /// The same for one property of any class.
    pub fn correct_value<'k>(
        &mut self,
        property: impl Into<Key<'k>>,
        value: impl ToValue,
    ) -> Result<(), WorldError> {
        Ok(self.values.set(self.class, property.into(), &value)?)
    }

    /// Leaves the actor as it is, and sets the writer back to that.
    pub fn refuse(&mut self) {
        self.is_refused = true;
    }
}
