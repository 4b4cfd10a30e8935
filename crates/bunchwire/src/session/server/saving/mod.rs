//! Saving a server's match, whole or flush by flush.

mod forms;
mod restore;
mod seats;
mod tracker;

pub(super) use forms::SavedLogin;
pub(super) use tracker::Tracker;

use self::forms::SavedSession;
use self::seats::SeatMark;
use super::handover::Handover;
use super::{Server, ServerEvent};
use crate::checkpoint::{Checkpoint, Delta, Moment, Part, Status, Subject};
use crate::limits;
use crate::world::Saver;

impl Server {
    /// The whole match as it is now, with what the `game` adds. [`Checkpoint`] has an example.
    ///
    /// It looks at every actor. To save often, [track the changes](Self::track_changes).
    pub fn snapshot(&mut self, game: impl FnOnce(&mut Saver<'_>)) -> Checkpoint {
        self.saved.ask_about_all();
        let delta = self.tracker.as_mut().filter(|it| it.is_running()).map(Tracker::open_delta);
        game(&mut Saver::new(&self.world, &mut self.saved, delta));

        let (mut tracker, mut checkpoint) = (Tracker::new(), Checkpoint::default());
        self.write_tick(&mut tracker);
        tracker.take_delta().iter().for_each(|whole| checkpoint.fold(whole, drop));
        checkpoint
    }

    /// Has each flush make a [`Delta`], of which the first holds the whole match.
    /// [`ServerHost::checkpoint`](crate::host) does this, and writes them to a file.
    ///
    /// ```
    /// # use bunchwire::*;
    /// # let mut bed = testkit::Testbed::new(Setup::new(Schema::builder().build()?), 0)?;
    /// let mut checkpoint = Checkpoint::default();
    /// let mut file = checkpoint.to_bytes();
    /// bed.server.track_changes();
    /// for _ in 0..3 {
    ///     bed.step();
    ///     while let Some(delta) = bed.server.take_delta() {
    ///         file.extend(checkpoint.apply(&[delta]));
    ///     }
    /// }
    /// assert_eq!(Checkpoint::from_bytes(&file)?.tick(), 3);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn track_changes(&mut self) {
        self.tracker = Some(Tracker::new());
    }

    /// The oldest delta that has yet to be taken.
    pub fn take_delta(&mut self) -> Option<Delta> {
        self.tracker.as_mut()?.take_delta()
    }

    #[cfg(feature = "host")]
    pub(crate) fn has_made_last_delta(&self) -> bool {
        self.tracker.as_ref().is_some_and(|it| !it.is_running())
    }

    /// Adds the game's own state to the tick that is saved next. Call it in each frame, after all else that
    /// the game changes. It does nothing unless the match is being saved.
    ///
    /// ```
    /// # use bunchwire::*;
    /// #[derive(Actor, Default)]
    /// struct Bomb {
    ///     #[net(skip)]
    ///     fuse: u32,
    /// }
    ///
    /// # let mut bed = testkit::Testbed::new(Setup::new(Schema::builder().actor::<Bomb>().build()?), 0)?;
    /// # let (bomb, round) = (bed.server.spawn(Bomb { fuse: 9 })?, 3);
    /// # bed.keep_checkpoint();
    /// # let server = &mut bed.server;
    /// server.save_with(|saver| {
    ///     saver.set("round", &round);
    ///     saver.set_each(|bomb: &Bomb| bomb.fuse);
    /// });
    ///
    /// # bed.step();
    /// # bed.restore_server()?;
    /// # let server = &mut bed.server;
    /// // In the next process:
    /// let round: u32 = server.saved("round")?.unwrap_or(1);
    /// server.load_each(|bomb: &mut Bomb, fuse| bomb.fuse = fuse)?;
    /// # assert_eq!((round, server[bomb].fuse), (3, 9));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn save_with(&mut self, game: impl FnOnce(&mut Saver<'_>)) {
        if let Some(tracker) = self.tracker.as_mut().filter(|it| it.is_running()) {
            game(&mut Saver::new(&self.world, &mut self.saved, Some(tracker.open_delta())));
        }
    }

    /// Ends a flush.
    pub(super) fn track_tick(&mut self) {
        self.saved.on_flush(&self.world);
        self.events.extend(self.saved.drain_warnings().map(ServerEvent::Warning));
        let Some(mut tracker) = self.tracker.take_if(|it| it.is_running()) else { return };
        if tracker.is_full() {
            tracker = Tracker::new();
            let behind = limits::CHECKPOINT_BACKLOG;
            let text = format!(
                "the checkpoint is {behind} ticks behind, so the whole match is saved anew"
            );
            self.events.push_back(ServerEvent::Warning(text));
        }
        self.write_tick(&mut tracker);
        self.tracker = Some(tracker);
    }

    fn write_tick(&mut self, tracker: &mut Tracker) {
        tracker.write_world(&self.world, &mut self.saved);
        for (&id, player) in &self.players {
            let mark = SeatMark::of(player, player.peer().map(|key| &self.peers[key]));
            if tracker.is_news(id, &mark) {
                let seat = mark.into_saved(id, player);
                tracker.open_delta().put(Subject::Player(id.number()), Part::SEAT, &seat);
            }
        }

        let handover = self.handover.as_ref().filter(|it| it.is_saved());
        let session = SavedSession {
            time: self.clock.time(),
            server_key: handover.map_or(self.sealing_key(), Handover::key).map(|it| it.0),
            drains_until: self.gate.admission.drains_until(),
        };
        tracker.open_delta().put(Subject::Match, Part::SESSION, &session);
        let status = match (handover, self.gate.admission.shutdown()) {
            (Some(_), _) => Status::HandedOver,
            (None, Some(_)) => Status::Ended,
            (None, None) => Status::Running,
        };
        let (tick, unix_time) = (self.world.journal().tick(), self.clock.unix_time(self.now));
        tracker.close_tick(Moment { tick, unix_time, status });
    }
}
