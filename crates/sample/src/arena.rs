//! The ground, which both ends know: a disc with round pillars.

use std::f32::consts::{PI, TAU};

use rand::RngExt;
use rand::rngs::ChaCha8Rng;

/// Nobody walks further than this from the origin.
pub const ARENA_RADIUS: f32 = 250.0;
/// A character's size.
pub const BODY_RADIUS: f32 = 1.5;

/// A place on the ground.
pub(crate) type Point = [f32; 2];

/// An obstacle that stops characters and shots.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pillar {
    /// Where it stands.
    pub centre: [f32; 2],
    /// Its size.
    pub radius: f32,
}

const fn pillar(x: f32, y: f32, radius: f32) -> Pillar {
    Pillar { centre: [x, y], radius }
}

/// All of them. There is room to pass between any two.
pub const PILLARS: &[Pillar] = &[
    pillar(22.0, 18.0, 4.0),
    pillar(-24.0, 16.0, 5.0),
    pillar(-17.0, -23.0, 4.0),
    pillar(25.0, -20.0, 5.0),
    pillar(4.0, 52.0, 7.0),
    pillar(-58.0, -8.0, 8.0),
    pillar(-6.0, -56.0, 6.0),
    pillar(62.0, 10.0, 7.0),
    pillar(66.0, 72.0, 12.0),
    pillar(-70.0, 64.0, 10.0),
    pillar(-64.0, -76.0, 12.0),
    pillar(74.0, -62.0, 10.0),
    pillar(14.0, 128.0, 15.0),
    pillar(-134.0, 20.0, 14.0),
    pillar(-12.0, -136.0, 16.0),
    pillar(138.0, -16.0, 14.0),
    pillar(132.0, 126.0, 20.0),
    pillar(-122.0, 140.0, 18.0),
    pillar(-140.0, -124.0, 20.0),
    pillar(126.0, -138.0, 18.0),
];

pub(crate) fn ground([x, y, _]: [f32; 3]) -> Point {
    [x, y]
}

/// Unlike `hypot`, a square root gives the same bits on every platform, which prediction needs.
pub(crate) fn length([x, y]: Point) -> f32 {
    (x * x + y * y).sqrt()
}

pub(crate) fn offset(from: Point, to: Point) -> Point {
    [to[0] - from[0], to[1] - from[1]]
}

pub(crate) fn distance(a: Point, b: Point) -> f32 {
    length(offset(a, b))
}

pub(crate) fn bearing(from: Point, to: Point) -> f32 {
    let [x, y] = offset(from, to);
    y.atan2(x)
}

/// The radians from one heading to another, the short way round.
pub(crate) fn turn(from: f32, to: f32) -> f32 {
    (to - from + PI).rem_euclid(TAU) - PI
}

pub(crate) fn direction(heading: f32) -> Point {
    [heading.cos(), heading.sin()]
}

/// The point that is `times` the vector `way` from `start`.
pub(crate) fn along(start: Point, way: Point, times: f32) -> Point {
    [start[0] + way[0] * times, start[1] + way[1] * times]
}

/// Where a body of this `size` ends that tries to go `to`: it slides along pillars and the rim. One that a console
/// has put beyond the rim walks freely.
pub(crate) fn slide(from: Point, mut to: Point, size: f32) -> Point {
    for &Pillar { centre, radius } in PILLARS {
        let (apart, least) = (distance(centre, to), radius + size);
        if apart < least && apart > 0.0 {
            to = along(centre, offset(centre, to), least / apart);
        }
    }
    let rim = ARENA_RADIUS - size;
    if length(from) <= ARENA_RADIUS && length(to) > rim {
        to = along([0.0; 2], to, rim / length(to));
    }
    to
}

/// How far a shot gets, up to `range`, and the body that stops it.
pub(crate) fn cast<T>(
    from: Point,
    heading: f32,
    range: f32,
    bodies: impl IntoIterator<Item = (T, Point)>,
) -> (f32, Option<T>) {
    let way = direction(heading);
    let entry = |centre: Point, radius: f32| {
        let [x, y] = offset(from, centre);
        let (ahead, aside) = (x * way[0] + y * way[1], x * way[1] - y * way[0]);
        let half_chord =
            (aside.abs() < radius).then(|| (radius * radius - aside * aside).sqrt())?;
        (ahead > 0.0).then(|| (ahead - half_chord).max(0.0))
    };
    let pillars = PILLARS.iter().filter_map(|it| Some((entry(it.centre, it.radius)?, None)));
    let bodies =
        bodies.into_iter().filter_map(|(it, at)| Some((entry(at, BODY_RADIUS)?, Some(it))));
    pillars.chain(bodies).fold((range, None), |first, it| if it.0 < first.0 { it } else { first })
}

/// A place within `radius` of the origin where a character fits. Those near the origin are likelier.
pub(crate) fn free_spot(radius: f32, random: &mut ChaCha8Rng) -> Point {
    loop {
        let way = direction(random.random_range(0.0..TAU));
        let spot = along([0.0; 2], way, random.random_range(0.0..radius));
        if slide(spot, spot, BODY_RADIUS) == spot {
            return spot;
        }
    }
}
