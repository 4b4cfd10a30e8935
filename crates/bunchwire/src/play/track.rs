//! One actor's recent updates, and the moment among them that is drawn.

use std::collections::VecDeque;

use super::State;
use super::places::{Drawing, Origin};
use super::sight::Sighting;
use super::state::Carrier;
use crate::{ActorId, limits};

/// Updates more seconds apart than this are separate moves, and not one slow stream.
const SLOWEST_STREAM: f64 = 0.55;
/// The share of time by which a track's lag follows a change in the pace of its updates.
const CATCH_UP: f64 = 0.1;
/// An actor that has had no update for more seconds is at rest, since even a full link sends one sooner.
const LONGEST_WAIT: f64 = 2.0;

#[derive(Debug)]
pub(super) struct Track {
    /// Never empty. Only the first may be at or before `at`.
    samples: VecDeque<Sample>,
    /// The moment that is drawn. It is behind the view by `lag`.
    at: f64,
    /// The further delay that sparse updates need.
    lag: f64,
    /// The ticks between the last three updates.
    gaps: [f64; 2],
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
    state: State,
    carrier: Option<Carrier>,
}

impl Sample {
    pub fn new(tick: f64, state: State, carrier: Option<Carrier>) -> Self {
        Self { sent: tick, tick, state, carrier }
    }
}

/// What a frame means for every track of a class, in ticks.
#[derive(Clone, Copy)]
pub(super) struct DrawnMoment {
    pub clock: f64,
    pub passed: f64,
    /// The newest tick at the last frame.
    pub heard: f64,
    pub class_pace: f64,
    /// Ticks a second.
    pub rate: f64,
}

impl Track {
    pub fn new(sample: Sample) -> Self {
        let samples = [sample].into();
        Self { samples, at: 0.0, lag: 0.0, gaps: [1.0; 2], pace: 1.0, has_appeared: false }
    }

    pub fn take(&mut self, sample: Sample, frame: DrawnMoment) {
        let last = self.samples.back_mut().expect("a track is never empty");
        if sample.sent <= last.sent {
            // Text, lists and references change without a new tick.
            (last.state, last.carrier) = (sample.state, sample.carrier);
            return;
        }
        self.redate_repeat(sample.sent);
        let last = self.samples.back_mut().expect("a track is never empty");
        // A long gap is a pause, unless the two before it were much like it: that is a low update rate.
        let (gap, [older, newer]) = (sample.tick - last.tick, self.gaps);
        let usual =
            Some(older.min(newer)).filter(|&it| it <= SLOWEST_STREAM * frame.rate).unwrap_or(1.0);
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

    /// A lost update of an actor with a low rate is repeated out of turn, with the value that it had. That
    /// shows when the `next` comes in its turn. The repeat is then moved back to its own, or the actor would
    /// crawl to it and leap on.
    fn redate_repeat(&mut self, next: f64) {
        let ([pace, late], at) = (self.gaps, self.at);
        let [.., from, repeat] = self.samples.make_contiguous() else { return };
        let turns = (next - from.sent) / pace;
        let is_off_turn = late > pace + 1.0 && next - repeat.sent < pace - 1.0;
        if !is_off_turn
            || (turns - turns.round()).abs() * pace > turns
            || at.max(from.tick) >= next - pace
        {
            return;
        }
        // What is drawn now stays as it is.
        let share = ((at - from.tick) / (repeat.tick - from.tick)).max(0.0);
        repeat.tick = next - pace;
        from.tick =
            if share > 0.0 { (at - share * repeat.tick) / (1.0 - share) } else { from.tick };
        self.gaps = [pace; 2];
    }

    pub fn has_appeared(&self) -> bool {
        self.has_appeared
    }

    pub fn advance(&mut self, frame: DrawnMoment) {
        // A steady pace gets all the lag that it can need, which the server then knows without being told.
        let steady = self.pace.min(self.gaps[0].min(self.gaps[1]).max(frame.class_pace));
        let (wanted, most) =
            (self.lag.max(steady - 1.0).min(self.pace - 1.0), frame.passed * CATCH_UP);
        self.lag += (wanted - self.lag).clamp(-most, most);
        self.at = self.at.max(frame.clock - self.lag);
        self.has_appeared |= self.samples[0].tick <= self.at;
        while self.samples.get(1).is_some_and(|next| next.tick <= self.at) {
            self.samples.pop_front();
        }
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
            is_at_view,
        })
    }
}
