//! The second half of a server's frame: the world's changes on their way into packets.

use std::time::Duration;

use super::replays::Theatre;
use super::{Server, ServerEvent};
use crate::channel::NoActors;
use crate::delivery::{Trouble, ViewerId};
use crate::session::control::{self, Notice};

impl Server {
    /// The second half of a frame: replicates, and prepares the datagrams for [`Self::transmits`].
    /// Calls beyond `MaxNetTickRate` do nothing.
    pub fn flush(&mut self, now: Duration) {
        self.flush_in_halves(now, || {});
    }

    /// The benchmarks time what comes after `before_saving`.
    pub(crate) fn flush_in_halves(&mut self, now: Duration, before_saving: impl FnOnce()) {
        self.set_now(now);
        if !self.pace.is_due(now) || self.with_theatre(Theatre::advance) == Some(false) {
            return;
        }
        #[cfg(feature = "tracing")]
        let _span = tracing::debug_span!(target: super::SERVER_LOG, "flush").entered();
        self.send_grants();
        if self.has_handed_over() {
            self.world.discard_calls();
        }
        self.settle_departures();
        self.report_refused_calls();
        self.aim_spectators();
        self.commit();
        self.announce_travel();
        self.replicate();
        self.send_clips();
        self.report_troubles();
        for key in 0..self.peers.capacity() {
            self.close_if_due(key);
            if let Some(peer) = self.peers.get_mut(key).filter(|peer| !peer.has_joined()) {
                peer.connection.flush(now, &mut self.port, &mut NoActors);
            }
            self.collect_traces(key);
        }
        self.end_collecting();
        before_saving();
        self.track_tick();
        self.may_lack_pawns = true;
    }

    /// Ends the tick for the game, and tells each viewer what has happened in it.
    fn commit(&mut self) {
        let Self { world, interest, delivery, now, tracker, recorder, .. } = self;
        tracker.iter_mut().for_each(|tracker| tracker.before_commit(world));
        delivery.viewers.set_recorded(recorder.is_wanted());
        world.commit(*now, delivery.begin_flush());
        delivery.prepare(world, |views| interest.update(world, views));
        if recorder.is_wanted() {
            recorder.capture(world, delivery);
        }
    }

    fn announce_travel(&mut self) {
        let (store, viewers) = (self.world.store(), self.delivery.viewers.iter_mut());
        let due = viewers.filter_map(|it| it.take_due_travel(store).then(|| it.id().index()));
        for key in Vec::from_iter(due) {
            if self.peers[key].has_joined() {
                self.announce_map(key);
            }
        }
    }

    fn replicate(&mut self) {
        let Self { world, delivery, peers, port, .. } = self;
        let joined = peers.iter_mut().filter(|(_, peer)| peer.has_joined());
        let connections = joined.map(|(key, peer)| (ViewerId::new(key), &mut peer.connection));
        delivery.send(world, connections, port);
        world.end_tick(delivery.end_flush(world));
    }

    fn report_refused_calls(&mut self) {
        for viewer in self.delivery.viewers.iter_mut() {
            while let Some((actor, count)) = viewer.pop_refused_calls() {
                let peer = &mut self.peers[viewer.id().index()];
                if peer.has_joined() {
                    control::send(
                        &mut peer.connection,
                        Notice::CallsRefused { actor: actor.guid(), count },
                    );
                }
            }
        }
    }

    fn report_troubles(&mut self) {
        self.events.extend(self.world.drain_warnings().map(ServerEvent::Warning));
        for trouble in self.delivery.drain_troubles() {
            match trouble {
                Trouble::Warning(text) => self.events.push_back(ServerEvent::Warning(text)),
                Trouble::Fault(viewer, fault) => {
                    self.peers[viewer.index()].closes_with.get_or_insert(fault.into());
                }
            }
        }
    }
}
