//! What the functions that read and write actors work on: an endpoint, or what a callback is about.

use bunchwire::play::Step;
use bunchwire::schema::Property;
use bunchwire::{ActorId, Call, Schema, ToValue, Write};

use crate::bw_actor;
use crate::bw_status::*;
use crate::endpoint::{End, Endpoint};
use crate::error::{Error, Result};
use crate::ids::{ActorHints, Member, actor_id};
use crate::play::Play;
use crate::view::*;

pub struct Access<'a, 'b> {
    pub schema: &'a Schema,
    /// A value on its way out.
    pub bytes: &'a mut Vec<u8>,
    pub subject: Subject<'a, 'b>,
}

pub enum Subject<'a, 'b> {
    Endpoint { end: End<'a>, play: &'a Play, call: Option<&'a Call>, hints: &'a mut ActorHints },
    Step { step: &'a mut Step<'b>, action: &'a mut Option<Vec<u8>> },
    Write(&'a mut Write<'b>),
}

impl Endpoint {
    pub fn access(&mut self) -> Access<'_, 'static> {
        let Self { side, schema, bytes, play, call, hints, .. } = self;
        let subject = Subject::Endpoint { end: side.end(), play, call: call.as_ref(), hints };
        Access { schema, bytes, subject }
    }
}

impl Subject<'_, '_> {
    pub fn view(&self, view: bw_view) -> Result<View<'_>> {
        Ok(match (self, view) {
            (Self::Endpoint { end: End::Server(server), .. }, BW_VIEW_CURRENT) => {
                View::Server(server)
            }
            (Self::Endpoint { end: End::Client(client), .. }, BW_VIEW_CURRENT) => {
                View::Client(client)
            }
            (Self::Endpoint { end: End::Client(client), .. }, BW_VIEW_WRITTEN) => {
                View::Written(client)
            }
            (Self::Endpoint { .. }, BW_VIEW_WRITTEN) => {
                return Err(
                    BW_ERROR_UNSUPPORTED.because("a server has that view only in bw_apply_writes")
                );
            }
            (Self::Write(write), BW_VIEW_CURRENT) => View::Server(write.world()),
            (Self::Write(write), BW_VIEW_WRITTEN) => View::Write(write),
            (Self::Endpoint { play, .. }, _) => play.view(view)?,
            (Self::Step { step, .. }, BW_VIEW_CURRENT) => View::Step(step),
            _ => return Err(BW_ERROR_IN_CALLBACK.because("this callback does not have that view")),
        })
    }

    pub fn attach(&mut self, actor: ActorId, to: Option<ActorId>) -> Result {
        match self {
            Self::Endpoint { end: End::Server(server), .. } => server.attach(actor, to)?,
            Self::Endpoint { end: End::Client(client), .. } => client.write_carrier(actor, to)?,
            Self::Write(write) if (write.actor(), write.carrier()) == (actor, to) => {
                write.allow_boarding()
            }
            _ => return Err(BW_ERROR_IN_CALLBACK.because("only a write's own carrier can be set")),
        }
        Ok(())
    }

    pub fn set(
        &mut self,
        actor: bw_actor,
        property: &Member<'_, Property>,
        value: impl ToValue,
    ) -> Result {
        let (id, index) = (actor_id(actor)?, property.index);
        let outcome = match self {
            Self::Endpoint { end: End::Server(server), .. } => {
                let id = property.on(actor, server.locate(id))?;
                server.set_value(id, index, value)
            }
            Self::Endpoint { end: End::Client(client), .. }
                if property.description.owner_writes =>
            {
                let id = property.on(actor, client.locate(id))?;
                client.write_value(id, index, value)
            }
            Self::Endpoint { end: End::Client(_), .. } => {
                let problem = "only a server can set a property that is not owner-written";
                return Err(BW_ERROR_UNSUPPORTED.because(problem).at(property));
            }
            Self::Write(write) => {
                check_written(write, actor, property)?;
                write.correct_value(index, value)
            }
            Self::Step { step, .. } => {
                let Some(state) = step.state_mut(id) else {
                    return Err(View::Step(step).lacks(actor));
                };
                property.check_class(actor, state.class())?;
                state.set_value(index, value)
            }
        };
        outcome.map_err(|error| Error::from(error).at(property))
    }
}
