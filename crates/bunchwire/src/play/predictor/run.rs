//! The prediction of one pawn, and of the actors around it, on one connection.

use std::sync::Arc;
use std::time::Duration;

use super::choice;
use super::rollback::Rollback;
use super::smoothing::{Progress, Smoothing};
use crate::play::inputs::{self, SentStep};
use crate::play::latch::Latch;
use crate::play::pawn::{BURST, PawnClass};
use crate::play::places::Canvas;
use crate::play::scene::{Member, Scene};
use crate::play::sight::Aim;
use crate::play::state::{Carrier, StateClass};
use crate::play::{Classes, InputNumber, PawnAction, Sight, Simulation, State, Timeline};
use crate::{ActorId, Client, limits};

/// A pawn that is this far ahead of the server waits for it.
const LONGEST_LEAD: Duration = Duration::from_secs(2);
/// The share of a step that counts as all of it, so that frames at just the step rate take one each.
const WHOLE_STEP: f64 = 0.999;

/// What a frame gives a run.
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    pub classes: &'a Classes,
    pub timeline: &'a Timeline,
    pub class: &'a PawnClass,
    pub input: &'a [u64],
    pub aim: Option<Aim>,
}

pub(super) struct Run {
    pawn: ActorId,
    rollback: Rollback,
    latch: Latch,
    smoothing: Smoothing,
    /// The pawn's properties that it predicts: its place, and any that a step has changed.
    stepped: u64,
    /// Steps that time has made due. What is left after a frame is the progress of the last one.
    due: f64,
    now: Duration,
    sent: Duration,
}

impl Run {
    pub fn new(
        client: &Client,
        (pawn, class): (ActorId, &Arc<StateClass>),
        frame: Frame<'_>,
    ) -> Self {
        Self {
            pawn,
            rollback: Rollback::new(
                pawn,
                choice::snapshot(client, frame.classes, (pawn, &[]), 1.0).scene,
            ),
            latch: Latch::new(frame.class.input_kind(), frame.class.idle()),
            smoothing: Smoothing::default(),
            stepped: class.placing(),
            due: 1.0,
            now: client.now(),
            sent: client.now(),
        }
    }

    pub fn pawn(&self) -> ActorId {
        self.pawn
    }

    pub fn confirmed(&self) -> InputNumber {
        self.rollback.confirmed()
    }

    pub fn predicted(&self, actor: ActorId) -> Option<&State> {
        self.rollback.scene().member(actor).map(Member::state)
    }

    pub fn smoothing(&self) -> &Smoothing {
        &self.smoothing
    }

    /// Takes in what the server has sent, and says whether the pawn was predicted wrongly.
    pub fn reconcile(
        &mut self,
        client: &Client,
        frame: Frame<'_>,
        simulation: &mut impl Simulation,
    ) -> bool {
        let Frame { classes, timeline, .. } = frame;
        let ticks_per_step = timeline.tick_rate() / f64::from(classes.rate());
        self.rollback.set_clock(timeline.input_tick(), ticks_per_step);
        let others =
            choice::choose(client, classes, (self.pawn, self.rollback.scene()), simulation);
        let snapshot = choice::snapshot(client, classes, (self.pawn, &others), ticks_per_step);
        let Some(mistaken) = self.rollback.reconcile(snapshot, simulation) else { return false };

        let (scene, mut is_wrong) = (self.rollback.scene(), false);
        let carrier_of = |actor: &ActorId| Carrier::id(scene.member(*actor)?.carrier());
        let carriers =
            std::iter::successors(carrier_of(&self.pawn), carrier_of).take(limits::NESTING);
        for (old, new) in
            scene.members().iter().filter_map(|it| Some((mistaken.member(it.actor())?, it)))
        {
            if let changed @ 1.. = old.differences(new) {
                // The player steers by its own pawn, which therefore must not stay wrong for long.
                let longest =
                    if new.actor() == self.pawn { Duration::ZERO } else { timeline.glide_time() };
                self.smoothing.on_replay(old, new, classes.smoothing(), longest);
                let is_carrier = carriers.clone().any(|it| it == new.actor());
                is_wrong |= new.actor() == self.pawn && changed & self.stepped != 0;
                is_wrong |= is_carrier && changed & new.state().state_class().placing() != 0;
            }
        }
        is_wrong
    }

