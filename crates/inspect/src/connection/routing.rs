//! Finding a datagram's connection. One pair of addresses can have several in turn, or even at once,
//! and a connection can move to another pair.

use std::borrow::Cow;
use std::net::SocketAddr;
use std::rc::Rc;

use bunchwire::internals::wire::{Cookie, Handshake, HandshakeStep, PacketHeader, Side};
use bunchwire::internals::{Observer, PROTOCOL_VERSION, SealedDatagram};
use rustc_hash::FxHashMap;

use super::packets::Tracker;
use crate::framing::{Format, Framed};
use crate::ledger::{Ledger, Place};
use crate::payload::Reader;
use crate::{Connection, Detail, EventKind, LayoutSource, Subject, offload};

/// How many of the newest connections are searched for one that has moved.
const RECENT: usize = 4096;
/// For how long a further Initial is taken for a late copy, and not for the next connection.
const STRAGGLING_SECONDS: f64 = 2.0;

const SEALED: &str = "sealed; make the capture with --capture on the server or the client";
const UNOPENED: &str = "the end that made the capture dropped them unopened: they came before \
    their connection began or after it ended, or were forged";
const BAD_FRAMING: &str = "their framing fails: encrypted, compressed, damaged, or of another --wire-layout or --magic-bits";

pub(crate) struct Datagram<'a> {
    pub time: f64,
    pub frame: u64,
    pub from: SocketAddr,
    pub to: SocketAddr,
    pub bytes: Cow<'a, [u8]>,
    /// The connection id of the seal that was taken off.
    pub seal: Option<u32>,
    /// Whether one of the ends captured it, which takes off every seal that it can.
    pub is_from_an_end: bool,
}

impl Datagram<'_> {
    /// Counts it as undecoded.
    pub fn give_up(&self, cause: &'static str, detail: &'static str, ledger: &mut Ledger<'_>) {
        ledger.frame = self.frame;
        ledger.report.undecoded += 1;
        ledger.report.bits.undecoded += 8 * self.bytes.len() as u64;
        ledger.problem(Subject::Datagram, cause, detail);
    }
}

/// A client's and a server's address, between which Unreal's datagrams pass.
pub(crate) struct Route {
    format: Format,
    client: SocketAddr,
    server: SocketAddr,
    /// The connection that packets belong to.
    current: Option<usize>,
    /// One whose handshake is under way, while `current` may still be saying goodbye.
    dialing: Option<usize>,
}

impl Route {
    pub fn new(format: Format, client: SocketAddr, server: SocketAddr) -> Self {
        Self { format, client, server, current: None, dialing: None }
    }

    fn sender(&self, datagram: &Datagram<'_>) -> Side {
        if datagram.from == self.server { Side::Server } else { Side::Client }
    }

    fn connect(&mut self) -> Option<usize> {
        self.dialing.take().inspect(|&connection| self.current = Some(connection))
    }
}

pub(crate) struct Connections {
    /// For new connections, if they are known to be Bunchwire's.
    pub observer: Option<Rc<Observer>>,
    /// Their version of the protocol, until they state it.
    pub version: u8,
    /// In the order of the report's connections.
    trackers: Vec<Tracker>,
    by_seal: FxHashMap<u32, usize>,
}

impl Connections {
    pub fn new(observer: Option<Rc<Observer>>) -> Self {
        Self {
            observer,
            version: PROTOCOL_VERSION,
            trackers: Vec::new(),
            by_seal: FxHashMap::default(),
        }
    }

    pub fn finish(self, ledger: &mut Ledger<'_>) -> Vec<Reader> {
        self.trackers.into_iter().map(|tracker| tracker.finish(ledger)).collect()
    }

