//! Actors by name and as JSON, for consoles, scripts and classes without a Rust type.

use serde_json::{Map, Value};

use super::world::Result;
use super::{World, WorldError};
use crate::limits;
use crate::schema::{ActorId, Class, Epoch, Kind};
use crate::wording::unknown;

impl World {
    /// Adds an actor of the class with this name. Properties that are not given are zero or empty.
    pub fn spawn_named(&mut self, class: &str, properties: &Map<String, Value>) -> Result<ActorId> {
        let schema = self.store.schema.clone();
        let names = schema.classes().iter().map(|class| class.name.as_str());
        let class = schema
            .class_named(class)
            .ok_or_else(|| WorldError::Invalid(unknown("class", class, names)))?;
        let description = &schema.classes()[class];
        let mut words = vec![Vec::new(); description.properties.len()];
        description
            .properties
            .iter()
            .zip(&mut words)
            .for_each(|(property, words)| property.kind.push_default(words));
        for (index, given) in self.parse(description, properties)? {
            words[index] = given;
        }
        let cell =
            self.store.tables[class].column.insert_words(description, &|index| &words[index]);
        Ok(self.register(class, cell))
    }

    /// An actor's properties as JSON, quantised as clients get them. A reference to nothing is `null`.
    pub fn properties(&self, actor: impl Into<ActorId>) -> Option<Map<String, Value>> {
        let slot = self.store.present(actor.into())?;
        let properties =
            self.store.class(slot).properties.iter().enumerate().map(|(index, property)| {
                let mut words = self.store.current(slot, index);
                self.resolve_references(&property.kind, &mut words);
                (property.name.clone(), property.kind.to_json(&mut words.as_slice()))
            });
        Some(properties.collect())
    }

    /// Turns the references in the words of a game's value into NetGUIDs, or none if their actors are gone.
    pub(super) fn resolve_references(&self, kind: &Kind, words: &mut [u64]) {
        kind.visit_references(words, &mut |word| {
            *word = Epoch::read(*word).filter(|&id| self.contains(id)).map_or(0, ActorId::guid);
        });
    }

    /// Sets properties from JSON: all of them, or none if one is wrong.
    pub fn set_properties(
        &mut self,
        actor: impl Into<ActorId>,
        properties: &Map<String, Value>,
    ) -> Result<()> {
        let slot = self.slot(actor.into())?;
        for (index, words) in self.parse(self.store.class(slot), properties)? {
            self.store.assign(slot, index, &words);
        }
        self.mark_dirty(slot);
        Ok(())
    }

    fn parse(
        &self,
        class: &Class,
        properties: &Map<String, Value>,
    ) -> Result<Vec<(usize, Vec<u64>)>> {
        let parse_one = |(name, value): (&String, &Value)| {
            let names = class.properties.iter().map(|property| property.name.as_str());
            let index = class
                .property(name)
                .ok_or_else(|| WorldError::Invalid(unknown("property", name, names)))?;
            let (kind, mut words) = (&class.properties[index].kind, Vec::new());
            let bits = kind.from_json(value, &mut words).and_then(|()| kind.check(&words));
            let bits = bits.map_err(|error| WorldError::Invalid(format!("{name}: {error}")))?;
            if bits / 8 > limits::CONTENT_BYTES {
                return Err(WorldError::Invalid(format!(
                    "{name}: over the limit of {} bytes",
                    limits::CONTENT_BYTES
                )));
            }
            let mut missing = None;
            kind.visit_references(&mut words, &mut |guid| {
                missing = missing.or(ActorId::from_guid(*guid).filter(|&id| !self.contains(id)));
                *guid = self.store.epoch.word(*guid);
            });
            missing.map_or(Ok((index, words)), |id| Err(WorldError::NoSuchActor(id)))
        };
        properties.iter().map(parse_one).collect()
    }
}
