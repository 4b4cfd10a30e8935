//! A client's private copy of one actor.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::DespawnReason;
use crate::bitset::ones;
use crate::replication::Call;
use crate::replication::entry::Relations;
use crate::replication::layout::ClassLayout;
use crate::schema::{ActorId, Class};

/// Whether the game has the actor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    /// Its class is loading, or it is a sub-object whose actor is absent.
    Waiting,
    /// The game's value is in this cell of its class's column.
    Shown(usize),
    /// Still the game's, and no longer replicated.
    TornOff(usize),
    /// The game destroyed it by force. The first update after that is reported, and a new
    /// channel brings it back.
    Forced { is_reported: bool },
    /// It belongs to a level that is gone, and only its channel is left.
    Unloaded,
}

/// A property that the game does not get word for word: it has a variable size, or references that may be unresolved.
#[derive(Clone)]
pub(super) struct Filtered {
    pub received: Vec<u64>,
    pub shown: Vec<u64>,
    pub previous: Vec<u64>,
}

pub(super) struct ActorCopy {
    pub id: ActorId,
    pub class: usize,
    pub stage: Stage,
    pub channel: Option<u16>,
    pub relations: Relations,
    /// The server's tick of the last entry.
    pub tick: u64,
    pub parent: Option<ActorId>,
    /// The fixed-size words, and then what they were before the last reported change.
    pub rows: SmallVec<[u64; 12]>,
    pub filtered: Vec<Filtered>,
    /// What has changed since the game last polled a change of this actor. If there is any, such an event is queued.
    pub unreported: Option<Unreported>,
    /// What that last event listed.
    pub reported: u64,
    /// Calls that wait for this copy, or for one of its sub-objects, to be shown.
    pub calls: VecDeque<Call>,
    /// The reliable calls that the game has made on its channel. The count wraps.
    pub calls_sent: u32,
    /// Its channel has closed, and it is kept to finish those calls.
    pub ending: Option<DespawnReason>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Unreported {
    pub properties: u64,
    pub relations: bool,
}

/// The properties that are [`Filtered`].
#[inline]
pub(super) fn filtered_mask(layout: &ClassLayout) -> u64 {
    layout.variable | layout.with_references
}

impl ActorCopy {
    /// A copy with zero or empty properties, which is what those that it may not see remain.
    pub fn new(id: ActorId, class_index: usize, class: &Class, layout: &ClassLayout) -> Self {
        let mut rows = SmallVec::from_elem(0, 2 * layout.row_words);
        rows[..layout.row_words].copy_from_slice(&layout.default_row);
        let empty = |index: usize| {
            let mut words = Vec::new();
            class.properties[index].kind.push_default(&mut words);
            Filtered { received: words.clone(), shown: words, previous: Vec::new() }
        };
        Self {
            id,
            class: class_index,
            stage: Stage::Waiting,
            channel: None,
            relations: Relations::default(),
            tick: 0,
            parent: None,
            rows,
            filtered: ones(filtered_mask(layout)).map(empty).collect(),
            unreported: None,
            reported: 0,
            calls: VecDeque::new(),
            calls_sent: 0,
            ending: None,
        }
    }

    /// The cell of the game's value, if the game has the actor.
    #[inline]
    pub fn cell(&self) -> Option<usize> {
        match self.stage {
            Stage::Shown(cell) | Stage::TornOff(cell) => Some(cell),
            _ => None,
        }
    }

    pub fn is_shown(&self) -> bool {
        matches!(self.stage, Stage::Shown(_))
    }

    /// A property's words as the game got them.
    pub fn shown(&self, layout: &ClassLayout, index: usize) -> &[u64] {
        match self.filtered(layout, index) {
            Some(filtered) => &filtered.shown,
            None => &self.rows[layout.fields[index].words.clone()],
        }
    }

    /// A property's words before the change that was last reported.
    pub fn previous(&self, layout: &ClassLayout, index: usize) -> &[u64] {
        match self.filtered(layout, index) {
            _ if self.reported >> index & 1 == 0 => self.shown(layout, index),
            Some(filtered) => &filtered.previous,
            None => &self.rows[layout.row_words..][layout.fields[index].words.clone()],
        }
    }

    pub fn filtered(&self, layout: &ClassLayout, index: usize) -> Option<&Filtered> {
        let mask = filtered_mask(layout);
        (mask >> index & 1 == 1).then(|| &self.filtered[ClassLayout::rank(mask, index)])
    }
}
