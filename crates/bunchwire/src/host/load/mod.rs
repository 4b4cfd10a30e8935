//! Load for a server, from bots that the game steers.

mod bot;
mod report;
mod runner;

use std::collections::HashMap;
use std::error::Error;
use std::ops::ControlFlow;
use std::time::Duration;

pub use self::bot::{Bot, Pilot};
pub use self::report::{BotErrors, LoadReport, Spread};

use self::runner::Runner;
use super::{ClientHost, Clock, HostError, KeyStore, Ticker};
use crate::{ClientState, Setup, Url};

/// Spreads the handshakes out, so that those who have joined are not kept waiting.
const JOINS_PER_TICK: usize = 16;

/// Plays on a server with many [bots](Bot), each a whole client on a socket of its own.
///
/// They all run on the calling thread. If the report's `ticks_per_second` is below the rate, that thread was
/// the limit: run several tests side by side.
///
/// ```no_run
/// # use bunchwire::host::{Clock, LoadTest, Pilot};
/// # use bunchwire::play::{Blend, InputNumber, Inputs, Pawn};
/// # use bunchwire::*;
/// # use std::time::Duration;
/// # #[derive(Actor, Blend, Clone)]
/// # #[net(rpcs(Inputs<Stick>))]
/// # struct Hero { #[net(position)] position: [f32; 2], last_input: InputNumber }
/// # #[derive(Net, Clone, Default, PartialEq)]
/// # struct Stick(f32);
/// # impl Pawn for Hero {
/// #     type Input = Stick;
/// #     fn last_input(&mut self) -> &mut InputNumber { &mut self.last_input }
/// # }
/// # fn test(setup: Setup, key: TicketKey, addr: std::net::SocketAddr, server_key: PublicKey)
/// # -> Result<(), Box<dyn std::error::Error>> {
/// let expires = Clock::new().now() + Duration::from_secs(60);
/// let report = LoadTest::new(&setup, 200).duration(Duration::from_secs(60)).run(
///     |n| key.issue(&Ticket::new(format!("bot-{n}"), format!("Bot{n}"), addr, server_key, expires)),
///     |_| Pilot::new(|hero: &Hero, _| Stick(if hero.position[0] < 50.0 { 1.0 } else { -1.0 })),
/// )?;
/// println!("{report}");
/// # Ok(()) }
/// ```
#[must_use]
pub struct LoadTest<'a> {
    setup: &'a Setup,
    count: usize,
    duration: Duration,
    rate: u32,
    keys: Option<KeyStore>,
    on_tick: Box<dyn FnMut(LoadProgress) -> ControlFlow<()> + 'a>,
}

/// How far a [`LoadTest`] has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LoadProgress {
    /// Since it began.
    pub elapsed: Duration,
    /// The bots that have a player now.
    pub playing: usize,
}

impl<'a> LoadTest<'a> {
    /// A test with `count` bots, for 10 seconds at 30 ticks a second.
    pub fn new(setup: &'a Setup, count: usize) -> Self {
        let (duration, on_tick) =
            (Duration::from_secs(10), Box::new(|_| ControlFlow::Continue(())));
        Self { setup, count, duration, rate: 30, keys: None, on_tick }
    }

    /// Sets how long it plays, joining included. It ends sooner if every bot's connection has.
    pub fn duration(self, duration: Duration) -> Self {
        Self { duration, ..self }
    }

    /// Sets the bots' frames a second.
    pub fn rate(self, rate: u32) -> Self {
        Self { rate, ..self }
    }

    /// Keeps a key for each bot's name, so that a later test resumes the same players, and pins the server's.
    /// Otherwise each bot is a stranger, whatever its name.
    pub fn keys(self, keys: Option<KeyStore>) -> Self {
        Self { keys, ..self }
    }

    /// Calls `on_tick` after each frame, to show progress or to end the test early.
    pub fn on_tick(self, on_tick: impl FnMut(LoadProgress) -> ControlFlow<()> + 'a) -> Self {
        Self { on_tick: Box::new(on_tick), ..self }
    }

    /// Runs the test, and has the bots say goodbye.
    ///
    /// `url` and `bot` get each bot's number, from 1, just before it joins. The other bots wait meanwhile, so
    /// ask a slow matchmaker beforehand. A URL without a name gets `Bot001` and so on.
    ///
    /// It fails if a URL or a socket cannot be had, or if two bots have one ticket. A bot that is refused or
    /// loses its connection is only in the report.
    pub fn run<B: Bot, E: Into<Box<dyn Error + Send + Sync>>>(
        mut self,
        mut url: impl FnMut(usize) -> Result<Url, E>,
        mut bot: impl FnMut(usize) -> B,
    ) -> Result<LoadReport, HostError> {
        let (clock, mut ticker) = (Clock::new(), Ticker::new(self.rate));
        let (started, mut runners, mut holders) = (clock.now(), Vec::new(), HashMap::new());
        let mut ticks = 0;
        let outcome = loop {
            let mut newcomers = (runners.len() + 1..=self.count).take(JOINS_PER_TICK);
            if let Err(error) = newcomers.try_for_each(|number| {
                let url =
                    url(number).map_err(|it| HostError::BotUrl { number, cause: it.into() })?;
                let client = self.open(number, url, &mut holders)?;
                runners.push(Runner::new(client, bot(number), clock.now()));
                Ok::<_, HostError>(())
            }) {
                break Err(error);
            }
            runners.iter_mut().for_each(|runner| runner.frame(clock.now()));
            ticker.wait();
            ticks += 1;
            let count = |state| runners.iter().filter(|it| it.client.state() == state).count();
            let (elapsed, playing) = (clock.now() - started, count(ClientState::Joined));
            if (self.on_tick)(LoadProgress { elapsed, playing }).is_break()
                || elapsed >= self.duration
                || count(ClientState::Idle) == self.count
            {
                break Ok(elapsed);
            }
        };

        runners.iter_mut().for_each(Runner::leave);
        while !runners.iter().all(|runner| runner.client.is_settled()) {
            ticker.wait();
            runners.iter_mut().for_each(|runner| runner.frame(clock.now()));
        }
        let records = Vec::from_iter(runners.into_iter().map(|runner| runner.record));
        Ok(LoadReport::of(self.count, outcome?, ticks, &records))
    }

    /// `holders` has the bot of each ticket so far.
    fn open(
        &self,
        number: usize,
        mut url: Url,
        holders: &mut HashMap<String, usize>,
    ) -> Result<ClientHost, HostError> {
        if let Some(first) = url.option("Ticket").and_then(|it| holders.insert(it.into(), number)) {
            return Err(HostError::SharedTicket(first, number));
        }
        if url.player_name().is_none() {
            url.set_option("PlayerName", &format!("Bot{number:03}"))?;
        }
        let mut client = ClientHost::new(self.setup, self.keys.clone())?;
        client.open(&url).map(|()| client)
    }
}
