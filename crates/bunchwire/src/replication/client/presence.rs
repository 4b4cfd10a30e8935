//! When the game has an actor: each spawn is followed by at most one despawn.

use std::collections::VecDeque;
use std::num::NonZeroU64;

use super::copy::{ActorCopy, Stage, filtered_mask};
use super::{DespawnReason, Replica, ReplicaEvent};
use crate::bitset::ones;
use crate::channel::Fault;
use crate::limits;
use crate::replication::entry::Relations;
use crate::replication::message::is_named;
use crate::replication::{Call, WorldError};
use crate::schema::{ActorId, Level};

/// What a waiting call counts against the connection's cap.
pub(super) fn cost_of(call: &Call) -> usize {
    call.args.len() * 8 + 64
}

impl Replica {
    /// Says whether a class's assets are still loading. Until they are in, its actors are kept up to
    /// date unseen, and their calls wait, even after their channels close.
    pub fn set_class_loading(&mut self, class: &str, is_loading: bool) -> Result<(), WorldError> {
        let names = self.schema.classes().iter().map(|class| class.name.as_str());
        let index = self
            .schema
            .class_named(class)
            .ok_or_else(|| WorldError::Invalid(crate::wording::unknown("class", class, names)))?;
        self.is_loading[index] = is_loading;
        for key in self.keys_where(|copy| copy.class == index) {
            if self.copies.contains(key) {
                self.try_show(key);
            }
        }
        self.heal_references();
        Ok(())
    }

    /// Destroys a copy that is torn off. A replicated actor is the server's, and is refused.
    pub fn destroy(&mut self, actor: impl Into<ActorId>) -> Result<(), WorldError> {
        let actor = actor.into();
        match self.present(actor).ok_or(WorldError::NoSuchActor(actor))?.stage {
            Stage::TornOff(_) => self.force_destroy(actor),
            _ => Err(WorldError::Invalid(format!(
                "actor {actor} is replicated, so only the server can destroy it"
            ))),
        }
    }

    /// Removes this client's copy, whoever is in charge of it. The server is not told, its channel
    /// stays until the server closes it, and the first update after this raises a warning.
    pub fn force_destroy(&mut self, actor: impl Into<ActorId>) -> Result<(), WorldError> {
        let actor = actor.into();
        let key = self
            .key(actor)
            .filter(|&key| self.copies[key].cell().is_some())
            .ok_or(WorldError::NoSuchActor(actor))?;
        self.retire(key, DespawnReason::Forced, Stage::Forced { is_reported: false });
        self.heal_references();
        Ok(())
    }

    fn keys_where(&self, is_wanted: impl Fn(&ActorCopy) -> bool) -> Vec<usize> {
        let mut keys: Vec<_> =
            self.copies.iter().filter(|(_, copy)| is_wanted(copy)).map(|(key, _)| key).collect();
        keys.sort_unstable_by_key(|&key| self.copies[key].id);
        keys
    }

    /// Makes a copy that the game does not have yet.
    pub(super) fn insert(
        &mut self,
        guid: u64,
        class: usize,
        parent: Option<ActorId>,
    ) -> Result<usize, Fault> {
        let guid = NonZeroU64::new(guid).ok_or(Fault::Protocol("a null NetGUID"))?;
        if self.copies.len() >= limits::CLIENT_ACTORS {
            return Err(Fault::Overflow("the server sent more actors than a client holds"));
        }
        let id = ActorId::new(guid, self.epoch, self.copies.vacant_key() as u32);
        let key = self.copies.insert(ActorCopy {
            parent: parent.map(|parent| parent.in_epoch(self.epoch)),
            ..ActorCopy::new(id, class, &self.schema.classes()[class], &self.layouts[class])
        });
        self.by_guid.insert(guid.get(), key);
        self.sub_objects.extend(parent.map(|parent| (parent.guid(), key)));
        Ok(key)
    }

