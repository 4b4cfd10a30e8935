//! A client's copies: each begins and ends once, is a real state, moves forward, and holds no secret.

use bunchwire::{ActorId, Change, Client, ClientEvent, DespawnReason, ItemChange, Role};

use super::{Checker, Session};
use crate::Checked;
use crate::classes::Unit;
use crate::model::{End, Key, Model, SessionId};
use crate::tally::Log;
use crate::values::{Audience, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    #[default]
    Absent,
    Spawned,
    TornOff,
}

#[derive(Default)]
pub struct Copy {
    pub stage: Stage,
    /// The client destroyed it by force, and has not had it since.
    pub is_forced: bool,
    /// The server has closed its channel for relevancy, at some time.
    pub was_dropped: bool,
    pub is_owned: bool,
    /// The actors that the client had when this was torn off. Its references stay as they were then.
    last_cast: Vec<Key>,
    /// As of its last event.
    pub values: Vec<Value>,
    /// The oldest version that its fixed-size properties can be.
    pub version: usize,
    /// The same for each property by itself.
    versions: Vec<usize>,
}

/// What one frame's events said of an actor.
#[derive(Clone, Copy)]
enum News {
    Spawned,
    Changed(Change),
    /// Nothing, or too much to tell apart.
    Unknown,
}

impl Checker {
    /// Checks the events of one frame of a client, and the copies that they leave.
    pub fn on_client_frame(
        &mut self,
        id: SessionId,
        client: &Client,
        events: &[ClientEvent],
        log: &mut Log,
    ) -> Checked {
        self.sessions[id].make_room(&self.model);
        let (mut news, mut has_cast_changed) = (Vec::<(Key, News)>::new(), false);
        for event in events {
            let (model, session) = (&self.model, &mut self.sessions[id]);
            let (actor, what) = match *event {
                ClientEvent::Spawned(actor) => {
                    session.on_spawned(model, model.known(actor)?)?;
                    log.count("spawn seen");
                    (actor, News::Spawned)
                }
                ClientEvent::Changed(change) => {
                    let key = model.known(change.actor)?;
                    let is_there = session.copies[key].stage != Stage::Absent;
                    ensure!(is_there, "{} changed while the client did not have it", model[key]);
                    (change.actor, News::Changed(change))
                }
                ClientEvent::Despawned { actor, reason, .. } => {
                    let is_closing = client.connection().is_none();
                    session.on_despawned(model, model.known(actor)?, reason, is_closing, log)?;
                    (actor, News::Unknown)
                }
                _ => {
                    self.on_other_client_event(id, client, event, log)?;
                    continue;
                }
            };
            has_cast_changed |= !matches!(what, News::Changed(_));
            let key = model.known(actor)?;
            match news.iter_mut().find(|(other, _)| *other == key) {
                Some((_, News::Spawned)) => {}
                Some((_, old)) if matches!(what, News::Spawned) => *old = what,
                Some((_, old)) => *old = News::Unknown,
                None => news.push((key, what)),
            }
        }
        let (model, session) = (&self.model, &mut self.sessions[id]);
        for &(key, what) in &news {
            if session.copies[key].stage != Stage::Absent && client.contains(model[key].id) {
                session.read(model, client, key, what, log)?;
            }
        }
        if has_cast_changed {
            session.check_cast(model, client)?;
        }
        Ok(())
    }

    /// The client's game is destroying its copy by force.
    pub fn on_forced(&mut self, id: SessionId, key: Key) {
        self.sessions[id].copies[key].is_forced = true;
        self.sessions[id].forgive_forced(&self.model, &self.calls);
    }
}

impl Session {
    /// Whether a reference to this NetGUID should resolve.
    pub(super) fn has(&self, model: &Model, guid: u32) -> bool {
        model.key(guid.into()).is_some_and(|key| self.copies[key].stage == Stage::Spawned)
    }

    /// The same for one that is in the copy of `holder`.
    fn resolves(&self, model: &Model, holder: Key, guid: u32) -> bool {
        let copy = &self.copies[holder];
        match copy.stage {
            Stage::TornOff => model.key(guid.into()).is_some_and(|it| copy.last_cast.contains(&it)),
            _ => self.has(model, guid),
        }
    }

    fn on_spawned(&mut self, model: &Model, key: Key) -> Checked {
        let entity = &model[key];
        ensure!(self.copies[key].stage == Stage::Absent, "{entity} spawned twice");
        let is_allowed =
            entity.is_placed || self.exposures[key].grants(0, model.frame).next().is_some();
        ensure!(is_allowed, "{entity} reached a client that could never see it");
        let has_parent = entity.parent.is_none_or(|it| self.copies[it].stage != Stage::Absent);
        ensure!(has_parent, "{entity} spawned without the actor that it is part of");
        let copy = &mut self.copies[key];
        (copy.stage, copy.is_forced) = (Stage::Spawned, false);
        copy.versions.resize(entity.values.len(), 0);
        Ok(())
    }

