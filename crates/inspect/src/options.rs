//! What the caller knows about a capture, and wants from it.

use std::net::{IpAddr, SocketAddr};
use std::ops::Range;

use bunchwire::Schema;
use bunchwire::config::WireLayout;

use crate::{Connection, Life};

/// How to read a capture. By default everything is worked out from the bytes.
#[derive(Clone, Debug)]
pub struct Options {
    /// The layout of all connections.
    pub layout: Option<WireLayout>,
    /// The length of the magic, and of anything else of the game's own, before each datagram.
    pub magic_bits: Option<u32>,
    /// The schema of the Bunchwire game, in place of the one in the capture.
    pub schema: Option<Schema>,
    /// Read only the datagrams from and to this port, which is the server's.
    pub port: Option<u16>,
    /// Read only the datagrams from and to this address.
    pub host: Option<IpAddr>,
    /// Roughly the most bytes to keep about the capture. Reading stops there.
    pub memory: usize,
    /// What to tell and list.
    pub filter: Filter,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            layout: None,
            magic_bits: None,
            schema: None,
            port: None,
            host: None,
            memory: 1 << 30,
            filter: Filter::default(),
        }
    }
}

impl Options {
    /// The command's flags that leave something out.
    pub(crate) fn narrowing_flags(&self) -> Vec<String> {
        fn flag(name: &str, value: Option<impl std::fmt::Display>) -> Option<String> {
            Some(format!("--{name} {}", value?))
        }
        let Filter { connection, player, channel, actor, class, time } = &self.filter;
        let flags = [
            flag("port", self.port),
            flag("host", self.host),
            flag("connection", *connection),
            flag("player", player.as_ref()),
            flag("channel", *channel),
            flag("actor", *actor),
            flag("class", class.as_ref()),
            flag("since", Some(time.start).filter(|&it| it > 0.0)),
            flag("until", Some(time.end).filter(|it| it.is_finite())),
        ];
        flags.into_iter().flatten().collect()
    }

    pub(crate) fn reads(&self, ends: [SocketAddr; 2]) -> bool {
        self.port.is_none_or(|port| ends.iter().any(|end| end.port() == port))
            && self.host.is_none_or(|host| ends.iter().any(|end| end.ip() == host))
    }
}

/// Narrows the events and the report's lists to what meets every condition. The totals stay the capture's.
#[derive(Clone, Debug)]
pub struct Filter {
    /// A [connection's number](Connection::number).
    pub connection: Option<usize>,
    /// A player's name, in any case.
    pub player: Option<String>,
    /// A channel's index.
    pub channel: Option<u32>,
    /// An actor's NetGUID.
    pub actor: Option<u64>,
    /// A class's name, in any case.
    pub class: Option<String>,
    /// Seconds from the capture's first frame.
    pub time: Range<f64>,
}

impl Default for Filter {
    fn default() -> Self {
        let time = 0.0..f64::INFINITY;
        Self { connection: None, player: None, channel: None, actor: None, class: None, time }
    }
}

impl Filter {
    pub(crate) fn admits_connection(&self, connection: &Connection) -> bool {
        self.connection.is_none_or(|number| number == connection.number)
            && is_named(&self.player, &connection.player)
    }

    /// `None` is what happens on a connection outside its channels.
    pub(crate) fn admits_life(&self, life: Option<&Life>) -> bool {
        let Some(life) = life else {
            return self.channel.is_none() && self.actor.is_none() && self.class.is_none();
        };
        self.channel.is_none_or(|index| index == life.channel)
            && self.actor.is_none_or(|actor| Some(actor) == life.actor)
            && is_named(&self.class, &life.class)
    }
}

fn is_named(wanted: &Option<String>, name: &Option<String>) -> bool {
    let is_same = |a: &str, b: &str| {
        a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
    };
    wanted.as_ref().is_none_or(|wanted| name.as_ref().is_some_and(|name| is_same(name, wanted)))
}
