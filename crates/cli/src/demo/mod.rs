//! `bunchwire demo`: the life of channels and connections, told as it happens.

mod narrator;
mod stage;
mod succession;

use anyhow::{Context, ensure};
use bunchwire::internals::server_is_capturing;
use bunchwire::{ActorId, ChannelStep, ClientState, Emulation};
use bunchwire_sample::Crate;
use serde_json::json;

use self::narrator::Narrator;
use self::stage::{LOSS, Stage};
use crate::convergence::Snapshot;
use crate::options::Capture;
use crate::output;

const PLAYERS: [&str; 3] = ["Ann", "Bob", "Cat"];
const LIFE_FRAMES: u64 = 50;

pub fn run(capture: &Capture, json: bool) -> anyhow::Result<()> {
    let mut stage = Stage::new(Narrator::new(json))?;
    capture.file.iter().try_for_each(|file| stage.server.capture(file))?;
    let addr = stage.server.local_addr();
    stage.narrator.intro(&format!(
        "A server and {} bots on real UDP at {addr}: sealed, and losing {LOSS}% each way.",
        PLAYERS.len()
    ));
    join(&mut stage)?;
    live_and_die(&mut stage)?;
    let prop = reuse(&mut stage)?;
    time_out_and_return(&mut stage)?;
    let is_captured = server_is_capturing(&mut stage.server);
    succession::crash(&mut stage)?;
    succession::patch(&mut stage, prop)?;
    let mismatches = compare(&mut stage)?;
    let converged = mismatches.is_empty();
    if json {
        let story = &stage.narrator.story;
        output::print(json!({ "converged": converged, "mismatches": mismatches, "story": story }));
    }
    ensure!(converged, "the clients differ from the server:\n{}", mismatches.join("\n"));
    capture.verdict(is_captured)?;
    stage.narrator.outro();
    Ok(())
}

fn join(stage: &mut Stage) -> anyhow::Result<()> {
    stage.narrator.chapter("The players join, and start to walk");
    PLAYERS.into_iter().try_for_each(|name| stage.add_bot(name))?;
    stage.run_until("everyone to join", |stage| {
        stage.bots.iter().all(|bot| bot.client.state() == ClientState::Joined)
    })?;
    stage.run(20)
}

fn live_and_die(stage: &mut Stage) -> anyhow::Result<()> {
    stage.narrator.chapter("A character lives for 50 frames, as Ann's connection sees it");
    let character = stage.game.spawn_character(&mut stage.server)?;
    stage.watch(character.id());
    stage.tell("server", &format!("spawns Character {character}; nothing opens before the flush"));
    stage.run(LIFE_FRAMES)?;
    stage.server.destroy(character);
    stage.tell("server", &format!("destroys Character {character}"));
    stage.run_until("the channel to be pooled", |stage| stage.has_reached(ChannelStep::Pooled))
}

fn reuse(stage: &mut Stage) -> anyhow::Result<ActorId> {
    stage
        .narrator
        .chapter("A crate takes over the channel, and its class is new to the connection");
    let secret = "only for its owner".into();
    let prop = Crate { label: "supplies".into(), items: vec![1, 2, 3], secret, ..Crate::default() };
    let prop = stage.server.spawn(prop)?;
    let owner = stage.server.controller(stage.player(0)?.id).map(|controller| controller.id());
    stage.server.set_owner(prop, owner)?;
    stage.watch(prop.id());
    stage.tell("server", &format!("spawns Crate {prop} for Ann, with a secret that only she gets"));
    stage.run_until("the crate to arrive", |stage| stage.has_reached(ChannelStep::Acknowledged))?;
    Ok(prop.id())
}

fn time_out_and_return(stage: &mut Stage) -> anyhow::Result<()> {
    stage.narrator.chapter("Bob loses his network, and comes back to the same pawn");
    let pawn = stage.player(1)?.pawn.context("Bob has no pawn")?;
    let outage = Emulation::lossy(100.0);
    stage.bots[1].client.set_emulation(outage);
    stage.tell("Bob", "can neither send nor receive");
    stage.run_until("both ends to time out", |stage| {
        stage.bots[1].client.state() != ClientState::Joined
            && stage.player(1).is_ok_and(|bob| bob.connection.is_none())
    })?;

    let [x, y, _] = stage.bots[0].client.position(pawn).context("Ann has lost Bob's pawn")?;
    stage.tell("Ann", &format!("still sees pawn {pawn}, standing at {x:.2}, {y:.2}"));
    stage.run(10)?;
    stage.bots[1].client.set_emulation(Emulation::default());
    stage.tell("Bob", "has his network again, and reconnects by himself, with the same key");
    stage
        .run_until("Bob to return", |stage| stage.bots[1].client.state() == ClientState::Joined)?;
    ensure!(stage.bots[1].client.pawn() == Some(pawn), "Bob came back to another pawn");
    stage.run(20)
}

/// Returns every difference between a client and the server.
fn compare(stage: &mut Stage) -> anyhow::Result<Vec<String>> {
    stage.narrator.chapter("Everyone stands still, and each client is checked against the server");
    stage.bots_walk = false;
    // The players' last inputs are still on their way.
    stage.run(25)?;
    stage.run_until("the last acknowledgement", |stage| stage.server.is_settled())?;
    let (snapshot, mut mismatches) = (Snapshot::of(&stage.server), Vec::new());
    for (at, name) in PLAYERS.into_iter().enumerate() {
        let (player, client) = (stage.player(at)?.id, &stage.bots[at].client);
        let (differences, actors) = (snapshot.differences(name, client), client.actors().count());
        let lost = stage.server.connection(player).map_or(0, |it| it.traffic.packets_lost);
        let verdict = match differences.len() {
            0 => format!("equal in all {actors} actors; packets lost on this connection: {lost}"),
            count => format!("differs in {count} ways"),
        };
        stage.tell(name, &verdict);
        mismatches.extend(differences.into_iter().map(|it| format!("{name} {it}")));
    }
    Ok(mismatches)
}
