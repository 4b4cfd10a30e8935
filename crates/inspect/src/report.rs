//! What a capture holds, as plain data. Times are seconds from its first frame.

use std::net::SocketAddr;
use std::ops::{Index, IndexMut};

use bunchwire::internals::wire::Side;
use serde::{Serialize, Serializer};

use crate::payload::Part;

/// The outcome of reading a capture. Counts are over both directions.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    /// The file's records, whatever they hold.
    pub frames: u64,
    /// UDP datagrams.
    pub datagrams: u64,
    /// Those that belong to a handshake, a key exchange or the check of a new address.
    pub handshakes: u64,
    /// Those whose packet or bunch framing fails.
    pub undecoded: u64,
    /// Bunches. Each fragment and each resend counts.
    pub bunches: u64,
    /// Spawns, those of level actors too.
    pub spawns: u64,
    /// Distinct NetGUIDs exported with a path on a connection, outers included.
    pub paths: u64,
    /// The UDP payload of all datagrams, as the capture has it.
    pub bytes: u64,
    /// What the seals of an unsealed capture added to that on the wire.
    pub seal_bytes: u64,
    /// What each bit of `bytes` is for.
    pub bits: Bits,
    /// The Unix time of the first frame.
    pub started: f64,
    /// The time of the last.
    pub seconds: f64,
    /// The connections, in order of appearance.
    pub connections: Vec<Connection>,
    /// Each use of a channel, in order of appearance.
    pub channels: Vec<Life>,
    /// Actors' payloads by class, the largest first.
    pub classes: Vec<ClassUsage>,
    /// The same by actor, over all connections to its server.
    pub actors: Vec<ActorUsage>,
    /// The same by property and call.
    pub properties: Vec<PropertyUsage>,
    /// What was not decoded, and why.
    pub problems: Vec<Problem>,
}

/// Every bit of a capture's datagrams is in exactly one of these.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Bits {
    /// Handshake datagrams.
    pub handshakes: u64,
    /// Prefixes, packet headers and stop bits.
    pub packet_headers: u64,
    /// Bunch headers, and the ticks of state bunches.
    pub bunch_headers: u64,
    /// Control messages.
    pub control: u64,
    /// NetGUID exports.
    pub exports: u64,
    /// Spawns, updates and calls.
    pub actors: u64,
    /// The payloads of other kinds of channel.
    pub other_channels: u64,
    /// Payloads that the capture has already had: resends and duplicates.
    pub repeated: u64,
    /// Unfinished messages, entries of state bunches that cannot be told apart, and sealed datagrams
    /// that the capturing end dropped.
    pub unread: u64,
    /// Undecoded datagrams.
    pub undecoded: u64,
}

impl Bits {
    /// Each share with a name for people.
    pub fn shares(&self) -> [(&'static str, u64); 10] {
        [
            ("actors", self.actors),
            ("packet headers", self.packet_headers),
            ("bunch headers", self.bunch_headers),
            ("control", self.control),
            ("exports", self.exports),
            ("other channels", self.other_channels),
            ("repeated", self.repeated),
            ("handshakes", self.handshakes),
            ("unread", self.unread),
            ("undecoded", self.undecoded),
        ]
    }
}

/// One value for each direction. It is indexed by the sender.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct BothWays<T> {
    /// From the server.
    pub to_client: T,
    /// From the client.
    pub to_server: T,
}

impl BothWays<u64> {
    /// The sum of both.
    pub fn total(&self) -> u64 {
        self.to_client + self.to_server
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.to_client += other.to_client;
        self.to_server += other.to_server;
    }
}

impl<T> Index<Side> for BothWays<T> {
    type Output = T;

    fn index(&self, sender: Side) -> &T {
        if sender == Side::Server { &self.to_client } else { &self.to_server }
    }
}

impl<T> IndexMut<Side> for BothWays<T> {
    fn index_mut(&mut self, sender: Side) -> &mut T {
        if sender == Side::Server { &mut self.to_client } else { &mut self.to_server }
    }
}

/// One connection, or an attempt at one.
#[derive(Clone, Debug, Serialize)]
pub struct Connection {
    /// Counted from 1.
    pub number: usize,
    /// The client's last address.
    pub client: SocketAddr,
    /// The server's.
    pub server: SocketAddr,
    /// `5.7`, `5.1` or `legacy`.
    #[serde(rename = "wire_layout")]
    pub layout: String,
    /// How that is known.
    #[serde(rename = "wire_layout_from")]
    pub layout_from: LayoutSource,
    /// The length of the magic.
    pub magic_bits: u32,
    /// Whether it uses Bunchwire's sealed envelope.
    pub sealed: bool,
    /// Whether the capture has its handshake, and does not begin in its middle.
    pub has_handshake: bool,
    /// The client's network version.
    pub network_version: Option<u32>,
    /// The first player's name.
    pub player: Option<String>,
    /// The last map.
    pub map: Option<String>,
    /// Why it ended, if the capture has a refusal or goodbye.
    pub ending: Option<Ending>,
    /// Its first datagram.
    pub first_seen: f64,
    /// Its last.
    pub last_seen: f64,
    /// What went each way.
    #[serde(flatten)]
    pub traffic: BothWays<Traffic>,
    /// Its first handshake steps, control messages and changes of address.
    pub story: Vec<Line>,
    /// The paths that were exported on it.
    pub exports: Vec<ExportedPath>,
}

