//! A server's part in replays: recording its match, sending killcams, and playing a recording.

mod horizon;
mod killcams;
mod recorder;
mod stage;
mod theatre;
mod transport;

use std::time::Duration;

pub(super) use killcams::ClipOutbox;
pub use killcams::Killcam;
pub(super) use recorder::Recorder;
pub(crate) use recorder::{Offer, Sink};
pub(super) use theatre::Theatre;

use super::{Server, ServerEvent};
use crate::limits::MARK_BYTES;
use crate::recording::{Mark, Preamble, Replay, ReplayError, ReplayWriter};
use crate::relevancy::Interest;
use crate::session::{Cue, Playhead};
use crate::world::{PlayerId, WorldError};

impl Server {
    /// Records the match in memory from the next flush on, in place of any other recording.
    /// [`take_recording`](Self::take_recording) gives the bytes.
    ///
    /// This encodes during the flush. With the feature `host`, `record` writes a file from another thread.
    pub fn start_recording(&mut self) -> Result<(), ReplayError> {
        let writer = self.replay_writer()?;
        self.recorder.record_to(Box::new(writer));
        #[cfg(feature = "tracing")]
        tracing::info!(target: super::SERVER_LOG, "recording");
        Ok(())
    }

    /// The bytes that such a recording has gained since the last call. Append them to the earlier ones.
    pub fn take_recording(&mut self) -> Vec<u8> {
        self.recorder.take_bytes()
    }

    /// Ends any recording, once all of it is written. Says whether there was one.
    pub fn stop_recording(&mut self) -> bool {
        let was_recording = self.recorder.stop();
        self.events.extend(self.recorder.drain_warnings().map(ServerEvent::Warning));
        was_recording
    }

    /// Whether it records. A recording that fails ends with a [`Warning`](ServerEvent::Warning).
    pub fn is_recording(&self) -> bool {
        self.recorder.is_recording()
    }

    /// Names this tick in the recording, if there is one, such as `Ann shot Bob`.
    pub fn mark(&mut self, name: &str) {
        self.recorder.mark(&name[..name.floor_char_boundary(MARK_BYTES)]);
    }

    pub(crate) fn replay_writer(&self) -> Result<ReplayWriter, ReplayError> {
        let network_version = self.settings.network_version;
        ReplayWriter::new(self.schema(), Preamble { network_version, watched: None })
    }

    #[cfg(feature = "host")]
    pub(crate) fn record_to(&mut self, sink: Box<dyn Sink>) {
        self.recorder.record_to(sink);
    }

    /// Keeps this much of the past for [killcams](Self::send_killcam), from the next flush on. Zero ends that.
    pub fn keep_for_killcams(&mut self, length: Duration) {
        self.recorder.keep_past(self.world.schema(), length);
    }

