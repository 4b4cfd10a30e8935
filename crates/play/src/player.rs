//! The client, as the page's JavaScript calls it.

use std::time::Duration;

use bunchwire::browser::BrowserHost;
use bunchwire::{Emulation, Envelope, Url};
use bunchwire_sample::{Controls, View};
use wasm_bindgen::prelude::*;

use crate::Terms;
use crate::frame::{self, Notice};

/// Someone who is looking at a frozen game should soon be told why.
const TIMEOUT: Duration = Duration::from_secs(10);

/// One player of the sample game.
#[wasm_bindgen]
pub struct Player {
    client: BrowserHost,
    view: View,
}

#[wasm_bindgen]
impl Player {
    /// Joins over the WebSocket `address`. `terms` is the server's JSON, and `options` holds
    /// names and values in turn.
    #[wasm_bindgen(constructor)]
    pub fn new(address: &str, terms: &str, options: Vec<String>) -> Result<Player, JsError> {
        let (terms, mut url): (Terms, _) = (serde_json::from_str(terms)?, Url::default());
        terms.key.iter().try_for_each(|key| url.set_option("ServerKey", key))?;
        options.as_chunks().0.iter().try_for_each(|[name, value]| url.set_option(name, value))?;

        let mut setup = bunchwire_sample::setup();
        let settings = &mut setup.settings;
        settings.envelope = if terms.key.is_some() { Envelope::Sealed } else { Envelope::Plain };
        (settings.wire_layout, settings.network_version) =
            (terms.layout.parse()?, terms.network_version);
        (settings.auto_reconnect, settings.connection_timeout) = (true, TIMEOUT);
        let mut client = BrowserHost::open(&setup, address, &url)?;
        client.set_tracing(true);
        Ok(Self { client, view: View::new() })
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
            notices.extend(Notice::of(event));
        }
        let controls = Controls { walk: [right, up], aim, fire, launch, board };
        let picture = self.view.frame(&mut self.client, controls);
        self.client.end_frame(now);
        frame::describe(&self.client, &picture, &notices).to_string()
    }

    /// Adds this much to the round trip, and loses this share of the datagrams each way.
    pub fn emulate(&mut self, lag_ms: u32, loss_percent: f64) {
        let lag = Duration::from_millis(lag_ms.into()) / 2;
        let mut emulation = Emulation::lossy(loss_percent);
        (emulation.lag, emulation.incoming_lag_min) = (lag, lag);
        self.client.set_emulation(emulation);
    }
}
