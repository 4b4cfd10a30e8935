//! The C functions, called as C would call them. `.ci/c` builds and runs real C and C++ programs.

#![allow(unsafe_code, reason = "it calls the C functions as C would")]

mod checkpoints;
mod connections;
mod describing;
mod logins;
mod misuse;
mod playing;
mod promises;
mod replays;
mod sessions;
mod spawns;
mod support;
mod values;
mod visibility;
mod writing;
