//! Replies, as JSON and for people.

use std::fmt;
use std::net::SocketAddr;

use serde::Serialize;
use serde_json::{Map, Value};

use super::replays::ReplayStatus;
use super::text::{Table, assignments};
use super::usage::Usage;
use crate::schema::Class;
use crate::wording::escape;
use crate::{
    ActorId, ChannelInfo, ChannelState, ConnectionInfo, Counters, Emulation, PlayerInfo, Role,
    Traffic,
};

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Reply {
    Done,
    Failed { error: String },
    Spawned { id: u64 },
    Why { reason: String },
    Actors { actors: Vec<ActorRow> },
    Channels { channels: Vec<ChannelRow> },
    Players { players: Vec<PlayerRow> },
    Emulation { emulation: Map<String, Value> },
    Stat { connections: Vec<ConnectionRow>, counters: Counters },
    Help { commands: Vec<Usage> },
    Replay { replay: ReplayStatus },
    Result { result: Value },
}

impl Reply {
    pub fn actors(rows: impl Iterator<Item = ActorRow>) -> Self {
        let mut actors: Vec<_> = rows.collect();
        actors.sort_by_key(|actor| actor.id);
        Self::Actors { actors }
    }

    /// The faults that are set.
    pub fn emulation(emulation: Emulation) -> Self {
        let set = emulation.entries().into_iter().filter(|&(_, value)| value != 0.0);
        Self::Emulation { emulation: set.map(|(key, value)| (key.into(), value.into())).collect() }
    }
}

#[derive(Serialize)]
pub(super) struct ActorRow {
    id: u64,
    class: String,
    role: &'static str,
    props: Map<String, Value>,
}

impl ActorRow {
    pub fn new(id: ActorId, class: &Class, role: Role, props: Map<String, Value>) -> Self {
        let role = match role {
            Role::Authority => "authority",
            Role::Autonomous => "autonomous",
            Role::Simulated => "simulated",
        };
        Self { id: id.guid(), class: class.name.clone(), role, props }
    }
}

#[derive(Serialize)]
pub(super) struct ChannelRow {
    player: Option<String>,
    index: u16,
    kind: String,
    state: &'static str,
    actor: Option<u64>,
}

impl ChannelRow {
    pub fn new(player: Option<String>, channel: ChannelInfo) -> Self {
        let state = match channel.state {
            ChannelState::Opening => "opening",
            ChannelState::Open => "open",
            ChannelState::Closing => "closing",
        };
        let actor = channel.actor.map(ActorId::guid);
        Self { player, index: channel.index, kind: channel.kind, state, actor }
    }
}

#[derive(Serialize)]
pub(super) struct PlayerRow {
    name: String,
    number: u32,
    connected: bool,
    spectator: bool,
    controller: Option<u64>,
    pawn: Option<u64>,
}

impl From<PlayerInfo> for PlayerRow {
    fn from(player: PlayerInfo) -> Self {
        Self {
            name: player.name,
            number: player.id.number(),
            connected: player.connection.is_some(),
            spectator: player.is_spectator,
            controller: player.controller.map(|controller| controller.id().guid()),
            pawn: player.pawn.map(ActorId::guid),
        }
    }
}

#[derive(Serialize)]
pub(super) struct ConnectionRow {
    player: Option<String>,
    addr: SocketAddr,
    #[serde(flatten)]
    traffic: Traffic,
}

