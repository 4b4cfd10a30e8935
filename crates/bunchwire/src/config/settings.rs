//! The typed settings of a server or client.

use std::time::Duration;

use super::keys::{KEYS, KeyKind};
use super::{ConfigError, Emulation, channels};
use crate::wire::WireLayout;

/// Everything that can be configured. Each field's documentation starts with its ini key.
///
/// A time is at most 10⁹ seconds. It is at least a millisecond, unless its field gives 0 a meaning.
///
/// ```
/// # use bunchwire::*;
/// # use std::time::Duration;
/// let mut settings = Settings::default();
/// settings.reconnect_window = Duration::from_secs(60);
/// settings.net_server_max_tick_rate = 0;
/// assert_eq!(settings.validate().unwrap_err().key(), Some("NetServerMaxTickRate"));
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// `ConnectionTimeout`: the silence that ends a connection.
    pub connection_timeout: Duration,
    /// `InitialConnectTimeout`: the time allowed for connecting, logging in and loading the map.
    pub initial_connect_timeout: Duration,
    /// `bNoTimeouts`: turns both timeouts off. A connection still ends at 8,000 unacknowledged packets.
    pub no_timeouts: bool,
    /// `KeepAliveTime`: an empty packet goes out after this long without sending.
    pub keep_alive_time: Duration,
    /// `RelevantTimeout`: how long a client keeps an actor that has gone beyond its cull distance.
    /// 0 drops it at once.
    pub relevant_timeout: Duration,
    /// `NetServerMaxTickRate`: ticks a second of a dedicated server, from 1 to 10,000.
    pub net_server_max_tick_rate: u32,
    /// `MaxNetTickRate`: the most flushes a second that send anything, from 1 to 10,000.
    pub max_net_tick_rate: u32,
    /// `MaxClientRate`: bytes a second sent to one client. 0 lifts the cap.
    pub max_client_rate: u32,
    /// `MaxInternetClientRate`: a lower cap for clients outside the local network. 0 adds none.
    pub max_internet_client_rate: u32,
    /// `ConfiguredInternetSpeed`: bytes a second that a client asks for. 0 takes what the server allows.
    pub configured_internet_speed: u32,
    /// `AllowPlayerPortUnreach`: whether a player's connection outlives a "port unreachable".
    pub allow_player_port_unreach: bool,
    /// `NetConnectionClassName`: a registered connection type.
    pub net_connection_class_name: String,
    /// `ReplicationDriverClassName`: a registered replication driver. Empty or `None` means the graph.
    pub replication_driver_class_name: String,
    /// `ChannelDefinitions`: the kinds of channel. Both ends need the kinds that they use.
    /// There must be a Control at index 0, and an Actor that the server opens at any free index.
    pub channel_definitions: Vec<ChannelDefinition>,
    /// `Port`: where a server listens, and what a URL without a port means.
    pub port: u16,
    /// `MaxPlayers`: seats, which kept players hold too. Up to 240,000, or 0 for no limit.
    /// On a full server, a player who has quit yields its seat.
    pub max_players: u32,
    /// `MaxSpectators`: places for those whom the game admits to watch. Up to 240,000, or 0 for no limit.
    pub max_spectators: u32,
    /// `ReconnectWindow`: how long a departed player's actors are kept. 0 destroys them at once.
    pub reconnect_window: Duration,
    /// `DrainTimeout`: how long a draining server waits for its players, unless it is told. 0 does not wait.
    pub drain_timeout: Duration,
    /// `bAutoReconnect`: whether a client that loses its connection comes back by itself.
    pub auto_reconnect: bool,
    /// `bAllowServerCmd`: whether clients may run console commands on the server.
    pub allow_server_cmd: bool,
    /// `NetworkVersion`: the number that both ends must share. `None` means the schema's hash.
    /// With one, their schemas may differ: see [`Server::lacks`](crate::Server::lacks).
    pub network_version: Option<u32>,
    /// `Envelope`: whether datagrams are sealed.
    pub envelope: Envelope,
    /// `WireLayout`: which Unreal release's packet layout to use.
    pub wire_layout: WireLayout,
    /// `MaxBufferedBytes`: the one cap on a connection's queued, held and half-joined bunches.
    /// From 4 KiB to 1 GiB.
    pub max_buffered_bytes: usize,
    /// `MaxRpcsPerSecond`: calls and channel messages that a server takes from one connection.
    pub max_rpcs_per_second: u32,
    /// `MaxRpcBytesPerSecond`: their bytes.
    pub max_rpc_bytes_per_second: u32,
    /// `FlushThreads`: how many threads of rayon's pool share a server's connections. With 1 it starts
    /// none, and more need the feature `threads`. It is at most 256, and does not change the bytes sent.
    pub flush_threads: u32,
    /// `[PacketSimulationSettings]`: emulated faults.
    pub emulation: Emulation,
    /// `[PacketSimulationProfile.Name]`: named sets of faults, for a console to switch between.
    pub emulation_profiles: Vec<(String, Emulation)>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            connection_timeout: Duration::from_secs(60),
            initial_connect_timeout: Duration::from_secs(60),
            no_timeouts: false,
            keep_alive_time: Duration::from_millis(200),
            relevant_timeout: Duration::from_secs(5),
            net_server_max_tick_rate: 30,
            max_net_tick_rate: 120,
            max_client_rate: 100_000,
            max_internet_client_rate: 0,
            configured_internet_speed: 0,
            allow_player_port_unreach: false,
            net_connection_class_name: "/Script/OnlineSubsystemUtils.IpConnection".into(),
            replication_driver_class_name: String::new(),
            channel_definitions: ChannelDefinition::stock(),
            port: 7777,
            max_players: 16,
            max_spectators: 2,
            reconnect_window: Duration::from_secs(300),
            drain_timeout: Duration::from_secs(300),
            auto_reconnect: false,
            allow_server_cmd: false,
            network_version: None,
            envelope: Envelope::Sealed,
            wire_layout: WireLayout::default(),
            max_buffered_bytes: 4 * 1024 * 1024,
            max_rpcs_per_second: 20_000,
            max_rpc_bytes_per_second: 1024 * 1024,
            flush_threads: 1,
            emulation: Emulation::default(),
            emulation_profiles: Vec::new(),
        }
    }
}

