//! Players as replication knows them: a controller, a place to look from, and maybe a connection.

use std::num::NonZeroU32;

use super::world::Result;
use super::{World, WorldError};
use crate::replication::PlayerId;
use crate::schema::{ActorId, Handle, PlayerController, PlayerState};

const BUILT_IN: &str = "every schema has the player classes";

/// Where a player looks from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Viewpoint {
    /// From its pawn, or from where the pawn last was.
    #[default]
    Pawn,
    /// From another actor, which is then relevant to the player.
    Actor(ActorId),
    /// From a fixed place.
    At([f32; 3]),
}

/// One of the players of a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::replication) struct Seat {
    pub viewer: u16,
    /// Its bit in each subscriber's `seen_by`.
    pub bit: u8,
}

pub(in crate::replication) struct View {
    pub player: PlayerId,
    pub seat: Option<Seat>,
    pub position: [f32; 3],
    pub viewpoint: Viewpoint,
    /// Sorted.
    pub groups: Vec<u32>,
    controller: Handle<PlayerController>,
    pawn: Option<ActorId>,
    /// The game has been told that it lacks a pawn, and it has not had one, joined or travelled since.
    is_need_known: bool,
}

impl World {
    /// Makes a player with a controller.
    pub(crate) fn add_player(&mut self) -> PlayerId {
        self.last_player = self.last_player.checked_add(1).unwrap_or(1);
        let serial = NonZeroU32::new(self.last_player).expect("counted from 1");
        let player = PlayerId { serial, slot: self.views.vacant_key() as u32 };
        let controller = self.spawn_controller(player);
        self.views.insert(View {
            player,
            seat: None,
            position: [0.0; 3],
            viewpoint: Viewpoint::Pawn,
            groups: Vec::new(),
            controller,
            pawn: None,
            is_need_known: false,
        });
        player
    }

    fn spawn_controller(&mut self, player: PlayerId) -> Handle<PlayerController> {
        let controller = self.spawn(PlayerController::default()).expect(BUILT_IN);
        let slot = self.slot(controller.id()).expect("just spawned");
        let extras = self.store[slot].extras_mut();
        (extras.controller_of, extras.possessor) = (Some(player), Some(player));
        self.inherit_player(slot);
        controller
    }

    /// Destroys a player's controller with all that it owns, except that the pawn goes to a new one.
    pub(crate) fn replace_controller(&mut self, player: PlayerId) {
        let (pawn, controller) = (self.pawn(player), self.spawn_controller(player));
        let old = std::mem::replace(&mut self.views[player.slot as usize].controller, controller);
        if let Some(pawn) = pawn {
            self.possess(player, pawn).expect("it is as deep below one controller as another");
        }
        self.destroy(old);
        self.dismissed.remove(&player);
    }

    /// Forgets a player that has no connection, and destroys its controller with all that it owns.
    pub(crate) fn remove_player(&mut self, player: PlayerId) {
        if let Ok(view) = self.view(player) {
            self.destroy(view.controller);
            self.views.remove(player.slot as usize);
            self.dismissed.remove(&player);
        }
    }

    /// Gives a player a player state with this name, and a view through `viewer`, which has fewer
    /// than the most local players.
    pub(crate) fn seat(&mut self, player: PlayerId, viewer: u16, name: &str) {
        let view = &mut self.views[player.slot as usize];
        view.is_need_known = false;
        let controller = view.controller;
        let state = self.player_state(player).unwrap_or_else(|| {
            let state = self.spawn(PlayerState::default()).expect(BUILT_IN);
            self.give(self.slot(state.id()).expect("just spawned"), Some(controller.id()));
            self[controller].player_state = Some(state);
            state
        });
        name.clone_into(&mut self[state].name);

        let seats = &mut self.viewers[viewer].players;
        let at = seats.iter().position(Option::is_none).expect("the session counts local players");
        seats[at] = Some(player);
        self.changes.views.push(player);
        self.set_seat(player, Some(Seat { viewer, bit: 1 << at }));
        // Who is on a connection decides what is hidden from it and revealed to it.
        self.touch_everything(viewer, 0);
        self.resend_revealed(player, viewer);
        self.subscribe_to_missing_level_actors(viewer);
    }

