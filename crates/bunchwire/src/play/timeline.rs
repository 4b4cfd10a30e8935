//! A client's estimate of the server's clock, and the moment of it that the client draws.

use std::time::Duration;

use super::arrivals::{Arrival, Arrivals, median};
use super::losses::{Losses, PacketCounts};
use super::places::Places;
use crate::{ActorId, Client, ConnectionId, Transform};

/// Seconds for which a late arrival keeps the delay up.
const MEMORY: f64 = 3.0;
/// More missing ticks than this in a row are silence, which no delay should wait out.
const LOSS_RUN: f64 = 2.0;
/// The most seconds of delay that jitter can cause.
const LONGEST_DELAY: f64 = 0.5;
/// The view closes the distance to its target at this share a second,
const SLEW_GAIN: f64 = 2.0;
/// but runs at most this much faster or slower than time,
const MOST_SLEW: f64 = 0.15;
/// and skips ahead if it is more seconds behind than this.
const LONGEST_SLEW: f64 = 1.0;
/// After a change of the tick rate it closes this share a second instead, at up to twice its speed.
const RUSH_GAIN: f64 = 5.0;
/// A glide takes this many times the lead of prediction over interpolation. An actor that passes between
/// the two then changes its speed by less than half.
const GLIDE_LEADS: f64 = 2.5;
/// In seconds.
const SHORTEST_GLIDE: f64 = 0.25;
const LONGEST_GLIDE: f64 = 3.0;

/// A stretch of time without a break.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Era {
    connection: Option<ConnectionId>,
    /// The tick of a replay's last jump.
    pub cut: Option<u64>,
}

/// A client's estimate of the server's clock, and the moment of it that the client draws.
///
/// Moments are the server's [ticks](crate::World::tick_number), with a fraction. The tick rate is measured, so the
/// two ends need not share a setting. A new connection, or a jump in a replay, starts the timeline afresh.
/// [`Interpolation`](super::Interpolation) has an example.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    era: Era,
    /// A replay's, which sets its server's tick rate.
    speed: Option<f32>,
    arrivals: Arrivals,
    losses: Losses,
    now: f64,
    /// The tick that would arrive now with the usual latency.
    arriving: f64,
    /// Where the view should be, for the next tick to come before it is needed.
    target: f64,
    one_way: f64,
    /// The view, running on through silence.
    clock: f64,
    /// The view is making up what a change of the tick rate has cost it.
    is_rushing: bool,
    places: Places,
}

impl Timeline {
    /// A timeline that has heard nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Moves on to the time of the client's last dispatch. Call it once a frame.
    pub fn update(&mut self, client: &Client) {
        let (now, connection) = (client.now().as_secs_f64(), client.connection());
        let id = connection.as_ref().map(|connection| connection.id);
        let playhead = client.playhead();
        let era = Era { connection: id, cut: playhead.map(|it| it.cut) };
        if self.era != era {
            let arrivals = Arrivals::new(client.settings().net_server_max_tick_rate.into());
            *self = Self { era, arrivals, ..Self::default() };
        }
        if let Some(playhead) = playhead.filter(|it| self.speed != Some(it.speed)) {
            self.speed = Some(playhead.speed);
            self.arrivals.expect(playhead.period.as_secs_f64().recip().clamp(1.0, 10_000.0));
        }
        self.places.begin_frame(client.now());
        let Some(traffic) = connection.map(|connection| connection.traffic) else { return };
        self.one_way = traffic.round_trip_ms.unwrap_or(0.0) / 2000.0;
        let (known, newest) = (self.newest(), client.newest_tick() as f64);
        self.advance(now, newest);
        // A packet without updates names no tick.
        let tick = if newest > known { newest } else { self.arriving.max(newest) };
        let (received, missed) = (traffic.packets_received, client.packets_missed());
        self.losses.note(PacketCounts { received, missed }, tick);
    }

