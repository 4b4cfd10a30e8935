//! A server and its clients on one thread and a virtual clock, joined in memory or by loopback sockets.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::{Duration, Instant};

use anyhow::Result;
use bunchwire::host::system_seed;
use bunchwire::internals::{Socket, flush_in_halves};
use bunchwire::replay::Clip;
use bunchwire::{Client, ClientEvent, SecretKey, Server, Setup, Url};

use crate::checkpoint::{CheckpointReport, Keeper};
use crate::games::Game;
use crate::{Options, TICK_RATE, thread_time};

/// One end's way to the others.
enum Port {
    Memory(Vec<(SocketAddr, Vec<u8>)>),
    Udp(Box<Socket>),
}

impl Port {
    fn receive(&mut self, mut each: impl FnMut(SocketAddr, &[u8])) {
        match self {
            Self::Memory(waiting) => {
                waiting.iter().for_each(|(from, datagram)| each(*from, datagram))
            }
            Self::Udp(socket) => socket.receive(each),
        }
    }

    fn push(&mut self, from: SocketAddr, datagram: &[u8]) {
        if let Self::Memory(waiting) = self {
            waiting.push((from, datagram.to_vec()));
        }
    }

    fn clear(&mut self) {
        if let Self::Memory(waiting) = self {
            waiting.clear();
        }
    }
}

/// What one tick cost.
pub(crate) struct Tick {
    pub server: Duration,
    pub clients: Duration,
    pub updates: u64,
}

pub(crate) struct Rig {
    pub server: Server,
    pub clients: Vec<Client>,
    /// The killcams that they have got.
    pub clips: Vec<Clip>,
    setup: Setup,
    keeper: Option<Keeper>,
    server_addr: SocketAddr,
    server_port: Port,
    client_ports: Vec<Port>,
    now: Duration,
    /// Where the wall clock started, if that is what measures the server.
    origin: Option<Instant>,
}

impl Rig {
    pub fn new(setup: Setup, options: Options) -> Result<Self> {
        let mut server_addr = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
        let mut server_port = Port::Memory(Vec::new());
        if options.udp {
            let socket = Socket::bind(server_addr)?;
            (server_addr, server_port) = (socket.local_addr(), Port::Udp(socket.into()));
        }
        // Fixed seeds, so that emulated loss repeats. No datagram leaves this machine.
        let mut server = Server::new(&setup, SecretKey::from_bytes(system_seed()), [0; 32])?;
        Ok(Self {
            keeper: options.checkpoint.then(|| Keeper::new(&mut server)).transpose()?,
            server,
            clients: Vec::new(),
            clips: Vec::new(),
            setup,
            server_addr,
            server_port,
            client_ports: Vec::new(),
            now: Duration::ZERO,
            origin: options.wall_clock.then(Instant::now),
        })
    }

    /// Has a further client join, under its number as its name.
    pub fn add_client(&mut self) -> Result<&mut Client> {
        let (number, mut seed) = (self.clients.len(), [1; 32]);
        seed[..8].copy_from_slice(&(number as u64).to_le_bytes());
        let mut client = Client::new(&self.setup, SecretKey::from_bytes(system_seed()), seed)?;
        client.open_at(self.server_addr, &format!("?PlayerName={number}").parse::<Url>()?)?;
        self.clients.push(client);
        self.client_ports.push(match self.server_port {
            Port::Memory(_) => Port::Memory(Vec::new()),
            Port::Udp(_) => Port::Udp(Socket::for_peer(self.server_addr)?.into()),
        });
        Ok(&mut self.clients[number])
    }

    /// Runs a frame of the server, and then one of each client.
    pub fn step(&mut self, game: &mut impl Game) -> Tick {
        self.now += Duration::from_secs(1) / TICK_RATE;
        let clock = || self.origin.map_or_else(thread_time, |origin| origin.elapsed());
        let (now, server, start) = (self.now, &mut self.server, clock());
        self.server_port.receive(|from, datagram| server.receive(now, from, datagram));
        server.dispatch(now);
        game.serve(server);
        let mut sent = start;
        flush_in_halves(server, now, || sent = clock());
        if let Some(keeper) = &mut self.keeper {
            keeper.checkpoints.end_frame(server);
            keeper.ticks.0.push(clock() - sent);
        }
        let transmits = server.transmits();
        let transmits = match &mut self.server_port {
            Port::Udp(socket) => {
                socket.send(transmits.map(|transmit| (transmit.to, transmit.bytes)));
                None
            }
            Port::Memory(_) => Some(transmits),
        };
        let spent = clock() - start;
        for transmit in transmits.into_iter().flatten() {
            self.client_ports[usize::from(transmit.to.port())]
                .push(self.server_addr, transmit.bytes);
        }
        self.server_port.clear();
        self.step_clients(game, spent)
    }

    fn step_clients(&mut self, game: &mut impl Game, server: Duration) -> Tick {
        let (now, start, mut updates) = (self.now, thread_time(), 0);
        for (number, (client, port)) in
            (0u16..).zip(self.clients.iter_mut().zip(&mut self.client_ports))
        {
            port.receive(|from, datagram| client.receive(now, from, datagram));
            port.clear();
            client.dispatch(now);
            while let Some(event) = client.poll_event() {
                match event {
                    ClientEvent::Changed(_) => updates += 1,
                    ClientEvent::Killcam(clip) => self.clips.push(clip),
                    _ => {}
                }
            }
            game.play(number.into(), client);
            client.flush(now);
            match port {
                Port::Udp(socket) => {
                    socket.send(client.transmits().map(|transmit| (transmit.to, transmit.bytes)))
                }
                Port::Memory(_) => {
                    let addr = SocketAddr::from((Ipv4Addr::new(127, 0, 0, 2), number));
                    client
                        .transmits()
                        .for_each(|transmit| self.server_port.push(addr, transmit.bytes));
                }
            }
        }
        Tick { server, clients: thread_time() - start, updates }
    }

    /// Ends the checkpoint, if there is one. Its last `ticks` were those that count.
    pub fn measure_checkpoint(&mut self, ticks: usize) -> Result<Option<CheckpointReport>> {
        let actors = self.server.actors().count();
        self.keeper.take().map(|keeper| keeper.finish(&self.setup, actors, ticks)).transpose()
    }

    /// The bytes that the server has sent on all its connections.
    pub fn bytes_sent(&self) -> u64 {
        self.server.connections().map(|connection| connection.traffic.bytes_sent).sum()
    }
}
