//! How one server gives way to the next: it starts afresh, is restored after a crash, or takes over.
//!
//! It happens once in a match at most.

use std::time::Duration;

use bunchwire::{Checkpoint, EndReason, Url};

use super::Match;
use crate::Checked;
use crate::model::Model;

/// The most ticks that a crash loses.
const LOST_TICKS: usize = 8;

pub enum Succession {
    NotYet,
    /// The server dies at this tick, and nothing after `saved` has been written.
    Doomed {
        tick: u32,
        saved: Box<Saved>,
    },
    HandingOver(Option<Box<Saved>>),
    /// The next server's first frame is yet to come. It goes on from the flush at this time, if from any.
    Starting(Option<Duration>),
    Done,
}

impl Succession {
    /// What `Starting` holds, in the server's first frame.
    pub fn take_start(&mut self) -> Option<Option<Duration>> {
        let Self::Starting(saved_at) = *self else { return None };
        *self = Self::Done;
        Some(saved_at)
    }

    pub fn is_under_way(&self) -> bool {
        !matches!(self, Self::NotYet | Self::Done)
    }
}

/// The same moment of the server and of the model.
pub struct Saved {
    checkpoint: Checkpoint,
    model: Model,
    time: Duration,
}

impl Match<'_> {
    pub(super) fn restart_server(&mut self) -> Checked<bool> {
        let is_first = matches!(self.succession, Succession::NotYet);
        if is_first {
            self.start_next_server(None)?;
        }
        Ok(is_first)
    }

    pub(super) fn doom_server(&mut self) -> bool {
        let is_first = matches!(self.succession, Succession::NotYet);
        if is_first {
            let tick = self.log.tick + self.dice.below(LOST_TICKS) as u32;
            self.succession = Succession::Doomed { tick, saved: self.save() };
        }
        is_first
    }

    pub(super) fn hand_over(&mut self) -> Checked<bool> {
        let is_first = matches!(self.succession, Succession::NotYet);
        if is_first {
            self.bed.server.hand_over(&Url::default()).map_err(|error| error.to_string())?;
            self.succession = Succession::HandingOver(None);
        }
        Ok(is_first)
    }

    fn save(&self) -> Box<Saved> {
        let (checkpoint, model) = (self.bed.checkpoint().clone(), self.checker.model.clone());
        Box::new(Saved { checkpoint, model, time: self.checker.last_flush() })
    }

    /// Call it before each tick.
    pub(super) fn advance_succession(&mut self) -> Checked {
        match std::mem::replace(&mut self.succession, Succession::Done) {
            Succession::Doomed { tick, saved } if self.log.tick >= tick => {
                self.start_next_server(Some(*saved))?
            }
            Succession::HandingOver(saved) => {
                self.checker.sessions.iter_mut().for_each(|it| it.excuse(EndReason::Handover));
                let saved =
                    if self.bed.server.has_handed_over() { saved } else { Some(self.save()) };
                match saved {
                    Some(saved) if self.bed.server.is_shut_down() => {
                        self.start_next_server(Some(*saved))?
                    }
                    saved => self.succession = Succession::HandingOver(saved),
                }
            }
            other => self.succession = other,
        }
        Ok(())
    }

    fn start_next_server(&mut self, saved: Option<Saved>) -> Checked {
        self.check_recording()?;
        self.log.say(format_args!("the next server starts, restored: {}", saved.is_some()));
        self.bed
            .set_setup(self.plan.any_build(&mut self.dice).clone())
            .map_err(|it| it.to_string())?;
        self.bed.restart_server();
        self.equip_server()?;
        self.succession = Succession::Starting(saved.as_ref().map(|it| it.time));
        let mut next = self.checker.successor();
        if let Some(Saved { checkpoint, model, .. }) = saved {
            let read = Checkpoint::from_bytes(&checkpoint.to_bytes());
            read.and_then(|it| self.bed.server.restore(&it)).map_err(|error| error.to_string())?;
            next.go_on_from(model, &self.checker);
        }
        self.past = Some(std::mem::replace(&mut self.checker, next));
        for machine in &mut self.machines {
            machine.is_orphan = self.bed[machine.peer].connection().is_some();
        }
        Ok(())
    }
}
