//! The demo's server and bots, each on its own socket, run in turn on one thread.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, ensure};
use bunchwire::host::{KeyStore, ServerHost, Ticker};
use bunchwire::{
    ActorId, ChannelStep, ChannelTrace, ClientEvent, Emulation, EndReason, PlayerInfo, ServerEvent,
    Setup,
};
use bunchwire_sample::Game;
use tempfile::TempDir;

use super::narrator::{Narrator, SERVER};
use crate::bot::Bot;
use crate::output;

/// Percent of datagrams dropped in each direction.
pub const LOSS: f64 = 10.0;
const TICK_RATE: u32 = 60;
const TIMEOUT: Duration = Duration::from_millis(1500);
const LONGEST_WAIT_FRAMES: u64 = 20 * TICK_RATE as u64;

pub struct Stage {
    pub server: ServerHost,
    pub game: Game,
    pub bots: Vec<Bot>,
    pub bots_walk: bool,
    pub narrator: Narrator,
    setup: Setup,
    ticker: Ticker,
    frame: u64,
    watch: Option<Watch>,
    /// It has the server's key and checkpoint.
    folder: TempDir,
}

/// The channel that carries one actor to the first bot.
struct Watch {
    actor: ActorId,
    index: Option<u16>,
    /// Those that the server has taken.
    steps: Vec<ChannelStep>,
}

impl Stage {
    pub fn new(narrator: Narrator) -> anyhow::Result<Self> {
        let folder = TempDir::new().context("cannot make a folder for the checkpoint")?;
        let setup = configured(bunchwire_sample::setup());
        let mut server = start_server(&setup, (Ipv4Addr::LOCALHOST, 0).into(), &folder)?;
        server.set_tracing(true);
        Ok(Self {
            game: Game::new(&mut server, 0)?,
            server,
            bots: Vec::new(),
            bots_walk: true,
            narrator,
            setup,
            ticker: Ticker::new(TICK_RATE),
            frame: 0,
            watch: None,
            folder,
        })
    }

    /// Drops the server, and after so many frames starts one of the given build at its address.
    pub fn replace_server(&mut self, frames: u64, setup: Setup) -> anyhow::Result<()> {
        let addr = self.server.local_addr();
        // A stand-in that nobody talks to, since the old one has to let go of its port and file.
        self.server = ServerHost::bind(&self.setup, (Ipv4Addr::LOCALHOST, 0).into(), None)?;
        self.watch = None;
        (0..frames).for_each(|_| self.step_bots());
        self.server = start_server(&configured(setup), addr, &self.folder)?;
        self.game = Game::new(&mut self.server, 0)?;
        self.game.resume_match(&mut self.server)?;
        self.server.begin_frame(self.now());
        self.handle_server_events()
    }

    pub fn add_bot(&mut self, name: &str) -> anyhow::Result<()> {
        let url = self.server.local_addr().to_string().parse()?;
        let mut bot = Bot::join(&self.setup, None, &url, name, self.bots.len() as u64)?;
        bot.client.set_tracing(self.bots.is_empty());
        self.bots.push(bot);
        Ok(())
    }

    /// A bot's player, as the server has it.
    pub fn player(&self, bot: usize) -> anyhow::Result<PlayerInfo> {
        let name = &self.bots[bot].name;
        let player = self.server.players().find(|player| player.name == *name);
        player.with_context(|| format!("the server has lost {name}"))
    }

    pub fn tell(&mut self, who: &str, text: &str) {
        self.narrator.tell(self.frame, who, text);
    }

    /// Has the life of this actor's channel to the first bot told from now on.
    pub fn watch(&mut self, actor: ActorId) {
        self.watch = Some(Watch { actor, index: None, steps: Vec::new() });
    }

    pub fn has_reached(&self, step: ChannelStep) -> bool {
        self.watch.as_ref().is_some_and(|watch| watch.steps.contains(&step))
    }

    pub fn run(&mut self, frames: u64) -> anyhow::Result<()> {
        (0..frames).try_for_each(|_| self.step())
    }

    pub fn run_until(&mut self, what: &str, is_done: impl Fn(&Self) -> bool) -> anyhow::Result<()> {
        let deadline = self.frame + LONGEST_WAIT_FRAMES;
        while !is_done(self) {
            ensure!(self.frame < deadline, "gave up waiting for {what}: is loopback UDP blocked?");
            self.step()?;
        }
        Ok(())
    }

