//! What the tests of players share.

pub use bunchwire::testkit::{Peer, Testbed};
pub use bunchwire::*;

pub use crate::common::*;

/// A server on the map `Yard`, which can travel to `Cave`. Its game answers `NeedsPawn`.
pub fn yard(configure: impl FnOnce(&mut Settings)) -> Testbed {
    let schema = Schema::builder().actor::<Pawn>().actor::<Crate>();
    let yard = Level::new("Yard").place("Gate", Crate::default());
    let mut setup = Setup::new(schema.level(yard).level(Level::new("Cave")).build().unwrap());
    configure(&mut setup.settings);
    let mut bed = Testbed::new(setup, 1).unwrap();
    bed.on_server_event(|server, event| {
        if let &ServerEvent::NeedsPawn { player, .. } = event {
            let pawn = server.spawn(Pawn::default()).unwrap();
            server.possess(player, pawn).unwrap();
        }
    });
    bed
}

/// Has a client disconnect, and returns its player.
pub fn quit(bed: &mut Testbed, peer: Peer) -> PlayerId {
    let player = bed.player(peer);
    bed[peer].disconnect();
    bed.settle();
    player
}

/// Has clients crash, and waits until the server has noticed.
pub fn crash(bed: &mut Testbed, peers: &[Peer]) {
    let players: Vec<_> = peers.iter().map(|&peer| bed.player(peer)).collect();
    peers.iter().for_each(|&peer| bed.kill(peer));
    bed.run_until(|bed| players.iter().all(|&player| bed.server.connection(player).is_none()));
    bed.settle();
}

/// What `pick` makes of the server's events so far.
pub fn among_events<T>(bed: &mut Testbed, pick: fn(ServerEvent) -> Option<T>) -> Vec<T> {
    bed.server_events().into_iter().filter_map(pick).collect()
}

pub fn needs(bed: &mut Testbed) -> Vec<PlayerId> {
    among_events(bed, |event| match event {
        ServerEvent::NeedsPawn { player, .. } => Some(player),
        _ => None,
    })
}

pub fn both_keeps() -> [Keep; 2] {
    [Keep::Everything(seconds(100.0)), Keep::Pawn(seconds(100.0))]
}
