//! Getting into cars and out of them. This runs on the server.

use bunchwire::{Handle, Server};

use crate::arena::{self, distance, ground};
use crate::{BODY_RADIUS, CAR_RADIUS, Car, Character, Seat};

/// How near to a car's middle a character must be to get in.
pub(crate) const REACH: f32 = CAR_RADIUS + 5.0;

impl Seat {
    /// On the car, which faces along x.
    fn position(self) -> [f32; 3] {
        match self {
            Self::Driver => [1.4, 0.0, 0.0],
            Self::Passenger => [-2.0, 0.0, 0.0],
        }
    }
}

/// Has a character leave its car, or take the first free seat of the nearest.
pub(crate) fn get_in_or_out(server: &mut Server, character: Handle<Character>) {
    if server[character].seat.is_some() {
        return get_out(server, character);
    }
    let Some(here) = server.position(character).map(ground) else { return };
    let cars = server.iter::<Car>().map(|(car, it)| (distance(here, it.position), car));
    let free = cars.filter(|&(apart, _)| apart < REACH).filter_map(|(apart, car)| {
        let seat =
            [Seat::Driver, Seat::Passenger].into_iter().find(|&it| !is_taken(server, car, it))?;
        Some((apart, car, seat))
    });
    let Some((_, car, seat)) = free.min_by(|a, b| a.0.total_cmp(&b.0)) else { return };
    // It fails only if a console has chained the two the other way round.
    if server.attach(character, Some(car.id())).is_ok() {
        (server[character].position, server[character].seat) = (seat.position(), Some(seat));
    }
}

fn get_out(server: &mut Server, character: Handle<Character>) {
    _ = server.attach(character, None);
    let it = &mut server[character];
    let [x, y] = arena::slide(ground(it.position), ground(it.position), BODY_RADIUS);
    (it.position, it.seat) = ([x, y, it.position[2]], None);
}

fn is_taken(server: &Server, car: Handle<Car>, seat: Seat) -> bool {
    let sits = |(it, character): (_, &Character)| {
        character.seat == Some(seat) && server.attached_to(it) == Some(car.id())
    };
    server.iter().any(sits)
}

/// Puts out those who were killed or have lost their car, and lets go of the wheel of each car without a driver.
pub(crate) fn sweep(server: &mut Server) {
    let is_unseated = |&(it, character): &(_, &Character)| {
        character.seat.is_some() && (character.down > 0 || server.attached_to(it).is_none())
    };
    for character in Vec::from_iter(server.iter().filter(is_unseated).map(|(it, _)| it)) {
        get_out(server, character);
    }
    let is_abandoned =
        |&(car, it): &(_, &Car)| it.course != [0.0; 2] && !is_taken(server, car, Seat::Driver);
    for car in Vec::from_iter(server.iter().filter(is_abandoned).map(|(car, _)| car)) {
        server[car].course = [0.0; 2];
    }
}
