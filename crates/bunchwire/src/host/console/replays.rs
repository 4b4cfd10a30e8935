//! The commands about a replay that is being played, and a spectator's.

use std::error::Error;
use std::fmt;

use serde::Serialize;

use super::Outcome;
use super::command::WatchRef;
use super::reply::Reply;
use super::text::Table;
use crate::replay::{Cue, Mark, Playhead};
use crate::wording::unknown;
use crate::{Client, PlayerState, Watch, WorldError};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

#[derive(Serialize)]
pub(super) struct ReplayStatus {
    seconds: f64,
    duration: f64,
    tick: u64,
    speed: f32,
    paused: bool,
    marks: Vec<MarkRow>,
}

#[derive(Serialize)]
struct MarkRow {
    seconds: f64,
    name: String,
}

pub(super) fn status(playhead: Option<Playhead>, marks: &[Mark]) -> Outcome {
    let Playhead { time, duration, tick, speed, is_paused, .. } =
        playhead.ok_or(WorldError::NoReplay)?;
    let row = |mark: &Mark| MarkRow { seconds: mark.time.as_secs_f64(), name: mark.name.clone() };
    let (seconds, duration, marks) =
        (time.as_secs_f64(), duration.as_secs_f64(), marks.iter().map(row).collect());
    Ok(Reply::Replay {
        replay: ReplayStatus { seconds, duration, tick, speed, paused: is_paused, marks },
    })
}

impl fmt::Display for ReplayStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { seconds, duration, tick, speed, .. } = self;
        let state = if self.paused { "paused" } else { "playing" };
        write!(f, "{state} at {seconds:.2} of {duration:.2} s, tick {tick}, speed {speed}")?;
        let mut table = Table::new(["SECONDS", "MARK"]);
        self.marks.iter().for_each(|mark| table.row([&format!("{:.2}", mark.seconds), &mark.name]));
        if self.marks.is_empty() { Ok(()) } else { write!(f, "\n{table}") }
    }
}

pub(super) fn toggle(playhead: Option<Playhead>) -> Result<Cue> {
    Ok(if playhead.ok_or(WorldError::NoReplay)?.is_paused { Cue::Play } else { Cue::Pause })
}

pub(super) fn ask(client: &mut Client, cue: Cue) -> Result {
    match client.playhead().ok_or(WorldError::NoReplay)?.is_broadcast {
        true => Err("the replay is a broadcast, which only its server can move".into()),
        false => Ok(client.cue(cue)?),
    }
}

pub(super) fn watch(client: &mut Client, wanted: WatchRef) -> Result {
    let find = |name: &str| {
        let found = client.iter::<PlayerState>().find(|(_, state)| state.name == name);
        let names = client.iter::<PlayerState>().map(|(_, state)| state.name.as_str());
        found.map(|(state, _)| state).ok_or_else(|| unknown("player", name, names))
    };
    let watch = match wanted {
        WatchRef::Place(place) => Watch::Place(place),
        WatchRef::Follow(name) => Watch::Follow(find(&name)?),
        WatchRef::As(name) => Watch::As(find(&name)?),
    };
    Ok(client.watch(watch)?)
}