    /// Takes the datagrams of a new route. If they are packets that the server asks to restart the
    /// handshake for, they come from a known client's new address.
    pub fn receive_first(
        &mut self,
        route: &mut Route,
        datagrams: &[Datagram<'_>],
        ledger: &mut Ledger<'_>,
    ) {
        let mut format = route.format;
        if let [first, .., last] = datagrams
            && let Ok(Framed::Packet(packet, _)) = format.read(&first.bytes, Side::Client)
            && let Ok(Framed::Handshake(request)) = format.read(&last.bytes, Side::Server)
            && request.step == HandshakeStep::RestartRequest
        {
            route.current =
                self.find(route, ledger, |it| it.continues(Side::Client, &packet.header));
        }
        datagrams.iter().for_each(|datagram| self.receive(route, datagram, ledger));
    }

    pub fn receive(&mut self, route: &mut Route, datagram: &Datagram<'_>, ledger: &mut Ledger<'_>) {
        (ledger.time, ledger.frame) = (datagram.time, datagram.frame);
        let (from, bytes) = (route.sender(datagram), &*datagram.bytes);
        let current = route.current.filter(|_| route.dialing.is_none());
        route.format.is_bunchwire =
            current.map_or(self.observer.is_some(), |it| self.trackers[it].is_bunchwire());
        match route.format.read(bytes, from) {
            Ok(Framed::Handshake(handshake)) => {
                let connection = self.for_handshake(route, &handshake, ledger);
                let place = arrive(connection, route, datagram, ledger);
                self.trackers[connection].on_handshake(place, &handshake, bytes.len(), ledger);
            }
            Ok(Framed::Packet(packet, bunches)) => {
                let connection = self.for_packet(route, datagram, &packet.header, ledger);
                let (place, layout) =
                    (arrive(connection, route, datagram, ledger), route.format.framing.layout);
                ledger.report.bits.packet_headers += (8 * bytes.len() - packet.bunch_bits()) as u64;
                self.trackers[connection].on_packet(place, layout, &packet, &bunches, ledger);
            }
            Err(malformed) => {
                if let Some(sealed) = SealedDatagram::read(bytes)
                    && self.receive_sealed(route, datagram, sealed, ledger).is_some()
                {
                    return;
                }
                // A handshake with no packet behind it suggests encryption, and a search in vain.
                let has_packets = |it: usize| self.trackers[it].has_packets();
                if route.current.map_or(route.dialing.is_none(), has_packets)
                    && let Some(size) = offload::packet_size(bytes, route.format, from)
                {
                    ledger.report.datagrams += bytes.len().div_ceil(size) as u64 - 1;
                    for segment in bytes.chunks(size) {
                        self.receive(
                            route,
                            &Datagram { bytes: segment.into(), ..*datagram },
                            ledger,
                        );
                    }
                } else {
                    let connection = route.current.or(route.dialing);
                    give_up(connection, route, datagram, (BAD_FRAMING, malformed.0), ledger);
                }
            }
        }
    }

    /// Takes a datagram of the sealed envelope, unless it only looks like one.
    fn receive_sealed(
        &mut self,
        route: &mut Route,
        datagram: &Datagram<'_>,
        sealed: SealedDatagram,
        ledger: &mut Ledger<'_>,
    ) -> Option<()> {
        let dialing = route.dialing.or(route.current);
        let (connection, detail) = match sealed {
            SealedDatagram::Offer(cookie) => {
                (self.for_cookie(route, cookie, ledger), Detail::new("Offer"))
            }
            SealedDatagram::Answer => (dialing?, Detail::new("Answer")),
            SealedDatagram::Refusal(version) => {
                (dialing?, Detail::new("Refusal").with("envelope_version", version))
            }
            SealedDatagram::Finish(id) => {
                (self.for_seal(route, id, ledger)?, Detail::new("Finish"))
            }
            SealedDatagram::PathFrame(id) => {
                (*self.by_seal.get(&id)?, Detail::new("Address check"))
            }
            SealedDatagram::Reset(0) => (route.current?, Detail::new("Reset")),
            SealedDatagram::Reset(id) => {
                (self.by_seal.get(&id).copied().or(route.current)?, Detail::new("Reset"))
            }
            SealedDatagram::Packet(_) if datagram.is_from_an_end => {
                ledger.report.bits.unread += 8 * datagram.bytes.len() as u64;
                ledger.problem(Subject::Datagram, UNOPENED, "");
                return Some(());
            }
            SealedDatagram::Packet(id) => {
                let connection = self.for_seal(route, id, ledger)?;
                give_up(Some(connection), route, datagram, (SEALED, ""), ledger);
                return Some(());
            }
            _ => return None,
        };
        let place = arrive(connection, route, datagram, ledger);
        ledger.connection(place).sealed |= sealed != SealedDatagram::Reset(0);
        self.trackers[connection].on_step(place, &detail, datagram.bytes.len(), ledger);
        Some(())
    }

    fn for_handshake(
        &mut self,
        route: &mut Route,
        handshake: &Handshake,
        ledger: &mut Ledger<'_>,
    ) -> usize {
        use HandshakeStep::{Ack, Initial, Response, RestartRequest, RestartResponse};
        if let RestartResponse(cookie) = handshake.step {
            let moved = self.find(route, ledger, |it| it.cookie == Some(cookie));
            route.current = moved.or(route.current);
        }
        if matches!(handshake.step, Response | Ack) {
            let connection = self.for_cookie(route, handshake.voucher.cookie, ledger);
            if handshake.step == Ack && route.dialing == Some(connection) {
                route.connect();
            }
            return connection;
        }
        let is_about = |&current: &usize| {
            let Connection { first_seen, ending, .. } = &ledger.report.connections[current];
            let is_straggler = ending.is_none() && ledger.time < first_seen + STRAGGLING_SECONDS;
            handshake.restart
                || handshake.step == RestartRequest
                || (route.dialing.is_none() && (handshake.step != Initial || is_straggler))
        };
        route.current.filter(is_about).unwrap_or_else(|| self.dial(route, ledger))
    }

    /// The connection that a returned cookie makes, or has made.
    fn for_cookie(&mut self, route: &mut Route, cookie: Cookie, ledger: &mut Ledger<'_>) -> usize {
        let is_known = |&current: &usize| match self.trackers[current].cookie {
            Some(own) => own == cookie,
            None => route.dialing.is_none(),
        };
        route.current.filter(is_known).unwrap_or_else(|| {
            let connection = self.dial(route, ledger);
            self.trackers[connection].cookie = Some(cookie);
            connection
        })
    }

    fn dial(&mut self, route: &mut Route, ledger: &mut Ledger<'_>) -> usize {
        let connection = route.dialing.unwrap_or_else(|| self.begin(route, ledger));
        ledger.report.connections[connection].has_handshake = true;
        *route.dialing.insert(connection)
    }

    fn for_packet(
        &mut self,
        route: &mut Route,
        datagram: &Datagram<'_>,
        header: &PacketHeader,
        ledger: &mut Ledger<'_>,
    ) -> usize {
        if let Some(id) = datagram.seal {
            return self.for_seal(route, id, ledger).unwrap_or_else(|| {
                let connection = self.begin(route, ledger);
                ledger.report.connections[connection].sealed = true;
                self.by_seal.insert(id, connection);
                route.current = Some(connection);
                connection
            });
        }
        // The capture may lack the handshake's last step.
        let from = route.sender(datagram);
        let continues = |it: usize| self.trackers[it].continues(from, header);
        if route.current.is_none_or(|it| !continues(it) && route.dialing.is_some_and(continues)) {
            route.connect();
        }
        let connection = route.current.unwrap_or_else(|| self.begin(route, ledger));
        *route.current.insert(connection)
    }

    /// The sealed connection with this id, which a key exchange may just have made.
    fn for_seal(&mut self, route: &mut Route, id: u32, ledger: &Ledger<'_>) -> Option<usize> {
        let is_sealed = |it: usize| ledger.report.connections[it].sealed;
        if !self.by_seal.contains_key(&id) && route.dialing.is_some_and(is_sealed) {
            self.by_seal.insert(id, route.connect()?);
        }
        self.by_seal.get(&id).copied()
    }

    /// The newest connection to the route's server that `is_it`.
    fn find(
        &self,
        route: &Route,
        ledger: &Ledger<'_>,
        is_it: impl Fn(&Tracker) -> bool,
    ) -> Option<usize> {
        (0..self.trackers.len()).rev().take(RECENT).find(|&it| {
            ledger.report.connections[it].server == route.server && is_it(&self.trackers[it])
        })
    }

    fn begin(&mut self, route: &Route, ledger: &mut Ledger<'_>) -> usize {
        let index = self.trackers.len();
        self.trackers.push(Tracker::new(index, Reader::new(self.observer.clone(), self.version)));
        ledger.charge(size_of::<Tracker>() + 2 * size_of::<Connection>());
        ledger.report.connections.push(Connection {
            number: index + 1,
            client: route.client,
            server: route.server,
            layout: route.format.framing.layout.to_string(),
            layout_from: route.format.source,
            magic_bits: route.format.framing.magic_bits,
            sealed: false,
            has_handshake: false,
            network_version: None,
            player: None,
            map: None,
            ending: None,
            first_seen: ledger.time,
            last_seen: ledger.time,
            traffic: Default::default(),
            story: Vec::new(),
            exports: Vec::new(),
        });
        index
    }
}

/// Counts a datagram for its connection, and notes what its route says about that.
fn arrive(index: usize, route: &Route, datagram: &Datagram<'_>, ledger: &mut Ledger<'_>) -> Place {
    let from = route.sender(datagram);
    let place = Place { connection: index, life: None, from, packet: None, sent: None };
    ledger.count_datagram(place, datagram.bytes.len());
    let connection = ledger.connection(place);
    if connection.layout_from == LayoutSource::Assumed
        && route.format.source != connection.layout_from
    {
        connection.layout = route.format.framing.layout.to_string();
        connection.layout_from = route.format.source;
    }
    if from == Side::Client && connection.client != route.client {
        connection.client = route.client;
        ledger.narrate(
            place,
            EventKind::Moved,
            0,
            &Detail::new(format!("Moves to {}", route.client)),
        );
    }
    place
}

fn give_up(
    connection: Option<usize>,
    route: &Route,
    datagram: &Datagram<'_>,
    (cause, detail): (&'static str, &'static str),
    ledger: &mut Ledger<'_>,
) {
    datagram.give_up(cause, detail, ledger);
    if let Some(connection) = connection {
        let place = arrive(connection, route, datagram, ledger);
        ledger.connection(place).traffic[place.from].undecoded += 1;
    }
}
