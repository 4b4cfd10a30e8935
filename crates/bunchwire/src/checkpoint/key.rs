//! What each of a checkpoint's values is about.

use std::fmt;
use std::ops::RangeInclusive;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    Match,
    /// By its number.
    Player(u32),
    /// By its NetGUID.
    Actor(u64),
    /// One of the game's named values.
    Named(u32),
}

/// Which of a subject's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Part(u8);

impl Part {
    // Of the match.
    pub const MOMENT: Self = Self(0);
    pub const SCHEMA: Self = Self(1);
    pub const MAP: Self = Self(2);
    pub const COUNTERS: Self = Self(3);
    pub const SESSION: Self = Self(4);
    // Of a player.
    pub const VIEW: Self = Self(8);
    pub const SEAT: Self = Self(9);
    // Of an actor.
    pub const STATE: Self = Self(16);
    pub const RULES: Self = Self(17);
    /// What the game has added, to an actor or under a name.
    pub const GAME: Self = Self(18);
    pub const NAME: Self = Self(19);
    /// It has no value, and removes all the others.
    pub const GONE: Self = Self(u8::MAX);

    /// An actor's variable-size property.
    pub fn content(property: usize) -> Self {
        Self(64 + property as u8)
    }
}

/// The kind of subject, its number and the part, in 2, 54 and 8 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct EntryKey(pub(super) u64);

impl EntryKey {
    #[inline]
    pub fn new(subject: Subject, Part(part): Part) -> Self {
        let (kind, number) = match subject {
            Subject::Match => (0, 0),
            Subject::Player(number) => (1, number.into()),
            Subject::Actor(guid) => (2, guid),
            Subject::Named(number) => (3, number.into()),
        };
        Self(kind << 62 | number << 8 | u64::from(part))
    }

    pub fn subject(self) -> Subject {
        let number = self.0 << 2 >> 10;
        match self.0 >> 62 {
            0 => Subject::Match,
            1 => Subject::Player(number as u32),
            2 => Subject::Actor(number),
            _ => Subject::Named(number as u32),
        }
    }

    pub fn part(self) -> Part {
        Part(self.0 as u8)
    }

    /// The keys of all its subject's parts.
    pub fn siblings(self) -> RangeInclusive<Self> {
        Self(self.0 & !0xff)..=Self(self.0 | 0xff)
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Match => f.write_str("the match"),
            Self::Player(number) => write!(f, "player #{number}"),
            Self::Actor(guid) => write!(f, "actor {guid}"),
            Self::Named(_) => f.write_str("a value of the game's"),
        }
    }
}
