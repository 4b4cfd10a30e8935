//! Running a workload on Bunchwire.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use bunchwire::{ClientState, Emulation};

use crate::games::{Game, Shooter, Units};
use crate::rig::Rig;
use crate::{Genre, Report, Samples, TICK_RATE, Workload};

/// Ticks that joining or converging may take: two virtual minutes.
const PATIENCE: usize = 120 * TICK_RATE as usize;

/// The link, and how long to measure.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Added to the workload's own, and to the one tick that an acknowledgement takes anyway.
    pub round_trip: Duration,
    /// A further percent of datagrams lost, each way.
    pub loss: f64,
    /// Whether to use loopback sockets, whose system calls then count.
    pub udp: bool,
    /// The server's `FlushThreads`.
    pub threads: u32,
    /// Whether to measure by the wall clock, as several threads need, and not the thread's CPU time.
    pub wall_clock: bool,
    /// Whether the server keeps a checkpoint, in a temporary folder.
    pub checkpoint: bool,
    /// Measured ticks.
    pub ticks: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            round_trip: Duration::ZERO,
            loss: 0.0,
            udp: false,
            threads: 1,
            wall_clock: false,
            checkpoint: false,
            ticks: 300,
        }
    }
}

/// What a run is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// Clients are getting their first view.
    Joining,
    /// This many of the measured ticks are done.
    Measuring(usize),
    /// Clients are compared with the server.
    Checking,
}

/// Runs one workload.
pub fn run(workload: Workload, options: Options, progress: impl FnMut(Progress)) -> Result<Report> {
    match workload.genre {
        Genre::Units => measure::<Units>(workload, options, progress),
        Genre::Shooter => measure::<Shooter>(workload, options, progress),
    }
}

fn measure<G: Game>(
    workload: Workload,
    options: Options,
    mut progress: impl FnMut(Progress),
) -> Result<Report> {
    progress(Progress::Joining);
    let (mut rig, mut game) = start::<G>(workload, options)?;
    let joining = join(&mut rig, &mut game, workload)?;

    set_links(&mut rig, workload, options);
    let (mut ticks, mut client_time, mut updates, mut bytes_before) =
        (Samples::default(), Duration::ZERO, 0, 0);
    let warm_up = workload.warm_up_ticks();
    for count in 0..warm_up + options.ticks {
        if count == warm_up {
            (ticks, client_time, updates, bytes_before) =
                (Samples::default(), Duration::ZERO, 0, rig.bytes_sent());
        }
        game.advance();
        let tick = rig.step(&mut game);
        ticks.0.push(tick.server);
        (client_time, updates) = (client_time + tick.clients, updates + tick.updates);
        progress(Progress::Measuring((count + 1).saturating_sub(warm_up)));
    }
    let bytes = rig.bytes_sent().saturating_sub(bytes_before) as f64;

    progress(Progress::Checking);
    let checkpoint = rig.measure_checkpoint(options.ticks)?;
    let (client_ticks, median) =
        ((workload.clients * options.ticks) as f64, ticks.percentile_ms(50));
    let per_update = |total: f64| (updates > 0).then(|| total / updates as f64);
    Ok(Report {
        workload: workload.name,
        server_ms_median: median,
        server_ms_p99: ticks.percentile_ms(99),
        server_ms_joining: joining.percentile_ms(100),
        bytes_per_client_tick: bytes / client_ticks,
        updates_per_client_tick: updates as f64 / client_ticks,
        server_ns_per_update: per_update(median * 1e6 * options.ticks as f64),
        bytes_per_update: per_update(bytes),
        client_ns_per_update: per_update(client_time.as_nanos() as f64),
        converged: settle(&mut rig, &mut game) && is_converged(&rig, &game),
        checkpoint,
    })
}

pub(crate) fn set_links(rig: &mut Rig, workload: Workload, options: Options) {
    for (number, client) in rig.clients.iter_mut().enumerate() {
        client.set_emulation(link(workload, number, options));
    }
}

/// A client emulates its link, so that it costs the server nothing.
fn link(workload: Workload, client: usize, options: Options) -> Emulation {
    let (round_trip, loss) = workload.link(client);
    let mut link = Emulation::lossy(loss + options.loss);
    link.lag = round_trip + options.round_trip;
    link
}

pub(crate) fn start<G: Game>(workload: Workload, options: Options) -> Result<(Rig, G)> {
    ensure!(
        workload.moving <= workload.actors,
        "{} actors cannot have {} moving ones",
        workload.actors,
        workload.moving
    );
    ensure!(
        workload.clients > 0 && options.ticks > 0,
        "there must be a client and a tick to measure"
    );
    let mut setup = G::setup()?;
    setup.settings.max_players = u32::try_from(workload.clients)?;
    setup.settings.flush_threads = options.threads;
    let mut rig = Rig::new(setup, options)?;
    let game = G::start(workload, &mut rig.server)?;
    Ok((rig, game))
}

