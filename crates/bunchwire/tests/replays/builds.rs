//! A newer build plays an older recording.

use std::time::Duration;

use crate::support::*;

mod next {
    use bunchwire::{Actor, ActorId, Rpc};

    #[derive(Actor, Clone, Default)]
    #[net(cull_distance = 150.0, rpcs(Shout))]
    pub struct Crate {
        pub weight: u8,
        pub target: Option<ActorId>,
        pub health: u32,
        #[net(position, step = 0.5)]
        pub position: [f32; 3],
    }

    #[derive(Rpc, Debug, PartialEq)]
    #[net(multicast)]
    pub struct Shout(pub u64);

    #[derive(Actor, Clone, Default)]
    pub struct Pawn {
        pub health: String,
    }
}

fn old_file() -> (Vec<u8>, Handle<Crate>) {
    let mut bed = recording(yard());
    let (gate, hatch) =
        (bed.server.placed::<Crate>("Gate").unwrap(), bed.server.placed_id("Hatch"));
    let actor =
        bed.server.spawn(Crate { health: 9, target: Some(gate.id()), ..crate_at(2.4) }).unwrap();
    bed.server.spawn(Gadget::default()).unwrap();
    bed.server[gate].health = 1;
    bed.server.destroy(hatch.unwrap());
    bed.step();
    bed.server.call(actor, Shout(7)).unwrap();
    bed.step();
    bed.server.travel("Cave", &[]).unwrap();
    bed.step();
    (file_of(&mut bed), actor)
}

#[test]
fn classes_properties_calls_and_level_actors_go_by_their_names() {
    let ((file, actor), heavy) = (old_file(), next::Crate { weight: 5, ..Default::default() });
    let names = ["Ramp", "Hatch", "Gate"];
    let yard =
        names.iter().fold(Level::new("Yard"), |level, &name| level.place(name, heavy.clone()));
    let setup = setup_of(
        Schema::builder().actor::<next::Crate>().level(Level::new("Lobby")).level(yard),
        |_| {},
    );
    let mut playback = paused(&setup, Replay::from_bytes(file).unwrap());

    let value = &playback[playback.handle::<next::Crate>(bare(actor)).unwrap()];
    assert_eq!(
        (value.health, value.position[0], value.target),
        (9, 2.5, playback.placed_id("Gate"))
    );
    let placed =
        names.map(|name| playback.placed::<next::Crate>(name).filter(|&it| playback.contains(it)));
    assert_eq!(
        placed.map(|it| it.map(|it| (playback[it].weight, playback[it].health))),
        [Some((5, 0)), None, Some((5, 1))]
    );
    playback.cue(Cue::Step).unwrap();
    assert_eq!(
        client_calls::<next::Shout>(&events_of(&mut playback)).pop().unwrap().1,
        next::Shout(7)
    );

    playback.cue(Cue::Step).unwrap();
    let is_told =
        |it: &ClientEvent| matches!(it, ClientEvent::Warning(text) if text.contains("map Cave"));
    assert!(events_of(&mut playback).iter().any(is_told));
    playback.cue(Cue::Seek(Duration::ZERO)).unwrap();
    assert!(playback.contains(bare(actor)));
}

#[test]
fn a_property_that_cannot_be_mapped_is_named() {
    let setup = setup_of(Schema::builder().actor::<next::Pawn>(), |_| {});
    let error = Playback::new(&setup, Replay::from_bytes(old_file().0).unwrap()).err().unwrap();
    assert!(error.to_string().contains("Pawn.health"), "{error}");
}
