//! What both ends of prediction share: the pawn, its inputs on the wire, and one exact step.

use std::marker::PhantomData;
use std::time::Duration;

use super::Blend;
use crate::schema::{Has, Hints, Kind, RpcInfo, Target, take};
use crate::{Actor, Handle, Net, Rpc, limits};

/// How much time a pawn may catch up on at once, after its inputs or its client's frames were late.
pub(super) const BURST: Duration = Duration::from_millis(250);
/// Parts of a tick in a view on the wire.
const VIEW_PARTS: f64 = 16.0;

/// An actor that its player's client predicts. The [module](super) has an example.
pub trait Pawn: Blend + Has<Inputs<Self::Input>> {
    /// What the player does during one step, of a fixed size. The default is hands off the controls.
    /// A cheat can send any value that the type's ranges allow.
    type Input: Net + Clone + Default + PartialEq + 'static;

    /// Steps a second. Motion is most even, and rewinding most exact, when this is the tick rate.
    const RATE: u32 = 30;

    /// The time in which a correction is drawn two thirds of the way.
    const SMOOTHING: Duration = Duration::from_millis(100);

    /// The property in which the server notes the last input that it has applied. As a part of the
    /// pawn, that always arrives with the state that the input led to. Make it `owner_only`.
    fn last_input(&mut self) -> &mut InputNumber;
}

/// Names one of a pawn's inputs, on both ends. It wraps after 65,536.
#[derive(Net, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct InputNumber(u16);

impl InputNumber {
    pub(super) fn plus(self, count: usize) -> Self {
        Self(self.0.wrapping_add(count as u16))
    }

    /// How many inputs this comes after `other`, unless it comes before.
    pub(super) fn since(self, other: Self) -> Option<usize> {
        usize::try_from(self.0.wrapping_sub(other.0).cast_signed()).ok()
    }
}

/// Something that a step has asked of the world, such as a shot.
#[derive(Debug)]
#[non_exhaustive]
pub struct Action<T, A> {
    /// Whose step it was.
    pub pawn: Handle<T>,
    /// The step's input, which is how a [predicted spawn](super::Spawns) finds its actor.
    pub input: InputNumber,
    /// The moment at which the player saw the others, for [`History::at`](super::History::at).
    pub view: f64,
    /// What the step function returned.
    pub what: A,
}

/// The call that carries a [`Pawn`]'s inputs. List it on the class: `#[net(rpcs(Inputs<Stick>))]`.
///
/// Each one holds all inputs that the server has not yet applied, so a lost one needs no repair.
#[derive(Net, Debug)]
pub struct Inputs<I> {
    pub(super) first: InputNumber,
    #[net(max_len = limits::PENDING_INPUTS)]
    steps: Vec<SentInput<I>>,
}

#[derive(Net, Debug)]
struct SentInput<I> {
    /// The low bits of the view.
    view: u16,
    /// `None` repeats the one before.
    input: Option<I>,
}

impl<I: Clone + Default + PartialEq> Inputs<I> {
    pub(super) fn new<'a>(first: InputNumber, steps: impl Iterator<Item = (f64, &'a I)>) -> Self
    where
        I: 'a,
    {
        let mut before = None;
        let steps = steps.map(|(view, input)| SentInput {
            view: (view * VIEW_PARTS).round() as u64 as u16,
            input: (before.replace(input) != Some(input)).then(|| input.clone()),
        });
        Self { first, steps: steps.collect() }
    }

    /// Each input with its view, which is read as the latest such moment up to `tick`.
    pub(super) fn unpack(self, tick: u64) -> impl Iterator<Item = (f64, I)> {
        let (now, mut input) = (tick * VIEW_PARTS as u64, I::default());
        self.steps.into_iter().map(move |entry| {
            let age = (now as u16).wrapping_sub(entry.view);
            entry.input.into_iter().for_each(|new| input = new);
            (now.saturating_sub(age.into()) as f64 / VIEW_PARTS, input.clone())
        })
    }
}

impl<I: Net + 'static> Rpc for Inputs<I> {
    fn info() -> RpcInfo {
        RpcInfo {
            name: "Inputs".into(),
            args: Self::kind(&Hints::NONE),
            target: Target::Server,
            reliable: false,
            validate: None,
            type_id: Some(std::any::TypeId::of::<Self>()),
        }
    }

    fn write_args(&self, args: &Kind, out: &mut Vec<u64>) {
        self.write(args, out);
    }

    fn read_args(args: &Kind, mut words: &[u64]) -> Self {
        Self::read(args, &mut words)
    }
}

/// Steps a pawn from and to values that the wire carries exactly. Otherwise the server would go on
/// from digits that the client never got, and corrections would never stop.
#[derive(Debug)]
pub(super) struct Stepper<T> {
    properties: Vec<Kind>,
    /// Those that arrive together with the number of the last input.
    fixed: Vec<usize>,
    input: Kind,
    class: PhantomData<fn(T)>,
}

impl<T: Pawn> Stepper<T> {
    pub fn new() -> Self {
        let properties: Vec<_> = T::class().properties.into_iter().map(|it| it.kind).collect();
        let fixed = (0..properties.len()).filter(|&it| properties[it].fixed_words().is_some());
        let (name, input) = (<T as Actor>::CLASS_NAME, T::Input::kind(&Hints::NONE));
        assert!(input.fixed_words().is_some(), "the input of {name} holds text, a list or a map");
        assert!(T::RATE > 0, "the RATE of {name} is zero");
        Self { fixed: fixed.collect(), properties, input, class: PhantomData }
    }

    /// Two states are the same to a client exactly when these are.
    pub fn words(&self, pawn: &T) -> Vec<u64> {
        let mut words = Vec::new();
        for (index, kind) in self.properties.iter().enumerate() {
            pawn.write_property(index, kind, &mut words);
        }
        words
    }

    /// The properties in which the words of two states differ, as bits.
    pub fn differences(&self, mut a: &[u64], mut b: &[u64]) -> u64 {
        let differ = self.properties.iter().map(|kind| take(kind, &mut a) != take(kind, &mut b));
        differ.enumerate().fold(0, |mask, (index, differs)| mask | u64::from(differs) << index)
    }

    /// Runs one step of the game's.
    pub fn step<A>(&self, pawn: &mut T, step: impl FnOnce(&mut T) -> A) -> A {
        self.round(pawn);
        let outcome = step(pawn);
        self.round(pawn);
        outcome
    }

    /// The pawn after a step with no input, and the step's action, unless it is at rest.
    pub fn coast<A>(
        &self,
        pawn: &T,
        step: &mut impl FnMut(&mut T, &T::Input) -> Option<A>,
    ) -> Option<(T, Option<A>)> {
        let mut next = pawn.clone();
        let action = self.step(&mut next, |pawn| step(pawn, &self.idle_input()));
        (action.is_some() || self.words(&next) != self.words(pawn)).then_some((next, action))
    }

    /// The default input, as the server would get it.
    pub fn idle_input(&self) -> T::Input {
        let mut words = Vec::new();
        T::Input::default().write(&self.input, &mut words);
        T::Input::read(&self.input, &mut words.as_slice())
    }

    fn round(&self, pawn: &mut T) {
        let mut words = Vec::new();
        for &index in &self.fixed {
            words.clear();
            pawn.write_property(index, &self.properties[index], &mut words);
            pawn.read_property(index, &self.properties[index], &words);
        }
    }
}

/// How many of a pawn's steps `time` holds.
pub(super) fn steps_in<T: Pawn>(time: Duration) -> f64 {
    time.as_secs_f64() * f64::from(T::RATE)
}
