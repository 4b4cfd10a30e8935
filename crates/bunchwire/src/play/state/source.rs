//! The actors of either end, as `play` reads them.

use crate::schema::Class;
use crate::{Actor, ActorId, Replica, Transform, Value, World};

#[derive(Clone, Copy)]
pub(in crate::play) enum Source<'a> {
    Client(&'a Replica),
    Server(&'a World),
}

/// The two have the same methods, and no trait in common.
macro_rules! either {
    ($source:expr, $end:ident => $read:expr) => {
        match $source {
            Source::Client($end) => $read,
            Source::Server($end) => $read,
        }
    };
}

impl<'a> Source<'a> {
    pub fn class_of(self, actor: ActorId) -> Option<&'a Class> {
        either!(self, end => end.class_of(actor))
    }

    /// None, if the schema lacks the class.
    pub fn actors_of(self, class: &Class) -> Vec<ActorId> {
        either!(self, end => end.actors_of(&class.name).map(Vec::from_iter).unwrap_or_default())
    }

    pub fn get<T: Actor>(self, actor: ActorId) -> Option<&'a T> {
        either!(self, end => end.get(end.handle(actor)?))
    }

    pub fn value(self, actor: ActorId, property: usize) -> Option<Value<'a>> {
        either!(self, end => end.value(actor, property).ok())
    }

    pub fn carrier(self, actor: ActorId) -> Option<Carrier> {
        either!(self, end => end.attached_to(actor)).map(|it| self.as_carrier(it))
    }

    pub fn as_carrier(self, actor: ActorId) -> Carrier {
        let (place, is_present) =
            either!(self, end => (end.transform(actor), end.locate(actor).is_some()));
        // One that has no place of its own is at the origin.
        let is_placeless = is_present && either!(self, end => end.attached_to(actor)).is_none();
        Carrier { actor, place: place.or(is_placeless.then_some(Transform::IDENTITY)) }
    }
}

/// What an actor is attached to.
#[derive(Clone, Copy, Debug)]
pub(in crate::play) struct Carrier {
    pub actor: ActorId,
    /// Where its end had it then. That stands in if `play` has no state of it.
    pub place: Option<Transform>,
}

impl Carrier {
    pub fn id(carrier: Option<Self>) -> Option<ActorId> {
        carrier.map(|it| it.actor)
    }

    /// The place in the world of `actor`, given each actor's place relative to its carrier.
    pub fn compose(
        actor: ActorId,
        find: impl Fn(ActorId) -> Option<(Option<Transform>, Option<Self>)>,
    ) -> Option<Transform> {
        let stand_in = std::cell::Cell::new(None);
        crate::schema::through_carriers(actor, |actor| {
            let Some((local, carrier)) = find(actor) else {
                return Some((Some(stand_in.get()?), None));
            };
            stand_in.set(carrier.and_then(|it| it.place));
            Some((local, Self::id(carrier)))
        })
    }
}
