//! Rewrites the bunches in one direction of a logged-in plain connection, leaving the packets valid.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use arbitrary::Arbitrary;
use bunchwire::Envelope;
use bunchwire::internals::wire::{
    BitReader, BitWriter, Bunch, BunchHeader, ChannelName, CloseReason, ControlMessage, Datagram,
    Fragment, Packet, WireLayout,
};
use bunchwire::replay::Replay;
use bunchwire::testkit::{Direction, Fate, Peer, Testbed};

use crate::notices::Notice;
use crate::{Match, Theatre, damaged_replay};

const LAYOUT: WireLayout = WireLayout::V5_7;
/// The kind of `GameSpecific` message that holds a notice.
const NOTICE_KIND: u8 = 1;

/// A server with a client whose link can be tampered with, and a bystander.
pub trait Venue {
    fn player(&mut self) -> (&mut Testbed, Peer);
    fn step(&mut self);
    fn check_bystander(self);
}

impl Venue for Match {
    fn player(&mut self) -> (&mut Testbed, Peer) {
        (&mut self.bed, self.player)
    }

    fn step(&mut self) {
        Match::step(self);
    }

    fn check_bystander(self) {
        Match::check_bystander(self);
    }
}

/// What to do to one packet.
#[derive(Arbitrary, Debug)]
pub struct Tampering<'a> {
    /// Bits to flip in the real bunches' payloads, counted across all of them.
    flips: Vec<u16>,
    keeps_real_bunches: bool,
    notice: Option<Notice>,
    forged: Vec<Forged<'a>>,
}

#[derive(Arbitrary, Debug)]
struct Forged<'a> {
    channel: u8,
    open: bool,
    close: Option<u8>,
    /// How far its sequence number is from the one that the receiver expects.
    ahead: Option<i8>,
    exports: bool,
    fragment: Option<[bool; 2]>,
    kind: u8,
    spare_bits: u8,
    payload: &'a [u8],
}

/// The next sequence number of each channel, as far as the packets so far show it.
#[derive(Default)]
struct Sequences {
    first: Option<u16>,
    next: BTreeMap<u32, u16>,
}

impl Sequences {
    fn note(&mut self, header: &BunchHeader) {
        if let Some(sequence) = header.sequence {
            self.first.get_or_insert(sequence);
            self.next.insert(header.channel, sequence + 1);
        }
    }
}

impl Forged<'_> {
    fn write(&self, sequences: &mut Sequences, out: &mut BitWriter) {
        let channel = u32::from(self.channel % 32);
        let next = sequences.next.get(&channel).copied().or(sequences.first).unwrap_or(0);
        let header = BunchHeader {
            channel,
            open: self.open,
            close: self.close.map(|reason| CloseReason::from_number(reason % 15)),
            sequence: self.ahead.map(|ahead| next.wrapping_add_signed((ahead / 32).into()) % 1024),
            exports: self.exports,
            fragment: self.fragment.map(|[first, last]| Fragment {
                first,
                last,
                ends_custom_exports: false,
            }),
            ..BunchHeader::default()
        };
        sequences.note(&header);
        let name = ChannelName::new(
            ["Actor", "Control", "Voice", "State", "Chat", "ReplayClip"]
                [usize::from(self.kind) % 6],
        );
        let bits = (self.payload.len().min(900) * 8).saturating_sub((self.spare_bits % 8).into());
        Bunch { header, name: Some(name), payload: BitReader::new(self.payload).slice(0, bits) }
            .write(LAYOUT, out);
    }
}

fn write_notice(notice: &Notice, sequences: &mut Sequences, out: &mut BitWriter) {
    let (mut payload, text) = (BitWriter::new(), notice.to_json().to_string());
    if text.len() > 600 {
        return;
    }
    ControlMessage::GameSpecific { kind: NOTICE_KIND, text }.write(LAYOUT, &mut payload);
    let sequence = sequences.next.get(&0).map(|next| next % 1024);
    let header = BunchHeader { sequence, ..BunchHeader::default() };
    sequences.note(&header);
    let payload = BitReader::new(payload.bytes()).slice(0, payload.len());
    Bunch { header, name: Some(ChannelName::new("Control")), payload }.write(LAYOUT, out);
}

