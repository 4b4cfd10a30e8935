//! Reaching actors of any class at run time, with no Rust type.

use serde_json::{Map, Value as Json};

use crate::limits;
use crate::schema::{
    ActorId, Clamped, Epoch, Key, ToValue, Value, ValueError, WrittenValues, watch_clamps,
};
use crate::world::{Result, Slot, World, WorldError};

impl World {
    /// Adds an actor whose properties are all zero or empty.
    pub fn spawn_class<'k>(&mut self, class: impl Into<Key<'k>>) -> Result<ActorId> {
        self.spawn_with(class.into(), &Map::new())
    }

    /// The same, with the properties that are given as JSON.
    pub fn spawn_named(&mut self, class: &str, properties: &Map<String, Json>) -> Result<ActorId> {
        self.spawn_with(class.into(), properties)
    }

    fn spawn_with(&mut self, class: Key<'_>, properties: &Map<String, Json>) -> Result<ActorId> {
        let class = self.schema().find_class(class).map_err(WorldError::NoSuchClass)?;
        let all = self.schema().classes()[class].properties.iter();
        let mut words = Vec::from_iter(all.map(|property| property.kind.default_words()));
        for (index, given) in self.parse(class, properties)? {
            words[index] = given;
        }
        let cell = self.store.insert_words(class, &words);
        Ok(self.register(class, cell))
    }

    /// A property, quantised as clients get it. A reference to an actor that is gone reads as none.
    pub fn value<'k>(
        &self,
        actor: impl Into<ActorId>,
        property: impl Into<Key<'k>>,
    ) -> Result<Value<'_>> {
        let (slot, index) = self.find_property(actor.into(), property.into())?;
        let (kind, mut words) =
            (&self.store.class(slot).properties[index].kind, self.scratch.take());
        words.clear();
        self.store.write_current(slot, index, kind, &mut words);
        kind.visit_references(&mut words, &mut |word| {
            *word =
                Epoch::read(*word).and_then(|id| self.locate(id)).map_or(0, |(id, _)| id.word());
        });
        let value = Value::copied(kind, &words);
        self.scratch.set(words);
        Ok(value)
    }

    /// All of an actor's properties, as JSON.
    pub fn properties(&self, actor: impl Into<ActorId>) -> Option<Map<String, Json>> {
        let actor = actor.into();
        self.class_of(actor)?.to_json(|index| self.value(actor, index).ok())
    }

    /// Sets a property. [`Value`] has an example.
    #[inline]
    pub fn set_value<'k>(
        &mut self,
        actor: impl Into<ActorId>,
        property: impl Into<Key<'k>>,
        value: impl ToValue,
    ) -> Result<()> {
        let (slot, index) = self.find_property(actor.into(), property.into())?;
        self.write(slot, index, &value)
    }

    /// Sets properties from JSON: all of them, or none if one is wrong or names an actor that is gone.
    pub fn set_properties(
        &mut self,
        actor: impl Into<ActorId>,
        properties: &Map<String, Json>,
    ) -> Result<()> {
        let slot = self.slot(actor.into())?;
        for (index, words) in self.parse(self.store[slot].class(), properties)? {
            self.store.assign(slot, index, &words);
        }
        self.committer.mark_dirty(&mut self.store[slot]);
        Ok(())
    }

    pub(crate) fn written_values(&self, actor: ActorId) -> Option<WrittenValues> {
        let slot = self.store.present(actor)?;
        let write = |index, kind: &_, out: &mut _| self.store.write_current(slot, index, kind, out);
        Some(WrittenValues::new(self.store.class(slot), write))
    }

    /// Sets a property, if the actor exists.
    pub(crate) fn set_words(&mut self, actor: ActorId, property: usize, words: &[u64]) {
        if let Some(slot) = self.store.present(actor) {
            self.store.assign(slot, property, words);
            self.committer.mark_dirty(&mut self.store[slot]);
        }
    }

    #[inline]
    pub(super) fn find_property(&self, actor: ActorId, property: Key<'_>) -> Result<(Slot, usize)> {
        let slot = self.slot(actor)?;
        let index = self.store.class(slot).find_property(property);
        Ok((slot, index.map_err(WorldError::NoSuchProperty)?))
    }

    #[inline]
    pub(super) fn write(&mut self, slot: Slot, index: usize, value: &impl ToValue) -> Result<()> {
        let (mut words, class) = (self.scratch.take(), self.store[slot].class());
        let (outcome, is_clamped) = watch_clamps(|| self.quantise(class, index, value, &mut words));
        outcome?;
        self.store.assign(slot, index, &words);
        self.committer.mark_dirty(&mut self.store[slot]);
        self.scratch.set(words);
        if is_clamped {
            self.on_clamped(slot, index, value);
        }
        Ok(())
    }

    /// Clients get the nearest value, and the server goes on by the true position.
    #[cold]
    fn on_clamped(&mut self, slot: Slot, index: usize, value: &impl ToValue) {
        self.warnings.on_clamped(&self.store, slot, Clamped::Property(index));
        let class = self.store.class(slot);
        if class.position == Some(index) {
            let (raw, mut words) = (class.properties[index].kind.unquantised(), Vec::new());
            if raw.push_value(value, &mut words).is_ok() {
                self.store.assign_unclamped(slot, raw.point(&words));
            }
        }
    }

    /// Makes `words` those of `value`, if it suits the property.
    #[inline]
    fn quantise(
        &self,
        class: usize,
        index: usize,
        value: &impl ToValue,
        words: &mut Vec<u64>,
    ) -> Result<()> {
        let property = &self.schema().classes()[class].properties[index];
        words.clear();
        property.kind.push_value(value, words).map_err(|error| error.in_field(&property.name))?;
        if self.store.table(class).layout().variable >> index & 1 == 1
            && property.kind.check(words)? / 8 > limits::CONTENT_BYTES
        {
            let problem = format!("over the limit of {} bytes", limits::CONTENT_BYTES);
            return Err(ValueError::new(problem).in_field(&property.name).into());
        }
        Ok(())
    }

    fn parse(
        &self,
        class: usize,
        properties: &Map<String, Json>,
    ) -> Result<Vec<(usize, Vec<u64>)>> {
        let description = &self.schema().classes()[class];
        let parse_one = |(name, json): (&String, &Json)| {
            let index =
                description.find_property(name.into()).map_err(WorldError::NoSuchProperty)?;
            let (mut words, mut missing) = (Vec::new(), None);
            self.quantise(class, index, json, &mut words)?;
            description.properties[index].kind.visit_references(&mut words, &mut |guid| {
                missing = missing.or(ActorId::from_guid(*guid).filter(|&id| !self.contains(id)));
                *guid = self.store.epoch().word(*guid);
            });
            missing.map_or(Ok((index, words)), |id| Err(WorldError::NoSuchActor(id)))
        };
        properties.iter().map(parse_one).collect()
    }
}
