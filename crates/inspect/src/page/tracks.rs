//! The rows of each channel's sequence diagram, and the marks in its lane.

use bunchwire::internals::wire::Side;
use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};

use crate::event::clip;
use crate::{Event, EventKind, Life, SentAt};

/// Routine rows of all tracks together. Beyond them, the longest tracks are merged into runs.
const ROUTINE_ROWS: usize = 120_000;
/// No track is made to have fewer.
const FEWEST_ROUTINE_ROWS: usize = 8;
/// Rows of any kind. Further ones are counted and left out.
const ROWS: usize = 600_000;
const MARKS: usize = 1_000_000;
const TEXT_CHARS: usize = 240;
const FIRST_GRAIN_SECONDS: f64 = 0.125;
const LAST_GRAIN_SECONDS: f64 = 86_400.0;
/// How far back a row looks for its run, and a loss for its row.
const RUN_REACH: usize = 8;
const LOSS_REACH: usize = 1024;

/// One event, or a run of those of one kind and direction, which the first describes.
struct Row {
    time: f64,
    end: f64,
    kind: EventKind,
    from: Side,
    packet: Option<u16>,
    count: u64,
    bits: u64,
    lost: u64,
    text: String,
}

impl Row {
    fn is_routine(&self) -> bool {
        use EventKind::{Call, Message, Resent, Update};
        matches!(self.kind, Update | Call | Message | Resent)
    }
}

/// As `data.js` reads it.
impl Serialize for Row {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { time, end, kind, from, packet, count, bits, lost, ref text } = *self;
        let (is_up, kind) = (u8::from(from == Side::Client), kind.name());
        if count == 1 {
            (time, kind, is_up, packet, bits, lost, text).serialize(serializer)
        } else {
            (time, kind, is_up, packet, bits, lost, text, count, end).serialize(serializer)
        }
    }
}

/// What happened on one life of a channel, or on a connection outside its channels.
#[derive(Default)]
pub(super) struct Track {
    rows: Vec<Row>,
    /// In milliseconds: when lost packets were sent to the client, and to the server, and when bunches were resent.
    marks: [Vec<u64>; 3],
    /// Each way, the lost packets that the capture lacks: between which milliseconds, and how many.
    gaps: [Vec<([u64; 2], u64)>; 2],
    routine_rows: usize,
    /// Routine events in one such span of time share a row.
    grain: Option<f64>,
}

impl Serialize for Track {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.gaps.iter().all(Vec::is_empty) {
            (&self.rows, &self.marks).serialize(serializer)
        } else {
            (&self.rows, &self.marks, &self.gaps).serialize(serializer)
        }
    }
}

impl Track {
    /// Adds a row to a run if it can, and otherwise gives it back.
    fn absorb(&mut self, row: Row) -> Option<Row> {
        let Some(grain) = self.grain.filter(|_| row.is_routine()) else { return Some(row) };
        let span = |row: &Row| (row.kind, row.from, (row.time / grain) as u64);
        let mut recent =
            self.rows.iter_mut().rev().take(RUN_REACH).take_while(|it| it.is_routine());
        let Some(run) = recent.find(|run| span(run) == span(&row)) else { return Some(row) };
        run.end = run.end.max(row.end);
        run.count += row.count;
        run.bits += row.bits;
        run.lost += row.lost;
        None
    }

    fn push(&mut self, row: Row) {
        self.routine_rows += usize::from(row.is_routine());
        self.rows.push(row);
    }

    /// Widens the runs until there are at most `most`, and returns how many rows that saved.
    fn coarsen(&mut self, most: usize) -> usize {
        let before = self.rows.len();
        while self.routine_rows > most && self.grain.is_none_or(|it| it < LAST_GRAIN_SECONDS) {
            self.grain = Some(self.grain.map_or(FIRST_GRAIN_SECONDS, |grain| 2.0 * grain));
            self.routine_rows = 0;
            for row in std::mem::take(&mut self.rows) {
                self.absorb(row).into_iter().for_each(|row| self.push(row));
            }
        }
        before - self.rows.len()
    }

