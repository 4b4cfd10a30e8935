//! What both ends share: two classes, and a step that hands them to rapier.

use bunchwire::play::{Blend, Classes, InputNumber, Inputs, Pawn, Simulation, Step};
use bunchwire::{Actor, Net};
use rapier3d::prelude::*;

pub const BALL_RADIUS: f32 = 0.5;
/// Half the side of the walled pitch. Up is y.
const PITCH: f32 = 12.0;
const SPEED: f32 = 6.0;
/// A ball that is slower stops, so that it stops being sent.
const CRAWL: f32 = 0.15;

#[derive(Actor, Blend, Clone, Default)]
#[net(rpcs(Inputs<Stick>))]
pub struct Player {
    #[net(position)]
    pub position: [f32; 3],
    /// The last input, by which the others predict this player.
    pub stick: Stick,
    #[net(owner_only)]
    pub last_input: InputNumber,
}

#[derive(Net, Clone, Copy, Default, PartialEq)]
pub struct Stick(#[net(step = 0.01, range = -1.0..=1.0)] pub [f32; 2]);

/// All of a rigid body's state is replicated, or a client could not go on from it.
#[derive(Actor, Blend, Clone, Default)]
pub struct Ball {
    #[net(position, step = 0.001)]
    pub position: [f32; 3],
    #[net(rotation, orientation)]
    pub rotation: [f32; 4],
    #[net(step = 0.001, range = -50.0..=50.0)]
    pub velocity: [f32; 3],
    #[net(step = 0.001, range = -100.0..=100.0)]
    pub spin: [f32; 3],
}

impl Pawn for Player {
    type Input = Stick;

    fn last_input(&mut self) -> &mut InputNumber {
        &mut self.last_input
    }

    fn likely_input(&self) -> Stick {
        self.stick
    }
}

pub fn classes() -> Classes {
    Classes::new().pawn::<Player>().predicted::<Ball>()
}

pub struct Physics;

impl Simulation for Physics {
    type Action = ();

    fn step_pawn(&mut self, step: &mut Step<'_>) -> Option<()> {
        step.with_pawn(|player: &mut Player, &stick, _| {
            let place = Vector::from(player.position) + velocity(stick) / Player::RATE as f32;
            let inside = Vector::splat(PITCH - 2.0);
            (player.position, player.stick) = (place.clamp(-inside, inside).into(), stick);
            None
        })
    }

    /// Rapier remembers contacts from step to step, and a rollback could not restore those. So each step
    /// has a new world, made of nothing but the replicated state.
    fn step_world(&mut self, step: &mut Step<'_>) {
        let mut world = pitch();
        for (_, player) in step.iter::<Player>() {
            let body = RigidBodyBuilder::kinematic_velocity_based();
            let body = body.translation(player.position.into()).linvel(velocity(player.stick));
            world.insert(body, ColliderBuilder::capsule_y(0.5, 0.5));
        }
        let bodies = Vec::from_iter(step.iter::<Ball>().map(|(_, ball)| {
            let pose = Pose::from_parts(ball.position.into(), Rotation::from_array(ball.rotation));
            let body = RigidBodyBuilder::dynamic().pose(pose).linvel(ball.velocity.into());
            let body = body.angvel(ball.spin.into()).linear_damping(0.5).angular_damping(1.0);
            world.insert(body, ColliderBuilder::ball(BALL_RADIUS).restitution(0.6)).0
        }));
        world.step();
        for ((_, ball), body) in step.iter_mut::<Ball>().zip(bodies) {
            let body = &world.bodies[body];
            if body.linvel().length() < CRAWL && body.translation().y < BALL_RADIUS + 0.01 {
                (ball.velocity, ball.spin) = Default::default();
            } else {
                (ball.position, ball.rotation) =
                    (body.translation().into(), (*body.rotation()).into());
                (ball.velocity, ball.spin) = (body.linvel().into(), body.angvel().into());
            }
        }
    }

    /// The rival too, so that its kicks are foreseen.
    fn predicts_pawns(&self) -> bool {
        true
    }
}

fn velocity(Stick([x, z]): Stick) -> Vector {
    Vector::new(x, 0.0, z).clamp_length_max(1.0) * SPEED
}

fn pitch() -> PhysicsWorld {
    let mut world = PhysicsWorld::new();
    world.integration_parameters.dt = 1.0 / Player::RATE as f32;
    for inwards in [Vector::Y, Vector::X, -Vector::X, Vector::Z, -Vector::Z] {
        // Cubes, whose inner faces are the floor and the walls.
        let centre = inwards * if inwards == Vector::Y { -PITCH } else { -2.0 * PITCH };
        world.insert(
            RigidBodyBuilder::fixed().translation(centre),
            ColliderBuilder::cuboid(PITCH, PITCH, PITCH),
        );
    }
    world
}
