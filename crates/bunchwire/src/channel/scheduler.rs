//! What goes into a flush's packets, when a connection cannot carry everything.
//!
//! Control messages go first. The rest is four kinds of traffic, each of which has an equal share of the
//! allowance and may use what the others leave. A kind that has taken more than its share, since a bunch
//! goes whole, gets that much less next time, as in deficit round robin.

use std::time::Duration;

use super::Channels;
use super::backlog::Shares;
use super::bunches::Lost;
use crate::limits;
use crate::wire::BitWriter;

/// Whatever makes a connection's spawns and updates. It encodes none of them before their turn.
pub(crate) trait Source {
    /// Whether it has nothing to do in this flush.
    fn is_idle(&self) -> bool;

    /// Queues its messages and closes, and returns about how many bytes of updates it has.
    fn prepare(&mut self, channels: &mut Channels, allowance: usize) -> usize;

    /// Opens channels until that has taken `bytes`, and returns how many more wait.
    fn open(&mut self, channels: &mut Channels, bytes: usize) -> usize;

    /// Picks the updates for about `bytes`. Returns what they take, and how many more wait.
    fn choose_updates(&mut self, channels: &mut Channels, bytes: usize) -> (usize, usize);

    /// Whether any of those are still to be written.
    fn has_updates(&self) -> bool;

    /// Writes what has to come before a packet's queued bunches.
    fn lead(&mut self, packet: &mut BitWriter);

    /// Writes as many updates into packet `number` as fit within `end` bits.
    fn fill(&mut self, number: u64, packet: &mut BitWriter, end: usize);
}

/// The source of a connection that replicates nothing.
pub(crate) struct NoActors;

impl Source for NoActors {
    fn is_idle(&self) -> bool {
        true
    }

    fn prepare(&mut self, _: &mut Channels, _: usize) -> usize {
        0
    }

    fn open(&mut self, _: &mut Channels, _: usize) -> usize {
        0
    }

    fn choose_updates(&mut self, _: &mut Channels, _: usize) -> (usize, usize) {
        (0, 0)
    }

    fn has_updates(&self) -> bool {
        false
    }

    fn lead(&mut self, _: &mut BitWriter) {}

    fn fill(&mut self, _: u64, _: &mut BitWriter, _: usize) {}
}

/// A kind of traffic, in the order of serving. A resend belongs to the kind of what was lost.
#[derive(Clone, Copy)]
enum Lane {
    SpawnsAndCloses,
    /// Calls, changes of contents, and spawns that need several packets.
    Reliable,
    Unreliable,
    Updates,
}

const LANES: usize = 4;
/// A lead beyond what whole bunches explain is forgiven.
const LONGEST_LEAD: usize = 2 * limits::PACKET_BYTES;

/// What the last flush left waiting for bandwidth.
#[derive(Clone, Copy, Default)]
pub(super) struct Unsent {
    pub spawns: usize,
    pub updates: usize,
    /// Since when each flush has left something, and the time of the last.
    pub full: Option<(Duration, Duration)>,
}

#[derive(Default)]
pub(super) struct Scheduler {
    /// By lane, the bytes by which it is ahead of those that want more.
    leads: [usize; LANES],
    /// The bytes by which lost fragments are ahead of the rest of their lane.
    fragment_lead: usize,
    unsent: Unsent,
}

/// One flush's account, by lane.
struct Plan {
    left: usize,
    leads: [usize; LANES],
    /// What those that have yet to be served would like.
    wants: [usize; LANES],
    /// The least lead among those that got less than they wanted.
    hungriest: Option<usize>,
}

impl Scheduler {
    pub fn unsent(&self) -> Unsent {
        self.unsent
    }

    #[inline]
    pub fn rest(&mut self) {
        *self = Self::default();
    }

    /// Gives out one flush's turns, and returns the bytes of ready bunches that it may send.
    pub fn schedule(
        &mut self,
        now: Duration,
        allowance: usize,
        channels: &mut Channels,
        source: &mut impl Source,
    ) -> usize {
        let update_bytes = source.prepare(channels, allowance);
        let first = channels.queue.ready_bytes();
        let left = allowance.saturating_sub(first);
        let mut plan = Plan { left, leads: self.leads, wants: [0; LANES], hungriest: None };
        plan.wants[Lane::Updates as usize] = update_bytes;

        plan.ask_for_messages(channels);
        let spawns = plan.serve_spawns_and_closes(channels, source);
        // Calls may have been waiting for those spawns.
        plan.ask_for_messages(channels);
        plan.serve_messages(channels, &mut self.fragment_lead);
        let (bytes, updates) = source.choose_updates(channels, plan.left);
        plan.charge(Lane::Updates, plan.left, bytes, updates > 0);
        channels.backlog.shed_stale(now);

        let level = plan.hungriest.unwrap_or(usize::MAX);
        self.leads = plan.leads.map(|lead| lead.saturating_sub(level).min(LONGEST_LEAD));
        let since = self.unsent.full.map_or(now, |(since, _)| since);
        self.unsent = Unsent { spawns, updates, full: plan.hungriest.map(|_| (since, now)) };
        channels.queue.ready_bytes() - first.saturating_sub(allowance)
    }
}

