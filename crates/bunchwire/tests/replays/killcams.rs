//! Clips of one player's view for another.

use std::time::Duration;

use bunchwire::relevancy::{Changes, ReplicationDriver, Scene};
use bunchwire::replay::Clip;

use crate::support::*;

/// Ann, who shoots from far off, and Bob.
fn scene_in(mut bed: Testbed) -> (Testbed, Peer, Peer) {
    bed.server.keep_for_killcams(seconds(3.0));
    let (mut bed, ann, bob) = duo(bed);
    walk_to(&mut bed, ann, FAR);
    bed.run(seconds(6.0));
    (bed, ann, bob)
}

fn receive(bed: &mut Testbed, peer: Peer, killcam: Killcam) -> Clip {
    bed.server.send_killcam(bed.player(peer), killcam).unwrap();
    let mut clip = None;
    bed.run_until(|bed| {
        let as_clip = |it| if let ClientEvent::Killcam(clip) = it { Some(clip) } else { None };
        clip = bed.events(peer).into_iter().find_map(as_clip);
        clip.is_some()
    });
    clip.unwrap()
}

/// Plays a clip to its end, and gives its events.
fn watch(bed: &Testbed, clip: &Clip) -> (Playback, Vec<ClientEvent>) {
    let (mut playback, mut events) = (paused(&setup_like(bed), clip.open().unwrap()), Vec::new());
    while !playback.playhead().unwrap().is_at_end {
        playback.cue(Cue::Step).unwrap();
        events.extend(events_of(&mut playback));
    }
    (playback, events)
}

#[test]
fn a_clip_has_the_killers_last_seconds_and_the_match_goes_on_over_a_bad_link() {
    let (mut bed, ann, bob) = scene_in(bed());
    bed.network.set_all(rough());
    let (killer, bullet) = (pawn_of(&bed, ann), bed.server.spawn(crate_at(FAR)).unwrap());
    (1..=60).for_each(|it| bed.step_with(|server| server[bullet].position[0] = FAR - it as f32));
    bed.server.call(killer, Shout(1)).unwrap();
    let killcam = Killcam::of(bed.player(ann));
    let clip = receive(&mut bed, bob, killcam.last(seconds(1.0)));

    let mut playback = paused(&setup_like(&bed), clip.open().unwrap());
    let x = |it: &Playback| it[same(it, bullet).unwrap()].position[0];
    assert_eq!((playback.pawn().map(bare), x(&playback)), (Some(bare(killer)), FAR - 31.0));
    playback.cue(Cue::Seek(Duration::MAX)).unwrap();
    assert_eq!((x(&playback), same(&playback, pawn_of(&bed, bob))), (FAR - 60.0, None));
    assert_eq!(client_calls::<Shout>(&watch(&bed, &clip).1).len(), 1);
    assert!(!bed[bob].contains(bullet) && bed[bob].state() == ClientState::Joined);

    let whole = Replay::from_bytes(receive(&mut bed, bob, killcam).to_bytes().unwrap()).unwrap();
    assert_eq!(whole.duration().as_millis(), 2999);
}

#[test]
fn a_clip_has_no_secret_unless_the_game_says_so() {
    let (mut bed, ann, bob) = scene_in(bed());
    let (anns, pawn) = (bed.player(ann), pawn_of(&bed, ann));
    let secrets = Chest { owner: 1, others: 2, gold: 3, diary: "dear".into(), ..Chest::default() };
    let chest = bed.server.spawn(Chest { position: [FAR, 0.0, 0.0], ..secrets.clone() }).unwrap();
    give(&mut bed, chest, ann);
    bed.server.set_revealed_to(chest, Chest::GOLD, anns, true).unwrap();
    let bobs = bed.server.spawn(Chest { position: [FAR, 0.0, 0.0], ..secrets }).unwrap();
    give(&mut bed, bobs, bob);
    let all @ [own, ours, stealthy, rider, walled] =
        [(); 5].map(|()| bed.server.spawn(crate_at(FAR)).unwrap());
    give(&mut bed, own, ann);
    bed.server.set_relevancy(own, Relevancy::OwnerOnly).unwrap();
    bed.server.set_relevancy(ours, Relevancy::Group(7)).unwrap();
    bed.server.set_groups(anns, [7]).unwrap();
    set_hidden_from(&mut bed, stealthy, bob, true);
    bed.server.attach(rider, Some(stealthy.id())).unwrap();
    bed.server.set_relevancy_test(move |_, player, _| player == anns);
    [walled.id(), pawn.id()].into_iter().for_each(|it| bed.server.set_tested(it, true).unwrap());

    for has_secrets in [false, true] {
        bed.steps(10);
        bed.server.call(pawn, Tell(4)).unwrap();
        bed.server.call(stealthy, Shout(5)).unwrap();
        let killcam = Killcam::of(anns).last(seconds(0.2));
        let clip =
            receive(&mut bed, bob, if has_secrets { killcam.with_secrets() } else { killcam });
        let (playback, events) = watch(&bed, &clip);
        // The clip's own server has all that is in the bytes.
        let world = playback.server();
        let value = |actor: Handle<Chest>| &world[world.handle::<Chest>(bare(actor)).unwrap()];
        assert_eq!(all.map(|it| world.contains(bare(it))), [has_secrets; 5]);
        let private = [
            value(chest).owner,
            value(chest).gold,
            value(chest).diary.len() as u32,
            value(bobs).others,
        ];
        assert_eq!(private.map(|it| it != 0), [has_secrets; 4]);
        let calls = [client_calls::<Tell>(&events).len(), client_calls::<Shout>(&events).len()];
        assert_eq!(calls, [usize::from(has_secrets); 2]);
        assert_eq!(
            (value(chest).others, value(bobs).owner, playback.pawn().map(bare)),
            (2, 0, Some(bare(pawn)))
        );
    }
}

