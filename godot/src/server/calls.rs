//! RPCs that a server makes and takes.

use bunchwire::schema::Target;
use bunchwire::{Call, PlayerId};

use super::ServerWorld;
use crate::catalog::{ALL, Arguments, Method};
use crate::error::{Result, error, warn};
use crate::stage::{ActorNode, Actors, PeerId, SERVER, Stage};

/// Gives the sender as whose call the method is to run on this machine, if it is. A listen server's player has the
/// server's own nodes, so what it would send or get runs at once.
pub fn make(
    (world, stage): (&ServerWorld, &Stage),
    (node, method): (&ActorNode, &Method),
    arguments: Arguments<'_>,
    peer: PeerId,
) -> Result<Option<PeerId>> {
    let rpc_to = |target| node.class().rpc_of(method, target);
    let (owner, local) = (world.control(node).owner, stage.roster().local().get());
    let is_mine = owner.is_some() && owner == local;
    if rpc_to(Target::Server).is_some() {
        return match peer {
            0 | SERVER if is_mine => Ok(local),
            0 | SERVER if method.calls_local() => Ok(Some(SERVER)),
            _ => Err(error!("an any_peer method is for the actor's owner to call on the server")),
        };
    }
    let (rpc, runs_here) = match (peer, rpc_to(Target::Multicast), rpc_to(Target::Client)) {
        (0, Some(rpc), _) => (rpc, method.calls_local() || local.is_some()),
        (SERVER, ..) if method.calls_local() || is_mine => return Ok(Some(SERVER)),
        (_, _, Some(rpc)) if peer == 0 || owner == Some(peer) => (rpc, is_mine),
        _ => return Err(error!("rpc_id reaches only the actor's owner, which {peer} is not")),
    };
    // The node may be freed before the frame ends, and a new one's call brings its spawn along.
    world.read_node(node, ALL);
    world.host_mut().call_with(node.id(), rpc, arguments)?;
    Ok(runs_here.then_some(SERVER))
}

/// An argument of the wrong type comes only from a client that has been tampered with.
pub fn take((world, stage): (&ServerWorld, &Stage), player: PlayerId, call: &Call) {
    let Some(peer) = world.peer_of(player) else { return };
    if let Err(error) = stage.run_call(call, peer) {
        warn(&format!("player {peer} is kicked for a call to {}", error.text()));
        _ = world.host_mut().kick(player, "a call's argument is of the wrong type");
    }
}
