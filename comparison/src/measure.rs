//! The method of measuring a peer, which is that of `bunchwire_bench::run`.

use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bunchwire_bench::{CULL_DISTANCE, Model, Samples, Workload, thread_time};

use crate::grid::{Crossing, Grid, is_in_view};
use crate::pose::Pose;
use crate::row::{Figures, Outcome};

/// Quiet ticks in which clients must catch up with the server.
pub const PATIENCE: usize = 300;

/// What the game does in one tick.
#[derive(Default)]
pub struct Changes<'a> {
    /// Places in the model whose actors have moved.
    pub moved: Range<usize>,
    /// Places that hold a new actor, which every client sees.
    pub replaced: Range<usize>,
    pub crossings: &'a [Crossing],
}

/// A library's server and its clients, joined in memory.
pub trait Peer: Sized {
    type Pose: Pose;

    /// Spawns the model's actors and connects the clients. `sees` takes a client and an actor.
    fn start(
        workload: Workload,
        model: &Model,
        sees: impl Fn(usize, usize) -> bool,
    ) -> Result<Self>;

    /// All that the server does in a tick, which is what is timed.
    fn serve(&mut self, model: &Model, changes: Changes);

    /// Runs the clients on what the server has sent, and returns its size in bytes.
    fn deliver(&mut self) -> usize;

    /// The pose and health of every actor that a client has.
    fn view(&mut self, client: usize) -> Vec<(Self::Pose, u16)>;
}

/// Measures up to `ticks` ticks, starting none after `budget` has passed since the first.
/// `report` gets the figures so far after each, so that they outlive a panic or a hang.
pub fn measure<P: Peer>(
    workload: Workload,
    ticks: usize,
    budget: Duration,
    report: impl FnMut(Figures),
) -> Result<Outcome> {
    let mut model = Model::new(workload);
    let mut grid = grid_for(workload, &model);
    let sees = |client, actor| grid.as_ref().is_none_or(|grid| grid.sees(client, actor));
    let mut peer = P::start(workload, &model, sees)?;
    ensure!(settle(&mut peer, workload, &model), "the clients did not get their first view");

    sample(workload, (ticks, budget), report, || {
        let replaced = model.advance();
        let start = thread_time();
        let crossings = grid.as_mut().map_or(&[][..], |grid| {
            (0..workload.moving).for_each(|at| grid.move_actor(at, model.bodies[at].position));
            grid.update(|client| model.viewpoint(client))
        });
        peer.serve(&model, Changes { moved: 0..workload.moving, replaced, crossings });
        (thread_time() - start, peer.deliver())
    });
    Ok(Outcome::of_check(settle(&mut peer, workload, &model)))
}

/// A world that every client sees all of needs no grid.
fn grid_for(workload: Workload, model: &Model) -> Option<Grid> {
    (!is_in_view([0.0; 3], [workload.side, workload.side, 0.0], CULL_DISTANCE)).then(|| {
        assert_eq!(workload.replaced, 0, "every client sees a replacement");
        let mut grid =
            Grid::new(workload, (0..workload.clients).map(|it| model.viewpoint(it)).collect());
        (0..).zip(&model.bodies).for_each(|(at, body)| grid.insert(at, body.position));
        grid
    })
}

/// Warms up, and then measures. `tick` runs one, and returns the server's time and bytes.
pub fn sample(
    workload: Workload,
    (ticks, budget): (usize, Duration),
    mut report: impl FnMut(Figures),
    mut tick: impl FnMut() -> (Duration, usize),
) {
    for _ in 0..workload.warm_up_ticks() {
        tick();
    }
    let (start, mut samples, mut bytes) = (Instant::now(), Samples::default(), 0);
    for count in 1..=ticks {
        let (spent, sent) = tick();
        samples.0.push(spent);
        bytes += sent;
        report(Figures {
            ticks: count,
            server_ms_median: samples.percentile_ms(50),
            server_ms_p99: samples.percentile_ms(99),
            bytes_per_client_tick: bytes as f64 / (count * workload.clients) as f64,
        });
        if start.elapsed() >= budget {
            break;
        }
    }
}

/// Runs quiet ticks until every client equals the model, and says whether that happened.
fn settle(peer: &mut impl Peer, workload: Workload, model: &Model) -> bool {
    (0..PATIENCE).any(|_| {
        peer.serve(model, Changes::default());
        peer.deliver();
        (0..workload.clients).all(|client| equals_model(peer, client, model))
    })
}

fn equals_model<P: Peer>(peer: &mut P, client: usize, model: &Model) -> bool {
    let sorted = |actors: Vec<(P::Pose, u16)>| {
        let exact = |(pose, health): (P::Pose, u16)| (pose.values().map(f32::to_bits), health);
        let mut actors = Vec::from_iter(actors.into_iter().map(exact));
        actors.sort_unstable();
        actors
    };
    let eye = model.viewpoint(client);
    let visible = model.bodies.iter().filter(|body| is_in_view(eye, body.position, CULL_DISTANCE));
    sorted(peer.view(client))
        == sorted(visible.map(|body| (P::Pose::of(body), body.health)).collect())
}

#[cfg(test)]
mod tests {
    use bunchwire_bench::ARENA;

    use super::*;
    use crate::naia::{Naia, QuantisedUnit};
    use crate::pose::Plain;
    use crate::replicon::Replicon;

    fn is_checked_against_the_model<P: Peer>() {
        let workload = Workload { clients: 2, actors: 50, moving: 20, ..ARENA };
        let mut model = Model::new(workload);
        let mut peer = P::start(workload, &model, |_, _| true).unwrap();
        assert!(settle(&mut peer, workload, &model));
        model.advance();
        assert!(!settle(&mut peer, workload, &model));
        peer.serve(&model, Changes { moved: 0..20, ..Changes::default() });
        assert!(peer.deliver() > 0 && settle(&mut peer, workload, &model));
    }

    #[test]
    fn clients_that_miss_a_tick_fail_the_check() {
        is_checked_against_the_model::<Replicon<Plain>>();
        is_checked_against_the_model::<Naia<QuantisedUnit>>();
    }
}
