//! What prediction costs a client when every frame replays.

use std::time::Duration;

use anyhow::{Result, ensure};
use bunchwire::play::{
    Blend, Classes, ClientPlay, InputNumber, Inputs, Pawn, ServerPlay, Simulation, Step,
};
use bunchwire::testkit::{Conditions, Direction, Testbed};
use bunchwire::{Actor, Net, Schema, Setup};

use crate::{Samples, thread_time};

/// With the pawn.
const ACTORS: usize = 20;
/// To the server and back, so that eight inputs are on their way.
const LAGS: [(Direction, u64); 2] = [(Direction::ToServer, 130), (Direction::ToClient, 160)];
const WARM_UP_FRAMES: usize = 60;

/// The costs of a client's frames.
#[derive(Clone, Debug, serde::Serialize)]
pub struct RollbackReport {
    /// Those that are predicted.
    pub actors: usize,
    /// The steps that a frame replays, on average. It takes one more, and looks one ahead.
    pub steps: f64,
    /// All of `ClientPlay::update`, with the game's few additions and multiplications.
    pub ms_median: f64,
    /// Likewise.
    pub ms_p99: f64,
}

#[derive(Actor, Blend, Clone, Default)]
#[net(always_relevant, rpcs(Inputs<Stick>))]
struct Hero {
    #[net(position)]
    position: [f32; 3],
    #[net(owner_only)]
    last_input: InputNumber,
}

#[derive(Net, Clone, Default, PartialEq)]
struct Stick(bool);

impl Pawn for Hero {
    type Input = Stick;

    fn last_input(&mut self) -> &mut InputNumber {
        &mut self.last_input
    }
}

#[derive(Actor, Blend, Clone)]
#[net(always_relevant)]
struct Body {
    #[net(position)]
    position: [f32; 3],
    #[net(rotation, orientation)]
    rotation: [f32; 4],
    #[net(step = 0.01, range = -50.0..=50.0)]
    velocity: [f32; 3],
}

/// Moves and turns every body in every step.
#[derive(Default)]
struct Drift {
    steps: usize,
}

impl Simulation for Drift {
    type Action = ();

    fn step_pawn(&mut self, step: &mut Step<'_>) -> Option<()> {
        step.with_pawn(|hero: &mut Hero, &Stick(runs), _| {
            hero.position[0] += if runs { 0.2 } else { 0.0 };
            None
        })
    }

    fn step_world(&mut self, step: &mut Step<'_>) {
        self.steps += 1;
        for (_, Body { position, rotation: [_, _, z, w], velocity }) in step.iter_mut() {
            (0..3).for_each(|axis| position[axis] += velocity[axis] / Hero::RATE as f32);
            (*z, *w) = (*z + 0.02 * *w, *w - 0.02 * *z);
        }
    }

    fn predicts_pawns(&self) -> bool {
        true
    }
}

/// Measures so many frames, in each of which the server has nudged every body.
pub fn run(frames: usize) -> Result<RollbackReport> {
    let mut bed =
        Testbed::new(Setup::new(Schema::builder().actor::<Hero>().actor::<Body>().build()?), 0)?;
    let (ann, hero) = (bed.join("Ann"), bed.server.spawn(Hero::default())?);
    let player = bed.player(ann);
    bed.server.possess(player, hero)?;
    let body =
        Body { position: [0.0; 3], rotation: [0.0, 0.0, 0.0, 1.0], velocity: [3.0, 2.0, 1.0] };
    let bodies =
        (1..ACTORS).map(|_| bed.server.spawn(body.clone())).collect::<Result<Vec<_>, _>>()?;
    bed.settle();
    for (direction, millis) in LAGS {
        bed.network.set_one_way(
            ann,
            direction,
            Conditions::CLEAN.with_lag(Duration::from_millis(millis)),
        );
    }

    let classes = Classes::new().pawn::<Hero>().predicted::<Body>();
    let (mut server_play, mut play) = (ServerPlay::new(classes.clone()), ClientPlay::new(classes));
    let (mut drift, mut samples) = (Drift::default(), Samples::default());
    play.set_input::<Hero>(&Stick(true));
    for frame in 0..WARM_UP_FRAMES + frames {
        if frame == WARM_UP_FRAMES {
            (drift, samples) = Default::default();
        }
        bed.play(
            |server| {
                while let Some(event) = server.poll_event() {
                    server_play.on_event(server, &event);
                }
                server_play.update(server, &mut Drift::default());
                bodies.iter().for_each(|&body| server[body].position[1] += 0.05);
            },
            |_, client| {
                while client.poll_event().is_some() {}
                let start = thread_time();
                play.update(client, &mut drift);
                samples.0.push(thread_time() - start);
            },
        );
    }
    let actors = play.states().filter(|&(actor, _)| play.predicted(actor).is_some()).count();
    let steps = drift.steps as f64 / frames as f64 - 2.0;
    ensure!(actors == ACTORS && steps >= 7.9, "it replayed {actors} actors over {steps} steps");
    Ok(RollbackReport {
        actors,
        steps,
        ms_median: samples.percentile_ms(50),
        ms_p99: samples.percentile_ms(99),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_frame_replays_twenty_actors_over_eight_steps() {
        let report = super::run(30).unwrap();
        assert_eq!((report.actors, report.steps.round()), (20, 8.0));
    }
}