impl Settings {
    /// Holds settings that were made in code to the bounds that a file's values must keep.
    pub fn validate(&self) -> Result<(), ConfigError> {
        let mut copy = self.clone();
        KEYS.iter().try_for_each(|key| {
            match key.kind {
                KeyKind::Scalar(field) => field(&mut copy).check(),
                KeyKind::Channels => channels::check(&self.channel_definitions).map_err(|it| it.1),
                KeyKind::Profile => Ok(()),
            }
            .map_err(|problem| ConfigError::of_key(key.name, problem))
        })
    }
}

/// What surrounds a packet in a datagram.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Envelope {
    /// Encrypted and authenticated, after a Noise handshake.
    Sealed,
    /// Exactly Unreal's datagrams. Anyone on the path can read and forge them.
    Plain,
}

/// One kind of channel.
///
/// Unreal's `ClassName` and `bTickOnCreate` have no effect, except that `+` and `-` in an ini file tell two
/// written class names apart.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChannelDefinition {
    /// `ChannelName`: 1 to 48 ASCII characters. It is unique, ignoring case, and is not `State`, which the
    /// protocol uses.
    pub name: String,
    /// `StaticChannelIndex`: the kind's only index, 0 to 63 and unique. `None`, written -1, takes any free one.
    pub static_index: Option<u16>,
    /// `bServerOpen`: whether a server may open one.
    pub server_open: bool,
    /// `bClientOpen`: whether a client may open one.
    pub client_open: bool,
    /// `bInitialServer`: whether the server has one from the start.
    pub initial_server: bool,
    /// `bInitialClient`: whether the client has one from the start.
    pub initial_client: bool,
}

impl ChannelDefinition {
    /// A kind that only the server opens, at any free index.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            static_index: None,
            server_open: true,
            client_open: false,
            initial_server: false,
            initial_client: false,
        }
    }

    /// Control, Voice and Actor, as Unreal defines them.
    pub fn stock() -> Vec<Self> {
        let from_client = |name, index| Self {
            static_index: Some(index),
            client_open: true,
            initial_client: true,
            ..Self::new(name)
        };
        vec![
            Self { server_open: false, ..from_client("Control", 0) },
            Self { initial_server: true, ..from_client("Voice", 1) },
            Self::new("Actor"),
        ]
    }
}
