use std::time::Duration;

use bunchwire::host::{ClientHost, KeyStore, ServerHost, system_seed};
use bunchwire::*;

use crate::Outcome;

#[derive(Actor, Default)]
struct Character {}

fn run_the_rules(_: &mut Server) {}
fn play_and_draw(_: &mut Client) {}

fn logging_in(setup: Setup) -> Outcome {

    let mut client = ClientHost::new(&setup, Some(KeyStore::open(None)?))?;
    client.open(&"game.example:7777?PlayerName=Ann".parse()?)?;

    Ok(())
}

fn pawns(server: &mut Server, event: ServerEvent) -> Outcome {

    if let ServerEvent::NeedsPawn { player, .. } = event {
        let pawn = server.spawn(Character::default())?;
        server.possess(player, pawn)?;
    }

    Ok(())
}

fn the_login_hook(server: &mut Server) {

    server.set_login_hook(|login: &Login| match login.url.option("Password") {
        Some("swordfish") => Answer::Admit,
        _ => Answer::Refuse("wrong password".into()),
    });

}

fn kicks_and_shutdown(server: &mut Server, player: PlayerId) -> Outcome {

    server.kick(player, "idle for too long")?;
    server.drain(Duration::from_secs(600));
    server.shut_down("back in five minutes");

    Ok(())
}

fn resume(server: &mut Server, player: PlayerId) -> Outcome {

    server.set_keep(player, Keep::Pawn(Duration::from_secs(60)))?;

    Ok(())
}

fn a_listen_server(setup: Setup, key: SecretKey, mut server: ServerHost) -> Outcome {

    let mut host = LocalClient::new(Client::new(&setup, key, system_seed())?);
    host.open(&"?PlayerName=Ann".parse()?)?;
    while server.tick() {
        run_the_rules(&mut server);
        let now = server.now();
        host.begin_frame(&mut server, now);
        play_and_draw(&mut host); // the code that remote players run
        host.end_frame(&mut server, now);
    }

    Ok(())
}

fn own_channels(client: &mut Client) -> Outcome {

    let chat = client.open_channel("Chat")?;
    client.send_on(chat, b"Ready?", true)?; // reliable
    client.close_channel(chat)?;

    Ok(())
}
