//! Decides when a connection has timed out.

use std::time::Duration;

use super::{ConnectionInfo, ConnectionType, EndReason, Ending, OnTimeout};
use crate::channel::Connection;
use crate::config::Settings;

pub(super) struct Watchdog {
    pub connection_type: Box<dyn ConnectionType>,
    started: Duration,
    /// The connection type has asked to wait until then.
    patient_until: Duration,
}

impl Watchdog {
    pub fn new(started: Duration, connection_type: Box<dyn ConnectionType>) -> Self {
        Self { connection_type, started, patient_until: Duration::ZERO }
    }

    pub fn age(&self, now: Duration) -> Duration {
        now.saturating_sub(self.started)
    }

    /// Joining has a deadline, so that a peer cannot stay half connected by talking. After it, only silence counts.
    pub fn judge(
        &mut self,
        now: Duration,
        settings: &Settings,
        connection: &Connection,
        has_joined: bool,
        info: impl FnOnce() -> ConnectionInfo,
    ) -> Option<Ending> {
        if connection.is_out_of_numbers() {
            return Some(Ending::new(EndReason::Timeout, "too many packets are unacknowledged"));
        }
        let (waited, limit) = match has_joined {
            true => (connection.silence(now), settings.connection_timeout),
            false => (self.age(now), settings.initial_connect_timeout),
        };
        if waited < limit || settings.no_timeouts || now < self.patient_until {
            return None;
        }
        match self.connection_type.timed_out(&info(), waited) {
            OnTimeout::Wait(longer) => {
                self.patient_until = now.saturating_add(longer);
                None
            }
            OnTimeout::Close => {
                let what =
                    if has_joined { "nothing was received for" } else { "joining took more than" };
                Some(Ending::new(
                    EndReason::Timeout,
                    format!("{what} {:.1} s", waited.as_secs_f64()),
                ))
            }
        }
    }
}
