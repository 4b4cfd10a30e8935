//! Why the world refuses an operation.

use super::PlayerId;
use crate::limits;
use crate::schema::{ActorId, Condition, UnknownKey, ValueError};

/// Why the world refused an operation. Nothing has changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WorldError {
    /// The actor is destroyed, or never was.
    #[error("there is no actor {0}")]
    NoSuchActor(ActorId),
    /// The player has been forgotten.
    #[error("there is no {0:?}")]
    NoSuchPlayer(PlayerId),
    /// The player has no connection now.
    #[error("{0:?} is not connected")]
    NotConnected(PlayerId),
    /// A spectator has no pawn.
    #[error("{0:?} is a spectator")]
    IsSpectator(PlayerId),
    /// It is a player, or has left.
    #[error("{0:?} is not a spectator")]
    NotASpectator(PlayerId),
    /// The type was not given to the schema's builder.
    #[error("{0} is not in the schema; add it with Schema::builder().actor()")]
    NotInSchema(&'static str),
    /// The actors would own, follow or be attached to each other in a circle, or too deeply.
    #[error("actor {0} would depend on itself, or through more than {limit} others", limit = limits::NESTING)]
    Circular(ActorId),
    /// The schema has no class of that name or index.
    #[error(transparent)]
    NoSuchClass(UnknownKey),
    /// The class has no property of that name or index.
    #[error(transparent)]
    NoSuchProperty(UnknownKey),
    /// The schema has no level of that name.
    #[error(transparent)]
    NoSuchMap(UnknownKey),
    /// A value does not fit its property.
    #[error(transparent)]
    Value(#[from] ValueError),
    /// The property lacks the condition that the operation needs, which is this one.
    #[error("that property is not marked #[net({})]", if *.0 == Condition::Custom { "custom" } else { "per_player" })]
    WrongCondition(Condition),
    /// A number is not above zero, or not finite. This says what it was for.
    #[error("{0} must be above zero and finite")]
    NotPositive(&'static str),
    /// A viewpoint or view direction has a coordinate that is infinite or NaN.
    #[error("the coordinates of a viewpoint or view direction must be finite")]
    NotFinite,
    /// The actor's class has no position.
    #[error("a cull distance needs a #[net(position)] property, which actor {0} lacks")]
    NoPosition(ActorId),
    /// A player's controller cannot be torn off, get an owner, or be hidden from its own player.
    #[error("actor {0} is a controller, which stays with its player")]
    IsController(ActorId),
    /// A sub-object has its actor's owner and dormancy, and no sub-objects of its own.
    #[error("actor {0} is a sub-object: do that to the actor that it is part of")]
    IsSubObject(ActorId),
    /// A torn-off actor takes no sub-objects.
    #[error("actor {0} is torn off, and no longer replicated")]
    IsTornOff(ActorId),
    /// A client can destroy only what is torn off.
    #[error("actor {0} is replicated, so only the server can destroy it")]
    IsReplicated(ActorId),
    /// A client writes only what it has been granted.
    #[error("this client is not the writer of actor {0}: wait for the event `Granted`")]
    NotWriter(ActorId),
    /// The server plays no replay.
    #[error("the server is not playing a replay")]
    NoReplay,
    /// A replay's speed is not among [`Cue::SPEEDS`](crate::replay::Cue::SPEEDS).
    #[error("a replay's speed is from 0.01 to 100")]
    NoSuchSpeed,
    /// The server keeps no past.
    #[error("the server keeps nothing for killcams: call keep_for_killcams first")]
    NoKillcams,
    /// A kick's text is over [`limits::CLOSE_TEXT_BYTES`].
    #[error("a kick's text has at most {} bytes", limits::CLOSE_TEXT_BYTES)]
    TextTooLong,
}

pub(super) fn positive(what: &'static str, number: f32) -> Result<f32, WorldError> {
    (number.is_finite() && number > 0.0).then_some(number).ok_or(WorldError::NotPositive(what))
}
