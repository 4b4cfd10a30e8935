//! What goes wrong with the network and the machines.

use std::ops::RangeInclusive;
use std::time::Duration;

use bunchwire::testkit::{Conditions, Direction};
use bunchwire::{ClientState, EndReason};

use super::clients::Act;
use super::plan::CONNECTION_TIMEOUT;
use super::{Match, Move, can};
use crate::Checked;
use crate::dice::Dice;

pub const MOVES: &[Move<Act>] = &[
    can("fault: loss", 12, |it, at| {
        it.spoil(at, |to, dice| to.loss = dice.one_of([0.05, 0.15, 0.3]))
    }),
    can("fault: duplication", 6, |it, at| {
        it.spoil(at, |to, dice| to.duplication = dice.one_of([0.1, 0.5]))
    }),
    can("fault: delay", 6, |it, at| it.spoil(at, |to, dice| to.lag = dice.millis(10..=200))),
    can("fault: reordering", 8, |it, at| {
        it.spoil(at, |to, dice| to.jitter = dice.millis(40..=300))
    }),
    can("fault: narrow link", 2, |it, at| {
        it.spoil(at, |to, dice| {
            (to.bandwidth, to.buffer) = (Some(dice.one_of([6000, 20_000])), dice.millis(200..=1000))
        })
    }),
    can("fault: loss in runs", 3, |it, at| it.spoil(at, |to, _| to.burst = 2.0)),
    can("fault: none for a while", 8, |it, at| it.spoil(at, |to, _| *to = Conditions::CLEAN)),
    can("fault: burst", 30, |it, at| it.cut(at, 30..=300)),
    can("fault: outage", 3, |it, at| it.cut(at, 500..=2500)),
    can("fault: outage past the timeout", 1, |it, at| it.cut(at, 4000..=5000)),
    can("fault: new address", 3, rebind),
    can("fault: client stall", 4, stall_client),
    can("fault: server stall", 3, stall_server),
    can("fault: server restart", 1, |it, _| Some(it.restart_server())),
    can("fault: server killed and restored", 3, |it, _| Some(Ok(it.doom_server()))),
    can("handover", 3, |it, _| Some(it.hand_over())),
];

const DIRECTIONS: [Direction; 2] = [Direction::ToServer, Direction::ToClient];

/// One client's link.
#[derive(Default)]
pub struct Link {
    /// For each of the directions.
    conditions: [Conditions; 2],
    cut_until: [Duration; 2],
    /// Grows while little gets through, and shrinks otherwise. Enough of it explains a timeout.
    strain: Duration,
    pub has_moved: bool,
}

impl Link {
    pub fn random(dice: &mut Dice) -> Self {
        let (loss, delay) = (dice.one_of([0.0, 0.1, 0.2]), dice.millis(0..=60));
        Self {
            conditions: [Conditions::CLEAN.with_loss(loss).with_lag(delay); 2],
            ..Self::default()
        }
    }
}

impl Match<'_> {
    pub(super) fn play_faults(&mut self) -> Checked {
        let now = self.bed.now();
        for at in 0..self.machines.len() {
            if self.dice.chance(0.06) {
                let chosen = self.plan.faults.choose(MOVES, &mut self.dice);
                self.make(chosen, at)?;
            }
        }
        self.bed.is_server_paused = now < self.server_wakes;
        for machine in &mut self.machines {
            machine.wakes.take_if(|wakes| now >= *wakes);
            self.bed.set_paused(machine.peer, machine.is_stalled());
            let (mut is_silent, link) =
                (machine.is_stalled() || self.bed.is_server_paused, &mut machine.link);
            for (at, direction) in DIRECTIONS.into_iter().enumerate() {
                let is_cut = now < link.cut_until[at];
                let conditions = if is_cut { Conditions::OUTAGE } else { link.conditions[at] };
                self.bed.network.set_one_way(machine.peer, direction, conditions);
                is_silent |= is_cut;
            }
            // Until the server has the new address nothing arrives, and loss can draw that out.
            let addr = self.bed.addr(machine.peer);
            is_silent |= link.has_moved
                && link.conditions.iter().any(|it| it.loss > 0.0)
                && self.bed.server.connections().all(|it| it.addr != addr);
            let tick = self.bed.tick;
            link.strain =
                if is_silent { link.strain + tick } else { link.strain.saturating_sub(tick / 2) };
            if link.strain >= CONNECTION_TIMEOUT / 3 {
                for session in [machine.session].into_iter().chain(machine.next_session) {
                    self.checker.sessions[session].excuse(EndReason::Timeout);
                }
            }
        }
        Ok(())
    }

    pub(super) fn heal(&mut self) {
        self.bed.network.heal();
        self.bed.is_server_paused = false;
        for machine in &mut self.machines {
            machine.wakes = None;
            self.bed.set_paused(machine.peer, false);
        }
    }

    /// One direction, or both.
    fn directions(&mut self) -> RangeInclusive<usize> {
        let (first, last) = self.dice.one_of([(0, 0), (1, 1), (0, 1)]);
        first..=last
    }

    fn spoil(&mut self, at: usize, spoil: fn(&mut Conditions, &mut Dice)) -> Option<Checked<bool>> {
        for direction in self.directions() {
            spoil(&mut self.machines[at].link.conditions[direction], &mut self.dice);
        }
        Some(Ok(true))
    }

    fn cut(&mut self, at: usize, millis: RangeInclusive<u64>) -> Option<Checked<bool>> {
        let end = self.bed.now() + self.dice.millis(millis);
        for direction in self.directions() {
            let until = &mut self.machines[at].link.cut_until[direction];
            *until = end.max(*until);
        }
        Some(Ok(true))
    }
}

fn rebind(it: &mut Match<'_>, at: usize) -> Option<Checked<bool>> {
    let machine = &mut it.machines[at];
    // Proving a new address takes round trips, and a handshake cannot move at all.
    machine.link.strain += Duration::from_secs(1);
    machine.link.has_moved = true;
    if it.bed[machine.peer].state() != ClientState::Joined {
        it.checker.sessions[machine.session].excuse(EndReason::Timeout);
    }
    it.bed.rebind(machine.peer);
    Some(Ok(true))
}

fn stall_client(it: &mut Match<'_>, at: usize) -> Option<Checked<bool>> {
    it.machines[at].wakes = Some(it.bed.now() + stall(&mut it.dice));
    Some(Ok(true))
}

fn stall_server(it: &mut Match<'_>, _: usize) -> Option<Checked<bool>> {
    it.server_wakes = it.bed.now() + stall(&mut it.dice);
    Some(Ok(true))
}

fn stall(dice: &mut Dice) -> Duration {
    if dice.chance(0.05) { dice.millis(1000..=5000) } else { dice.millis(50..=600) }
}
