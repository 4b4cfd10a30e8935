//! The functions that C calls, and the only `unsafe` code in the workspace.
//!
//! Each `unsafe` block here follows one of C's pointers, and rests on the one promise that
//! the header asks of every caller: a pointer that is not null leads to as much as its description
//! says, which nothing else changes during the call. A pointer to one plain value is an `Option` of a
//! reference, which is the same thing to C and needs no such block. `callbacks` has the one exception.

#![allow(unsafe_code, reason = "exporting a function and following C's pointers both need it")]
#![expect(
    clippy::missing_safety_doc,
    reason = "the one rule is above, and at the top of the header"
)]

pub mod callbacks;
mod pointers;
mod structs;

// In the order of the header.
pub mod library;

pub mod classes;

pub mod schema;

pub mod endpoint;

pub mod session;

pub mod frame;

pub mod actors;

pub mod values;

pub mod views;

pub mod calls;

pub mod players;

pub mod logins;

pub mod channels;

pub mod relevancy;

pub mod play;

pub mod writes;

pub mod checkpoints;

pub mod replays;

pub mod watching;

use bunchwire::Server;

use crate::endpoint::Endpoint;
use crate::error::{Error, Result, guard};
use crate::handles::with_endpoint;
use crate::{bw_endpoint, bw_status};

/// The body of a function of either kind of endpoint.
fn on_endpoint(
    handle: *const bw_endpoint,
    body: impl FnOnce(&mut Endpoint) -> Result,
) -> bw_status {
    guard(|| with_endpoint(handle, body))
}

/// The body of a function that only a server has.
fn on_server(handle: *const bw_endpoint, body: impl FnOnce(&mut Server) -> Result) -> bw_status {
    on_endpoint(handle, |endpoint| body(endpoint.side.server()?))
}

fn unknown_constant(name: &str, prefix: &str) -> Error {
    bw_status::BW_ERROR_INVALID
        .because(format_args!("`{name}` is not one of the {prefix} constants"))
}
