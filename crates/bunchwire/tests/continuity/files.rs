//! A checkpoint's bytes, cut and damaged.

use serde_json::Value;

use crate::support::*;

/// A file, and for each of its blocks where it ends, its tick and the match at that tick.
fn recorded() -> (Vec<u8>, Vec<(usize, u64, Value)>) {
    let mut bed = yard();
    bed.server.track_changes();
    let (mut checkpoint, mut file, mut ticks) = (Checkpoint::default(), Vec::new(), Vec::new());
    for step in 0..12 {
        let actor =
            bed.server.spawn(Crate { items: vec![step; 3], ..crate_at(step as f32) }).unwrap();
        bed.step();
        let gate = bed.server.placed_id("Gate");
        match step % 4 {
            0 => _ = bed.server.destroy(actor),
            1 => bed.server[actor].label = step.to_string(),
            2 => bed.server.travel(["Cave", "Yard"][step as usize / 4 % 2], &[actor.id()]).unwrap(),
            _ => bed.server.attach(actor, gate).unwrap(),
        }
        bed.step();
        let block =
            checkpoint.apply(&Vec::from_iter(std::iter::from_fn(|| bed.server.take_delta())));
        file.extend(if step == 0 { checkpoint.to_bytes() } else { block });
        ticks.push((file.len(), bed.server.journal().tick(), picture(&bed.server)));
    }
    (file, ticks)
}

fn restored(bed: &mut Testbed, file: &[u8]) -> Result<(u64, Value), CheckpointError> {
    let checkpoint = Checkpoint::from_bytes(file)?;
    bed.restart_server();
    bed.server.restore(&checkpoint)?;
    Ok((checkpoint.tick(), picture(&bed.server)))
}

#[test]
fn a_file_cut_at_any_byte_restores_its_last_whole_tick_or_is_refused() {
    let ((file, ticks), mut bed) = (recorded(), yard());
    for len in 0..=file.len() {
        let last = ticks.iter().rfind(|(end, ..)| *end <= len);
        let expected = last.map(|(_, tick, picture)| (*tick, picture.clone()));
        assert_eq!(
            restored(&mut bed, &file[..len]),
            expected.ok_or(CheckpointError::CutShort),
            "{len}"
        );
    }
}

#[test]
fn zeros_that_a_power_cut_leaves_at_the_end_are_a_torn_block() {
    let ((file, ticks), mut bed) = (recorded(), yard());
    for len in ticks[0].0..file.len() {
        let padded = [&file[..len], &[0; 4096]].concat();
        let outcome = restored(&mut bed, &padded).unwrap();
        assert!(
            ticks.iter().any(|(_, tick, picture)| (tick, picture) == (&outcome.0, &outcome.1)),
            "{len}"
        );
    }
}

#[test]
fn damage_before_the_last_block_is_an_error_that_says_where() {
    let (file, ticks) = recorded();
    let starts = Vec::from_iter([23].into_iter().chain(ticks.iter().map(|it| it.0)));
    for byte in 23..ticks[ticks.len() - 2].0 {
        let mut damaged = file.clone();
        damaged[byte] ^= 0x10;
        let at = *starts.iter().rfind(|&&start| start <= byte).unwrap();
        assert_eq!(Checkpoint::from_bytes(&damaged), Err(CheckpointError::Damaged { at }));
    }
}

#[test]
fn a_controller_whose_player_state_is_of_another_class_has_none() {
    let mut bed = yard();
    let ann = join(&mut bed, "Ann");
    let (player, other) = (bed.player(ann), place(&mut bed, Crate::default()));
    let controller = bed.server.controller(player).unwrap();
    let impostor = serde_json::from_value(serde_json::to_value(other).unwrap()).unwrap();
    bed.server[controller].player_state = Some(impostor);
    bed.step();
    let checkpoint = bed.server.snapshot(|_| {});
    bed.restart_server();
    bed.server.restore(&checkpoint).unwrap();
    assert!(bed.server.controller(player).is_some() && bed.server.player_state(player).is_none());
}

#[test]
fn other_files_are_told_apart() {
    let read = |bytes: &[u8]| Checkpoint::from_bytes(bytes).unwrap_err();
    assert_eq!(read(b"bunchwire-checkpoint 2\nanything"), CheckpointError::Newer { version: 2 });
    assert_eq!(read(b"[/Script/Engine.Player]\n"), CheckpointError::NotACheckpoint);
}
