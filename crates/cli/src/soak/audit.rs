//! The judge of a server at rest: it must hold its players, and nothing that is left over.

use std::collections::BTreeMap;

use super::protocol::Survey;
use super::script::Actors;
use crate::convergence::Snapshot;

/// Every player has one actor of each.
const PLAYERS_CLASSES: [&str; 3] = ["PlayerController", "PlayerState", "Character"];

/// What is wrong with the players, given who should be playing and the world before anybody joined.
pub fn players(now: &Snapshot, empty: &Snapshot, roster: &BTreeMap<&str, Actors>) -> Vec<String> {
    let mut found = Vec::new();
    let mut missing = roster.clone();
    for seat in &now.players {
        let (name, held) = (&seat.name, seat.controller.zip(seat.pawn));
        match missing.remove(name.as_str()) {
            None => found.push(format!("the player {name} is left over")),
            Some(_) if !seat.is_connected => found.push(format!("{name} is not connected")),
            Some(due) if held != Some((due.controller, due.pawn)) => {
                found.push(format!("{name} no longer has {due:?}"));
            }
            Some(_) => {}
        }
    }
    found.extend(missing.keys().map(|name| format!("the server has lost {name}")));
    for class in PLAYERS_CLASSES {
        let count = |it: &Snapshot| it.actors.values().filter(|it| it.class == class).count();
        let (held, due) = (count(now), count(empty) + roster.len());
        if held != due {
            found.push(format!("the world has {held} of {class}, not {due}"));
        }
    }
    for (guid, actor) in now.actors.iter().filter(|(_, actor)| actor.owner.is_none()) {
        if actor.properties.get("secret").is_some_and(|secret| secret != "") {
            found.push(format!("crate {guid} has outlived its owner"));
        }
    }
    found
}

/// The tables that hold more or less than the players, the actors and the clients' `copies` need.
pub fn tables(Survey { snapshot, tables }: &Survey, copies: usize) -> Vec<String> {
    let players = snapshot.players.len();
    let mut sizes = vec![
        ("connections", tables.connections, players),
        ("players", tables.players, players),
        ("views", tables.views, players),
        ("actors", tables.actors, snapshot.actors.len()),
        ("subscriptions", tables.subscriptions, copies),
    ];
    // Routes include recent handshakes, so their number is only known once all are long gone.
    sizes.extend((players == 0).then_some(("routes", tables.routes, 0)));
    sizes.retain(|(_, held, due)| held != due);
    sizes.iter().map(|(table, held, due)| format!("it has {held} {table}, not {due}")).collect()
}

#[cfg(test)]
mod tests {
    use bunchwire::TableSizes;
    use bunchwire::testkit::Testbed;
    use bunchwire_sample::{Character, Crate};

    use super::*;

    #[test]
    fn lost_players_and_what_is_left_of_others_are_each_found() {
        let mut bed = Testbed::new(bunchwire_sample::setup(), 1).unwrap();
        let empty = Snapshot::of(&bed.server);
        let ann = bed.join("Ann");
        let (ann, pawn) = (bed.player(ann), bed.server.spawn(Character::default()).unwrap());
        bed.server.possess(ann, pawn).unwrap();
        let actors = Actors::new(bed.server.controller(ann).unwrap().id(), Some(pawn.id()));
        let audit = |bed: &Testbed, name| {
            players(&Snapshot::of(&bed.server), &empty, &[(name, actors)].into())
        };
        assert_eq!(audit(&bed, "Ann"), [""; 0]);
        assert_eq!(audit(&bed, "Bob"), ["the player Ann is left over", "the server has lost Bob"]);

        let other = bed.server.spawn(Character::default()).unwrap();
        bed.server.possess(ann, other).unwrap();
        let orphan =
            bed.server.spawn(Crate { secret: "Bob's".into(), ..Crate::default() }).unwrap();
        let expected = [
            format!("Ann no longer has {actors:?}"),
            "the world has 2 of Character, not 1".into(),
            format!("crate {orphan} has outlived its owner"),
        ];
        assert_eq!(audit(&bed, "Ann"), expected);
    }

    #[test]
    fn one_entry_too_many_in_a_table_is_found() {
        let audit = |tables| {
            let snapshot = Snapshot { players: Vec::new(), actors: BTreeMap::new() };
            super::tables(&Survey { snapshot, tables }, 0)
        };
        let mut sizes = TableSizes::default();
        assert_eq!(audit(sizes), [""; 0]);
        (sizes.subscriptions, sizes.routes) = (1, 1);
        assert_eq!(audit(sizes), ["it has 1 subscriptions, not 0", "it has 1 routes, not 0"]);
    }
}
