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
        let others = self.others.iter_mut().map(|(workspace, port)| (workspace, port));
        let workers = [(&mut self.own, &mut *port)].into_iter().chain(others);
        spread(pairs.chunks_mut(length).zip(workers), |(run, (workspace, port))| {
            port.outbox.keep_unsealed = keep_unsealed;
            workspace.flush(frame, run.iter_mut().map(|(a, b)| (&mut **a, &mut **b)), port);
        });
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

/// Does the first job on this thread, which is awake and has the actors in its cache, and the others on rayon's.
#[cfg(feature = "threads")]
fn spread<T: Send>(mut jobs: impl Iterator<Item = T>, work: impl Fn(T) + Sync) {
    let (own, work) = (jobs.next(), &work);
    rayon::in_place_scope(|scope| {
        jobs.for_each(|job| scope.spawn(move |_| work(job)));
        own.into_iter().for_each(work);
    });
}

#[cfg(not(feature = "threads"))]
fn spread<T>(jobs: impl Iterator<Item = T>, work: impl Fn(T)) {
    jobs.for_each(work);
}
