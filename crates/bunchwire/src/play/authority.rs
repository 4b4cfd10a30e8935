//! The server's half of prediction.

use std::collections::BTreeMap;
use std::time::Duration;

use super::pawn::{BURST, Stepper, steps_in};
use super::queue::InputQueue;
use super::{Action, Inputs, Pawn};
use crate::{Handle, PlayerId, Server, ServerEvent};

/// The share of a turn that is due at the start. Ticks at the step rate or a small multiple of it
/// then fall well between two turns, and jitter cannot make one tick take none and the next two.
const PHASE: f64 = 0.375;

/// Moves the players' pawns of one class by the inputs that their [`Prediction`](super::Prediction)s send.
///
/// Each input is applied once and in order. A pawn takes [`Pawn::RATE`] steps a second of the server's
/// clock, however many inputs come. Without any, it soon goes on with the default input.
/// The [module](super) has an example.
pub struct Authority<T: Pawn> {
    stepper: Stepper<T>,
    seats: BTreeMap<PlayerId, DrivenPawn<T>>,
    last_time: Option<Duration>,
    due: f64,
}

struct DrivenPawn<T: Pawn> {
    pawn: Option<Handle<T>>,
    queue: InputQueue<T::Input>,
}

impl<T: Pawn> DrivenPawn<T> {
    /// The player's pawn now. Inputs that were meant for another are dropped.
    fn follow(&mut self, server: &Server, player: PlayerId) -> Option<Handle<T>> {
        let pawn = server.pawn(player).and_then(|pawn| server.handle(pawn));
        if std::mem::replace(&mut self.pawn, pawn) != pawn {
            self.queue.clear();
        }
        pawn
    }
}

impl<T: Pawn> Default for Authority<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Pawn> Authority<T> {
    /// One that knows no player. Panics if the pawn's input has no fixed size.
    pub fn new() -> Self {
        Self { stepper: Stepper::new(), seats: BTreeMap::new(), last_time: None, due: PHASE }
    }

    /// Notes players and their inputs. Give it every event.
    pub fn on_event(&mut self, server: &Server, event: &ServerEvent) {
        match event {
            // A new connection numbers its inputs on from the last one that was applied.
            ServerEvent::Joined { player, .. } | ServerEvent::Left { player, .. } => {
                self.seat(*player).queue.clear();
            }
            ServerEvent::Restored { .. } => server.players().for_each(|it| _ = self.seat(it.id)),
            ServerEvent::Rpc { player, call } => {
                let Some(inputs) = call.get::<Inputs<T::Input>>() else { return };
                let seat = self.seat(*player);
                if let Some(pawn) = seat.follow(server, *player).filter(|&it| it == call.actor()) {
                    let applied = *server[pawn].clone().last_input();
                    seat.queue.extend(applied, inputs.first, inputs.unpack(server.tick_number()));
                }
            }
            _ => {}
        }
    }

    fn seat(&mut self, player: PlayerId) -> &mut DrivenPawn<T> {
        let burst = steps_in::<T>(BURST).ceil() as usize;
        let new = || DrivenPawn { pawn: None, queue: InputQueue::new(burst, T::RATE as usize) };
        self.seats.entry(player).or_insert_with(new)
    }

    /// Takes the steps that are due, and returns their actions. Call it once a tick, after the events.
    ///
    /// `step` must be the one that clients run, and change only the pawn: it also runs to see whether
    /// a pawn is at rest. Before and after it, the pawn's fixed-size properties are rounded as on the wire.
    pub fn apply<A>(
        &mut self,
        server: &mut Server,
        mut step: impl FnMut(&mut T, &T::Input) -> Option<A>,
    ) -> Vec<Action<T, A>> {
        let now = server.now();
        let elapsed = now.saturating_sub(self.last_time.replace(now).unwrap_or(now));
        self.due += steps_in::<T>(elapsed);
        // After a long stall the world goes on from where it was.
        let turns = self.due.min(steps_in::<T>(2 * BURST).ceil()) as usize;
        self.due = self.due.fract();

        let mut actions = Vec::new();
        self.seats.retain(|&player, _| server.controller(player).is_some());
        for (&player, seat) in &mut self.seats {
            let Some(pawn) = seat.follow(server, player) else { continue };
            for _ in 0..turns {
                let mut has_input = false;
                for queued in seat.queue.turn() {
                    let (state, input, view) = (&mut server[pawn], queued.number, queued.view);
                    let action = self.stepper.step(state, |state| step(state, &queued.input));
                    (*state.last_input(), has_input) = (input, true);
                    actions.extend(action.map(|what| Action { pawn, input, view, what }));
                }
                if has_input {
                    continue;
                }
                match self.stepper.coast(&server[pawn], &mut step) {
                    None => seat.queue.rest(),
                    Some(_) if seat.queue.wait() => {}
                    Some((mut state, action)) => {
                        let (input, view) = (*state.last_input(), server.tick_number() as f64);
                        actions.extend(action.map(|what| Action { pawn, input, view, what }));
                        server[pawn] = state;
                    }
                }
            }
        }
        actions
    }
}
