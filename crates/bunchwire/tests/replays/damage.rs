//! Files that are cut, damaged or of another kind.

use std::time::Duration;

use crate::support::*;

/// A file of a crate that slides for 20 ticks, and its length after each.
fn file() -> (Setup, Vec<u8>, Vec<usize>) {
    let (mut bed, mut file) = (recording(bed()), Vec::new());
    let slider = bed.server.spawn(crate_at(0.0)).unwrap();
    let lengths = Vec::from_iter((0..20).map(|tick| {
        bed.step_with(|server| server[slider].position[0] = tick as f32);
        file.extend(bed.server.take_recording());
        file.len()
    }));
    file.extend(file_of(&mut bed));
    (setup_like(&bed), file, lengths)
}

fn ticks_of(replay: &Replay) -> usize {
    replay.ticks().count()
}

#[test]
fn a_file_that_is_cut_anywhere_has_its_whole_ticks() {
    let (_, file, lengths) = file();
    for length in 0..=file.len() {
        let whole = lengths.iter().filter(|&&end| end <= length).count();
        let outcome = Replay::from_bytes(file[..length].to_vec());
        let found = outcome.map(|it| (ticks_of(&it), it.is_finished(), it.damage().is_some()));
        let expected = if whole == 0 {
            Err(ReplayError::CutShort)
        } else {
            Ok((whole, length == file.len(), false))
        };
        assert_eq!(found, expected, "at {length}");
    }
}

#[test]
fn zeros_after_a_power_cut_are_no_damage() {
    let (_, mut file, lengths) = file();
    file[lengths[9] + 20..].fill(0);
    let replay = Replay::from_bytes(file).unwrap();
    assert_eq!((ticks_of(&replay), replay.damage()), (10, None));
}

#[test]
fn any_damaged_byte_gives_what_is_before_it_and_says_where() {
    let (_, file, lengths) = file();
    for at in 0..lengths[19] {
        let mut damaged = file.clone();
        damaged[at] ^= 0x40;
        match (Replay::from_bytes(damaged), lengths.iter().rposition(|&end| end <= at)) {
            (Ok(replay), Some(last)) => {
                let damage = ReplayError::Damaged { at: lengths[last] as u64 };
                assert_eq!((ticks_of(&replay), replay.damage()), (last + 1, Some(&damage)));
            }
            (Err(ReplayError::Damaged { .. } | ReplayError::NotAReplay), None) => {}
            (outcome, _) => panic!("at {at}: {outcome:?}"),
        }
    }
}

#[test]
fn a_damaged_file_plays_up_to_there_with_one_warning() {
    let (setup, mut file, lengths) = file();
    file[lengths[9] + 30] ^= 1;
    let mut playback = paused(&setup, Replay::from_bytes(file).unwrap());
    playback.cue(Cue::Seek(Duration::MAX)).unwrap();
    let as_warning = |it| if let ClientEvent::Warning(text) = it { Some(text) } else { None };
    let warnings = Vec::from_iter(events_of(&mut playback).into_iter().filter_map(as_warning));
    assert_eq!(
        warnings,
        [format!("the replay plays only up to 0.3 s: it is damaged at byte {}", lengths[9])]
    );
    assert_eq!(playback.iter::<Crate>().next().unwrap().1.position[0], 9.0);
}

#[test]
fn a_newer_file_and_another_kind_are_named() {
    let open = |bytes: Vec<u8>| Replay::from_bytes(bytes).unwrap_err();
    assert_eq!(open(b"bunchwire-replay 2\nanything".into()), ReplayError::Newer { version: 2 });
    assert_eq!(open(bed().server.snapshot(|_| {}).to_bytes()), ReplayError::NotAReplay);
}
