//! What must hold of a replica between any two calls.

use super::Replica;
use crate::codec::Call;

impl Replica {
    /// Panics if the tables contradict each other, which is a fault of this library's. It looks at everything.
    pub fn check_invariants(&self) {
        let (mut channels, mut waiting_cost) = (0, 0);
        for (key, copy) in self.copies.iter() {
            let id = copy.id;
            let by_guid = crate::ActorId::from_guid(id.guid()).and_then(|id| self.copies.find(id));
            assert_eq!(by_guid, Some(key), "{id} is found by its NetGUID");
            if let Some(index) = copy.channel {
                assert_eq!(self.bindings.copy_on(index), Some(key), "{id} is bound to its channel");
                assert!(copy.ending.is_none(), "{id} has a channel, and is ending");
                channels += 1;
            }
            if let Some(parent) = copy.extras().parent {
                assert!(self.copies.sub_objects(parent).contains(&key), "{id} is {parent}'s");
                assert!(
                    !copy.is_shown() || self.contains(parent),
                    "{id} is shown without {parent}"
                );
            }
            waiting_cost += copy.extras().calls.iter().map(Call::cost).sum::<usize>();
        }
        assert_eq!((channels, waiting_cost), (self.bindings.bound(), self.calls.waiting_cost));
        assert!(self.references.referrers().all(|(key, _)| self.copies.get(key).is_some()));
        let listed =
            (0..self.schema().classes().len()).flat_map(|class| self.actors_of(class)).flatten();
        assert_eq!(listed.count(), self.actors().count(), "each actor is in its class's list");
    }
}
