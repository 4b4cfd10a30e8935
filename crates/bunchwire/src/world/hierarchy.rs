//! Walking the graph that owners, sub-objects, attachments and shared relevancy make.

use super::dependents::Tie;
use super::{Slot, Store};
use crate::codec::Committed;
use crate::limits;
use crate::schema::{Transform, compose};

/// A sub-object's actor, whose channel, dormancy and role it shares; or else the actor itself.
#[inline]
pub(crate) fn root_of(store: &Store, slot: Slot) -> Slot {
    let parent = store[slot].extras.as_ref().and_then(|extras| extras.parent);
    parent.and_then(|parent| store.find(parent)).unwrap_or(slot)
}

/// An actor that has ended leads only what ends with it. One that is torn off leads what is attached to it.
#[inline]
pub(crate) fn leader_of(store: &Store, follower: Slot) -> Option<Slot> {
    let leader = store.find(store[follower].leader()?)?;
    (store[leader].is_present() || !store[follower].is_present()).then_some(leader)
}

/// Where an actor is by committed positions, which costs no quantising.
pub(crate) fn committed_position(store: &Store, slot: Slot) -> [f32; 3] {
    if store[slot].extras().attached_to.is_none() {
        return store[slot].position;
    }
    let local = |slot| {
        let Committed { class, layout, row, .. } = store.committed(slot);
        let sent = class
            .transform(|at| (&class.properties[at].kind, &row[layout.fields[at].words.clone()]));
        Some(sent?.moved_to(store[slot].position.map(f64::from)))
    };
    compose(carriers(store, slot).map(local)).unwrap_or_default().position()
}

/// Its place by the game's values as they are now.
pub(super) fn transform(store: &Store, slot: Slot) -> Option<Transform> {
    compose(carriers(store, slot).map(|slot| store.local_transform(slot)))
}

/// The actor, and then what it is attached to, and so on.
fn carriers(store: &Store, slot: Slot) -> impl Iterator<Item = Slot> {
    std::iter::successors(Some(slot), |&slot| store.find(store[slot].extras().attached_to?))
        .take(limits::NESTING + 1)
}

pub(super) fn dependents(store: &Store, slot: Slot, tie: Tie) -> Vec<Slot> {
    store[slot].extras().dependents.by(tie).collect()
}

/// An actor's sub-objects, and then the actor.
pub(super) fn with_sub_objects(store: &Store, slot: Slot) -> Vec<Slot> {
    store[slot].extras().dependents.by(Tie::Parent).chain([slot]).collect()
}

/// An actor and all that it owns, directly or not, with their sub-objects.
pub(super) fn with_possessions(store: &Store, slot: Slot) -> Vec<Slot> {
    descendants(store, slot, &[Tie::Parent, Tie::Owner])
}

/// An actor and all that share its relevancy, directly or not.
pub(super) fn with_followers(store: &Store, slot: Slot) -> Vec<Slot> {
    descendants(store, slot, &[Tie::Leader])
}

fn descendants(store: &Store, slot: Slot, ties: &[Tie]) -> Vec<Slot> {
    let (mut found, mut next) = (vec![slot], 0);
    while let Some(&slot) = found.get(next) {
        found.extend(ties.iter().flat_map(|&tie| store[slot].extras().dependents.by(tie)));
        next += 1;
    }
    found
}

/// Whether `slot` may depend on `target`, with no circle and no chain past the limit.
pub(super) fn may_depend(store: &Store, slot: Slot, target: Slot) -> bool {
    let below = layers(slot, |slot| store[slot].extras().dependents.all());
    !layers_above(store, target).any(|layer| layer.contains(&slot))
        && has_room_below(store, target, below.count())
}

/// Whether a chain of so many actors may hang from this one.
pub(super) fn has_room_below(store: &Store, slot: Slot, chain: usize) -> bool {
    layers_above(store, slot).count() - 1 + chain <= limits::NESTING
}

/// The actor, then those that it depends on, and so on.
fn layers_above(store: &Store, slot: Slot) -> impl Iterator<Item = Vec<Slot>> {
    layers(slot, |slot| store[slot].ties().filter_map(|(_, id)| store.present(id)))
}

/// Breadth first from `slot`. An actor is in as many layers as there are lengths of ways to it.
fn layers<I: Iterator<Item = Slot>>(
    slot: Slot,
    neighbours: impl Fn(Slot) -> I,
) -> impl Iterator<Item = Vec<Slot>> {
    std::iter::successors(Some(vec![slot]), move |layer| {
        let mut next: Vec<_> = layer.iter().flat_map(|&slot| neighbours(slot)).collect();
        next.sort_unstable();
        next.dedup();
        (!next.is_empty()).then_some(next)
    })
}

/// Enters an actor among the dependents of all that it depends on.
pub(super) fn tie(store: &mut Store, slot: Slot) {
    let id = store[slot].id;
    for (tie, above) in store[slot].ties() {
        if let Some(above) = store.find(above) {
            store[above].extras_mut().dependents.insert(tie, id, slot);
        }
    }
}

pub(super) fn untie(store: &mut Store, slot: Slot) {
    let id = store[slot].id;
    for (tie, above) in store[slot].ties() {
        if let Some(above) = store.find(above) {
            store[above].extras_mut().dependents.remove(tie, id);
        }
    }
}
