//! All of an actor that its writer decides.

use crate::schema::{ActorId, Class, Transform, WrittenValues};
use crate::world::World;

#[derive(Clone, PartialEq)]
pub(super) struct Stance {
    pub values: WrittenValues,
    /// What the position among them is relative to.
    pub carrier: Option<ActorId>,
}

impl Stance {
    pub fn of(world: &World, actor: ActorId) -> Option<Self> {
        Some(Self { values: world.written_values(actor)?, carrier: world.attached_to(actor) })
    }

    /// Gives it to an actor, and says what that has then, which differs if its type has fewer digits.
    pub fn impose(&self, world: &mut World, actor: ActorId) -> Option<Self> {
        world.attach(actor, self.carrier).ok()?;
        self.values.iter().for_each(|(index, words)| world.set_words(actor, index, words));
        Self::of(world, actor)
    }

    /// The same `share` of the way to a later one. There is no way from one carrier to another.
    pub fn moved_towards(&self, class: &Class, later: &Self, share: f64) -> Self {
        let later = if later.carrier == self.carrier { later } else { self };
        Self { values: self.values.moved_towards(class, &later.values, share), ..*self }
    }

    /// Its place in the world, if its carrier is where `place_of` has that.
    pub fn place(
        &self,
        class: &Class,
        place_of: impl Fn(ActorId) -> Option<Transform>,
    ) -> Transform {
        let carrier = self.carrier.and_then(place_of).unwrap_or_default();
        carrier * self.values.place(class).unwrap_or_default()
    }
}
