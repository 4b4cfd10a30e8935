//! What each connection has of the world, and getting the rest to it.
//!
//! It only reads the world. A flush goes through it in this order:
//!
//! 1. [`Delivery::prepare`] marks the tick's changes on the channels and subscriptions that they concern.
//! 2. The replication driver says through [`Views`] what enters and leaves each view, and graces run
//!    out. The tick's calls and ends then go to those who are left.
//! 3. In [`Delivery::send`] each connection's scheduler, on any thread, gives its [`Viewer`] turns to open
//!    and close channels and to fill packets from the [`Frame`].
//!
//! Loops that follow pointers fetch ahead, because a game evicts the server's data from the cache between ticks.

mod announce;
mod changes;
mod channels;
mod encoder;
mod outlook;
mod subscribers;
mod viewer;
mod viewers;
mod views;
mod workers;

use std::time::Duration;

pub(crate) use viewer::{Holding, Viewer};
pub(crate) use viewers::{ViewerId, Viewers};
pub(crate) use views::Views;

use self::announce::Announcer;
use self::changes::{Changes, CommonEntries};
use self::subscribers::Subscribers;
use self::workers::Workers;
use crate::channel::{Connection, Fault, Port};
use crate::config::Settings;
use crate::recording;
use crate::world::{Players, Slot, Store, World};

/// The world as one flush has committed it. All viewers read it, and none can change it.
#[derive(Clone, Copy)]
struct Frame<'a> {
    store: &'a Store,
    players: &'a Players,
    subscribers: &'a Subscribers,
    changes: &'a Changes,
    common: &'a CommonEntries,
    tick: u64,
    now: Duration,
}

impl<'a> Frame<'a> {
    fn new(
        world: &'a World,
        subscribers: &'a Subscribers,
        changes: &'a Changes,
        common: &'a CommonEntries,
    ) -> Self {
        let (store, players, tick) = (world.store(), world.players(), world.journal().tick());
        Self { store, players, subscribers, changes, common, tick, now: world.committed_at() }
    }
}

pub(crate) struct Delivery {
    pub viewers: Viewers,
    announcer: Announcer,
    changes: Changes,
    common: CommonEntries,
    workers: Workers,
    relevant_timeout: Duration,
    /// Actors whose records this flush may leave with no use.
    unwatched: Vec<Slot>,
}

/// What has gone wrong on one connection in a flush.
pub(crate) enum Trouble {
    Fault(ViewerId, Fault),
    Warning(String),
}

impl Delivery {
    pub fn new(settings: &Settings) -> Self {
        Self {
            viewers: Viewers::default(),
            announcer: Announcer::default(),
            changes: Changes::default(),
            common: CommonEntries::default(),
            workers: Workers::new(settings.flush_threads),
            relevant_timeout: settings.relevant_timeout,
            unwatched: Vec::new(),
        }
    }

    /// Starts a flush, and says which actors anybody subscribes to.
    pub fn begin_flush(&mut self) -> impl Fn(Slot) -> bool {
        self.unwatched.clear();
        self.viewers.subscribers.compact(&mut self.unwatched);
        |slot| self.viewers.subscribers.count(slot) > 0
    }

    /// Announces the tick's changes, and has `drive` update the views. The common entries are encoded meanwhile.
    pub fn prepare(&mut self, world: &World, drive: impl FnOnce(Views<'_>)) {
        let Self { viewers, announcer, changes, common, workers, relevant_timeout, .. } = self;
        announcer.sort(world, viewers, changes);
        let (store, tick, changes) = (world.store(), world.tick_number(), &*changes);
        workers.beside(
            changes.len(),
            || common.encode(store, changes, tick),
            || {
                announcer.announce(world, viewers, changes);
                drive(Views::new(world, viewers, *relevant_timeout));
            },
        );
        viewers.iter_mut().for_each(|viewer| viewer.end_graces(world.committed_at()));
        announce::calls_and_ends(world, viewers);
    }

    /// Adds what this flush does to each copy to the `recorded` frames, and every copy to one that is whole.
    pub fn note_copies(&mut self, world: &World, recorded: &mut [recording::Frame]) {
        let blanked = self.viewers.blanked.as_mut().map(std::mem::take).unwrap_or_default();
        if let Some(changes) = recorded.iter_mut().find(|it| !it.is_whole) {
            changes.events.blanked = blanked;
        }
        let (viewers, subscribers) = self.viewers.split();
        let frame = Frame::new(world, subscribers, &self.changes, &self.common);
        viewers.for_each(|viewer| viewer.note_steps(&frame, recorded));
    }

    /// Sends the packets of `connections`, which come in ascending order.
    pub fn send<'a>(
        &mut self,
        world: &World,
        connections: impl Iterator<Item = (ViewerId, &'a mut Connection)>,
        port: &mut Port,
    ) {
        let (mut viewers, subscribers) = self.viewers.split();
        let frame = Frame::new(world, subscribers, &self.changes, &self.common);
        let pairs = connections
            .filter_map(|(id, connection)| Some((viewers.find(|it| it.id() == id)?, connection)));
        self.workers.flush(frame, pairs, port);
        if !self.changes.is_empty() {
            self.workers.take_demand(&mut self.common.demand);
        }
    }

    /// What of an actor waits to go to a viewer, and why.
    pub fn explain_wait(
        &self,
        world: &World,
        slot: Slot,
        id: ViewerId,
        connection: &Connection,
    ) -> Option<String> {
        let subscribers = &self.viewers.subscribers;
        let frame = Frame::new(world, subscribers, &self.changes, &self.common);
        viewer::waits::explain(&frame, &self.viewers[id], subscribers.find(slot, id)?, connection)
    }

    pub fn drain_troubles(&mut self) -> impl Iterator<Item = Trouble> {
        self.workers.drain_troubles()
    }

    /// Ends a flush, and returns the actors that may have ended and have no subscriber now.
    pub fn end_flush(&mut self, world: &World) -> &[Slot] {
        let (subscribers, journal) = (&mut self.viewers.subscribers, world.journal());
        self.workers
            .drain_unsubscribed()
            .for_each(|(slot, viewer)| subscribers.remove(slot, viewer));
        subscribers.compact(&mut self.unwatched);
        self.unwatched.extend(journal.destroyed().iter().map(|&actor| Slot::of(actor)));
        self.unwatched.extend(&journal.unloaded);
        self.unwatched.retain(|&slot| subscribers.count(slot) == 0);
        // The order in which slots are used again must not depend on the threads.
        self.unwatched.sort_unstable();
        &self.unwatched
    }

    /// For each class, the bits of spawns, updates and calls sent so far.
    pub fn bits_by_class(&self, classes: usize) -> Vec<u64> {
        (0..classes).map(|class| self.workers.bits_of_class(class)).collect()
    }
}
