//! Making a delta of each flush.

use std::collections::{BTreeMap, VecDeque};

use super::seats::SeatMark;
use crate::checkpoint::{Delta, Moment, Status, Subject};
use crate::limits;
use crate::world::{GameValues, PlayerId, World, WorldWriter};

pub(in crate::session::server) struct Tracker {
    writer: WorldWriter,
    /// That of the next flush.
    open: Delta,
    closed: VecDeque<Delta>,
    /// Each seat as it was last written.
    seats: BTreeMap<PlayerId, SeatMark>,
    status: Status,
}

impl Tracker {
    /// Its first delta has the whole match.
    pub fn new() -> Self {
        Self {
            writer: WorldWriter::default(),
            open: Delta::whole(),
            closed: VecDeque::new(),
            seats: BTreeMap::new(),
            status: Status::Running,
        }
    }

    /// Whether it has yet to make its last delta.
    pub fn is_running(&self) -> bool {
        self.status == Status::Running
    }

    /// Takes back the last delta's end of the match.
    pub fn resume(&mut self) {
        self.status = Status::Running;
    }

    pub fn is_full(&self) -> bool {
        self.closed.len() >= limits::CHECKPOINT_BACKLOG
    }

    pub fn open_delta(&mut self) -> &mut Delta {
        &mut self.open
    }

    pub fn before_commit(&mut self, world: &World) {
        self.writer.before_commit(world);
    }

    pub fn write_world(&mut self, world: &World, values: &mut GameValues) {
        if self.open.is_whole() {
            self.writer.write_all(world, &mut self.open);
            values.write_all(world, &mut self.open);
        } else {
            self.writer.write_tick(world, &mut self.open);
        }
        let gone = self.seats.extract_if(.., |&id, _| world.players().get(id).is_none());
        gone.for_each(|(id, _)| self.open.remove(Subject::Player(id.number())));
    }

    /// Notes how a seat is now, and says whether that has to be written.
    pub(super) fn is_news(&mut self, id: PlayerId, mark: &SeatMark) -> bool {
        let is_news = self.seats.get(&id) != Some(mark);
        if is_news {
            self.seats.insert(id, mark.clone());
        }
        is_news
    }

    pub fn close_tick(&mut self, moment: Moment) {
        self.open.set_moment(moment);
        self.status = moment.status;
        let next = self.open.next();
        self.closed.push_back(std::mem::replace(&mut self.open, next));
    }

    pub fn take_delta(&mut self) -> Option<Delta> {
        self.closed.pop_front()
    }
}
