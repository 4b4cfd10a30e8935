//! Ending connections. Closing only marks one and starts its goodbye; dispatch then cleans it up.

use std::time::Duration;

use super::peer::{PeerStage, RemotePeer};
use super::player::Player;
use super::{CleanUpStep, Keep, Server, ServerEvent};
use crate::channel::undelivered;
use crate::delivery::ViewerId;
use crate::limits;
use crate::session::control::{self, Notice};
use crate::session::{ConnectionId, EndReason, Ending, LoginState};
use crate::world::{PlayerId, WorldError};

/// Who may still come in. It only ever moves down this list.
pub(super) enum Admission {
    Open,
    /// Only players that hold a seat, until the match's clock reads this.
    Draining {
        deadline: Duration,
    },
    Shut(Shutdown),
}

impl Admission {
    pub fn drains_until(&self) -> Option<Duration> {
        if let Self::Draining { deadline } = *self { Some(deadline) } else { None }
    }

    pub fn shutdown(&self) -> Option<&Shutdown> {
        if let Self::Shut(shutdown) = self { Some(shutdown) } else { None }
    }
}

pub(super) struct Shutdown {
    pub ending: Ending,
    /// Later connections are told too, but are not waited for: there could be no end to them.
    last_connection: Option<ConnectionId>,
}

impl Server {
    /// Removes a player with all its actors, and tells its client `detail`.
    ///
    /// Kicking the player who made a connection ends that connection, once the reliable calls made before
    /// have arrived or have stopped arriving. A kept player expires at once.
    ///
    /// The player's calls stop at once. Any other players on that connection are kept.
    pub fn kick(&mut self, player: PlayerId, detail: &str) -> Result<(), WorldError> {
        if detail.len() > limits::CLOSE_TEXT_BYTES {
            return Err(WorldError::TextTooLong);
        }
        let Some(key) = self.players.get(&player).ok_or(WorldError::NoSuchPlayer(player))?.peer()
        else {
            self.expire_now(player);
            return Ok(());
        };
        self.set_keep(player, Keep::Nothing)?;
        let ending = Ending::new(EndReason::Kicked, detail);
        if self.peers[key].players[0] == player {
            self.close_after_flush(key, ending);
        } else {
            self.remove_child(key, player, &ending);
        }
        Ok(())
    }

    /// Ends every connection, tells the clients `detail`, and refuses new ones. Keep running frames
    /// until [`Self::is_shut_down`], so that the goodbyes survive loss.
    ///
    /// That ends the match, so its checkpoint is not restored. During a [handover](Self::hand_over) it does nothing.
    pub fn shut_down(&mut self, detail: &str) {
        if self.handover.is_some() {
            return;
        }
        for player in self.players.keys().copied().collect::<Vec<_>>() {
            match self.players[&player].peer() {
                Some(_) => _ = self.set_keep(player, Keep::Nothing),
                None => self.expire_now(player),
            }
        }
        self.close_all(Ending::new(EndReason::Shutdown, detail));
    }

    pub(super) fn close_all(&mut self, ending: Ending) {
        // Before Hello there is no control channel to say goodbye on, so Hello gets the answer.
        for key in self.keys_where(|peer| peer.stage != PeerStage::AwaitingHello) {
            self.close_after_flush(key, ending.clone());
        }
        let last_connection = self.peers.iter().map(|(_, peer)| peer.id).max();
        if self.gate.admission.shutdown().is_none() {
            #[cfg(feature = "tracing")]
            tracing::info!(
                target: super::SERVER_LOG,
                reason = ending.reason.name(), detail = crate::log::clean(&ending.detail), "stopping"
            );
            self.gate.admission = Admission::Shut(Shutdown { ending, last_connection });
        }
    }

    /// Refuses new players and lets kept ones return. The server then [shuts down](Self::shut_down)
    /// once every player has quit or expired, or after `timeout`. A further call can only make that sooner.
    pub fn drain(&mut self, timeout: Duration) {
        let deadline = self.clock.time().saturating_add(timeout);
        match self.gate.admission {
            Admission::Draining { deadline: sooner } if sooner <= deadline => {}
            Admission::Shut(_) => {}
            Admission::Open | Admission::Draining { .. } => {
                self.gate.admission = Admission::Draining { deadline };
                self.events.push_back(ServerEvent::Draining { timeout });
            }
        }
    }

    pub(super) fn finish_draining(&mut self) {
        let is_awaited = |player: &Player| {
            player.holds_seat() && !player.has_quit() && !player.login.is_spectator
        };
        if let Admission::Draining { deadline } = self.gate.admission
            && (self.clock.time() >= deadline || !self.players.values().any(is_awaited))
        {
            self.shut_down("the match is over");
        }
    }

    /// Whether a shutdown or handover is complete: every goodbye is acknowledged or given up on, and the game has
    /// polled every player's last event.
    pub fn is_shut_down(&self) -> bool {
        let Some(shutdown) = self.gate.admission.shutdown() else { return false };
        self.peers.iter().all(|(_, peer)| Some(peer.id) > shutdown.last_connection)
            && (self.players.is_empty() || self.has_handed_over())
            && !self.emulator.is_holding()
    }

