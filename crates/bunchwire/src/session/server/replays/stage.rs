//! Making a server's world what a recorded match is, in this build's schema.
//!
//! The world always has the whole match. To show one screen, it gives actors the values of that screen's
//! copies, and withholds those that the screen lacked.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::codec::is_named;
use crate::mask::ones;
use crate::recording::{
    End, Frame, Reach, RecordedActor, RecordedCall, RecordedMap, RecordedMatch, ReplayError, Screen,
};
use crate::schema::mapping::{ClassMapping, Mapping, Scope};
use crate::schema::{ActorId, Kind, Relevancy, Schema};
use crate::session::Server;
use crate::wire::CloseReason;
use crate::world::hierarchy::root_of;
use crate::world::{Slot, Staging, World};

pub(super) struct Stage {
    mapping: Mapping,
    /// The recorded map that is loaded, and the first NetGUID that it has here.
    map: Option<(RecordedMap, u64)>,
    /// Each load of a level has new NetGUIDs. These are ours, by the recorded ones.
    level_guids: FxHashMap<u64, u64>,
    /// The other way round.
    recorded_level_guids: FxHashMap<u64, u64>,
    /// The recorded NetGUIDs of the actors that the world has.
    cast: BTreeSet<u64>,
    /// Actors that wait for their carrier, or for clients to let go of their NetGUID.
    waiting: BTreeSet<u64>,
    words: Vec<u64>,
}

impl Stage {
    pub fn new(theirs: &Schema, ours: &Schema) -> Result<Self, ReplayError> {
        let mapping = Mapping::new(theirs, ours, Scope::StateAndCalls)?;
        let (level_guids, recorded_level_guids, cast, waiting, words) = Default::default();
        Ok(Self { mapping, map: None, level_guids, recorded_level_guids, cast, waiting, words })
    }

    /// What a recorded NetGUID is here, whether or not that actor exists.
    pub fn id(&self, guid: u64) -> Option<ActorId> {
        let guid = if is_named(guid) { *self.level_guids.get(&guid)? } else { guid };
        ActorId::from_guid(guid).filter(|_| guid < crate::recording::RECORDED_GUIDS)
    }

    fn recorded_guid(&self, actor: ActorId) -> Option<u64> {
        let guid = actor.guid();
        if is_named(guid) { self.recorded_level_guids.get(&guid).copied() } else { Some(guid) }
    }

    /// Shows a match that does not follow from the last.
    pub fn jump(
        &mut self,
        server: &mut Server,
        state: &RecordedMatch,
        screen: Option<Screen>,
    ) -> Result<(), ReplayError> {
        if self.is_on_other_map(server, state) {
            self.load_map(server, state)?;
        }
        // The others are not destroyed, which a game would show with an effect.
        for guid in
            Vec::from_iter(self.cast.iter().copied().filter(|&it| state.living(it).is_none()))
        {
            self.dismiss(server, guid, CloseReason::Relevancy);
        }
        self.show(server, state, screen, state.guids());
        Ok(())
    }

    /// Shows the frame that `state` has just taken.
    pub fn follow(
        &mut self,
        server: &mut Server,
        (state, frame): (&RecordedMatch, &Frame),
        screen: Option<Screen>,
    ) -> Result<(), ReplayError> {
        let mut touched = frame.touched(|_| true);
        let is_heard =
            |call: &&RecordedCall| screen.map_or(call.to.is_none(), |it| state.reaches(call, it));
        let mut calls = Vec::from_iter(frame.calls.iter().filter(is_heard));
        if self.is_on_other_map(server, state) {
            // A travel ends the level's actors, so their last calls come first.
            let last = calls.extract_if(.., |call| self.is_of_level(server, call.actor));
            Vec::from_iter(last).into_iter().for_each(|call| _ = self.call(server, state, call));
            self.load_map(server, state)?;
            touched = state.guids();
        }
        self.show(server, state, screen, touched);
        calls.into_iter().for_each(|call| _ = self.call(server, state, call));
        for &(guid, end) in &frame.events.ends {
            let reason = match end {
                End::Destroyed => CloseReason::Destroyed,
                End::TornOff => CloseReason::TearOff,
                End::Unloaded if !is_named(guid) => CloseReason::LevelUnloaded,
                End::Unloaded | End::OutOfView => CloseReason::Relevancy,
            };
            self.dismiss(server, guid, reason);
        }
        Ok(())
    }