    /// Notes a loss or a resend where it happened, and says whether that took a further mark.
    fn mark(&mut self, event: &Event<'_>) -> bool {
        let (way, ms) =
            (usize::from(event.from == Side::Client), |it: f64| (it * 1000.0).round() as u64);
        match event.sent {
            None => self.marks[2].push(ms(event.time)),
            Some(SentAt::Exactly(time)) => self.marks[way].push(ms(time)),
            Some(SentAt::Between(after, before)) => {
                let span = [after, before].map(ms);
                if let Some((_, count)) = self.gaps[way].last_mut().filter(|gap| gap.0 == span) {
                    *count += 1;
                    return false;
                }
                self.gaps[way].push((span, 1));
            }
        }
        true
    }

    /// Marks the rows that a lost packet carried.
    fn lose(&mut self, event: &Event<'_>, sent: f64) {
        let mut run = None;
        for row in self.rows.iter_mut().rev().take(LOSS_REACH).filter(|row| row.from == event.from)
        {
            let is_ack = matches!(row.kind, EventKind::Acknowledged | EventKind::Pooled);
            if row.count == 1 && row.packet == event.packet && row.time >= sent && !is_ack {
                row.lost = 1;
            } else if row.count > row.lost.max(1) && (row.time..=row.end).contains(&sent) {
                run = run.or(Some(row));
            } else if row.end + 2.0 * self.grain.unwrap_or(0.0) < sent {
                break;
            }
        }
        run.into_iter().for_each(|run| run.lost += 1);
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner {
    Connection(usize),
    Life(usize),
}

pub(super) struct Tracks {
    tracks: FxHashMap<Owner, Track>,
    /// The routine rows that one track may have.
    allowance: usize,
    rows: usize,
    routine_rows: usize,
    marks: usize,
    omitted: u64,
}

impl Default for Tracks {
    fn default() -> Self {
        let tracks = FxHashMap::default();
        Self { tracks, allowance: ROUTINE_ROWS, rows: 0, routine_rows: 0, marks: 0, omitted: 0 }
    }
}

impl Tracks {
    pub fn of_life(&self, life: &Life) -> Option<&Track> {
        self.tracks.get(&Owner::Life(life.id))
    }

    pub fn of_connection(&self, number: usize) -> Option<&Track> {
        self.tracks.get(&Owner::Connection(number))
    }

    /// The rows and marks that found no room.
    pub fn omitted(&self) -> u64 {
        self.omitted
    }

    pub fn add(&mut self, event: &Event<'_>) {
        let owner = event.life.map_or(Owner::Connection(event.connection), |it| Owner::Life(it.id));
        let track = self.tracks.entry(owner).or_default();
        match event.kind {
            EventKind::Lost | EventKind::Resent if self.marks == MARKS => self.omitted += 1,
            EventKind::Lost | EventKind::Resent => self.marks += usize::from(track.mark(event)),
            _ => {}
        }
        match event.sent {
            Some(SentAt::Exactly(sent)) => return track.lose(event, sent),
            Some(SentAt::Between(..)) => return,
            None => {}
        }

        let Event { time, kind, from, packet, .. } = *event;
        let (bits, text) = (event.bits as u64, String::new());
        let row = Row { time, end: time, kind, from, packet, count: 1, bits, lost: 0, text };
        let Some(row) = track.absorb(row) else { return };
        if self.rows == ROWS {
            self.omitted += 1;
            return;
        }
        self.rows += 1;
        self.routine_rows += usize::from(row.is_routine());
        track.push(Row { text: clip(event.detail().to_string(), TEXT_CHARS), ..row });
        let mut saved = track.coarsen(self.allowance);
        while self.routine_rows - saved > ROUTINE_ROWS && self.allowance > FEWEST_ROUTINE_ROWS {
            self.allowance = FEWEST_ROUTINE_ROWS.max(self.allowance * 3 / 4);
            saved += self.tracks.values_mut().map(|it| it.coarsen(self.allowance)).sum::<usize>();
        }
        self.rows -= saved;
        self.routine_rows -= saved;
    }
}
