//! Opening channels, as fast as a connection's budget allows.

use std::collections::VecDeque;

use super::World;
use super::contents::Held;
use super::reconcile::Goal;
use super::record::{Kept, Life, Link};
use super::store::Slot;
use super::streams::Sight;
use crate::channel::{Channels, Delivery, Kind};
use crate::replication::ChannelStep;
use crate::replication::message::class_guid;
use crate::schema::Condition;
use crate::wire::{CloseReason, Export, ExportPath};
use crate::{cache, limits};

/// A large message starts only while less than this waits in fragments, which bounds what both ends hold.
const BACKLOG_BYTES: usize = 256 * 1024;

/// Actors that wait for a channel. An entry whose subscription is no longer queued is skipped.
///
/// Newcomers wait for the current batch to finish, so that none starves, and each batch goes in
/// order of priority and then of distance.
#[derive(Default)]
pub(super) struct OpenQueue {
    /// A player's own actors, and removals of dormant copies.
    urgent: VecDeque<Slot>,
    batch: VecDeque<Slot>,
    newcomers: Vec<Slot>,
    /// The length at which skipped entries are next swept out.
    sweep_at: usize,
    /// The game has been warned that the channels ran out.
    is_reported: bool,
}

impl OpenQueue {
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.urgent.iter().chain(&self.batch).chain(&self.newcomers).copied()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.urgent.len() + self.batch.len() + self.newcomers.len()
    }

    /// Keeps a blocked connection's queue from growing with every actor that comes and goes.
    fn sweep(&mut self, is_queued: impl Fn(Slot) -> bool) {
        if self.len() > self.sweep_at {
            let mut seen = rustc_hash::FxHashSet::default();
            let mut keep = |slot: &Slot| is_queued(*slot) && seen.insert(*slot);
            self.urgent.retain(&mut keep);
            self.batch.retain(&mut keep);
            self.newcomers.retain(&mut keep);
            self.sweep_at = 2 * self.len() + 1024;
        }
    }
}

/// Whether a connection can take a further message of `bits` that nobody is waiting for.
#[inline]
pub(super) fn has_capacity(channels: &Channels, bits: usize) -> bool {
    let is_crowded = Channels::is_large(bits) && channels.unsent().1 >= BACKLOG_BYTES;
    channels.is_drained() || (!is_crowded && channels.has_capacity_for(bits))
}

impl World {
    #[inline(always)]
    pub(super) fn queue_open(&mut self, slot: Slot, at: usize, goal: Goal) {
        let subscriber = &mut self.store[slot].subscribers[at];
        subscriber.link = Link::Queued;
        let viewer = subscriber.viewer;
        let is_urgent = matches!(goal, Goal::Gone(_)) || self.is_owned_by(slot, viewer);
        let queue = &mut self.viewers[viewer].to_open;
        if is_urgent { queue.urgent.push_back(slot) } else { queue.newcomers.push(slot) }
    }

    pub(super) fn open_queued(&mut self, viewer: u16, channels: &mut Channels, allowance: usize) {
        // Each entry gets one try, so that those put back wait for the next flush.
        for _ in 0..self.viewers[viewer].to_open.len() {
            if channels.unsent().0 >= allowance
                || !channels.has_free_index()
                || !has_capacity(channels, 0)
            {
                break;
            }
            let Some(slot) = self.next_to_open(viewer, allowance) else { break };
            let Ok(at) = self.store[slot].find(viewer) else { continue };
            let (record, subscriber) = (&self.store[slot], self.store[slot].subscribers[at]);
            if subscriber.link != Link::Queued {
                continue;
            }
            if record.is_ordinary() && record.contents.is_none() && subscriber.seen_by != 0 {
                self.open(slot, at, channels);
                continue;
            }
            let goal = self.goal(slot, &subscriber);
            let must_wait = (record.is_level_actor() && self.viewers[viewer].is_loading)
                || self.is_held_for_calls(slot, &subscriber)
                || self.awaits_torn_off_parent(slot, viewer)
                || record
                    .contents
                    .as_ref()
                    .is_some_and(|contents| !has_capacity(channels, contents.bits()));
            match goal {
                _ if must_wait => self.viewers[viewer].to_open.newcomers.push(slot),
                _ if !self.needs_channel(slot, &subscriber, goal) => {
                    self.reconcile(slot, at, channels)
                }
                Goal::Gone(reason) if reason != CloseReason::TearOff => {
                    self.remove_dormant_copy(slot, at, reason, channels)
                }
                Goal::Awake => _ = self.open(slot, at, channels),
                _ => {
                    self.open(slot, at, channels);
                    self.reconcile(slot, at, channels);
                }
            }
        }
        let store = &self.store;
        let is_queued = |slot| {
            store[slot]
                .find(viewer)
                .is_ok_and(|at| store[slot].subscribers[at].link == Link::Queued)
        };
        let state = &mut self.viewers[viewer];
        state.to_open.sweep(is_queued);
        if !state.to_open.is_empty()
            && !channels.has_free_index()
            && !std::mem::replace(&mut state.to_open.is_reported, true)
        {
            let players: Vec<_> = state.players().collect();
            self.warnings.push(format!(
                "all {} channels of {players:?} are taken, so further actors and their calls wait; make fewer actors relevant, or some dormant",
                limits::CHANNELS
            ));
        }
    }

