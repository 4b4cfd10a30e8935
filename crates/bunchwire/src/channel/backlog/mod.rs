//! The messages that wait for their turn. They get no header or number before it, so a large one is cut
//! to what the connection can take, and a close can abandon the rest.
//!
//! Channels take turns, so that none holds up another. Within a channel the order holds, except that an
//! unreliable message passes a reliable one that has to wait, and is shed if it is in the way of one.

mod line;

use std::time::Duration;

use rustc_hash::FxHashMap;

pub(super) use line::Waiting;

use self::line::Line;
use super::bunches::BOOKKEEPING_BYTES;
use super::framer::Framer;
use super::life::Purpose;
use super::{ChannelIndex, ChannelSet, Channels};
use crate::limits;
use crate::wire::BitWriter;

/// The usual size of a bunch's header.
pub(super) const HEADER_BYTES: usize = 8;
/// A destroyed actor's spawn is finished for the sake of unreliable calls, if no more than this is left.
const SHORT_SPAWN_BYTES: usize = 4 * limits::PACKET_BYTES;

const RELIABLE: usize = 0;
const UNRELIABLE: usize = 1;

/// Bytes by reliability.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Shares {
    pub reliable: usize,
    pub unreliable: usize,
}

/// Some messages, by their whole size.
#[derive(Clone, Copy, Default)]
pub(super) struct Load {
    pub count: usize,
    pub bytes: usize,
}

/// What is waiting, in sum.
#[derive(Default)]
struct Totals {
    /// By reliability, and less what has been cut.
    left: [Load; 2],
    /// Not those that came behind other messages, or one slow channel would stop the patches of all.
    small_patches: Load,
    large_patches: Load,
    large_spawns: Load,
}

impl Totals {
    fn count(&mut self, message: &Waiting, change: fn(usize, usize) -> usize) {
        let apply = |load: &mut Load, bytes| {
            *load = Load { count: change(load.count, 1), bytes: change(load.bytes, bytes) }
        };
        apply(&mut self.left[reliability_of(message)], message.bytes_left());
        match (message.purpose, Channels::is_large(message.bits())) {
            (Purpose::Receipt, false) if message.is_first => {
                apply(&mut self.small_patches, message.bits() / 8)
            }
            (Purpose::Receipt, true) => apply(&mut self.large_patches, message.bits() / 8),
            (Purpose::Opening, true) => apply(&mut self.large_spawns, message.bits() / 8),
            _ => {}
        }
    }

    fn remove(&mut self, message: &Waiting) {
        self.count(message, std::ops::Sub::sub);
    }
}

/// The channels that have messages of one reliability.
#[derive(Default)]
struct Round {
    channels: ChannelSet,
    /// The next turn goes to those after it.
    last: ChannelIndex,
    /// The favoured left it nothing, so they sit out until it has had a turn.
    is_owed: bool,
}

#[derive(Default)]
pub(super) struct Backlog {
    /// Each channel's lines, by reliability.
    lines: FxHashMap<ChannelIndex, [Line; 2]>,
    /// Empty ones to use again.
    spare: Vec<[Line; 2]>,
    rounds: [Round; 2],
    /// These get a turn before the round, for their small messages.
    favoured: ChannelSet,
    totals: Totals,
    last_serial: u64,
    shed: u64,
    turns: Vec<ChannelIndex>,
    bundle: BitWriter,
}

fn reliability_of(message: &Waiting) -> usize {
    usize::from(message.purpose == Purpose::Unreliable)
}

impl Backlog {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    #[inline]
    pub fn has_reliable(&self) -> bool {
        self.totals.left[RELIABLE].count > 0
    }

    #[inline]
    pub fn contains(&self, index: ChannelIndex) -> bool {
        !self.is_empty() && self.lines.contains_key(&index)
    }

    /// What the reliable messages count against the connection's cap.
    #[inline]
    pub fn cost(&self) -> usize {
        self.cost_of(RELIABLE)
    }

    pub fn unreliable_cost(&self) -> usize {
        self.cost_of(UNRELIABLE)
    }

    #[inline]
    fn cost_of(&self, reliability: usize) -> usize {
        let Load { count, bytes } = self.totals.left[reliability];
        bytes + count * BOOKKEEPING_BYTES
    }

    pub fn reliable_bytes(&self) -> usize {
        self.totals.left[RELIABLE].bytes
    }

    /// Small patches, large patches and large spawns.
    pub fn values(&self) -> [Load; 3] {
        [self.totals.small_patches, self.totals.large_patches, self.totals.large_spawns]
    }

    fn reliable(&self, index: ChannelIndex) -> impl Iterator<Item = &Waiting> {
        self.lines.get(&index).into_iter().flat_map(|lines| lines[RELIABLE].iter())
    }

    pub fn reliable_bytes_on(&self, index: ChannelIndex) -> usize {
        self.reliable(index).map(Waiting::bytes_left).sum()
    }

    /// Those on all other channels. An empty message counts as one.
    pub fn reliable_bytes_beside(&self, index: ChannelIndex) -> usize {
        let others = self.rounds[RELIABLE].channels.iter().filter(|&other| other != index);
        others.flat_map(|other| self.reliable(other)).map(|it| it.bytes_left().max(1)).sum()
    }

