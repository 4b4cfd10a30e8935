//! Time, interpolation, prediction and lag compensation, on the simulated network.

mod game;
mod interpolation;
mod listen_server;
mod prediction;
mod rates;
mod shots;
mod taps;
mod time;
