//! What the game of a rush sends, and the count of what arrives.

use std::collections::VecDeque;
use std::time::Duration;

use bunchwire::testkit::{Peer, Testbed};
use bunchwire::{Actor, ActorId, ClientEvent, Handle, Rpc, Schema, ServerEvent};

use crate::Checked;
use crate::dice::Dice;
use crate::tally::Log;

/// The share of a connection that each of the scheduler's four lanes is promised.
pub const LANE: f64 = 0.25;
/// What a walker's update takes at most.
const UPDATE_BYTES: f64 = 8.0;
const VOICE_BYTES: usize = 40;
const MURAL_BYTES: usize = 5000;
const LARGE_SPAWNS_AT_ONCE: f64 = 4.0;

#[derive(Actor, Clone, Default)]
struct Walker {
    steps: u16,
}

#[derive(Actor, Clone, Default)]
struct Spark {}

#[derive(Actor, Clone, Default)]
#[net(rpcs(Hum))]
struct Mural {
    pixels: Vec<u8>,
}

#[derive(Actor, Clone, Default)]
#[net(rpcs(Tell, Ask, Voice, Speak))]
struct Radio {}

#[derive(Rpc)]
#[net(client, reliable)]
struct Tell(u32);

#[derive(Rpc)]
#[net(server, reliable)]
struct Ask(u32);

#[derive(Rpc)]
#[net(multicast)]
struct Voice(Vec<u8>);

#[derive(Rpc)]
#[net(server)]
struct Speak(Vec<u8>);

#[derive(Rpc)]
#[net(multicast)]
struct Hum;

pub fn schema() -> Schema {
    let schema = Schema::builder().actor::<Walker>().actor::<Spark>().actor::<Mural>();
    schema.actor::<Radio>().build().expect("the classes are valid")
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Spawns,
    Closes,
    LargeSpawns,
    ReliableDown,
    ReliableUp,
    UnreliableDown,
    UnreliableUp,
}

impl Kind {
    pub const ALL: [Self; 7] = [
        Self::Spawns,
        Self::Closes,
        Self::LargeSpawns,
        Self::ReliableDown,
        Self::ReliableUp,
        Self::UnreliableDown,
        Self::UnreliableUp,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Spawns => "spawns",
            Self::Closes => "closes",
            Self::LargeSpawns => "large spawns",
            Self::ReliableDown => "reliable calls to the client",
            Self::ReliableUp => "reliable calls to the server",
            Self::UnreliableDown => "unreliable calls to the client",
            Self::UnreliableUp => "unreliable calls to the server",
        }
    }

    /// Spawns and closes are in one lane, as are large spawns and reliable calls.
    pub fn share(self) -> f64 {
        match self {
            Self::Spawns | Self::Closes | Self::LargeSpawns | Self::ReliableDown => LANE / 2.0,
            Self::ReliableUp | Self::UnreliableDown | Self::UnreliableUp => LANE,
        }
    }

    /// The bytes that may have been sent before any of them counts as having arrived.
    pub fn lump(self) -> f64 {
        match self {
            Self::LargeSpawns => LARGE_SPAWNS_AT_ONCE * self.bytes(),
            _ => 0.0,
        }
    }

    /// What one of them takes.
    fn bytes(self) -> f64 {
        match self {
            Self::Spawns => 14.0,
            Self::Closes => 8.0,
            Self::LargeSpawns => MURAL_BYTES as f64,
            Self::ReliableDown | Self::ReliableUp => 6.0,
            Self::UnreliableDown | Self::UnreliableUp => VOICE_BYTES as f64,
        }
    }
}

/// In bytes, since they were last taken.
#[derive(Clone, Copy, Default)]
pub struct Figures {
    pub offered: f64,
    pub arrived: f64,
    /// All that has yet to arrive, of a kind that is not shed.
    pub outstanding: Option<f64>,
}

pub struct Flows {
    radios: [Handle<Radio>; 2],
    /// With the steps that the client has of each, and when those came.
    walkers: Vec<(Handle<Walker>, u16, Duration)>,
    murals: Vec<Handle<Mural>>,
    /// Those that the client has, the oldest first.
    sparks: VecDeque<ActorId>,
    /// By kind, how many the game makes in a tick.
    paces: [usize; Kind::ALL.len()],
    figures: [Figures; Kind::ALL.len()],
}

fn refused(error: impl std::fmt::Display) -> String {
    format!("the game is refused: {error}")
}

