//! Reading what depends on an actor's class: entries and contents.

use smallvec::SmallVec;

use super::entry::{GROUP, Relations, holds, read_optional_guid, store};
use super::layout::ClassLayout;
use super::motion::{Held, Motion};
use crate::mask::ones;
use crate::schema::{Class, Kind, Schema};
use crate::wire::{BitReader, Result};

/// An actor's fixed-size state as it was received.
#[derive(Clone)]
pub(crate) struct ReceivedRow {
    /// The server's tick of the last entry.
    tick: u64,
    /// Its words, then each moving property's stride, and then the words as they were before.
    words: SmallVec<[u64; 12]>,
}

impl ReceivedRow {
    /// Zero or empty properties, which is what those that are never sent remain.
    pub fn new(layout: &ClassLayout) -> Self {
        let mut words = SmallVec::from_elem(0, 2 * layout.row_words + layout.moving_properties);
        words[..layout.row_words].copy_from_slice(&layout.default_row);
        Self { tick: 0, words }
    }

    #[inline]
    pub fn tick(&self) -> u64 {
        self.tick
    }

    #[inline]
    pub fn current(&self, layout: &ClassLayout, index: usize) -> &[u64] {
        &self.words[layout.fields[index].words.clone()]
    }

    pub fn previous(&self, layout: &ClassLayout, index: usize) -> &[u64] {
        &self.words[layout.row_words + layout.moving_properties..]
            [layout.fields[index].words.clone()]
    }

    #[cfg(feature = "internals")]
    pub fn bytes(&self) -> usize {
        size_of_val(&self.words[..])
    }

    /// Takes its strides from an `earlier` row, as if that had come just before.
    #[cfg(feature = "internals")]
    pub fn follow(&mut self, layout: &ClassLayout, earlier: &Self) {
        for field in &layout.fixed_fields {
            if let Some(motion) = &field.motion {
                let (from, to) =
                    (earlier.current(layout, field.index), self.current(layout, field.index));
                self.words[layout.row_words + motion.rank] =
                    motion.stride_between(from, to, self.tick - earlier.tick);
            }
        }
    }

    pub fn set(&mut self, layout: &ClassLayout, index: usize, words: &[u64]) {
        store(&mut self.words[layout.fields[index].words.clone()], words);
    }

    pub fn set_tick(&mut self, tick: u64) {
        self.tick = tick;
    }

    /// Makes a property's value its previous one.
    pub fn remember(&mut self, layout: &ClassLayout, index: usize) {
        let words = layout.fields[index].words.clone();
        let previous = layout.row_words + layout.moving_properties + words.start;
        self.words.copy_within(words, previous);
    }
}

/// A way in which entries hold moving values.
pub(super) trait MovingValues {
    /// Reads one, and says whether it has changed.
    fn read(motion: &Motion, held: Held<'_>, bits: &mut BitReader<'_>) -> Result<bool>;
}

struct Whole;
struct Changes;

impl MovingValues for Whole {
    fn read(motion: &Motion, held: Held<'_>, bits: &mut BitReader<'_>) -> Result<bool> {
        motion.read_whole(held, bits)
    }
}

impl MovingValues for Changes {
    #[inline(always)]
    fn read(motion: &Motion, held: Held<'_>, bits: &mut BitReader<'_>) -> Result<bool> {
        motion.read_change(held, bits)
    }
}

/// Where an entry goes.
pub(crate) struct EntryTarget<'a, F> {
    class: usize,
    row: &'a mut ReceivedRow,
    /// Since the entry before.
    ticks: u64,
    keep_previous: u64,
    on_value: F,
}

impl<'a, F: FnMut(DecodedField<'_>)> EntryTarget<'a, F> {
    /// Moves `row` on to the `tick` of an entry. Each value that this replaces becomes the previous one,
    /// except for the properties in `keep_previous`.
    #[inline(always)]
    pub fn new(
        class: usize,
        row: &'a mut ReceivedRow,
        tick: u64,
        keep_previous: u64,
        on_value: F,
    ) -> Self {
        let ticks = tick.saturating_sub(std::mem::replace(&mut row.tick, tick));
        Self { class, row, ticks, keep_previous, on_value }
    }
}

/// A fixed-size property that an entry carried.
pub(crate) struct DecodedField<'a> {
    pub index: usize,
    pub kind: &'a Kind,
    pub words: &'a [u64],
    /// It differs from what the receiver had.
    pub is_new: bool,
    /// What it took on the wire.
    pub bits: usize,
}

/// The same for a variable-size one.
pub(crate) struct DecodedContent {
    pub index: usize,
    pub words: Vec<u64>,
    pub bits: usize,
}

/// Reads by the sender's schema, into state that the caller keeps for each actor.
pub(crate) struct Decoder {
    schema: Schema,
    layouts: Vec<ClassLayout>,
    scratch: Vec<u64>,
}