    /// Tries again what had to wait.
    pub fn retry(&mut self, world: &mut World, state: &RecordedMatch, screen: Option<Screen>) {
        let waiting = std::mem::take(&mut self.waiting).into_iter();
        self.show(world, state, screen, waiting.filter(|&it| state.living(it).is_some()).collect());
    }

    fn is_on_other_map(&self, world: &World, state: &RecordedMatch) -> bool {
        let loaded = self.map.as_ref().filter(|(_, first)| *first == world.level_guids().first);
        state.map().is_some_and(|map| loaded.is_none_or(|(it, _)| it != map))
    }

    /// Whether a recorded actor is one of the loaded level's, or a sub-object of one.
    fn is_of_level(&self, world: &World, guid: u64) -> bool {
        let store = world.store();
        let slot = self.id(guid).and_then(|actor| store.find(actor));
        slot.is_some_and(|slot| store[root_of(store, slot)].is_level_actor())
    }

    fn load_map(&mut self, server: &mut Server, state: &RecordedMatch) -> Result<(), ReplayError> {
        let Some(map) = state.map() else { return Ok(()) };
        let (theirs, is_first) = (state.schema().level(&map.name), self.map.is_none());
        if theirs.is_some() && !(is_first && server.map().eq_ignore_ascii_case(&map.name)) {
            let spawned = Vec::from_iter(server.actors());
            server
                .travel(&map.name, &spawned)
                .map_err(|_| ReplayError::NoSuchMap(map.name.clone()))?;
        }
        self.cast.retain(|&guid| !is_named(guid));
        self.level_guids.clear();
        self.recorded_level_guids.clear();
        for (at, placed) in theirs.iter().flat_map(|level| level.placed()).enumerate() {
            let guid = map.guids.of(at);
            if let Some(ours) = server.placed_id(&placed.name).filter(|_| is_named(guid)) {
                self.level_guids.insert(guid, ours.guid());
                self.recorded_level_guids.insert(ours.guid(), guid);
                self.cast.insert(guid);
                if state.actor(guid).is_none() {
                    self.dismiss(server, guid, CloseReason::Relevancy);
                }
            }
        }
        self.map = Some((map.clone(), server.level_guids().first));
        Ok(())
    }

    fn show(
        &mut self,
        world: &mut World,
        state: &RecordedMatch,
        screen: Option<Screen>,
        mut guids: Vec<u64>,
    ) {
        // A sub-object is younger than its actor, unless that is of the level.
        guids.sort_by_key(|&guid| !is_named(guid));
        let mut staged = Vec::with_capacity(guids.len());
        for guid in guids {
            let shown =
                state.actor(guid).and_then(|it| self.show_actor(world, state, (guid, it), screen));
            shown.iter().for_each(|(slot, staging)| world.unstage(*slot, staging));
            staged.extend(shown.map(|(slot, staging)| (guid, slot, staging)));
        }
        for (guid, slot, staging) in staged {
            world.stage(slot, &staging);
            self.waiting.extend(staging.carrier.filter(|&it| !world.contains(it)).map(|_| guid));
        }
        world.forget_undone_ends();
    }

