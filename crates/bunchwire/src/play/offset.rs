//! A jump in an actor's state, spread over time.

use std::time::Duration;

use super::State;
use super::state::Precision;

/// What is left of an offset after eight times its smoothing, and cannot be seen.
const NEGLIGIBLE: f32 = 3e-4;

/// The difference between where an actor was drawn and where it is, which is added to it and fades.
#[derive(Clone, Debug)]
pub(super) struct Offset {
    /// Each property that differs, with its fine words after the jump and before it.
    jumps: Vec<(usize, Vec<u64>, Vec<u64>)>,
    /// The share that is left.
    weight: f32,
    age: Duration,
    fading: Fading,
}

/// How fast an offset goes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fading {
    /// Two thirds of what is left fade in this time,
    pub smoothing: Duration,
    /// but no faster than all would in this.
    pub least_time: Duration,
    /// It gathers that speed over this time.
    pub run_up: Duration,
}

impl Offset {
    /// `None` if there is nothing to smooth, or the way is a teleport.
    pub fn between(before: &State, after: &State, fading: Fading) -> Option<Self> {
        let pairs = after.blended_words().zip(before.blended_words());
        let jumps = pairs
            .filter(|(a, b)| a != b)
            .map(|((index, after), (_, before))| (index, after, before));
        let offset = Self { jumps: jumps.collect(), weight: 1.0, age: Duration::ZERO, fading };
        (!offset.jumps.is_empty() && !before.jumps_to(after)).then_some(offset)
    }

    /// What is left after `elapsed`.
    pub fn faded(mut self, elapsed: Duration) -> Option<Self> {
        if !elapsed.is_zero() {
            let Fading { smoothing, least_time, run_up } = self.fading;
            self.age += elapsed;
            let eased = self.weight * (1.0 - (-elapsed.div_duration_f32(smoothing)).exp());
            let most =
                elapsed.div_duration_f32(least_time) * self.age.div_duration_f32(run_up).min(1.0);
            self.weight -= eased.min(most);
        }
        (self.weight > NEGLIGIBLE).then_some(self)
    }

    /// `state` with any offset added to all its numbers.
    pub fn apply(offset: Option<&Self>, state: &State) -> State {
        let mut shifted = state.clone();
        let Some(offset) = offset else { return shifted };
        for (index, after, before) in &offset.jumps {
            let (base, mut words) = (state.words(*index, Precision::Fine), Vec::new());
            let kind = state.state_class().kind(*index, Precision::Fine);
            kind.shift(&mut [&base, after, before], offset.weight, &mut words);
            shifted.read(*index, Precision::Fine, &words);
        }
        shifted
    }
}
