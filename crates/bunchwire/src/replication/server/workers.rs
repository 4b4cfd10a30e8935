//! Spreading connections over threads. Filling packets only reads the actors, so each
//! thread takes a run of connections, and the bytes are the same as with one.

use std::time::Duration;

use super::encoder::Encoder;
use super::state::send_state;
use super::store::Store;
use super::viewer::Viewer;
use crate::channel::{Connection, Port};

/// One thread's own buffers.
#[derive(Default)]
struct Worker {
    encoder: Encoder,
    port: Port,
}

/// With no workers, everything happens on the caller's thread and rayon is never touched.
#[derive(Default)]
pub(super) struct Workers(Vec<Worker>);

impl Workers {
    pub fn new(threads: u32) -> Self {
        Self((0..threads).filter(|_| threads > 1).map(|_| Worker::default()).collect())
    }

    pub fn are_used(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn encoders(&self) -> impl Iterator<Item = &Encoder> {
        self.0.iter().map(|worker| &worker.encoder)
    }

    /// Sends the packets of `connections`, which lie at their viewers' numbers.
    pub fn send(
        &mut self,
        store: &Store,
        (frame, now): (u64, Duration),
        viewers: &mut [Option<Viewer>],
        connections: &mut [Option<&mut Connection>],
        port: &mut Port,
    ) {
        let (length, keep_unsealed) =
            (viewers.len().div_ceil(self.0.len()).max(1), port.outbox.keep_unsealed);
        // The first run's datagrams go straight to where they belong.
        std::mem::swap(&mut port.outbox, &mut self.0[0].port.outbox);
        let runs = viewers.chunks_mut(length).zip(connections.chunks_mut(length)).zip(&mut self.0);
        spread(runs, |((viewers, connections), Worker { encoder, port })| {
            encoder.begin_frame(store);
            port.outbox.keep_unsealed = keep_unsealed;
            for pair in viewers.iter_mut().zip(connections) {
                if let (Some(viewer), Some(connection)) = pair {
                    send_state(store, (frame, now), viewer, connection, encoder, port);
                }
            }
        });
        std::mem::swap(&mut port.outbox, &mut self.0[0].port.outbox);
        self.0[1..].iter_mut().for_each(|worker| port.outbox.take_from(&mut worker.port.outbox));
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
