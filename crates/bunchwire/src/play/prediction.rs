//! The client's half of prediction.

use std::collections::VecDeque;
use std::time::Duration;

use super::latch::Latch;
use super::pawn::{BURST, Stepper, steps_in};
use super::{Action, InputNumber, Inputs, Pawn, Timeline};
use crate::{Client, ConnectionId, Handle, Role, limits};

/// A pawn that is this far ahead of the server waits for it.
const LONGEST_LEAD: Duration = Duration::from_secs(2);
/// The share of a step that counts as all of it, so that frames at just the step rate take one each.
const WHOLE_STEP: f64 = 0.999;
/// After this many times [`Pawn::SMOOTHING`], nothing is left to see of an error.
const SMOOTHING_SPAN: u32 = 8;

/// Moves a local player's pawn at once, and keeps it in line with the server's [`Authority`](super::Authority).
///
/// It follows the player to each new pawn and connection by itself. The client's own copy of the
/// pawn is left as the server sent it. The [module](super) has an example.
pub struct Prediction<T: Pawn> {
    stepper: Stepper<T>,
    player: usize,
    run: Option<PredictedPawn<T>>,
    corrections: u64,
}

/// The prediction of one pawn on one connection.
struct PredictedPawn<T: Pawn> {
    connection: ConnectionId,
    pawn: Handle<T>,
    /// The last input that the server has applied, and the words of the state that it led to.
    confirmed: (InputNumber, Vec<u64>),
    /// The inputs after that.
    pending: VecDeque<PendingInput<T::Input>>,
    latch: Latch<T::Input>,
    /// The properties that it predicts: its position, and any that a step has changed.
    stepped: u64,
    predicted: T,
    /// After a correction, a stand-in that takes the same inputs and is drawn towards `predicted`,
    /// and the time at which it is dropped.
    easing: Option<(T, Duration)>,
    shown: T,
    /// Steps that time has made due. What is left after a frame is the progress of the last one.
    due: f64,
    now: Duration,
    sent: Duration,
}

struct PendingInput<I> {
    input: I,
    view: f64,
    /// The words of the state that it should lead to.
    expected: Vec<u64>,
}

impl<T: Pawn> Default for Prediction<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Pawn> Prediction<T> {
    /// Predicts the first local player's pawn. Panics if the pawn's input has no fixed size.
    pub fn new() -> Self {
        Self::for_player(0)
    }

    /// The same for the player at this index of [`Client::players`].
    pub fn for_player(player: usize) -> Self {
        Self { stepper: Stepper::new(), player, run: None, corrections: 0 }
    }

    /// Takes the steps that are due with `input`, sends them, and returns their actions. Call it once a
    /// frame, between dispatch and flush. A part of the input that leaves its default and returns to it
    /// between two steps is a tap, which the next step gets.
    ///
    /// `step` must be the one that the server runs, and change only the pawn: it also runs to replay and
    /// to look ahead. Inputs are stamped with the timeline's view, so call this before
    /// [`Timeline::update`] if the input answers the last frame's picture, as a person's does.
    pub fn update<A>(
        &mut self,
        client: &mut Client,
        timeline: &Timeline,
        input: &T::Input,
        mut step: impl FnMut(&mut T, &T::Input) -> Option<A>,
    ) -> Vec<Action<T, A>> {
        let found = self.find_pawn(client);
        self.run.take_if(|run| Some((run.connection, run.pawn)) != found);
        let Some((connection, pawn)) = found else { return Vec::new() };
        let (stepper, now) = (&self.stepper, client.now());
        let run =
            self.run.get_or_insert_with(|| PredictedPawn::new(connection, pawn, client, stepper));
        let elapsed = now.saturating_sub(std::mem::replace(&mut run.now, now));
        run.latch.note(input);

        self.corrections += u64::from(run.reconcile(&client[pawn], stepper, &mut step));
        let newest = run.newest();
        let actions = run.advance(elapsed, timeline.view(), stepper, &mut step);
        if run.newest() != newest || steps_in::<T>(now.saturating_sub(run.sent)) >= 1.5 {
            run.send(client);
        }
        run.draw(elapsed, stepper, &mut step);
        actions
    }

    fn find_pawn(&self, client: &Client) -> Option<(ConnectionId, Handle<T>)> {
        let pawn = client.get(client.players().get(self.player)?.controller)?.pawn?;
        let is_ours = client.contains(pawn) && client.role(pawn) == Some(Role::Autonomous);
        Some((client.connection()?.id, client.handle(pawn).filter(|_| is_ours)?))
    }

    /// The pawn that is predicted, while the player has one of this class.
    pub fn pawn(&self) -> Option<Handle<T>> {
        self.run.as_ref().map(|run| run.pawn)
    }

    /// Its state after the newest input. The server will have just that, unless it interferes.
    pub fn predicted(&self) -> Option<&T> {
        self.run.as_ref().map(|run| &run.predicted)
    }

    /// Its state to draw: between steps, and with corrections smoothed.
    pub fn shown(&self) -> Option<&T> {
        self.run.as_ref().map(|run| &run.shown)
    }

    /// How often the server has put right the position, or another property that steps change.
    pub fn corrections(&self) -> u64 {
        self.corrections
    }
}

