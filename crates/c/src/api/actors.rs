//! Spawning, destroying, finding and relating actors.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use bunchwire::{ActorId, PlayerId, Role};

use self::bw_role::*;
use super::callbacks::on_actors;
use super::pointers::{required, text};
use super::structs::{Output, extensible};
use super::{on_endpoint, on_server};
use crate::bw_status::{self, *};
use crate::endpoint::{End, Endpoint};
use crate::error::Result;
use crate::ids::{self, actor_id, guid, no_actor};
use crate::{BW_VIEW_CURRENT, bw_actor, bw_class, bw_endpoint, bw_list_actors_in, bw_player};

/// Who is in charge of an actor, as one endpoint sees it.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum bw_role {
    /// This endpoint is: the server, or a client after a tear-off.
    BW_ROLE_AUTHORITY = 0,
    /// It is a copy that this client's player controls.
    BW_ROLE_AUTONOMOUS = 1,
    /// It is any other copy.
    BW_ROLE_SIMULATED = 2,
}

/// A snapshot of an actor.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct bw_actor_info {
    /// Set this to `sizeof(bw_actor_info)`.
    pub size: usize,
    /// Its class.
    pub actor_class: bw_class,
    /// Who is in charge of it.
    pub role: bw_role,
    /// Server: the player that it belongs to, through any number of owners.
    pub player: bw_player,
    /// Whether it belongs to a player. On a client: to this one, who may then call on it.
    pub owned: bool,
    /// The name of its class.
    pub class_name: *const c_char,
    /// Server: the actor that owns it.
    pub owner: bw_actor,
    /// The actor that it is a sub-object of.
    pub parent: bw_actor,
    /// The actor that its position is relative to.
    pub attached_to: bw_actor,
    /// Client: whether it writes the actor's owner-written properties now.
    pub is_writer: bool,
    /// Server: the player whose client does, which is `player` unless that is away or silent. Move the
    /// actor only while this is 0, since any change overrules the writer.
    pub writer: bw_player,
    /// What the position in `BW_VIEW_WRITTEN` is relative to. It is `attached_to`, unless this client has
    /// called `bw_attach`.
    pub written_carrier: bw_actor,
}

extensible!(bw_actor_info: attached_to, written_carrier);

/// Server: adds an actor whose properties are zero or empty. Clients first see it as it is at the end
/// of this frame, so set its properties and its owner now.
///
/// The actor is the endpoint's. Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_spawn(
    server: *mut bw_endpoint,
    actor_class: bw_class,
    actor: Option<&mut MaybeUninit<bw_actor>>,
) -> bw_status {
    spawn(server, None, actor_class, actor)
}

/// Server: the same for a part of `parent`, with properties and RPCs of its own. It shares the
/// parent's owner, relevancy and dormancy, and ends with it.
///
/// The sub-object is the endpoint's. Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_spawn_sub_object(
    server: *mut bw_endpoint,
    parent: bw_actor,
    actor_class: bw_class,
    actor: Option<&mut MaybeUninit<bw_actor>>,
) -> bw_status {
    spawn(server, Some(parent), actor_class, actor)
}

fn spawn(
    server: *mut bw_endpoint,
    parent: Option<bw_actor>,
    class: bw_class,
    actor: Option<&mut MaybeUninit<bw_actor>>,
) -> bw_status {
    on_endpoint(server, |Endpoint { side, schema, .. }| {
        let spawned = required(actor, "actor")?.write(0);
        let (server, (class, _)) = (side.server()?, ids::class(schema, class)?);
        let actor = match parent {
            Some(parent) => server.spawn_sub_object_of_class(actor_id(parent)?, class),
            None => server.spawn_class(class),
        };
        *spawned = actor?.guid();
        Ok(())
    })
}

/// Destroys an actor. Calls already made on it are delivered. A client can destroy only what is torn off.
///
/// Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_destroy(endpoint: *mut bw_endpoint, actor: bw_actor) -> bw_status {
    on_endpoint(endpoint, |endpoint| match endpoint.side.end() {
        End::Server(server) => {
            server.destroy(actor_id(actor)?).then_some(()).ok_or_else(|| no_actor(actor))
        }
        End::Client(client) => Ok(client.destroy(actor_id(actor)?)?),
    })
}

