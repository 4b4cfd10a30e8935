//! Telling the sidecar of readiness, health, players and the end. Whatever fails is tried again.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::json;

use super::list::{ListError, PlayerList};
use super::sidecar::{Error, Sidecar};
use super::watcher::GameServerStatus;
use super::{Farewell, INTERVAL, Notes, lock};
use crate::ServerEvent;

/// How long the end of the process waits for a sidecar that is away.
const FAREWELL_PATIENCE: Duration = Duration::from_secs(5);
/// How long a request to be ready has to show in the watch, before it counts as lost.
const READY_PATIENCE: Duration = Duration::from_secs(2);
/// Rounds that fail before the game is warned. A sidecar often starts a little late.
const QUIET_FAILURES: u32 = 4;

pub(super) struct Reporter {
    sidecar: Sidecar,
    notes: Arc<Notes>,
    events: SyncSender<ServerEvent>,
    list: PlayerList,
    readiness: Readiness,
    /// The count of ticks in the last round.
    ticks: u64,
    health_failures: Failures,
    list_failures: Failures,
}

enum Readiness {
    Unsaid,
    /// The sidecar has it only in memory.
    Queued(Instant),
    Stored,
}

/// A run of rounds in which one report did not arrive.
#[derive(Default)]
struct Failures(u32);

impl Failures {
    /// Gives the error back once in each run, when the game should be warned.
    fn note<E>(&mut self, outcome: Result<(), E>) -> Option<E> {
        self.0 = if outcome.is_ok() { 0 } else { self.0.saturating_add(1) };
        outcome.err().filter(|_| self.0 == QUIET_FAILURES)
    }
}

impl Reporter {
    pub fn new(
        sidecar: Sidecar,
        notes: Arc<Notes>,
        events: SyncSender<ServerEvent>,
        max_players: u32,
    ) -> Self {
        Self {
            sidecar,
            notes,
            events,
            list: PlayerList::new(max_players),
            readiness: Readiness::Unsaid,
            ticks: 0,
            health_failures: Failures::default(),
            list_failures: Failures::default(),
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
        let outcome = self.say("/health").and_then(|()| {
            // First, so that the capacity is right by the time that anyone can allocate.
            self.report_players();
            self.report_ready()
        });
        if let Some(error) = self.health_failures.note(outcome) {
            self.warn(format!("cannot report to the Agones sidecar ({error}); the match goes on"));
        }
    }

    /// Asking again would undo an allocation, so it takes a live watch that shows none.
    fn report_ready(&mut self) -> Result<(), Error> {
        let is_starting = lock(&self.notes.status).as_ref().map(GameServerStatus::is_starting);
        if is_starting == Some(false) {
            self.readiness = Readiness::Stored;
        }
        let is_due = match self.readiness {
            Readiness::Unsaid => true,
            Readiness::Queued(at) => is_starting == Some(true) && at.elapsed() >= READY_PATIENCE,
            Readiness::Stored => false,
        };
        if is_due {
            self.say("/ready")?;
            self.readiness = Readiness::Queued(Instant::now());
        }
        Ok(())
    }

    fn report_players(&mut self) {
        let players = lock(&self.notes.players).clone();
        let status = lock(&self.notes.status).clone();
        let stored = status.as_ref().map(GameServerStatus::players);
        let error = match self.list.update(&self.sidecar, &players, stored) {
            Err(lasting @ ListError::Capacity { .. }) => Some(lasting),
            outcome => self.list_failures.note(outcome),
        };
        if let Some(error) = error {
            self.warn(error.to_string());
        }
    }

    fn say_farewell(&self) {
        let started = Instant::now();
        while self.say("/shutdown").is_err() && started.elapsed() < FAREWELL_PATIENCE {
            thread::sleep(INTERVAL);
        }
    }

    fn say(&self, path: &str) -> Result<(), Error> {
        self.sidecar.post(path, &json!({}))
    }

    fn warn(&self, message: String) {
        _ = self.events.try_send(ServerEvent::Warning(message));
    }
}
