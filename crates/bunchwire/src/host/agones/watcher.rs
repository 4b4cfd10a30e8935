//! Following the GameServer as the cluster has it. Allocations show there, since they come from outside.

use std::collections::BTreeMap;
use std::sync::Weak;
use std::sync::mpsc::SyncSender;
use std::thread;

use serde::Deserialize;

use super::list::List;
use super::sidecar::Sidecar;
use super::{INTERVAL, Notes, lock};
use crate::ServerEvent;

/// The annotation in which Agones puts the time of each allocation.
const STAMP: &str = "agones.dev/last-allocated";

#[derive(Deserialize)]
struct Line {
    result: GameServer,
}

#[derive(Deserialize)]
struct GameServer {
    #[serde(default)]
    object_meta: Metadata,
    status: GameServerStatus,
}

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
struct Metadata {
    name: String,
    labels: BTreeMap<String, String>,
    annotations: BTreeMap<String, String>,
}

impl Metadata {
    /// Labels change for other reasons too, so they decide only where there is no stamp.
    fn is_same_allocation(&self, earlier: &Self) -> bool {
        match self.annotations.get(STAMP) {
            None => self == earlier,
            stamp => stamp == earlier.annotations.get(STAMP),
        }
    }
}

#[derive(Clone, Deserialize)]
pub(super) struct GameServerStatus {
    state: String,
    #[serde(default)]
    lists: Lists,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Lists {
    players: List,
}

impl GameServerStatus {
    /// No request to be ready has reached the cluster.
    pub fn is_starting(&self) -> bool {
        matches!(&*self.state, "PortAllocation" | "Creating" | "Starting" | "Scheduled")
    }

    pub fn players(&self) -> &List {
        &self.lists.players
    }
}

/// Watches for as long as the host lives, again whenever the stream breaks.
pub(super) fn run(sidecar: &Sidecar, notes: &Weak<Notes>, events: &SyncSender<ServerEvent>) {
    let note = |status| notes.upgrade().map(|notes| *lock(&notes.status) = status).is_some();
    let mut allocation = None;
    loop {
        let lines = sidecar.watch().into_iter().flatten();
        for Line { result } in lines.filter_map(|line| serde_json::from_str(&line).ok()) {
            let latest = (result.status.state == "Allocated").then_some(result.object_meta);
            if !note(Some(result.status)) {
                return;
            }
            if let Some(latest) = &latest
                && !allocation.is_some_and(|earlier| latest.is_same_allocation(&earlier))
            {
                let Metadata { name, labels, annotations } = latest.clone();
                _ = events.send(ServerEvent::Allocated { name, labels, annotations });
            }
            allocation = latest;
        }
        if !note(None) {
            return;
        }
        thread::sleep(INTERVAL);
    }
}
