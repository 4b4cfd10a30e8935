//! Two bare connections, with nothing above their channels.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::config::{ChannelDefinition, Settings};
use crate::limits;
use crate::link::Path;
use crate::wire::{BitReader, CloseReason, Cookie, Framing, Prefix, Side};

const TICK: Duration = Duration::from_millis(10);

struct Endpoint {
    connection: Connection,
    port: Port,
    /// Datagrams on their way here, with their times of arrival.
    incoming: Vec<(Duration, Vec<u8>)>,
    messages: Vec<(ChannelIndex, Vec<u8>)>,
    notifications: Vec<u64>,
}

/// The server is end 0.
struct Pair {
    ends: [Endpoint; 2],
    now: Duration,
    loss: f64,
    duplication: f64,
    jitter: Duration,
    random: Xoshiro256PlusPlus,
}

impl Pair {
    fn new(seed: u64) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (cookie, kinds) = (
            Cookie(random.random()),
            Arc::new(ChannelKinds::new(&ChannelDefinition::stock()).unwrap()),
        );
        let ends = [Side::Server, Side::Client].map(|side| {
            let path = Path::plain(
                SocketAddr::from(([127, 0, 0, 1], 1)),
                cookie,
                Framing::default(),
                Prefix::default(),
            );
            let connection =
                Connection::new(Duration::ZERO, side, path, kinds.clone(), &Settings::default());
            Endpoint {
                connection,
                port: Port::default(),
                incoming: Vec::new(),
                messages: Vec::new(),
                notifications: Vec::new(),
            }
        });
        Self {
            ends,
            now: Duration::ZERO,
            loss: 0.0,
            duplication: 0.0,
            jitter: Duration::ZERO,
            random,
        }
    }

    fn channels(&mut self, end: usize) -> &mut Channels {
        &mut self.ends[end].connection.channels
    }

    fn open(&mut self) -> ChannelIndex {
        let index = self.channels(0).open(ChannelKind::ACTOR).unwrap();
        self.channels(0).send(index, Reliability::Opening, BitReader::default());
        index
    }

    fn step(&mut self) {
        self.now += TICK;
        for at in 0..2 {
            let (end, now, mut inbox) = (&mut self.ends[at], self.now, Inbox::default());
            end.incoming.sort_by_key(|(arrival, _)| *arrival);
            for (_, datagram) in end.incoming.extract_if(.., |(arrival, _)| *arrival <= now) {
                assert!(
                    end.connection
                        .receive(
                            now,
                            end.connection.path.addr,
                            &datagram,
                            &mut end.port,
                            &mut inbox
                        )
                        .unwrap()
                );
            }
            end.connection.skip_overdue(now, &mut inbox).unwrap();
            for event in inbox.events() {
                match event {
                    Incoming::Message(message) if !message.payload.is_empty() => {
                        end.messages.push((message.index, message.payload.to_vec()))
                    }
                    Incoming::Notification { packet, .. } => end.notifications.push(packet),
                    _ => {}
                }
            }
            end.connection.flush(now, &mut end.port, &mut NoActors);
            for datagram in
                Vec::from_iter(end.port.outbox.drain().map(|transmit| transmit.bytes.to_vec()))
            {
                assert!(datagram.len() <= limits::PACKET_BYTES);
                let copies = usize::from(!self.random.random_bool(self.loss))
                    * (1 + usize::from(self.random.random_bool(self.duplication)));
                for _ in 0..copies {
                    self.ends[1 - at]
                        .incoming
                        .push((now + self.jitter.mul_f64(self.random.random()), datagram.clone()));
                }
            }
        }
    }

    fn settle(&mut self) {
        for _ in 0..100_000 {
            self.step();
            if self.ends.iter().all(|end| end.connection.is_settled()) {
                return;
            }
        }
        panic!("the connection is stuck");
    }
}

#[test]
fn reliable_messages_of_any_size_arrive_once_and_in_order_on_each_channel() {
    for seed in 0..8 {
        let mut pair = Pair::new(seed);
        let indices = [pair.open(), pair.open(), pair.open()];
        pair.settle();
        (pair.loss, pair.duplication, pair.jitter) = (0.3, 0.1, Duration::from_millis(60));
        let mut sent = [Vec::new(), Vec::new()];
        for _ in 0..4000 {
            let (end, index) =
                (pair.random.random_range(0..2), indices[pair.random.random_range(0..3)]);
            let len =
                if pair.random.random_bool(0.02) { pair.random.random_range(890..3000) } else { 3 };
            let bytes: Vec<u8> = (0..len).map(|_| pair.random.random()).collect();
            pair.channels(end).send(index, Reliability::Reliable, BitReader::new(&bytes));
            sent[end].push((index, bytes));
            if pair.random.random_bool(0.01) {
                pair.step();
            }
        }
        pair.settle();
        for (sent, receiver) in sent.iter_mut().zip(pair.ends.iter_mut().rev()) {
            sent.sort_by_key(|(index, _)| *index);
            receiver.messages.sort_by_key(|(index, _)| *index);
            assert!(*sent == receiver.messages, "seed {seed}");
            assert!(
                receiver.notifications.is_sorted_by(|a, b| a < b),
                "each packet has one notification, in order"
            );
            assert!(receiver.connection.traffic().bunches_resent > 0);
            assert_eq!(receiver.connection.channels.buffered(), 0);
        }
    }
}

