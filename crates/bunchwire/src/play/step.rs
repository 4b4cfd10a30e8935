//! The game's code that both ends run, and what it can see.

use std::marker::PhantomData;

use super::scene::Scene;
use super::state::StateClass;
use super::{Pawn, State};
use crate::{Actor, ActorId, Client, Handle, Net, Transform, Value};

/// How a game's world moves on by one step. Both ends run it. The [module](super) has an example.
///
/// In each step every pawn takes its input, in the order of their ids, and then the world moves. Change
/// only what the [`Step`] has: this code also runs to replay and to look ahead.
pub trait Simulation {
    /// What a pawn can ask of the world, such as a shot. Each is handed out once on each end.
    type Action;

    /// Applies one input to one pawn.
    fn step_pawn(&mut self, step: &mut Step<'_>) -> Option<Self::Action>;

    /// Moves what no input moves, such as a ball or an empty car.
    fn step_world(&mut self, _step: &mut Step<'_>) {}

    /// Whether a client predicts an actor along with its pawn. It is asked in each frame, of each actor of a
    /// predicted class, and of other pawns if they [may be predicted](Self::predicts_pawns).
    fn predicts(&mut self, _client: &Client, _candidate: &Candidate) -> bool {
        true
    }

    /// Whether clients may predict other pawns than their own, as to bump into them. Both ends must agree,
    /// since the server then has to believe a shooter who says that it drew a pawn somewhat off its path.
    fn predicts_pawns(&self) -> bool {
        false
    }
}

/// An actor that a client could predict.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Candidate {
    /// The actor.
    pub actor: ActorId,
    /// Whether its class is a pawn's.
    pub is_pawn: bool,
    /// The player's own pawn.
    pub pawn: ActorId,
    /// Between the two, as the server last sent them. It is zero if either has no place.
    pub distance: f32,
    /// Whether it was predicted in the last frame. Allow it more distance then, so that it does not flicker.
    pub is_predicted: bool,
}

/// When a step happens.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub tick: u64,
    pub is_replay: bool,
}

/// The actors of the predicted and pawn classes during one step: on the server all of them, and on a
/// client those that it [predicts](Simulation::predicts).
///
/// Before and after a step their fixed-size properties are rounded as on the wire.
pub struct Step<'a> {
    scene: &'a mut Scene,
    moment: Moment,
    pawn: Option<SteppedPawn<'a>>,
    /// The member that the game has apart from the others.
    lent: Option<usize>,
}

#[derive(Clone, Copy)]
struct SteppedPawn<'a> {
    index: usize,
    class: &'a StateClass,
    input: &'a [u64],
}

impl<'a> Step<'a> {
    /// Has `simulation` apply an input to the member at `index`.
    pub(super) fn pawn_in<S: Simulation>(
        scene: &mut Scene,
        moment: Moment,
        (index, input): (usize, &[u64]),
        simulation: &mut S,
    ) -> Option<S::Action> {
        let class = &*scene.members()[index].state().state_class().clone();
        let pawn = Some(SteppedPawn { index, class, input });
        simulation.step_pawn(&mut Step { scene, moment, pawn, lent: None })
    }

    pub(super) fn world_in(scene: &mut Scene, moment: Moment, simulation: &mut impl Simulation) {
        simulation.step_world(&mut Step { scene, moment, pawn: None, lent: None });
    }

    /// The server's tick in which it runs. On a client that is an estimate, which a late input upsets.
    pub fn tick(&self) -> u64 {
        self.moment.tick
    }

    /// Whether it has run before, or its result is thrown away. Make no sound then.
    pub fn is_replay(&self) -> bool {
        self.moment.is_replay
    }

    /// The pawn whose input it applies. There is none while the world moves.
    pub fn pawn(&self) -> Option<ActorId> {
        self.pawn.map(|it| self.scene.members()[it.index].actor())
    }

