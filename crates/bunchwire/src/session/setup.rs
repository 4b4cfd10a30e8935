//! What a server or client is made from: a schema, settings, and the types that settings choose by name.

use std::sync::Arc;
use std::time::Duration;

use super::{ConnectionInfo, Ending};
use crate::channel::ChannelKinds;
use crate::config::{ConfigError, Settings};
use crate::relevancy::{Graph, Plain, ReplicationDriver};
use crate::schema::Schema;

/// Everything that describes a game to Bunchwire. Servers and clients are made from the same one.
///
/// ```
/// # use bunchwire::*;
/// let mut setup = Setup::new(Schema::builder().build()?);
/// setup.settings.max_players = 100;
/// setup.check()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct Setup {
    /// The classes and levels.
    pub schema: Schema,
    /// The settings.
    pub settings: Settings,
    /// The types that the settings may name.
    pub registry: Registry,
}

impl Setup {
    /// A setup with the default settings and the stock types.
    pub fn new(schema: Schema) -> Self {
        Self { schema, settings: Settings::default(), registry: Registry::default() }
    }

    /// The number that both ends must share.
    pub fn network_version(&self) -> u32 {
        self.settings.network_version.unwrap_or_else(|| self.schema.hash())
    }

    /// Checks that a server and a client can be made from this.
    pub fn check(&self) -> Result<(), SetupError> {
        self.parts().map(drop)
    }

    pub(super) fn parts(&self) -> Result<Parts, SetupError> {
        self.settings.validate()?;
        if self.settings.flush_threads > 1 && !cfg!(feature = "threads") {
            return Err(SetupError::NoThreads);
        }
        let Registry { drivers, connection_types } = &self.registry;
        Ok(Parts {
            kinds: Arc::new(
                ChannelKinds::new(&self.settings.channel_definitions)
                    .map_err(SetupError::Channels)?,
            ),
            new_driver: find(
                drivers,
                "ReplicationDriverClassName",
                &self.settings.replication_driver_class_name,
            )?,
            new_connection_type: find(
                connection_types,
                "NetConnectionClassName",
                &self.settings.net_connection_class_name,
            )?,
        })
    }
}

pub(super) struct Parts {
    pub kinds: Arc<ChannelKinds>,
    pub new_driver: Factory<dyn ReplicationDriver>,
    pub new_connection_type: Factory<dyn ConnectionType>,
}

/// Why a server or client cannot be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SetupError {
    /// A setting is out of its range.
    #[error(transparent)]
    Settings(#[from] ConfigError),
    /// The kinds of channel do not fit together.
    #[error("ChannelDefinitions: {0}")]
    Channels(String),
    /// `FlushThreads` is above 1 in a build without the feature `threads`.
    #[error(
        "FlushThreads: this build has no threads: set it to 1, or turn on bunchwire's feature \"threads\""
    )]
    NoThreads,
    /// A setting names a type that is not registered.
    #[error("{key}: no class {name:?} is registered; the known ones are {}", known.join(", "))]
    UnknownClass {
        /// The setting.
        key: &'static str,
        /// Its value.
        name: String,
        /// The registered names.
        known: Vec<String>,
    },
}

/// The game's own state and hooks for one connection, on a server or a client.
///
/// ```
/// # use bunchwire::*;
/// # use std::time::Duration;
/// struct Patient;
///
/// impl ConnectionType for Patient {
///     fn timed_out(&mut self, _: &ConnectionInfo, waited: Duration) -> OnTimeout {
///         match waited.as_secs() {
///             ..120 => OnTimeout::Wait(Duration::from_secs(10)),
///             _ => OnTimeout::Close,
///         }
///     }
/// }
///
/// # let mut setup = Setup::new(Schema::builder().build()?);
/// setup.registry.add_connection_type("/Script/MyGame.Patient", || Patient);
/// setup.settings.net_connection_class_name = "MyGame.Patient".into();
/// setup.check()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait ConnectionType: Send {
    /// The handshake is complete.
    fn opened(&mut self, _connection: &ConnectionInfo) {}

    /// The connection has been silent, or joining, for `waited`, which is over its limit.
    fn timed_out(&mut self, _connection: &ConnectionInfo, _waited: Duration) -> OnTimeout {
        OnTimeout::Close
    }

    /// The connection has ended and is cleaned up. This is called exactly once.
    fn cleaned_up(&mut self, _connection: &ConnectionInfo, _ending: &Ending) {}
}

/// What to do about a timeout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnTimeout {
    /// End the connection.
    Close,
    /// Ask again after this long, if the peer is still silent.
    Wait(Duration),
}

struct IpConnection;

impl ConnectionType for IpConnection {}

pub(super) type Factory<T> = Arc<dyn Fn() -> Box<T> + Send + Sync>;

/// Replication drivers and connection types by name. Names ignore case and a leading `/Script/`.
///
/// An empty setting means the first of the stock ones: the graph, and a connection with no hooks.
#[derive(Clone)]
pub struct Registry {
    drivers: Vec<(String, Factory<dyn ReplicationDriver>)>,
    connection_types: Vec<(String, Factory<dyn ConnectionType>)>,
}

impl Default for Registry {
    fn default() -> Self {
        let mut registry = Self { drivers: Vec::new(), connection_types: Vec::new() };
        registry.add_replication_driver(
            "/Script/ReplicationGraph.BasicReplicationGraph",
            Graph::default,
        );
        registry.add_replication_driver("/Script/Bunchwire.YUpReplicationGraph", Graph::y_up);
        registry.add_replication_driver("/Script/Bunchwire.PlainReplicationDriver", Plain::default);
        registry.add_connection_type("/Script/OnlineSubsystemUtils.IpConnection", || IpConnection);
        registry
    }
}

impl Registry {
    /// Adds a choice for `ReplicationDriverClassName`, or replaces one.
    pub fn add_replication_driver<D: ReplicationDriver + 'static>(
        &mut self,
        name: &str,
        new: impl Fn() -> D + Send + Sync + 'static,
    ) {
        add(
            &mut self.drivers,
            name,
            Arc::new(move || Box::new(new()) as Box<dyn ReplicationDriver>),
        );
    }

    /// Adds a choice for `NetConnectionClassName`, or replaces one. `new` is called for each connection.
    pub fn add_connection_type<C: ConnectionType + 'static>(
        &mut self,
        name: &str,
        new: impl Fn() -> C + Send + Sync + 'static,
    ) {
        add(
            &mut self.connection_types,
            name,
            Arc::new(move || Box::new(new()) as Box<dyn ConnectionType>),
        );
    }
}

fn is_same_name(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(str::to_ascii_lowercase);
    a.trim_start_matches("/script/") == b.trim_start_matches("/script/")
}

fn add<T>(entries: &mut Vec<(String, T)>, name: &str, new: T) {
    match entries.iter_mut().find(|(known, _)| is_same_name(known, name)) {
        Some(entry) => entry.1 = new,
        None => entries.push((name.into(), new)),
    }
}

fn find<T: Clone>(entries: &[(String, T)], key: &'static str, name: &str) -> Result<T, SetupError> {
    let found = entries.iter().find(|(known, _)| name.is_empty() || is_same_name(known, name));
    found.map(|(_, new)| new.clone()).ok_or_else(|| SetupError::UnknownClass {
        key,
        name: name.into(),
        known: entries.iter().map(|(known, _)| known.clone()).collect(),
    })
}