    /// Takes a player off its connection, and leaves its actors.
    pub(crate) fn unseat(&mut self, player: PlayerId) {
        let Some(seat) = self.view(player).ok().and_then(|view| view.seat) else { return };
        self.viewers[seat.viewer].players[seat.bit.trailing_zeros() as usize] = None;
        self.changes.views.retain(|&other| other != player);
        self.changes.removed_views.push(player);
        self.set_seat(player, None);
        if self.viewers[seat.viewer].players().next().is_some() {
            self.touch_everything(seat.viewer, seat.bit);
        }
    }

    fn set_seat(&mut self, player: PlayerId, seat: Option<Seat>) {
        let view = &mut self.views[player.slot as usize];
        view.seat = seat;
        let (controller, viewpoint) = (view.controller, view.viewpoint);
        if let Some(state) = self
            .get(controller)
            .and_then(|controller| controller.player_state)
            .and_then(|state| self.get_mut(state))
        {
            state.connected = seat.is_some();
        }
        for slot in self
            .store
            .present(controller.id())
            .map(|slot| self.with_possessions(slot))
            .unwrap_or_default()
        {
            self.stir(slot);
        }
        self.stir_target(viewpoint);
    }

    /// A player's controller.
    pub fn controller(&self, player: PlayerId) -> Option<Handle<PlayerController>> {
        self.view(player).ok().map(|view| view.controller)
    }

    /// A player's state, which every client sees.
    pub fn player_state(&self, player: PlayerId) -> Option<Handle<PlayerState>> {
        self.get(self.controller(player)?)?.player_state.filter(|&state| self.contains(state))
    }

    /// The pawn that a player possesses.
    pub fn pawn(&self, player: PlayerId) -> Option<ActorId> {
        self.view(player).ok()?.pawn.filter(|&pawn| self.owning_player(pawn) == Some(player))
    }

    /// Puts a player in control of a pawn, which it then owns and looks from. Its last pawn is left
    /// in the world without an owner, and any other player loses this one.
    pub fn possess(&mut self, player: PlayerId, pawn: impl Into<ActorId>) -> Result<()> {
        let (controller, slot) = (self.view(player)?.controller, self.slot(pawn.into())?);
        let (pawn, rival) = (self.store[slot].id, self.store[slot].extras().possessor);
        self.set_owner(pawn, Some(controller.id()))?;
        if let Some(rival) = rival.filter(|&rival| rival != player && self.view(rival).is_ok()) {
            self.record_pawn(rival, None);
        }
        if self.pawn(player) != Some(pawn) {
            self.unpossess(player)?;
        }
        self.store[slot].extras_mut().possessor = Some(player);
        self.record_pawn(player, Some(pawn));
        Ok(())
    }

    /// Takes a player out of its pawn, which stays in the world without an owner.
    pub fn unpossess(&mut self, player: PlayerId) -> Result<()> {
        self.view(player)?;
        if let Some(pawn) = self.pawn(player) {
            self.set_owner(pawn, None)?;
        }
        self.record_pawn(player, None);
        Ok(())
    }

    fn record_pawn(&mut self, player: PlayerId, pawn: Option<ActorId>) {
        let view = &mut self.views[player.slot as usize];
        view.is_need_known &= pawn.is_none();
        let (controller, old) = (view.controller, std::mem::replace(&mut view.pawn, pawn));
        if let Some(slot) =
            old.filter(|&old| Some(old) != pawn).and_then(|old| self.store.present(old))
        {
            self.store[slot].extras_mut().possessor = None;
        }
        if let Some(controller) = self.get_mut(controller) {
            controller.pawn = pawn;
        }
    }

