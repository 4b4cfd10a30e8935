//! Connections and players: joins and resumes are as expected, and every ending has a cause.

use bunchwire::{
    ActorId, Client, ClientEvent, EndReason, Ending, PlayerId, Server, ServerEvent, Viewpoint,
};

use super::copies::Stage;
use super::{Checker, Session};
use crate::Checked;
use crate::model::{Player, Presence, SessionId};
use crate::tally::Log;
use crate::values::Class;

impl Checker {
    /// Starts a session. Its first player's name is its number.
    pub fn open(&mut self, person: usize) -> SessionId {
        let is_back = self.sessions.iter().any(|session| session.person == person);
        let excuses = self.may_overflow.then_some(EndReason::Overflow).into_iter().collect();
        self.sessions.push(Session { person, excuses, ..Session::default() });
        // Under delay, either of two logins may be the later one.
        for session in self.sessions.iter_mut().filter(|it| is_back && it.person == person) {
            session.excuse(EndReason::Replaced);
        }
        self.sessions.len() - 1
    }

    pub fn on_server_event(
        &mut self,
        server: &Server,
        event: &ServerEvent,
        log: &mut Log,
    ) -> Checked {
        match event {
            ServerEvent::Joined { player, name, resumed, .. } => {
                log.count(if *resumed { "resumed" } else { "joined" });
                self.on_joined(server, *player, name, *resumed)
            }
            ServerEvent::Left { player, ending, kept, .. } => {
                let record = self.model.player(*player).ok_or("an unknown player left")?;
                let is_own_wish = record.is_child && ending.reason == EndReason::Disconnect;
                if let Some(session) = record.session().filter(|_| !is_own_wish) {
                    self.sessions[session].on_ended("server", ending, log)?;
                }
                self.unseat(*player, if *kept { Presence::Away } else { Presence::Leaving });
                Ok(())
            }
            ServerEvent::Expired { player, .. } => {
                log.count("expired");
                let record = self.model.player_mut(*player).ok_or("an unknown player expired")?;
                ensure!(record.session().is_none(), "{player:?} expired while connected");
                record.presence = Presence::Leaving;
                Ok(())
            }
            ServerEvent::NotJoined { ending, .. } => {
                // A client whose handshake is slow starts another, and leaves the first behind.
                let is_explained =
                    matches!(ending.reason, EndReason::Replaced | EndReason::Timeout)
                        || self.sessions.iter().any(|it| it.excuses.contains(&ending.reason));
                ensure!(is_explained, "the server ended a login for no cause: {ending}");
                Ok(())
            }
            ServerEvent::Rpc { player, call, .. } => self.on_server_call(*player, call, log),
            &ServerEvent::Trace { player, trace, .. } => self.on_trace(player, trace, log),
            // A kick gave up on a client that it could not reach.
            ServerEvent::Warning(text) if text.contains("may not have arrived") => Ok(()),
            ServerEvent::Warning(text) => Err(format!("the server warned: {text}")),
            _ => Ok(()),
        }
    }

    pub fn unseat(&mut self, id: PlayerId, presence: Presence) {
        let Some(player) = self.model.player_mut(id) else { return };
        if let Presence::Seated(session) = std::mem::replace(&mut player.presence, presence) {
            self.sessions[session].forgive_all();
        }
    }

    /// A first player is named for its session, and a child `person-number`.
    fn on_joined(&mut self, server: &Server, id: PlayerId, name: &str, resumed: bool) -> Checked {
        let (session, account) = match name.parse::<SessionId>() {
            Ok(session) => (Some(session), self.sessions[session].person.to_string()),
            Err(_) => (self.host_of(server, id, name), name.to_owned()),
        };
        let presence = session.map_or(Presence::Away, Presence::Seated);
        let is_kept = |it: &Player| {
            it.account == account && matches!(it.presence, Presence::Away | Presence::PawnOnly)
        };
        let old = self.model.players.iter().position(is_kept);
        ensure!(old.is_some() == resumed, "{name} joined with resumed = {resumed}");
        let model = &mut self.model;
        let actors = server.controller(id).zip(server.player_state(id));
        let (controller, state) = actors.ok_or("a player joined without its actors")?;
        let mut key_of = |id: ActorId, class| {
            model.key(id.guid()).unwrap_or_else(|| model.spawn(id, class, Vec::new()))
        };
        let (controller, state) =
            (key_of(controller.id(), Class::Controller), key_of(state.id(), Class::State));
        model[state].owner = Some(controller);
        if let Some(player) = old.map(|at| &mut model.players[at]) {
            ensure!(
                (player.id, player.controller) == (id, controller),
                "{name} resumed as another player"
            );
            let is_new = player.state != state;
            ensure!(
                is_new == (player.presence == Presence::PawnOnly),
                "{name} has the wrong state"
            );
            (player.presence, player.state) = (presence, state);
            return Ok(());
        }
        model.players.push(Player {
            id,
            is_child: name.parse::<SessionId>().is_err(),
            account,
            presence,
            keeps_only_pawn: false,
            controller,
            state,
            pawn: None,
            viewpoint: Viewpoint::Pawn,
            place: Some([0; 3]),
            groups: Vec::new(),
        });
        Ok(())
    }

    /// The session that a child has joined.
    fn host_of(&self, server: &Server, child: PlayerId, name: &str) -> Option<SessionId> {
        let host = server.connection(child).and_then(|it| self.model.player(*it.players.first()?));
        host.and_then(Player::session).or_else(|| {
            // It has left again already.
            let person: usize = name.split('-').next()?.parse().ok()?;
            let mut seated = self.model.players.iter().rev().filter_map(Player::session);
            seated.find(|&session| self.sessions[session].person == person)
        })
    }

    pub(super) fn on_other_client_event(
        &mut self,
        id: SessionId,
        client: &Client,
        event: &ClientEvent,
        log: &mut Log,
    ) -> Checked {
        let session = &mut self.sessions[id];
        match event {
            ClientEvent::Rpc(call) => return self.on_client_call(id, client, call, log),
            ClientEvent::Joined { controller, .. } => {
                let is_there = session.has(&self.model, controller.id().guid() as u32);
                ensure!(is_there, "a client joined without its controller");
            }
            ClientEvent::Closed(ending) => {
                session.on_ended("client", ending, log)?;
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
            _ => "ended: disconnect",
        });
        Ok(())
    }
}
