//! What makes a class a pawn: an input, and a property for the number of the last one.

use std::time::Duration;

use super::state::Precision;
use super::{Blend, InputNumber, Inputs, State, classes, inputs};
use crate::schema::{Class, Condition, Has, Hints, Kind, Property, SchemaError};
use crate::{Net, Value};

/// How much time a pawn may catch up on at once, after its inputs or its client's frames were late.
pub(super) const BURST: Duration = Duration::from_millis(250);

/// The names by which the parts of a pawn without a Rust type are found.
const LAST_INPUT: &str = "last_input";
const LIKELY_INPUT: &str = "input";

/// An actor that its player's client predicts. The [module](super) has an example.
pub trait Pawn: Blend + Has<Inputs<Self::Input>> {
    /// What the player does during one step, of a fixed size. The default is hands off the controls.
    /// A cheat can send any value that the type's ranges allow.
    type Input: Net + Clone + Default + PartialEq + 'static;

    /// Steps a second. Motion is most even, and rewinding most exact, when this is the tick rate.
    const RATE: u32 = classes::RATE;

    /// The time in which a correction is drawn two thirds of the way.
    const SMOOTHING: Duration = classes::SMOOTHING;

    /// The property in which the server notes the last input that it has applied. As a part of the
    /// pawn, that always arrives with the state that the input led to. Make it `owner_only`.
    fn last_input(&mut self) -> &mut InputNumber;

    /// The input with which other players' clients step it, if they [predict](super::Simulation::predicts)
    /// it. Have the step keep the stick in a property, and return that.
    fn likely_input(&self) -> Self::Input {
        Self::Input::default()
    }
}

/// Makes a class without a Rust type a pawn, for [`Classes::pawn_class`](super::Classes::pawn_class). It
/// gets the call `Inputs` and the property `last_input`. Zero in every part of `input` is hands off.
pub fn add_inputs(class: &mut Class, input: Kind) {
    let mut number = Property::new(LAST_INPUT, InputNumber::kind(&Hints::NONE));
    number.condition = Condition::OwnerOnly;
    class.properties.push(number);
    class.rpcs.push(inputs::rpc(input));
}

/// [`Pawn`], for a class with or without a Rust type. Inputs are words.
#[derive(Debug)]
pub(super) struct PawnClass {
    input: Kind,
    idle: Vec<u64>,
    last_input: fn(&mut State) -> Option<InputNumber>,
    set_last_input: fn(&mut State, InputNumber),
    likely_input: fn(&State, &Kind, &mut Vec<u64>),
}

impl PawnClass {
    pub fn of<T: Pawn>() -> Self {
        let (name, input, mut idle) = (T::CLASS_NAME, T::Input::kind(&Hints::NONE), Vec::new());
        assert!(input.fixed_words().is_some(), "the input of {name} holds text, a list or a map");
        assert!(T::RATE > 0, "the RATE of {name} is zero");
        T::Input::default().write(&input, &mut idle);
        Self {
            input,
            idle,
            last_input: |state| Some(*state.get_mut::<T>()?.last_input()),
            set_last_input: |state, number| {
                state.get_mut::<T>().into_iter().for_each(|it| *it.last_input() = number);
            },
            likely_input: |state, kind, out| {
                state.get::<T>().map(T::likely_input).unwrap_or_default().write(kind, out);
            },
        }
    }

    pub fn described(class: &Class) -> Result<Self, SchemaError> {
        let kind_of = |name| class.property(name).map(|index| &class.properties[index].kind);
        let refuse = |problem| Err(SchemaError::new(&class.name, problem));
        let has_number = kind_of(LAST_INPUT) == Some(&InputNumber::kind(&Hints::NONE));
        let Some(input) = inputs::input_kind(class).filter(|_| has_number) else {
            return refuse(
                "a pawn needs the call `Inputs` and the property `last_input`: use `add_inputs`",
            );
        };
        if input.fixed_words().is_none() {
            return refuse("its input holds text, a list or a map: give it a fixed size");
        }
        if kind_of(LIKELY_INPUT).is_some_and(|it| it != input) {
            return refuse("its property `input` is not of the input's kind: change or rename it");
        }
        Ok(Self {
            input: input.clone(),
            idle: input.default_words(),
            last_input: |state| {
                Some(InputNumber::from_word(state.value(LAST_INPUT).ok()?.words()[0]))
            },
            set_last_input: |state, number| {
                if let Some(index) = state.class().property(LAST_INPUT) {
                    state.read(index, Precision::Wire, &[number.word()]);
                }
            },
            likely_input: |state, kind, out| match state.class().property(LIKELY_INPUT) {
                Some(index) => out.extend(state.words(index, Precision::Wire)),
                None => kind.push_default(out),
            },
        })
    }

    pub fn input_kind(&self) -> &Kind {
        &self.input
    }

    pub fn input_value<'a>(&'a self, words: &'a [u64]) -> Value<'a> {
        Value::new(&self.input, words)
    }

    /// The words of an input of this class's type.
    pub fn words_of(&self, input: &impl Net) -> Vec<u64> {
        let mut words = Vec::new();
        input.write(&self.input, &mut words);
        words
    }

    pub fn idle(&self) -> &[u64] {
        &self.idle
    }

    /// It changes nothing, but [`Pawn::last_input`] takes the pawn mutably.
    pub fn last_input(&self, pawn: &mut State) -> InputNumber {
        (self.last_input)(pawn).unwrap_or_default()
    }

    pub fn set_last_input(&self, pawn: &mut State, number: InputNumber) {
        (self.set_last_input)(pawn, number);
    }

    pub fn push_likely_input(&self, pawn: &State, out: &mut Vec<u64>) {
        (self.likely_input)(pawn, &self.input, out);
    }
}
