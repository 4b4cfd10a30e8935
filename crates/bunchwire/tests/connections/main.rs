//! The life of connections: logging in, ending, resuming, moving, and the envelope around them.

#[path = "../common/mod.rs"]
mod common;
mod support;

mod children;
mod churn;
mod draining;
mod emulation;
mod endings;
mod flushing;
mod forgotten;
#[cfg(feature = "host")]
mod hosts;
mod login;
mod narrow;
mod own_channels;
mod rates;
mod rebinding;
mod reconnect;
mod refusals;
mod resume;
mod sealed;
#[cfg(feature = "tickets")]
mod tickets;
mod timeouts;
mod timing;
mod types;
mod wrap;