/// Why a connection ended, in the console's words.
#[derive(Clone, Debug, Serialize)]
pub struct Ending {
    /// The name of an [`EndReason`](bunchwire::EndReason).
    pub reason: &'static str,
    /// The text that came with it. It may be empty.
    pub detail: String,
}

/// The evidence for a connection's layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LayoutSource {
    /// The options or the capture's description.
    Given,
    /// The handshake's version, or its lack of one.
    Handshake,
    /// The length of the prefix, or the flags of a fragment.
    Packets,
    /// Nothing: 5.1 and 5.7 read the same so far.
    Assumed,
}

/// One direction of a connection.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Traffic {
    /// Datagrams.
    pub datagrams: u64,
    /// Their bytes.
    pub bytes: u64,
    /// The datagrams that are undecoded.
    pub undecoded: u64,
    /// Distinct packets in the capture.
    pub packets: u64,
    /// Packets that the receiver reported lost, in the capture or not.
    pub lost: u64,
    /// Packet numbers that the capture skips.
    pub missing: u64,
    /// Packets that came after a newer one.
    pub late: u64,
    /// Further copies of packets.
    pub duplicates: u64,
    /// Reliable bunches that were sent again.
    pub resent: u64,
    /// The mean time from a packet with bunches to its acknowledgement, where the capture was made.
    pub ack_ms: Option<f64>,
}

/// A step of a connection.
#[derive(Clone, Debug, Serialize)]
pub struct Line {
    /// When.
    pub time: f64,
    /// `client` or `server`.
    pub from: &'static str,
    /// What.
    pub text: String,
}

/// What a NetGUID stands for.
#[derive(Clone, Debug, Serialize)]
pub struct ExportedPath {
    /// The NetGUID.
    pub id: u64,
    /// The names of its outers and its own, joined by dots.
    pub path: String,
}

/// One use of a channel's index, from its open until it is pooled.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Life {
    /// A number that no other life in the capture has.
    #[serde(skip)]
    pub id: usize,
    /// Its [connection's number](Connection::number).
    pub connection: usize,
    /// The index.
    pub channel: u32,
    /// `Control`, `Actor`, `State` or the name of another kind, if any bunch gave it away.
    #[serde(serialize_with = "in_lower_case")]
    pub kind: Option<String>,
    /// The actor's NetGUID.
    pub actor: Option<u64>,
    /// The actor's class.
    pub class: Option<String>,
    /// The actor's name, if Unreal exported one.
    pub name: Option<String>,
    /// Its first bunch.
    pub first_seen: f64,
    /// Its last bunch or step.
    pub last_seen: f64,
    /// The open, unless that was before the capture.
    pub opened: Option<f64>,
    /// When all opening bunches were acknowledged.
    pub acknowledged: Option<f64>,
    /// The close.
    pub closed: Option<f64>,
    /// Its reason.
    pub close_reason: Option<String>,
    /// When the close and all before it were acknowledged, which frees the index.
    pub pooled: Option<f64>,
    /// Its messages' payloads.
    pub bits: BothWays<u64>,
    /// Updates.
    pub updates: u64,
    /// Calls.
    pub calls: u64,
    /// Lost packets that had something of it.
    pub lost: u64,
    /// Reliable bunches that were sent again.
    pub resent: u64,
    /// What an actor's bits were for, with how often and how many.
    #[serde(skip)]
    pub(crate) parts: Vec<(Part, u64, BothWays<u64>)>,
}

/// As the console writes a channel's kind.
fn in_lower_case<S: Serializer>(kind: &Option<String>, serializer: S) -> Result<S::Ok, S::Error> {
    kind.as_deref().map(str::to_lowercase).serialize(serializer)
}

/// The payloads of all actors of one class.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ClassUsage {
    /// The class.
    pub class: String,
    /// Distinct actors.
    pub actors: u64,
    /// Updates.
    pub updates: u64,
    /// Calls.
    pub calls: u64,
    /// Their size, and that of the spawns.
    pub bits: BothWays<u64>,
}

/// The payloads of one actor.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ActorUsage {
    /// Its NetGUID, unless the capture lacks its spawn.
    pub id: Option<u64>,
    /// Its class.
    pub class: String,
    /// Its name, if Unreal exported one.
    pub name: Option<String>,
    /// The channels that it has had.
    pub channels: u64,
    /// Updates.
    pub updates: u64,
    /// Calls.
    pub calls: u64,
    /// Their size, and that of the spawns.
    pub bits: BothWays<u64>,
}

/// One part of a class's payloads.
#[derive(Clone, Debug, Default, Serialize)]
pub struct PropertyUsage {
    /// The class.
    pub class: String,
    /// A property, a `Call()`, one of Unreal's sub-objects, or something else in brackets.
    pub property: String,
    /// How often it was sent.
    pub count: u64,
    /// Its size in all.
    pub bits: BothWays<u64>,
}

/// Something that was not decoded.
#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    /// What kind of thing.
    pub subject: Subject,
    /// Why, and what to do about it.
    pub cause: &'static str,
    /// What the decoder stumbled on the first time. It may be empty.
    pub detail: &'static str,
    /// How many.
    pub count: u64,
    /// The first one's frame, counted from 1 as Wireshark does.
    pub first_frame: u64,
}

/// What a [`Problem`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// The file as a whole.
    Capture,
    /// Frames without a datagram to read.
    Frame,
    /// Datagrams that are undecoded or unopened.
    Datagram,
    /// Messages whose framing is sound, and whose content is not understood.
    Message,
}
