//! A game's own server with a site, as browsers and monitoring reach it over loopback.

mod access;
mod commands;
mod dashboard;
mod monitoring;
mod replays;
mod rig;
mod sockets;
