//! What can keep a host from starting, or from opening a URL.

use std::io;
use std::path::PathBuf;

use super::KeyError;
use super::advice::{about_file, about_restoring};
use crate::replay::ReplayError;
use crate::{CheckpointError, ClientError, SetupError, UrlError};

/// Why a host cannot do what it was asked. Each message names the cause and the fix.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum HostError {
    /// The settings do not fit the game.
    #[error(transparent)]
    Setup(#[from] SetupError),
    /// A key cannot be read or kept.
    #[error(transparent)]
    Key(#[from] KeyError),
    /// A socket cannot be opened.
    #[error(transparent)]
    Socket(#[from] io::Error),
    /// The URL is malformed.
    #[error(transparent)]
    Url(#[from] UrlError),
    /// The client refuses.
    #[error(transparent)]
    Client(#[from] ClientError),
    /// A capture's file cannot be written.
    #[error("cannot write the capture {}: {}", path.display(), about_file(.cause))]
    Capture {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A recording's file cannot be made.
    #[error("cannot record to {}: {}", path.display(), about_file(.cause))]
    Record {
        /// The file.
        path: PathBuf,
        /// Why not.
        cause: io::Error,
    },
    /// A replay's file cannot be played.
    #[error("cannot play {}: {cause}", path.display())]
    Replay {
        /// The file.
        path: PathBuf,
        /// Why not.
        cause: ReplayError,
    },
    /// A checkpoint's file cannot be had.
    #[error("cannot keep the checkpoint {}: {}", path.display(), about_file(.cause))]
    Checkpoint {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// Another server has this checkpoint.
    #[error("another server is using the checkpoint {}: have it hand over, or choose another file", .0.display())]
    CheckpointInUse(PathBuf),
    /// The match in a checkpoint cannot be restored. The file is as it was.
    #[error("cannot restore {}: {cause}{}", path.display(), about_restoring(.cause))]
    Restore {
        /// The file.
        path: PathBuf,
        /// Why not.
        cause: CheckpointError,
    },
    /// The server has no key store, so the next one would have another key.
    #[error(
        "a checkpoint needs a key store: clients refuse a server that comes back with another key"
    )]
    CheckpointWithoutKey,
    /// The console cannot have a command with this [usage](crate::Server::add_command).
    #[error("cannot add the command {usage:?}: {fix}")]
    Usage {
        /// The usage.
        usage: String,
        /// How to write it.
        fix: &'static str,
    },
    /// The game could not give a bot its URL.
    #[error("bot {number} has no URL: {cause}")]
    BotUrl {
        /// The bot.
        number: usize,
        /// The game's error.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
    /// The bots with these numbers would be one player, and replace each other.
    #[error(
        "bots {0} and {1} have the same ticket, so they would be one player: give each its own"
    )]
    SharedTicket(usize, usize),
    /// The dashboard's token is easy to guess, or would not survive in a URL.
    #[error("a dashboard's token needs 16 to 256 letters, digits or -._~: give one, or none")]
    Token,
    /// No browser would send this origin.
    #[error("{0:?} is not an origin: write a scheme and a host, as in https://game.example")]
    Origin(String),
    /// A trusted proxy is neither an address nor a network.
    #[error("{0:?} names no proxy: write an IP address, or a network as in 10.0.0.0/8")]
    Proxy(String),
    /// The environment's port of the Agones sidecar is no port.
    #[error("AGONES_SDK_HTTP_PORT is {0:?}: set it to the sidecar's port, or unset it")]
    AgonesPort(String),
    /// A host name has no address.
    #[error(
        "cannot find the host {host:?}: {cause}: give a name that this machine can look up, or an IP address"
    )]
    Resolve {
        /// The name.
        host: String,
        /// What the system said.
        cause: io::Error,
    },
}
