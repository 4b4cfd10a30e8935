//! What steps ask of the world, and how a client learns that it did not happen.

use std::collections::VecDeque;
use std::time::Duration;

use super::{InputNumber, Sight};
use crate::session::RefusedInputs;
use crate::{ActorId, Client, Handle, PlayerId, Server};

/// How long a predicted action can still be overruled. A refusal is reliable, and takes a few round trips at most.
const MEMORY: Duration = Duration::from_secs(10);

/// Something that a step has asked of the world, such as a shot.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PawnAction<A, P = ActorId> {
    /// Whose step it was.
    pub pawn: P,
    /// The step's input, which is how a [predicted spawn](super::Spawns) finds its actor.
    pub input: InputNumber,
    /// The moment at which the player saw the others.
    pub view: f64,
    /// The same in full, to rewind to.
    pub sight: Sight,
    /// What the step function returned.
    pub what: A,
    /// On the server, the pawn and its player, if that has predicted the action.
    predictor: Option<(ActorId, PlayerId)>,
}

/// The same of a pawn whose class is known.
pub type Action<T, A> = PawnAction<A, Handle<T>>;

impl<A> PawnAction<A> {
    pub(super) fn new(pawn: ActorId, input: InputNumber, sight: Sight, what: A) -> Self {
        Self { pawn, input, view: sight.view(), sight, what, predictor: None }
    }

    pub(super) fn typed<T>(self) -> Action<T, A> {
        let Self { pawn, input, view, sight, what, predictor } = self;
        PawnAction { pawn: Handle::new(pawn), input, view, sight, what, predictor }
    }

    pub(super) fn predicted_by(self, player: Option<PlayerId>) -> Self {
        Self { predictor: player.map(|player| (self.pawn, player)), ..self }
    }
}

impl<A, P> PawnAction<A, P> {
    /// On the server, tells the player who has predicted it that the game does not carry it out.
    pub fn overrule(&self, server: &mut Server) {
        if let Some((pawn, player)) = self.predictor {
            server.refuse_inputs(player, refusal(pawn, self.input, Some(1)));
        }
    }

    /// Takes out what the step returned. The rest can still be overruled.
    pub fn split(self) -> (A, PawnAction<(), P>) {
        let Self { pawn, input, view, sight, what, predictor } = self;
        (what, PawnAction { pawn, input, view, sight, what: (), predictor })
    }
}

impl<T, A> From<Action<T, A>> for PawnAction<A> {
    fn from(Action { pawn, input, view, sight, what, predictor }: Action<T, A>) -> Self {
        Self { pawn: pawn.id(), input, view, sight, what, predictor }
    }
}

/// `count` inputs from `first` on, or all of them.
pub(super) fn refusal(pawn: ActorId, first: InputNumber, count: Option<usize>) -> RefusedInputs {
    RefusedInputs { pawn: pawn.guid(), first: first.into(), count: count.map(|it| it as u16) }
}

/// An action that a client has predicted, and that did not happen: undo its effects.
///
/// The server dropped its input, or the step returned no action there, or the game
/// [overruled](PawnAction::overrule) it, or the player lost the pawn first.
///
/// When a connection ends, the client does not learn the fate of its last actions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Overruled {
    /// That of the action.
    pub pawn: ActorId,
    /// Likewise.
    pub input: InputNumber,
}

/// A client's recent actions on one connection.
#[derive(Default)]
pub(super) struct PredictedActions {
    recent: VecDeque<(Duration, Overruled)>,
    /// The server has taken the pawn that is still being predicted, and applies no input from this one on.
    lost_pawn: Option<RefusedInputs>,
}

impl PredictedActions {
    pub fn note(&mut self, now: Duration, pawn: ActorId, input: InputNumber) {
        self.recent.push_back((now, Overruled { pawn, input }));
    }

    /// Takes those that the server has refused. `predicted` is the pawn now, and its last applied input.
    pub fn take_overruled(
        &mut self,
        client: &mut Client,
        predicted: Option<(ActorId, InputNumber)>,
    ) -> Vec<Overruled> {
        while self.recent.pop_front_if(|(time, _)| *time + MEMORY < client.now()).is_some() {}
        let applied = |guid| predicted.filter(|(pawn, _)| pawn.guid() == guid).map(|(_, it)| it);
        let is_ours = |guid| {
            applied(guid).is_some() || self.recent.iter().any(|(_, it)| it.pawn.guid() == guid)
        };
        let refusals = client.take_refused_inputs(is_ours);

        let mut overruled = Vec::new();
        for refusal in self.lost_pawn.take().into_iter().chain(refusals) {
            let RefusedInputs { pawn, first, count } = refusal;
            let since_first =
                |input: InputNumber| input.since(InputNumber::from_word(first.into()));
            if let (None, Some(applied)) = (count, applied(pawn)) {
                // More actions may follow until the loss shows. Or the pawn is back, and takes them after all.
                self.lost_pawn = since_first(applied).is_none().then_some(refusal);
                continue;
            }
            self.recent.retain(|&(_, action)| {
                let is_within = |since| count.is_none_or(|count| since < count.into());
                let is_refused =
                    action.pawn.guid() == pawn && since_first(action.input).is_some_and(is_within);
                overruled.extend(is_refused.then_some(action));
                !is_refused
            });
        }
        overruled
    }
}
