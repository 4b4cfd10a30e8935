//! What every tick records, whether anyone looks or not: its times and its traffic.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};

use crate::host::system_seed;

/// A server that has not ticked for this long is not healthy.
pub(super) const STALL: Duration = Duration::from_secs(3);
const RECENT_TICKS: usize = 180;

/// The parts of a tick, in their order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Receive,
    Dashboard,
    Game,
    Send,
}

/// Milliseconds by [`Phase`].
pub(super) type TickTimes = [f32; 4];

#[derive(Clone, Copy, Default)]
pub(super) struct Flow {
    pub datagrams: u64,
    pub bytes: u64,
}

impl Flow {
    pub fn count(&mut self, datagram: &[u8]) {
        self.datagrams += 1;
        self.bytes += datagram.len() as u64;
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Flows {
    pub sent: Flow,
    pub received: Flow,
    /// Datagrams that the system would not take, or whose WebSocket was full or gone.
    pub unsent: u64,
}

pub(super) struct Timings {
    /// Random, so that a page can tell these counts from those of the server before.
    pub run: u32,
    pub udp: Flows,
    pub websocket: Flows,
    pub recent: VecDeque<TickTimes>,
    pub tick_seconds: Histogram,
    /// When the present phase began.
    phase_start: Option<Instant>,
    /// Of the tick under way, which includes any frames that have not flushed.
    times: TickTimes,
    heartbeat: Heartbeat,
}

impl Timings {
    pub fn new() -> Self {
        Self {
            run: u32::from_le_bytes(system_seed().as_chunks().0[0]),
            udp: Flows::default(),
            websocket: Flows::default(),
            recent: VecDeque::new(),
            tick_seconds: Histogram::new(exponential_buckets(0.000_125, 2.0, 14)),
            phase_start: None,
            times: TickTimes::default(),
            heartbeat: Heartbeat { started: Instant::now(), last_ms: Arc::new(NEVER.into()) },
        }
    }

    pub fn heartbeat(&self) -> Heartbeat {
        self.heartbeat.clone()
    }

    pub fn uptime(&self) -> Duration {
        self.heartbeat.started.elapsed()
    }

    pub fn begin(&mut self) {
        self.phase_start = Some(Instant::now());
        self.heartbeat.last_ms.store(self.uptime().as_millis() as u64, Ordering::Relaxed);
    }

    pub fn end(&mut self, phase: Phase) {
        let Some(began) = self.phase_start else { return };
        let now = Instant::now();
        self.times[phase as usize] += (now - began).as_secs_f32() * 1000.0;
        self.phase_start = (phase != Phase::Send).then_some(now);
    }

    pub fn end_tick(&mut self) {
        let times = std::mem::take(&mut self.times);
        self.tick_seconds.observe(f64::from(times.iter().sum::<f32>()) / 1000.0);
        if self.recent.len() == RECENT_TICKS {
            self.recent.pop_front();
        }
        self.recent.push_back(times);
    }
}

const NEVER: u64 = u64::MAX;

/// Tells another thread whether the server ticks, at no cost to the tick however often it asks.
#[derive(Clone)]
pub(super) struct Heartbeat {
    started: Instant,
    last_ms: Arc<AtomicU64>,
}

impl Heartbeat {
    pub fn is_beating(&self) -> bool {
        let last_ms = self.last_ms.load(Ordering::Relaxed);
        last_ms != NEVER && self.started.elapsed() < Duration::from_millis(last_ms) + STALL
    }
}
