//! Learning that the server has been allocated, which happens from outside.

use std::collections::BTreeMap;
use std::sync::Weak;
use std::sync::atomic::Ordering;
use std::sync::mpsc::SyncSender;
use std::thread;

use serde::Deserialize;

use super::sidecar::Sidecar;
use super::{INTERVAL, Notes};
use crate::ServerEvent;

#[derive(Deserialize)]
struct Line {
    result: GameServer,
}

#[derive(Deserialize)]
struct GameServer {
    #[serde(default)]
    object_meta: Metadata,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    name: String,
    labels: BTreeMap<String, String>,
    annotations: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Status {
    state: String,
}

/// Watches until the allocation, again whenever the stream breaks, for as long as the host lives.
pub(super) fn run(sidecar: &Sidecar, notes: &Weak<Notes>, events: &SyncSender<ServerEvent>) {
    let is_wanted = || notes.strong_count() > 0;
    while is_wanted() {
        let lines = sidecar.watch().into_iter().flatten().take_while(|_| is_wanted());
        let mut servers = lines.filter_map(|line| serde_json::from_str::<Line>(&line).ok());
        if let Some(Line { result }) = servers.find(|line| line.result.status.state == "Allocated")
        {
            notes.upgrade().inspect(|notes| notes.is_allocated.store(true, Ordering::Relaxed));
            let Metadata { name, labels, annotations } = result.object_meta;
            _ = events.send(ServerEvent::Allocated { name, labels, annotations });
            return;
        }
        thread::sleep(INTERVAL);
    }
}
