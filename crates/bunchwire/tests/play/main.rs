//! Time, interpolation, prediction and lag compensation, on the simulated network.

mod blending;
mod boarding;
mod crowds;
mod game;
mod interpolation;
mod listen_server;
mod overruling;
mod parts;
mod poses;
mod prediction;
mod rates;
mod resting;
mod rewinding;
mod riding;
mod rig;
mod run_time;
mod shots;
mod taps;
mod time;
mod writing;
mod yard;
