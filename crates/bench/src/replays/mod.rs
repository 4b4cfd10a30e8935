//! What recording, killcams and seeking cost.

mod killcams;
mod recording;
mod seeks;
mod twins;

pub use killcams::{KillcamReport, killcams};
pub use recording::{RecordingReport, record};
pub use seeks::{SeekReport, SeekTimes, seek};
pub use twins::Surcharge;

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Options, SHOOTER, Workload};

    const FEW: Workload = Workload { clients: 10, actors: 1050, moving: 100, ..SHOOTER };

    /// In memory, since a file's blocks also end by the wall clock.
    #[test]
    fn a_change_in_the_shooter_stays_within_its_bytes() {
        let workload = Workload { clients: 10, ..SHOOTER };
        let mut game = twins::Match::warmed_up(workload, Options::default()).unwrap();
        game.rig.server.start_recording().unwrap();
        let (mut bytes, mut changes) = (0, 0);
        for _ in 0..100 {
            for _ in 0..5 {
                game.tick();
                changes += game.rig.server.journal().changed().count();
            }
            bytes += game.rig.server.take_recording().len();
        }
        assert!(bytes <= 4 * changes, "{bytes} bytes for {changes} changes");
    }

    #[test]
    fn the_seeks_reach_their_ticks_in_a_file_that_it_has_recorded() {
        let folder = tempfile::tempdir().unwrap();
        let (path, options) = (folder.path().join("match"), Options::default());
        let report = record(FEW, options, Some(&path), |_| {}).unwrap();
        assert!(report.keyframes > 1, "{report:?}");
        assert_eq!(seek(&path, 2).unwrap().seconds, 10);
    }

    #[test]
    fn a_clip_in_the_shooter_stays_within_its_bytes() {
        let report = killcams(FEW, Options { ticks: 30, ..Options::default() }, |_| {}).unwrap();
        assert!(report.clip_bytes < 20_000, "{report:?}");
    }
}
