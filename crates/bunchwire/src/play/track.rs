//! One actor's recent updates, and the moment among them that is drawn.

use std::collections::VecDeque;

use super::State;
use super::gaps::Gaps;
use super::losses::Losses;
use super::places::{Drawing, Origin};
use super::sight::Sighting;
use super::state::Carrier;
use crate::{ActorId, limits};

/// Updates more seconds apart than this are separate moves, and not one slow stream.
const SLOWEST_STREAM: f64 = 0.55;
/// The share of time by which a track's lag follows a change in the pace of its updates.
const CATCH_UP: f64 = 0.1;
/// A track makes up time at no more than this many times the actor's own speed,
const HASTE: f64 = 2.0;
/// but skips what it is behind by more seconds than this.
const LONGEST_ARREARS: f64 = 1.0;
/// Updates more seconds apart than this are few. The delay does not cover their loss, so the track makes that up,
const SPARSE: f64 = 0.06;
/// unless it has lost more seconds of them than this. It would be drawn in the past for too long.
const LONGEST_LOSS: f64 = 3.0;
/// An actor that has had no update for more seconds is at rest, since even a full link sends one sooner.
const LONGEST_WAIT: f64 = 2.0;

#[derive(Debug)]
pub(super) struct Track {
    /// Never empty. Only the first may be at or before `at`.
    samples: VecDeque<Sample>,
    /// The moment that is drawn. It is behind the view by `lag`, and by any time that it has yet to make up.
    at: f64,
    /// The further delay that sparse updates need.
    lag: f64,
    gaps: Gaps,
    /// The ticks between two updates, while none is lost.
    usual: f64,
    /// The ticks that each update seems to cover.
    pace: f64,
    has_appeared: bool,
}

#[derive(Debug)]
pub(super) struct Sample {
    /// The tick that it was sent in.
    sent: f64,
    /// The moment at which the move from it begins, which is later after a rest.
    tick: f64,
    /// The fewest ticks in which the move to it may be drawn.
    least_time: f64,
    state: State,
    carrier: Option<Carrier>,
}

impl Sample {
    pub fn new(tick: f64, state: State, carrier: Option<Carrier>) -> Self {
        Self { sent: tick, tick, least_time: 0.0, state, carrier }
    }
}

/// What a frame means for every track of a class, in ticks.
#[derive(Clone, Copy)]
pub(super) struct DrawnMoment {
    pub clock: f64,
    pub passed: f64,
    /// The time since the last frame, which is less if the clock was set forward.
    pub elapsed: f64,
    /// The newest tick at the last frame.
    pub heard: f64,
    pub class_pace: f64,
    /// Ticks a second.
    pub rate: f64,
}

impl Track {
    /// Unless it `has_appeared`, it waits for the view to reach its tick.
    pub fn new(sample: Sample, has_appeared: bool) -> Self {
        let samples = [sample].into();
        Self { samples, at: 0.0, lag: 0.0, gaps: Gaps::new(), usual: 1.0, pace: 1.0, has_appeared }
    }

