//! The steps of an actor channel's life, for whoever asks to watch.

use crate::channel::DropReason;
use crate::schema::ActorId;
use crate::wire::CloseReason;

/// One step of one actor channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChannelTrace {
    /// The channel's index on its connection.
    pub index: u16,
    /// Its actor, where this end knows it.
    pub actor: Option<ActorId>,
    /// What happened.
    pub step: ChannelStep,
}

/// What can happen to an actor channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChannelStep {
    /// The channel exists.
    Opened {
        /// It came from the pool, after serving another actor.
        reused: bool,
    },
    /// The NetGUID of the actor's class was written or read.
    Exported,
    /// The spawn was written or read.
    Bound,
    /// Every opening bunch is acknowledged. Only on the server.
    Acknowledged,
    /// Changes from before that are to be sent again, in case the client dropped them.
    HistoryResent,
    /// The close was written or read.
    Closing(CloseReason),
    /// The channel is reset and its index is free.
    Pooled,
    /// A bunch was dropped.
    Dropped(DropReason),
}
