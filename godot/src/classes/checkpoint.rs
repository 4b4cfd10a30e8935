use std::rc::Rc;

use godot::global::Error as Status;
use godot::prelude::*;

use super::runner::Runner;
use crate::end::End;

/// What a server keeps across a crash or a restart. It is the `checkpoint` of a `BunchwireSession`.
///
/// Set the session's `checkpoint_file`. The players, the actors and their listed properties are then kept unasked.
#[derive(GodotClass)]
#[class(tool, no_init, base = RefCounted)]
pub struct BunchwireCheckpoint {
    runner: Rc<Runner>,
}

#[godot_api]
impl BunchwireCheckpoint {
    /// Whether the server's current map came from a checkpoint, and so has its actors already.
    #[func]
    fn is_restored(&self) -> bool {
        matches!(self.runner.running(), Some(End::Server(it)) if it.is_restored())
    }

    /// On the server, keeps a value in the checkpoint, beside the actors.
    #[func]
    fn save(&self, name: GString, value: Variant) -> Status {
        self.runner.on_server(|it| {
            it.saved().set(name.to_string(), &value).map_err(|error| error.within(&name))
        })
    }

    /// The value that was saved under a name, before the restore or since, or else null.
    #[func]
    fn get_saved(&self, name: GString) -> Variant {
        self.runner.ask_server(|it| {
            Ok(it.saved().get(&it.world().host(), &name.to_string())?.unwrap_or_default())
        })
    }

    /// On the server, moves the match to the next one that opens the checkpoint, at this address or another. Clients
    /// follow, and nothing is lost.
    #[func]
    fn hand_over(&self, #[opt(default = "")] address: GString) -> Status {
        self.runner
            .on_server(|it| Ok(it.world().host_mut().hand_over(&address.to_string().parse()?)?))
    }
}

impl BunchwireCheckpoint {
    pub fn new(runner: Rc<Runner>) -> Gd<Self> {
        Gd::from_object(Self { runner })
    }
}
