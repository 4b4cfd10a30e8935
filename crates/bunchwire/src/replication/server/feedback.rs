//! What acknowledgements and losses tell the server about each channel.

use super::World;
use super::contents::Held;
use super::record::{Kept, Link};
use super::viewer::Viewer;
use crate::bitset::Run;
use crate::channel::{Channels, DropReason};
use crate::replication::ChannelStep;

impl Viewer {
    /// Notes that this flush has sent the runs from `first` on.
    pub(super) fn on_sent(&mut self, first: usize, frame: u64) {
        let runs = self.sent_runs.range(first..).map(|&run| (run, frame));
        joined(runs).for_each(|(run, frame)| self.streams.on_sent(run, frame));
    }

    /// Moves baselines on, and marks again what was lost. This waits for the flush, which is about to
    /// use the same streams, and may be on another thread.
    #[inline]
    pub(super) fn apply_verdicts(&mut self) {
        let judged = std::mem::take(&mut self.judged);
        if judged == 0 {
            return;
        }
        let verdicts = || {
            let sent = self.sent.range(..judged);
            sent.flat_map(|sent| std::iter::repeat_n(sent, sent.count)).zip(&self.sent_runs)
        };
        for (sent, &run) in verdicts().filter(|(sent, _)| !sent.delivered) {
            self.pending.insert_run(self.streams.to_resend(run, sent.frame));
        }
        let delivered = verdicts().filter(|(sent, _)| sent.delivered);
        joined(delivered.map(|(sent, &run)| (run, sent.frame)))
            .for_each(|(run, frame)| self.streams.on_delivered(run, frame));
        let runs: usize = self.sent.drain(..judged).map(|sent| sent.count).sum();
        self.sent_runs.drain(..runs);
    }
}

/// Joins the parts of a block that two packets of one frame carried, which keeps them in step.
fn joined(runs: impl Iterator<Item = (Run, u64)>) -> impl Iterator<Item = (Run, u64)> {
    let mut runs = runs.peekable();
    std::iter::from_fn(move || {
        let (mut run, frame) = runs.next()?;
        while let Some((rest, _)) = runs.next_if(|next| (next.0.word, next.1) == (run.word, frame))
        {
            run.mask |= rest.mask;
        }
        Some((run, frame))
    })
}

impl World {
    pub(crate) fn on_verdict(&mut self, viewer: u16, packet: u64, delivered: bool) {
        let viewer = &mut self.viewers[viewer];
        if let Some(sent) = viewer.sent.get_mut(viewer.judged).filter(|sent| sent.packet == packet)
        {
            sent.delivered = delivered;
            viewer.judged += 1;
        }
    }

    #[inline]
    pub(crate) fn on_acknowledged(&mut self, viewer: u16, index: u16) {
        let state = &mut self.viewers[viewer];
        if !state.opening.contains(index) {
            return;
        }
        state.opening.remove(index);
        if state.streams.is_exporting(index) {
            state.exported[usize::from(self.store[state.streams.bound_slot(index)].class)] = true;
        }
        // The pre-open history: updates since the spawn may have been acknowledged and yet dropped.
        let has_history = state.streams.was_updated_early(index);
        self.trace(viewer, index, ChannelStep::Acknowledged);
        if has_history {
            self.viewers[viewer].pending.insert(index);
            self.trace(viewer, index, ChannelStep::HistoryResent);
        }
    }

    pub(crate) fn on_receipt(&mut self, viewer: u16, index: u16) {
        self.viewers[viewer].contents_in_flight.remove(index);
    }

    #[inline]
    pub(crate) fn on_freed(&mut self, viewer: u16, index: u16) {
        let viewer = &mut self.viewers[viewer];
        viewer.freed.extend((usize::from(index) < viewer.streams.len()).then_some(index));
    }

    /// Lets go of the freed channels' actors, just before the flush uses the same indices again.
    pub(super) fn pool_freed(&mut self, viewer: u16, channels: &Channels) {
        let mut freed = std::mem::take(&mut self.viewers[viewer].freed);
        channels.warm(freed.iter().copied());
        self.viewers[viewer].streams.warm(&freed);
        freed.drain(..).for_each(|index| self.pool(viewer, index));
        self.viewers[viewer].freed = freed;
    }

    fn pool(&mut self, viewer: u16, index: u16) {
        let Some(slot) = self.viewers[viewer].streams.slot(index) else { return };
        self.trace(viewer, index, ChannelStep::Pooled);
        let state = &mut self.viewers[viewer];
        if let Some(held) = state.held.get_mut(usize::from(index)) {
            *held = Held::default();
        }
        state.streams.release(index);
        let actor = Some(self.store[slot].id).filter(|_| self.store[slot].is_present());
        let Some(subscriber) = self.store[slot].subscriber(viewer) else {
            return self.on_detached_channel_gone(slot);
        };
        if let (Some(actor), Kept::Nothing) = (actor, subscriber.kept) {
            state.recent.insert(actor, self.now);
        }
        // Only now may the actor have another channel, so a new open cannot overtake the close.
        subscriber.link = Link::None;
        state.touch(slot, subscriber);
    }

    pub(crate) fn on_dropped(&mut self, viewer: u16, index: u16, reason: DropReason) {
        self.calls_dropped +=
            u64::from(reason == DropReason::Closing && self.actor_on(viewer, index).is_some());
        self.trace(viewer, index, ChannelStep::Dropped(reason));
    }
}
