//! Spreading connections over threads. Marking changes and filling packets only read the actors, so
//! each thread takes a run of connections, and the bytes are the same as with one.

use std::time::Duration;

use rayon::prelude::*;

use super::announce::{Changed, Missed, announce};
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
    missed: Vec<Missed>,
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

    fn run_length(&self, viewers: &[Option<Viewer>]) -> usize {
        viewers.len().div_ceil(self.0.len()).max(1)
    }

    pub fn announce(
        &mut self,
        store: &Store,
        changes: &[Changed],
        viewers: &mut [Option<Viewer>],
        missed: &mut Vec<Missed>,
    ) {
        if !self.are_used() || changes.is_empty() {
            return announce(store, changes, 0, viewers, missed);
        }
        let length = self.run_length(viewers);
        let runs = viewers.par_chunks_mut(length).zip(&mut self.0).enumerate();
        runs.for_each(|(run, (viewers, worker))| {
            announce(store, changes, run * length, viewers, &mut worker.missed)
        });
        self.0.iter_mut().for_each(|worker| missed.append(&mut worker.missed));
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
        let (length, keep_unsealed) = (self.run_length(viewers), port.outbox.keep_unsealed);
        let runs =
            viewers.par_chunks_mut(length).zip(connections.par_chunks_mut(length)).zip(&mut self.0);
        runs.for_each(|((viewers, connections), Worker { encoder, port, .. })| {
            encoder.begin_frame(store);
            port.outbox.keep_unsealed = keep_unsealed;
            for pair in viewers.iter_mut().zip(connections) {
                if let (Some(viewer), Some(connection)) = pair {
                    send_state(store, (frame, now), viewer, connection, encoder, port);
                }
            }
        });
        self.0.iter_mut().for_each(|worker| port.outbox.take_from(&mut worker.port.outbox));
    }
}
