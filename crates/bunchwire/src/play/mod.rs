//! What makes a replicated game feel right over a slow link.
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
//! These are plain values that a game updates once a frame. They do no I/O, and a game that does
//! not make them pays nothing.
//!
//! ```
//! use bunchwire::play::{Authority, Blend, InputNumber, Inputs, Pawn, Prediction, Timeline};
//! use bunchwire::testkit::{Conditions, Testbed};
//! use bunchwire::{Actor, Net, Schema, Setup};
//!
//! #[derive(Actor, Clone, Default)]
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
//! impl Blend for Hero {
//!     fn blend(&self, to: &Self, share: f32) -> Self {
//!         Self { position: self.position.blend(&to.position, share), ..*to }
//!     }
//! }
//!
//! impl Pawn for Hero {
//!     type Input = Stick;
//!
//!     fn last_input(&mut self) -> &mut InputNumber {
//!         &mut self.last_input
//!     }
//! }
//!
//! /// Both ends run this. It could return an action, such as a shot.
//! fn walk(hero: &mut Hero, stick: &Stick) -> Option<()> {
//!     hero.position[0] += stick.0 * 6.0 / Hero::RATE as f32;
//!     None
//! }
//!
//! let mut bed = Testbed::new(Setup::new(Schema::builder().actor::<Hero>().build()?), 0)?;
//! let (ann, hero) = (bed.join("Ann"), bed.server.spawn(Hero::default())?);
//! let player = bed.player(ann);
//! bed.server.possess(player, hero)?;
//! bed.settle();
//! bed.network.set_all(Conditions::CLEAN.with_loss(0.2));
//!
//! let (mut authority, mut prediction) = (Authority::new(), Prediction::new());
//! let mut timeline = Timeline::new();
//! for frame in 0..60 {
//!     let stick = Stick(if frame < 30 { 1.0 } else { 0.0 });
//!     bed.play(
//!         |server| {
//!             while let Some(event) = server.poll_event() {
//!                 authority.on_event(server, &event);
//!             }
//!             authority.apply(server, walk);
//!         },
//!         |_, client| {
//!             while client.poll_event().is_some() {}
//!             prediction.update(client, &timeline, &stick, walk);
//!             timeline.update(client);
//!         },
//!     );
//! }
//! assert_eq!((bed.server[hero].position, prediction.corrections()), ([6.0, 0.0], 0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arrivals;
mod authority;
mod blend;
mod history;
mod interpolation;
mod latch;
mod pawn;
mod prediction;
mod queue;
mod spawns;
mod timeline;

pub use authority::Authority;
pub use blend::{Blend, blend_angle};
pub use history::History;
pub use interpolation::Interpolation;
pub use pawn::{Action, InputNumber, Inputs, Pawn};
pub use prediction::Prediction;
pub use spawns::Spawns;
pub use timeline::Timeline;
