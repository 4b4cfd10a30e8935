//! Sending and reading on the control channel.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Cue, EndReason, Ending, Playhead};
use crate::channel::{CONTROL, Connection, Fault, Reliability};
use crate::limits;
use crate::link::Mismatch;
use crate::recording::Mark;
use crate::schema::{Epoch, LevelGuids};
use crate::wire::{BitReader, BitWriter, ControlMessage, WireLayout};
use crate::world::Watch;

/// The `GameSpecific` kind of our notices. A change to them that old peers cannot read takes a new one.
const NOTICE_KIND: u8 = 1;
/// That of the first parts of a notice that is too long for one string. The rest follows in the same bunch.
const NOTICE_PART_KIND: u8 = 2;

/// What Unreal's control messages have no place for. Each travels as JSON in a `GameSpecific`.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Notice {
    /// The server is on this map: sent after Welcome, and at each travel.
    Map {
        name: String,
        epoch: Epoch,
        #[serde(flatten)]
        guids: LevelGuids,
        state_channel: u16,
        schema: u32,
        #[serde(default = "unstated_protocol")]
        protocol: u8,
    },
    /// The client has loaded it.
    Loaded {
        first_guid: u64,
        #[serde(default = "unstated_protocol")]
        protocol: u8,
    },
    Joined {
        name: String,
        controller: u64,
        resumed: bool,
    },
    /// A child player is refused, or has left.
    Left {
        name: String,
        /// Which of the connection's `JoinSplit`s asked for it, counted from 1.
        request: u64,
        controller: Option<u64>,
        ending: String,
    },
    /// A child player wants to leave.
    Leave {
        controller: u64,
    },
    /// The server has heard reliable calls on this actor's channel, and has not run them.
    CallsRefused {
        actor: u64,
        count: u32,
    },
    InputsRefused(RefusedInputs),
    /// Before Login, from a client that states a `NetworkVersion`: the hash of its schema.
    Build {
        schema: u32,
    },
    /// The server's schema, before the first Map, if that differs.
    Schema(String),
    /// What the client lacks of that.
    Lacks(PartSet),
    /// The server begins a handover to this URL, or has given up on one.
    Handover {
        to: Option<String>,
        tick: u64,
    },
    /// All of the client's reliable data has arrived, and it sends no more. It answers the notice of this tick.
    HandoverReady {
        tick: u64,
    },
    /// A spectator asks for this view,
    Watch(Watch),
    /// or to move the replay.
    Cue(Cue),
    Playhead(Playhead),
    /// In slow motion, a tick that has nothing else. It keeps the client's clock steady.
    Beat,
    /// The replay's next ones.
    Marks(Vec<Mark>),
    Command(String),
    Warning(String),
}

/// Inputs of a predicted pawn whose actions have not happened on the server, and never will.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct RefusedInputs {
    /// Its NetGUID.
    pub pawn: u64,
    pub first: u16,
    /// `None` is all later ones: the player has lost the pawn.
    pub count: Option<u16>,
}

/// A plain handshake has no place for the protocol's version, so these notices state it. The first did not.
fn unstated_protocol() -> u8 {
    1
}

/// Parts of a schema, by the order in which [`visit_parts`](crate::schema::mapping::visit_parts) comes to them.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct PartSet(#[serde(with = "hex")] Vec<u8>);

impl PartSet {
    pub fn insert(&mut self, part: usize) {
        self.0.resize(self.0.len().max(part / 8 + 1), 0);
        self.0[part / 8] |= 1 << (part % 8);
    }

    pub fn contains(&self, part: usize) -> bool {
        self.0.get(part / 8).is_some_and(|byte| byte >> (part % 8) & 1 == 1)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Something to send on the control channel.
pub(super) trait Control {
    fn write(&self, layout: WireLayout, out: &mut BitWriter);
}

impl Control for ControlMessage {
    fn write(&self, layout: WireLayout, out: &mut BitWriter) {
        ControlMessage::write(self, layout, out);
    }
}

impl Notice {
    pub fn to_text(&self) -> String {
        serde_json::to_string(self).expect("a notice is plain data")
    }
}

impl Control for Notice {
    fn write(&self, layout: WireLayout, out: &mut BitWriter) {
        let mut rest = &*self.to_text();
        while !rest.is_empty() {
            let text;
            (text, rest) = rest.split_at(rest.floor_char_boundary(limits::STRING_UNITS));
            let kind = if rest.is_empty() { NOTICE_KIND } else { NOTICE_PART_KIND };
            ControlMessage::GameSpecific { kind, text: text.into() }.write(layout, out);
        }
    }
}

pub(super) enum Received {
    Message(ControlMessage),
    Notice(Notice),
}

/// Decodes the messages of one control bunch.
pub(super) fn read(layout: WireLayout, mut bits: BitReader<'_>) -> Result<Vec<Received>, Fault> {
    let (mut all, mut notice) = (Vec::new(), String::new());
    while !bits.is_empty() {
        match ControlMessage::read(layout, &mut bits)? {
            ControlMessage::GameSpecific { kind: NOTICE_PART_KIND, text } => notice += &text,
            ControlMessage::GameSpecific { kind: NOTICE_KIND, text } => {
                let parsed = serde_json::from_str(&(std::mem::take(&mut notice) + &text));
                let parsed = parsed.map_err(|_| Fault::Protocol("an unreadable notice"))?;
                all.push(Received::Notice(parsed));
            }
            message => all.push(Received::Message(message)),
        }
    }
    Ok(all)
}

fn encode(layout: WireLayout, message: &impl Control) -> BitWriter {
    let mut bits = BitWriter::new();
    message.write(layout, &mut bits);
    bits
}

pub(super) fn send(connection: &mut Connection, message: impl Control) {
    send_as(connection, Reliability::Reliable, &message);
}

pub(super) fn send_as(connection: &mut Connection, delivery: Reliability, message: &impl Control) {
    if connection.channels.usable(CONTROL).is_some() {
        let bits = encode(connection.path.framing.layout, message);
        connection.channels.send(CONTROL, delivery, bits.reader());
    }
}

/// Closes the connection with a goodbye that tells the peer why.
pub(super) fn say_goodbye(now: Duration, connection: &mut Connection, ending: &Ending) {
    if ending.reason == EndReason::Refused {
        let failure = ControlMessage::Failure(ending.short_detail().into());
        return close_with(now, connection, ending, &failure);
    }
    let (layout, ending) = (connection.path.framing.layout, ending.clone());
    connection.close(now, ending.reason.is_orderly(), move |undelivered| {
        encode(layout, &ControlMessage::CloseReason(ending.clone().without(undelivered).encode()))
    });
}

pub(super) fn close_with(
    now: Duration,
    connection: &mut Connection,
    ending: &Ending,
    goodbye: &ControlMessage,
) {
    let bits = encode(connection.path.framing.layout, goodbye);
    connection.close(now, ending.reason.is_orderly(), move |_| bits.clone());
}

/// The text of a refusal because of the network version.
pub(super) fn version_mismatch(server: u32, client: u32) -> Ending {
    Mismatch::Network { server, client }.into()
}
