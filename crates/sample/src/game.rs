//! The rules, which run on the server.
//!
//! A console can destroy any actor at any time, so no handle is trusted to be alive.

use std::time::Duration;

use bunchwire::play::{Pawn, PawnAction, ServerPlay};
use bunchwire::{CheckpointError, Handle, PlayerId, Server, ServerEvent, WorldError};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::arena::{distance, free_spot, ground};
use crate::combat::{self, Combat, Shot};
use crate::physics::Physics;
use crate::scoreboard::Scoreboard;
use crate::steering::Hunter;
use crate::{
    ARENA_RADIUS, Act, BODY_RADIUS, Ball, Car, Character, FULL_HEALTH, Pickup, PickupKind, Weapon,
    audience, seating,
};

const START_RADIUS: f32 = 9.0;
const RESPAWN_RADIUS: f32 = 90.0;
const PICKUP_REACH: f32 = BODY_RADIUS + 1.0;
/// After a stall, the bots and rockets go on from where they were.
const LONGEST_TICK: Duration = Duration::from_millis(250);
const MATCH_BOTS: [&str; 8] = ["Ada", "Byte", "Cog", "Dot", "Echo", "Flux", "Gizmo", "Hex"];
const MATCH_PICKUPS: usize = 64;
/// Each with its heading.
const MATCH_CARS: [([f32; 2], f32); 2] = [([0.0, 17.0], 1.2), ([3.0, -19.0], 4.9)];
const MATCH_BALL: [f32; 2] = [17.0, 0.0];
/// Enough for a round trip of 600 ms.
const LONGEST_REWIND: Duration = Duration::from_millis(850);

/// The server's side of the game. Give it every event, and then tick it, once a frame.
pub struct Game {
    play: ServerPlay,
    board: Scoreboard,
    combat: Combat,
    bots: Vec<(Handle<Character>, Hunter)>,
    /// The bots' steps that are due. It starts between two, so that jitter does not bunch them.
    bot_steps: f32,
    pickups: Vec<Handle<Pickup>>,
    /// By weapon.
    shots: [u64; 2],
    last_tick: Option<Duration>,
    random: ChaCha8Rng,
}

impl Game {
    /// Spawns the [`GameState`](crate::GameState) if there is none, and nothing else. It sets the login
    /// hook, which admits spectators. The server must be made from [`setup`](crate::setup).
    pub fn new(server: &mut Server, seed: u64) -> Result<Self, WorldError> {
        audience::prepare(server);
        Ok(Self {
            play: ServerPlay::new(crate::moving_classes()).with_reach(LONGEST_REWIND),
            board: Scoreboard::new(server)?,
            combat: Combat::default(),
            bots: Vec::new(),
            bot_steps: 0.375,
            pickups: Vec::new(),
            shots: [0; 2],
            last_tick: None,
            random: ChaCha8Rng::seed_from_u64(seed),
        })
    }

    /// Fills the world with bots, pickups, cars and a ball.
    pub fn start_match(&mut self, server: &mut Server) -> Result<(), WorldError> {
        self.set_bots(server, MATCH_BOTS.len())?;
        (0..MATCH_PICKUPS).try_for_each(|count| {
            let kind = if count % 4 == 0 { PickupKind::Health } else { PickupKind::Point };
            self.spawn_pickup(server, kind)
        })?;
        for (position, heading) in MATCH_CARS {
            server.spawn(Car { position, heading, ..Car::default() })?;
        }
        server.spawn(Ball { position: MATCH_BALL, ..Ball::default() }).map(drop)
    }

    /// Adds bots, or removes the newest, until there are `count`.
    pub fn set_bots(&mut self, server: &mut Server, count: usize) -> Result<(), WorldError> {
        self.bots.retain(|&(bot, _)| server.contains(bot));
        self.bots.drain(count.min(self.bots.len())..).for_each(|(bot, _)| _ = server.destroy(bot));
        for number in self.bots.len()..count {
            let name = MATCH_BOTS
                .get(number)
                .map_or_else(|| format!("Bot {}", number + 1), |&it| it.into());
            let bot = self.spawn_character(server)?;
            self.board.enter(server, bot, &name, true);
            self.bots.push((bot, Hunter::new(self.random.random())));
        }
        Ok(())
    }

    /// How many characters the server plays.
    pub fn bots(&self) -> usize {
        self.bots.len()
    }

    /// How often a weapon has been fired on this server.
    pub fn shots(&self, weapon: Weapon) -> u64 {
        self.shots[weapon as usize]
    }

    /// Adds to a player's points and returns them all, if it has a character.
    pub fn award(&mut self, server: &mut Server, player: PlayerId, points: u16) -> Option<u16> {
        let character = server.handle(server.pawn(player)?)?;
        self.board.award(server, character, points);
        Some(self.board.score(server, character)?.points)
    }

    /// Goes on with the match that the server has restored. The bots make new plans.
    pub fn resume_match(&mut self, server: &mut Server) -> Result<(), CheckpointError> {
        let is_bot = |&it: &_| self.board.score(server, it).is_some_and(|score| score.is_bot);
        let bots = self.board.members().filter(is_bot);
        self.bots = bots.map(|bot| (bot, Hunter::new(self.random.random()))).collect();
        self.pickups = server.iter().map(|(pickup, _)| pickup).collect();
        self.combat.resume(server)
    }

