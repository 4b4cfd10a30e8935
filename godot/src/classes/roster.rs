use std::rc::Rc;

use bunchwire::Viewpoint;
use godot::global::Error as Status;
use godot::prelude::*;

use super::runner::Runner;
use crate::error::{or_report, status};
use crate::stage::PeerId;
use crate::variant::place;

/// The players of a `BunchwireSession`, and their pawns. It is the session's `roster`.
///
/// A player is an int, which is the same on every machine and after a reconnect.
#[derive(GodotClass)]
#[class(tool, no_init, base = RefCounted)]
pub struct BunchwireRoster {
    runner: Rc<Runner>,
}

#[godot_api]
impl BunchwireRoster {
    /// Every player, including those who are away.
    #[func]
    fn get_players(&self) -> PackedInt32Array {
        self.runner.running().map(|it| it.stage().roster().ids(|_| true).into()).unwrap_or_default()
    }

    /// The player at this machine, or 0.
    #[func]
    fn get_local_player(&self) -> PeerId {
        self.runner.running().and_then(|it| it.stage().roster().local().get()).unwrap_or(0)
    }

    /// The name that a player has joined with.
    #[func]
    fn get_player_name(&self, player: PeerId) -> GString {
        let player = self.runner.end().and_then(|it| it.stage().roster().get(player));
        or_report(player).map(|it| GString::from(&it.name)).unwrap_or_default()
    }

    /// Whether there is such a player, and it is not away.
    #[func]
    fn is_player_connected(&self, player: PeerId) -> bool {
        let player = self.runner.running().and_then(|it| it.stage().roster().get(player).ok());
        player.is_some_and(|it| it.is_connected)
    }

    /// A player's pawn, or null. Without a player it is this machine's, and a client knows no other.
    #[func]
    fn get_pawn(&self, #[opt(default = 0)] player: PeerId) -> Option<Gd<Node>> {
        let end = self.runner.running()?;
        or_report(end.pawn(if player == 0 { self.get_local_player() } else { player }))?
    }

    /// On the server, makes an actor a player's pawn. The player owns it, sees from it, and gets it back after a
    /// reconnect. With null the player has none. A new instance is added under the session, and knows its
    /// owner by its `_ready`.
    #[func]
    fn possess(&self, player: PeerId, pawn: Option<Gd<Node>>) -> Status {
        status(|| {
            let end = self.runner.end()?;
            match pawn {
                Some(root) if root.get_parent().is_none() => end.server()?.add_pawn(player, &root),
                pawn => {
                    let pawn = pawn.map(|it| end.node_of(&it)).transpose()?;
                    end.server()?.possess(player, pawn.as_deref())
                }
            }
        })
    }

    /// On the server, puts a player out, and frees all that it owns.
    #[func]
    fn kick(&self, player: PeerId, #[opt(default = "")] detail: GString) -> Status {
        self.runner.on_server(|it| {
            Ok(it.world().host_mut().kick(it.player(player)?, &detail.to_string())?)
        })
    }

    /// On the server, says which groups' actors a player sees, as for teams or rooms.
    #[func]
    fn set_groups(&self, player: PeerId, groups: PackedInt32Array) -> Status {
        let groups = groups.as_slice().iter().map(|it| it.cast_unsigned());
        self.runner
            .on_server(|it| Ok(it.world().host_mut().set_groups(it.player(player)?, groups)?))
    }

    /// On the server, says where distances are taken from for a player: an actor, a vector, or with null its pawn.
    #[func]
    fn set_viewpoint(&self, player: PeerId, viewpoint: Variant) -> Status {
        self.runner.on_server(|it| {
            let viewpoint = match viewpoint.try_to::<Option<Gd<Node>>>() {
                Ok(None) => Viewpoint::Pawn,
                Ok(Some(root)) => Viewpoint::Actor(self.runner.end()?.node_of(&root)?.id()),
                Err(_) => Viewpoint::At(place(&viewpoint)?),
            };
            Ok(it.world().host_mut().set_viewpoint(it.player(player)?, viewpoint)?)
        })
    }
}

impl BunchwireRoster {
    pub fn new(runner: Rc<Runner>) -> Gd<Self> {
        Gd::from_object(Self { runner })
    }
}
