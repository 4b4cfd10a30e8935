//! Where an actor is and how it is turned, and how its class's properties say so.

use std::ops::Mul;

use glam::{DQuat, DVec3};

use super::kind::rotation;
use super::{ActorId, Class, Kind, ToValue, ValueError, ValueWriter};
use crate::limits;

/// A position and a rotation: an actor's place in the world, or relative to its carrier.
///
/// `carrier * local` is the place of something that rides at `local`.
///
/// ```
/// # use bunchwire::*;
/// #[derive(Actor, Default)]
/// struct Car {
///     #[net(position)]
///     position: [f32; 2],
///     #[net(angle, orientation)]
///     heading: f32,
/// }
///
/// # let mut bed = testkit::Testbed::new(Setup::new(Schema::builder().actor::<Car>().build()?), 0)?;
/// let ferry = bed.server.spawn(Car { position: [500.0, 0.0], heading: 90_f32.to_radians() })?;
/// let car = bed.server.spawn(Car::default())?;
/// bed.server.attach(car, Some(ferry.id()))?;
/// bed.server[car].position = [4.0, 0.0];
/// assert_eq!(bed.server.transform(car).unwrap().position(), [500.0, 4.0, 0.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Transform {
    point: DVec3,
    turn: DQuat,
}

impl Transform {
    /// At the origin, and not turned.
    pub const IDENTITY: Self = Self { point: DVec3::ZERO, turn: DQuat::IDENTITY };

    /// At this point, and not turned.
    pub fn at(point: [f64; 3]) -> Self {
        Self { point: point.into(), ..Self::IDENTITY }
    }

    /// Where it is. An actor with two coordinates has a `z` of zero.
    pub fn position(&self) -> [f32; 3] {
        self.point.as_vec3().into()
    }

    /// The same with all its digits, which an `f32` lacks far from the origin.
    pub fn point(&self) -> [f64; 3] {
        self.point.into()
    }

    /// A unit quaternion, as x, y, z and w.
    pub fn rotation(&self) -> [f32; 4] {
        self.turn.as_quat().into()
    }

    /// The radians, from 0 to 2π, by which it is turned about the z axis.
    pub fn angle_about_z(&self) -> f32 {
        self.angle_about(DVec3::Z) as f32
    }

    /// The same about the y axis.
    pub fn angle_about_y(&self) -> f32 {
        self.angle_about(DVec3::Y) as f32
    }

    /// How far another is from it.
    pub fn distance(&self, other: &Self) -> f64 {
        self.point.distance(other.point)
    }

    /// What undoes it: `carrier.inverse() * place` is that place relative to the carrier.
    #[must_use]
    pub fn inverse(&self) -> Self {
        let turn = self.turn.conjugate();
        Self { point: turn * -self.point, turn }
    }

    /// The same rotation at another point.
    pub(crate) fn moved_to(&self, point: [f64; 3]) -> Self {
        Self { point: point.into(), ..*self }
    }

    /// The place `share` of the way to another.
    pub(crate) fn towards(&self, to: &Self, share: f64) -> Self {
        Self { point: self.point.lerp(to.point, share), turn: self.turn.slerp(to.turn, share) }
    }

    /// Any tilt away from the axis is left out.
    fn angle_about(&self, axis: DVec3) -> f64 {
        (2.0 * self.turn.xyz().dot(axis).atan2(self.turn.w)).rem_euclid(std::f64::consts::TAU)
    }
}

impl Mul for Transform {
    type Output = Self;

    fn mul(self, local: Self) -> Self {
        Self { point: self.point + self.turn * local.point, turn: self.turn * local.turn }
    }
}

/// A transform's position or rotation, as the value of a class's property.
pub(crate) struct Placing {
    transform: Transform,
    up: DVec3,
}

impl ToValue for Placing {
    fn write_value(&self, writer: ValueWriter<'_>) -> Result<(), ValueError> {
        match *writer.kind() {
            Kind::Angle { .. } => writer.float(self.transform.angle_about(self.up)),
            Kind::Array(_, axes) => self.transform.point()[..axes].write_value(writer),
            _ => self.transform.rotation().write_value(writer),
        }
    }
}

impl Class {
    /// An actor's place relative to its carrier, unless its class names neither a position nor an
    /// orientation. `value` gives the kind and the words of a property.
    pub(crate) fn transform<'k, W: AsRef<[u64]>>(
        &self,
        value: impl Fn(usize) -> (&'k Kind, W),
    ) -> Option<Transform> {
        let point = self.position.map(&value).map(|(kind, words)| kind.point(words.as_ref()));
        self.transform_at(point, value)
    }

    /// The same for an actor whose position is known already.
    pub(crate) fn transform_at<'k, W: AsRef<[u64]>>(
        &self,
        point: Option<[f64; 3]>,
        value: impl Fn(usize) -> (&'k Kind, W),
    ) -> Option<Transform> {
        let turn = self.orientation.map(&value).map(|(kind, words)| match (kind, words.as_ref()) {
            (&Kind::Rotation { bits }, words) => {
                DQuat::from_array(rotation::value(words[0], bits).map(f64::from)).normalize()
            }
            (_, words) => DQuat::from_axis_angle(self.up(), kind.f64_value(words[0])),
        });
        (point.is_some() || turn.is_some()).then(|| Transform {
            point: point.unwrap_or_default().into(),
            turn: turn.unwrap_or_default(),
        })
    }

    /// The properties to set, and their values, for an actor to have this place relative to its carrier.
    pub(crate) fn placings(
        &self,
        transform: Transform,
    ) -> impl Iterator<Item = (usize, Placing)> + use<> {
        let (indices, up) = ([self.position, self.orientation], self.up());
        indices.into_iter().flatten().map(move |index| (index, Placing { transform, up }))
    }

    fn up(&self) -> DVec3 {
        if self.y_up { DVec3::Y } else { DVec3::Z }
    }
}

/// The place in the world of the first of `chain`, each of which rides on the next.
pub(crate) fn compose(chain: impl Iterator<Item = Option<Transform>>) -> Option<Transform> {
    chain.flatten().reduce(|local, carrier| carrier * local)
}

/// The same where `find` gives each actor's local place and its carrier. It is `None` if one is not
/// found, or if they ride on each other, as they can for a moment on a client.
pub(crate) fn through_carriers(
    mut actor: ActorId,
    find: impl Fn(ActorId) -> Option<(Option<Transform>, Option<ActorId>)>,
) -> Option<Transform> {
    let mut place = None;
    for _ in 0..=limits::NESTING {
        let (local, carrier) = find(actor)?;
        place = compose([place, local].into_iter());
        let Some(carrier) = carrier else { return place };
        actor = carrier;
    }
    None
}
