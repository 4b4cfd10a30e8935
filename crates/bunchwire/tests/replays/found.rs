//! Faults that the simulation has found, and files that took time or memory out of proportion.

use bunchwire::internals::{PlainBlock, join_replay, keyframe_ticks, split_replay};

use crate::support::*;

const CHANGES: u8 = 2;
const RECAP: u8 = 3;
/// The schema and the preamble.
const OPENING_BLOCKS: usize = 2;
/// Places among a block's parts.
const COUNTS: usize = 2;
const SHAPES: usize = 5;
const STEP_ACTORS: usize = 8;
const STEPS: usize = 9;
const SCREENS: usize = 10;

#[derive(Actor, Clone)]
struct Ledger {
    #[net(max_len = 100_000)]
    lines: Vec<u32>,
}

fn open(bed: &Testbed, blocks: &[PlainBlock]) -> Playback {
    paused(&setup_like(bed), Replay::from_bytes(join_replay(blocks)).unwrap())
}

#[track_caller]
fn assert_warned(playback: &mut Playback, problem: &str) {
    let events = events_of(playback);
    let is_warning = |it: &_| matches!(it, ClientEvent::Warning(text) if text.contains(problem));
    assert!(events.iter().any(is_warning), "{events:?}");
}

#[test]
fn a_seek_finds_the_keyframes_that_the_index_has_no_room_for() {
    let mut bed = yard();
    let (actor, mut blocks) = (slide(&mut bed, 1), Vec::new());
    for x in 0..600 {
        bed.server.start_recording().unwrap();
        bed.step_with(|server| server[actor].position[0] = x as f32);
        let skipped = if x == 0 { 0 } else { OPENING_BLOCKS };
        blocks.extend(split_replay(&bed.server.take_recording()).drain(skipped..));
    }
    // A seek that starts from any earlier keyframe would have to play this one.
    blocks[OPENING_BLOCKS + 401].parts[COUNTS].clear();
    let (mut playback, first) = (open(&bed, &blocks), last_tick(&bed) - 599);
    for x in [599, 403, 0, 402, 255, 256, 513] {
        playback.cue(Cue::SeekTick(first + x)).unwrap();
        assert_eq!(playback[same(&playback, actor).unwrap()].position[0], x as f32);
    }
}

#[test]
fn a_block_whose_ticks_go_back_is_not_played() {
    let mut bed = recording(yard());
    slide(&mut bed, 10);
    let mut blocks = split_replay(&bed.server.take_recording());
    assert_eq!(blocks.last().unwrap().kind, CHANGES);
    blocks.extend(blocks.last().cloned());
    let mut playback = open(&bed, &blocks);
    playback.cue(Cue::SeekTick(u64::MAX)).unwrap();
    assert_warned(&mut playback, "its ticks are out of order");
}

#[test]
fn small_changes_to_a_large_value_cannot_make_a_seek_long() {
    let setup = Setup::new(Schema::builder().actor::<Ledger>().build().unwrap());
    let mut bed = recording(Testbed::new(setup, 0).unwrap());
    let ledger = bed.server.spawn(Ledger { lines: vec![0; 100_000] }).unwrap();
    (1..=360).for_each(|line| bed.step_with(|server| server[ledger].lines[0] = line));
    let file = file_of(&mut bed);
    assert_eq!(keyframe_ticks(&mut Replay::from_bytes(file.clone()).unwrap()).unwrap().len(), 3);

    let mut blocks = split_replay(&file);
    blocks.retain(|block| block.kind != RECAP);
    let mut playback = open(&bed, &blocks);
    playback.cue(Cue::SeekTick(u64::MAX)).unwrap();
    assert_warned(&mut playback, "its keyframes are too far apart");
}

#[test]
fn a_tick_cannot_step_one_copy_again_and_again() {
    let mut bed = yard();
    join(&mut bed, "Ann");
    let mut bed = recording(bed);
    bed.step();
    let mut blocks = split_replay(&file_of(&mut bed));
    // One more run, of the last actor, which goes from one screen: the first.
    let parts = &mut blocks[OPENING_BLOCKS].parts;
    *parts[COUNTS].last_mut().unwrap() += 2;
    parts[STEP_ACTORS].push(0);
    parts[STEPS].extend([0, 2]);
    parts[SCREENS].push(0);
    let mut playback = open(&bed, &blocks);
    watch_as(&mut playback, "Ann");
    assert_warned(&mut playback, "a copy changes twice in a tick");
}

#[test]
fn copies_that_nobody_watches_cannot_make_a_seek_long() {
    let level = Level::new("Bank").place("Ledger", Ledger { lines: vec![0; 100_000] });
    let setup = Setup::new(Schema::builder().actor::<Ledger>().level(level).build().unwrap());
    let mut bed = recording(Testbed::new(setup, 0).unwrap());
    let ledger = bed.server.placed::<Ledger>("Ledger").unwrap();
    (1..=2).for_each(|line| bed.step_with(|server| server[ledger].lines[0] = line));
    let file = file_of(&mut bed);
    // Adds 2,048 runs, which each give the ledger as it was placed to no screen.
    let padded = |block: usize| {
        let mut blocks = split_replay(&file);
        let parts = &mut blocks[OPENING_BLOCKS + block].parts;
        assert_eq!(parts[COUNTS].pop(), Some(0));
        parts[COUNTS].extend([1, 32]);
        parts[STEP_ACTORS] = vec![0; 2048];
        parts[STEP_ACTORS][0] = 2 * ledger.id().guid() as u8;
        parts[STEPS] = [10, 0, 0].repeat(2048);
        parts[SHAPES].extend([0; 2048]);
        blocks
    };
    let replay = Replay::from_bytes(join_replay(&padded(0))).unwrap();
    let refusal = Playback::new(&setup_like(&bed), replay).err();
    assert_eq!(refusal, Some(ReplayError::TooLarge("REPLAY_BYTES")));
    let mut playback = open(&bed, &padded(1));
    playback.cue(Cue::Step).unwrap();
    assert_warned(&mut playback, "no such step");
}

