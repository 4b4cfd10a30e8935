//! Spreading viewers over threads. A viewer's flush changes only that viewer and its connection, so
//! each thread takes a run of them, and the bytes are the same as with one.

use super::changes::Demand;
use super::encoder::Encoder;
use super::{Frame, Trouble, Viewer, ViewerId};
use crate::channel::{Connection, Port};
use crate::world::Slot;

/// What one thread's viewers share: its buffers, and what they leave for the end of the flush.
#[derive(Default)]
pub(super) struct Workspace {
    pub encoder: Encoder,
    pub unsubscribed: Vec<(Slot, ViewerId)>,
    pub troubles: Vec<Trouble>,
}

pub(super) struct Workers {
    /// That of the caller's thread. With no others, rayon is never touched.
    own: Workspace,
    others: Vec<(Workspace, Port)>,
}

impl Workers {
    pub fn new(threads: u32) -> Self {
        Self {
            own: Workspace::default(),
            others: (1..threads).map(|_| Default::default()).collect(),
        }
    }

    /// Does `own` work, and `other` work on so many `actors`: on another thread, if that is worth waking.
    pub fn beside(&self, actors: usize, other: impl FnOnce() + Send, own: impl FnOnce()) {
        const FEWEST_ACTORS: usize = 200;
        if self.others.is_empty() || actors < FEWEST_ACTORS {
            other();
            return own();
        }
        spread([other].into_iter(), own);
    }

    pub fn flush<'a, 'b>(
        &mut self,
        frame: Frame<'_>,
        pairs: impl Iterator<Item = (&'a mut Viewer, &'b mut Connection)>,
        port: &mut Port,
    ) {
        if self.others.is_empty() {
            return self.own.flush(frame, pairs, port);
        }
        let mut pairs = Vec::from_iter(pairs);
        let length = pairs.len().div_ceil(self.others.len() + 1).max(1);
        let keep_unsealed = port.outbox.keep_unsealed;
        let mut runs =
            pairs.chunks_mut(length).map(|run| run.iter_mut().map(|(a, b)| (&mut **a, &mut **b)));
        let own = runs.next();
        let others = runs.zip(&mut self.others).map(|(run, (workspace, port))| {
            port.outbox.keep_unsealed = keep_unsealed;
            move || workspace.flush(frame, run, port)
        });
        spread(others, || self.own.flush(frame, own.into_iter().flatten(), port));
        self.others.iter_mut().for_each(|(_, other)| port.outbox.take_from(&mut other.outbox));
    }

    fn all(&mut self) -> impl Iterator<Item = &mut Workspace> {
        [&mut self.own].into_iter().chain(self.others.iter_mut().map(|(workspace, _)| workspace))
    }

    pub fn take_demand(&mut self, demand: &mut Demand) {
        self.all().for_each(|workspace| demand.take_from(&mut workspace.encoder.demand));
    }

    pub fn drain_troubles(&mut self) -> impl Iterator<Item = Trouble> {
        self.all().flat_map(|workspace| workspace.troubles.drain(..))
    }

    pub fn drain_unsubscribed(&mut self) -> impl Iterator<Item = (Slot, ViewerId)> {
        self.all().flat_map(|workspace| workspace.unsubscribed.drain(..))
    }

    pub fn bits_of_class(&self, class: usize) -> u64 {
        let all = self.others.iter().map(|(workspace, _)| workspace).chain([&self.own]);
        all.filter_map(|workspace| workspace.encoder.bits_by_class.get(class)).sum()
    }
}

impl Workspace {
    fn flush<'a, 'b>(
        &mut self,
        frame: Frame<'_>,
        pairs: impl Iterator<Item = (&'a mut Viewer, &'b mut Connection)>,
        port: &mut Port,
    ) {
        self.encoder.begin_frame(frame.store);
        for (viewer, connection) in pairs {
            if let Err(fault) = viewer.flush(&frame, self, connection, port) {
                self.troubles.push(Trouble::Fault(viewer.id(), fault));
            }
        }
    }
}

/// Does `own` on this thread, which is awake and has the actors in its cache, and the `others` on rayon's.
#[cfg(feature = "threads")]
fn spread(others: impl Iterator<Item = impl FnOnce() + Send>, own: impl FnOnce()) {
    rayon::in_place_scope(|scope| {
        others.for_each(|job| scope.spawn(move |_| job()));
        own();
    });
}

#[cfg(not(feature = "threads"))]
fn spread(others: impl Iterator<Item = impl FnOnce()>, own: impl FnOnce()) {
    own();
    others.for_each(|job| job());
}
