//! Taking received values into the private copy, and on to the game.

use super::Replica;
use super::copies::CopyKey;
use super::copy::filtered_mask;
use super::translator::Converted;
use crate::codec::{ClassLayout, EntryTarget, Relations, holds};
use crate::mask::ones;
use crate::schema::ActorId;
use crate::wire::{self, BitReader};

impl Replica {
    /// Decodes an entry straight into a copy, and on into the game's value.
    #[inline(always)]
    pub(super) fn read_entry(
        &mut self,
        key: CopyKey,
        tick: u64,
        is_spawn: bool,
        bits: &mut BitReader<'_>,
    ) -> wire::Result<()> {
        if self.translator.is_some() {
            return self.read_translated_entry(key, tick, is_spawn, bits);
        }
        let copy = &mut self.copies[key];
        let (class, cell, unreported) = (copy.class(), copy.cell(), copy.unreported_properties());
        let (column, with_references) =
            (self.columns.of_class(class), self.decoder.class(class).1.with_references);
        let mut changed = 0;
        let into = &mut EntryTarget::new(
            class,
            &mut copy.row,
            tick,
            unreported,
            #[inline(always)]
            |field| {
                changed |= u64::from(field.is_new) << field.index;
                if let (Some(cell), true, 0) =
                    (cell, field.is_new, with_references >> field.index & 1)
                {
                    column.read_property(cell, field.index, field.kind, field.words);
                }
            },
        );
        let relations = if is_spawn {
            self.decoder.read_whole(into, bits)
        } else {
            self.decoder.read_entry(into, bits)
        };
        if changed & !with_references != 0 {
            copy.note(changed & !with_references, false, &mut self.events);
        }
        match relations? {
            None if changed & with_references == 0 => {}
            relations => self.finish_entry(key, relations, changed & with_references),
        }
        Ok(())
    }

    #[cold]
    fn read_translated_entry(
        &mut self,
        key: CopyKey,
        tick: u64,
        is_spawn: bool,
        bits: &mut BitReader<'_>,
    ) -> wire::Result<()> {
        let (Some(translator), copy) = (&mut self.translator, &mut self.copies[key]) else {
            return Ok(());
        };
        let (values, relations) =
            translator.read_entry(copy.original_mut(), tick, is_spawn, bits)?;
        copy.row.set_tick(tick);
        self.set_converted(key, values);
        relations.into_iter().for_each(|relations| self.set_relations(key, relations));
        Ok(())
    }

    /// References wait for the end of their entry, since resolving them looks at other copies.
    #[inline(never)]
    fn finish_entry(&mut self, key: CopyKey, relations: Option<Relations>, with_references: u64) {
        relations.into_iter().for_each(|relations| self.set_relations(key, relations));
        for index in ones(with_references) {
            let (class, layout) = self.decoder.class(self.copies[key].class());
            let words = self.copies[key].row.current(layout, index);
            self.set_filtered(
                key,
                index,
                words[..class.properties[index].kind.span(words)].to_vec(),
            );
        }
    }

    pub(super) fn read_contents(
        &mut self,
        key: CopyKey,
        mut bits: BitReader<'_>,
    ) -> wire::Result<()> {
        if let Some(translator) = &self.translator {
            let values = translator.read_contents(self.copies[key].original_mut(), &mut bits)?;
            self.set_converted(key, values);
            return bits.finish();
        }
        let copy = &self.copies[key];
        let layout = self.decoder.class(copy.class()).1;
        for content in self.decoder.read_contents(
            copy.class(),
            |index| copy.received(layout, index),
            &mut bits,
        )? {
            self.set_filtered(key, content.index, content.words);
        }
        bits.finish()
    }

    pub(super) fn set_converted(&mut self, key: CopyKey, values: Converted) {
        values.into_iter().for_each(|(index, words)| self.set_words(key, index, &words));
    }

    /// Gives a property a value that was not decoded into it.
    pub(super) fn set_words(&mut self, key: CopyKey, index: usize, words: &[u64]) {
        let (copy, bit) = (&mut self.copies[key], 1 << index);
        let (class, layout) = self.decoder.class(copy.class());
        if layout.fixed & bit != 0 {
            if holds(copy.row.current(layout, index), words) {
                return;
            }
            if copy.unreported_properties() & bit == 0 {
                copy.row.remember(layout, index);
            }
            copy.row.set(layout, index, words);
        }
        if filtered_mask(layout) & bit != 0 {
            self.set_filtered(key, index, words.to_vec());
        } else if let Some(cell) = copy.cell() {
            let kind = &class.properties[index].kind;
            self.columns.of_class(copy.class()).read_property(cell, index, kind, words);
            copy.note(bit, false, &mut self.events);
        }
    }

    fn set_filtered(&mut self, key: CopyKey, index: usize, mut words: Vec<u64>) {
        let copy = &mut self.copies[key];
        let (class, layout) = self.decoder.class(copy.class());
        let received = &mut copy.extras_mut().filtered
            [ClassLayout::rank(filtered_mask(layout), index)]
        .received;
        if layout.with_references >> index & 1 == 1 {
            self.references.remove((key, index), &class.properties[index].kind, received);
            self.references.insert((key, index), &class.properties[index].kind, &mut words);
        }
        *received = words;
        self.publish_filtered(key, index);
    }

    pub(super) fn set_relations(&mut self, key: CopyKey, relations: Relations) {
        let copy = &mut self.copies[key];
        if copy.extras().relations != relations {
            copy.extras_mut().relations = relations;
            copy.note(0, true, &mut self.events);
        }
    }

    /// Gives the game a property with its unresolved references cleared, if that differs from what it has.
    pub(super) fn publish_filtered(&mut self, key: CopyKey, index: usize) {
        let (class, layout) = self.decoder.class(self.copies[key].class());
        let (kind, rank) =
            (&class.properties[index].kind, ClassLayout::rank(filtered_mask(layout), index));
        let mut words = self.copies[key].extras().filtered[rank].received.clone();
        kind.visit_references(&mut words, &mut |guid| {
            *guid = if self.copies.is_shown(*guid) { self.epoch.word(*guid) } else { 0 }
        });
        let copy = &mut self.copies[key];
        if copy.extras().filtered[rank].shown == words {
            return;
        }
        if let Some(cell) = copy.cell() {
            self.columns.of_class(copy.class()).read_property(cell, index, kind, &words);
        }
        let old = std::mem::replace(&mut copy.extras_mut().filtered[rank].shown, words);
        if copy.unreported_properties() >> index & 1 == 0 {
            copy.extras_mut().filtered[rank].previous = old;
        }
        copy.note(1 << index, false, &mut self.events);
    }

    /// Ends a dispatch. References heal only now, so that a long list is rewritten once.
    pub(crate) fn heal_references(&mut self) {
        while let Some((key, index)) = self.references.pop_to_heal() {
            self.publish_filtered(key, index);
        }
    }

    /// Whether the game has an actor and everything that it refers to.
    pub(crate) fn is_complete(&self, actor: ActorId) -> bool {
        self.copies.present(actor).is_some_and(|key| {
            let mut words = self.copies[key]
                .extras()
                .filtered
                .iter()
                .flat_map(|it| it.received.iter().zip(&it.shown));
            words.all(|(&received, &shown)| received == 0 || shown != 0)
        })
    }
}
