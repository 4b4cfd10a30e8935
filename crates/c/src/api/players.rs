//! A server's players.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::time::Duration;

use bunchwire::{ActorId, ConnectionInfo, Keep, WorldError};

use super::pointers::{Buffer, optional_text};
use super::structs::{Output, extensible};
use super::{on_endpoint, on_server, unknown_constant};
use crate::endpoint::{Endpoint, player_id};
use crate::error::Result;
use crate::ids::guid;
use crate::{bw_actor, bw_endpoint, bw_player, bw_status};

/// What stays of a player who is away: one of the `BW_KEEP_` constants.
pub type bw_keep = u32;
/// Nothing.
pub const BW_KEEP_NOTHING: bw_keep = 0;
/// Its pawn, with what that owns. It comes back as a new `bw_player`, with a new controller.
pub const BW_KEEP_PAWN: bw_keep = 1;
/// All its actors. This is the default, for `ReconnectWindow`.
pub const BW_KEEP_EVERYTHING: bw_keep = 2;

/// A snapshot of a player.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct bw_player_info {
    /// Set this to `sizeof(bw_player_info)`.
    pub size: usize,
    /// The smoothed round trip.
    pub round_trip_ms: f32,
    /// The recent share of packets lost, from 0 to 1.
    pub loss: f32,
    /// False while it is away and kept.
    pub connected: bool,
    /// Its name, which proves nothing: anyone can type any.
    pub name: *const c_char,
    /// What finds it again, such as "key:" and the key that it proved. Empty if it is never kept.
    pub unique_id: *const c_char,
    /// The options of the URL that it opened, such as "?PlayerName=Ann?Team=2".
    pub url: *const c_char,
    /// Its controller, which only it sees.
    pub controller: bw_actor,
    /// Its player state, which everyone sees.
    pub player_state: bw_actor,
    /// Its pawn.
    pub pawn: bw_actor,
}

extensible!(bw_player_info: pawn);

/// A connection's round trip and loss.
pub(super) fn quality(connection: Option<&ConnectionInfo>) -> (f32, f32) {
    connection.map_or((0.0, 0.0), |ConnectionInfo { traffic, .. }| {
        (traffic.round_trip_ms.unwrap_or(0.0) as f32, traffic.loss as f32)
    })
}

/// Server: puts a player in control of a pawn, which it then owns and looks from, or of none with 0.
/// Its last pawn stays in the world, without an owner.
///
/// Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_possess(
    server: *mut bw_endpoint,
    player: bw_player,
    pawn: bw_actor,
) -> bw_status {
    on_server(server, |server| {
        let player = player_id(server, player)?;
        Ok(match ActorId::from_guid(pawn) {
            Some(pawn) => server.possess(player, pawn),
            None => server.unpossess(player),
        }?)
    })
}

/// Server: removes a player with all its actors, and tells its client `detail`, which may be null.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_kick(
    server: *mut bw_endpoint,
    player: bw_player,
    detail: *const c_char,
) -> bw_status {
    on_server(server, |server| {
        let (player, detail) =
            (player_id(server, player)?, unsafe { optional_text(detail, "detail") }?);
        Ok(server.kick(player, detail.unwrap_or_default())?)
    })
}

/// Server: chooses what stays of a player once it is away, and for how many seconds. Call it at any
/// time before, or on `BW_EVENT_LEFT`.
///
/// Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_set_keep(
    server: *mut bw_endpoint,
    player: bw_player,
    keep: bw_keep,
    seconds: u32,
) -> bw_status {
    on_server(server, |server| {
        let (player, window) = (player_id(server, player)?, Duration::from_secs(seconds.into()));
        let keep = match keep {
            BW_KEEP_NOTHING => Keep::Nothing,
            BW_KEEP_PAWN => Keep::Pawn(window),
            BW_KEEP_EVERYTHING => Keep::Everything(window),
            _ => return Err(unknown_constant("keep", "BW_KEEP_")),
        };
        Ok(server.set_keep(player, keep)?)
    })
}

/// Server: copies out its players, connected or kept, in order of first joining. `count` may be null.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_list_players(
    server: *mut bw_endpoint,
    players: *mut bw_player,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> bw_status {
    on_server(server, |server| {
        let listed = Vec::from_iter(server.players().map(|player| player.id.number()));
        unsafe { Buffer::new(players.cast(), capacity, size_of::<bw_player>(), count) }?
            .fill(bytemuck::cast_slice(&listed), false)
    })
}

/// Server: describes a player.
///
/// The strings last until the next `bw_get_player_info` on this endpoint. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_get_player_info(
    server: *mut bw_endpoint,
    player: bw_player,
    info: *mut bw_player_info,
) -> bw_status {
    on_endpoint(server, |server| {
        unsafe { Output::new(info, "info") }?.fill(&player_info(server, player)?);
        Ok(())
    })
}

fn player_info(endpoint: &mut Endpoint, player: bw_player) -> Result<bw_player_info> {
    let server = endpoint.side.server()?;
    let id = player_id(server, player)?;
    let player = server.player(id).ok_or(WorldError::NoSuchPlayer(id))?;
    let texts =
        [&player.name, player.unique_id.as_deref().unwrap_or_default(), &player.url.to_string()];
    let [name, unique_id, url] = endpoint.player_text.lend(texts);
    let (round_trip_ms, loss) = quality(server.connection(id).as_ref());
    Ok(bw_player_info {
        size: size_of::<bw_player_info>(),
        name,
        unique_id,
        url,
        controller: guid(player.controller),
        player_state: guid(server.player_state(id)),
        pawn: guid(player.pawn),
        round_trip_ms,
        loss,
        connected: player.connection.is_some(),
    })
}
