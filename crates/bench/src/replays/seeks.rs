//! Seeking in a replay of `shooter`.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bunchwire::internals::keyframe_ticks;
use bunchwire::replay::{Cue, Playback, Replay};
use bunchwire::testkit::Testbed;
use bunchwire::{PlayerState, Setup, Watch};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::games::{Game, Shooter};
use crate::{Samples, thread_time};

/// The CPU time of one way of seeking.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct SeekTimes {
    /// To a random tick.
    pub ms_median: f64,
    /// To the last tick before a random keyframe, which is the most work.
    pub before_keyframe_ms_median: f64,
    /// Of all those.
    pub ms_longest: f64,
}

/// The costs of playing a file.
#[derive(Clone, Debug, serde::Serialize)]
pub struct SeekReport {
    /// The replay's length.
    pub seconds: u64,
    /// The CPU time of reading through the file.
    pub open_ms: f64,
    /// `Server::cue`, with a free spectator.
    pub server_free: SeekTimes,
    /// The same with one who watches as a player.
    pub server_as_player: SeekTimes,
    /// `Playback::cue`, which also brings its client up to date.
    pub playback_free: SeekTimes,
    /// The same as a player.
    pub playback_as_player: SeekTimes,
    /// The most memory that the process has had by the end of the server's free seeks, on Linux.
    pub peak_bytes_free: Option<u64>,
    /// The same after those as a player.
    pub peak_bytes_as_player: Option<u64>,
}

/// Makes `count` seeks of each kind in a file that [`record`](super::record) has made.
pub fn seek(path: &Path, count: usize) -> Result<SeekReport> {
    let (setup, start) = (Shooter::setup()?, thread_time());
    let mut replay = Replay::open(path)?;
    let open_ms = (thread_time() - start).as_secs_f64() * 1e3;
    let seconds = replay.duration().as_secs_f64().round() as u64;
    let targets = Targets::new(&mut replay, count)?;
    let [(server_free, peak_bytes_free), (server_as_player, peak_bytes_as_player)] =
        on_a_server(&setup, replay, &targets)?;
    let [playback_free, playback_as_player] = in_a_playback(&setup, Replay::open(path)?, &targets)?;
    Ok(SeekReport {
        seconds,
        open_ms,
        server_free,
        server_as_player,
        playback_free,
        playback_as_player,
        peak_bytes_free,
        peak_bytes_as_player,
    })
}

struct Targets {
    first: u64,
    random: Vec<u64>,
    before_keyframes: Vec<u64>,
}

impl Targets {
    fn new(replay: &mut Replay, count: usize) -> Result<Self> {
        let (mut dice, ticks) = (Xoshiro256PlusPlus::seed_from_u64(1), replay.ticks());
        let mut last = Vec::from_iter(keyframe_ticks(replay)?[1..].iter().map(|tick| tick - 1));
        last.push(*ticks.end());
        Ok(Self {
            first: *ticks.start(),
            random: (0..count).map(|_| dice.random_range(ticks.clone())).collect(),
            before_keyframes: (0..count).filter_map(|_| last.choose(&mut dice).copied()).collect(),
        })
    }

    /// `seek` goes to a tick, and returns its cost.
    fn time(&self, mut seek: impl FnMut(u64) -> Result<Duration>) -> Result<SeekTimes> {
        // From the start, since a seek that is only a little ahead skips the keyframe.
        let mut time = |ticks: &[u64]| {
            let costs = ticks.iter().map(|&tick| seek(self.first).and_then(|_| seek(tick)));
            costs.collect::<Result<_>>().map(Samples)
        };
        let (random, worst) = (time(&self.random)?, time(&self.before_keyframes)?);
        Ok(SeekTimes {
            ms_median: random.percentile_ms(50),
            before_keyframe_ms_median: worst.percentile_ms(50),
            ms_longest: random.percentile_ms(100).max(worst.percentile_ms(100)),
        })
    }
}

fn on_a_server(
    setup: &Setup,
    replay: Replay,
    targets: &Targets,
) -> Result<[(SeekTimes, Option<u64>); 2]> {
    let mut bed = Testbed::new(setup.clone(), 0)?;
    bed.keeps_events = false;
    bed.server.play(replay)?;
    bed.server.cue(Cue::Pause)?;
    let spectator = bed.join("Spectator");
    let time = |bed: &mut Testbed| {
        let times = targets.time(|tick| {
            let start = thread_time();
            bed.server.cue(Cue::SeekTick(tick))?;
            let cost = thread_time() - start;
            ensure!(bed.server.playhead().is_some_and(|it| it.tick == tick), "a seek has failed");
            bed.steps(4);
            Ok(cost)
        });
        times.map(|times| (times, peak_bytes()))
    };
    let free = time(&mut bed)?;
    let (player, _) = bed.server.iter::<PlayerState>().next().context("it has no player")?;
    let spectator = bed.player(spectator);
    bed.server.set_watch(spectator, Watch::As(player))?;
    bed.steps(4);
    ensure!(bed.server.playhead().is_some_and(|it| it.watched.is_some()), "nobody is watched");
    Ok([free, time(&mut bed)?])
}

fn in_a_playback(setup: &Setup, replay: Replay, targets: &Targets) -> Result<[SeekTimes; 2]> {
    let mut playback = Playback::new(setup, replay)?;
    playback.cue(Cue::Pause)?;
    let time = |playback: &mut Playback| {
        targets.time(|tick| {
            let start = thread_time();
            playback.cue(Cue::SeekTick(tick))?;
            while playback.poll_event().is_some() {}
            ensure!(playback.playhead().is_some_and(|it| it.tick == tick), "a seek has failed");
            Ok(thread_time() - start)
        })
    };
    let free = time(&mut playback)?;
    let (player, _) = playback.iter::<PlayerState>().next().context("it has no player")?;
    playback.watch(Watch::As(player))?;
    Ok([free, time(&mut playback)?])
}

fn peak_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(1024 * line.trim().strip_suffix(" kB")?.parse::<u64>().ok()?)
}
