//! All that the dashboard shows but its map, gathered in one tick and bounded by `DASHBOARD_ROWS`.

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::pulse::{Pulse, TickTimes};
use super::sockets::is_websocket;
use crate::limits::DASHBOARD_ROWS;
use crate::{ActorId, ChannelState, Envelope, PlayerId, PlayerInfo, Relevancy, Server, Traffic};

/// The player's number and the actor's NetGUID that the page has chosen.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct Choice {
    player: Option<u32>,
    actor: Option<u64>,
}

#[derive(Serialize)]
pub(super) struct Status {
    uptime: f64,
    map: String,
    sealed: bool,
    tick_rate: u32,
    ticks: Vec<TickTimes>,
    bytes_sent: u64,
    bytes_received: u64,
    actors: usize,
    classes: Vec<ClassRow>,
    seats: u32,
    players: Vec<PlayerRow>,
    has_more_players: bool,
    channels: Option<Channels>,
    actor: Option<ActorDetails>,
}

#[derive(Serialize)]
struct ClassRow {
    name: String,
    bits: u64,
    cull_distance: Option<f32>,
}

#[derive(Serialize)]
struct PlayerRow {
    number: u32,
    name: String,
    pawn: Option<u64>,
    /// `None` while the player is kept.
    link: Option<Link>,
}

#[derive(Serialize)]
struct Link {
    addr: SocketAddr,
    websocket: bool,
    #[serde(flatten)]
    traffic: Traffic,
}

#[derive(Serialize)]
struct Channels {
    count: usize,
    rows: Vec<ChannelRow>,
}

#[derive(Serialize)]
struct ChannelRow {
    index: u16,
    kind: String,
    state: ChannelState,
    actor: Option<u64>,
    class: Option<String>,
}

#[derive(Serialize)]
struct ActorDetails {
    id: u64,
    class: String,
    props: Map<String, Value>,
    why: Option<String>,
}

pub(super) fn of(server: &Server, pulse: &Pulse, choice: Choice) -> Status {
    let player = choice.player.and_then(|number| Some(server.view_numbered(number)?.0));
    let (settings, mut players) = (server.settings(), server.players());
    let classes =
        server.schema().classes().iter().zip(server.bits_by_class()).map(|(class, bits)| {
            ClassRow {
                name: class.name.clone(),
                bits,
                cull_distance: if let Relevancy::Within(it) = class.relevancy {
                    Some(it)
                } else {
                    None
                },
            }
        });
    Status {
        uptime: pulse.uptime().as_secs_f64(),
        map: server.map().into(),
        sealed: settings.envelope == Envelope::Sealed,
        tick_rate: settings.net_server_max_tick_rate,
        ticks: pulse.recent.iter().copied().collect(),
        bytes_sent: pulse.udp.sent.bytes + pulse.websocket.sent.bytes,
        bytes_received: pulse.udp.received.bytes + pulse.websocket.received.bytes,
        actors: server.population(),
        classes: classes.collect(),
        seats: settings.max_players,
        players: players.by_ref().take(DASHBOARD_ROWS).map(|it| player_row(server, it)).collect(),
        has_more_players: players.next().is_some(),
        channels: player.map(|player| channels(server, player)),
        actor: choice.actor.and_then(|guid| details(server, ActorId::from_guid(guid)?, player)),
    }
}

fn player_row(server: &Server, player: PlayerInfo) -> PlayerRow {
    let link = server.connection(player.id).map(|connection| Link {
        addr: SocketAddr::new(connection.addr.ip().to_canonical(), connection.addr.port()),
        websocket: is_websocket(connection.addr),
        traffic: connection.traffic,
    });
    let (number, pawn) = (player.id.number(), player.pawn.map(ActorId::guid));
    PlayerRow { number, name: player.name, pawn, link }
}

fn channels(server: &Server, player: PlayerId) -> Channels {
    let all = server.channels(player);
    let count = all.len();
    let rows = all.into_iter().take(DASHBOARD_ROWS).map(|channel| ChannelRow {
        index: channel.index,
        kind: channel.kind,
        state: channel.state,
        actor: channel.actor.map(ActorId::guid),
        class: channel.actor.and_then(|actor| Some(server.class_of(actor)?.name.clone())),
    });
    Channels { count, rows: rows.collect() }
}

fn details(server: &Server, actor: ActorId, player: Option<PlayerId>) -> Option<ActorDetails> {
    Some(ActorDetails {
        id: actor.guid(),
        class: server.class_of(actor)?.name.clone(),
        props: server.properties(actor)?,
        why: player.and_then(|player| server.why(actor, player).ok()),
    })
}
