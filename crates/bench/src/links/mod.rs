//! How old a client's view is on a link that keeps changing, under default settings.
//!
//! The actors are spread evenly out to the cull distance, and the narrow link has a buffer of 300 ms. The figures
//! in `docs/reference/performance.md` are from the virtual clock. One run with `--udp`, in real time through a relay,
//! was within 8% of their bytes, 6 ms of their mean ages and 240 ms of their oldest.

mod chart;
mod relay;
mod venue;

use std::f32::consts::TAU;
use std::time::Duration;

use anyhow::{Context, Result};
use bunchwire::testkit::Conditions;
use bunchwire::{Actor, Handle, Schema, Setup};

pub use self::chart::chart;
use self::venue::{Loopback, Simulated, Venue};
use crate::{Samples, TICK_RATE};

const WALKERS: usize = 300;
/// Metres from the viewer to the homes of the nearest and the farthest walker. Each circles 1 m round its own.
const HOMES: [f32; 2] = [1.0, 145.0];
/// Walkers that stay within this many metres are *near*.
const NEAR: f32 = 15.0;
const TICK: Duration = Duration::from_nanos(1_000_000_000 / TICK_RATE as u64);

const fn round_trip(millis: u64) -> Conditions {
    Conditions::CLEAN.with_lag(Duration::from_millis(millis / 2))
}

const LINKS: [(&str, Conditions); 7] = [
    ("30 ms", round_trip(30)),
    ("250 ms", round_trip(250)),
    ("0 to 150 ms each way", Conditions::CLEAN.with_jitter(Duration::from_millis(150))),
    ("30% loss", round_trip(30).with_loss(0.3)),
    ("30 ms again", round_trip(30)),
    ("256 kbit/s", round_trip(30).with_bandwidth(32_000).with_buffer(Duration::from_millis(300))),
    ("wide again", round_trip(30)),
];

#[derive(Actor, Default)]
struct Walker {
    #[net(position, step = 0.01, range = -4000.0..=4000.0)]
    position: [f32; 3],
    #[net(angle, bits = 10)]
    yaw: f32,
}

impl Walker {
    fn distance(number: usize) -> f32 {
        HOMES[0] + (HOMES[1] - HOMES[0]) * number as f32 / WALKERS as f32
    }

    /// It goes at 6 m/s.
    fn at(number: usize, tick: u64) -> Self {
        let (distance, bearing) = (Self::distance(number), number as f32 * 2.4);
        let yaw = (tick as f32 / 5.0 + number as f32) % TAU;
        let (x, y) = (distance * bearing.cos() + yaw.cos(), distance * bearing.sin() + yaw.sin());
        Self { position: [x, y, 0.0], yaw }
    }
}

/// The time since the server's tick that a copy is of, in one frame.
#[derive(Clone, Copy, Debug)]
struct Ages {
    /// The mean of the near walkers.
    near: Duration,
    mean: Duration,
    oldest: Duration,
}

type Measure = fn(&Ages) -> Duration;

/// What the client had on one of the links.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Leg {
    /// The link, in words.
    pub link: &'static str,
    /// Bytes a second that the client received.
    pub bytes_per_second: f64,
    /// The mean age of the near walkers in the median frame.
    pub near_ms: f64,
    /// That of all walkers.
    pub mean_ms: f64,
    /// The age of the oldest in 95% of frames.
    pub oldest_ms: f64,
    #[serde(skip)]
    frames: Vec<Ages>,
}

/// Plays each link for `ticks`: on the virtual clock, or else in real time through a relay on loopback.
pub fn run(ticks: usize, is_real: bool, mut on_leg: impl FnMut(&Leg)) -> Result<Vec<Leg>> {
    let setup = Setup::new(Schema::builder().actor::<Walker>().build()?);
    let mut venue: Box<dyn Venue> = match is_real {
        true => Box::new(Loopback::new(&setup)?),
        false => Box::new(Simulated::new(setup)?),
    };
    let walkers = (0..WALKERS).map(|number| venue.server().spawn(Walker::at(number, 0)));
    let walkers = walkers.collect::<Result<Vec<_>, _>>()?;
    for _ in 0..TICK_RATE {
        venue.step()?;
    }
    let play =
        |(name, link)| play(venue.as_mut(), &walkers, name, link, ticks).inspect(&mut on_leg);
    LINKS.into_iter().map(play).collect()
}

fn play(
    venue: &mut dyn Venue,
    walkers: &[Handle<Walker>],
    name: &'static str,
    link: Conditions,
    ticks: usize,
) -> Result<Leg> {
    venue.set_link(link);
    let received = |venue: &dyn Venue| {
        let connection = venue.client().connection().context("the connection has closed");
        connection.map(|it| it.traffic.bytes_received)
    };
    let (before, mut frames) = (received(venue)?, Vec::new());
    for _ in 0..ticks {
        let tick = venue.server().tick_number();
        (0..).zip(walkers).for_each(|(number, &it)| venue.server()[it] = Walker::at(number, tick));
        venue.step()?;
        frames.push(ages(venue, walkers)?);
    }
    let of =
        |age: Measure, percent| Samples(frames.iter().map(age).collect()).percentile_ms(percent);
    Ok(Leg {
        link: name,
        bytes_per_second: (received(venue)? - before) as f64 / (TICK * ticks as u32).as_secs_f64(),
        near_ms: of(|it| it.near, 50),
        mean_ms: of(|it| it.mean, 50),
        oldest_ms: of(|it| it.oldest, 95),
        frames,
    })
}

fn ages(venue: &mut dyn Venue, walkers: &[Handle<Walker>]) -> Result<Ages> {
    let now = venue.server().tick_number() - 1;
    let age = |&walker| Some(TICK * (now - venue.client().tick_of(walker)?) as u32);
    let all = walkers.iter().map(age).collect::<Option<Vec<_>>>().context("a walker is missing")?;
    let near = (0..WALKERS).take_while(|&number| Walker::distance(number) + 1.0 <= NEAR).count();
    let mean = |ages: &[Duration]| ages.iter().sum::<Duration>() / ages.len() as u32;
    let oldest = all.iter().copied().max().unwrap_or_default();
    Ok(Ages { near: mean(&all[..near]), mean: mean(&all), oldest })
}
