//! The two ways to hold a state: as the game's own type, or as words.

use std::any::Any;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Precision, Source, StateClass};
use crate::mask::ones;
use crate::play::Blend;
use crate::{Actor, ActorId, World};

/// Each `class` is its own. Words may run on past their value.
pub(super) trait Body: Any + Send + Sync {
    fn write(&self, class: &StateClass, property: usize, precision: Precision, out: &mut Vec<u64>);
    fn read(&mut self, class: &StateClass, property: usize, precision: Precision, words: &[u64]);
    fn duplicate(&self) -> Arc<dyn Body>;
    /// `None` if `to` is held the other way.
    fn blend(&self, class: &StateClass, to: &dyn Any, share: f32) -> Option<Arc<dyn Body>>;
    /// Whether the game's own code takes the way to `to` for a teleport.
    fn jumps_to(&self, to: &dyn Any) -> bool;
    fn store(&self, class: &StateClass, world: &mut World, actor: ActorId);
}

impl<T: Actor + Blend> Body for T {
    fn write(&self, class: &StateClass, property: usize, precision: Precision, out: &mut Vec<u64>) {
        self.write_property(property, class.kind(property, precision), out);
    }

    fn read(&mut self, class: &StateClass, property: usize, precision: Precision, words: &[u64]) {
        self.read_property(property, class.kind(property, precision), words);
    }

    fn duplicate(&self) -> Arc<dyn Body> {
        Arc::new(self.clone())
    }

    fn blend(&self, _: &StateClass, to: &dyn Any, share: f32) -> Option<Arc<dyn Body>> {
        Some(Arc::new(Blend::blend(self, to.downcast_ref()?, share)))
    }

    fn jumps_to(&self, to: &dyn Any) -> bool {
        to.downcast_ref().is_some_and(|to| Blend::jumps_to(self, to))
    }

    fn store(&self, _: &StateClass, world: &mut World, actor: ActorId) {
        if let Some(actor) = world.handle::<T>(actor) {
            world[actor].clone_from(self);
        }
    }
}

/// The fine words of each property. One is made for each actor in each tick, so a small one is a single allocation.
#[derive(Clone)]
pub(super) struct Row(SmallVec<[SmallVec<[u64; 4]>; 4]>);

impl Row {
    pub fn load(class: &StateClass, source: Source<'_>, actor: ActorId) -> Option<Self> {
        let mut row = Self((0..class.len()).map(|_| SmallVec::new()).collect());
        for property in 0..class.len() {
            row.read(class, property, Precision::Wire, source.value(actor, property)?.words());
        }
        Some(row)
    }
}

fn needs_converting(class: &StateClass, property: usize, precision: Precision) -> bool {
    precision == Precision::Wire && class.blended() >> property & 1 == 1
}

impl Body for Row {
    fn write(&self, class: &StateClass, property: usize, precision: Precision, out: &mut Vec<u64>) {
        let (kind, words) = (class.kind(property, Precision::Fine), &self.0[property]);
        match needs_converting(class, property, precision) {
            true => kind.requantise(class.kind(property, precision), &mut &words[..], out),
            false => out.extend_from_slice(words),
        }
    }

    fn read(
        &mut self,
        class: &StateClass,
        property: usize,
        precision: Precision,
        mut words: &[u64],
    ) {
        let (kind, own) = (class.kind(property, precision), &mut self.0[property]);
        own.clear();
        match needs_converting(class, property, precision) {
            true => kind.requantise(class.kind(property, Precision::Fine), &mut words, own),
            false => own.extend_from_slice(&words[..kind.span(words)]),
        }
    }

    fn duplicate(&self) -> Arc<dyn Body> {
        Arc::new(self.clone())
    }

    fn blend(&self, class: &StateClass, to: &dyn Any, share: f32) -> Option<Arc<dyn Body>> {
        let (mut blended, mut words) = (to.downcast_ref::<Self>()?.clone(), Vec::new());
        for property in ones(class.blended()) {
            let (from, to) = (&self.0[property][..], &blended.0[property][..]);
            words.clear();
            // Back from `to`, which has the parts that do not blend.
            class.kind(property, Precision::Fine).shift(
                &mut [to, to, from],
                1.0 - share,
                &mut words,
            );
            blended.read(class, property, Precision::Fine, &words);
        }
        Some(Arc::new(blended))
    }

    fn jumps_to(&self, _: &dyn Any) -> bool {
        false
    }

    fn store(&self, class: &StateClass, world: &mut World, actor: ActorId) {
        let mut words = Vec::new();
        for property in 0..class.len() {
            words.clear();
            self.write(class, property, Precision::Wire, &mut words);
            world.set_words(actor, property, &words);
        }
    }
}