impl Decoder {
    pub fn new(schema: Schema) -> Self {
        Self { layouts: ClassLayout::of_all(&schema), schema, scratch: Vec::new() }
    }

    #[inline]
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    #[inline]
    pub fn class(&self, class: usize) -> (&Class, &ClassLayout) {
        (&self.schema.classes()[class], &self.layouts[class])
    }

    /// Reads an entry, and returns its relations if it is whole.
    #[inline(always)]
    pub fn read_entry(
        &mut self,
        into: &mut EntryTarget<'_, impl FnMut(DecodedField<'_>)>,
        bits: &mut BitReader<'_>,
    ) -> Result<Option<Relations>> {
        let is_any_sent = self.read_values::<Changes>(into, bits)?;
        if is_any_sent { Ok(None) } else { self.read_whole(into, bits) }
    }

    /// The same from the bit that says whether it is whole, which is where a spawn's starts.
    #[inline(never)]
    pub fn read_whole(
        &mut self,
        into: &mut EntryTarget<'_, impl FnMut(DecodedField<'_>)>,
        bits: &mut BitReader<'_>,
    ) -> Result<Option<Relations>> {
        let Some(relations) = read_relations(bits)? else { return Ok(None) };
        self.read_values::<Whole>(into, bits).map(|_| Some(relations))
    }

    /// Reads the properties, and says whether any was sent.
    #[inline(always)]
    pub(super) fn read_values<M: MovingValues>(
        &mut self,
        EntryTarget { class, row, ticks, keep_previous, on_value }: &mut EntryTarget<
            '_,
            impl FnMut(DecodedField<'_>),
        >,
        bits: &mut BitReader<'_>,
    ) -> Result<bool> {
        let (class, layout, mut is_any_sent) =
            (&self.schema.classes()[*class], &self.layouts[*class], false);
        let (current, rest) = row.words.split_at_mut(layout.row_words);
        let (strides, previous) = rest.split_at_mut(layout.moving_properties);
        let is_grouped = layout.fixed_fields.len() > GROUP;
        for group in layout.fixed_fields.chunks(GROUP) {
            if is_grouped && !bits.read_bit()? {
                continue;
            }
            for field in group {
                if !bits.read_bit()? {
                    continue;
                }
                let (index, before) = (field.index, bits.len());
                let (kind, held) =
                    (&class.properties[index].kind, &mut current[field.words.clone()]);
                let old =
                    (*keep_previous & field.bit == 0).then(|| &mut previous[field.words.clone()]);
                let is_new = match &field.motion {
                    Some(motion) => {
                        let (stride, ticks) = (&mut strides[motion.rank], *ticks);
                        M::read(motion, Held { value: held, previous: old, stride, ticks }, bits)?
                    }
                    None => replace(kind, held, old, bits, &mut self.scratch)?,
                };
                is_any_sent = true;
                on_value(DecodedField {
                    index,
                    kind,
                    words: held,
                    is_new,
                    bits: before - bits.len(),
                });
            }
        }
        Ok(is_any_sent)
    }

    /// Reads the variable-size properties that were sent. `held` has those that patches apply to.
    pub fn read_contents<'a>(
        &self,
        class: usize,
        held: impl Fn(usize) -> &'a [u64],
        bits: &mut BitReader<'_>,
    ) -> Result<Vec<DecodedContent>> {
        let ((class, layout), mut all) = (self.class(class), Vec::new());
        for index in ones(layout.variable) {
            if bits.read_bit()? {
                let (kind, before, mut words) =
                    (&class.properties[index].kind, bits.len(), Vec::new());
                match bits.read_bit()? {
                    true => kind.apply_patch(held(index), bits, &mut words)?,
                    false => kind.decode(bits, &mut words)?,
                }
                all.push(DecodedContent { index, words, bits: before - bits.len() });
            }
        }
        Ok(all)
    }
}

#[inline(always)]
fn read_relations(bits: &mut BitReader<'_>) -> Result<Option<Relations>> {
    if !bits.read_bit()? {
        return Ok(None);
    }
    let owned = bits.read_bit()?;
    let autonomous = owned && bits.read_bit()?;
    Ok(Some(Relations { owned, autonomous, attached_to: read_optional_guid(bits)? }))
}

/// Reads a value into `held`, and says whether they differ. If so, it first saves that in `old`.
#[inline(never)]
fn replace(
    kind: &Kind,
    held: &mut [u64],
    old: Option<&mut [u64]>,
    bits: &mut BitReader<'_>,
    words: &mut Vec<u64>,
) -> Result<bool> {
    words.clear();
    kind.decode(bits, words)?;
    let is_new = !holds(held, words);
    if is_new {
        old.into_iter().for_each(|old| store(old, held));
        store(held, words);
    }
    Ok(is_new)
}