    fn advance(&mut self, now: f64, newest: f64) {
        let passed = (now - std::mem::replace(&mut self.now, now)).max(0.0) * self.tick_rate();
        let known = self.newest();
        (self.arriving, self.target) = (self.arriving + passed, self.target + passed);
        if newest > known {
            let before = if newest - known > 1.0 + LOSS_RUN { newest - 1.0 } else { known };
            self.note(Arrival { time: now, tick: newest, before });
        }
        let behind = (self.target - self.clock - passed) / self.tick_rate();
        self.is_rushing &= behind * RUSH_GAIN > MOST_SLEW;
        let slew = match self.is_rushing {
            true => (behind * RUSH_GAIN).min(1.0),
            false => (behind * SLEW_GAIN).clamp(-MOST_SLEW, MOST_SLEW),
        };
        // Past the newest tick the view stands still, so the clock can be set without that showing.
        let is_free = self.clock >= known && newest > known;
        // While a higher rate is not yet noticed, many ticks seem to be more time than they took to come.
        let had = self.arrivals.since(now - LONGEST_SLEW).next().map_or(newest, |it| it.before);
        let is_stale = behind > LONGEST_SLEW && self.clock < had;
        self.clock = if is_stale || (is_free && behind.abs() * self.tick_rate() > 1.0) {
            self.target.max(self.clock.min(known))
        } else {
            self.clock + passed * (1.0 + slew)
        };
    }

    fn note(&mut self, arrival: Arrival) {
        self.is_rushing |= self.arrivals.note(arrival);

        let (now, rate) = (self.now, self.tick_rate());
        let by_now = |tick: f64, time: f64| tick + (now - time) * rate;
        // A tick that waited for a stopped client says nothing of the link.
        let is_timely =
            |it: &&Arrival| by_now(it.tick, it.time) >= arrival.tick - LONGEST_SLEW * rate;
        let recent = self.arrivals.since(now - MEMORY).filter(is_timely);
        let arriving = median(recent.clone().map(|it| by_now(it.tick, it.time)));
        let never_dry = recent.map(|it| by_now(it.before, it.time)).fold(f64::MAX, f64::min);
        // A server that has stalled leaves the older arrivals ahead of the truth.
        self.arriving = arriving.unwrap_or(arrival.tick).min(arrival.tick + LONGEST_DELAY * rate);
        // The spare tick is for a loss that has not been seen yet.
        self.target = never_dry.max(arrival.before - LONGEST_DELAY * rate) - 1.0;
    }

    /// The moment to draw others at. It never goes back, and never passes the newest tick that has come.
    pub fn view(&self) -> f64 {
        self.clock.min(self.newest())
    }

    /// The tick that the server is probably at now.
    pub fn server_tick(&self) -> f64 {
        self.arriving + self.one_way * self.tick_rate()
    }

    /// The server's ticks a second.
    ///
    /// A new rate is noticed within about a second. Until then other actors move slowly if it is higher, and tick
    /// by tick if it is lower. The view then catches up at up to twice its speed.
    pub fn tick_rate(&self) -> f64 {
        self.arrivals.rate()
    }

    /// How long an update usually waits between arriving and being drawn. It follows jitter and loss.
    ///
    /// It covers the latest arrival and the longest run of losses (up to two) of the last 3 s, and one tick more.
    /// Jitter adds at most 0.5 s. The view adapts by running up to 15% fast or slow, and skips ahead if it is over
    /// a second behind.
    pub fn delay(&self) -> Duration {
        Duration::try_from_secs_f64((self.arriving - self.target) / self.tick_rate())
            .unwrap_or_default()
    }

    /// An actor's place in the world as it was last drawn with this timeline, by any
    /// [`Interpolation`](super::Interpolation) or [`Prediction`](super::Prediction). A rider is on its
    /// carrier as that is drawn.
    pub fn transform(&self, actor: impl Into<ActorId>) -> Option<Transform> {
        self.places.transform(actor.into())
    }

    pub(super) fn places(&self) -> &Places {
        &self.places
    }

    pub(super) fn losses(&self) -> &Losses {
        &self.losses
    }

    /// The tick at which an input that is sent now would reach the server.
    pub(super) fn input_tick(&self) -> f64 {
        self.server_tick() + self.one_way * self.tick_rate()
    }

    /// The time in which an actor passes between being predicted and interpolated.
    pub(super) fn glide_time(&self) -> Duration {
        let lead = self.delay().as_secs_f64() + 2.0 * self.one_way;
        Duration::from_secs_f64((lead * GLIDE_LEADS).clamp(SHORTEST_GLIDE, LONGEST_GLIDE))
    }

    pub(super) fn clock(&self) -> f64 {
        self.clock
    }

    pub(super) fn newest(&self) -> f64 {
        self.arrivals.newest_tick()
    }

    /// Nothing is drawn on the way from one of these to another.
    pub(super) fn era(&self) -> Era {
        self.era
    }
}