impl<T: Pawn> PredictedPawn<T> {
    fn new(
        connection: ConnectionId,
        pawn: Handle<T>,
        client: &Client,
        stepper: &Stepper<T>,
    ) -> Self {
        let mut state = client[pawn].clone();
        Self {
            connection,
            pawn,
            confirmed: (*state.last_input(), stepper.words(&state)),
            pending: VecDeque::new(),
            latch: Latch::new(),
            stepped: client.class_of(pawn).and_then(|it| it.position).map_or(0, |at| 1 << at),
            predicted: state.clone(),
            easing: None,
            shown: state,
            due: 1.0,
            now: client.now(),
            sent: client.now(),
        }
    }

    fn newest(&self) -> InputNumber {
        self.confirmed.0.plus(self.pending.len())
    }

    /// Takes in the server's state, replays if it is not the expected one, and says whether something was
    /// predicted wrongly.
    fn reconcile<A>(
        &mut self,
        truth: &T,
        stepper: &Stepper<T>,
        step: &mut impl FnMut(&mut T, &T::Input) -> Option<A>,
    ) -> bool {
        let words = stepper.words(truth);
        if words == self.confirmed.1 {
            return false;
        }
        let mut state = truth.clone();
        let number = *state.last_input();
        let applied = number.since(self.confirmed.0).unwrap_or(usize::MAX).min(self.pending.len());
        let last = self.pending.drain(..applied).next_back();
        let is_as_expected = last.is_some_and(|last| last.expected == words);
        self.confirmed = (number, words);
        if is_as_expected {
            return false;
        }
        for (count, pending) in (1..).zip(&mut self.pending) {
            stepper.step(&mut state, |pawn| step(pawn, &pending.input));
            *state.last_input() = number.plus(count);
            pending.expected = stepper.words(&state);
        }
        let mistaken = std::mem::replace(&mut self.predicted, state);
        let changed =
            stepper.differences(&stepper.words(&mistaken), &stepper.words(&self.predicted));
        if changed != 0 {
            let start = self.easing.take().map_or(mistaken, |(stand_in, _)| stand_in);
            self.easing = Some((start, self.now + T::SMOOTHING * SMOOTHING_SPAN));
        }
        changed & self.stepped != 0
    }

    fn advance<A>(
        &mut self,
        elapsed: Duration,
        view: f64,
        stepper: &Stepper<T>,
        step: &mut impl FnMut(&mut T, &T::Input) -> Option<A>,
    ) -> Vec<Action<T, A>> {
        // A step that was not needed stays due, so the next input is taken in the frame that it comes.
        if self.due < WHOLE_STEP {
            self.due += steps_in::<T>(elapsed).min(steps_in::<T>(BURST).max(1.0));
        }
        let mut actions = Vec::new();
        while self.due >= WHOLE_STEP {
            let input = &self.latch.next();
            let is_idle = *input == stepper.idle_input();
            if self.is_full() || (is_idle && stepper.coast(&self.predicted, step).is_none()) {
                self.due = 1.0;
                break;
            }
            self.due -= 1.0;
            self.latch.on_step();
            let (number, before) = (self.newest().plus(1), stepper.words(&self.predicted));
            let action = stepper.step(&mut self.predicted, |pawn| step(pawn, input));
            self.stepped |= stepper.differences(&before, &stepper.words(&self.predicted));
            *self.predicted.last_input() = number;
            let expected = stepper.words(&self.predicted);
            self.pending.push_back(PendingInput { input: input.clone(), view, expected });
            actions.extend(action.map(|what| Action {
                pawn: self.pawn,
                input: number,
                view,
                what,
            }));
            if let Some((stand_in, _)) = &mut self.easing {
                stepper.step(stand_in, |pawn| step(pawn, input));
            }
        }
        actions
    }

    fn is_full(&self) -> bool {
        self.pending.len() >= limits::PENDING_INPUTS.min(steps_in::<T>(LONGEST_LEAD) as usize)
    }

    fn send(&mut self, client: &mut Client) {
        if !self.pending.is_empty() {
            let steps = self.pending.iter().map(|pending| (pending.view, &pending.input));
            // A call that cannot go now is as good as lost, and the next one repeats it.
            _ = client.call(self.pawn, Inputs::new(self.confirmed.0.plus(1), steps));
            self.sent = self.now;
        }
    }

    /// Heads for where the pawn will be drawn one step from now if the input holds. For an input that
    /// does hold, this is plain interpolation between steps; one that has just changed shows at once.
    fn draw<A>(
        &mut self,
        elapsed: Duration,
        stepper: &Stepper<T>,
        step: &mut impl FnMut(&mut T, &T::Input) -> Option<A>,
    ) {
        self.easing
            .take_if(|(stand_in, end)| self.now >= *end || stand_in.jumps_to(&self.predicted));
        if let Some((stand_in, _)) = &mut self.easing {
            let share = 1.0 - (-elapsed.div_duration_f32(T::SMOOTHING)).exp();
            *stand_in = stand_in.blend(&self.predicted, share);
        }
        let from = self.easing.as_ref().map_or(&self.predicted, |(stand_in, _)| stand_in);
        let (mut ahead, input) = (from.clone(), &self.latch.next());
        if !self.is_full() {
            stepper.step(&mut ahead, |pawn| step(pawn, input));
        }
        let progress = if from.jumps_to(&ahead) { 0.0 } else { self.due.max(0.0) as f32 };
        let steps = steps_in::<T>(elapsed) as f32;
        let share = if self.shown.jumps_to(from) { 1.0 } else { steps / (steps + 1.0) };
        // The last blend moves nothing, and takes what cannot blend from the present.
        self.shown = self.shown.blend(&from.blend(&ahead, progress), share).blend(from, 0.0);
    }
}
