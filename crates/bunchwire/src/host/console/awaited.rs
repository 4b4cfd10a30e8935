//! The answer that the game owes to one of its own commands.

use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::time::Instant;

use serde_json::Value;

use super::Outcome;
use super::reply::Reply;
use crate::limits::COMMAND_PATIENCE;
use crate::session::Respond;

pub(super) struct Awaited {
    answer: Receiver<Result<Value, String>>,
    since: Instant,
}

impl Awaited {
    pub fn new() -> (Self, Respond) {
        let (respond, answer) = mpsc::channel();
        (Self { answer, since: Instant::now() }, Box::new(move |it| _ = respond.send(it)))
    }

    /// The outcome, once there is one.
    pub fn poll(&self, now: Instant) -> Option<Outcome> {
        match self.answer.try_recv() {
            Err(TryRecvError::Empty) if now - self.since < COMMAND_PATIENCE => None,
            answer => Some(outcome_of(answer.ok())),
        }
    }
}

pub(super) fn outcome_of(answer: Option<Result<Value, String>>) -> Outcome {
    Ok(match answer.ok_or("the game did not answer the command")?? {
        Value::Null => Reply::Done,
        result => Reply::Result { result },
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_the_game_sits_on_fails_in_the_end() {
        let (awaited, _respond) = Awaited::new();
        assert!(awaited.poll(awaited.since + COMMAND_PATIENCE / 2).is_none());
        assert!(awaited.poll(awaited.since + COMMAND_PATIENCE).unwrap().is_err());
    }
}
