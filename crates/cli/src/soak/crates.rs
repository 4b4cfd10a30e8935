//! Crates that spawn, change and die without end, in and out of the bots' sight.

use bunchwire::{CheckpointError, Dormancy, Handle, Server, WorldError};
use bunchwire_sample::Crate;
use rand::rngs::ChaCha8Rng;
use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};

const SAVED_AS: &str = "crates";
const PLACES: usize = 128;
/// Of the ticks, one in so many replaces a crate.
const SPAWN_ODDS: u32 = 3;
/// How far crates lie along each axis. A bot sees about half of them.
const REACH: f32 = 180.0;
/// The first places hold dormant crates. They stay where every bot sees them, since a client may or
/// may not have a dormant actor that is out of range.
const DORMANT_PLACES: usize = 16;
const DORMANT_REACH: f32 = 30.0;

pub struct Crates {
    /// A crate may be gone, with the player who owned it.
    places: Vec<Option<Handle<Crate>>>,
    random: ChaCha8Rng,
}

impl Crates {
    pub fn new(server: &Server, seed: u64) -> Result<Self, CheckpointError> {
        let places = server.saved(SAVED_AS)?.unwrap_or_else(|| vec![None; PLACES]);
        Ok(Self { places, random: ChaCha8Rng::seed_from_u64(seed) })
    }

    /// One tick's worth.
    pub fn churn(&mut self, server: &mut Server) -> Result<(), WorldError> {
        self.visit_a_place(server)?;
        server.save_with(|saver| saver.set(SAVED_AS, &self.places));
        Ok(())
    }

    fn visit_a_place(&mut self, server: &mut Server) -> Result<(), WorldError> {
        let place = self.random.random_range(0..PLACES);
        match self.places[place].filter(|&it| server.contains(it)) {
            Some(old) if self.random.random_ratio(1, SPAWN_ODDS) => {
                server.destroy(old);
                self.spawn(server, place)
            }
            Some(it) => self.change(server, it, place),
            None => self.spawn(server, place),
        }
    }

    fn spawn(&mut self, server: &mut Server, place: usize) -> Result<(), WorldError> {
        let it = server.spawn(Crate::default())?;
        self.places[place] = Some(it);
        if place < DORMANT_PLACES {
            server.set_dormancy(it, Dormancy::All)?;
        }
        // Only an owned crate has a secret, by which the audit knows one that has outlived its owner.
        if self.random.random()
            && let Some(owner) = server.players().choose(&mut self.random)
        {
            server.set_owner(it, owner.controller.map(Handle::id))?;
            server[it].secret = format!("for {}", owner.name);
        }
        self.change(server, it, place)
    }

    fn change(
        &mut self,
        server: &mut Server,
        it: Handle<Crate>,
        place: usize,
    ) -> Result<(), WorldError> {
        let (random, prop) = (&mut self.random, &mut server[it]);
        let reach = if place < DORMANT_PLACES { DORMANT_REACH } else { REACH };
        prop.position = [reach, reach, 1.0].map(|most| random.random_range(-most..most));
        (prop.health, prop.armour) = random.random();
        prop.label = "crate ".repeat(random.random_range(0..8));
        prop.items = (0..random.random_range(0..16)).map(|_| random.random()).collect();
        prop.target = self.places[random.random_range(0..PLACES)].map(Handle::id);
        server.flush_dormancy(it)
    }
}
