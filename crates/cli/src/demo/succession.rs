//! The demo's chapters in which the match outlives its server.

use anyhow::ensure;
use bunchwire::{ActorId, ClientState, Url};
use serde_json::json;

use super::narrator::SERVER;
use super::stage::Stage;

/// The frames for which the match has no server.
const OUTAGE_FRAMES: u64 = 30;

pub fn crash(stage: &mut Stage) -> anyhow::Result<()> {
    stage.narrator.chapter("The server dies, and the next one goes on from its checkpoint");
    let pawns = pawns(stage);
    stage.tell(SERVER, "is gone, with no goodbye");
    stage.replace_server(OUTAGE_FRAMES, bunchwire_sample::setup())?;
    await_return(stage, &pawns)
}

pub fn patch(stage: &mut Stage, prop: ActorId) -> anyhow::Result<()> {
    stage.narrator.chapter("The server hands over to a newer build, whose crates have a weight");
    let pawns = pawns(stage);
    stage.server.hand_over(&Url::default())?;
    stage.run_until("the handover", |stage| stage.server.is_shut_down())?;
    stage.replace_server(0, bunchwire_sample::patched_setup())?;
    await_return(stage, &pawns)?;

    let lacking = Vec::from_iter(stage.server.lacking(stage.player(0)?.id)).join(", ");
    stage.tell(SERVER, &format!("knows that Ann's build lacks {lacking}"));
    stage.server.set_value(prop, "weight", 40)?;
    stage.server.set_value(prop, "label", "heavy")?;
    stage.tell(SERVER, &format!("gives Crate {prop} a weight and a new label"));
    stage.run_until("the label to arrive", |stage| {
        stage.bots[0].client.properties(prop).is_some_and(|it| it["label"] == json!("heavy"))
    })?;
    stage.tell("Ann", "gets the label, and skips the weight");
    Ok(())
}

fn pawns(stage: &Stage) -> Vec<Option<ActorId>> {
    stage.bots.iter().map(|bot| bot.client.pawn()).collect()
}

fn await_return(stage: &mut Stage, before: &[Option<ActorId>]) -> anyhow::Result<()> {
    stage.run_until("everyone to return", |stage| {
        stage.server.players().all(|player| player.connection.is_some())
            && stage.bots.iter().all(|bot| bot.client.state() == ClientState::Joined)
    })?;
    ensure!(pawns(stage) == before, "a player came back to another pawn");
    stage.run(10)
}