    /// Whether a sub-object would spawn and be torn off before the client has its actor, and so never show.
    #[inline]
    fn awaits_torn_off_parent(&self, slot: Slot, viewer: u16) -> bool {
        let root = &self.store[self.root_of(slot)];
        let is_on_its_way =
            |at: usize| matches!(root.subscribers[at].link, Link::Queued | Link::Closing(_));
        root.id != self.store[slot].id
            && matches!(root.life, Life::TornOff | Life::Ended(CloseReason::TearOff))
            && root.find(viewer).is_ok_and(is_on_its_way)
    }

    #[inline]
    fn next_to_open(&mut self, viewer: u16, allowance: usize) -> Option<Slot> {
        let state = &mut self.viewers[viewer];
        if !state.to_open.urgent.is_empty() || state.is_loading {
            return state.to_open.urgent.pop_front();
        }
        if state.to_open.batch.is_empty() {
            let eye = state
                .players()
                .next()
                .map_or([0.0; 3], |player| self.views[player.slot as usize].position);
            let queue = &mut state.to_open;
            // The order matters only if some will have to wait.
            if queue.newcomers.len() * (state.most_entry_bits / 8 + 64) > allowance {
                queue.newcomers.sort_by_cached_key(|&slot| {
                    let record = &self.store[slot];
                    let distance =
                        crate::replication::relevancy::distance_squared(record.position, eye);
                    // Both are positive, so their bits sort as they do.
                    (std::cmp::Reverse(record.priority.to_bits()), distance.to_bits())
                });
            }
            let subscriber = |&slot: &Slot| self.store[slot].subscribers.get(usize::from(viewer));
            cache::warm(queue.newcomers.iter().filter_map(subscriber).map(|it| it.viewer));
            queue.batch.extend(queue.newcomers.drain(..));
        }
        state.to_open.batch.pop_front()
    }

    /// Takes the lowest free index and binds the actor to it.
    #[inline(always)]
    fn bind(&mut self, slot: Slot, viewer: u16, channels: &mut Channels) -> Option<(u16, Sight)> {
        let (index, sight, frame) =
            (channels.open(Kind::ACTOR)?, self.sight(slot, viewer), self.frame);
        let state = &mut self.viewers[viewer];
        let reused = self.traces.is_some() && state.streams.was_used(index);
        state.streams.bind(index, slot, sight, frame);
        if !state.parked.is_empty() {
            state.parked.remove(&slot);
        }
        self.trace(viewer, index, ChannelStep::Opened { reused });
        Some((index, sight))
    }

    /// Opens a channel and writes the spawn, unless every index is taken.
    pub(super) fn open(&mut self, slot: Slot, at: usize, channels: &mut Channels) -> Option<u16> {
        let subscriber = self.store[slot].subscribers[at];
        let (viewer, class) = (subscriber.viewer, usize::from(self.store[slot].class));
        let (index, sight) = self.bind(slot, viewer, channels)?;
        if !self.viewers[viewer].exported[class] {
            self.export_class(class, index, channels);
            self.viewers[viewer].streams.on_exporting(index);
            self.trace(viewer, index, ChannelStep::Exported);
        }

        let (record, layout, state) =
            (&self.store[slot], self.store.layout(slot), &mut self.viewers[viewer]);
        let is_first_copy = subscriber.kept == Kept::Nothing || subscriber.is_as_placed;
        let initial = if is_first_copy && !layout.is_public() {
            layout.mask(Condition::InitialOnly)
        } else {
            0
        };
        let whole = Sight { visible: sight.visible | initial, ..sight };
        let (mut spawn, out) = self.encoder.spawn(&self.store, self.frame, slot, whole);
        if let Some(contents) = &record.contents {
            out.clear();
            out.append(spawn);
            contents.write(
                self.store.class(slot),
                layout,
                sight.visible | initial,
                &Held::default(),
                out,
            );
            state.held.resize_with(state.held.len().max(usize::from(index) + 1), Held::default);
            state.held[usize::from(index)] = Held::new(contents, sight.visible);
            spawn = out.reader();
        }
        let bits = spawn.len();
        channels.send(index, Delivery::Opening, spawn);
        self.encoder.bits_by_class[class] += bits as u64;
        state.opening.insert(index);
        state.most_entry_bits = state.most_entry_bits.max(layout.most_entry_bits);

        let subscriber = &mut self.store[slot].subscribers[at];
        (subscriber.link, subscriber.kept) = (Link::Live(index), Kept::Nothing);
        subscriber.is_as_placed = false;
        self.trace(viewer, index, ChannelStep::Bound);
        Some(index)
    }

    /// Every open repeats this until one is acknowledged, so that none waits for another channel.
    fn export_class(&mut self, class: usize, index: u16, channels: &mut Channels) {
        let path = ExportPath {
            outer: None,
            name: self.store.schema.classes()[class].name.clone(),
            checksum: None,
        };
        let out = &mut self.encoder.message;
        out.clear();
        Export::write_all(
            &[Export { guid: class_guid(class), no_load: false, path: Some(path) }],
            out,
        );
        channels.send(index, Delivery::OpeningExports, out.reader());
    }

    /// Opens and closes a channel with one bunch, which names the actor and gives away nothing else.
    fn remove_dormant_copy(
        &mut self,
        slot: Slot,
        at: usize,
        reason: CloseReason,
        channels: &mut Channels,
    ) {
        let Some((index, _)) = self.bind(slot, self.store[slot].subscribers[at].viewer, channels)
        else {
            return;
        };
        let out = &mut self.encoder.message;
        out.clear();
        out.write_packed(self.store[slot].id.guid());
        channels.close(index, reason, out.reader());
        self.store[slot].subscribers[at].kept = Kept::Nothing;
        self.on_closing(slot, at, index, reason);
    }
}
