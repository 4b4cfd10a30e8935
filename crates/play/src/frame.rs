//! What the page draws, as the JSON that `page/types.js` describes.

use bunchwire::{ActorId, ChannelStep, Client, ClientEvent};
use bunchwire_sample::{
    ARENA_RADIUS, BALL_RADIUS, BLAST_RADIUS, BODY_RADIUS, CAR_RADIUS, CULL_DISTANCE, Crate, Door,
    Effect, FULL_HEALTH, PILLARS, PickupKind, Picture, Prop,
};
use serde::Serialize;
use serde_json::{Value, json};

/// What has become of the connection, or of one of its channels.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Notice {
    Joined { resumed: bool },
    Closed { reason: &'static str, detail: String },
    Reconnecting,
    Warning { text: String },
    Opening { index: u16 },
    Closing { index: u16 },
}

impl Notice {
    pub fn of(event: ClientEvent) -> Option<Self> {
        Some(match event {
            ClientEvent::Joined { resumed, .. } => Self::Joined { resumed },
            ClientEvent::Closed(ending) => {
                Self::Closed { reason: ending.reason.name(), detail: ending.detail }
            }
            ClientEvent::Reconnecting { .. } => Self::Reconnecting,
            ClientEvent::Warning(text) => Self::Warning { text },
            ClientEvent::Trace(trace) => match trace.step {
                ChannelStep::Opened { .. } => Self::Opening { index: trace.index },
                ChannelStep::Closing(_) => Self::Closing { index: trace.index },
                _ => return None,
            },
            _ => return None,
        })
    }
}

pub fn arena() -> Value {
    json!({
        "radius": ARENA_RADIUS,
        "bodyRadius": BODY_RADIUS,
        "carRadius": CAR_RADIUS,
        "ballRadius": BALL_RADIUS,
        "blastRadius": BLAST_RADIUS,
        "cullDistance": CULL_DISTANCE,
        "pillars": list(PILLARS, |it| json!({ "position": it.centre, "radius": it.radius })),
    })
}

pub fn describe(client: &Client, picture: &Picture, notices: &[Notice]) -> Value {
    json!({
        "notices": notices,
        "figures": list(&picture.figures, |it| json!({
            "id": it.id.guid(),
            "name": it.name,
            "position": it.position,
            "yaw": it.yaw,
            "health": f32::from(it.health) / f32::from(FULL_HEALTH),
            "isMe": it.is_me,
            "respawnIn": it.respawn_in,
        })),
        "focus": picture.focus.map(ActorId::guid),
        "rockets": list(&picture.rockets, |it| {
            json!({ "position": it.position, "heading": it.heading, "isMine": it.is_mine })
        }),
        "cars": list(&picture.cars, prop),
        "balls": list(&picture.balls, prop),
        "door": picture.door.map(|it| if it == Door::In { "in" } else { "out" }),
        "pickups": list(&picture.pickups, |it| {
            json!({ "id": it.id.guid(), "position": it.position, "kind": kind(it.kind) })
        }),
        "crates": list(client.iter::<Crate>(), |(handle, it)| {
            json!({ "id": handle.id().guid(), "position": it.position[..2], "label": it.label })
        }),
        "scores": list(&picture.scores, |(id, it)| json!({
            "id": id,
            "name": it.name,
            "points": it.points,
            "deaths": it.deaths,
            "isBot": it.is_bot,
            "isConnected": it.is_connected,
        })),
        "effects": list(&picture.effects, effect),
        "corrections": picture.corrections,
        "delayMs": picture.delay.as_secs_f32() * 1000.0,
        "traffic": client.connection().map(|connection| connection.traffic),
        "channels": list(client.channels(), |it| json!({
            "index": it.index,
            "carries": it.actor.and_then(|it| client.class_of(it)).map_or(&it.kind, |it| &it.name),
            "actor": it.actor.map(ActorId::guid),
            "state": it.state,
        })),
    })
}

pub fn list<T>(items: impl IntoIterator<Item = T>, describe: impl Fn(T) -> Value) -> Value {
    items.into_iter().map(describe).collect()
}

fn prop(it: &Prop) -> Value {
    json!({ "id": it.id.guid(), "position": it.position, "heading": it.heading })
}

fn kind(kind: PickupKind) -> &'static str {
    match kind {
        PickupKind::Point => "point",
        PickupKind::Health => "health",
    }
}

fn effect(effect: &Effect) -> Value {
    match effect {
        Effect::Beam { from, to, is_mine } => {
            json!({ "type": "beam", "from": from, "to": to, "isMine": is_mine })
        }
        Effect::Hit { position, is_mine, is_me } => {
            json!({ "type": "hit", "position": position, "isMine": is_mine, "isMe": is_me })
        }
        Effect::Burst { position } => json!({ "type": "burst", "position": position }),
        Effect::Kill { killer, victim, characters } => {
            json!({ "type": "kill", "killer": killer, "victim": victim, "characters": characters })
        }
        Effect::Taken { position, kind: taken } => {
            json!({ "type": "taken", "position": position, "kind": kind(*taken) })
        }
    }
}
