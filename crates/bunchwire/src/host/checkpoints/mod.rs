//! Keeping a server's match in a file. The tick only passes on its deltas, and a thread does the rest.

mod file;
mod log;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, SyncSender, TrySendError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

pub(super) use self::log::private;

use self::file::CheckpointFile;
use self::writer::{Report, Writer};
use super::HostError;
use super::advice::about_file;
use crate::{CheckpointError, Delta, Server, ServerEvent};

/// Deltas on their way to the thread. Any more wait in the server, which has a limit for them.
const QUEUED_DELTAS: usize = 64;

/// A server's file, and the thread that writes it.
pub struct Checkpoints {
    path: PathBuf,
    /// `None` only to end the thread.
    deltas: Option<SyncSender<Delta>>,
    /// One that found the queue full.
    held: Option<Delta>,
    reports: Receiver<Report>,
    thread: Option<JoinHandle<()>>,
    has_begun: bool,
}

impl Checkpoints {
    /// Takes the file, waiting up to `patience` for another server to let go, and restores any match in it.
    pub fn open(server: &mut Server, path: &Path, patience: Duration) -> Result<Self, HostError> {
        let refuse = |cause| HostError::Restore { path: path.into(), cause };
        // Refused even with nothing to restore, or the mistake would show only after a crash.
        if !server.is_unused() {
            return Err(refuse(CheckpointError::NotEmpty));
        }
        let (file, checkpoint) = CheckpointFile::open(path, patience)?;
        server.set_wall_clock(server.now(), std::time::SystemTime::now());
        checkpoint.iter().try_for_each(|it| server.restore(it)).map_err(refuse)?;

        let ((deltas, inbox), (outbox, reports)) =
            (mpsc::sync_channel(QUEUED_DELTAS), mpsc::channel());
        let thread = thread::Builder::new().name("checkpoint".into()).spawn(move || {
            drop(checkpoint);
            Writer::new(file, outbox).run(&inbox);
        });
        let thread = thread.map_err(|cause| HostError::Checkpoint { path: path.into(), cause })?;
        let (deltas, thread) = (Some(deltas), Some(thread));
        Ok(Self { path: path.into(), deltas, held: None, reports, thread, has_begun: false })
    }

    /// Saving begins with a whole frame, so that no saved tick lacks what the game adds.
    pub fn begin_frame(&mut self, server: &mut Server) {
        if !std::mem::replace(&mut self.has_begun, true) {
            server.track_changes();
        }
        self.reports.try_iter().for_each(|report| self.warn(server, &report));
    }

    /// Passes on the flush's delta.
    pub fn end_frame(&mut self, server: &mut Server) {
        let Some(deltas) = &self.deltas else { return };
        while let Some(delta) = self.held.take().or_else(|| server.take_delta()) {
            let is_handover = delta.is_handover();
            if server.has_made_last_delta() {
                _ = deltas.send(delta);
            } else if let Err(TrySendError::Full(delta)) = deltas.try_send(delta) {
                self.held = Some(delta);
                break;
            }
            if is_handover {
                self.await_handover(server);
            }
        }
    }

    /// Clients are sent on only once the next server can have the match.
    fn await_handover(&self, server: &mut Server) {
        for report in &self.reports {
            match report {
                Report::HandedOver => return,
                Report::NotHandedOver(_) => {
                    self.warn(server, &report);
                    break;
                }
                _ => self.warn(server, &report),
            }
        }
        server.cancel_handover();
    }

    fn warn(&self, server: &mut Server, report: &Report) {
        let path = self.path.display();
        server.raise(ServerEvent::Warning(match report {
            Report::Failing(cause) => {
                format!(
                    "cannot write the checkpoint {path}, and will keep trying: {}",
                    about_file(cause)
                )
            }
            Report::Recovered => format!("the checkpoint {path} is up to date again"),
            Report::NotHandedOver(cause) => {
                format!(
                    "the handover is off, and the match goes on here: cannot write {path}: {}",
                    about_file(cause)
                )
            }
            Report::HandedOver => return,
        }));
    }
}

/// Waits until all that the thread was given is written.
impl Drop for Checkpoints {
    fn drop(&mut self) {
        self.deltas.take().zip(self.held.take()).into_iter().for_each(|(to, it)| _ = to.send(it));
        self.thread.take().into_iter().for_each(|thread| _ = thread.join());
    }
}
