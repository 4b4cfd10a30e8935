//! Names for actors.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};

use super::Epoch;

/// An actor of any class, by its NetGUID: the same number on every end, and never used again.
///
/// It also knows which run of a server it is from, and names nothing on another. A server that is
/// [restored](crate::Server::restore) goes on with the same run.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ActorId {
    guid: NonZeroU64,
    epoch: Epoch,
    /// Where the actor probably is in its world's table. It saves a lookup, and is no part of
    /// the identity.
    #[serde(skip)]
    slot: u32,
}

impl ActorId {
    #[inline]
    pub(crate) fn new(guid: NonZeroU64, epoch: Epoch, slot: u32) -> Self {
        Self { guid, epoch, slot }
    }

    /// The actor with this NetGUID, on whichever server it is used with. None has 0.
    #[inline]
    pub fn from_guid(guid: u64) -> Option<Self> {
        Some(Self::new(NonZeroU64::new(guid)?, Epoch::ANY, u32::MAX))
    }

    #[inline]
    pub(crate) fn epoch(self) -> Epoch {
        self.epoch
    }

    #[inline]
    pub(crate) fn in_epoch(self, epoch: Epoch) -> Self {
        Self { epoch, ..self }
    }

    /// The word of a reference to it.
    #[inline]
    pub(crate) fn word(self) -> u64 {
        self.epoch.word(self.guid())
    }

    /// Its NetGUID.
    #[inline]
    pub fn guid(self) -> u64 {
        self.guid.get()
    }

    #[inline]
    pub(crate) fn slot_hint(self) -> usize {
        self.slot as usize
    }
}

impl fmt::Debug for ActorId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ActorId({self})")
    }
}

/// An actor of class `T`. It outlives the actor harmlessly, and never comes to mean another.
///
/// ```
/// # use bunchwire::*;
/// # use bunchwire::testkit::Testbed;
/// # #[derive(Actor, Default)]
/// # struct Door { open: bool }
/// # let mut bed = Testbed::new(Setup::new(Schema::builder().actor::<Door>().build()?), 0)?;
/// let door: Handle<Door> = bed.server.spawn(Door::default())?;
/// bed.server.destroy(door);
/// let next = bed.server.spawn(Door::default())?;
/// assert!(next != door && bed.server.get(door).is_none());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub struct Handle<T> {
    id: ActorId,
    #[serde(skip)]
    class: PhantomData<fn() -> T>,
}

impl<T> Handle<T> {
    #[inline]
    pub(crate) fn new(id: ActorId) -> Self {
        Self { id, class: PhantomData }
    }

    /// The same actor, without its class.
    #[inline]
    pub fn id(self) -> ActorId {
        self.id
    }

    #[inline]
    fn guid(self) -> u64 {
        self.id.guid()
    }

    #[inline]
    fn epoch(self) -> Epoch {
        self.id.epoch()
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Handle({self})")
    }
}

impl<T> From<Handle<T>> for ActorId {
    #[inline]
    fn from(handle: Handle<T>) -> Self {
        handle.id
    }
}

impl<T> PartialEq<ActorId> for Handle<T> {
    fn eq(&self, other: &ActorId) -> bool {
        self.id == *other
    }
}

impl<T> PartialEq<Handle<T>> for ActorId {
    fn eq(&self, other: &Handle<T>) -> bool {
        *self == other.id
    }
}

/// Hashes and displays by the NetGUID alone. The epoch only tells apart the actors of two servers.
macro_rules! identified_by_guid {
    ($name:ident $(<$class:ident>)?) => {
        impl$(<$class>)? PartialEq for $name$(<$class>)? {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.guid() == other.guid() && self.epoch().fits(other.epoch())
            }
        }

        impl$(<$class>)? Eq for $name$(<$class>)? {}

        impl$(<$class>)? PartialOrd for $name$(<$class>)? {
            #[inline]
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }

        impl$(<$class>)? Ord for $name$(<$class>)? {
            #[inline]
            fn cmp(&self, other: &Self) -> Ordering {
                match self.guid().cmp(&other.guid()) {
                    Ordering::Equal if self != other => self.epoch().cmp(&other.epoch()),
                    ordering => ordering,
                }
            }
        }

        impl$(<$class>)? Hash for $name$(<$class>)? {
            #[inline]
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.guid().hash(state);
            }
        }

        impl$(<$class>)? fmt::Display for $name$(<$class>)? {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.guid(), f)
            }
        }
    };
}

identified_by_guid!(ActorId);
identified_by_guid!(Handle<T>);
