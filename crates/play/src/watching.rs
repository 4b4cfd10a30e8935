//! What a spectator's controls show, as the JSON that `page/types.js` describes.

use bunchwire::replay::Mark;
use bunchwire::{Client, PlayerState};
use serde_json::{Value, json};

use crate::frame::list;

pub fn describe(client: &Client) -> Value {
    let controller = client.players().first().and_then(|it| client.get(it.controller));
    json!({
        "players": list(client.iter::<PlayerState>(), |(handle, it)| {
            json!({ "id": handle.id().guid(), "name": it.name })
        }),
        "watched": controller.and_then(|it| Some(it.player_state?.id().guid())),
        "playhead": client.playhead().map(|it| json!({
            "seconds": it.time.as_secs_f64(),
            "duration": it.duration.as_secs_f64(),
            "speed": it.speed,
            "isPaused": it.is_paused,
            "isAtEnd": it.is_at_end,
            "isBroadcast": it.is_broadcast,
        })),
        "markCount": client.marks().len(),
    })
}

pub fn marks(marks: &[Mark]) -> Value {
    list(marks, |it| json!({ "seconds": it.time.as_secs_f64(), "name": it.name }))
}
