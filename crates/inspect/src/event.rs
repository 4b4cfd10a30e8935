//! What happens in a capture, told as it is read.

use std::fmt;

use bunchwire::internals::wire::Side;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Map, Value};

use crate::Life;

/// Characters of one value that people are shown.
const VALUE_CHARS: usize = 120;

/// Hears what the [filter](crate::Filter) admits. `()` ignores it all.
pub trait Watcher {
    /// Something has happened.
    fn on_event(&mut self, _event: &Event<'_>) {}

    /// A datagram of `bytes` has gone over the connection with this number.
    fn on_datagram(&mut self, _time: f64, _connection: usize, _from: Side, _bytes: usize) {}
}

impl Watcher for () {}

/// A kind of [`Event`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    /// A step of a handshake or key exchange.
    Handshake,
    /// The client has a new address.
    Moved,
    /// A control message.
    Control,
    /// NetGUIDs are given their paths.
    Export,
    /// An actor's first message.
    Spawn,
    /// New values of properties.
    Update,
    /// An RPC.
    Call,
    /// A message on another kind of channel, or one that is not understood.
    Message,
    /// A channel's opening bunches are acknowledged.
    Acknowledged,
    /// A channel closes.
    Close,
    /// The close is acknowledged, and the index is free.
    Pooled,
    /// The receiver reports a packet lost. It is told for the connection, and for each channel in it.
    Lost,
    /// A reliable bunch is sent again.
    Resent,
}

impl EventKind {
    /// The kind as one lower-case word.
    pub fn name(self) -> &'static str {
        match self {
            Self::Handshake => "handshake",
            Self::Moved => "moved",
            Self::Control => "control",
            Self::Export => "export",
            Self::Spawn => "spawn",
            Self::Update => "update",
            Self::Call => "call",
            Self::Message => "message",
            Self::Acknowledged => "acknowledged",
            Self::Close => "close",
            Self::Pooled => "pooled",
            Self::Lost => "lost",
            Self::Resent => "resent",
        }
    }
}

/// What a capture knows of the time of a lost packet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SentAt {
    /// The capture has the packet.
    Exactly(f64),
    /// It has only the packets round it, with these times.
    Between(f64, f64),
}

/// One thing that happened on a connection.
pub struct Event<'a> {
    /// Seconds from the capture's first frame.
    pub time: f64,
    /// The frame that shows it, counted from 1 as Wireshark does.
    pub frame: u64,
    /// The [connection's number](crate::Connection::number).
    pub connection: usize,
    /// The channel's life so far, unless the event is about the connection.
    pub life: Option<&'a Life>,
    /// Who sent it, or the packet that was lost.
    pub from: Side,
    /// The packet that brought it, or that was lost.
    pub packet: Option<u16>,
    /// When the lost packet was sent.
    pub sent: Option<SentAt>,
    /// What it is.
    pub kind: EventKind,
    /// The size of its payload.
    pub bits: usize,
    pub(crate) detail: &'a dyn Fn() -> Detail,
}

impl Event<'_> {
    /// Describes it. That costs more than decoding did, so it is done only on request.
    pub fn detail(&self) -> Detail {
        (self.detail)()
    }
}

/// An event's content. It holds other people's text, unescaped.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Detail {
    /// The name of a control message, or of an RPC.
    pub name: Option<String>,
    /// A few words for people.
    pub text: String,
    /// Properties, arguments or fields, by name.
    pub values: Map<String, Value>,
}

impl Detail {
    pub(crate) fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub(crate) fn with(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.values.insert(name.into(), value.into());
        self
    }
}

/// The text, and then `name=value` for each value, cut short if it is long.
impl fmt::Display for Detail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let values = self.values.iter();
        let values =
            values.map(|(name, value)| format!("{name}={}", clip(value.to_string(), VALUE_CHARS)));
        let words = Some(self.text.clone()).filter(|text| !text.is_empty()).into_iter();
        f.write_str(&Vec::from_iter(words.chain(values)).join(" "))
    }
}

impl Serialize for Event<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Detail { name, text, values } = self.detail();
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("event", self.kind.name())?;
        map.serialize_entry("time", &self.time)?;
        map.serialize_entry("frame", &self.frame)?;
        map.serialize_entry("connection", &self.connection)?;
        map.serialize_entry("from", side_name(self.from))?;
        map.serialize_entry("packet", &self.packet)?;
        map.serialize_entry("channel", &self.life.map(|life| life.channel))?;
        map.serialize_entry("actor", &self.life.and_then(|life| life.actor))?;
        map.serialize_entry("class", &self.life.and_then(|life| life.class.as_ref()))?;
        map.serialize_entry("bits", &self.bits)?;
        map.serialize_entry("name", &name)?;
        map.serialize_entry("text", &text)?;
        map.serialize_entry("values", &values)?;
        map.end()
    }
}

pub(crate) fn side_name(side: Side) -> &'static str {
    if side == Side::Server { "server" } else { "client" }
}

/// Cuts a text after `chars` characters, and gives back the memory.
pub(crate) fn clip(text: String, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}
