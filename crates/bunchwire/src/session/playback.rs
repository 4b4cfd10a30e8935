//! Watching a replay with no server but one's own.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use super::{Client, ClientEvent, ClientState, Cue, LocalClient, Server, ServerEvent, Setup, Url};
use crate::config::{Envelope, Settings};
use crate::link::SecretKey;
use crate::recording::{Replay, ReplayError};
use crate::world::{Watch, WorldError};

/// The server looks this often for a tick that is due.
const FRAME: Duration = Duration::from_millis(4);
/// Of a longer wait between updates, only this much is played.
const LONGEST_UPDATE: Duration = Duration::from_millis(250);
/// Ticks for the client to catch up with a jump. Only a world that no connection could carry needs more.
const PATIENCE: usize = 2000;

/// A [`Client`], which it dereferences to, that watches a replay. Draw it as you draw a match.
///
/// It has a server of its own, and no socket. The [module](crate::replay) has an example.
///
/// Spawned actors have the NetGUIDs that they had in the match. A watched player's pawn has the role `Simulated`,
/// so it is interpolated. After a jump, the actors that the new moment lacks despawn with the reason `Relevancy`,
/// and so do torn-off copies.
pub struct Playback {
    server: Server,
    client: LocalClient,
    /// Its own clock, which runs ahead during a jump.
    now: Duration,
    last_update: Option<Duration>,
}

impl Playback {
    /// Starts to play, with the first tick's actors in place. Of the `setup` it needs only the schema, which
    /// may be a newer build's.
    pub fn new(setup: &Setup, replay: Replay) -> Result<Self, ReplayError> {
        const SOUND: &str = "these settings suit any schema";
        let mut own = Setup::new(setup.schema.clone());
        own.settings = Settings {
            envelope: Envelope::Plain,
            no_timeouts: true,
            relevant_timeout: Duration::ZERO,
            max_net_tick_rate: 10_000,
            max_client_rate: 0,
            max_internet_client_rate: 0,
            configured_internet_speed: 0,
            max_buffered_bytes: 1 << 30,
            ..Settings::default()
        };
        // Nothing leaves the process, so nothing needs to be secret.
        let (key, seed) = (SecretKey::from_bytes([1; 32]), [1; 32]);
        let mut server = Server::new(&own, key.clone(), seed).expect(SOUND);
        let mut client = LocalClient::new(Client::new(&own, key, seed).expect(SOUND));
        server.play(replay)?;
        client.open(&Url::default()).expect(SOUND);
        let mut playback = Self { server, client, now: Duration::ZERO, last_update: None };
        playback.catch_up();
        Ok(playback)
    }

    /// Plays up to `now`, whose origin is free. Call it once a frame, and then poll the events.
    pub fn update(&mut self, now: Duration) {
        let passed = now.saturating_sub(self.last_update.replace(now).unwrap_or(now));
        let end = self.now + passed.min(LONGEST_UPDATE);
        while self.now < end {
            self.run_frame(end.min(self.now + FRAME));
        }
    }

    /// Moves the playhead. The client has the actors of the new moment at once.
    pub fn cue(&mut self, cue: Cue) -> Result<(), WorldError> {
        self.server.cue(cue).map(|()| self.catch_up())
    }

    /// Changes the view, likewise. A replay starts free at the origin, and a clip as its player.
    ///
    /// A free view has every actor within its cull distance, hidden or not, unless that is only for its owner. It
    /// gets public properties and multicasts. A player's view has what the server had for that player in each tick,
    /// as on a perfect link, including the old values of dormant copies. While that player is not connected, the
    /// view is free.
    pub fn watch(&mut self, watch: Watch) -> Result<(), WorldError> {
        let spectators = Vec::from_iter(self.server.spectators());
        spectators.iter().try_for_each(|it| self.server.set_watch(it.id, watch))?;
        self.catch_up();
        Ok(())
    }

    /// Its server, whose world has all of the match, however far away.
    pub fn server(&self) -> &Server {
        &self.server
    }

    fn catch_up(&mut self) {
        let period = self.server.hold_replay(true);
        for _ in 0..PATIENCE {
            let tick = self.server.tick_number();
            self.run_frame(self.now + period);
            let is_in = self.client.state() == ClientState::Joined && self.client.is_settled();
            if is_in && self.server.tick_number() > tick && self.server.is_settled() {
                break;
            }
        }
        self.server.hold_replay(false);
    }

    fn run_frame(&mut self, now: Duration) {
        self.now = now;
        self.server.dispatch(now);
        while let Some(event) = self.server.poll_event() {
            if let ServerEvent::Warning(text) = event {
                self.client.emit(ClientEvent::Warning(text));
            }
        }
        self.server.flush(now);
        self.server.transmits().for_each(drop);
        self.client.begin_frame(&mut self.server, now);
        self.client.end_frame(&mut self.server, now);
    }
}

impl Deref for Playback {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl DerefMut for Playback {
    fn deref_mut(&mut self) -> &mut Client {
        &mut self.client
    }
}
