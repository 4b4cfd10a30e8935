//! Operations on many players in one tick. Every client has every player's state, so the work is in pairs.

use bunchwire::{Dormancy, Handle, PlayerId, Server};

use super::Operation;
use super::actors::ok;
use super::stage::{Stage, Thing, spawn};

const fn of_order(order: i32, name: &'static str, run: fn(usize) -> Stage) -> Operation {
    Operation { name, size: 80, order, run }
}

pub const OPERATIONS: &[Operation] = &[
    of_order(2, "players join", |count| {
        let mut stage = Stage::new(count, 0);
        stage.open(0..count);
        seating(stage, count, |_| {})
    }),
    of_order(2, "players leave", |count| {
        let mut stage = Stage::with_players(count);
        disconnect(&mut stage, 1);
        seating(stage, 0, |_| {})
    }),
    of_order(2, "every other player leaves", |count| {
        let mut stage = Stage::with_players(count);
        disconnect(&mut stage, 2);
        seating(stage, count / 2, |_| {})
    }),
    of_order(2, "players resume", |count| returning(count, 0)),
    of_order(2, "newcomers take their seats", |count| returning(count, count)),
    of_order(2, "kick", |count| {
        seating(Stage::with_players(count), 0, |server| {
            ids(server).into_iter().for_each(|player| ok(server.kick(player, "")));
        })
    }),
    of_order(2, "shut_down", |count| {
        seating(Stage::with_players(count), 0, |server| server.shut_down(""))
    }),
    of_order(1, "travel with players", |count| {
        seating(Stage::with_players(count), count, |server| ok(server.travel("Cave", &[])))
    }),
    of_order(1, "hide actors from each player", |count| {
        for_each_player(count, |server, thing, players| {
            players.iter().for_each(|&player| ok(server.set_hidden_from(thing, player, true)));
        })
    }),
    of_order(1, "reveal to each player", |count| {
        for_each_player(count, |server, thing, players| {
            players.iter().for_each(|&it| ok(server.set_revealed_to(thing, Thing::LOOT, it, true)));
        })
    }),
    of_order(1, "sleep for each player", |count| {
        for_each_player(count, |server, thing, players| {
            ok(server.set_dormancy(thing, Dormancy::For(players.to_vec())));
        })
    }),
];

fn ids(server: &Server) -> Vec<PlayerId> {
    server.players().map(|player| player.id).collect()
}

fn disconnect(stage: &mut Stage, stride: usize) {
    stage.peers.iter().step_by(stride).for_each(|&peer| stage.bed[peer].disconnect());
}

/// Times `operation` and all that is under way, after which so many clients have `joined`.
fn seating(mut stage: Stage, joined: usize, operation: impl FnOnce(&mut Server)) -> Stage {
    stage.measure(operation);
    assert_eq!(stage.joined(), joined);
    stage
}

/// Everybody quits, and then as many come, numbered from `first`.
fn returning(count: usize, first: usize) -> Stage {
    let mut stage = Stage::with_players(count);
    disconnect(&mut stage, 1);
    stage.prepare(|_| {});
    stage.open(first..first + count);
    seating(stage, count, |_| {})
}

fn for_each_player(count: usize, step: fn(&mut Server, Handle<Thing>, &[PlayerId])) -> Stage {
    let mut stage = Stage::with_players(count);
    let (things, players) = stage.prepare(|server| (spawn(server, 100, [0.0; 3]), ids(server)));
    seating(stage, count, |server| things.iter().for_each(|&thing| step(server, thing, &players)))
}
