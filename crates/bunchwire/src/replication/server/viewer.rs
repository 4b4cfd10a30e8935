//! What replication keeps for one connection. All of it is indexed by channel, never by actor.

use std::collections::{BTreeMap, VecDeque};
use std::ops::{Index, IndexMut};
use std::time::Duration;

use rustc_hash::FxHashSet;

use super::calls::Waiting;
use super::contents::Held;
use super::in_flight::CallsInFlight;
use super::opening::OpenQueue;
use super::recent::Recent;
use super::record::Subscriber;
use super::sightings::Graces;
use super::store::Slot;
use super::streams::Streams;
use super::tally::CallTally;
use crate::bitset::{BitSet, Run};
use crate::limits;
use crate::replication::PlayerId;

/// A packet's state bunch, whose channels are in the next `count` of the viewer's `sent_runs`.
pub(super) struct SentState {
    pub packet: u64,
    pub frame: u64,
    pub count: usize,
    pub delivered: bool,
}

#[derive(Default)]
pub(super) struct Viewer {
    pub players: [Option<PlayerId>; limits::LOCAL_PLAYERS],
    /// It is loading a new map, and gets nothing that could be part of that map.
    pub is_loading: bool,
    pub state_channel: u16,
    pub streams: Streams,
    /// By channel too, and only as long as needed, since many classes have no contents.
    pub held: Vec<Held>,
    /// Set by a change or a loss, and cleared by sending.
    pub pending: BitSet,
    pub pending_contents: BitSet,
    /// The channel that last sent contents. The next turn goes to those after it.
    pub last_contents: u16,
    /// A change of contents is on its way, and the next one waits for it.
    pub contents_in_flight: BitSet,
    /// The spawn is not acknowledged, so updates go on the actor's own channel.
    pub opening: BitSet,
    pub drowsy: BitSet,
    pub sent: VecDeque<SentState>,
    /// How many of those have a verdict that is yet to be applied.
    pub judged: usize,
    pub sent_runs: VecDeque<Run>,
    /// The longest entry that any of its channels could need.
    pub most_entry_bits: usize,
    /// By class, whether the client is known to have its NetGUID.
    pub exported: Vec<bool>,
    /// Subscriptions to reconcile.
    pub touched: Vec<Slot>,
    /// Channels to close because their actors are destroyed.
    pub detached: Vec<u16>,
    /// Channels whose closes were acknowledged since the last flush.
    pub freed: Vec<u16>,
    pub to_open: OpenQueue,
    /// Subscriptions without a channel or a place in a queue: mostly dormant copies.
    pub parked: FxHashSet<Slot>,
    pub graces: Graces,
    pub recent: Recent,
    /// Calls by the actor whose channel carries them. Only those that wait for it outlast a flush.
    pub waiting: BTreeMap<Slot, VecDeque<Waiting>>,
    pub waiting_bytes: usize,
    pub calls_in_flight: CallsInFlight,
    pub tally: CallTally,
}

impl Viewer {
    #[inline]
    pub fn players(&self) -> impl Iterator<Item = PlayerId> {
        self.players.iter().flatten().copied()
    }

    #[inline]
    pub fn touch(&mut self, slot: Slot, subscriber: &mut Subscriber) {
        if !std::mem::replace(&mut subscriber.touched, true) {
            self.touched.push(slot);
        }
    }

    /// Whether a flush has more to do for it than to write state bunches.
    #[inline]
    pub fn has_channel_work(&self, now: Duration) -> bool {
        let lists = self.freed.len() | self.detached.len() | self.touched.len();
        (lists | self.waiting.len() | self.to_open.len()) != 0
            || !(self.pending_contents.is_empty() && self.drowsy.is_empty())
            || !(self.opening.is_empty() || self.pending.is_empty())
            || self.graces.is_due(now)
            || !self.calls_in_flight.is_empty()
    }

    /// Forgets all that a closing channel was going to send.
    #[inline]
    pub fn silence(&mut self, index: u16) {
        self.streams.on_closing(index);
        for set in
            [&mut self.pending, &mut self.pending_contents, &mut self.opening, &mut self.drowsy]
        {
            set.remove(index);
        }
    }

    /// Whether the client has acknowledged all fixed-size state, and all contents are at least on their way.
    pub fn is_settled(&self, index: u16) -> bool {
        let is_busy = [&self.opening, &self.pending, &self.pending_contents]
            .iter()
            .any(|set| set.contains(index));
        !is_busy && self.streams.baseline(index) == self.streams.last_sent(index)
    }

    /// Every actor that may have a subscription of this viewer, some of them twice.
    pub fn subscriptions(&self) -> Vec<Slot> {
        let without = self.waiting.keys().chain(&self.touched).chain(&self.parked).copied();
        self.streams.slots().chain(without).chain(self.to_open.slots()).collect()
    }
}

/// Viewers by the number that the session gave their connection.
#[derive(Default)]
pub(super) struct Viewers(Vec<Option<Viewer>>);

impl Viewers {
    pub fn insert(&mut self, key: u16, viewer: Viewer) {
        self.0.resize_with(self.0.len().max(usize::from(key) + 1), || None);
        self.0[usize::from(key)] = Some(viewer);
    }

    pub fn remove(&mut self, key: u16) -> Option<Viewer> {
        self.0.get_mut(usize::from(key))?.take()
    }

    pub fn get(&self, key: u16) -> Option<&Viewer> {
        self.0.get(usize::from(key))?.as_ref()
    }

    pub fn keys(&self) -> impl Iterator<Item = u16> {
        (0..).zip(&self.0).filter_map(|(key, viewer)| viewer.as_ref().map(|_| key))
    }

    pub fn as_mut_slice(&mut self) -> &mut [Option<Viewer>] {
        &mut self.0
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Viewer> {
        self.0.iter_mut().flatten()
    }
}

impl Index<u16> for Viewers {
    type Output = Viewer;

    #[inline]
    fn index(&self, key: u16) -> &Viewer {
        self.0[usize::from(key)].as_ref().expect("removing a viewer removes every mention of it")
    }
}

impl IndexMut<u16> for Viewers {
    #[inline]
    fn index_mut(&mut self, key: u16) -> &mut Viewer {
        self.0[usize::from(key)].as_mut().expect("removing a viewer removes every mention of it")
    }
}
