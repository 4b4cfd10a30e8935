//! The resident memory of a process, and the judge of whether it stays flat.

use anyhow::Context;
use serde::Serialize;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

pub const MIB: u64 = 1 << 20;
/// With fewer samples, which are a second apart, the first quarter is too short a warm-up.
pub const LEAST_SAMPLES: usize = 240;
/// Even with a steady heap, the allocator drifts by a few of its huge pages, of 2 MiB each.
const SLACK_BYTES: u64 = 4 * MIB;
const SLACK_PERCENT: u64 = 10;

pub struct Gauge {
    system: System,
    process: Pid,
    samples: Vec<u64>,
}

/// The medians of the second and the last quarter of a run. The first is the warm-up.
#[derive(Serialize)]
pub struct Trend {
    pub early_bytes: u64,
    pub late_bytes: u64,
    pub peak_bytes: u64,
    /// `None` if the run was too short to tell.
    pub flat: Option<bool>,
}

impl Gauge {
    pub fn new(process: u32) -> anyhow::Result<Self> {
        Ok(Self { system: System::new()?, process: Pid::from_u32(process), samples: Vec::new() })
    }

    /// Goes on with the process that has taken the last one's place.
    pub fn follow(&mut self, process: u32) {
        self.process = Pid::from_u32(process);
    }

    pub fn sample(&mut self) -> anyhow::Result<u64> {
        let memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
        let which = ProcessesToUpdate::Some(&[self.process]);
        self.system.refresh_processes_specifics(which, true, memory);
        let process = self.system.process(self.process);
        let bytes = process.context("the system does not tell a process's memory")?.memory();
        self.samples.push(bytes);
        Ok(bytes)
    }

    pub fn trend(&self) -> Option<Trend> {
        Trend::of(&self.samples)
    }
}

impl Trend {
    fn of(samples: &[u64]) -> Option<Self> {
        let median_of_quarter = |quarter: usize| {
            let (start, end) = (samples.len() * quarter / 4, samples.len() * (quarter + 1) / 4);
            let mut part = samples[start..end].to_vec();
            part.sort_unstable();
            part.get(part.len() / 2).copied()
        };
        let (early_bytes, late_bytes) = (median_of_quarter(1)?, median_of_quarter(3)?);
        let allowed = early_bytes + SLACK_BYTES.max(early_bytes * SLACK_PERCENT / 100);
        Some(Self {
            early_bytes,
            late_bytes,
            peak_bytes: *samples.iter().max()?,
            flat: (samples.len() >= LEAST_SAMPLES).then_some(late_bytes <= allowed),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_flat(seconds: u64, bytes_at: fn(u64) -> u64) -> Option<bool> {
        Trend::of(&Vec::from_iter((0..seconds).map(bytes_at)))?.flat
    }

    #[test]
    fn a_slow_leak_is_found() {
        assert_eq!(is_flat(1200, |second| 50 * MIB + second * 10_000), Some(false));
    }

    #[test]
    fn warming_up_and_spikes_are_no_leak() {
        assert_eq!(is_flat(1200, |second| second.min(300) * MIB), Some(true));
        assert_eq!(is_flat(1200, |second| if second > 1150 { 90 * MIB } else { MIB }), Some(true));
    }

    #[test]
    fn a_short_run_gets_no_verdict() {
        assert_eq!([0, 1, 60].map(|seconds| is_flat(seconds, |second| second * MIB)), [None; 3]);
    }

    #[test]
    fn the_gauge_sees_memory_that_is_taken() {
        let mut gauge = Gauge::new(std::process::id()).unwrap();
        let before = gauge.sample().unwrap();
        let _taken = std::hint::black_box(vec![1_u8; 128 << 20]);
        assert!(gauge.sample().unwrap() > before + 64 * MIB);
    }
}
