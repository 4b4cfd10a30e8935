//! Making a frame of each flush, for a recording and for killcams.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use crate::channel::ConnectionId;
use crate::delivery::Delivery;
use crate::limits::{CLIP_BYTES, MARKS, REPLAY_BACKLOG};
use crate::recording::{ClipCutter, Frame, Lens, RecentPast, ReplayWriter};
use crate::schema::Schema;
use crate::world::{World, WorldError, WorldRecorder};

/// The actors and steps that one flush looks at for clips, so that a clip is spread over some ticks.
const CUTTING_ALLOWANCE: usize = 16_384;

/// Where a recording's frames go.
pub(crate) trait Sink: Send {
    /// Whether it could take a frame now. A failure, whose text says why, ends the recording.
    fn offer(&mut self) -> Result<Offer, String>;

    fn push(&mut self, frame: Arc<Frame>) -> Result<(), String>;

    /// What it has made and does not store itself.
    fn take(&mut self) -> Result<Vec<u8>, String>;

    /// The same for the last time.
    fn finish(&mut self) -> Result<Vec<u8>, String>;
}

#[derive(PartialEq, Eq)]
pub(crate) enum Offer {
    Welcome,
    Full,
}

impl Sink for ReplayWriter {
    fn offer(&mut self) -> Result<Offer, String> {
        Ok(Offer::Welcome)
    }

    fn push(&mut self, frame: Arc<Frame>) -> Result<(), String> {
        Self::push(self, &frame).map_err(|error| error.to_string())
    }

    fn take(&mut self) -> Result<Vec<u8>, String> {
        Self::take(self).map_err(|error| error.to_string())
    }

    fn finish(&mut self) -> Result<Vec<u8>, String> {
        Self::finish(self).map_err(|error| error.to_string())
    }
}

/// Something that takes frames, and whether it has had all since a whole one.
struct Consumer<T> {
    inner: T,
    is_in_step: bool,
}

#[derive(Default)]
pub(in crate::session::server) struct Recorder {
    world: WorldRecorder,
    sink: Option<Consumer<Box<dyn Sink>>>,
    past: Option<Consumer<RecentPast>>,
    marks: Vec<String>,
    /// The last bytes of a recording that has ended.
    leftover: Vec<u8>,
    /// Killcams that start once this tick is in the past.
    orders: Vec<(ConnectionId, Lens, Duration)>,
    cutters: VecDeque<(ConnectionId, ClipCutter)>,
    warnings: Vec<String>,
}

impl Recorder {
    pub fn record_to(&mut self, sink: Box<dyn Sink>) {
        self.stop();
        self.leftover.clear();
        self.sink = Some(Consumer { inner: sink, is_in_step: false });
    }

    pub fn is_recording(&self) -> bool {
        self.sink.is_some()
    }

    pub fn stop(&mut self) -> bool {
        let last = self.with_sink(|sink| sink.finish());
        self.marks.clear();
        self.leftover.extend(last.iter().flatten());
        let was_recording = self.sink.take().is_some();
        #[cfg(feature = "tracing")]
        if was_recording {
            tracing::info!(target: crate::session::SERVER_LOG, "recording ended");
        }
        was_recording
    }

    pub fn take_bytes(&mut self) -> Vec<u8> {
        self.with_sink(|sink| sink.take()).unwrap_or_else(|| std::mem::take(&mut self.leftover))
    }

    fn with_sink<T>(&mut self, work: impl FnOnce(&mut dyn Sink) -> Result<T, String>) -> Option<T> {
        let outcome = work(&mut *self.sink.as_mut()?.inner).map_err(|problem| {
            self.sink = None;
            self.warnings.push(format!("the recording has stopped: {problem}"));
        });
        outcome.ok()
    }

    pub fn mark(&mut self, name: &str) {
        if self.is_recording() && self.marks.len() < MARKS {
            self.marks.push(name.into());
        }
    }

    pub fn keep_past(&mut self, schema: &Schema, length: Duration) {
        if length.is_zero() {
            self.past = None;
        } else {
            let new =
                || Consumer { inner: RecentPast::new(schema.clone(), length), is_in_step: false };
            self.past.get_or_insert_with(new).inner.set_length(length);
        }
    }

