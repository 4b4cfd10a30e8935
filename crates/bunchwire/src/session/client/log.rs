//! A client's log: its rarer events, as they are polled.

use std::time::Duration;

use tracing::Span;

use crate::log::{Kind, Options, Throttle, clean, event_if};
use crate::replica::ClientEvent;
use crate::session::Url;

const TARGET: &str = "bunchwire::client";

/// What the lines about one server share.
#[derive(Clone)]
struct Visit {
    span: Span,
    options: Options,
}

pub(super) struct Log {
    /// To the server that was last opened.
    opened: Visit,
    /// The one that has yet to be told closed. It can be to the server before.
    connected: Option<Visit>,
    comings_and_goings: Throttle,
    warnings: Throttle,
}

impl Default for Log {
    fn default() -> Self {
        Self {
            opened: Visit { span: Span::none(), options: Options::default() },
            connected: None,
            comings_and_goings: Throttle::new(Kind::Players),
            warnings: Throttle::new(Kind::Warnings),
        }
    }
}

impl Log {
    pub fn on_open(&mut self, url: &Url) {
        let span = tracing::warn_span!(
            target: TARGET, parent: None, "connection",
            host = url.host().map(clean), port = url.port(), name = url.player_name().map(clean)
        );
        self.opened = Visit { span, options: Options::default() };
        self.opened.options.remember(url);
    }

    pub fn on_child(&mut self, url: &Url) {
        let visits = self.connected.iter_mut().chain([&mut self.opened]);
        visits.for_each(|it| it.options.remember(url));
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
        let Visit { span, options } = self.connected.as_ref().unwrap_or(&self.opened);
        macro_rules! say {
            ($throttle:ident, $level:ident, $($fields:tt)+) => {
                event_if!(
                    self.$throttle.admits(now, None),
                    $level, TARGET, span, $($fields)+
                )
            };
        }
        match event {
            ClientEvent::Connected { .. } => {
                say!(comings_and_goings, DEBUG, "connected");
                self.connected = Some(self.opened.clone());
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
                detail = options.clean(&ending.detail),
                "left"
            ),
            ClientEvent::Closed(ending) => {
                say!(
                    comings_and_goings,
                    INFO,
                    reason = ending.reason.name(),
                    detail = options.clean(&ending.detail),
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
                say!(warnings, WARN, detail = options.clean(text), "warning")
            }
            _ => {}
        }
    }
}
