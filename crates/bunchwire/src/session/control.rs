//! Sending and reading on the control channel.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{EndReason, Ending};
use crate::channel::{CONTROL, Connection, Fault, Reliability};
use crate::link::Mismatch;
use crate::schema::Epoch;
use crate::wire::{BitReader, BitWriter, ControlMessage, WireLayout};

/// The `GameSpecific` kind of our notices. A change to them that old peers cannot read takes a new one.
const NOTICE_KIND: u8 = 1;

/// What Unreal's control messages have no place for. Each travels as JSON in a `GameSpecific`.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Notice {
    /// The server is on this map: sent after Welcome, and at each travel.
    Map {
        name: String,
        epoch: Epoch,
        first_guid: u64,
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
    Command(String),
    Warning(String),
}

/// A plain handshake has no place for the protocol's version, so these notices state it. The first did not.
fn unstated_protocol() -> u8 {
    1
}

impl From<Notice> for ControlMessage {
    fn from(notice: Notice) -> Self {
        Self::GameSpecific {
            kind: NOTICE_KIND,
            text: serde_json::to_string(&notice).expect("a notice is plain data"),
        }
    }
}

pub(super) enum Received {
    Message(ControlMessage),
    Notice(Notice),
}

/// Decodes the messages of one control bunch.
pub(super) fn read(layout: WireLayout, mut bits: BitReader<'_>) -> Result<Vec<Received>, Fault> {
    let mut all = Vec::new();
    while !bits.is_empty() {
        all.push(match ControlMessage::read(layout, &mut bits)? {
            ControlMessage::GameSpecific { kind: NOTICE_KIND, text } => Received::Notice(
                serde_json::from_str(&text).map_err(|_| Fault::Protocol("an unreadable notice"))?,
            ),
            message => Received::Message(message),
        });
    }
    Ok(all)
}

fn encode(layout: WireLayout, message: &ControlMessage) -> BitWriter {
    let mut bits = BitWriter::new();
    message.write(layout, &mut bits);
    bits
}

pub(super) fn send(connection: &mut Connection, message: impl Into<ControlMessage>) {
    send_as(connection, Reliability::Reliable, &message.into());
}

pub(super) fn send_as(
    connection: &mut Connection,
    delivery: Reliability,
    message: &ControlMessage,
) {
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
