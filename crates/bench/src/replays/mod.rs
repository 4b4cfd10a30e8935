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

    #[test]
    fn a_change_in_the_shooter_stays_within_its_bytes() {
        let folder = tempfile::tempdir().unwrap();
        let (path, options) = (folder.path().join("match"), Options::default());
        let report = record(FEW, options, Some(&path), |_| {}).unwrap();
        assert!(report.keyframes > 1 && report.bytes_per_change <= 4.0, "{report:?}");
        assert_eq!(seek(&path, 2).unwrap().seconds, report.seconds);
    }

    #[test]
    fn a_clip_in_the_shooter_stays_within_its_bytes() {
        let report = killcams(FEW, Options { ticks: 30, ..Options::default() }, |_| {}).unwrap();
        assert!(report.clip_bytes < 20_000, "{report:?}");
    }
}
