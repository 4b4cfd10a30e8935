//! A server and one client that has joined it, with a link between them that can be changed.

use std::net::Ipv4Addr;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bunchwire::host::{ClientHost, ServerHost};
use bunchwire::testkit::{Conditions, Peer, Testbed};
use bunchwire::{Client, ClientState, Server, Setup};

use super::TICK;
use super::relay::Relay;

const JOINING: Duration = Duration::from_secs(30);

pub(super) trait Venue {
    fn server(&mut self) -> &mut Server;
    fn client(&self) -> &Client;
    fn set_link(&mut self, link: Conditions);
    /// Runs a frame of the server, and then one of the client.
    fn step(&mut self) -> Result<()>;
}

/// The test kit's network and virtual clock.
pub(super) struct Simulated {
    bed: Testbed,
    peer: Peer,
}

impl Simulated {
    pub fn new(setup: Setup) -> Result<Self> {
        let mut bed = Testbed::new(setup, 0)?;
        bed.keeps_events = false;
        Ok(Self { peer: bed.join("Ann"), bed })
    }
}

impl Venue for Simulated {
    fn server(&mut self) -> &mut Server {
        &mut self.bed.server
    }

    fn client(&self) -> &Client {
        &self.bed[self.peer]
    }

    fn set_link(&mut self, link: Conditions) {
        self.bed.network.set_all(link);
    }

    fn step(&mut self) -> Result<()> {
        self.bed.step();
        Ok(())
    }
}

/// Real hosts, sockets and time.
pub(super) struct Loopback {
    server: ServerHost,
    client: ClientHost,
    relay: Relay,
    origin: Instant,
    next_frame: Instant,
}

impl Loopback {
    pub fn new(setup: &Setup) -> Result<Self> {
        let server = ServerHost::bind(setup, (Ipv4Addr::LOCALHOST, 0).into(), None)?;
        let (relay, mut client) = (Relay::new(server.local_addr())?, ClientHost::new(setup, None)?);
        client.open(&relay.addr()?.to_string().parse()?)?;
        let origin = Instant::now();
        let mut this = Self { server, client, relay, origin, next_frame: origin };
        while this.client.state() != ClientState::Joined {
            ensure!(origin.elapsed() < JOINING, "the client could not join through the relay");
            this.step()?;
        }
        Ok(this)
    }
}

impl Venue for Loopback {
    fn server(&mut self) -> &mut Server {
        &mut self.server
    }

    fn client(&self) -> &Client {
        &self.client
    }

    fn set_link(&mut self, link: Conditions) {
        self.relay.set_link(link);
    }

    fn step(&mut self) -> Result<()> {
        self.next_frame = (self.next_frame + TICK).max(Instant::now());
        self.relay.run_until(self.next_frame)?;
        self.server.begin_frame(self.origin.elapsed());
        while self.server.poll_event().is_some() {}
        self.server.end_frame(self.origin.elapsed());
        self.client.begin_frame(self.origin.elapsed());
        while self.client.poll_event().is_some() {}
        self.client.end_frame(self.origin.elapsed());
        Ok(())
    }
}
