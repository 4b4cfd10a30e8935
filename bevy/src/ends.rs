//! What the server's plugin and the client's have in common.

use std::net::SocketAddr;
use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use bevy_time::{Real, Time};
use bunchwire::host::Clock;

/// The Unix time at which the app started, by which captures date their datagrams.
#[derive(Resource)]
pub(crate) struct Origin(Duration);

impl Default for Origin {
    fn default() -> Self {
        Self(Clock::new().now())
    }
}

/// Bevy's real time, so that pausing the game does not stop the network, and a test can set the pace.
#[derive(SystemParam)]
pub(crate) struct Now<'w> {
    origin: Res<'w, Origin>,
    time: Res<'w, Time<Real>>,
}

impl Now<'_> {
    pub fn get(&self) -> Duration {
        self.origin.0 + self.time.elapsed()
    }
}

/// Datagrams of the game's own transport, which wait for the next frame's time.
pub(crate) type Inbox = Vec<(SocketAddr, Vec<u8>)>;

/// Whether the app has gained, lost or replaced an end. `is_new` is none if it has no such end now.
pub(crate) fn has_changed(is_new: Option<bool>, had_one: bool) -> bool {
    assert!(
        had_one || is_new != Some(false),
        "a NetServer or NetClient that was removed has lost its entities: make a new one"
    );
    is_new.unwrap_or(had_one)
}
