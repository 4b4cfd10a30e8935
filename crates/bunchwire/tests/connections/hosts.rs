//! A client's host, on loopback: the keys that it brings, and the addresses that it tries.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::Duration;

use bunchwire::host::{ClientHost, KeyStore, ServerHost};

use crate::support::*;

struct Rig {
    server: ServerHost,
    client: ClientHost,
    keys: KeyStore,
    now: Duration,
    _dir: tempfile::TempDir,
}

impl Rig {
    fn at(addr: SocketAddr) -> Self {
        let (dir, setup) = (tempfile::tempdir().unwrap(), setup(|_| {}));
        let keys = KeyStore::open(Some(dir.path())).unwrap();
        let server = ServerHost::bind(&setup, addr, None).unwrap();
        let client = ClientHost::new(&setup, Some(keys.clone())).unwrap();
        Self { server, client, keys, now: seconds(1.0), _dir: dir }
    }

    fn new() -> Self {
        Self::at((Ipv4Addr::LOCALHOST, 0).into())
    }

    fn url(&self, host: &str) -> Url {
        format!("{host}:{}?PlayerName=Ann", self.server.local_addr().port()).parse().unwrap()
    }

    /// Runs until the client has joined or is idle, and returns its last ending if it is.
    fn outcome(&mut self) -> Result<(), Ending> {
        let mut events = Vec::new();
        for _ in 0..5000 {
            self.now += seconds(0.01);
            self.server.begin_frame(self.now);
            while self.server.poll_event().is_some() {}
            self.server.end_frame(self.now);
            self.client.begin_frame(self.now);
            events.extend(std::iter::from_fn(|| self.client.poll_event()));
            self.client.end_frame(self.now);
            match self.client.state() {
                ClientState::Joined => return Ok(()),
                ClientState::Idle => return Err(closings(&events).pop().unwrap()),
                _ => std::thread::sleep(Duration::from_millis(1)),
            }
        }
        panic!("the client is still connecting");
    }

    fn proven_key(&self) -> Option<PublicKey> {
        self.server.connections().find(|it| it.state == LoginState::Joined)?.peer_key
    }
}

const WAYS_TO_OPEN: [fn(&mut ClientHost, SocketAddr, &Url); 4] = [
    |host, _, url| host.open(url).unwrap(),
    |host, _, url| Client::open(host, url).unwrap(),
    |host, addr, url| host.open_at(addr, url).unwrap(),
    |host, addr, url| host.open_at(addr, &url.without_address()).unwrap(),
];

#[test]
fn every_way_to_open_uses_the_stored_key_and_pins_the_server() {
    for open in WAYS_TO_OPEN {
        let mut rig = Rig::new();
        let (addr, url) = (rig.server.local_addr(), rig.url("127.0.0.1"));
        open(&mut rig.client, addr, &url);
        rig.outcome().unwrap();
        assert_eq!(rig.proven_key(), Some(rig.keys.player_secret("Ann").unwrap().public()));
        assert_eq!(rig.keys.pinned(&addr.to_string()).unwrap(), Some(rig.server.public_key()));
    }
}

#[test]
fn every_way_to_open_or_reconnect_checks_the_pin_as_it_is_on_disk() {
    for open in WAYS_TO_OPEN {
        let mut rig = Rig::new();
        let (addr, url) = (rig.server.local_addr(), rig.url("127.0.0.1"));
        let pin = rig.keys.pin_path(&addr.to_string());
        rig.keys.pin(&addr.to_string(), SecretKey::from_bytes([1; 32]).public()).unwrap();
        open(&mut rig.client, addr, &url);
        assert_says(&rig.outcome().unwrap_err(), EndReason::Refused, pin.to_str().unwrap());
        Client::reconnect(&mut rig.client).unwrap();
        assert_says(&rig.outcome().unwrap_err(), EndReason::Refused, "impostor");

        std::fs::write(&pin, "damaged").unwrap();
        Client::reconnect(&mut rig.client).unwrap();
        assert_says(&rig.outcome().unwrap_err(), EndReason::Refused, "is damaged");
        std::fs::remove_file(pin).unwrap();
        Client::reconnect(&mut rig.client).unwrap();
        rig.outcome().unwrap();
    }
}

#[test]
fn a_key_that_the_game_sets_beats_the_stored_one() {
    let (mut rig, key) = (Rig::new(), SecretKey::from_bytes([5; 32]));
    let url = rig.url("127.0.0.1");
    rig.client.set_key(key.clone());
    rig.client.open(&url).unwrap();
    rig.outcome().unwrap();
    assert_eq!(rig.proven_key(), Some(key.public()));
}

#[test]
fn each_address_of_a_name_is_tried_whether_the_first_is_silent_or_refuses() {
    if UdpSocket::bind("[::1]:0").is_err() {
        return eprintln!("skipped: this machine has no IPv6 loopback");
    }
    for is_silent in [true, false] {
        let ipv4 = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let mut rig = Rig::at((Ipv6Addr::LOCALHOST, ipv4.local_addr().unwrap().port()).into());
        let _kept_open = is_silent.then_some(ipv4);
        let url = rig.url("localhost");
        rig.client.open(&url).unwrap();
        rig.outcome().unwrap();
        assert_eq!(rig.client.connection().unwrap().addr, rig.server.local_addr());
    }
}

#[test]
fn servers_that_share_a_key_at_different_ports_make_different_resets() {
    let (dir, setup) = (tempfile::tempdir().unwrap(), setup(|_| {}));
    let keys = KeyStore::open(Some(dir.path())).unwrap();
    let bind = || ServerHost::bind(&setup, (Ipv4Addr::LOCALHOST, 0).into(), Some(keys.clone()));
    let packet = [[1, 2, 3, 4, 1].as_slice(), &[0; 40]].concat();
    let mut servers = [bind().unwrap(), bind().unwrap()];
    let [first, second] = servers.each_mut().map(|server| {
        server.receive(Duration::ZERO, Testbed::SERVER_ADDR, &packet);
        only(server.transmits().map(|it| it.bytes.to_vec()))
    });
    assert_ne!(first, second);
}

#[test]
fn a_host_judges_tickets_by_the_wall_clock_whatever_its_frames_count() {
    let (mut rig, matchmaker) = (Rig::new(), TicketKey::new(&[7; 32]).unwrap());
    rig.server.require_tickets(matchmaker.clone());
    let (now, hour) = (std::time::UNIX_EPOCH.elapsed().unwrap(), seconds(3600.0));
    for (expires, is_good) in [(now - hour, false), (now + hour, true)] {
        let (addr, key) = (rig.server.local_addr(), rig.server.public_key());
        let url = matchmaker.issue(&Ticket::new("17", "Ann", addr, key, expires)).unwrap();
        rig.client.open(&url).unwrap();
        assert_eq!(rig.outcome().is_ok(), is_good);
    }
}

#[test]
fn a_client_that_is_swapped_into_a_host_still_uses_the_stored_key() {
    let mut rig = Rig::new();
    *rig.client = Client::new(&setup(|_| {}), SecretKey::from_bytes([7; 32]), [8; 32]).unwrap();
    let url = rig.url("127.0.0.1");
    Client::open(&mut rig.client, &url).unwrap();
    rig.outcome().unwrap();
    assert_eq!(rig.proven_key(), Some(rig.keys.player_secret("Ann").unwrap().public()));
}
