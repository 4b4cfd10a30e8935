//! The receiving half of a connection, fed from a recording.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use super::life::Life;
use super::{ChannelIndex, ChannelKinds, Connection, Fault, Inbox, Incoming, Port};
use crate::config::Settings;
use crate::link::Path;
use crate::wire::{
    BunchHeader, Cookie, Datagram, Framing, Malformed, Packet, Prefix, Result, Side,
};

const NOWHERE: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::UNSPECIFIED), 0);

/// What a recorded datagram gave its receiver.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Replayed {
    /// The fate of one of this end's packets.
    Notification {
        /// The packet's 14-bit number.
        packet: u16,
        /// Whether it arrived.
        delivered: bool,
    },
    /// A whole message, in its channel's order.
    Message {
        /// Its flags. Of fragments, the open and the sequence are the first's, and the close the last's.
        header: BunchHeader,
        /// The length of its payload.
        bits: usize,
        /// The payload, low bit first.
        payload: Vec<u8>,
    },
}

/// Runs the recorded datagrams of another implementation's connection through the same acknowledgements,
/// ordering and joining that a server or client uses, without reading what the channels carry.
pub struct Replay {
    connection: Connection,
    port: Port,
    inbox: Inbox,
}

impl Replay {
    /// Plays `side` of the connection that a handshake with `cookie` made.
    pub fn new(side: Side, framing: Framing, cookie: Cookie) -> Self {
        let path = Path::plain(NOWHERE, cookie, framing, Prefix::default());
        let mut connection = Connection::new(
            Duration::ZERO,
            side,
            path,
            Arc::new(ChannelKinds::open_to_all()),
            &Settings::default(),
        );
        connection.channels.is_peer_bunchwire = false;
        Self { connection, port: Port::default(), inbox: Inbox::default() }
    }

    /// Takes note of a packet that this side sent.
    pub fn sent(&mut self, datagram: &[u8]) -> Result<()> {
        let framing = self.connection.path.framing;
        let packet =
            Packet::read_from(self.connection.side(), Datagram::read(framing, datagram)?.body)?;
        self.connection.count_as_sent();
        let channels = &mut self.connection.channels;
        for bunch in packet.bunches(framing.layout) {
            let bunch = bunch?;
            let kind = bunch
                .name
                .and_then(|name| channels.kinds.by_wire_name(&name))
                .filter(|_| bunch.header.open);
            if let Some((kind, index)) = kind.zip(ChannelIndex::new(bunch.header.channel)) {
                channels.begin(index, kind, Life::Open);
            }
        }
        Ok(())
    }

    /// Reads a packet that this side got.
    pub fn receive(&mut self, datagram: &[u8]) -> Result<Vec<Replayed>> {
        let (connection, inbox) = (&mut self.connection, &mut self.inbox);
        inbox.clear();
        let outcome = connection.receive(Duration::ZERO, NOWHERE, datagram, &mut self.port, inbox);
        match outcome.and_then(|is_sound| {
            connection.skip_overdue(Duration::MAX / 2, inbox).map(|()| is_sound)
        }) {
            Ok(true) => {}
            Ok(false) => return Err(Malformed("not a packet")),
            Err(Fault::Protocol(why) | Fault::Overflow(why)) => return Err(Malformed(why)),
        }
        let replayed = inbox.events().filter_map(|event| match event {
            Incoming::Notification { packet, delivered } => {
                Some(Replayed::Notification { packet: packet as u16 & 0x3fff, delivered })
            }
            Incoming::Message(message) => Some(Replayed::Message {
                header: message.header,
                bits: message.payload.len(),
                payload: message.payload.to_vec(),
            }),
            _ => None,
        });
        Ok(replayed.collect())
    }
}
