//! The console as the dashboard has it: one command at a time, with lists cut short.

use serde::Serialize;
use serde_json::Value;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::awaited::outcome_of;
use super::event::SiteUrls;
use super::parse::{ParseError, Request};
use super::reply::Reply;
use super::server::{Origin, start};
use super::{Outcome, Tagged};
use crate::Server;
use crate::host::Dashboard;
use crate::limits::{COMMAND_PATIENCE, DASHBOARD_ROWS};

/// A reply as `--json` gives it, and as people read it.
#[derive(Serialize)]
pub(in crate::host) struct CommandOutcome {
    #[serde(flatten)]
    tagged: Tagged,
    text: String,
    /// A list has reached `DASHBOARD_ROWS`, and may go on.
    cut: bool,
}

/// A command that the tick has taken up.
pub(in crate::host) enum Running {
    Done(CommandOutcome),
    WithGame(oneshot::Receiver<Result<Value, String>>),
}

impl Running {
    pub fn start(request: Result<Option<Request>, ParseError>, server: &mut Server) -> Self {
        let (respond, answer) = oneshot::channel();
        let started = match request {
            Err(error) => Err(error.into()),
            Ok(None) => Ok(Some(Reply::Done)),
            Ok(Some(request)) => {
                start(server, request, Origin::Dashboard, Box::new(|it| _ = respond.send(it)))
            }
        };
        started.transpose().map_or(Self::WithGame(answer), |it| Self::Done(CommandOutcome::of(it)))
    }

    pub async fn finish(self) -> CommandOutcome {
        match self {
            Self::Done(outcome) => outcome.with_text(),
            Self::WithGame(answer) => {
                let answer = timeout(COMMAND_PATIENCE, answer).await.ok().and_then(Result::ok);
                CommandOutcome::of(outcome_of(answer)).with_text()
            }
        }
    }
}

impl CommandOutcome {
    fn of(outcome: Outcome) -> Self {
        let tagged = Tagged::from(outcome);
        let rows = match &tagged.reply {
            Reply::Actors { actors } => actors.len(),
            Reply::Channels { channels } => channels.len(),
            Reply::Players { players } => players.len(),
            Reply::Stat { connections, .. } => connections.len(),
            _ => 0,
        };
        Self { tagged, text: String::new(), cut: rows == DASHBOARD_ROWS }
    }

    /// Laying out a table is no work for the tick.
    fn with_text(self) -> Self {
        let note = self.cut.then(|| format!("\n(only the first {DASHBOARD_ROWS})"));
        Self { text: format!("{}{}", self.tagged.reply, note.unwrap_or_default()), ..self }
    }
}

impl From<&Dashboard> for SiteUrls {
    fn from(dashboard: &Dashboard) -> Self {
        Self { http: dashboard.addr, token: dashboard.token.clone(), dashboard: dashboard.url() }
    }
}
