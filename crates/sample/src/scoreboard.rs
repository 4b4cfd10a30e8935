//! Who is playing, and how well.

use std::collections::BTreeSet;

use bunchwire::{ActorId, Handle, Server, WorldError};

use crate::arena::Point;
use crate::classes::Killed;
use crate::{Character, GameState, Score};

const KILL_POINTS: u16 = 5;

/// The characters of players and bots, and their lines in the [`GameState`].
pub(crate) struct Scoreboard {
    state: Handle<GameState>,
    members: BTreeSet<Handle<Character>>,
}

impl Scoreboard {
    /// Takes the state of a restored match, or else spawns one.
    pub fn new(server: &mut Server) -> Result<Self, WorldError> {
        let found = server.iter::<GameState>().map(|(state, _)| state).min();
        let state = found.map_or_else(|| server.spawn(GameState::default()), Ok)?;
        let guids = server[state].scores.keys();
        let members = guids.filter_map(|&guid| server.handle(ActorId::from_guid(guid)?)).collect();
        Ok(Self { state, members })
    }

    pub fn members(&self) -> impl Iterator<Item = Handle<Character>> {
        self.members.iter().copied()
    }

    /// Those who are alive, and where they are in the world.
    pub fn bodies(&self, server: &Server) -> impl Iterator<Item = (Handle<Character>, Point)> {
        self.members().filter_map(|it| Some((it, server.get(it)?.body(server.transform(it))?)))
    }

    /// Adds a character, or notes that its player is back.
    pub fn enter(
        &mut self,
        server: &mut Server,
        member: Handle<Character>,
        name: &str,
        is_bot: bool,
    ) {
        self.members.insert(member);
        if let Some(state) = server.get_mut(self.state) {
            let score = state.scores.entry(member.id().guid()).or_default();
            *score = Score { name: name.into(), is_bot, is_connected: true, ..*score };
        }
    }

    pub fn score<'a>(&self, server: &'a Server, member: Handle<Character>) -> Option<&'a Score> {
        server.get(self.state)?.scores.get(&member.id().guid())
    }

    pub fn edit(
        &self,
        server: &mut Server,
        member: Handle<Character>,
        edit: impl FnOnce(&mut Score),
    ) {
        if let Some(state) = server.get_mut(self.state) {
            state.scores.get_mut(&member.id().guid()).map(edit);
            self.crown(server);
        }
    }

    pub fn award(&self, server: &mut Server, member: Handle<Character>, points: u16) {
        self.edit(server, member, |score| score.points = score.points.saturating_add(points));
    }

    pub fn note_kill(
        &self,
        server: &mut Server,
        killer: Handle<Character>,
        victim: Handle<Character>,
    ) {
        let leads =
            |server: &Server| server.get(self.state).is_some_and(|it| it.leader == Some(killer));
        let has_led = leads(server);
        self.award(server, killer, KILL_POINTS);
        self.edit(server, victim, |score| score.deaths = score.deaths.saturating_add(1));
        let characters = [killer, victim].map(|it| it.id().guid());
        let name = |member| Some(self.score(server, member)?.name.clone());
        if let Some((killer, victim)) = name(killer).zip(name(victim)) {
            let feat = if leads(server) && !has_led { " and took the lead" } else { "" };
            server.mark(&format!("{killer} got {victim}{feat}"));
            // It fails only if a console has torn the state off.
            _ = server.call(self.state, Killed { killer, victim, characters });
        }
    }

    /// Forgets the characters that are destroyed.
    pub fn sweep(&mut self, server: &mut Server) {
        let gone = Vec::from_iter(self.members.extract_if(.., |&it| !server.contains(it)));
        if let Some(state) = (!gone.is_empty()).then(|| server.get_mut(self.state)).flatten() {
            gone.into_iter().for_each(|it| _ = state.scores.remove(&it.id().guid()));
            self.crown(server);
        }
    }

    fn crown(&self, server: &mut Server) {
        let points = |member| Some((self.score(server, member)?.points, member));
        let best = self.members().filter_map(points).max().filter(|&(points, _)| points > 0);
        server[self.state].leader = best.map(|(_, member)| member);
    }
}
