//! What a client asked for when it opened the server, and whether the server's door went by it.

use std::time::Duration;

use bunchwire::Login;

use super::Checker;
use crate::Checked;
use crate::model::SessionId;
use crate::tally::Log;

/// A visit's number. Its first player has it for a name.
pub type VisitId = usize;

/// One `open` of a client. Reconnecting goes on with it, in further sessions.
#[derive(Clone, Default)]
pub struct Visit {
    /// Whose computer it is from, and so which key it has.
    pub person: usize,
    pub is_banned: bool,
    pub ticket_expires: Option<Duration>,
    /// Its newest login came with an expired ticket.
    pub(super) is_late: bool,
    pub(super) has_joined: bool,
    /// The child players that its client would ask for again.
    children: Vec<String>,
    /// Requests for child players that the server has yet to see.
    requests: Vec<String>,
}

impl Visit {
    pub fn new(person: usize, is_banned: bool, ticket_expires: Option<Duration>) -> Self {
        Self { person, is_banned, ticket_expires, ..Self::default() }
    }

    pub(super) fn has_expired(&self, now: Duration) -> bool {
        self.ticket_expires.is_some_and(|expires| now >= expires)
    }

    pub fn on_child_added(&mut self, account: &str) {
        self.children.push(account.into());
        self.requests.push(account.into());
    }

    /// `name` ends in the account, whether it is the URL's or the ticket's.
    pub(super) fn on_child_left(&mut self, name: &str) {
        take_one(&mut self.children, name);
    }

    pub(super) fn on_reconnecting(&mut self) {
        self.requests.extend(self.children.iter().cloned());
    }
}

fn take_one(accounts: &mut Vec<String>, name: &str) -> bool {
    accounts.iter().position(|it| name.ends_with(it)).map(|at| accounts.remove(at)).is_some()
}

impl Checker {
    pub fn visit_of(&mut self, session: SessionId) -> &mut Visit {
        &mut self.visits[self.sessions[session].visit]
    }

    /// The hook has been asked about `login`.
    pub fn on_login(&mut self, login: &Login, now: Duration, log: &mut Log) -> Checked {
        let visit = login.url.option("Visit").and_then(|it| it.parse::<VisitId>().ok());
        let visit = &mut self.visits[visit.ok_or("a login has lost its options")?];
        if login.is_child {
            let is_wanted = take_one(&mut visit.requests, &login.name);
            ensure!(is_wanted, "{} was asked for again, although it had left", login.name);
        } else {
            visit.is_late = visit.has_expired(now);
            let may_be_late = visit.has_joined && login.key.is_some();
            ensure!(
                !visit.is_late || may_be_late,
                "{} got past with an expired ticket",
                login.name
            );
            log.tally.add("returned with an expired ticket", visit.is_late.into());
        }
        Ok(())
    }
}
