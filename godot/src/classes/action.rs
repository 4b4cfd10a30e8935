use std::rc::{Rc, Weak};

use bunchwire::play::PawnAction;
use godot::global::Error as Status;
use godot::prelude::*;

use super::threads::Link;
use crate::end::End;
use crate::error::{Result, error, or_report, status};
use crate::server::GameServer;

/// Something that a predicted scene's `_step` has asked for, such as a shot.
///
/// It comes with the signal `acted` of a `BunchwireActor`: at once on the player's machine, and a little later on
/// the server, which carries it out.
#[derive(GodotClass)]
#[class(no_init, base = RefCounted)]
pub struct BunchwireAction {
    /// What `_step` returned on this machine.
    #[var(no_set)]
    value: Variant,
    /// The number of its input, which is the same on both machines. The signal `overruled` gives it too.
    #[var(no_set)]
    number: u16,
    action: PawnAction<()>,
    server: Link<GameServer>,
}

#[godot_api]
impl BunchwireAction {
    /// On the server, puts the other actors where the player saw them, calls `query`, and puts them back. Returns
    /// what `query` returns. Cast a shot's ray in there, and take its origin there too, since a shooter goes back
    /// with what carries it.
    #[func]
    fn rewind(&self, query: Callable) -> Variant {
        let rewind =
            |it: Rc<GameServer>| it.rewind(&self.action.sight, Some(self.action.pawn), &query);
        or_report(self.server()).map(rewind).unwrap_or_default()
    }

    /// On the server, tells the player that the game does not carry it out.
    #[func]
    fn overrule(&self) -> Status {
        status(|| self.server().map(|it| self.action.overrule(&mut it.world().host_mut())))
    }
}

impl BunchwireAction {
    pub fn new(action: PawnAction<Variant>, server: Weak<GameServer>) -> Gd<Self> {
        let (value, action) = action.split();
        Gd::from_object(Self {
            value,
            number: action.input.into(),
            action,
            server: Link::new(server),
        })
    }

    fn server(&self) -> Result<Rc<GameServer>> {
        let server = self.server.upgrade();
        End::Server(server.ok_or_else(|| error!("only the server rewinds or overrules an action"))?)
            .server()
    }
}
