//! A server that plays a replay to a spectator, and to a bystander.

use std::time::Duration;

use arbitrary::Arbitrary;
use bunchwire::play::{Classes, ClientPlay};
use bunchwire::replay::{Cue, Replay};
use bunchwire::testkit::{Peer, Testbed};
use bunchwire::{ClientState, Envelope, PlayerState, Watch};

use crate::game::{Climbing, setup};
use crate::tamper::Venue;

/// What a spectator can ask for.
#[derive(Arbitrary, Clone, Copy, Debug)]
pub enum Wish {
    Seek(u8),
    SeekFar(Duration),
    SeekTick(u8),
    Step,
    StepBack,
    Pause,
    Play,
    Speed(f32),
    Place([f32; 3]),
    Follow(u8),
    As(u8),
}

pub struct Theatre {
    bed: Testbed,
    spectator: Peer,
    bystander: Peer,
    play: ClientPlay,
}

impl Theatre {
    /// `None` if the server refuses the replay. `prepare` runs before the spectator connects.
    pub fn new(
        replay: Replay,
        is_other_build: bool,
        prepare: impl FnOnce(&mut Testbed, Peer),
    ) -> Option<Self> {
        let setup = setup(Envelope::Plain, is_other_build);
        let mut bed = Testbed::new(setup.clone(), 0).unwrap();
        bed.server.play(replay).ok()?;
        bed.server.cue(Cue::Pause).unwrap();
        // A replay's ticks may be a second apart, and so may the server's flushes.
        bed.tick = Duration::from_millis(100);
        let (bystander, spectator) = (bed.join("Bystander"), bed.add_client("Player"));
        prepare(&mut bed, spectator);
        bed.open(spectator, "?PlayerName=Player");
        bed.run_until(|bed| bed[spectator].state() == ClientState::Joined);
        bed.server.cue(Cue::Play).unwrap();
        let classes = Classes::new().interpolated_class(&setup.schema, "Thing").unwrap();
        Some(Self { bed, spectator, bystander, play: ClientPlay::new(classes) })
    }

    pub fn ask(&mut self, wish: Wish) {
        let client = &mut self.bed[self.spectator];
        let states = Vec::from_iter(client.iter::<PlayerState>().map(|(state, _)| state));
        let state = |at: u8| states.get(usize::from(at) % states.len().max(1)).copied();
        _ = match wish {
            Wish::Seek(time) => client.cue(Cue::Seek(Duration::from_millis(10) * time.into())),
            Wish::SeekFar(time) => client.cue(Cue::Seek(time)),
            Wish::SeekTick(tick) => client.cue(Cue::SeekTick(tick.into())),
            Wish::Step => client.cue(Cue::Step),
            Wish::StepBack => client.cue(Cue::StepBack),
            Wish::Pause => client.cue(Cue::Pause),
            Wish::Play => client.cue(Cue::Play),
            Wish::Speed(speed) => client.cue(Cue::Speed(speed)),
            Wish::Place(place) => client.watch(Watch::Place(place)),
            Wish::Follow(at) => state(at).map_or(Ok(()), |it| client.watch(Watch::Follow(it))),
            Wish::As(at) => state(at).map_or(Ok(()), |it| client.watch(Watch::As(it))),
        };
    }
}

impl Venue for Theatre {
    fn player(&mut self) -> (&mut Testbed, Peer) {
        (&mut self.bed, self.spectator)
    }

    fn step(&mut self) {
        self.bed.play(
            |server| while server.poll_event().is_some() {},
            |peer, client| {
                while client.poll_event().is_some() {}
                if peer == self.spectator {
                    self.play.update(client, &mut Climbing);
                    client.actors().for_each(|it| _ = (client.properties(it), client.position(it)));
                }
            },
        );
        self.bed.check_invariants();
    }

    /// No file and no spectator may have the server send what a client takes for a fault.
    fn check_bystander(mut self) {
        self.bed.steps(3);
        let state = self.bed[self.bystander].state();
        assert_eq!(state, ClientState::Joined, "{:?}", self.bed.events(self.bystander));
    }
}
