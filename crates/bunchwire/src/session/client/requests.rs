//! What a game sends through its client: calls, commands, child players and its own channels.

use serde_json::Value as Json;

use super::destination::Child;
use super::{Client, ClientError};
use crate::codec::{CallError, Request};
use crate::limits;
use crate::schema::{ActorId, Handle, Has, Key, PlayerController, Rpc, ToValue};
use crate::session::control::{self, Notice, RefusedInputs};
use crate::session::{ChannelError, ChannelId, Url};

impl Client {
    /// Calls a server RPC on an actor that this client owns.
    ///
    /// The call does not run if the actor's channel closes or its owner changes while the call is on its way. For
    /// reliable calls, the client then gets [`CallsLost`](crate::ClientEvent::CallsLost). A call that fails its
    /// `validate` ends the connection with `Protocol`.
    ///
    /// A reference among the arguments reads as `None` on the server unless this client has its target, or had it
    /// within [`RECENT_ACTORS`](crate::limits::RECENT_ACTORS).
    pub fn call<T: Has<R>, R: Rpc>(&mut self, actor: Handle<T>, rpc: R) -> Result<(), CallError> {
        self.call_any(actor, rpc)
    }

    /// The same on an actor whose class is known only at run time.
    pub fn call_any(&mut self, actor: impl Into<ActorId>, rpc: impl Rpc) -> Result<(), CallError> {
        self.replica
            .send_call(actor.into(), self.link.channels(), |rpcs| Request::typed(rpcs, &rpc))
    }

    /// The same with no Rust type for the RPC either. `args` is a tuple or a list, with a part for each.
    pub fn call_with<'k>(
        &mut self,
        actor: impl Into<ActorId>,
        rpc: impl Into<Key<'k>>,
        args: impl ToValue,
    ) -> Result<(), CallError> {
        let channels = self.link.channels();
        self.replica
            .send_call(actor.into(), channels, |rpcs| Request::of_value(rpcs, rpc.into(), &args))
    }

    /// The same by name, with arguments as JSON.
    pub fn call_named(
        &mut self,
        actor: impl Into<ActorId>,
        name: &str,
        args: &[Json],
    ) -> Result<(), CallError> {
        self.replica.send_call(actor.into(), self.link.channels(), |rpcs| {
            Request::of_json(rpcs, name, args)
        })
    }

    /// The same with arguments as words, which must suit the RPC.
    pub(crate) fn call_words(
        &mut self,
        actor: ActorId,
        rpc: usize,
        args: Vec<u64>,
    ) -> Result<(), CallError> {
        self.replica
            .send_call(actor, self.link.channels(), |rpcs| Request::of_words(rpcs, rpc, args))
    }

    /// Takes the server's refusals of inputs for the pawns whose NetGUIDs are wanted.
    pub(crate) fn take_refused_inputs(
        &mut self,
        is_wanted: impl Fn(u64) -> bool,
    ) -> Vec<RefusedInputs> {
        let all = self.link.session_mut().map(|session| &mut session.refused_inputs);
        all.into_iter().flat_map(|all| all.extract_if(.., |it| is_wanted(it.pawn))).collect()
    }

    /// Asks the server to run a console command. It does so only with `bAllowServerCmd`.
    pub fn server_cmd(&mut self, line: &str) -> Result<(), ClientError> {
        let notice = Notice::Command(line.into());
        if notice.to_text().len() > limits::STRING_UNITS {
            return Err(ClientError::TooLong);
        }
        self.send_control(notice)
    }

    /// Asks for a child player on this connection, with the name and options in `url`.
    ///
    /// It goes through the same ticket check, login hook and seat count. Its default unique id is `key:`, the
    /// client's public key, `/` and its name. A kick or refusal ends only that player, with
    /// [`ChildLeft`](crate::ClientEvent::ChildLeft).
    pub fn add_child(&mut self, url: &Url) -> Result<(), ClientError> {
        let request = self.link.joined().ok_or(ClientError::NotJoined)?.ask_for_child(url);
        #[cfg(feature = "tracing")]
        self.log.on_child(url);
        if let (Some(destination), None) = (&mut self.destination, &self.travel) {
            destination.children.push(Child { url: url.clone(), request });
        }
        Ok(())
    }

    /// Has a child player leave.
    pub fn remove_child(
        &mut self,
        controller: Handle<PlayerController>,
    ) -> Result<(), ClientError> {
        if !self.players().iter().skip(1).any(|player| player.controller == controller) {
            return Err(ClientError::NotAChild);
        }
        self.send_control(Notice::Leave { controller: controller.id().guid() })
    }

    pub(super) fn send_control(&mut self, notice: Notice) -> Result<(), ClientError> {
        control::send(&mut self.link.joined().ok_or(ClientError::NotJoined)?.connection, notice);
        Ok(())
    }

    /// Opens a channel of one of the game's kinds, or finds the one of a kind with a fixed index.
    pub fn open_channel(&mut self, kind: &str) -> Result<ChannelId, ChannelError> {
        let session = self.link.joined().ok_or(ChannelError::NotConnected)?;
        session.own_channels.open(&mut session.connection.channels, kind)
    }

    /// Sends a message on such a channel.
    pub fn send_on(
        &mut self,
        channel: ChannelId,
        bytes: &[u8],
        reliable: bool,
    ) -> Result<(), ChannelError> {
        let session = self.link.session_mut().filter(|it| !reliable || it.handover.is_none());
        let session = session.ok_or(ChannelError::Closed)?;
        session.own_channels.send(&mut session.connection.channels, channel, bytes, reliable)
    }

    /// Closes such a channel, after what was sent on it.
    pub fn close_channel(&mut self, channel: ChannelId) -> Result<(), ChannelError> {
        let session = self.link.session_mut().ok_or(ChannelError::Closed)?;
        session.own_channels.close(&mut session.connection.channels, channel)
    }
}