impl ConnectionRow {
    pub fn new(player: Option<String>, connection: &ConnectionInfo) -> Self {
        Self { player, addr: connection.addr, traffic: connection.traffic }
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Done => f.write_str("ok"),
            Self::Failed { error } => write!(f, "error: {}", escape(error)),
            Self::Spawned { id } => write!(f, "spawned {id}"),
            Self::Why { reason } => f.write_str(&escape(reason)),
            Self::Actors { actors } if actors.is_empty() => f.write_str("no actors"),
            Self::Actors { actors } => actor_table(actors).fmt(f),
            Self::Channels { channels } if channels.is_empty() => f.write_str("no channels"),
            Self::Channels { channels } => channel_table(channels).fmt(f),
            Self::Players { players } if players.is_empty() => f.write_str("no players"),
            Self::Players { players } => player_table(players).fmt(f),
            Self::Emulation { emulation } if emulation.is_empty() => f.write_str("no emulation"),
            Self::Emulation { emulation } => write!(f, "emulating {}", assignments(emulation)),
            Self::Stat { connections, counters } => {
                if connections.is_empty() {
                    writeln!(f, "no connections")?;
                } else {
                    writeln!(f, "{}", connection_table(connections))?;
                }
                for ConnectionRow { player, addr, traffic } in connections {
                    if let Some(wait) = traffic.describe_wait() {
                        let who = player.as_deref().map_or_else(|| addr.to_string(), escape);
                        writeln!(f, "{who}: {wait}")?;
                    }
                }
                write!(
                    f,
                    "dropped: {} datagrams, {} bunches, {} calls",
                    counters.datagrams_dropped, counters.bunches_dropped, counters.calls_dropped
                )
            }
            Self::Replay { replay } => replay.fmt(f),
            Self::Result { result } => {
                let items = result.as_array().filter(|it| !it.is_empty());
                let line = |it: &Value| it.as_str().map_or_else(|| escape(&it.to_string()), escape);
                let lines = items.map_or(std::slice::from_ref(result), |it| it).iter().map(line);
                f.write_str(&Vec::from_iter(lines).join("\n"))
            }
            Self::Help { commands } => {
                let mut table = Table::new(["COMMAND", "DOES"]);
                commands.iter().for_each(|command| table.row([&command.usage, &command.does]));
                table.fmt(f)
            }
        }
    }
}

fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

fn actor_table(actors: &[ActorRow]) -> Table<4> {
    let mut table = Table::new(["ID", "CLASS", "ROLE", "PROPERTIES"]);
    for ActorRow { id, class, role, props } in actors {
        table.row([id, class, role, &assignments(props)]);
    }
    table
}

fn channel_table(channels: &[ChannelRow]) -> Table<5> {
    let mut table = Table::new(["PLAYER", "INDEX", "KIND", "STATE", "ACTOR"]);
    for ChannelRow { player, index, kind, state, actor } in channels {
        table.row([&or_dash(player.as_ref()), index, kind, state, &or_dash(*actor)]);
    }
    table
}

fn player_table(players: &[PlayerRow]) -> Table<5> {
    let mut table = Table::new(["#", "NAME", "STATE", "CONTROLLER", "PAWN"]);
    for PlayerRow { name, number, connected, spectator, controller, pawn } in players {
        let state = match (spectator, connected) {
            (true, _) => "spectator",
            (_, true) => "connected",
            _ => "kept",
        };
        table.row([number, name, &state, &or_dash(*controller), &or_dash(*pawn)]);
    }
    table
}

fn connection_table(connections: &[ConnectionRow]) -> Table<9> {
    let mut table = Table::new([
        "PLAYER",
        "ADDRESS",
        "RTT MS",
        "LOSS %",
        "BYTES OUT",
        "BYTES IN",
        "RESENT",
        "RATE",
        "SHED",
    ]);
    for ConnectionRow { player, addr, traffic } in connections {
        table.row([
            &or_dash(player.as_ref()),
            addr,
            &or_dash(traffic.round_trip_ms.map(|ms| format!("{ms:.1}"))),
            &format!("{:.1}", traffic.loss * 100.0),
            &traffic.bytes_sent,
            &traffic.bytes_received,
            &traffic.bunches_resent,
            &or_dash(traffic.rate.map(|rate| format!("{rate} ({})", traffic.rate_limit.name()))),
            &traffic.messages_shed,
        ]);
    }
    table
}