    /// Gives a waiting copy to the game if nothing is missing, and then whatever waited for it.
    pub(super) fn try_show(&mut self, key: usize) {
        let copy = &self.copies[key];
        let parent = copy
            .parent
            .map(|parent| self.key(parent).filter(|&parent| self.copies[parent].cell().is_some()));
        if copy.stage != Stage::Waiting || self.is_loading[copy.class] || parent == Some(None) {
            return;
        }
        let (id, class) = (copy.id, copy.class);
        for index in ones(self.layouts[class].with_references) {
            self.publish_filtered(key, index);
        }
        let (copy, layout) = (&self.copies[key], &self.layouts[class]);
        let cell = self.columns[class]
            .insert_words(&self.schema.classes()[class], &|index| copy.shown(layout, index));
        let (copy, keys) = (&mut self.copies[key], &mut self.keys_by_cell[class]);
        keys.resize(keys.len().max(cell + 1), key);
        keys[cell] = key;
        (copy.stage, copy.unreported, copy.reported) = (Stage::Shown(cell), None, 0);
        self.events.push_back(ReplicaEvent::Spawned(id));
        self.mark_referrers(id);
        match parent.flatten() {
            Some(parent) => self.run_calls(parent),
            None => {
                // Showing a sub-object may finish the calls that this copy was kept for, and end it.
                for sub_object in self.keys_of_sub_objects(id) {
                    if self.copies.contains(sub_object) {
                        self.try_show(sub_object);
                    }
                }
                if self.copies.contains(key) {
                    self.run_calls(key);
                }
            }
        }
    }

    /// Delivers a channel's calls in order, up to the first whose target is not shown yet.
    pub(super) fn run_calls(&mut self, key: usize) {
        while self.copies[key].stage != Stage::Waiting
            && let Some(target) = self.copies[key].calls.front().map(|call| self.key(call.actor))
        {
            let stage = target.map(|target| self.copies[target].stage);
            if stage == Some(Stage::Waiting) && self.copies[key].is_shown() {
                return;
            }
            if let Some(call) = self.copies[key].calls.pop_front() {
                self.queued_call_bytes -= cost_of(&call);
                if matches!(stage, Some(Stage::Shown(_))) {
                    self.events.push_back(ReplicaEvent::Rpc(Box::new(call)));
                }
            }
            if let Some(sub_object) = target.filter(|&target| target != key)
                && let Some(reason) = self.copies[sub_object].ending
                && !self.has_calls(sub_object)
            {
                self.finish(sub_object, reason);
            }
        }
        if self.copies[key].calls.is_empty()
            && let Some(reason) = self.copies[key].ending
        {
            self.finish(key, reason);
        }
    }

    /// Whether any call waits on a copy's channel, or for a sub-object on that of its actor.
    fn has_calls(&self, key: usize) -> bool {
        let copy = &self.copies[key];
        let parent = copy.parent.and_then(|parent| self.key(parent));
        !copy.calls.is_empty()
            || parent.is_some_and(|parent| {
                self.copies[parent].calls.iter().any(|call| call.actor == copy.id)
            })
    }

    /// The server is done with an actor, whose channel is closed.
    pub(super) fn end(&mut self, key: usize, reason: DespawnReason) {
        if self.has_calls(key) {
            self.copies[key].ending = Some(reason);
        } else {
            self.finish(key, reason);
        }
    }

    fn finish(&mut self, key: usize, reason: DespawnReason) {
        let copy = &mut self.copies[key];
        copy.ending = None;
        match (copy.stage, reason) {
            (Stage::Shown(cell), DespawnReason::TearOff) => {
                copy.stage = Stage::TornOff(cell);
                (copy.relations.owned, copy.relations.autonomous) = (false, false);
                let id = copy.id;
                self.events.push_back(ReplicaEvent::Despawned(id, reason));
                self.mark_referrers(id);
            }
            (Stage::TornOff(_), _) => {}
            _ => self.retire(key, reason, Stage::Unloaded),
        }
    }

    /// The actor sleeps, and its copy stays as it is.
    pub(super) fn put_to_sleep(&mut self, key: usize) {
        match self.copies[key].stage {
            Stage::Unloaded => self.forget(key),
            _ => self.set_relations(
                key,
                Relations { owned: false, autonomous: false, ..self.copies[key].relations },
            ),
        }
    }

