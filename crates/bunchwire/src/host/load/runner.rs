//! One bot's frames, and what is measured of them.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Bot;
use crate::host::ClientHost;
use crate::{ClientEvent, EndReason, Traffic};

pub(super) struct Runner<B> {
    pub client: ClientHost,
    pub record: Record,
    bot: B,
    opened: Duration,
    is_playing: bool,
    /// Of its present connection.
    traffic: Option<Traffic>,
}

#[derive(Default)]
pub(super) struct Record {
    pub join_time: Option<Duration>,
    /// Of each connection that has ended.
    pub traffic: Vec<Traffic>,
    /// How often it had each reason and detail.
    pub errors: BTreeMap<(&'static str, String), usize>,
}

impl Record {
    fn note(&mut self, reason: &'static str, detail: String) {
        *self.errors.entry((reason, detail)).or_default() += 1;
    }
}

impl<B: Bot> Runner<B> {
    pub fn new(client: ClientHost, bot: B, opened: Duration) -> Self {
        Self { client, record: Record::default(), bot, opened, is_playing: true, traffic: None }
    }

    pub fn frame(&mut self, now: Duration) {
        self.client.begin_frame(now);
        while let Some(event) = self.client.poll_event() {
            if self.is_playing {
                self.bot.on_event(&mut self.client, &event);
            }
            match event {
                ClientEvent::Joined { .. } => {
                    self.record.join_time.get_or_insert(now - self.opened);
                }
                ClientEvent::Closed(ending) => {
                    self.record.traffic.extend(self.traffic.take());
                    if self.is_playing || ending.reason != EndReason::Disconnect {
                        self.record.note(ending.reason.name(), ending.detail);
                    }
                }
                ClientEvent::Warning(message) => self.record.note("warning", message),
                _ => {}
            }
        }
        if self.is_playing
            && let Err(error) = self.bot.play(&mut self.client)
        {
            // It would come again in every frame.
            self.record.errors.insert(("call", error.to_string()), 1);
        }
        self.client.end_frame(now);
        self.traffic = self.client.connection().map(|connection| connection.traffic);
    }

    pub fn leave(&mut self) {
        if self.record.join_time.is_none() && self.record.errors.is_empty() {
            self.record.note("unfinished", "still connecting when the time was up".into());
        }
        self.is_playing = false;
        self.client.disconnect();
    }
}
