//! What playing a replay does to a world that no game can: actors have given NetGUIDs, and come back.

use std::num::NonZeroU64;

use crate::codec::{Request, is_named};
use crate::mask::ones;
use crate::recording::RECORDED_GUIDS;
use crate::schema::{ActorId, Condition, Relevancy};
use crate::wire::CloseReason;
use crate::world::dependents::Tie;
use crate::world::record::Sleep;
use crate::world::{ActorState, Dormancy, PlayerId, Slot, World, hierarchy};

/// How a replayed actor stands to others.
#[derive(Clone, Copy)]
pub(crate) struct Staging {
    /// It need not exist: a client may have a copy that rides on what is torn off, or that it lacks.
    pub carrier: Option<ActorId>,
    pub relevancy: Relevancy,
    pub sleeps: bool,
    /// No spectator has it, even if it is a level actor.
    pub is_withheld: bool,
    pub switched_off: u64,
}

impl World {
    pub(crate) fn leave_guids_to_replay(&mut self) {
        self.store.skip_guids_to(RECORDED_GUIDS);
    }

    /// Has the next flush tell its driver of every actor.
    pub(crate) fn force_all(&mut self) {
        Vec::from_iter(self.actors()).into_iter().for_each(|it| self.force_update(Slot::of(it)));
    }

    /// Makes an actor exist, unless its parent is not fit for it, or its NetGUID is still another's.
    pub(crate) fn summon(
        &mut self,
        guid: u64,
        class: usize,
        parent: Option<ActorId>,
    ) -> Option<Slot> {
        let found = self.store.find(ActorId::from_guid(guid)?);
        let record = found.map(|slot| &self.store[slot]);
        // A client that still has a copy would take any other for a fault.
        if record.is_some_and(|it| (it.class(), it.extras().parent) != (class, parent)) {
            return None;
        }
        if record.is_some_and(|it| it.is_replicated()) {
            return found;
        }
        let is_root =
            |it| self.store[it].is_replicated() && self.store[it].extras().parent.is_none();
        let has_room = |it| is_root(it) && hierarchy::has_room_below(&self.store, it, 1);
        let parent = match parent {
            Some(parent) => {
                Some(self.store[self.store.find(parent).filter(|&it| has_room(it))?].id)
            }
            None => None,
        };
        let slot = match found {
            Some(slot) if self.store[slot].is_placed() == is_named(guid) => self.revive(slot),
            None if !is_named(guid) => {
                let all = self.schema().classes()[class].properties.iter();
                let words = Vec::from_iter(all.map(|property| property.kind.default_words()));
                let cell = self.store.insert_words(class, &words);
                self.store.insert(NonZeroU64::new(guid)?, class, cell)
            }
            _ => return None,
        };
        self.store[slot].extras_mut().may_return = true;
        self.on_spawned(slot);
        parent.into_iter().for_each(|parent| self.make_part(slot, Some(parent)));
        Some(slot)
    }

    /// It keeps its subscriptions, so that no new channel overtakes the close of an old one.
    fn revive(&mut self, slot: Slot) -> Slot {
        let record = &mut self.store[slot];
        (record.state, record.relevancy, record.owner) =
            (ActorState::Replicated, Relevancy::OwnerOnly, None);
        (record.extras_mut().attached_to, record.extras_mut().parent) = (None, None);
        record.extras_mut().reattached_at = self.committer.tick();
        slot
    }

    /// Takes out of the next journal the ends of actors that are back.
    pub(crate) fn forget_undone_ends(&mut self) {
        let Self { store, next_journal, .. } = self;
        next_journal.destroyed.retain(|&actor| store.present(actor).is_none());
        for slot in
            Vec::from_iter(next_journal.retired.extract_if(.., |it| store[*it].is_replicated()))
        {
            store[slot].is_retiring = false;
        }
    }

    /// Ends an actor, if it exists, in a way that [`Self::summon`] can undo.
    pub(crate) fn dismiss(&mut self, actor: ActorId, reason: CloseReason) {
        let Some(slot) = self.store.present(actor) else { return };
        if reason == CloseReason::TearOff {
            _ = self.tear_off(actor);
        }
        self.store[slot].extras_mut().may_return = true;
        self.end(slot, reason);
    }

