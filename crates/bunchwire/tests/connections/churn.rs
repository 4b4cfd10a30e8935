//! Everything that can happen to players, at random and all at once.

use bunchwire::internals::guards;
use std::collections::BTreeSet;
use std::sync::mpsc;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::support::*;

const NAMES: [&str; 4] = ["Ann", "Bob", "Cat", "Dan"];
const SEATS: usize = 3;

struct Churn {
    bed: Testbed,
    peers: Vec<Peer>,
    logins: mpsc::Receiver<Login>,
    random: Xoshiro256PlusPlus,
    connected: BTreeSet<PlayerId>,
    /// The reasons that players have left for.
    reasons: BTreeSet<&'static str>,
}

impl Churn {
    fn new(seed: u64) -> Self {
        let setup = setup(|settings| {
            (settings.envelope, settings.wire_layout) = WIRES[seed as usize % WIRES.len()];
            (settings.max_players, settings.auto_reconnect) =
                (SEATS as u32, seed.is_multiple_of(3));
            (settings.connection_timeout, settings.reconnect_window) = (seconds(2.0), seconds(3.0));
            settings.initial_connect_timeout = seconds(4.0);
        });
        let (mut bed, (sender, logins)) = (Testbed::new(setup, seed).unwrap(), mpsc::channel());
        bed.on_server_event(|server, event| {
            if let &ServerEvent::Joined { player, resumed: false, .. } = event {
                let pawn = server.spawn(Pawn::default()).unwrap();
                if server.possess(player, pawn).is_err() {
                    server.destroy(pawn);
                }
            }
        });
        bed.server.set_login_hook(move |login| {
            sender.send(login.clone()).unwrap();
            Answer::Later
        });
        bed.network.set_all(if seed % 5 < 2 { rough() } else { Conditions::CLEAN });
        let peers = NAMES.map(|name| bed.add_client(name)).into();
        let random = Xoshiro256PlusPlus::seed_from_u64(seed);
        Self { bed, peers, logins, random, connected: BTreeSet::new(), reasons: BTreeSet::new() }
    }

    fn disturb_a_client(&mut self) {
        let Self { bed, peers, random, .. } = self;
        let (at, name) = (random.random_range(..peers.len()), NAMES.choose(random).unwrap());
        let (peer, options) = (peers[at], format!("?PlayerName={name}"));
        match random.random_range(0..10) {
            0 => bed[peer].disconnect(),
            1 => bed.rebind(peer),
            2 => bed.open(peer, &options),
            3 => _ = bed[peer].add_child(&options.parse().unwrap()),
            4 => {
                let last = bed[peer].players().last().map(|player| player.controller);
                last.map(|controller| bed[peer].remove_child(controller));
            }
            5 => bed.server.port_unreachable(bed.addr(peer)),
            6 => {
                let addr = bed.addr(peer);
                bed.kill(peer);
                peers[at] = dial(bed, name, &options);
                if random.random() {
                    bed.move_to(peers[at], addr);
                }
            }
            _ if bed[peer].state() == ClientState::Idle => bed.open(peer, &options),
            _ => {}
        }
    }

    fn disturb_a_player(&mut self) {
        let (server, random) = (&mut self.bed.server, &mut self.random);
        let players: Vec<_> = server.players().collect();
        let Some(player) = players.choose(random) else { return };
        match random.random_range(0..6) {
            0 => server.kick(player.id, "out").unwrap(),
            1 => _ = player.controller.map(|controller| server.destroy(controller)),
            2 => _ = player.pawn.map(|pawn| server.destroy(pawn)),
            3 => server.set_keep(player.id, Keep::Nothing).unwrap(),
            4 => server.set_keep(player.id, Keep::Pawn(seconds(2.0))).unwrap(),
            _ => server.set_keep(player.id, Keep::Everything(seconds(1.0))).unwrap(),
        }
    }

    /// Runs a tick, and checks that each player's `Joined` and `Left` take turns.
    fn step(&mut self) {
        if self.random.random() {
            for login in self.logins.try_iter() {
                self.bed.server.answer_login(login.id, Answer::AdmitAs(login.name));
            }
        }
        self.bed.step();
        for event in self.bed.server_events() {
            match event {
                ServerEvent::Joined { player, .. } => assert!(self.connected.insert(player)),
                ServerEvent::Left { player, ending, .. } => {
                    assert!(self.connected.remove(&player));
                    self.reasons.insert(ending.reason.name());
                }
                ServerEvent::Expired { player, .. } => assert!(!self.connected.contains(&player)),
                _ => {}
            }
        }
        assert!(self.bed.server.players().count() <= SEATS);
    }

    /// On a clean network, the clients' players are the server's connected ones.
    fn assert_ends_agree(&mut self) {
        self.bed.network.heal();
        (0..600).for_each(|_| self.step());
        let mut on_clients = BTreeSet::new();
        for &peer in &self.peers {
            let endings = closings(&self.bed.events(peer));
            assert!(endings.iter().all(|it| it.reason != EndReason::Protocol), "{endings:?}");
            for LocalPlayer { controller, .. } in self.bed[peer].players() {
                assert_eq!(self.bed[peer][*controller], self.bed.server[*controller]);
                assert!(on_clients.insert(self.bed.server.owning_player(*controller).unwrap()));
            }
        }
        assert_eq!(on_clients, self.connected);
    }
}

#[test]
fn any_mix_of_comings_and_goings_keeps_both_ends_agreed_and_leaves_nothing() {
    let mut reasons = BTreeSet::new();
    for seed in 0..30 {
        println!("seed {seed}");
        let mut churn = Churn::new(seed);
        for _ in 0..2000 {
            match churn.random.random_range(0..30) {
                0..4 => churn.disturb_a_client(),
                4 => churn.disturb_a_player(),
                _ => {}
            }
            churn.step();
        }
        churn.assert_ends_agree();
        churn.bed.server.shut_down("");
        (0..100).for_each(|_| churn.step());
        assert!(churn.bed.server.is_shut_down() && churn.connected.is_empty());
        // An abandoned handshake stays for as long as its cookie.
        churn.bed.run(guards::COOKIE_LIFETIME);
        assert_eq!(churn.bed.server.table_sizes(), TableSizes::default());
        reasons.extend(churn.reasons);
    }
    let expected = ["disconnect", "kicked", "replaced", "shutdown", "timeout", "unreachable"];
    assert_eq!(reasons, expected.into());
}
