//! Requests to the sidecar's REST interface.

use std::io::{BufRead, BufReader};
use std::time::Duration;

use serde_json::Value;
use ureq::{Agent, Error};

/// For one request. The sidecar is on the same machine.
const TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub(super) struct Sidecar {
    agent: Agent,
    base: String,
}

impl Sidecar {
    pub fn at(port: u16) -> Self {
        let config = Agent::config_builder().proxy(None).max_redirects(0);
        let agent = config.timeout_connect(Some(TIMEOUT)).build().into();
        Self { agent, base: format!("http://localhost:{port}") }
    }

    pub fn post(&self, path: &str) -> Result<(), Error> {
        send(self.agent.post(format!("{}{path}", self.base)), "{}")
    }

    pub fn patch(&self, path: &str, body: &Value) -> Result<(), Error> {
        send(self.agent.patch(format!("{}{path}", self.base)), &body.to_string())
    }

    /// The GameServer as it is and then at each change, one a line.
    pub fn watch(&self) -> Result<impl Iterator<Item = String> + use<>, Error> {
        let request = self.agent.get(format!("{}/watch/gameserver", self.base));
        Ok(BufReader::new(request.call()?.into_body().into_reader()).lines().map_while(Result::ok))
    }
}

fn send(request: ureq::RequestBuilder<ureq::typestate::WithBody>, body: &str) -> Result<(), Error> {
    let request = request.config().timeout_global(Some(TIMEOUT)).build();
    request.content_type("application/json").send(body)?.into_body().read_to_vec().map(drop)
}
