//! Reading actors' values by the checkpoint's schema, and converting them to this build's.

use std::fmt::Display;

use super::{Result, invalid};
use crate::checkpoint::{Checkpoint, CheckpointError, Part, Subject};
use crate::codec::ClassLayout;
use crate::schema::mapping::{Mapping, Scope};
use crate::schema::{Schema, Transform};
use crate::wire::{self, BitReader};
use crate::world::Store;

pub(super) struct SavedValues<'a> {
    checkpoint: &'a Checkpoint,
    theirs: Schema,
    layouts: Vec<ClassLayout>,
    mapping: Mapping,
    /// The words of each of their properties, for the actor that was read last.
    values: Vec<Vec<u64>>,
    /// The same for ours.
    converted: Vec<Vec<u64>>,
}

/// What an actor's state has besides its properties.
pub(super) struct SavedActor {
    /// Their index of it.
    pub class: usize,
    /// Its position, if that is beyond its property's range.
    pub true_position: Option<[f64; 3]>,
}

pub(super) struct Converted<'a> {
    /// Our index of it.
    pub class: usize,
    pub properties: &'a [Vec<u64>],
    /// The properties that were saved. The others have their plainest value.
    pub saved: u64,
}

impl<'a> SavedValues<'a> {
    pub fn new(checkpoint: &'a Checkpoint, ours: &Schema) -> Result<Self> {
        let invalid = |problem: &dyn Display| CheckpointError::invalid(Subject::Match, problem);
        let bytes = checkpoint.bytes(Subject::Match, Part::SCHEMA).unwrap_or_default();
        let theirs = match str::from_utf8(bytes).map_err(|error| invalid(&error))? {
            text if text == ours.to_compact_json() => ours.clone(),
            text => Schema::read_json(text).and_then(|it| it.build()).map_err(|it| invalid(&it))?,
        };
        Ok(Self {
            checkpoint,
            layouts: ClassLayout::of_all(&theirs),
            mapping: Mapping::new(&theirs, ours, Scope::State)?,
            theirs,
            values: Vec::new(),
            converted: Vec::new(),
        })
    }

    /// The checkpoint's.
    pub fn schema(&self) -> &Schema {
        &self.theirs
    }

    pub fn mapping(&self) -> &Mapping {
        &self.mapping
    }

    pub fn read(&mut self, guid: u64, state: &[u8]) -> Result<SavedActor> {
        self.decode(Subject::Actor(guid), BitReader::new(state)).map_err(|it| invalid(guid, it.0))
    }

    fn decode(&mut self, actor: Subject, mut bits: BitReader<'_>) -> wire::Result<SavedActor> {
        let class = bits.read_gamma()? as usize;
        let found = self.theirs.classes().get(class).ok_or(wire::Malformed("no such class"))?;
        self.values.resize_with(found.properties.len(), Vec::new);
        for (at, (property, words)) in found.properties.iter().zip(&mut self.values).enumerate() {
            words.clear();
            if self.layouts[class].fixed >> at & 1 == 1 {
                property.kind.decode(&mut bits, words)?;
            } else if let Some(bytes) = self.checkpoint.bytes(actor, Part::content(at)) {
                property.kind.decode(&mut BitReader::new(bytes), words)?;
            } else {
                property.kind.push_default(words);
            }
        }
        let is_off_range = bits.read_bit()?;
        let mut axis = || bits.read(64).map(f64::from_bits);
        let true_position = if is_off_range { Some([axis()?, axis()?, axis()?]) } else { None };
        Ok(SavedActor { class, true_position })
    }

    /// The place of the actor that was read last, relative to its carrier.
    pub fn transform(&self, actor: &SavedActor) -> Transform {
        let class = &self.theirs.classes()[actor.class];
        let sent = class.transform(|at| (&class.properties[at].kind, &self.values[at]));
        let sent = sent.unwrap_or_default();
        actor.true_position.map_or(sent, |point| sent.moved_to(point))
    }

    /// Its values for this store, unless that lacks its class.
    pub fn convert(&mut self, actor: &SavedActor, store: &Store) -> Option<Converted<'_>> {
        let mapping = self.mapping.class(actor.class)?;
        let theirs = &self.theirs.classes()[actor.class].properties;
        let ours = &store.schema().classes()[mapping.class].properties;
        self.converted.resize_with(ours.len(), Vec::new);
        self.converted.iter_mut().for_each(Vec::clear);
        let mut saved = 0;
        for (from, &to) in mapping.properties.iter().enumerate() {
            let Some(to) = to else { continue };
            let (kind, words) = (&ours[to].kind, &mut self.converted[to]);
            theirs[from].kind.convert(kind, &self.values[from], words);
            kind.visit_references(words, &mut |guid| *guid = store.epoch().word(*guid));
            saved |= 1 << to;
        }
        for (at, property) in ours.iter().enumerate().filter(|(at, _)| saved >> at & 1 == 0) {
            property.kind.push_default(&mut self.converted[at]);
        }
        Some(Converted { class: mapping.class, properties: &self.converted, saved })
    }
}
