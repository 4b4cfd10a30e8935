//! Patches: one match on a series of servers, where every server and every client is of its own build.
//!
//! Classes, properties, RPCs, variants and level actors come, go and move, and precision changes. Each end
//! must have what the manual says that its build makes of the other's.
//!
//! A match passes through three servers, by crashes and handovers. After each server, yet another build plays the
//! last tick of its replay.

mod builds;

use std::collections::{BTreeMap, VecDeque};

use bunchwire::replay::{Cue, Playback, Replay};
use bunchwire::testkit::{Conditions, Peer, Testbed};
use bunchwire::{ActorId, ClientEvent, ClientState, Url};
use serde_json::{Map, Value};

use self::builds::{Build, CLASSES, PLACED, PROPERTIES, RPCS, class_of};
use crate::dice::Dice;
use crate::tally::Log;
use crate::{Checked, text};

const SERVERS: usize = 3;

#[derive(Clone)]
struct Creature {
    class: &'static str,
    parent: Option<ActorId>,
    values: Map<String, Value>,
}

struct Machine {
    peer: Peer,
    build: Build,
    /// By actor, the calls that it has yet to get.
    owed: BTreeMap<ActorId, VecDeque<(&'static str, u32)>>,
}

pub struct Patches<'a> {
    bed: Testbed,
    build: Build,
    creatures: BTreeMap<ActorId, Creature>,
    machines: Vec<Machine>,
    dice: Dice,
    log: &'a mut Log,
}

impl<'a> Patches<'a> {
    pub fn new(seed: u64, log: &'a mut Log) -> Checked<Self> {
        let mut dice = Dice::new(seed);
        let build = Build::random(&mut dice);
        let mut bed = Testbed::new(build.setup.clone(), seed).map_err(text)?;
        bed.keep_checkpoint();
        let mut machines = Vec::new();
        for name in ["Ann", "Bob"] {
            let build = Build::random(&mut dice);
            let peer = bed.add_client_with(name, &build.setup).map_err(text)?;
            bed.open(peer, "");
            machines.push(Machine { peer, build, owed: BTreeMap::new() });
        }
        Ok(Self { bed, build, creatures: BTreeMap::new(), machines, dice, log })
    }

    pub fn play(mut self) -> Checked {
        for _ in 0..SERVERS {
            self.bed.server.start_recording().map_err(text)?;
            self.note_level();
            self.await_clients();
            self.check()?;
            self.spoil_links();
            for _ in 0..self.dice.within(20..=60) {
                (0..self.dice.below(6)).try_for_each(|_| self.act())?;
                self.log.tick += 1;
                self.bed.step();
            }
            self.bed.settle();
            self.check()?;
            self.check_replay()?;
            self.patch_server()?;
        }
        Ok(())
    }

    fn spoil_links(&mut self) {
        let link = Conditions::CLEAN.with_loss(self.dice.one_of([0.0, 0.1, 0.2]));
        self.bed
            .network
            .set_all(link.with_lag(self.dice.millis(0..=80)).with_jitter(self.dice.millis(0..=60)));
    }

    fn await_clients(&mut self) {
        let peers = Vec::from_iter(self.machines.iter().map(|it| it.peer));
        self.bed.run_until(|bed| {
            bed.server.players().filter(|it| it.connection.is_some()).count() == peers.len()
                && peers.iter().all(|&peer| bed[peer].state() == ClientState::Joined)
        });
        self.bed.settle();
    }

    /// Adds the level actors that this build is the first to have. None is ever destroyed.
    fn note_level(&mut self) {
        for (name, id) in PLACED.iter().filter_map(|&it| Some((it, self.bed.server.placed_id(it)?)))
        {
            let values = self.build.receive(class_of(name), &Map::new()).unwrap_or_default();
            self.creatures.entry(id).or_insert(Creature {
                class: class_of(name),
                parent: None,
                values,
            });
        }
    }

