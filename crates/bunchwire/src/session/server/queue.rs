//! The events that wait for the game.

use std::collections::VecDeque;

use super::ServerEvent;

/// Each is logged as it is raised, so the log does not depend on when the game polls.
#[derive(Default)]
pub(super) struct Events {
    queue: VecDeque<ServerEvent>,
    #[cfg(feature = "tracing")]
    pub log: super::log::Log,
}

impl Events {
    pub fn push_back(&mut self, event: ServerEvent) {
        #[cfg(feature = "tracing")]
        self.log.on_event(&event);
        self.queue.push_back(event);
    }

    pub fn extend(&mut self, events: impl IntoIterator<Item = ServerEvent>) {
        events.into_iter().for_each(|event| self.push_back(event));
    }

    pub fn pop_front(&mut self) -> Option<ServerEvent> {
        self.queue.pop_front()
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &ServerEvent> {
        self.queue.iter()
    }
}
