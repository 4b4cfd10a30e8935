//! Running a workload on Bunchwire.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use bunchwire::{
    Actor, ClientState, Emulation, Handle, Relevancy, Schema, Server, ServerEvent, Setup,
};

use crate::rig::Rig;
use crate::{Body, CULL_DISTANCE, Model, Report, Samples, TICK_RATE, WARM_UP_TICKS, Workload};

/// Ticks that joining or converging may take: two virtual minutes.
const PATIENCE: usize = 120 * TICK_RATE as usize;

/// The class of every workload's actors.
#[derive(Actor, Default)]
#[net(cull_distance = CULL_DISTANCE)]
pub struct Unit {
    /// In metres.
    #[net(position, step = 0.01, range = -6000.0..=6000.0)]
    pub position: [f32; 3],
    /// In radians.
    #[net(angle, bits = 10)]
    pub yaw: f32,
    health: u16,
}

impl From<&Body> for Unit {
    fn from(&Body { position, yaw, health, .. }: &Body) -> Self {
        Self { position, yaw, health }
    }
}

/// The link, and how long to measure.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Added to the one tick that an acknowledgement takes anyway.
    pub round_trip: Duration,
    /// Percent of datagrams lost, each way.
    pub loss: f64,
    /// Whether to use loopback sockets, whose system calls then count.
    pub udp: bool,
    /// The server's `FlushThreads`.
    pub threads: u32,
    /// Whether to measure by the wall clock, as several threads need, and not the thread's CPU time.
    pub wall_clock: bool,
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
pub fn run(
    workload: Workload,
    options: Options,
    mut progress: impl FnMut(Progress),
) -> Result<Report> {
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
    progress(Progress::Joining);
    let (mut rig, mut model) =
        (Rig::new(setup(workload, options)?, options)?, Model::new(workload));
    let mut units = model
        .bodies
        .iter()
        .map(|body| rig.server.spawn(Unit::from(body)))
        .collect::<Result<Vec<_>, _>>()?;
    let joining = join(&mut rig, workload, &units)?;

    // The clients emulate the link, so that it costs the server nothing.
    let (loss, lag) = (options.loss, options.round_trip);
    let mut link = Emulation::lossy(loss);
    link.lag = lag;
    rig.clients.iter_mut().for_each(|client| client.set_emulation(link));
    let (mut ticks, mut client_time, mut updates, mut bytes_before) =
        (Samples::default(), Duration::ZERO, 0, 0);
    for count in 0..WARM_UP_TICKS + options.ticks {
        if count == WARM_UP_TICKS {
            (ticks, client_time, updates, bytes_before) =
                (Samples::default(), Duration::ZERO, 0, rig.bytes_sent());
        }
        let replaced = model.advance();
        let tick = rig.step(|server, _| {
            for (&unit, body) in units.iter().zip(&model.bodies[..workload.moving]) {
                let unit = &mut server[unit];
                (unit.position, unit.yaw) = (body.position, body.yaw);
            }
            for at in replaced {
                server.destroy(units[at]);
                units[at] =
                    server.spawn(Unit::from(&model.bodies[at])).expect("the schema has units");
            }
        });
        ticks.0.push(tick.server);
        (client_time, updates) = (client_time + tick.clients, updates + tick.updates);
        progress(Progress::Measuring((count + 1).saturating_sub(WARM_UP_TICKS)));
    }
    let bytes = rig.bytes_sent().saturating_sub(bytes_before) as f64;

    progress(Progress::Checking);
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
        converged: settle(&mut rig) && is_converged(&rig, &units),
    })
}

fn setup(workload: Workload, options: Options) -> Result<Setup> {
    let mut setup = Setup::new(Schema::builder().actor::<Unit>().build()?);
    let settings = &mut setup.settings;
    (settings.max_players, settings.max_client_rate) = (u32::try_from(workload.clients)?, 0);
    // A client sees exactly what is in range, as it does with other libraries.
    settings.relevant_timeout = Duration::ZERO;
    settings.flush_threads = options.threads;
    Ok(setup)
}