    fn act(&mut self) -> Checked {
        let (server, chosen) =
            (&mut self.bed.server, self.dice.pick(self.creatures.keys().copied()));
        let Some(id) = chosen.filter(|_| self.dice.chance(0.85)) else { return self.spawn(chosen) };
        let Some(creature) = self.creatures.get_mut(&id) else { return Ok(()) };
        let (property, rpc) = (self.dice.one_of(PROPERTIES), self.dice.one_of(RPCS));
        match self.dice.below(12) {
            0 if PLACED.iter().all(|it| server.placed_id(it) != Some(id)) => {
                server.destroy(id);
                self.creatures.retain(|&other, it| other != id && it.parent != Some(id));
            }
            1..4 if self.build.class(creature.class).is_some_and(|it| it.rpc(rpc).is_some()) => {
                let serial = self.dice.fresh();
                server.call_named(id, rpc, &[serial.into()]).map_err(text)?;
                for machine in &mut self.machines {
                    let class = machine.build.class(self.creatures[&id].class);
                    if class.is_some_and(|it| it.rpc(rpc).is_some())
                        && has(&machine.build, &self.creatures, id)
                    {
                        machine.owed.entry(id).or_default().push_back((rpc, serial));
                    }
                }
            }
            _ if creature.values.contains_key(property) => {
                creature.values[property] = self.build.random_value(property, &mut self.dice);
                server.set_value(id, property, &creature.values[property]).map_err(text)?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Spawns an actor, or a sub-object of `near`.
    fn spawn(&mut self, near: Option<ActorId>) -> Checked {
        let (server, class) = (&mut self.bed.server, self.dice.one_of(CLASSES));
        let Some(values) = self.build.receive(class, &Map::new()) else { return Ok(()) };
        let parent = near.filter(|it| self.creatures[it].parent.is_none() && self.dice.chance(0.4));
        let id = match parent {
            Some(parent) => server.spawn_sub_object_of_class(parent, class),
            None => server.spawn_class(class),
        };
        self.creatures.insert(id.map_err(text)?, Creature { class, parent, values });
        Ok(())
    }

    fn patch_server(&mut self) -> Checked {
        self.spoil_links();
        if self.dice.chance(0.5) {
            self.log.count("patch: handed over");
            self.bed.server.hand_over(&Url::default()).map_err(text)?;
            self.bed.run_until(|bed| bed.server.is_shut_down());
        } else {
            self.log.count("patch: after a crash");
        }
        let placed = PLACED.map(|name| self.bed.server.placed_id(name));
        self.build = Build::random(&mut self.dice);
        self.bed.set_setup(self.build.setup.clone()).map_err(text)?;
        self.bed.restore_server().map_err(text)?;

        let is_unplaced = |(name, _): &(&str, _)| self.bed.server.placed_id(name).is_none();
        let unplaced =
            Vec::from_iter(PLACED.into_iter().zip(placed).filter(is_unplaced).map(|it| it.1));
        let old = std::mem::take(&mut self.creatures);
        for (&id, creature) in old.iter().filter(|&(&id, _)| has(&self.build, &old, id)) {
            if !unplaced.contains(&Some(creature.parent.unwrap_or(id))) {
                let values =
                    self.build.receive(creature.class, &creature.values).unwrap_or_default();
                self.creatures.insert(id, Creature { values, ..*creature });
            }
        }
        Ok(())
    }

    /// Any build makes the same of the recording's last tick. Level actors have other NetGUIDs there.
    fn check_replay(&mut self) -> Checked {
        let build = Build::random(&mut Dice::new(self.log.tick.into()));
        let replay = Replay::from_bytes(self.bed.server.take_recording()).map_err(text)?;
        let mut playback = Playback::new(&build.setup, replay).map_err(text)?;
        playback.cue(Cue::SeekTick(u64::MAX)).map_err(text)?;
        let is_spawned = |id: ActorId| id.guid().is_multiple_of(2);
        let mut creatures = self.creatures.clone();
        creatures.retain(|&id, it| is_spawned(it.parent.unwrap_or(id)));
        let replayed =
            playback.actors().filter(|&id| is_spawned(playback.parent(id).unwrap_or(id)));
        let actual = creatures_among(replayed, |id| {
            Some((playback.class_of(id)?, playback.properties(id)?))
        });
        let original =
            |id: ActorId| creatures.keys().find(|it| it.guid() == id.guid()).map_or(id, |it| *it);
        let actual = actual.into_iter().map(|(id, values)| (original(id), values)).collect();
        self.log.count("patch: replay mapped");
        compare("a replay", &build, &creatures, &actual)
    }

    /// Once all is calm, each end has just the creatures that it can, and has had just the calls.
    fn check(&mut self) -> Checked {
        let server = &self.bed.server;
        let actual = creatures_among(server.actors(), |id| {
            Some((server.class_of(id)?, server.properties(id)?))
        });
        compare("the server", &self.build, &self.creatures, &actual)?;
        for Machine { peer, build, owed } in &mut self.machines {
            for event in self.bed.events(*peer) {
                let ClientEvent::Rpc(call) = event else { continue };
                let next = owed.get_mut(&call.actor()).and_then(VecDeque::pop_front);
                let is_next = next
                    .is_some_and(|(rpc, serial)| call.rpc().name == rpc && call.args() == [serial]);
                ensure!(is_next, "a client of another build got {call:?}, and was owed {next:?}");
                self.log.count("patch: call mapped");
            }
            ensure!(
                owed.values().all(VecDeque::is_empty),
                "a client of another build never got {owed:?}"
            );
            let client = &self.bed[*peer];
            let actual = creatures_among(client.actors(), |id| {
                Some((client.class_of(id)?, client.properties(id)?))
            });
            compare("a client", build, &self.creatures, &actual)?;
            self.log.tally.add("patch: actor mapped", actual.len() as u64);
            self.log
                .tally
                .add("patch: actor left out", (self.creatures.len() - actual.len()) as u64);
        }
        Ok(())
    }
}

/// Whether a build has a creature's class, and that of what it is part of.
fn has(build: &Build, creatures: &BTreeMap<ActorId, Creature>, id: ActorId) -> bool {
    [Some(id), creatures[&id].parent]
        .iter()
        .flatten()
        .all(|it| build.class(creatures[it].class).is_some())
}

type Values = BTreeMap<ActorId, Map<String, Value>>;

fn creatures_among<'a>(
    actors: impl Iterator<Item = ActorId>,
    read: impl Fn(ActorId) -> Option<(&'a bunchwire::schema::Class, Map<String, Value>)>,
) -> Values {
    let all = actors.filter_map(|id| Some((id, read(id)?)));
    all.filter(|(_, (class, _))| CLASSES.contains(&&*class.name))
        .map(|(id, (_, it))| (id, it))
        .collect()
}

fn compare(
    end: &str,
    build: &Build,
    creatures: &BTreeMap<ActorId, Creature>,
    actual: &Values,
) -> Checked {
    for id in creatures.keys().chain(actual.keys()) {
        let creature = creatures.get(id).filter(|_| has(build, creatures, *id));
        let expected = creature.and_then(|it| build.receive(it.class, &it.values));
        let actual = actual.get(id);
        ensure!(
            actual == expected.as_ref(),
            "{end} has {actual:?} for actor {id}, not {expected:?}"
        );
    }
    Ok(())
}