    pub fn take(&mut self, mut sample: Sample, frame: DrawnMoment, losses: &Losses) {
        let last = self.samples.back_mut().expect("a track is never empty");
        if sample.sent <= last.sent {
            // Text, lists and references change without a new tick.
            (last.state, last.carrier) = (sample.state, sample.carrier);
            return;
        }
        // A lost update is repeated out of turn with the value that it had, so the move from it can be
        // longer than its gap. That shows when the next one comes in its turn.
        let mut gap = sample.sent - last.sent;
        let staleness = (self.gaps.newest() - self.usual).min(self.usual - 1.0).max(0.0);
        let covered = gap + staleness;
        if gap < self.usual - 1.0 && staleness > 1.0 {
            self.redate_repeat(sample.sent - self.usual);
            self.gaps.shorten_newest(self.usual - gap);
            gap = self.usual;
        }
        self.gaps.note(gap);
        // A long gap is a pause, unless it is the usual one: that is a low update rate.
        self.usual = self.gaps.usual(SLOWEST_STREAM * frame.rate).max(frame.class_pace);
        let longest = 2.0 * self.usual - 1.0;
        self.pace = gap.min(longest).max(self.usual);
        // Or its updates were lost, and the actor has moved all that time.
        let lost = self.lost_before(sample.sent, gap, frame, losses);
        if lost > LONGEST_LOSS * frame.rate {
            self.samples = [sample].into();
            return;
        }
        let most = longest.max((lost + self.usual + staleness) / HASTE);
        sample.least_time = (covered.max(self.usual) / HASTE).min(most);

        let last = self.samples.back_mut().expect("a track is never empty");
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

    fn is_sparse(&self, frame: DrawnMoment) -> bool {
        self.usual > (SPARSE * frame.rate).max(1.0)
    }

    /// The ticks at the end of a `gap` in which each of its few updates can have been lost.
    fn lost_before(&self, tick: f64, gap: f64, frame: DrawnMoment, losses: &Losses) -> f64 {
        if !self.is_sparse(frame) {
            return 0.0;
        }
        let turns = (gap - self.usual).min(LONGEST_LOSS * frame.rate + self.usual) / self.usual;
        losses.run_before(tick, self.usual, turns.ceil() as usize) as f64 * self.usual
    }

    /// Moves the newest update back to its own turn, or the actor would crawl to it and hurry on.
    fn redate_repeat(&mut self, tick: f64) {
        let [.., from, repeat] = self.samples.make_contiguous() else { return };
        if from.tick < tick && tick < repeat.tick {
            // What is drawn now stays as it is.
            let share = ((self.at - from.tick) / (repeat.tick - from.tick)).clamp(0.0, 1.0);
            self.at -= share * (repeat.tick - tick);
            repeat.tick = tick;
        }
    }

    /// Forgets all before its newest teleport, for an actor that is drawn ahead of the view and so is past that.
    pub fn skip_teleports(&mut self) {
        let is_jumped_to =
            |&at: &usize| self.samples[at - 1].state.jumps_to(&self.samples[at].state);
        let after = (1..self.samples.len()).rfind(is_jumped_to);
        self.samples.drain(..after.unwrap_or(0));
    }

    /// The tick of its newest update.
    pub fn sent(&self) -> f64 {
        self.samples.back().map_or(0.0, |it| it.sent)
    }

    pub fn has_appeared(&self) -> bool {
        self.has_appeared
    }

    pub fn advance(&mut self, frame: DrawnMoment) {
        // A steady pace gets all the lag that it can need, which the server then knows without being told.
        let (wanted, most) =
            (self.lag.max(self.usual - 1.0).min(self.pace - 1.0), frame.passed * CATCH_UP);
        self.lag += (wanted - self.lag).clamp(-most, most);
        let goal = self.at.max(frame.clock - self.lag);
        let arrears = if self.is_sparse(frame) { LONGEST_LOSS } else { LONGEST_ARREARS };
        self.at = self.furthest(frame.elapsed).max(goal - arrears * frame.rate).min(goal);
        self.has_appeared |= self.samples[0].tick <= self.at;
        while self.samples.get(1).is_some_and(|next| next.tick <= self.at) {
            self.samples.pop_front();
        }
    }

    /// The latest moment that it can get to in `time` without a lurch.
    fn furthest(&self, mut time: f64) -> f64 {
        for (from, to) in self.samples.iter().zip(self.samples.iter().skip(1)) {
            let start = self.at.max(from.tick);
            if start < to.tick {
                let needed = to.least_time * (to.tick - start) / (to.tick - from.tick);
                if needed > time {
                    return start + (to.tick - start) * time / needed;
                }
                time -= needed;
            }
        }
        f64::MAX
    }

    /// The moment that is drawn.
    pub fn at(&self) -> f64 {
        self.at
    }

    /// The actor at that moment, unless that is before its spawn.
    pub fn drawing(&self, actor: ActorId, frame: DrawnMoment) -> Option<Drawing> {
        let from = self.samples.front().filter(|_| self.has_appeared)?;
        // A new carrier changes what the position is relative to.
        let to =
            self.samples.get(1).filter(|to| Carrier::id(to.carrier) == Carrier::id(from.carrier));
        let share = to.map_or(0.0, |to| ((self.at - from.tick) / (to.tick - from.tick)).max(0.0));
        let is_at_view = match to {
            Some(to) => (to.sent - from.sent, from.tick, self.at) == (1.0, from.sent, frame.clock),
            None => frame.clock - from.sent > LONGEST_WAIT * frame.rate,
        };
        let to = to.unwrap_or(from);
        Some(Drawing {
            state: from.state.between(&to.state, share),
            carrier: from.carrier,
            origin: Origin::Interpolated,
            sighting: Sighting { actor, from: from.sent, to: to.sent, share, pose: None },
            is_at_view: is_at_view && from.tick <= self.at,
        })
    }
}
