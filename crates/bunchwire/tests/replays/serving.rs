//! A server that plays a replay to clients on the network.

use std::io::{Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::support::*;

/// A file that a test goes on writing.
#[derive(Clone, Default)]
struct Growing(Arc<Mutex<std::io::Cursor<Vec<u8>>>>);

impl Read for Growing {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().read(buffer)
    }
}

impl Seek for Growing {
    fn seek(&mut self, to: SeekFrom) -> std::io::Result<u64> {
        self.0.lock().unwrap().seek(to)
    }
}

fn theatre(live: &Testbed) -> Testbed {
    Testbed::new(setup_like(live), 2).unwrap()
}

#[test]
fn a_spectator_moves_the_playhead_for_all_and_hears_where_it_is() {
    let (mut live, _) = solo(recording(bed()));
    let slider = slide(&mut live, 300);
    (0..100).for_each(|it| live.server.mark(&it.to_string()));
    live.step();
    let mut bed = theatre(&live);
    bed.server.play(Replay::from_bytes(file_of(&mut live)).unwrap()).unwrap();
    let (eve, fay) = (bed.join("Eve"), bed.join("Fay"));
    assert_eq!((bed.server.players().count(), bed[eve].pawn()), (0, None));

    bed.network.set_all(rough());
    [Cue::Pause, Cue::SeekTick(last_tick(&live) - 100)]
        .into_iter()
        .for_each(|cue| bed[eve].cue(cue).unwrap());
    bed.run(seconds(5.0));
    assert_eq!(bed[fay][same(&bed[fay], slider).unwrap()].position[0], 200.0);
    assert_eq!((bed[fay].playhead(), bed[fay].marks().len()), (bed.server.playhead(), 100));
    assert!(!bed.events(fay).iter().any(|it| matches!(it, ClientEvent::Closed(_))));
}

#[test]
fn a_broadcast_keeps_its_delay_whatever_spectators_ask_and_plays_to_the_end_of_a_killed_match() {
    let (mut live, ann) = solo(recording(bed()));
    let (file, clock) = (Growing::default(), owned_crate(&mut live, ann));
    live.server[clock].code = 42;
    file.0.lock().unwrap().get_mut().extend(live.server.take_recording());
    let mut bed = theatre(&live);
    bed.server.broadcast(Replay::from_reader(file.clone()).unwrap(), seconds(3.0)).unwrap();
    let eve = bed.join("Eve");
    let shown =
        |bed: &Testbed| same(&bed[eve], clock).map(|it| (bed[eve][it].health, bed[eve][it].code));

    for tick in 1..=300 {
        live.step_with(|server| (server[clock].health, _) = (tick, server.mark("now")));
        if tick % 5 == 0 {
            file.0.lock().unwrap().get_mut().extend(live.server.take_recording());
        }
        if tick == 200 {
            let wish = Watch::As(state_of(&bed[eve], "Ann"));
            bed[eve].watch(wish).unwrap();
            bed[eve].cue(Cue::Pause).unwrap();
            bed.server.cue(Cue::Seek(Duration::MAX)).unwrap();
        }
        bed.step();
        let (health, code) = shown(&bed).unwrap_or_default();
        let lag = tick - health;
        assert!(code == 0 && (health == 0 || (90..105).contains(&lag)), "{lag} behind at {tick}");
        assert!(bed[eve].marks().len() <= usize::from(tick.saturating_sub(89)));
    }
    assert!(shown(&bed).unwrap().0 > 190);
    bed.run(seconds(4.0));
    assert_eq!(shown(&bed), Some((300, 0)));
}

#[test]
fn only_an_empty_server_plays() {
    let (mut live, _) = solo(recording(bed()));
    let replay = Replay::from_bytes(file_of(&mut live)).unwrap();
    assert_eq!(live.server.play(replay), Err(ReplayError::NotEmpty));
    assert_eq!(live.server.cue(Cue::Pause), Err(WorldError::NoReplay));
}
