//! The stored forms of a server's session and of its seats. A change here is one of the format.

use std::net::SocketAddr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::session::Keep;
use crate::session::server::player::Absence;
use crate::world::PlayerId;

/// Times are those of the match's clock.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedSession {
    pub time: Duration,
    /// The key that clients expect of the next server, unless they are plain.
    pub server_key: Option<[u8; 32]>,
    pub drains_until: Option<Duration>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedSeat {
    pub id: PlayerId,
    pub login: SavedLogin,
    #[serde(with = "KeepForm")]
    pub keep: Keep,
    pub standing: Standing,
}

#[derive(Serialize, Deserialize)]
pub(in crate::session::server) struct SavedLogin {
    /// With its ticket.
    pub url: String,
    pub name: String,
    pub unique_id: Option<String>,
    pub key: Option<[u8; 32]>,
    pub addr: SocketAddr,
    pub is_child: bool,
    pub audience: [u8; 32],
    #[serde(default)]
    pub is_spectator: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Keep")]
enum KeepForm {
    Everything(Duration),
    Pawn(Duration),
    Nothing,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum Standing {
    Connected,
    /// Its connection was closing, with this encoded ending.
    Leaving(String),
    Away(Absence),
    /// It cannot come back, and the game had yet to hear of that.
    Expired,
}