    fn on_despawned(
        &mut self,
        model: &Model,
        key: Key,
        reason: DespawnReason,
        is_closing: bool,
        log: &mut Log,
    ) -> Checked {
        let entity = &model[key];
        ensure!(self.copies[key].stage == Stage::Spawned, "{entity} despawned without a spawn");
        let explains = |key: Key| match (reason, model[key].end()) {
            (DespawnReason::Destroyed, end) => end == Some(End::Destroyed),
            (DespawnReason::TearOff, end) => end == Some(End::TornOff),
            (DespawnReason::Level, end) => {
                matches!(end, Some(End::Unloaded | End::TornOff)) || model[key].is_unloaded
            }
            (DespawnReason::Relevancy, end) => {
                let newest = model[key].history[self.copies[key].version].frame;
                end.is_some() || self.exposures[key].last_doubt >= Some(newest)
            }
            (DespawnReason::Forced, _) => self.copies[key].is_forced,
            _ => is_closing,
        };
        let is_explained = explains(key) || explains(model.root(key));
        ensure!(is_explained, "{entity} despawned for no cause, as {}", reason.name());
        log.count(match reason {
            DespawnReason::Destroyed => "despawn: destroyed",
            DespawnReason::Relevancy => "despawn: relevancy",
            DespawnReason::TearOff => "despawn: tear-off",
            DespawnReason::Level => "despawn: level",
            DespawnReason::Forced => "despawn: forced",
            _ => "despawn: closed",
        });
        self.copies[key].stage =
            if reason == DespawnReason::TearOff { Stage::TornOff } else { Stage::Absent };
        let cast = (0..self.copies.len()).filter(|&it| self.copies[it].stage == Stage::Spawned);
        self.copies[key].last_cast = cast.collect();
        Ok(())
    }

    /// Takes in a copy that had events.
    fn read(
        &mut self,
        model: &Model,
        client: &Client,
        key: Key,
        news: News,
        log: &mut Log,
    ) -> Checked {
        let entity = &model[key];
        let class = client.class_of(entity.id).map(|class| class.name.as_str());
        ensure!(class == Some(entity.class.name()), "{entity} is a {class:?} on a client");
        let Some(fields) = entity.class.on_client(client, entity.id) else { return Ok(()) };
        let old = std::mem::take(&mut self.copies[key].values);
        let mut values = old.clone();
        match news {
            News::Changed(change) => {
                for (index, property) in entity.class.properties().iter().enumerate() {
                    let is_listed = change.properties >> index & 1 == 1;
                    if is_listed || property.is_fixed {
                        values[index] = fields.value(index);
                    }
                    let name = property.name;
                    ensure!(
                        is_listed || values[index] == old[index],
                        "{name} of {entity} changed unreported"
                    );
                }
                // Building the old value is slow, so only a sample is checked.
                if log.tick.is_multiple_of(8) {
                    check_previous(model, client, key, change, &old)?;
                }
            }
            News::Spawned | News::Unknown => values = fields.values(),
        }
        self.copies[key].values = values;
        let is_new = matches!(news, News::Spawned);
        for (index, property) in entity.class.properties().iter().enumerate() {
            let value = self.copies[key].values[index];
            // A level actor, or a copy kept to finish its calls, is there before its initial values.
            let is_frozen = property.audience == Audience::Initial
                && !(is_new || entity.is_placed || self.copies[key].was_dropped);
            ensure!(
                !is_frozen || value == old[index],
                "{} of {entity} changed after the spawn",
                property.name
            );
            let may_be_unsent = !matches!(property.audience, Audience::All | Audience::Initial);
            if if is_new { !(may_be_unsent && value == Value::BLANK) } else { value != old[index] }
            {
                self.check_property(model, key, index)?;
            }
        }
        log.count("copy checked");
        self.check_real_state(model, client, key)
    }

