//! What the dashboard shows of a replay that the server plays.

use serde::{Deserialize, Serialize};

use crate::limits::DASHBOARD_ROWS;
use crate::{PlayerController, Server};

#[derive(Serialize)]
pub(super) struct ReplayStatus {
    seconds: f64,
    duration: f64,
    speed: f32,
    paused: bool,
    broadcast: bool,
    /// How many there are. The page asks for each only once.
    marks: usize,
    /// The pawns and names of the recorded players, who are not this server's.
    cast: Vec<(u64, String)>,
}

impl ReplayStatus {
    pub fn of(server: &Server) -> Option<Self> {
        let playhead = server.playhead()?;
        let cast = server.iter::<PlayerController>().filter_map(|(_, it)| {
            Some((it.pawn?.guid(), server.get(it.player_state?)?.name.clone()))
        });
        Some(Self {
            seconds: playhead.time.as_secs_f64(),
            duration: playhead.duration.as_secs_f64(),
            speed: playhead.speed,
            paused: playhead.is_paused,
            broadcast: playhead.is_broadcast,
            marks: server.marks().len(),
            cast: cast.take(DASHBOARD_ROWS).collect(),
        })
    }
}

/// How many marks the page has.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct MarksQuery {
    from: usize,
}

#[derive(Serialize)]
pub(super) struct MarkRow {
    seconds: f64,
    name: String,
}

pub(super) fn marks(server: &Server, query: MarksQuery) -> Vec<MarkRow> {
    let marks = server.marks().iter().skip(query.from).take(DASHBOARD_ROWS);
    marks.map(|it| MarkRow { seconds: it.time.as_secs_f64(), name: it.name.clone() }).collect()
}
