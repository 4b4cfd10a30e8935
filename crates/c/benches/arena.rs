//! The `arena` workload on two servers, one driven through Rust and one through the C functions.
//!
//! They take turns, tick by tick, so that a noisy machine slows both alike. A tick is what
//! `bunchwire bench` counts: reading acknowledgements, the game's writes, and replication.
//!
//! `cargo bench -p bunchwire-c`

#![allow(unsafe_code, reason = "it calls the C functions as C would")]

use std::mem::{MaybeUninit, offset_of};
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;
use std::{ptr, slice};

use anyhow::{Result, ensure};
use bunchwire::config::Config;
use bunchwire::{
    Client, ClientEvent, Handle, Relevancy, Schema, SecretKey, Server, ServerEvent, Setup,
};
use bunchwire_bench::{ARENA, Body, Model, Samples, TICK_RATE, Unit, thread_time};
use bunchwire_c::*;

const SETTINGS: [&std::ffi::CStr; 3] = [c"MaxPlayers=64", c"MaxClientRate=0", c"RelevantTimeout=0"];
const JOINING_TICKS: u32 = 150;
const MEASURED_TICKS: u32 = 1000;

type Datagrams = Vec<(SocketAddr, Vec<u8>)>;

trait Contender {
    /// Runs a frame. Once its datagrams are ready it stops the clock, and only then copies them.
    fn tick(
        &mut self,
        now: Duration,
        waiting: &Datagrams,
        bodies: &[Body],
    ) -> (Duration, Datagrams);
}

struct Rust {
    server: Server,
    units: Vec<Handle<Unit>>,
}

impl Contender for Rust {
    fn tick(
        &mut self,
        now: Duration,
        waiting: &Datagrams,
        bodies: &[Body],
    ) -> (Duration, Datagrams) {
        let (server, start) = (&mut self.server, thread_time());
        waiting.iter().for_each(|(from, datagram)| server.receive(now, *from, datagram));
        server.dispatch(now);
        while let Some(event) = server.poll_event() {
            if let ServerEvent::Joined { player, .. } = event {
                let state = server.player_state(player).unwrap();
                server.set_relevancy(state, Relevancy::OwnerOnly).unwrap();
                server.possess(player, self.units[player.number() as usize]).unwrap();
            }
        }
        for (&unit, body) in self.units.iter().zip(bodies) {
            let unit = &mut server[unit];
            (unit.position, unit.yaw) = (body.position, body.yaw);
        }
        server.flush(now);
        let transmits = server.transmits();
        (thread_time() - start, transmits.map(|it| (it.to, it.bytes.to_vec())).collect())
    }
}

struct C {
    server: *mut bw_endpoint,
    units: Vec<bw_actor>,
    position: bw_property,
    yaw: bw_property,
}

#[track_caller]
fn check(status: bw_status) {
    assert_eq!(status, bw_status::BW_OK);
}

#[track_caller]
fn made<T>(make: impl FnOnce(Option<&mut MaybeUninit<T>>) -> bw_status) -> T {
    let mut value = MaybeUninit::uninit();
    check(make(Some(&mut value)));
    unsafe { value.assume_init() }
}

impl C {
    unsafe fn new(schema: &Schema, actors: usize) -> Self {
        let (json, settings) = (schema.to_json(), SETTINGS.map(|setting| setting.as_ptr()));
        unsafe {
            let options = bw_options {
                size: size_of::<bw_options>(),
                settings: settings.as_ptr(),
                setting_count: settings.len(),
                transport: BW_TRANSPORT_CALLER,
                ..std::mem::zeroed()
            };
            let schema = made(|out| bw_schema_from_json(json.as_ptr().cast(), json.len(), out));
            let class = made(|out| bw_find_class(schema, c"Unit".as_ptr(), out));
            let [position, yaw] = [c"position", c"yaw"]
                .map(|name| made(|out| bw_find_property(schema, class, name.as_ptr(), out)));
            let server = made(|out| bw_server_create(schema, &options, out));
            let units = (0..actors).map(|_| made(|out| bw_spawn(server, class, out))).collect();
            Self { server, units, position, yaw }
        }
    }

    unsafe fn seat(&self, player: bw_player) {
        let mut info =
            bw_player_info { size: size_of::<bw_player_info>(), ..unsafe { std::mem::zeroed() } };
        check(unsafe { bw_get_player_info(self.server, player, &mut info) });
        check(bw_set_relevancy(self.server, info.player_state, BW_RELEVANCY_OWNER_ONLY, 0.0, 0));
        check(bw_possess(self.server, player, self.units[player as usize]));
    }
}

