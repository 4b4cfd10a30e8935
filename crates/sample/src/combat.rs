//! Shots, and what they do. This runs on the server.

use bunchwire::play::{InputNumber, Pawn, Rewound};
use bunchwire::{CheckpointError, Handle, Server, WorldError};

use crate::arena::{self, Point, along, direction, distance};
use crate::classes::{Fired, Hurt};
use crate::scoreboard::Scoreboard;
use crate::{Character, Rocket, audience};

/// How near a rocket's end a character is hurt.
pub const BLAST_RADIUS: f32 = 6.0;
const BEAM_RANGE: f32 = 60.0;
const BEAM_DAMAGE: u16 = 20;
const BLAST_DAMAGE: u16 = 50;
const DOWN_STEPS: u8 = 3 * Character::RATE as u8;

/// Who fired, from where and which way.
#[derive(Clone, Copy)]
pub(crate) struct Shot {
    pub shooter: Handle<Character>,
    pub from: Point,
    pub heading: f32,
}

impl Shot {
    /// Where a beam ends among these bodies, and whom it hits. The shooter's client predicts
    /// with what it draws, and the server judges by its history of the same.
    pub fn trace(
        self,
        bodies: impl Iterator<Item = (Handle<Character>, Point)>,
    ) -> (Point, Option<Handle<Character>>) {
        let bodies = bodies.filter(|&(it, _)| it != self.shooter);
        let (reach, victim) = arena::cast(self.from, self.heading, BEAM_RANGE, bodies);
        (along(self.from, direction(self.heading), reach), victim)
    }

    pub fn rocket(self, input: InputNumber) -> Rocket {
        Rocket { position: self.from, heading: self.heading, input, flown: 0.0 }
    }
}

#[derive(Default)]
pub(crate) struct Combat {
    /// Each with its shooter.
    rockets: Vec<(Handle<Rocket>, Handle<Character>)>,
}

impl Combat {
    /// Has the rockets of a restored match fly on.
    pub fn resume(&mut self, server: &mut Server) -> Result<(), CheckpointError> {
        let with_shooter = |(rocket, _)| Some((rocket, server.handle(server.owner(rocket)?)?));
        self.rockets = server.iter::<Rocket>().filter_map(with_shooter).collect();
        let orphans =
            server.iter::<Rocket>().map(|(it, _)| it).filter(|&it| server.owner(it).is_none());
        Vec::from_iter(orphans).into_iter().for_each(|rocket| _ = server.destroy(rocket));
        server.load_each(|rocket: &mut Rocket, flown| rocket.flown = flown)
    }

    pub fn launch(
        &mut self,
        server: &mut Server,
        shot: Shot,
        input: InputNumber,
    ) -> Result<(), WorldError> {
        let rocket = server.spawn(shot.rocket(input))?;
        self.rockets.push((rocket, shot.shooter));
        // It fails only for a shooter that a console has torn off or chained too deep.
        _ = server.set_owner(rocket, Some(shot.shooter.id()));
        Ok(())
    }

    /// Rockets are slow enough to dodge, so they meet the others where they are now.
    pub fn fly_rockets(&mut self, server: &mut Server, board: &Scoreboard, seconds: f32) {
        self.rockets.retain(|&(rocket, shooter)| {
            let bodies = Vec::from_iter(board.bodies(server).filter(|&(it, _)| it != shooter));
            let Some(flying) = server.get_mut(rocket) else { return false };
            if flying.fly(seconds, bodies.iter().map(|&(_, at)| at)) {
                return true;
            }
            let end = flying.position;
            for &(victim, _) in bodies.iter().filter(|&&(_, at)| distance(at, end) <= BLAST_RADIUS)
            {
                hurt(server, board, shooter, victim, BLAST_DAMAGE);
            }
            server.destroy(rocket);
            false
        });
    }

    pub fn save(&self, server: &mut Server) {
        server.save_with(|saver| saver.set_each(|rocket: &Rocket| rocket.flown));
    }
}

/// Fires a beam at the others as its shooter saw them.
pub(crate) fn beam(server: &mut Server, board: &Scoreboard, shot: Shot, past: &Rewound<'_>) {
    let bodies = board.members().filter_map(|it| {
        // One who has respawned since is not hit for where it used to be.
        let then = past
            .get(it)
            .filter(|then| server.get(it).is_some_and(|now| now.teleports == then.teleports))?;
        Some((it, then.body(past.transform(it))?))
    });
    let (to, victim) = shot.trace(bodies);
    _ = server.call(shot.shooter, Fired { to });
    victim.into_iter().for_each(|victim| hurt(server, board, shot.shooter, victim, BEAM_DAMAGE));
}

fn hurt(
    server: &mut Server,
    board: &Scoreboard,
    shooter: Handle<Character>,
    victim: Handle<Character>,
    damage: u16,
) {
    let Some(character) = server.get_mut(victim).filter(|it| it.down == 0) else { return };
    character.health = character.health.saturating_sub(damage);
    if character.health == 0 {
        character.down = DOWN_STEPS;
        board.note_kill(server, shooter, victim);
        audience::send_killcam(server, shooter, victim);
    }
    _ = server.call(victim, Hurt { by: Some(shooter) });
}
