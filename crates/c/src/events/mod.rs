//! The events of servers and clients, as one plain struct.

mod poll;

use std::ffi::{c_char, c_void};
use std::ptr;

use bunchwire::{DespawnReason, EndReason};

use self::bw_event_kind::*;
use self::bw_reason::*;
use crate::{bw_actor, bw_channel, bw_class, bw_login, bw_object, bw_player, bw_rpc, bw_vantage};

/// What has happened, and so which fields of a `bw_event` are set. Ignore kinds that you do not know.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum bw_event_kind {
    /// Both: something that the game's author should know, in `text`.
    BW_EVENT_WARNING = 0,
    /// Both: `name` is in the game, with the controller `actor`, and has `resumed` or not. A server
    /// gets `player`. Its `pawn` is 0 if it has none.
    BW_EVENT_JOINED = 1,
    /// Both: `rpc`, called `name`, was called on `actor` of `actor_class`. A server gets the calling
    /// `player`. `bw_get_arg` has the arguments.
    BW_EVENT_RPC = 2,
    /// Server: `player`, called `name`, with the controller `actor`, has lost its connection for
    /// `reason`, with `text`. Unless it is `kept`, its actors go at the end of this frame.
    BW_EVENT_LEFT = 3,
    /// Server: the kept `player`, called `name`, has not come back in time. Its actors go likewise.
    BW_EVENT_EXPIRED = 4,
    /// Server: the connection from the address `name` ended before it had a player, for `reason`, with
    /// `text`.
    BW_EVENT_NOT_JOINED = 5,
    /// Server: `player` has sent the console command `text`, which `bAllowServerCmd` permits.
    BW_EVENT_SERVER_CMD = 6,
    /// Client: the handshake is complete. `text` is the server's key, unless the connection is plain.
    BW_EVENT_CONNECTED = 7,
    /// Client: the server is on the map `name`, at login and after each travel. With `loads_maps`, load
    /// it and call `bw_finish_loading`.
    BW_EVENT_LOAD_MAP = 8,
    /// Client: it has `actor`, of `actor_class`, called `name`, with its first state in place.
    BW_EVENT_SPAWNED = 9,
    /// Client: the same, with the properties that have `changed`. With none, it is the actor's role,
    /// owner or attachment that has.
    BW_EVENT_CHANGED = 10,
    /// Client: the same is no longer replicated, for `reason`. It can be read until the events run out.
    BW_EVENT_DESPAWNED = 11,
    /// Client: the connection, or the attempt at one, has ended for `reason`. `text` is the detail, such
    /// as a kick's own words.
    BW_EVENT_CLOSED = 12,
    /// Client: it has lost its connection and will try again, as `bAutoReconnect` asks.
    BW_EVENT_RECONNECTING = 13,
    /// Server: `player` is connected, has the map and lacks a pawn: give it one, now or later. It
    /// comes once after each join, travel and loss of a pawn.
    BW_EVENT_NEEDS_PAWN = 14,
    /// Server: the client of `player` has loaded the map `name`, after a travel.
    BW_EVENT_MAP_LOADED = 15,
    /// Client: `count` of its reliable calls on `actor` have not run, because the actor was destroyed,
    /// left the view or changed its owner first.
    BW_EVENT_CALLS_LOST = 16,
    /// Both: the step of the pawn `actor`, of `actor_class`, for its `input` has called `bw_act` with the
    /// `count` bytes of `data`. A server gets its `player`, if any, and now has `BW_VIEW_REWOUND`.
    BW_EVENT_ACTION = 17,
    /// Client: the action of `actor` for `input` has not happened on the server. Undo its effects.
    BW_EVENT_OVERRULED = 18,
    /// Client: it may now set the owner-written properties of `actor`, of `actor_class`, and must go on
    /// from those in `BW_VIEW_WRITTEN`. It `is_correction` if the server has overruled its values.
    BW_EVENT_GRANTED = 19,
    /// Server: `name`, from `address`, with the URL options `text`, asks to come in as `unique_id`, and
    /// perhaps `is_child`. Any ticket is good. `login` waits for `bw_answer_login`.
    BW_EVENT_LOGIN = 20,
    /// Client: the child player `name` was refused or has left, for `reason`, with `text`.
    BW_EVENT_CHILD_LEFT = 21,
    /// Server: it drains, by `bw_drain` or as the restored match did, and shuts down within `count` seconds.
    BW_EVENT_DRAINING = 22,
    /// Both: the other end has opened `channel`, of the kind `name`. In this and the next three, a server
    /// gets `player`.
    BW_EVENT_CHANNEL_OPENED = 23,
    /// Both: it has sent the `count` bytes of `data` on `channel`.
    BW_EVENT_MESSAGE = 24,
    /// Both: it has closed `channel` before `count` reliable messages of this end had arrived.
    BW_EVENT_MESSAGES_LOST = 25,
    /// Both: it has closed `channel`.
    BW_EVENT_CHANNEL_CLOSED = 26,
    /// Server: it has restored the match as of `tick`, for the `reason` `BW_REASON_HANDOVER` if nothing was
    /// lost. `BW_EVENT_LEFT` follows for each player who was connected.
    BW_EVENT_RESTORED = 27,
    /// Server: the match is the next server's, as of `tick`. Nothing more is saved or sent.
    BW_EVENT_HANDED_OVER = 28,
    /// Server: the spectator `player`, called `name`, has come with the controller `actor`, and watches the
    /// origin.
    BW_EVENT_SPECTATOR_JOINED = 29,
    /// Server: the same has left for `reason`, with `text`. Nothing of it is kept.
    BW_EVENT_SPECTATOR_LEFT = 30,
    /// Server: the spectator `player` asks for `vantage`, which `bw_watch` grants.
    BW_EVENT_WANTS_TO_WATCH = 31,
    /// Client: the `count` bytes of `data` are a killcam, for `bw_playback_create` or a file.
    BW_EVENT_KILLCAM = 32,
    /// Client: no actor of `actor_class`, called `name`, has come for the `object` of a `bw_predict_spawn`.
    /// Delete that object.
    BW_EVENT_NOT_SPAWNED = 33,
}

