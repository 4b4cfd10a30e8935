//! The two ways in which a peer's game holds a position and a yaw.

use std::f32::consts::TAU;

use bunchwire_bench::Body;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub trait Pose: Copy + Serialize + DeserializeOwned + Send + Sync + 'static {
    fn of(body: &Body) -> Self;

    /// The x, y, z and yaw that a client gets out of it.
    fn values(self) -> [f32; 4];
}

/// Four floats.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Plain(pub [f32; 4]);

impl Pose for Plain {
    fn of(&Body { position: [x, y, z], yaw, .. }: &Body) -> Self {
        Self([x, y, z, yaw])
    }

    fn values(self) -> [f32; 4] {
        self.0
    }
}

/// Centimetres and 1/1024 turns, packed as tightly as the largest world allows.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Quantised(#[serde(with = "bevy_replicon::postcard::fixint::le")] pub u64);

/// The bits, the step and the count of steps below zero, of x, y, z and yaw.
const FIELDS: [(u32, f32, i64); 4] =
    [(19, 0.01, 1 << 18), (19, 0.01, 1 << 18), (12, 0.01, 1 << 10), (10, TAU / 1024.0, 0)];

impl Quantised {
    pub const BITS: u8 = (FIELDS[0].0 + FIELDS[1].0 + FIELDS[2].0 + FIELDS[3].0) as u8;
}

impl Pose for Quantised {
    fn of(body: &Body) -> Self {
        let fields = FIELDS.into_iter().zip(Plain::of(body).0);
        Self(fields.rev().fold(0, |packed, ((bits, step, zero), value)| {
            let steps = (value / step).round() as i64 + zero;
            packed << bits | steps as u64 & ((1 << bits) - 1)
        }))
    }

    fn values(mut self) -> [f32; 4] {
        FIELDS.map(|(bits, step, zero)| {
            let steps = (self.0 & ((1 << bits) - 1)) as i64;
            self.0 >>= bits;
            (steps - zero) as f32 * step
        })
    }
}

#[cfg(test)]
mod tests {
    use bunchwire_bench::{Model, ROYALE};

    use super::*;

    #[test]
    fn quantising_keeps_the_largest_world_within_half_a_step() {
        for body in &Model::new(ROYALE).bodies {
            let (exact, rounded) = (Plain::of(body).values(), Quantised::of(body).values());
            for (at, (_, step, _)) in FIELDS.into_iter().enumerate() {
                let error = (exact[at] - rounded[at]).abs();
                assert!(error.min((TAU - error).abs()) <= step * 0.55, "{exact:?} {rounded:?}");
            }
        }
    }
}
