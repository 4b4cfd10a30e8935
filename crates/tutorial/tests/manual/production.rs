use std::net::SocketAddr;
use std::time::Duration;

use bunchwire::host::{LoadTest, Pilot};
use bunchwire::play::{Blend, InputNumber, Inputs, Pawn};
use bunchwire::*;

use crate::Outcome;

#[derive(Actor, Blend, Clone)]
#[net(rpcs(Inputs<Stick>))]
struct Hero {
    #[net(position)]
    position: [f32; 2],
    last_input: InputNumber,
}

#[derive(Net, Clone, Default, PartialEq)]
struct Stick(f32);

impl Pawn for Hero {
    type Input = Stick;
    fn last_input(&mut self) -> &mut InputNumber { &mut self.last_input }
}

fn a_load_test(setup: Setup, key: TicketKey, addr: SocketAddr, server_key: PublicKey, expires: Duration) -> Outcome {

    let report = LoadTest::new(&setup, 200).duration(Duration::from_secs(60)).run(
        |n| key.issue(&Ticket::new(format!("bot-{n}"), format!("Bot{n}"), addr, server_key, expires)),
        |_| Pilot::new(|hero: &Hero, _| Stick(if hero.position[0] < 50.0 { 1.0 } else { -1.0 })),
    )?;
    println!("{report}"); // joins, round trips, bytes and errors

    Ok(())
}
