//! Where a client goes, and with which keys.

use std::net::SocketAddr;

use rand::{RngExt, SeedableRng};

use super::ClientError;
use crate::config::{Envelope, Settings};
use crate::link::{Dialer, PublicKey, Race, Random, SecretKey};
use crate::session::{Url, UrlError};

pub(super) struct Destination {
    /// As the game opened it.
    pub url: Url,
    /// The address that the game gave with it.
    pub given_addr: Option<SocketAddr>,
    pub addrs: Vec<SocketAddr>,
    /// A host has looked up its addresses and keys.
    pub is_cleared: bool,
    pub key: SecretKey,
    /// Given or pinned, or else the one that it had last time.
    pub server_key: Option<PublicKey>,
    /// What to tell the player if the server has another.
    pub key_advice: Option<String>,
    /// The child players that have been asked for and have not left. Reconnecting asks again.
    pub children: Vec<Child>,
}

pub(super) struct Child {
    pub url: Url,
    /// The number of its request on this connection. The server may give it another name than the URL's.
    pub request: u64,
}

impl Destination {
    pub fn new(
        addr: Option<SocketAddr>,
        url: &Url,
        key: SecretKey,
        envelope: Envelope,
    ) -> Result<Self, ClientError> {
        let server_key = url.option("ServerKey").map(str::parse).transpose();
        let server_key =
            server_key.map_err(|error| ClientError::BadUrl(format!("ServerKey: {error}")))?;
        if server_key.is_some() && envelope == Envelope::Plain {
            return Err(ClientError::BadUrl("a plain connection cannot check ServerKey".into()));
        }
        Ok(Self {
            url: url.clone(),
            given_addr: addr,
            addrs: Vec::from_iter(addr),
            is_cleared: false,
            key,
            server_key,
            key_advice: None,
            children: Vec::new(),
        })
    }

    /// Goes where a handover says. The player's own options stay.
    pub fn follow(
        &mut self,
        to: &str,
        settings: &Settings,
        is_hosted: bool,
    ) -> Result<(), ClientError> {
        let bad = |error: UrlError| ClientError::BadUrl(error.to_string());
        let to: Url = to.parse().map_err(bad)?;
        let mut url =
            if to.host().is_some() { self.url.at_address_of(&to) } else { self.url.clone() };
        let known_key = self.server_key.map(|key| key.to_string());
        if let Some(key) = to.option("ServerKey").or(known_key.as_deref()) {
            // The same key at the same address leaves a pin in force.
            if to.host().is_some() || Some(key) != known_key.as_deref() {
                url.set_option("ServerKey", key).map_err(bad)?;
            }
        }
        if url == self.url {
            return Ok(());
        }
        let addr = match to.host() {
            None => self.given_addr,
            Some(_) if is_hosted => None,
            Some(host) => Some(to.socket_addr(settings.port).ok_or_else(|| unresolved(host))?),
        };
        let next = Self::new(addr, &url, self.key.clone(), settings.envelope)?;
        *self = Self { children: std::mem::take(&mut self.children), ..next };
        Ok(())
    }

    /// The URL as Login carries it.
    pub fn options(&self) -> String {
        let mut options = self.url.without_address();
        options.remove_option("ServerKey");
        options.to_string()
    }

    /// Its addresses as text, or its name while there are none.
    pub fn describe(&self) -> String {
        match self.url.host().filter(|_| self.addrs.is_empty()) {
            Some(host) => host.into(),
            None => Vec::from_iter(self.addrs.iter().map(SocketAddr::to_string)).join(" or "),
        }
    }

    pub fn dial(&self, settings: &Settings, network_version: u32, random: &mut Random) -> Race {
        let keys =
            (settings.envelope == Envelope::Sealed).then(|| (self.key.clone(), self.server_key));
        let dialer = |&addr| {
            let (framing, random) =
                (settings.wire_layout.into(), Random::from_seed(random.random()));
            Dialer::new(addr, framing, network_version, keys.clone(), random)
        };
        Race::new(self.addrs.iter().map(dialer).collect())
    }
}

pub(super) fn unresolved(host: &str) -> ClientError {
    ClientError::BadUrl(format!("{host:?} is not an IP address; resolve it and use open_at"))
}
