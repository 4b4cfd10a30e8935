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
    checkpoints::Checkpoints,
    probe::{Probe, ProbeFailure, ProbeReport, ProbeStep},
    socket::Socket,
};
pub use crate::link::{PROTOCOL_VERSION, SealedDatagram};
pub use crate::recording::parts::{PlainBlock, join_replay, split_replay};

/// The value that a derive's conversion has written.
pub fn value_of<'a>(kind: &'a crate::schema::Kind, words: &'a [u64]) -> crate::Value<'a> {
    crate::Value::new(kind, words)
}

/// The value of this kind that some bytes start with on the wire, as JSON.
pub fn decode_value(kind: &crate::schema::Kind, bytes: &[u8]) -> Option<serde_json::Value> {
    let mut words = Vec::new();
    kind.decode(&mut wire::BitReader::new(bytes), &mut words).ok()?;
    Some(value_of(kind, &words).to_json())
}

/// A schema's JSON as the text of a notice.
pub fn pack_description(json: &str) -> String {
    crate::schema::description::pack(json)
}

/// The schema in such a notice, if a client would take it.
pub fn read_description(packed: &str) -> Option<crate::Schema> {
    crate::Schema::from_description(packed).ok()
}

/// About how much memory a schema and its decoder take.
pub fn footprint_of(schema: &crate::Schema) -> usize {
    let classes = schema.classes().iter().map(|class| class.plainest_words());
    let placed = schema.levels().iter().flat_map(|it| it.placed()).flat_map(|it| &it.properties);
    8 * classes.chain(placed.map(Vec::len)).sum::<usize>() + 4 * schema.to_compact_json().len()
}

/// A flush that calls `before_saving` once the tick is sent.
pub fn flush_in_halves(
    server: &mut crate::Server,
    now: std::time::Duration,
    before_saving: impl FnOnce(),
) {
    server.flush_in_halves(now, before_saving);
}

/// The tick of each of a replay's keyframes.
pub fn keyframe_ticks(
    replay: &mut crate::replay::Replay,
) -> Result<Vec<u64>, crate::replay::ReplayError> {
    replay.keyframe_ticks()
}

/// A text file as editors save it: UTF-8, or UTF-16 with a byte order mark.
#[cfg(feature = "files")]
pub fn decode_text(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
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
    pub use crate::host::console::command::{Command, Owner, PlayerRef, WatchRef};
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
