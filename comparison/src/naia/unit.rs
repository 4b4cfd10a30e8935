//! An actor as naia's component. A write marks a property for every user, so the pose is just one.

use bunchwire_bench::Body;
use naia_shared::{Property, Replicate, UnsignedInteger};

use crate::pose::{Plain, Pose, Quantised};

pub trait Unit: Replicate {
    type Pose: Pose;

    fn of(body: &Body) -> Self;
    fn follow(&mut self, body: &Body);
    fn state(&self) -> (Self::Pose, u16);
}

#[derive(Replicate)]
pub struct PlainUnit {
    pub pose: Property<Floats>,
    pub health: Property<u16>,
}

type Floats = [f32; 4];

impl Unit for PlainUnit {
    type Pose = Plain;

    fn of(body: &Body) -> Self {
        Self::new_complete(Plain::of(body).0, body.health)
    }

    fn follow(&mut self, body: &Body) {
        *self.pose = Plain::of(body).0;
    }

    fn state(&self) -> (Plain, u16) {
        (Plain(*self.pose), *self.health)
    }
}

#[derive(Replicate)]
pub struct QuantisedUnit {
    pub pose: Property<Packed>,
    pub health: Property<u16>,
}

type Packed = UnsignedInteger<{ Quantised::BITS }>;

impl Unit for QuantisedUnit {
    type Pose = Quantised;

    fn of(body: &Body) -> Self {
        Self::new_complete(Packed::new(Quantised::of(body).0), body.health)
    }

    fn follow(&mut self, body: &Body) {
        *self.pose = Packed::new(Quantised::of(body).0);
    }

    fn state(&self) -> (Quantised, u16) {
        (Quantised(self.pose.get() as u64), *self.health)
    }
}