impl Plan {
    fn ask_for_messages(&mut self, channels: &Channels) {
        let Shares { reliable, unreliable } = channels.message_bytes(self.left.max(1));
        self.wants[Lane::Reliable as usize] = reliable;
        self.wants[Lane::Unreliable as usize] = unreliable;
    }

    /// Closes go first, since they free indices, but they leave half for the spawns. Returns how many of those wait.
    fn serve_spawns_and_closes(
        &mut self,
        channels: &mut Channels,
        source: &mut impl Source,
    ) -> usize {
        let (grant, before) = (self.grant(Lane::SpawnsAndCloses), channels.queue.ready_bytes());
        let taken = |channels: &Channels| channels.queue.ready_bytes() - before;
        channels.queue.release_closes(grant / 2);
        channels.queue.release_lost(Lost::Spawns, grant.saturating_sub(taken(channels)));
        let spawns = source.open(channels, grant.saturating_sub(taken(channels)));
        channels.queue.release_closes(grant.saturating_sub(taken(channels)));
        let queued =
            channels.queue.close_bytes() + channels.queue.lost_bytes(&[Lost::Spawns, Lost::Closes]);
        let wants_more = spawns > 0 || queued > 0;
        self.charge(Lane::SpawnsAndCloses, grant, taken(channels), wants_more);
        spawns
    }

    fn serve_messages(&mut self, channels: &mut Channels, fragment_lead: &mut usize) {
        let wants = [Lane::Reliable, Lane::Unreliable].map(|lane| self.wants[lane as usize]);
        if wants == [0; 2] {
            return;
        }
        let [reliable, unreliable] = [Lane::Reliable, Lane::Unreliable].map(|it| self.grant(it));
        // What is lost holds up all behind it on its channel, so it goes first. Fragments take only half.
        let early = if *fragment_lead == 0 { reliable / 2 } else { 0 };
        let mut fragments = channels.queue.release_lost(Lost::Fragments, early);
        let mut rest =
            channels.queue.release_lost(Lost::Messages, reliable.saturating_sub(fragments));
        let taken = channels
            .serve(Shares { reliable: reliable.saturating_sub(fragments + rest), unreliable });
        rest += taken.reliable;
        fragments +=
            channels.queue.release_lost(Lost::Fragments, reliable.saturating_sub(fragments + rest));
        *fragment_lead = (*fragment_lead + fragments).saturating_sub(rest).min(LONGEST_LEAD);
        let more = channels.message_bytes(1);
        self.charge(Lane::Reliable, reliable, fragments + rest, more.reliable > 0);
        self.charge(Lane::Unreliable, unreliable, taken.unreliable, more.unreliable > 0);
    }

    /// The most that a lane can have, while each other that wants to gets as far.
    fn grant(&self, lane: Lane) -> usize {
        let total = |bytes: usize| {
            let level = self.leads[lane as usize] + bytes;
            let others = (0..LANES).filter(|&other| other != lane as usize);
            let of = |other: usize| level.saturating_sub(self.leads[other]).min(self.wants[other]);
            bytes + others.map(of).sum::<usize>()
        };
        // The total rises with the grant, so bisection finds the largest that fits.
        let (mut low, mut high) =
            (self.left.saturating_sub(total(self.left) - self.left), self.left);
        while low < high && total(low + 1) <= self.left {
            let middle = (low + high).div_ceil(2);
            (low, high) =
                if total(middle) <= self.left { (middle, high) } else { (low, middle - 1) };
        }
        low
    }

    /// What a lane takes beyond its grant is not taken from the others, but from the next allowance.
    fn charge(&mut self, lane: Lane, grant: usize, taken: usize, wants_more: bool) {
        self.left = self.left.saturating_sub(taken.min(grant));
        self.wants[lane as usize] = 0;
        let lead = &mut self.leads[lane as usize];
        *lead += taken;
        if wants_more && taken >= grant {
            self.hungriest = Some(self.hungriest.map_or(*lead, |least| least.min(*lead)));
        }
    }
}
