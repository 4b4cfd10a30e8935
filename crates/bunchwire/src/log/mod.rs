//! What every line of the log passes through. It goes by the caller's time, and nothing reads it back.
//!
//! Refusals get a line a second for each host and four for all hosts, after a burst. Everything else that a peer
//! can cause has its own limit, and `lines left out` gives the count. Frequent things, such as dropped datagrams
//! and calls, are summed up every 10 s. The values of a player's URL options are hidden like keys, from four bytes
//! up.

mod text;
mod throttle;

pub(crate) use text::{Options, clean};
pub(crate) use throttle::{Kind, REPORT_GAP, Throttle};

/// An event whose fields are worked out, and whose `if` is asked, only if somebody listens.
macro_rules! event_if {
    ($is_admitted:expr, $level:ident, $target:expr, $span:expr, $($fields:tt)+) => {
        if tracing::event_enabled!(target: $target, tracing::Level::$level) && $is_admitted {
            tracing::event!(target: $target, parent: $span, tracing::Level::$level, $($fields)+);
        }
    };
}

pub(crate) use event_if;
