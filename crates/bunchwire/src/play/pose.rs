//! Where a client has drawn an actor that the server cannot place by itself.

use glam::{DQuat, DVec3, Quat};

use crate::schema::{Class, Kind};
use crate::{Net, Transform};

/// A position is told to its own step, and at least to this.
const COARSEST_STEP: f64 = 0.01;
/// More radians than a rotation loses on the wire.
const COARSEST_TURN: f64 = 0.002;
const MIDDLING: i32 = (1 << 21) - 1;

/// A place in the world, as it is sent. It is a client's claim, so a [`Latitude`](super::latitude::Latitude)
/// must bound it.
#[derive(Net, Clone, Copy, Debug, PartialEq)]
pub(super) struct Pose {
    position: [Coordinate; 3],
    turn: Option<Turn>,
}

/// A number of steps, in few more bits than it needs.
#[derive(Net, Clone, Copy, Debug, PartialEq)]
enum Coordinate {
    Zero,
    Near(i16),
    Middling(#[net(range = -MIDDLING..=MIDDLING)] i32),
    Far(i64),
}

/// A rotation, which for most actors is only a heading.
#[derive(Net, Clone, Copy, Debug, PartialEq)]
enum Turn {
    AboutY(#[net(angle, bits = 14)] f32),
    AboutZ(#[net(angle, bits = 14)] f32),
    Any(#[net(rotation)] [f32; 4]),
}

impl Pose {
    /// `None` for a place that is not finite.
    pub fn new(class: &Class, place: Transform) -> Option<Self> {
        let steps = DVec3::from(place.point()) / step(class);
        let turn = class.orientation.map(|_| Turn::new(place));
        (steps.is_finite() && turn_of(place).is_finite())
            .then_some(Self { position: steps.to_array().map(Coordinate::new), turn })
    }

    /// The distance and the angle by which a pose can be off the place that it was made from.
    pub fn rounding(class: &Class) -> (f64, f64) {
        (step(class), COARSEST_TURN)
    }

    pub fn point(&self, class: &Class) -> DVec3 {
        DVec3::from(self.position.map(Coordinate::steps)) * step(class)
    }

    pub fn turn(&self) -> Option<DQuat> {
        self.turn.map(Turn::value)
    }
}

impl Coordinate {
    fn new(steps: f64) -> Self {
        match steps.round() {
            0.0 => Self::Zero,
            steps if steps.abs() <= i16::MAX.into() => Self::Near(steps as i16),
            steps if steps.abs() <= MIDDLING.into() => Self::Middling(steps as i32),
            steps => Self::Far(steps as i64),
        }
    }

    fn steps(self) -> f64 {
        match self {
            Self::Zero => 0.0,
            Self::Near(steps) => steps.into(),
            Self::Middling(steps) => steps.into(),
            Self::Far(steps) => steps as f64,
        }
    }
}

impl Turn {
    fn new(place: Transform) -> Self {
        match place.rotation() {
            [0.0, 0.0, _, _] => Self::AboutZ(place.angle_about_z()),
            [0.0, _, 0.0, _] => Self::AboutY(place.angle_about_y()),
            any => Self::Any(any),
        }
    }

    fn value(self) -> DQuat {
        match self {
            Self::AboutY(angle) => DQuat::from_rotation_y(angle.into()),
            Self::AboutZ(angle) => DQuat::from_rotation_z(angle.into()),
            Self::Any(it) => Quat::from_array(it).as_dquat().normalize(),
        }
    }
}

pub(super) fn turn_of(place: Transform) -> DQuat {
    Quat::from_array(place.rotation()).as_dquat().normalize()
}

fn step(class: &Class) -> f64 {
    if let Some(Kind::Array(axis, _)) = class.position.map(|index| &class.properties[index].kind)
        && let Kind::Stepped(steps) = &**axis
    {
        return steps.step().min(COARSEST_STEP);
    }
    COARSEST_STEP
}