/// Why a connection ended, or why an actor despawned. More may be added.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum bw_reason {
    /// The event has no reason, or one that is not listed here.
    BW_REASON_NONE = 0,
    /// The client left.
    BW_REASON_DISCONNECT = 1,
    /// One end heard nothing for too long.
    BW_REASON_TIMEOUT = 2,
    /// The server removed the player.
    BW_REASON_KICKED = 3,
    /// The server shut down.
    BW_REASON_SHUTDOWN = 4,
    /// The handshake or login was turned down.
    BW_REASON_REFUSED = 5,
    /// The same player, or the same address, connected again.
    BW_REASON_REPLACED = 6,
    /// Nothing listens at the peer's port.
    BW_REASON_UNREACHABLE = 7,
    /// One end had too much to buffer, or sent too fast.
    BW_REASON_OVERFLOW = 8,
    /// One end broke the protocol.
    BW_REASON_PROTOCOL = 9,
    /// The server handed its match over, and the client follows.
    BW_REASON_HANDOVER = 10,
    /// The server destroyed the actor.
    BW_REASON_DESTROYED = 64,
    /// The actor is out of view or hidden, and may return.
    BW_REASON_RELEVANCY = 65,
    /// The server tore the actor off. The copy stays until `bw_destroy`.
    BW_REASON_TEAR_OFF = 66,
    /// The actor's level is unloaded.
    BW_REASON_LEVEL = 67,
    /// The actor went with the connection.
    BW_REASON_CLOSED = 68,
}

