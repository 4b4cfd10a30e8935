//! A player that wanders about, for `bots` and `demo`.

use std::time::Duration;

use bunchwire::host::{ClientHost, HostError, KeyStore};
use bunchwire::{Setup, Url};
use bunchwire_sample::{Character, Wanderer};

pub struct Bot {
    pub name: String,
    pub client: ClientHost,
    wanderer: Wanderer,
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
        Ok(Self { name: name.into(), client, wanderer: Wanderer::new(seed) })
    }

    /// Ends its frame, with this frame's input if it `walks`.
    pub fn send(&mut self, now: Duration, walks: bool) {
        let pawn = self.client.pawn().and_then(|pawn| self.client.handle::<Character>(pawn));
        if let Some(pawn) = pawn.filter(|_| walks) {
            let input = self.wanderer.steer(self.client[pawn].position);
            // An input that cannot be sent is as good as lost, and the next frame has another.
            _ = self.client.call(pawn, input);
        }
        self.client.send(now);
    }
}