    /// The actors that ride on one, or whose rule names it.
    pub(crate) fn hangers_on(&self, actor: ActorId) -> impl Iterator<Item = ActorId> {
        let ties = self.extras_of(actor).into_iter().map(|it| &it.dependents);
        ties.flat_map(|it| it.by(Tie::Carrier).chain(it.by(Tie::Named))).map(|it| self.store[it].id)
    }

    /// Sets a property, and says whether that changed it.
    pub(crate) fn stage_value(&mut self, slot: Slot, property: usize, words: &[u64]) -> bool {
        let mut current = self.scratch.take();
        current.clear();
        let kind = &self.store.class(slot).properties[property].kind;
        self.store.write_current(slot, property, kind, &mut current);
        let is_new = current != words;
        self.scratch.set(current);
        if is_new {
            self.set_words(self.store[slot].id, property, words);
        }
        is_new
    }

    /// Cuts the links that a `staging` lacks. Doing so for all actors first avoids passing circles.
    pub(crate) fn unstage(&mut self, slot: Slot, staging: &Staging) {
        let record = &self.store[slot];
        let is_led_astray =
            matches!(record.relevancy, Relevancy::With(_)) && record.relevancy != staging.relevancy;
        if record.extras().attached_to.is_some_and(|it| Some(it) != staging.carrier) {
            self.set_carrier(slot, None);
        }
        if is_led_astray {
            self.relink(slot, |record| record.relevancy = Relevancy::OwnerOnly);
        }
    }

    pub(crate) fn stage(&mut self, slot: Slot, staging: &Staging) {
        let id = self.store[slot].id;
        if !self.store[slot].extras().update_interval.is_zero() {
            // The recording has only the updates that were due.
            self.store[slot].set_update_frequency(None);
        }
        self.stage_carrier(slot, staging.carrier);
        // A leader that has been away knows nothing of its followers.
        let is_cut_off = matches!(staging.relevancy, Relevancy::With(leader)
            if !self.extras_of(leader).is_some_and(|it| it.dependents.contains(Tie::Named, id)));
        if (self.store[slot].relevancy != staging.relevancy || is_cut_off)
            && self.set_relevancy(id, staging.relevancy).is_err()
        {
            // This build's class may have no position, or the leader is gone.
            let is_near = matches!(staging.relevancy, Relevancy::Within(_));
            let relevancy = if is_near { Relevancy::Always } else { Relevancy::OwnerOnly };
            self.relink(slot, |record| record.relevancy = relevancy);
        }
        if staging.sleeps != (self.store[slot].sleep == Sleep::ForAll) {
            // A sub-object refuses, and sleeps with its actor.
            _ = self.set_dormancy(id, if staging.sleeps { Dormancy::All } else { Dormancy::Awake });
        }
        let extras = self.store[slot].extras();
        let (was_withheld, switched_off) = (!extras.hidden_from.is_empty(), extras.switched_off);
        if staging.is_withheld != was_withheld {
            let hidden_from = staging.is_withheld.then_some(PlayerId::RECORDED);
            self.store[slot].extras_mut().hidden_from = hidden_from.into_iter().collect();
            self.force_update_with_followers(slot);
        }
        let custom = self.store.layout(slot).mask(Condition::Custom);
        for property in ones((switched_off ^ staging.switched_off) & custom) {
            _ = self.switch_property(id, property, staging.switched_off >> property & 1 == 0);
        }
    }

    fn stage_carrier(&mut self, slot: Slot, carrier: Option<ActorId>) {
        let (record, found) = (&self.store[slot], carrier.and_then(|it| self.store.present(it)));
        let is_tied =
            |it: Slot| self.store[it].extras().dependents.contains(Tie::Carrier, record.id);
        if record.extras().attached_to != carrier || !found.is_none_or(is_tied) {
            let carrier = if found.is_some() {
                self.check_link(slot, carrier).ok().flatten()
            } else {
                carrier
            };
            self.set_carrier(slot, carrier);
        }
    }

    /// Makes a call for all who see an actor, whoever it was for. A call that does not fit is left out.
    pub(crate) fn stage_call(&mut self, actor: ActorId, rpc: usize, args: Vec<u64>) {
        if self.class_of(actor).is_some_and(|class| !class.rpcs[rpc].is_built_in()) {
            _ = self.queue_call(actor, true, |rpcs| Request::of_words(rpcs, rpc, args));
        }
    }
}