    /// The next frame is whole, since the server has another world.
    pub fn on_world_replaced(&mut self) {
        self.sink.iter_mut().for_each(|it| it.is_in_step = false);
        self.past.iter_mut().for_each(|it| it.is_in_step = false);
    }

    pub fn is_wanted(&self) -> bool {
        self.sink.is_some() || self.past.is_some()
    }

    /// Call it in each flush, just before the viewers send.
    pub fn capture(&mut self, world: &World, delivery: &mut Delivery) {
        let has_room = self.with_sink(|sink| sink.offer()) == Some(Offer::Welcome);
        if let Some(sink) = self.sink.as_mut().filter(|it| it.is_in_step && !has_room) {
            sink.is_in_step = false;
            let text =
                format!("the recording is {REPLAY_BACKLOG} ticks behind, so it will have a gap");
            self.warnings.push(text);
        }
        let takers = [
            self.sink.as_ref().filter(|_| has_room).map(|it| it.is_in_step),
            self.past.as_ref().map(|it| it.is_in_step),
        ];
        let screen_of = |player| Some(delivery.viewers.seat_of(player)?.0.screen());
        // One that is not in step takes a whole frame.
        let wanted = [false, true].into_iter().filter(|is_whole| takers.contains(&Some(!is_whole)));
        let mut frames = Vec::from_iter(wanted.map(|it| self.world.frame(world, it, screen_of)));
        delivery.note_copies(world, &mut frames);
        let indices = takers.map(|taker| frames.iter().position(|it| taker == Some(!it.is_whole)));
        if let Some(index) = indices[0] {
            frames[index].marks = std::mem::take(&mut self.marks);
        }

        let frames = Vec::from_iter(frames.into_iter().map(Arc::new));
        let [for_sink, for_past] = indices.map(|index| Some(frames[index?].clone()));
        if let Some(frame) = for_sink {
            self.with_sink(|sink| sink.push(frame));
            self.sink.iter_mut().for_each(|it| it.is_in_step = true);
        }
        if let Some((past, frame)) = self.past.as_mut().zip(for_past) {
            past.is_in_step = true;
            if let Err(error) = past.inner.push(frame) {
                self.past = None;
                self.warnings.push(format!("the match is no longer kept for killcams: {error}"));
            }
        }
    }

    pub fn order_killcam(
        &mut self,
        to: ConnectionId,
        lens: Lens,
        length: Duration,
    ) -> Result<(), WorldError> {
        self.past.as_ref().ok_or(WorldError::NoKillcams)?;
        self.orders.retain(|&(other, ..)| other != to);
        self.cutters.retain(|&(other, _)| other != to);
        self.orders.push((to, lens, length));
        Ok(())
    }

    /// Works on the killcams in their order, and returns those that are done.
    pub fn cut_clips(&mut self) -> Vec<(ConnectionId, Vec<u8>)> {
        for (to, lens, length) in self.orders.drain(..) {
            self.cutters.extend(self.past.as_ref().map(|past| (to, past.inner.cut(lens, length))));
        }
        let (mut allowance, mut clips) = (CUTTING_ALLOWANCE, Vec::new());
        while let Some((to, cutter)) = self.cutters.front_mut()
            && let Some(outcome) = cutter.work(&mut allowance).transpose()
        {
            match outcome {
                Ok(clip) if clip.len() <= CLIP_BYTES => clips.push((*to, clip)),
                Ok(_) => self
                    .warnings
                    .push(format!("a killcam is over {CLIP_BYTES} bytes, and is not sent")),
                Err(error) => self.warnings.push(format!("a killcam is not sent: {error}")),
            }
            self.cutters.pop_front();
        }
        clips
    }

    pub fn is_settled(&self) -> bool {
        self.orders.is_empty() && self.cutters.is_empty()
    }

    pub fn drain_warnings(&mut self) -> impl Iterator<Item = String> {
        self.warnings.drain(..)
    }
}

/// A file gets its end, however the server goes.
impl Drop for Recorder {
    fn drop(&mut self) {
        self.stop();
    }
}
