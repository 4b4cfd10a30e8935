//! Bunches that our own ends would never send, slipped into the packets of a plain connection.

use std::cell::RefCell;
use std::rc::Rc;

use bunchwire::internals::wire::{
    BitWriter, Bunch, ChannelName, CloseReason, ControlMessage, Datagram, Fragment,
    Packet as WirePacket, WireLayout,
};
use bunchwire::testkit::{Direction, Fate};
use bunchwire::{
    ChannelStep, ClientEvent, ClientState, DropReason, EndReason, Ending, Envelope, ServerEvent,
};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::common::*;
use crate::*;

struct Forger {
    bed: Testbed,
    ann: Peer,
    /// The sequence number of each direction's first reliable bunch on any channel: to the server, and to the client.
    first_sequence: [u16; 2],
    /// Likewise that of the first bunch on the control channel after the login.
    next_control: [u16; 2],
}

impl Forger {
    fn new() -> Self {
        let mut bed = bed_with(|settings| {
            (settings.envelope, settings.max_buffered_bytes) = (Envelope::Plain, 300_000)
        });
        let sequences = Rc::new(RefCell::new([Vec::new(), Vec::new()]));
        let log = sequences.clone();
        bed.network.set_filter(move |packet| {
            let control = packet.wire_bunches().into_iter().filter(|it| it.header.channel == 0);
            log.borrow_mut()[packet.direction as usize]
                .extend(control.filter_map(|it| it.header.sequence));
            Fate::Pass
        });
        let ((bed, ann), sequences) = (traced(bed), sequences.take());
        let next_control = sequences.each_ref().map(|all| (all.last().unwrap() + 1) % 1024);
        Self { bed, ann, first_sequence: sequences.map(|all| all[0]), next_control }
    }

    fn reliable(&self, direction: Direction, channel: u32, ahead: u16) -> BunchHeader {
        BunchHeader {
            channel,
            sequence: Some((self.first_sequence[direction as usize] + ahead) % 1024),
            ..BunchHeader::default()
        }
    }

    /// Takes the next datagram that goes this way out of the network.
    fn intercept(&mut self, direction: Direction) -> Vec<u8> {
        let caught = Rc::new(RefCell::new(Vec::new()));
        let net = caught.clone();
        self.bed.network.choose(1, Fate::Drop, move |packet| {
            packet.direction == direction && net.replace(packet.bytes.to_vec()).is_empty()
        });
        self.bed.run_until(|_| !caught.borrow().is_empty());
        caught.take()
    }

    fn deliver(&mut self, direction: Direction, datagram: &[u8]) {
        let (now, addr) = (self.bed.now(), self.bed.addr(self.ann));
        match direction {
            Direction::ToServer => self.bed.server.receive(now, addr, datagram),
            Direction::ToClient => self.bed[self.ann].receive(now, Testbed::SERVER_ADDR, datagram),
        }
        self.bed.step();
    }

    /// Replaces the bunches of the next packet with one of ours.
    fn send(&mut self, direction: Direction, header: BunchHeader, kind: &str, payload: &BitWriter) {
        let (real, mut out) = (self.intercept(direction), BitWriter::new());
        let datagram = Datagram::read(WireLayout::V5_7.into(), &real).unwrap();
        datagram.prefix.write(WireLayout::V5_7.into(), &mut out);
        WirePacket::read(datagram.body).unwrap().header.write(&mut out);
        Bunch { header, name: Some(ChannelName::new(kind)), payload: payload.reader() }
            .write(WireLayout::V5_7, &mut out);
        out.write(0b11, 2);
        self.deliver(direction, out.bytes());
    }

    fn ending(&mut self) -> Option<Ending> {
        let ending =
            |event| if let ServerEvent::Left { ending, .. } = event { Some(ending) } else { None };
        self.bed.server_events().into_iter().find_map(ending)
    }
}

fn bits(fields: &[(u64, u32)]) -> BitWriter {
    let mut out = BitWriter::new();
    fields.iter().for_each(|&(value, width)| out.write(value, width));
    out
}

/// The call tag, no sub-object, the class's first function, and its argument.
fn poke(number: u64) -> BitWriter {
    bits(&[(0b01, 2), (0, 1), (1, 1), (number, 32)])
}

#[test]
fn only_a_reliable_bunch_or_an_open_that_also_closes_or_is_partial_begins_a_channel() {
    let unreliable = BunchHeader { channel: 40, ..BunchHeader::default() };
    let open = BunchHeader { open: true, ..unreliable };
    let first = Some(Fragment { first: true, ..Fragment::default() });
    let (opened, no_channel) =
        (ChannelStep::Opened { reused: false }, ChannelStep::Dropped(DropReason::NoChannel));
    let reliable = |ahead| Forger::new().reliable(Direction::ToClient, 40, ahead);
    let cases = [
        (unreliable, no_channel),
        (open, no_channel),
        (BunchHeader { close: Some(CloseReason::Destroyed), ..unreliable }, no_channel),
        (BunchHeader { fragment: first, ..unreliable }, no_channel),
        (reliable(1023), ChannelStep::Dropped(DropReason::Duplicate)),
        (reliable(1), opened),
        (BunchHeader { close: Some(CloseReason::Destroyed), ..open }, opened),
        (BunchHeader { fragment: first, ..open }, opened),
    ];
    for (header, expected) in cases {
        let mut forger = Forger::new();
        forger.send(Direction::ToClient, header, "Actor", &bits(&[(200, 8)]));
        assert_eq!(
            client_steps(&forger.bed.events(forger.ann), 40).first(),
            Some(&expected),
            "{header:?}"
        );
        assert_eq!(forger.bed[forger.ann].state(), ClientState::Joined);
    }
}