    /// Sends a player a clip that ends with this tick. Its client gets
    /// [`Killcam`](crate::ClientEvent::Killcam) a moment later. It replaces any that is still being cut.
    ///
    /// The server cuts the clip over a few ticks, and has at most 12 kB of it in flight, so that the match is not
    /// held up.
    ///
    /// ```
    /// # use bunchwire::*;
    /// # use bunchwire::replay::*;
    /// # use std::time::Duration;
    /// # let setup = Setup::new(Schema::builder().build()?);
    /// # let mut bed = testkit::Testbed::new(setup.clone(), 0)?;
    /// bed.server.keep_for_killcams(Duration::from_secs(5));
    /// # let (ann, bob) = (bed.join("Ann"), bed.join("Bob"));
    /// # let (killer, victim) = (bed.player(ann), bed.player(bob));
    /// bed.server.send_killcam(victim, Killcam::of(killer))?;
    /// # bed.settle();
    /// # let event = bed.events(bob).pop().unwrap();
    ///
    /// // On the victim's client:
    /// let ClientEvent::Killcam(clip) = event else { panic!() };
    /// let playback = Playback::new(&setup, clip.open()?)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn send_killcam(&mut self, to: PlayerId, killcam: Killcam) -> Result<(), WorldError> {
        let screen_of = |player: PlayerId| match self.delivery.viewers.seat_of(player) {
            Some((viewer, _)) => Ok(viewer.screen()),
            None if self.players.contains_key(&player) => Err(WorldError::NotConnected(player)),
            None => Err(WorldError::NoSuchPlayer(player)),
        };
        let (recipient, subject) = (screen_of(to)?, screen_of(killcam.subject())?);
        if self.watches.contains_key(&killcam.subject()) {
            return Err(WorldError::IsSpectator(killcam.subject()));
        }
        let lens = killcam.lens(subject, (to.number(), recipient), !self.interest.follows_rules());
        let connection = self.peers[recipient.into()].id;
        self.recorder.order_killcam(connection, lens, killcam.length())
    }

    /// Ends a flush's replication.
    pub(super) fn send_clips(&mut self) {
        for (connection, clip) in self.recorder.cut_clips() {
            let peer = self.peers.get_mut(super::peer::key_of(connection));
            if let Some(peer) = peer.filter(|it| it.id == connection) {
                peer.clips.push(clip);
            }
        }
        for (_, peer) in
            self.peers.iter_mut().filter(|(_, it)| !it.clips.is_empty() && it.has_joined())
        {
            peer.clips.send(&mut peer.connection.channels);
        }
        self.events.extend(self.recorder.drain_warnings().map(ServerEvent::Warning));
    }

    /// Plays a replay, which may be of another build, to whoever joins. All are spectators, and share one
    /// [playhead](Self::playhead), which they can [move](crate::Client::cue). Call it before the game spawns
    /// anything, and run no game.
    ///
    /// Run 120 frames a second, which is smooth at any speed. The server flushes only when a tick is due.
    pub fn play(&mut self, replay: Replay) -> Result<(), ReplayError> {
        self.start_theatre(replay, None)
    }

    /// The same for a broadcast: it stays this far behind a file that is still being written, and
    /// spectators can neither move the playhead nor watch as a player.
    ///
    /// Marks that are newer than the delay are withheld too.
    pub fn broadcast(&mut self, replay: Replay, delay: Duration) -> Result<(), ReplayError> {
        self.start_theatre(replay, Some(delay))
    }

    fn start_theatre(
        &mut self,
        replay: Replay,
        delay: Option<Duration>,
    ) -> Result<(), ReplayError> {
        if !self.world.is_unused() {
            return Err(ReplayError::NotEmpty);
        }
        self.theatre = Some(Box::new(Theatre::open(self, replay, delay)?));
        // The game's own driver would keep secrets by rules that a replay does not have.
        if !self.interest.follows_rules() {
            self.interest = Interest::new(Box::new(crate::relevancy::Graph::default()));
            self.world.force_all();
        }
        Ok(())
    }

    /// Where it is in the replay that it [plays](Self::play), if it does.
    pub fn playhead(&self) -> Option<Playhead> {
        self.theatre.as_ref().map(|theatre| theatre.playhead(&self.world))
    }

    /// That replay's marks, as far as they may be watched.
    pub fn marks(&self) -> &[Mark] {
        self.theatre.as_ref().map_or(&[], |theatre| theatre.marks())
    }

    /// Moves the playhead. The actors are as of the new moment at once.
    pub fn cue(&mut self, cue: Cue) -> Result<(), WorldError> {
        cue.check()?;
        self.with_theatre(|theatre, server| theatre.cue(server, cue)).ok_or(WorldError::NoReplay)
    }

    pub(super) fn with_theatre<T>(
        &mut self,
        work: impl FnOnce(&mut Theatre, &mut Self) -> T,
    ) -> Option<T> {
        let mut theatre = self.theatre.take()?;
        let outcome = work(&mut theatre, self);
        self.theatre = Some(theatre);
        Some(outcome)
    }

    /// Has the replay stand still, with its ticks going on. Returns the time between those.
    pub(crate) fn hold_replay(&mut self, is_held: bool) -> Duration {
        self.theatre.as_mut().map_or(Duration::ZERO, |theatre| theatre.hold(is_held))
    }
}
