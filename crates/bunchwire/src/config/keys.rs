//! The table of keys, which drives parsing, checking, listing and suggestions.

use std::ops::RangeInclusive;

use super::Settings;
use super::field::SettingField::{self, *};
use crate::limits::{CONNECTIONS, LOCAL_PLAYERS, PACKET_BYTES};
use crate::wording::{quoted, suggest};
use Home::*;

pub(super) const CHANNEL_DEFINITIONS: &str = "ChannelDefinitions";
pub(super) const EMULATION_PROFILE: &str = "PktEmulationProfile";

/// The least time, in seconds, for a key that 0 would break.
const MOMENT: f64 = 0.001;
const ANY: RangeInclusive<u32> = 0..=u32::MAX;
const POSITIVE: RangeInclusive<u32> = 1..=u32::MAX;
const TICK_RATES: RangeInclusive<u32> = 1..=10_000;
const SEATS: RangeInclusive<u32> = 0..=(CONNECTIONS * LOCAL_PLAYERS) as u32;
const BUFFER_SIZES: RangeInclusive<u32> = 4 * PACKET_BYTES as u32..=1 << 30;

pub(super) static KEYS: &[IniKey] = &[
    key("ConnectionTimeout", Driver, |s| Seconds(&mut s.connection_timeout, MOMENT)),
    key("InitialConnectTimeout", Driver, |s| Seconds(&mut s.initial_connect_timeout, MOMENT)),
    key("bNoTimeouts", Driver, |s| Flag(&mut s.no_timeouts)),
    key("KeepAliveTime", Driver, |s| Seconds(&mut s.keep_alive_time, MOMENT)),
    key("RelevantTimeout", Driver, |s| Seconds(&mut s.relevant_timeout, 0.0)),
    key("NetServerMaxTickRate", Driver, |s| Count(&mut s.net_server_max_tick_rate, TICK_RATES)),
    key("MaxNetTickRate", Driver, |s| Count(&mut s.max_net_tick_rate, TICK_RATES)),
    key("MaxClientRate", Driver, |s| Count(&mut s.max_client_rate, ANY)),
    key("MaxInternetClientRate", Driver, |s| Count(&mut s.max_internet_client_rate, ANY)),
    key("AllowPlayerPortUnreach", Driver, |s| Flag(&mut s.allow_player_port_unreach)),
    key("NetConnectionClassName", Driver, |s| ClassName(&mut s.net_connection_class_name)),
    key("ReplicationDriverClassName", Driver, |s| ClassName(&mut s.replication_driver_class_name)),
    IniKey { name: CHANNEL_DEFINITIONS, home: Driver, kind: KeyKind::Channels },
    key("Port", Url, |s| Port(&mut s.port)),
    key("ConfiguredInternetSpeed", Player, |s| Count(&mut s.configured_internet_speed, ANY)),
    key("MaxPlayers", Session, |s| Count(&mut s.max_players, SEATS)),
    key("MaxSpectators", Session, |s| Count(&mut s.max_spectators, SEATS)),
    key("ReconnectWindow", Own, |s| Seconds(&mut s.reconnect_window, 0.0)),
    key("DrainTimeout", Own, |s| Seconds(&mut s.drain_timeout, 0.0)),
    key("bAutoReconnect", Own, |s| Flag(&mut s.auto_reconnect)),
    key("bAllowServerCmd", Own, |s| Flag(&mut s.allow_server_cmd)),
    key("NetworkVersion", Own, |s| Version(&mut s.network_version)),
    key("Envelope", Own, |s| Envelope(&mut s.envelope)),
    key("WireLayout", Own, |s| WireLayout(&mut s.wire_layout)),
    key("MaxBufferedBytes", Own, |s| Size(&mut s.max_buffered_bytes, BUFFER_SIZES)),
    key("MaxRpcsPerSecond", Own, |s| Count(&mut s.max_rpcs_per_second, POSITIVE)),
    key("MaxRpcBytesPerSecond", Own, |s| Count(&mut s.max_rpc_bytes_per_second, POSITIVE)),
    key("FlushThreads", Own, |s| Count(&mut s.flush_threads, 1..=256)),
    IniKey { name: EMULATION_PROFILE, home: Emulation, kind: KeyKind::Profile },
    key("PktLoss", Emulation, |s| Percent(&mut s.emulation.loss_percent)),
    key("PktDup", Emulation, |s| Percent(&mut s.emulation.duplication_percent)),
    key("PktOrder", Emulation, |s| Flag(&mut s.emulation.reorder)),
    key("PktLag", Emulation, |s| Millis(&mut s.emulation.lag)),
    key("PktLagVariance", Emulation, |s| Millis(&mut s.emulation.lag_variance)),
    key("PktLagMin", Emulation, |s| Millis(&mut s.emulation.lag_min)),
    key("PktLagMax", Emulation, |s| Millis(&mut s.emulation.lag_max)),
    key("PktJitter", Emulation, |s| Millis(&mut s.emulation.jitter)),
    key("PktIncomingLoss", Emulation, |s| Percent(&mut s.emulation.incoming_loss_percent)),
    key("PktIncomingDup", Emulation, |s| Percent(&mut s.emulation.incoming_duplication_percent)),
    key("PktIncomingOrder", Emulation, |s| Flag(&mut s.emulation.incoming_reorder)),
    key("PktIncomingLagMin", Emulation, |s| Millis(&mut s.emulation.incoming_lag_min)),
    key("PktIncomingLagMax", Emulation, |s| Millis(&mut s.emulation.incoming_lag_max)),
    key("PktIncomingJitter", Emulation, |s| Millis(&mut s.emulation.incoming_jitter)),
];

