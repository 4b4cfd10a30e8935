//! What one flush adds to a recording. A change to a form here is one of the format.
//!
//! Actors go by their NetGUIDs, where 0 is none, and players by their numbers.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::actor::RecordedCopy;
use super::values::each_value;
use crate::schema::{Class, LevelGuids};

/// One connection's copy of the world, which its players share. The number is used again.
pub(crate) type Screen = u16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub tick: u64,
    pub time: Duration,
}

#[derive(Default)]
pub(crate) struct Frame {
    pub stamp: Stamp,
    /// It has all of the match, and replaces what came before.
    pub is_whole: bool,
    /// In the order of their actors, each at most once.
    pub changes: Vec<ActorChange>,
    /// The new value of each property of each of those.
    pub words: Vec<u64>,
    /// At most one for each actor and screen.
    pub copies: Vec<CopyChange>,
    pub calls: Vec<RecordedCall>,
    pub marks: Vec<String>,
    pub events: Events,
}

/// What is rare enough to be stored as MessagePack.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Events {
    pub map: Option<RecordedMap>,
    /// Those whose connections had ended before this flush.
    pub blanked: Vec<Screen>,
    /// `None` is one who is forgotten.
    pub players: Vec<(u32, Option<RecordedPlayer>)>,
    /// They come last in the tick.
    pub ends: Vec<(u64, End)>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct RecordedMap {
    pub name: String,
    pub guids: LevelGuids,
}

/// Its name is in its state. Nothing of its login is recorded.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct RecordedPlayer {
    pub state: u64,
    pub pawn: u64,
    /// `None` while it is away.
    pub screen: Option<Screen>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum End {
    Destroyed,
    TornOff,
    Unloaded,
    /// It may come back.
    OutOfView,
}

/// An actor that is new starts from its blank values.
pub(crate) struct ActorChange {
    pub actor: u64,
    pub class: usize,
    pub properties: u64,
    pub rules: Option<Box<Rules>>,
}

/// How an actor stands to others.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rules {
    pub parent: u64,
    pub carrier: u64,
    pub player: u32,
    pub reach: Reach,
    pub sleeps: bool,
    pub is_tested: bool,
    /// From any player.
    pub is_hidden: bool,
    pub switched_off: u64,
}

/// Who can see an actor.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Reach {
    #[default]
    Everybody,
    Within(f32),
    Group,
    Owner,
    With(u64),
}

#[derive(Clone)]
pub(crate) struct CopyChange {
    pub actor: u64,
    pub screen: Screen,
    pub step: CopyStep,
}

/// What becomes of a screen's copy of an actor. The masks are of properties, and the others stay as they are.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum CopyStep {
    Goes,
    /// It stays as it was before this tick.
    Freezes,
    /// It gets these values, and then sleeps.
    Takes(u64),
    /// The same, with this tick's calls.
    Hears(u64),
    /// It gets these values, and all later ones and calls.
    Follows(u64),
    /// A keyframe gives it outright, since it has values that the actor no longer has.
    Is(Box<RecordedCopy>),
}

pub(crate) struct RecordedCall {
    pub actor: u64,
    pub class: usize,
    pub rpc: usize,
    /// `None` is a multicast.
    pub to: Option<Screen>,
    pub args: Vec<u64>,
}

/// A moment that the game has [named](crate::Server::mark), such as a kill or a goal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Mark {
    /// From the start of the recording.
    pub time: Duration,
    /// The game's text. In a file it is a stranger's.
    pub name: String,
}

impl Frame {
    /// Each change, with its words.
    pub fn changed<'a>(
        &'a self,
        classes: &'a [Class],
    ) -> impl Iterator<Item = (&'a ActorChange, &'a [u64])> {
        let mut words = &self.words[..];
        self.changes.iter().map(move |change| {
            let values = each_value(&classes[change.class], change.properties, words);
            let own;
            (own, words) = words.split_at(values.map(|(_, value)| value.len()).sum());
            (change, own)
        })
    }

    /// The actors of which it changes anything, in order.
    pub fn touched(&self, is_watched: impl Fn(Screen) -> bool) -> Vec<u64> {
        let copies = self.copies.iter().filter(|it| is_watched(it.screen)).map(|it| it.actor);
        let mut actors = Vec::from_iter(self.changes.iter().map(|it| it.actor).chain(copies));
        actors.sort_unstable();
        actors.dedup();
        actors
    }

    /// About the memory that it takes.
    pub fn bytes(&self) -> usize {
        let args: usize = self.calls.iter().map(|call| call.args.len()).sum();
        let entries = self.changes.len() + self.copies.len() + self.calls.len();
        size_of::<Self>() + 8 * (self.words.len() + args) + 48 * (entries + self.events.ends.len())
    }
}
