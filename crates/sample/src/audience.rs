//! What the server does for those who watch: spectators, killcams and a replay's marks.

use std::time::Duration;

use bunchwire::replay::Killcam;
use bunchwire::{Answer, Handle, Login, Server, ServerEvent, Watch, WorldError};

use crate::Character;

/// With the time that it takes to arrive and to end, it fits into the time for which its viewer is down.
const KILLCAM_LENGTH: Duration = Duration::from_millis(2200);

pub(crate) fn prepare(server: &mut Server) {
    server.keep_for_killcams(KILLCAM_LENGTH);
    server.set_login_hook(|login: &Login| match login.asks_to_spectate() {
        true => Answer::Spectate,
        false => Answer::Admit,
    });
}

pub(crate) fn on_event(server: &mut Server, event: &ServerEvent) -> Result<(), WorldError> {
    match event {
        ServerEvent::Joined { name, resumed, .. } => {
            server.mark(&format!("{name} {}", if *resumed { "came back" } else { "joined" }));
        }
        ServerEvent::Left { name, .. } => server.mark(&format!("{name} left")),
        // Anyone may spectate, so nobody gets a player's secrets.
        &ServerEvent::WantsToWatch {
            spectator,
            watch: watch @ (Watch::Place(_) | Watch::Follow(_)),
            ..
        } => server.set_watch(spectator, watch)?,
        _ => {}
    }
    Ok(())
}

/// Shows a victim's player how it was killed.
pub(crate) fn send_killcam(
    server: &mut Server,
    killer: Handle<Character>,
    victim: Handle<Character>,
) {
    let player_of = |character: Handle<Character>| {
        let mut connected = server.players().filter(|it| it.connection.is_some());
        connected.find(|it| it.pawn == Some(character.id())).map(|it| it.id)
    };
    let Some(viewer) = player_of(victim) else { return };
    // A bot has no view, and nor has a player who left while its rocket flew.
    let killcam = player_of(killer).map_or(Killcam::of(viewer).following(killer), Killcam::of);
    // It fails only if the server has given up keeping the past, of which it has warned.
    _ = server.send_killcam(viewer, killcam);
}