    /// Spawns a character near the origin.
    pub fn spawn_character(
        &mut self,
        server: &mut Server,
    ) -> Result<Handle<Character>, WorldError> {
        let [x, y] = free_spot(START_RADIUS, &mut self.random);
        server.spawn(Character {
            position: [x, y, 0.0],
            health: FULL_HEALTH,
            ..Character::default()
        })
    }

    fn spawn_pickup(&mut self, server: &mut Server, kind: PickupKind) -> Result<(), WorldError> {
        let [x, y] = free_spot(ARENA_RADIUS, &mut self.random);
        self.pickups.push(server.spawn(Pickup { position: [x, y, 0.0], kind })?);
        Ok(())
    }

    /// Gives a pawn to a player who has none, notes inputs and who is connected, and answers spectators.
    pub fn on_event(&mut self, server: &mut Server, event: &ServerEvent) -> Result<(), WorldError> {
        self.play.on_event(server, event);
        audience::on_event(server, event)?;
        let pawn_of = |server: &Server, player| server.handle(server.pawn(player)?);
        match *event {
            ServerEvent::Joined { player, .. } | ServerEvent::NeedsPawn { player, .. } => {
                let Some(info) = server.player(player).filter(|it| it.controller.is_some()) else {
                    return Ok(());
                };
                if info.pawn.is_none() {
                    let pawn = self.spawn_character(server)?;
                    server.possess(player, pawn)?;
                }
                if let Some(pawn) = pawn_of(server, player) {
                    self.board.enter(server, pawn, &info.name, false);
                }
            }
            ServerEvent::Left { player, .. } => {
                if let Some(pawn) = pawn_of(server, player) {
                    self.board.edit(server, pawn, |score| score.is_connected = false);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Runs the world up to the server's time.
    pub fn tick(&mut self, server: &mut Server) -> Result<(), WorldError> {
        let now = server.now();
        let elapsed = now - self.last_tick.replace(now).unwrap_or(now);
        let seconds = elapsed.min(LONGEST_TICK).as_secs_f32();
        self.board.sweep(server);
        self.combat.fly_rockets(server, &self.board, seconds);
        self.bot_steps += seconds * Character::RATE as f32;
        while self.bot_steps >= 1.0 {
            self.bot_steps -= 1.0;
            self.steer_bots(server);
        }
        for action in self.play.update(server, &mut Physics) {
            self.carry_out(server, &action)?;
        }
        seating::sweep(server);
        self.collect_pickups(server)?;
        self.combat.save(server);
        Ok(())
    }

    fn carry_out(
        &mut self,
        server: &mut Server,
        action: &PawnAction<Act>,
    ) -> Result<(), WorldError> {
        let Some(actor) = server.handle::<Character>(action.pawn) else { return Ok(()) };
        match action.what {
            Act::Fire { weapon, from, heading } => {
                self.shots[weapon as usize] += 1;
                let shot = Shot { shooter: actor, from, heading };
                match weapon {
                    Weapon::Beam => {
                        combat::beam(server, &self.board, shot, &self.play.rewind(&action.sight))
                    }
                    Weapon::Rocket => self.combat.launch(server, shot, action.input)?,
                }
            }
            Act::Respawn if server[actor].down > 0 => {
                let ([x, y], it) =
                    (free_spot(RESPAWN_RADIUS, &mut self.random), &mut server[actor]);
                (it.position, it.health, it.down) = ([x, y, 0.0], FULL_HEALTH, 0);
                it.teleports = it.teleports.wrapping_add(1);
            }
            Act::Respawn => {}
            Act::Board => seating::get_in_or_out(server, actor),
        }
        Ok(())
    }

    fn steer_bots(&mut self, server: &Server) {
        self.bots.retain(|&(bot, _)| server.contains(bot));
        for (bot, hunter) in &mut self.bots {
            let is_fair_game = |&(it, _): &_| {
                it != *bot && self.board.score(server, it).is_some_and(|it| it.is_connected)
            };
            let rivals = self.board.bodies(server).filter(is_fair_game).map(|(_, place)| place);
            let pickups = self.pickups.iter().filter_map(|&it| server.get(it));
            self.play.set_input(*bot, &hunter.decide(&server[*bot], rivals, pickups));
        }
    }

    fn collect_pickups(&mut self, server: &mut Server) -> Result<(), WorldError> {
        if self.pickups.is_empty() {
            return Ok(());
        }
        let bodies = Vec::from_iter(self.board.bodies(server));
        for pickup in std::mem::take(&mut self.pickups) {
            let Some(&Pickup { position, kind }) = server.get(pickup) else { continue };
            let reaches = |&&(_, at): &&_| distance(at, ground(position)) <= PICKUP_REACH;
            let Some(&(finder, _)) = bodies.iter().find(reaches) else {
                self.pickups.push(pickup);
                continue;
            };
            match kind {
                PickupKind::Point => self.board.award(server, finder, 1),
                PickupKind::Health => server[finder].health = FULL_HEALTH,
            }
            server.destroy(pickup);
            self.spawn_pickup(server, kind)?;
        }
        Ok(())
    }
}
