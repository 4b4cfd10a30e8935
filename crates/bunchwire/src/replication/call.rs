//! Remote procedure calls, as both ends encode and receive them.

use std::any::TypeId;
use std::fmt;

use super::entry::push_optional_guid;
use super::message::Tag;
use crate::limits;
use crate::schema::{ActorId, Function, Rpc, Schema, Target};
use crate::wire::{BitReader, BitWriter, Malformed, Packer, Result};

/// Why a call was not sent.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CallError {
    /// The actor is destroyed, or this client has no copy of it.
    #[error("there is no actor {0}")]
    NoSuchActor(ActorId),
    /// The class has no such function, or the arguments do not fit it.
    #[error("{0}")]
    Invalid(String),
    /// The function goes the other way.
    #[error("{name} is called by {caller}")]
    WrongDirection {
        /// The function's name.
        name: String,
        /// Who may call it.
        caller: &'static str,
    },
    /// A client calls only on actors that it owns.
    #[error("this client does not own actor {0}")]
    NotOwner(ActorId),
    /// The actor is torn off, or its channel is closed.
    #[error("actor {0} has no channel")]
    NoChannel(ActorId),
    /// The actor has no owner, or its owner is away or may not see it.
    #[error("actor {0} has no connected owner who sees it")]
    NoOwner(ActorId),
    /// The arguments are over [`limits::MESSAGE_BYTES`].
    #[error("the message takes {0} bytes, and the limit is {limit}", limit = limits::MESSAGE_BYTES)]
    TooLarge(usize),
    /// Sending would pass `MaxBufferedBytes`. It may work once the peer has caught up.
    #[error("too much is waiting to be sent")]
    Full,
}

/// A call that has arrived.
#[derive(Clone)]
pub struct Call {
    pub(super) actor: ActorId,
    schema: Schema,
    pub(super) class: usize,
    pub(super) function: usize,
    pub(super) args: Vec<u64>,
}

impl Call {
    /// The actor or sub-object that it was made on.
    pub fn actor(&self) -> ActorId {
        self.actor
    }

    /// The function's description.
    pub fn function(&self) -> &Function {
        &self.schema.classes()[self.class].functions[self.function]
    }

    /// The arguments, if this is a call of `R`.
    pub fn get<R: Rpc>(&self) -> Option<R> {
        let function = self.function();
        (function.type_id == Some(TypeId::of::<R>()))
            .then(|| R::read_args(&function.args, &self.args))
    }

    /// The arguments as JSON.
    pub fn args(&self) -> Vec<serde_json::Value> {
        self.function().args_to_json(&self.args)
    }

    /// Decodes the function and arguments of a call on an actor of `class`.
    pub(super) fn read(
        schema: &Schema,
        actor: ActorId,
        class: usize,
        mut bits: BitReader<'_>,
    ) -> Result<Self> {
        let function = bits.read_gamma()? as usize;
        let description =
            schema.classes()[class].functions.get(function).ok_or(Malformed("unknown function"))?;
        let mut args = Vec::new();
        description.args.decode(&mut bits, &mut args)?;
        bits.finish()?;
        Ok(Self { actor, schema: schema.clone(), class, function, args })
    }

    /// Clears the references among the arguments that `is_present` does not know.
    pub(super) fn resolve(&mut self, is_present: impl Fn(u64) -> bool) {
        let kind = &self.schema.classes()[self.class].functions[self.function].args;
        kind.visit_references(&mut self.args, &mut |guid| {
            *guid = if is_present(*guid) { *guid } else { 0 }
        });
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}{} on {}",
            self.function().name,
            serde_json::Value::from(self.args()),
            self.actor
        )
    }
}

/// A call that is about to be made: a function of the actor's class, and its arguments as words.
pub(crate) struct Request<'a> {
    pub index: usize,
    pub function: &'a Function,
    pub args: Vec<u64>,
}

impl<'a> Request<'a> {
    pub fn typed<R: Rpc>(
        functions: &'a [Function],
        index: usize,
        rpc: &R,
    ) -> std::result::Result<Self, CallError> {
        let function =
            functions.get(index).filter(|function| function.type_id == Some(TypeId::of::<R>()));
        let function =
            function.ok_or_else(|| CallError::Invalid("the handle is of another class".into()))?;
        let mut args = Vec::new();
        rpc.write_args(&function.args, &mut args);
        Ok(Self { index, function, args })
    }

    pub fn named(
        functions: &'a [Function],
        name: &str,
        args: &[serde_json::Value],
    ) -> std::result::Result<Self, CallError> {
        let names = || functions.iter().map(|function| function.name.as_str());
        let index = names()
            .position(|known| known == name)
            .or_else(|| names().position(|known| known.eq_ignore_ascii_case(name)));
        let index = index
            .ok_or_else(|| CallError::Invalid(crate::wording::unknown("RPC", name, names())))?;
        let args = functions[index]
            .args_from_json(args)
            .map_err(|error| CallError::Invalid(error.to_string()))?;
        Ok(Self { index, function: &functions[index], args })
    }

    /// Encodes the message, if the call may go from this end.
    pub(super) fn encode(
        &self,
        from_client: bool,
        sub_object: Option<ActorId>,
    ) -> std::result::Result<BitWriter, CallError> {
        if from_client != (self.function.target == Target::Server) {
            let caller = if from_client { "the server" } else { "the owning client" };
            return Err(CallError::WrongDirection { name: self.function.name.clone(), caller });
        }
        let bits = self
            .function
            .args
            .check(&self.args)
            .map_err(|error| CallError::Invalid(error.to_string()))?;
        if bits > limits::MESSAGE_BYTES * 8 {
            return Err(CallError::TooLarge(bits.div_ceil(8)));
        }
        let mut out = BitWriter::new();
        Tag::Call.begin(&mut out);
        push_optional_guid(sub_object, &mut Packer::new(&mut out));
        out.write_gamma(self.index as u32);
        self.function.args.encode(&mut self.args.as_slice(), &mut out);
        Ok(out)
    }
}
