//! A game's own channels.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use bunchwire::ChannelError;

use super::on_endpoint;
use super::pointers::{items, required, text};
use crate::endpoint::{End, Endpoint, player_id};
use crate::{bw_channel, bw_endpoint, bw_player, bw_status};

/// Opens a channel of a kind in the `ChannelDefinitions` setting, or finds the one of a kind with a fixed
/// index. A server names the `player`, which a client ignores. The end of a connection closes its channels
/// without events.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_open_channel(
    endpoint: *mut bw_endpoint,
    player: bw_player,
    kind: *const c_char,
    channel: Option<&mut MaybeUninit<bw_channel>>,
) -> bw_status {
    on_endpoint(endpoint, |Endpoint { side, channels, .. }| {
        let (opened, kind) =
            (required(channel, "channel")?.write(0), unsafe { text(kind, "kind") }?);
        let id = match side.end() {
            End::Server(server) => server.open_channel(player_id(server, player)?, kind),
            End::Client(client) => client.open_channel(kind),
        }?;
        *opened = channels.number(id, id.connection());
        Ok(())
    })
}

/// Sends up to 64 KiB on a channel, as one `BW_EVENT_MESSAGE`. Either end may.
///
/// Keeps no pointer. Locks the endpoint.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_send(
    endpoint: *mut bw_endpoint,
    channel: bw_channel,
    data: *const c_void,
    size: usize,
    reliable: bool,
) -> bw_status {
    on_endpoint(endpoint, |Endpoint { side, channels, .. }| {
        let bytes = unsafe { items(data.cast(), size, "data") }?;
        let id = channels.get(channel).ok_or(ChannelError::Closed)?;
        Ok(match side.end() {
            End::Server(server) => server.send_on(id, bytes, reliable),
            End::Client(client) => client.send_on(id, bytes, reliable),
        }?)
    })
}

/// Closes a channel that this end has opened, after what was sent on it.
///
/// Locks the endpoint.
#[unsafe(no_mangle)]
pub extern "C" fn bw_close_channel(endpoint: *mut bw_endpoint, channel: bw_channel) -> bw_status {
    on_endpoint(endpoint, |Endpoint { side, channels, .. }| {
        let id = channels.get(channel).ok_or(ChannelError::Closed)?;
        match side.end() {
            End::Server(server) => server.close_channel(id),
            End::Client(client) => client.close_channel(id),
        }?;
        channels.end(channel);
        Ok(())
    })
}
