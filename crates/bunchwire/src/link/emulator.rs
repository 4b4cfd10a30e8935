//! Emulated loss, duplication, reordering and lag, around all of one end's datagrams.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use rand::{RngExt, SeedableRng};

use super::{Outbox, Random, Transmit};
use crate::config::Emulation;
use crate::limits;

/// With reordering on, this share of datagrams is held back by up to `REORDER_DELAY`.
const REORDER_CHANCE: f64 = 0.25;
const REORDER_DELAY: Duration = Duration::from_millis(70);
/// A gap between two dispatches that means a stall, during which arriving datagrams have waited.
const STALL: Duration = Duration::from_secs(1);

/// The faults of one direction.
struct Faults {
    loss_percent: f64,
    duplication_percent: f64,
    reorder: bool,
    least_delay: Duration,
    most_delay: Duration,
}

impl Faults {
    fn outgoing(settings: &Emulation) -> Self {
        let (least_delay, most_delay) = if settings.lag.is_zero() {
            (settings.lag_min, settings.lag_max.max(settings.lag_min))
        } else {
            (
                settings.lag.saturating_sub(settings.lag_variance),
                settings.lag + settings.lag_variance,
            )
        };
        let Emulation { loss_percent, duplication_percent, reorder, jitter, .. } = *settings;
        Self {
            loss_percent,
            duplication_percent,
            reorder,
            least_delay,
            most_delay: most_delay + jitter,
        }
    }

    fn incoming(settings: &Emulation) -> Self {
        Self {
            loss_percent: settings.incoming_loss_percent,
            duplication_percent: settings.incoming_duplication_percent,
            reorder: settings.incoming_reorder,
            least_delay: settings.incoming_lag_min,
            most_delay: settings.incoming_lag_max.max(settings.incoming_lag_min)
                + settings.incoming_jitter,
        }
    }
}

struct Delayed {
    peer: SocketAddr,
    bytes: Vec<u8>,
    unsealed: Option<Vec<u8>>,
}

/// Datagrams by the time that they are due, and then by order of arrival.
#[derive(Default)]
struct DelayLine {
    waiting: BTreeMap<(Duration, u64), Delayed>,
    count: u64,
}

impl DelayLine {
    fn push(
        &mut self,
        now: Duration,
        faults: &Faults,
        random: &mut Random,
        datagram: impl Fn() -> Delayed,
    ) {
        let mut happens = |percent: f64| random.random::<f64>() * 100.0 < percent;
        let copies = if happens(faults.loss_percent) {
            0
        } else {
            1 + usize::from(happens(faults.duplication_percent))
        };
        for _ in 0..copies.min(limits::EMULATED_DATAGRAMS - self.waiting.len()) {
            let mut delay = random.random_range(faults.least_delay..=faults.most_delay);
            if faults.reorder && random.random_bool(REORDER_CHANCE) {
                delay += random.random_range(Duration::ZERO..=REORDER_DELAY);
            }
            self.count += 1;
            self.waiting.insert((now + delay, self.count), datagram());
        }
    }

    fn pop_due(&mut self, now: Duration) -> Option<Delayed> {
        self.waiting.first_entry().filter(|first| first.key().0 <= now).map(|first| first.remove())
    }
}

pub(crate) struct Emulator {
    pub for_all: Emulation,
    /// Settings that replace `for_all` for one peer.
    pub for_peer: BTreeMap<SocketAddr, Emulation>,
    outgoing: DelayLine,
    incoming: DelayLine,
    last_dispatch: Option<Duration>,
    released: Outbox,
    random: Random,
}

impl Emulator {
    pub fn new(for_all: Emulation, seed: [u8; 32]) -> Self {
        Self {
            for_all,
            for_peer: BTreeMap::new(),
            outgoing: DelayLine::default(),
            incoming: DelayLine::default(),
            last_dispatch: None,
            released: Outbox::default(),
            random: Random::from_seed(seed),
        }
    }

    fn is_off(&self) -> bool {
        self.for_peer.is_empty() && !self.for_all.is_active()
    }

    fn settings(&self, peer: SocketAddr) -> &Emulation {
        self.for_peer.get(&peer).unwrap_or(&self.for_all)
    }

    /// Whether outgoing datagrams are still being delayed.
    pub fn is_holding(&self) -> bool {
        !self.outgoing.waiting.is_empty()
    }

    /// Takes an arriving datagram for [`Self::pop_incoming`], unless emulation is off.
    pub fn intercept(&mut self, now: Duration, peer: SocketAddr, bytes: &[u8]) -> bool {
        if self.is_off() {
            return false;
        }
        let faults = Faults::incoming(self.settings(peer));
        // Delaying them again would have the stall judged as the peer's silence.
        let arrived = self.last_dispatch.filter(|&last| now > last + STALL).unwrap_or(now);
        self.incoming.push(arrived, &faults, &mut self.random, || Delayed {
            peer,
            bytes: bytes.to_vec(),
            unsealed: None,
        });
        true
    }

    pub fn pop_incoming(&mut self, now: Duration) -> Option<(SocketAddr, Vec<u8>)> {
        self.last_dispatch = Some(now);
        self.incoming.pop_due(now).map(|delayed| (delayed.peer, delayed.bytes))
    }

    /// Empties `outbox`, and yields what is due to leave now.
    pub fn transmits<'a>(
        &'a mut self,
        now: Duration,
        outbox: &'a mut Outbox,
    ) -> impl Iterator<Item = Transmit<'a>> {
        if self.is_off() && !self.is_holding() {
            return outbox.drain();
        }
        let keep_unsealed = outbox.keep_unsealed;
        for Transmit { to, bytes, unsealed } in outbox.drain() {
            let faults = Faults::outgoing(self.settings(to));
            let copy = || Delayed {
                peer: to,
                bytes: bytes.to_vec(),
                unsealed: keep_unsealed.then(|| unsealed.to_vec()),
            };
            self.outgoing.push(now, &faults, &mut self.random, copy);
        }
        self.released.keep_unsealed = keep_unsealed;
        while let Some(due) = self.outgoing.pop_due(now) {
            self.released
                .push_with(due.peer, due.unsealed.as_deref(), |buffer| buffer.extend(&due.bytes));
        }
        self.released.drain()
    }
}
