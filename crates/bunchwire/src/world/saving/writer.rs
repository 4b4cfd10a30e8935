//! Putting a world, or what a tick has changed of it, in a delta.
//!
//! ```text
//! state:  class gamma · each fixed-size property · is off range u1 · [the true position, 3 f64]
//! ```
//!
//! Properties are encoded as in a call's arguments.

use super::forms::{SavedCounters, SavedMap, SavedRules, SavedView};
use crate::checkpoint::{Delta, Part, Subject};
use crate::limits;
use crate::mask::ones;
use crate::schema::ActorId;
use crate::wire::BitWriter;
use crate::world::{ActorState, Slot, Store, World};

#[derive(Default)]
pub(crate) struct WorldWriter {
    /// Actors that the game has touched, and whose changes a commit may not show.
    uncommitted: Vec<ActorId>,
    /// The first NetGUID of the map that was written last.
    map: u64,
    words: Vec<u64>,
    bits: BitWriter,
}

impl WorldWriter {
    /// Call it just before each commit that is to be [written](Self::write_tick).
    pub fn before_commit(&mut self, world: &World) {
        let store = &world.store;
        let touched =
            world.committer.dirty().iter().filter_map(|&id| Some(&store[store.find(id)?]));
        let irregular = touched.filter(|record| {
            record.state == ActorState::TornOff
                || record.is_off_range
                || !record.extras().update_interval.is_zero()
        });
        self.uncommitted.clear();
        self.uncommitted.extend(irregular.map(|record| record.id));
    }

    pub fn write_all(&mut self, world: &World, delta: &mut Delta) {
        let store = &world.store;
        delta.put_bytes(Subject::Match, Part::SCHEMA, store.schema().to_compact_json().as_bytes());
        for record in store.records().iter().filter(|record| record.is_present()) {
            self.write_values(store, Slot::of(record.id), u64::MAX, delta);
            write_rules(store, Slot::of(record.id), delta);
        }
        self.map = 0;
        self.write_rest(world, delta);
    }

    /// Writes what the last flush took in.
    pub fn write_tick(&mut self, world: &World, delta: &mut Delta) {
        let (store, journal) = (&world.store, &world.journal);
        let uncommitted = std::mem::take(&mut self.uncommitted);
        let whole = journal.spawned.iter().chain(&uncommitted).map(|&id| (id, u64::MAX));
        for (id, properties) in whole.chain(journal.changed()) {
            store
                .present(id)
                .into_iter()
                .for_each(|it| self.write_values(store, it, properties, delta));
        }
        self.uncommitted = uncommitted;

        let ruled = journal
            .forced
            .iter()
            .map(|&slot| store[slot].id)
            .chain(journal.retuned.iter().copied());
        ruled.filter_map(|id| store.present(id)).for_each(|slot| write_rules(store, slot, delta));
        journal.destroyed.iter().for_each(|id| delta.remove(Subject::Actor(id.guid())));
        self.write_rest(world, delta);
    }

    /// The fixed-size properties go together, and each of the others by itself.
    fn write_values(&mut self, store: &Store, slot: Slot, properties: u64, delta: &mut Delta) {
        let (record, class, layout) = (&store[slot], store.class(slot), store.layout(slot));
        let subject = Subject::Actor(record.id.guid());
        if properties & !layout.variable != 0 || layout.fixed == 0 {
            self.bits.clear();
            self.bits.write_gamma(record.class() as u32);
            let committed =
                (record.is_replicated() && !record.is_dirty).then(|| store.committed(slot).row);
            for field in &layout.fixed_fields {
                let mut words = match committed {
                    Some(row) => &row[field.words.clone()],
                    None => quantise(store, slot, field.index, &mut self.words),
                };
                class.properties[field.index].kind.encode(&mut words, &mut self.bits);
            }
            let true_position = record.is_off_range.then(|| store.local_point(slot)).flatten();
            self.bits.write_bit(true_position.is_some());
            true_position.iter().flatten().for_each(|axis| self.bits.write(axis.to_bits(), 64));
            delta.put_bytes(subject, Part::STATE, self.bits.bytes());
        }
        for index in ones(properties & layout.variable) {
            let kind = &class.properties[index].kind;
            let words = quantise(store, slot, index, &mut self.words);
            // In place of a value that is too large to send, clients keep the last one.
            let fits = kind.check(words).is_ok_and(|bits| bits / 8 <= limits::CONTENT_BYTES);
            let sent = || record.contents.as_ref().map(|contents| contents.words(layout, index));
            if let Some(mut words) = if fits { Some(words) } else { sent() } {
                self.bits.clear();
                kind.encode(&mut words, &mut self.bits);
                delta.put_bytes(subject, Part::content(index), self.bits.bytes());
            }
        }
    }

    /// What is small enough to write in every tick. The checkpoint leaves out what has not changed.
    fn write_rest(&mut self, world: &World, delta: &mut Delta) {
        let World { store, level, players, .. } = world;
        if std::mem::replace(&mut self.map, level.guids().first) != self.map {
            let map = SavedMap { name: level.name().into(), guids: level.guids().clone() };
            delta.put(Subject::Match, Part::MAP, &map);
        }
        let counters = SavedCounters {
            epoch: store.epoch(),
            last_guid: store.last_guid(),
            unused_level_guid: level.unused_guid(),
            last_player: players.last_number(),
        };
        delta.put(Subject::Match, Part::COUNTERS, &counters);
        for player in players.iter() {
            delta.put(Subject::Player(player.id.number()), Part::VIEW, &SavedView::of(player));
        }
    }
}

/// The game's value, which an update frequency or a tear-off may keep ahead of the committed one.
fn quantise<'a>(store: &Store, slot: Slot, index: usize, words: &'a mut Vec<u64>) -> &'a [u64] {
    let kind = &store.class(slot).properties[index].kind;
    words.clear();
    store.write_current(slot, index, kind, words);
    if store.layout(slot).with_references >> index & 1 == 1 {
        store.epoch().strip(kind, words);
    }
    words
}

fn write_rules(store: &Store, slot: Slot, delta: &mut Delta) {
    let subject = Subject::Actor(store[slot].id.guid());
    let rules = SavedRules::of(&store[slot], store.class(slot));
    if rules != SavedRules::default() {
        delta.put(subject, Part::RULES, &rules);
    } else {
        delta.put_bytes(subject, Part::RULES, &[]);
    }
}
