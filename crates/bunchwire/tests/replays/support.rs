//! Making replays of the common game, and looking at what a client has.

use std::collections::BTreeMap;

pub use bunchwire::replay::{Cue, Killcam, Playback, Replay, ReplayError};
pub use bunchwire::{Answer, Login, PlayerController, PlayerState, Watch};
use serde_json::{Map, Value};

pub use crate::game::*;

pub fn recording(mut bed: Testbed) -> Testbed {
    bed.server.start_recording().unwrap();
    bed
}

pub fn setup_like(bed: &Testbed) -> Setup {
    Setup::new(bed.server.schema().clone())
}

/// Ends the recording, and gives its file.
pub fn file_of(bed: &mut Testbed) -> Vec<u8> {
    bed.server.stop_recording();
    bed.server.take_recording()
}

pub fn paused(setup: &Setup, replay: Replay) -> Playback {
    let mut playback = Playback::new(setup, replay).unwrap();
    playback.cue(Cue::Pause).unwrap();
    playback
}

/// Ends the recording, and opens it paused at its start.
pub fn playback_of(bed: &mut Testbed) -> Playback {
    paused(&setup_like(bed), Replay::from_bytes(file_of(bed)).unwrap())
}

pub fn last_tick(bed: &Testbed) -> u64 {
    bed.server.journal().tick()
}

pub fn events_of(client: &mut Client) -> Vec<ClientEvent> {
    std::iter::from_fn(|| client.poll_event()).collect()
}

pub fn state_of(client: &Client, name: &str) -> Handle<PlayerState> {
    client.iter::<PlayerState>().find(|(_, state)| state.name == name).unwrap().0
}

pub fn watch_as(playback: &mut Playback, name: &str) {
    playback.watch(Watch::As(state_of(playback, name))).unwrap();
}

/// An actor of the match, as a client of its replay knows it.
pub fn same<T: Actor>(client: &Client, actor: Handle<T>) -> Option<Handle<T>> {
    client.handle(bare(actor)).filter(|&it| client.contains(it))
}

pub fn bare(actor: impl Into<ActorId>) -> ActorId {
    ActorId::from_guid(actor.into().guid()).unwrap()
}

pub type Picture = BTreeMap<String, (Map<String, Value>, [Option<String>; 2])>;

/// All that a client has but controllers and what is torn off, with each actor's parent and carrier. Level
/// actors go by their names.
pub fn picture(client: &Client) -> Picture {
    let names = ["Gate", "Wall", "Hatch", "Rock"];
    let name = |actor: ActorId| {
        let name = names
            .iter()
            .find(|name| client.placed_id(name).is_some_and(|it| it.guid() == actor.guid()));
        match client.contains(actor) && client.role(actor) != Some(Role::Authority) {
            true => name.map_or(actor.guid().to_string(), |name| name.to_string()),
            false => "absent".into(),
        }
    };
    let is_shown = |&actor: &ActorId| {
        client.handle::<PlayerController>(actor).is_none()
            && client.role(actor) != Some(Role::Authority)
    };
    let entry = |actor| {
        let mut properties = client.properties(actor).unwrap();
        if let Some(target) = client.handle::<Crate>(actor).and_then(|it| client[it].target) {
            properties["target"] = name(target).into();
        }
        (
            name(actor),
            (properties, [client.parent(actor), client.attached_to(actor)].map(|it| it.map(name))),
        )
    };
    client.actors().filter(is_shown).map(entry).collect()
}

pub fn admit_spectators(bed: &mut Testbed) {
    bed.server.set_login_hook(|login: &Login| match login.asks_to_spectate() {
        true => Answer::Spectate,
        false => Answer::Admit,
    });
}

/// Opens the server as a spectator, and runs until that has an answer.
pub fn spectate(bed: &mut Testbed, name: &str) -> Peer {
    let peer = bed.add_client(name);
    bed.open(peer, &format!("?PlayerName={name}?SpectatorOnly"));
    bed.run_until(|bed| matches!(bed[peer].state(), ClientState::Joined | ClientState::Idle));
    peer
}

/// A crate that moves 1 m along x in each of so many ticks.
pub fn slide(bed: &mut Testbed, ticks: usize) -> Handle<Crate> {
    let actor = bed.server.spawn(crate_at(0.0)).unwrap();
    bed.server.set_relevancy(actor, Relevancy::Always).unwrap();
    for tick in 0..ticks {
        bed.step_with(|server| server[actor].position[0] = tick as f32);
    }
    actor
}
