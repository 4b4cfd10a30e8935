//! The kinds of channel, who may open each, and which indices they take.

use std::ops::Range;

use super::ChannelIndex;
use crate::config::ChannelDefinition;
use crate::limits;
use crate::wire::{ChannelName, Side};

/// The longest name of a kind. It rides on every reliable bunch, beside a full payload.
const NAME_BYTES: usize = 48;

/// A position in [`ChannelKinds`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ChannelKind(u8);

impl ChannelKind {
    pub const CONTROL: Self = Self(0);
    pub const ACTOR: Self = Self(1);
    /// Carries the updates of all acknowledged actor channels.
    pub const STATE: Self = Self(2);
    /// Carries killcams.
    pub const CLIP: Self = Self(3);
}

#[derive(Debug)]
pub(crate) struct ChannelKinds {
    kinds: Vec<(ChannelDefinition, ChannelName)>,
    /// Where the client opens channels without a fixed index. The server's come after.
    client_indices: Range<u16>,
}

impl ChannelKinds {
    pub fn new(definitions: &[ChannelDefinition]) -> Result<Self, String> {
        let is_unused =
            |index: &u16| definitions.iter().all(|other| other.static_index != Some(*index));
        let state = ChannelDefinition {
            static_index: (2..).find(is_unused),
            initial_server: true,
            initial_client: true,
            ..ChannelDefinition::new("State")
        };
        // Whatever the file says of these two, the protocol decides who opens them.
        let mut all = vec![
            ChannelDefinition::stock().swap_remove(0),
            ChannelDefinition::new("Actor"),
            state,
            ChannelDefinition::new("ReplayClip"),
        ];
        let is_own = |kind: &&ChannelDefinition| {
            !["Control", "Actor"].iter().any(|name| kind.name.eq_ignore_ascii_case(name))
        };
        all.extend(definitions.iter().filter(is_own).cloned());
        check(&all)?;
        let first = all.iter().filter_map(|kind| kind.static_index).max().unwrap_or(0) + 1;
        let client_opens = all.iter().any(|kind| kind.client_open && kind.static_index.is_none());
        let client_indices =
            first..first + if client_opens { limits::CLIENT_CHANNELS as u16 } else { 0 };
        let kinds = all
            .into_iter()
            .map(|kind| (ChannelName::new(&kind.name), kind))
            .map(|(name, kind)| (kind, name));
        Ok(Self { kinds: kinds.collect(), client_indices })
    }

    /// Control and Actor only, either of which either end may open at any index: for reading others' traffic.
    pub fn open_to_all() -> Self {
        let kind = |name| {
            (
                ChannelDefinition { client_open: true, ..ChannelDefinition::new(name) },
                ChannelName::new(name),
            )
        };
        Self {
            kinds: vec![kind("Control"), kind("Actor")],
            client_indices: 0..limits::CHANNELS as u16,
        }
    }

    pub fn all(&self) -> impl Iterator<Item = ChannelKind> + use<> {
        (0..self.kinds.len() as u8).map(ChannelKind)
    }

    pub fn definition(&self, kind: ChannelKind) -> &ChannelDefinition {
        &self.kinds[usize::from(kind.0)].0
    }

    pub fn wire_name(&self, kind: ChannelKind) -> &ChannelName {
        &self.kinds[usize::from(kind.0)].1
    }

    pub fn by_wire_name(&self, name: &ChannelName) -> Option<ChannelKind> {
        self.all().find(|&kind| self.wire_name(kind) == name)
    }

    /// A kind that a game may send on.
    pub fn own(&self, name: &str) -> Option<ChannelKind> {
        self.by_wire_name(&ChannelName::new(name)).filter(|kind| kind.0 > ChannelKind::CLIP.0)
    }

    /// The index of a kind whose channel both ends have from the start, and which never closes.
    /// One that both may open is among them, or else both could open it at once.
    pub fn permanent_index(&self, kind: ChannelKind) -> Option<ChannelIndex> {
        let it = self.definition(kind);
        let is_permanent =
            (it.initial_server && it.initial_client) || (it.server_open && it.client_open);
        self.fixed_index(kind).filter(|_| is_permanent)
    }

    #[inline]
    pub fn fixed_index(&self, kind: ChannelKind) -> Option<ChannelIndex> {
        self.definition(kind).static_index.map(ChannelIndex)
    }

    pub fn state_index(&self) -> ChannelIndex {
        self.fixed_index(ChannelKind::STATE).expect("`new` gives the state channel an index")
    }

    pub fn may_open(&self, side: Side, kind: ChannelKind) -> bool {
        let kind = self.definition(kind);
        if side == Side::Server { kind.server_open } else { kind.client_open }
    }

    /// Where `side` opens channels that have no fixed index.
    pub fn indices(&self, side: Side) -> Range<u16> {
        if side == Side::Client {
            self.client_indices.clone()
        } else {
            self.client_indices.end..limits::CHANNELS as u16
        }
    }

    /// Whether the peer of `side` may open `kind` at `index`.
    pub fn accepts(&self, side: Side, kind: ChannelKind, index: ChannelIndex) -> bool {
        let is_in_place = match self.fixed_index(kind) {
            Some(fixed) => index == fixed,
            // The server may have fixed kinds that this client has not heard of, which shifts its range.
            None => side == Side::Client || self.client_indices.contains(&index.0),
        };
        is_in_place && self.may_open(side.peer(), kind)
    }
}

fn check(kinds: &[ChannelDefinition]) -> Result<(), String> {
    if kinds.len() > usize::from(u8::MAX) {
        return Err(format!("there are more than {} kinds", u8::MAX));
    }
    for (at, kind) in kinds.iter().enumerate() {
        let name = &kind.name;
        if !name.is_ascii() || !(1..=NAME_BYTES).contains(&name.len()) {
            return Err(format!("the name {name:?} is not 1 to {NAME_BYTES} ASCII characters"));
        }
        if kind.static_index.is_some_and(|index| index > u8::MAX.into()) {
            return Err(format!("the index of {name:?} is over {}", u8::MAX));
        }
        let clashes = |other: &&ChannelDefinition| {
            other.name.eq_ignore_ascii_case(name)
                || (kind.static_index.is_some() && other.static_index == kind.static_index)
        };
        if let Some(other) = kinds[..at].iter().find(clashes) {
            return Err(format!("{name:?} has the name or index of {:?}", other.name));
        }
    }
    Ok(())
}
