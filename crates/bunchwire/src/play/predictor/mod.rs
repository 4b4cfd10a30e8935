//! The client's half of prediction, for any classes.

mod choice;
mod rollback;
mod run;
mod smoothing;

use std::sync::Arc;

use self::run::{Frame, Run};
use super::action::PredictedActions;
use super::sight::Aim;
use super::state::Source;
use super::{Classes, Overruled, PawnAction, Simulation, State, Timeline};
use crate::{ActorId, Client, ConnectionId, Role};

/// Follows one local player from pawn to pawn, and from connection to connection.
pub(super) struct Predictor {
    classes: Classes,
    player: usize,
    /// What the player is doing, by the name of the pawn's class.
    inputs: Vec<(String, Vec<u64>)>,
    aim: Option<Aim>,
    connection: Option<ConnectionId>,
    run: Option<Run>,
    actions: PredictedActions,
    overruled: Vec<Overruled>,
    corrections: u64,
}

impl Predictor {
    pub fn new(classes: Classes, player: usize) -> Self {
        let (inputs, actions, overruled) = Default::default();
        Self {
            classes,
            player,
            inputs,
            aim: None,
            connection: None,
            run: None,
            actions,
            overruled,
            corrections: 0,
        }
    }

    pub fn classes(&self) -> &Classes {
        &self.classes
    }

    /// `words` must be an input of that class.
    pub fn set_input(&mut self, class: &str, words: Vec<u64>) {
        match self.inputs.iter_mut().find(|(name, _)| name == class) {
            Some((_, old)) => *old = words,
            None => self.inputs.push((class.into(), words)),
        }
    }

    pub fn set_aim(&mut self, aim: Aim) {
        self.aim = Some(aim);
    }

    pub fn update<S: Simulation>(
        &mut self,
        client: &mut Client,
        timeline: &Timeline,
        simulation: &mut S,
    ) -> Vec<PawnAction<S::Action>> {
        let connection = client.connection().map(|it| it.id);
        if std::mem::replace(&mut self.connection, connection) != connection {
            (self.run, self.actions) = Default::default();
        }
        let actions = self.predict(client, timeline, simulation).unwrap_or_default();
        actions.iter().for_each(|it| self.actions.note(client.now(), it.pawn, it.input));
        self.overruled = self
            .actions
            .take_overruled(client, self.run.as_ref().map(|it| (it.pawn(), it.confirmed())));
        actions
    }

    fn predict<S: Simulation>(
        &mut self,
        client: &mut Client,
        timeline: &Timeline,
        simulation: &mut S,
    ) -> Option<Vec<PawnAction<S::Action>>> {
        let (last, pawn) = (self.run.take(), self.find_pawn(client)?);
        let class = self.classes.of(Source::Client(client), pawn)?;
        let given = self.inputs.iter().find(|(name, _)| *name == class.description().name);
        let input = given.map_or(class.pawn()?.idle(), |(_, words)| words);
        let frame =
            Frame { classes: &self.classes, timeline, class: class.pawn()?, input, aim: self.aim };

        let is_same = |state: &State| Arc::ptr_eq(state.state_class(), class);
        let run = last
            .filter(|run| run.predicted(pawn).is_some_and(is_same) && run.pawn() == pawn)
            .unwrap_or_else(|| Run::new(client, (pawn, class), frame));
        let run = self.run.insert(run);
        self.corrections += u64::from(run.reconcile(client, frame, simulation));
        Some(run.advance(client, frame, simulation))
    }

    fn find_pawn(&self, client: &Client) -> Option<ActorId> {
        let pawn = client.get(client.players().get(self.player)?.controller)?.pawn?;
        let is_ours = client.contains(pawn) && client.role(pawn) == Some(Role::Autonomous);
        Some(client.locate(pawn).filter(|_| is_ours)?.0)
    }

    pub fn pawn(&self) -> Option<ActorId> {
        self.run.as_ref().map(Run::pawn)
    }

    /// A predicted actor after the newest input.
    pub fn predicted(&self, actor: ActorId) -> Option<&State> {
        self.run.as_ref()?.predicted(actor)
    }

    /// The same as it is drawn.
    pub fn shown(&self, actor: ActorId) -> Option<&State> {
        self.run.as_ref()?.smoothing().get(actor)
    }

    pub fn all_shown(&self) -> impl Iterator<Item = (ActorId, &State)> {
        self.run.iter().flat_map(|run| run.smoothing().iter())
    }

    pub fn overruled(&self) -> &[Overruled] {
        &self.overruled
    }

    pub fn corrections(&self) -> u64 {
        self.corrections
    }
}