    /// Takes the steps that are due, sends them, and draws the result.
    pub fn advance<S: Simulation>(
        &mut self,
        client: &mut Client,
        frame: Frame<'_>,
        simulation: &mut S,
    ) -> Vec<PawnAction<S::Action>> {
        let (classes, newest) = (frame.classes, self.rollback.newest());
        let elapsed = client.now().saturating_sub(std::mem::replace(&mut self.now, client.now()));
        self.latch.note(frame.input);
        // A step that was not needed stays due, so the next input is taken in the frame that it comes.
        if self.due < WHOLE_STEP {
            self.due += classes.steps_in(elapsed).min(classes.steps_in(BURST).max(1.0));
        }
        let (mut actions, mut rest) = (Vec::new(), None);
        while self.due >= WHOLE_STEP {
            rest = self.rest(frame, simulation);
            if rest.is_some() {
                self.due = 1.0;
                break;
            }
            self.due -= 1.0;
            actions.extend(self.step(frame, simulation));
        }
        if self.rollback.newest() != newest
            || classes.steps_in(self.now.saturating_sub(self.sent)) >= 1.5
        {
            self.send(client);
        }

        let ahead =
            rest.unwrap_or_else(|| self.rollback.look_ahead(&self.latch.next(), simulation).0);
        let progress = Progress { elapsed, rate: classes.rate().into(), due: self.due.max(0.0) };
        self.smoothing.draw(
            self.rollback.scene(),
            &ahead,
            progress,
            &mut Canvas::new(client, frame.timeline),
        );
        actions
    }

    /// The scene, if it needs no step or may take none. While anything in it moves, idle inputs go on, since
    /// they keep it as far ahead of the server as a real one would land.
    fn rest(&self, frame: Frame<'_>, simulation: &mut impl Simulation) -> Option<Scene> {
        let most = limits::PENDING_INPUTS.min(frame.classes.steps_in(LONGEST_LEAD) as usize);
        let input = self.latch.next();
        let rests = self.rollback.pending().len() >= most
            || (input == frame.class.idle() && !self.rollback.look_ahead(&input, simulation).1);
        rests.then(|| self.rollback.scene().clone())
    }

    fn step<S: Simulation>(
        &mut self,
        frame: Frame<'_>,
        simulation: &mut S,
    ) -> Option<PawnAction<S::Action>> {
        let (input, view, pawn) = (self.latch.next(), frame.timeline.view(), self.pawn);
        let before = self.rollback.scene().member(pawn).cloned()?;
        self.latch.on_step();
        let what = self.rollback.advance(&input, simulation, |has_acted| SentStep {
            view,
            input: input[..].into(),
            action: has_acted.then(|| frame.timeline.places().sightings(pawn, frame.aim)),
        });
        let number = self.rollback.newest();
        self.stepped |= self.rollback.scene().member(pawn)?.differences(&before);
        Some(PawnAction::new(pawn, number, Sight::at(view), what?))
    }

    fn send(&mut self, client: &mut Client) {
        let call = client.class_of(self.pawn).and_then(|class| {
            let index = inputs::index_in(class).filter(|_| self.rollback.pending().len() > 0)?;
            Some((
                index,
                inputs::pack(
                    &class.rpcs[index],
                    self.confirmed().plus(1),
                    self.rollback.pending(),
                )?,
            ))
        });
        if let Some((index, args)) = call {
            // A call that cannot go now is as good as lost, and the next one repeats it.
            _ = client.call_words(self.pawn, index, args);
            self.sent = self.now;
        }
    }
}
