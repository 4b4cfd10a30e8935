//! Each operation of the API at a usual size and at ten times that, to see that its cost grows no
//! faster than its work.
//!
//! The cost is the thread CPU time from the call until all has settled, in the least of three runs. The work is the
//! count, or its square where each player hears of every other.

mod actors;
mod players;
mod stage;

use serde::Serialize;

use self::stage::Stage;

/// How much larger the second run is.
pub const FACTOR: usize = 10;
/// Ten times the data fits the caches less well, which may cost this much more for each item.
/// Growing by a further power of the size costs [`FACTOR`].
pub const ALLOWANCE: f64 = 4.0;
/// Below this many milliseconds, a ratio says more of the clock than of the code.
const NOISE_MS: f64 = 1.0;
const RUNS: usize = 3;

/// Something that a game does to many actors or players at once.
pub struct Operation {
    /// What it does.
    pub name: &'static str,
    /// The usual count.
    pub size: usize,
    /// The power of the count that its work grows by: 2 where every player hears of every other.
    pub order: i32,
    run: fn(usize) -> Stage,
}

/// What an operation cost one side, in milliseconds, from its call until all had settled.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Costs {
    /// At the usual size.
    pub usual: f64,
    /// At ten times that.
    pub larger: f64,
    /// How many times faster than the work that grew, unless it is too little to tell.
    pub excess: Option<f64>,
}

/// The measure of one operation.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Growth {
    /// What it does.
    pub operation: &'static str,
    /// The usual count.
    pub size: usize,
    /// On the server.
    pub server: Costs,
    /// On all clients together.
    pub clients: Costs,
}

impl Growth {
    /// Whether it grows faster than its work and the caches explain.
    pub fn is_steep(&self) -> bool {
        [self.server, self.clients].iter().any(|side| side.excess > Some(ALLOWANCE))
    }
}

/// Every operation.
pub fn operations() -> impl Iterator<Item = &'static Operation> {
    actors::OPERATIONS.iter().chain(players::OPERATIONS)
}

impl Operation {
    /// Measures it at `size` and at ten times that: the least of three runs each.
    pub fn measure(&self, size: usize) -> Growth {
        let [usual, larger] = [size, size * FACTOR].map(|size| {
            let runs = [(); RUNS].map(|()| (self.run)(size).spent());
            [0, 1].map(|side| runs.map(|it| it[side]).into_iter().min().unwrap_or_default())
        });
        let [server, clients] = [0, 1].map(|side| {
            let [usual, larger] = [usual, larger].map(|it| it[side].as_secs_f64() * 1e3);
            let excess = larger / usual / (FACTOR as f64).powi(self.order);
            Costs { usual, larger, excess: (larger >= NOISE_MS).then_some(excess) }
        });
        Growth { operation: self.name, size, server, clients }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_operation_has_its_effect_and_costs_something() {
        for operation in super::operations() {
            let [server, clients] = (operation.run)(12).spent();
            assert!(!(server + clients).is_zero(), "{} measures nothing", operation.name);
        }
    }
}
