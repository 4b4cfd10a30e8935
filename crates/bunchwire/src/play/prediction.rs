//! Predicting one pawn whose step changes nothing else.

use std::marker::PhantomData;

use super::predictor::Predictor;
use super::sight::Aim;
use super::step::PawnAlone;
use super::{Action, Classes, Overruled, Pawn, Timeline};
use crate::{Client, Handle};

/// Moves a local player's pawn at once, and keeps it in line with the server's [`Authority`](super::Authority).
/// To predict other actors with it, use a [`ClientPlay`](super::ClientPlay).
///
/// It follows the player to each new pawn and connection by itself. The client's own copy of the
/// pawn is left as the server sent it.
pub struct Prediction<T: Pawn> {
    predictor: Predictor,
    class: PhantomData<fn() -> T>,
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
        Self { predictor: Predictor::new(Classes::new().pawn::<T>(), player), class: PhantomData }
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
        step: impl FnMut(&mut T, &T::Input) -> Option<A>,
    ) -> Vec<Action<T, A>> {
        self.predictor.set_input(T::CLASS_NAME, self.predictor.classes().input_of::<T>(input));
        let actions = self.predictor.update(client, timeline, &mut PawnAlone::new(step));
        actions.into_iter().map(|it| it.typed()).collect()
    }

    /// As [`ClientPlay::set_aim`](super::ClientPlay::set_aim).
    pub fn set_aim(&mut self, origin: [f32; 3], direction: [f32; 3]) {
        self.predictor.set_aim(Aim::new(origin, direction));
    }

    /// The pawn that is predicted, while the player has one of this class.
    pub fn pawn(&self) -> Option<Handle<T>> {
        self.predictor.pawn().map(Handle::new)
    }

    /// Its state after the newest input. The server will have just that, unless it interferes.
    pub fn predicted(&self) -> Option<&T> {
        self.predictor.predicted(self.predictor.pawn()?)?.get()
    }

    /// Its state to draw: between steps, and with corrections smoothed.
    pub fn shown(&self) -> Option<&T> {
        self.predictor.shown(self.predictor.pawn()?)?.get()
    }

    /// The earlier actions that the last update has found not to have happened.
    pub fn overruled(&self) -> &[Overruled] {
        self.predictor.overruled()
    }

    /// How often the server has put right the position, or another property that steps change.
    pub fn corrections(&self) -> u64 {
        self.predictor.corrections()
    }
}
