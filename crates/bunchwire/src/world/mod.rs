//! The server's actors and players, the rules about who may see what, and each tick's journal.
//!
//! It knows no connection. A game changes it through the methods in `api`, and [`World::commit`] turns
//! those changes into committed values and a [`Journal`], which delivery and relevancy only read.

mod api;
mod commit;
mod dependents;
mod error;
pub(crate) mod hierarchy;
#[cfg(feature = "testkit")]
mod invariants;
mod journal;
mod level;
mod players;
mod record;
mod recording;
pub(crate) mod rules;
mod saving;
mod store;
mod table;
mod visibility;
mod warnings;

use std::cell::Cell;
use std::time::Duration;

pub(crate) use api::spectators::Vantage;
pub use api::spectators::Watch;
pub(crate) use api::staging::Staging;
pub use error::WorldError;
pub use journal::Journal;
pub(crate) use journal::PropertyChange;
pub use players::{PlayerId, Viewpoint};
pub(crate) use players::{PlayerRecord, Players};
pub use record::Dormancy;
pub(crate) use record::{ActorState, Record};
pub(crate) use recording::WorldRecorder;
pub use saving::Saver;
pub(crate) use saving::{GameValues, WorldWriter};
pub(crate) use store::{Slot, Store};
pub(crate) use visibility::{Gaze, Party, Seat, Visibility};

use self::commit::Committer;
use self::level::LoadedLevel;
use self::rules::RelevancyTest;
use self::warnings::Warnings;
use crate::schema::{ActorId, Epoch, Schema};

type Result<T> = std::result::Result<T, WorldError>;

/// All the actors of a server. A [`Server`](crate::Server) dereferences to its world.
///
/// Change actors as plain values. Mutable access marks an actor, and the next flush compares its
/// quantised properties with those that it last sent.
///
/// ```
/// # use bunchwire::*;
/// # use bunchwire::testkit::Testbed;
/// # #[derive(Actor, Default)]
/// # struct Door { open: bool }
/// # let mut bed = Testbed::new(Setup::new(Schema::builder().actor::<Door>().build()?), 0)?;
/// # let (ann, bob) = (bed.join("Ann"), bed.join("Bob"));
/// # let stranger = bed.player(bob);
/// let world: &mut World = &mut bed.server;
/// let door = world.spawn(Door { open: false })?;
/// world[door].open = true;
/// world.set_hidden_from(door, stranger, true)?;
///
/// bed.settle();
/// assert!(bed[ann][door].open && !bed[bob].contains(door));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Changing and ending an actor in one tick
///
/// A flush sends what is true at that flush, and not the steps that led there.
///
/// | In one tick | The client gets |
/// |---|---|
/// | A change, and `set_hidden_from` | The despawn, without the change or that tick's calls |
/// | A change, and `destroy` | The calls made so far, and then the despawn |
/// | A change, and `tear_off` | The calls and the change, and then the despawn |
/// | `spawn` and `destroy` | Nothing. If a call was made on the actor: the spawn, the call and the despawn |
///
/// # Text, bytes, lists and maps
///
/// These travel apart from fixed-size properties. They change at most once per round trip, and are sent whole each
/// time that a dormant actor wakes. A value that is over its `max_len`, or over
/// [`CONTENT_BYTES`](crate::limits::CONTENT_BYTES) with the actor's others, raises one warning. Clients then keep
/// the last value that fitted.
///
/// When an actor is hidden or destroyed, the rest of a large value is not sent. The value is finished only if the
/// client keeps its copy: that of a torn-off actor, or of a dormant or level actor that has gone out of range.
/// Hiding such an actor takes effect once the value has arrived.
///
/// # What a client can infer
///
/// NetGUIDs count up, so gaps show that unseen actors have spawned. Every client is told when a level actor is
/// destroyed. Revealing, hiding or flushing an actor for one player sends its waiting changes to all players,
/// earlier than its update frequency would.
pub struct World {
    store: Store,
    players: Players,
    level: LoadedLevel,
    test: Option<RelevancyTest>,
    committer: Committer,
    journal: Journal,
    next_journal: Journal,
    warnings: Warnings,
    /// The words of a value that is being read or set at run time.
    scratch: Cell<Vec<u64>>,
}

