//! What frames add up to.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::effort::Effort;
use super::frame::Events;
use super::values::Values;
use super::{
    ActorChange, CopyChange, CopyStep, Frame, RecordedActor, RecordedCall, RecordedMap,
    RecordedPlayer, ReplayError, Result, Screen, Stamp,
};
use crate::codec::ClassLayout;
use crate::limits::REPLAY_BYTES;
use crate::mask::ones;
use crate::schema::{Condition, Schema};

const PLAYER_BYTES: usize = 2 * size_of::<(u32, RecordedPlayer)>();
/// The work of any frame, even an empty one.
const FRAME_BYTES: usize = size_of::<Frame>();

/// A match at one tick: its actors and players, and what each screen had.
pub(crate) struct RecordedMatch {
    schema: Schema,
    layouts: Arc<[ClassLayout]>,
    /// By class.
    defaults: Arc<[Arc<Values>]>,
    map: Option<RecordedMap>,
    /// The class and values of each of its level actors.
    placed: Arc<FxHashMap<u64, (usize, Arc<Values>)>>,
    stamp: Stamp,
    actors: FxHashMap<u64, RecordedActor>,
    players: BTreeMap<u32, RecordedPlayer>,
    /// They stay until the next frame, for their last calls and values.
    ended: Vec<u64>,
    /// The sleeping copies that the last frame's calls have reached.
    woken: FxHashSet<(u64, Screen)>,
    /// No less than the memory that the actors take. It is measured only when it passes the limit.
    most_bytes: usize,
    effort: Effort,
}

impl RecordedMatch {
    pub fn new(schema: Schema) -> Self {
        let classes = schema.classes().iter();
        let defaults = classes.map(|it| it.properties.iter().map(|it| it.kind.default_words()));
        let defaults = defaults.map(Values::new).map(Arc::new).collect();
        Self::of_classes(schema.clone(), ClassLayout::of_all(&schema).into(), defaults)
    }

    fn of_classes(
        schema: Schema,
        layouts: Arc<[ClassLayout]>,
        defaults: Arc<[Arc<Values>]>,
    ) -> Self {
        Self {
            schema,
            layouts,
            defaults,
            map: None,
            placed: Arc::default(),
            stamp: Stamp::default(),
            actors: FxHashMap::default(),
            players: BTreeMap::new(),
            ended: Vec::new(),
            woken: FxHashSet::default(),
            most_bytes: 0,
            effort: Effort::default(),
        }
    }

    /// One with the same schema and map, and nothing in it.
    pub(super) fn emptied(&self) -> Self {
        let empty =
            Self::of_classes(self.schema.clone(), self.layouts.clone(), self.defaults.clone());
        Self { map: self.map.clone(), placed: self.placed.clone(), ..empty }
    }

    /// A clone that has the copies of only some screens.
    pub(super) fn with_screens(&self, keeps: impl Fn(Screen) -> bool) -> Self {
        let living = self.actors.iter().filter(|(_, it)| !it.has_ended());
        let actors = living.map(|(&guid, actor)| (guid, actor.with_screens(&keeps))).collect();
        let (stamp, players, most_bytes) = (self.stamp, self.players.clone(), self.most_bytes);
        Self { stamp, actors, players, most_bytes, ..self.emptied() }
    }

    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    pub(super) fn layout(&self, class: usize) -> &ClassLayout {
        &self.layouts[class]
    }

    pub fn stamp(&self) -> Stamp {
        self.stamp
    }

    pub(super) fn effort(&self) -> Effort {
        self.effort
    }

    pub fn map(&self) -> Option<&RecordedMap> {
        self.map.as_ref()
    }

    pub fn players(&self) -> &BTreeMap<u32, RecordedPlayer> {
        &self.players
    }

    /// Even one that has just ended.
    pub fn actor(&self, guid: u64) -> Option<&RecordedActor> {
        self.actors.get(&guid)
    }

    pub fn living(&self, guid: u64) -> Option<&RecordedActor> {
        self.actor(guid).filter(|it| !it.has_ended())
    }

    /// Those that have not ended, in order.
    pub fn guids(&self) -> Vec<u64> {
        let living = self.actors.iter().filter(|(_, it)| !it.has_ended());
        let mut guids = Vec::from_iter(living.map(|(&guid, _)| guid));
        guids.sort_unstable();
        guids
    }

    /// Whether one of the last frame's calls was for a screen.
    pub fn reaches(&self, call: &RecordedCall, screen: Screen) -> bool {
        let copy = self.actor(call.actor).and_then(|actor| actor.on(screen));
        call.to.is_none_or(|to| to == screen)
            && copy.is_some_and(|it| it.is_awake() || self.woken.contains(&(call.actor, screen)))
    }

    pub(super) fn blank(&self, guid: u64, class: usize) -> &Arc<Values> {
        let placed = self.placed.get(&guid).filter(|(placed, _)| *placed == class);
        placed.map_or(&self.defaults[class], |(_, values)| values)
    }

    /// Call it before encoding or decoding a frame, since level actors start as their map has placed them.
    pub(super) fn load_map(&mut self, events: &Events) {
        let Some(map) = events.map.as_ref().filter(|&it| self.map.as_ref() != Some(it)) else {
            return;
        };
        let all = self.schema.level(&map.name).map_or(&[][..], |level| level.placed());
        let placed = all.iter().enumerate().map(|(at, placed)| {
            (map.guids.of(at), (placed.class, Arc::new(Values::new(&placed.properties))))
        });
        (self.placed, self.map) = (Arc::new(placed.collect()), Some(map.clone()));
        let each = self.placed.values().map(|(_, values)| values.bytes());
        self.effort.spend(each.sum());
    }

