//! The client, as the page's JavaScript calls it.

use std::time::Duration;

use bunchwire::browser::BrowserHost;
use bunchwire::replay::Cue;
use bunchwire::{ActorId, ClientEvent, Emulation, Envelope, Setup, Url, Watch};
use bunchwire_sample::{Controls, Recap, View};
use wasm_bindgen::prelude::*;

use crate::frame::{self, Notice};
use crate::{Terms, watching};

/// Someone who is looking at a frozen game should soon be told why.
const TIMEOUT: Duration = Duration::from_secs(10);

/// One player or spectator of the sample game.
#[wasm_bindgen]
pub struct Player {
    client: BrowserHost,
    setup: Setup,
    view: View,
    killcam: Option<Recap>,
}

#[wasm_bindgen]
impl Player {
    /// Joins over the WebSocket `address`. `terms` is the server's JSON, and `options` holds
    /// names and values in turn. One who `watches` is a stranger each time, so that its tabs get along.
    #[wasm_bindgen(constructor)]
    pub fn new(
        address: &str,
        terms: &str,
        options: Vec<String>,
        watches: bool,
    ) -> Result<Player, JsError> {
        let (terms, mut url): (Terms, _) = (serde_json::from_str(terms)?, Url::default());
        terms.key.iter().try_for_each(|key| url.set_option("ServerKey", key))?;
        options.as_chunks().0.iter().try_for_each(|[name, value]| url.set_option(name, value))?;

        let mut setup = bunchwire_sample::setup();
        let settings = &mut setup.settings;
        settings.envelope = if terms.key.is_some() { Envelope::Sealed } else { Envelope::Plain };
        (settings.wire_layout, settings.network_version) =
            (terms.layout.parse()?, terms.network_version);
        (settings.auto_reconnect, settings.connection_timeout) = (true, TIMEOUT);
        let open = if watches { BrowserHost::open_as_guest } else { BrowserHost::open };
        let mut client = open(&setup, address, &url)?;
        client.set_tracing(true);
        Ok(Self { client, setup, view: View::new(), killcam: None })
    }

    /// What never changes, as JSON.
    pub fn arena() -> String {
        frame::arena().to_string()
    }

    /// Runs one frame with these controls, and gives what to draw as JSON.
    pub fn frame(
        &mut self,
        right: f32,
        up: f32,
        aim: f32,
        fire: bool,
        launch: bool,
        board: bool,
    ) -> String {
        let (now, mut notices) = (self.client.now(), Vec::new());
        self.client.begin_frame(now);
        while let Some(event) = self.client.poll_event() {
            self.view.on_event(&self.client, &event);
            if let ClientEvent::Killcam(clip) = &event {
                match Recap::new(&self.setup, clip, &self.client) {
                    Ok(killcam) => self.killcam = Some(killcam),
                    Err(error) => {
                        notices.push(Notice::Warning { text: format!("no killcam: {error}") })
                    }
                }
            }
            notices.extend(Notice::of(event));
        }
        let controls = Controls { walk: [right, up], aim, fire, launch, board };
        let picture = self.view.frame(&mut self.client, controls);
        self.client.end_frame(now);
        let mut frame = frame::describe(&self.client, &picture, &notices);
        frame["killcam"] = self.play_killcam().into();
        frame.to_string()
    }

    fn play_killcam(&mut self) -> Option<serde_json::Value> {
        let mut killcam = self.killcam.take()?;
        let picture = killcam.frame(&self.client)?;
        Some(frame::describe(self.killcam.insert(killcam).client(), &picture, &[]))
    }

    /// Ends any killcam.
    pub fn skip_killcam(&mut self) {
        self.killcam = None;
    }

    /// Adds this much to the round trip, and loses this share of the datagrams each way.
    pub fn emulate(&mut self, lag_ms: u32, loss_percent: f64) {
        let lag = Duration::from_millis(lag_ms.into()) / 2;
        let mut emulation = Emulation::lossy(loss_percent);
        (emulation.lag, emulation.incoming_lag_min) = (lag, lag);
        self.client.set_emulation(emulation);
    }
}

/// A spectator's side. What it asks for while it has no connection is dropped.
#[wasm_bindgen]
impl Player {
    /// The players, who is watched, and where a replay is, as JSON.
    pub fn watching(&self) -> String {
        watching::describe(&self.client).to_string()
    }

    /// A replay's marks from this index on, as JSON.
    pub fn marks(&self, from: usize) -> String {
        watching::marks(self.client.marks().get(from..).unwrap_or_default()).to_string()
    }

    /// Asks for the view round a place.
    pub fn watch_place(&mut self, x: f32, y: f32) {
        _ = self.client.watch(Watch::Place([x, y, 0.0]));
    }

    /// Asks for a player's own view, or to follow it where that view is not to be had.
    pub fn watch_player(&mut self, id: f64) {
        let Some(state) = ActorId::from_guid(id as u64).and_then(|it| self.client.handle(it))
        else {
            return;
        };
        let is_open = self.client.playhead().is_some_and(|it| !it.is_broadcast);
        _ = self.client.watch(if is_open { Watch::As(state) } else { Watch::Follow(state) });
    }

    /// Pauses a replay, or has it go on.
    pub fn pause(&mut self, is_paused: bool) {
        _ = self.client.cue(if is_paused { Cue::Pause } else { Cue::Play });
    }

    /// Moves it by one tick.
    pub fn step(&mut self, is_back: bool) {
        _ = self.client.cue(if is_back { Cue::StepBack } else { Cue::Step });
    }

    /// Sets its speed.
    pub fn speed(&mut self, speed: f32) {
        _ = self.client.cue(Cue::Speed(speed));
    }

    /// Jumps to a time.
    pub fn seek(&mut self, seconds: f64) {
        _ = self.client.cue(Cue::Seek(Duration::try_from_secs_f64(seconds).unwrap_or_default()));
    }
}
