//! Measurements, and what is reported of them.

use std::time::Duration;

use cpu_time::ThreadTime;

/// The CPU time that this thread has used, in the kernel too.
pub fn thread_time() -> Duration {
    ThreadTime::now().as_duration()
}

/// The cost of each of a run of ticks.
#[derive(Clone, Debug, Default)]
pub struct Samples(pub Vec<Duration>);

impl Samples {
    /// The mean, in milliseconds.
    pub fn mean_ms(&self) -> f64 {
        self.0.iter().sum::<Duration>().as_secs_f64() * 1e3 / self.0.len() as f64
    }

    /// The milliseconds that `percent` of the ticks stay within, by nearest rank.
    pub fn percentile_ms(&self, percent: usize) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_unstable();
        let rank = (sorted.len() * percent).div_ceil(100).saturating_sub(1);
        sorted.get(rank).map_or(0.0, |tick| tick.as_nanos() as f64 / 1e6)
    }
}

/// The outcome of one run.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Report {
    /// The workload's name.
    pub workload: &'static str,
    /// The median tick.
    pub server_ms_median: f64,
    /// The 99th percentile.
    pub server_ms_p99: f64,
    /// The longest tick while the clients joined, which they do over one second.
    pub server_ms_joining: f64,
    /// Whole UDP payloads from the server, lost ones included.
    pub bytes_per_client_tick: f64,
    /// The changes of moving actors that a client was given in a tick.
    pub updates_per_client_tick: f64,
    /// The median tick over all clients' updates in a tick, if there were any.
    pub server_ns_per_update: Option<f64>,
    /// All bytes over all updates.
    pub bytes_per_update: Option<f64>,
    /// The clients' whole frames over their updates: unsealing, decoding, applying, events and acknowledging.
    pub client_ns_per_update: Option<f64>,
    /// Whether every client ended with the server's quantised values of all that it may see, and nothing else.
    pub converged: bool,
    /// Its part is in the ticks above too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<crate::CheckpointReport>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_go_by_nearest_rank() {
        let samples = Samples((1..=300).rev().map(Duration::from_millis).collect());
        assert_eq!(
            [50, 99, 100].map(|percent| samples.percentile_ms(percent)),
            [150.0, 297.0, 300.0]
        );
    }
}
