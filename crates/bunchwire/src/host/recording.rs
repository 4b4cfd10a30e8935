//! Replays in files. The tick only passes on its frames, and a thread does the rest.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::HostError;
use super::advice::about_file;
use super::checkpoints::private;
use crate::limits::REPLAY_BACKLOG;
use crate::log::clean;
use crate::recording::{Frame, Replay, ReplayError, ReplayWriter};
use crate::session::{Offer, SERVER_LOG, Sink};
use crate::wording::escape;
use crate::{Server, ServerEvent};

/// The frames of this long make one block. A kill loses this, a tick and one write.
const BATCH_TIME: Duration = Duration::from_millis(150);

impl Server {
    /// Records the match in a file from the next flush on, in place of any other recording. It ends with
    /// [`stop_recording`](Self::stop_recording), or with the server.
    ///
    /// The file has every player's secrets, so only the user can read it. An earlier replay of that name is
    /// kept, as `NAME.1` or the next free number. Any other file is refused.
    ///
    /// A thread appends to the file every 150 ms. After a restore or a handover, the next server records a file of
    /// its own.
    pub fn record(&mut self, path: impl AsRef<Path>) -> Result<(), HostError> {
        let path = path.as_ref();
        let fail = |cause| HostError::Record { path: path.into(), cause };
        let writer = self.replay_writer().map_err(|error| fail(io::Error::other(error)))?;
        let moved = make_room(path).map_err(fail)?;
        let file = private().create_new(true).open(path).map_err(fail)?;
        let sink = FileSink::start(path, file, writer).map_err(fail)?;
        self.record_to(Box::new(sink));
        tracing::info!(target: SERVER_LOG, file = clean(&path.to_string_lossy()), "recording");
        if let Some(moved) = moved {
            let text = format!("the earlier replay {} is now {}", path.display(), moved.display());
            self.raise(ServerEvent::Warning(escape(&text)));
        }
        Ok(())
    }
}

impl Replay {
    /// Opens a file. It needs the feature `host`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, HostError> {
        let path = path.as_ref();
        let file = regular_file(path).and_then(|()| File::open(path));
        let replay = file.map_err(ReplayError::unreadable).and_then(Self::from_reader);
        replay.map_err(|cause| HostError::Replay { path: path.into(), cause })
    }
}

/// Opening a pipe could wait for ever.
fn regular_file(path: &Path) -> io::Result<()> {
    match fs::metadata(path)? {
        found if found.is_file() => Ok(()),
        found if found.is_dir() => Err(ErrorKind::IsADirectory.into()),
        _ => Err(io::Error::other("it is not a regular file")),
    }
}

/// Frees a name, and returns where the replay that had it has gone.
fn make_room(path: &Path) -> io::Result<Option<PathBuf>> {
    match regular_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        found => found?,
    }
    if fs::metadata(path)?.len() == 0 {
        return fs::remove_file(path).map(|()| None);
    }
    if !Replay::starts_like_one(File::open(path)?) {
        return Err(io::Error::other("another kind of file has that name, so choose another"));
    }
    let mut names = (1u64..).map(|number| path.with_added_extension(number.to_string()));
    let free = names.find(|name| name.symlink_metadata().is_err()).expect("numbers do not run out");
    fs::rename(path, &free).map(|()| Some(free))
}

struct FileSink {
    path: PathBuf,
    /// `None` only to end the thread.
    frames: Option<Sender<Arc<Frame>>>,
    /// How many of those it has yet to take.
    backlog: Arc<AtomicUsize>,
    thread: Option<JoinHandle<io::Result<()>>>,
}

impl FileSink {
    fn start(path: &Path, mut file: File, mut writer: ReplayWriter) -> io::Result<Self> {
        // From here on the file is known for a replay, and is not taken for an empty one.
        file.write_all(&writer.take().map_err(io::Error::other)?)?;
        let ((frames, inbox), backlog) = (mpsc::channel(), Arc::new(AtomicUsize::new(0)));
        let scribe = Scribe { file, writer, backlog: backlog.clone() };
        let thread =
            thread::Builder::new().name("recording".into()).spawn(move || scribe.run(&inbox))?;
        Ok(Self { path: path.into(), frames: Some(frames), backlog, thread: Some(thread) })
    }
}

impl Sink for FileSink {
    fn offer(&mut self) -> Result<Offer, String> {
        if self.thread.as_ref().is_some_and(JoinHandle::is_finished) {
            self.finish()?;
        }
        let is_full = self.backlog.load(Ordering::Relaxed) >= REPLAY_BACKLOG;
        Ok(if is_full { Offer::Full } else { Offer::Welcome })
    }

    /// A thread that has failed is found by the next offer.
    fn push(&mut self, frame: Arc<Frame>) -> Result<(), String> {
        self.backlog.fetch_add(1, Ordering::Relaxed);
        self.frames.iter().for_each(|frames| _ = frames.send(frame.clone()));
        Ok(())
    }

    fn take(&mut self) -> Result<Vec<u8>, String> {
        Ok(Vec::new())
    }

    fn finish(&mut self) -> Result<Vec<u8>, String> {
        self.frames = None;
        let outcome = self.thread.take().map(|it| it.join().expect("recording does not panic"));
        let fail = |cause| {
            escape(&format!("cannot write {}: {}", self.path.display(), about_file(&cause)))
        };
        outcome.transpose().map(|_| Vec::new()).map_err(fail)
    }
}

/// The thread's part.
struct Scribe {
    file: File,
    writer: ReplayWriter,
    backlog: Arc<AtomicUsize>,
}

impl Scribe {
    fn run(mut self, frames: &Receiver<Arc<Frame>>) -> io::Result<()> {
        // The first tick is written at once, so that the file can be followed from the start.
        let (mut due, mut written) = (Instant::now(), None);
        while let Ok(frame) = frames.recv() {
            self.take(&frame)?;
            // The match's clock counts too, so a server that runs faster than time makes the same blocks.
            let (start, mut time) = (written.unwrap_or(frame.stamp.time), frame.stamp.time);
            while time.abs_diff(start) < BATCH_TIME
                && let Some(wait) = due.checked_duration_since(Instant::now())
            {
                match frames.recv_timeout(wait) {
                    Ok(frame) => self.take(&frame).map(|()| time = frame.stamp.time)?,
                    Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => break,
                }
            }
            (due, written) = (Instant::now() + BATCH_TIME, Some(time));
            self.file.write_all(&self.writer.take().map_err(io::Error::other)?)?;
        }
        self.file.write_all(&self.writer.finish().map_err(io::Error::other)?)
    }

    fn take(&mut self, frame: &Frame) -> io::Result<()> {
        self.backlog.fetch_sub(1, Ordering::Relaxed);
        self.writer.push(frame).map_err(io::Error::other)
    }
}
