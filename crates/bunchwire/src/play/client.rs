//! All of a client's frame in one call.

use super::predictor::Predictor;
use super::sight::Aim;
use super::tracks::Tracks;
use super::{Classes, Overruled, Pawn, PawnAction, Simulation, State, Timeline};
use crate::schema::ValueError;
use crate::{Actor, ActorId, Client, Handle, ToValue, Transform};

/// What a client draws: its pawn and the actors around it predicted, and the others interpolated.
///
/// An actor glides from one to the other. The client's own copies are left as the server sent them, and it
/// all starts afresh by itself on a new connection. The [module](super) has an example.
///
/// A glide takes about 2.5 times the sum of the round trip and the interpolation delay, and also covers a change of
/// carrier. [`Interpolation`](super::Interpolation) describes how the other actors are drawn. If the server stops
/// answering, the pawn stops 2 s or [`PENDING_INPUTS`](crate::limits::PENDING_INPUTS) ahead of it.
pub struct ClientPlay {
    timeline: Timeline,
    predictor: Predictor,
    tracks: Vec<Tracks>,
}

impl ClientPlay {
    /// For the first local player.
    pub fn new(classes: Classes) -> Self {
        Self::for_player(classes, 0)
    }

    /// For the player at this index of [`Client::players`].
    pub fn for_player(classes: Classes, player: usize) -> Self {
        let tracks = classes.iter().cloned().map(Tracks::new).collect();
        Self { timeline: Timeline::new(), predictor: Predictor::new(classes, player), tracks }
    }

    /// Says what the player does from now on, while its pawn is a `T`. A part of the input that leaves its
    /// default in one frame, and is back before the next step, is a tap that this step gets.
    ///
    /// Panics if `T` is not among the pawns.
    ///
    /// Up to four taps of one button wait, and each step gets one. Nothing is sent while the input is the default
    /// and nothing that is predicted moves.
    #[track_caller]
    pub fn set_input<T: Pawn>(&mut self, input: &T::Input) {
        self.predictor.set_input(T::CLASS_NAME, self.predictor.classes().input_of::<T>(input));
    }

    /// The same for a class by its name.
    pub fn set_input_value(&mut self, class: &str, input: impl ToValue) -> Result<(), ValueError> {
        let words = self.predictor.classes().input_value(class, &input)?;
        self.predictor.set_input(class, words);
        Ok(())
    }

    /// Says where the player points from now on. An action tells the server exactly how eight
    /// actors were drawn: those nearest to this ray, or else to the pawn.
    pub fn set_aim(&mut self, origin: [f32; 3], direction: [f32; 3]) {
        self.predictor.set_aim(Aim::new(origin, direction));
    }

    /// Plays one frame, between the client's dispatch and its flush: takes the steps that are due, sends
    /// their inputs, and moves the picture on. Returns the actions of the player's pawn.
    pub fn update<S: Simulation>(
        &mut self,
        client: &mut Client,
        simulation: &mut S,
    ) -> Vec<PawnAction<S::Action>> {
        // An input answers the last picture, so it is taken before the view moves on.
        let actions = self.predictor.update(client, &self.timeline, simulation);
        self.timeline.update(client);
        for tracks in &mut self.tracks {
            tracks.update(client, &self.timeline, |actor| self.predictor.shown(actor).is_some());
        }
        actions
    }

    /// An actor's place in the world as it should be drawn, on its carrier as that is drawn.
    pub fn transform(&self, actor: impl Into<ActorId>) -> Option<Transform> {
        let actor = actor.into();
        self.state(actor).and_then(|_| self.timeline.transform(actor))
    }

    /// An actor as it should be drawn. Its position is relative to what the client has it
    /// [attached to](crate::Replica::attached_to).
    pub fn get<T: Actor>(&self, actor: impl Into<ActorId>) -> Option<&T> {
        self.state(actor)?.get()
    }

    /// Every `T` that should be drawn.
    pub fn iter<T: Actor>(&self) -> impl Iterator<Item = (Handle<T>, &T)> {
        self.states().filter_map(|(actor, state)| Some((Handle::new(actor), state.get()?)))
    }

    /// [`Self::get`] for any class.
    pub fn state(&self, actor: impl Into<ActorId>) -> Option<&State> {
        let actor = actor.into();
        let predicted = self.predictor.shown(actor).filter(|_| self.has_appeared(actor));
        predicted.or_else(|| self.tracks.iter().find_map(|it| it.get(actor)))
    }

    /// Every actor that should be drawn.
    pub fn states(&self) -> impl Iterator<Item = (ActorId, &State)> {
        let predicted = self.predictor.all_shown().filter(|&(actor, _)| self.has_appeared(actor));
        predicted.chain(self.tracks.iter().flat_map(Tracks::iter))
    }

    /// A predicted actor shows no sooner than an interpolated one would, so that a car comes with its riders.
    fn has_appeared(&self, actor: ActorId) -> bool {
        self.pawn() == Some(actor) || self.tracks.iter().any(|it| it.has_appeared(actor))
    }

    /// The player's pawn, while it is predicted.
    pub fn pawn(&self) -> Option<ActorId> {
        self.predictor.pawn()
    }

    /// An actor after the newest input, if it is predicted. The server will have just that, unless
    /// something interferes.
    pub fn predicted(&self, actor: impl Into<ActorId>) -> Option<&State> {
        self.predictor.predicted(actor.into())
    }

    /// The earlier actions that the last update has found not to have happened.
    pub fn overruled(&self) -> &[Overruled] {
        self.predictor.overruled()
    }

    /// How often the server has put right the pawn, in what steps change of it, or the place of a
    /// predicted carrier of it.
    pub fn corrections(&self) -> u64 {
        self.predictor.corrections()
    }

    /// The server's clock, and the moment of it that is drawn.
    pub fn timeline(&self) -> &Timeline {
        &self.timeline
    }
}
