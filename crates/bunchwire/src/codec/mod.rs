//! What actor channels and state bunches carry, and how it is written and read.
//!
//! It holds no actors and knows no connection. A client and the inspector read with the same [`Decoder`].

mod call;
mod contents;
mod decoder;
mod draft;
mod entry;
mod layout;
mod message;
pub(crate) mod motion;
#[cfg(feature = "internals")]
pub(crate) mod observer;
mod state_bunch;
#[cfg(feature = "internals")]
mod version1;

pub use call::{Call, CallError};
pub(crate) use call::{OutgoingCall, Request};
pub(crate) use contents::{Contents, KnownContents};
pub(crate) use decoder::{Decoder, EntryTarget, ReceivedRow};
pub(crate) use draft::Draft;
pub(crate) use entry::{Committed, Relations, holds, store};
pub(crate) use layout::ClassLayout;
pub(crate) use message::{ActorMessage, Identity, class_guid, is_named, write};
pub(crate) use state_bunch::{BlockWriter, StateBunch};
