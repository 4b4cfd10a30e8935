//! One connection's view of the world: its subscriptions, and the queues that lead to its channels.
//!
//! Between flushes and from the journal, things happen to a viewer, and it only notes them. Its
//! [flush](Viewer::flush) then acts on all of them, and changes nothing outside it and its connection.

mod call_queue;
mod copy_steps;
mod flush;
mod goal;
mod holding;
mod in_flight;
mod incoming;
#[cfg(feature = "testkit")]
mod invariants;
mod map;
mod open_queue;
mod recent;
mod source;
mod subscriptions;
mod tally;
pub(super) mod waits;

use std::collections::VecDeque;
use std::time::Duration;

pub(crate) use holding::Holding;
pub(super) use subscriptions::{Subscription, SubscriptionKey};

use self::call_queue::CallQueue;
use self::in_flight::{CallsInFlight, End};
use self::map::MapStage;
use self::open_queue::OpenQueues;
use self::recent::Recent;
use self::source::ViewerSource;
use self::subscriptions::{DormantCopy, Grace, SubscriptionState, Subscriptions};
use self::tally::CallTally;
use super::changes::Changes;
use super::channels::ActorChannels;
use super::workers::Workspace;
use super::{Frame, ViewerId};
use crate::channel::{ChannelIndex, ChannelSet, Connection, DropReason, Fault, Port};
use crate::codec::OutgoingCall;
use crate::schema::{ActorId, Condition};
use crate::trace::{ChannelStep, ChannelTrace};
use crate::wire::WireLayout;
use crate::world::{Gaze, Party, PlayerId, Record, Seat, Slot, Store};

pub(crate) struct Viewer {
    id: ViewerId,
    party: Party,
    map: MapStage,
    subscriptions: Subscriptions,
    channels: ActorChannels,
    to_open: OpenQueues,
    /// The channels of dormant actors, which close once their last state is acknowledged.
    to_close: ChannelSet,
    /// In order, when each grace ends, and its `since`. One that its subscription no longer has is void.
    graces: VecDeque<(Duration, SubscriptionKey, u16)>,
    calls: CallQueue,
    calls_in_flight: CallsInFlight,
    calls_dropped: u64,
    /// As its connection had counted them at the last flush.
    messages_shed: u64,
    tally: CallTally,
    recent: Recent,
    /// While the match is recorded, this tick's subscriptions that are queued without a review.
    newcomers: Option<Vec<SubscriptionKey>>,
    /// The game has been warned that the channels ran out.
    has_run_out: bool,
}

impl Viewer {
    pub(super) fn new(
        id: ViewerId,
        state_channel: ChannelIndex,
        layout: WireLayout,
        is_loading: bool,
    ) -> Self {
        Self {
            id,
            party: Party::default(),
            map: if is_loading { MapStage::Loading } else { MapStage::Loaded },
            subscriptions: Subscriptions::default(),
            channels: ActorChannels::new(state_channel, layout),
            to_open: OpenQueues::default(),
            to_close: ChannelSet::default(),
            graces: VecDeque::new(),
            calls: CallQueue::default(),
            calls_in_flight: CallsInFlight::default(),
            calls_dropped: 0,
            messages_shed: 0,
            tally: CallTally::default(),
            recent: Recent::default(),
            newcomers: None,
            has_run_out: false,
        }
    }

    #[inline]
    pub fn id(&self) -> ViewerId {
        self.id
    }

    #[inline]
    pub fn party(&self) -> &Party {
        &self.party
    }

    /// Whether it lacks the server's map, and so gets nothing that could be part of that map.
    #[inline]
    pub fn is_loading(&self) -> bool {
        self.map != MapStage::Loaded
    }

    #[inline]
    pub(super) fn subscription(&self, key: SubscriptionKey) -> &Subscription {
        &self.subscriptions[key]
    }

    /// Starts to fetch a subscription, or else where the next one goes.
    #[inline]
    pub(super) fn prefetch_subscription(&self, key: Option<SubscriptionKey>) {
        self.subscriptions.prefetch(key);
    }

    pub(super) fn subscriptions(&self) -> impl Iterator<Item = (SubscriptionKey, &Subscription)> {
        self.subscriptions.iter()
    }

    /// The actor of a channel, until that is pooled.
    pub fn actor_on(&self, index: ChannelIndex) -> Option<ActorId> {
        self.channels.bindings().actor(index)
    }

    /// How many indices its actors have ever taken.
    pub(super) fn channels_used(&self) -> usize {
        self.channels.bindings().len()
    }

    /// The size of the reliable calls that wait for a channel.
    pub fn waiting_call_bytes(&self) -> usize {
        self.calls.bytes()
    }

    pub(super) fn calls_dropped(&self) -> u64 {
        self.calls_dropped + self.messages_shed
    }

