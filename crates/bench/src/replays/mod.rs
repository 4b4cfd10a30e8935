//! What recording, killcams and seeking cost.
//!
//! Two equal matches take turns on one thread, and one of them records or keeps killcams. The cost is the
//! difference of their mean ticks, over 1,800 ticks at most. A block of the file ends after 150 ms by the match's
//! clock or the wall's, so a run that is slower than real time takes more bytes.
//!
//! `docs/reference/performance.md` has the main figures and the machine. There, a tick took 3.2 ms without recording
//! and 2.9 ms without killcams, and the file's thread took 1.3 ms a tick. The file has 3.23 bytes for each changed
//! actor over a minute, and 3.09 over an hour. The targets are 15% of a tick, 4 bytes for a change, and 100 ms for a
//! seek in an hour.
//!
//! Seeks go from the start to 20 random ticks, and to 20 that are each the last before a keyframe, which is the
//! most work. They take this thread CPU time, in ms:
//!
//! | Seek | A minute: median | Before a keyframe | Longest | An hour: median | Before a keyframe | Longest |
//! |---|---|---|---|---|---|---|
//! | `Server::cue`, free | 26 | 47 | 49 | 33 | 51 | 53 |
//! | As a player | 30 | 48 | 52 | 35 | 56 | 58 |
//! | `Playback::cue`, free | 30 | 48 | 51 | 40 | 55 | 66 |
//! | As a player | 31 | 49 | 53 | 46 | 62 | 83 |
//!
//! Peak resident memory follows the match's size and not the file's length, since the index has 256 entries at
//! most: the hour's last minute, cut out as a file, is within 0.3 MB of the whole hour. Opening reads the whole
//! file once, which takes 2 ms for the minute and 90 to 220 ms for the hour.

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
