//! A game that one of its players hosts, over a platform's relay instead of UDP.
//!
//! The relay here is a map of mailboxes that loses every fifth datagram: `cargo run --example relay`.

use std::collections::BTreeMap;
use std::error::Error;
use std::net::{Ipv6Addr, SocketAddr};
use std::time::Duration;

use bunchwire::host::system_seed;
use bunchwire::{
    Actor, Client, ClientEvent, LocalClient, Rpc, Schema, SecretKey, Server, ServerEvent, Setup,
    Url,
};

const HOST: UserId = UserId(76_561_001);
const GUEST: UserId = UserId(76_561_002);
const TICK: Duration = Duration::from_millis(33);

/// How the platform names a player.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct UserId(u64);

impl UserId {
    /// Bunchwire only compares addresses, so a made-up one will do. Each user gets its own /64,
    /// which is what limits by host go by.
    fn addr(self) -> SocketAddr {
        (Ipv6Addr::from_bits(u128::from(self.0) << 64), 1).into()
    }

    fn of(addr: SocketAddr) -> Option<Self> {
        let SocketAddr::V6(addr) = addr else { return None };
        Some(Self((addr.ip().to_bits() >> 64) as u64))
    }
}

/// Stands for the platform's unreliable messages between users.
#[derive(Default)]
struct Relay {
    mailboxes: BTreeMap<UserId, Vec<(UserId, Vec<u8>)>>,
    count: u64,
}

impl Relay {
    fn send(&mut self, from: UserId, to: SocketAddr, bytes: &[u8]) {
        self.count += 1;
        if let Some(to) = UserId::of(to).filter(|_| !self.count.is_multiple_of(5)) {
            self.mailboxes.entry(to).or_default().push((from, bytes.to_vec()));
        }
    }

    fn receive(&mut self, user: UserId) -> Vec<(UserId, Vec<u8>)> {
        self.mailboxes.remove(&user).unwrap_or_default()
    }
}

#[derive(Actor)]
#[net(rpcs(Wave))]
struct Avatar {
    name: String,
    waves: u8,
}

#[derive(Rpc)]
#[net(server, reliable)]
struct Wave;

fn serve(server: &mut Server) -> Result<(), Box<dyn Error>> {
    while let Some(event) = server.poll_event() {
        match event {
            ServerEvent::NeedsPawn { player, .. } => {
                let name = server.player(player).map(|player| player.name).unwrap_or_default();
                let avatar = server.spawn(Avatar { name, waves: 0 })?;
                server.possess(player, avatar)?;
            }
            ServerEvent::Rpc { call, .. } => {
                if let Some(avatar) = server.handle::<Avatar>(call.actor()) {
                    server[avatar].waves = server[avatar].waves.saturating_add(1);
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// The host and the guest both run this: wave once, and see who else has.
fn play(client: &mut Client) -> Result<Vec<String>, Box<dyn Error>> {
    while let Some(event) = client.poll_event() {
        if let ClientEvent::Joined { pawn: Some(pawn), .. } = event
            && let Some(avatar) = client.handle::<Avatar>(pawn)
        {
            client.call(avatar, Wave)?;
        }
    }
    let others =
        client.iter::<Avatar>().filter(|&(it, avatar)| !client.owns(it) && avatar.waves > 0);
    Ok(others.map(|(_, avatar)| avatar.name.clone()).collect())
}

/// Runs until each sees the other wave, and returns whom the host and the guest saw.
fn meet() -> Result<[Vec<String>; 2], Box<dyn Error>> {
    let setup = Setup::new(Schema::builder().actor::<Avatar>().build()?);
    let new_key = || SecretKey::from_bytes(system_seed());
    let mut relay = Relay::default();

    let mut server = Server::new(&setup, new_key(), system_seed())?;
    let mut host = LocalClient::new(Client::new(&setup, new_key(), system_seed())?);
    host.open(&"?PlayerName=Ann".parse()?)?;

    // The platform's lobby would hand out the key. With it, not even the relay can pose as the host.
    let invitation: Url = format!("?PlayerName=Bob?ServerKey={}", server.public_key()).parse()?;
    let mut guest = Client::new(&setup, new_key(), system_seed())?;
    guest.open_at(HOST.addr(), &invitation)?;

    for now in (1..300).map(|tick| TICK * tick) {
        // The host's process.
        for (from, bytes) in relay.receive(HOST) {
            server.receive(now, from.addr(), &bytes);
        }
        server.dispatch(now);
        serve(&mut server)?;
        server.flush(now);
        server.transmits().for_each(|transmit| relay.send(HOST, transmit.to, transmit.bytes));
        host.begin_frame(&mut server, now);
        let seen_by_host = play(&mut host)?;
        host.end_frame(&mut server, now);

        // The guest's.
        for (from, bytes) in relay.receive(GUEST) {
            guest.receive(now, from.addr(), &bytes);
        }
        guest.dispatch(now);
        let seen_by_guest = play(&mut guest)?;
        guest.flush(now);
        guest.transmits().for_each(|transmit| relay.send(GUEST, transmit.to, transmit.bytes));

        if !seen_by_host.is_empty() && !seen_by_guest.is_empty() {
            return Ok([seen_by_host, seen_by_guest]);
        }
    }
    Err("the players never met".into())
}

fn main() -> Result<(), Box<dyn Error>> {
    let [by_host, by_guest] = meet()?.map(|names| names.join(", "));
    println!("The host sees {by_host} wave, and the guest sees {by_guest} wave.");
    Ok(())
}

#[test]
fn the_host_and_the_guest_see_each_other_wave() {
    assert_eq!(meet().unwrap(), [["Bob"], ["Ann"]]);
}
