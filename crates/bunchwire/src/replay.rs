//! Replays and killcams.
//!
//! A server [records](crate::Server::start_recording) its whole match, with what each player had. A
//! [`Playback`] is a client that watches such a [`Replay`], so a game draws it with the code that it has.
//! [`Server::play`](crate::Server::play) shows one to clients on the network.
//!
//! ```
//! use bunchwire::replay::{Cue, Playback, Replay};
//! # use bunchwire::*;
//! # use std::time::Duration;
//! # #[derive(Actor)]
//! # #[net(always_relevant)]
//! # struct Score { goals: u8 }
//! # let setup = Setup::new(Schema::builder().actor::<Score>().build()?);
//! # let mut bed = testkit::Testbed::new(setup.clone(), 0)?;
//!
//! bed.server.start_recording()?;
//! let score = bed.server.spawn(Score { goals: 0 })?;
//! bed.run(Duration::from_secs(5));
//! bed.server[score].goals = 1;
//! bed.server.mark("goal");
//! bed.run(Duration::from_secs(5));
//!
//! let replay = Replay::from_bytes(bed.server.take_recording())?;
//! let goal = replay.marks()[0].time;
//! let mut playback = Playback::new(&setup, replay)?;
//! assert_eq!(playback.iter::<Score>().next().unwrap().1.goals, 0);
//! playback.cue(Cue::Seek(goal))?;
//! assert_eq!(playback.iter::<Score>().next().unwrap().1.goals, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub use crate::recording::{Clip, Mark, Replay, ReplayError};
pub use crate::session::{Cue, Killcam, Playback, Playhead};