/// Something that has happened. Fields that its kind does not mention are zero, or empty strings.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct bw_event {
    /// Set this to `sizeof(bw_event)`.
    pub size: usize,
    /// What has happened.
    pub kind: bw_event_kind,
    /// Why.
    pub reason: bw_reason,
    /// The player that it is about.
    pub player: bw_player,
    /// The class of `actor`.
    pub actor_class: bw_class,
    /// Whether a player has come back to its old actors.
    pub resumed: bool,
    /// Whether a player's actors wait for it to come back.
    pub kept: bool,
    /// The actor that it is about.
    pub actor: bw_actor,
    /// The pawn of a player that has joined.
    pub pawn: bw_actor,
    /// The RPC that was called.
    pub rpc: bw_rpc,
    /// The `bw_property_bit` of each property that has changed.
    pub changed: u64,
    /// The server's tick, such as the one that a spawned or changed actor's fixed-size properties are from.
    pub tick: u64,
    /// That of the player, class, RPC or map.
    pub name: *const c_char,
    /// A text for people, which may come from the other end.
    pub text: *const c_char,
    /// How many of what its kind says, such as the bytes of `data`.
    pub count: u64,
    /// The number of a pawn's input, which is the same on both ends. It wraps.
    pub input: u16,
    /// Whether the client was the writer already.
    pub is_correction: bool,
    /// Whether it is a further player on a connection that has joined.
    pub is_child: bool,
    /// The login to answer.
    pub login: bw_login,
    /// What would find the player again, as in `bw_player_info`.
    pub unique_id: *const c_char,
    /// An IP address and a port.
    pub address: *const c_char,
    /// The channel that it is about.
    pub channel: bw_channel,
    /// What a spectator asks to watch.
    pub vantage: bw_vantage,
    /// Bytes, aligned for any standard type.
    pub data: *const c_void,
    /// Client: in any event about an `actor`, the object of `bw_predict_spawn` that stands for it, or 0.
    pub object: bw_object,
}

const BLANK: bw_event = bw_event {
    size: size_of::<bw_event>(),
    kind: BW_EVENT_WARNING,
    reason: BW_REASON_NONE,
    player: 0,
    actor_class: 0,
    actor: 0,
    pawn: 0,
    rpc: 0,
    changed: 0,
    tick: 0,
    count: 0,
    name: ptr::null(),
    text: ptr::null(),
    resumed: false,
    kept: false,
    input: 0,
    is_correction: false,
    is_child: false,
    login: 0,
    unique_id: c"".as_ptr(),
    address: c"".as_ptr(),
    channel: 0,
    vantage: bw_vantage::ORIGIN,
    data: ptr::null(),
    object: 0,
};

impl bw_event {
    /// Whether a program whose `bw_event` has this size has heard of its kind.
    pub(crate) fn is_known_at(&self, size: usize) -> bool {
        self.kind as u32 <= BW_EVENT_CALLS_LOST as u32 || size > std::mem::offset_of!(Self, data)
    }
}

impl From<EndReason> for bw_reason {
    fn from(reason: EndReason) -> Self {
        match reason {
            EndReason::Disconnect => BW_REASON_DISCONNECT,
            EndReason::Timeout => BW_REASON_TIMEOUT,
            EndReason::Kicked => BW_REASON_KICKED,
            EndReason::Shutdown => BW_REASON_SHUTDOWN,
            EndReason::Refused => BW_REASON_REFUSED,
            EndReason::Replaced => BW_REASON_REPLACED,
            EndReason::Unreachable => BW_REASON_UNREACHABLE,
            EndReason::Overflow => BW_REASON_OVERFLOW,
            EndReason::Protocol => BW_REASON_PROTOCOL,
            EndReason::Handover => BW_REASON_HANDOVER,
            _ => BW_REASON_NONE,
        }
    }
}

impl From<DespawnReason> for bw_reason {
    fn from(reason: DespawnReason) -> Self {
        match reason {
            DespawnReason::Destroyed => BW_REASON_DESTROYED,
            DespawnReason::Relevancy => BW_REASON_RELEVANCY,
            DespawnReason::TearOff => BW_REASON_TEAR_OFF,
            DespawnReason::Level => BW_REASON_LEVEL,
            DespawnReason::Closed => BW_REASON_CLOSED,
            _ => BW_REASON_NONE,
        }
    }
}
