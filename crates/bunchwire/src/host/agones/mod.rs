//! Running in a fleet under Agones. The tick only leaves notes, and threads talk to the sidecar.
//!
//! Ready is repeated every 2 s for as long as the cluster shows the server as starting. Health and the list of
//! players are updated twice a second. Shutdown is tried for 5 s.

mod list;
mod reporter;
mod sidecar;
mod watcher;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use self::sidecar::Sidecar;
use self::watcher::GameServerStatus;
use super::HostError;
use crate::{PlayerInfo, Server, ServerEvent};

const PORT_VARIABLE: &str = "AGONES_SDK_HTTP_PORT";

/// Between two rounds of reports. Agones' shortest health period is a second.
const INTERVAL: Duration = Duration::from_millis(500);
/// Events that may wait for a tick. There are only a few in a match.
const EVENTS: usize = 16;

/// What the tick and the watcher tell the reporter.
#[derive(Default)]
struct Notes {
    ticks: AtomicU64,
    players: Mutex<BTreeSet<String>>,
    /// What the cluster has stored. None while the watch is broken.
    status: Mutex<Option<GameServerStatus>>,
}

fn lock<T>(note: &Mutex<T>) -> MutexGuard<'_, T> {
    note.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The match is over. A host that is dropped before that says nothing, and its health lapses.
struct Farewell;

pub(super) struct Agones {
    notes: Arc<Notes>,
    events: Receiver<ServerEvent>,
    reporter: Option<(SyncSender<Farewell>, JoinHandle<()>)>,
    is_terminated: Arc<AtomicBool>,
    next_roll_call: Duration,
}

impl Agones {
    /// The sidecar's port, if the environment names one.
    pub fn port_from_environment() -> Result<Option<u16>, HostError> {
        let Some(text) = std::env::var_os(PORT_VARIABLE) else { return Ok(None) };
        let text = text.to_string_lossy();
        let port = text.trim().parse().ok().filter(|&port| port != 0);
        port.map(Some).ok_or_else(|| HostError::AgonesPort(text.into()))
    }

    pub fn start(port: u16, max_players: u32) -> Result<Self, HostError> {
        let is_terminated = Arc::new(AtomicBool::new(false));
        signal_hook::flag::register(signal_hook::consts::SIGTERM, is_terminated.clone())?;
        let (notes, sidecar) = (Arc::new(Notes::default()), Sidecar::at(port));
        let ((sender, events), (farewell, ending)) =
            (mpsc::sync_channel(EVENTS), mpsc::sync_channel(1));

        let watch = (sidecar.clone(), Arc::downgrade(&notes), sender.clone());
        let thread = |name: &str| thread::Builder::new().name(format!("agones-{name}"));
        thread("watch").spawn(move || watcher::run(&watch.0, &watch.1, &watch.2))?;
        let reporter = reporter::Reporter::new(sidecar, notes.clone(), sender, max_players);
        let reporter = Some((farewell, thread("report").spawn(move || reporter.run(&ending))?));
        Ok(Self { notes, events, reporter, is_terminated, next_roll_call: Duration::ZERO })
    }

    /// Notes that the match has advanced, and passes on what the fleet wants of it.
    pub fn on_tick(&mut self, server: &mut Server) {
        self.events.try_iter().for_each(|event| server.raise(event));
        if self.is_terminated.swap(false, Ordering::Relaxed) {
            server.drain(server.settings().drain_timeout);
        }
        if server.now() >= self.next_roll_call {
            self.next_roll_call = server.now() + INTERVAL / 2;
            // Whoever has quit gives way to a newcomer, so that seat is as good as free.
            let players = roll_call(server.players().filter(|player| !player.has_quit));
            *lock(&self.notes.players) = players;
        }
        self.notes.ticks.fetch_add(1, Ordering::Relaxed);
    }

    /// Tells the sidecar that the match is over, and waits a few seconds at most for that to arrive.
    pub fn shut_down(&mut self) {
        if let Some((farewell, thread)) = self.reporter.take() {
            _ = farewell.send(Farewell);
            _ = thread.join();
        }
    }
}

/// The players, each by the id that a matchmaker knows, or else by name. Agones refuses
/// duplicates, so a later namesake gets its number too.
fn roll_call(players: impl Iterator<Item = PlayerInfo>) -> BTreeSet<String> {
    let mut listed = BTreeSet::new();
    for PlayerInfo { id, name, unique_id, .. } in players {
        let known = unique_id.as_deref().and_then(|it| it.split_once(':'));
        let mut entry = known.filter(|(source, _)| *source != "key").map_or(name, |it| it.1.into());
        while listed.contains(&entry) {
            entry = format!("{entry}#{}", id.number());
        }
        listed.insert(entry);
    }
    listed
}
