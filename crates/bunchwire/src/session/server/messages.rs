//! What a game sends to a player apart from actors: warnings, refusals, and messages on its own channels.

use super::Server;
use super::peer::{self, RemotePeer};
use crate::session::control::{self, Notice, RefusedInputs};
use crate::session::{ChannelError, ChannelId};
use crate::world::PlayerId;

impl Server {
    /// Shows a player's client a warning, such as why its command failed.
    pub fn warn(&mut self, player: PlayerId, text: &str) {
        if let Some(peer) = self.peer_of_mut(player) {
            let text = &text[..text.floor_char_boundary(crate::limits::CLOSE_TEXT_BYTES)];
            control::send(&mut peer.connection, Notice::Warning(text.into()));
        }
    }

    pub(crate) fn refuse_inputs(&mut self, player: PlayerId, inputs: RefusedInputs) {
        if let Some(peer) = self.peer_of_mut(player) {
            control::send(&mut peer.connection, Notice::InputsRefused(inputs));
        }
    }

    /// Opens a channel of one of the game's kinds to a player, or finds the one of a kind with a fixed index.
    pub fn open_channel(
        &mut self,
        player: PlayerId,
        kind: &str,
    ) -> Result<ChannelId, ChannelError> {
        let peer = self.peer_of_mut(player).ok_or(ChannelError::NotConnected)?;
        peer.own_channels.open(&mut peer.connection.channels, kind)
    }

    /// Sends a message on such a channel.
    pub fn send_on(
        &mut self,
        channel: ChannelId,
        bytes: &[u8],
        reliable: bool,
    ) -> Result<(), ChannelError> {
        let peer = self.peer_with(channel)?;
        peer.own_channels.send(&mut peer.connection.channels, channel, bytes, reliable)
    }

    /// Closes such a channel, after what was sent on it.
    pub fn close_channel(&mut self, channel: ChannelId) -> Result<(), ChannelError> {
        let peer = self.peer_with(channel)?;
        peer.own_channels.close(&mut peer.connection.channels, channel)
    }

    fn peer_with(&mut self, channel: ChannelId) -> Result<&mut RemotePeer, ChannelError> {
        let peer = self.peers.get_mut(peer::key_of(channel.connection));
        peer.filter(|peer| peer.id == channel.connection && peer.has_joined())
            .ok_or(ChannelError::Closed)
    }
}