    /// Whether some of a channel's opening has yet to go.
    pub fn holds_opening(&self, index: ChannelIndex) -> bool {
        self.reliable(index).next().is_some_and(|it| it.purpose == Purpose::Opening)
    }

    pub fn holds_value(&self, index: ChannelIndex) -> bool {
        self.reliable(index).any(|it| it.purpose != Purpose::Ordinary)
    }

    pub fn last_serial(&self) -> u64 {
        self.last_serial
    }

    /// Whether a reliable message up to this serial number waits on a channel.
    pub fn holds(&self, index: ChannelIndex, serial: u64) -> bool {
        self.reliable(index).next().is_some_and(|it| it.serial <= serial)
    }

    /// How many unreliable messages have been shed.
    pub fn shed(&self) -> u64 {
        self.shed
    }

    pub fn count_shed(&mut self, messages: u64) {
        self.shed += messages;
    }

    pub fn push(&mut self, mut message: Waiting, is_favoured: bool) {
        self.last_serial += 1;
        message.serial = self.last_serial;
        message.is_first = !self.rounds[RELIABLE].channels.contains(message.index());
        self.totals.count(&message, std::ops::Add::add);
        let (index, reliability) = (message.index(), reliability_of(&message));
        self.rounds[reliability].channels.insert(index);
        if is_favoured {
            self.favoured.insert(index);
        }
        let lines = self.lines.entry(index).or_insert_with(|| self.spare.pop().unwrap_or_default());
        lines[reliability].push(message);
    }

    /// About what could go now. It stops counting at `most`.
    pub fn wants(&self, most: usize, has_window: impl Fn(ChannelIndex) -> bool) -> Shares {
        let with_headers = |Load { count, bytes }| bytes + count * HEADER_BYTES;
        let mut reliable = 0;
        for index in self.rounds[RELIABLE].channels.iter().filter(|&index| has_window(index)) {
            for message in self.reliable(index) {
                reliable += message.bytes_left() + HEADER_BYTES;
                if reliable >= most {
                    break;
                }
            }
            if reliable >= most {
                break;
            }
        }
        Shares { reliable, unreliable: with_headers(self.totals.left[UNRELIABLE]) }
    }

    /// Gives out turns until the `grants` are used up, and returns what they took.
    pub fn serve(&mut self, grants: Shares, framer: &mut Framer<'_>) -> Shares {
        let mut spent = Spent { grants: [grants.reliable, grants.unreliable], bytes: [0; 2] };
        let mut turns = std::mem::take(&mut self.turns);
        for reliability in [RELIABLE, UNRELIABLE] {
            let is_small = |it: &Waiting| !Channels::is_large(it.bits());
            let has_small =
                |index: &_| self.lines[index][reliability].front().is_some_and(is_small);
            let (is_owed, had_bytes) =
                (self.rounds[reliability].is_owed, spent.left(reliability) > 0);
            turns.extend(self.favoured.iter().filter(|_| !is_owed).filter(has_small));
            for index in turns.drain(..) {
                self.take_turn(index, reliability, &mut spent, framer);
            }
            self.rounds[reliability].is_owed =
                (is_owed || had_bytes) && spent.left(reliability) == 0;
            let Round { channels, last, .. } = &self.rounds[reliability];
            turns.extend(channels.iter());
            let resume = turns.partition_point(|index| index <= last);
            turns.rotate_left(resume);
            while !turns.is_empty() {
                turns.retain(|&index| {
                    let had_turn = self.take_turn(index, reliability, &mut spent, framer);
                    if had_turn {
                        self.rounds[reliability].last = index;
                    }
                    had_turn
                });
            }
        }
        self.turns = turns;
        Shares { reliable: spent.bytes[RELIABLE], unreliable: spent.bytes[UNRELIABLE] }
    }

    /// Makes one bunch of a channel's, if it can.
    fn take_turn(
        &mut self,
        index: ChannelIndex,
        mut reliability: usize,
        spent: &mut Spent,
        framer: &mut Framer<'_>,
    ) -> bool {
        if spent.left(reliability) == 0 {
            return false;
        }
        let Some(lines) = self.lines.get_mut(&index) else { return false };
        match (reliability, lines[RELIABLE].front(), lines[UNRELIABLE].front()) {
            (RELIABLE, None, _) | (UNRELIABLE, _, None) => return false,
            // A client drops what comes before a spawn.
            (UNRELIABLE, Some(first), _) if first.purpose == Purpose::Opening => return false,
            (RELIABLE, Some(_), _) if !framer.channel(index).has_window() => return false,
            (RELIABLE, Some(first), Some(earlier)) if earlier.serial < first.serial => {
                match (spent.left(UNRELIABLE), earlier.is_begun(), first.serial) {
                    (0, true, _) => return false,
                    (0, false, first) => {
                        self.shed_where(index, |it| it.serial < first);
                        return true;
                    }
                    _ => reliability = UNRELIABLE,
                }
            }
            _ => {}
        }
        // A bundle ends at a message of the other line, unless it has passed that already.
        let own = lines[reliability].front().map_or(0, |it| it.serial);
        let other = lines[1 - reliability].front().map(|it| it.serial).filter(|&it| it > own);
        let line = &mut lines[reliability];
        let cut =
            line.cut(spent.left(reliability), other.unwrap_or(u64::MAX), &mut self.bundle, framer);
        spent.bytes[reliability] += cut.bunch_bytes;
        self.totals.left[reliability].bytes -= cut.payload_bytes;
        std::iter::from_fn(|| line.pop()).take(cut.messages).for_each(|it| self.totals.remove(&it));
        self.tidy(index);
        true
    }

