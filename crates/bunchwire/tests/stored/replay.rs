//! A replay with each kind of block, and each of the things that are recorded.

use bunchwire::replay::{Cue, Playback, Replay};
use bunchwire::*;
use serde_json::json;

#[derive(Actor, Clone, Default)]
#[net(rpcs(Knock, Whisper))]
struct Barrel {
    #[net(position, step = 0.5, range = -1000.0..=1000.0)]
    position: [f32; 3],
    #[net(rotation)]
    tilt: [f32; 4],
    litres: Option<f64>,
    label: String,
    stock: std::collections::BTreeMap<u8, Vec<i16>>,
    next: Option<ActorId>,
    #[net(owner_only)]
    price: u16,
    #[net(per_player)]
    code: u8,
}

#[derive(Rpc, Debug, PartialEq)]
#[net(multicast)]
struct Knock(u8);

#[derive(Rpc, Debug, PartialEq)]
#[net(client, reliable)]
struct Whisper(String);

fn setup() -> Setup {
    let cellar = Level::new("Cellar")
        .place_dormant("Old", Barrel::default())
        .place("Gone", Barrel::default());
    let schema = Schema::builder().actor::<Barrel>().level(cellar).level(Level::new("Yard"));
    Setup::new(schema.build().unwrap())
}

fn actor(guid: u64) -> ActorId {
    ActorId::from_guid(guid).unwrap()
}

fn replay() -> Replay {
    Replay::from_bytes(std::fs::read(super::v1("match.replay")).unwrap()).unwrap()
}

fn paused_at(tick: u64, watched: Option<&str>) -> Playback {
    let mut playback = Playback::new(&setup(), replay()).unwrap();
    for cue in [Cue::Pause, Cue::SeekTick(tick)] {
        playback.cue(cue).unwrap();
    }
    let named = |name| playback.iter::<PlayerState>().find(|it| it.1.name == name).unwrap().0;
    if let Some(state) = watched.map(named) {
        playback.watch(Watch::As(state)).unwrap();
    }
    playback
}

#[test]
fn a_replay_keeps_its_ticks_marks_and_actors() {
    let replay = replay();
    let marks = Vec::from_iter(replay.marks().iter().map(|it| (it.time.as_millis(), &*it.name)));
    assert_eq!((replay.ticks(), marks), (1..=223, vec![(566, "Änn scores"), (7299, "Yard")]));

    let [pawn, rider, part, roller] = [10, 12, 14, 18].map(actor);
    // One on each side of the repeated keyframe.
    for (tick, x, letter) in [(119, 50.0, "w"), (219, 100.0, "s")] {
        let seen = paused_at(tick, None);
        let expected = json!({
            "position": [1.5, -2.0, 0.0], "tilt": [0.0, 0.0, 1.0, 0.0], "litres": 0.1, "label": "Änn's",
            "stock": [[3, [-1, 2]]], "next": 12, "price": 0, "code": 0,
        });
        assert_eq!(json!(seen.properties(pawn)), expected);
        assert_eq!((seen.attached_to(rider), seen.parent(part)), (Some(pawn), Some(pawn)));
        let roller = &seen[seen.handle::<Barrel>(roller).unwrap()];
        assert_eq!((roller.position[0], &roller.label), (x, &letter.repeat(1000)));
        let [old, gone] = ["Old", "Gone"].map(|name| seen.placed::<Barrel>(name).unwrap());
        assert_eq!((&*seen[old].label, seen.contains(gone)), ("tapped", false));
    }
    let end = paused_at(223, None);
    assert_eq!((end.map(), end.contains(pawn), end.contains(roller)), (Some("Yard"), true, false));
}

#[test]
fn a_replay_keeps_what_each_player_had() {
    let [pawn, hidden] = [10, 16].map(actor);
    for tick in [119, 219] {
        let sight = |name| {
            let seen = paused_at(tick, Some(name));
            let barrel = &seen[seen.handle::<Barrel>(pawn).unwrap()];
            (seen.pawn().is_some(), seen.contains(hidden), barrel.price, barrel.code)
        };
        // The code has been 6 since it was last revealed to Bob.
        assert_eq!(["Änn", "Bob"].map(sight), [(true, true, 300, 0), (false, false, 0, 5)]);
    }
}

#[test]
fn a_replay_keeps_its_calls() {
    let heard = |name| {
        let mut seen = paused_at(18, Some(name));
        seen.cue(Cue::Step).unwrap();
        let events = Vec::from_iter(std::iter::from_fn(|| seen.poll_event()));
        let calls = || {
            events
                .iter()
                .filter_map(|it| if let ClientEvent::Rpc(it) = it { Some(&**it) } else { None })
        };
        (calls().find_map(Call::get::<Knock>), calls().find_map(Call::get::<Whisper>))
    };
    assert_eq!(
        ["Änn", "Bob"].map(heard),
        [(Some(Knock(3)), Some(Whisper("psst".into()))), (Some(Knock(3)), None)]
    );
}
