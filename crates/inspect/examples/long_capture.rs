//! Writes a capture of a long, busy match on a simulated network, to measure the inspector with.
//!
//! `cargo run --release --example long_capture -- FILE [SECONDS]`

use std::collections::VecDeque;
use std::time::Duration;

use bunchwire::testkit::{Conditions, Testbed};
use bunchwire::{Actor, Schema, Setup};

const PLAYERS: [&str; 4] = ["Ann", "Bob", "Cat", "Dan"];
const WALKERS: usize = 500;
/// One arrow is shot on every third tick, and this many fly at once.
const ARROWS: usize = 20;

#[derive(Actor)]
struct Walker {
    #[net(step = 0.01, range = -4000.0..=4000.0)]
    position: [f32; 3],
    health: u8,
}

#[derive(Actor)]
struct Arrow {
    #[net(step = 0.01, range = -4000.0..=4000.0)]
    position: [f32; 3],
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    let file = args.next().ok_or("name the file to write")?;
    let length = Duration::from_secs(args.next().map_or(Ok(600), |seconds| seconds.parse())?);

    let mut setup = Setup::new(Schema::builder().actor::<Walker>().actor::<Arrow>().build()?);
    (setup.settings.max_client_rate, setup.settings.max_internet_client_rate) = (0, 0);
    let mut bed = Testbed::new(setup, 0)?;
    bed.keeps_events = false;
    bed.server.capture(file)?;
    let delay = Duration::from_millis(40);
    bed.network.set_all(Conditions::CLEAN.with_loss(0.02).with_lag(delay));
    for name in PLAYERS {
        bed.join(name);
    }
    let walkers =
        (0..WALKERS).map(|_| bed.server.spawn(Walker { position: [0.0; 3], health: 100 }));
    let (walkers, mut arrows) = (walkers.collect::<Result<Vec<_>, _>>()?, VecDeque::new());

    let start = bed.now();
    for tick in 0.. {
        let elapsed = bed.now() - start;
        if elapsed >= length {
            break;
        }
        for (number, &walker) in walkers.iter().enumerate() {
            let (sin, cos) = (elapsed.as_secs_f32() / 10.0 + number as f32).sin_cos();
            bed.server[walker].position = [50.0 * cos, 50.0 * sin, 0.0];
        }
        if tick % 3 == 0 {
            arrows.push_back(bed.server.spawn(Arrow { position: [0.0; 3] })?);
            bed.server[walkers[tick % WALKERS]].health ^= 1;
        }
        if arrows.len() > ARROWS {
            arrows.pop_front().into_iter().for_each(|arrow| _ = bed.server.destroy(arrow));
        }
        arrows.iter().for_each(|&arrow| bed.server[arrow].position[0] += 1.0);
        bed.step();
    }
    Ok(())
}