impl Tampering<'_> {
    fn apply(&self, real: &[u8], sequences: &mut Sequences) -> Option<BitWriter> {
        let datagram = Datagram::read(LAYOUT.into(), real).ok()?;
        let (packet, mut out, mut offset) =
            (Packet::read(datagram.body).ok()?, BitWriter::new(), 0);
        datagram.prefix.write(LAYOUT.into(), &mut out);
        packet.header.write(&mut out);
        for bunch in packet.bunches(LAYOUT).flatten().filter(|_| self.keeps_real_bunches) {
            let (mut bytes, len) = (bunch.payload.to_vec(), bunch.payload.len());
            for bit in self
                .flips
                .iter()
                .filter_map(|&flip| usize::from(flip % 512).checked_sub(offset))
                .filter(|&bit| bit < len)
            {
                bytes[bit / 8] ^= 1 << (bit % 8);
            }
            offset += len;
            sequences.note(&bunch.header);
            Bunch { payload: BitReader::new(&bytes).slice(0, len), ..bunch }
                .write(LAYOUT, &mut out);
        }
        self.notice.iter().for_each(|notice| write_notice(notice, sequences, &mut out));
        self.forged.iter().for_each(|forged| forged.write(sequences, &mut out));
        out.write(0b11, 2);
        Some(out)
    }
}

/// Plays a match, or a replay of one, in which each of `tamperings` rewrites one tick's packets that go in
/// `direction`.
pub fn tamper(
    direction: Direction,
    is_other_build: bool,
    is_replay: bool,
    tamperings: &[Tampering<'_>],
) {
    let sequences = Rc::new(RefCell::new(Sequences::default()));
    let seen = sequences.clone();
    let prepare = move |bed: &mut Testbed, player| {
        bed.network.set_filter(move |packet| {
            packet
                .wire_bunches()
                .iter()
                .filter(|_| packet.direction == direction && packet.peer == player)
                .for_each(|bunch| seen.borrow_mut().note(&bunch.header));
            Fate::Pass
        });
    };
    if is_replay {
        let replay = Replay::from_bytes(damaged_replay(&[])).unwrap();
        let theatre = Theatre::new(replay, is_other_build, prepare).unwrap();
        rewrite(theatre, direction, &sequences, tamperings);
    } else {
        let game = Match::new(Envelope::Plain, is_other_build, prepare);
        rewrite(game, direction, &sequences, tamperings);
    }
}

fn rewrite(
    mut venue: impl Venue,
    direction: Direction,
    sequences: &RefCell<Sequences>,
    tamperings: &[Tampering<'_>],
) {
    let (caught, (bed, player)) = (Rc::new(RefCell::new(Vec::new())), venue.player());
    let net = caught.clone();
    bed.network.choose(usize::MAX, Fate::Drop, move |packet| {
        let is_caught = packet.direction == direction && packet.peer == player;
        net.borrow_mut().extend(is_caught.then(|| packet.bytes.to_vec()));
        is_caught
    });
    for tampering in tamperings.iter().take(24) {
        venue.step();
        let (bed, _) = venue.player();
        for forged in caught
            .take()
            .iter()
            .filter_map(|real| tampering.apply(real, &mut sequences.borrow_mut()))
        {
            let (now, addr) = (bed.now(), bed.addr(player));
            match direction {
                Direction::ToServer => bed.server.receive(now, addr, forged.bytes()),
                Direction::ToClient => {
                    bed[player].receive(now, Testbed::SERVER_ADDR, forged.bytes())
                }
            }
        }
    }
    venue.step();
    venue.check_bystander();
}
