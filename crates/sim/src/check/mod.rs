//! Watches both ends' events, and holds them to the promises.

mod calls;
mod channels;
mod convergence;
mod copies;
mod exposure;
mod sessions;

use std::time::Duration;

use bunchwire::EndReason;

pub use calls::Route;

use self::calls::{Mailbox, Sent};
use self::channels::Channel;
use self::copies::Copy;
use self::exposure::Exposure;
use crate::model::{Model, Player, SessionId};

pub struct Checker {
    pub model: Model,
    pub sessions: Vec<Session>,
    /// By serial number.
    calls: Vec<Sent>,
    relevant_timeout: Duration,
    may_overflow: bool,
}

/// What is known of one connection, at both its ends.
#[derive(Default)]
pub struct Session {
    /// Whose computer it is from, and so which key it has.
    pub person: usize,
    /// Its client has had `Closed`, or has crashed.
    pub is_over: bool,
    /// The reasons for ending that an action or fault has explained.
    excuses: Vec<EndReason>,
    /// By actor: what the server may send.
    exposures: Vec<Exposure>,
    /// By actor: what the client's game has been told.
    copies: Vec<Copy>,
    channels: Vec<Channel>,
    to_client: Mailbox,
    to_server: Mailbox,
}

impl Checker {
    pub fn new(relevant_timeout: Duration, may_overflow: bool) -> Self {
        Self {
            model: Model::default(),
            sessions: Vec::new(),
            calls: Vec::new(),
            relevant_timeout,
            may_overflow,
        }
    }

    /// Notes what the flush at `now` may send to each connection.
    pub fn on_flush(&mut self, now: Duration) {
        self.model.begin_flush();
        let model = &self.model;
        for (id, session) in self.sessions.iter_mut().enumerate() {
            let players = seated(model, id);
            if players.is_empty() {
                continue;
            }
            session.make_room(model);
            for &key in &model.current {
                session.exposures[key].update(model, key, &players, now, self.relevant_timeout);
            }
            session.revise_debts(model, &self.calls, &players);
        }
        self.model.end_flush();
    }
}

impl Session {
    fn make_room(&mut self, model: &Model) {
        self.exposures.resize_with(model.entities.len(), Exposure::default);
        self.copies.resize_with(model.entities.len(), Copy::default);
    }
}

/// The players on a connection.
fn seated(model: &Model, session: SessionId) -> Vec<&Player> {
    model.players.iter().filter(|player| player.session() == Some(session)).collect()
}
