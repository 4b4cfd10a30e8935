//! The C interface to Bunchwire. `include/bunchwire.h` is generated from this crate, and
//! `docs/guides/c.md` is its manual.
//!
//! The functions in `api` check pointers, turn them into references, and stop panics. All else is
//! safe Rust, and items have the names that C knows them by.
//!
//! `.ci/c --write-header` regenerates the header. `.ci/c` checks that it is current, installs the package, and
//! plays the examples against the `bunchwire` command under valgrind. It also runs the first release's examples,
//! built with that release's header from `tests/stored`, on today's library.

#![expect(non_camel_case_types, reason = "the names are C's")]

mod access;
mod api;
mod describe;
mod endpoint;
mod error;
mod events;
mod handles;
mod ids;
mod lent;
mod logins;
mod numbered;
mod options;
mod play;
mod saving;
mod spawns;
mod values;
mod view;
mod watch;

pub use api::actors::*;
pub use api::calls::*;
pub use api::channels::*;
pub use api::checkpoints::*;
pub use api::classes::*;
pub use api::endpoint::*;
pub use api::frame::*;
pub use api::library::*;
pub use api::logins::*;
pub use api::play::*;
pub use api::players::*;
pub use api::relevancy::*;
pub use api::replays::*;
pub use api::schema::*;
pub use api::session::*;
pub use api::values::*;
pub use api::views::*;
pub use api::watching::*;
pub use api::writes::*;
pub use error::bw_status;
pub use events::{bw_event, bw_event_kind, bw_reason};
pub use handles::{bw_endpoint, bw_schema};
pub use ids::{bw_actor, bw_channel, bw_class, bw_player, bw_property, bw_rpc};
pub use logins::bw_login;
pub use spawns::bw_object;
pub use values::types::*;
pub use view::{
    BW_VIEW_CURRENT, BW_VIEW_DRAWN, BW_VIEW_PREDICTED, BW_VIEW_REWOUND, BW_VIEW_WRITTEN, bw_view,
};
pub use watch::*;
