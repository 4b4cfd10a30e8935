//! The ways of looking at an endpoint's actors. Each reading function works on all of them.

use std::borrow::Cow;

use bunchwire::play::{ClientPlay, Rewound, State, Step};
use bunchwire::schema::Property;
use bunchwire::{ActorId, Client, Schema, Transform, Value, World, Write};

use crate::bw_actor;
use crate::bw_status::*;
use crate::error::{Error, Result};
use crate::ids::{Member, actor_id, no_actor};
use crate::spawns::PredictedSpawns;

/// Which values of the actors are meant: one of the `BW_VIEW_` constants.
pub type bw_view = u32;
/// A server's own, or a client's as they were last sent. In a step, those of the step.
pub const BW_VIEW_CURRENT: bw_view = 0;
/// Server: as the player saw them who made the action in the last event, or as of `bw_rewind`. An
/// action answers the picture from before its `bw_simulate`. The view lasts until the next `bw_poll_event`,
/// and may have actors that are destroyed by now. The acting pawn is as far back as an interpolated actor, or
/// missing if it is new, so give `bw_act` the place that a shot starts from.
pub const BW_VIEW_REWOUND: bw_view = 1;
/// The properties of an actor that this client is the writer of, as it was granted or has set them. In a
/// server's `bw_write_fn`, those of the written actor after the write.
pub const BW_VIEW_WRITTEN: bw_view = 2;
/// Client: predicted or interpolated, as of the last `bw_simulate`. An actor enters and leaves it a
/// moment after its events, and is not listed if an `object` stands for it. Add 1 to 3 for the picture of a
/// child player.
pub const BW_VIEW_DRAWN: bw_view = 16;
/// Client: the predicted actors after the newest input, without smoothing. Add 1 to 3 likewise.
pub const BW_VIEW_PREDICTED: bw_view = 32;

pub enum View<'a> {
    Server(&'a World),
    Client(&'a Client),
    Drawn(&'a ClientPlay, &'a PredictedSpawns),
    Predicted(&'a ClientPlay),
    Rewound(Rewound<'a>),
    Step(&'a Step<'a>),
    Written(&'a Client),
    Write(&'a Write<'a>),
}

impl View<'_> {
    #[inline]
    pub fn read(
        &self,
        actor: bw_actor,
        property: &Member<'_, Property>,
        take: impl FnOnce(&Value<'_>) -> Result,
    ) -> Result {
        let (id, index) = (actor_id(actor)?, property.index);
        match self {
            Self::Server(world) => {
                take(&world.value(property.on(actor, world.locate(id))?, index)?)
            }
            Self::Client(client) => {
                take(&client.value(property.on(actor, client.locate(id))?, index)?)
            }
            Self::Written(client) => {
                take(&client.written_value(property.on(actor, client.locate(id))?, index)?)
            }
            Self::Write(write) => {
                check_written(write, actor, property)?;
                take(&write.value(index)?)
            }
            _ => {
                let state = self.state(id).ok_or_else(|| self.lacks(actor))?;
                property.check_class(actor, state.class())?;
                take(&state.value(index)?)
            }
        }
    }

    pub fn transform(&self, schema: &Schema, actor: bw_actor) -> Result<Transform> {
        let id = actor_id(actor)?;
        let transform = match self {
            Self::Server(world) => world.transform(id),
            Self::Client(client) => client.transform(id),
            Self::Drawn(play, _) => play.transform(id),
            Self::Rewound(past) => past.transform(id),
            Self::Step(step) => step.transform(id),
            Self::Predicted(_) | Self::Written(_) | Self::Write(_) => {
                return Err(BW_ERROR_UNSUPPORTED.because("that view has only properties"));
            }
        };
        transform.ok_or_else(|| match self.class_of(schema, id) {
            Some(_) => BW_ERROR_INVALID.because(format_args!("actor {actor} has no position")),
            None => self.lacks(actor),
        })
    }

    /// Those of a class, or all.
    pub fn actors(&self, schema: &Schema, class: Option<usize>) -> Result<Vec<ActorId>> {
        let all: Vec<_> = match (self, class) {
            (Self::Server(world), Some(class)) => return Ok(world.actors_of(class)?.collect()),
            (Self::Client(client), Some(class)) => return Ok(client.actors_of(class)?.collect()),
            (Self::Server(world), None) => world.actors().collect(),
            (Self::Client(client), None) => client.actors().collect(),
            (Self::Drawn(play, spawns), _) => {
                play.states().map(|it| it.0).filter(|&it| !spawns.covers(it)).collect()
            }
            (Self::Predicted(play), _) => {
                play.states().map(|it| it.0).filter(|&it| play.predicted(it).is_some()).collect()
            }
            (Self::Written(client), _) => {
                client.actors().filter(|&it| client.is_writer(it)).collect()
            }
            (Self::Write(write), _) => vec![write.actor()],
            (Self::Rewound(past), _) => past.actors().collect(),
            (Self::Step(step), _) => step.states().map(|(actor, _)| actor).collect(),
        };
        let is_wanted = |&it: &ActorId| class.is_none() || self.class_of(schema, it) == class;
        Ok(all.into_iter().filter(is_wanted).collect())
    }

    #[cold]
    pub fn lacks(&self, actor: bw_actor) -> Error {
        let place = match self {
            Self::Drawn(..) => "is not drawn",
            Self::Predicted(_) => "is not predicted",
            Self::Rewound(_) => "is not in the rewound view",
            Self::Step(_) => "is not in this step, which has only predicted actors",
            _ => return no_actor(actor),
        };
        BW_ERROR_NO_ACTOR.because(format_args!("actor {actor} {place}"))
    }

    fn class_of(&self, schema: &Schema, actor: ActorId) -> Option<usize> {
        match self {
            Self::Server(world) => Some(world.locate(actor)?.1),
            Self::Write(write) => Some(write.world().locate(actor)?.1),
            Self::Client(client) | Self::Written(client) => Some(client.locate(actor)?.1),
            _ => schema.class_named(&self.state(actor)?.class().name),
        }
    }

    /// An actor in a view that keeps its own copies.
    fn state(&self, actor: ActorId) -> Option<Cow<'_, State>> {
        match self {
            Self::Drawn(play, _) => play.state(actor).map(Cow::Borrowed),
            Self::Predicted(play) => play.predicted(actor).map(Cow::Borrowed),
            Self::Rewound(past) => past.state(actor).map(Cow::Owned),
            Self::Step(step) => step.state(actor).map(Cow::Borrowed),
            _ => None,
        }
    }
}

/// Checks that a write is of this actor, and that has this property.
pub fn check_written(
    write: &Write<'_>,
    actor: bw_actor,
    property: &Member<'_, Property>,
) -> Result {
    if actor != write.actor().guid() {
        return Err(BW_ERROR_INVALID.because(format_args!("this write is not of actor {actor}")));
    }
    property.on(actor, write.world().locate(write.actor())).map(drop)
}
