//! A client that has a host.
//!
//! A host has the addresses of names, the players' keys and the pins. A hosted client dials nothing that
//! its host has not cleared, however the game opened it.

use std::net::SocketAddr;

use super::{Client, Link};
use crate::link::{PublicKey, SecretKey};
use crate::session::{EndReason, Ending, Url};

/// What a host adds to a destination.
pub(crate) struct Clearance {
    pub addrs: Vec<SocketAddr>,
    pub key: SecretKey,
    /// If the host pins this server: the key that it has so far, and what to do about another.
    pub pin: Option<(Option<PublicKey>, String)>,
}

impl Client {
    /// A host calls this before each dispatch, since the game can put another client in its place.
    pub(crate) fn set_hosted(&mut self) {
        self.is_hosted = true;
    }

    /// The URL that waits for its clearance, and the address that the game gave with it.
    pub(crate) fn uncleared(&self) -> Option<(&Url, Option<SocketAddr>)> {
        let waits = matches!(self.link, Link::Dialing { race: None, .. }) && self.travel.is_none();
        self.destination.as_ref().filter(|_| waits).map(|it| (&it.url, it.given_addr))
    }

    /// Has the client dial that URL, or give up on it for a reason.
    pub(crate) fn clear(&mut self, clearance: Result<Clearance, (EndReason, String)>) {
        let (Link::Dialing { race, .. }, Some(destination)) =
            (&mut self.link, &mut self.destination)
        else {
            return;
        };
        let Clearance { addrs, key, pin } = match clearance {
            Ok(clearance) => clearance,
            Err((reason, detail)) => return self.end(Ending::new(reason, detail)),
        };
        (destination.addrs, destination.is_cleared) = (addrs, true);
        if !self.is_key_chosen {
            destination.key = key;
        }
        if let Some((pinned, advice)) = pin {
            (destination.server_key, destination.key_advice) = (pinned, Some(advice));
        }
        *race = Some(destination.dial(&self.settings, self.network_version, &mut self.random));
    }
}
