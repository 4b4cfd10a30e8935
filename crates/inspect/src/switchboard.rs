//! From frames to datagrams, and from datagrams to the pair of addresses that they pass between.

use std::borrow::Cow;
use std::net::SocketAddr;
use std::rc::Rc;
use std::time::Duration;

use bunchwire::internals::wire::{Side, WireLayout};
use bunchwire::internals::{Observer, PROTOCOL_VERSION};
use rustc_hash::FxHashMap;

use crate::capture::{Description, Frame, Item};
use crate::connection::{Connections, Datagram, Route};
use crate::framing::{Format, Framed, Given};
use crate::ledger::Ledger;
use crate::payload::Reader;
use crate::{Options, Subject, offload};

/// Datagrams of strangers are judged when there are this many, and again at `PATIENCE`.
const FIRST_LOOK: usize = 4;
const PATIENCE: usize = 32;
/// All strangers' datagrams together. Beyond it they are all judged as they are.
const WAITING_BYTES: usize = 4 << 20;
/// A schema's memory, for each byte of its text.
const SCHEMA_GROWTH: usize = 16;

const SNAPPED: &str = "cut by the capture's snap length; capture with -s 0";
const FOREIGN: &str = "no handshake or run of packets shows that they are Unreal's: another \
    protocol, or an encrypted or sealed connection that began before the capture";

type Pair = [SocketAddr; 2];

pub(crate) struct Switchboard<'a> {
    options: &'a Options,
    /// The end that wrote this section of the capture, and its layout.
    author: Option<(Side, WireLayout)>,
    first_frame: Option<Duration>,
    connections: Connections,
    routes: FxHashMap<Pair, Route>,
    servers: FxHashMap<SocketAddr, Format>,
    /// Datagrams between addresses that are not known to speak Unreal's protocol.
    strangers: FxHashMap<Pair, Vec<Datagram<'static>>>,
    waiting_bytes: usize,
}

impl<'a> Switchboard<'a> {
    pub fn new(options: &'a Options) -> Self {
        let observer = options.schema.clone().map(|schema| Rc::new(Observer::new(schema)));
        Self {
            options,
            author: None,
            first_frame: None,
            connections: Connections::new(observer),
            routes: FxHashMap::default(),
            servers: FxHashMap::default(),
            strangers: FxHashMap::default(),
            waiting_bytes: 0,
        }
    }

    pub fn take(&mut self, item: Item<'_>, ledger: &mut Ledger<'_>) {
        match item {
            Item::Section(description) => self.begin_section(description, ledger),
            Item::Frame(frame) => self.take_frame(&frame, ledger),
            Item::Damaged => {
                ledger.report.frames += 1;
                ledger.frame = ledger.report.frames;
                ledger.problem(Subject::Frame, "its record in the file is damaged", "");
            }
        }
    }

    /// Deals with all that still waits, and returns what each connection has learned of its game.
    pub fn finish(mut self, ledger: &mut Ledger<'_>) -> Vec<Reader> {
        self.judge_all_strangers(ledger);
        (ledger.time, ledger.frame) = (ledger.report.seconds, ledger.report.frames);
        self.connections.finish(ledger)
    }

    fn begin_section(&mut self, description: Option<Description>, ledger: &mut Ledger<'_>) {
        self.author = description.as_ref().map(|it| (it.end, it.layout));
        self.connections.version = description.as_ref().map_or(PROTOCOL_VERSION, |it| it.version);
        if self.options.schema.is_none() {
            ledger.charge(description.as_ref().map_or(0, |it| it.bytes * SCHEMA_GROWTH));
            self.connections.observer = description.map(|it| Rc::new(Observer::new(it.schema)));
        }
    }

    fn given(&self) -> Given {
        Given {
            layout: self.options.layout.or(self.author.map(|(_, layout)| layout)),
            magic_bits: self.options.magic_bits.or(self.author.map(|_| 0)),
        }
    }

    fn take_frame(&mut self, frame: &Frame<'_>, ledger: &mut Ledger<'_>) {
        let report = &mut ledger.report;
        report.frames += 1;
        (ledger.time, ledger.frame) = (report.seconds, report.frames);
        if let Some(time) = frame.time {
            let first = *self.first_frame.get_or_insert(time);
            ledger.time = time.saturating_sub(first).as_micros() as f64 / 1e6;
            report.started = first.as_secs_f64();
            report.seconds = report.seconds.max(ledger.time);
        }
        let udp = match frame.udp() {
            Ok(udp) if self.options.reads([udp.from, udp.to]) => udp,
            Ok(_) => return,
            Err(cause) => return ledger.problem(Subject::Frame, cause, ""),
        };
        let (seal, bytes) = (frame.remarks.seal, udp.payload.len() as u64);
        report.datagrams += 1;
        report.bytes += bytes;
        report.seal_bytes += seal.map_or(0, |seal| u64::from(seal.bytes).saturating_sub(bytes));
        let datagram = Datagram {
            time: ledger.time,
            frame: ledger.frame,
            from: udp.from,
            to: udp.to,
            bytes: Cow::Borrowed(udp.payload),
            seal: seal.map(|seal| seal.connection_id),
            is_from_an_end: self.author.is_some(),
        };
        if udp.is_cut {
            return datagram.give_up(SNAPPED, "", ledger);
        }
        let authored = self.author.zip(frame.remarks.is_outgoing);
        let sender = authored.map(|((end, _), is_out)| if is_out { end } else { end.peer() });
        let is_known = self.routes.contains_key(&pair_of(&datagram));
        let Some(size) = offload::sealed_size(udp.payload, is_known) else {
            return self.pass_on(datagram, sender, ledger);
        };
        ledger.report.datagrams += udp.payload.len().div_ceil(size) as u64 - 1;
        for segment in udp.payload.chunks(size) {
            self.pass_on(Datagram { bytes: segment.into(), ..datagram }, sender, ledger);
        }
    }

