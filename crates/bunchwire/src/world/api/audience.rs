//! Choosing who gets an actor and its properties: relevancy, hiding, conditions and dormancy.

use crate::schema::{Actor, ActorId, Condition, Handle, Key, Prop, Relevancy};
use crate::world::error::positive;
use crate::world::{Dormancy, PlayerId, Result, Slot, World, WorldError, hierarchy};

impl World {
    /// Replaces the rule that an actor has from its class.
    ///
    /// The owner sees the actor under every rule. Distances are in three dimensions, between true positions even
    /// beyond a stated `range`, and as exact as an `f32`. An actor that only distance takes out of a view lingers,
    /// with updates, for `RelevantTimeout`.
    pub fn set_relevancy(&mut self, actor: impl Into<ActorId>, relevancy: Relevancy) -> Result<()> {
        let slot = self.slot(actor.into())?;
        match relevancy {
            Relevancy::Within(_) if self.store.class(slot).position.is_none() => {
                return Err(WorldError::NoPosition(self.store[slot].id));
            }
            Relevancy::Within(radius) => _ = positive("a cull distance", radius)?,
            Relevancy::With(leader) => {
                self.check_link(slot, Some(leader))?;
                // An actor without extras is taken to follow nothing.
                self.store[slot].extras_mut();
            }
            _ => {}
        }
        self.relink(slot, |record| record.relevancy = relevancy);
        Ok(())
    }

    /// Installs the game's own test, such as line of sight. It can only take actors out of a view, and is
    /// asked in every flush about the [tested](Self::set_tested) actors that their rule lets in, or that
    /// linger. One that fails goes at once. For a spectator who watches a player, it is asked about that player.
    pub fn set_relevancy_test(
        &mut self,
        test: impl Fn(&World, PlayerId, ActorId) -> bool + Send + 'static,
    ) {
        self.test = Some(Box::new(test));
    }

    /// Has the game's relevancy test apply to an actor, or ends that.
    pub fn set_tested(&mut self, actor: impl Into<ActorId>, tested: bool) -> Result<()> {
        let slot = self.slot(actor.into())?;
        self.store[slot].extras_mut().is_tested = tested;
        self.force_update(slot);
        Ok(())
    }

    /// What that test says. It cannot be asked about an actor that the game has destroyed.
    #[inline(always)]
    pub(crate) fn passes_test(&self, player: PlayerId, slot: Slot) -> Option<bool> {
        let record = &self.store[slot];
        match &self.test {
            Some(test) if record.extras().is_tested => {
                let followed = self.players.get(player).and_then(|it| it.followed);
                let player =
                    followed.filter(|&it| self.players.get(it).is_some()).unwrap_or(player);
                record.is_present().then(|| test(self, player, record.id))
            }
            _ => Some(true),
        }
    }

    /// Hides an actor from a player, or ends that. Hiding takes effect at the next flush, with no
    /// grace, and covers the actor's followers and all players on the same connection.
    pub fn set_hidden_from(
        &mut self,
        actor: impl Into<ActorId>,
        from: PlayerId,
        hidden: bool,
    ) -> Result<()> {
        let slot = self.slot(actor.into())?;
        if self.player(from)?.controller == self.store[slot].id {
            return Err(WorldError::IsController(self.store[slot].id));
        }
        let players = &mut self.store[slot].extras_mut().hidden_from;
        _ = if hidden { players.insert(from) } else { players.remove(&from) };
        self.forget_absent_players(slot);
        self.force_update_with_followers(slot);
        Ok(())
    }

    /// Switches a `#[net(custom)]` property on or off. It starts on, and clients keep the last value that they got.
    pub fn set_custom_condition<T: Actor>(
        &mut self,
        actor: Handle<T>,
        property: Prop<T>,
        on: bool,
    ) -> Result<()> {
        self.switch_property(actor, property, on)
    }

