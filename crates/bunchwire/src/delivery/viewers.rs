//! All viewers, the players who sit at each, and who subscribes to what.

use std::collections::BTreeSet;
use std::ops::{Index, IndexMut};

use super::subscribers::Subscribers;
use super::viewer::{Holding, Subscription, SubscriptionKey, Viewer};
use crate::channel::ChannelIndex;
use crate::recording::Screen;
use crate::wire::WireLayout;
use crate::world::rules::{self, Reason};
use crate::world::{Gaze, PlayerId, PlayerRecord, Seat, Slot, Store, World};

/// The number that the session gave a viewer's connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ViewerId(u16);

impl ViewerId {
    /// `index` is below [`limits::CONNECTIONS`](crate::limits::CONNECTIONS).
    #[inline]
    pub fn new(index: usize) -> Self {
        Self(index as u16)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }

    /// What a recording calls it.
    pub fn screen(self) -> Screen {
        self.0
    }
}

#[derive(Default)]
pub(crate) struct Viewers {
    /// By id.
    viewers: Vec<Option<Viewer>>,
    /// By the index of the player.
    seats: Vec<Option<(PlayerId, ViewerId, Seat)>>,
    /// Each watched player, with a viewer that sees as it does.
    onlookers: BTreeSet<(PlayerId, ViewerId)>,
    pub(super) subscribers: Subscribers,
    is_traced: bool,
    /// While the match is recorded, those that have been removed since the last flush.
    pub(super) blanked: Option<Vec<Screen>>,
    /// By the viewers that are gone.
    calls_dropped: u64,
}

impl Viewers {
    pub fn add(
        &mut self,
        id: ViewerId,
        state_channel: ChannelIndex,
        layout: WireLayout,
        is_loading: bool,
    ) {
        let mut viewer = Viewer::new(id, state_channel, layout, is_loading);
        viewer.set_tracing(self.is_traced);
        viewer.set_recorded(self.blanked.is_some());
        self.viewers.resize_with(self.viewers.len().max(id.index() + 1), || None);
        let old = self.viewers[id.index()].replace(viewer);
        debug_assert!(old.is_none(), "{id:?} is added twice");
    }

    /// Lets go of a viewer whose players are unseated.
    pub fn remove(&mut self, id: ViewerId) -> Option<Viewer> {
        let viewer = self.viewers.get_mut(id.index())?.take()?;
        viewer.subscriptions().for_each(|(_, it)| self.subscribers.remove(it.slot, id));
        self.calls_dropped += viewer.calls_dropped();
        self.blanked.iter_mut().for_each(|screens| screens.push(id.screen()));
        self.forget_onlooker(viewer.party().gaze, id);
        Some(viewer)
    }

    #[inline]
    pub fn get(&self, id: ViewerId) -> Option<&Viewer> {
        self.viewers.get(id.index())?.as_ref()
    }

