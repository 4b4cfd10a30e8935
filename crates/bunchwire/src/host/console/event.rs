//! Events, as JSON and for people.

use std::collections::BTreeMap;
use std::fmt;
use std::net::SocketAddr;

use anstyle::{AnsiColor, Style};
use serde::Serialize;
use serde_json::{Map, Value};

use super::text::{assignments, brief};
use crate::wording::escape;
use crate::{Call, Ending};

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub(super) enum Event {
    Listening {
        addr: SocketAddr,
        key: Option<String>,
        #[serde(flatten)]
        site: Option<SiteUrls>,
    },
    Joined {
        player: String,
        resumed: bool,
        controller: u64,
        pawn: Option<u64>,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        spectator: bool,
    },
    Loaded {
        player: String,
        map: String,
    },
    Left {
        player: String,
        controller: u64,
        #[serde(flatten)]
        cause: Cause,
        kept: bool,
    },
    Expired {
        player: String,
    },
    NotJoined {
        addr: SocketAddr,
        #[serde(flatten)]
        cause: Cause,
    },
    Draining {
        seconds: f64,
    },
    Restored {
        tick: u64,
        handed_over: bool,
        actors: usize,
        players: usize,
    },
    HandedOver {
        tick: u64,
    },
    Allocated {
        name: String,
        labels: BTreeMap<String, String>,
        annotations: BTreeMap<String, String>,
    },
    Closed(Cause),
    Reconnecting {
        attempt: u32,
        seconds: f64,
    },
    Spawned {
        id: u64,
        class: String,
        props: Map<String, Value>,
    },
    Changed {
        id: u64,
        props: Map<String, Value>,
    },
    Despawned {
        id: u64,
        reason: &'static str,
    },
    Rpc {
        id: u64,
        name: String,
        args: Vec<Value>,
    },
    Killcam {
        seconds: f64,
    },
    Warning {
        message: String,
    },
}

#[derive(Serialize)]
pub(super) struct SiteUrls {
    pub http: SocketAddr,
    pub token: String,
    pub dashboard: String,
}

#[derive(Serialize)]
pub(super) struct Cause {
    reason: &'static str,
    detail: String,
}

impl From<&Ending> for Cause {
    fn from(ending: &Ending) -> Self {
        Self { reason: ending.reason.name(), detail: ending.detail.clone() }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}{}{}",
            self.reason,
            if self.detail.is_empty() { "" } else { ": " },
            self.detail
        )
    }
}

impl From<&Call> for Event {
    fn from(call: &Call) -> Self {
        Self::Rpc { id: call.actor().guid(), name: call.rpc().name.clone(), args: call.args() }
    }
}

impl Event {
    pub fn style(&self) -> Style {
        match self {
            Self::Listening { .. } | Self::Joined { .. } => AnsiColor::Green.on_default(),
            Self::Spawned { .. } | Self::Changed { .. } | Self::Despawned { .. } => {
                Style::new().dimmed()
            }
            Self::Rpc { .. } => AnsiColor::Cyan.on_default(),
            _ => AnsiColor::Yellow.on_default(),
        }
    }

    fn sentence(&self) -> String {
        match self {
            Self::Listening { addr, key, site } => {
                let key = key.as_ref().map_or("not sealed".into(), |key| format!("key {key}"));
                let site = site.as_ref().map(|site| format!(", dashboard {}", site.dashboard));
                format!("listening on {addr}, {key}{}", site.unwrap_or_default())
            }
            Self::Joined { player, spectator: true, .. } => {
                format!("{player} joined as a spectator")
            }
            Self::Joined { player, resumed, controller, pawn, .. } => {
                let verb = if *resumed { "resumed" } else { "joined" };
                let pawn = pawn.map_or("no pawn".into(), |pawn| format!("pawn {pawn}"));
                format!("{player} {verb}: controller {controller}, {pawn}")
            }
            Self::Loaded { player, map } => format!("{player} has loaded {map}"),
            Self::Left { player, cause, kept, .. } => {
                format!("{player} left ({cause}){}", if *kept { ", and is kept" } else { "" })
            }
            Self::Expired { player } => format!("{player} is no longer kept"),
            Self::NotJoined { addr, cause } => format!("{addr} did not join ({cause})"),
            Self::Draining { seconds } => format!("draining: quits within {seconds} s"),
            Self::Restored { tick, handed_over, actors, players } => {
                let verb = if *handed_over { "took over" } else { "restored" };
                format!("{verb} the match at tick {tick} (actors: {actors}, players: {players})")
            }
            Self::HandedOver { tick } => format!("handed the match over at tick {tick}"),
            Self::Allocated { name, .. } => format!("allocated as {name}"),
            Self::Closed(cause) => format!("closed ({cause})"),
            Self::Reconnecting { attempt, seconds } => {
                format!("reconnecting in {seconds:.1} s, attempt {attempt}")
            }
            Self::Spawned { id, class, props } => format!("+ {id} {class} {}", assignments(props)),
            Self::Changed { id, props } => format!("~ {id} {}", assignments(props)),
            Self::Despawned { id, reason } => format!("- {id} ({reason})"),
            Self::Rpc { id, name, args } => {
                let args: Vec<_> = args.iter().map(brief).collect();
                format!("rpc {name}({}) on {id}", args.join(", "))
            }
            Self::Killcam { seconds } => format!("killcam of {seconds:.1} s"),
            Self::Warning { message } => format!("warning: {message}"),
        }
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&escape(&self.sentence()))
    }
}
