//! Which classes a game draws, predicts and rewinds.

use std::sync::Arc;
use std::time::Duration;

use super::pawn::PawnClass;
use super::state::{Part, Source, StateClass};
use super::{Blend, Pawn, State};
use crate::schema::{Class, Key, SchemaError, ToValue, ValueError};
use crate::{Actor, ActorId, Schema};

/// Steps a second, unless a game says otherwise.
pub(super) const RATE: u32 = 30;
/// The time in which a correction is drawn two thirds of the way, likewise.
pub(super) const SMOOTHING: Duration = Duration::from_millis(100);

/// The classes that a [`ClientPlay`](super::ClientPlay) draws and a [`ServerPlay`](super::ServerPlay) steps
/// and rewinds. Give both the same. The [module](super) has an example.
///
/// A class that is added by its Rust type blends by its [`Blend`]. One that is added by name blends by its
/// description: floats along a line, angles and rotations the short way, and the rest not at all.
#[derive(Clone, Debug)]
#[must_use]
pub struct Classes {
    all: Vec<Arc<StateClass>>,
    rate: u32,
    smoothing: Duration,
}

impl Default for Classes {
    fn default() -> Self {
        Self { all: Vec::new(), rate: RATE, smoothing: SMOOTHING }
    }
}

impl Classes {
    /// No classes yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a class that is drawn between its updates, and that no step sees.
    pub fn interpolated<T: Actor + Blend>(self) -> Self {
        self.with(StateClass::of::<T>(Part::Interpolated))
    }

    /// Adds a class that steps read and move. A client [chooses](super::Simulation::predicts) which of its
    /// actors it predicts, and interpolates the others.
    pub fn predicted<T: Actor + Blend>(self) -> Self {
        self.with(StateClass::of::<T>(Part::Predicted))
    }

    /// The same for a class that players' inputs move. It sets the rate and the smoothing.
    ///
    /// Panics if its input has no fixed size, or another pawn has another rate.
    pub fn pawn<T: Pawn>(self) -> Self {
        let (name, is_first) = (T::CLASS_NAME, self.all.iter().all(|it| it.pawn().is_none()));
        assert!(
            is_first || self.rate == T::RATE,
            "the RATE of {name} is not that of the other pawns"
        );
        let class = StateClass::of::<T>(Part::Pawn(PawnClass::of::<T>()));
        self.with(class).with_rate(T::RATE).with_smoothing(T::SMOOTHING)
    }

    /// [`Self::interpolated`] for any class of a schema.
    pub fn interpolated_class<'k>(
        self,
        schema: &Schema,
        class: impl Into<Key<'k>>,
    ) -> Result<Self, SchemaError> {
        Ok(self.with(StateClass::described(find(schema, class.into())?, Part::Interpolated)))
    }

    /// [`Self::predicted`] likewise.
    pub fn predicted_class<'k>(
        self,
        schema: &Schema,
        class: impl Into<Key<'k>>,
    ) -> Result<Self, SchemaError> {
        Ok(self.with(StateClass::described(find(schema, class.into())?, Part::Predicted)))
    }

    /// [`Self::pawn`] likewise. The class needs what [`add_inputs`](super::add_inputs) gives it. If it has a
    /// property `input` of the input's kind, that is its [likely input](Pawn::likely_input).
    pub fn pawn_class<'k>(
        self,
        schema: &Schema,
        class: impl Into<Key<'k>>,
    ) -> Result<Self, SchemaError> {
        let class = find(schema, class.into())?;
        Ok(self.with(StateClass::described(class, Part::Pawn(PawnClass::described(class)?))))
    }

    /// Sets the steps a second, as [`Pawn::RATE`] does. Panics if that is zero.
    pub fn with_rate(self, rate: u32) -> Self {
        assert!(rate > 0, "the rate of steps is zero");
        Self { rate, ..self }
    }

    /// Sets how slowly corrections are drawn, as [`Pawn::SMOOTHING`] does.
    pub fn with_smoothing(self, smoothing: Duration) -> Self {
        Self { smoothing, ..self }
    }

    fn with(mut self, class: StateClass) -> Self {
        self.all.retain(|it| it.description().name != class.description().name);
        self.all.push(Arc::new(class));
        self
    }

    pub(super) fn rate(&self) -> u32 {
        self.rate
    }

    pub(super) fn smoothing(&self) -> Duration {
        self.smoothing
    }

    /// How many steps `time` holds.
    pub(super) fn steps_in(&self, time: Duration) -> f64 {
        time.as_secs_f64() * f64::from(self.rate)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Arc<StateClass>> {
        self.all.iter()
    }

    pub(super) fn named(&self, name: &str) -> Option<&Arc<StateClass>> {
        self.all.iter().find(|it| it.description().name == name)
    }

    /// Panics if `T` is not among the pawns.
    #[track_caller]
    pub(super) fn input_of<T: Pawn>(&self, input: &T::Input) -> Vec<u64> {
        let Some(pawn) = self.named(T::CLASS_NAME).and_then(|it| it.pawn()) else {
            panic!("{} is no pawn here: add it with `Classes::pawn`", T::CLASS_NAME)
        };
        pawn.words_of(input)
    }

    /// The same for any class.
    pub(super) fn input_value(
        &self,
        class: &str,
        input: &impl ToValue,
    ) -> Result<Vec<u64>, ValueError> {
        let problem = || {
            ValueError::new(format!("{class} is no pawn here: add it with `Classes::pawn_class`"))
        };
        let (pawn, mut words) =
            (self.named(class).and_then(|it| it.pawn()).ok_or_else(problem)?, Vec::new());
        pawn.input_kind().push_value(input, &mut words).map(|()| words)
    }

    /// The class of an actor, if it is among these.
    pub(super) fn of(&self, source: Source<'_>, actor: ActorId) -> Option<&Arc<StateClass>> {
        self.named(&source.class_of(actor)?.name)
    }

    /// An actor's state, likewise.
    pub(super) fn load(&self, source: Source<'_>, actor: ActorId) -> Option<State> {
        State::load(self.of(source, actor)?, source, actor)
    }
}

fn find<'s>(schema: &'s Schema, class: Key<'_>) -> Result<&'s Class, SchemaError> {
    let index = schema.find_class(class).map_err(|error| SchemaError::new("the schema", error))?;
    Ok(&schema.classes()[index])
}
