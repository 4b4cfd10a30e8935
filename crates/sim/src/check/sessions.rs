//! Connections: every ending has a cause.

use std::time::Duration;

use bunchwire::{Client, ClientEvent, EndReason, Ending, Server, ServerEvent};

use super::copies::Stage;
use super::{Checker, Session, Visit, VisitId};
use crate::Checked;
use crate::model::{Player, SessionId};
use crate::tally::Log;

impl Checker {
    /// Starts a visit, and its first session.
    pub fn open(&mut self, visit: Visit) -> SessionId {
        self.visits.push(visit);
        self.start_session(self.visits.len() - 1)
    }

    /// Goes on with a session's visit in a further one.
    pub fn reconnect(&mut self, old: SessionId) -> SessionId {
        self.visit_of(old).on_reconnecting();
        self.start_session(self.sessions[old].visit)
    }

    /// The client of a session that is over will try again by itself.
    pub fn retry(&mut self, old: SessionId) -> SessionId {
        self.sessions[old].is_over = true;
        let session = self.reconnect(old);
        // It dials only briefly, and gives up when its window ends.
        self.sessions[session].excuse(EndReason::Timeout);
        session
    }

    fn start_session(&mut self, visit: VisitId) -> SessionId {
        let is_theirs = |it: &Session| self.visits[it.visit].person == self.visits[visit].person;
        let is_back = self.sessions.iter().any(is_theirs);
        let excuses = self.rules.may_overflow.then_some(EndReason::Overflow).into_iter().collect();
        self.sessions.push(Session { visit, excuses, ..Session::default() });
        // Under delay, either of two logins may be the later one.
        for session in self.sessions.iter_mut().filter(|it| is_back && is_theirs(it)) {
            session.excuse(EndReason::Replaced);
        }
        self.sessions.len() - 1
    }

    /// Checks the events of one frame of the server, each with the time at which it was polled.
    pub fn on_server_frame(
        &mut self,
        server: &Server,
        events: &[(Duration, ServerEvent)],
        log: &mut Log,
    ) -> Checked {
        self.look_at_seats();
        for (now, event) in events {
            log.say(format_args!("server: {event:?}"));
            self.on_server_event(server, *now, event, log)?;
            self.look_at_seats();
        }
        self.warnings.check()?;
        if server.has_handed_over() {
            return Ok(());
        }
        self.check_roster(server)?;
        self.check_channels()
    }

    fn on_server_event(
        &mut self,
        server: &Server,
        now: Duration,
        event: &ServerEvent,
        log: &mut Log,
    ) -> Checked {
        match *event {
            ServerEvent::Joined { player, ref name, resumed, .. } => {
                log.count(if resumed { "resumed" } else { "joined" });
                self.on_joined(server, player, name, resumed)
            }
            ServerEvent::Left { player, ref ending, kept, .. } => {
                let record = self.model.player(player).ok_or("an unknown player left")?;
                let is_own_wish = record.is_child && ending.reason == EndReason::Disconnect;
                if let Some(session) = record.session().filter(|_| !is_own_wish) {
                    self.sessions[session].on_ended("server", ending, log)?;
                }
                self.on_left(player, ending, kept, now)
            }
            ServerEvent::Expired { player, .. } => {
                log.count("expired");
                self.on_expired(player, now, log)
            }
            ServerEvent::NeedsPawn { player, .. } => self.on_needs_pawn(player),
            ServerEvent::MapLoaded { player, .. } => {
                log.count("map loaded after a travel");
                let session = self.model.player(player).and_then(Player::session);
                session.into_iter().for_each(|session| self.sessions[session].is_loading = false);
                Ok(())
            }
            ServerEvent::NotJoined { ref ending, .. } => {
                let was_full = self.last_full.is_some_and(|frame| frame + 1 >= self.model.frame);
                let is_explained = match ending.reason {
                    // A client whose handshake is slow starts another, and leaves the first behind.
                    EndReason::Replaced | EndReason::Timeout => true,
                    EndReason::Refused => {
                        self.visits.iter().any(|it| refusal(ending, it, was_full, now).is_some())
                    }
                    reason => self.sessions.iter().any(|it| it.excuses.contains(&reason)),
                };
                ensure!(is_explained, "the server ended a login for no cause: {ending}");
                Ok(())
            }
            ServerEvent::Rpc { player, ref call, .. } => self.on_server_call(player, call, log),
            ServerEvent::Trace { player, trace, .. } => self.on_trace(player, trace, log),
            ServerEvent::Warning(ref text) if text.ends_with("may not have arrived") => {
                let has_kicked =
                    self.sessions.iter().any(|it| it.excuses.contains(&EndReason::Kicked));
                ensure!(has_kicked || server.has_handed_over(), "the server warned: {text}");
                Ok(())
            }
            ServerEvent::Warning(ref text) if text.contains("did not answer the handover") => {
                log.count("handover: a client was too late");
                Ok(())
            }
            ServerEvent::Warning(ref text) if text.ends_with("schema: Ghost") => Ok(()),
            ServerEvent::Warning(ref text) => self.warnings.on_warning(text),
            _ => Ok(()),
        }
    }

