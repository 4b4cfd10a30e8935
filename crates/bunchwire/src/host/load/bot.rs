//! What a bot does.

use crate::play::{Pawn, Prediction, Timeline};
use crate::{CallError, Client, ClientEvent};

/// One player of a [`LoadTest`](super::LoadTest): a [`Pilot`], a closure that takes `&mut Client`, or a type
/// of the game's.
pub trait Bot {
    /// Plays one frame, after that frame's events. It may not have joined yet. An error goes into the report.
    fn play(&mut self, client: &mut Client) -> Result<(), CallError>;

    /// Sees each of its client's events.
    fn on_event(&mut self, _client: &mut Client, _event: &ClientEvent) {}
}

impl<F: FnMut(&mut Client)> Bot for F {
    fn play(&mut self, client: &mut Client) -> Result<(), CallError> {
        self(client);
        Ok(())
    }
}

/// A bot that moves a predicted [`Pawn`] by an input function, as a player's stick would.
///
/// It sends the inputs and runs no steps, so the function sees the pawn as the server last sent it. A bot that
/// should predict is a closure that owns a [`ClientPlay`](crate::play::ClientPlay).
pub struct Pilot<T: Pawn, F> {
    input: F,
    prediction: Prediction<T>,
    timeline: Timeline,
}

impl<T: Pawn, F: FnMut(&T, &Client) -> T::Input> Pilot<T, F> {
    /// `input` is asked in each frame in which the bot has a pawn of that class.
    pub fn new(input: F) -> Self {
        Self { input, prediction: Prediction::new(), timeline: Timeline::new() }
    }
}

impl<T: Pawn, F: FnMut(&T, &Client) -> T::Input> Bot for Pilot<T, F> {
    fn play(&mut self, client: &mut Client) -> Result<(), CallError> {
        let pawn = client.pawn().and_then(|pawn| client.get(client.handle::<T>(pawn)?));
        let input = pawn.map(|pawn| (self.input)(pawn, client)).unwrap_or_default();
        self.prediction.update(client, &self.timeline, &input, |_, _| None::<()>);
        self.timeline.update(client);
        Ok(())
    }
}