/// A key that has a meaning here.
#[derive(Debug)]
pub(super) struct IniKey {
    pub name: &'static str,
    pub home: Home,
    pub kind: KeyKind,
}

#[derive(Debug)]
pub(super) enum KeyKind {
    /// A single value, in this field.
    Scalar(fn(&mut Settings) -> SettingField<'_>),
    /// The array of channel kinds.
    Channels,
    /// The name of a set of emulation values.
    Profile,
}

const fn key(
    name: &'static str,
    home: Home,
    field: fn(&mut Settings) -> SettingField<'_>,
) -> IniKey {
    IniKey { name, home, kind: KeyKind::Scalar(field) }
}

pub(super) fn find(name: &str) -> Option<&'static IniKey> {
    KEYS.iter().find(|key| key.name.eq_ignore_ascii_case(name))
}

/// Says that `name` is none of `known`, and what was probably meant.
pub(super) fn unknown<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    match suggest(name, known) {
        Some(close) => format!("unknown key {}: did you mean {close}?", quoted(name)),
        None => format!("unknown key {}: `bunchwire config` lists the keys", quoted(name)),
    }
}

/// The section, or family of sections, that a key belongs in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Home {
    Driver,
    Url,
    Player,
    Session,
    Own,
    Emulation,
}

impl Home {
    pub const ALL: [Self; 6] = [Driver, Url, Player, Session, Own, Emulation];

    /// The section to write the key in.
    pub fn section(self) -> &'static str {
        match self {
            Driver => "/Script/OnlineSubsystemUtils.IpNetDriver",
            Url => "URL",
            Player => "/Script/Engine.Player",
            Session => "/Script/Engine.GameSession",
            Own => "Bunchwire",
            Emulation => "PacketSimulationSettings",
        }
    }

    /// The section of the parent class, whose values this one inherits.
    pub fn parent_section(self) -> Option<&'static str> {
        (self == Driver).then_some("/Script/Engine.NetDriver")
    }

    pub fn keys(self) -> impl Iterator<Item = &'static IniKey> {
        KEYS.iter().filter(move |key| key.home == self)
    }

    /// Whether `name` is one of Unreal's keys for this section that mean nothing here.
    pub fn ignores(self, name: &str) -> bool {
        self.ignored_keys().any(|key| key.eq_ignore_ascii_case(name))
    }

    pub fn ignored_keys(self) -> impl Iterator<Item = &'static str> {
        let keys = match self {
            Driver => {
                "SpawnPrioritySeconds ServerTravelPause LanServerMaxTickRate NetClientTicksPerSecond
                bClampListenServerTickRate LogPortUnreach MaxPortCountToTry bExitOnBindFailure
                TimeoutMultiplierForUnoptimizedBuilds RecentlyDisconnectedTrackingTime
                ResolutionConnectionTimeout GracefulCloseConnectionTimeout AllowPeerConnections
                AllowPeerVoice AllowDownloads MaxDownloadSize MaxChannelsOverride NetDriverName
                bNeverApplyNetworkEmulationSettings ReplicationBridgeClassName MaxSecondsInReceive
                NbPacketsBetweenReceiveTimeTest ServerDesiredSocketReceiveBufferBytes
                ServerDesiredSocketSendBufferBytes ClientDesiredSocketReceiveBufferBytes
                ClientDesiredSocketSendBufferBytes ReplicationSystemConfigServer
                ReplicationSystemConfigClient"
            }
            Url => {
                "Protocol Name Host Map LocalMap LocalOptions Portal SaveExt PeerPort GameName
                GameNameShort"
            }
            Player => "ConfiguredLanSpeed",
            Session => "MaxSplitscreensPerConnection MaxPartySize bRequiresPushToTalk",
            Own => "",
            Emulation => {
                "PktFrameDelay PktIncomingFrameDelay PktBufferBloatInMS PktIncomingBufferBloatInMS
                PktLossMinSize PktLossMaxSize"
            }
        };
        keys.split_whitespace()
    }
}
