//! All that the dashboard shows but its map, gathered in one tick and bounded by `DASHBOARD_ROWS`.

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::replay::ReplayStatus;
use super::sockets::is_websocket;
use super::timings::{TickTimes, Timings};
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
    run: u32,
    uptime: f64,
    /// The seconds that a drain can still take.
    drain: Option<f64>,
    map: String,
    sealed: bool,
    tick_rate: f64,
    replay: Option<ReplayStatus>,
    ticks: Vec<TickTimes>,
    bytes_sent: u64,
    bytes_received: u64,
    actors: usize,
    classes: Vec<ClassRow>,
    seats: u32,
    players: Vec<PlayerStatus>,
    has_more_players: bool,
    channels: Option<ChannelList>,
    actor: Option<ActorDetails>,
}

#[derive(Serialize)]
struct ClassRow {
    name: String,
    bits: u64,
    cull_distance: Option<f32>,
}

#[derive(Serialize)]
struct PlayerStatus {
    number: u32,
    name: String,
    spectator: bool,
    pawn: Option<u64>,
    /// `None` while the player is kept.
    link: Option<LinkStatus>,
}

#[derive(Serialize)]
struct LinkStatus {
    addr: SocketAddr,
    websocket: bool,
    /// The seconds since its last packet, which is how old the round trip and loss are.
    silence: f64,
    wait: Option<String>,
    #[serde(flatten)]
    traffic: Traffic,
}

#[derive(Serialize)]
struct ChannelList {
    count: usize,
    rows: Vec<ChannelStatus>,
}

#[derive(Serialize)]
struct ChannelStatus {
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

pub(super) fn of(server: &Server, timings: &Timings, choice: Choice) -> Status {
    let player = choice.player.and_then(|number| server.player_numbered(number));
    let (settings, mut players) = (server.settings(), server.players().chain(server.spectators()));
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
        run: timings.run,
        uptime: timings.uptime().as_secs_f64(),
        drain: server.drain_left().map(|it| it.as_secs_f64()),
        map: server.map().into(),
        sealed: settings.envelope == Envelope::Sealed,
        tick_rate: tick_rate(server),
        replay: ReplayStatus::of(server),
        ticks: timings.recent.iter().copied().collect(),
        bytes_sent: timings.udp.sent.bytes + timings.websocket.sent.bytes,
        bytes_received: timings.udp.received.bytes + timings.websocket.received.bytes,
        actors: server.store().len(),
        classes: classes.collect(),
        seats: settings.max_players,
        players: players.by_ref().take(DASHBOARD_ROWS).map(|it| player_row(server, it)).collect(),
        has_more_players: players.next().is_some(),
        channels: player.map(|player| channels(server, player)),
        actor: choice.actor.and_then(|guid| details(server, ActorId::from_guid(guid)?, player)),
    }
}

/// A replay sets the pace of its server's ticks, which the setting only bounds.
fn tick_rate(server: &Server) -> f64 {
    let most = f64::from(server.settings().net_server_max_tick_rate);
    server.playhead().map_or(most, |it| it.period.as_secs_f64().recip().min(most))
}

fn player_row(server: &Server, player: PlayerInfo) -> PlayerStatus {
    let link = server.connection(player.id).map(|connection| LinkStatus {
        addr: SocketAddr::new(connection.addr.ip().to_canonical(), connection.addr.port()),
        websocket: is_websocket(connection.addr),
        silence: server.silence(player.id).unwrap_or_default().as_secs_f64(),
        wait: connection.traffic.describe_wait(),
        traffic: connection.traffic,
    });
    let (number, spectator) = (player.id.number(), player.is_spectator);
    let pawn = player.pawn.filter(|_| !spectator).map(ActorId::guid);
    PlayerStatus { number, name: player.name, spectator, pawn, link }
}

fn channels(server: &Server, player: PlayerId) -> ChannelList {
    let all = server.channels(player);
    let count = all.len();
    let rows = all.into_iter().take(DASHBOARD_ROWS).map(|channel| ChannelStatus {
        index: channel.index,
        kind: channel.kind,
        state: channel.state,
        actor: channel.actor.map(ActorId::guid),
        class: channel.actor.and_then(|actor| Some(server.class_of(actor)?.name.clone())),
    });
    ChannelList { count, rows: rows.collect() }
}

fn details(server: &Server, actor: ActorId, player: Option<PlayerId>) -> Option<ActorDetails> {
    Some(ActorDetails {
        id: actor.guid(),
        class: server.class_of(actor)?.name.clone(),
        props: server.properties(actor)?,
        why: player.and_then(|player| server.why(actor, player).ok()),
    })
}
