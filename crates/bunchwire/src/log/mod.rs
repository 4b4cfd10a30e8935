//! What every line of the log passes through. It goes by the caller's time, and nothing reads it back.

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
