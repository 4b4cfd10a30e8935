//! Watches both ends' events, and holds them to the promises.

mod calls;
mod channels;
mod convergence;
mod copies;
mod exposure;
mod replays;
mod roster;
mod sessions;
mod visits;
mod warnings;

use std::time::Duration;

use bunchwire::EndReason;

pub use calls::Route;
pub use replays::Moment;
pub use visits::{Visit, VisitId};

use self::calls::{Mailbox, Sent};
use self::channels::{Channel, Holding};
use self::copies::Copy;
use self::exposure::Exposure;
use self::replays::Order;
use self::warnings::Warnings;
use crate::model::{End, Frame, Model, Player, SessionId};

/// The settings that decide what is right.
#[derive(Clone, Copy)]
pub struct Rules {
    pub relevant_timeout: Duration,
    /// Zero too where players have no unique ids.
    pub reconnect_window: Duration,
    pub has_ids: bool,
    /// Zero for no limit.
    pub seats: usize,
    /// `MaxBufferedBytes` is so low that a connection may rightly end with `overflow`.
    pub may_overflow: bool,
}

/// Watches one run of the server.
pub struct Checker {
    pub model: Model,
    pub visits: Vec<Visit>,
    pub sessions: Vec<Session>,
    /// By serial number.
    calls: Vec<Sent>,
    orders: Vec<Order>,
    rules: Rules,
    warnings: Warnings,
    /// How many of the model's actors are from the server's last run.
    inherited: usize,
    last_flush: Duration,
    /// The last frame in which a newcomer would have found no seat.
    last_full: Option<Frame>,
    /// A player has expired for a newcomer, who joins next.
    is_seat_reclaimed: bool,
}

/// What is known of one connection, at both its ends.
#[derive(Default)]
pub struct Session {
    pub visit: VisitId,
    /// The server has travelled, and has not said since that the client has the map.
    is_loading: bool,
    /// Its client has had `Closed`, or has crashed.
    pub is_over: bool,
    /// Its client has been loading a class, whose calls then wait.
    pub may_hold_calls: bool,
    /// The reasons for ending that an action or fault has explained.
    excuses: Vec<EndReason>,
    /// By actor: what the server may send.
    exposures: Vec<Exposure>,
    /// By actor: what the client's game has been told.
    copies: Vec<Copy>,
    channels: Vec<Channel>,
    /// By actor: what the server knows the client to have.
    holdings: Vec<Holding>,
    to_client: Mailbox,
    to_server: Mailbox,
}

impl Checker {
    pub fn new(rules: Rules) -> Self {
        Self {
            model: Model::default(),
            visits: Vec::new(),
            sessions: Vec::new(),
            calls: Vec::new(),
            orders: Vec::new(),
            rules,
            warnings: Warnings::default(),
            inherited: 0,
            last_flush: Duration::ZERO,
            last_full: None,
            is_seat_reclaimed: false,
        }
    }

    /// The checker for the server's next run, which clients that are under way may yet join.
    pub fn successor(&mut self) -> Self {
        self.sessions.iter_mut().for_each(|session| session.excuse(EndReason::Timeout));
        let blank = |&Session { visit, is_over, ref excuses, .. }: &Session| Session {
            visit,
            is_over,
            excuses: excuses.clone(),
            ..Session::default()
        };
        let mut visits = self.visits.clone();
        visits.iter_mut().for_each(|visit| visit.has_joined = false);
        Self {
            visits,
            sessions: self.sessions.iter().map(blank).collect(),
            ..Self::new(self.rules)
        }
    }

    /// Makes a successor that of a server that is restored to `model`.
    pub fn go_on_from(&mut self, mut model: Model, past: &Self) {
        for entity in &mut model.entities {
            // What clients got in place of such values is what was saved.
            entity.past_limits = 0;
            // Nothing is saved of an actor that is gone, not even that it was torn off before.
            let end =
                entity.ended.as_mut().filter(|(_, end)| *end == End::TornOff && !entity.exists);
            end.into_iter().for_each(|(_, end)| *end = End::Destroyed);
        }
        // To this server the values are new, and have yet to be committed.
        Vec::from_iter(model.existing()).into_iter().for_each(|key| model.record(key));
        (self.inherited, self.model) = (model.entities.len(), model);
        self.visits.clone_from(&past.visits);
    }

    pub fn inherited(&self) -> usize {
        self.inherited
    }

    pub fn last_flush(&self) -> Duration {
        self.last_flush
    }

    /// Notes what the flush at `now` may send to each connection.
    pub fn on_flush(&mut self, now: Duration) {
        self.model.begin_flush();
        self.warnings.on_flush(&self.model);
        self.last_flush = now;
        let model = &self.model;
        for (id, session) in self.sessions.iter_mut().enumerate() {
            let players = seated(model, id);
            if players.is_empty() {
                continue;
            }
            session.make_room(model);
            for &key in &model.current {
                session.exposures[key].update(
                    model,
                    key,
                    &players,
                    now,
                    self.rules.relevant_timeout,
                );
            }
            session.revise_debts(model, &self.calls, &players);
        }
    }

    /// Follows that, and whatever notes the flush's moment.
    pub fn end_flush(&mut self) {
        self.model.end_flush();
    }
}

impl Session {
    fn make_room(&mut self, model: &Model) {
        self.exposures.resize_with(model.entities.len(), Exposure::default);
        self.copies.resize_with(model.entities.len(), Copy::default);
        self.holdings.resize_with(model.entities.len(), Holding::default);
    }
}

/// The players on a connection.
fn seated(model: &Model, session: SessionId) -> Vec<&Player> {
    model.players.iter().filter(|player| player.session() == Some(session)).collect()
}
