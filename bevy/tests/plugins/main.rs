//! A server app and client apps, joined in memory.

mod calls;
mod entities;
mod interpolation;
#[rustfmt::skip]
mod manual;
mod players;
mod replays;
mod restoring;
mod simulation;
mod support;