/// Has all clients join within a second, and runs until each has its view.
fn join(rig: &mut Rig, workload: Workload, units: &[Handle<Unit>]) -> Result<Samples> {
    let seat = |server: &mut Server, events: Vec<ServerEvent>| {
        for event in events {
            let ServerEvent::Joined { player, name, .. } = event else { continue };
            // The workloads have no scoreboard.
            let state = server.player_state(player).expect("a player that has joined has a state");
            server.set_relevancy(state, Relevancy::OwnerOnly).expect("the state exists");
            if let Some(&pawn) =
                name.parse().ok().and_then(|number: usize| units[..workload.moving].get(number))
            {
                server.possess(player, pawn).expect("both exist");
            }
        }
    };
    // The first flush takes in the whole world, which is no part of joining.
    rig.step(seat);
    let mut ticks = Samples::default();
    for tick in 1..PATIENCE {
        while rig.clients.len() < workload.clients.min(workload.clients * tick / TICK_RATE as usize)
        {
            rig.add_client()?;
        }
        ticks.0.push(rig.step(seat).server);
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

fn settle(rig: &mut Rig) -> bool {
    (0..PATIENCE).any(|_| {
        rig.step(|_, _| {});
        rig.server.is_settled()
    })
}

fn is_converged(rig: &Rig, units: &[Handle<Unit>]) -> bool {
    let server = &rig.server;
    let places: Vec<_> = units.iter().filter_map(|&unit| server.position(unit)).collect();
    rig.clients.iter().all(|client| {
        let eye = client.pawn().and_then(|pawn| server.position(pawn)).unwrap_or_default();
        let is_near = |place: &[f32; 3]| {
            let [x, y, z] = [0, 1, 2].map(|axis| place[axis] - eye[axis]);
            x * x + y * y + z * z <= CULL_DISTANCE * CULL_DISTANCE
        };
        let visible: Vec<_> = units
            .iter()
            .zip(&places)
            .filter(|(_, place)| is_near(place))
            .map(|(&unit, _)| unit)
            .collect();
        client.state() == ClientState::Joined
            && client.iter::<Unit>().count() == visible.len()
            && visible.iter().all(|&unit| client.properties(unit) == server.properties(unit))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::WORKLOADS;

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
        for workload in WORKLOADS.into_iter().take(4).map(tenth_of) {
            for options in [lossy, Options { udp: true, ..lossy }] {
                assert!(
                    run(workload, options, |_| {}).unwrap().converged,
                    "{workload:?} {options:?}"
                );
            }
        }
    }

    #[test]
    fn an_update_in_the_arena_stays_within_its_bytes() {
        let arena = Workload { clients: 2, ..WORKLOADS[0] };
        let clean = run(arena, Options { ticks: 30, ..Options::default() }, |_| {}).unwrap();
        assert_eq!(clean.updates_per_client_tick, 1000.0);
        assert!(clean.bytes_per_update.unwrap() <= 5.5, "{clean:?}");
        let lossy = Options {
            round_trip: Duration::from_millis(100),
            loss: 5.0,
            ticks: 100,
            ..Options::default()
        };
        assert!(run(arena, lossy, |_| {}).unwrap().bytes_per_client_tick <= 6500.0);
    }

    #[test]
    fn a_client_that_differs_from_the_server_has_not_converged() {
        let workload = tenth_of(WORKLOADS[0]);
        let mut rig =
            Rig::new(setup(workload, Options::default()).unwrap(), Options::default()).unwrap();
        let units = Vec::from_iter(
            Model::new(workload)
                .bodies
                .iter()
                .map(|body| rig.server.spawn(Unit::from(body)).unwrap()),
        );
        join(&mut rig, workload, &units).unwrap();
        assert!(is_converged(&rig, &units));
        rig.server[units[50]].health ^= 1;
        assert!(!is_converged(&rig, &units));
    }
}
