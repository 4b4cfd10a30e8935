//! A ticket's claims, read one by one so that a refusal can name the one at fault.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::{Ticket, TicketError};
use crate::link::PublicKey;
use crate::session::Url;

const VERSION: u32 = 1;
/// With the server's key, what `aud` may name.
const AUDIENCE: &str = "bunchwire";

/// As seconds this is 31,000 years away, and as milliseconds it passed in 2001.
const TOO_FAR: u64 = 1_000_000_000_000;
/// The one time beyond that which is good: the last that date libraries such as chrono can hold.
const NEVER: u64 = 8_210_266_876_799;

pub(super) struct Claims(pub Map<String, Value>);

impl Claims {
    pub fn of(ticket: &Ticket) -> Value {
        json!({
            "ver": VERSION,
            "sub": ticket.unique_id,
            "name": ticket.name,
            "addr": ticket.address(),
            "key": ticket.server_key.to_string(),
            "exp": ticket.expires.as_secs().min(NEVER),
        })
    }

    /// What they say, if they are meant for the server with this key.
    pub fn ticket_for(&self, server_key: PublicKey) -> Result<Ticket, TicketError> {
        // First, because another version may have other claims.
        let version = self.get("ver", "a whole number", |it| it.as_u64()?.try_into().ok())?;
        if version != VERSION {
            return Err(TicketError::Version(version));
        }
        let key =
            self.get("key", "64 hex digits", |it| hex::FromHex::from_hex(it.as_str()?).ok())?;
        if PublicKey(key) != server_key {
            return Err(TicketError::OtherServer);
        }
        if self.0.contains_key("aud") {
            let is_us = |name: &Value| {
                name == AUDIENCE || name.as_str().and_then(|it| it.parse().ok()) == Some(server_key)
            };
            self.get("aud", "\"bunchwire\" or the server's key, or be left out", |it| {
                (is_us(it) || it.as_array()?.iter().any(is_us)).then_some(())
            })?;
        }
        let (server_addr, server_host) =
            self.get("addr", "a host and a port", |it| address(it.as_str()?))?;
        Ok(Ticket {
            unique_id: self.get("sub", "text", Value::as_str)?.into(),
            name: self.get("name", "text", Value::as_str)?.into(),
            server_addr,
            server_host,
            server_key,
            expires: self.time("exp")?,
        })
    }

    pub fn not_before(&self) -> Result<Duration, TicketError> {
        if self.0.contains_key("nbf") { self.time("nbf") } else { Ok(Duration::ZERO) }
    }

    fn time(&self, name: &'static str) -> Result<Duration, TicketError> {
        self.get(name, "a Unix time in seconds", |it| {
            let seconds = it.as_f64()? as u64;
            (seconds < TOO_FAR || seconds == NEVER).then(|| Duration::from_secs(seconds))
        })
    }

    fn get<'a, T>(
        &'a self,
        name: &'static str,
        expected: &'static str,
        read: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<T, TicketError> {
        self.0.get(name).and_then(read).ok_or(TicketError::Claim { name, expected })
    }
}

fn address(text: &str) -> Option<(SocketAddr, Option<String>)> {
    if let Ok(addr) = text.parse() {
        return Some((addr, None));
    }
    let url = Url::at(text).ok()?;
    let (host, port) = (url.host()?, url.port().unwrap_or(0));
    Some(match host.parse() {
        Ok(ip) => (SocketAddr::new(ip, port), None),
        Err(_) => ((Ipv4Addr::UNSPECIFIED, port).into(), Some(host.into())),
    })
}
