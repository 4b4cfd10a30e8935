//! The requests that a site turns away. No path is logged, since one can hold the token.

use std::net::SocketAddr;
use std::sync::{Mutex, PoisonError};

use axum::http::StatusCode;

use crate::host::Clock;
use crate::log::{Kind, Throttle, event_if};

pub(super) const TARGET: &str = "bunchwire::http";

pub(super) struct Log {
    clock: Clock,
    throttle: Mutex<Throttle>,
}

impl Log {
    pub fn new() -> Self {
        Self { clock: Clock::new(), throttle: Throttle::new(Kind::Strangers).into() }
    }

    pub fn on_response(&self, addr: SocketAddr, status: StatusCode) {
        let detail = match status {
            StatusCode::UNAUTHORIZED => "the token is missing or wrong",
            StatusCode::FORBIDDEN => "the origin or the host name is not allowed",
            StatusCode::TOO_MANY_REQUESTS => "too many connections from this host",
            StatusCode::SERVICE_UNAVAILABLE => "the server is full, or is not ticking",
            _ => return,
        };
        let throttle = || self.throttle.lock().unwrap_or_else(PoisonError::into_inner);
        event_if!(
            throttle().admits(self.clock.now(), Some(addr.ip())),
            INFO, TARGET, None, %addr, status = status.as_u16(), detail, "refused"
        );
    }
}
