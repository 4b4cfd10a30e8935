//! What the server keeps about one actor, and about each connection's interest in it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use super::Dormancy;
use super::contents::Contents;
use super::dependents::{Dependents, Tie};
use crate::replication::PlayerId;
use crate::replication::message::is_named;
use crate::replication::motion::Step;
use crate::schema::{ActorId, Relevancy};
use crate::wire::CloseReason;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::replication) enum Life {
    Replicated,
    /// The game still has it, and clients hear no more of it.
    TornOff,
    /// Destroyed. The record stays until every connection is done with it.
    Ended(CloseReason),
    Vacant,
}

/// The jobs that the next flush has for an actor, each with a list in the world.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Listed {
    /// The game had mutable access.
    pub dirty: bool,
    /// Something other than a property changed, so every subscription needs another look.
    pub stirred: bool,
    /// It ended or was torn off, and the driver has yet to hear.
    pub leaving: bool,
}

pub(in crate::replication) struct Record {
    pub id: ActorId,
    pub life: Life,
    pub(super) listed: Listed,
    pub(super) class: u16,
    /// Its place in its class's table.
    pub(super) cell: u32,
    /// Where it was at the last commit, relative to the actor that it is attached to.
    pub position: [f32; 3],
    /// That is beyond its property's range, so its words do not show when it moves.
    pub(super) is_off_range: bool,
    pub(super) priority: f32,
    /// The player at the top of its chain of owners.
    pub player: Option<PlayerId>,
    pub relevancy: Relevancy,
    /// Sorted by viewer.
    pub(super) subscribers: Vec<Subscriber>,
    /// Closing channels of a destroyed actor that have no subscriber any more.
    pub(super) detached_channels: u16,
    /// The last steps of its moving properties, from the first time that it moves while watched.
    pub(super) history: Option<Box<[Step]>>,
    pub(super) contents: Option<Arc<Contents>>,
    pub(super) extras: Option<Box<Extras>>,
}

/// What most actors never need.
pub(in crate::replication) struct Extras {
    pub owner: Option<ActorId>,
    /// The actor that this is a sub-object of.
    pub parent: Option<ActorId>,
    pub attached_to: Option<ActorId>,
    pub dependents: Dependents,
    /// The game's relevancy test applies.
    pub tested: bool,
    pub(super) controller_of: Option<PlayerId>,
    /// The player that controls it, for as long as it also owns it.
    pub(super) possessor: Option<PlayerId>,
    /// What the committed position is relative to. A tear-off freezes both.
    pub(super) committed_attachment: Option<ActorId>,
    /// The frame in which its last change of attachment is sent.
    pub(super) reattached_at: u64,
    /// Who may see a further property since the last flush; `None` stands for everybody.
    pub(super) resighted: BTreeSet<Option<PlayerId>>,
    pub(super) hidden_from: BTreeSet<PlayerId>,
    /// The per-player properties that each player may see.
    pub(super) revealed: BTreeMap<PlayerId, u64>,
    /// The custom conditions that are off.
    pub(super) switched_off: u64,
    pub(super) dormancy: Dormancy,
    pub(super) has_slept: bool,
    /// The frame in which its last dormancy flush takes effect.
    pub(super) flushed_at: u64,
    /// The properties that are too large to send, of which the game has been warned.
    pub(super) over_limit: u64,
    /// The position that was set as words, if it lost something in them.
    pub(super) unclamped_position: Option<[f64; 3]>,
    pub(super) update_interval: Duration,
}

impl Extras {
    const NONE: Self = Self {
        owner: None,
        parent: None,
        attached_to: None,
        dependents: Dependents::NONE,
        tested: false,
        controller_of: None,
        possessor: None,
        committed_attachment: None,
        reattached_at: 0,
        resighted: BTreeSet::new(),
        hidden_from: BTreeSet::new(),
        revealed: BTreeMap::new(),
        switched_off: 0,
        dormancy: Dormancy::Awake,
        has_slept: false,
        flushed_at: 0,
        over_limit: 0,
        unclamped_position: None,
        update_interval: Duration::ZERO,
    };
}

impl Default for Extras {
    fn default() -> Self {
        Self::NONE
    }
}

static NO_EXTRAS: Extras = Extras::NONE;

impl Record {
    #[inline]
    pub fn extras(&self) -> &Extras {
        self.extras.as_deref().unwrap_or(&NO_EXTRAS)
    }

    pub fn extras_mut(&mut self) -> &mut Extras {
        self.extras.get_or_insert_default()
    }

    /// Whether the game can reach it.
    #[inline]
    pub fn is_present(&self) -> bool {
        matches!(self.life, Life::Replicated | Life::TornOff)
    }

    pub fn is_torn_off(&self) -> bool {
        self.life == Life::TornOff
    }

    /// Whether it is in the driver's care: until the flush after it ends, so that its last calls find their audience.
    #[inline]
    pub fn is_in_scene(&self) -> bool {
        self.life == Life::Replicated || self.listed.leaving
    }

