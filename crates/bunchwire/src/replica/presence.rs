//! When the game has an actor: each spawn is followed by at most one despawn.

use std::num::NonZeroU64;

use super::copies::CopyKey;
use super::copy::{ActorCopy, Extras, Presence, filtered_mask};
use super::event::Queued;
use super::{DespawnReason, Replica};
use crate::channel::Fault;
use crate::codec::{Call, Relations, is_named};
use crate::limits;
use crate::mask::ones;
use crate::schema::{ActorId, Key, Level, LevelGuids};
use crate::world::WorldError;

impl Replica {
    /// Says whether a class's assets are still loading. Until they are in, its actors are kept up to
    /// date unseen, and their calls wait, even after their channels close.
    ///
    /// An actor that ends meanwhile, with no calls waiting, is never shown. Nor is a level actor whose map goes.
    pub fn set_class_loading<'k>(
        &mut self,
        class: impl Into<Key<'k>>,
        is_loading: bool,
    ) -> Result<(), WorldError> {
        let class = self.schema().find_class(class.into()).map_err(WorldError::NoSuchClass)?;
        self.columns.set_loading(class, is_loading);
        for key in self.copies.keys_where(|copy| copy.class() == class) {
            if self.copies.get(key).is_some() {
                self.try_show(key);
            }
        }
        self.heal_references();
        Ok(())
    }

    /// Destroys a copy that is torn off. A replicated actor is the server's, and is refused.
    pub fn destroy(&mut self, actor: impl Into<ActorId>) -> Result<(), WorldError> {
        let actor = actor.into();
        match self.copies[self.copies.present(actor).ok_or(WorldError::NoSuchActor(actor))?]
            .presence
        {
            Presence::TornOff(_) => self.force_destroy(actor),
            _ => Err(WorldError::IsReplicated(actor)),
        }
    }

    /// Removes this client's copy, whoever is in charge of it. The server is not told, its channel
    /// stays until the server closes it, and the first update after this raises a warning.
    pub fn force_destroy(&mut self, actor: impl Into<ActorId>) -> Result<(), WorldError> {
        let actor = actor.into();
        let key = self.copies.present(actor).ok_or(WorldError::NoSuchActor(actor))?;
        self.retire(key, DespawnReason::Forced, Presence::Forced { is_reported: false });
        self.heal_references();
        Ok(())
    }

    /// Makes a copy that the game does not have yet. `class` is the server's index.
    pub(super) fn insert(
        &mut self,
        guid: u64,
        class: usize,
        parent: Option<ActorId>,
    ) -> Result<CopyKey, Fault> {
        let guid = NonZeroU64::new(guid).ok_or(Fault::Protocol("a null NetGUID"))?;
        if self.copies.len() >= limits::CLIENT_ACTORS {
            return Err(Fault::Overflow("the server sent more actors than a client holds"));
        }
        let original = self.translator.as_mut().map(|it| it.new_original(class)).transpose()?;
        // One of a class that this build lacks is never shown, so any class will do for it.
        let (own, parent) = (self.own_class(class), parent.map(|it| it.in_epoch(self.epoch)));
        let (description, layout) = self.decoder.class(own.unwrap_or(0));
        let make = |id| ActorCopy::new(id, own.unwrap_or(0), description, layout, parent);
        let key = self.copies.insert(guid, self.epoch, make);
        if let Some(original) = original {
            self.copies[key].extras_mut().original = Some(Box::new(original));
        }
        Ok(key)
    }

    /// This build's index of one of the server's classes.
    #[inline]
    pub(super) fn own_class(&self, class: usize) -> Option<usize> {
        self.translator.as_ref().map_or(Some(class), |it| it.our_class(class))
    }

    /// Gives a waiting copy to the game if nothing is missing, and then whatever waited for it.
    pub(super) fn try_show(&mut self, key: CopyKey) {
        let copy = &self.copies[key];
        let parent = copy.extras().parent.map(|parent| self.copies.present(parent));
        if copy.presence != Presence::Waiting
            || self.columns.is_loading(copy.class())
            || parent == Some(None)
        {
            return;
        }
        let (id, class) = (copy.id, copy.class());
        self.resolve_references(key);
        let (copy, (class, layout)) = (&mut self.copies[key], self.decoder.class(class));
        let cell = self.columns.insert(key, copy, class, layout);
        (copy.presence, copy.reported) = (Presence::Shown(cell as u32), 0);
        copy.take_unreported();
        self.spawns = self.spawns.wrapping_add(1);
        copy.life = self.spawns;
        self.events.push_back(Queued::Spawned(id));
        self.references.on_come_or_gone(id);
        match parent.flatten() {
            Some(parent) => self.run_calls(parent),
            None => {
                // Showing a sub-object may finish the calls that this copy was kept for, and end it.
                for sub_object in self.copies.sub_objects(id) {
                    if self.copies.get(sub_object).is_some() {
                        self.try_show(sub_object);
                    }
                }
                if self.copies.get(key).is_some() {
                    self.run_calls(key);
                }
            }
        }
    }

    /// The server is done with an actor, whose channel is closed.
    pub(super) fn end(&mut self, key: CopyKey, reason: DespawnReason) {
        if self.has_calls(key) {
            self.copies[key].ending = Some(reason);
        } else {
            self.finish(key, reason);
        }
    }

    pub(super) fn finish(&mut self, key: CopyKey, reason: DespawnReason) {
        let copy = &mut self.copies[key];
        copy.ending = None;
        match (copy.presence, reason) {
            (Presence::Shown(cell), DespawnReason::TearOff) => {
                copy.presence = Presence::TornOff(cell);
                if let Some(Extras { relations, .. }) = copy.extras_if_any() {
                    (relations.owned, relations.autonomous) = (false, false);
                }
                let id = copy.id;
                // From now on the value is the game's alone, so its references stay as they are.
                self.resolve_references(key);
                self.unlist_references(key);
                self.events.push_back(Queued::Despawned(id, reason));
                self.references.on_come_or_gone(id);
            }
            (Presence::TornOff(_), _) => {}
            _ => self.retire(key, reason, Presence::Unloaded),
        }
    }

    /// A replay that goes back brings an actor again that was torn off.
    #[inline]
    pub(super) fn make_way_for(&mut self, actor: ActorId) {
        let is_torn_off =
            |&key: &CopyKey| matches!(self.copies[key].presence, Presence::TornOff(_));
        if let Some(key) = self.copies.find(actor).filter(is_torn_off) {
            self.retire(key, DespawnReason::Relevancy, Presence::Unloaded);
        }
    }

    /// They are of another moment, once a replay has jumped.
    pub(crate) fn drop_torn_off(&mut self) {
        self.retire_all(DespawnReason::Relevancy, |copy| {
            matches!(copy.presence, Presence::TornOff(_))
        });
    }

    /// The actor sleeps, and its copy stays as it is.
    pub(super) fn put_to_sleep(&mut self, key: CopyKey) {
        match self.copies[key].presence {
            Presence::Unloaded => self.forget(key),
            _ => self.set_relations(
                key,
                Relations {
                    owned: false,
                    autonomous: false,
                    ..self.copies[key].extras().relations
                },
            ),
        }
    }

    /// Takes an actor from the game, sub-objects first. A copy whose channel is still open stays as `then`.
    fn retire(&mut self, key: CopyKey, reason: DespawnReason, then: Presence) {
        if self.copies[key].extras().parent.is_none() {
            for sub_object in self.copies.sub_objects(self.copies[key].id) {
                match self.copies[sub_object].presence {
                    _ if self.copies[sub_object].ending.is_some() => {
                        self.retire(sub_object, reason, then)
                    }
                    // It has a channel of its own, which says whether it is gone for good.
                    Presence::Shown(_) => self.hide(sub_object, reason, Presence::Waiting),
                    Presence::TornOff(_) => self.retire(sub_object, reason, then),
                    _ => {}
                }
            }
        }
        // The server takes a dormant copy to be there still, and will wake it without its initial-only values.
        let copy = &self.copies[key];
        let may_wake = reason == DespawnReason::Forced && copy.is_shown() && copy.ending.is_none();
        self.hide(key, reason, then);
        let calls = self.copies[key].extras_if_any().map(|it| std::mem::take(&mut it.calls));
        self.calls.waiting_cost -= calls.iter().flatten().map(Call::cost).sum::<usize>();
        if self.copies[key].channel.is_none() && !may_wake {
            self.forget(key);
        }
    }

    fn hide(&mut self, key: CopyKey, reason: DespawnReason, then: Presence) {
        let copy = &mut self.copies[key];
        if copy.cell().is_some() {
            let id = copy.id;
            if copy.is_shown() {
                self.events.push_back(Queued::Despawned(id, reason));
            }
            self.copies.keep_despawned(key).iter().for_each(|older| self.columns.remove(older));
            self.references.on_come_or_gone(id);
        }
        self.copies[key].presence = then;
    }

    fn forget(&mut self, key: CopyKey) {
        self.unlist_references(key);
        let copy = self.copies.remove(key);
        if let Some((translator, original)) =
            self.translator.as_mut().zip(copy.extras().original.as_ref())
        {
            translator.on_dropped(original);
        }
    }

    fn resolve_references(&mut self, key: CopyKey) {
        for index in ones(self.decoder.class(self.copies[key].class()).1.with_references) {
            self.publish_filtered(key, index);
        }
    }

    fn unlist_references(&mut self, key: CopyKey) {
        let copy = &mut self.copies[key];
        let (class, layout) = self.decoder.class(copy.class());
        let Some(extras) = copy.extras_if_any() else { return };
        for (index, filtered) in ones(filtered_mask(layout)).zip(&mut extras.filtered) {
            self.references.remove(
                (key, index),
                &class.properties[index].kind,
                &mut filtered.received,
            );
        }
    }

    /// Drops the level actors and the torn-off copies, because the server is now on another map.
    pub(crate) fn unload_level(&mut self, next: LevelGuids) {
        self.level_guids = next;
        self.retire_all(DespawnReason::Level, |copy| {
            is_named(copy.id.guid()) || matches!(copy.presence, Presence::TornOff(_))
        });
    }

    /// Makes the level actors of the map that has been loaded, as the server's build has placed them.
    pub(crate) fn place_level(&mut self, map: &str) -> Result<(), Fault> {
        let (theirs, ours) = (self.server_schema().clone(), self.schema().clone());
        let all = theirs.level(map).map_or(&[][..], Level::placed);
        for (at, placed) in all.iter().enumerate() {
            let guid = self.level_guids.of(at);
            if self.copies.has_guid(guid) {
                return Err(Fault::Protocol("a level actor's NetGUID is already in use"));
            }
            if self.own_class(placed.class).is_none() {
                continue;
            }
            let key = self.insert(guid, placed.class, None)?;
            if let Some(translator) = &self.translator {
                let own =
                    ours.level(map).and_then(|it| it.placed().get(it.index_of(&placed.name)?));
                let values = translator.place(self.copies[key].original_mut(), placed, own);
                self.set_converted(key, values);
            } else {
                for (index, words) in placed.properties.iter().enumerate() {
                    self.set_words(key, index, words);
                }
            }
            self.try_show(key);
        }
        Ok(())
    }

    /// Lets go of everything, because the connection has ended.
    pub(crate) fn clear(&mut self) {
        self.bindings.take_all().for_each(|key| self.copies[key].channel = None);
        self.retire_all(DespawnReason::Closed, |_| true);
        (self.newest_tick, self.translator, self.calls.is_handing_over) = (0, None, false);
    }

    fn retire_all(&mut self, reason: DespawnReason, is_doomed: impl Fn(&ActorCopy) -> bool) {
        for key in self.copies.keys_where(is_doomed) {
            if self.copies.get(key).is_some() {
                self.retire(key, reason, Presence::Unloaded);
            }
        }
    }
}
