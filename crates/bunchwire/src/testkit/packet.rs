//! What a filter sees of a datagram.

use super::{Direction, Peer};
use crate::channel::is_padding;
use crate::wire::{self, CloseReason, Datagram, WireLayout};

/// A datagram that is about to enter the network.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Packet<'a> {
    /// The client that sends it, or that it is for.
    pub peer: Peer,
    /// Which way it goes.
    pub direction: Direction,
    /// As it is on the wire.
    pub bytes: &'a [u8],
    /// Without its seal.
    pub unsealed: &'a [u8],
    pub(super) layout: WireLayout,
}

/// One bunch of a [`Packet`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bunch {
    /// Its channel's index, as in [`ChannelInfo`](crate::ChannelInfo).
    pub channel: u16,
    /// Whether it opens the channel.
    pub open: bool,
    /// Why it closes the channel, if it does.
    pub close: Option<CloseReason>,
    /// Whether it is sent again until it arrives.
    pub reliable: bool,
    /// Whether it is part of a larger message.
    pub fragment: bool,
    /// The length of its payload.
    pub bits: usize,
}

impl<'a> Packet<'a> {
    /// Its bunches. Handshakes, acknowledgements, keep-alives and probes have none.
    pub fn bunches(&self) -> Vec<Bunch> {
        let describe = |wire::Bunch { header, payload, .. }| Bunch {
            channel: header.channel as u16,
            open: header.open,
            close: header.close,
            reliable: header.is_reliable(),
            fragment: header.fragment.is_some(),
            bits: payload.len(),
        };
        self.wire_bunches().into_iter().map(describe).collect()
    }

    /// Whether it has such a bunch.
    pub fn has(&self, is_wanted: impl Fn(&Bunch) -> bool) -> bool {
        self.bunches().iter().any(is_wanted)
    }

    #[doc(hidden)]
    pub fn wire_bunches(&self) -> Vec<wire::Bunch<'a>> {
        let datagram = Datagram::read(self.layout.into(), self.unsealed)
            .ok()
            .filter(|datagram| !datagram.prefix.handshake);
        let packet = datagram.and_then(|datagram| wire::Packet::read(datagram.body).ok());
        let bunches = packet.into_iter().flat_map(|packet| packet.bunches(self.layout)).flatten();
        bunches.filter(|bunch| !is_padding(bunch)).collect()
    }
}
