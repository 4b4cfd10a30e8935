//! Compares clients with the server, by the rules of the sample game, for `demo` and `soak`.

use std::collections::{BTreeMap, BTreeSet};

use bunchwire::schema::{Condition, Kind, Property};
use bunchwire::{ActorId, Client, Relevancy, Server};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Positions are rounded to centimetres, so this near its cull distance an actor may be in or out.
const RIM: f32 = 0.02;

/// A server's players and actors as plain data, which can go to another process.
#[derive(Serialize, Deserialize)]
pub struct Snapshot {
    pub players: Vec<Seat>,
    /// By NetGUID.
    pub actors: BTreeMap<u64, Original>,
}

#[derive(Serialize, Deserialize)]
pub struct Seat {
    pub name: String,
    pub is_connected: bool,
    pub controller: Option<u64>,
    pub pawn: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct Original {
    pub class: String,
    /// The name of the player who owns it.
    pub owner: Option<String>,
    pub position: Option<[f32; 3]>,
    pub properties: Map<String, Value>,
}

impl Snapshot {
    pub fn of(server: &Server) -> Self {
        let players = server.players().map(|player| Seat {
            name: player.name,
            is_connected: player.connection.is_some(),
            controller: player.controller.map(|it| it.id().guid()),
            pawn: player.pawn.map(ActorId::guid),
        });
        let actors = server.actors().filter_map(|actor| {
            let original = Original {
                class: server.class_of(actor)?.name.clone(),
                owner: server.owning_player(actor).and_then(|it| Some(server.player(it)?.name)),
                position: server.position(actor),
                properties: server.properties(actor)?,
            };
            Some((actor.guid(), original))
        });
        Self { players: players.collect(), actors: actors.collect() }
    }

    /// Every way in which the client of the player `name` differs from what it should have.
    pub fn differences(&self, name: &str, client: &Client) -> Vec<String> {
        let pawn = self.players.iter().find(|seat| seat.name == name).and_then(|seat| seat.pawn);
        let viewpoint = pawn.and_then(|pawn| self.actors.get(&pawn)?.position);
        let originals = self.actors.keys().filter_map(|&guid| ActorId::from_guid(guid));
        let mut found = Vec::new();
        for actor in originals.chain(client.actors()).collect::<BTreeSet<_>>() {
            let original = self.actors.get(&actor.guid());
            let is_due = original.map_or(Some(false), |it| it.is_due(name, viewpoint, client));
            match (is_due, client.class_of(actor).zip(client.properties(actor))) {
                (Some(false), Some(_)) => found.push(format!("should not have actor {actor}")),
                (Some(true), None) => found.push(format!("lacks actor {actor}")),
                (_, None) => {}
                (_, Some((class, copy))) => {
                    for property in &class.properties {
                        let expected = self.actors[&actor.guid()].value(property, name, client);
                        let (key, value) = (&property.name, &copy[&property.name]);
                        if *value != expected {
                            found.push(format!(
                                "has {key}={value} in actor {actor}, not {expected}"
                            ));
                        }
                    }
                }
            }
        }
        found
    }
}

impl Original {
    /// Whether the player should have it, or `None` if it is on the rim of the view.
    fn is_due(&self, name: &str, viewpoint: Option<[f32; 3]>, client: &Client) -> Option<bool> {
        if self.owner.as_deref() == Some(name) {
            return Some(true);
        }
        let class = client.schema().classes().iter().find(|class| class.name == self.class);
        match (class.map(|class| class.relevancy), self.position.zip(viewpoint)) {
            (Some(Relevancy::Within(reach)), Some((here, there))) => {
                let squares = here.iter().zip(there).map(|(a, b)| (a - b) * (a - b));
                let beyond = squares.sum::<f32>().sqrt() - reach;
                (beyond.abs() > RIM).then_some(beyond < 0.0)
            }
            (relevancy, _) => Some(relevancy != Some(Relevancy::OwnerOnly)),
        }
    }

    /// What the player should read: nothing of another's secret, or of a reference to what it lacks.
    fn value(&self, property: &Property, name: &str, client: &Client) -> Value {
        let value = &self.properties[&property.name];
        let is_secret =
            property.condition == Condition::OwnerOnly && self.owner.as_deref() != Some(name);
        let is_unresolved = matches!(property.kind, Kind::Reference { .. })
            && !value.as_u64().and_then(ActorId::from_guid).is_some_and(|it| client.contains(it));
        if !is_secret && !is_unresolved {
            return value.clone();
        }
        property.kind.default_value().to_json()
    }
}

#[cfg(test)]
mod tests {
    use bunchwire::testkit::Testbed;
    use bunchwire_sample::{Character, Crate};

    use super::*;

    fn crate_at(x: f32) -> Crate {
        Crate { position: [x, 0.0, 0.0], secret: "not Ann's".into(), ..Crate::default() }
    }

    #[test]
    fn missing_surplus_stale_and_distant_actors_are_each_found() {
        let mut bed = Testbed::new(bunchwire_sample::setup(), 1).unwrap();
        let ann = bed.join("Ann");
        let (player, pawn) = (bed.player(ann), bed.server.spawn(Character::default()).unwrap());
        bed.server.possess(player, pawn).unwrap();
        let [stale, surplus, receding, unseen] =
            [0.0, 0.0, 149.0, 151.0].map(|x| bed.server.spawn(crate_at(x)).unwrap());
        bed.server[stale].target = Some(unseen.id());
        bed.settle();
        assert_eq!(Snapshot::of(&bed.server).differences("Ann", &bed[ann]), [""; 0]);

        bed.server[stale].health = 5;
        bed.server[stale].target = Some(pawn.id());
        bed.server.destroy(surplus);
        bed.server[receding].position[0] = 151.0;
        bed.server[unseen].position[0] = 149.0;
        let expected = [
            format!("has health=0 in actor {stale}, not 5"),
            format!("has target=null in actor {stale}, not {pawn}"),
            format!("should not have actor {surplus}"),
            format!("should not have actor {receding}"),
            format!("lacks actor {unseen}"),
        ];
        assert_eq!(Snapshot::of(&bed.server).differences("Ann", &bed[ann]), expected);
    }
}
