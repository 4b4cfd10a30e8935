use std::time::Duration;

use bunchwire::host::ServerHost;
use bunchwire::play::{ClientPlay, Simulation, Step};
use bunchwire::replay::{Killcam, Playback};
use bunchwire::*;

use crate::Outcome;

struct Physics;

impl Simulation for Physics {
    type Action = ();
    fn step_pawn(&mut self, _: &mut Step<'_>) -> Option<()> { None }
}

fn is_referee(_: PlayerId) -> bool { false }

fn recording(server: &mut ServerHost) -> Outcome {

    server.record("match.replay")?;
    server.mark("Ann scores"); // a bookmark at this tick
    server.stop_recording();   // or drop the server

    Ok(())
}

fn playing(setup: Setup, now: Duration, mut play: ClientPlay) -> Outcome {

    use bunchwire::replay::{Cue, Playback, Replay};

    let mut playback = Playback::new(&setup, Replay::open("match.replay")?)?;
    playback.cue(Cue::Speed(0.25))?;

    // Each frame, instead of the client's dispatch and flush
    playback.update(now);
    while let Some(event) = playback.poll_event() { /* as in a match */ }
    play.update(&mut playback, &mut Physics);

    Ok(())
}

fn killcams(server: &mut Server, [victim, killer]: [PlayerId; 2], setup: Setup, event: ClientEvent) -> Outcome {
    let mut killcam = None;

    // Server, at the start
    server.keep_for_killcams(Duration::from_secs(5));

    // Server, at a kill
    server.send_killcam(victim, Killcam::of(killer))?;

    // Client
    if let ClientEvent::Killcam(clip) = event {
        killcam = Some(Playback::new(&setup, clip.open()?)?);
    }

    Ok(())
}

fn spectators(server: &mut Server, event: ServerEvent) -> Outcome {

    server.set_login_hook(|login: &Login| match login.asks_to_spectate() { // ?SpectatorOnly
        true => Answer::Spectate,
        false => Answer::Admit,
    });

    // The spectator's client has called watch
    if let ServerEvent::WantsToWatch { spectator, watch, .. } = event
        && (is_referee(spectator) || !matches!(watch, Watch::As(_)))
    {
        server.set_watch(spectator, watch)?;
    }

    Ok(())
}
