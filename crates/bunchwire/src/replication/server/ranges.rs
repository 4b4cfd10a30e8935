//! Values beyond their ranges. Clients get the nearest one, the game gets a warning, and the server
//! goes on by the true position.

use super::World;
use super::store::Slot;
use crate::replication::clamped::Member;
use crate::schema::{Kind, watch_clamps};

/// The square of a distance between any two such coordinates is a finite `f32`.
const FURTHEST: f64 = 1e18;

impl World {
    /// Follows up the commit of an actor that has, or had, a value beyond its range.
    #[cold]
    pub(super) fn on_clamped(&mut self, slot: Slot) {
        for index in 0..self.store.class(slot).properties.len() {
            if watch_clamps(|| self.store.current(slot, index)).1 {
                self.warn_of_clamp(slot, Member::Property(index));
            }
        }
        let (Some(point), Some(index)) = (self.local_point(slot), self.store.class(slot).position)
        else {
            return;
        };
        let kind = &self.store.class(slot).properties[index].kind;
        let is_off_range = point != kind.point(&self.store.current(slot, index));
        self.store[slot].is_off_range = is_off_range;
        self.move_to(slot, point.map(|axis| axis as f32));
    }

    pub(super) fn warn_of_clamp(&mut self, slot: Slot, member: Member) {
        let actor = (self.store[slot].class.into(), self.store[slot].id);
        self.warnings.extend(self.clamped.warning(&self.store.schema, actor, member));
    }

    /// Where the game's value is, relative to its carrier: quantised, unless that would clamp it.
    pub(super) fn local_point(&self, slot: Slot) -> Option<[f64; 3]> {
        let (class, index) = (self.store.class(slot), self.store.class(slot).position?);
        let kind = &class.properties[index].kind;
        Some(match watch_clamps(|| self.store.current(slot, index)) {
            (words, false) => {
                self.store[slot].extras().unclamped_position.unwrap_or(kind.point(&words))
            }
            (_, true) => {
                let raw = kind.unquantised();
                measurable(raw.point(&self.store.current_as(slot, index, &raw)))
            }
        })
    }

    /// Sets a property to what `write` makes of a value, given a kind.
    pub(super) fn write_property<E>(
        &mut self,
        slot: Slot,
        index: usize,
        write: impl Fn(&Kind, &mut Vec<u64>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (kind, words) =
            (&self.store.class(slot).properties[index].kind, &mut self.scratch.words);
        words.clear();
        let (outcome, is_clamped) = watch_clamps(|| write(kind, words));
        outcome?;
        let raw = (is_clamped && self.store.class(slot).position == Some(index))
            .then(|| kind.unquantised());
        self.store.assign(slot, index, words);
        if let Some(raw) = raw {
            words.clear();
            write(&raw, words)?;
            self.store.assign_unclamped(slot, measurable(raw.point(words)));
        }
        if is_clamped {
            self.warn_of_clamp(slot, Member::Property(index));
        }
        self.mark_dirty(slot);
        Ok(())
    }
}

fn measurable(point: [f64; 3]) -> [f64; 3] {
    point.map(|axis| if axis.is_nan() { 0.0 } else { axis.clamp(-FURTHEST, FURTHEST) })
}
