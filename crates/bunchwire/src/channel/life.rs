//! One channel, and the state machine of its life.
//!
//! ```text
//! the opener:  Pooled → Opening → Open → Closing → Pooled
//! its peer:    Pooled → Awaited → Accepted → Pooled
//! ```

use super::ChannelKind;
use crate::limits;

/// Reliable bunches are counted in this many blocks, which together make the window.
const BLOCKS: usize = 4;
const BLOCK_LEN: u16 = (limits::RELIABLE_WINDOW / BLOCKS) as u16;

/// Where a channel is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ChannelState {
    /// On the server, an opening bunch is unacknowledged. On a client, the spawn has yet to be read.
    Opening,
    /// In use.
    Open,
    /// The close is sent, and the index stays taken until it is acknowledged.
    Closing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Life {
    /// The index is free.
    Pooled,
    /// We opened it, and this many opening bunches are unacknowledged.
    Opening(u16),
    Open,
    Closing,
    /// A bunch of the peer's has come, and its open bunch has not.
    Awaited,
    /// The peer opened it.
    Accepted,
    /// Both ends have it from the start, and neither closes it.
    Permanent,
}

/// Why a bunch was sent, which decides what its acknowledgement does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    Unreliable,
    /// Unreliable, and void once the channel's opening is acknowledged.
    Interim,
    Opening,
    Ordinary,
    /// The sender wants to hear when it arrives.
    Receipt,
}

impl Purpose {
    #[inline]
    pub fn is_reliable(self) -> bool {
        !matches!(self, Self::Unreliable | Self::Interim)
    }
}

/// A step of the life that an acknowledgement caused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Progress {
    Acknowledged,
    Freed,
}

/// The sequence numbers that precede each direction's first reliable bunch.
#[derive(Clone, Copy, Debug)]
pub(super) struct FirstSequences {
    pub sent: u16,
    pub received: u16,
}

#[derive(Clone, Debug)]
pub(super) struct Channel {
    pub life: Life,
    pub kind: ChannelKind,
    /// Sequence numbers wrap at 16 bits here, and the wire has the low ten.
    pub last_sent: u16,
    pub last_received: u16,
    /// Reliable bunches that are queued or in flight, and reliable messages that wait.
    pub unacknowledged: u32,
    /// Those bunches, by block of sequence numbers.
    in_window: [u8; BLOCKS],
}

impl Channel {
    pub fn new(origins: FirstSequences) -> Self {
        Self {
            life: Life::Pooled,
            kind: ChannelKind::default(),
            last_sent: origins.sent,
            last_received: origins.received,
            unacknowledged: 0,
            in_window: [0; BLOCKS],
        }
    }

    pub fn state(&self) -> Option<ChannelState> {
        match self.life {
            Life::Pooled => None,
            Life::Opening(_) | Life::Awaited => Some(ChannelState::Opening),
            Life::Open | Life::Accepted | Life::Permanent => Some(ChannelState::Open),
            Life::Closing => Some(ChannelState::Closing),
        }
    }

    pub fn can_send(&self) -> bool {
        matches!(self.life, Life::Opening(_) | Life::Open | Life::Accepted | Life::Permanent)
    }

    pub fn is_ours(&self) -> bool {
        matches!(self.life, Life::Opening(_) | Life::Open | Life::Closing)
    }

    /// Counts a further message, or a further fragment of one, that has to arrive.
    #[inline]
    pub fn expect_acknowledgement(&mut self, purpose: Purpose) {
        if let (Life::Opening(left), Purpose::Opening) = (&mut self.life, purpose) {
            *left += 1;
        }
        self.unacknowledged += u32::from(purpose.is_reliable());
    }

    /// So many messages will have no bunch of their own.
    pub fn expect_fewer(&mut self, purpose: Purpose, messages: usize) {
        if purpose.is_reliable() {
            self.unacknowledged -= messages as u32;
        }
    }

    /// Whether the window has room for the next reliable bunch. A block starts only when the one that
    /// last had its counter is all acknowledged, so the oldest bunch is never a window behind.
    #[inline]
    pub fn has_window(&self) -> bool {
        let next = self.last_sent.wrapping_add(1);
        self.in_window[block_of(next)] == 0 || !next.is_multiple_of(BLOCK_LEN)
    }

    /// Numbers that bunch.
    #[inline]
    pub fn next_sequence(&mut self) -> u16 {
        debug_assert!(self.has_window());
        self.last_sent = self.last_sent.wrapping_add(1);
        self.in_window[block_of(self.last_sent)] += 1;
        self.last_sent
    }

    #[inline]
    pub fn on_acknowledged(
        &mut self,
        sequence: u16,
        purpose: Purpose,
        origins: FirstSequences,
    ) -> Option<Progress> {
        self.in_window[block_of(sequence)] -= 1;
        self.unacknowledged -= 1;
        match (self.life, purpose) {
            (Life::Opening(1), Purpose::Opening) => {
                self.life = Life::Open;
                Some(Progress::Acknowledged)
            }
            (Life::Opening(left), Purpose::Opening) => {
                self.life = Life::Opening(left - 1);
                None
            }
            (Life::Closing, _) if self.unacknowledged == 0 => {
                // Only the opener's sequence carries on, so that late copies of its bunches stay old.
                *self = Self { last_sent: self.last_sent, ..Self::new(origins) };
                Some(Progress::Freed)
            }
            _ => None,
        }
    }

    /// The opener's close has been delivered.
    pub fn on_closed_by_peer(&mut self, origins: FirstSequences) {
        *self = Self { last_received: self.last_received, ..Self::new(origins) };
    }
}

fn block_of(sequence: u16) -> usize {
    usize::from(sequence / BLOCK_LEN) % BLOCKS
}
