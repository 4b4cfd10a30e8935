//! A killed player's look at its killcam.

use std::time::Duration;

use bunchwire::play::Pawn;
use bunchwire::replay::{Clip, Cue, Playback, ReplayError};
use bunchwire::{Client, Setup};

use crate::{Character, Controls, Picture, View};

/// A clip ends with the kill, so its last moment stays for this long.
const LINGER: Duration = Duration::from_millis(600);

/// Plays a killcam through a [`View`] of its own, while the player's client goes on.
pub struct Recap {
    playback: Playback,
    view: View,
    /// On the live client's clock.
    end: Duration,
}

impl Recap {
    /// Starts a clip that the `live` client has got. One that came late starts further in, so that its
    /// viewer sees the kill before respawning.
    pub fn new(setup: &Setup, clip: &Clip, live: &Client) -> Result<Self, ReplayError> {
        let replay = clip.open()?;
        let down = Duration::from_secs(steps_down(live).into()) / Character::RATE;
        let shown = down.saturating_sub(LINGER).min(replay.duration());
        let start = replay.duration() - shown;
        let mut playback = Playback::new(setup, replay)?;
        playback.cue(Cue::Seek(start)).expect("a playback has a replay");
        Ok(Self { playback, view: View::starring(live.pawn()), end: live.now() + shown + LINGER })
    }

    /// The next picture, or `None` once it is over or the player is back in the game.
    pub fn frame(&mut self, live: &Client) -> Option<Picture> {
        if live.now() >= self.end || steps_down(live) == 0 {
            return None;
        }
        self.playback.update(live.now());
        while let Some(event) = self.playback.poll_event() {
            self.view.on_event(&self.playback, &event);
        }
        Some(self.view.frame(&mut self.playback, Controls::default()))
    }

    /// The client that watches the clip.
    pub fn client(&self) -> &Client {
        &self.playback
    }
}

fn steps_down(client: &Client) -> u8 {
    let pawn = client.pawn().and_then(|pawn| client.handle::<Character>(pawn));
    pawn.map_or(0, |pawn| client[pawn].down)
}
