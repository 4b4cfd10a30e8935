//! One of the game's own console commands, on its way to the game.

use std::error::Error;
use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, Mutex, PoisonError};

use serde::Serialize;
use serde_json::Value;

use crate::wording::quoted;
use crate::world::PlayerId;

/// Takes the game's answer to whoever typed the command. Dropping it says that none will come.
pub(crate) type Respond = Box<dyn FnOnce(Result<Value, String>) + Send>;

/// A command that the game has [added](crate::Server::add_command), as somebody has typed it.
///
/// It can be cloned and sent to another thread, to be answered from there. The first answer counts. Whoever
/// typed it gets an error if it is dropped without one, or has none within
/// [`COMMAND_PATIENCE`](crate::limits::COMMAND_PATIENCE).
#[derive(Clone)]
pub struct ConsoleCommand(Arc<Typed>);

struct Typed {
    usage: String,
    args: Vec<String>,
    /// For each argument.
    players: Vec<Option<PlayerId>>,
    sender: Option<PlayerId>,
    respond: Mutex<Option<Respond>>,
}

/// Why an argument is not what the game has asked for, in words for whoever typed it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem}; usage: {usage}")]
pub struct ArgError {
    problem: String,
    usage: String,
}

impl ConsoleCommand {
    pub(crate) fn new(
        usage: String,
        args: Vec<(String, Option<PlayerId>)>,
        sender: Option<PlayerId>,
        respond: Respond,
    ) -> Self {
        let (args, players) = args.into_iter().unzip();
        Self(Arc::new(Typed { usage, args, players, sender, respond: Some(respond).into() }))
    }

    /// The first word of its usage.
    pub fn name(&self) -> &str {
        self.0.usage.split(' ').next().unwrap_or_default()
    }

    /// The player who has sent it with `ServerCmd`, unless it is from the console or the dashboard.
    pub fn sender(&self) -> Option<PlayerId> {
        self.0.sender
    }

    /// The words after the name, without their quotes. A keyword is in lower case, however it was typed.
    pub fn args(&self) -> &[String] {
        &self.0.args
    }

    /// The argument at this index, counting from 0, as a number or whatever else parses.
    pub fn arg<T: FromStr<Err: fmt::Display>>(&self, index: usize) -> Result<T, ArgError> {
        let text = self.text(index)?;
        text.parse().map_err(|why| self.error(format!("{} will not do: {why}", quoted(text))))
    }

    /// The player whom a `PLAYER` at this index names.
    pub fn player(&self, index: usize) -> Result<PlayerId, ArgError> {
        let text = self.text(index)?;
        self.0.players[index].ok_or_else(|| self.error(format!("{} is no player", quoted(text))))
    }

    /// Runs `run`, and replies with what it gives: `ok` for `()`, text as it is, a line for each item of a
    /// list, and JSON for the rest. Scripts get the value as `result`.
    pub fn answer<T: Serialize>(&self, run: impl FnOnce() -> Result<T, Box<dyn Error>>) {
        let answer = run().and_then(|value| Ok(serde_json::to_value(value)?));
        let respond = self.0.respond.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(respond) = respond {
            respond(answer.map_err(|error| error.to_string()));
        }
    }

    fn text(&self, index: usize) -> Result<&String, ArgError> {
        self.0.args.get(index).ok_or_else(|| self.error("an argument is missing".into()))
    }

    fn error(&self, problem: String) -> ArgError {
        ArgError { problem, usage: self.0.usage.clone() }
    }
}

/// Without the arguments, which may be secret.
impl fmt::Debug for ConsoleCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ConsoleCommand").field(&self.0.usage).finish()
    }
}
