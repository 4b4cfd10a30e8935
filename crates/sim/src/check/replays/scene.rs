//! What one end of a playback has, in the model's terms.

use std::collections::BTreeMap;

use bunchwire::{ActorId, Client, Role, Server};

use super::Moment;
use crate::Checked;
use crate::model::{Key, Model, Version};
use crate::values::{Class, Fields, Value};

pub struct Scene<'a> {
    model: &'a Model,
    actors: BTreeMap<Key, Shown>,
}

/// Its references are the model's NetGUIDs, or zero for what the scene lacks.
struct Shown {
    values: Vec<Value>,
    parent: u32,
    carrier: u32,
}

/// An actor as the playback names it.
struct Found<'a> {
    id: ActorId,
    fields: Option<&'a dyn Fields>,
    parent: Option<ActorId>,
    carrier: Option<ActorId>,
}

impl<'a> Scene<'a> {
    pub fn of_server(model: &'a Model, moment: &Moment, server: &Server) -> Checked<Self> {
        let found = server.actors().map(|id| Found {
            id,
            fields: Class::OF_THE_GAME.iter().find_map(|class| class.in_world(server, id)),
            parent: server.parent(id),
            carrier: server.attached_to(id),
        });
        Self::new(model, moment, found, |name| server.placed_id(name))
    }

    pub fn of_client(model: &'a Model, moment: &Moment, client: &Client) -> Checked<Self> {
        let is_replicated = |&id: &ActorId| client.role(id) != Some(Role::Authority);
        let found = client.actors().filter(is_replicated).map(|id| Found {
            id,
            fields: Class::OF_THE_GAME.iter().find_map(|class| class.on_client(client, id)),
            parent: client.parent(id),
            carrier: client.attached_to(id),
        });
        Self::new(model, moment, found, |name| client.placed_id(name))
    }

    fn new<'f>(
        model: &'a Model,
        moment: &Moment,
        found: impl Iterator<Item = Found<'f>>,
        placed_id: impl Fn(&str) -> Option<ActorId>,
    ) -> Checked<Self> {
        let placed = moment.placed().iter();
        let placed =
            BTreeMap::from_iter(placed.filter_map(|it| Some((placed_id(it.0)?.guid(), it.1))));
        // The playback's own spectator has a NetGUID far above the match's.
        let found = Vec::from_iter(found.filter(|it| u32::try_from(it.id.guid()).is_ok()));
        let mut guids = BTreeMap::new();
        for guid in found.iter().map(|it| it.id.guid()) {
            let original = if guid % 2 == 0 { Some(&guid) } else { placed.get(&guid) };
            guids.insert(
                guid as u32,
                *original.ok_or("there is a level actor that should not be")? as u32,
            );
        }
        let original = |guid: u32| guids.get(&guid).copied().unwrap_or(0);
        let link = |id: Option<ActorId>| id.map_or(0, |id| original(id.guid() as u32));
        let mut actors = BTreeMap::new();
        for Found { id, fields, parent, carrier } in found {
            let key = model.key(link(Some(id)).into());
            let key = key.ok_or_else(|| format!("actor {id} was never spawned"))?;
            let values = fields.map_or_else(Vec::new, Fields::values).into_iter();
            let values = Vec::from_iter(values.map(|value| match value {
                Value::References(count, guids) => Value::References(count, guids.map(original)),
                other => other,
            }));
            ensure!(values.len() == model[key].values.len(), "{} has another class", model[key]);
            actors.insert(key, Shown { values, parent: link(parent), carrier: link(carrier) });
        }
        Ok(Self { model, actors })
    }

    pub fn keys(&self) -> impl Iterator<Item = Key> {
        self.actors.keys().copied()
    }

    pub fn is_blank(&self, key: Key, index: usize) -> bool {
        self.actors[&key].values[index] == Value::BLANK
    }

    /// Whether a property is as in this version.
    pub fn shows(&self, key: Key, index: usize, held: &Version) -> bool {
        self.actors[&key].values[index].shows(held.values[index], |guid| self.has(guid))
    }

    fn has(&self, guid: u32) -> bool {
        self.model.key(guid.into()).is_some_and(|key| self.actors.contains_key(&key))
    }

    /// It has an actor, whose links and `properties` are each as in one of the `versions`.
    pub fn check_current(&self, key: Key, properties: u64, versions: &[Version]) -> Checked {
        let entity = &self.model[key];
        let shown = self.actors.get(&key).ok_or_else(|| format!("{entity} is missing"))?;
        let link = |id: Option<ActorId>| {
            id.map(|id| id.guid() as u32).filter(|&guid| self.has(guid)).unwrap_or(0)
        };
        let parent = link(entity.parent.map(|it| self.model[it].id));
        ensure!(shown.parent == parent, "{entity} has the wrong parent");
        let is_carried = versions.iter().any(|it| link(it.attached_to) == shown.carrier);
        ensure!(is_carried, "{entity} has the wrong attachment");
        for (index, property) in entity.class.properties().iter().enumerate() {
            ensure!(
                properties >> index & 1 == 0
                    || versions.iter().any(|it| self.shows(key, index, it)),
                "{} of {entity} is {:?}, not {:?}",
                property.name,
                shown.values[index],
                versions.last().map(|it| it.values[index])
            );
        }
        Ok(())
    }
}