    /// Whether everything that it should get has been sent or queued.
    pub fn is_settled(&self) -> bool {
        !self.has_queued_work()
            && self.graces.is_empty()
            && self.channels.is_settled()
            && !matches!(self.map, MapStage::Leaving { .. })
    }

    #[inline]
    fn has_queued_work(&self) -> bool {
        self.subscriptions.reviews() | self.to_open.len() != 0
            || !self.calls.is_empty()
            || !self.to_close.is_empty()
    }

    /// Opens and closes channels until they match the subscriptions, and sends the connection's packets.
    #[inline]
    pub(super) fn flush(
        &mut self,
        frame: &Frame<'_>,
        workspace: &mut Workspace,
        connection: &mut Connection,
        port: &mut Port,
    ) -> Result<(), Fault> {
        self.channels.begin_flush(frame);
        connection.flush(frame.now, port, &mut ViewerSource { viewer: self, frame, workspace });
        self.channels.end_flush(frame.tick);
        self.messages_shed = connection.channels.shed();
        let (channels, waiting) = (&connection.channels, self.calls.cost());
        if (waiting > 0 || !channels.is_drained()) && !channels.has_room_for(waiting * 8) {
            return Err(Fault::Overflow("more is waiting to be sent than MaxBufferedBytes allows"));
        }
        Ok(())
    }
}

/// What the session and the replication driver do to its view.
impl Viewer {
    pub(super) fn seat(&mut self, player: PlayerId) -> Seat {
        self.party.add(player)
    }

    pub(super) fn vacate(&mut self, seat: Seat) {
        self.party.vacate(seat);
        if self.party.players().next().is_some() {
            self.review_all(Some(seat));
        }
    }

    /// `first_guid` is that of the new map.
    pub fn on_travel(&mut self, first_guid: u64) {
        self.map.on_travel(first_guid);
    }

    /// Says, once, that the client may be told of a travel. The tick's calls must have been queued.
    #[inline]
    pub fn take_due_travel(&mut self, store: &Store) -> bool {
        let is_due = matches!(self.map, MapStage::Leaving { .. })
            && !self.calls_in_flight.holds_back(End::Map)
            && !self.calls.roots().any(|root| self.map.is_leaving(&store[root]));
        if is_due {
            self.map = MapStage::Loading;
        }
        is_due
    }

    pub fn on_map_loaded(&mut self) {
        self.map = MapStage::Loaded;
    }

    pub(super) fn set_gaze(&mut self, store: &Store, gaze: Gaze) {
        let last = self.party;
        self.party.gaze = gaze;
        for key in Vec::from_iter(self.subscriptions.iter().map(|(key, _)| key)) {
            let slot = self.subscriptions[key].slot;
            let [before, now] = [last, self.party].map(|it| it.visibility(store, slot).properties);
            if now & !before != 0 {
                self.on_copy_outdated(key);
            }
            self.end_grace(key);
        }
    }

    /// Lists every subscription for review, after a `vacated` seat stops seeing anything. It returns their actors.
    pub(super) fn review_all(&mut self, vacated: Option<Seat>) -> Vec<Slot> {
        let mut all = Vec::from_iter(self.subscriptions.iter().map(|(key, it)| (it.slot, key)));
        all.sort_unstable_by_key(|&(slot, _)| slot);
        for &(_, key) in &all {
            let subscription = &mut self.subscriptions[key];
            subscription.seen_by &= !vacated.map_or(0, Seat::bit);
            subscription.grace.take_if(|grace| Some(grace.seat) == vacated);
            self.review(key);
        }
        all.into_iter().map(|(slot, _)| slot).collect()
    }

    #[inline]
    pub(super) fn review(&mut self, key: SubscriptionKey) {
        self.subscriptions.review(key);
    }

    /// Subscribes in the default state: no copy, or a level actor as it was placed.
    pub(super) fn subscribe(&mut self, store: &Store, slot: Slot) -> SubscriptionKey {
        let mut subscription = Subscription::new(slot);
        if store[slot].is_level_actor() {
            let initial = store.layout(slot).mask(Condition::InitialOnly);
            let visible = self.party.visibility(store, slot).properties | initial;
            let is_changed = store.committed(slot).changed_since(0) & visible != 0
                || store[slot].extras().attached_to.is_some();
            subscription.copy =
                Some(if is_changed { DormantCopy::Stale } else { DormantCopy::Current });
            subscription.is_as_placed = true;
        }
        self.subscriptions.insert(subscription)
    }