    /// Ends a flush, and sheds the unreliable messages that have waited too long to begin.
    pub fn shed_stale(&mut self, now: Duration) {
        let mut turns = std::mem::take(&mut self.turns);
        turns.extend(self.rounds[UNRELIABLE].channels.iter());
        for index in turns.drain(..) {
            self.shed_where(index, |it| {
                !it.is_begun() && now >= *it.since.get_or_insert(now) + limits::UNRELIABLE_WAIT
            });
        }
        self.turns = turns;
    }

    fn shed_where(&mut self, index: ChannelIndex, is_shed: impl FnMut(&mut Waiting) -> bool) {
        self.shed += self.remove_where(index, UNRELIABLE, is_shed) as u64;
    }

    /// Returns how many that were.
    fn remove_where(
        &mut self,
        index: ChannelIndex,
        reliability: usize,
        mut is_removed: impl FnMut(&mut Waiting) -> bool,
    ) -> usize {
        let Some(lines) = self.lines.get_mut(&index) else { return 0 };
        let before = self.totals.left[reliability].count;
        lines[reliability].retain(|message| {
            let is_removed = is_removed(message);
            if is_removed {
                self.totals.remove(message);
            }
            !is_removed
        });
        self.tidy(index);
        before - self.totals.left[reliability].count
    }

    fn tidy(&mut self, index: ChannelIndex) {
        let is_empty = self.lines[&index].each_ref().map(Line::is_empty);
        for (round, _) in self.rounds.iter_mut().zip(is_empty).filter(|&(_, is_empty)| is_empty) {
            round.channels.remove(index);
        }
        if is_empty == [true; 2] {
            self.favoured.remove(index);
            self.spare.extend(self.lines.remove(&index).filter(|_| self.spare.len() < SPARE_LINES));
        }
    }

    /// Forgets all that waits on a channel.
    pub fn discard(&mut self, index: ChannelIndex) {
        for reliability in [RELIABLE, UNRELIABLE] {
            self.remove_where(index, reliability, |_| true);
        }
    }

    pub fn channels(&self) -> Vec<ChannelIndex> {
        self.lines.keys().copied().collect()
    }

    /// Gives up a closing channel's patch, and its spawn unless that is needed for calls that it `keeps`.
    /// Says whether the spawn is given up.
    pub fn abandon(
        &mut self,
        index: ChannelIndex,
        keeps_calls: bool,
        framer: &mut Framer<'_>,
    ) -> bool {
        let Some([reliable, unreliable]) = self.lines.get_mut(&index) else { return false };
        let spawn = reliable.front().filter(|it| it.purpose == Purpose::Opening);
        let has_calls = reliable.iter().any(|it| it.purpose == Purpose::Ordinary)
            || (!unreliable.is_empty()
                && spawn.is_some_and(|it| it.bytes_left() <= SHORT_SPAWN_BYTES));
        let loses_spawn = spawn.is_some() && !(keeps_calls && has_calls);
        if loses_spawn || !keeps_calls {
            self.remove_where(index, UNRELIABLE, |_| true);
        }
        let removed = self.remove_where(index, RELIABLE, |it| {
            if loses_spawn && it.flags.open && !it.is_begun() {
                // The peer's channel still has to begin with an open.
                it.cut_fragment(0, framer);
            }
            loses_spawn || it.purpose == Purpose::Receipt
        });
        framer.channel(index).expect_fewer(Purpose::Ordinary, removed);
        loses_spawn
    }

    #[cfg(feature = "testkit")]
    pub fn check_invariants(&self) {
        for reliability in [RELIABLE, UNRELIABLE] {
            let lines = self.lines.values().map(|lines| &lines[reliability]);
            let bytes: usize = lines.clone().flat_map(Line::iter).map(Waiting::bytes_left).sum();
            assert_eq!(bytes, self.totals.left[reliability].bytes, "the waiting bytes are counted");
            let busy = lines.filter(|line| !line.is_empty()).count();
            assert_eq!(busy, self.rounds[reliability].channels.len(), "each line gets turns");
        }
    }
}

const SPARE_LINES: usize = 16;

/// The bytes that one flush has, and has used, by reliability.
struct Spent {
    grants: [usize; 2],
    bytes: [usize; 2],
}

impl Spent {
    fn left(&self, reliability: usize) -> usize {
        self.grants[reliability].saturating_sub(self.bytes[reliability])
    }
}
