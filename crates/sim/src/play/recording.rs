//! Each server records its match, and in some matches sends killcams.

use std::time::Duration;

use bunchwire::replay::Killcam;
use bunchwire::{Server, Setup};

use super::Match;
use super::plan::{REORDERED, SCHEMA};
use crate::check::{Checker, Moment};
use crate::dice::Dice;
use crate::model::{Model, SessionId};
use crate::{Checked, text};

/// The moments that are checked in one file.
const MOMENTS: usize = 3;

pub struct Recording {
    /// Its own, so that a seed's match does not depend on what is checked.
    dice: Dice,
    has_killcams: bool,
    file: Vec<u8>,
    /// An even sample of the flushes so far, in random order.
    moments: Vec<Moment>,
    flushes: usize,
}

impl Recording {
    pub fn new(seed: u64) -> Self {
        let mut dice = Dice::new(!seed);
        Self {
            has_killcams: dice.chance(0.2),
            dice,
            file: Vec::new(),
            moments: Vec::new(),
            flushes: 0,
        }
    }

    pub fn start(&mut self, server: &mut Server) -> Checked {
        if self.has_killcams {
            server.keep_for_killcams(Duration::from_millis(self.dice.one_of([100, 1000])));
        }
        server.start_recording().map_err(text)
    }

    /// Call it just before each flush.
    pub fn on_flush(
        &mut self,
        server: &mut Server,
        checker: &mut Checker,
        is_calm: bool,
    ) -> Checked {
        // Blocks end at random.
        if self.dice.chance(0.03) {
            self.file.extend(server.take_recording());
        }
        if self.wants_moment(is_calm) {
            self.moments.truncate(MOMENTS - 1);
            self.moments.insert(self.dice.below(self.moments.len() + 1), checker.moment(server));
        }
        if !is_calm && let Some(sessions) = self.order_killcam(server, &checker.model)? {
            checker.note_order(checker.moment(server), sessions);
        }
        Ok(())
    }

    /// Now and then sends a killcam, and returns the connections of its subject and recipient.
    fn order_killcam(
        &mut self,
        server: &mut Server,
        model: &Model,
    ) -> Checked<Option<[SessionId; 2]>> {
        if !self.has_killcams || !self.dice.chance(0.02) {
            return Ok(None);
        }
        let seated = || model.players.iter().filter_map(|it| Some((it.id, it.session()?)));
        let pair = self.dice.pick(seated()).zip(self.dice.pick(seated()));
        let Some((killer, victim)) = pair else { return Ok(None) };
        server.send_killcam(victim.0, Killcam::of(killer.0)).map_err(text)?;
        Ok(Some([killer.1, victim.1]))
    }

    /// Whether to keep the next flush's moment. Most of the calm at the end would be the same.
    fn wants_moment(&mut self, is_calm: bool) -> bool {
        if is_calm && !self.dice.chance(0.1) {
            return false;
        }
        self.flushes += 1;
        self.dice.below(self.flushes) < MOMENTS
    }
}

impl Match<'_> {
    /// Call it when a server's run is over. Its file has no end if it was killed.
    pub(super) fn check_recording(&mut self) -> Checked {
        let Recording { dice, file, moments, flushes, .. } = &mut self.recording;
        ensure!(self.bed.server.is_recording(), "the recording has stopped");
        if dice.chance(0.5) {
            self.bed.server.stop_recording();
        }
        file.extend(self.bed.server.take_recording());
        let (file, moments) = (std::mem::take(file), std::mem::take(moments));
        if std::mem::take(flushes) == 0 {
            return Ok(());
        }
        let setup = Setup::new(if dice.chance(0.3) { REORDERED.clone() } else { SCHEMA.clone() });
        let is_patched = setup.schema.classes().len() != self.bed.server.schema().classes().len();
        self.log.tally.add("replay: in another build", is_patched.into());
        self.checker.check_replay(&setup, file, &moments, self.log)
    }
}
