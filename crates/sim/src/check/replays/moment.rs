//! What the model says of one flush, kept until the replay is checked.

use std::collections::BTreeMap;
use std::ops::Range;

use bunchwire::Server;

use crate::check::{Checker, seated};
use crate::classes::MAPS;
use crate::model::{Entity, Frame, Key, Player, SessionId, Verdict};

/// Places in an actor's history. Any of them is right.
type Versions = Range<usize>;

pub struct Moment {
    tick: u64,
    frame: Frame,
    /// Level actors have other NetGUIDs in a playback, so they go by their names.
    placed: Vec<(&'static str, u64)>,
    actors: BTreeMap<Key, Versions>,
    views: Vec<View>,
}

/// That of one connected player.
pub struct View {
    state: Key,
    session: SessionId,
    /// The actors that it must have, with the properties that must be up to date.
    needs: Vec<(Key, u64, Versions)>,
    barred: Vec<Key>,
}

impl Checker {
    /// That of the flush that is about to run. The exposures have taken it in.
    pub fn moment(&self, server: &Server) -> Moment {
        let model = &self.model;
        let names = MAPS.iter().filter(|it| it.0 == server.map()).flat_map(|it| it.1);
        let living = model.existing().filter(|&key| model[key].ended.is_none());
        let since = |key: Key| model.frame.saturating_sub(model[key].lag);
        let actors = BTreeMap::from_iter(living.map(|it| (it, versions(&model[it], since(it)))));
        Moment {
            tick: server.tick_number(),
            frame: model.frame,
            placed: names
                .filter_map(|it| Some((it.name, server.placed_id(it.name)?.guid())))
                .collect(),
            views: model.players.iter().filter_map(|it| self.view(it, &actors)).collect(),
            actors,
        }
    }

    fn view(&self, player: &Player, actors: &BTreeMap<Key, Versions>) -> Option<View> {
        let (model, id) = (&self.model, player.session()?);
        let (session, players) = (&self.sessions[id], seated(model, id));
        let (mut needs, mut barred) = (Vec::new(), Vec::new());
        for (&key, current) in actors {
            let (entity, exposure) = (&model[key], &session.exposures[key]);
            let is_dormant = model.is_dormant(key, &players);
            let may_linger = entity.is_placed
                || exposure.grants(model.frame, model.frame).next().is_some()
                || (is_dormant && model.relevancy(key, &players) != Verdict::No);
            if model.is_hidden(key, &players) || !may_linger {
                barred.push(key);
            } else if exposure.is_sure && !session.is_loading {
                let held =
                    if is_dormant { versions(entity, exposure.promised) } else { current.clone() };
                needs.push((key, model.sight(key, &players).properties, held));
            }
        }
        Some(View { state: player.state, session: id, needs, barred })
    }
}

/// Those from the one that an actor had at the end of a frame.
fn versions(entity: &Entity, since: Frame) -> Versions {
    entity.history.partition_point(|it| it.frame <= since).saturating_sub(1)..entity.history.len()
}

impl Moment {
    pub fn tick(&self) -> u64 {
        self.tick
    }

    pub(super) fn frame(&self) -> Frame {
        self.frame
    }

    pub(super) fn placed(&self) -> &[(&'static str, u64)] {
        &self.placed
    }

    pub(super) fn has(&self, key: Key) -> bool {
        self.actors.contains_key(&key)
    }

    pub(super) fn actors(&self) -> impl Iterator<Item = (Key, Versions)> {
        self.actors.iter().map(|(&key, versions)| (key, versions.clone()))
    }

    pub(super) fn views(&self) -> &[View] {
        &self.views
    }
}

impl View {
    pub(super) fn state(&self) -> Key {
        self.state
    }

    pub(super) fn session(&self) -> SessionId {
        self.session
    }

    pub(super) fn needs(&self) -> impl Iterator<Item = (Key, u64, Versions)> {
        self.needs.iter().cloned()
    }

    pub(super) fn bars(&self, key: Key) -> bool {
        self.barred.contains(&key)
    }
}
