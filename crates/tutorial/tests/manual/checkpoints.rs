use bunchwire::host::{KeyStore, ServerHost};
use bunchwire::*;

use crate::Outcome;

#[derive(Actor)]
struct Bomb { #[net(skip)] fuse: u32 }

#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Round(u32);

fn set_up_match(_: &mut Server) -> Outcome { Ok(()) }

fn in_your_game(setup: Setup) -> Outcome {

    let mut server = ServerHost::listen(&setup, Some(KeyStore::open(None)?))?;
    if !server.checkpoint("match.checkpoint")? {
        set_up_match(&mut server)?; // only for a new match
    }

    Ok(())
}

fn the_games_own_state(server: &mut Server, round: Round) -> Outcome {

    // Last in each frame
    server.save_with(|saver| {
        saver.set("round", &round);
        saver.set_each(|bomb: &Bomb| bomb.fuse); // a #[net(skip)] field
    });

    // After checkpoint
    let round: Round = server.saved("round")?.unwrap_or_default();
    server.load_each(|bomb: &mut Bomb, fuse| bomb.fuse = fuse)?;

    Ok(())
}
