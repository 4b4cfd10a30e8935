use std::rc::Rc;

use bunchwire::replay::Killcam;
use godot::global::Error as Status;
use godot::prelude::*;

use super::launch::system_path;
use super::runner::Runner;
use crate::stage::PeerId;

/// Makes a server's replays and killcams. It is the `recorder` of a `BunchwireSession`.
#[derive(GodotClass)]
#[class(tool, no_init, base = RefCounted)]
pub struct BunchwireRecorder {
    runner: Rc<Runner>,
}

#[godot_api]
impl BunchwireRecorder {
    /// Records the match to a file such as `user://match.replay`. It holds every player's secrets.
    #[func]
    fn start(&self, path: GString) -> Status {
        self.runner.on_server(|it| Ok(it.world().host_mut().record(system_path(&path))?))
    }

    /// Ends that recording.
    #[func]
    fn stop(&self) -> Status {
        self.runner.on_server(|it| {
            it.world().host_mut().stop_recording();
            Ok(())
        })
    }

    /// Sends the `victim` the last seconds as the `killer` saw them. It needs the session's `killcam_length`.
    #[func]
    fn send_killcam(&self, victim: PeerId, killer: PeerId) -> Status {
        self.runner.on_server(|it| {
            let (victim, killer) = (it.player(victim)?, it.player(killer)?);
            Ok(it.world().host_mut().send_killcam(victim, Killcam::of(killer))?)
        })
    }
}

impl BunchwireRecorder {
    pub fn new(runner: Rc<Runner>) -> Gd<Self> {
        Gd::from_object(Self { runner })
    }
}