    /// Gives an actor its values, unless this build has no class or place for it.
    fn show_actor(
        &mut self,
        world: &mut World,
        state: &RecordedMatch,
        (guid, actor): (u64, &RecordedActor),
        screen: Option<Screen>,
    ) -> Option<(Slot, Staging)> {
        let (class, rules) = (self.mapping.class(actor.class())?, actor.rules());
        let parent = if rules.parent == 0 { None } else { Some(self.id(rules.parent)?) };
        let Some(slot) = world.summon(self.id(guid)?.guid(), class.class, parent) else {
            self.waiting.insert(guid);
            return None;
        };
        self.cast.insert(guid);

        let copy = screen.map(|screen| actor.on(screen));
        let likeness = copy.flatten().unwrap_or(actor.whole());
        let (ours, mut words) = (world.schema().clone(), std::mem::take(&mut self.words));
        let mut has_changed = false;
        for (from, to) in
            class.properties.iter().enumerate().filter_map(|(at, it)| Some((at, (*it)?)))
        {
            let theirs = &state.schema().classes()[actor.class()].properties[from].kind;
            let kinds = (theirs, &ours.classes()[class.class].properties[to].kind);
            self.convert(world, kinds, likeness.get(from), &mut words);
            has_changed |= world.stage_value(slot, to, &words);
        }
        self.words = words;
        if has_changed && world.store()[slot].may_have_slept() {
            _ = world.flush_dormancy(world.store()[slot].id);
        }

        let relevancy = match (copy, rules.reach) {
            (Some(Some(_)), _) | (None, Reach::Everybody | Reach::Group) => Relevancy::Always,
            (Some(None), _) | (None, Reach::Owner) => Relevancy::OwnerOnly,
            // What it rides on is torn off.
            (None, Reach::With(leader))
                if leader == rules.carrier && state.living(leader).is_none() =>
            {
                Relevancy::Always
            }
            (None, Reach::Within(distance)) => Relevancy::Within(distance),
            (None, Reach::With(leader)) => {
                self.id(leader).map_or(Relevancy::OwnerOnly, Relevancy::With)
            }
        };
        let staging = Staging {
            carrier: self.id(likeness.carrier()).map(|it| it.in_epoch(world.store().epoch())),
            relevancy,
            sleeps: rules.sleeps,
            is_withheld: matches!(copy, Some(None)),
            switched_off: our_properties(class, rules.switched_off),
        };
        Some((slot, staging))
    }

    fn call(&self, world: &mut World, state: &RecordedMatch, call: &RecordedCall) -> Option<()> {
        let (class, actor) = (self.mapping.class(call.class)?, self.id(call.actor)?);
        let (rpc, mut args) = (class.rpcs[call.rpc]?, Vec::new());
        world.locate(actor).filter(|&(_, found)| found == class.class)?;
        let theirs = &state.schema().classes()[call.class].rpcs[call.rpc].args;
        let kinds = (theirs, &world.schema().classes()[class.class].rpcs[rpc].args);
        self.convert(world, kinds, &call.args, &mut args)
            .then(|| world.stage_call(actor, rpc, args))
    }

    /// Says whether this build has all of the value's variants.
    fn convert(
        &self,
        world: &World,
        (theirs, ours): (&Kind, &Kind),
        words: &[u64],
        out: &mut Vec<u64>,
    ) -> bool {
        out.clear();
        let is_known = theirs.convert(ours, words, out);
        let word_of = |guid| self.id(guid).map_or(0, |it| world.store().epoch().word(it.guid()));
        ours.visit_references(out, &mut |guid| *guid = word_of(*guid));
        is_known
    }

    fn dismiss(&mut self, world: &mut World, guid: u64, reason: CloseReason) {
        if let Some(actor) = self.id(guid).filter(|_| self.cast.remove(&guid)) {
            // They are tied to it afresh if it comes back.
            let others = world.hangers_on(actor).filter_map(|it| self.recorded_guid(it));
            self.waiting.extend(Vec::from_iter(others));
            world.dismiss(actor, reason);
        }
    }
}

fn our_properties(class: &ClassMapping, theirs: u64) -> u64 {
    ones(theirs).filter_map(|at| *class.properties.get(at)?).fold(0, |mask, at| mask | 1 << at)
}