/// Server: sends an actor's last state and stops replicating it. Each end then destroys its own copy.
///
/// Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_tear_off(server: *mut bw_endpoint, actor: bw_actor) -> bw_status {
    on_server(server, |server| Ok(server.tear_off(actor_id(actor)?)?))
}

/// Server: gives an actor an owner, or none with 0. It belongs to the player whose controller tops the
/// chain of owners.
///
/// Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_set_owner(
    server: *mut bw_endpoint,
    actor: bw_actor,
    owner: bw_actor,
) -> bw_status {
    on_server(server, |server| Ok(server.set_owner(actor_id(actor)?, ActorId::from_guid(owner))?))
}

/// Makes an actor's position relative to another's, or to none with 0. On a server it stays where it is.
///
/// A client can attach an actor whose position it writes, and must set the new position in the same frame. The
/// server refuses that, unless its `bw_write_fn` makes this same call.
///
/// Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_attach(
    endpoint: *mut bw_endpoint,
    actor: bw_actor,
    to: bw_actor,
) -> bw_status {
    on_actors(endpoint, |access| access.subject.attach(actor_id(actor)?, ActorId::from_guid(to)))
}

/// Finds a level actor of the current map by the name that it was placed under.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_find_placed(
    endpoint: *mut bw_endpoint,
    name: *const c_char,
    actor: Option<&mut MaybeUninit<bw_actor>>,
) -> bw_status {
    on_endpoint(endpoint, |endpoint| {
        let (found, name) = (required(actor, "actor")?.write(0), unsafe { text(name, "name") }?);
        let placed = match endpoint.side.end() {
            End::Server(server) => server.placed_id(name),
            End::Client(client) => client.placed_id(name),
        };
        let missing = || BW_ERROR_NOT_FOUND.because(format_args!("the map has no actor {name:?}"));
        *found = placed.ok_or_else(missing)?.guid();
        Ok(())
    })
}

/// Copies out the actors of a class, or all of them with 0. `count` may be null.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_list_actors(
    endpoint: *mut bw_endpoint,
    actor_class: bw_class,
    actors: *mut bw_actor,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> bw_status {
    unsafe { bw_list_actors_in(endpoint, BW_VIEW_CURRENT, actor_class, actors, capacity, count) }
}

/// Describes an actor.
///
/// The string lasts as long as the endpoint. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_get_actor_info(
    endpoint: *mut bw_endpoint,
    actor: bw_actor,
    info: *mut bw_actor_info,
) -> bw_status {
    on_endpoint(endpoint, |endpoint| {
        unsafe { Output::new(info, "info") }?.fill(&actor_info(endpoint, actor)?);
        Ok(())
    })
}

fn actor_info(endpoint: &mut Endpoint, actor: bw_actor) -> Result<bw_actor_info> {
    let end = endpoint.side.end();
    let (actor, class) = end.locate(actor).ok_or_else(|| no_actor(actor))?;
    let class_name = endpoint.class_names[class].first();
    let (size, actor_class) = (size_of::<bw_actor_info>(), ids::class_id(class));
    Ok(match end {
        End::Server(server) => bw_actor_info {
            size,
            actor_class,
            role: BW_ROLE_AUTHORITY,
            class_name,
            owner: guid(server.owner(actor)),
            parent: guid(server.parent(actor)),
            attached_to: guid(server.attached_to(actor)),
            player: server.owning_player(actor).map_or(0, PlayerId::number),
            owned: server.owning_player(actor).is_some(),
            is_writer: false,
            writer: server.writer(actor).map_or(0, PlayerId::number),
            written_carrier: guid(server.attached_to(actor)),
        },
        End::Client(client) => bw_actor_info {
            size,
            actor_class,
            role: match client.role(actor) {
                Some(Role::Authority) => BW_ROLE_AUTHORITY,
                Some(Role::Autonomous) => BW_ROLE_AUTONOMOUS,
                _ => BW_ROLE_SIMULATED,
            },
            class_name,
            owner: 0,
            parent: guid(client.parent(actor)),
            attached_to: guid(client.attached_to(actor)),
            player: 0,
            owned: client.owns(actor),
            is_writer: client.is_writer(actor),
            writer: 0,
            written_carrier: guid(client.written_carrier(actor)),
        },
    })
}