    pub(super) fn on_other_client_event(
        &mut self,
        id: SessionId,
        client: &Client,
        event: &ClientEvent,
        log: &mut Log,
    ) -> Checked {
        let session = &mut self.sessions[id];
        let visit = &mut self.visits[session.visit];
        match event {
            ClientEvent::Rpc(call) => return self.on_client_call(id, client, call, log),
            ClientEvent::Killcam(clip) => return self.check_clip(id, clip, log),
            ClientEvent::Joined { controller, .. } => {
                let is_there = session.has(&self.model, controller.id().guid() as u32);
                ensure!(is_there, "a client joined without its controller");
            }
            &ClientEvent::CallsLost { actor, count, .. } => {
                log.count("told of lost calls");
                session.to_server.account_for(&self.model, self.model.known(actor)?, count)?;
            }
            ClientEvent::ChildLeft { name, .. } => visit.on_child_left(name),
            ClientEvent::Closed(ending) => {
                if ending.reason == EndReason::Handover && ending.undelivered_bytes == 0 {
                    session.check_handover(&self.model, &self.calls)?;
                }
                match refusal(ending, visit, self.last_full.is_some(), client.now()) {
                    Some(refusal) => log.count(refusal),
                    None => session.on_ended("client", ending, log)?,
                }
                session.is_over = true;
                let is_bare = session.copies.iter().all(|copy| copy.stage != Stage::Spawned);
                ensure!(is_bare, "a client closed before all its actors had despawned");
                ensure!(client.table_entries() == 0, "a closed client's tables are not empty");
            }
            ClientEvent::Warning(text) => {
                ensure!(text.contains("by force"), "a client warned: {text}");
                log.count("update after a forced destroy");
            }
            _ => {}
        }
        Ok(())
    }
}

/// What a refusal is counted as, if its text is true of the visit.
fn refusal(ending: &Ending, visit: &Visit, was_full: bool, now: Duration) -> Option<&'static str> {
    let causes = [
        ("refused: full", "server full", was_full),
        ("refused: by the hook", "banned", visit.is_banned),
        ("refused: expired ticket", "has expired", visit.has_expired(now)),
    ];
    let is_cause = |&(_, text, holds): &(_, _, bool)| holds && ending.detail.contains::<&str>(text);
    causes.into_iter().find(is_cause).filter(|_| ending.reason == EndReason::Refused).map(|it| it.0)
}

impl Session {
    pub fn excuse(&mut self, reason: EndReason) {
        if !self.excuses.contains(&reason) {
            self.excuses.push(reason);
        }
    }

    /// One end is leaving for this reason. Its goodbye may be lost.
    pub fn expect_end(&mut self, reason: EndReason) {
        self.excuse(reason);
        self.excuse(EndReason::Timeout);
    }

    fn on_ended(&mut self, end: &str, ending: &Ending, log: &mut Log) -> Checked {
        ensure!(
            self.excuses.contains(&ending.reason),
            "the {end} ended a connection for no cause: {ending}"
        );
        self.expect_end(ending.reason);
        log.count(match ending.reason {
            EndReason::Timeout => "ended: timeout",
            EndReason::Kicked => "ended: kicked",
            EndReason::Overflow => "ended: overflow",
            EndReason::Replaced => "ended: replaced",
            EndReason::Handover => "ended: handover",
            _ => "ended: disconnect",
        });
        Ok(())
    }
}