    /// The players of whose lack of a pawn the game should be told now.
    pub(crate) fn players_in_need_of_pawns(&self) -> impl Iterator<Item = PlayerId> {
        self.views.iter().filter(|(_, view)| self.needs_pawn(view)).map(|(_, view)| view.player)
    }

    /// Whether a player is still one of those. The game is then taken to know.
    pub(crate) fn take_need_of_pawn(&mut self, player: PlayerId) -> bool {
        let needs_pawn = self.view(player).is_ok_and(|view| self.needs_pawn(view));
        if needs_pawn {
            self.views[player.slot as usize].is_need_known = true;
        }
        needs_pawn
    }

    fn needs_pawn(&self, view: &View) -> bool {
        !view.is_need_known
            && view.seat.is_some_and(|seat| !self.viewers[seat.viewer].is_loading)
            && self.pawn(view.player).is_none()
            && self.contains(view.controller)
    }

    /// A game that left a player without a pawn on the last map decides anew.
    pub(super) fn renew_needs_of_pawns(&mut self) {
        self.views.iter_mut().for_each(|(_, view)| view.is_need_known = false);
    }

    /// Moves the place that a player's relevancy is measured from, as for a spectator.
    pub fn set_viewpoint(&mut self, player: PlayerId, viewpoint: Viewpoint) -> Result<()> {
        if matches!(viewpoint, Viewpoint::At(place) if !place.iter().all(|axis| axis.is_finite())) {
            return Err(WorldError::Invalid("a viewpoint's coordinates are finite".into()));
        }
        if let Viewpoint::Actor(target) = viewpoint {
            self.slot(target)?;
        }
        let old = std::mem::replace(&mut self.view_mut(player)?.viewpoint, viewpoint);
        self.stir_target(old);
        self.stir_target(viewpoint);
        Ok(())
    }

    /// Sets the teams or rooms that a player is in. See [`Relevancy::Group`](crate::Relevancy::Group).
    pub fn set_groups(
        &mut self,
        player: PlayerId,
        groups: impl IntoIterator<Item = u32>,
    ) -> Result<()> {
        let view = self.view_mut(player)?;
        view.groups = groups.into_iter().collect();
        view.groups.sort_unstable();
        view.groups.dedup();
        if view.seat.is_some() {
            self.changes.views.push(player);
        }
        Ok(())
    }

    fn stir_target(&mut self, viewpoint: Viewpoint) {
        if let Viewpoint::Actor(target) = viewpoint
            && let Some(slot) = self.store.present(target)
        {
            self.stir(slot);
        }
    }

    /// Moves each view to where its viewpoint now is, and lets go of pawns that were lost.
    pub(super) fn follow_viewpoints(&mut self) {
        for key in 0..self.views.capacity() {
            let Some(view) = self.views.get(key) else { continue };
            let (player, pawn) = (view.player, self.pawn(view.player));
            let place_of =
                |actor| self.store.present(actor).map(|slot| self.committed_position(slot));
            let position = match view.viewpoint {
                Viewpoint::Pawn => pawn.and_then(place_of),
                Viewpoint::Actor(actor) => place_of(actor),
                Viewpoint::At(place) => Some(place),
            };
            if pawn != view.pawn {
                self.record_pawn(player, None);
            }
            if let Some(position) = position {
                self.views[key].position = position;
            }
        }
    }

    #[inline]
    pub(in crate::replication) fn view(&self, player: PlayerId) -> Result<&View> {
        self.views
            .get(player.slot as usize)
            .filter(|view| view.player == player)
            .ok_or(WorldError::NoSuchPlayer(player))
    }

    fn view_mut(&mut self, player: PlayerId) -> Result<&mut View> {
        self.view(player)?;
        Ok(&mut self.views[player.slot as usize])
    }

    /// The connection that a player is on.
    #[inline]
    pub(super) fn viewer_of(&self, player: PlayerId) -> Option<u16> {
        self.view(player).ok()?.seat.map(|seat| seat.viewer)
    }
}
