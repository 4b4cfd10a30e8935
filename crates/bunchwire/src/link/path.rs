//! The way to one peer: its address and envelope, and the move to a new address.
//!
//! When the newest authentic packet comes from a new address, that address gets a challenge, at most every
//! 50 ms. Someone who relays datagrams both ways can answer it and so get on the path, but still cannot read or
//! change them.

use std::net::SocketAddr;
use std::time::Duration;

use super::reset::Token;
use super::seal::{self, Content, Seal, Sealed};
use super::{Outbox, PublicKey, SoftError};
use crate::limits;
use crate::wire::{Cookie, Framing, Malformed, Prefix, Result};

const PATH_CHALLENGE: u8 = 1;
const PATH_RESPONSE: u8 = 2;
const CHALLENGE_INTERVAL: Duration = Duration::from_millis(50);

/// An address from which authentic packets come, and which has yet to show that it also receives.
struct Candidate {
    addr: SocketAddr,
    token: [u8; 8],
    challenged: Duration,
}

/// The outcome of a handshake.
pub(crate) struct Path {
    pub addr: SocketAddr,
    pub cookie: Cookie,
    pub framing: Framing,
    pub prefix: Prefix,
    pub(super) seal: Option<Box<Seal>>,
    /// The client's last Noise message, repeated until the server shows that it has it.
    pub(super) finish: Option<Vec<u8>>,
    /// What a server that has forgotten the connection will tell the client.
    pub(super) reset: Token,
    candidate: Option<Candidate>,
}

impl Path {
    pub fn plain(addr: SocketAddr, cookie: Cookie, framing: Framing, prefix: Prefix) -> Self {
        let prefix = Prefix { handshake: false, ..prefix };
        let reset = Token::of_plain(&cookie);
        Self { addr, cookie, framing, prefix, seal: None, finish: None, reset, candidate: None }
    }

    pub(super) fn sealed(self, seal: Seal, reset: Token) -> Self {
        Self { seal: Some(Box::new(seal)), reset, ..self }
    }

    /// The key that the peer proved it holds. A plain path proves none.
    pub fn peer_key(&self) -> Option<PublicKey> {
        self.seal.as_ref().map(|seal| seal.peer)
    }

    /// The bytes that the envelope adds to a packet.
    pub fn overhead(&self) -> usize {
        self.seal.as_ref().map_or(0, |_| seal::OVERHEAD_BYTES)
    }

    /// Sends one of Unreal's datagrams in this path's envelope, and returns the bytes that it took.
    pub fn send(&mut self, datagram: &[u8], outbox: &mut Outbox) -> usize {
        if let Some(finish) = &self.finish {
            outbox.push(self.addr, finish);
        }
        match &mut self.seal {
            Some(seal) => outbox.push_with(self.addr, Some(datagram), |out| {
                seal.seal(Content::Packet, datagram, padding(datagram), out)
            }),
            None => outbox.push_with(self.addr, None, |out| out.extend_from_slice(datagram)),
        }
    }

    /// Whether a datagram could be for this path, as far as can be told without its keys.
    pub fn may_carry(&self, datagram: &[u8]) -> bool {
        self.seal.as_ref().is_none_or(|seal| {
            matches!(Sealed::read(datagram), Some(Sealed::Data { id } | Sealed::Reset { id, .. }) if id == seal.id)
        })
    }

    /// What a datagram that this path may carry means, if it is a reset.
    #[inline]
    pub fn read_reset(&self, datagram: &[u8]) -> Option<SoftError> {
        let Sealed::Reset { token, .. } = Sealed::read(datagram)? else { return None };
        if token == self.reset {
            return Some(SoftError::Reset);
        }
        self.seal.as_ref().map(|_| SoftError::StrangeReset)
    }

    /// Takes off the envelope. A datagram that is only about the path gives `None`.
    pub fn open<'a>(
        &mut self,
        now: Duration,
        from: SocketAddr,
        datagram: &'a [u8],
        scratch: &'a mut Vec<u8>,
        outbox: &mut Outbox,
    ) -> Result<Option<&'a [u8]>> {
        if datagram.len() > 2 * limits::PACKET_BYTES {
            return Err(Malformed("datagram too long"));
        }
        let Some(seal) = &mut self.seal else { return Ok(Some(datagram)) };
        let unsealed = seal.unseal(datagram, scratch).ok_or(Malformed("not authentic"))?;
        self.finish = None;
        match (unsealed.content, unsealed.bytes) {
            (Content::Packet, packet) => {
                if from != self.addr && unsealed.is_newest {
                    self.challenge(now, from, outbox);
                }
                let padding = packet.iter().rev().take_while(|&&byte| byte == 0).count();
                return Ok(Some(&packet[..packet.len() - padding]));
            }
            (Content::PathFrame, [PATH_CHALLENGE, token @ ..]) if unsealed.is_newest => {
                self.send_frame(self.addr, PATH_RESPONSE, token, outbox);
            }
            (Content::PathFrame, [PATH_RESPONSE, token @ ..]) => {
                if self
                    .candidate
                    .take_if(|candidate| candidate.addr == from && candidate.token == token)
                    .is_some()
                {
                    self.addr = from;
                }
            }
            (Content::PathFrame, _) => {}
        }
        Ok(None)
    }

    fn challenge(&mut self, now: Duration, addr: SocketAddr, outbox: &mut Outbox) {
        let token = match (&self.candidate, &mut self.seal) {
            (Some(candidate), _) if now < candidate.challenged + CHALLENGE_INTERVAL => return,
            (Some(candidate), _) if candidate.addr == addr => candidate.token,
            (_, Some(seal)) => seal.token(),
            (_, None) => return,
        };
        self.candidate = Some(Candidate { addr, token, challenged: now });
        self.send_frame(addr, PATH_CHALLENGE, &token, outbox);
    }

    /// A frame has nine bytes and no packet has fewer, so a challenge amplifies nothing.
    fn send_frame(&mut self, to: SocketAddr, kind: u8, token: &[u8], outbox: &mut Outbox) {
        if let Some(seal) = &mut self.seal {
            outbox.push_with(to, None, |out| {
                seal.seal(Content::PathFrame, &[&[kind], token].concat(), 0, out)
            });
        }
    }
}

/// Zeros that bring a nearly full packet up to the full size. The system sends a run of equal
/// datagrams in one call, which is much cheaper.
fn padding(packet: &[u8]) -> usize {
    const MOST: usize = 12;
    Some(limits::PACKET_BYTES.saturating_sub(packet.len()))
        .filter(|&short| short <= MOST)
        .unwrap_or(0)
}