/// Has all clients join within a second, and runs until each has its view.
pub(crate) fn join(rig: &mut Rig, game: &mut impl Game, workload: Workload) -> Result<Samples> {
    // The first flush takes in the whole world, which is no part of joining.
    rig.step(game);
    let mut ticks = Samples::default();
    for tick in 1..PATIENCE {
        while rig.clients.len() < workload.clients.min(workload.clients * tick / TICK_RATE as usize)
        {
            let link = link(workload, rig.clients.len(), Options::default());
            rig.add_client()?.set_emulation(link);
        }
        ticks.0.push(rig.step(game).server);
        let joined =
            rig.clients.iter().filter(|client| client.state() == ClientState::Joined).count();
        if joined == workload.clients && rig.server.is_settled() {
            return Ok(ticks);
        }
    }
    bail!(
        "the clients did not all get their first view; a client has at most {} actors",
        bunchwire::limits::CHANNELS
    )
}

fn settle(rig: &mut Rig, game: &mut impl Game) -> bool {
    (0..PATIENCE).any(|_| {
        rig.step(game);
        game.is_at_rest() && rig.server.is_settled()
    })
}

fn is_converged(rig: &Rig, game: &impl Game) -> bool {
    rig.clients.iter().all(|client| client.state() == ClientState::Joined)
        && game.is_converged(&rig.server, &rig.clients)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ARENA, SHOOTER, Unit, WORKLOADS};

    fn tenth_of(workload: Workload) -> Workload {
        let Workload { actors, moving, replaced, .. } = workload;
        Workload {
            clients: 3,
            actors: actors / 10,
            moving: moving / 10,
            replaced: replaced / 10,
            ..workload
        }
    }

    #[test]
    fn small_workloads_converge_on_any_link() {
        let lossy = Options {
            round_trip: Duration::from_millis(100),
            loss: 5.0,
            ticks: 40,
            ..Options::default()
        };
        for workload in WORKLOADS.into_iter().take(5).map(tenth_of) {
            for options in [lossy, Options { udp: true, checkpoint: true, ..lossy }] {
                assert!(
                    run(workload, options, |_| {}).unwrap().converged,
                    "{workload:?} {options:?}"
                );
            }
        }
    }

    #[test]
    fn an_update_in_the_arena_stays_within_its_bytes() {
        let arena = Workload { clients: 2, ..ARENA };
        let clean = run(arena, Options { ticks: 30, ..Options::default() }, |_| {}).unwrap();
        assert_eq!(clean.updates_per_client_tick, 1000.0);
        assert!(clean.bytes_per_update.unwrap() <= 3.3, "{clean:?}");
        let lossy = Options {
            round_trip: Duration::from_millis(100),
            loss: 5.0,
            ticks: 100,
            ..Options::default()
        };
        assert!(run(arena, lossy, |_| {}).unwrap().bytes_per_update.unwrap() <= 5.0);
    }

    #[test]
    fn churn_takes_fewer_bytes_than_bevy_replicons_26_for_an_actor() {
        let churn = WORKLOADS.into_iter().find(|it| it.name == "churn").unwrap();
        let options = Options { ticks: 20, ..Options::default() };
        let report = run(Workload { clients: 1, ..churn }, options, |_| {}).unwrap();
        assert!(report.bytes_per_client_tick < 26.0 * churn.replaced as f64, "{report:?}");
    }

    #[test]
    fn an_update_in_the_shooter_stays_within_its_bytes() {
        let options = Options { ticks: 60, ..Options::default() };
        let report = run(Workload { clients: 20, ..SHOOTER }, options, |_| {}).unwrap();
        // The target is 1,000 bytes for 194 updates.
        assert!(report.converged && report.bytes_per_update.unwrap() < 5.15, "{report:?}");
    }

    #[test]
    fn a_client_that_differs_from_the_server_has_not_converged() {
        let workload = tenth_of(ARENA);
        let (mut rig, mut game) = start::<Units>(workload, Options::default()).unwrap();
        join(&mut rig, &mut game, workload).unwrap();
        assert!(is_converged(&rig, &game));
        let (unit, _) = rig.server.iter::<Unit>().last().unwrap();
        rig.server[unit].health ^= 1;
        assert!(!is_converged(&rig, &game));

        let workload = Workload { side: 100.0, ..tenth_of(SHOOTER) };
        let (mut rig, mut game) = start::<Shooter>(workload, Options::default()).unwrap();
        join(&mut rig, &mut game, workload).unwrap();
        for _ in 0..TICK_RATE {
            game.advance();
            rig.step(&mut game);
        }
        assert!(settle(&mut rig, &mut game) && is_converged(&rig, &game));
        game.advance();
        game.serve(&mut rig.server);
        assert!(!is_converged(&rig, &game));
    }
}