    /// Moves on by a frame. Of its steps it takes those of the `wanted` screens, and returns the ones that
    /// were news.
    pub(super) fn apply<'a>(
        &mut self,
        frame: &'a Frame,
        wanted: impl Fn(Screen) -> bool,
    ) -> Result<Vec<&'a CopyChange>> {
        self.begin(frame);
        self.charge(frame.events.players.len() * PLAYER_BYTES)?;
        let steps = frame.copies.iter().filter(|it| wanted(it.screen));
        for step in steps.clone().filter(|_| !frame.is_whole) {
            if let Some(actor) = self.actors.get_mut(&step.actor) {
                let bytes = actor.bytes_of_step(step.screen);
                actor.prepare_copy(step.screen, &step.step);
                self.charge(bytes)?;
            }
        }
        let schema = self.schema.clone();
        frame
            .changed(schema.classes())
            .try_for_each(|(change, words)| self.change(change, words))?;
        let mut news = Vec::new();
        for step in steps {
            news.extend(self.step(step)?.then_some(step));
        }
        for &(guid, end) in &frame.events.ends {
            self.actors.get_mut(&guid).into_iter().for_each(|actor| actor.set_end(end));
            self.ended.push(guid);
        }
        if frame.is_whole {
            self.pass_keyframe();
        }
        Ok(news)
    }

    fn begin(&mut self, Frame { stamp, is_whole, events, .. }: &Frame) {
        self.stamp = *stamp;
        self.effort.spend(FRAME_BYTES);
        // Clearing a table takes as long as it has ever been large.
        self.woken = FxHashSet::default();
        self.ended.drain(..).for_each(|guid| _ = self.actors.remove(&guid));
        if *is_whole {
            self.actors.clear();
            (self.players, self.most_bytes) = Default::default();
        }
        self.load_map(events);
        if !events.blanked.is_empty() {
            let blanked = FxHashSet::from_iter(events.blanked.iter().copied());
            self.actors.values_mut().for_each(|it| it.forget_screens(|it| blanked.contains(&it)));
            let empty_slots = self.actors.capacity() / 8;
            self.effort.spend(self.actors.len() * size_of::<RecordedActor>() + empty_slots);
        }
        for &(number, player) in &events.players {
            _ = match player {
                Some(player) => self.players.insert(number, player),
                None => self.players.remove(&number),
            };
        }
    }

    fn change(&mut self, change: &ActorChange, words: &[u64]) -> Result {
        let &ActorChange { actor: guid, class, properties, .. } = change;
        let is_new = !self.actors.contains_key(&guid);
        if is_new {
            let actor = RecordedActor::new(guid, class, self.blank(guid, class).clone());
            self.actors.insert(guid, actor);
        }
        let actor = self.actors.get_mut(&guid).filter(|it| it.class() == class);
        let actor = actor.ok_or_else(|| ReplayError::invalid("an actor changes its class"))?;
        let description = (&self.schema.classes()[class], &self.layouts[class]);
        actor.set(description, (properties, words), is_new);
        change.rules.iter().for_each(|rules| actor.set_rules(**rules));
        let bytes = if is_new { actor.bytes() } else { actor.values().bytes() };
        self.charge(bytes)
    }

    fn step(&mut self, &CopyChange { actor: guid, screen, ref step }: &CopyChange) -> Result<bool> {
        let Some(actor) = self.actors.get_mut(&guid) else { return Ok(false) };
        let initial = self.layouts[actor.class()].mask(Condition::InitialOnly);
        let is_news = actor.step_copy(screen, step, initial);
        let bytes = actor.bytes_of_step(screen);
        let is_woken = matches!(step, CopyStep::Hears(_)) && self.woken.insert((guid, screen));
        self.charge(bytes).map(|()| is_news || is_woken)
    }

    fn charge(&mut self, bytes: usize) -> Result {
        self.most_bytes += bytes;
        self.effort.spend(bytes);
        // Measuring looks at everything, so as much again may be charged before the next time.
        if self.most_bytes > 2 * REPLAY_BYTES {
            let actors: usize = self.actors.values().map(RecordedActor::bytes).sum();
            self.most_bytes = actors + self.players.len() * PLAYER_BYTES;
            if self.most_bytes > REPLAY_BYTES {
                return Err(ReplayError::TooLarge("REPLAY_BYTES"));
            }
        }
        Ok(())
    }

    /// A keyframe has no strides, so both ends forget them there. The work of a seek starts there too.
    pub(super) fn pass_keyframe(&mut self) {
        self.actors.values_mut().for_each(RecordedActor::forget_strides);
        let living = self.actors.values().filter(|it| !it.has_ended());
        self.effort = Effort::at_keyframe(living.map(|it| it.values().bytes()).sum());
    }

    /// The frame that makes all of this from nothing.
    pub(super) fn to_keyframe(&self) -> Frame {
        let mut frame = Frame { stamp: self.stamp, is_whole: true, ..Frame::default() };
        frame.events.map = self.map.clone();
        frame.events.players.extend(self.players.iter().map(|(&number, &it)| (number, Some(it))));
        for guid in self.guids() {
            let actor = &self.actors[&guid];
            let (class, properties) = (actor.class(), actor.values().all());
            let rules = Some(Box::new(*actor.rules()));
            frame.changes.push(ActorChange { actor: guid, class, properties, rules });
            ones(properties).for_each(|at| frame.words.extend(actor.values().get(at)));
            frame
                .copies
                .extend(actor.restate(guid, self.layout(class).mask(Condition::InitialOnly)));
        }
        frame
    }
}
