//! The console as the dashboard has it: one command at a time, with lists cut short.

use serde::Serialize;

use super::event::SiteUrls;
use super::parse::ParseError;
use super::reply::Reply;
use super::server::{actors, channels, execute, players, stat};
use super::{Command, Tagged};
use crate::Server;
use crate::host::Dashboard;
use crate::limits::DASHBOARD_ROWS;

/// A reply as `--json` gives it, and as people read it.
#[derive(Serialize)]
pub(in crate::host) struct CommandOutcome {
    #[serde(flatten)]
    tagged: Tagged,
    text: String,
    /// A list has reached `DASHBOARD_ROWS`, and may go on.
    cut: bool,
}

impl CommandOutcome {
    pub fn to(command: Result<Option<Command>, ParseError>, server: &mut Server) -> Self {
        let tagged = Tagged::from(match command {
            Err(error) => Err(error.into()),
            Ok(None) => Ok(Reply::Done),
            Ok(Some(Command::Actors)) => Ok(actors(server, DASHBOARD_ROWS)),
            Ok(Some(Command::Channels)) => Ok(channels(server, DASHBOARD_ROWS)),
            Ok(Some(Command::Players)) => Ok(players(server, DASHBOARD_ROWS)),
            Ok(Some(Command::Stat)) => Ok(stat(server, DASHBOARD_ROWS)),
            Ok(Some(command)) => execute(server, command),
        });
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
    pub fn with_text(self) -> Self {
        let note = self.cut.then(|| format!("\n(only the first {DASHBOARD_ROWS})"));
        Self { text: format!("{}{}", self.tagged.reply, note.unwrap_or_default()), ..self }
    }
}

impl From<&Dashboard> for SiteUrls {
    fn from(dashboard: &Dashboard) -> Self {
        Self { http: dashboard.addr, token: dashboard.token.clone(), dashboard: dashboard.url() }
    }
}
