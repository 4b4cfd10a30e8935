//! Who may see what of an actor: hiding, property conditions and dormancy.

use super::store::Slot;
use super::streams::Sight;
use super::world::Result;
use super::{World, WorldError};
use crate::limits;
use crate::replication::PlayerId;
use crate::schema::{Actor, ActorId, Condition, Handle, Prop};

/// Whether an actor sleeps. A sleeping actor has no channel and costs nothing, and clients keep it.
///
/// Its changes wait for [`World::flush_dormancy`], for waking, or for a player to come into range.
/// It never sleeps for its owner, who needs the channel for calls.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dormancy {
    /// It sleeps for nobody.
    #[default]
    Awake,
    /// It sleeps for everybody. A level actor that starts so sends nothing until it has changed.
    All,
    /// It sleeps for these players.
    For(Vec<PlayerId>),
}

impl World {
    /// Hides an actor from a player, or ends that. Hiding takes effect at the next flush, with no
    /// grace, and covers the actor's followers and all players on the same connection.
    pub fn set_hidden_from(
        &mut self,
        actor: impl Into<ActorId>,
        from: PlayerId,
        hidden: bool,
    ) -> Result<()> {
        let slot = self.slot(actor.into())?;
        if self.controller(from).ok_or(WorldError::NoSuchPlayer(from))? == self.store[slot].id {
            return Err(WorldError::Invalid(
                "a controller cannot be hidden from its own player".into(),
            ));
        }
        let players = &mut self.store[slot].extras_mut().hidden_from;
        _ = if hidden { players.insert(from) } else { players.remove(&from) };
        self.forget_absent_players(slot);
        self.stir_with_followers(slot);
        Ok(())
    }

    /// Switches a `#[net(custom)]` property on or off. It starts on, and clients keep the last value that they got.
    pub fn set_custom_condition<T: Actor>(
        &mut self,
        actor: Handle<T>,
        property: Prop<T>,
        on: bool,
    ) -> Result<()> {
        let (slot, bit) =
            self.conditional(actor.id(), property.index(), Condition::Custom, "custom")?;
        let extras = self.store[slot].extras_mut();
        if on == (extras.switched_off & bit == 0) {
            return Ok(());
        }
        extras.switched_off ^= bit;
        extras.resighted.extend(on.then_some(None));
        self.stir(slot);
        Ok(())
    }

    /// Lets one player see a `#[net(per_player)]` property, or ends that. At first nobody sees it.
    pub fn set_revealed_to<T: Actor>(
        &mut self,
        actor: Handle<T>,
        property: Prop<T>,
        to: PlayerId,
        revealed: bool,
    ) -> Result<()> {
        let (slot, bit) =
            self.conditional(actor.id(), property.index(), Condition::PerPlayer, "per_player")?;
        self.view(to)?;
        let extras = self.store[slot].extras_mut();
        let mask = extras.revealed.entry(to).or_default();
        extras.resighted.extend((revealed && *mask & bit == 0).then_some(Some(to)));
        *mask = if revealed { *mask | bit } else { *mask & !bit };
        self.forget_absent_players(slot);
        self.stir(slot);
        Ok(())
    }

    /// Keeps an actor's settings for players from outgrowing the players that there are.
    fn forget_absent_players(&mut self, slot: Slot) {
        let (views, extras) = (&self.views, self.store[slot].extras_mut());
        let exists = |player: &PlayerId| {
            views.get(player.slot as usize).is_some_and(|view| view.player == *player)
        };
        if extras.hidden_from.len().max(extras.revealed.len()) > 2 * views.len() {
            extras.hidden_from.retain(exists);
            extras.revealed.retain(|player, _| exists(player));
        }
    }

    /// Has a connection's dormant copies catch up with what was revealed to a player who has just come.
    pub(super) fn resend_revealed(&mut self, player: PlayerId, viewer: u16) {
        for slot in self.viewers[viewer].subscriptions() {
            if self.store[slot].extras().revealed.get(&player).is_some_and(|&mask| mask != 0) {
                self.store[slot].extras_mut().resighted.insert(Some(player));
                self.stir(slot);
            }
        }
    }