    /// Closes a connection once the next flush has queued the calls that the game made before.
    fn close_after_flush(&mut self, key: usize, ending: Ending) {
        match &mut self.peers[key] {
            peer if peer.closes_with.is_some() => {}
            peer if peer.has_joined() => {
                (peer.closes_with, peer.closes_by) = (Some(ending), self.now + limits::CLOSE_FLUSH)
            }
            _ => self.close(key, ending),
        }
    }

    pub(super) fn close_if_due(&mut self, key: usize) {
        if let Some(RemotePeer { closes_with: Some(ending), closes_by, .. }) = self.peers.get(key)
            && (self.now >= *closes_by
                || self.delivery.viewers[ViewerId::new(key)].waiting_call_bytes() == 0)
        {
            self.close(key, ending.clone());
        }
    }

    /// The first reason given is the one that stands.
    pub(super) fn close(&mut self, key: usize, ending: Ending) {
        let peer = &mut self.peers[key];
        if peer.is_open() {
            if peer.closes_with.as_ref().is_some_and(|planned| planned.reason.is_orderly()) {
                peer.connection
                    .abandon(self.delivery.viewers[ViewerId::new(key)].waiting_call_bytes());
            }
            let ending = peer.closes_with.take().unwrap_or(ending);
            // Hello is refused only for its version or envelope.
            let is_mismatch =
                peer.stage == PeerStage::AwaitingHello && ending.reason == EndReason::Refused;
            self.counters.versions_refused += u64::from(is_mismatch);
            control::say_goodbye(self.now, &mut peer.connection, &ending);
            peer.stage = PeerStage::Closed(ending);
        }
    }

    pub(super) fn remove_child(&mut self, key: usize, child: PlayerId, ending: &Ending) {
        let controller = self.world.controller(child).map(|controller| controller.id().guid());
        let (peer, login) = (&mut self.peers[key], &self.players[&child].login);
        peer.players.retain(|&player| player != child);
        if peer.is_open() {
            let (name, request) = (login.name.clone(), login.id.request);
            let notice = Notice::Left { name, request, controller, ending: ending.encode() };
            control::send(&mut peer.connection, notice);
        }
        self.unseat(child, ending);
    }

    /// Cleans up a closed connection, and forgets it once its goodbye is over.
    pub(super) fn sweep(&mut self, key: usize) {
        self.clean_up(key);
        if self.peers[key].stage == PeerStage::CleanedUp && self.peers[key].connection.is_done() {
            let connection = self.peers.remove(key).connection;
            let path = &connection.path;
            // The game had the connection's ending at once, before this was known.
            if let Some(bytes @ 1..) = connection.undelivered_bytes() {
                let text = format!(
                    "the connection to {} is closed, and {}",
                    path.addr,
                    undelivered(bytes)
                );
                self.events.push_back(ServerEvent::Warning(text));
            }
            self.listener.forget(path);
            #[cfg(feature = "tracing")]
            self.events.log.on_forgotten(key);
            if !self.emulator.for_peer.is_empty()
                && self.peers.iter().all(|(_, peer)| peer.connection.path.addr != path.addr)
            {
                self.emulator.for_peer.remove(&path.addr);
            }
        }
    }

    pub(super) fn clean_up(&mut self, key: usize) {
        let PeerStage::Closed(ending) = &self.peers[key].stage else { return };
        let (ending, mut info) = (ending.clone(), self.peers[key].info());
        self.collect_traces(key);
        #[cfg(feature = "tracing")]
        self.events.log.on_calls_over_limit(key, self.peers[key].calls_over_limit);
        for &player in info.players.iter().rev() {
            self.unseat(player, &ending);
        }
        let viewer = self.delivery.viewers.remove(ViewerId::new(key));

        let peer = &mut self.peers[key];
        (peer.stage, peer.players, peer.in_review) = (PeerStage::CleanedUp, Vec::new(), Vec::new());
        info.state = LoginState::CleanedUp;
        peer.watchdog.connection_type.cleaned_up(&info, &ending);
        if self.delivery.viewers.is_traced() {
            use CleanUpStep::{Channels, Children, Done, DormantActors, QueuedChannels};
            let [channels, queued, dormant] = viewer.map_or([0; 3], |viewer| viewer.counts());
            let children = info.players.len().saturating_sub(1);
            let steps = [
                Children(children),
                Channels(channels),
                QueuedChannels(queued),
                DormantActors(dormant),
                Done,
            ];
            self.events
                .extend(steps.map(|step| ServerEvent::CleanUp { connection: info.id, step }));
        }
        if info.players.is_empty() {
            #[cfg(feature = "tracing")]
            self.events.log.on_not_joined(key, &ending);
            self.events.push_back(ServerEvent::NotJoined { addr: info.addr, ending });
        }
    }
}
