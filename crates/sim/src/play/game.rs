//! The server's game. Each step is done twice: to the server, and to the model.

use std::time::Duration;

use bunchwire::{ActorId, Dormancy, Login, PlayerId, Server, ServerEvent, Viewpoint, WorldError};

use super::moves::MOVES;
use super::plan::Plan;
use crate::Checked;
use crate::check::Checker;
use crate::classes::{EMPTY_MAP, MAPS, Part, Rock, Unit};
use crate::dice::Dice;
use crate::model::{End, Entity, Key, Player};
use crate::tally::Log;
use crate::values::{Class, Fields};

/// The frames for which a quiet actor still changes.
const YOUTH: u32 = 4;

pub struct Game<'a> {
    pub server: &'a mut Server,
    pub plan: &'a Plan,
    pub dice: &'a mut Dice,
    pub checker: &'a mut Checker,
    pub log: &'a mut Log,
}

/// Says whether an operation was done. The game does not look for circles, so only they may be refused.
pub fn accepted(result: Result<(), WorldError>) -> Checked<bool> {
    match result {
        Ok(()) => Ok(true),
        Err(WorldError::Circular(_)) => Ok(false),
        Err(error) => Err(format!("the server refused a sound operation: {error}")),
    }
}

impl Game<'_> {
    pub fn handle(&mut self, logins: &[Login], events: &[(Duration, ServerEvent)]) -> Checked {
        let now = self.server.now();
        logins.iter().try_for_each(|login| self.checker.on_login(login, now, self.log))?;
        self.checker.on_server_frame(self.server, events, self.log)?;
        for (_, event) in events {
            if let &ServerEvent::NeedsPawn { player, .. } = event {
                // Players who are left without one have to be right too.
                if self.checker.model.current.len() < 3 * self.plan.actors + 20
                    && self.dice.chance(0.8)
                {
                    self.give_pawn(player)?;
                }
            }
        }
        Ok(())
    }

    pub fn give_pawn(&mut self, player: PlayerId) -> Checked {
        let pawn = self.spawn(Class::Unit, None)?;
        self.log.say(format_args!("{player:?} gets the pawn {}", self.id(pawn)));
        let id = self.id(pawn);
        accepted(self.server.possess(player, id))?;
        self.checker.model.possess(player, Some(pawn));
        Ok(())
    }

    pub fn populate(&mut self) -> Checked {
        self.note_level()?;
        for _ in 0..self.plan.actors / 2 {
            let class = self.dice.one_of([Class::Unit, Class::Rock]);
            self.spawn(class, None)?;
        }
        Ok(())
    }

    /// A restored server has the model's actors. The first spawn shows where its NetGUIDs go on.
    pub fn resume(&mut self) -> Checked {
        let model = &self.checker.model;
        for entity in model.existing().map(|key| &model[key]) {
            let values = entity.class.on_server(self.server, entity.id).map(|it| it.values());
            let is_right = values.iter().all(|values| *values == entity.values);
            ensure!(
                self.server.contains(entity.id) && is_right,
                "{entity} was restored as {values:?}"
            );
        }
        let (expected, actual) = (model.existing().count(), self.server.actors().count());
        ensure!(actual == expected, "{actual} actors were restored, and not {expected}");
        self.spawn(Class::Rock, None).map(drop)
    }

    pub fn play(&mut self) -> Checked {
        let model = &self.checker.model;
        let is_pawn = |key| model.players.iter().any(|player| player.pawn == Some(key));
        let movers: Vec<_> =
            model.existing().filter(|&key| is_pawn(key) || self.is_young(key)).collect();
        for key in movers {
            if self.dice.chance(0.4) {
                self.change(key, &[0])?;
            }
        }
        for _ in 0..self.dice.one_of([0, 1, 3, 5, 9]) {
            let Some(chosen) = self.plan.game.choose(MOVES, self.dice) else { break };
            if (chosen.act)(self).transpose()? == Some(true) {
                self.log.count(chosen.name);
            }
        }
        Ok(())
    }

    /// Removes what the model is unsure of, and in some matches has every dormant actor catch up.
    pub fn come_to_rest(&mut self) -> Checked {
        for player in &mut self.checker.model.players {
            if player.place.is_none() && player.session().is_some() {
                player.viewpoint = Viewpoint::At([0.0; 3]);
                accepted(self.server.set_viewpoint(player.id, player.viewpoint))?;
            }
        }
        if self.dice.chance(0.3) {
            for key in self.checker.model.existing().collect::<Vec<_>>() {
                self.flush_dormancy(key)?;
            }
        }
        Ok(())
    }

    pub fn clear(&mut self) -> Checked {
        let (expected, actual) =
            (self.checker.model.existing().count(), self.server.actors().count());
        ensure!(actual == expected, "the server has {actual} actors, and should have {expected}");
        self.travel(EMPTY_MAP, &[])
    }

    pub fn id(&self, key: Key) -> ActorId {
        self.checker.model[key].id
    }

    fn is_young(&self, key: Key) -> bool {
        self.checker.model.frame <= self.checker.model[key].history[0].frame + YOUTH
            && Class::OF_THE_GAME.contains(&self.checker.model[key].class)
    }

    /// One of the game's own actors. The newest is favoured, since its channels are still opening.
    pub fn pick(&mut self, is_wanted: impl Fn(&Entity) -> bool) -> Option<Key> {
        let model = &self.checker.model;
        let is_fit =
            |&key: &Key| Class::OF_THE_GAME.contains(&model[key].class) && is_wanted(&model[key]);
        let candidates = model.existing().filter(is_fit);
        if self.dice.chance(0.15) { candidates.last() } else { self.dice.pick(candidates) }
    }

    /// One that is not a sub-object.
    pub fn pick_root(&mut self) -> Option<Key> {
        self.pick(|entity| entity.parent.is_none())
    }

    /// A player, connected or not.
    pub fn pick_player(&mut self) -> Option<&Player> {
        self.dice.pick(&self.checker.model.players)
    }

    pub fn pick_player_id(&mut self) -> Option<PlayerId> {
        self.pick_player().map(|player| player.id)
    }

    /// Something to refer to, which may be destroyed already.
    pub fn pick_reference(&mut self) -> Option<ActorId> {
        let model = &self.checker.model;
        let key = match self.dice.below(8) {
            0 => None,
            1 => self.dice.pick(0..model.entities.len()),
            _ => self.dice.pick(model.existing()),
        };
        key.map(|key| model[key].id)
    }

    pub fn spawn(&mut self, class: Class, parent: Option<Key>) -> Checked<Key> {
        let (other, parent_id) = (self.pick_reference(), parent.map(|parent| self.id(parent)));
        let mut fill = |fields: &mut dyn Fields| {
            (0..fields.count()).for_each(|index| fields.change(index, self.dice, other));
            fields.values()
        };
        let (values, id) = match (class, parent_id) {
            (_, Some(parent)) => {
                let mut part = Part::default();
                (fill(&mut part), self.server.spawn_sub_object(parent, part).map(ActorId::from))
            }
            (Class::Rock, _) => {
                let mut rock = Rock::default();
                (fill(&mut rock), self.server.spawn(rock).map(ActorId::from))
            }
            _ => {
                let mut unit = Unit::default();
                (fill(&mut unit), self.server.spawn(unit).map(ActorId::from))
            }
        };
        let id = id.map_err(|error| format!("the server refused a spawn: {error}"))?;
        let key = self.checker.model.spawn(id, class, values);
        let entity = &mut self.checker.model[key];
        (entity.parent, entity.is_quiet) = (parent, self.dice.chance(0.3));
        self.log.say(format_args!("spawn {entity} at {:?} in {parent_id:?}", entity.local_place()));
        Ok(key)
    }

    /// Changes these properties at random.
    pub fn change(&mut self, key: Key, indices: &[usize]) -> Checked {
        let other = if indices == [0] { None } else { self.pick_reference() };
        let model = &mut self.checker.model;
        let fields = model[key].class.on_server(self.server, model[key].id);
        let fields = fields.ok_or_else(|| format!("the server has lost {}", model[key]))?;
        for &index in indices {
            fields.change(index, self.dice, other);
            model.set(key, index, fields.value(index));
            let name = model[key].class.properties()[index].name;
            self.log.say(format_args!(
                "set {name} of {} to {:?}",
                model[key], model[key].values[index]
            ));
        }
        model.record(key);
        Ok(())
    }

    pub fn flush_dormancy(&mut self, key: Key) -> Checked<bool> {
        let model = &mut self.checker.model;
        for other in
            model.existing().filter(|&it| it == key || model.root(it) == key).collect::<Vec<_>>()
        {
            model[other].flushed = Some(model.frame);
        }
        self.log.say(format_args!("flush the dormancy of {}", model[key]));
        accepted(self.server.flush_dormancy(model[key].id))
    }

    pub fn travel(&mut self, map: &str, keep: &[Key]) -> Checked {
        let ids: Vec<_> = keep.iter().map(|&key| self.id(key)).collect();
        self.log.say(format_args!("travel to {map} with {ids:?}"));
        accepted(self.server.travel(map, &ids))?;
        let model = &mut self.checker.model;
        model.destroy(End::Unloaded, |model, key| {
            let entity = &model[key];
            matches!(entity.class, Class::Unit | Class::Rock)
                && (entity.is_placed || !keep.contains(&key))
        });
        self.checker.on_travel();
        self.note_level()
    }

    /// Tells the model of the actors that the server's map has placed.
    fn note_level(&mut self) -> Checked {
        let placements =
            MAPS.iter().filter(|(map, _)| *map == self.server.map()).flat_map(|it| it.1);
        for placement in placements {
            let (class, id, values) = if placement.is_unit {
                let id = self.server.placed::<Unit>(placement.name).map(ActorId::from);
                (Class::Unit, id, placement.unit().values())
            } else {
                let id = self.server.placed::<Rock>(placement.name).map(ActorId::from);
                (Class::Rock, id, placement.rock().values())
            };
            let id = id.ok_or_else(|| format!("the level lacks {}", placement.name))?;
            let key = self.checker.model.spawn(id, class, values);
            let entity = &mut self.checker.model[key];
            entity.is_placed = true;
            entity.dormancy = if placement.is_dormant { Dormancy::All } else { Dormancy::Awake };
            self.log.say(format_args!("the level places {entity}, {:?}", entity.dormancy));
        }
        Ok(())
    }
}
