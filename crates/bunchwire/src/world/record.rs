//! What the server keeps about one actor, besides its values.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use super::PlayerId;
use super::dependents::{Dependents, Tie};
use crate::codec::motion::Trail;
use crate::codec::{Contents, is_named};
use crate::schema::{ActorId, Class, Relevancy};
use crate::wire::CloseReason;

/// Whether an actor sleeps. A sleeping actor has no channel and costs nothing, and clients keep it.
///
/// Its changes wait for [`flush_dormancy`](crate::World::flush_dormancy), for waking, or for a player to come into range.
/// It never sleeps for its owner, who needs the channel for calls.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dormancy {
    /// It sleeps for nobody.
    #[default]
    Awake,
    /// It sleeps for everybody. A level actor that starts so sends nothing until it has changed.
    All,
    /// It sleeps for these players.
    For(Vec<PlayerId>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ActorState {
    Replicated,
    /// The game still has it, and clients hear no more of it.
    TornOff,
    /// Destroyed. The record stays for as long as anyone watches it.
    Ended(CloseReason),
    /// The record is free.
    Vacant,
}

/// An actor's [`Dormancy`], less any list of players, and whether it ever had another than `Awake`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sleep {
    Never,
    Awake,
    ForAll,
    ForSome,
}

/// Plain data. Only the world can reach one mutably.
#[repr(align(64))]
pub(crate) struct Record {
    pub id: ActorId,
    pub state: ActorState,
    /// The game has had mutable access since its last commit.
    pub(super) is_dirty: bool,
    /// It is among the next journal's `forced`.
    pub is_forced: bool,
    /// It has stopped being replicated, and the flush that says so is not over.
    pub(super) is_retiring: bool,
    /// Its position is beyond its property's range, so its words do not show when it moves.
    pub(super) is_off_range: bool,
    /// The next journal, or that of the flush that is running, has a flush of its dormancy.
    pub is_dormancy_flushed: bool,
    pub(super) sleep: Sleep,
    class: u16,
    /// Its place in its class's table.
    cell: u32,
    /// Where it was at the last commit, relative to the actor that it is attached to.
    pub position: [f32; 3],
    pub(super) priority: f32,
    pub owner: Option<ActorId>,
    /// The player at the top of its chain of owners.
    pub player: Option<PlayerId>,
    pub relevancy: Relevancy,
    /// The last steps of its moving properties, from the first time that it moves while watched.
    pub(super) trails: Box<[Trail]>,
    pub contents: Option<Arc<Contents>>,
    pub extras: Option<Box<Extras>>,
}

/// What most actors never need.
pub(crate) struct Extras {
    /// The actor that this is a sub-object of.
    pub parent: Option<ActorId>,
    pub attached_to: Option<ActorId>,
    pub dependents: Dependents,
    /// The game's relevancy test applies.
    pub is_tested: bool,
    pub(super) controller_of: Option<PlayerId>,
    /// The player that controls it, for as long as it also owns it.
    pub(super) possessor: Option<PlayerId>,
    /// What the committed position is relative to. A tear-off freezes both.
    pub committed_attachment: Option<ActorId>,
    /// The tick in which its last change of attachment is sent.
    pub reattached_at: u64,
    pub(super) hidden_from: BTreeSet<PlayerId>,
    /// The per-player properties that each player may see.
    pub(super) revealed: BTreeMap<PlayerId, u64>,
    /// The players for whom it has another priority than its own.
    pub(super) priorities: BTreeMap<PlayerId, f32>,
    /// The custom conditions that are off.
    pub(super) switched_off: u64,
    /// Sorted. They count while it sleeps for some.
    pub(super) sleeps_for: Vec<PlayerId>,
    /// The properties that are too large to send, of which the game has been warned.
    pub(super) over_limit: u64,
    /// The position that was set as words, if it lost something in them.
    pub(super) unclamped_position: Option<[f64; 3]>,
    pub update_interval: Duration,
    /// It is of a replay, so its end may be undone.
    pub may_return: bool,
}

impl Extras {
    const NONE: Self = Self {
        parent: None,
        attached_to: None,
        dependents: Dependents::NONE,
        is_tested: false,
        controller_of: None,
        possessor: None,
        committed_attachment: None,
        reattached_at: 0,
        hidden_from: BTreeSet::new(),
        revealed: BTreeMap::new(),
        priorities: BTreeMap::new(),
        switched_off: 0,
        sleeps_for: Vec::new(),
        over_limit: 0,
        unclamped_position: None,
        update_interval: Duration::ZERO,
        may_return: false,
    };
}

static NO_EXTRAS: Extras = Extras::NONE;

