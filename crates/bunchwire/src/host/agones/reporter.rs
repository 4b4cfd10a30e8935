//! Telling the sidecar of readiness, health, players and the end. Whatever fails is tried again.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::json;

use super::sidecar::Sidecar;
use super::{Farewell, INTERVAL, Notes};
use crate::ServerEvent;

/// How long the end of the process waits for a sidecar that is away.
const FAREWELL_PATIENCE: Duration = Duration::from_secs(5);
/// Rounds that fail before the game is warned. A sidecar often starts a little late.
const QUIET_FAILURES: u32 = 4;
/// The greatest capacity that Agones allows a list.
const LIST_CAPACITY: u32 = 1000;

pub(super) struct Reporter {
    sidecar: Sidecar,
    notes: Arc<Notes>,
    events: SyncSender<ServerEvent>,
    capacity: u32,
    is_ready: bool,
    /// The count of ticks in the last round.
    ticks: u64,
    /// What the sidecar's list holds, if that is known.
    listed: Option<BTreeSet<String>>,
    health: Failures,
    list: Failures,
}

/// A run of rounds in which one report did not arrive. The game is warned once of each run.
struct Failures {
    rounds: u32,
    what: &'static str,
    advice: &'static str,
}

impl Failures {
    fn new(what: &'static str, advice: &'static str) -> Self {
        Self { rounds: 0, what, advice }
    }

    fn note(&mut self, outcome: &Result<(), ureq::Error>, events: &SyncSender<ServerEvent>) {
        self.rounds = if outcome.is_ok() { 0 } else { self.rounds.saturating_add(1) };
        if let (Err(error), Self { rounds: QUIET_FAILURES, what, advice }) = (outcome, self) {
            _ = events.try_send(ServerEvent::Warning(format!("{what} ({error}); {advice}")));
        }
    }
}

impl Reporter {
    pub fn new(
        sidecar: Sidecar,
        notes: Arc<Notes>,
        events: SyncSender<ServerEvent>,
        seats: u32,
    ) -> Self {
        let capacity = seats.min(LIST_CAPACITY);
        Self {
            sidecar,
            notes,
            events,
            capacity,
            is_ready: false,
            ticks: 0,
            listed: None,
            health: Failures::new("the Agones sidecar does not answer", "the match goes on"),
            list: Failures::new(
                "Agones refuses the list of players",
                "declare lists.players in the Fleet",
            ),
        }
    }

    pub fn run(mut self, ending: &Receiver<Farewell>) {
        loop {
            match ending.recv_timeout(INTERVAL) {
                Err(RecvTimeoutError::Timeout) => self.report(),
                Err(RecvTimeoutError::Disconnected) => return,
                Ok(Farewell) => return self.say_farewell(),
            }
        }
    }

    fn report(&mut self) {
        let ticks = self.notes.ticks.load(Ordering::Relaxed);
        if std::mem::replace(&mut self.ticks, ticks) == ticks {
            return;
        }
        let health = self.sidecar.post("/health").and_then(|()| self.report_ready());
        self.health.note(&health, &self.events);
        if health.is_ok() {
            let list = self.report_players();
            self.list.note(&list, &self.events);
        } else {
            // A sidecar that has restarted may have lost the last list.
            self.listed = None;
        }
    }

    fn report_ready(&mut self) -> Result<(), ureq::Error> {
        if !self.is_ready && !self.notes.is_allocated.load(Ordering::Relaxed) {
            self.sidecar.post("/ready")?;
        }
        self.is_ready = true;
        Ok(())
    }

    fn report_players(&mut self) -> Result<(), ureq::Error> {
        let players = self.notes.players.lock().unwrap_or_else(PoisonError::into_inner).clone();
        if self.listed.as_ref() != Some(&players) {
            let values: Vec<_> = players.iter().take(self.capacity as usize).collect();
            let list = json!({ "capacity": self.capacity.to_string(), "values": values });
            self.sidecar.patch("/v1beta1/lists/players", &list)?;
            self.listed = Some(players);
        }
        Ok(())
    }

    fn say_farewell(&self) {
        let started = Instant::now();
        while self.sidecar.post("/shutdown").is_err() && started.elapsed() < FAREWELL_PATIENCE {
            thread::sleep(INTERVAL);
        }
    }
}
