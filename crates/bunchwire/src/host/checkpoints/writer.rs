//! The thread that gathers deltas into blocks, and has them written.

use std::io;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use super::file::CheckpointFile;
use crate::{Checkpoint, Delta};

/// A value that changes in each of these ticks is written once. A kill loses this, a tick and one write.
const BATCH_TIME: Duration = Duration::from_millis(100);
/// Each attempt after a failure writes the whole match.
const RETRY_TIME: Duration = Duration::from_secs(1);
/// A disk that is nearly full fails now and then, and that is one trouble.
const RECOVERY_TIME: Duration = Duration::from_secs(3);

pub(super) enum Report {
    Failing(io::Error),
    Recovered,
    /// The last tick is on the disk, and the file is free.
    HandedOver,
    NotHandedOver(io::Error),
}

pub(super) struct Writer {
    file: CheckpointFile,
    checkpoint: Checkpoint,
    reports: Sender<Report>,
    /// The last failure, until it is reported as mended.
    failed_at: Option<Instant>,
}

impl Writer {
    pub fn new(file: CheckpointFile, reports: Sender<Report>) -> Self {
        Self { file, checkpoint: Checkpoint::default(), reports, failed_at: None }
    }

    pub fn run(mut self, deltas: &Receiver<Delta>) {
        let mut due = Instant::now();
        while let Some(batch) = gather(deltas, due) {
            due = Instant::now() + BATCH_TIME;
            let block = self.checkpoint.apply(&batch);
            if self.checkpoint.has_ended() {
                return self.file.remove(&block);
            }
            if !batch.last().is_some_and(Delta::is_handover) {
                self.write(&block);
            } else if let Err(error) = self.file.finish(&block, &self.checkpoint) {
                _ = self.reports.send(Report::NotHandedOver(error));
            } else {
                drop(self.file);
                _ = self.reports.send(Report::HandedOver);
                return;
            }
        }
    }

    fn write(&mut self, block: &[u8]) {
        let has_waited = |time| self.failed_at.is_none_or(|at| at.elapsed() >= time);
        if self.file.is_behind() && !has_waited(RETRY_TIME) {
            return;
        }
        let report = match self.file.write(block, &self.checkpoint) {
            Ok(()) if has_waited(RECOVERY_TIME) => self.failed_at.take().map(|_| Report::Recovered),
            Ok(()) => None,
            Err(error) => {
                self.failed_at.replace(Instant::now()).is_none().then_some(Report::Failing(error))
            }
        };
        report.into_iter().for_each(|report| _ = self.reports.send(report));
    }
}

/// At least one delta, and all that come until `due`, or up to a last one. `None` once the host is gone.
fn gather(deltas: &Receiver<Delta>, due: Instant) -> Option<Vec<Delta>> {
    let mut batch = vec![deltas.recv().ok()?];
    while !batch.last().is_some_and(Delta::is_last)
        && let Ok(delta) = deltas.recv_timeout(due.saturating_duration_since(Instant::now()))
    {
        batch.push(delta);
    }
    Some(batch)
}
