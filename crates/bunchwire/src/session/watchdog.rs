//! Decides when a connection has timed out, or is of no more use.

use std::fmt::Display;
use std::time::Duration;

use super::{ConnectionInfo, ConnectionType, EndReason, Ending, OnTimeout};
use crate::channel::Connection;
use crate::config::Settings;
use crate::limits;
use crate::link::SoftError;
use crate::wire::Side;

/// What a connection's peer owes it.
#[derive(Clone, Copy)]
pub(super) enum Awaited {
    Join,
    /// Word that it has loaded the map of a travel.
    Map,
    /// Any packet.
    Anything,
}

pub(super) struct Watchdog {
    pub connection_type: Box<dyn ConnectionType>,
    /// When the connection, or its last travel, began.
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

    pub fn on_travel(&mut self, now: Duration) {
        self.started = now;
    }

    /// Joining and loading have a deadline, so that a peer cannot stay half connected by talking. After
    /// them, only silence counts.
    pub fn judge(
        &mut self,
        now: Duration,
        settings: &Settings,
        connection: &Connection,
        awaited: Awaited,
        info: impl FnOnce() -> ConnectionInfo,
    ) -> Option<Ending> {
        if let Some(ending) = failure(now, connection) {
            return Some(ending);
        }
        let (silence, deadline) = (connection.silence(now), settings.initial_connect_timeout);
        // A server that keeps travelling must not keep a dead peer.
        let age = self.age(now).max(silence);
        let (waited, limit, what) = match awaited {
            Awaited::Join => (age, deadline, "joining took more than"),
            Awaited::Map => (age, deadline, "loading the map took more than"),
            Awaited::Anything => (silence, settings.connection_timeout, "nothing was received for"),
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
                let detail = format!("{what} {:.1} s", waited.as_secs_f64());
                Some(Ending::new(EndReason::Timeout, detail))
            }
        }
    }
}

/// What no amount of waiting would mend.
fn failure(now: Duration, connection: &Connection) -> Option<Ending> {
    let addr = connection.path.addr;
    let detail = match (connection.confirmed_soft_error(now), connection.dropped_size()) {
        (Some(SoftError::Unreachable), _) if connection.side() == Side::Client => {
            return Some(no_server(addr));
        }
        (Some(SoftError::Unreachable), _) => {
            return Some(Ending::new(
                EndReason::Unreachable,
                "nothing listens at the client's port",
            ));
        }
        (Some(SoftError::Reset), _) => {
            "the server has forgotten the connection: it gave up on it, or was restarted".into()
        }
        (Some(SoftError::StrangeReset), _) => {
            format!("the server is silent, and another server answers at {addr}")
        }
        (None, Some(bytes)) => format!(
            "the path drops large datagrams: small ones arrive, and none of {bytes} bytes; \
             it must carry {}, so check the MTU of any VPN or tunnel",
            limits::PACKET_BYTES + connection.path.overhead()
        ),
        (None, None) if connection.is_out_of_numbers() => {
            "too many packets are unacknowledged".into()
        }
        (None, None) => return None,
    };
    Some(Ending::new(EndReason::Timeout, detail))
}

pub(super) fn no_server(at: impl Display) -> Ending {
    Ending::new(EndReason::Unreachable, format!("no server is listening at {at}"))
}
