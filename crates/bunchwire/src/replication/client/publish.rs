//! Taking received values into the private copy and on to the game, and reporting what changed.

use std::any::{Any, TypeId};

use slab::Slab;

use super::copy::{ActorCopy, Unreported, filtered_mask};
use super::{Replica, ReplicaEvent};
use crate::replication::entry::{Relations, holds, read_fields, read_relations, store};
use crate::replication::layout::ClassLayout;
use crate::schema::{Actor, ActorId, Handle, ItemChange, Kind, Prop};
use crate::wire::{self, BitReader};

/// What has changed of one actor since the game last heard. [`Replica::previous`] has the old values.
///
/// ```
/// # use bunchwire::*;
/// # #[derive(Actor)]
/// # struct Hero { health: u8 }
/// fn damage(client: &Client, change: &Change) -> Option<u8> {
///     let hero = client.handle::<Hero>(change.actor).filter(|_| change.includes(Hero::HEALTH))?;
///     client.previous(hero)?.health.checked_sub(client[hero].health)
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// The actor.
    pub actor: ActorId,
    /// The changed properties: bit `i` for the class's property `i`.
    pub properties: u64,
    /// Whether its role, ownership or attachment changed.
    pub relations: bool,
    /// The server's tick that its fixed-size properties are now from.
    pub tick: u64,
    /// The type of the actor's column, which tells its class.
    column: TypeId,
}

impl Change {
    /// Whether a property is among those that changed. One of another class never is.
    pub fn includes<T: 'static>(&self, property: Prop<T>) -> bool {
        self.column == TypeId::of::<Slab<T>>() && self.properties >> property.index() & 1 == 1
    }
}

impl Replica {
    /// An actor as it was before the change that was last polled for it. It holds until the next dispatch.
    pub fn previous<T: Actor>(&self, actor: Handle<T>) -> Option<T> {
        let copy = self.readable(actor.id()).filter(|_| self.get(actor).is_some())?;
        let (class, layout) = (&self.schema.classes()[copy.class], &self.layouts[copy.class]);
        Some(T::from_properties(&mut |index| {
            (&class.properties[index].kind, copy.previous(layout, index))
        }))
    }

    /// The items of a list or map that this last change added, changed and removed.
    pub fn item_changes<T: Actor>(&self, actor: Handle<T>, property: Prop<T>) -> Vec<ItemChange> {
        let Some(copy) = self.readable(actor.id()).filter(|_| self.get(actor).is_some()) else {
            return Vec::new();
        };
        let (index, layout) = (property.index(), &self.layouts[copy.class]);
        self.schema.classes()[copy.class].properties[index]
            .kind
            .item_changes(copy.previous(layout, index), copy.shown(layout, index))
    }

    /// The next event. A change is filled in only now, so that it covers all updates so far.
    #[inline]
    pub(crate) fn next_event(&mut self) -> Option<ReplicaEvent> {
        loop {
            let Some(mut event) = self.events.pop_front() else {
                self.bury_ghosts();
                return None;
            };
            match &mut event {
                ReplicaEvent::Changed(change) => {
                    let key =
                        self.key(change.actor).filter(|&key| self.copies[key].cell().is_some());
                    let copy = key
                        .map(|key| &mut self.copies[key])
                        .or_else(|| self.ghosts.get_mut(&change.actor.guid()))
                        .filter(|copy| copy.id == change.actor);
                    let Some((unreported, copy)) =
                        copy.and_then(|copy| Some((copy.unreported.take()?, copy)))
                    else {
                        continue;
                    };
                    change.column = (self.columns[copy.class].as_ref() as &dyn Any).type_id();
                    (copy.reported, change.tick) = (unreported.properties, copy.tick);
                    (change.properties, change.relations) =
                        (unreported.properties, unreported.relations);
                }
                ReplicaEvent::Rpc(call) => call.resolve(|guid| self.resolves(guid)),
                _ => {}
            }
            return Some(event);
        }
    }

    /// Whether the game has an actor and everything that it refers to.
    pub(crate) fn is_complete(&self, actor: ActorId) -> bool {
        self.present(actor).is_some_and(|copy| {
            let mut words = copy.filtered.iter().flat_map(|it| it.received.iter().zip(&it.shown));
            words.all(|(&received, &shown)| received == 0 || shown != 0)
        })
    }

    /// Whether a reference to this NetGUID leads anywhere.
    fn resolves(&self, guid: u64) -> bool {
        self.by_guid.get(&guid).is_some_and(|&key| self.copies[key].is_shown())
    }

    /// Decodes an entry straight into a copy, and on into the game's value.
    #[inline(always)]
    pub(super) fn read_entry(
        &mut self,
        key: usize,
        tick: u64,
        bits: &mut BitReader<'_>,
    ) -> wire::Result<()> {
        let copy = &mut self.copies[key];
        let (class, layout) = (&self.schema.classes()[copy.class], &self.layouts[copy.class]);
        let (relations, cell, column) =
            (read_relations(bits)?, copy.cell(), &mut *self.columns[copy.class]);
        // The old values of an unreported change are the ones that the game last saw.
        let saved = copy.unreported.map_or(0, |unreported| unreported.properties);
        let (row, previous) = copy.rows.split_at_mut(layout.row_words);
        let mut changed = 0;
        let outcome = read_fields(
            layout,
            bits,
            #[inline(always)]
            |field, bits| {
                let (kind, held) =
                    (&class.properties[field.index].kind, &mut row[field.words.clone()]);
                let old = (saved & field.bit == 0).then(|| &mut previous[field.words.clone()]);
                let is_new = match &field.motion {
                    Some(motion) => motion.replace(relations.is_some(), (held, old), bits)?,
                    None if layout.with_references & field.bit != 0 => {
                        return defer(field.index, kind, held, bits, &mut self.deferred);
                    }
                    None => replace(kind, (held, old), bits, &mut self.words)?,
                };
                if is_new {
                    changed |= field.bit;
                    cell.into_iter()
                        .for_each(|cell| column.read_property(cell, field.index, kind, held));
                }
                Ok(())
            },
        );
        copy.tick = tick;
        if changed != 0 {
            note(copy, Unreported { properties: changed, relations: false }, &mut self.events);
        }
        if relations.is_some() || !self.deferred.is_empty() {
            self.finish_entry(key, relations);
        }
        outcome
    }

