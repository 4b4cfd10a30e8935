//! A small game on a testbed, with a capture at each end.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use bunchwire::testkit::{Conditions, Peer, Testbed};
use bunchwire::{Actor, ActorId, Dormancy, Envelope, Handle, Rpc, Schema, Setup};
use etherparse::{NetSlice, SlicedPacket, TransportSlice};
use pcap_file::pcapng::PcapNgReader;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Datagram, Reading};

#[derive(Actor, Default)]
#[net(rpcs(Poke, Shout))]
pub struct Ship {
    #[net(step = 0.01, range = -1000.0..=1000.0)]
    pub place: [f32; 3],
    pub health: u8,
    pub name: String,
    pub cargo: Vec<u32>,
    pub crew: BTreeMap<u32, u32>,
}

#[derive(Actor, Default)]
#[net(rpcs(Shout))]
pub struct Turret {
    pub ammo: u16,
}

#[derive(Rpc)]
#[net(server, reliable)]
pub struct Poke {
    pub force: u32,
}

#[derive(Rpc)]
#[net(multicast, reliable)]
pub struct Shout(pub u32, pub u32);

pub const ROUGH: Conditions = Conditions::CLEAN
    .with_loss(0.1)
    .with_duplication(0.05)
    .with_lag(Duration::from_millis(30))
    .with_jitter(Duration::from_millis(60));

/// Where a ship is after so many steps of a flight: straight, then along a curve, and after a leap straight again.
pub fn flight(step: u32) -> [f64; 3] {
    let (at, turn) = (f64::from(step), f64::from(step.clamp(30, 60) - 30));
    let leap = if step < 60 { 0.0 } else { 50_000.0 };
    [20.0 * at - leap, turn * turn, 300.0].map(|centimetres| centimetres / 100.0)
}

/// Asserts that a ship's updates are steps of its [`flight`], and returns those.
pub fn steps_flown(reading: &Reading, ship: u64) -> Vec<u32> {
    let updates = reading.all("update").filter(|it| it["actor"] == ship);
    let step = |place: &Value| {
        (0..=90).find(|&step| json!(flight(step)) == *place).unwrap_or_else(|| panic!("{place}"))
    };
    updates.filter_map(|it| it["values"].get("place")).map(step).collect()
}

pub fn schema() -> Schema {
    Schema::builder().actor::<Ship>().actor::<Turret>().build().unwrap()
}

pub struct Game {
    pub bed: Testbed,
    pub ann: Peer,
    pub ships: Vec<Handle<Ship>>,
    random: ChaCha8Rng,
    folder: TempDir,
}

impl Game {
    /// Ann has joined, over a link with these conditions.
    pub fn new(envelope: Envelope, conditions: Conditions, seed: u64) -> Self {
        let mut setup = Setup::new(schema());
        setup.settings.envelope = envelope;
        let (mut bed, folder) = (Testbed::new(setup, seed).unwrap(), TempDir::new().unwrap());
        bed.network.set_all(conditions);
        let ann = bed.add_client("Ann");
        let mut game =
            Self { bed, ann, ships: Vec::new(), random: ChaCha8Rng::seed_from_u64(seed), folder };
        game.start_captures();
        game.bed.open(ann, "?PlayerName=Ann");
        game.bed.run_until(|bed| !bed[ann].players().is_empty());
        game
    }

    fn path(&self, end: &str) -> PathBuf {
        self.folder.path().join(end)
    }

    pub fn start_captures(&mut self) {
        let (server, client) = (self.path("server"), self.path("client"));
        self.bed.server.capture(server).unwrap();
        self.bed[self.ann].capture(client).unwrap();
    }

    /// What the `server` or the `client` has captured.
    pub fn capture(&self, end: &str) -> Vec<u8> {
        std::fs::read(self.path(end)).unwrap()
    }

    /// A ship that Ann owns.
    pub fn spawn(&mut self) -> Handle<Ship> {
        let (player, server) = (self.bed.player(self.ann), &mut self.bed.server);
        let ship = server.spawn(Ship::default()).unwrap();
        let owner = server.controller(player).map(|it| it.id());
        server.set_owner(ship, owner).unwrap();
        self.ships.push(ship);
        ship
    }

    /// Plays one tick, in which all ships move and something else happens.
    pub fn play(&mut self) {
        if self.ships.len() < 4 {
            self.spawn();
        }
        let (random, server) = (&mut self.random, &mut self.bed.server);
        for &ship in self.ships.iter().step_by(2) {
            server[ship].place[random.random_range(0..3)] += random.random_range(-1.0..1.0);
        }
        let at = random.random_range(0..self.ships.len());
        let (ship, number) = (self.ships[at], random.random::<u32>());
        match random.random_range(0..14) {
            0 => _ = server.destroy(self.ships.remove(at)),
            1 => server.tear_off(self.ships.remove(at)).unwrap(),
            2 => _ = server.spawn_sub_object(ship, Turret { ammo: number as u16 }).unwrap(),
            3 => server[ship].name = "x".repeat(number as usize % 3000),
            4 | 5 => server[ship].cargo.insert(0, number),
            6 => _ = server[ship].crew.insert(number % 4, number),
            7 => _ = server.call(ship, Shout(number, 0)),
            8 => {
                let turret =
                    server.sub_objects(ship).first().and_then(|&id| server.handle::<Turret>(id));
                turret.into_iter().for_each(|turret| _ = server.call(turret, Shout(number, 1)));
            }
            9 => {
                // It sleeps, and is later removed by a channel that opens only to close.
                let sleeper = server.spawn(Turret::default()).unwrap();
                server.set_dormancy(sleeper, Dormancy::All).unwrap();
            }
            10 => {
                let is_alone = |&id: &ActorId| {
                    server.handle::<Turret>(id).is_some() && server.parent(id).is_none()
                };
                let sleeper = server.actors().find(is_alone);
                sleeper.into_iter().for_each(|sleeper| _ = server.destroy(sleeper));
            }
            11 => server[ship].health = number as u8,
            _ => _ = self.bed[self.ann].call(ship, Poke { force: number }),
        }
        self.bed.step();
    }

    /// Takes a new ship through its whole [`flight`].
    pub fn fly(&mut self) -> Handle<Ship> {
        let ship = self.spawn();
        for step in 0..=90 {
            self.bed.server[ship].place = flight(step).map(|it| it as f32);
            self.bed.step();
        }
        ship
    }

    pub fn settle(&mut self) {
        self.bed.network.heal();
        self.bed.settle();
    }
}

/// The datagrams of one of Bunchwire's captures, read without the crate under test.
pub fn datagrams_of(capture: &[u8]) -> Vec<Datagram> {
    let blocks = PcapNgReader::new(capture).unwrap().into_iter();
    let packets = blocks.filter_map(|block| block.unwrap().into_enhanced_packet());
    let datagram = |time, data: &[u8]| {
        let SlicedPacket {
            net: Some(NetSlice::Ipv4(ip)),
            transport: Some(TransportSlice::Udp(udp)),
            ..
        } = SlicedPacket::from_ip(data).unwrap()
        else {
            panic!("not UDP")
        };
        let from = (ip.header().source_addr(), udp.source_port()).into();
        let to = (ip.header().destination_addr(), udp.destination_port()).into();
        Datagram { time, from, to, bytes: udp.payload().into() }
    };
    packets.map(|packet| datagram(packet.timestamp, &packet.data)).collect()
}
