//! A viewer as its connection's scheduler sees it.

use super::Viewer;
use super::flush::ViewerFlush;
use crate::channel::{Channels, Source};
use crate::delivery::Frame;
use crate::delivery::channels::Output;
use crate::delivery::outlook::Outlook;
use crate::delivery::workers::Workspace;
use crate::wire::BitWriter;

pub(super) struct ViewerSource<'a> {
    pub viewer: &'a mut Viewer,
    pub frame: &'a Frame<'a>,
    pub workspace: &'a mut Workspace,
}

impl ViewerSource<'_> {
    fn flush<'a>(&'a mut self, channels: &'a mut Channels) -> ViewerFlush<'a> {
        ViewerFlush::new(self.viewer, self.frame, self.workspace, channels)
    }

    #[inline]
    fn has_steps_to_take(&self) -> bool {
        let viewer = &*self.viewer;
        viewer.has_queued_work()
            || viewer.channels.has_messages()
            || !viewer.calls_in_flight.is_empty()
    }
}

impl Source for ViewerSource<'_> {
    #[inline]
    fn is_idle(&self) -> bool {
        !self.has_steps_to_take() && self.viewer.channels.update_bytes() == 0
    }

    fn prepare(&mut self, channels: &mut Channels, allowance: usize) -> usize {
        if self.has_steps_to_take() {
            self.flush(channels).queue_messages(allowance);
        }
        self.viewer.channels.update_bytes()
    }

    fn open(&mut self, channels: &mut Channels, bytes: usize) -> usize {
        if self.viewer.has_queued_work() {
            self.flush(channels).open_small(bytes);
        }
        self.viewer.to_open.len()
    }

    fn choose_updates(&mut self, channels: &mut Channels, bytes: usize) -> (usize, usize) {
        let mut out = Output { frame: self.frame, encoder: &mut self.workspace.encoder, channels };
        let outlook = Outlook::new(self.frame, &self.viewer.party);
        self.viewer.channels.choose_updates(&mut out, &outlook, bytes)
    }

    #[inline]
    fn has_updates(&self) -> bool {
        self.viewer.channels.has_chosen_updates()
    }

    fn lead(&mut self, packet: &mut BitWriter) {
        self.viewer.channels.write_tick(self.frame.tick, packet);
    }

    fn fill(&mut self, number: u64, packet: &mut BitWriter, end: usize) {
        self.viewer.channels.fill(self.frame, &mut self.workspace.encoder, number, packet, end);
    }
}
