//! What the tests of connections share.

use std::cell::RefCell;
use std::rc::Rc;

pub use bunchwire::config::WireLayout;
pub use bunchwire::testkit::{Conditions, Direction, Fate, Packet, Peer, Testbed};
pub use bunchwire::*;

pub use crate::common::*;

pub const ENVELOPES: [Envelope; 2] = [Envelope::Sealed, Envelope::Plain];

/// Every way of putting a packet on the wire.
pub const WIRES: [(Envelope, WireLayout); 4] = [
    (Envelope::Sealed, WireLayout::V5_7),
    (Envelope::Plain, WireLayout::V5_7),
    (Envelope::Plain, WireLayout::V5_1),
    (Envelope::Plain, WireLayout::Legacy),
];

pub fn bed_on(wire: (Envelope, WireLayout)) -> Testbed {
    bed_with(|settings| (settings.envelope, settings.wire_layout) = wire)
}

/// A setup read from the text of an ini file.
pub fn setup_from_ini(text: &str) -> Setup {
    let mut config = config::Config::default();
    config.read("DefaultEngine.ini", text.as_bytes()).unwrap();
    setup(|settings| *settings = config.settings().unwrap())
}

/// A link that loses, doubles and reorders.
pub fn rough() -> Conditions {
    let (delay, jitter) = (seconds(0.02), seconds(0.06));
    Conditions::CLEAN.with_loss(0.2).with_duplication(0.1).with_lag(delay).with_jitter(jitter)
}

pub fn delayed(delay: f64) -> Conditions {
    Conditions::CLEAN.with_lag(seconds(delay))
}

/// The one item that there must be.
#[track_caller]
pub fn only<T: std::fmt::Debug>(items: impl IntoIterator<Item = T>) -> T {
    let mut items: Vec<T> = items.into_iter().collect();
    assert_eq!(items.len(), 1, "expected exactly one: {items:?}");
    items.remove(0)
}

/// The endings among a client's events.
pub fn closings(events: &[ClientEvent]) -> Vec<Ending> {
    let ending = |event: &ClientEvent| match event {
        ClientEvent::Closed(ending) => Some(ending.clone()),
        _ => None,
    };
    events.iter().filter_map(ending).collect()
}

/// The endings among the server's events, with or without a player.
pub fn departures(events: &[ServerEvent]) -> Vec<Ending> {
    let ending = |event: &ServerEvent| match event {
        ServerEvent::Left { ending, .. } | ServerEvent::NotJoined { ending, .. } => {
            Some(ending.clone())
        }
        _ => None,
    };
    events.iter().filter_map(ending).collect()
}

/// Whether each player that joined among a client's events had resumed.
pub fn resumptions(events: &[ClientEvent]) -> Vec<bool> {
    let resumed = |event: &ClientEvent| match *event {
        ClientEvent::Joined { resumed, .. } => Some(resumed),
        _ => None,
    };
    events.iter().filter_map(resumed).collect()
}

pub fn expiries(events: &[ServerEvent]) -> usize {
    events.iter().filter(|event| matches!(event, ServerEvent::Expired { .. })).count()
}

/// The numbers of the `Poke`s that the server has had.
pub fn pokes(events: &[ServerEvent]) -> Vec<u32> {
    server_calls::<Poke>(events).into_iter().map(|(_, poke)| poke.0).collect()
}

/// The numbers of the `Tell`s that a client has had.
pub fn tells(events: &[ClientEvent]) -> Vec<u32> {
    client_calls::<Tell>(events).into_iter().map(|(_, tell)| tell.0).collect()
}

pub fn numbers(count: u32) -> Vec<u32> {
    (0..count).collect()
}

#[track_caller]
pub fn pawn_of(bed: &Testbed, peer: Peer) -> Handle<Pawn> {
    bed[peer].handle(bed[peer].pawn().expect("the client has a pawn")).unwrap()
}

/// Adds a client of `owner`, and has it open the server.
pub fn dial(bed: &mut Testbed, owner: &str, options: &str) -> Peer {
    let peer = bed.add_client(owner);
    bed.open(peer, options);
    peer
}

/// Runs until a client that is connecting has joined or been turned away.
#[track_caller]
pub fn outcome(bed: &mut Testbed, peer: Peer) -> Result<Peer, Ending> {
    bed.step();
    bed.run_until(|bed| matches!(bed[peer].state(), ClientState::Joined | ClientState::Idle));
    match bed[peer].state() {
        ClientState::Joined => Ok(peer),
        _ => Err(only(closings(&bed.events(peer)))),
    }
}

#[track_caller]
pub fn try_join(bed: &mut Testbed, owner: &str, options: &str) -> Result<Peer, Ending> {
    let peer = dial(bed, owner, options);
    outcome(bed, peer)
}

/// Has a client leave in good order.
pub fn leave(bed: &mut Testbed, peer: Peer) {
    bed[peer].disconnect();
    bed.settle();
}

pub fn is_goodbye(packet: &Packet<'_>) -> bool {
    packet.has(|bunch| bunch.channel == 0 && bunch.close.is_some())
}

/// Loses the first `count` goodbyes, and counts how many are still to lose.
pub fn lose_goodbyes(bed: &mut Testbed, count: usize) -> Rc<RefCell<usize>> {
    let left = Rc::new(RefCell::new(count));
    let counter = left.clone();
    bed.network.choose(count, Fate::Drop, move |packet| {
        *counter.borrow_mut() -= usize::from(is_goodbye(packet));
        is_goodbye(packet)
    });
    left
}

/// A datagram that was seen on the network.
#[derive(Clone, Debug, PartialEq)]
pub struct Seen {
    pub direction: Direction,
    pub bytes: Vec<u8>,
    pub bunches: usize,
}

/// Records every datagram from now on, until the network is healed.
pub fn tap(bed: &mut Testbed) -> Rc<RefCell<Vec<Seen>>> {
    let seen = Rc::new(RefCell::new(Vec::new()));
    let record = seen.clone();
    bed.network.set_filter(move |packet| {
        let (direction, bunches) = (packet.direction, packet.bunches().len());
        record.borrow_mut().push(Seen { direction, bytes: packet.bytes.to_vec(), bunches });
        Fate::Pass
    });
    seen
}

pub fn emulating(values: &[(&str, &str)]) -> Emulation {
    let mut emulation = Emulation::default();
    values.iter().for_each(|(key, value)| emulation.set(key, value).unwrap());
    emulation
}

#[track_caller]
pub fn assert_says(ending: &Ending, reason: EndReason, words: &str) {
    assert!(ending.reason == reason && ending.detail.contains(words), "{ending}");
}