    fn pass_on(&mut self, datagram: Datagram<'_>, sender: Option<Side>, ledger: &mut Ledger<'_>) {
        match self.routes.get_mut(&pair_of(&datagram)) {
            Some(route) => self.connections.receive(route, &datagram, ledger),
            None => self.meet_stranger(datagram, sender, ledger),
        }
    }

    fn meet_stranger(
        &mut self,
        datagram: Datagram<'_>,
        sender: Option<Side>,
        ledger: &mut Ledger<'_>,
    ) {
        let (pair, given) = (pair_of(&datagram), self.given());
        let found = given
            .find_by_handshake(&datagram.bytes)
            .or_else(|| self.restart_request(&datagram))
            .or_else(|| given.certain().zip(datagram.seal).map(|(format, _)| (format, None)));
        let server = sender.or(found.and_then(|(_, sender)| sender));
        let server =
            server.map(|sender| if sender == Side::Server { datagram.from } else { datagram.to });

        self.waiting_bytes += footprint(&datagram);
        let waiting = self.strangers.entry(pair).or_default();
        waiting.push(Datagram { bytes: Cow::Owned(datagram.bytes.into_owned()), ..datagram });
        let count = waiting.len();
        match found {
            Some((format, _)) => self.resolve(pair, Some(format), server, ledger),
            None if count == FIRST_LOOK || count == PATIENCE => {
                self.judge(pair, count == PATIENCE, server, ledger)
            }
            None if self.waiting_bytes > WAITING_BYTES => self.judge_all_strangers(ledger),
            None => {}
        }
    }

    /// A legacy restart request is one byte, which means something only from a known server.
    fn restart_request(&self, datagram: &Datagram<'_>) -> Option<(Format, Option<Side>)> {
        let mut format = *self.servers.get(&datagram.from)?;
        let framed = format.read(&datagram.bytes, Side::Server);
        matches!(framed, Ok(Framed::Handshake(_))).then_some((format, Some(Side::Server)))
    }

    fn judge(
        &mut self,
        pair: Pair,
        is_last_chance: bool,
        server: Option<SocketAddr>,
        ledger: &mut Ledger<'_>,
    ) {
        let waiting = self.strangers[&pair].iter();
        let waiting = waiting.map(|it| (usize::from(it.from == pair[0]), &*it.bytes));
        let format = self.given().find_by_packets(waiting, is_last_chance);
        if format.is_some() || is_last_chance {
            self.resolve(pair, format, server, ledger);
        }
    }

    fn judge_all_strangers(&mut self, ledger: &mut Ledger<'_>) {
        let mut pairs =
            Vec::from_iter(self.strangers.iter().map(|(pair, all)| (all[0].frame, *pair)));
        pairs.sort_unstable();
        pairs.into_iter().for_each(|(_, pair)| self.judge(pair, true, None, ledger));
    }

    /// Passes on the datagrams that have waited, or gives up on them if they have no format.
    fn resolve(
        &mut self,
        pair: Pair,
        format: Option<Format>,
        server: Option<SocketAddr>,
        ledger: &mut Ledger<'_>,
    ) {
        let waiting = self.strangers.remove(&pair).unwrap_or_default();
        self.waiting_bytes -= waiting.iter().map(footprint).sum::<usize>();
        let Some(format) = format else {
            return waiting.iter().for_each(|datagram| datagram.give_up(FOREIGN, "", ledger));
        };
        let server = server.unwrap_or_else(|| self.likely_server(pair));
        let client = if server == pair[0] { pair[1] } else { pair[0] };
        let mut route = Route::new(format, client, server);
        self.connections.receive_first(&mut route, &waiting, ledger);
        self.servers.insert(server, format);
        self.routes.insert(pair, route);
        ledger.charge(2 * size_of::<(Pair, Route)>());
    }

    /// Systems give clients high ports.
    fn likely_server(&self, pair: Pair) -> SocketAddr {
        let rank = |end: &SocketAddr| {
            (Some(end.port()) != self.options.port, !self.servers.contains_key(end), end.port())
        };
        std::cmp::min_by_key(pair[0], pair[1], rank)
    }
}

fn pair_of(datagram: &Datagram<'_>) -> Pair {
    [datagram.from.min(datagram.to), datagram.from.max(datagram.to)]
}

/// With the list and the table's entry, which it may have to itself.
fn footprint(datagram: &Datagram<'_>) -> usize {
    8 * size_of_val(datagram) + datagram.bytes.len()
}
