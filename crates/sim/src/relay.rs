//! A relay: players and the server pass carts around and write them, through loss, outages and crashes.
//!
//! Every value says who wrote it and which value that writer went on from, so a stale write cannot hide.
//!
//! Every write that reaches the hook must be the owner's, and must follow from the server's value. The server also
//! corrects, refuses, attaches, hides, kicks and is restored, and writers board. In the end all ends must agree.

use std::collections::BTreeMap;

use bunchwire::testkit::{Conditions, Peer, Testbed};
use bunchwire::{
    Actor, ActorId, Client, ClientEvent, ClientState, Handle, PlayerId, Schema, Setup, Write,
};

use crate::dice::Dice;
use crate::tally::Log;
use crate::{Checked, text};

const NAMES: [&str; 3] = ["Ann", "Bob", "Cy"];
const CARTS: usize = 4;

#[derive(Actor, Clone, Copy, Debug, Default, PartialEq)]
#[net(always_relevant)]
struct Cart {
    /// No two values have the same.
    #[net(owner_writes)]
    serial: u32,
    /// That of the value which its writer was granted, or 0 for a value of the server's.
    #[net(owner_writes)]
    basis: u32,
    /// The tick in which that grant came.
    #[net(owner_writes)]
    granted_in: u32,
    /// The NetGUID of what its writer took the position to be relative to.
    #[net(owner_writes)]
    space: u64,
    #[net(position, owner_writes)]
    position: [f32; 2],
    /// Clients try to write this too.
    cargo: u32,
}

/// What the server's game has decided about a cart.
#[derive(Clone, Copy, Default)]
struct Decided {
    owner: Option<PlayerId>,
    /// The tick in which it last got another owner.
    since: u32,
    cargo: u32,
}

pub struct Relay<'a> {
    bed: Testbed,
    peers: Vec<Peer>,
    carts: BTreeMap<Handle<Cart>, Decided>,
    dice: Dice,
    log: &'a mut Log,
}

impl<'a> Relay<'a> {
    pub fn new(seed: u64, log: &'a mut Log) -> Checked<Self> {
        let mut setup = Setup::new(Schema::builder().actor::<Cart>().build().map_err(text)?);
        setup.settings.auto_reconnect = true;
        let mut bed = Testbed::new(setup, seed).map_err(text)?;
        bed.keep_checkpoint();
        let peers = NAMES.map(|name| bed.join(name)).into();
        Ok(Self { bed, peers, carts: BTreeMap::new(), dice: Dice::new(seed), log })
    }

    pub fn play(mut self) -> Checked {
        for _ in 0..3 {
            for _ in 0..self.dice.within(60..=150) {
                self.act()?;
                self.step(true)?;
            }
            self.heal()?;
            self.check_agreement()?;
        }
        Ok(())
    }

