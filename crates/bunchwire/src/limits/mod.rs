//! The fixed limits that a game can meet, each with its reason.
//!
//! Those that it may tune are in [`Settings`](crate::Settings). A later release may raise a limit,
//! and never lowers one.

pub(crate) mod guards;

use std::time::Duration;

pub(crate) use guards::*;

/// Bytes in one packet, before sealing. Unreal's size; it passes every path that carries IPv6.
pub const PACKET_BYTES: usize = 1024;

/// Channels on one connection, and so the actors that one client can have awake.
pub const CHANNELS: usize = 32_767;

/// Channels of a game's own kinds that a client may have open, besides those with a fixed index.
pub const CLIENT_CHANNELS: usize = 16;

/// Bytes of one RPC's arguments, or of one message on a game's own channel.
pub const MESSAGE_BYTES: usize = 64 * 1024;

/// How long an unreliable call or message waits for bandwidth, or for its actor's channel, before it is shed.
pub const UNRELIABLE_WAIT: Duration = Duration::from_millis(100);

/// Encoded bytes of all the text, bytes, lists and maps of one actor, which its spawn carries at once.
pub const CONTENT_BYTES: usize = 1024 * 1024;

/// Items in one list or map. An item can take a single bit, so bytes alone would not bound memory.
pub const COLLECTION_ITEMS: usize = 128 * 1024;

/// Encoded bytes of the fixed-size properties of one class. An update is never split over packets.
pub const FIXED_STATE_BYTES: usize = 900;

/// Properties of one class, so that a set of them is one machine word. A nested struct counts once.
pub const PROPERTIES: usize = 64;

/// Depth of nested values, of exported outers, and of chains of owners or attachments.
pub const NESTING: usize = 16;

/// How long after an actor has left a client's view the client may still name it in a call.
pub const RECENT_ACTORS: Duration = Duration::from_secs(5);

/// How long a silent client stays the writer of its actors, before the server is in charge of them again.
pub const WRITER_SILENCE: Duration = Duration::from_secs(1);

/// Bytes of the text of a kick or refusal, so that a goodbye fits one packet.
pub const CLOSE_TEXT_BYTES: usize = 400;

/// How long a handover waits for the clients' last reliable calls.
pub const HANDOVER_WAIT: Duration = Duration::from_secs(3);

/// How long a console waits for the game to answer one of its own commands.
pub const COMMAND_PATIENCE: Duration = Duration::from_secs(10);

/// The least time for which a restored server keeps those who were playing, and a client follows a handover.
pub const RETURN_WINDOW: Duration = Duration::from_secs(30);

/// Marks in one replay. Further ones are left out.
pub const MARKS: usize = 16_384;

/// Bytes of a mark's name. A longer one is cut.
pub const MARK_BYTES: usize = 200;

/// Characters in a player's name.
pub const NAME_CHARS: usize = 64;

/// Players that share one connection.
pub const LOCAL_PLAYERS: usize = 4;

/// Connections on one server, so that 16 bits name one.
pub const CONNECTIONS: usize = 60_000;

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_lists_every_limit() {
        let manual = std::fs::read_to_string(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../../docs/reference/limits.md"
        ))
        .unwrap();
        let declared = [include_str!("mod.rs"), include_str!("guards.rs")]
            .into_iter()
            .flat_map(str::lines)
            .filter_map(|line| line.strip_prefix("pub const ")?.split(':').next());
        let listed = manual.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next());
        assert_eq!(Vec::from_iter(listed), Vec::from_iter(declared));
    }
}