impl Record {
    pub(super) fn new(id: ActorId, class: usize, description: &Class, cell: usize) -> Self {
        let mut record = Self {
            id,
            state: ActorState::Replicated,
            is_dirty: false,
            is_forced: false,
            is_retiring: false,
            is_off_range: false,
            is_dormancy_flushed: false,
            sleep: Sleep::Never,
            class: class as u16,
            cell: cell as u32,
            position: [0.0; 3],
            priority: description.priority,
            owner: None,
            player: None,
            relevancy: description.relevancy,
            trails: Box::default(),
            contents: None,
            extras: None,
        };
        if description.update_frequency.is_some() {
            record.set_update_frequency(description.update_frequency);
        }
        record
    }

    /// The index of its class.
    #[inline]
    pub fn class(&self) -> usize {
        self.class.into()
    }

    #[inline]
    pub(super) fn cell(&self) -> usize {
        self.cell as usize
    }

    #[inline]
    pub fn extras(&self) -> &Extras {
        self.extras.as_deref().unwrap_or(&NO_EXTRAS)
    }

    pub(super) fn extras_mut(&mut self) -> &mut Extras {
        self.extras.get_or_insert_with(|| Box::new(Extras::NONE))
    }

    pub(super) fn set_dormancy(&mut self, dormancy: Dormancy) {
        self.sleep = match dormancy {
            Dormancy::Awake if self.sleep == Sleep::Never => Sleep::Never,
            Dormancy::Awake => Sleep::Awake,
            Dormancy::All => Sleep::ForAll,
            Dormancy::For(mut players) => {
                players.sort_unstable();
                self.extras_mut().sleeps_for = players;
                Sleep::ForSome
            }
        };
    }

    pub(super) fn set_update_frequency(&mut self, frequency: Option<f32>) {
        self.extras_mut().update_interval = Self::interval(frequency);
    }

    /// A `frequency` is above zero.
    pub(super) fn interval(frequency: Option<f32>) -> Duration {
        let interval = |it: f32| Duration::try_from_secs_f32(it.recip()).unwrap_or(Duration::MAX);
        frequency.map_or(Duration::ZERO, interval)
    }

    #[inline]
    pub fn priority_for(&self, player: PlayerId) -> f32 {
        *self.extras.as_ref().and_then(|it| it.priorities.get(&player)).unwrap_or(&self.priority)
    }

    /// The size of all its text, bytes, lists and maps.
    #[inline]
    pub fn content_bits(&self) -> usize {
        self.contents.as_ref().map_or(0, |contents| contents.bits())
    }

    /// Whether the game can reach it.
    #[inline]
    pub fn is_present(&self) -> bool {
        matches!(self.state, ActorState::Replicated | ActorState::TornOff)
    }

    #[inline]
    pub fn is_replicated(&self) -> bool {
        self.state == ActorState::Replicated
    }

    /// Whether the replication driver has it. That lasts through the flush after its end, so that
    /// its last calls find their audience.
    #[inline]
    pub fn is_in_scene(&self) -> bool {
        self.is_replicated() || self.is_retiring
    }

    #[inline]
    pub fn is_level_actor(&self) -> bool {
        is_named(self.id.guid())
    }

    /// Whether it is of the current map, so that a client makes it unless it is told otherwise.
    #[inline]
    pub fn is_placed(&self) -> bool {
        self.is_level_actor() && self.state != ActorState::Ended(CloseReason::LevelUnloaded)
    }

    /// Whether it was spawned, and has no extras, as is so of most actors. It is then neither a
    /// sub-object nor a follower, and is not hidden.
    #[inline]
    pub fn is_ordinary(&self) -> bool {
        self.extras.is_none() && !self.is_level_actor() && self.leader().is_none()
    }

    /// Whether a client may have a copy of it without a live channel.
    #[inline]
    pub fn may_have_slept(&self) -> bool {
        self.is_level_actor() || self.sleep != Sleep::Never || self.extras().parent.is_some()
    }

    /// The actor whose relevancy this one shares.
    #[inline]
    pub fn leader(&self) -> Option<ActorId> {
        let extras = self.extras();
        extras.parent.or(match self.relevancy {
            Relevancy::WithOwner => self.owner,
            Relevancy::With(leader) => Some(leader),
            Relevancy::Within(_) => extras.attached_to,
            _ => None,
        })
    }

    /// Whether it may depend on another actor, or another on it.
    #[inline]
    pub(super) fn has_links(&self) -> bool {
        self.extras.is_some() || self.ties().next().is_some()
    }

    /// The actors that it depends on.
    pub(super) fn ties(&self) -> impl Iterator<Item = (Tie, ActorId)> + use<> {
        let extras = self.extras();
        let named = if let Relevancy::With(leader) = self.relevancy { Some(leader) } else { None };
        let ties = [
            (Tie::Owner, self.owner),
            (Tie::Parent, extras.parent),
            (Tie::Carrier, extras.attached_to),
            (Tie::Named, named),
            (Tie::Leader, self.leader()),
        ];
        ties.into_iter().filter_map(|(tie, above)| Some((tie, above?)))
    }
}
