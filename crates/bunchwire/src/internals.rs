//! What Bunchwire's own tools and tests need, and a game does not. Nothing here, and
//! nothing else that the documentation hides, is promised to stay. Those crates pin this one's version.

pub use crate::channel::reassembly::{Break, Carrier, Joined, Piece, Reassembler, sequence_lead};
pub use crate::channel::{Replay, Replayed, is_padding, messages_in};
pub use crate::codec::observer::{
    Observation, ObservedActor, ObservedConnection, ObservedState, Observer,
};
#[cfg(feature = "host")]
pub use crate::host::{
    capture::create_private,
    probe::{Probe, ProbeFailure, ProbeReport, ProbeStep},
    socket::Socket,
};
pub use crate::link::{PROTOCOL_VERSION, SealedDatagram};

/// The value that a derive's conversion has written.
pub fn value_of<'a>(kind: &'a crate::schema::Kind, words: &'a [u64]) -> crate::Value<'a> {
    crate::Value::new(kind, words)
}

/// What the text of a `CloseReason` message says.
pub fn decode_ending(text: &str) -> crate::Ending {
    crate::Ending::decode(text)
}

/// Whether a server's capture is being written. One that fails has ended.
#[cfg(feature = "host")]
pub fn server_is_capturing(server: &mut crate::Server) -> bool {
    server.port().tap.recorder.is_some()
}

/// The same for a client's.
#[cfg(feature = "host")]
pub fn client_is_capturing(client: &mut crate::Client) -> bool {
    client.port().tap.recorder.is_some()
}

/// The console's parser and its ways with a terminal.
#[cfg(feature = "host")]
pub mod console {
    pub use crate::host::console::command::{Command, Owner, PlayerRef};
    pub use crate::host::console::parse::{ParseError, parse};
    pub use crate::host::console::streams::read_lines;
    pub use crate::host::console::text::Table;
    pub use crate::wording::escape;
}

/// The limits that are not a game's concern.
pub mod guards {
    pub use crate::limits::guards::*;
}

/// Unreal's datagram formats, as plain encode and decode.
pub mod wire {
    pub use crate::wire::*;
}
