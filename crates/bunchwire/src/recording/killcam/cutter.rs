//! Making a clip, a few frames in each tick.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use super::Lens;
use crate::mask::ones;
use crate::recording::{
    ActorChange, CopyChange, CopyStep, End, Frame, Preamble, RecordedCall, RecordedMatch,
    RecordedPlayer, ReplayWriter, Result, Rules, Screen,
};

/// A clip has one screen, which has all of it.
const SCREEN: Screen = 0;

pub(crate) struct ClipCutter {
    state: RecordedMatch,
    frames: VecDeque<Arc<Frame>>,
    start: Duration,
    lens: Lens,
    /// The actors that the clip has so far. `None` before its first frame.
    shown: Option<BTreeSet<u64>>,
    writer: ReplayWriter,
}

impl ClipCutter {
    /// `frames` follow `state`, and those from `start` on go into the clip.
    pub(super) fn new(
        state: RecordedMatch,
        frames: VecDeque<Arc<Frame>>,
        start: Duration,
        lens: Lens,
    ) -> Self {
        let preamble = Preamble { network_version: None, watched: Some(lens.subject.0) };
        let writer = ReplayWriter::of_clip(state.emptied(), preamble);
        Self { state, frames, start, lens, shown: None, writer }
    }

    /// Goes on until the `allowance` of actors and steps is spent. Returns the clip's blocks when it is done.
    pub fn work(&mut self, allowance: &mut usize) -> Result<Option<Vec<u8>>> {
        while *allowance > 0 {
            let Some(frame) = self.frames.pop_front() else {
                return self.writer.finish().map(Some);
            };
            let before = (self.lens.seats(&self.state), self.lens.focus(&self.state));
            self.state.apply(&frame, |screen| self.lens.uses(screen))?;
            let mut work = 1 + frame.changes.len() + frame.copies.len() / 8;
            let now = (self.lens.seats(&self.state), self.lens.focus(&self.state));
            let is_last = self.frames.is_empty();
            if self.shown.is_some() || is_last || (frame.stamp.time >= self.start && now.0[0]) {
                let is_upset = frame.is_whole || now != before;
                work += self.cut(&frame, is_upset)?;
            }
            *allowance = allowance.saturating_sub(work);
        }
        Ok(None)
    }

    /// Adds a frame to the clip, and returns how many actors it looked at. If it `is_upset`, that is all.
    fn cut(&mut self, source: &Frame, is_upset: bool) -> Result<usize> {
        let (state, lens) = (&self.state, &self.lens);
        let mut frame =
            Frame { stamp: source.stamp, is_whole: self.shown.is_none(), ..Frame::default() };
        let shown = self.shown.get_or_insert_default();
        let mut touched = source.touched(|screen| lens.uses(screen));
        if frame.is_whole || is_upset {
            touched.extend(state.guids().iter().chain(&*shown));
            touched.sort_unstable();
            touched.dedup();
        }
        for &guid in &touched {
            match state.actor(guid).zip(lens.image(state, guid)) {
                Some((actor, image)) => {
                    let (class, properties) = (actor.class(), actor.values().all());
                    let Rules { parent, sleeps, .. } = *actor.rules();
                    let rules =
                        Rules { parent, sleeps, carrier: image.carrier(), ..Rules::default() };
                    let rules = Some(Box::new(rules));
                    frame.changes.push(ActorChange { actor: guid, class, properties, rules });
                    ones(properties).for_each(|at| frame.words.extend(image.get(at)));
                    if shown.insert(guid) {
                        let step = CopyStep::Follows(properties);
                        frame.copies.push(CopyChange { actor: guid, screen: SCREEN, step });
                    }
                }
                None if shown.remove(&guid) => frame.events.ends.push((guid, End::OutOfView)),
                None => {}
            }
        }
        let calls = source.calls.iter().filter(|call| lens.passes(state, call));
        frame.calls.extend(calls.map(|it| RecordedCall { to: None, args: it.args.clone(), ..*it }));
        frame.events.ends.extend(source.events.ends.iter().filter(|(guid, _)| shown.remove(guid)));
        if frame.is_whole || source.events.map.is_some() {
            frame.events.map = state.map().cloned();
        }
        if frame.is_whole || is_upset {
            let state_guid = state.players().get(&lens.subject.0).map_or(0, |it| it.state);
            let player =
                RecordedPlayer { state: state_guid, pawn: lens.focus(state), screen: Some(SCREEN) };
            frame.events.players.push((lens.subject.0, Some(player)));
        }
        self.writer.push(&frame).map(|()| 2 * touched.len())
    }
}