    /// That input, for any class.
    pub fn input(&self) -> Option<Value<'a>> {
        let SteppedPawn { class, input, .. } = self.pawn?;
        Some(class.pawn()?.input_value(input))
    }

    /// Runs `step` with the pawn, its input and the other actors, if the pawn is a `T`.
    pub fn with_pawn<T: Pawn, A>(
        &mut self,
        step: impl FnOnce(&mut T, &T::Input, &mut Self) -> Option<A>,
    ) -> Option<A> {
        let SteppedPawn { index, class, mut input } = self.pawn.filter(|_| self.lent.is_none())?;
        let mut pawn = self.scene.members()[index].state().get::<T>()?.clone();
        let input = T::Input::read(class.pawn()?.input_kind(), &mut input);
        self.lent = Some(index);
        let action = step(&mut pawn, &input, self);
        self.lent = None;
        *self.scene.touch(index).get_mut()? = pawn;
        action
    }

    /// An actor's value.
    pub fn get<T: Actor>(&self, actor: impl Into<ActorId>) -> Option<&T> {
        self.state(actor)?.get()
    }

    /// The same, to change it.
    pub fn get_mut<T: Actor>(&mut self, actor: impl Into<ActorId>) -> Option<&mut T> {
        self.state_mut(actor)?.get_mut()
    }

    /// Every `T`, in the order of their ids.
    pub fn iter<T: Actor>(&self) -> impl Iterator<Item = (Handle<T>, &T)> {
        self.states().filter_map(|(actor, state)| Some((Handle::new(actor), state.get()?)))
    }

    /// The same, to change them.
    pub fn iter_mut<T: Actor>(&mut self) -> impl Iterator<Item = (Handle<T>, &mut T)> {
        let lent = self.lent;
        let all =
            self.scene.touch_all(move |index, it| Some(index) != lent && it.get::<T>().is_some());
        all.filter_map(|(actor, state)| Some((Handle::new(actor), state.get_mut()?)))
    }

    /// An actor of any class.
    pub fn state(&self, actor: impl Into<ActorId>) -> Option<&State> {
        self.index_of(actor.into()).map(|index| self.scene.members()[index].state())
    }

    /// The same, to change it. Leave it of its class.
    pub fn state_mut(&mut self, actor: impl Into<ActorId>) -> Option<&mut State> {
        self.index_of(actor.into()).map(|index| self.scene.touch(index))
    }

    /// Every actor, in the order of their ids.
    pub fn states(&self) -> impl Iterator<Item = (ActorId, &State)> {
        let all = self.scene.members().iter().enumerate();
        all.filter(|&(index, _)| Some(index) != self.lent).map(|(_, it)| (it.actor(), it.state()))
    }

    /// What an actor is attached to. Only the server's game changes that, between steps.
    pub fn attached_to(&self, actor: impl Into<ActorId>) -> Option<ActorId> {
        Some(self.scene.member(actor.into())?.carrier()?.actor)
    }

    /// An actor's place in the world. Within [`Self::with_pawn`], the pawn's is that from before.
    pub fn transform(&self, actor: impl Into<ActorId>) -> Option<Transform> {
        self.scene.transform(actor.into())
    }

    fn index_of(&self, actor: ActorId) -> Option<usize> {
        self.scene.index_of(actor).filter(|&index| Some(index) != self.lent)
    }
}

/// The simulation of a game whose step changes one pawn, and nothing else.
pub(super) struct PawnAlone<T, A, F>(F, PhantomData<fn(T) -> A>);

impl<T, A, F> PawnAlone<T, A, F> {
    pub fn new(step: F) -> Self {
        Self(step, PhantomData)
    }
}

impl<T: Pawn, A, F: FnMut(&mut T, &T::Input) -> Option<A>> Simulation for PawnAlone<T, A, F> {
    type Action = A;

    fn step_pawn(&mut self, step: &mut Step<'_>) -> Option<A> {
        step.with_pawn(|pawn, input, _| (self.0)(pawn, input))
    }
}