    /// Time is counted in frames, so that a pause of the whole process times nobody out.
    fn now(&self) -> Duration {
        Duration::from_secs(self.frame) / TICK_RATE
    }

    /// From the server's flush to its next dispatch, so that the story acts in the middle of a frame.
    fn step(&mut self) -> anyhow::Result<()> {
        self.server.end_frame(self.now());
        self.handle_server_events()?;
        self.step_bots();
        self.server.begin_frame(self.now());
        self.handle_server_events()?;
        Ok(self.game.tick(&mut self.server)?)
    }

    fn step_bots(&mut self) {
        for at in 0..self.bots.len() {
            let now = self.now();
            self.bots[at].client.begin_frame(now);
            while let Some(event) = self.bots[at].client.poll_event() {
                self.tell_client_event(at, event);
            }
            self.bots[at].send(now, self.bots_walk);
        }
        self.ticker.wait();
        self.frame += 1;
    }

    fn handle_server_events(&mut self) -> anyhow::Result<()> {
        while let Some(event) = self.server.poll_event() {
            self.game.on_event(&mut self.server, &event)?;
            match event {
                ServerEvent::Trace { player, trace, .. }
                    if self.player(0).is_ok_and(|it| it.id == player) =>
                {
                    self.tell_server_trace(trace);
                }
                ServerEvent::Joined { name, resumed: true, controller, .. } => {
                    self.tell(
                        SERVER,
                        &format!("knows {name}'s key, and gives back controller {controller}"),
                    );
                }
                ServerEvent::Left { name, ending, .. } if !self.server.is_restored() => {
                    self.tell(SERVER, &format!("loses {name} ({ending}), and keeps his actors"));
                }
                ServerEvent::Restored { tick, .. } => {
                    let (actors, players) =
                        (self.server.actors().count(), self.server.players().count());
                    self.tell(SERVER, &format!("restores the match at tick {tick}: {actors} actors, and {players} players to wait for"));
                }
                ServerEvent::HandedOver { tick, .. } => {
                    self.tell(
                        SERVER,
                        &format!("has run all calls, writes tick {tick}, and sends the players on"),
                    );
                }
                ServerEvent::Warning(message) => output::warn(&message),
                _ => {}
            }
        }
        Ok(())
    }

    fn tell_server_trace(&mut self, trace: ChannelTrace) {
        let Some(watch) = &mut self.watch else { return };
        if trace.actor == Some(watch.actor) || watch.index == Some(trace.index) {
            watch.index = Some(trace.index);
            watch.steps.push(trace.step);
            self.narrator.trace(self.frame, SERVER, trace);
        }
    }

    fn tell_client_event(&mut self, bot: usize, event: ClientEvent) {
        let name = self.bots[bot].name.clone();
        let watched = self.watch.as_ref().and_then(|watch| watch.index);
        match event {
            ClientEvent::Trace(trace) if watched == Some(trace.index) => {
                self.narrator.trace(self.frame, &name, trace);
            }
            ClientEvent::Joined { controller, pawn: Some(pawn), resumed, .. } => {
                let verb = if resumed { "is back" } else { "is in the game" };
                self.tell(&name, &format!("{verb}, with controller {controller} and pawn {pawn}"));
            }
            ClientEvent::Closed(ending) if ending.reason == EndReason::Handover => {
                self.tell(&name, "follows, and knows which key to expect")
            }
            ClientEvent::Closed(ending) => {
                self.tell(&name, &format!("loses the server ({ending})"))
            }
            _ => {}
        }
    }
}

fn configured(mut setup: Setup) -> Setup {
    let settings = &mut setup.settings;
    (settings.auto_reconnect, settings.network_version) = (true, Some(1));
    settings.connection_timeout = TIMEOUT;
    // A player who stands still sends only keep-alives, and a run of those can be lost.
    settings.keep_alive_time = TIMEOUT / 30;
    setup
}

fn start_server(setup: &Setup, addr: SocketAddr, folder: &TempDir) -> anyhow::Result<ServerHost> {
    let mut server = ServerHost::bind(setup, addr, Some(KeyStore::open(Some(folder.path()))?))?;
    server.checkpoint(folder.path().join("match"))?;
    server.set_emulation(Emulation::lossy(LOSS));
    Ok(server)
}
