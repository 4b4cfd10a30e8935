//! The player at a listen server.

use std::cell::RefCell;
use std::net::SocketAddr;
use std::time::Duration;

use bunchwire::host::{KeyStore, system_seed};
use bunchwire::{ActorId, Client, ClientEvent, LocalClient, Server, Setup, ToValue, Url};

use crate::error::Result;

/// It plays on the server's own nodes. Its client has no nodes, and is there for the login and the RPCs, so that
/// those work as for any other player.
pub struct HostPlayer(RefCell<LocalClient>);

impl HostPlayer {
    pub fn join(setup: &Setup, keys: &KeyStore, name: &str) -> Result<Self> {
        let mut client =
            LocalClient::new(Client::new(setup, keys.player_secret(name)?, system_seed())?);
        client.open(&Url::default().with_option("PlayerName", name)?)?;
        Ok(Self(client.into()))
    }

    /// Both ends of its connection have the same address, which no other has.
    pub fn is_at(&self, addr: SocketAddr) -> bool {
        self.0.borrow().connection().is_some_and(|it| it.addr == addr)
    }

    pub fn receive(&self, server: &mut Server, now: Duration) -> Vec<ClientEvent> {
        let mut client = self.0.borrow_mut();
        client.begin_frame(server, now);
        std::iter::from_fn(|| client.poll_event()).collect()
    }

    pub fn call(&self, actor: ActorId, rpc: usize, arguments: impl ToValue) -> Result {
        Ok(self.0.borrow_mut().call_with(actor, rpc, arguments)?)
    }

    pub fn send(&self, server: &mut Server, now: Duration) {
        self.0.borrow_mut().end_frame(server, now);
    }
}