impl World {
    pub(crate) fn new(schema: Schema, epoch: Epoch) -> Self {
        Self::at_tick(schema, epoch, 1)
    }

    /// An empty world whose next flush has this number.
    fn at_tick(schema: Schema, epoch: Epoch, tick: u64) -> Self {
        Self {
            level: LoadedLevel::before_any(&schema),
            store: Store::new(schema, epoch),
            players: Players::default(),
            test: None,
            committer: Committer::new(tick),
            journal: Journal::of_tick(tick - 1),
            next_journal: Journal::of_tick(tick),
            warnings: Warnings::default(),
            scratch: Cell::default(),
        }
    }

    /// The classes and levels.
    pub fn schema(&self) -> &Schema {
        self.store.schema()
    }

    /// The number of the next flush, counted from 1. Clients see it on all that the flush sends.
    pub fn tick_number(&self) -> u64 {
        self.committer.tick()
    }

    /// What the last flush took in.
    pub fn journal(&self) -> &Journal {
        &self.journal
    }

    /// What has spawned and been destroyed since. Its changes are not known before the next flush.
    pub fn next_journal(&self) -> &Journal {
        &self.next_journal
    }

    #[inline]
    pub(crate) fn store(&self) -> &Store {
        &self.store
    }

    #[inline]
    pub(crate) fn players(&self) -> &Players {
        &self.players
    }

    /// The time of the last commit.
    #[inline]
    pub(crate) fn committed_at(&self) -> Duration {
        self.committer.now()
    }

    /// Starts a flush: quantises what the game has touched, and closes the tick's journal. An actor
    /// that is not `is_watched` is spared the work that only helps to send its changes.
    pub(crate) fn commit(&mut self, now: Duration, is_watched: impl Fn(Slot) -> bool) {
        let Self { store, committer, next_journal, warnings, .. } = self;
        committer.commit_dirty(store, now, is_watched, next_journal, warnings);
        self.follow_viewpoints();
        std::mem::swap(&mut self.journal, &mut self.next_journal);
        self.next_journal.reuse_for(self.journal.tick() + 1);
    }

    /// Ends a flush, and frees the records of those of the `unwatched` actors that are destroyed.
    pub(crate) fn end_tick(&mut self, unwatched: &[Slot]) {
        self.journal.retired.iter().for_each(|&slot| self.store[slot].is_retiring = false);
        self.journal.forced.iter().for_each(|&slot| self.store[slot].is_dormancy_flushed = false);
        unwatched.iter().for_each(|&slot| self.store.free_if_ended(slot));
        self.committer.advance();
    }

    pub(crate) fn drain_warnings(&mut self) -> impl Iterator<Item = String> {
        self.warnings.drain()
    }

    /// Whether the next flush has nothing to pick up from the game.
    pub(crate) fn is_settled(&self) -> bool {
        self.committer.is_idle() && self.next_journal.is_empty()
    }

    #[inline]
    pub(crate) fn slot(&self, actor: ActorId) -> Result<Slot> {
        self.store.present(actor).ok_or(WorldError::NoSuchActor(actor))
    }

    /// Has the next flush commit an actor, whatever its update frequency, and look again at who gets
    /// what of it. Whatever changes a rule or a relation calls this.
    fn force_update(&mut self, slot: Slot) {
        let record = &mut self.store[slot];
        if !record.is_in_scene() {
            self.next_journal.retuned.push(record.id);
        } else if !std::mem::replace(&mut record.is_forced, true) {
            self.next_journal.forced.push(slot);
            self.committer.mark_dirty(record);
        }
    }

    fn force_update_with_followers(&mut self, slot: Slot) {
        for slot in hierarchy::with_followers(&self.store, slot) {
            self.force_update(slot);
        }
    }
}
