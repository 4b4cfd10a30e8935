//! One end of a connection: channels over a link, from the first packet to the goodbye.

mod goodbye;
mod incoming;
mod outgoing;
mod probes;

use std::sync::Arc;
use std::time::Duration;

#[cfg(any(feature = "testkit", feature = "internals"))]
pub use probes::is_padding;

use self::goodbye::GoodbyePhase;
use super::bunches::Lost;
use super::scheduler::Scheduler;
use super::{ChannelKinds, Channels, Traffic};
use crate::config::Settings;
use crate::limits;
use crate::link::{
    Acks, Budget, Congestion, Outbox, Path, PathClock, Reorder, SizeCheck, Suspicion, Tap,
};
use crate::wire::{BitWriter, Side};

const STOP_BITS: usize = 2;
/// A packet's bits before those.
const PACKET_BITS: usize = limits::PACKET_BYTES * 8 - STOP_BITS;

/// The buffers that all of a driver's connections share.
#[derive(Default)]
pub(crate) struct Port {
    pub outbox: Outbox,
    pub tap: Tap,
    packet: BitWriter,
    unsealed: Vec<u8>,
}

pub(crate) struct Connection {
    pub path: Path,
    pub channels: Channels,
    scheduler: Scheduler,
    budget: Budget,
    congestion: Congestion,
    phase: GoodbyePhase,
    acks: Acks,
    reorder: Reorder,
    clock: PathClock,
    suspicion: Option<Suspicion>,
    size_check: SizeCheck,
    last_ping: Duration,
    last_trim: Duration,
    last_received: Duration,
    /// When the newest packet that is accepted came, which is earlier if it was held.
    newest_arrived: Option<Duration>,
    last_sent: Duration,
    owes_ack: bool,
    keep_alive: Duration,
    /// The keep-alive interval while the window is full, slow enough for 14-bit numbers to last.
    stalled_keep_alive: Duration,
    /// The bytes of reliable data that an orderly close gave up on.
    abandoned: usize,
    traffic: Traffic,
}

impl Connection {
    pub fn new(
        now: Duration,
        side: Side,
        path: Path,
        kinds: Arc<ChannelKinds>,
        settings: &Settings,
    ) -> Self {
        let timeout = settings.connection_timeout.max(settings.initial_connect_timeout);
        Self {
            channels: Channels::new(side, kinds, &path, settings.max_buffered_bytes),
            scheduler: Scheduler::default(),
            budget: Budget::default(),
            congestion: Congestion::default(),
            phase: GoodbyePhase::Open,
            acks: Acks::new(&path.cookie, side),
            reorder: Reorder::default(),
            clock: PathClock::default(),
            suspicion: None,
            size_check: SizeCheck::default(),
            last_ping: now,
            last_trim: now,
            last_received: now,
            newest_arrived: None,
            last_sent: now,
            owes_ack: false,
            keep_alive: settings.keep_alive_time,
            stalled_keep_alive: settings.keep_alive_time.max(timeout / 4096),
            abandoned: 0,
            traffic: Traffic::default(),
            path,
        }
    }

    pub fn side(&self) -> Side {
        self.channels.side
    }

    /// Caps the rate at so many bytes a second, where 0 means no cap.
    pub fn set_cap(&mut self, cap: u32) {
        self.congestion.set_cap(cap);
    }

    pub fn traffic(&self) -> Traffic {
        let millis = |time: Duration| time.as_micros() as f64 / 1000.0;
        let ((rate, rate_limit), unsent) = (self.congestion.limit(), self.scheduler.unsent());
        Traffic {
            bunches_resent: self.channels.queue.resends(),
            buffered_bytes: self.channels.buffered(),
            round_trip_ms: self.clock.round_trip().map(millis),
            rate,
            rate_limit,
            full_for_ms: unsent.full.map(|(since, last)| millis(last - since)),
            waiting_spawns: unsent.spawns,
            waiting_updates: unsent.updates,
            waiting_bytes: self.channels.backlog.reliable_bytes()
                + self.channels.queue.lost_bytes(&Lost::ALL),
            messages_shed: self.channels.shed(),
            ..self.traffic
        }
    }

    /// How long nothing has been accepted from the peer.
    pub fn silence(&self, now: Duration) -> Duration {
        now.saturating_sub(self.last_received)
    }

    /// Whether so many packets are unacknowledged that their numbers are about to turn ambiguous.
    pub fn is_out_of_numbers(&self) -> bool {
        self.acks.in_flight() >= limits::UNACKNOWLEDGED_PACKETS
    }

    /// Whether nothing with content is queued or awaits a notification.
    pub fn is_settled(&self) -> bool {
        self.channels.is_settled() && !self.acks.awaits_notification()
    }
}