    fn act(&mut self) -> Checked {
        let (server, at) = (&mut self.bed.server, self.dice.below(NAMES.len()));
        let player =
            self.dice.pick(server.players().filter(|it| it.controller.is_some()).map(|it| it.id));
        let chosen =
            self.dice.pick(self.carts.keys().copied()).filter(|_| self.carts.len() == CARTS);
        let Some((cart, decided)) = chosen.and_then(|it| Some((it, self.carts.get_mut(&it)?)))
        else {
            let cart = server.spawn(Cart { serial: self.dice.fresh(), ..Cart::default() });
            self.carts.insert(cart.map_err(text)?, Decided::default());
            return Ok(());
        };
        match (self.dice.below(120), player) {
            (0..12, _) => {
                let owner = player.filter(|_| self.dice.chance(0.8));
                server.set_writer(cart, owner).map_err(text)?;
                if std::mem::replace(&mut decided.owner, owner) != owner {
                    decided.since = self.log.tick;
                }
                self.log.say(format_args!("relay: cart {cart} goes to {owner:?}"));
            }
            (12..16, _) => (server[cart].serial, server[cart].basis) = (self.dice.fresh(), 0),
            (16..20, _) => {
                decided.cargo = self.dice.fresh();
                server[cart].cargo = decided.cargo;
            }
            (20..24, Some(player)) => {
                server.set_hidden_from(cart, player, self.dice.chance(0.4)).map_err(text)?
            }
            (24, _) => _ = (server.destroy(cart), self.carts.remove(&cart)),
            (25, Some(player)) => _ = server.kick(player, ""),
            (26, _) => self.restart_client(at),
            (27, _) => self.bed.network.set_link(self.peers[at], Conditions::OUTAGE),
            (28..34, _) => {
                let link = Conditions::CLEAN.with_loss(self.dice.one_of([0.0, 0.05, 0.3]));
                let link =
                    link.with_lag(self.dice.millis(0..=150)).with_jitter(self.dice.millis(0..=80));
                self.bed.network.set_link(self.peers[at], link.with_duplication(0.1));
            }
            (34, _) if self.dice.chance(0.3) => {
                self.bed.restore_server().map_err(text)?;
                self.log.count("relay: restored");
            }
            (35..42, _) => {
                let carrier = self.dice.pick(self.carts.keys().map(|it| it.id()));
                // It refuses a circle.
                if server.attach(cart, carrier.filter(|_| self.dice.chance(0.6))).is_ok() {
                    self.log.count("relay: attached");
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn restart_client(&mut self, at: usize) {
        self.bed.kill(self.peers[at]);
        self.peers[at] = self.bed.add_client(NAMES[at]);
        self.bed.open(self.peers[at], &format!("?PlayerName={}", NAMES[at]));
    }

    /// Clients write, and the hook interferes, only while it `is_lively`.
    fn step(&mut self, is_lively: bool) -> Checked {
        let Self { bed, carts, dice, log, .. } = self;
        log.tick += 1;
        let (tick, first, mut outcome) = (log.tick, dice.fresh(), Ok(()));
        let mut serials =
            (0..NAMES.len() * CARTS * 2).map(|_| dice.fresh()).collect::<Vec<_>>().into_iter();
        bed.play(
            |server| {
                while server.poll_event().is_some() {}
                server.apply_writes(|write| {
                    outcome = outcome.clone().and_then(|()| check_write(write, carts));
                    interfere(write, is_lively.then_some(&mut *dice), log);
                });
            },
            |_, client| {
                write_carts(client, tick, (is_lively && first % 5 != 0).then_some(&mut serials))
            },
        );
        bed.check_invariants();
        for (&cart, decided) in carts {
            let value =
                bed.server.get(cart).ok_or(format!("cart {cart} has gone with its writer"))?;
            ensure!(value.cargo == decided.cargo, "a client has written the cargo of cart {cart}");
            if decided.owner.is_some_and(|it| bed.server.controller(it).is_none()) {
                ensure!(
                    bed.server.owner(cart).is_none(),
                    "cart {cart} has not returned to the server"
                );
                decided.owner = None;
                log.count("relay: returned to the server");
            }
        }
        outcome
    }

    fn heal(&mut self) -> Checked {
        self.bed.network.heal();
        for _ in 0..3000 {
            for at in 0..NAMES.len() {
                if self.bed[self.peers[at]].state() == ClientState::Idle {
                    self.restart_client(at);
                }
            }
            // Long enough for a client to learn that its server has forgotten it.
            (0..45).try_for_each(|_| self.step(false))?;
            let is_calm = |&it: &Peer| {
                self.bed[it].state() == ClientState::Joined && self.bed[it].is_settled()
            };
            let connected = self.bed.server.players().filter(|it| it.connection.is_some()).count();
            if self.peers.iter().all(is_calm)
                && connected == NAMES.len()
                && self.bed.server.is_settled()
            {
                return Ok(());
            }
        }
        Err("the relay never came to rest".into())
    }

    fn check_agreement(&mut self) -> Checked {
        for (&cart, decided) in &self.carts {
            let truth = self.bed.server[cart];
            for &peer in &self.peers {
                let (client, player) = (&self.bed[peer], self.bed.player(peer));
                let is_writer = decided.owner == Some(player) && client.contains(cart);
                let (copy, written) = (client.get(cart), client.written(cart));
                ensure!(
                    copy.is_none_or(|it| *it == truth),
                    "a client has {copy:?}, and not {truth:?}"
                );
                ensure!(
                    written == is_writer.then_some(truth),
                    "a client has written {written:?} of {truth:?}"
                );
                let carrier = client.written_carrier(cart);
                ensure!(
                    !is_writer || carrier == self.bed.server.attached_to(cart),
                    "the writer of cart {cart} has it on {carrier:?}"
                );
                let writer = self.bed.server.writer(cart);
                ensure!(
                    (writer == Some(player)) == is_writer,
                    "the writer of cart {cart} is {writer:?}"
                );
                self.log.tally.add("relay: writer agrees", is_writer.into());
            }
        }
        Ok(())
    }
}

fn write_carts(
    client: &mut Client,
    tick: u32,
    mut serials: Option<&mut impl Iterator<Item = u32>>,
) {
    let mut granted = Vec::new();
    while let Some(event) = client.poll_event() {
        if let ClientEvent::Granted { actor, .. } = event {
            granted.push(actor);
        }
    }
    for cart in Vec::from_iter(client.iter::<Cart>().map(|(cart, _)| cart)) {
        let Some(mut value) = client.written(cart) else { continue };
        if granted.contains(&cart.id()) {
            (value.basis, value.granted_in) = (value.serial, tick);
        }
        value.serial = serials.as_mut().and_then(|it| it.next()).unwrap_or(value.serial);
        (value.position[0], value.cargo) = (value.serial as f32, u32::MAX);
        if serials.is_some() && value.serial % 11 == 0 {
            let choice = value.serial as usize % (2 * CARTS - 1);
            let carrier = client.iter::<Cart>().map(|(it, _)| it.id()).nth(choice);
            _ = client.write_carrier(cart, carrier);
        }
        value.space = client.written_carrier(cart).map_or(0, ActorId::guid);
        _ = client.write(cart, &value);
    }
}

/// A write comes from the owner, and goes on from the last write or from what the server has now.
fn check_write(write: &Write<'_>, carts: &BTreeMap<Handle<Cart>, Decided>) -> Checked {
    let (cart, decided) =
        carts.iter().find(|(it, _)| **it == write.actor()).ok_or("a write of no cart")?;
    let (old, new) = write.change::<Cart>().ok_or("a write of another class")?;
    ensure!(
        decided.owner == Some(write.player()),
        "{:?} wrote cart {cart}, and is not its owner",
        write.player()
    );
    let space = write.carrier().map_or(0, ActorId::guid);
    ensure!(
        new.space == space,
        "cart {cart} is written relative to {}, and not {space}",
        new.space
    );
    let continues =
        (new.basis, new.granted_in) == (old.basis, old.granted_in) && new.serial >= old.serial;
    let is_fresh = (continues || new.basis == old.serial) && new.granted_in >= decided.since;
    ensure!(is_fresh, "a stale write of cart {cart}: {new:?} after {old:?}");
    Ok(())
}

fn interfere(write: &mut Write<'_>, dice: Option<&mut Dice>, log: &mut Log) {
    let roll = dice.map(|dice| (dice.below(40), dice.fresh()));
    if write.is_boarding() && roll.is_none_or(|(it, _)| it < 30) {
        write.allow_boarding();
        log.count("relay: boarding allowed");
    }
    match roll {
        Some((0, _)) => {
            write.refuse();
            log.count("relay: write refused");
        }
        Some((1, serial)) => {
            write.correct(&Cart { serial, ..Cart::default() });
            log.count("relay: write corrected");
        }
        _ => log.count("relay: write applied"),
    }
}
