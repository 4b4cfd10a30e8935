//! What must hold of the world between any two calls.

use std::collections::BTreeSet;

use super::{ActorState, Slot, World};

impl World {
    pub(crate) fn check_invariants(&self) {
        let store = &self.store;
        let dirty = BTreeSet::from_iter(self.committer.dirty().iter().copied());
        let forced = BTreeSet::from_iter(self.next_journal.forced.iter().copied());
        let retired = BTreeSet::from_iter(self.next_journal.retired.iter().copied());
        let (mut records, mut ties, mut dependents) = (0, 0, 0);
        for record in store.records().iter().filter(|record| record.state != ActorState::Vacant) {
            let (id, slot, extras) = (record.id, Slot::of(record.id), record.extras());
            let by_guid = crate::ActorId::from_guid(id.guid()).and_then(|id| store.find(id));
            assert_eq!(by_guid, Some(slot), "{id} is found by its NetGUID");
            assert_eq!(store.table(record.class()).slot(record.cell()), Some(slot), "{id}'s cell");
            assert_eq!(record.is_dirty, dirty.contains(&id), "{id} is listed if it is dirty");
            assert_eq!(record.is_forced, forced.contains(&slot), "{id} is listed if it is forced");
            assert_eq!(record.is_retiring, retired.contains(&slot), "{id} is listed if it retires");
            assert!(record.is_dirty || !record.is_forced, "{id} is dirty if it is forced");
            records += 1;
            if !record.is_present() {
                continue;
            }
            let above = extras.parent.or(record.owner).and_then(|it| self.owning_player(it));
            assert_eq!(
                record.player,
                extras.controller_of.or(above),
                "{id} is its owner's player's"
            );
            for (tie, above) in
                record.ties().filter_map(|(tie, it)| Some((tie, store.present(it)?)))
            {
                assert!(
                    store[above].extras().dependents.by(tie).any(|it| it == slot),
                    "{id}'s {tie:?}"
                );
                ties += 1;
            }
            dependents += extras.dependents.all().count();
        }
        assert_eq!((records, ties), (store.len(), dependents), "records, and ties");
        for player in self.players.iter() {
            let Some(party) = player.party else { continue };
            let agrees = |other| self.players.get(other).is_some_and(|it| it.party == Some(party));
            assert!(party.players().any(|it| it == player.id), "{:?} is in its party", player.id);
            assert!(party.players().all(agrees), "{party:?} is that of all its players");
        }
    }
}
