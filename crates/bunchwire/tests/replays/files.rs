//! Recording to a file.

use std::fs;

use bunchwire::{Ticket, TicketKey};
use tempfile::TempDir;

use crate::support::*;

#[test]
fn a_file_is_private_and_is_finished_when_its_server_goes() {
    let (folder, mut bed) = (TempDir::new().unwrap(), bed());
    let path = folder.path().join("match");
    bed.server.record(&path).unwrap();
    slide(&mut bed, 50);
    drop(bed);
    let replay = Replay::open(&path).unwrap();
    assert_eq!((replay.ticks().count(), replay.is_finished()), (50, true));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(&path).unwrap()) & 0o077, 0);
}

#[test]
fn no_file_is_ever_overwritten() {
    let (folder, mut bed) = (TempDir::new().unwrap(), bed());
    let path = folder.path().join("match");
    fs::write(&path, "").unwrap();
    for ticks in 1..=3 {
        bed.server.record(&path).unwrap();
        bed.steps(ticks);
    }
    bed.server.stop_recording();
    let ticks = ["match.1", "match.2", "match"]
        .map(|it| Replay::open(folder.path().join(it)).unwrap().ticks().count());
    assert_eq!(ticks, [1, 2, 3]);

    fs::write(&path, "notes").unwrap();
    let error = bed.server.record(&path).unwrap_err().to_string();
    assert!(error.contains("another kind of file"), "{error}");
    assert_eq!(fs::read(&path).unwrap(), b"notes");
    assert!(bed.server.record(folder.path()).is_err() && Replay::open(folder.path()).is_err());
}

#[test]
fn nothing_of_a_login_is_recorded() {
    let file = |password: &str, owner| {
        let (mut bed, key) = (recording(bed()), TicketKey::new(&[7; 32]).unwrap());
        let (server_key, expires) = (bed.server.public_key(), bed.now() + seconds(60.0));
        let ticket = Ticket::new(owner, "Ann", Testbed::SERVER_ADDR, server_key, expires);
        bed.server.require_tickets(key.clone());
        let ann = bed.add_client(owner);
        bed[ann]
            .open(&key.issue(&ticket).unwrap().with_option("Password", password).unwrap())
            .unwrap();
        bed.steps(30);
        assert_eq!(bed[ann].state(), ClientState::Joined);
        file_of(&mut bed)
    };
    assert_eq!(file("swordfish", "account-1"), file("hunter2", "account-2"));
}
