//! The server's half of prediction, for any classes: whose inputs move what, and when.

use std::collections::BTreeMap;
use std::time::Duration;

use super::action::refusal;
use super::keyframes::Keyframes;
use super::latitude::awaits_writes;
use super::pawn::BURST;
use super::queue::{InputQueue, Queued};
use super::scene::{Member, Scene};
use super::sight::Witness;
use super::state::Source;
use super::step::Moment;
use super::{Classes, InputNumber, PawnAction, Sight, Simulation, State, Step, inputs};
use crate::session::RefusedInputs;
use crate::{ActorId, Call, PlayerId, Server, ServerEvent};

/// The share of a turn that is due at the start. Ticks at the step rate or a small multiple of it
/// then fall well between two turns, and jitter cannot make one tick take none and the next two.
const PHASE: f64 = 0.375;
/// The longest that an action waits for the writes before it. That covers their buffer, or a repeat or two.
const WRITES_WAIT: Duration = Duration::from_millis(200);

pub(super) struct Seats {
    classes: Classes,
    seats: BTreeMap<PlayerId, Seat>,
    last_time: Option<Duration>,
    due: f64,
}

/// One player's pawn and inputs.
struct Seat {
    /// With the number of its last input, which is needed after it is gone.
    pawn: Option<(ActorId, InputNumber)>,
    queue: InputQueue,
    /// What the player has yet to be told.
    refusals: Vec<RefusedInputs>,
}

/// One pawn's part of a turn.
struct Turn<'a, S: Simulation> {
    scene: &'a mut Scene,
    index: usize,
    tick: u64,
    simulation: &'a mut S,
    actions: &'a mut Vec<PawnAction<S::Action>>,
}

impl Seats {
    pub fn new(classes: Classes) -> Self {
        Self { classes, seats: BTreeMap::new(), last_time: None, due: PHASE }
    }

    pub fn classes(&self) -> &Classes {
        &self.classes
    }

    pub fn on_event(&mut self, server: &Server, event: &ServerEvent) {
        match event {
            // A new connection numbers its inputs on from the last one that was applied.
            ServerEvent::Joined { player, .. } | ServerEvent::Left { player, .. } => {
                self.seat(*player).queue.clear();
            }
            ServerEvent::Restored { .. } => server.players().for_each(|it| _ = self.seat(it.id)),
            ServerEvent::Rpc { player, call } => _ = self.on_call(server, *player, call),
            _ => {}
        }
    }

    fn on_call(&mut self, server: &Server, player: PlayerId, call: &Call) -> Option<()> {
        let is_inputs = inputs::index_in(server.class_of(call.actor())?) == Some(call.rpc_index());
        let (source, actor) = (Source::Server(server), call.actor());
        let class = (is_inputs && server.pawn(player)? == actor)
            .then(|| self.classes.of(source, actor).cloned())??;
        let (pawn, words) = (class.pawn()?, call.words());
        let (first, steps) =
            inputs::unpack(call.rpc(), &words, (server.tick_number(), pawn.idle()))?;
        let seat = self.seat(player);
        let applied = match seat.pawn {
            Some((known, applied)) if known == actor => applied,
            _ => pawn.last_input(&mut State::load(&class, source, actor)?),
        };
        seat.follow(Some((actor, applied)));
        seat.queue.extend(server.now(), applied, first, steps);
        Some(())
    }

    fn seat(&mut self, player: PlayerId) -> &mut Seat {
        let (burst, period) =
            (self.classes.steps_in(BURST).ceil() as usize, self.classes.rate() as usize);
        let new =
            || Seat { pawn: None, queue: InputQueue::new(burst, period), refusals: Vec::new() };
        self.seats.entry(player).or_insert_with(new)
    }

    /// The pawns of the players that it knows.
    pub fn pawns(&self, server: &Server) -> Vec<ActorId> {
        self.seats.keys().filter_map(|&player| server.pawn(player)).collect()
    }

