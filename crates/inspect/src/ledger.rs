//! Where every layer writes down what it finds: the report in the making, and the memory that it takes.

use bunchwire::EndReason;
use bunchwire::internals::wire::Side;

use crate::event::{clip, side_name};
use crate::payload::Part;
use crate::{
    Connection, Detail, Ending, Event, EventKind, Life, Line, Options, Problem, Report, SentAt,
    Subject, Watcher,
};

/// Lines of a connection's story. The events have the rest.
const STORY_LINES: usize = 48;
const STORY_CHARS: usize = 400;
/// Characters kept of a name that a peer chose.
const NAME_CHARS: usize = 200;

/// Where in the capture's connections something happens.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    /// An index into the report's connections.
    pub connection: usize,
    /// An index into the report's channels.
    pub life: Option<usize>,
    pub from: Side,
    pub packet: Option<u16>,
    /// When a lost packet was sent.
    pub sent: Option<SentAt>,
}

impl Place {
    pub fn on(self, life: usize) -> Self {
        Self { life: Some(life), ..self }
    }
}

pub(crate) struct Ledger<'a> {
    pub report: Report,
    /// The time and frame of the datagram in hand.
    pub time: f64,
    pub frame: u64,
    options: &'a Options,
    watcher: &'a mut dyn Watcher,
    memory: usize,
}

impl<'a> Ledger<'a> {
    pub fn new(options: &'a Options, watcher: &'a mut dyn Watcher) -> Self {
        Self { report: Report::default(), time: 0.0, frame: 0, options, watcher, memory: 0 }
    }

    /// Accounts for something that is kept. All that a capture can make us keep goes through here.
    pub fn charge(&mut self, bytes: usize) {
        self.memory += bytes;
    }

    /// Accounts for something whose size has changed.
    pub fn recharge(&mut self, before: usize, after: usize) {
        self.memory = (self.memory + after).saturating_sub(before);
    }

    /// A list that has just doubled takes twice what it holds.
    pub fn is_full(&self) -> bool {
        2 * self.memory > self.options.memory
    }

    /// Keeps a name that a peer chose.
    pub fn keep(&mut self, name: &str) -> String {
        let name = clip(name.into(), NAME_CHARS);
        self.charge(name.len());
        name
    }

    pub fn problem(&mut self, subject: Subject, cause: &'static str, detail: &'static str) {
        let problems = &mut self.report.problems;
        match problems.iter_mut().find(|known| (known.subject, known.cause) == (subject, cause)) {
            Some(known) => known.count += 1,
            None => {
                problems.push(Problem { subject, cause, detail, count: 1, first_frame: self.frame })
            }
        }
    }

    pub fn connection(&mut self, place: Place) -> &mut Connection {
        &mut self.report.connections[place.connection]
    }

    /// Notes why a connection ended, unless that is known.
    pub fn end(&mut self, place: Place, reason: EndReason, detail: &str) {
        if self.connection(place).ending.is_none() {
            let detail = self.keep(detail);
            self.connection(place).ending = Some(Ending { reason: reason.name(), detail });
        }
    }

    pub fn life(&mut self, id: usize) -> &mut Life {
        &mut self.report.channels[id]
    }

    pub fn begin_life(&mut self, place: Place, channel: u32) -> usize {
        let (id, connection) = (self.report.channels.len(), place.connection + 1);
        let (first_seen, last_seen) = (self.time, self.time);
        let life = Life { id, connection, channel, first_seen, last_seen, ..Life::default() };
        self.report.channels.push(life);
        // The summary and the page have a row for it too.
        self.charge(2 * size_of::<Life>());
        id
    }

    /// Counts a datagram for a connection.
    pub fn count_datagram(&mut self, place: Place, bytes: usize) {
        let connection = &mut self.report.connections[place.connection];
        connection.last_seen = connection.last_seen.max(self.time);
        connection.traffic[place.from].datagrams += 1;
        connection.traffic[place.from].bytes += bytes as u64;
        if self.options.filter.time.contains(&self.time) {
            self.watcher.on_datagram(self.time, connection.number, place.from, bytes);
        }
    }

    /// Attributes bits of an actor's payload.
    pub fn spend(&mut self, place: Place, part: Part, bits: usize) {
        self.report.bits.actors += bits as u64;
        let Some(id) = place.life.filter(|_| self.options.filter.time.contains(&self.time)) else {
            return;
        };
        let parts = &mut self.report.channels[id].parts;
        let at = parts.iter().position(|(known, ..)| *known == part).unwrap_or_else(|| {
            parts.push((part, 0, Default::default()));
            self.memory += 4 * size_of_val(&parts[0]);
            parts.len() - 1
        });
        parts[at].1 += 1;
        parts[at].2[place.from] += bits as u64;
    }

    /// Counts an event for its channel, and tells the watcher.
    pub fn tell(
        &mut self,
        place: Place,
        kind: EventKind,
        bits: usize,
        detail: &dyn Fn() -> Detail,
    ) {
        let (filter, time) = (&self.options.filter, self.time);
        let is_in_time = filter.time.contains(&time);
        let life = place.life.map(|id| {
            let life = &mut self.report.channels[id];
            life.last_seen = life.last_seen.max(time);
            if is_in_time {
                life.count(kind, place.from, bits);
            }
            &*life
        });
        let connection = &self.report.connections[place.connection];
        if is_in_time && filter.admits_connection(connection) && filter.admits_life(life) {
            let (Place { from, packet, sent, .. }, connection) = (place, connection.number);
            let frame = self.frame;
            let event =
                Event { time, frame, connection, life, from, packet, sent, kind, bits, detail };
            self.watcher.on_event(&event);
        }
    }

    /// Tells an event that is also part of the connection's story.
    pub fn narrate(&mut self, place: Place, kind: EventKind, bits: usize, detail: &Detail) {
        if self.connection(place).story.len() < STORY_LINES {
            let text = clip(detail.to_string(), STORY_CHARS);
            self.charge(size_of::<Line>() + text.len());
            let line = Line { time: self.time, from: side_name(place.from), text };
            self.connection(place).story.push(line);
        }
        self.tell(place, kind, bits, &|| detail.clone());
    }
}

impl Life {
    fn count(&mut self, kind: EventKind, from: Side, bits: usize) {
        match kind {
            EventKind::Update => self.updates += 1,
            EventKind::Call => self.calls += 1,
            EventKind::Lost => self.lost += 1,
            EventKind::Resent => self.resent += 1,
            _ => {}
        }
        if !matches!(kind, EventKind::Resent | EventKind::Export) {
            self.bits[from] += bits as u64;
        }
    }
}
