//! What a killcam shows, and its way to a client.

use std::collections::VecDeque;
use std::time::Duration;

use crate::channel::{ChannelIndex, ChannelKind, Channels, Mark, Reliability};
use crate::recording::{Lens, Screen};
use crate::schema::ActorId;
use crate::wire::BitReader;
use crate::world::PlayerId;

/// A clip goes in messages that each fit a packet,
const PIECE_BYTES: usize = 960;
/// with at most so many in flight. The connection's rate may be far above what a narrow link carries, until
/// something has filled that link's queue.
const PIECES_IN_FLIGHT: usize = 12;

/// What a clip shows: one player's view of the last seconds, for [`Server::send_killcam`](crate::Server::send_killcam).
///
/// It has no property that is only for an owner or a chosen player, and no call to one. An actor that more
/// than distance could keep from a player is in it only as far as the recipient had it too. That is one
/// which is hidden from anybody, tested, or for a group or an owner.
///
/// The same holds for the followers of such an actor. The relevancy test does not count against the player's own
/// pawn.
#[derive(Clone, Copy, Debug)]
pub struct Killcam {
    subject: PlayerId,
    focus: Option<ActorId>,
    length: Duration,
    has_secrets: bool,
}

impl Killcam {
    /// The view of this player, who is connected, for as long as the server keeps.
    pub fn of(player: PlayerId) -> Self {
        Self { subject: player, focus: None, length: Duration::MAX, has_secrets: false }
    }

    /// Only the last part of that.
    pub fn last(self, length: Duration) -> Self {
        Self { length, ..self }
    }

    /// Has the clip's [`pawn`](crate::Client::pawn) be another actor in that view. For a kill by a bot,
    /// take the victim's own view and follow the bot.
    pub fn following(self, actor: impl Into<ActorId>) -> Self {
        Self { focus: Some(actor.into()), ..self }
    }

    /// Leaves in all that the player had.
    pub fn with_secrets(self) -> Self {
        Self { has_secrets: true, ..self }
    }

    pub(super) fn subject(&self) -> PlayerId {
        self.subject
    }

    pub(super) fn length(&self) -> Duration {
        self.length
    }

    pub(super) fn lens(
        &self,
        screen: Screen,
        recipient: (u32, Screen),
        distrusts_rules: bool,
    ) -> Lens {
        let (subject, focus) = ((self.subject.number(), screen), self.focus.map(ActorId::guid));
        Lens { subject, focus, recipient, has_secrets: self.has_secrets, distrusts_rules }
    }
}

/// One connection's clips. They follow each other on one channel, each after its length as a `u32`.
#[derive(Default)]
pub(in crate::session::server) struct ClipOutbox {
    channel: Option<ChannelIndex>,
    in_flight: VecDeque<Mark>,
    /// What is left of the one that is being sent.
    sending: VecDeque<u8>,
    /// A newer one takes its place.
    next: Option<Vec<u8>>,
}

impl ClipOutbox {
    pub fn push(&mut self, clip: Vec<u8>) {
        self.next = Some(clip);
    }

    pub fn is_empty(&self) -> bool {
        self.sending.is_empty() && self.next.is_none()
    }

    pub fn send(&mut self, channels: &mut Channels) {
        let Some(index) = self.channel.or_else(|| open(channels)) else { return };
        self.channel = Some(index);
        self.forget_delivered(channels, index);
        while channels.usable(index).is_some()
            && self.in_flight.len() < PIECES_IN_FLIGHT
            && channels.may_take(8 * PIECE_BYTES, true)
        {
            let piece = match self.sending.len() {
                0 => {
                    self.sending = self.next.take().unwrap_or_default().into();
                    if self.sending.is_empty() {
                        return;
                    }
                    (self.sending.len() as u32).to_le_bytes().into()
                }
                left => Vec::from_iter(self.sending.drain(..left.min(PIECE_BYTES))),
            };
            channels.send(index, Reliability::Reliable, BitReader::new(&piece));
            self.in_flight.push_back(channels.mark());
        }
    }

    fn forget_delivered(&mut self, channels: &Channels, index: ChannelIndex) {
        let has_delivered = channels.delivery_test();
        self.in_flight
            .retain_mut(|it| !(channels.advance_mark(index, it) && has_delivered(index, *it)));
    }
}

fn open(channels: &mut Channels) -> Option<ChannelIndex> {
    let index = channels.open(ChannelKind::CLIP)?;
    channels.send(index, Reliability::Opening, BitReader::default());
    Some(index)
}
