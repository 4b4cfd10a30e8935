//! Players: their controllers and pawns, and where they look from.

use crate::schema::{ActorId, Handle, PlayerController, PlayerState};
use crate::world::{PlayerId, PlayerRecord, Result, Slot, Viewpoint, World, WorldError, hierarchy};

impl World {
    /// A player's controller.
    pub fn controller(&self, player: PlayerId) -> Option<Handle<PlayerController>> {
        self.players.get(player).map(|player| player.controller)
    }

    /// A player's state, which every client sees.
    pub fn player_state(&self, player: PlayerId) -> Option<Handle<PlayerState>> {
        let player = self.players.get(player).filter(|it| !it.is_spectator)?;
        self.get(player.controller)?.player_state.filter(|&state| self.get(state).is_some())
    }

    /// The pawn that a player possesses.
    pub fn pawn(&self, player: PlayerId) -> Option<ActorId> {
        self.players.get(player)?.pawn.filter(|&pawn| self.owning_player(pawn) == Some(player))
    }

    /// Puts a player in control of a pawn, which it then owns and looks from. Its last pawn is left
    /// in the world without an owner, and any other player loses this one.
    pub fn possess(&mut self, player: PlayerId, pawn: impl Into<ActorId>) -> Result<()> {
        let &PlayerRecord { controller, is_spectator, .. } = self.player(player)?;
        if is_spectator {
            return Err(WorldError::IsSpectator(player));
        }
        let slot = self.slot(pawn.into())?;
        let (pawn, rival) = (self.store[slot].id, self.store[slot].extras().possessor);
        self.set_owner(pawn, Some(controller.id()))?;
        if let Some(rival) = rival.filter(|&rival| rival != player) {
            self.record_pawn(rival, None);
        }
        if self.pawn(player) != Some(pawn) {
            self.unpossess(player)?;
        }
        self.record_possession(player, slot);
        Ok(())
    }

    /// Makes an actor that a player owns its pawn.
    pub(in crate::world) fn record_possession(&mut self, player: PlayerId, pawn: Slot) {
        self.store[pawn].extras_mut().possessor = Some(player);
        self.record_pawn(player, Some(self.store[pawn].id));
    }

    /// Takes a player out of its pawn, which stays in the world without an owner.
    pub fn unpossess(&mut self, player: PlayerId) -> Result<()> {
        self.player(player)?;
        if let Some(pawn) = self.pawn(player) {
            self.set_owner(pawn, None)?;
        }
        self.record_pawn(player, None);
        Ok(())
    }

    pub(in crate::world) fn record_pawn(&mut self, player: PlayerId, pawn: Option<ActorId>) {
        let Some(player) = self.players.get_mut(player) else { return };
        player.is_need_known &= pawn.is_none();
        let (controller, old) = (player.controller, std::mem::replace(&mut player.pawn, pawn));
        if let Some(slot) = old.filter(|_| old != pawn).and_then(|old| self.store.present(old)) {
            self.store[slot].extras_mut().possessor = None;
        }
        if let Some(controller) = self.get_mut(controller) {
            controller.pawn = pawn;
        }
    }

    /// Moves the place that a player's relevancy is measured from, as for a spectator.
    pub fn set_viewpoint(&mut self, player: PlayerId, viewpoint: Viewpoint) -> Result<()> {
        match viewpoint {
            Viewpoint::At(place) if !place.iter().all(|axis| axis.is_finite()) => {
                return Err(WorldError::NotFinite);
            }
            Viewpoint::Actor(target) => _ = self.slot(target)?,
            _ => {}
        }
        let old = std::mem::replace(&mut self.player_mut(player)?.viewpoint, viewpoint);
        self.force_view_target(old);
        self.force_view_target(viewpoint);
        Ok(())
    }

    /// Says which way a player looks, at any length, so that a full connection favours what is in front
    /// of it. With `None`, as at first, that is the way that its viewpoint last moved. Zero favours no side.
    pub fn set_view_direction(
        &mut self,
        player: PlayerId,
        direction: Option<[f32; 3]>,
    ) -> Result<()> {
        if !direction.iter().flatten().all(|axis| axis.is_finite()) {
            return Err(WorldError::NotFinite);
        }
        self.player_mut(player)?.view_direction = direction;
        Ok(())
    }

    pub(super) fn force_view_target(&mut self, viewpoint: Viewpoint) {
        if let Viewpoint::Actor(target) = viewpoint
            && let Some(slot) = self.store.present(target)
        {
            self.force_update(slot);
        }
    }

    /// Sets the teams or rooms that a player is in. See [`Relevancy::Group`](crate::Relevancy::Group).
    pub fn set_groups(
        &mut self,
        player: PlayerId,
        groups: impl IntoIterator<Item = u32>,
    ) -> Result<()> {
        let record = self.player_mut(player)?;
        record.groups = groups.into_iter().collect();
        record.groups.sort_unstable();
        record.groups.dedup();
        if record.party.is_some() {
            self.next_journal.changed_views.push(player);
        }
        Ok(())
    }

    /// Moves each view to where its viewpoint now is, and lets go of pawns that were lost.
    pub(in crate::world) fn follow_viewpoints(&mut self) {
        let (store, mut bereft) = (&self.store, Vec::new());
        for player in self.players.iter_mut() {
            let pawn = player.pawn.and_then(|pawn| store.present(pawn));
            let pawn = pawn.filter(|&pawn| store[pawn].player == Some(player.id));
            let place_of = |slot| hierarchy::committed_position(store, slot);
            let position = match player.viewpoint {
                Viewpoint::Pawn => pawn.map(place_of),
                Viewpoint::Actor(actor) => store.present(actor).map(place_of),
                Viewpoint::At(place) => Some(place),
            };
            let had_place = std::mem::replace(&mut player.has_place, position.is_some());
            if let Some(position) = position.filter(|&it| it != player.position) {
                let step = std::array::from_fn(|axis| position[axis] - player.position[axis]);
                (player.heading, player.position) =
                    (if had_place { step } else { [0.0; 3] }, position);
            }
            bereft.extend((pawn.is_none() && player.pawn.is_some()).then_some(player.id));
        }
        bereft.into_iter().for_each(|player| self.record_pawn(player, None));
    }

    pub(in crate::world) fn player(&self, player: PlayerId) -> Result<&PlayerRecord> {
        self.players.get(player).ok_or(WorldError::NoSuchPlayer(player))
    }

    fn player_mut(&mut self, player: PlayerId) -> Result<&mut PlayerRecord> {
        self.players.get_mut(player).ok_or(WorldError::NoSuchPlayer(player))
    }
}
