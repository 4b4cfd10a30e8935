//! A server's host, and its file.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bunchwire::host::{HostError, KeyStore, ServerHost};

use crate::support::*;

struct Place {
    dir: tempfile::TempDir,
    file: PathBuf,
}

impl Place {
    fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        Self { file: dir.path().join("match"), dir }
    }

    fn host(&self) -> ServerHost {
        let keys = KeyStore::open(Some(&self.dir.path().join("keys"))).unwrap();
        ServerHost::bind(&setup_of(schema(), |_| {}), ([127, 0, 0, 1], 0).into(), Some(keys))
            .unwrap()
    }

    fn saving_host(&self) -> ServerHost {
        let mut host = self.host();
        host.checkpoint(&self.file).unwrap();
        host
    }
}

fn frame(host: &mut ServerHost) -> Vec<String> {
    let now = host.now() + seconds(0.04);
    host.begin_frame(now);
    let events = Vec::from_iter(std::iter::from_fn(|| host.poll_event()));
    host.end_frame(now);
    let warning = |event| if let ServerEvent::Warning(text) = event { Some(text) } else { None };
    events.into_iter().filter_map(warning).collect()
}

/// Runs frames, with some real time between them for the host's thread.
#[track_caller]
fn run_until(host: &mut ServerHost, mut is_done: impl FnMut(&mut ServerHost, &[String]) -> bool) {
    for _ in 0..6000 {
        let warnings = frame(host);
        if is_done(host, &warnings) {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("it never happened");
}

fn stored_tick(file: &Path) -> Option<u64> {
    Some(Checkpoint::from_bytes(&fs::read(file).ok()?).unwrap().tick())
}

#[test]
fn a_match_outlives_its_host_and_a_torn_end_until_it_is_shut_down() {
    let place = Place::new();
    let mut host = place.saving_host();
    let gadget = host.spawn(Gadget::default()).unwrap();
    for charge in 1..4 {
        host[gadget].charge = charge;
        frame(&mut host);
        drop(host);
        fs::write(&place.file, [fs::read(&place.file).unwrap(), vec![2, 99, 0]].concat()).unwrap();
        host = place.saving_host();
        assert_eq!(host[gadget].charge, charge);
    }
    host.shut_down("");
    frame(&mut host);
    drop(host);
    assert!(!place.file.exists() && !place.saving_host().is_restored());
}

#[test]
#[cfg(unix)]
fn the_file_is_private_and_has_one_server_by_whatever_name() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let place = Place::new();
    let mut host = place.saving_host();
    run_until(&mut host, |_, _| place.file.exists());
    assert_eq!(fs::metadata(&place.file).unwrap().permissions().mode() & 0o777, 0o600);
    let link = place.dir.path().join("link");
    symlink(&place.file, &link).unwrap();
    for name in [&place.file, &link, &place.dir.path().join("keys/../match")] {
        assert!(matches!(place.host().checkpoint(name), Err(HostError::CheckpointInUse(_))));
    }
}

#[test]
fn a_file_that_cannot_be_restored_is_left_as_it_is() {
    let place = Place::new();
    let mut damaged = place.host().snapshot(|_| {}).to_bytes();
    damaged[25] ^= 1;
    let files: [(&[u8], _); 4] = [
        (&damaged, "damaged at byte 23"),
        (b"bunchwire-checkpoint 2\n", "needs a newer build"),
        (b"my notes", "not a checkpoint"),
        (b"", "empty"),
    ];
    for (bytes, cause) in files {
        fs::write(&place.file, bytes).unwrap();
        let mut host = place.host();
        let error = host.checkpoint(&place.file).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        frame(&mut host);
        drop(host);
        assert_eq!(fs::read(&place.file).unwrap(), bytes);
    }
}

#[test]
fn mistakes_that_would_show_only_after_a_crash_are_refused_at_the_start() {
    let place = Place::new();
    let mut late = place.host();
    late.spawn(Gadget::default()).unwrap();
    assert!(
        late.checkpoint(&place.file).unwrap_err().to_string().contains("before the game spawns")
    );
    let mut keyless =
        ServerHost::bind(&setup_of(schema(), |_| {}), ([127, 0, 0, 1], 0).into(), None).unwrap();
    assert!(matches!(keyless.checkpoint(&place.file), Err(HostError::CheckpointWithoutKey)));
    for path in [place.dir.path(), &place.dir.path().join("nowhere/match")] {
        assert!(matches!(place.host().checkpoint(path), Err(HostError::Checkpoint { .. })));
    }
}

#[test]
fn the_file_is_started_anew_when_it_has_grown_and_is_sound_all_the_while() {
    let place = Place::new();
    let mut host = place.saving_host();
    let shelf = host.spawn(Shelf::default()).unwrap();
    let (mut last_len, mut last_tick, mut renewals) = (0, None, 0);
    run_until(&mut host, |host, warnings| {
        host[shelf].blob = noise(200_000, host.tick_number() as u32);
        let (len, tick) =
            (fs::metadata(&place.file).map_or(0, |it| it.len()), stored_tick(&place.file));
        assert!(tick >= last_tick && warnings.is_empty());
        renewals += u32::from(len < last_len);
        (last_len, last_tick) = (len, tick);
        renewals == 2
    });
}

/// A folder in the new file's place stands in for a disk that takes nothing.
#[test]
fn a_file_that_cannot_be_written_stops_no_match_and_cancels_a_handover() {
    let place = Place::new();
    let (mut host, obstacle) = (place.saving_host(), place.file.with_extension("new"));
    fs::create_dir(&obstacle).unwrap();
    let is_warned =
        |words| move |_: &mut _, all: &[String]| all.iter().any(|it| it.contains(words));
    run_until(&mut host, is_warned("cannot write the checkpoint"));
    host.hand_over(&Url::default()).unwrap();
    run_until(&mut host, is_warned("the handover is off"));
    assert!(!host.has_handed_over());

    let gadget = host.spawn(Gadget { charge: 1 }).unwrap();
    fs::remove_dir(&obstacle).unwrap();
    run_until(&mut host, is_warned("up to date again"));
    host.hand_over(&Url::default()).unwrap();
    run_until(&mut host, |host, _| host.has_handed_over());
    assert_eq!(place.saving_host()[gadget].charge, 1);
}
