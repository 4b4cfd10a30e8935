//! The predicted actors, the inputs that have led to them, and going back when the server disagrees.

use std::collections::VecDeque;

use crate::ActorId;
use crate::play::inputs::SentStep;
use crate::play::scene::Scene;
use crate::play::step::Moment;
use crate::play::{InputNumber, Simulation, Step};

/// The predicted actors as the server last sent them.
pub(super) struct Snapshot {
    pub scene: Scene,
    /// The newest tick that any is from.
    pub tick: f64,
    /// For each, the steps by which it is older than that.
    pub ages: Vec<usize>,
}

pub(super) struct Rollback {
    pawn: ActorId,
    /// After the newest input.
    scene: Scene,
    /// The last input that the server has applied, and the tick in which it did.
    confirmed: (InputNumber, f64),
    /// The description of the last snapshot.
    heard: Vec<u64>,
    /// The inputs after the confirmed one, each with the description of the scene that it should lead to.
    pending: VecDeque<(SentStep, Vec<u64>)>,
    ticks_per_step: f64,
}

impl Rollback {
    pub fn new(pawn: ActorId, mut scene: Scene) -> Self {
        let number = scene.index_of(pawn).map(|index| scene.last_input(index)).unwrap_or_default();
        let (heard, pending) = Default::default();
        Self { pawn, scene, confirmed: (number, 0.0), heard, pending, ticks_per_step: 1.0 }
    }

    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    pub fn confirmed(&self) -> InputNumber {
        self.confirmed.0
    }

    pub fn newest(&self) -> InputNumber {
        self.confirmed.0.plus(self.pending.len())
    }

    pub fn pending(&self) -> impl ExactSizeIterator<Item = &SentStep> + Clone {
        self.pending.iter().map(|(step, _)| step)
    }

    /// Notes when an input that is sent now would be applied. While others are on their way, they tell that.
    pub fn set_clock(&mut self, input_tick: f64, ticks_per_step: f64) {
        self.ticks_per_step = ticks_per_step;
        if self.pending.is_empty() {
            self.confirmed.1 = input_tick - ticks_per_step;
        }
    }

    /// Takes in a snapshot. If that is not as expected, it replays the later inputs on it, and returns the
    /// scene that it had.
    pub fn reconcile(
        &mut self,
        mut snapshot: Snapshot,
        simulation: &mut impl Simulation,
    ) -> Option<Scene> {
        let mut words = Vec::new();
        snapshot.scene.describe(&mut words);
        if words == self.heard {
            return None;
        }
        self.heard.clone_from(&words);
        self.catch_up(&mut snapshot, simulation);
        let Snapshot { mut scene, tick, .. } = snapshot;
        scene.describe(&mut words);

        let number = scene.index_of(self.pawn).map(|index| scene.last_input(index))?;
        let applied = number.since(self.confirmed.0).unwrap_or(usize::MAX).min(self.pending.len());
        let expected = self.pending.drain(..applied).next_back().map(|(_, expected)| expected);
        self.confirmed = (number, if applied > 0 { tick } else { self.confirmed.1 });
        if expected == Some(words) {
            return None;
        }
        for count in 1..=self.pending.len() {
            let moment = self.moment(count, true);
            let (step, expected) = &mut self.pending[count - 1];
            turn(
                &mut scene,
                moment,
                (self.pawn, Some((number.plus(count), &step.input))),
                simulation,
            );
            scene.describe(expected);
        }
        Some(std::mem::replace(&mut self.scene, scene))
    }

    /// Brings the actors whose updates were lost or put off to the tick of the others. One that is only at
    /// rest stays as it is.
    fn catch_up(
        &self,
        Snapshot { scene, tick, ages }: &mut Snapshot,
        simulation: &mut impl Simulation,
    ) {
        let mut has_moved = false;
        for age in (1..=ages.iter().copied().max().unwrap_or(0)).rev() {
            if has_moved || ages.contains(&age) {
                let tick = (*tick - (age - 1) as f64 * self.ticks_per_step).round() as u64;
                let mut later = scene.clone();
                turn(&mut later, Moment { tick, is_replay: true }, (self.pawn, None), simulation);
                let behind = (0..ages.len()).filter(|&index| ages[index] >= age);
                has_moved = behind.fold(false, |any, index| scene.adopt(index, &later) | any);
            }
        }
    }

    /// Takes a step with a new input. `sent` makes what the server is told of it, given its action.
    pub fn advance<S: Simulation>(
        &mut self,
        input: &[u64],
        simulation: &mut S,
        sent: impl FnOnce(bool) -> SentStep,
    ) -> Option<S::Action> {
        let (moment, own) =
            (self.moment(self.pending.len() + 1, false), Some((self.newest().plus(1), input)));
        let (action, mut expected) =
            (turn(&mut self.scene, moment, (self.pawn, own), simulation), Vec::new());
        self.scene.describe(&mut expected);
        self.pending.push_back((sent(action.is_some()), expected));
        action
    }

    /// The scene after one more step, and whether that has done anything.
    pub fn look_ahead(&self, input: &[u64], simulation: &mut impl Simulation) -> (Scene, bool) {
        let (mut ahead, moment) = (self.scene.clone(), self.moment(self.pending.len() + 1, true));
        let action =
            turn(&mut ahead, moment, (self.pawn, Some((self.newest(), input))), simulation);
        let mut pairs = ahead.members().iter().zip(self.scene.members());
        let has_changed = pairs.any(|(later, now)| later.differences(now) != 0);
        (ahead, has_changed || action.is_some())
    }

    /// That of the input so many after the confirmed one.
    fn moment(&self, count: usize, is_replay: bool) -> Moment {
        Moment {
            tick: (self.confirmed.1 + count as f64 * self.ticks_per_step).round() as u64,
            is_replay,
        }
    }
}

/// One step of everything, in the server's order. The player's own pawn takes the input, if one is given,
/// and every other pawn its likely one.
fn turn<S: Simulation>(
    scene: &mut Scene,
    moment: Moment,
    (own, input): (ActorId, Option<(InputNumber, &[u64])>),
    simulation: &mut S,
) -> Option<S::Action> {
    let (mut action, mut likely) = (None, Vec::new());
    for index in 0..scene.members().len() {
        let member = &scene.members()[index];
        match (member.state().state_class().pawn(), member.actor() == own, input) {
            (None, ..) | (_, true, None) => {}
            (Some(_), true, Some((number, input))) => {
                (action, _) = scene.step(|scene| {
                    let action = Step::pawn_in(scene, moment, (index, input), simulation);
                    scene.set_last_input(index, number);
                    action
                });
            }
            (Some(pawn), false, _) => {
                likely.clear();
                pawn.push_likely_input(member.state(), &mut likely);
                scene.step(|scene| Step::pawn_in(scene, moment, (index, &likely), simulation));
            }
        }
    }
    scene.step(|scene| Step::world_in(scene, moment, simulation));
    action
}
