//! How much each actor matters to one viewer, which decides what goes first when not all fits.

use std::cmp::Reverse;

use super::Frame;
use crate::limits;
use crate::schema::Relevancy;
use crate::world::hierarchy::{committed_position, leader_of};
use crate::world::rules::distance_squared;
use crate::world::{Party, PlayerRecord, Slot, Store};

/// Within this share of its cull distance an actor is *close*: 16.5 m of the usual 150.
const CLOSE: f32 = 0.11;
/// How many times as often a close actor is updated as the farthest. So while those wait no longer than
/// a second, close ones get every tick.
const CLOSE_WEIGHT: f32 = 32.0;
/// Beyond that, what is behind the player has this share of its lead over the farthest.
const BEHIND: f32 = 0.25;
/// The weight of an actor that is nowhere, such as a score.
const PLACELESS_WEIGHT: f32 = 4.0;
/// The most ticks between the updates of a class with a `full_rate_distance`.
const LONGEST_PERIOD: u64 = 8;

pub(super) struct Outlook<'a> {
    store: &'a Store,
    party: &'a Party,
    players: [Option<&'a PlayerRecord>; limits::LOCAL_PLAYERS],
}

/// Where an actor is, and the distance at which it is far.
#[derive(Clone, Copy)]
struct Place {
    position: [f32; 3],
    reach: f32,
}

impl<'a> Outlook<'a> {
    pub fn new(frame: &Frame<'a>, party: &'a Party) -> Self {
        let mut players = party.players().map(|player| frame.players.get(player));
        Self {
            store: frame.store,
            party,
            players: std::array::from_fn(|_| players.next().flatten()),
        }
    }

    /// The highest of what `of` gives for each player.
    #[inline]
    fn highest(&self, of: impl Fn(&PlayerRecord) -> f32) -> f32 {
        self.players.iter().flatten().map(|player| of(player)).fold(f32::MIN, f32::max)
    }

    /// That of the actor, or of the first that it follows and that has one.
    #[inline]
    fn place(&self, slot: Slot) -> Option<Place> {
        let store = self.store;
        let leaders = std::iter::successors(Some(slot), |&slot| leader_of(store, slot));
        let slot =
            leaders.take(limits::NESTING + 1).find(|&it| store.class(it).position.is_some())?;
        let reach = match store[slot].relevancy {
            Relevancy::Within(distance) => distance,
            _ => Relevancy::USUAL_DISTANCE,
        };
        Some(Place { position: committed_position(store, slot), reach })
    }

    fn distance_squared(&self, place: Option<Place>) -> f32 {
        place.map_or(0.0, |it| {
            -self.highest(|player| -distance_squared(it.position, player.position))
        })
    }

    /// An update's claim for each tick that it has waited.
    #[inline]
    pub fn weight(&self, slot: Slot) -> f32 {
        let (record, place) = (&self.store[slot], self.place(slot));
        self.highest(|player| {
            let nearness = match place {
                _ if record.player == Some(player.id) => CLOSE_WEIGHT,
                Some(place) => nearness(place, player),
                None => PLACELESS_WEIGHT,
            };
            record.priority_for(player.id) * nearness
        })
    }

    /// Spawns go in the order of this: by priority, and then by distance.
    pub fn rank(&self, slot: Slot) -> impl Ord + use<> {
        let priority = self.highest(|player| self.store[slot].priority_for(player.id));
        // Neither is negative, so their bits sort as they do.
        (Reverse(priority.to_bits()), self.distance_squared(self.place(slot)).to_bits())
    }

    /// The ticks between an actor's updates. They are powers of two, so that viewers share encodings.
    #[inline]
    pub fn period(&self, slot: Slot) -> u64 {
        let full_rate = self.store.class(slot).full_rate_distance;
        let Some(full_rate) = full_rate.filter(|_| !self.party.owns(&self.store[slot])) else {
            return 1;
        };
        let distances = self.distance_squared(self.place(slot)).sqrt() / full_rate;
        (distances.ceil() as u64).clamp(1, LONGEST_PERIOD).next_power_of_two()
    }
}

#[inline]
fn nearness(Place { position, reach }: Place, player: &PlayerRecord) -> f32 {
    let closeness = (CLOSE * reach).powi(2) / distance_squared(position, player.position);
    if closeness >= 1.0 {
        return CLOSE_WEIGHT;
    }
    let facing = player.facing();
    let ahead: f32 =
        (0..3).map(|axis| (position[axis] - player.position[axis]) * facing[axis]).sum();
    1.0 + (CLOSE_WEIGHT - 1.0) * closeness * if ahead < 0.0 { BEHIND } else { 1.0 }
}
