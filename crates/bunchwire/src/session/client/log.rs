//! A client's log: its rarer events, as they are polled.

use std::time::Duration;

use tracing::Span;

use crate::log::{Kind, Options, Throttle, clean, event_if};
use crate::replica::ClientEvent;
use crate::session::Url;

const TARGET: &str = "bunchwire::client";

pub(super) struct Log {
    /// Of the server that was last opened.
    opened: Span,
    /// Of the connection that has yet to be told closed. It can be to the server before.
    connected: Option<Span>,
    options: Options,
    comings_and_goings: Throttle,
    warnings: Throttle,
}

impl Default for Log {
    fn default() -> Self {
        Self {
            opened: Span::none(),
            connected: None,
            options: Options::default(),
            comings_and_goings: Throttle::new(Kind::Players),
            warnings: Throttle::new(Kind::Warnings),
        }
    }
}

impl Log {
    pub fn on_open(&mut self, url: &Url) {
        self.opened = tracing::warn_span!(
            target: TARGET, parent: None, "connection",
            host = url.host().map(clean), port = url.port(), name = url.player_name().map(clean)
        );
        self.on_login(url);
    }

    pub fn on_login(&mut self, url: &Url) {
        self.options.remember(url);
    }

    #[inline]
    pub fn on_event(&mut self, now: Duration, event: &ClientEvent) {
        use ClientEvent::{Changed, Despawned, Rpc, Spawned};
        if !matches!(event, Changed(_) | Spawned(_) | Despawned { .. } | Rpc(_)) {
            self.on_rare_event(now, event);
        }
    }

    #[cold]
    fn on_rare_event(&mut self, now: Duration, event: &ClientEvent) {
        macro_rules! say {
            ($throttle:ident, $level:ident, $($fields:tt)+) => {
                event_if!(
                    self.$throttle.admits(now, None),
                    $level, TARGET, self.connected.as_ref().unwrap_or(&self.opened), $($fields)+
                )
            };
        }
        match event {
            ClientEvent::Connected { .. } => {
                self.connected = Some(self.opened.clone());
                say!(comings_and_goings, DEBUG, "connected");
            }
            ClientEvent::LoadMap(map) => {
                say!(comings_and_goings, INFO, map = clean(map), "loading")
            }
            ClientEvent::Joined { name, resumed, .. } => say!(
                comings_and_goings,
                INFO,
                name = clean(name),
                "{}",
                if *resumed { "resumed" } else { "joined" }
            ),
            ClientEvent::ChildLeft { name, ending } => say!(
                comings_and_goings,
                INFO,
                name = clean(name),
                reason = ending.reason.name(),
                detail = self.options.clean(&ending.detail),
                "left"
            ),
            ClientEvent::Closed(ending) => {
                say!(
                    comings_and_goings,
                    INFO,
                    reason = ending.reason.name(),
                    detail = self.options.clean(&ending.detail),
                    "closed"
                );
                self.connected = None;
            }
            ClientEvent::Reconnecting { attempt, .. } => {
                say!(comings_and_goings, INFO, attempt, "reconnecting")
            }
            ClientEvent::CallsLost { actor, count } => {
                say!(warnings, WARN, actor = actor.guid(), count, "calls lost")
            }
            ClientEvent::Warning(text) => {
                say!(warnings, WARN, detail = self.options.clean(text), "warning")
            }
            _ => {}
        }
    }
}
