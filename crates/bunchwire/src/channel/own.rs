//! Channels of a game's own kinds, which carry its bytes as they are.

use std::collections::{BTreeMap, BTreeSet};

use super::{ChannelIndex, ChannelKind, Channels, ConnectionId, Fault, Message, Reliability};
use crate::limits;
use crate::wire::{BitReader, CloseReason, Side};

/// One life of one channel of a game's own kind. It does not name the index's next channel.
///
/// | Its kind has | Behaviour |
/// |---|---|
/// | Any free index | Each `open_channel` makes a new channel |
/// | A fixed index | There is one channel, which can reopen once its close is acknowledged |
/// | A fixed index that both ends open or start with | It always exists. The first message raises `Opened` |
/// | One end that starts with it | That end opens it on joining |
///
/// Opening a kind that the peer's definitions lack or forbid ends the connection with `Protocol`. `send_on` fails
/// with [`ChannelError::Full`] when it would take the connection past half of `MaxBufferedBytes`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ChannelId {
    pub(crate) connection: ConnectionId,
    index: ChannelIndex,
    serial: u64,
}

impl ChannelId {
    /// The connection that it is on. It closes with that at the latest.
    pub fn connection(self) -> ConnectionId {
        self.connection
    }

    /// The index on its connection.
    pub fn index(self) -> u16 {
        self.index.number()
    }
}

/// What the peer did on a channel of a game's own kind. The end of a connection closes them without events.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChannelEvent {
    /// It opened one of this kind, or first used one that exists from the start.
    Opened(String),
    /// It sent this.
    Received(Vec<u8>),
    /// It closed it before this many reliable messages of ours had arrived. `Closed` follows.
    Lost(u32),
    /// It closed it.
    Closed,
}

/// Why a channel of a game's own kind cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ChannelError {
    /// There is no connection, or no player on it yet.
    #[error("the player is not connected")]
    NotConnected,
    /// `ChannelDefinitions` has no such kind, or does not let this end open it.
    #[error("ChannelDefinitions does not let this end open a channel of kind {0:?}")]
    NotAllowed(String),
    /// The kind's own index, or every other one, is taken.
    #[error("no channel index is free")]
    NoFreeIndex,
    /// The channel has closed.
    #[error("the channel is closed")]
    Closed,
    /// The peer opened it, or it exists from the start.
    #[error("only its opener may close a channel")]
    NotOpener,
    /// The message is over [`limits::MESSAGE_BYTES`].
    #[error("the message takes {0} bytes, and the limit is {limit}", limit = limits::MESSAGE_BYTES)]
    TooLarge(usize),
    /// Sending would pass `MaxBufferedBytes`. It may work once the peer has caught up.
    #[error("too much is waiting to be sent")]
    Full,
}

/// Its close says how many reliable messages were heard, unless there were none. The counts wrap.
struct OwnChannel {
    id: ChannelId,
    sent: u32,
    heard: u32,
}

pub(crate) struct OwnChannels {
    connection: ConnectionId,
    open: BTreeMap<ChannelIndex, OwnChannel>,
    /// Channels that exist from the start, and that the peer has used.
    used: BTreeSet<ChannelIndex>,
    last_serial: u64,
}

impl OwnChannels {
    pub fn new(connection: ConnectionId) -> Self {
        Self { connection, open: BTreeMap::new(), used: BTreeSet::new(), last_serial: 0 }
    }

    fn at(&mut self, index: ChannelIndex) -> &mut OwnChannel {
        self.open.entry(index).or_insert_with(|| {
            self.last_serial += 1;
            let id = ChannelId { connection: self.connection, index, serial: self.last_serial };
            OwnChannel { id, sent: 0, heard: 0 }
        })
    }

    /// Opens the kinds that this end has from the start and the other does not.
    pub fn open_initial(&mut self, channels: &mut Channels) {
        for kind in channels.kinds().all() {
            let definition = channels.kinds().definition(kind).clone();
            let is_initial = match channels.side {
                Side::Server => definition.initial_server,
                Side::Client => definition.initial_client,
            };
            if is_initial {
                // The protocol's own kinds, and those that this end may not open, are left alone.
                self.open(channels, &definition.name).ok();
            }
        }
    }

