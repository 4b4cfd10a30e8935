//! Players: who gets a seat, who is kept and for how long, and who needs a pawn.

use std::time::Duration;

use bunchwire::{ActorId, EndReason, Ending, LoginState, PlayerId, Server, Viewpoint};

use super::{Checker, VisitId};
use crate::Checked;
use crate::model::{Player, Presence, SessionId};
use crate::tally::Log;
use crate::values::Class;

impl Checker {
    /// A first player is named for its visit, and a child `person-number`.
    pub(super) fn on_joined(
        &mut self,
        server: &Server,
        id: PlayerId,
        name: &str,
        resumed: bool,
    ) -> Checked {
        let visit = name.parse::<VisitId>().ok();
        let (session, account) = match visit {
            Some(visit) => (
                self.on_visit_joined(server, id, visit, resumed)?,
                self.visits[visit].person.to_string(),
            ),
            None => (self.host_of(server, id, name), name.to_owned()),
        };
        let presence = session.map_or(Presence::Away, Presence::Seated);
        let old = self.model.players.iter().position(|it| it.account == account && it.is_kept());
        ensure!(old.is_some() == resumed, "{name} joined with resumed = {resumed}");
        ensure!(resumed || self.has_free_seat(), "{name} joined a full server");
        self.is_seat_reclaimed &= resumed;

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
            let is_same = (player.id, player.controller) == (id, controller)
                && (player.state != state) == (player.presence == Presence::PawnOnly);
            ensure!(is_same, "{name} resumed as another player, or with the wrong actors");
            (player.presence, player.state, player.is_need_known) = (presence, state, false);
            player.is_excused = false;
            return Ok(());
        }
        model.players.push(Player {
            id,
            is_child: visit.is_none(),
            account,
            presence,
            keeps_only_pawn: false,
            is_kicked: false,
            window: self.rules.reconnect_window,
            left: (Duration::ZERO, false),
            is_excused: false,
            is_need_known: false,
            controller,
            state,
            pawn: None,
            viewpoint: Viewpoint::Pawn,
            place: Some([0; 3]),
            groups: Vec::new(),
        });
        Ok(())
    }

    /// The session of a visit's first player, who has joined.
    fn on_visit_joined(
        &mut self,
        server: &Server,
        player: PlayerId,
        id: VisitId,
        resumed: bool,
    ) -> Checked<Option<SessionId>> {
        let visit = &mut self.visits[id];
        ensure!(!visit.is_banned, "{id} joined, although the hook refused it");
        ensure!(resumed || !visit.is_late, "{id} got a new player for an expired ticket");
        visit.has_joined = true;
        // A client gives up on a session only once it has joined, so this is the newest.
        let session = self.sessions.iter().rposition(|session| session.visit == id);
        // Whether it has loaded the map of a travel meanwhile is a race, which the model cannot know.
        let is_loading = server.connection(player).is_some_and(|it| it.state != LoginState::Joined);
        session.into_iter().for_each(|session| self.sessions[session].is_loading = is_loading);
        Ok(session)
    }

    /// The session that a child has joined.
    fn host_of(&self, server: &Server, child: PlayerId, name: &str) -> Option<SessionId> {
        let host = server.connection(child).and_then(|it| self.model.player(*it.players.first()?));
        host.and_then(Player::session).or_else(|| {
            // It has left again already.
            let person: usize = name.split('-').next()?.parse().ok()?;
            let mut seated = self.model.players.iter().rev().filter_map(Player::session);
            seated.find(|&session| self.visits[self.sessions[session].visit].person == person)
        })
    }

    fn has_free_seat(&self) -> bool {
        self.rules.seats == 0 || self.model.seats_taken() < self.rules.seats
    }

    /// Notes whether a newcomer would be refused now.
    pub(super) fn look_at_seats(&mut self) {
        if !self.has_free_seat() && self.model.yielding_player().is_none() {
            self.last_full = Some(self.model.frame);
        }
    }

    pub(super) fn on_left(
        &mut self,
        id: PlayerId,
        ending: &Ending,
        kept: bool,
        now: Duration,
    ) -> Checked {
        let player = self.model.player_mut(id).ok_or("an unknown player left")?;
        player.is_excused = self.rules.has_ids && is_outage(ending);
        // One who is replaced is kept for that instant, whatever its window.
        let is_right = kept == (player.is_excused || !player.window.is_zero())
            || ending.reason == EndReason::Replaced;
        ensure!(is_right, "{id:?} left with kept = {kept}");
        player.left = (now, ending.reason == EndReason::Disconnect);
        self.unseat(id, if kept { Presence::Away } else { Presence::Leaving });
        Ok(())
    }

    pub fn unseat(&mut self, id: PlayerId, presence: Presence) {
        let Some(player) = self.model.player_mut(id) else { return };
        if let Presence::Seated(session) = std::mem::replace(&mut player.presence, presence) {
            self.sessions[session].forgive_all();
        }
    }

    pub(super) fn on_expired(&mut self, id: PlayerId, now: Duration, log: &mut Log) -> Checked {
        let player = self.model.player(id).ok_or("an unknown player expired")?;
        if player.presence != Presence::Dismissed && !player.is_overdue(now) {
            let must_yield = !self.has_free_seat() && self.model.yielding_player() == Some(id);
            ensure!(must_yield && !self.is_seat_reclaimed, "{id:?} expired before its time");
            self.is_seat_reclaimed = true;
            log.count("seat reclaimed");
        }
        self.unseat(id, Presence::Leaving);
        Ok(())
    }

    pub(super) fn on_needs_pawn(&mut self, id: PlayerId) -> Checked {
        let is_due = self.model.player(id).is_some_and(|player| self.needs_pawn(player));
        ensure!(is_due, "{id:?} was said to need a pawn for no cause, or twice");
        self.model.player_mut(id).into_iter().for_each(|player| player.is_need_known = true);
        Ok(())
    }

    fn needs_pawn(&self, player: &Player) -> bool {
        player.session().is_some_and(|session| !self.sessions[session].is_loading)
            && self.model.pawn(player).is_none()
            && !player.is_need_known
    }

    pub fn on_travel(&mut self) {
        let loading = self.sessions.iter_mut().filter(|it| it.is_loading);
        loading.for_each(|it| it.forgive_level(&self.model, &self.calls));
        self.model.entities.iter_mut().for_each(|entity| entity.is_unloaded = entity.is_placed);
        for player in &mut self.model.players {
            player.is_need_known = false;
            player.session().into_iter().for_each(|it| self.sessions[it].is_loading = true);
        }
    }

    /// Once the events are polled, all that was due has been said, and the server lists the model's players.
    pub(super) fn check_roster(&self, server: &Server) -> Checked {
        ensure!(!self.is_seat_reclaimed, "a seat was reclaimed for nobody");
        for player in &self.model.players {
            let id = player.id;
            ensure!(!player.is_overdue(server.now()), "{id:?} is kept beyond its window");
            ensure!(!self.needs_pawn(player), "{id:?} lacks a pawn, and nothing says so");
            let is_loading = player.session().map(|session| self.sessions[session].is_loading);
            let state = server.connection(id).map(|it| it.state == LoginState::Welcomed);
            ensure!(state == is_loading, "{id:?} is loading: {state:?}, not {is_loading:?}");
        }
        let listed = server.players().count();
        ensure!(listed == self.model.seats_taken(), "the server lists {listed} players");
        Ok(())
    }
}

fn is_outage(ending: &Ending) -> bool {
    ending.reason == EndReason::Handover || ending.detail == "the server was restarted"
}