    /// The same for any class.
    pub fn switch_property<'k>(
        &mut self,
        actor: impl Into<ActorId>,
        property: impl Into<Key<'k>>,
        on: bool,
    ) -> Result<()> {
        let (slot, bit) = self.conditional(actor.into(), property.into(), Condition::Custom)?;
        let extras = self.store[slot].extras_mut();
        if on != (extras.switched_off & bit == 0) {
            extras.switched_off ^= bit;
            self.next_journal.revealed.extend(on.then_some((slot, None)));
            self.force_update(slot);
        }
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
        self.reveal_property(actor, property, to, revealed)
    }

    /// The same for any class.
    pub fn reveal_property<'k>(
        &mut self,
        actor: impl Into<ActorId>,
        property: impl Into<Key<'k>>,
        to: PlayerId,
        revealed: bool,
    ) -> Result<()> {
        let (slot, bit) = self.conditional(actor.into(), property.into(), Condition::PerPlayer)?;
        self.player(to)?;
        let mask = self.store[slot].extras_mut().revealed.entry(to).or_default();
        self.next_journal
            .revealed
            .extend((revealed && *mask & bit == 0).then_some((slot, Some(to))));
        *mask = if revealed { *mask | bit } else { *mask & !bit };
        self.forget_absent_players(slot);
        self.force_update(slot);
        Ok(())
    }

    /// Treats what a player may see of an actor as newly revealed, since it has joined a party that
    /// has a copy without that.
    pub(crate) fn reveal_again(&mut self, slot: Slot, to: PlayerId) {
        if self.store[slot].extras().revealed.get(&to).is_some_and(|&mask| mask != 0) {
            self.next_journal.revealed.push((slot, Some(to)));
            self.force_update(slot);
        }
    }

    /// The slot, and the bit of a property that has this condition.
    fn conditional(
        &self,
        actor: ActorId,
        property: Key<'_>,
        condition: Condition,
    ) -> Result<(Slot, u64)> {
        let (slot, index) = self.find_property(actor, property)?;
        let fits = self.store.class(slot).properties[index].condition == condition;
        fits.then_some((slot, 1 << index)).ok_or(WorldError::WrongCondition(condition))
    }

    /// Keeps an actor's settings for players from outgrowing the players that there are.
    pub(super) fn forget_absent_players(&mut self, slot: Slot) {
        let (players, extras) = (&self.players, self.store[slot].extras_mut());
        if extras.hidden_from.len().max(extras.revealed.len()).max(extras.priorities.len())
            > 2 * players.len()
        {
            extras.hidden_from.retain(|&player| players.get(player).is_some());
            extras.revealed.retain(|&player, _| players.get(player).is_some());
            extras.priorities.retain(|&player, _| players.get(player).is_some());
        }
    }

    /// Puts an actor to sleep or wakes it. Changes made before the next flush are still sent.
    ///
    /// Its channel closes once its last state is acknowledged. A client keeps a dormant copy that is out of range,
    /// unless the actor is destroyed, hidden, or changed and flushed meanwhile.
    pub fn set_dormancy(&mut self, actor: impl Into<ActorId>, dormancy: Dormancy) -> Result<()> {
        let slot = self.slot(actor.into())?;
        if self.store[slot].extras().parent.is_some() {
            return Err(WorldError::IsSubObject(self.store[slot].id));
        }
        self.store[slot].set_dormancy(dormancy);
        for slot in hierarchy::with_sub_objects(&self.store, slot) {
            self.force_update(slot);
        }
        Ok(())
    }

    /// Sends a sleeping actor's changes, after which it sleeps again.
    ///
    /// That includes changes which are made later in the same tick.
    pub fn flush_dormancy(&mut self, actor: impl Into<ActorId>) -> Result<()> {
        for slot in hierarchy::with_sub_objects(&self.store, self.slot(actor.into())?) {
            self.store[slot].is_dormancy_flushed = true;
            self.force_update(slot);
        }
        Ok(())
    }
}
