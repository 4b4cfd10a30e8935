//! What makes a replicated game feel right over a slow link: prediction, interpolation and lag compensation.
//!
//! List the [`Classes`] that move, and write the [`Simulation`] that both ends run. Then update a
//! [`ClientPlay`] once a frame, and a [`ServerPlay`] once a tick. They are plain values that do no I/O, and a
//! game that does not make them pays nothing.
//!
//! ```
//! use bunchwire::play::*;
//! use bunchwire::testkit::{Conditions, Testbed};
//! use bunchwire::{Actor, Net, Schema, Setup};
//!
//! #[derive(Actor, Blend, Clone, Default)]
//! #[net(rpcs(Inputs<Stick>))]
//! struct Hero {
//!     #[net(position)]
//!     position: [f32; 2],
//!     #[net(owner_only)]
//!     last_input: InputNumber,
//! }
//!
//! #[derive(Net, Clone, Default, PartialEq)]
//! struct Stick(#[net(step = 0.01, range = -1.0..=1.0)] f32);
//!
//! impl Pawn for Hero {
//!     type Input = Stick;
//!
//!     fn last_input(&mut self) -> &mut InputNumber {
//!         &mut self.last_input
//!     }
//! }
//!
//! #[derive(Actor, Blend, Clone)]
//! struct Barrel(#[net(position)] [f32; 2]);
//!
//! struct Rules;
//!
//! impl Simulation for Rules {
//!     type Action = ();
//!
//!     fn step_pawn(&mut self, step: &mut Step<'_>) -> Option<()> {
//!         step.with_pawn(|hero: &mut Hero, stick, others| {
//!             hero.position[0] += stick.0 * 6.0 / Hero::RATE as f32;
//!             for (_, Barrel([x, _])) in others.iter_mut() {
//!                 *x = x.max(hero.position[0] + 1.0);
//!             }
//!             None
//!         })
//!     }
//! }
//!
//! let schema = Schema::builder().actor::<Hero>().actor::<Barrel>().build()?;
//! let mut bed = Testbed::new(Setup::new(schema), 0)?;
//! let (hero, barrel) = (bed.server.spawn(Hero::default())?, bed.server.spawn(Barrel([3.0, 0.0]))?);
//! let ann = bed.join("Ann");
//! let player = bed.player(ann);
//! bed.server.possess(player, hero)?;
//! bed.settle();
//! bed.network.set_all(Conditions::CLEAN.with_loss(0.2));
//!
//! let classes = Classes::new().pawn::<Hero>().predicted::<Barrel>();
//! let (mut server_play, mut play) = (ServerPlay::new(classes.clone()), ClientPlay::new(classes));
//! for frame in 0..60 {
//!     play.set_input::<Hero>(&Stick(if frame < 30 { 1.0 } else { 0.0 }));
//!     bed.play(
//!         |server| {
//!             while let Some(event) = server.poll_event() {
//!                 server_play.on_event(server, &event);
//!             }
//!             server_play.update(server, &mut Rules);
//!         },
//!         |_, client| {
//!             while client.poll_event().is_some() {}
//!             play.update(client, &mut Rules);
//!         },
//!     );
//! }
//! assert_eq!((bed.server[barrel].0, play.corrections()), ([7.0, 0.0], 0));
//! assert!(play.transform(barrel).unwrap().position()[0] > 6.99);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A game that needs only some of that can use the parts, each for one class:
//!
//! | Where | Type | Job |
//! |---|---|---|
//! | Client | [`Timeline`] | Estimates the server's clock, and chooses the moment to draw |
//! | Client | [`Interpolation`] | Draws the others between their updates |
//! | Client | [`Prediction`] | Moves the player's own [`Pawn`] at once |
//! | Client | [`Spawns`] | Shows a projectile before the server has spawned it |
//! | Server | [`Authority`] | Applies each input once, at the pace of its own clock |
//! | Server | [`History`] | Tells where the others were when a player saw them |
//!
//! # Accuracy
//!
//! These figures are from `cargo test -p bunchwire --test play -- --nocapture`, on a virtual clock. Unless a row
//! says otherwise, the link has a round trip of 150 ms, 20 ms of jitter and 5% loss, with 30 ticks and 60 frames a
//! second.
//!
//! | Situation | Result |
//! |---|---|
//! | Running 1.2 m behind a friend, with collisions | 1 to 3 corrections in 150 steps |
//! | Driving a weaving car at 20 m/s | 2 corrections in 900 steps |
//! | Two players fight over a ball of 12 m/s | Its longest move in a frame is 7 cm more than a kicked ball's |
//! | Shots at the passenger of a circling car | All 300 are rewound to within 3 cm |
//! | Shots at a predicted ball that is being kicked | All 7,200 are within 1 cm |
//! | Shots at a swerving car that is predicted, or at its driver | All 7,200 are within 2 cm |
//! | Shots at a predicted rival who dodges twice a second | 99.5% of 2,400 are within 10 cm |
//! | Shots at a hero who boards and leaves a car | 99.8% of 5,040 are within 10 cm |
//! | Shots at an actor that the shooter writes, and then loses | All 2,400 are within 1 cm |
//! | Shots at an actor with 5 to 10 updates a second | All 1,200 are within 10 cm |
//! | An actor with 2 to 5 updates a second, at 10% loss | Drawn within 25% of its speed in 90% of frames |
//! | An owner-written actor, as another player draws it | Drawn within 25% of its speed in every frame |
//!
//! A moving client sends 3.0 to 3.2 kB a second. With its repeats, a shot adds 58 bytes beside one predicted car,
//! and 399 among eight or more.

mod action;
mod arrivals;
mod authority;
mod blend;
mod classes;
mod client;
#[doc(hidden)]
pub mod derived;
mod gaps;
mod history;
mod inputs;
mod interpolation;
mod keyframes;
mod latch;
mod latitude;
mod leap;
mod losses;
mod offset;
mod pawn;
mod places;
mod pose;
mod prediction;
mod predictor;
mod queue;
mod rewound;
mod scene;
mod seats;
mod server;
mod sight;
mod spawns;
mod state;
mod step;
mod timeline;
mod track;
mod tracks;

pub use action::{Action, Overruled, PawnAction};
pub use authority::Authority;
pub use blend::{Blend, blend_angle, blend_rotation};
pub use bunchwire_derive::Blend;
pub use classes::Classes;
pub use client::ClientPlay;
pub use history::History;
pub use inputs::{InputNumber, Inputs, input_kind};
pub use interpolation::Interpolation;
pub use pawn::{Pawn, add_inputs};
pub use prediction::Prediction;
pub use rewound::Rewound;
pub use server::ServerPlay;
pub use sight::Sight;
pub use spawns::Spawns;
pub use state::State;
pub use step::{Candidate, Simulation, Step};
pub use timeline::Timeline;
