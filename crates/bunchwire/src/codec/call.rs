//! Remote procedure calls, as both ends encode and receive them.

use std::any::TypeId;
use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use super::{ActorMessage, write};
use crate::limits;
use crate::schema::{
    ActorId, Epoch, Key, Rpc, RpcInfo, Schema, Target, ToValue, UnknownKey, Value, ValueError,
    WriteMessage, watch_clamps,
};
use crate::wire::{BitReader, BitWriter, BunchHeader, Malformed};

/// Why a call was not sent.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CallError {
    /// The actor is destroyed, or this client has no copy of it.
    #[error("there is no actor {0}")]
    NoSuchActor(ActorId),
    /// The class has no RPC of that name or index.
    #[error(transparent)]
    NoSuchRpc(#[from] UnknownKey),
    /// The class does not list the RPC of this Rust type.
    #[error("{0} is not among the RPCs of that actor's class")]
    NotListed(&'static str),
    /// The arguments do not fit the RPC.
    #[error(transparent)]
    Arguments(#[from] ValueError),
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
    /// The server's build lacks the RPC of this name, or a variant that its arguments have.
    #[error("the server's build lacks {0}, or a variant in its arguments")]
    ServerLacks(String),
    /// The server is handing its match over, and takes no more reliable calls. Call again after `Joined`.
    #[error("the server is handing over; call again once the client has joined the next")]
    HandingOver,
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
    actor: ActorId,
    /// The actor whose channel carried it.
    root: ActorId,
    schema: Schema,
    class: usize,
    index: usize,
    /// Its references are bare NetGUIDs.
    args: Vec<u64>,
    /// Unless it is known to name no actor. A pawn's inputs seldom do, and searching them is costly.
    may_name_actors: bool,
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

    /// The index of the actor's class in the schema.
    pub fn class_index(&self) -> usize {
        self.class
    }

    /// The index of the RPC in that class.
    pub fn rpc_index(&self) -> usize {
        self.index
    }

    /// The arguments, if this is a call of `R`.
    pub fn get<R: Rpc>(&self) -> Option<R> {
        let info = self.rpc();
        (info.type_id == Some(TypeId::of::<R>())).then(|| R::read_args(&info.args, &self.words()))
    }

    /// The arguments of any RPC, each of which is one [part](Value::parts) of this.
    pub fn value(&self) -> Value<'_> {
        Value::copied(&self.rpc().args, &self.words())
    }

    /// The arguments as JSON.
    pub fn args(&self) -> Vec<serde_json::Value> {
        self.value().parts().map(|arg| arg.to_json()).collect()
    }

    /// The arguments of a [built-in](RpcInfo::is_built_in) call.
    pub(crate) fn write_message(&self) -> WriteMessage {
        WriteMessage::read(&self.schema.classes()[self.class], &self.words())
    }

    /// The words of the arguments, as a game's values have them.
    pub(crate) fn words(&self) -> Cow<'_, [u64]> {
        let (kind, mut words) = (&self.rpc().args, Cow::from(&self.args));
        if self.may_name_actors && kind.has_references() {
            let mut stamp = |guid: &mut u64| *guid = self.actor.epoch().word(*guid);
            kind.visit_references(words.to_mut(), &mut stamp);
        }
        words
    }

    /// Decodes the RPC and arguments of a call on `actor`, of `class`, from the channel of `root`.
    pub(crate) fn read(
        schema: &Schema,
        root: ActorId,
        actor: ActorId,
        class: usize,
        mut bits: BitReader<'_>,
    ) -> Result<Self, Malformed> {
        let index = bits.read_gamma()? as usize;
        let info = schema.classes()[class].rpcs.get(index).ok_or(Malformed("unknown RPC"))?;
        // Room for most calls' words at once.
        let mut args = Vec::with_capacity((bits.len() / 4).min(64));
        info.args.decode(&mut bits, &mut args)?;
        bits.finish()?;
        Ok(Self { actor, root, schema: schema.clone(), class, index, args, may_name_actors: true })
    }

    /// The same call as one of another schema's RPC, unless that lacks a variant of it.
    pub(crate) fn convert(&self, schema: &Schema, class: usize, index: usize) -> Option<Self> {
        let (kind, mut args) = (&schema.classes()[class].rpcs[index].args, Vec::new());
        let is_known = self.rpc().args.convert(kind, &self.args, &mut args);
        is_known.then(|| Self { schema: schema.clone(), class, index, args, ..*self })
    }

    /// Its references are bare NetGUIDs.
    pub(crate) fn into_args(self) -> Vec<u64> {
        self.args
    }

    pub(crate) fn root(&self) -> ActorId {
        self.root
    }

    pub(crate) fn is_valid(&self) -> bool {
        self.rpc().validate.is_none_or(|is_valid| is_valid(&self.value()))
    }

    /// What it counts against a connection's cap while it waits.
    pub(crate) fn cost(&self) -> usize {
        self.args.len() * 8 + 64
    }

    /// Clears the references among the arguments that `is_present` does not know.
    pub(crate) fn resolve(&mut self, is_present: impl Fn(ActorId) -> bool) {
        if !std::mem::take(&mut self.may_name_actors) {
            return;
        }
        let kind = &self.schema.classes()[self.class].rpcs[self.index].args;
        kind.visit_references(&mut self.args, &mut |guid| {
            *guid = ActorId::from_guid(*guid).filter(|&id| is_present(id)).map_or(0, ActorId::guid);
            self.may_name_actors |= *guid != 0;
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
    args: Vec<u64>,
    /// An argument did not fit its range.
    pub is_clamped: bool,
}

/// A call that is encoded. Its clones share that.
#[derive(Clone)]
pub(crate) struct OutgoingCall {
    /// The actor or sub-object that it is made on.
    pub target: ActorId,
    pub reliable: bool,
    pub message: Arc<BitWriter>,
}

impl OutgoingCall {
    /// As a client would get it. Its actor is of this `class`.
    pub fn decode(&self, schema: &Schema, class: usize) -> Call {
        let mut bits = self.message.reader();
        let call = ActorMessage::read(&BunchHeader::default(), 0, &mut bits)
            .and_then(|_| Call::read(schema, self.target, self.target, class, bits));
        call.expect("what we encode decodes")
    }
}

impl<'a> Request<'a> {
    pub fn typed<R: Rpc>(rpcs: &'a [RpcInfo], rpc: &R) -> Result<Self, CallError> {
        let index = rpcs.iter().position(|info| info.type_id == Some(TypeId::of::<R>()));
        let index = index.ok_or(CallError::NotListed(std::any::type_name::<R>()))?;
        Self::new(rpcs, index.into(), |info, words| {
            rpc.write_args(&info.args, words);
            Ok(())
        })
    }

    /// The [built-in](RpcInfo::is_built_in) call that goes to `target`.
    pub fn built_in(
        rpcs: &'a [RpcInfo],
        target: Target,
        message: &WriteMessage,
    ) -> Result<Self, CallError> {
        let index = rpcs.iter().position(|it| it.is_built_in() && it.target == target);
        Self::of_words(rpcs, index.unwrap_or(rpcs.len()), message.words())
    }

    /// The arguments must suit the RPC.
    pub fn of_words(rpcs: &'a [RpcInfo], index: usize, args: Vec<u64>) -> Result<Self, CallError> {
        Self::new(rpcs, index.into(), |_, words| {
            *words = args;
            Ok(())
        })
    }

    pub fn of_value(
        rpcs: &'a [RpcInfo],
        rpc: Key<'_>,
        args: &impl ToValue,
    ) -> Result<Self, CallError> {
        Self::new(rpcs, rpc, |info, words| {
            info.args.push_value(args, words).map_err(|error| error.in_field(&info.name))
        })
    }

    pub fn of_json(
        rpcs: &'a [RpcInfo],
        name: &str,
        args: &[serde_json::Value],
    ) -> Result<Self, CallError> {
        Self::new(rpcs, name.into(), |info, words| info.args_from_json(args).map(|it| *words = it))
    }

    fn new(
        rpcs: &'a [RpcInfo],
        rpc: Key<'_>,
        write: impl FnOnce(&RpcInfo, &mut Vec<u64>) -> Result<(), ValueError>,
    ) -> Result<Self, CallError> {
        let (index, mut args) = (rpc.find("RPC", rpcs, |info| &info.name)?, Vec::new());
        let (written, is_clamped) = watch_clamps(|| write(&rpcs[index], &mut args));
        written?;
        Ok(Self { index, info: &rpcs[index], args, is_clamped })
    }

    /// The same call as one of another schema's `rpcs`, unless that lacks a variant of it.
    pub fn convert<'b>(&self, rpcs: &'b [RpcInfo], index: usize) -> Option<Request<'b>> {
        let (info, mut args) = (&rpcs[index], Vec::new());
        let (is_known, is_clamped) =
            watch_clamps(|| self.info.args.convert(&info.args, &self.args, &mut args));
        is_known.then_some(Request { index, info, args, is_clamped: is_clamped || self.is_clamped })
    }

    /// Encodes the message, if the call may go from this end.
    pub fn encode(
        &mut self,
        epoch: Epoch,
        from_client: bool,
        sub_object: Option<ActorId>,
    ) -> Result<BitWriter, CallError> {
        if from_client != (self.info.target == Target::Server) {
            let caller = if from_client { "the server" } else { "the owning client" };
            return Err(CallError::WrongDirection { name: self.info.name.clone(), caller });
        }
        epoch.strip(&self.info.args, &mut self.args);
        let bits = self.info.args.check(&self.args)?;
        if bits > limits::MESSAGE_BYTES * 8 {
            return Err(CallError::TooLarge(bits.div_ceil(8)));
        }
        let mut out = BitWriter::new();
        write::call(sub_object, &mut out);
        out.write_gamma(self.index as u32);
        self.info.args.encode(&mut self.args.as_slice(), &mut out);
        Ok(out)
    }
}
