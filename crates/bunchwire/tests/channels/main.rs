//! The life of actor channels: opening, closing, reuse, and the calls that they carry.

#[path = "../common/mod.rs"]
mod common;

mod closing;
mod forged;
mod opening;
mod traps;

use bunchwire::internals::wire::{Bunch, BunchHeader};
use bunchwire::testkit::{Direction, Packet, Peer, Testbed};
use bunchwire::{ActorId, ChannelInfo, ChannelStep, ClientEvent, ServerEvent};

/// A testbed that traces channels on both ends, with one player.
fn traced(mut bed: Testbed) -> (Testbed, Peer) {
    let ann = common::join(&mut bed, "Ann");
    bed.server.set_tracing(true);
    bed[ann].set_tracing(true);
    (bed, ann)
}

fn server_channel(bed: &Testbed, peer: Peer, actor: impl Into<ActorId>) -> Option<ChannelInfo> {
    let actor = Some(actor.into());
    bed.server.channels(bed.player(peer)).into_iter().find(|channel| channel.actor == actor)
}

fn client_channel(bed: &Testbed, peer: Peer, index: u16) -> Option<ChannelInfo> {
    bed[peer].channels().into_iter().find(|channel| channel.index == index)
}

fn server_steps(events: &[ServerEvent], index: u16) -> Vec<ChannelStep> {
    let trace = |event: &ServerEvent| {
        if let ServerEvent::Trace { trace, .. } = event { Some(*trace) } else { None }
    };
    events
        .iter()
        .filter_map(trace)
        .filter(|trace| trace.index == index)
        .map(|trace| trace.step)
        .collect()
}

fn client_steps(events: &[ClientEvent], index: u16) -> Vec<ChannelStep> {
    let trace = |event: &ClientEvent| {
        if let ClientEvent::Trace(trace) = event { Some(*trace) } else { None }
    };
    events
        .iter()
        .filter_map(trace)
        .filter(|trace| trace.index == index)
        .map(|trace| trace.step)
        .collect()
}

fn headers(packet: &Packet<'_>) -> impl Iterator<Item = BunchHeader> {
    packet.wire_bunches().into_iter().map(|bunch| bunch.header)
}

/// The headers of a packet's bunches, without the state bunch that has only the tick.
fn headers_but_ticks(packet: &Packet<'_>) -> impl Iterator<Item = BunchHeader> {
    let is_tick = |bunch: &Bunch<'_>| {
        let mut payload = bunch.payload;
        bunch.header.channel == 2 && payload.read_packed().is_ok() && payload.is_empty()
    };
    packet.wire_bunches().into_iter().filter(move |bunch| !is_tick(bunch)).map(|bunch| bunch.header)
}

/// Picks the server's packets that have such a bunch.
fn down(is_wanted: impl Fn(&BunchHeader) -> bool + 'static) -> impl FnMut(&Packet<'_>) -> bool {
    move |packet| {
        packet.direction == Direction::ToClient && headers(packet).any(|it| is_wanted(&it))
    }
}

/// Picks the clients' packets that have such a bunch.
fn up(is_wanted: impl Fn(&BunchHeader) -> bool + 'static) -> impl FnMut(&Packet<'_>) -> bool {
    move |packet| {
        packet.direction == Direction::ToServer && headers(packet).any(|it| is_wanted(&it))
    }
}
