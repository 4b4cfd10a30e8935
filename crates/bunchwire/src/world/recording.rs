//! Putting what a flush has committed in a recording's frame.

use std::collections::BTreeMap;

use super::record::Sleep;
use super::{ActorState, PlayerId, Record, Slot, Store, World};
use crate::codec::OutgoingCall;
use crate::mask::ones;
use crate::recording::{
    ActorChange, End, Frame, Reach, RecordedCall, RecordedMap, RecordedPlayer, Rules, Screen, Stamp,
};
use crate::schema::{ActorId, Relevancy};
use crate::wire::CloseReason;

/// An actor with the properties that are to be recorded, and whether its rules are too.
type Touch = (ActorId, u64, bool);

/// What the frames so far have said of the map and the players.
#[derive(Default)]
pub(crate) struct WorldRecorder {
    map: u64,
    players: BTreeMap<u32, RecordedPlayer>,
    touched: Vec<Touch>,
}

impl WorldRecorder {
    /// The frame of the flush that is running, less its copies.
    pub fn frame(
        &mut self,
        world: &World,
        is_whole: bool,
        screen_of: impl Fn(PlayerId) -> Option<Screen>,
    ) -> Frame {
        let World { store, journal, level, .. } = world;
        let stamp = Stamp { tick: journal.tick(), time: world.committed_at() };
        let mut frame = Frame { stamp, is_whole, ..Frame::default() };
        if is_whole {
            (self.map, self.players) = Default::default();
        }
        if std::mem::replace(&mut self.map, level.guids().first) != self.map {
            let (name, guids) = (level.name().into(), level.guids().clone());
            frame.events.map = Some(RecordedMap { name, guids });
        }
        self.list_touched(world, is_whole);
        frame.changes.reserve(self.touched.len());
        frame.words.reserve(4 * self.touched.len());
        for touches in self.touched.chunk_by(|a, b| a.0 == b.0) {
            let merge = |a: Touch, b: &Touch| (a.0, a.1 | b.1, a.2 | b.2);
            write_actor(store, touches.iter().fold(touches[0], merge), &mut frame);
        }
        let calls = journal.calls.iter().filter_map(|(to, call)| match to {
            Some(player) => recorded_call(store, call, Some(screen_of(*player)?)),
            None => recorded_call(store, call, None),
        });
        frame.calls.extend(calls);
        let retired = journal.retired.iter().map(|&slot| &store[slot]);
        frame.events.ends.extend(retired.map(|record| (record.id.guid(), end_of(record))));
        self.write_players(world, screen_of, &mut frame);
        frame
    }

    fn list_touched(&mut self, World { store, journal, .. }: &World, is_whole: bool) {
        self.touched.clear();
        if is_whole {
            let all = store.records().iter().filter(|record| record.is_in_scene());
            self.touched.extend(all.map(|record| (record.id, u64::MAX, true)));
        } else {
            self.touched.extend(journal.changed().map(|(actor, mask)| (actor, mask, false)));
            self.touched.extend(journal.spawned.iter().map(|&actor| (actor, u64::MAX, true)));
            self.touched.extend(journal.forced.iter().map(|&slot| (store[slot].id, 0, true)));
        }
        self.touched.sort_by_key(|(actor, ..)| actor.guid());
    }

    fn write_players(
        &mut self,
        world: &World,
        screen_of: impl Fn(PlayerId) -> Option<Screen>,
        frame: &mut Frame,
    ) {
        let players = || world.players.iter().filter(|player| !player.is_spectator);
        for player in players().map(|player| player.id) {
            let now = RecordedPlayer {
                state: guid_of(world.player_state(player).map(ActorId::from)),
                pawn: guid_of(world.pawn(player)),
                screen: screen_of(player),
            };
            if self.players.insert(player.number(), now) != Some(now) {
                frame.events.players.push((player.number(), Some(now)));
            }
        }
        if self.players.len() > players().count() {
            let mut present = Vec::from_iter(players().map(|player| player.id.number()));
            present.sort_unstable();
            let gone =
                self.players.extract_if(.., |number, _| present.binary_search(number).is_err());
            frame.events.players.extend(gone.map(|(number, _)| (number, None)));
        }
    }
}

#[inline]
fn write_actor(store: &Store, (actor, properties, has_rules): Touch, frame: &mut Frame) {
    let (record, committed) = (&store[Slot::of(actor)], store.committed(Slot::of(actor)));
    let layout = committed.layout;
    let properties = properties & (layout.fixed | layout.variable);
    for at in ones(properties) {
        frame.words.extend_from_slice(match &record.contents {
            Some(contents) if layout.variable >> at & 1 == 1 => contents.words(layout, at),
            _ => {
                let words = &committed.row[layout.fields[at].words.clone()];
                &words[..committed.class.properties[at].kind.span(words)]
            }
        });
    }
    let rules = has_rules.then(|| Box::new(rules_of(record)));
    frame.changes.push(ActorChange {
        actor: actor.guid(),
        class: record.class(),
        properties,
        rules,
    });
}

fn rules_of(record: &Record) -> Rules {
    let extras = record.extras();
    Rules {
        parent: guid_of(extras.parent),
        carrier: guid_of(extras.committed_attachment),
        player: record.player.map_or(0, PlayerId::number),
        reach: match (record.relevancy, record.leader()) {
            (Relevancy::Group(_), _) => Reach::Group,
            (Relevancy::OwnerOnly, _) => Reach::Owner,
            (_, Some(leader)) => Reach::With(leader.guid()),
            (Relevancy::Always, None) => Reach::Everybody,
            (Relevancy::Within(distance), None) => Reach::Within(distance),
            (Relevancy::WithOwner | Relevancy::With(_), None) => Reach::Owner,
        },
        sleeps: record.sleep == Sleep::ForAll,
        is_tested: extras.is_tested,
        is_hidden: !extras.hidden_from.is_empty(),
        switched_off: extras.switched_off,
    }
}

fn recorded_call(store: &Store, call: &OutgoingCall, to: Option<Screen>) -> Option<RecordedCall> {
    let class = store[Slot::of(call.target)].class();
    let call = call.decode(store.schema(), class);
    // A grant means something only to the client that writes.
    let (actor, rpc) = (call.actor().guid(), call.rpc_index());
    (!call.rpc().is_built_in()).then(|| RecordedCall {
        actor,
        class,
        rpc,
        to,
        args: call.into_args(),
    })
}

fn end_of(record: &Record) -> End {
    match record.state {
        ActorState::TornOff | ActorState::Ended(CloseReason::TearOff) => End::TornOff,
        ActorState::Ended(CloseReason::LevelUnloaded) => End::Unloaded,
        _ => End::Destroyed,
    }
}

fn guid_of(actor: Option<ActorId>) -> u64 {
    actor.map_or(0, ActorId::guid)
}
