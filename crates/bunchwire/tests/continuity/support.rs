//! Beds that keep a checkpoint, and ways to look at what comes back.

pub use bunchwire::{Checkpoint, CheckpointError, Ending, Server, Url};
use serde_json::{Value, json};

pub use crate::game::*;

pub fn saving(mut bed: Testbed) -> Testbed {
    bed.keep_checkpoint();
    bed
}

pub fn saving_with(configure: impl FnOnce(&mut Settings)) -> Testbed {
    saving(bed_with(configure))
}

/// Kills the server after its next tick, and has all these clients come back to the next.
#[track_caller]
pub fn crash_and_return(bed: &mut Testbed, peers: &[Peer]) {
    bed.step();
    bed.restore_server().unwrap();
    come_back(bed, peers);
}

#[track_caller]
pub fn come_back(bed: &mut Testbed, peers: &[Peer]) {
    peers.iter().for_each(|&peer| bed[peer].reconnect().unwrap());
    bed.step();
    await_return(bed, peers);
}

#[track_caller]
pub fn await_return(bed: &mut Testbed, peers: &[Peer]) {
    bed.run_until(|bed| peers.iter().all(|&peer| bed[peer].state() == ClientState::Joined));
    bed.settle();
}

/// Runs until the client is idle, and returns its last ending.
#[track_caller]
pub fn ending_of(bed: &mut Testbed, peer: Peer) -> Ending {
    bed.step();
    bed.run_until(|bed| bed[peer].state() == ClientState::Idle);
    closings(&bed.events(peer)).pop().expect("the client has closed")
}

pub fn closings(events: &[ClientEvent]) -> Vec<Ending> {
    let ending = |it: &_| if let ClientEvent::Closed(it) = it { Some(it.clone()) } else { None };
    events.iter().filter_map(ending).collect()
}

/// For each `Joined` among a client's events, its pawn and whether it resumed.
pub fn arrivals(events: &[ClientEvent]) -> Vec<(Option<ActorId>, bool)> {
    let arrival = |event: &_| match *event {
        ClientEvent::Joined { pawn, resumed, .. } => Some((pawn, resumed)),
        _ => None,
    };
    events.iter().filter_map(arrival).collect()
}

/// The map, and each actor with its values and relations.
pub fn picture(server: &Server) -> Value {
    let guid = |id: Option<ActorId>| id.map(ActorId::guid);
    let mut actors = Vec::from_iter(server.actors());
    actors.sort();
    let actors = actors.into_iter().map(|it| {
        let links = [server.owner(it), server.parent(it), server.attached_to(it)].map(guid);
        json!([it.guid(), server.class_of(it).unwrap().name, server.properties(it), links])
    });
    json!({ "map": server.map(), "actors": Vec::from_iter(actors) })
}

pub fn names(server: &Server) -> Vec<String> {
    server.players().map(|player| player.name).collect()
}
