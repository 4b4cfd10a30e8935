//! Remote procedure calls, as both ends encode and receive them.

use std::any::TypeId;
use std::borrow::Cow;
use std::fmt;

use super::entry::push_optional_guid;
use super::message::Tag;
use crate::limits;
use crate::schema::{ActorId, Epoch, Rpc, RpcInfo, Schema, Target, watch_clamps};
use crate::wire::{BitReader, BitWriter, Malformed, Packer, Result};

/// Why a call was not sent.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CallError {
    /// The actor is destroyed, or this client has no copy of it.
    #[error("there is no actor {0}")]
    NoSuchActor(ActorId),
    /// The class has no such RPC, or the arguments do not fit it.
    #[error("{0}")]
    Invalid(String),
    /// The RPC goes the other way.
    #[error("{name} is called by {caller}")]
    WrongDirection {
        /// The RPC's name.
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
///
/// ```
/// # use bunchwire::*;
/// #[derive(Actor)]
/// #[net(rpcs(Say))]
/// struct Radio {}
///
/// #[derive(Rpc)]
/// #[net(multicast, reliable)]
/// struct Say(String);
///
/// # let schema = Schema::builder().actor::<Radio>().build()?;
/// # let mut bed = testkit::Testbed::new(Setup::new(schema), 0)?;
/// # let ann = bed.join("Ann");
/// let radio = bed.server.spawn(Radio {})?;
/// bed.server.call(radio, Say("hello".into()))?;
/// bed.settle();
///
/// let Some(ClientEvent::Rpc(call)) = bed.events(ann).pop() else { panic!() };
/// assert_eq!((call.actor(), call.get::<Say>().unwrap().0.as_str()), (radio.id(), "hello"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Call {
    pub(super) actor: ActorId,
    /// The actor whose channel carried it.
    pub(super) root: ActorId,
    schema: Schema,
    pub(super) class: usize,
    pub(super) index: usize,
    pub(super) args: Vec<u64>,
}

impl Call {
    /// The actor or sub-object that it was made on.
    pub fn actor(&self) -> ActorId {
        self.actor
    }

    /// The RPC's description.
    pub fn rpc(&self) -> &RpcInfo {
        &self.schema.classes()[self.class].rpcs[self.index]
    }

    /// The arguments, if this is a call of `R`.
    pub fn get<R: Rpc>(&self) -> Option<R> {
        let info = self.rpc();
        (info.type_id == Some(TypeId::of::<R>())).then(|| {
            let mut args = Cow::from(&self.args);
            if info.args.has_references() {
                let mut stamp = |guid: &mut u64| *guid = self.actor.epoch().word(*guid);
                info.args.visit_references(args.to_mut(), &mut stamp);
            }
            R::read_args(&info.args, &args)
        })
    }

    /// The arguments as JSON.
    pub fn args(&self) -> Vec<serde_json::Value> {
        self.rpc().args_to_json(&self.args)
    }

    /// Decodes the RPC and arguments of a call on `actor`, of `class`, from the channel of `root`.
    pub(super) fn read(
        schema: &Schema,
        root: ActorId,
        actor: ActorId,
        class: usize,
        mut bits: BitReader<'_>,
    ) -> Result<Self> {
        let index = bits.read_gamma()? as usize;
        let description =
            schema.classes()[class].rpcs.get(index).ok_or(Malformed("unknown RPC"))?;
        let mut args = Vec::new();
        description.args.decode(&mut bits, &mut args)?;
        bits.finish()?;
        Ok(Self { actor, root, schema: schema.clone(), class, index, args })
    }

    /// Clears the references among the arguments that `is_present` does not know.
    pub(super) fn resolve(&mut self, is_present: impl Fn(u64) -> bool) {
        let kind = &self.schema.classes()[self.class].rpcs[self.index].args;
        kind.visit_references(&mut self.args, &mut |guid| {
            *guid = if is_present(*guid) { *guid } else { 0 }
        });
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{} on {}", self.rpc().name, serde_json::Value::from(self.args()), self.actor)
    }
}

/// A call that is about to be made: an RPC of the actor's class, and its arguments as words.
pub(crate) struct Request<'a> {
    pub index: usize,
    pub info: &'a RpcInfo,
    pub args: Vec<u64>,
    /// An argument did not fit its range.
    pub is_clamped: bool,
}

impl<'a> Request<'a> {
    pub fn typed<R: Rpc>(
        rpcs: &'a [RpcInfo],
        index: usize,
        rpc: &R,
    ) -> std::result::Result<Self, CallError> {
        let info = rpcs.get(index).filter(|info| info.type_id == Some(TypeId::of::<R>()));
        let info =
            info.ok_or_else(|| CallError::Invalid("the handle is of another class".into()))?;
        let mut args = Vec::new();
        let ((), is_clamped) = watch_clamps(|| rpc.write_args(&info.args, &mut args));
        Ok(Self { index, info, args, is_clamped })
    }

    pub fn named(
        rpcs: &'a [RpcInfo],
        name: &str,
        args: &[serde_json::Value],
    ) -> std::result::Result<Self, CallError> {
        let names = || rpcs.iter().map(|info| info.name.as_str());
        let index = names()
            .position(|known| known == name)
            .or_else(|| names().position(|known| known.eq_ignore_ascii_case(name)));
        let index = index
            .ok_or_else(|| CallError::Invalid(crate::wording::unknown("RPC", name, names())))?;
        let args = rpcs[index]
            .args_from_json(args)
            .map_err(|error| CallError::Invalid(error.to_string()))?;
        Ok(Self { index, info: &rpcs[index], args, is_clamped: false })
    }

    /// Encodes the message, if the call may go from this end.
    pub(super) fn encode(
        &mut self,
        epoch: Epoch,
        from_client: bool,
        sub_object: Option<ActorId>,
    ) -> std::result::Result<BitWriter, CallError> {
        if from_client != (self.info.target == Target::Server) {
            let caller = if from_client { "the server" } else { "the owning client" };
            return Err(CallError::WrongDirection { name: self.info.name.clone(), caller });
        }
        epoch.strip(&self.info.args, &mut self.args);
        let bits = self
            .info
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
        self.info.args.encode(&mut self.args.as_slice(), &mut out);
        Ok(out)
    }
}