#[test]
fn an_unreliable_message_in_fragments_arrives_whole_or_not_at_all() {
    let mut pair = Pair::new(1);
    let index = pair.open();
    pair.settle();
    pair.loss = 0.2;
    for round in 0..200 {
        pair.channels(0).send(index, Reliability::Unreliable, BitReader::new(&[round; 2500]));
        pair.step();
    }
    let received = &pair.ends[1].messages;
    assert!((50..160).contains(&received.len()), "{}", received.len());
    assert!(received.iter().all(|(_, bytes)| *bytes == [bytes[0]; 2500]));
}

#[test]
fn an_interim_message_that_still_waits_is_dropped_when_its_channel_is_acknowledged() {
    let mut pair = Pair::new(1);
    let acknowledged = pair.open();
    pair.step();
    // The acknowledgement is on its way, and comes before the next flush.
    let opening = pair.open();
    for (index, byte) in [(acknowledged, 1), (opening, 2)] {
        pair.channels(0).send_interim(index, BitReader::new(&[byte]));
        pair.channels(0).send_now(index, BitReader::new(&[byte + 10]));
    }
    pair.settle();
    let arrived = [(acknowledged, vec![11]), (opening, vec![2]), (opening, vec![12])];
    assert_eq!(pair.ends[1].messages, arrived);
}

#[test]
fn a_large_message_does_not_hold_up_other_channels() {
    let mut pair = Pair::new(1);
    let (large, small) = (pair.open(), pair.open());
    pair.settle();
    pair.ends[0].connection.set_cap(50_000);
    pair.channels(0).send(large, Reliability::Reliable, BitReader::new(&vec![1; 200_000]));
    pair.step();
    pair.channels(0).send(small, Reliability::Reliable, BitReader::new(&[2]));
    (0..5).for_each(|_| pair.step());
    assert_eq!(pair.ends[1].messages, [(small, vec![2])]);
    pair.settle();
    assert_eq!(pair.ends[1].messages[1].1.len(), 200_000);
}

#[test]
fn an_index_is_reused_thousands_of_times_under_loss_without_mixing_its_lives() {
    let mut pair = Pair::new(2);
    (pair.loss, pair.duplication, pair.jitter) = (0.2, 0.2, Duration::from_millis(30));
    for life in 0..1500u16 {
        let index = pair.open();
        assert_eq!(index.number(), 3);
        pair.channels(0).send(index, Reliability::Reliable, BitReader::new(&life.to_le_bytes()));
        for step in 0.. {
            pair.step();
            if pair.channels(1).usable(index).is_some() {
                pair.channels(1).send(
                    index,
                    Reliability::Reliable,
                    BitReader::new(&life.to_le_bytes()),
                );
            }
            if step == life % 7 {
                pair.channels(0).close(index, CloseReason::Destroyed, BitReader::default());
            }
            if pair.channels(0).state(index).is_none() {
                break;
            }
        }
        assert_eq!(
            std::mem::take(&mut pair.ends[1].messages),
            [(index, life.to_le_bytes().to_vec())]
        );
        assert!(pair.ends[0].messages.drain(..).all(|(_, bytes)| bytes == life.to_le_bytes()));
    }
}

#[test]
fn the_reordering_buffer_keeps_jitter_from_turning_into_loss() {
    let mut pair = Pair::new(3);
    let index = pair.open();
    pair.settle();
    pair.jitter = Duration::from_millis(50);
    for _ in 0..3000 {
        pair.channels(0).send(index, Reliability::Unreliable, BitReader::new(&[1]));
        pair.step();
    }
    // Without the buffer, about half of them would come too late.
    assert!(pair.ends[1].messages.len() > 2940, "{}", pair.ends[1].messages.len());
}

#[test]
fn a_lost_last_packet_is_resent_well_before_the_next_keep_alive() {
    let mut pair = Pair::new(4);
    let index = pair.open();
    pair.settle();
    pair.channels(0).send(index, Reliability::Reliable, BitReader::new(&[1]));
    pair.loss = 1.0;
    pair.step();
    pair.loss = 0.0;
    (0..6).for_each(|_| pair.step());
    assert_eq!(pair.ends[1].messages.len(), 1);
}