    /// Subscribes to an actor that the client lacks and a seat now sees, and queues its open.
    #[inline]
    pub(super) fn subscribe_and_queue(&mut self, record: &Record, seat: Seat) -> SubscriptionKey {
        let mut subscription = Subscription::new(Slot::of(record.id));
        (subscription.state, subscription.seen_by) = (SubscriptionState::Queued, seat.bit());
        let key = self.subscriptions.insert(subscription);
        self.to_open.push(record, key, self.party.owns(record));
        self.newcomers.iter_mut().for_each(|keys| keys.push(key));
        key
    }

    pub(super) fn on_entered_view(&mut self, key: SubscriptionKey, seat: Seat) {
        self.subscriptions[key].seen_by |= seat.bit();
        self.on_dormancy_flushed(key);
        self.end_grace(key);
    }

    /// If `until` is given and no seat sees the actor now, its open channel lingers until then.
    pub(super) fn on_left_view(
        &mut self,
        key: SubscriptionKey,
        seat: Seat,
        tick: u64,
        until: Option<Duration>,
    ) {
        let subscription = &mut self.subscriptions[key];
        subscription.seen_by &= !seat.bit();
        if let (Some(until), SubscriptionState::Open(_), 0) =
            (until, subscription.state, subscription.seen_by)
        {
            subscription.grace = Some(Grace { since: tick as u16, seat });
            self.graces.push_back((until, key, tick as u16));
        }
        self.review(key);
    }

    #[inline]
    pub(super) fn has_graces(&self) -> bool {
        !self.graces.is_empty()
    }

    #[inline]
    pub(super) fn end_graces(&mut self, now: Duration) {
        while let Some((_, key, since)) = self.graces.pop_front_if(|(ends, ..)| *ends <= now) {
            let grace = self.subscriptions.get(key).and_then(|it| it.grace);
            if grace.is_some_and(|it| it.since == since) {
                self.end_grace(key);
            }
        }
    }

    pub(super) fn end_grace(&mut self, key: SubscriptionKey) {
        self.subscriptions[key].grace = None;
        self.review(key);
    }
}

/// What the journal says of its actors.
impl Viewer {
    pub(super) fn on_changed(&mut self, store: &Store, key: SubscriptionKey, properties: u64) {
        let subscription = &mut self.subscriptions[key];
        if let Some(index) = subscription.awake_channel() {
            self.channels.mark(store, index, properties);
        } else if subscription.copy == Some(DormantCopy::Current)
            && properties & self.party.visibility(store, subscription.slot).properties != 0
        {
            subscription.copy = Some(DormantCopy::Stale);
        }
    }

    /// An actor has started or stopped having uniform `changes`.
    #[inline]
    pub(super) fn on_toggled(&mut self, key: SubscriptionKey, changes: &Changes) {
        let Subscription { state, slot, .. } = self.subscriptions[key];
        if let SubscriptionState::Open(index) = state {
            self.channels.set_changing(index, changes.contains(slot));
        }
    }

    /// Any of its actors may have.
    pub(super) fn on_many_toggled(&mut self) {
        self.channels.forget_changing();
    }

    /// A dormant copy lacks something, whether or not a value has changed.
    pub(super) fn on_copy_outdated(&mut self, key: SubscriptionKey) {
        self.subscriptions[key].copy.iter_mut().for_each(|copy| *copy = DormantCopy::Due);
    }

    pub(super) fn on_dormancy_flushed(&mut self, key: SubscriptionKey) {
        if self.subscriptions[key].copy == Some(DormantCopy::Stale) {
            self.on_copy_outdated(key);
        }
    }

    /// `root` is the actor whose channel carries the call.
    pub(super) fn queue_call(&mut self, root: Slot, call: OutgoingCall) {
        self.calls.push(root, call);
    }
}

/// What its connection reports.
impl Viewer {
    #[inline]
    pub fn on_packet_resolved(&mut self, packet: u64, delivered: bool) {
        self.channels.on_packet_resolved(packet, delivered);
    }

    #[inline]
    pub fn on_acknowledged(&mut self, store: &Store, index: ChannelIndex) {
        self.channels.on_acknowledged(store, index);
    }

    pub fn on_receipt(&mut self, index: ChannelIndex) {
        self.channels.on_receipt(index);
    }

    #[inline]
    pub fn on_freed(&mut self, index: ChannelIndex) {
        self.channels.on_freed(index);
    }

    pub fn on_dropped(&mut self, index: ChannelIndex, reason: DropReason) {
        self.calls_dropped +=
            u64::from(reason == DropReason::Closing && self.actor_on(index).is_some());
        self.channels.trace(index, ChannelStep::Dropped(reason));
    }

    pub(super) fn set_tracing(&mut self, on: bool) {
        self.channels.set_tracing(on);
    }

    pub fn drain_traces(&mut self) -> impl Iterator<Item = ChannelTrace> {
        self.channels.drain_traces()
    }
}
