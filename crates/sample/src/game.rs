//! The rules, which run on the server.
//!
//! A console can destroy any actor at any time, so no handle is trusted to be alive.

use std::collections::BTreeMap;
use std::time::Duration;

use bunchwire::{Handle, Server, ServerEvent, WorldError};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::steering::{FIELD_RADIUS, ground_distance, spot_within};
use crate::{Character, GameState, Move, Pickup, WORLD_RADIUS, Wanderer};

/// Metres a second.
const SPEED: f32 = 6.0;
const START_RADIUS: f32 = 9.0;
const PICKUP_REACH: f32 = 1.5;
/// How long an input holds: it bridges a few lost calls, and stops a player who has gone silent.
const INPUT_LIFETIME: Duration = Duration::from_millis(250);
const MATCH_BOTS: usize = 8;
const MATCH_PICKUPS: usize = 24;

/// The server's side of the game. Give it every event, and then tick it, once a frame.
pub struct Game {
    state: Handle<GameState>,
    /// The characters that are walking, with their latest input and its time.
    inputs: BTreeMap<Handle<Character>, (Move, Duration)>,
    bots: Vec<(Handle<Character>, Wanderer)>,
    pickups: Vec<Handle<Pickup>>,
    last_tick: Option<Duration>,
    random: ChaCha8Rng,
}

impl Game {
    /// Spawns the [`GameState`], and nothing else. The server must be made from [`setup`](crate::setup).
    pub fn new(server: &mut Server, seed: u64) -> Result<Self, WorldError> {
        Ok(Self {
            state: server.spawn(GameState::default())?,
            inputs: BTreeMap::new(),
            bots: Vec::new(),
            pickups: Vec::new(),
            last_tick: None,
            random: ChaCha8Rng::seed_from_u64(seed),
        })
    }

    /// Fills the world with bots and pickups.
    pub fn start_match(&mut self, server: &mut Server) -> Result<(), WorldError> {
        for _ in 0..MATCH_BOTS {
            let bot = self.spawn_character(server)?;
            self.bots.push((bot, Wanderer::new(self.random.random())));
        }
        (0..MATCH_PICKUPS).try_for_each(|_| self.spawn_pickup(server))
    }

    /// Spawns a character near the origin.
    pub fn spawn_character(
        &mut self,
        server: &mut Server,
    ) -> Result<Handle<Character>, WorldError> {
        let position = spot_within(START_RADIUS, &mut self.random);
        server.spawn(Character { position, health: 100, ..Character::default() })
    }

    fn spawn_pickup(&mut self, server: &mut Server) -> Result<(), WorldError> {
        let position = spot_within(FIELD_RADIUS, &mut self.random);
        self.pickups.push(server.spawn(Pickup { position })?);
        Ok(())
    }

    /// Gives a pawn to a player who has none, and notes inputs.
    pub fn on_event(&mut self, server: &mut Server, event: &ServerEvent) -> Result<(), WorldError> {
        match *event {
            ServerEvent::Joined { player, controller, .. }
                if server.contains(controller) && server.pawn(player).is_none() =>
            {
                let pawn = self.spawn_character(server)?;
                server.possess(player, pawn)?;
            }
            ServerEvent::Rpc { ref call, .. } => {
                if let Some((character, input)) = server.handle(call.actor()).zip(call.get()) {
                    self.inputs.insert(character, (input, server.now()));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Moves the characters by the server's clock, so that calling faster gains a player nothing.
    pub fn tick(&mut self, server: &mut Server) -> Result<(), WorldError> {
        let now = server.now();
        let step = self.last_tick.replace(now).map_or(Duration::ZERO, |last| now - last);
        let stride = SPEED * step.min(INPUT_LIFETIME).as_secs_f32();
        self.bots.retain_mut(|(bot, wanderer)| {
            let Some(character) = server.get(*bot) else { return false };
            self.inputs.insert(*bot, (wanderer.steer(character.position), now));
            true
        });
        self.inputs.retain(|&walker, &mut (input, since)| {
            server.get_mut(walker).is_some_and(|character| {
                walk(character, input, stride);
                now - since < INPUT_LIFETIME
            })
        });
        self.collect_pickups(server)
    }

    fn collect_pickups(&mut self, server: &mut Server) -> Result<(), WorldError> {
        for pickup in std::mem::take(&mut self.pickups) {
            let Some(&Pickup { position }) = server.get(pickup) else { continue };
            let reaches = |&walker: &Handle<Character>| {
                ground_distance(server[walker].position, position) <= PICKUP_REACH
            };
            match self.inputs.keys().copied().find(reaches) {
                Some(finder) => {
                    server.destroy(pickup);
                    self.score(server, finder);
                    self.spawn_pickup(server)?;
                }
                None => self.pickups.push(pickup),
            }
        }
        Ok(())
    }

    fn score(&self, server: &mut Server, finder: Handle<Character>) {
        let score = server[finder].score.saturating_add(1);
        server[finder].score = score;
        let leader = server.get(self.state).and_then(|state| server.get(state.leader?));
        if leader.is_none_or(|leader| leader.score < score)
            && let Some(state) = server.get_mut(self.state)
        {
            state.leader = Some(finder);
        }
    }
}

fn walk(character: &mut Character, input: Move, stride: f32) {
    if input != Move::default() {
        character.yaw = input.y.atan2(input.x);
        for (coordinate, share) in character.position.iter_mut().zip([input.x, input.y]) {
            *coordinate = (*coordinate + share * stride).clamp(-WORLD_RADIUS, WORLD_RADIUS);
        }
    }
}
