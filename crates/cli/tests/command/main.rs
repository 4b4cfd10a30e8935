//! The command as its users run it: real processes on real loopback sockets.

mod bots;
mod checkpoints;
mod completions;
mod connections;
mod console;
mod fleet;
mod http;
mod inspect;
mod log;
mod output;
mod process;
mod replays;
mod schema;
mod sidecar;
mod soak;
#[cfg(unix)]
mod terminal;
mod tools;