impl Contender for C {
    fn tick(
        &mut self,
        now: Duration,
        waiting: &Datagrams,
        bodies: &[Body],
    ) -> (Duration, Datagrams) {
        let (server, now, start) = (self.server, now.as_micros() as u64, thread_time());
        let (units, stride) = (&self.units, size_of::<Body>());
        unsafe {
            for (from, bytes) in waiting {
                check(bw_receive(
                    server,
                    now,
                    Some(&(*from).into()),
                    bytes.as_ptr().cast(),
                    bytes.len(),
                ));
            }
            check(bw_begin_frame(server, now));
            let mut event = bw_event { size: size_of::<bw_event>(), ..std::mem::zeroed() };
            while bw_poll_event(server, &mut event) == bw_status::BW_OK {
                if event.kind == bw_event_kind::BW_EVENT_JOINED {
                    self.seat(event.player);
                }
            }
            for (property, offset, count) in [
                (self.position, offset_of!(Body, position), 3),
                (self.yaw, offset_of!(Body, yaw), 1),
            ] {
                let (actors, data) = (units.as_ptr(), bodies.as_ptr().byte_add(offset).cast());
                check(bw_set_many(
                    server,
                    actors,
                    units.len(),
                    property,
                    BW_TYPE_F32,
                    data,
                    count,
                    stride,
                ));
            }
            check(bw_end_frame(server, now));
            let mut first = MaybeUninit::new(ptr::null());
            let count = made(|count| bw_take_datagrams(server, Some(&mut first), count));
            let spent = thread_time() - start;
            let copy =
                |it: &bw_datagram| (it.to.into(), slice::from_raw_parts(it.data, it.size).to_vec());
            (spent, slice::from_raw_parts(first.assume_init(), count).iter().map(copy).collect())
        }
    }
}

/// A contender with its own clients, which are Rust's for both.
struct Lane {
    contender: Box<dyn Contender>,
    clients: Vec<Client>,
    waiting: Datagrams,
    ticks: Samples,
    updates: usize,
}

const SERVER: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 7777);

impl Lane {
    fn new(contender: impl Contender + 'static, setup: &Setup, clients: usize) -> Result<Self> {
        let join = |number| {
            let mut client = Client::new(setup, SecretKey::from_bytes([number; 32]), [number; 32])?;
            client.open_at(SERVER, &format!("?PlayerName={number}").parse()?)?;
            Ok(client)
        };
        let clients = (0..clients as u8).map(join).collect::<Result<_>>()?;
        let (contender, ticks) = (Box::new(contender), Samples::default());
        Ok(Self { contender, clients, waiting: Vec::new(), ticks, updates: 0 })
    }

    fn step(&mut self, now: Duration, bodies: &[Body]) {
        let (spent, sent) = self.contender.tick(now, &self.waiting, bodies);
        self.ticks.0.push(spent);
        self.waiting.clear();
        for (to, datagram) in sent {
            self.clients[usize::from(to.port())].receive(now, SERVER, &datagram);
        }
        for (port, client) in (0..).zip(&mut self.clients) {
            client.dispatch(now);
            while let Some(event) = client.poll_event() {
                self.updates += usize::from(matches!(event, ClientEvent::Changed(_)));
            }
            client.flush(now);
            let from = SocketAddr::from((Ipv4Addr::new(127, 0, 0, 2), port));
            self.waiting.extend(client.transmits().map(|it| (from, it.bytes.to_vec())));
        }
    }
}

fn main() -> Result<()> {
    let (arena, mut config) = (ARENA, Config::default());
    SETTINGS.iter().try_for_each(|setting| config.set(&setting.to_string_lossy()))?;
    let mut setup = Setup::new(Schema::builder().actor::<Unit>().build()?);
    setup.settings = config.settings()?;

    let mut server = Server::new(&setup, SecretKey::from_bytes([255; 32]), [255; 32])?;
    let units =
        (0..arena.actors).map(|_| server.spawn(Unit::default())).collect::<Result<_, _>>()?;
    let mut lanes = [
        Lane::new(Rust { server, units }, &setup, arena.clients)?,
        Lane::new(unsafe { C::new(&setup.schema, arena.actors) }, &setup, arena.clients)?,
    ];
    let mut model = Model::new(arena);
    for tick in 0..JOINING_TICKS + MEASURED_TICKS {
        model.advance();
        // Whichever goes first finds the model in the cache.
        lanes.reverse();
        for lane in &mut lanes {
            if tick == JOINING_TICKS {
                (lane.ticks, lane.updates) = (Samples::default(), 0);
            }
            lane.step(Duration::from_micros((1_000_000 / TICK_RATE).into()) * tick, &model.bodies);
        }
    }

    const { assert!((JOINING_TICKS + MEASURED_TICKS).is_multiple_of(2), "Rust is first again") };
    let expected = arena.clients * arena.actors * MEASURED_TICKS as usize;
    let updates = lanes.each_ref().map(|lane| lane.updates);
    ensure!(updates == [expected; 2], "{expected} updates were due, and {updates:?} arrived");
    let [rust, c] = lanes.map(|lane| lane.ticks.percentile_ms(50));
    println!(
        "arena, median of {MEASURED_TICKS} ticks: Rust {rust:.3} ms, C {c:.3} ms, ratio {:.2}",
        c / rust
    );
    Ok(())
}
