//! A client's private copy of one actor.

use std::any::TypeId;
use std::collections::VecDeque;

use super::event::Queued;
use super::{Change, DespawnReason};
use crate::channel::ChannelIndex;
use crate::codec::{Call, ClassLayout, ReceivedRow, Relations};
use crate::mask::ones;
use crate::schema::{ActorId, Class};

/// Whether the game has the actor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Presence {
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

/// What an update needs comes first, so that it takes few cache lines.
#[repr(C, align(64))]
pub(super) struct ActorCopy {
    pub id: ActorId,
    pub class: usize,
    pub presence: Presence,
    /// Which of the client's spawns gave it to the game.
    pub life: u64,
    /// What has changed since the game last polled a change of this actor. If there is any, such an event is queued.
    pub unreported: Option<Unreported>,
    /// What that last event listed.
    pub reported: u64,
    pub row: ReceivedRow,
    pub relations: Relations,
    pub parent: Option<ActorId>,
    pub filtered: Vec<Filtered>,
    /// Calls that wait for this copy, or for one of its sub-objects, to be shown.
    pub calls: VecDeque<Call>,
    /// The reliable calls that the game has made on its channel. The count wraps.
    pub calls_sent: u32,
    pub channel: Option<ChannelIndex>,
    /// Its channel has closed, and it is kept until those in `calls` have run.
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
        let empty = |index: usize| {
            let words = class.properties[index].kind.default_words();
            Filtered { received: words.clone(), shown: words, previous: Vec::new() }
        };
        Self {
            id,
            class: class_index,
            presence: Presence::Waiting,
            channel: None,
            relations: Relations::default(),
            parent: None,
            life: 0,
            row: ReceivedRow::new(layout),
            filtered: ones(filtered_mask(layout)).map(empty).collect(),
            unreported: None,
            reported: 0,
            calls: VecDeque::new(),
            calls_sent: 0,
            ending: None,
        }
    }

    /// Something from each cache line that an update needs.
    #[inline]
    pub fn touch(&self) -> u64 {
        self.life ^ self.row.touch()
    }

    /// The cell of the game's value, if the game has the actor.
    #[inline]
    pub fn cell(&self) -> Option<usize> {
        match self.presence {
            Presence::Shown(cell) | Presence::TornOff(cell) => Some(cell),
            _ => None,
        }
    }

    pub fn is_shown(&self) -> bool {
        matches!(self.presence, Presence::Shown(_))
    }

    /// A property's words as the game got them.
    pub fn shown(&self, layout: &ClassLayout, index: usize) -> &[u64] {
        match self.filtered(layout, index) {
            Some(filtered) => &filtered.shown,
            None => self.row.current(layout, index),
        }
    }

    /// A property's words before the change that was last reported.
    pub fn previous(&self, layout: &ClassLayout, index: usize) -> &[u64] {
        match self.filtered(layout, index) {
            _ if self.reported >> index & 1 == 0 => self.shown(layout, index),
            Some(filtered) => &filtered.previous,
            None => self.row.previous(layout, index),
        }
    }

    /// A variable-size property as the server sent it.
    pub fn received(&self, layout: &ClassLayout, index: usize) -> &[u64] {
        self.filtered(layout, index).map_or(&[], |filtered| &filtered.received)
    }

    /// Adds to what the game has yet to hear of an actor that it has.
    #[inline]
    pub fn note(&mut self, properties: u64, relations: bool, events: &mut VecDeque<Queued>) {
        if self.cell().is_some() {
            let unreported = self.unreported.get_or_insert_with(|| {
                events.push_back(Queued::Changed { actor: self.id, life: self.life });
                Unreported::default()
            });
            unreported.properties |= properties;
            unreported.relations |= relations;
        }
    }

    /// Takes all that, as the change that the game is about to get.
    #[inline]
    pub fn report(&mut self, column: TypeId) -> Option<Change> {
        let Unreported { properties, relations } = self.unreported.take()?;
        self.reported = properties;
        Some(Change { actor: self.id, properties, relations, tick: self.row.tick(), column })
    }

    /// The properties whose previous values are the ones that the game last saw.
    #[inline]
    pub fn unreported_properties(&self) -> u64 {
        self.unreported.map_or(0, |unreported| unreported.properties)
    }

    /// All that can be read of it.
    pub fn last_state(&self) -> Self {
        Self {
            row: self.row.clone(),
            filtered: self.filtered.clone(),
            calls: VecDeque::new(),
            ..*self
        }
    }

    fn filtered(&self, layout: &ClassLayout, index: usize) -> Option<&Filtered> {
        let mask = filtered_mask(layout);
        (mask >> index & 1 == 1).then(|| &self.filtered[ClassLayout::rank(mask, index)])
    }
}
