//! What a server's host logs of its ticks: a span for each, and that it cannot keep up.

use std::time::{Duration, Instant};

use tracing::{Level, Span};

use crate::log::REPORT_GAP;
use crate::session::SERVER_LOG;

pub(super) struct Pulse {
    /// The time that a tick has.
    budget: Duration,
    span: Span,
    /// When the frame began, if anybody listens.
    started: Option<Instant>,
    /// Since the last report: the ticks over the budget, and the longest.
    overruns: (u64, Duration),
    reported_unsent: u64,
    next_report: Duration,
}

impl Pulse {
    pub fn new(tick_rate: u32) -> Self {
        Self {
            budget: Duration::from_secs(1) / tick_rate.max(1),
            span: Span::none(),
            started: None,
            overruns: Default::default(),
            reported_unsent: 0,
            next_report: Duration::ZERO,
        }
    }

    pub fn begin(&mut self, number: u64) {
        self.span = tracing::debug_span!(target: SERVER_LOG, "tick", number);
        self.started = tracing::event_enabled!(target: SERVER_LOG, Level::WARN).then(Instant::now);
    }

    pub fn span(&self) -> Span {
        self.span.clone()
    }

    /// `unsent` counts all the datagrams that the system has ever refused.
    pub fn end(&mut self, now: Duration, unsent: u64) {
        self.span = Span::none();
        let Some(work) = self.started.take().map(|it| it.elapsed()) else { return };
        if work > self.budget {
            self.overruns = (self.overruns.0 + 1, self.overruns.1.max(work));
        }
        if now < self.next_report || (self.overruns.0 == 0 && unsent == self.reported_unsent) {
            return;
        }
        self.next_report = now.saturating_add(REPORT_GAP);
        if let (count @ 1.., longest) = std::mem::take(&mut self.overruns) {
            let [longest_ms, budget_ms] = [longest, self.budget].map(|it| it.as_millis() as u64);
            tracing::warn!(target: SERVER_LOG, count, longest_ms, budget_ms, "slow ticks");
        }
        if let count @ 1.. = unsent - std::mem::replace(&mut self.reported_unsent, unsent) {
            tracing::warn!(target: SERVER_LOG, count, "datagrams that the system would not send");
        }
    }
}
