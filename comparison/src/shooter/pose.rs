//! A position and any angles as the bytes of a component. Neither peer compresses, so only their count matters.

use std::f32::consts::TAU;

use crate::grid::Point;

/// The bits and the count of steps below zero of x, y and z, as tight as the world allows at 1 cm.
const AXES: [(u32, i64); 3] = [(16, 1 << 15), (16, 1 << 15), (13, 1 << 12)];

/// Runs a macro with the name and the length of a component for each length that a pose can have.
macro_rules! with_poses {
    ($with:ident) => {
        $with! { Pose6 6, Pose7 7, Pose9 9, Pose12 12, Pose16 16, Pose20 20 }
    };
}
pub(crate) use with_poses;

#[derive(Clone, Copy)]
pub struct Pose {
    bytes: [u8; 20],
    len: usize,
}

impl Pose {
    /// Each angle comes with its bits.
    pub fn new(position: Point, angles: &[(f32, u32)], is_quantised: bool) -> Self {
        let mut bytes = [0; 20];
        if !is_quantised {
            let values = position.into_iter().chain(angles.iter().map(|&(angle, _)| angle));
            bytes
                .as_chunks_mut()
                .0
                .iter_mut()
                .zip(values)
                .for_each(|(to, it)| *to = it.to_le_bytes());
            return Self { bytes, len: 4 * (3 + angles.len()) };
        }
        let axes = position
            .into_iter()
            .zip(AXES)
            .map(|(at, (bits, zero))| ((at * 100.0).round() as i64 + zero, bits));
        let angles = angles
            .iter()
            .map(|&(angle, bits)| ((angle / TAU * (1 << bits) as f32).round() as i64, bits));
        let (packed, bits) = axes.chain(angles).fold((0u128, 0), |(packed, at), (steps, bits)| {
            (packed | (steps as u128 & ((1 << bits) - 1)) << at, at + bits)
        });
        bytes[..16].copy_from_slice(&packed.to_le_bytes());
        Self { bytes, len: bits.div_ceil(8) as usize }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}