    #[inline]
    pub fn is_level_actor(&self) -> bool {
        is_named(self.id.guid())
    }

    /// The actor whose relevancy this one shares.
    #[inline]
    pub fn leader(&self) -> Option<ActorId> {
        let extras = self.extras.as_deref()?;
        extras.parent.or(match self.relevancy {
            Relevancy::WithOwner => extras.owner,
            Relevancy::With(leader) => Some(leader),
            Relevancy::Within(_) => extras.attached_to,
            _ => None,
        })
    }

    /// The actors that it depends on.
    pub(super) fn ties(&self) -> impl Iterator<Item = (Tie, ActorId)> + use<> {
        let extras = self.extras();
        let named = if let Relevancy::With(leader) = self.relevancy { Some(leader) } else { None };
        let ties = [
            (Tie::Owner, extras.owner),
            (Tie::Parent, extras.parent),
            (Tie::Carrier, extras.attached_to),
            (Tie::Named, named),
            (Tie::Leader, self.leader()),
        ];
        ties.into_iter().filter_map(|(tie, above)| Some((tie, above?)))
    }

    /// Whether it is relevant to, or lingers for, the player with this bit on `viewer`.
    pub fn is_seen_from(&self, viewer: u16, bit: u8) -> bool {
        self.find(viewer).is_ok_and(|at| {
            self.subscribers[at].seen_by & bit != 0 || self.subscribers[at].lingers_for(bit)
        })
    }

    /// The place of `viewer`'s subscription, or where it would go.
    #[inline]
    pub(super) fn find(&self, viewer: u16) -> Result<usize, usize> {
        // Where all connections subscribe, each is at its own number.
        match self.subscribers.get(usize::from(viewer)) {
            Some(subscriber) if subscriber.viewer == viewer => Ok(viewer.into()),
            _ if self.subscribers.last().is_none_or(|last| last.viewer < viewer) => {
                Err(self.subscribers.len())
            }
            _ => self.subscribers.binary_search_by_key(&viewer, |subscriber| subscriber.viewer),
        }
    }

    #[inline]
    pub(super) fn insert_subscriber(&mut self, at: usize, subscriber: Subscriber) {
        if at == self.subscribers.len() {
            self.subscribers.push(subscriber);
        } else {
            self.subscribers.insert(at, subscriber);
        }
    }

    /// Whether a client may have a copy of it without a live channel.
    #[inline]
    pub(super) fn may_have_slept(&self) -> bool {
        self.is_level_actor() || self.extras().has_slept || self.extras().parent.is_some()
    }

    /// Whether it is alive, and nobody's, and nothing has been set on it: most actors are.
    #[inline]
    pub(super) fn is_ordinary(&self) -> bool {
        self.extras.is_none() && self.life == Life::Replicated && !self.is_level_actor()
    }

    #[inline]
    pub(super) fn subscriber(&mut self, viewer: u16) -> Option<&mut Subscriber> {
        self.find(viewer).ok().map(|at| &mut self.subscribers[at])
    }
}

/// One connection's relation to one actor. An actor has at most one channel on a connection.
#[derive(Clone, Copy, Debug)]
pub(super) struct Subscriber {
    pub viewer: u16,
    pub link: Link,
    pub kept: Kept,
    /// One bit for each of the connection's players to whom the actor is relevant.
    pub seen_by: u8,
    /// It is in the viewer's list for the next reconciliation.
    pub touched: bool,
    /// The client made its copy from the level, and has yet to get the initial-only properties.
    pub is_as_placed: bool,
    /// While the actor lingers after leaving the view, the number of the timer that ends that.
    pub grace: Option<std::num::NonZeroU32>,
    /// The bit of the player who was last to see it, and has that grace.
    pub grace_bit: u8,
}

impl Subscriber {
    #[inline]
    pub fn new(viewer: u16) -> Self {
        let (link, kept) = (Link::None, Kept::Nothing);
        let (touched, is_as_placed) = (false, false);
        Self { viewer, link, kept, seen_by: 0, touched, is_as_placed, grace: None, grace_bit: 0 }
    }

    pub fn lingers_for(&self, bits: u8) -> bool {
        self.grace.is_some() && self.grace_bit & bits != 0
    }

    pub fn is_in_view(&self) -> bool {
        self.seen_by != 0 || self.grace.is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Link {
    None,
    /// Waiting for the bandwidth or the index to open a channel.
    Queued,
    Live(u16),
    /// Dormant, and open only until the last state is acknowledged.
    Drowsy(u16),
    Closing(u16),
}

/// The copy that a client has without a channel, or will have once a drowsy channel closes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kept {
    Nothing,
    Current,
    /// Behind the server, and left so until a flush, a wake or a return into view.
    Stale,
    /// Behind the server, and to be put right.
    Due,
}
