//! The limits that keep the protocol sound, and bound what a peer or a file can cost.
//!
//! A peer that exceeds one loses its connection, unless the limit's comment says otherwise.

use std::time::Duration;

use super::PACKET_BYTES;

/// Packets in flight that may carry bunches: as many as one header can report on.
pub const PACKET_WINDOW: usize = 256;

/// Unacknowledged packets at which a connection times out, just before 14-bit numbers turn ambiguous.
pub const UNACKNOWLEDGED_PACKETS: usize = 8000;

/// Early packets kept while an earlier one is awaited.
pub const REORDERED_PACKETS: usize = 64;

/// The longest wait for a missing packet. Everything behind it waits too.
pub const REORDER_WAIT: Duration = Duration::from_millis(160);

/// Reliable bunches in flight on one channel. Further ones wait their turn.
pub const RELIABLE_WINDOW: usize = 256;

/// Numbers in one value, however it nests. Neither a message's size nor each list's length bounds them.
pub const VALUE_WORDS: usize = 1 << 20;

/// Steps remembered of a moving property. A client further behind gets the whole value.
pub const MOTION_HISTORY: usize = 32;

/// Code units in a string of a control message: room for a URL with a ticket.
pub const STRING_UNITS: usize = 4096;

/// Connections that have proved their address but not joined. A newcomer pushes out the oldest.
pub const PENDING_CONNECTIONS: usize = 1024;

/// Key exchanges that a server starts in a second, with a burst of two seconds' worth. Further clients wait.
pub const KEY_EXCHANGES: u32 = 1000;

/// Those of them for one IPv4 address or IPv6 /64.
pub const HOST_KEY_EXCHANGES: u32 = 250;

/// How long a handshake cookie is good for.
pub const COOKIE_LIFETIME: Duration = Duration::from_secs(40);

/// Used cookies remembered, so that a replayed handshake starts nothing.
pub const SPENT_COOKIES: usize = 8192;

/// How long a closing connection waits for more of its reliable data to arrive before it says goodbye.
pub const CLOSE_FLUSH: Duration = Duration::from_secs(3);

/// How long it waits in all, so that a peer cannot hold it by taking a little at a time.
pub const CLOSE_FLUSH_TOTAL: Duration = Duration::from_secs(30);

/// How long a goodbye is repeated to a peer that does not answer.
pub const CLOSE_LINGER: Duration = Duration::from_millis(1500);

/// Events that a client's game has not polled. Beyond it the connection closes with `overflow`.
pub const CLIENT_EVENTS: usize = 1 << 20;

/// Actors that a client holds, dormant ones included.
pub const CLIENT_ACTORS: usize = 1 << 20;

/// Bytes of the schema that a server describes to a client of another build, as compact JSON.
/// Once deflated, it also has to fit one message.
pub const SCHEMA_BYTES: usize = 16 * 1024 * 1024;

/// Classes in such a schema.
pub const SCHEMA_CLASSES: usize = 4096;

/// Numbers in its classes and level actors, and in the copies that the client then holds.
pub const SCHEMA_WORDS: usize = 1 << 25;

/// Runs of level actors that a restored map may have in another order, so that one message numbers them all.
pub const LEVEL_RUNS: usize = 32_768;

/// Ticks that wait for a checkpoint's disk. Beyond them the server warns, and later writes the whole match.
pub const CHECKPOINT_BACKLOG: usize = 256;

/// Ticks that wait for a recording's disk. Beyond them the server warns, and the replay has a gap.
pub const REPLAY_BACKLOG: usize = 256;

/// Memory of a replay's match at one tick, and of one tick's changes. A file that needs more plays no further.
pub const REPLAY_BYTES: usize = 256 * 1024 * 1024;

/// Bytes of one block of a replay, once inflated.
pub const REPLAY_BLOCK_BYTES: usize = 128 * 1024 * 1024;

/// Memory of the ticks that are kept for killcams. Beyond it the oldest go early.
pub const KILLCAM_BYTES: usize = 64 * 1024 * 1024;

/// Bytes of one killcam's clip. A larger one is not sent, and the server warns.
pub const CLIP_BYTES: usize = 8 * 1024 * 1024;

/// Inputs of a predicted pawn that the server has not applied. Beyond them the pawn waits.
pub const PENDING_INPUTS: usize = 128;

/// Actors of which one action tells how its player drew them, if that was not at the view.
pub const SIGHTINGS: usize = 8;

/// The server's refusals of inputs that no prediction has taken. Beyond them the oldest is forgotten.
pub const REFUSED_INPUTS: usize = 256;

/// An owner's writes to one actor that wait on the server. Beyond them the oldest is skipped.
pub const PENDING_WRITES: usize = 32;

/// States of one actor that wait to be drawn. Beyond them the oldest is skipped.
pub const INTERPOLATED_STATES: usize = 256;

/// Datagrams that emulation delays in one direction. Further ones are dropped.
pub const EMULATED_DATAGRAMS: usize = 65_536;

/// Bytes of one configuration file.
pub const CONFIG_FILE_BYTES: usize = 16 * 1024 * 1024;

/// Bytes of one console line: room for the largest value, written as JSON.
pub const CONSOLE_LINE_BYTES: usize = 4 * 1024 * 1024;

/// Console lines read ahead of the one that runs. Beyond them the writer waits.
pub const CONSOLE_LINES: usize = 256;

/// Console output that nobody has read. Beyond it commands wait, and events are counted and left out.
pub const CONSOLE_BACKLOG_BYTES: usize = 32 * 1024 * 1024;

/// Open connections to a server's HTTP port, WebSockets included. Further ones get 503.
pub const HTTP_CONNECTIONS: usize = 2048;

/// Those from one IPv4 address or IPv6 /64, except loopback and trusted proxies. Further ones get 429.
pub const HTTP_CONNECTIONS_PER_HOST: usize = 256;

/// How long an HTTP connection takes new requests, or a WebSocket stays without a game connection.
pub const HTTP_PATIENCE: Duration = Duration::from_secs(10);

/// WebSockets on one server, so that players leave room for the dashboard and health checks.
pub const WEBSOCKETS: usize = 1024;

/// Bytes of one WebSocket message: a sealed packet.
pub const WEBSOCKET_MESSAGE_BYTES: usize = PACKET_BYTES + 64;

/// Datagrams queued each way for one WebSocket. Beyond it the peer waits, and ours are lost.
pub const WEBSOCKET_QUEUE: usize = 128;

/// Players, channels or actors in one list of the dashboard or its console.
pub const DASHBOARD_ROWS: usize = 1000;

/// Actors on the dashboard's map that the chosen player has, and as many others. More are sampled.
pub const DASHBOARD_DOTS: usize = 4096;

/// Actors that one tick looks at for that map. A larger world takes several ticks.
pub const DASHBOARD_SWEEP: usize = 16_384;
