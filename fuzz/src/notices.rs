//! The notices of spectators and replays, whose JSON random bytes would never spell.

use std::time::Duration;

use arbitrary::Arbitrary;
use serde_json::{Value, json};

#[derive(Arbitrary, Debug)]
pub enum Notice {
    Place([f32; 3]),
    Follow(u64),
    As(u8),
    Seek(Duration),
    SeekTick(u64),
    Speed(f32),
    Plain(u8),
    Playhead { times: [Duration; 3], ticks: [u64; 2], speed: f32, flags: [bool; 3], stretch: u32 },
    Marks(Vec<(Duration, String)>),
}

/// An actor of any epoch.
fn id(guid: u64) -> Value {
    json!({ "guid": guid, "epoch": 0 })
}

impl Notice {
    pub fn to_json(&self) -> Value {
        match self {
            Self::Place(place) => json!({ "watch": { "place": place } }),
            Self::Follow(guid) => json!({ "watch": { "follow": id(*guid) } }),
            Self::As(guid) => json!({ "watch": { "as": id((*guid).into()) } }),
            Self::Seek(time) => json!({ "cue": { "seek": time } }),
            Self::SeekTick(tick) => json!({ "cue": { "seek_tick": tick } }),
            Self::Speed(speed) => json!({ "cue": { "speed": speed } }),
            Self::Plain(at) => {
                let cue = ["pause", "play", "step", "step_back"][usize::from(at % 4)];
                json!({ "cue": cue })
            }
            Self::Playhead { times, ticks, speed, flags, stretch } => json!({ "playhead": {
                "time": times[0], "duration": times[1], "period": times[2],
                "tick": ticks[0], "cut": ticks[1], "speed": speed, "stretch": stretch,
                "is_paused": flags[0], "is_at_end": flags[1], "is_broadcast": flags[2],
                "watched": flags[0].then(|| id(ticks[0])),
            }}),
            Self::Marks(marks) => {
                let marks = marks.iter().map(|(time, name)| json!({ "time": time, "name": name }));
                json!({ "marks": Value::from_iter(marks) })
            }
        }
    }
}
