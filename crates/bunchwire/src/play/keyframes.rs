//! The server's recent states, tick by tick.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::State;
use super::state::{Carrier, Precision, Source, StateClass};
use crate::mask::ones;
use crate::{ActorId, PlayerId, Server, World};

/// Keyframes last this much beyond the reach, since an actor with sparse updates is drawn on the way from an older one.
const LONGEST_GAP: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(super) struct Keyframes {
    reach: Duration,
    frames: VecDeque<Keyframe>,
    /// Some actors as the running tick has left them so far, which no client has been sent.
    present: Option<Keyframe>,
}

#[derive(Debug)]
pub(super) struct Keyframe {
    pub tick: f64,
    time: Duration,
    /// In the order of their ids.
    actors: Vec<Recorded>,
}

#[derive(Clone, Debug)]
pub(super) struct Recorded {
    pub actor: ActorId,
    pub state: State,
    pub carrier: Option<Carrier>,
    /// The tick since which clients are sent this state, as far as that is known.
    pub since: f64,
    /// The least time between its updates.
    pub interval: Duration,
    pub writer: Option<PlayerId>,
}

impl Recorded {
    /// An actor as the game has it, and the next flush will likely send it.
    pub fn as_it_is(class: &Arc<StateClass>, server: &Server, actor: ActorId) -> Option<Self> {
        let world: &World = server;
        let (source, record) =
            (Source::Server(world), &world.store()[world.store().present(actor)?]);
        let (state, carrier) = (State::load(class, source, actor)?, source.carrier(actor));
        let (since, interval) = (world.tick_number() as f64, record.extras().update_interval);
        Some(Self { actor, state, carrier, since, interval, writer: server.writer(actor) })
    }

    /// Makes it what the last flush has sent, unless the actor is newer than that.
    pub fn into_sent(mut self, world: &World) -> Option<Self> {
        let (store, slot) = (world.store(), world.store().present(self.actor)?);
        let (sent, carrier) = (store.committed(slot), store[slot].extras().committed_attachment);
        for index in ones(sent.layout.fixed & !sent.layout.with_references) {
            self.state.read(
                index,
                Precision::Wire,
                &sent.row[sent.layout.fields[index].words.clone()],
            );
        }
        if Carrier::id(self.carrier) != carrier {
            // A carrier that has ended since has left the actor where it was.
            let left = || Some(world.transform(self.actor)? * self.state.transform()?.inverse());
            self.carrier =
                carrier.map(|actor| Carrier { actor, place: world.transform(actor).or_else(left) });
        }
        self.since =
            ones(sent.layout.fixed).map(|it| sent.changed_at[it]).max().unwrap_or(0) as f64;
        Some(self)
    }
}

impl Keyframe {
    fn new(tick: f64, time: Duration, actors: impl Iterator<Item = Recorded>) -> Self {
        let mut actors = Vec::from_iter(actors);
        actors.sort_unstable_by_key(|it| it.actor);
        Self { tick, time, actors }
    }

    pub fn actors(&self) -> &[Recorded] {
        &self.actors
    }

    pub fn get(&self, actor: ActorId) -> Option<&Recorded> {
        self.actors
            .binary_search_by_key(&actor, |it| it.actor)
            .ok()
            .map(|index| &self.actors[index])
    }
}

impl Keyframes {
    pub fn new(reach: Duration) -> Self {
        Self { reach, frames: VecDeque::new(), present: None }
    }

    pub fn push(&mut self, tick: u64, time: Duration, actors: impl Iterator<Item = Recorded>) {
        let (tick, kept) = (tick as f64, self.reach.saturating_add(LONGEST_GAP));
        // A flush beyond `MaxNetTickRate` does nothing, and the same tick comes again.
        self.frames.pop_back_if(|last| last.tick >= tick);
        while self.frames.pop_front_if(|it| time.saturating_sub(it.time) > kept).is_some() {}
        self.frames.push_back(Keyframe::new(tick, time, actors));
        self.present = None;
    }

    /// Notes where some actors have got to since the newest keyframe, until the next.
    pub fn set_present(&mut self, server: &Server, actors: impl Iterator<Item = Recorded>) {
        self.present = Some(Keyframe::new(server.tick_number() as f64, server.now(), actors));
    }

    pub fn present(&self) -> Option<&Keyframe> {
        self.present.as_ref()
    }

    /// Puts right the last tick's keyframe, if it was made before its flush. That has left out the actors
    /// whose update was not due.
    pub fn amend(&mut self, world: &World) {
        let last = self.frames.back_mut().filter(|it| it.tick + 1.0 == world.tick_number() as f64);
        for actor in
            last.into_iter().flat_map(|it| &mut it.actors).filter(|it| !it.interval.is_zero())
        {
            actor.clone().into_sent(world).into_iter().for_each(|sent| *actor = sent);
        }
    }

    /// The ticks of the oldest keyframe within the reach, and of the newest.
    pub fn reach(&self) -> Option<(f64, f64)> {
        let newest = self.frames.back()?;
        let beyond =
            self.frames.partition_point(|it| newest.time.saturating_sub(it.time) > self.reach);
        Some((self.frames[beyond].tick, newest.tick))
    }

    /// The keyframe at or before a moment, or else the oldest, and then all later ones.
    pub fn from(&self, moment: f64) -> impl Iterator<Item = &Keyframe> {
        self.frames.range(self.frames.partition_point(|it| it.tick <= moment).saturating_sub(1)..)
    }

    /// How many ticks `time` holds.
    pub fn ticks_in(&self, time: Duration) -> f64 {
        let (Some(first), Some(last)) = (self.frames.front(), self.frames.back()) else {
            return 0.0;
        };
        let rate = (last.tick - first.tick) / last.time.saturating_sub(first.time).as_secs_f64();
        if rate.is_finite() { rate * time.as_secs_f64() } else { 0.0 }
    }
}
