//! What `play` knows of one class.

use std::sync::Arc;

use super::Source;
use super::body::{Body, Row};
use crate::play::Blend;
use crate::play::pawn::PawnClass;
use crate::schema::{Class, Kind};
use crate::{Actor, ActorId};

#[derive(Debug)]
pub(in crate::play) enum Part {
    Interpolated,
    Predicted,
    Pawn(PawnClass),
}

/// How a property's words are meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::play) enum Precision {
    /// Rounded and clamped as they are sent.
    Wire,
    /// With all the digits that drawing needs.
    Fine,
}

type Load = fn(&StateClass, Source<'_>, ActorId) -> Option<Arc<dyn Body>>;

#[derive(Debug)]
pub(in crate::play) struct StateClass {
    description: Class,
    part: Part,
    fine: Vec<Kind>,
    blended: u64,
    fixed: u64,
    load: Load,
}

impl StateClass {
    pub fn of<T: Actor + Blend>(part: Part) -> Self {
        Self::new(T::class(), part, |_, source, actor| {
            Some(Arc::new(source.get::<T>(actor)?.clone()))
        })
    }

    pub fn described(class: &Class, part: Part) -> Self {
        Self::new(class.clone(), part, |class, source, actor| {
            Some(Arc::new(Row::load(class, source, actor)?))
        })
    }

    fn new(description: Class, part: Part, load: Load) -> Self {
        let kinds = || description.properties.iter().map(|it| &it.kind);
        let mask =
            |has: fn(&Kind) -> bool| kinds().rfold(0, |all, it| all << 1 | u64::from(has(it)));
        let (blended, fixed) = (mask(Kind::blends), mask(|it| it.fixed_words().is_some()));
        Self { fine: kinds().map(Kind::fine).collect(), description, part, blended, fixed, load }
    }

    pub(super) fn load(&self, source: Source<'_>, actor: ActorId) -> Option<Arc<dyn Body>> {
        (self.load)(self, source, actor)
    }

    pub fn description(&self) -> &Class {
        &self.description
    }

    /// Whether steps see its actors.
    pub fn is_stepped(&self) -> bool {
        !matches!(self.part, Part::Interpolated)
    }

    /// Whether a client may predict those of its actors that are not its own pawn.
    pub fn may_be_predicted(&self, with_pawns: bool) -> bool {
        self.is_stepped() && (with_pawns || self.pawn().is_none())
    }

    pub fn pawn(&self) -> Option<&PawnClass> {
        if let Part::Pawn(pawn) = &self.part { Some(pawn) } else { None }
    }

    pub fn len(&self) -> usize {
        self.fine.len()
    }

    #[inline]
    pub fn kind(&self, property: usize, precision: Precision) -> &Kind {
        match precision {
            Precision::Wire => &self.description.properties[property].kind,
            Precision::Fine => &self.fine[property],
        }
    }

    /// The properties that have a float, an angle or a rotation, as bits.
    pub fn blended(&self) -> u64 {
        self.blended
    }

    /// Those that always arrive together.
    pub fn fixed(&self) -> u64 {
        self.fixed
    }

    /// The position and the orientation.
    pub fn placing(&self) -> u64 {
        let Class { position, orientation, .. } = self.description;
        [position, orientation].into_iter().flatten().fold(0, |all, index| all | 1 << index)
    }
}