#[test]
fn a_client_that_opens_a_channel_it_may_not_is_disconnected() {
    for kind in ["Actor", "Control", "Voice", "Unheard"] {
        let mut forger = Forger::new();
        let header = BunchHeader { open: true, ..forger.reliable(Direction::ToServer, 40, 0) };
        forger.send(Direction::ToServer, header, kind, &BitWriter::new());
        assert_eq!(
            forger.ending().unwrap().to_string(),
            "protocol: a client may not open that kind of channel"
        );
    }
}

#[test]
fn the_server_refuses_a_forged_call_on_an_actor_that_the_client_does_not_own() {
    let mut forger = Forger::new();
    let (owned, unowned) = (
        owned_crate(&mut forger.bed, forger.ann),
        forger.bed.server.spawn(Crate::default()).unwrap(),
    );
    forger.bed.settle();
    for actor in [owned, unowned] {
        let index = server_channel(&forger.bed, forger.ann, actor).unwrap().index;
        forger.send(
            Direction::ToServer,
            forger.reliable(Direction::ToServer, index.into(), 0),
            "Actor",
            &poke(5),
        );
    }
    assert_eq!(server_calls(&forger.bed.server_events()), [(owned.id(), Poke(5))]);
    assert_eq!(forger.bed.server.counters().calls_dropped, 1);
}

#[test]
fn a_client_that_closes_an_actors_channel_is_disconnected_and_the_actor_stays() {
    let mut forger = Forger::new();
    let actor = forger.bed.server.spawn(Crate::default()).unwrap();
    forger.bed.settle();
    let header = BunchHeader {
        close: Some(CloseReason::Destroyed),
        ..forger.reliable(Direction::ToServer, 6, 0)
    };
    forger.send(Direction::ToServer, header, "Actor", &BitWriter::new());
    assert_eq!(forger.ending().unwrap().reason, EndReason::Protocol);
    assert!(forger.bed.server.contains(actor));
}

#[test]
fn bunches_held_and_half_joined_on_all_channels_share_one_cap() {
    for is_held in [true, false] {
        let mut forger = Forger::new();
        (0..400).for_each(|_| _ = forger.bed.server.spawn(Crate::default()).unwrap());
        forger.bed.settle();
        let (mut count, payload) = (0, bits(&[(0, 64); 112]));
        let ending = loop {
            let header = forger.reliable(Direction::ToServer, 6 + count, is_held.into());
            let fragment = (!is_held).then_some(Fragment { first: true, ..Fragment::default() });
            forger.send(Direction::ToServer, BunchHeader { fragment, ..header }, "Actor", &payload);
            count += 1;
            if let Some(ending) = forger.ending() {
                break ending;
            }
        };
        assert_eq!(
            (ending.reason, count),
            (EndReason::Overflow, 313),
            "300,000 bytes at 896 and 64 of bookkeeping each"
        );
    }
}

#[test]
fn malformed_datagrams_are_counted_and_disturb_nobody() {
    let (mut forger, mut random) = (Forger::new(), Xoshiro256PlusPlus::seed_from_u64(1));
    let real = forger.intercept(Direction::ToServer);
    let mut datagrams = vec![
        Vec::new(),
        vec![0],
        vec![0xff; 5000],
        real[..5].to_vec(),
        [&real[..9], &[0x55, 0x55, 0x03]].concat(),
    ];
    datagrams
        .extend((0..200).map(|len| Vec::from_iter((0..len % 9).map(|_| random.random::<u8>()))));
    for direction in [Direction::ToServer, Direction::ToClient] {
        datagrams.iter().for_each(|datagram| forger.deliver(direction, datagram));
    }
    assert_eq!(forger.bed.server.counters().datagrams_dropped, 205);
    assert!(forger.bed[forger.ann].counters().datagrams_dropped > 100);
    assert_eq!((forger.ending(), forger.bed[forger.ann].state()), (None, ClientState::Joined));
}

#[test]
fn a_plain_peer_that_states_no_protocol_is_refused_as_version_1() {
    let map = r#"{"map":{"name":"","epoch":1,"first_guid":1,"state_channel":2,"schema":0}}"#;
    let cases = [
        (Direction::ToServer, r#"{"loaded":{"first_guid":1}}"#, "server has 2 and the client 1"),
        (Direction::ToClient, map, "server has 1 and the client 2"),
    ];
    for (direction, notice, versions) in cases {
        let (mut forger, mut payload) = (Forger::new(), BitWriter::new());
        ControlMessage::GameSpecific { kind: 1, text: notice.into() }
            .write(WireLayout::V5_7, &mut payload);
        let header = BunchHeader {
            sequence: Some(forger.next_control[direction as usize]),
            ..BunchHeader::default()
        };
        forger.send(direction, header, "Control", &payload);
        forger.bed.steps(10);
        let closed = |event| if let ClientEvent::Closed(it) = event { Some(it) } else { None };
        let ending = forger.bed.events(forger.ann).into_iter().find_map(closed).unwrap();
        assert!(
            ending.reason == EndReason::Refused && ending.detail.contains(versions),
            "{ending}"
        );
    }
}