    /// The actor held this value, no earlier than the last one, at a time when the client could see it.
    fn check_property(&mut self, model: &Model, key: Key, index: usize) -> Checked {
        let (entity, copy) = (&model[key], &self.copies[key]);
        let (value, property) = (copy.values[index], &entity.class.properties()[index]);
        let is_held = |&version: &usize| {
            value.shows(entity.history[version].values[index], |guid| {
                self.resolves(model, key, guid)
            })
        };
        let is_allowed = |&version: &usize| {
            let mut grants = self.exposures[key].grants_for(entity, version);
            (entity.is_placed && version == 0)
                || grants.any(|it| {
                    property.audience == Audience::Initial || it.may.properties >> index & 1 == 1
                })
        };
        let (oldest, count) = (copy.versions[index], entity.history.len());
        let Some(version) = (oldest..count).filter(is_held).find(is_allowed) else {
            let problem = match ((0..count).any(|it| is_held(&it)), value) {
                _ if (oldest..count).any(|it| is_held(&it)) => "was secret from this client",
                (_, Value::References(..)) => "is not how its references should resolve",
                (true, _) => "goes back in time",
                (false, _) => "the actor never had",
            };
            return Err(format!("{} of {entity} is {value:?}, which {problem}", property.name));
        };
        self.copies[key].versions[index] = version;
        Ok(())
    }

    /// The fixed-size properties, role and attachment are those of one moment, no earlier than the last.
    fn check_real_state(&mut self, model: &Model, client: &Client, key: Key) -> Checked {
        let (entity, copy) = (&model[key], &self.copies[key]);
        let (is_owned, role) = (client.owns(entity.id), client.role(entity.id));
        let is_version = |&version: &usize| {
            let held = &entity.history[version];
            let mut wrong = 0;
            for (index, property) in entity.class.properties().iter().enumerate() {
                if property.is_fixed
                    && !copy.values[index]
                        .shows(held.values[index], |it| self.resolves(model, key, it))
                {
                    wrong |= 1 << index;
                }
            }
            held.attached_to == client.attached_to(entity.id)
                && ((entity.is_placed && version == 0 && wrong == 0)
                    || self.exposures[key].grants_for(entity, version).any(|grant| {
                        grant.must & wrong == 0
                            && (grant.may.is_owned || !is_owned)
                            && (grant.may.is_autonomous || role != Some(Role::Autonomous))
                    }))
        };
        let count = entity.history.len();
        let oldest =
            if copy.stage == Stage::TornOff { entity.first_final_version() } else { copy.version };
        let Some(version) = (oldest..count).find(is_version) else {
            let problem =
                if (0..oldest).any(|it| is_version(&it)) { "an outdated" } else { "no real" };
            return Err(format!(
                "the copy of {entity} is {problem} state, as {role:?}: {:?}",
                copy.values
            ));
        };
        (self.copies[key].version, self.copies[key].is_owned) = (version, is_owned);
        Ok(())
    }

    /// The client has just the actors that its events said, and every reference resolves if it can.
    pub(super) fn check_cast(&mut self, model: &Model, client: &Client) -> Checked {
        let is_replicated = |&id: &ActorId| client.role(id) != Some(Role::Authority);
        let mut count = 0;
        for id in client.actors().filter(is_replicated) {
            let key = model.known(id)?;
            ensure!(
                self.copies[key].stage == Stage::Spawned,
                "{} is there without a spawn",
                model[key]
            );
            count += 1;
            for index in 0..self.copies[key].values.len() {
                if matches!(self.copies[key].values[index], Value::References(..)) {
                    self.check_property(model, key, index)?;
                }
            }
        }
        let spawned = self.copies.iter().filter(|copy| copy.stage == Stage::Spawned).count();
        ensure!(count == spawned, "{} actors went without a despawn", spawned - count);
        Ok(())
    }
}

/// A change comes with the old values, and with the items that make up the difference.
fn check_previous(
    model: &Model,
    client: &Client,
    key: Key,
    change: Change,
    old: &[Value],
) -> Checked {
    let entity = &model[key];
    let previous = entity.class.previous(client, entity.id);
    for (index, property) in entity.class.properties().iter().enumerate() {
        let is_listed = change.properties >> index & 1 == 1;
        let is_right =
            !is_listed || previous.as_ref().is_some_and(|it| it.value(index) == old[index]);
        ensure!(is_right, "the old {} of {entity} is not what the client had", property.name);
    }
    if let Some(unit) = client.handle::<Unit>(entity.id).filter(|_| change.includes(Unit::ITEMS)) {
        let growth = |change: &ItemChange| match change {
            ItemChange::Added(_) => 1,
            ItemChange::Removed(_) => -1,
            _ => 0,
        };
        let growth: isize = client.item_changes(unit, Unit::ITEMS).iter().map(growth).sum();
        let length = client.previous(unit).and_then(|it| it.items.len().checked_add_signed(growth));
        ensure!(
            length == Some(client[unit].items.len()),
            "the item changes of {entity} do not add up"
        );
    }
    Ok(())
}
