//! Connecting, travelling and leaving, and how far an endpoint has come in that.

use std::ffi::c_char;
use std::ptr;
use std::time::Duration;

use bunchwire::play::{ClientPlay, Timeline};
use bunchwire::{Client, ClientError, ClientState};

use self::bw_state::*;
use super::pointers::{items, optional_text, text};
use super::structs::{Output, extensible};
use super::{on_endpoint, on_server};
use crate::endpoint::{End, Endpoint, Side};
use crate::error::Result;
use crate::ids::{actor_id, guid};
use crate::play::local_pawns;
use crate::{bw_actor, bw_endpoint, bw_status};

/// Where an endpoint stands. More may be added.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum bw_state {
    /// A client with no connection, or a server that has shut down. Nothing is left to send.
    BW_STATE_CLOSED = 0,
    /// A client that is connecting, loading a map or waiting to reconnect.
    BW_STATE_CONNECTING = 1,
    /// A client that is in the game, or a server that has yet to finish shutting down.
    BW_STATE_RUNNING = 2,
    /// A client that is still saying goodbye.
    BW_STATE_CLOSING = 3,
}

/// A snapshot of an endpoint.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct bw_endpoint_info {
    /// Set this to `sizeof(bw_endpoint_info)`.
    pub size: usize,
    /// Where it stands.
    pub state: bw_state,
    /// UDP server: the port that it listens on.
    pub port: u16,
    /// A server's tick counts its frames. A client has that of the newest packet with any news.
    pub tick: u64,
    /// Client: its player's controller.
    pub controller: bw_actor,
    /// Client: its player's pawn.
    pub pawn: bw_actor,
    /// Client: the smoothed round trip.
    pub round_trip_ms: f32,
    /// Client: the recent share of packets lost, from 0 to 1.
    pub loss: f32,
    /// The map that the server is on.
    pub map: *const c_char,
    /// The server's public key, as a URL's `?ServerKey=` takes it. A client has it once connected.
    pub server_key: *const c_char,
    /// Client: the tick, with a fraction, that interpolated actors are drawn at.
    pub drawn_tick: f64,
    /// Client: the tick that the server is probably at, as of the last `bw_simulate`.
    pub server_tick: f64,
    /// Client: how often the server has put a predicted pawn right.
    pub corrections: u64,
    /// Client: the controllers of its first player and its child players, and then zeros. A player's place
    /// here is what it adds to `BW_VIEW_DRAWN`.
    pub controllers: [bw_actor; 4],
    /// Client: their pawns.
    pub pawns: [bw_actor; 4],
}

extensible!(bw_endpoint_info: server_key, pawns);

/// Client: travels to a URL such as "example.com:7777?PlayerName=Ann" in the next frame, leaving any
/// other server first. A name is looked up in the background. With the caller's transport the host
/// must be an IP address, which need only tell this server from others. After "?=", an option's
/// value is percent-encoded, as in "?=PlayerName=Ann%231234".
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_open(client: *mut bw_endpoint, url: *const c_char) -> bw_status {
    on_endpoint(client, |client| client.open(&unsafe { text(url, "url") }?.parse()?))
}

/// Client: opens the last URL again. A player that the server has kept resumes.
///
/// Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_reconnect(client: *mut bw_endpoint) -> bw_status {
    on_endpoint(client, |endpoint| Ok(endpoint.side.client()?.reconnect()?))
}

/// Client: leaves its server. Go on with frames and events until the state is `BW_STATE_CLOSED`, so
/// that the goodbye survives loss.
///
/// Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_disconnect(client: *mut bw_endpoint) -> bw_status {
    on_endpoint(client, |client| client.side.client().map(Client::disconnect))
}

/// Client: says that the map of the last `BW_EVENT_LOAD_MAP` is loaded, as `loads_maps` needs. Go on with
/// frames while it loads.
///
/// Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_finish_loading(client: *mut bw_endpoint) -> bw_status {
    on_endpoint(client, |client| client.side.client().map(Client::finish_loading))
}

/// Client: asks for a further player on its connection, as in split screen, with options such as
/// "?PlayerName=Bob". `BW_EVENT_JOINED` or `BW_EVENT_CHILD_LEFT` follows.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_add_child(client: *mut bw_endpoint, url: *const c_char) -> bw_status {
    on_endpoint(client, |client| {
        Ok(client.side.client()?.add_child(&unsafe { text(url, "url") }?.parse()?)?)
    })
}

