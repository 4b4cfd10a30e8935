//! Compares a client with the server, by the rules of the sample game.

use std::collections::BTreeSet;

use bunchwire::schema::Condition;
use bunchwire::{Client, PlayerController, PlayerId, Server};

/// Everything in the demo is within sight, so a player lacks only what is for other owners.
pub fn differences(server: &Server, player: PlayerId, client: &Client) -> Vec<String> {
    let mut found = Vec::new();
    for actor in server.actors().chain(client.actors()).collect::<BTreeSet<_>>() {
        let is_owner = server.owning_player(actor) == Some(player);
        let is_due = is_owner || server.handle::<PlayerController>(actor).is_none();
        let truth = server.class_of(actor).zip(server.properties(actor)).filter(|_| is_due);
        match (truth, client.properties(actor)) {
            (None, None) => {}
            (None, Some(_)) => found.push(format!("should not have actor {actor}")),
            (Some(_), None) => found.push(format!("lacks actor {actor}")),
            (Some((class, truth)), Some(copy)) => {
                for property in &class.properties {
                    let (name, is_secret) =
                        (&property.name, property.condition == Condition::OwnerOnly);
                    let mut unsent = Vec::new();
                    property.kind.push_default(&mut unsent);
                    let unsent = property.kind.to_json(&mut unsent.as_slice());
                    let expected = if is_secret && !is_owner { &unsent } else { &truth[name] };
                    if copy[name] != *expected {
                        found.push(format!(
                            "has {name}={} in actor {actor}, not {expected}",
                            copy[name]
                        ));
                    }
                }
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use bunchwire::testkit::Testbed;
    use bunchwire_sample::Crate;

    use super::*;

    #[test]
    fn a_missing_a_surplus_and_a_stale_actor_are_each_found() {
        let mut bed = Testbed::new(bunchwire_sample::setup(), 1).unwrap();
        let ann = bed.join("Ann");
        let new_crate = || Crate { secret: "not Ann's".into(), ..Crate::default() };
        let [stale, surplus] = [(); 2].map(|()| bed.server.spawn(new_crate()).unwrap());
        bed.settle();
        assert_eq!(differences(&bed.server, bed.player(ann), &bed[ann]), [""; 0]);

        bed.server[stale].health = 5;
        bed.server.destroy(surplus);
        let missing = bed.server.spawn(new_crate()).unwrap();
        let expected = [
            format!("has health=0 in actor {stale}, not 5"),
            format!("should not have actor {surplus}"),
            format!("lacks actor {missing}"),
        ];
        assert_eq!(differences(&bed.server, bed.player(ann), &bed[ann]), expected);
    }
}
