//! Connections: which one a datagram belongs to, its packets, and its channels.

mod channel;
mod packets;
mod routing;
mod stream;
mod way;

pub(crate) use routing::{Connections, Datagram, Route};
