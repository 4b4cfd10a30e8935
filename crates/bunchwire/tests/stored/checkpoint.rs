//! A checkpoint with a keyframe, blocks of changes, and each of the things that are saved.

use std::time::Duration;

use bunchwire::testkit::Testbed;
use bunchwire::*;
use serde_json::json;

#[derive(Actor, Clone, Default)]
struct Barrel {
    #[net(position, step = 0.5, range = -100.0..=100.0)]
    position: [f32; 3],
    #[net(angle)]
    yaw: f32,
    #[net(rotation)]
    tilt: [f32; 4],
    litres: Option<f64>,
    label: String,
    stock: std::collections::BTreeMap<u8, Vec<i16>>,
    next: Option<ActorId>,
    #[net(custom)]
    seal: u8,
    #[net(per_player)]
    code: u8,
    #[net(skip)]
    age: u32,
}

fn bed() -> Testbed {
    let cellar = Level::new("Cellar")
        .place_dormant("Old", Barrel::default())
        .place("Gone", Barrel::default());
    let schema = Schema::builder().actor::<Barrel>().level(Level::new("Yard")).level(cellar);
    Testbed::new(Setup::new(schema.build().unwrap()), 1).unwrap()
}

fn actor(guid: u64) -> ActorId {
    ActorId::from_guid(guid).unwrap()
}

fn restored() -> Testbed {
    let (mut bed, file) = (bed(), std::fs::read(super::v1("match.checkpoint")).unwrap());
    bed.server.restore(&Checkpoint::from_bytes(&file).unwrap()).unwrap();
    bed
}

#[test]
fn a_checkpoint_keeps_its_actors_and_the_games_values() {
    let mut server = restored().server;
    assert_eq!((server.map(), server.tick_number(), server.actors().count()), ("Cellar", 18, 10));
    assert_eq!(
        server.value(server.placed_id("Old").unwrap(), "label").unwrap().to_json(),
        "tapped"
    );
    assert_eq!(server.placed_id("Gone"), None);
    let [pawn, rider, part] = [10, 12, 14].map(actor);
    let expected = json!({
        "position": [1.5, -2.0, 0.0], "yaw": (std::f64::consts::FRAC_PI_2 * 1e6).round() / 1e6, "tilt": [0.0, 0.0, 1.0, 0.0], "litres": 0.1,
        "label": "Änn's", "stock": [[3, [-1, 2]]], "next": 12, "seal": 4, "code": 5,
    });
    assert_eq!(json!(server.properties(pawn)), expected);
    assert_eq!(
        (server.attached_to(rider), server.owner(rider), server.parent(part)),
        (Some(pawn), Some(pawn), Some(pawn))
    );
    assert_eq!(server.position(rider), Some([501.5, -2.0, 0.0]));

    server.load_each(|barrel: &mut Barrel, age| barrel.age = age).unwrap();
    let (round, best, leader): (u8, Handle<Barrel>, PlayerId) =
        server.saved("round").unwrap().unwrap();
    assert_eq!((round, server[best].age, server.pawn(leader)), (3, 77, Some(pawn)));
    assert!(server.spawn(Barrel::default()).unwrap().id().guid() > 1 << 20);
}

#[test]
fn a_checkpoint_keeps_its_players_and_what_each_may_see() {
    let mut bed = restored();
    let roster = bed
        .server
        .players()
        .map(|it| (it.name, it.url.to_string(), it.unique_id.unwrap(), it.has_quit));
    let seat = |name: &str, has_quit| {
        (name.into(), format!("?PlayerName={name}"), format!("game:{name}"), has_quit)
    };
    assert_eq!(Vec::from_iter(roster), [seat("Ann", false), seat("Bob", true)]);

    bed.server.set_login_hook(|login| Answer::AdmitAs(login.name.clone()));
    let peers = ["Ann", "Bob"].map(|name| bed.join(name));
    bed.settle();
    let sight = |peer| {
        let has = [12, 16, 18].map(|guid| bed[peer].contains(actor(guid)));
        let pawn = bed[peer].properties(actor(10)).unwrap();
        (has, pawn["seal"].clone(), pawn["code"].clone())
    };
    assert_eq!(
        peers.map(sight),
        [([true, false, false], json!(0), json!(0)), ([false, true, false], json!(0), json!(5))]
    );
    let draining =
        |it| if let ServerEvent::Draining { timeout, .. } = it { Some(timeout) } else { None };
    assert!(bed.server_events().into_iter().find_map(draining).unwrap() > Duration::from_secs(590));
}
