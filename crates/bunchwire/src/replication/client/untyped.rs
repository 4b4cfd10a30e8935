//! The replica by index and in words, for the C interface, whose classes have no Rust types.

use super::Replica;
use crate::replication::Call;
use crate::schema::{ActorId, Epoch};

#[doc(hidden)]
impl Replica {
    /// The index of an actor's class, and its id in the form that is quickest to look up.
    #[inline]
    pub fn locate(&self, actor: ActorId) -> Option<(ActorId, usize)> {
        self.readable(actor).map(|copy| (copy.id, copy.class))
    }

    /// Appends a property's words. The index must be within the actor's class.
    #[inline]
    pub fn words(&self, actor: ActorId, property: usize, out: &mut Vec<u64>) {
        if let Some(copy) = self.readable(actor) {
            let (layout, start) = (&self.layouts[copy.class], out.len());
            out.extend_from_slice(copy.shown(layout, property));
            if layout.with_references >> property & 1 == 1 {
                let kind = &self.schema.classes()[copy.class].properties[property].kind;
                Epoch::ANY.strip(kind, &mut out[start..]);
            }
        }
    }
}

#[doc(hidden)]
impl Call {
    /// The indices of its class and its RPC, and the words of its arguments.
    pub fn words(&self) -> (usize, usize, &[u64]) {
        (self.class, self.index, &self.args)
    }
}