    /// Takes an actor from the game, sub-objects first. A copy whose channel is still open stays as `then`.
    fn retire(&mut self, key: usize, reason: DespawnReason, then: Stage) {
        if !self.sub_objects.is_empty() && self.copies[key].parent.is_none() {
            for sub_object in self.keys_of_sub_objects(self.copies[key].id) {
                match self.copies[sub_object].stage {
                    _ if self.copies[sub_object].ending.is_some() => {
                        self.retire(sub_object, reason, then)
                    }
                    // It has a channel of its own, which says whether it is gone for good.
                    Stage::Shown(_) => self.hide(sub_object, reason, Stage::Waiting),
                    Stage::TornOff(_) => self.retire(sub_object, reason, then),
                    _ => {}
                }
            }
        }
        // The server takes a dormant copy to be there still, and will wake it without its initial-only values.
        let copy = &self.copies[key];
        let may_wake = reason == DespawnReason::Forced && copy.is_shown() && copy.ending.is_none();
        self.hide(key, reason, then);
        let calls = std::mem::take(&mut self.copies[key].calls);
        self.queued_call_bytes -= calls.iter().map(cost_of).sum::<usize>();
        if self.copies[key].channel.is_none() && !may_wake {
            self.forget(key);
        }
    }

    fn hide(&mut self, key: usize, reason: DespawnReason, then: Stage) {
        let copy = &mut self.copies[key];
        if copy.cell().is_some() {
            let id = copy.id;
            if copy.is_shown() {
                self.events.push_back(ReplicaEvent::Despawned(id, reason));
            }
            let ghost = ActorCopy {
                rows: copy.rows.clone(),
                filtered: copy.filtered.clone(),
                calls: VecDeque::new(),
                ..*copy
            };
            if let Some(older) = self.ghosts.insert(id.guid(), ghost) {
                older.cell().into_iter().for_each(|cell| self.columns[older.class].remove(cell));
            }
            self.mark_referrers(id);
        }
        self.copies[key].stage = then;
    }

    fn forget(&mut self, key: usize) {
        let mut copy = self.copies.remove(key);
        self.by_guid.remove(&copy.id.guid());
        if let Some(parent) = copy.parent {
            self.sub_objects.remove(&(parent.guid(), key));
        }
        for (index, filtered) in
            ones(filtered_mask(&self.layouts[copy.class])).zip(&mut copy.filtered)
        {
            let kind = &self.schema.classes()[copy.class].properties[index].kind;
            kind.visit_references(&mut filtered.received, &mut |guid| {
                _ = self.references.remove(&(*guid, key, index))
            });
            self.to_heal.remove(&(key, index));
        }
    }

    pub(super) fn bury_ghosts(&mut self) {
        if !self.ghosts.is_empty() {
            for (_, ghost) in self.ghosts.drain() {
                ghost.cell().into_iter().for_each(|cell| self.columns[ghost.class].remove(cell));
            }
        }
    }

    /// Drops the level actors and the torn-off copies, because the server is now on the map whose actors start at `first_guid`.
    pub(crate) fn unload_level(&mut self, first_guid: u64) {
        self.first_level_guid = first_guid;
        self.retire_all(DespawnReason::Level, |copy| {
            is_named(copy.id.guid()) || matches!(copy.stage, Stage::TornOff(_))
        });
    }

    /// Makes the level actors of the map that has been loaded.
    pub(crate) fn place_level(&mut self, level: &Level) -> Result<(), Fault> {
        for (at, placed) in level.placed().iter().enumerate() {
            let guid = self.first_level_guid.wrapping_add(2 * at as u64);
            if self.by_guid.contains_key(&guid) {
                return Err(Fault::Protocol("a level actor's NetGUID is already in use"));
            }
            let key = self.insert(guid, placed.class, None)?;
            placed
                .properties
                .iter()
                .enumerate()
                .for_each(|(index, words)| self.apply_value(key, index, words.clone()));
            self.try_show(key);
        }
        Ok(())
    }

    /// Lets go of everything, because the connection has ended.
    pub(crate) fn clear(&mut self) {
        self.copies.iter_mut().for_each(|(_, copy)| copy.channel = None);
        self.retire_all(DespawnReason::Closed, |_| true);
        self.bindings.clear();
        self.exported.clear();
        self.newest_tick = 0;
    }

    fn retire_all(&mut self, reason: DespawnReason, is_doomed: impl Fn(&ActorCopy) -> bool) {
        for key in self.keys_where(is_doomed) {
            if self.copies.contains(key) {
                self.retire(key, reason, Stage::Unloaded);
            }
        }
    }
}
