use std::rc::Rc;

use bunchwire::Watch;
use bunchwire::replay::{Cue, Playhead};
use godot::global::Error as Status;
use godot::prelude::*;

use super::runner::Runner;
use crate::clock::seconds;
use crate::error::{Result, status};
use crate::variant::place;

/// The replay or killcam that a `BunchwireSession` is playing. It is the session's `playback`.
///
/// Start one with the session's `play_replay` or `play_clip`. Until then, all of this reads as zero or false.
#[derive(GodotClass)]
#[class(tool, no_init, base = RefCounted)]
pub struct BunchwirePlayback {
    /// How fast it plays: 1 is as it happened.
    #[var(get = get_speed, set = set_speed)]
    speed: PhantomVar<f32>,
    /// Whether it stands still. It can `seek` meanwhile.
    #[var(get = is_paused, set = set_paused)]
    paused: PhantomVar<bool>,
    runner: Rc<Runner>,
}

#[godot_api]
impl BunchwirePlayback {
    /// How far it has played, in seconds.
    #[func]
    fn get_time(&self) -> f64 {
        self.playhead().map_or(0.0, |it| it.time.as_secs_f64())
    }

    /// How long it is, in seconds. That grows while the match is still being recorded.
    #[func]
    fn get_duration(&self) -> f64 {
        self.playhead().map_or(0.0, |it| it.duration.as_secs_f64())
    }

    /// Whether it has played all that there is.
    #[func]
    fn is_at_end(&self) -> bool {
        self.playhead().is_some_and(|it| it.is_at_end)
    }

    /// Jumps to a time, in seconds.
    #[func]
    fn seek(&self, time: f64) -> Status {
        self.cue(|| Ok(Cue::Seek(seconds(time.max(0.0))?)))
    }

    /// Shows the match as a player had it, or all that is public around a vector. It starts at the origin.
    #[func]
    fn watch(&self, player_or_place: Variant) -> Status {
        status(|| {
            let client = self.runner.end()?.client()?;
            let watch = match player_or_place.try_to() {
                Ok(player) => Watch::As(client.stage().roster().get(player)?.state),
                Err(_) => Watch::Place(place(&player_or_place)?),
            };
            Ok(client.world().playback()?.watch(watch)?)
        })
    }

    /// Gives `speed`.
    #[func]
    fn get_speed(&self) -> f32 {
        self.playhead().map_or(0.0, |it| it.speed)
    }

    /// Sets `speed`.
    #[func]
    fn set_speed(&self, speed: f32) {
        self.cue(|| Ok(Cue::Speed(speed)));
    }

    /// Gives `paused`.
    #[func]
    fn is_paused(&self) -> bool {
        self.playhead().is_some_and(|it| it.is_paused)
    }

    /// Sets `paused`.
    #[func]
    fn set_paused(&self, paused: bool) {
        self.cue(|| Ok(if paused { Cue::Pause } else { Cue::Play }));
    }
}

impl BunchwirePlayback {
    pub fn new(runner: Rc<Runner>) -> Gd<Self> {
        Gd::from_object(Self {
            runner,
            speed: PhantomVar::default(),
            paused: PhantomVar::default(),
        })
    }

    fn playhead(&self) -> Option<Playhead> {
        self.runner.running()?.client().ok()?.world().client().playhead()
    }

    fn cue(&self, cue: impl FnOnce() -> Result<Cue>) -> Status {
        status(|| Ok(self.runner.end()?.client()?.world().playback()?.cue(cue()?)?))
    }
}