#[test]
fn a_games_own_driver_keeps_its_secrets() {
    /// Shows every actor, but only to whoever came first.
    struct Fog;
    impl ReplicationDriver for Fog {
        fn update(&mut self, scene: &mut Scene<'_>, _: &Changes) {
            for (player, actor) in Vec::from_iter(
                scene.players().flat_map(|it| scene.actors().map(move |actor| (it, actor))),
            ) {
                scene.set(player, actor, player.number() == 1);
            }
        }
    }
    let mut setup = setup_of(schema(), |it| it.replication_driver_class_name = "Fog".into());
    setup.registry.add_replication_driver("Fog", || Fog);
    let (mut bed, ann, bob) = scene_in(bed_from(setup));
    let (fogged, killcam) = (place(&mut bed, crate_at(FAR)), Killcam::of(bed.player(ann)));
    let clip = receive(&mut bed, bob, killcam);
    let (playback, _) = watch(&bed, &clip);
    assert!(
        bed[ann].contains(fogged)
            && !playback.server().contains(bare(fogged))
            && playback.pawn().is_some()
    );
}

#[test]
fn a_kill_by_a_bot_is_shown_in_the_victims_view_and_on_its_map() {
    let (mut bed, _, bob) = scene_in(yard());
    let (bot, gate) = (place(&mut bed, crate_at(5.0)), bed.server.placed::<Crate>("Gate").unwrap());
    bed.server[gate].health = 1;
    let killcam = Killcam::of(bed.player(bob)).following(bot);
    let clip = receive(&mut bed, bob, killcam);
    let (playback, _) = watch(&bed, &clip);
    assert_eq!((playback.pawn().map(bare), playback.map()), (Some(bare(bot)), Some("Yard")));
    assert_eq!(
        ["Gate", "Wall"].map(|it| playback[playback.placed::<Crate>(it).unwrap()].health),
        [1, 50]
    );
}

#[test]
fn a_large_clip_on_a_narrow_link_holds_up_neither_updates_nor_calls() {
    let (mut bed, ann, bob) = scene_in(bed());
    let noise = |seed: u32| {
        Vec::from_iter(
            (0..2500u32).map(|it| (it + seed).wrapping_mul(2_654_435_761).rotate_left(it) as i32),
        )
    };
    (0..20).for_each(|it| _ = bed.server.spawn(Crate { items: noise(it * 9999), ..crate_at(FAR) }));
    bed.settle();
    bed.network.set_link(bob, laggy(0.05).with_bandwidth(30_000));
    let (pawn, killer, victim) = (pawn_of(&bed, bob), bed.player(ann), bed.player(bob));
    bed.server.send_killcam(victim, Killcam::of(killer)).unwrap();
    let (mut sent, mut heard, mut has_clip) = (0, 0, false);
    while !has_clip {
        sent += 1;
        bed.server[pawn].health = sent;
        bed.server.call(pawn, Tell(0)).unwrap();
        bed.step();
        let events = bed.events(bob);
        heard += client_calls::<Tell>(&events).len() as u16;
        has_clip = events.iter().any(|it| matches!(it, ClientEvent::Killcam(_)));
        assert!(
            sent < 20 || sent - bed[bob][pawn].health.min(heard) < 20,
            "at {sent}: {heard} calls"
        );
    }
    assert!(sent > 150, "the clip is large");
}

#[test]
fn it_needs_a_past_and_connected_players() {
    let (mut bed, ann, bob) = duo(bed());
    let (killer, victim) = (bed.player(ann), bed.player(bob));
    assert_eq!(bed.server.send_killcam(victim, Killcam::of(killer)), Err(WorldError::NoKillcams));
    bed.server.keep_for_killcams(seconds(1.0));
    assert_eq!(
        receive(&mut bed, bob, Killcam::of(killer)).open().unwrap().duration(),
        Duration::ZERO
    );
    bed[ann].disconnect();
    bed.settle();
    assert_eq!(
        bed.server.send_killcam(victim, Killcam::of(killer)),
        Err(WorldError::NotConnected(killer))
    );
}
