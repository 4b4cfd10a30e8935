//! Requests to the sidecar's REST interface.

use std::io::{BufRead, BufReader};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::Response;
use ureq::typestate::WithBody;
use ureq::{Agent, Body, RequestBuilder};

use crate::wording::escape;

/// For one request. The sidecar is on the same machine.
const TIMEOUT: Duration = Duration::from_secs(2);
/// Of the text of a refusal. Kubernetes' are long, and name the missing right near the end.
const REFUSAL_CHARS: usize = 500;

#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error(transparent)]
    Unanswered(#[from] ureq::Error),
    #[error("its answer makes no sense: {0}")]
    Garbled(#[from] serde_json::Error),
    #[error("status {status}: {text}")]
    Refused { status: u16, text: String },
}

#[derive(Clone)]
pub(super) struct Sidecar {
    agent: Agent,
    base: String,
}

impl Sidecar {
    pub fn at(port: u16) -> Self {
        let config = Agent::config_builder().proxy(None).max_redirects(0);
        let config = config.http_status_as_error(false).timeout_connect(Some(TIMEOUT));
        Self { agent: config.build().into(), base: format!("http://localhost:{port}") }
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Error> {
        let request = self.agent.get(format!("{}{path}", self.base));
        let response = request.config().timeout_global(Some(TIMEOUT)).build().call()?;
        Ok(serde_json::from_slice(&accepted(response)?.read_to_vec()?)?)
    }

    pub fn post(&self, path: &str, body: &Value) -> Result<(), Error> {
        send(self.agent.post(format!("{}{path}", self.base)), body)
    }

    pub fn patch(&self, path: &str, body: &Value) -> Result<(), Error> {
        send(self.agent.patch(format!("{}{path}", self.base)), body)
    }

    /// The GameServer as it is and then at each change, one a line.
    pub fn watch(&self) -> Result<impl Iterator<Item = String> + use<>, Error> {
        let body = accepted(self.agent.get(format!("{}/watch/gameserver", self.base)).call()?)?;
        Ok(BufReader::new(body.into_reader()).lines().map_while(Result::ok))
    }
}

fn send(request: RequestBuilder<WithBody>, body: &Value) -> Result<(), Error> {
    let request = request.config().timeout_global(Some(TIMEOUT)).build();
    let response = request.content_type("application/json").send(body.to_string())?;
    accepted(response)?.read_to_vec()?;
    Ok(())
}

/// The body of a success, or else what the sidecar says is wrong.
fn accepted(response: Response<Body>) -> Result<Body, Error> {
    let (status, mut body) = (response.status(), response.into_body());
    if status.is_success() {
        return Ok(body);
    }
    let body = body.read_to_string().unwrap_or_default();
    let json: Value = body.parse().unwrap_or_default();
    let text = json["message"].as_str().unwrap_or(&body).trim();
    let text = escape(&String::from_iter(text.chars().take(REFUSAL_CHARS)));
    Err(Error::Refused { status: status.as_u16(), text })
}
