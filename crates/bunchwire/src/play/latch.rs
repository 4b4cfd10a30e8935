//! Keeping for the next step what a player has pressed and let go since the last.

use std::collections::VecDeque;

use crate::schema::{Kind, take};

/// Taps of one control that wait for steps. More would come too late to be wanted.
const WAITING_TAPS: usize = 4;

/// Frames come more often than steps, so a step cannot just take the input of its own.
pub(super) struct Latch {
    controls: Vec<Control>,
}

/// A part of an input that is neither a struct nor an array. It is down while it differs from the default.
struct Control {
    kind: Kind,
    up: Vec<u64>,
    now: Vec<u64>,
    /// It is down, and no step has seen that.
    is_fresh: bool,
    taps: VecDeque<Vec<u64>>,
}

impl Latch {
    /// For inputs of this kind, whose default has the words `idle`.
    pub fn new(kind: &Kind, mut idle: &[u64]) -> Self {
        let mut controls = Vec::new();
        add_controls(kind, &mut idle, &mut controls);
        Self { controls }
    }

    /// Takes in a frame's input.
    pub fn note(&mut self, mut input: &[u64]) {
        for control in &mut self.controls {
            control.note(take(&control.kind, &mut input));
        }
    }

    /// The input for the next step.
    pub fn next(&self) -> Vec<u64> {
        self.controls.iter().flat_map(|it| it.taps.front().unwrap_or(&it.now)).copied().collect()
    }

    /// A step has taken that.
    pub fn on_step(&mut self) {
        for control in &mut self.controls {
            control.is_fresh &= control.taps.pop_front().is_some();
        }
    }
}

impl Control {
    fn note(&mut self, value: &[u64]) {
        let (was_down, is_down) = (self.now != self.up, value != self.up);
        if self.is_fresh && !is_down && self.taps.len() < WAITING_TAPS {
            self.taps.push_back(self.now.clone());
        }
        self.is_fresh = is_down && (self.is_fresh || !was_down);
        value.clone_into(&mut self.now);
    }
}

fn add_controls(kind: &Kind, words: &mut &[u64], all: &mut Vec<Control>) {
    match kind {
        Kind::Struct(fields) => fields.iter().for_each(|it| add_controls(&it.kind, words, all)),
        Kind::Array(item, len) => (0..*len).for_each(|_| add_controls(item, words, all)),
        _ => {
            let up = take(kind, words).to_vec();
            all.push(Control {
                kind: kind.clone(),
                now: up.clone(),
                up,
                is_fresh: false,
                taps: VecDeque::new(),
            });
        }
    }
}
