//! The player at a listen server.

use std::cell::RefCell;
use std::net::SocketAddr;
use std::time::Duration;

use bunchwire::host::{KeyStore, system_seed};
use bunchwire::replay::Clip;
use bunchwire::{Client, ClientEvent, EndReason, LocalClient, Server, Setup, Url};

use crate::error::{Result, error};

/// It plays on the server's own nodes. Its client has none, and is there so that it joins and resumes as others do.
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

    /// Gives the killcams that have come.
    pub fn receive(&self, server: &mut Server, now: Duration) -> Vec<Clip> {
        let (mut client, mut killcams) = (self.0.borrow_mut(), Vec::new());
        client.begin_frame(server, now);
        while let Some(event) = client.poll_event() {
            match event {
                ClientEvent::Killcam(clip) => killcams.push(clip),
                ClientEvent::Closed(ending) if ending.reason == EndReason::Refused => {
                    error!("the host's own player cannot join: {ending}").report();
                }
                _ => {}
            }
        }
        killcams
    }

    pub fn send(&self, server: &mut Server, now: Duration) {
        self.0.borrow_mut().end_frame(server, now);
    }
}