    #[inline(never)]
    fn finish_entry(&mut self, key: usize, relations: Option<Relations>) {
        if let Some(relations) = relations {
            self.set_relations(key, relations);
        }
        for (index, words) in std::mem::take(&mut self.deferred) {
            self.apply_value(key, index, words);
        }
    }

    /// Takes in any one property. It is slower than [`Self::read_entry`] for those that need no filtering.
    pub(super) fn apply_value(&mut self, key: usize, index: usize, mut words: Vec<u64>) {
        let copy = &mut self.copies[key];
        let (kind, layout) =
            (&self.schema.classes()[copy.class].properties[index].kind, &self.layouts[copy.class]);
        if layout.fixed >> index & 1 == 1 {
            store(&mut copy.rows[layout.fields[index].words.clone()], &words);
        }
        if filtered_mask(layout) >> index & 1 == 0 {
            return;
        }
        let received = &mut copy.filtered[ClassLayout::rank(filtered_mask(layout), index)].received;
        if layout.with_references >> index & 1 == 1 {
            kind.visit_references(received, &mut |guid| {
                _ = self.references.remove(&(*guid, key, index))
            });
            kind.visit_references(&mut words, &mut |guid| {
                _ = self.references.insert((*guid, key, index))
            });
        }
        *received = words;
        self.publish_filtered(key, index);
    }

    pub(super) fn set_relations(&mut self, key: usize, relations: Relations) {
        let copy = &mut self.copies[key];
        if std::mem::replace(&mut copy.relations, relations) != relations {
            note(copy, Unreported { properties: 0, relations: true }, &mut self.events);
        }
    }

    /// Gives the game a property with its unresolved references cleared, if that differs from what it has.
    pub(super) fn publish_filtered(&mut self, key: usize, index: usize) {
        let class = self.copies[key].class;
        let kind: &Kind = &self.schema.classes()[class].properties[index].kind;
        let rank = ClassLayout::rank(filtered_mask(&self.layouts[class]), index);
        let mut words = self.copies[key].filtered[rank].received.clone();
        kind.visit_references(&mut words, &mut |guid| {
            *guid = if self.resolves(*guid) { self.epoch.word(*guid) } else { 0 }
        });
        let copy = &mut self.copies[key];
        if copy.filtered[rank].shown == words {
            return;
        }
        if let Some(cell) = copy.cell() {
            self.columns[class].read_property(cell, index, kind, &words);
        }
        let old = std::mem::replace(&mut copy.filtered[rank].shown, words);
        if copy.unreported.is_none_or(|unreported| unreported.properties >> index & 1 == 0) {
            copy.filtered[rank].previous = old;
        }
        note(copy, Unreported { properties: 1 << index, relations: false }, &mut self.events);
    }

    /// Has the references to an actor that has come or gone looked at again.
    pub(super) fn mark_referrers(&mut self, target: ActorId) {
        let referrers =
            self.references.range((target.guid(), 0, 0)..=(target.guid(), usize::MAX, 0));
        self.to_heal.extend(referrers.map(|&(_, key, index)| (key, index)));
    }

    /// Ends a dispatch. References heal only now, so that a long list is rewritten once.
    pub(crate) fn heal_references(&mut self) {
        while let Some((key, index)) = self.to_heal.pop_first() {
            self.publish_filtered(key, index);
        }
    }
}

/// Reads a value into `held`, and says whether they differ. If so, it first saves that in `old`.
#[inline(never)]
fn replace(
    kind: &Kind,
    (held, old): (&mut [u64], Option<&mut [u64]>),
    bits: &mut BitReader<'_>,
    words: &mut Vec<u64>,
) -> wire::Result<bool> {
    words.clear();
    kind.decode(bits, words)?;
    let is_new = !holds(held, words);
    if is_new {
        old.into_iter().for_each(|old| store(old, held));
        store(held, words);
    }
    Ok(is_new)
}

/// Reads a value with references. If it is new, it is left for the end of the entry, since
/// resolving it looks at other copies.
#[inline(never)]
fn defer(
    index: usize,
    kind: &Kind,
    held: &[u64],
    bits: &mut BitReader<'_>,
    deferred: &mut Vec<(usize, Vec<u64>)>,
) -> wire::Result<()> {
    let mut words = Vec::new();
    kind.decode(bits, &mut words)?;
    deferred.extend((!holds(held, &words)).then_some((index, words)));
    Ok(())
}

/// Adds to what the game has yet to hear of an actor that it has.
#[inline]
fn note(
    copy: &mut ActorCopy,
    news: Unreported,
    events: &mut std::collections::VecDeque<ReplicaEvent>,
) {
    if copy.cell().is_none() {
        return;
    }
    let unreported = copy.unreported.get_or_insert_with(|| {
        events.push_back(ReplicaEvent::Changed(Change {
            actor: copy.id,
            properties: 0,
            relations: false,
            tick: 0,
            column: TypeId::of::<()>(),
        }));
        Unreported::default()
    });
    unreported.properties |= news.properties;
    unreported.relations |= news.relations;
}
