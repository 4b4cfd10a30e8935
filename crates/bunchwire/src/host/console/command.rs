//! The commands, and what `help` says of them.

use std::time::Duration;

use serde_json::{Map, Value};

use super::usage::Usage;
use crate::replay::Cue;
use crate::{ActorId, Dormancy, Url};

/// One line of a console, as `parse` reads it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants' documentation covers their fields")]
pub enum Command {
    /// `actors`
    Actors,
    /// `channels`
    Channels,
    /// `rpc ID NAME [VALUE...]`
    Rpc { actor: ActorId, name: String, args: Vec<Value> },
    /// `net [player=PLAYER] [Key=Value...]`, or `NetEmulation.Key Value`
    Net { player: Option<PlayerRef>, changes: Vec<(String, String)> },
    /// `net [player=PLAYER] off`
    NetOff { player: Option<PlayerRef> },
    /// `stat net`
    Stat,
    /// `help`
    Help,
    /// `sleep SECONDS`
    Sleep(Duration),
    /// `quit`
    Quit,
    /// `spawn CLASS [owner=PLAYER] [prop=VALUE...]`
    Spawn { class: String, owner: Owner, properties: Map<String, Value> },
    /// `set ID [owner=PLAYER] [prop=VALUE...]`
    Set { actor: ActorId, owner: Owner, properties: Map<String, Value> },
    /// `destroy ID [force]`
    Destroy { actor: ActorId, force: bool },
    /// `tearoff ID`
    TearOff(ActorId),
    /// `dormancy ID awake|all`
    Dormancy(ActorId, Dormancy),
    /// `flush ID`
    Flush(ActorId),
    /// `players`
    Players,
    /// `kick PLAYER|all [reason]`, where `all` gives no player.
    Kick { player: Option<PlayerRef>, text: String },
    /// `why ID PLAYER`
    Why(ActorId, PlayerRef),
    /// `drain [SECONDS]`
    Drain(Option<Duration>),
    /// `handover [URL]`
    Handover(Url),
    /// `servertravel MAP`
    ServerTravel(String),
    /// `demorec FILE`
    DemoRec(String),
    /// `demostop`
    DemoStop,
    /// `demomark NAME`
    DemoMark(String),
    /// `demoscrub SECONDS`, `demospeed FACTOR` or `demostep [back]`
    Cue(Cue),
    /// `demopause`
    DemoPause,
    /// `demoinfo`
    DemoInfo,
    /// `watch X Y Z`, `watch PLAYER` or `watch as PLAYER`
    Watch(WatchRef),
    /// `open URL`
    Open(Url),
    /// `disconnect`
    Disconnect,
    /// `reconnect`
    Reconnect,
    /// `ServerCmd "COMMAND"`
    ServerCmd(String),
}

impl Command {
    /// Whether its effect comes with the next dispatch, for which later commands should wait.
    pub(super) fn takes_a_frame(&self) -> bool {
        matches!(self, Self::Kick { .. } | Self::Open(_) | Self::Disconnect | Self::Reconnect)
    }

    /// Whether it changes a match, which a replay's server has not.
    pub(super) fn needs_a_match(&self) -> bool {
        use Command::*;
        matches!(
            self,
            Spawn { .. }
                | Set { .. }
                | Destroy { .. }
                | Rpc { .. }
                | TearOff(_)
                | Dormancy(..)
                | Flush(_)
                | ServerTravel(_)
                | Handover(_)
        )
    }
}

/// What a spectator's command asks to watch.
#[derive(Clone, Debug, PartialEq)]
pub enum WatchRef {
    /// A place.
    Place([f32; 3]),
    /// The player of this name.
    Follow(String),
    /// What the player of this name sees.
    As(String),
}

/// How a command names a player.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PlayerRef {
    /// By name, which several may share.
    Named(String),
    /// As `#3`, by [`PlayerId::number`](crate::PlayerId::number).
    Numbered(u32),
}

/// What a command says of an actor's owner.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Owner {
    /// Nothing.
    Unchanged,
    /// `owner=null`
    Nobody,
    /// `owner=PLAYER`
    Player(PlayerRef),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    Both,
    Server,
    Client,
}

impl End {
    /// Of the built-in commands that run there.
    pub fn usages(self) -> Vec<Usage> {
        let own =
            USAGES.into_iter().filter(|&(end, ..)| end == self || [end, self].contains(&End::Both));
        own.map(|(_, usage, does)| Usage::new(usage, does)).collect()
    }
}

const USAGES: [(End, &str, &str); 37] = [
    (End::Client, "open URL", "join a server, such as 127.0.0.1:7777?PlayerName=Ann"),
    (End::Client, "disconnect", "leave the server"),
    (End::Client, "reconnect", "open the last URL again"),
    (End::Client, "ServerCmd \"COMMAND\"", "run a command on a server with bAllowServerCmd"),
    (End::Both, "actors", "list the actors"),
    (End::Both, "channels", "list the channels"),
    (End::Server, "players", "list the players, connected or kept"),
    (End::Server, "spawn CLASS [owner=PLAYER] [prop=VALUE ...]", "add an actor"),
    (End::Server, "set ID prop=VALUE ...", "change properties, or owner=PLAYER|null"),
    (End::Server, "destroy ID", "destroy an actor"),
    (End::Client, "destroy ID force", "remove this client's copy of an actor"),
    (End::Server, "tearoff ID", "stop replicating an actor, leaving the copies"),
    (End::Server, "dormancy ID awake|all", "wake an actor, or put it to sleep"),
    (End::Server, "flush ID", "send a dormant actor's changes"),
    (End::Server, "why ID PLAYER", "say why a player has or lacks an actor"),
    (End::Server, "kick PLAYER|all [REASON ...]", "remove a player and its actors"),
    (End::Server, "servertravel MAP", "move to another level, keeping only the players"),
    (End::Server, "drain [SECONDS]", "take no new players, and quit when all have gone"),
    (End::Server, "handover [URL]", "send the players to the next server, and exit"),
    (End::Server, "demorec FILE", "record a replay"),
    (End::Server, "demostop", "end the recording"),
    (End::Server, "demomark NAME ...", "name this moment of the recording"),
    (End::Both, "demoscrub SECONDS", "jump to this time of the replay"),
    (End::Both, "demopause", "pause the replay, or go on"),
    (End::Both, "demospeed FACTOR", "play the replay at this speed"),
    (End::Both, "demostep [back]", "pause the replay, and move by one tick"),
    (End::Both, "demoinfo", "show where the replay is, and its marks"),
    (End::Client, "watch X Y Z", "ask to watch a place, as a spectator"),
    (End::Client, "watch [as] PLAYER", "ask to follow a player, or to see what it sees"),
    (End::Both, "rpc ID NAME [VALUE ...]", "call an RPC"),
    (End::Both, "net Key=Value ...", "emulate faults, such as PktLoss=10 PktLag=80"),
    (End::Server, "net player=PLAYER Key=Value ...", "the same for one connection"),
    (End::Both, "net off", "stop emulating faults"),
    (End::Both, "stat net", "show traffic, round trips, loss and what waits"),
    (End::Both, "sleep SECONDS", "delay the commands that follow"),
    (End::Both, "help", "show this"),
    (End::Both, "quit", "say goodbye and exit"),
];