    fn conditional(
        &self,
        actor: ActorId,
        index: usize,
        condition: Condition,
        attribute: &str,
    ) -> Result<(Slot, u64)> {
        let slot = self.slot(actor)?;
        match self.store.class(slot).properties.get(index) {
            Some(property) if property.condition == condition => Ok((slot, 1 << index)),
            _ => {
                Err(WorldError::Invalid(format!("that property is not marked #[net({attribute})]")))
            }
        }
    }

    /// Puts an actor to sleep or wakes it. Changes made before the next flush are still sent.
    pub fn set_dormancy(
        &mut self,
        actor: impl Into<ActorId>,
        mut dormancy: Dormancy,
    ) -> Result<()> {
        let slot = self.slot(actor.into())?;
        if self.store[slot].extras().parent.is_some() {
            return Err(WorldError::Invalid("a sub-object sleeps when its actor does".into()));
        }
        if let Dormancy::For(players) = &mut dormancy {
            players.sort_unstable();
        }
        let extras = self.store[slot].extras_mut();
        extras.has_slept |= dormancy != Dormancy::Awake;
        extras.dormancy = dormancy;
        self.with_sub_objects(slot).into_iter().for_each(|slot| self.stir(slot));
        Ok(())
    }

    /// Sends a sleeping actor's changes, after which it sleeps again.
    pub fn flush_dormancy(&mut self, actor: impl Into<ActorId>) -> Result<()> {
        for slot in self.with_sub_objects(self.slot(actor.into())?) {
            self.store[slot].extras_mut().flushed_at = self.frame;
            self.stir(slot);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn is_owned_by(&self, slot: Slot, viewer: u16) -> bool {
        self.store[slot].player.is_some_and(|player| self.viewer_of(player) == Some(viewer))
    }

    #[inline]
    pub(super) fn is_hidden(&self, mut slot: Slot, viewer: u16) -> bool {
        for _ in 0..=limits::NESTING {
            let Some(extras) = &self.store[slot].extras else { return false };
            if self.viewers[viewer].players().any(|player| extras.hidden_from.contains(&player)) {
                return true;
            }
            // A player keeps its own pawn when the vehicle that it rides is hidden.
            let follows = extras.parent.is_some() || !self.is_owned_by(slot, viewer);
            let Some(leader) = self.leader_of(slot).filter(|_| follows) else { return false };
            slot = leader;
        }
        true
    }

    #[inline]
    pub(super) fn is_dormant(&self, slot: Slot, viewer: u16) -> bool {
        let sleeps = match &self.store[self.root_of(slot)].extras().dormancy {
            Dormancy::Awake => false,
            Dormancy::All => true,
            Dormancy::For(players) => {
                self.viewers[viewer].players().all(|player| players.binary_search(&player).is_ok())
            }
        };
        sleeps && !self.is_owned_by(slot, viewer)
    }

    /// What a connection may see of an actor now, initial-only properties aside.
    #[inline(always)]
    pub(super) fn sight(&self, slot: Slot, viewer: u16) -> Sight {
        let layout = self.store.layout(slot);
        if layout.is_public() && self.store[slot].player.is_none() {
            return Sight { visible: layout.public, owned: false, autonomous: false };
        }
        self.particular_sight(slot, viewer)
    }

    fn particular_sight(&self, slot: Slot, viewer: u16) -> Sight {
        let (layout, extras) = (self.store.layout(slot), self.store[slot].extras());
        let owned = self.is_owned_by(slot, viewer);
        let autonomous =
            owned && self.store[self.root_of(slot)].extras().possessor == self.store[slot].player;
        let mut visible = layout.public;
        if !layout.is_public() {
            visible |= layout.mask(if owned { Condition::OwnerOnly } else { Condition::SkipOwner });
            visible |= layout.mask(if autonomous {
                Condition::AutonomousOnly
            } else {
                Condition::SimulatedOnly
            });
            visible |= layout.mask(Condition::Custom) & !extras.switched_off;
            let revealed = self.viewers[viewer].players().filter_map(|it| extras.revealed.get(&it));
            visible |= revealed.fold(0, |all, mask| all | mask);
        }
        Sight { visible, owned, autonomous }
    }
}
