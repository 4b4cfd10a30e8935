//! A player that wanders about, for `bots`, `demo` and `soak`.

use std::time::Duration;

use bunchwire::host::{ClientHost, HostError, KeyStore};
use bunchwire::play::{Prediction, Timeline};
use bunchwire::{Client, Setup, Url};
use bunchwire_sample::{Character, Intent, Wanderer};

pub struct Bot {
    pub name: String,
    pub client: ClientHost,
    walker: Walker,
}

/// Its legs.
pub struct Walker {
    wanderer: Wanderer,
    pawn: Prediction<Character>,
}

impl Walker {
    pub fn new(seed: u64) -> Self {
        Self { wanderer: Wanderer::new(seed), pawn: Prediction::new() }
    }

    /// Sends this frame's input, which is to stand still unless it `walks`.
    pub fn walk(&mut self, client: &mut Client, walks: bool) {
        let pawn = self.pawn.predicted().filter(|_| walks);
        let intent = pawn.map_or_else(Intent::default, |pawn| self.wanderer.steer(pawn.position));
        // It looks at nobody, so it needs no view of the server's time.
        self.pawn.update(client, &Timeline::new(), &intent, Character::step);
    }
}

impl Bot {
    /// Opens `server` as the player `name`.
    pub fn join(
        setup: &Setup,
        keys: Option<KeyStore>,
        server: &Url,
        name: &str,
        seed: u64,
    ) -> Result<Self, HostError> {
        let (mut client, mut url) = (ClientHost::new(setup, keys)?, server.clone());
        url.set_option("PlayerName", name)?;
        client.open(&url)?;
        Ok(Self { name: name.into(), client, walker: Walker::new(seed) })
    }

    /// Ends its frame, with this frame's input if it `walks`.
    pub fn send(&mut self, now: Duration, walks: bool) {
        self.walker.walk(&mut self.client, walks);
        self.client.end_frame(now);
    }
}
