//! Numbers for things that live on a connection, and end with it without an event.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use bunchwire::ConnectionId;

use crate::endpoint::End;

/// Fewer than this are not worth a sweep.
const SPARE: usize = 64;

/// No number is 0, or given out twice.
pub struct Numbered<T> {
    things: HashMap<u64, (T, ConnectionId)>,
    numbers: HashMap<T, u64>,
    ended: Vec<u64>,
    last: u64,
    after_sweep: usize,
}

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        Self {
            things: HashMap::new(),
            numbers: HashMap::new(),
            ended: Vec::new(),
            last: 0,
            after_sweep: 0,
        }
    }
}

impl<T: Copy + Eq + Hash> Numbered<T> {
    /// The number that it has, or else a new one.
    pub fn number(&mut self, thing: T, connection: ConnectionId) -> u64 {
        *self.numbers.entry(thing).or_insert_with(|| {
            self.last += 1;
            self.things.insert(self.last, (thing, connection));
            self.last
        })
    }

    pub fn get(&self, number: u64) -> Option<T> {
        self.things.get(&number).map(|&(thing, _)| thing)
    }

    /// It keeps its number until the next sweep, for the events about it that are still queued.
    pub fn end(&mut self, number: u64) {
        self.ended.extend(self.get(number).map(|_| number));
    }

    /// Forgets those that have ended and, whenever there are twice as many as the last time, those whose
    /// connection is gone.
    pub fn sweep(&mut self, end: &End<'_>) {
        for (thing, _) in self.ended.drain(..).filter_map(|number| self.things.remove(&number)) {
            self.numbers.remove(&thing);
        }
        if self.things.len() < 2 * self.after_sweep + SPARE {
            return;
        }
        let open: BTreeSet<_> = match end {
            End::Server(server) => server.connections().map(|it| it.id).collect(),
            End::Client(client) => client.connection().iter().map(|it| it.id).collect(),
        };
        self.things.retain(|_, (_, connection)| open.contains(connection));
        self.numbers.retain(|_, number| self.things.contains_key(number));
        self.after_sweep = self.things.len();
    }
}
