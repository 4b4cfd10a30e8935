//! Datagrams that wait to be sent, side by side in one buffer.

use std::net::SocketAddr;
use std::ops::Range;

/// A datagram to send.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Transmit<'a> {
    /// Where it goes.
    pub to: SocketAddr,
    /// What to put on the wire.
    pub bytes: &'a [u8],
    /// The same datagram without its seal, if that was asked for. Otherwise `bytes`.
    pub(crate) unsealed: &'a [u8],
}

struct QueuedDatagram {
    to: SocketAddr,
    bytes: Range<usize>,
    unsealed: Range<usize>,
}

#[derive(Default)]
pub(crate) struct Outbox {
    buffer: Vec<u8>,
    entries: Vec<QueuedDatagram>,
    /// Entries before this one have been handed out.
    taken: usize,
    pub keep_unsealed: bool,
}

impl Outbox {
    pub fn push(&mut self, to: SocketAddr, bytes: &[u8]) {
        self.push_with(to, None, |buffer| buffer.extend_from_slice(bytes));
    }

    /// Adds the datagram that `write` appends to the buffer, and returns its length.
    pub fn push_with(
        &mut self,
        to: SocketAddr,
        unsealed: Option<&[u8]>,
        write: impl FnOnce(&mut Vec<u8>),
    ) -> usize {
        if self.taken == self.entries.len() {
            self.buffer.clear();
            self.entries.clear();
            self.taken = 0;
        }
        let start = self.buffer.len();
        write(&mut self.buffer);
        let bytes = start..self.buffer.len();
        let mut entry = QueuedDatagram { to, bytes: bytes.clone(), unsealed: bytes.clone() };
        if let Some(unsealed) = unsealed.filter(|_| self.keep_unsealed) {
            self.buffer.extend_from_slice(unsealed);
            entry.unsealed = bytes.end..self.buffer.len();
        }
        self.entries.push(entry);
        bytes.len()
    }

    /// Moves the datagrams of `other` behind these.
    pub fn take_from(&mut self, other: &mut Self) {
        for Transmit { to, bytes, unsealed } in other.drain() {
            self.push_with(to, Some(unsealed), |buffer| buffer.extend_from_slice(bytes));
        }
    }

    /// What the next drain will hand out.
    pub fn waiting(&self) -> impl Iterator<Item = Transmit<'_>> {
        self.since(self.taken)
    }

    pub fn drain(&mut self) -> impl Iterator<Item = Transmit<'_>> {
        let from = std::mem::replace(&mut self.taken, self.entries.len());
        self.since(from)
    }

    fn since(&self, from: usize) -> impl Iterator<Item = Transmit<'_>> {
        self.entries[from..].iter().map(|entry| Transmit {
            to: entry.to,
            bytes: &self.buffer[entry.bytes.clone()],
            unsealed: &self.buffer[entry.unsealed.clone()],
        })
    }
}
