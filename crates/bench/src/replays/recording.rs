//! Recording `shooter` in a file.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use bunchwire::Server;
use bunchwire::internals::keyframe_ticks;
use bunchwire::replay::Replay;
use cpu_time::ProcessTime;
use tempfile::TempDir;

use super::twins::{Surcharge, Twins};
use crate::{Options, Progress, Workload, thread_time};

/// The ticks that are compared. A longer recording goes on alone, which halves its time.
const COMPARED_TICKS: usize = 1800;

/// The costs of a recording.
#[derive(Clone, Debug, serde::Serialize)]
pub struct RecordingReport {
    /// All that it adds to the tick's thread, after the first tick.
    pub tick: Surcharge,
    /// What it adds to that one, which takes in the whole match.
    pub first_added_ms: f64,
    /// The mean CPU time of the file's thread for a tick.
    pub writer_ms: f64,
    /// The replay's length.
    pub seconds: u64,
    /// The file's size.
    pub bytes: u64,
    /// How many of them the file has.
    pub keyframes: usize,
    /// The actors that each tick's journal lists as changed. Spawns, ends, calls and views are not counted.
    pub changes: usize,
    /// The whole file over those.
    pub bytes_per_change: f64,
}

/// Records `shooter` at a `path`, or else in a temporary folder.
pub fn record(
    workload: Workload,
    options: Options,
    path: Option<&Path>,
    mut progress: impl FnMut(Progress),
) -> Result<RecordingReport> {
    let folder = TempDir::new()?;
    let path = path.map_or_else(|| folder.path().join("match"), Into::into);
    progress(Progress::Joining);
    let mut twins = Twins::new(workload, options)?;
    progress(Progress::Measuring(0));
    let others_before = other_threads_time();
    twins.busy().server.record(&path)?;
    let first = twins.compare(1, |_| {});

    let (mut changes, mut done) = (0, 0);
    let mut count = |server: &Server| {
        (changes, done) = (changes + server.journal().changed().count(), done + 1);
        progress(Progress::Measuring(done));
    };
    let tick = twins.compare(options.ticks.min(COMPARED_TICKS), &mut count);
    let mut alone = twins.into_busy();
    for _ in COMPARED_TICKS..options.ticks {
        alone.tick();
        count(&alone.rig.server);
    }
    ensure!(alone.rig.server.stop_recording(), "the recording has failed");
    let writer = other_threads_time().saturating_sub(others_before);

    progress(Progress::Checking);
    let (mut replay, bytes) = (Replay::open(&path)?, path.metadata()?.len());
    ensure!(replay.ticks().count() == options.ticks + 1, "the recording lacks ticks");
    Ok(RecordingReport {
        tick,
        first_added_ms: first.added_ms,
        writer_ms: writer.as_secs_f64() * 1e3 / options.ticks as f64,
        seconds: replay.duration().as_secs_f64().round() as u64,
        bytes,
        keyframes: keyframe_ticks(&mut replay)?.len(),
        changes,
        bytes_per_change: bytes as f64 / changes as f64,
    })
}

fn other_threads_time() -> Duration {
    ProcessTime::now().as_duration().saturating_sub(thread_time())
}
