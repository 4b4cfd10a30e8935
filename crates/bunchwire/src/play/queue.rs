//! One player's inputs on the server: a jitter buffer that never lets the pawn outrun the clock.
//!
//! Time grants *turns*, and each step uses one. A turn without an input is saved, up to a limit,
//! for inputs that come late. The buffer needs no size: late inputs leave it just deep enough, and
//! what it then holds without need is worked off with saved turns, or dropped.

use std::collections::VecDeque;
use std::collections::vec_deque::Drain;
use std::time::Duration;

use super::InputNumber;
use super::inputs::SentStep;
use crate::limits;

/// Inputs that may wait although no recent gap needed them: enough for two losses in a row.
const SPARE: usize = 2;

pub(super) struct Queued {
    pub number: InputNumber,
    pub step: SentStep,
    pub arrived: Duration,
}

pub(super) struct InputQueue {
    inputs: VecDeque<Queued>,
    saved: usize,
    /// The turns that a pawn at rest may save. One that is in motion may save twice as many.
    burst: usize,
    /// The turns between two reviews of the buffer's depth.
    period: usize,
    turns: usize,
    least_waiting: usize,
    /// Inputs to work off, each with a saved turn.
    surplus: usize,
    /// Whether a pawn with no input waits for one. Otherwise it steps without, so that nobody hangs
    /// in the air by keeping silent.
    is_driven: bool,
    /// No later input may claim an earlier view.
    view: f64,
}

impl InputQueue {
    pub fn new(burst: usize, period: usize) -> Self {
        Self {
            inputs: VecDeque::new(),
            saved: 0,
            burst,
            period,
            turns: 0,
            least_waiting: usize::MAX,
            surplus: 0,
            is_driven: false,
            view: 0.0,
        }
    }

    /// Forgets the inputs of an earlier pawn or connection.
    pub fn clear(&mut self) {
        self.inputs.clear();
        self.is_driven = false;
    }

    /// Takes those of consecutive inputs that come after all it has, and after `applied`.
    pub fn extend(
        &mut self,
        now: Duration,
        applied: InputNumber,
        first: InputNumber,
        steps: impl Iterator<Item = SentStep>,
    ) {
        let next = self.inputs.back().map_or(applied, |newest| newest.number).plus(1);
        for (index, mut step) in steps.enumerate().skip(next.since(first).unwrap_or(0)) {
            if self.inputs.len() == limits::PENDING_INPUTS {
                self.inputs.pop_front();
            }
            self.view = self.view.max(step.view);
            step.view = self.view;
            self.inputs.push_back(Queued { number: first.plus(index), step, arrived: now });
        }
    }

    /// Uses a turn, and gives its inputs: one, a second when catching up, or none. One that `is_early`
    /// counts as if it had not come, and so do all after it.
    pub fn turn(&mut self, is_early: impl Fn(&Queued) -> bool) -> Drain<'_, Queued> {
        self.review();
        let most = 1 + usize::from(self.surplus > 0 && self.saved > 0);
        let ready = self.inputs.iter().take(most).position(is_early).unwrap_or(self.inputs.len());
        let count = ready.min(most);
        let extra = count.saturating_sub(1);
        (self.surplus, self.saved) = (self.surplus - extra, self.saved - extra);
        if count > 0 {
            self.is_driven = true;
        }
        self.least_waiting = self.least_waiting.min(ready - count);
        self.inputs.drain(..count)
    }

    /// Saves a turn that had no input, because the pawn is at rest.
    pub fn rest(&mut self) {
        (self.saved, self.is_driven) = (self.burst.min(self.saved + 1), false);
    }

    /// Saves a turn that had no input, unless the pawn has waited long enough and must coast.
    pub fn wait(&mut self) -> bool {
        if self.saved >= 2 * self.burst {
            self.is_driven = false;
        }
        self.saved += usize::from(self.is_driven);
        self.is_driven
    }

    fn review(&mut self) {
        self.turns += 1;
        let mut hopeless = self.inputs.len().saturating_sub(self.saved + 2 * self.burst + SPARE);
        if self.turns >= self.period {
            let idle =
                std::mem::replace(&mut self.least_waiting, usize::MAX).min(self.inputs.len());
            self.surplus = idle.saturating_sub(SPARE).min(self.saved);
            if idle - self.surplus > 2 * SPARE {
                // The wait is worth a correction. Make it the only one, and keep the saved turns.
                (hopeless, self.surplus) = (hopeless.max(idle), 0);
            }
            // Turns that the buffer has swallowed for good must not use up the pawn's patience.
            self.saved -= usize::from(self.saved > self.burst + self.surplus);
            self.turns = 0;
        }
        self.inputs.drain(..hopeless);
    }
}