/// Client: has the child player with this controller leave.
///
/// Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_remove_child(client: *mut bw_endpoint, controller: bw_actor) -> bw_status {
    on_endpoint(client, |endpoint| {
        let client = endpoint.side.client()?;
        let controller = client.handle(actor_id(controller)?).ok_or(ClientError::NotAChild)?;
        Ok(client.remove_child(controller)?)
    })
}

/// Client: sends a console command, which a server with `bAllowServerCmd` gets as `BW_EVENT_SERVER_CMD`.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_server_cmd(client: *mut bw_endpoint, line: *const c_char) -> bw_status {
    on_endpoint(client, |client| {
        Ok(client.side.client()?.server_cmd(unsafe { text(line, "line") }?)?)
    })
}

/// Server: ends every connection, tells its clients `detail`, which may be null, and refuses new ones.
/// Go on with frames and events until the state is `BW_STATE_CLOSED`, so that the goodbyes survive loss.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_shut_down(
    server: *mut bw_endpoint,
    detail: *const c_char,
) -> bw_status {
    on_server(server, |server| {
        server.shut_down(unsafe { optional_text(detail, "detail") }?.unwrap_or_default());
        Ok(())
    })
}

/// Server: refuses new players, and shuts down once all have quit or expired, or after so many seconds.
///
/// Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_drain(server: *mut bw_endpoint, seconds: u32) -> bw_status {
    on_server(server, |server| {
        server.drain(Duration::from_secs(seconds.into()));
        Ok(())
    })
}

/// Server: moves to another of the schema's levels, keeping every connection. Controllers, player
/// states and the `count` actors in `keep` stay, and all others end.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_travel(
    server: *mut bw_endpoint,
    map: *const c_char,
    keep: *const bw_actor,
    count: usize,
) -> bw_status {
    on_server(server, |server| {
        let (map, keep) = unsafe { (text(map, "map")?, items(keep, count, "keep")?) };
        let keep: Vec<_> = keep.iter().copied().map(actor_id).collect::<Result<_>>()?;
        Ok(server.travel(map, &keep)?)
    })
}

/// Describes an endpoint.
///
/// The strings last until the next `bw_get_endpoint_info` on this endpoint. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_get_endpoint_info(
    endpoint: *mut bw_endpoint,
    info: *mut bw_endpoint_info,
) -> bw_status {
    on_endpoint(endpoint, |endpoint| {
        unsafe { Output::new(info, "info") }?.fill(&endpoint_info(endpoint));
        Ok(())
    })
}

fn endpoint_info(Endpoint { side, endpoint_text, play, .. }: &mut Endpoint) -> bw_endpoint_info {
    let timeline = play.local().first().map(ClientPlay::timeline);
    let mut info = bw_endpoint_info {
        size: size_of::<bw_endpoint_info>(),
        state: BW_STATE_RUNNING,
        port: if let Side::UdpServer(host) = side { host.local_addr().port() } else { 0 },
        tick: 0,
        controller: 0,
        pawn: 0,
        round_trip_ms: 0.0,
        loss: 0.0,
        map: ptr::null(),
        server_key: ptr::null(),
        controllers: [0; 4],
        pawns: [0; 4],
        drawn_tick: timeline.map_or(0.0, Timeline::view),
        server_tick: timeline.map_or(0.0, Timeline::server_tick),
        corrections: play.local().iter().map(ClientPlay::corrections).sum(),
    };
    let (map, key) = match side.end() {
        End::Server(server) => {
            info.state = if server.is_shut_down() { BW_STATE_CLOSED } else { BW_STATE_RUNNING };
            info.tick = server.tick_number();
            (server.map(), Some(server.public_key()))
        }
        End::Client(client) => {
            info.state = match client.state() {
                ClientState::Idle if client.is_settled() => BW_STATE_CLOSED,
                ClientState::Idle | ClientState::Closing => BW_STATE_CLOSING,
                ClientState::Joined => BW_STATE_RUNNING,
                _ => BW_STATE_CONNECTING,
            };
            let players = client.players().iter().zip(local_pawns(client));
            for (index, (player, pawn)) in (0..info.pawns.len()).zip(players) {
                (info.controllers[index], info.pawns[index]) =
                    (player.controller.id().guid(), guid(pawn));
            }
            info.controller = info.controllers[0];
            (info.tick, info.pawn) = (client.newest_tick(), guid(client.pawn()));
            let connection = client.connection();
            (info.round_trip_ms, info.loss) = super::players::quality(connection.as_ref());
            (client.map().unwrap_or_default(), connection.and_then(|it| it.peer_key))
        }
    };
    [info.map, info.server_key] =
        endpoint_text.lend([map, &key.map(|it| it.to_string()).unwrap_or_default()]);
    info
}