#[test]
fn an_actor_that_is_hidden_for_a_moment_of_its_grace_stays_gone() {
    let (mut bed, ann) = solo(recording(bed_with(|it| it.relevant_timeout = seconds(2.0))));
    let actor = place(&mut bed, crate_at(0.0));
    bed.network.set_all(laggy(0.1));
    walk_to(&mut bed, ann, 1000.0);
    bed.steps(2);
    for is_hidden in [true, false] {
        set_hidden_from(&mut bed, actor, ann, is_hidden);
        bed.step();
    }
    bed.run(seconds(3.0));
    assert!(!bed[ann].contains(actor));
    let mut playback = playback_of(&mut bed);
    playback.cue(Cue::SeekTick(u64::MAX)).unwrap();
    watch_as(&mut playback, "Ann");
    assert_eq!(same(&playback, actor), None);
}

#[test]
fn a_dormant_actor_that_is_hidden_while_its_channel_closes_comes_back() {
    let (mut bed, ann) = solo(recording(bed()));
    let actor = place(&mut bed, crate_at(0.0));
    bed.network.set_one_way(ann, Direction::ToServer, Conditions::OUTAGE);
    bed.server.set_dormancy(actor, Dormancy::All).unwrap();
    bed.steps(2);
    bed.server[actor].health = 7;
    for is_hidden in [true, false] {
        bed.step();
        set_hidden_from(&mut bed, actor, ann, is_hidden);
    }
    bed.settle();
    let mut playback = playback_of(&mut bed);
    playback.cue(Cue::SeekTick(u64::MAX)).unwrap();
    watch_as(&mut playback, "Ann");
    let replayed = same(&playback, actor).map(|it| playback[it].health);
    assert_eq!((bed[ann][actor].health, replayed), (7, Some(7)));
}

#[test]
fn a_call_in_the_tick_that_ends_a_grace_is_not_heard() {
    let (mut bed, ann) = solo(recording(yard()));
    let actor = bed.server.placed::<Crate>("Gate").unwrap();
    bed.server.set_dormancy(actor, Dormancy::Awake).unwrap();
    bed.settle();
    let start = last_tick(&bed);
    walk_to(&mut bed, ann, 1000.0);
    (0..200).for_each(|serial| bed.step_with(|server| server.call(actor, Shout(serial)).unwrap()));
    let mut playback = playback_of(&mut bed);
    playback.cue(Cue::SeekTick(start)).unwrap();
    watch_as(&mut playback, "Ann");
    (0..200).for_each(|_| playback.cue(Cue::Step).unwrap());
    let last = |events: Vec<ClientEvent>| client_calls::<Shout>(&events).pop().unwrap().1;
    assert_eq!(last(events_of(&mut playback)), last(bed.events(ann)));
}

#[test]
fn a_leader_that_a_seek_brings_back_has_its_followers_again() {
    let (mut bed, _) = solo(recording(bed()));
    let (leader, follower) = (place(&mut bed, crate_at(0.0)), place(&mut bed, crate_at(0.0)));
    bed.server.set_relevancy(follower, Relevancy::With(leader.id())).unwrap();
    bed.step();
    let before = last_tick(&bed);
    bed.server.destroy(leader);
    bed.steps(3);
    let mut playback = playback_of(&mut bed);
    for tick in [before, u64::MAX, u64::MAX, before] {
        playback.cue(Cue::SeekTick(tick)).unwrap();
        playback.server().check_invariants();
    }
    assert!(same(&playback, follower).is_some());
}

#[test]
fn a_carrier_that_returns_to_a_clip_has_its_riders_again() {
    let (mut bed, ann) = solo(bed());
    bed.server.keep_for_killcams(seconds(60.0));
    let (carrier, rider) = (place(&mut bed, crate_at(0.0)), place(&mut bed, crate_at(0.0)));
    bed.server.set_relevancy(rider, Relevancy::Always).unwrap();
    bed.server.attach(rider, Some(carrier.id())).unwrap();
    for is_hidden in [false, true, false] {
        set_hidden_from(&mut bed, carrier, ann, is_hidden);
        bed.steps(10);
    }
    let player = bed.player(ann);
    bed.server.send_killcam(player, Killcam::of(player)).unwrap();
    bed.settle();
    let Some(ClientEvent::Killcam(clip)) = bed.events(ann).pop() else { panic!("no clip") };
    let mut playback = paused(&setup_like(&bed), clip.open().unwrap());
    while !playback.playhead().unwrap().is_at_end {
        playback.cue(Cue::Step).unwrap();
        playback.server().check_invariants();
    }
    assert_eq!(playback.attached_to(bare(rider)), Some(bare(carrier)));
}
