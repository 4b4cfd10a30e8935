//! One flush of the world, and the subscriptions that come and go with it.

use std::collections::BTreeSet;
use std::time::Duration;

use super::World;
use super::record::{Kept, Link, Subscriber};
use super::state::send_state;
use super::store::Slot;
use super::viewer::Viewer;
use crate::channel::{Channels, Connection, Fault, Kind, Port};
use crate::replication::relevancy::Scene;
use crate::schema::{ActorId, Condition};

impl World {
    pub(crate) fn add_viewer(&mut self, viewer: u16, connection: &Connection, loaded_map: u64) {
        if self.viewers.get(viewer).is_some() {
            self.forget_departed();
        }
        let state_channel = connection
            .channels
            .kinds()
            .permanent_index(Kind::STATE)
            .expect("the state channel is permanent");
        let exported = vec![false; self.store.tables.len()];
        let is_loading = loaded_map != self.first_level_guid();
        self.viewers
            .insert(viewer, Viewer { state_channel, exported, is_loading, ..Viewer::default() });
    }

    /// Lets go of a connection whose players are unseated. While tracing, it returns its holdings.
    pub(crate) fn remove_viewer(&mut self, viewer: u16) -> [usize; 3] {
        self.departed.extend(self.viewers.get(viewer).map(|_| viewer));
        if self.traces.is_some() { self.holdings(viewer) } else { [0; 3] }
    }

    /// How many channels a connection has open, how many have calls queued, and how many dormant copies it has.
    fn holdings(&self, viewer: u16) -> [usize; 3] {
        let Some(state) = self.viewers.get(viewer) else { return [0; 3] };
        let is_dormant = |&slot: &Slot| {
            self.store[slot].find(viewer).is_ok_and(|at| {
                let Subscriber { link, kept, .. } = self.store[slot].subscribers[at];
                matches!(link, Link::None | Link::Queued) && kept != Kept::Nothing
            })
        };
        let dormant: BTreeSet<_> = state.subscriptions().into_iter().filter(is_dormant).collect();
        [state.streams.slots().count(), state.waiting.len(), dormant.len()]
    }

    /// Takes all who have left out of an actor's subscribers in one pass, however many they are.
    fn forget_departed(&mut self) {
        let departed = std::mem::take(&mut self.departed).into_iter();
        let gone: Vec<_> =
            departed.filter_map(|key| Some((key, self.viewers.remove(key)?))).collect();
        for (viewer, state) in &gone {
            for slot in state.streams.slots() {
                if self.store[slot].find(*viewer).is_err() {
                    self.on_detached_channel_gone(slot);
                }
            }
        }
        for (viewer, state) in gone {
            for slot in state.subscriptions() {
                if self.store[slot].find(viewer).is_ok() {
                    self.store[slot].subscribers.retain(|it| self.viewers.get(it.viewer).is_some());
                    self.store.release_if_done(slot);
                }
            }
        }
    }

    /// The part of a flush that all connections share.
    pub(crate) fn begin_flush(&mut self, now: Duration) {
        let last_flush = std::mem::replace(&mut self.now, now);
        self.forget_departed();
        self.commit_dirty(last_flush);
        self.announce_changes();
        self.follow_viewpoints();
        self.changes.actors.extend(self.stirred.iter().map(|&slot| self.store[slot].id));
        for at in 0..self.stirred.len() {
            self.on_stirred(self.stirred[at]);
        }
        self.stirred.clear();
        self.run_driver();
        self.hand_out_calls();
        for at in 0..self.leaving.len() {
            let slot = self.leaving[at];
            self.store[slot].listed.leaving = false;
            self.changes.removed_actors.push(self.store[slot].id);
            self.detach_subscribers(slot);
            self.touch_subscribers(slot);
            self.store.release_if_done(slot);
        }
        self.leaving.clear();
        self.encoder.begin_frame(&self.store);
    }

    /// Opens and closes one connection's channels, and queues their messages.
    #[inline]
    pub(crate) fn update_channels(
        &mut self,
        viewer: u16,
        connection: &mut Connection,
    ) -> Result<(), Fault> {
        if self.viewers[viewer].has_channel_work(self.now) {
            let allowance = connection.allowance(self.now);
            self.work_on_channels(viewer, &mut connection.channels, allowance);
        }
        let (channels, waiting) = (&connection.channels, self.viewers[viewer].waiting_bytes);
        if (waiting > 0 || !channels.is_drained()) && !channels.has_room_for(waiting * 8) {
            return Err(Fault::Overflow("more is waiting to be sent than MaxBufferedBytes allows"));
        }
        Ok(())
    }

    #[inline(never)]
    fn work_on_channels(&mut self, viewer: u16, channels: &mut Channels, allowance: usize) {
        self.pool_freed(viewer, channels);
        self.close_detached(viewer, channels);
        self.end_graces(viewer);
        self.retire_calls(viewer, channels);
        self.reconcile_touched(viewer, channels);
        self.send_calls(viewer, channels);
        self.open_queued(viewer, channels, allowance);
        self.send_pending_contents(viewer, channels, allowance);
        self.send_early_updates(viewer, channels);
        self.close_drowsy(viewer, channels);
    }

    /// Then sends its packets.
    pub(crate) fn send_packets(
        &mut self,
        viewer: u16,
        connection: &mut Connection,
        port: &mut Port,
    ) {
        send_state(
            &self.store,
            (self.frame, self.now),
            &mut self.viewers[viewer],
            connection,
            &mut self.encoder,
            port,
        );
    }

