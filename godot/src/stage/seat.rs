//! A character that the game has put under another actor.

use std::cell::RefCell;

use godot::prelude::*;

use super::Base;
use crate::physics::Overrides;

/// Its parent moves it, and `move_and_slide` would do so again if it stands on that. So platforms do not move it
/// once its carrier has moved. One that never does, such as a room, may still have lifts in it.
#[derive(Default)]
pub struct Seat(RefCell<Option<Ride>>);

struct Ride {
    /// As it was when the ride began.
    carrier: Base,
    carried: Option<Overrides>,
}

impl Seat {
    pub fn update(&self, rider: &Gd<Node>, carrier: Option<Base>) {
        let ride =
            self.0.take().filter(|it| Some(it.carrier.actor()) == carrier.map(|it| it.actor()));
        let Some(carrier) = carrier else { return };
        let mut ride = ride.unwrap_or(Ride { carrier, carried: None });
        if ride.carrier.frame() != carrier.frame() {
            ride.carried.get_or_insert_with(|| Overrides::carried(rider));
        }
        self.0.replace(Some(ride));
    }
}

impl Drop for Ride {
    fn drop(&mut self) {
        self.carried.take().into_iter().for_each(Overrides::undo);
    }
}
