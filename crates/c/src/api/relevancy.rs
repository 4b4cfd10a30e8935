//! Who gets what, and how often.

use bunchwire::{ActorId, Dormancy, Relevancy, Viewpoint};

use super::pointers::items;
use super::{on_endpoint, on_server, unknown_constant};
use crate::bw_status::{self, *};
use crate::endpoint::{Endpoint, player_id};
use crate::ids::{self, actor_id};
use crate::{bw_actor, bw_endpoint, bw_player, bw_property};

/// Which players see an actor: one of the `BW_RELEVANCY_` constants.
pub type bw_relevancy = u32;
/// All of them.
pub const BW_RELEVANCY_ALWAYS: bw_relevancy = 0;
/// Those who look from within `distance`.
pub const BW_RELEVANCY_WITHIN: bw_relevancy = 1;
/// The one who owns it.
pub const BW_RELEVANCY_OWNER_ONLY: bw_relevancy = 2;
/// Those who see the actor that owns it.
pub const BW_RELEVANCY_WITH_OWNER: bw_relevancy = 3;
/// The members of the group `which`.
pub const BW_RELEVANCY_GROUP: bw_relevancy = 4;
/// Those who see the actor `which`.
pub const BW_RELEVANCY_WITH: bw_relevancy = 5;

/// For whom an actor sleeps: one of the `BW_DORMANCY_` constants.
pub type bw_dormancy = u32;
/// For nobody.
pub const BW_DORMANCY_AWAKE: bw_dormancy = 0;
/// For everybody.
pub const BW_DORMANCY_ALL: bw_dormancy = 1;

/// Server: replaces the rule that an actor has from its class. A rule ignores the arguments that it
/// does not name.
///
/// Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_set_relevancy(
    server: *mut bw_endpoint,
    actor: bw_actor,
    rule: bw_relevancy,
    distance: f32,
    which: u64,
) -> bw_status {
    on_server(server, |server| {
        let too_large = |_| BW_ERROR_INVALID.because("a group is a 32-bit number");
        let relevancy = match rule {
            BW_RELEVANCY_ALWAYS => Relevancy::Always,
            BW_RELEVANCY_WITHIN => Relevancy::Within(distance),
            BW_RELEVANCY_OWNER_ONLY => Relevancy::OwnerOnly,
            BW_RELEVANCY_WITH_OWNER => Relevancy::WithOwner,
            BW_RELEVANCY_GROUP => Relevancy::Group(which.try_into().map_err(too_large)?),
            BW_RELEVANCY_WITH => Relevancy::With(actor_id(which)?),
            _ => return Err(unknown_constant("rule", "BW_RELEVANCY_")),
        };
        Ok(server.set_relevancy(actor_id(actor)?, relevancy)?)
    })
}

/// Server: sets the `count` teams or rooms that a player is in.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_set_groups(
    server: *mut bw_endpoint,
    player: bw_player,
    groups: *const u32,
    count: usize,
) -> bw_status {
    on_server(server, |server| {
        let (player, groups) =
            (player_id(server, player)?, unsafe { items(groups, count, "groups") }?);
        Ok(server.set_groups(player, groups.iter().copied())?)
    })
}

/// Server: has a player look from `actor`, or from the three floats at `position`. With 0 and null it
/// looks from its pawn again.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_set_viewpoint(
    server: *mut bw_endpoint,
    player: bw_player,
    actor: bw_actor,
    position: *const f32,
) -> bw_status {
    on_server(server, |server| {
        let (player, position) =
            (player_id(server, player)?, unsafe { position.cast::<[f32; 3]>().as_ref() });
        let viewpoint = match (ActorId::from_guid(actor), position) {
            (None, None) => Viewpoint::Pawn,
            (Some(actor), None) => Viewpoint::Actor(actor),
            (None, Some(&position)) => Viewpoint::At(position),
            _ => return Err(BW_ERROR_INVALID.because("give an actor or a position, not both")),
        };
        Ok(server.set_viewpoint(player, viewpoint)?)
    })
}

/// Server: hides an actor from a player at once, whatever its relevancy, or ends that.
///
/// Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_set_hidden_from(
    server: *mut bw_endpoint,
    actor: bw_actor,
    player: bw_player,
    hidden: bool,
) -> bw_status {
    on_server(server, |server| {
        let player = player_id(server, player)?;
        Ok(server.set_hidden_from(actor_id(actor)?, player, hidden)?)
    })
}

/// Server: switches a "custom" property on or off. It starts on, and clients keep the last value.
///
/// Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_set_custom_condition(
    server: *mut bw_endpoint,
    actor: bw_actor,
    property: bw_property,
    on: bool,
) -> bw_status {
    set_visible(server, actor, property, None, on)
}

/// Server: lets a player see a "per_player" property, or ends that. At first nobody sees it.
///
/// Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_set_revealed_to(
    server: *mut bw_endpoint,
    actor: bw_actor,
    property: bw_property,
    player: bw_player,
    revealed: bool,
) -> bw_status {
    set_visible(server, actor, property, Some(player), revealed)
}

fn set_visible(
    server: *mut bw_endpoint,
    actor: bw_actor,
    property: bw_property,
    player: Option<bw_player>,
    on: bool,
) -> bw_status {
    on_endpoint(server, |Endpoint { side, schema, .. }| {
        let (server, property) = (side.server()?, ids::property(schema, property)?);
        let actor = property.on(actor, server.locate(actor_id(actor)?))?;
        Ok(match player.map(|player| player_id(server, player)).transpose()? {
            Some(player) => server.reveal_property(actor, property.index, player, on),
            None => server.switch_property(actor, property.index, on),
        }?)
    })
}

/// Server: puts an actor to sleep or wakes it. Clients keep a sleeping actor, and it costs nothing.
///
/// Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_set_dormancy(
    server: *mut bw_endpoint,
    actor: bw_actor,
    dormancy: bw_dormancy,
) -> bw_status {
    on_server(server, |server| {
        let dormancy = match dormancy {
            BW_DORMANCY_AWAKE => Dormancy::Awake,
            BW_DORMANCY_ALL => Dormancy::All,
            _ => return Err(unknown_constant("dormancy", "BW_DORMANCY_")),
        };
        Ok(server.set_dormancy(actor_id(actor)?, dormancy)?)
    })
}

/// Server: sends a sleeping actor's changes, after which it sleeps again.
///
/// Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_flush_dormancy(server: *mut bw_endpoint, actor: bw_actor) -> bw_status {
    on_server(server, |server| Ok(server.flush_dormancy(actor_id(actor)?)?))
}

/// Server: sets an actor's share of a connection that cannot carry everything. Most classes have 1.
///
/// Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_set_priority(
    server: *mut bw_endpoint,
    actor: bw_actor,
    priority: f32,
) -> bw_status {
    on_server(server, |server| Ok(server.set_priority(actor_id(actor)?, priority)?))
}
