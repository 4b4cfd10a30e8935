use std::rc::Rc;

use bunchwire::play::Sight;
use godot::global::Error as Status;
use godot::prelude::*;

use super::runner::Runner;
use crate::end::End;
use crate::error::{or_report, status};
use crate::variant::place;

/// Lag compensation. It is the `rewinder` of a `BunchwireSession`.
///
/// A predicted pawn's shot is rewound by its `BunchwireAction`. Any other sends `get_view` along in an RPC, and the
/// server calls `rewind` with that.
#[derive(GodotClass)]
#[class(tool, no_init, base = RefCounted)]
pub struct BunchwireRewinder {
    runner: Rc<Runner>,
}

#[godot_api]
impl BunchwireRewinder {
    /// On a client, says where the player aims, as two vectors. A shot is rewound most exactly along this ray.
    #[func]
    fn set_aim(&self, origin: Variant, direction: Variant) -> Status {
        status(|| {
            let (origin, direction) = (place(&origin)?, place(&direction)?);
            match self.runner.end()? {
                End::Server(_) => Ok(()),
                end => end.client().map(|it| it.picture().set_aim(origin, direction)),
            }
        })
    }

    /// The moment at which this machine draws the others.
    #[func]
    fn get_view(&self) -> f64 {
        or_report(self.runner.end().and_then(|it| it.view())).unwrap_or_default()
    }

    /// On the server, puts the actors where they were drawn at a client's `view`, except for the `shooter`. Then
    /// calls `query`, puts them back, and returns its answer. It goes back by 0.8 s at most.
    #[func]
    fn rewind(&self, view: f64, shooter: Option<Gd<Node>>, query: Callable) -> Variant {
        let answer = self.runner.end().and_then(|end| {
            let shooter = shooter.map(|it| end.node_of(&it)).transpose()?.map(|it| it.id());
            Ok(end.server()?.rewind(&Sight::at(view), shooter, &query))
        });
        or_report(answer).unwrap_or_default()
    }
}

impl BunchwireRewinder {
    pub fn new(runner: Rc<Runner>) -> Gd<Self> {
        Gd::from_object(Self { runner })
    }
}
