//! A client's private copy of one actor.

use std::any::TypeId;
use std::collections::VecDeque;

use super::event::Queued;
use super::translator::Original;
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
    Shown(u32),
    /// Still the game's, and no longer replicated.
    TornOff(u32),
    /// The game destroyed it by force. The first update after that is reported, and a new
    /// channel brings it back.
    Forced { is_reported: bool },
    /// Only its channel is there: its level is gone, or this build lacks its class.
    Unloaded,
}

/// A property that the game does not get word for word: it has a variable size, or references that may be unresolved.
#[derive(Clone)]
pub(super) struct Filtered {
    pub received: Vec<u64>,
    pub shown: Vec<u64>,
    pub previous: Vec<u64>,
}

/// It is small, since a client goes through all that move in every frame.
pub(super) struct ActorCopy {
    pub id: ActorId,
    class: u16,
    pub presence: Presence,
    pub channel: Option<ChannelIndex>,
    /// Which of the client's spawns gave it to the game. The count wraps.
    pub life: u32,
    /// What has changed since the game last polled a change of this actor. If there is any, such an event is queued.
    unreported: u64,
    has_unreported_relations: bool,
    is_queued: bool,
    /// What that last event listed.
    pub reported: u64,
    pub row: ReceivedRow,
    /// Its channel has closed, and it is kept until those in `calls` have run.
    pub ending: Option<DespawnReason>,
    extras: Option<Box<Extras>>,
}

/// What most copies never need.
pub(super) struct Extras {
    pub relations: Relations,
    pub parent: Option<ActorId>,
    pub filtered: Vec<Filtered>,
    /// Calls that wait for this copy, or for one of its sub-objects, to be shown.
    pub calls: VecDeque<Call>,
    /// The reliable calls that the game has made on its channel. The count wraps.
    pub calls_sent: u32,
    /// If the server is of another build.
    pub original: Option<Box<Original>>,
}

impl Extras {
    const NONE: Self = Self {
        relations: Relations { owned: false, autonomous: false, attached_to: None },
        parent: None,
        filtered: Vec::new(),
        calls: VecDeque::new(),
        calls_sent: 0,
        original: None,
    };
}

static NO_EXTRAS: Extras = Extras::NONE;

/// The properties that are [`Filtered`].
#[inline]
pub(super) fn filtered_mask(layout: &ClassLayout) -> u64 {
    layout.variable | layout.with_references
}

impl ActorCopy {
    /// A copy with zero or empty properties, which is what those that it may not see remain.
    pub fn new(
        id: ActorId,
        class_index: usize,
        class: &Class,
        layout: &ClassLayout,
        parent: Option<ActorId>,
    ) -> Self {
        let empty = |index: usize| {
            let words = class.properties[index].kind.default_words();
            Filtered { received: words.clone(), shown: words, previous: Vec::new() }
        };
        let filtered = Vec::from_iter(ones(filtered_mask(layout)).map(empty));
        let has_extras = parent.is_some() || !filtered.is_empty();
        Self {
            id,
            class: class_index as u16,
            presence: Presence::Waiting,
            channel: None,
            life: 0,
            unreported: 0,
            has_unreported_relations: false,
            is_queued: false,
            reported: 0,
            row: ReceivedRow::new(layout),
            ending: None,
            extras: has_extras.then(|| Box::new(Extras { parent, filtered, ..Extras::NONE })),
        }
    }

    /// The index of its class.
    #[inline]
    pub fn class(&self) -> usize {
        self.class.into()
    }

    /// The same in the server's schema.
    pub fn sent_class(&self) -> usize {
        self.extras().original.as_ref().map_or(self.class(), |original| original.class())
    }

    #[inline]
    pub fn extras(&self) -> &Extras {
        self.extras.as_deref().unwrap_or(&NO_EXTRAS)
    }

    pub fn extras_mut(&mut self) -> &mut Extras {
        self.extras.get_or_insert_with(|| Box::new(Extras::NONE))
    }

    /// Its extras, to take something from.
    #[inline]
    pub fn extras_if_any(&mut self) -> Option<&mut Extras> {
        self.extras.as_deref_mut()
    }

    /// Only for a server of another build.
    pub fn original_mut(&mut self) -> &mut Original {
        self.extras_mut().original.as_mut().expect("each copy is made with one")
    }

    /// The cell of the game's value, if the game has the actor.
    #[inline]
    pub fn cell(&self) -> Option<usize> {
        match self.presence {
            Presence::Shown(cell) | Presence::TornOff(cell) => Some(cell as usize),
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
            if !std::mem::replace(&mut self.is_queued, true) {
                events.push_back(Queued::Changed { actor: self.id, life: self.life });
            }
            self.unreported |= properties;
            self.has_unreported_relations |= relations;
        }
    }

    /// Takes all that, as the change that the game is about to get.
    #[inline]
    pub fn report(&mut self, column: TypeId) -> Option<Change> {
        let (properties, relations) = self.take_unreported()?;
        self.reported = properties;
        Some(Change { actor: self.id, properties, relations, tick: self.row.tick(), column })
    }

    /// Forgets what the game has yet to hear, and returns the properties and whether the relations are among that.
    #[inline]
    pub fn take_unreported(&mut self) -> Option<(u64, bool)> {
        let Self { unreported, has_unreported_relations, is_queued, .. } = self;
        std::mem::take(is_queued)
            .then(|| (std::mem::take(unreported), std::mem::take(has_unreported_relations)))
    }

    /// The properties whose previous values are the ones that the game last saw.
    #[inline]
    pub fn unreported_properties(&self) -> u64 {
        self.unreported
    }

    /// All that can be read of it.
    pub fn last_state(&self) -> Self {
        let readable = |it: &Extras| {
            Box::new(Extras {
                filtered: it.filtered.clone(),
                calls: VecDeque::new(),
                original: None,
                ..*it
            })
        };
        Self { row: self.row.clone(), extras: self.extras.as_deref().map(readable), ..*self }
    }

    fn filtered(&self, layout: &ClassLayout, index: usize) -> Option<&Filtered> {
        let mask = filtered_mask(layout);
        (mask >> index & 1 == 1).then(|| &self.extras().filtered[ClassLayout::rank(mask, index)])
    }
}