    /// Takes the turns that are due, in a scene of those `actors` that are of its classes. A pawn
    /// without a player takes the input that `unmanned` has for it, or none. `frames` tell which writes
    /// an action has to wait for.
    pub fn apply<S: Simulation>(
        &mut self,
        server: &mut Server,
        (actors, unmanned): (Vec<ActorId>, &BTreeMap<ActorId, Vec<u64>>),
        frames: &Keyframes,
        simulation: &mut S,
    ) -> Vec<PawnAction<S::Action>> {
        let turns = self.take_turns(server.now());
        let (source, tick, mut actions) =
            (Source::Server(server), server.tick_number(), Vec::new());
        let load = |actor| Some(Member::new(source, actor, self.classes.load(source, actor)?));
        let mut scene = Scene::from_iter(actors.into_iter().filter_map(load));

        self.seats.retain(|&player, _| server.controller(player).is_some());
        let mut seated = BTreeMap::new();
        for (&player, seat) in &mut self.seats {
            let index = server.pawn(player).and_then(|pawn| scene.index_of(pawn));
            seat.follow(
                index.map(|index| (scene.members()[index].actor(), scene.last_input(index))),
            );
            seated.extend(index.map(|index| (index, (player, seat))));
        }
        for _ in 0..turns {
            for index in 0..scene.members().len() {
                let member = &scene.members()[index];
                let class = member.state().state_class().clone();
                let Some(idle) = class.pawn().map(|it| it.idle()) else { continue };
                let given = unmanned.get(&member.actor());
                let mut turn =
                    Turn { scene: &mut scene, index, tick, simulation, actions: &mut actions };
                match (seated.get_mut(&index), given) {
                    (Some((player, seat)), _) => seat.take(turn, (server, *player), frames, idle),
                    (None, Some(input)) => turn.coast(input),
                    (None, None) if turn.would_move(idle) => turn.coast(idle),
                    (None, None) => {}
                }
            }
            scene
                .step(|scene| Step::world_in(scene, Moment { tick, is_replay: false }, simulation));
        }
        scene.store(server);
        for (&player, seat) in &mut self.seats {
            seat.refusals.drain(..).for_each(|it| server.refuse_inputs(player, it));
        }
        actions
    }

    fn take_turns(&mut self, now: Duration) -> usize {
        let elapsed = now.saturating_sub(self.last_time.replace(now).unwrap_or(now));
        self.due += self.classes.steps_in(elapsed);
        // After a long stall the world goes on from where it was.
        let turns = self.due.min(self.classes.steps_in(2 * BURST).ceil()) as usize;
        self.due = self.due.fract();
        turns
    }
}

impl Seat {
    /// Notes the player's pawn now. Inputs that were meant for another are dropped.
    fn follow(&mut self, pawn: Option<(ActorId, InputNumber)>) {
        if let Some((old, last)) = std::mem::replace(&mut self.pawn, pawn)
            && pawn.is_none_or(|(new, _)| new != old)
        {
            self.queue.clear();
            self.refusals.push(refusal(old, last.plus(1), None));
        }
    }

    fn take<S: Simulation>(
        &mut self,
        mut turn: Turn<'_, S>,
        (server, player): (&Server, PlayerId),
        frames: &Keyframes,
        idle: &[u64],
    ) {
        let Some((pawn, last)) = &mut self.pawn else { return };
        let mut has_input = false;
        let predicts_pawns = turn.simulation.predicts_pawns();
        let witness = || Witness::new(server, player, predicts_pawns);
        // Writes have a buffer of their own, so an action can overtake those that its player has seen.
        let is_early = |it: &Queued| {
            let mut sightings = it.step.action.iter().flatten();
            server.now() < it.arrived + WRITES_WAIT
                && sightings.any(|it| awaits_writes(frames, server, it, witness))
        };
        for Queued { number, step, .. } in self.queue.turn(is_early) {
            if let Some(dropped @ 1..) = number.since(last.plus(1)) {
                self.refusals.push(refusal(*pawn, last.plus(1), Some(dropped)));
            }
            (*last, has_input) = (number, true);
            let predictor = step.action.is_some().then_some(player);
            match turn.step(&step.input, Some(number)) {
                Some(what) => {
                    let sight = Sight::told(step.view, step.action.unwrap_or_default(), witness);
                    turn.actions
                        .push(PawnAction::new(*pawn, number, sight, what).predicted_by(predictor));
                }
                None => self.refusals.extend(predictor.map(|_| refusal(*pawn, number, Some(1)))),
            }
        }
        if has_input {
            return;
        }
        if !turn.would_move(idle) {
            self.queue.rest();
        } else if !self.queue.wait() {
            turn.coast(idle);
        }
    }
}

impl<S: Simulation> Turn<'_, S> {
    fn step(&mut self, input: &[u64], number: Option<InputNumber>) -> Option<S::Action> {
        let moment = Moment { tick: self.tick, is_replay: false };
        let step = |scene: &mut Scene| {
            let action = Step::pawn_in(scene, moment, (self.index, input), self.simulation);
            number.into_iter().for_each(|number| scene.set_last_input(self.index, number));
            action
        };
        self.scene.step(step).0
    }

    /// A step with an input that no client has sent.
    fn coast(&mut self, input: &[u64]) {
        if let Some(what) = self.step(input, None) {
            let (pawn, number) =
                (self.scene.members()[self.index].actor(), self.scene.last_input(self.index));
            self.actions.push(PawnAction::new(pawn, number, Sight::at(self.tick as f64), what));
        }
    }

    fn would_move(&mut self, input: &[u64]) -> bool {
        let moment = Moment { tick: self.tick, is_replay: true };
        let step =
            |scene: &mut Scene| Step::pawn_in(scene, moment, (self.index, input), self.simulation);
        let (action, has_changed) = self.scene.try_step(step);
        action.is_some() || has_changed
    }
}