    pub fn get_mut(&mut self, id: ViewerId) -> Option<&mut Viewer> {
        self.viewers.get_mut(id.index())?.as_mut()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Viewer> {
        self.viewers.iter().flatten()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Viewer> {
        self.viewers.iter_mut().flatten()
    }

    pub(super) fn split(&mut self) -> (impl Iterator<Item = &mut Viewer>, &Subscribers) {
        (self.viewers.iter_mut().flatten(), &self.subscribers)
    }

    /// Gives a player, under this name, a view through a viewer whose party is not full.
    pub fn seat(&mut self, world: &mut World, player: PlayerId, name: &str, id: ViewerId) {
        let seat = self[id].seat(player);
        self.seats.resize(self.seats.len().max(player.index() + 1), None);
        self.seats[player.index()] = Some((player, id, seat));
        world.on_player_present(player, name, *self[id].party());
        // Who is in a party decides what is hidden from it and revealed to it.
        for slot in self[id].review_all(None) {
            world.reveal_again(slot, player);
        }
        world.level_actors().iter().for_each(|&slot| self.unplace(world.store(), slot, id));
    }

    /// Changes whose secrets a spectator sees.
    pub fn set_gaze(&mut self, world: &mut World, spectator: PlayerId, gaze: Gaze) {
        let Some((id, _)) = self.seat_of(spectator) else { return };
        let last = self[id].party().gaze;
        if gaze == last {
            return;
        }
        self.forget_onlooker(last, id);
        self.onlookers.extend(gaze.watched().map(|player| (player, id)));
        self[id].set_gaze(world.store(), gaze);
        world.on_gaze_changed(*self[id].party());
        world.level_actors().iter().for_each(|&slot| self.unplace(world.store(), slot, id));
    }

    fn forget_onlooker(&mut self, gaze: Gaze, id: ViewerId) {
        if let Some(player) = gaze.watched() {
            self.onlookers.remove(&(player, id));
        }
    }

    /// Takes a player from its viewer, and leaves its actors.
    pub fn unseat(&mut self, world: &mut World, player: PlayerId) {
        let Some((id, seat)) = self.seat_of(player) else { return };
        self.seats[player.index()] = None;
        self[id].vacate(seat);
        world.on_player_away(player, *self[id].party());
    }

    #[inline]
    pub fn seat_of(&self, player: PlayerId) -> Option<(ViewerId, Seat)> {
        let (seated, viewer, seat) = (*self.seats.get(player.index())?)?;
        (seated == player).then_some((viewer, seat))
    }

    /// A viewer's subscription to an actor, which is made if need be.
    #[inline]
    pub(super) fn subscribe(&mut self, store: &Store, slot: Slot, id: ViewerId) -> SubscriptionKey {
        self.subscribers.find(slot, id).unwrap_or_else(|| {
            let key = self[id].subscribe(store, slot);
            self.subscribers.insert(slot, id, key);
            key
        })
    }

    /// Visits each subscriber of an actor.
    #[inline]
    pub(super) fn for_subscribers(
        &mut self,
        slot: Slot,
        mut visit: impl FnMut(&mut Viewer, SubscriptionKey),
    ) {
        for (id, key) in self.subscribers.of(slot) {
            visit(self.viewers[id.index()].as_mut().expect(GONE), key);
        }
    }

    /// The same, or only the viewers of the player that something is meant for.
    pub(super) fn for_audience(
        &mut self,
        slot: Slot,
        only: Option<PlayerId>,
        mut visit: impl FnMut(&mut Viewer, SubscriptionKey),
    ) {
        let Some(player) = only else { return self.for_subscribers(slot, visit) };
        let own = self.seat_of(player);
        let mut tell = |id: ViewerId| {
            if let Some(key) = self.subscribers.find(slot, id) {
                visit(self.viewers[id.index()].as_mut().expect(GONE), key);
            }
        };
        own.into_iter().for_each(|(id, _)| tell(id));
        // Most matches have no spectator.
        if !self.onlookers.is_empty() {
            let watching = (player, ViewerId(0))..=(player, ViewerId(u16::MAX));
            self.onlookers.range(watching).for_each(|&(_, id)| tell(id));
        }
    }

    /// Has every viewer that has an actor, or should not, look at it again.
    pub(super) fn review(&mut self, store: &Store, slot: Slot) {
        if store[slot].is_placed() {
            for index in 0..self.viewers.len() {
                self.unplace(store, slot, ViewerId::new(index));
            }
        }
        self.for_subscribers(slot, Viewer::review);
    }

    /// A client makes all level actors itself, so it must be told of one that it should not have.
    fn unplace(&mut self, store: &Store, slot: Slot, id: ViewerId) {
        let is_wrong =
            |it: &Viewer| !store[slot].is_replicated() || it.party().is_hidden(store, slot);
        if self.get(id).is_some_and(is_wrong) {
            let key = self.subscribe(store, slot, id);
            self[id].review(key);
        }
    }

    /// What the rules and the game's test say of an actor and a player.
    #[inline(always)]
    pub fn judge(&self, world: &World, player: &PlayerRecord, slot: Slot) -> Reason {
        rules::judge(world.store(), player, slot, &|slot| self.passes_test(world, player.id, slot))
    }

    /// The game cannot be asked about an actor that it has destroyed, so its last answer stands.
    #[inline(always)]
    pub(super) fn passes_test(&self, world: &World, player: PlayerId, slot: Slot) -> bool {
        world.passes_test(player, slot).unwrap_or_else(|| {
            let found = self.subscription_of(player, slot);
            found.is_some_and(|(it, seat)| it.is_seen_from(seat) || it.lingers_for(seat))
        })
    }

    fn subscription_of(&self, player: PlayerId, slot: Slot) -> Option<(&Subscription, Seat)> {
        let (id, seat) = self.seat_of(player)?;
        Some((self[id].subscription(self.subscribers.find(slot, id)?), seat))
    }

    /// Whether the driver has an actor in a player's view.
    pub fn is_seen(&self, player: PlayerId, slot: Slot) -> bool {
        self.subscription_of(player, slot).is_some_and(|(it, seat)| it.is_seen_from(seat))
    }

    /// What a viewer's client has of an actor.
    pub fn holding(&self, store: &Store, slot: Slot, id: ViewerId) -> Holding {
        match self.subscribers.find(slot, id) {
            Some(key) => self[id].holding(key),
            None if store[slot].is_level_actor() => Holding::AsPlaced,
            None => Holding::Nothing,
        }
    }

    pub fn is_traced(&self) -> bool {
        self.is_traced
    }

    pub fn set_tracing(&mut self, on: bool) {
        self.is_traced = on;
        self.iter_mut().for_each(|viewer| viewer.set_tracing(on));
    }

    pub fn set_recorded(&mut self, is_recorded: bool) {
        if is_recorded != self.blanked.is_some() {
            self.blanked = is_recorded.then(Vec::new);
            self.iter_mut().for_each(|viewer| viewer.set_recorded(is_recorded));
        }
    }

    pub fn calls_dropped(&self) -> u64 {
        self.calls_dropped + self.iter().map(Viewer::calls_dropped).sum::<u64>()
    }

    pub fn subscription_count(&self) -> usize {
        self.subscribers.total()
    }

    /// Whether no flush is needed to forget those who have left.
    pub fn is_settled(&self) -> bool {
        self.subscribers.is_compact()
    }

    #[cfg(feature = "testkit")]
    pub fn check_invariants(&self, world: &World) {
        let mut subscriptions = 0;
        for viewer in self.iter() {
            viewer.check_invariants(world.store());
            for (key, Subscription { slot, .. }) in viewer.subscriptions() {
                assert_eq!(
                    self.subscribers.find(*slot, viewer.id()),
                    Some(key),
                    "{slot:?} is listed"
                );
                subscriptions += 1;
            }
        }
        assert_eq!(subscriptions, self.subscribers.total(), "only subscriptions are listed");
        for player in world.players().iter() {
            let party = self.seat_of(player.id).map(|(id, _)| *self[id].party());
            assert_eq!(party, player.party, "the world knows the party of {:?}", player.id);
        }
    }
}

const GONE: &str = "removing a viewer removes every mention of it";

impl Index<ViewerId> for Viewers {
    type Output = Viewer;

    #[inline]
    fn index(&self, id: ViewerId) -> &Viewer {
        self.viewers[id.index()].as_ref().expect(GONE)
    }
}

impl IndexMut<ViewerId> for Viewers {
    #[inline]
    fn index_mut(&mut self, id: ViewerId) -> &mut Viewer {
        self.viewers[id.index()].as_mut().expect(GONE)
    }
}
