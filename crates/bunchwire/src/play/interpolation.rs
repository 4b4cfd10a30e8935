//! Drawing other players' actors between their updates.

use std::collections::{BTreeMap, VecDeque};

use super::blend::between;
use super::{Blend, Timeline};
use crate::{Actor, ActorId, Client, ConnectionId, Handle, Role, limits};

/// Updates more seconds apart than this are separate moves, and not one slow stream.
const SLOWEST_STREAM: f64 = 0.55;
/// The share of time by which a track catches up once its updates come faster.
const CATCH_UP: f64 = 0.1;

/// The client's simulated actors of one class, as they were at the [`Timeline`]'s view.
///
/// An actor appears, moves and vanishes when the view reaches the tick at which it did. When its
/// updates run out it stands still, and goes on from there: nothing is guessed ahead.
///
/// ```
/// # use bunchwire::*;
/// # use bunchwire::play::*;
/// # #[derive(Actor, Clone)]
/// # struct Hero { #[net(position)] position: [f32; 2] }
/// # impl Blend for Hero {
/// #     fn blend(&self, to: &Self, share: f32) -> Self {
/// #         Self { position: self.position.blend(&to.position, share) }
/// #     }
/// # }
/// # fn draw(_: [f32; 2]) {}
/// fn frame(client: &Client, timeline: &mut Timeline, others: &mut Interpolation<Hero>) {
///     timeline.update(client);
///     others.update(client, timeline);
///     for (_, hero) in others.iter() {
///         draw(hero.position);
///     }
/// }
/// ```
#[derive(Debug)]
pub struct Interpolation<T> {
    tracks: BTreeMap<Handle<T>, Track<T>>,
    connection: Option<ConnectionId>,
    clock: f64,
    /// The newest tick at the last update.
    heard: f64,
}

#[derive(Debug)]
struct Track<T> {
    /// Never empty. Only the first may be at or before `at`.
    samples: VecDeque<Sample<T>>,
    /// The moment that is drawn. It is behind the view by `lag`.
    at: f64,
    /// The further delay that sparse updates need.
    lag: f64,
    /// The ticks between the last three updates.
    gaps: [f64; 2],
    /// The ticks that each update seems to cover.
    pace: f64,
    has_appeared: bool,
    /// The player's own pawn is tracked unseen, so that it does not blink when the player leaves it.
    is_autonomous: bool,
    /// The tick by which the client had lost the actor.
    end: Option<f64>,
}

#[derive(Debug)]
struct Sample<T> {
    tick: f64,
    value: T,
    carrier: Option<ActorId>,
}

/// What a frame means for every track, in ticks.
#[derive(Clone, Copy)]
struct DrawnMoment {
    clock: f64,
    passed: f64,
    heard: f64,
    class_pace: f64,
    slowest_pace: f64,
}

impl<T> Default for Interpolation<T> {
    fn default() -> Self {
        Self { tracks: BTreeMap::new(), connection: None, clock: 0.0, heard: 0.0 }
    }
}

impl<T: Actor + Blend> Interpolation<T> {
    /// One that has seen no actor.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes in the client's newest states. Call it once a frame, after [`Timeline::update`].
    pub fn update(&mut self, client: &Client, timeline: &Timeline) {
        if self.connection != timeline.connection() {
            *self = Self { connection: timeline.connection(), ..Self::default() };
        }
        let (clock, rate, schema) = (timeline.clock(), timeline.tick_rate(), client.schema());
        let frequency = schema.class_of::<T>().and_then(|it| schema.classes()[it].update_frequency);
        let frame = DrawnMoment {
            clock,
            passed: (clock - std::mem::replace(&mut self.clock, clock)).max(0.0),
            heard: std::mem::replace(&mut self.heard, timeline.newest()),
            class_pace: frequency.map_or(1.0, |it| (rate / f64::from(it)).max(1.0)),
            slowest_pace: SLOWEST_STREAM * rate,
        };
        for (actor, value) in client.iter::<T>() {
            let tick = client.tick_of(actor).unwrap_or(0) as f64;
            let sample = Sample { tick, value: value.clone(), carrier: client.attached_to(actor) };
            match self.tracks.get_mut(&actor) {
                Some(track) => track.take(sample, frame),
                None => _ = self.tracks.insert(actor, Track::new(sample)),
            }
        }
        self.tracks.retain(|&actor, track| {
            track.end = (!client.contains(actor)).then(|| track.end.unwrap_or(self.heard));
            track.is_autonomous =
                client.role(actor).map_or(track.is_autonomous, |it| it == Role::Autonomous);
            track.advance(frame);
            track.end.is_none_or(|end| track.at < end)
        });
    }

    /// An actor as it should be drawn now.
    pub fn get(&self, actor: Handle<T>) -> Option<T> {
        self.tracks.get(&actor)?.value()
    }

    /// Every actor that should be drawn now, in the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = (Handle<T>, T)> {
        self.tracks.iter().filter_map(|(&actor, track)| Some((actor, track.value()?)))
    }
}

impl<T: Blend> Track<T> {
    fn new(sample: Sample<T>) -> Self {
        let samples = [sample].into();
        Self {
            samples,
            at: 0.0,
            lag: 0.0,
            gaps: [1.0; 2],
            pace: 1.0,
            has_appeared: false,
            is_autonomous: false,
            end: None,
        }
    }

    fn take(&mut self, sample: Sample<T>, frame: DrawnMoment) {
        let last = self.samples.back_mut().expect("a track is never empty");
        if sample.tick <= last.tick {
            // Text, lists and references change without a new tick.
            last.value = sample.value;
            return;
        }
        // A long gap is a pause, unless the two before it were much like it: that is a low update rate.
        let (gap, [older, newer]) = (sample.tick - last.tick, self.gaps);
        let usual = Some(older.min(newer)).filter(|&it| it <= frame.slowest_pace).unwrap_or(1.0);
        self.pace = gap.min(2.0 * usual - 1.0).max(frame.class_pace);
        self.gaps = [newer, gap];
        if self.at >= last.tick {
            // It is drawn at rest, so its move starts no sooner than now. It starts later if ticks
            // came without news of it: a server says nothing of an actor that stands still.
            let moved_from = frame.heard.min(sample.tick - self.pace).max(last.tick);
            self.lag = (frame.clock - moved_from).clamp(0.0, self.pace - 1.0);
            self.at = (frame.clock - self.lag - frame.passed.min(1.0)).min(sample.tick);
            last.tick = moved_from.max(self.at);
        }
        if self.samples.len() >= limits::INTERPOLATED_STATES {
            self.samples.remove(1);
        }
        self.samples.push_back(sample);
    }

    fn advance(&mut self, frame: DrawnMoment) {
        self.lag = (self.lag - frame.passed * CATCH_UP).max(self.lag.min(self.pace - 1.0));
        self.at = self.at.max(frame.clock - self.lag);
        self.has_appeared |= self.samples[0].tick <= self.at;
        while self.samples.get(1).is_some_and(|next| next.tick <= self.at) {
            self.samples.pop_front();
        }
    }

    fn value(&self) -> Option<T> {
        let from = self.samples.front().filter(|_| self.has_appeared && !self.is_autonomous)?;
        // A new carrier changes what the position is relative to.
        Some(match self.samples.get(1).filter(|to| to.carrier == from.carrier) {
            Some(to) => between((from.tick, &from.value), (to.tick, &to.value), self.at),
            None => from.value.clone(),
        })
    }
}
