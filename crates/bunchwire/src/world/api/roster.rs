//! The coming and going of players, as the session reports it.

use crate::schema::{Handle, PlayerController, PlayerState};
use crate::world::{Party, PlayerId, PlayerRecord, Slot, World, hierarchy};

const BUILT_IN: &str = "every schema has the player classes";

impl World {
    /// Makes a player with a controller.
    pub(crate) fn add_player(&mut self) -> PlayerId {
        let controller = self.spawn(PlayerController::default()).expect(BUILT_IN);
        let player = self.players.insert(controller);
        self.give_controller(player, controller);
        player
    }

    pub(in crate::world) fn give_controller(
        &mut self,
        player: PlayerId,
        controller: Handle<PlayerController>,
    ) {
        let slot = Slot::of(controller.id());
        let extras = self.store[slot].extras_mut();
        (extras.controller_of, extras.possessor) = (Some(player), Some(player));
        self.inherit_player(slot);
    }

    /// Destroys a player's controller with all that it owns, except that the pawn goes to a new one.
    pub(crate) fn replace_controller(&mut self, player: PlayerId) {
        let (pawn, new) =
            (self.pawn(player), self.spawn(PlayerController::default()).expect(BUILT_IN));
        self.give_controller(player, new);
        let old = self.players.get_mut(player).map(|it| std::mem::replace(&mut it.controller, new));
        if let Some(pawn) = pawn {
            self.possess(player, pawn).expect("it is as deep below one controller as another");
        }
        old.into_iter().for_each(|old| _ = self.destroy(old));
    }

    /// Forgets a player that is away, and destroys its controller with all that it owns.
    pub(crate) fn remove_player(&mut self, player: PlayerId) {
        if let Some(controller) = self.controller(player) {
            self.destroy(controller);
            self.players.remove(player);
        }
    }

    /// A player has come, under this name, and is now one of `party`.
    pub(crate) fn on_player_present(&mut self, player: PlayerId, name: &str, party: Party) {
        let Some(record) = self.players.get_mut(player) else { return };
        record.is_need_known = false;
        if !record.is_spectator {
            let controller = record.controller;
            let state = self.player_state(player).unwrap_or_else(|| self.add_state(controller));
            name.clone_into(&mut self[state].name);
        }
        self.next_journal.changed_views.push(player);
        self.on_presence_changed(player, party, true);
    }

    fn add_state(&mut self, controller: Handle<PlayerController>) -> Handle<PlayerState> {
        let state = self.spawn(PlayerState::default()).expect(BUILT_IN);
        self.give(Slot::of(state.id()), Some(controller.id()));
        self[controller].player_state = Some(state);
        state
    }

    /// A player has left `rest`, and its actors stay.
    pub(crate) fn on_player_away(&mut self, player: PlayerId, rest: Party) {
        self.players.get_mut(player).into_iter().for_each(|player| player.party = None);
        self.next_journal.changed_views.retain(|&other| other != player);
        self.next_journal.removed_views.push(player);
        self.on_presence_changed(player, rest, false);
    }

    fn on_presence_changed(&mut self, player: PlayerId, party: Party, is_present: bool) {
        self.players.gather(party);
        if let Some(state) = self.player_state(player) {
            self[state].connected = is_present;
        }
        self.force_possessions(player);
        if let Some(&PlayerRecord { viewpoint, .. }) = self.players.get(player) {
            self.force_view_target(viewpoint);
        }
    }

    pub(super) fn force_possessions(&mut self, player: PlayerId) {
        if let Some(slot) = self.controller(player).and_then(|it| self.store.present(it.id())) {
            for slot in hierarchy::with_possessions(&self.store, slot) {
                self.force_update(slot);
            }
        }
    }

    pub(crate) fn on_gaze_changed(&mut self, party: Party) {
        self.players.gather(party);
    }

    /// Whether a player lacks a pawn, and the game has yet to be told.
    pub(crate) fn needs_pawn(&self, player: PlayerId) -> bool {
        let is_news = |it: &PlayerRecord| {
            !it.is_need_known && !it.is_spectator && self.contains(it.controller)
        };
        self.players.get(player).is_some_and(is_news) && self.pawn(player).is_none()
    }

    pub(crate) fn on_need_of_pawn_told(&mut self, player: PlayerId) {
        self.players.get_mut(player).into_iter().for_each(|player| player.is_need_known = true);
    }

    /// The players whose controllers the game has destroyed since the last call.
    pub(crate) fn take_dismissed_players(&mut self) -> impl Iterator<Item = PlayerId> + use<> {
        self.players.take_dismissed().into_iter()
    }
}