    /// Whether packets are better left to [`Self::send_all_packets`].
    pub(crate) fn has_threads(&self) -> bool {
        self.workers.are_used()
    }

    /// Sends the packets of `connections`, which lie at their viewers' numbers, on several threads.
    pub(crate) fn send_all_packets(
        &mut self,
        connections: &mut [Option<&mut Connection>],
        port: &mut Port,
    ) {
        self.workers.send(
            &self.store,
            (self.frame, self.now),
            self.viewers.as_mut_slice(),
            connections,
            port,
        );
    }

    pub(crate) fn end_flush(&mut self) {
        self.frame += 1;
    }

    fn run_driver(&mut self) {
        let mut changes = std::mem::take(&mut self.changes);
        if let Some(mut driver) = self.driver.take() {
            driver.update(&mut Scene::new(self), &changes);
            self.driver = Some(driver);
        }
        changes.clear();
        self.changes = changes;
    }

    fn on_stirred(&mut self, slot: Slot) {
        self.store[slot].listed.stirred = false;
        let Some(extras) = &mut self.store[slot].extras else {
            return self.touch_subscribers(slot);
        };
        let (is_flushed, is_reattached) =
            (extras.flushed_at == self.frame, extras.reattached_at == self.frame);
        extras.committed_attachment = extras.attached_to;
        let resighted = std::mem::take(&mut extras.resighted);
        for subscriber in &mut self.store[slot].subscribers {
            let audiences = self.viewers[subscriber.viewer].players().map(Some).chain([None]);
            let is_resighted =
                !resighted.is_empty() && { audiences }.any(|it| resighted.contains(&it));
            subscriber.kept = match subscriber.kept {
                Kept::Current | Kept::Stale if is_reattached || is_resighted => Kept::Due,
                Kept::Stale if is_flushed => Kept::Due,
                kept => kept,
            };
        }
        self.touch_subscribers(slot);
    }

    /// Has every connection reconcile its subscription to an actor.
    pub(super) fn touch_subscribers(&mut self, slot: Slot) {
        if self.store[slot].is_level_actor() {
            for viewer in self.viewers.keys().collect::<Vec<_>>() {
                self.subscribe_if_missing(slot, viewer);
            }
        }
        for subscriber in &mut self.store[slot].subscribers {
            self.viewers[subscriber.viewer].touch(slot, subscriber);
        }
    }

    /// Has a connection reconcile all its subscriptions, after the seats in `vacated` stop seeing anything.
    pub(super) fn touch_everything(&mut self, viewer: u16, vacated: u8) {
        for slot in self.viewers[viewer].subscriptions() {
            if let Some(subscriber) = self.store[slot].subscriber(viewer) {
                subscriber.seen_by &= !vacated;
                subscriber.grace = subscriber.grace.filter(|_| !subscriber.lingers_for(vacated));
                self.viewers[viewer].touch(slot, subscriber);
            }
        }
    }

    /// The place of a connection's subscription to an actor, which is made if need be.
    #[inline]
    pub(super) fn subscribe(&mut self, slot: Slot, viewer: u16) -> usize {
        self.store[slot].find(viewer).unwrap_or_else(|at| {
            let kept = if self.store[slot].is_level_actor() {
                self.as_placed(slot, viewer)
            } else {
                Kept::Nothing
            };
            let is_as_placed = self.store[slot].is_level_actor();
            let subscriber = Subscriber { kept, is_as_placed, ..Subscriber::new(viewer) };
            self.store[slot].insert_subscriber(at, subscriber);
            at
        })
    }

    /// How the copy of a level actor that a client made itself compares with the server's.
    fn as_placed(&self, slot: Slot, viewer: u16) -> Kept {
        let visible =
            self.sight(slot, viewer).visible | self.store.layout(slot).mask(Condition::InitialOnly);
        let is_changed = self.store.source(slot).changed_since(0) & visible != 0;
        if is_changed || self.store[slot].extras().attached_to.is_some() {
            Kept::Stale
        } else {
            Kept::Current
        }
    }

    /// The actor of a channel, until that is pooled.
    pub(crate) fn actor_on(&self, viewer: u16, index: u16) -> Option<ActorId> {
        self.viewers.get(viewer)?.streams.slot(index).map(|slot| self.store[slot].id)
    }

    /// Whether everything that a connection should get has been sent or queued.
    pub(crate) fn is_viewer_settled(&self, viewer: u16) -> bool {
        self.viewers.get(viewer).is_none_or(|viewer| {
            let sets = [&viewer.pending, &viewer.pending_contents, &viewer.drowsy];
            let queues_are_empty = viewer.sent.is_empty()
                && viewer.freed.is_empty()
                && viewer.touched.is_empty()
                && viewer.to_open.is_empty()
                && viewer.waiting.is_empty();
            queues_are_empty && viewer.graces.is_empty() && sets.iter().all(|set| set.is_empty())
        })
    }

    /// Whether the next flush has nothing to pick up from the game.
    pub(crate) fn is_settled(&self) -> bool {
        self.dirty.is_empty()
            && self.leaving.is_empty()
            && self.calls.is_empty()
            && self.departed.is_empty()
            && self.changes.views.is_empty()
    }

    /// Actor records, subscriptions and players.
    pub(crate) fn table_entries(&self) -> (usize, usize, usize) {
        (
            self.store.len(),
            self.store.iter().map(|record| record.subscribers.len()).sum(),
            self.views.len(),
        )
    }
}