    /// Opens a channel. A kind with a fixed index has just one, so if that is open it is returned.
    pub fn open(&mut self, channels: &mut Channels, name: &str) -> Result<ChannelId, ChannelError> {
        let not_allowed = || ChannelError::NotAllowed(name.into());
        let kind = channels.kinds().own(name).ok_or_else(not_allowed)?;
        if let Some(index) = channels.kinds().fixed_index(kind)
            && channels.usable(index) == Some(kind)
        {
            return Ok(self.at(index).id);
        }
        if !channels.kinds().may_open(channels.side, kind) {
            return Err(not_allowed());
        }
        let index = channels.open(kind).ok_or(ChannelError::NoFreeIndex)?;
        channels.send(index, Reliability::Opening, BitReader::default());
        Ok(self.at(index).id)
    }

    pub fn send(
        &mut self,
        channels: &mut Channels,
        id: ChannelId,
        bytes: &[u8],
        reliable: bool,
    ) -> Result<(), ChannelError> {
        self.check(channels, id)?;
        if bytes.len() > limits::MESSAGE_BYTES {
            return Err(ChannelError::TooLarge(bytes.len()));
        }
        if !channels.may_take(bytes.len() * 8, reliable) {
            return Err(ChannelError::Full);
        }
        channels.send(id.index, Reliability::reliable_if(reliable), BitReader::new(bytes));
        let channel = self.at(id.index);
        channel.sent = channel.sent.wrapping_add(reliable.into());
        Ok(())
    }

    pub fn close(&mut self, channels: &mut Channels, id: ChannelId) -> Result<(), ChannelError> {
        self.check(channels, id)?;
        if !channels.is_ours(id.index) {
            return Err(ChannelError::NotOpener);
        }
        let heard = self.open.remove(&id.index).map(|it| it.heard).filter(|&heard| heard > 0);
        let heard = heard.map(u32::to_le_bytes);
        let payload = heard.as_ref().map_or(BitReader::default(), |bytes| BitReader::new(bytes));
        channels.close(id.index, CloseReason::Destroyed, payload);
        Ok(())
    }

    fn check(&self, channels: &Channels, id: ChannelId) -> Result<ChannelKind, ChannelError> {
        channels
            .usable(id.index)
            .filter(|_| self.open.get(&id.index).is_some_and(|open| open.id == id))
            .ok_or(ChannelError::Closed)
    }

    pub fn on_message(
        &mut self,
        channels: &Channels,
        message: Message<'_>,
        mut emit: impl FnMut(ChannelId, ChannelEvent),
    ) -> Result<(), Fault> {
        if !message.payload.len().is_multiple_of(8) {
            return Err(Fault::Protocol("a channel's message is not whole bytes"));
        }
        // On a channel that exists from the start, the peer's first message stands for the open.
        let is_new = match channels.kinds().permanent_index(message.kind) {
            Some(index) => self.used.insert(index),
            None => !self.open.contains_key(&message.index),
        };
        let (channel, header, mut bits) = (self.at(message.index), message.header, message.payload);
        let id = channel.id;
        if is_new {
            emit(id, ChannelEvent::Opened(channels.kinds().definition(message.kind).name.clone()));
        }
        if header.close.is_some() {
            let heard = if bits.is_empty() { 0 } else { bits.read(u32::BITS)? as u32 };
            bits.finish()?;
            if let lost @ 1.. = channel.sent.wrapping_sub(heard) {
                emit(id, ChannelEvent::Lost(lost));
            }
            self.open.remove(&id.index);
            emit(id, ChannelEvent::Closed);
        } else if !(header.open && bits.is_empty()) {
            channel.heard = channel.heard.wrapping_add(header.is_reliable().into());
            emit(id, ChannelEvent::Received(bits.to_vec()));
        }
        Ok(())
    }
}
