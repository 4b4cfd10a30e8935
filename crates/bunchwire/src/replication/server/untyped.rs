//! The world by index and in words, for the C interface, whose classes have no Rust types.
//!
//! Indices must be within the actor's class, and words must have been made for their kind.

use super::World;
use super::world::Result;
use crate::replication::call::Request;
use crate::replication::{CallError, PlayerId};
use crate::schema::{ActorId, Handle, Kind, PlayerState, Prop};

#[doc(hidden)]
impl World {
    /// The index of an actor's class, and its id in the form that is quickest to look up.
    #[inline]
    pub fn locate(&self, actor: ActorId) -> Option<(ActorId, usize)> {
        let record = &self.store[self.store.present(actor)?];
        Some((record.id, record.class.into()))
    }

    /// Appends a property's words. A reference to an actor that is gone reads as none.
    pub fn words(&self, actor: ActorId, property: usize, out: &mut Vec<u64>) {
        let Some(slot) = self.store.present(actor) else { return };
        let (record, start) = (&self.store[slot], out.len());
        let kind = &self.store.class(slot).properties[property].kind;
        let column = &self.store.tables[usize::from(record.class)].column;
        column.write_property(record.cell as usize, property, kind, out);
        self.resolve_references(kind, &mut out[start..]);
    }

    /// Sets a property to words that nothing was clamped for.
    #[inline]
    pub fn set_words(&mut self, actor: ActorId, property: usize, words: &[u64]) {
        if let Some(slot) = self.store.present(actor) {
            self.store.assign(slot, property, words);
            self.mark_dirty(slot);
        }
    }

    /// Sets a property to what `write` makes of a value for a kind, and warns if that clamps it.
    pub fn set_words_with<E>(
        &mut self,
        actor: ActorId,
        property: usize,
        write: impl Fn(&Kind, &mut Vec<u64>) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        self.store.present(actor).map_or(Ok(()), |slot| self.write_property(slot, property, write))
    }

    /// As [`World::call`], given the words of the arguments and whether any was clamped.
    pub fn call_words(
        &mut self,
        actor: ActorId,
        index: usize,
        (args, is_clamped): (Vec<u64>, bool),
    ) -> std::result::Result<(), CallError> {
        self.make_call(actor, |rpcs| Ok(Request { index, info: &rpcs[index], args, is_clamped }))
    }

    /// [`World::set_revealed_to`] for one player, or else [`World::set_custom_condition`].
    pub fn set_visible(
        &mut self,
        actor: ActorId,
        property: usize,
        to: Option<PlayerId>,
        on: bool,
    ) -> Result<()> {
        // Those two go by the actor's real class, and not by the type of its handle.
        let (actor, property) = (Handle::<PlayerState>::new(actor), Prop::new(property));
        match to {
            Some(player) => self.set_revealed_to(actor, property, player, on),
            None => self.set_custom_condition(actor, property, on),
        }
    }
}
