//! A checkpoint's file: holding it against other servers, and keeping it sound and short.
//!
//! At every moment `FILE` has a whole tick. When it has grown, `FILE.new` starts with a keyframe. Both get
//! each block until the new one is on the disk, and only then does that take the name.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::log::{Log, private};
use crate::Checkpoint;
use crate::host::HostError;

/// What a power cut loses, with the time that the disk takes.
const SYNC_INTERVAL: Duration = Duration::from_secs(1);
/// A file is started anew when it has this many times its keyframe,
const GROWTH: u64 = 3;
/// and this much more.
const SLACK_BYTES: u64 = 1 << 20;
const LOCK_INTERVAL: Duration = Duration::from_millis(10);

pub(super) struct CheckpointFile {
    path: PathBuf,
    /// The system lets go of it however the process ends.
    _lock: File,
    log: Option<Log>,
    successor: Option<Log>,
    keyframe_bytes: u64,
    /// A block is missing, so only a keyframe can follow.
    is_behind: bool,
    /// It has a thread of its own, since a slow disk must not hold up the next blocks.
    sync: Option<JoinHandle<io::Result<()>>>,
    next_sync: Instant,
}

impl CheckpointFile {
    /// Takes the file, and reads its match, if it has one that has not ended.
    pub fn open(given: &Path, patience: Duration) -> Result<(Self, Option<Checkpoint>), HostError> {
        let fail = |cause| HostError::Checkpoint { path: given.into(), cause };
        let path = resolve(given).map_err(fail)?;
        let lock = lock(&beside(&path, "lock"), patience).map_err(|error| match error {
            TryLockError::WouldBlock => HostError::CheckpointInUse(given.into()),
            TryLockError::Error(cause) => fail(cause),
        })?;
        let found = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            bytes => Some(Checkpoint::read(&bytes.map_err(fail)?)),
        };
        let found =
            found.transpose().map_err(|cause| HostError::Restore { path: given.into(), cause })?;
        let (checkpoint, len) = found.filter(|(it, _)| !it.has_ended()).unzip();
        let file = Self {
            log: len.map(|len| Log::open(&path, len)).transpose().map_err(fail)?,
            path,
            _lock: lock,
            successor: None,
            keyframe_bytes: 0,
            is_behind: false,
            sync: None,
            next_sync: Instant::now(),
        };
        Ok((file, checkpoint))
    }

    pub fn is_behind(&self) -> bool {
        self.is_behind
    }

    /// Adds the `block` that has brought `checkpoint` to its tick.
    pub fn write(&mut self, block: &[u8], checkpoint: &Checkpoint) -> io::Result<()> {
        let outcome = self.append(block, checkpoint).and_then(|()| self.maintain(checkpoint));
        outcome.inspect_err(|_| self.drop_successor())
    }

    /// The same for the last block, which is on the disk when this returns.
    pub fn finish(&mut self, block: &[u8], checkpoint: &Checkpoint) -> io::Result<()> {
        self.drop_successor();
        self.log.take_if(|_| !self.path.exists());
        self.append(block, checkpoint)?;
        self.log.iter().try_for_each(|log| log.syncer(self.folder())?())
    }

    /// The `block` that ends the match goes first, in case the file cannot be removed.
    pub fn remove(mut self, block: &[u8]) {
        self.drop_successor();
        self.log.take().into_iter().for_each(|mut log| _ = log.append(block));
        _ = fs::remove_file(&self.path);
    }

    fn append(&mut self, block: &[u8], checkpoint: &Checkpoint) -> io::Result<()> {
        let is_behind = std::mem::replace(&mut self.is_behind, true);
        match &mut self.log {
            None => self.start_successor(checkpoint).and_then(|()| self.promote_successor()),
            Some(log) if is_behind => log.append(&checkpoint.to_block()),
            Some(log) => log.append(block),
        }?;
        self.is_behind = false;
        self.successor.iter_mut().try_for_each(|log| log.append(block))
    }

    fn maintain(&mut self, checkpoint: &Checkpoint) -> io::Result<()> {
        if let Some(sync) = self.sync.take_if(|sync| sync.is_finished()) {
            // The system may have dropped what it could not write, so only a new file is sure to be sound.
            sync.join().expect("a sync does not panic").inspect_err(|_| self.log = None)?;
            self.promote_successor()?;
        }
        if self.sync.is_some() || Instant::now() < self.next_sync {
            return Ok(());
        }
        self.next_sync = Instant::now() + SYNC_INTERVAL;
        let is_long = |log: &Log| log.len() > GROWTH * self.keyframe_bytes + SLACK_BYTES;
        if self.log.as_ref().is_some_and(is_long) || !self.path.exists() {
            self.start_successor(checkpoint)?;
        }
        if let Some(log) = self.successor.as_ref().or(self.log.as_ref()) {
            self.sync = Some(thread::Builder::new().spawn(log.syncer(self.folder())?)?);
        }
        Ok(())
    }

    fn start_successor(&mut self, checkpoint: &Checkpoint) -> io::Result<()> {
        let log = Log::create(&beside(&self.path, "new"), &checkpoint.to_bytes())?;
        self.keyframe_bytes = self.successor.insert(log).len();
        Ok(())
    }

    fn promote_successor(&mut self) -> io::Result<()> {
        if self.successor.is_some() {
            fs::rename(beside(&self.path, "new"), &self.path)?;
            self.log = self.successor.take();
        }
        Ok(())
    }

    fn drop_successor(&mut self) {
        self.successor = None;
        _ = fs::remove_file(beside(&self.path, "new"));
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }
}

/// The one name of a file, so that two spellings of it find the same lock.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    match fs::metadata(path) {
        Ok(found) if found.is_file() => path.canonicalize(),
        Ok(found) if found.is_dir() => Err(ErrorKind::IsADirectory.into()),
        Ok(_) => Err(io::Error::other("it is not a regular file")),
        Err(_) if path.is_symlink() => Err(io::Error::other("it is a link to nothing")),
        Err(_) => std::path::absolute(path),
    }
}

fn beside(path: &Path, extension: &str) -> PathBuf {
    path.with_added_extension(extension)
}

fn lock(path: &Path, patience: Duration) -> Result<File, TryLockError> {
    let file = private().create(true).open(path).map_err(TryLockError::Error)?;
    let started = Instant::now();
    loop {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) if started.elapsed() < patience => {
                thread::sleep(LOCK_INTERVAL)
            }
            outcome => return outcome.map(|()| file),
        }
    }
}
