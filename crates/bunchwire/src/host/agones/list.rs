//! Keeping the GameServer's list `players` current.
//!
//! It is read in every round, and changed a value at a time. That keeps the seats which an allocation
//! has reserved, and repairs what a restart of the sidecar has lost. It also suits every release:
//! Agones 1.44 to 1.54 crash on a write to a list that is not declared, and later ones refuse `PATCH`.
//!
//! The capacity is set at the start to `MaxPlayers`, or to Agones' limit if that is less or `MaxPlayers` is 0. The
//! server warns if it cannot correct the capacity, and warns once if the Fleet declares no list.

use std::collections::BTreeSet;
use std::time::Instant;

use serde::{Deserialize, Deserializer};
use serde_json::json;

use super::INTERVAL;
use super::sidecar::{Error, Sidecar};

const PATH: &str = "/v1beta1/lists/players";
/// The greatest capacity that Agones allows a list.
const MAX_CAPACITY: usize = 1000;

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct List {
    #[serde(deserialize_with = "number_in_text")]
    capacity: usize,
    values: BTreeSet<String>,
}

fn number_in_text<'de, D: Deserializer<'de>>(input: D) -> Result<usize, D::Error> {
    String::deserialize(input)?.parse().map_err(serde::de::Error::custom)
}

#[derive(Debug, thiserror::Error)]
pub(super) enum ListError {
    #[error("cannot read Agones' list of players ({0}); the Fleet must declare lists.players")]
    Read(Error),
    #[error("cannot change Agones' list of players ({0}); the match goes on")]
    Write(Error),
    #[error(
        "cannot set the capacity of Agones' list of players ({cause}); \
        set lists.players.capacity to {wanted} in the Fleet"
    )]
    Capacity { cause: Error, wanted: usize },
}

pub(super) struct PlayerList {
    /// What the capacity should be, until that is stored or refused. An allocation may then set another.
    capacity: Option<usize>,
    /// The values that are ours to remove: the players, and those who have left and may still be listed.
    ours: BTreeSet<String>,
}

impl PlayerList {
    pub fn new(max_players: u32) -> Self {
        let seats = if max_players == 0 { usize::MAX } else { max_players as usize };
        Self { capacity: Some(seats.min(MAX_CAPACITY)), ours: BTreeSet::new() }
    }

    /// `stored` is the list without what the sidecar has only queued, if that is known.
    pub fn update(
        &mut self,
        sidecar: &Sidecar,
        players: &BTreeSet<String>,
        stored: Option<&List>,
    ) -> Result<(), ListError> {
        let mut list: List = sidecar.get(PATH).map_err(ListError::Read)?;
        let is_gone = |value: &String| {
            !list.values.contains(value) && stored.is_some_and(|it| !it.values.contains(value))
        };
        self.ours.retain(|value| !is_gone(value));
        self.ours.extend(players.iter().cloned());

        self.capacity.take_if(|wanted| stored.is_some_and(|it| it.capacity == *wanted));
        if let Some(wanted) = self.capacity.filter(|&wanted| wanted != list.capacity) {
            match sidecar.patch(PATH, &json!({ "capacity": wanted.to_string() })) {
                Ok(()) => list.capacity = wanted,
                Err(cause @ Error::Refused { .. }) => {
                    self.capacity = None;
                    return Err(ListError::Capacity { cause, wanted });
                }
                Err(other) => return Err(ListError::Write(other)),
            }
        }

        let left =
            Vec::from_iter(self.ours.difference(players).filter(|it| list.values.contains(*it)));
        let room = list.capacity.saturating_sub(list.values.len() - left.len());
        let removals = left.into_iter().map(|value| ("removeValue", value));
        let additions = players.difference(&list.values).take(room).map(|it| ("addValue", it));
        // A crowd takes several rounds, so that health is still reported in time.
        let started = Instant::now();
        for (verb, value) in removals.chain(additions).take_while(|_| started.elapsed() < INTERVAL)
        {
            let change = sidecar.post(&format!("{PATH}:{verb}"), &json!({ "value": value }));
            change.map_err(ListError::Write)?;
        }
        Ok(())
    }
}