impl Flows {
    /// The reliable calls fit into their share of `capacity`. The rest may be far too much.
    pub fn random(
        bed: &mut Testbed,
        peer: Peer,
        capacity: f64,
        dice: &mut Dice,
        log: &mut Log,
    ) -> Checked<Self> {
        let controller = bed[peer].players()[0].controller.id();
        let mut radio = || bed.server.spawn(Radio {}).map_err(refused);
        let radios = [radio()?, radio()?];
        for radio in radios {
            bed.server.set_owner(radio, Some(controller)).map_err(refused)?;
        }
        let walkers = (0..dice.one_of([3, 50, 300]))
            .map(|_| Ok((bed.server.spawn(Walker::default()).map_err(refused)?, 0, bed.now())))
            .collect::<Checked<Vec<_>>>()?;
        bed.settle();
        bed.events(peer);

        let fitting =
            |kind: Kind| (kind.share() * capacity * bed.tick.as_secs_f64() / kind.bytes()) as usize;
        let paces = Kind::ALL.map(|kind| match kind {
            Kind::Spawns | Kind::Closes => dice.one_of([0, 1, 20]),
            Kind::LargeSpawns => dice.one_of([0, 0, 1]),
            Kind::ReliableDown | Kind::ReliableUp => dice.one_of([0, 1, fitting(kind)]),
            Kind::UnreliableDown | Kind::UnreliableUp => dice.one_of([0, 2, 150]),
        });
        let told = Vec::from_iter(Kind::ALL.map(Kind::name).into_iter().zip(paces));
        log.say(format_args!("a rush of {} walkers, and in a tick {told:?}", walkers.len()));
        let figures = Kind::ALL.map(|kind| Figures {
            outstanding: (!matches!(kind, Kind::UnreliableDown | Kind::UnreliableUp))
                .then_some(0.0),
            ..Figures::default()
        });
        Ok(Self { radios, walkers, murals: Vec::new(), sparks: VecDeque::new(), paces, figures })
    }

    /// One tick of the game, on both ends.
    pub fn offer(&mut self, bed: &mut Testbed, peer: Peer, dice: &mut Dice) -> Checked {
        self.walkers.iter().for_each(|&(walker, ..)| bed.server[walker].steps += 1);
        for &mural in self.murals.iter().filter(|_| dice.chance(0.03)) {
            bed.server.call(mural, Hum).map_err(refused)?;
        }
        for (kind, pace) in Kind::ALL.into_iter().zip(self.paces) {
            for _ in 0..pace {
                if self.make(kind, bed, peer)? {
                    let figures = &mut self.figures[kind as usize];
                    figures.offered += kind.bytes();
                    figures.outstanding.iter_mut().for_each(|it| *it += kind.bytes());
                }
            }
        }
        Ok(())
    }

    /// Says whether there was one to make.
    fn make(&mut self, kind: Kind, bed: &mut Testbed, peer: Peer) -> Checked<bool> {
        const MOST_SPARKS: usize = 8000;
        let [reliable, unreliable] = self.radios;
        let called = match kind {
            Kind::Spawns if bed.server.table_sizes().actors >= MOST_SPARKS => return Ok(false),
            Kind::Spawns => return bed.server.spawn(Spark {}).map(|_| true).map_err(refused),
            Kind::Closes => {
                return Ok(self.sparks.pop_front().is_some_and(|it| bed.server.destroy(it)));
            }
            Kind::LargeSpawns => {
                let pixels = (0..MURAL_BYTES).map(|at| at as u8).collect();
                self.murals.push(bed.server.spawn(Mural { pixels }).map_err(refused)?);
                Ok(())
            }
            Kind::ReliableDown => bed.server.call(reliable, Tell(7)),
            Kind::ReliableUp => bed[peer].call(reliable, Ask(7)),
            Kind::UnreliableDown => bed.server.call(unreliable, Voice(vec![7; VOICE_BYTES])),
            Kind::UnreliableUp => bed[peer].call(unreliable, Speak(vec![7; VOICE_BYTES])),
        };
        called.map(|()| true).map_err(refused)
    }

    pub fn on_client_event(&mut self, event: &ClientEvent) {
        match event {
            ClientEvent::Spawned(actor)
                if self.murals.binary_search_by_key(&actor.guid(), |it| it.id().guid()).is_ok() =>
            {
                self.count(Kind::LargeSpawns)
            }
            ClientEvent::Spawned(actor) => {
                self.sparks.push_back(*actor);
                self.count(Kind::Spawns);
            }
            ClientEvent::Despawned { .. } => self.count(Kind::Closes),
            ClientEvent::Rpc(call) if call.rpc().name == "Tell" => self.count(Kind::ReliableDown),
            ClientEvent::Rpc(call) if call.rpc().name == "Voice" => {
                self.count(Kind::UnreliableDown)
            }
            _ => {}
        }
    }

    pub fn on_server_event(&mut self, event: &ServerEvent) {
        match event {
            ServerEvent::Rpc { call, .. } if call.rpc().name == "Ask" => {
                self.count(Kind::ReliableUp)
            }
            ServerEvent::Rpc { .. } => self.count(Kind::UnreliableUp),
            _ => {}
        }
    }

    fn count(&mut self, kind: Kind) {
        let figures = &mut self.figures[kind as usize];
        figures.arrived += kind.bytes();
        figures.outstanding.iter_mut().for_each(|it| *it -= kind.bytes());
    }

    pub fn take_figures(&mut self, kind: Kind) -> Figures {
        let figures = &mut self.figures[kind as usize];
        std::mem::replace(figures, Figures { offered: 0.0, arrived: 0.0, ..*figures })
    }

    /// When the client last heard of the walker that it has waited longest for, and the bytes of all.
    pub fn stalest_walker(&mut self, bed: &Testbed, peer: Peer) -> (Duration, f64) {
        for (walker, steps, heard) in &mut self.walkers {
            if std::mem::replace(steps, bed[peer][*walker].steps) != *steps {
                *heard = bed.now();
            }
        }
        let stalest = self.walkers.iter().map(|&(.., heard)| heard).min();
        (stalest.unwrap_or(bed.now()), self.walkers.len() as f64 * UPDATE_BYTES)
    }
}
