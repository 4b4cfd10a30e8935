//! What keeping a checkpoint costs.
//!
//! The thread that writes the file has a core of its own. The times to rejoin in `docs/reference/performance.md` are
//! not from here: they are of real processes, with outages of up to 2.5 s, from the server's `listening` to the
//! client's `joined`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bunchwire::internals::Checkpoints;
use bunchwire::{SecretKey, Server, Setup};
use tempfile::TempDir;

use crate::Samples;

/// The costs of a run's checkpoint.
#[derive(Clone, Debug, serde::Serialize)]
pub struct CheckpointReport {
    /// The part of a tick that makes its delta and passes that on.
    pub ms_median: f64,
    /// The most that this took in any tick, those of joining included.
    pub ms_longest: f64,
    /// The same in the very first tick, which saves the whole world.
    pub ms_first: f64,
    /// The file's size at the end.
    pub bytes: u64,
    /// By the wall clock, from opening that file to the end of the new server's first frame.
    pub restore_ms: f64,
}

/// A server's checkpoint, in a temporary folder.
pub(crate) struct Keeper {
    pub checkpoints: Checkpoints,
    pub ticks: Samples,
    path: PathBuf,
    folder: TempDir,
}

impl Keeper {
    pub fn new(server: &mut Server) -> Result<Self> {
        let folder = TempDir::new()?;
        let path = folder.path().join("match");
        let mut checkpoints = Checkpoints::open(server, &path, Duration::ZERO)?;
        checkpoints.begin_frame(server);
        Ok(Self { checkpoints, ticks: Samples::default(), path, folder })
    }

    /// Restores the match in a new server, which must get all the `actors`. The last `measured` ticks count.
    pub fn finish(self, setup: &Setup, actors: usize, measured: usize) -> Result<CheckpointReport> {
        let Self { checkpoints, ticks, path, folder: _folder } = self;
        drop(checkpoints);
        let bytes = path.metadata()?.len();
        let mut server = Server::new(setup, SecretKey::from_bytes([0; 32]), [0; 32])?;
        let start = Instant::now();
        let mut checkpoints = Checkpoints::open(&mut server, &path, Duration::ZERO)?;
        checkpoints.begin_frame(&mut server);
        server.dispatch(Duration::ZERO);
        server.flush(Duration::ZERO);
        checkpoints.end_frame(&mut server);
        let restore_ms = start.elapsed().as_secs_f64() * 1e3;
        ensure!(server.actors().count() == actors, "the checkpoint lacks actors");
        let percentile =
            |ticks: &[Duration], percent| Samples(ticks.to_vec()).percentile_ms(percent);
        Ok(CheckpointReport {
            ms_median: percentile(&ticks.0[ticks.0.len() - measured..], 50),
            ms_longest: percentile(&ticks.0[1..], 100),
            ms_first: percentile(&ticks.0[..1], 100),
            bytes,
            restore_ms,
        })
    }
}
