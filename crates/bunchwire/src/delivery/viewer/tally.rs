//! What has become of a client's reliable calls, so that it can tell its game of those that never ran.
//!
//! A channel's close says how many were heard on it, and the rest were overtaken. Those that were
//! heard and refused are listed for the session to report.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::channel::ChannelIndex;
use crate::schema::ActorId;

#[derive(Default)]
pub(super) struct CallTally {
    /// By channel. The count wraps, as the client's does.
    heard: FxHashMap<ChannelIndex, u32>,
    /// By the actor whose channel carried them.
    refused: BTreeMap<ActorId, u32>,
}

impl CallTally {
    pub fn on_heard(&mut self, channel: ChannelIndex) {
        let heard = self.heard.entry(channel).or_default();
        *heard = heard.wrapping_add(1);
    }

    pub fn on_refused(&mut self, actor: ActorId) {
        *self.refused.entry(actor).or_default() += 1;
    }

    /// How many calls a channel that is closing has heard.
    #[inline]
    pub fn on_closing(&mut self, channel: ChannelIndex) -> u32 {
        if self.heard.is_empty() { 0 } else { self.heard.remove(&channel).unwrap_or(0) }
    }

    #[inline]
    pub fn pop_refused(&mut self) -> Option<(ActorId, u32)> {
        self.refused.pop_first()
    }
}
