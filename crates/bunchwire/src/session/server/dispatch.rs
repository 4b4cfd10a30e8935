//! The first half of a server's frame: reading datagrams, and judging the connections afterwards.

use std::net::SocketAddr;
use std::time::Duration;

use super::peer::{PeerStage, RemotePeer};
use super::{Server, ServerEvent};
use crate::channel::{CONTROL, Connection, Fault, Inbox, Incoming, Message, Port};
use crate::delivery::ViewerId;
use crate::limits;
use crate::link::{Arrival, Outbox, Path, SoftError, host_of};
use crate::session::{EndReason, Ending};
use crate::wire::Side;

impl Server {
    /// Reads one datagram. Whatever it holds, the worst that it can do is end its own connection.
    pub fn receive(&mut self, now: Duration, from: SocketAddr, datagram: &[u8]) {
        self.set_now(now);
        if !self.emulator.intercept(now, from, datagram) {
            self.route(from, datagram);
        }
    }

    /// Reports that a datagram to `addr` came back as "port unreachable". Its connection ends in about a
    /// second, unless the client answers, from there or from a new address.
    pub fn port_unreachable(&mut self, addr: SocketAddr) {
        if self.unreachable.len() < limits::CONNECTIONS {
            self.unreachable.push(addr);
        }
    }

    /// Ends the first half of a frame: judges timeouts and cleans up closed connections. Call it after
    /// all waiting datagrams are received, so that a stall of the server is not taken for silence.
    pub fn dispatch(&mut self, now: Duration) {
        #[cfg(feature = "tracing")]
        let _span = tracing::debug_span!(target: super::SERVER_LOG, "dispatch").entered();
        self.set_now(now);
        while let Some((from, datagram)) = self.emulator.pop_incoming(now) {
            self.route(from, &datagram);
        }
        self.listener.expire(now);
        self.unreachable.sort_unstable();
        for key in 0..self.peers.capacity() {
            if self.peers.contains(key) {
                if self.peers[key].connection.holds_early_packets() {
                    self.read(key, |connection, _, inbox| connection.skip_overdue(now, inbox));
                }
                self.judge(key);
                if !self.peers[key].is_open() {
                    self.sweep(key);
                }
            }
        }
        self.unreachable.clear();
        self.expire_kept_players();
        self.finish_draining();
        #[cfg(feature = "tracing")]
        self.log_report();
    }

    fn route(&mut self, from: SocketAddr, datagram: &[u8]) {
        self.port.tap.on_arrival(self.now, from, datagram);
        let (now, local) = (self.now, self.port.tap.local);
        // Clients that follow a handover to this address must get their answer from the next server.
        let outbox =
            if self.has_handed_over() { &mut Outbox::default() } else { &mut self.port.outbox };
        match self.listener.receive(now, local, from, datagram, outbox) {
            Arrival::Answered => {}
            Arrival::Dropped => self.counters.datagrams_dropped += 1,
            Arrival::Refused(mismatch) => {
                self.counters.versions_refused += 1;
                let ending = Ending::from(mismatch);
                #[cfg(feature = "tracing")]
                self.events.log.on_turned_away(from, &ending.detail);
                self.events.push_back(ServerEvent::NotJoined { addr: from, ending });
            }
            Arrival::For(key) if self.peers[key].is_too_late => {}
            Arrival::For(key) => {
                let (old_addr, mut is_sound) = (self.peers[key].connection.path.addr, true);
                self.read(key, |connection, port, inbox| {
                    connection
                        .receive(now, from, datagram, port, inbox)
                        .map(|sound| is_sound = sound)
                });
                self.counters.datagrams_dropped += u64::from(!is_sound);
                self.on_moved(key, old_addr);
            }
            Arrival::Connected { path, displaced } => {
                displaced.into_iter().for_each(|key| self.displace(key));
                self.accept(path);
            }
            Arrival::Moved { connection, displaced } => {
                displaced.into_iter().for_each(|key| self.displace(key));
                let old_addr =
                    std::mem::replace(&mut self.peers[connection].connection.path.addr, from);
                self.on_moved(connection, old_addr);
            }
        }
    }

    fn on_moved(&mut self, key: usize, old_addr: SocketAddr) {
        let addr = self.peers[key].connection.path.addr;
        if addr == old_addr {
            return;
        }
        #[cfg(feature = "tracing")]
        self.events.log.on_moved(key, addr);
        if let Some(emulation) = self.emulator.for_peer.remove(&old_addr) {
            self.emulator.for_peer.insert(addr, emulation);
        }
    }

    /// Ends a plain connection whose address another has proved. A goodbye would only confuse the newcomer.
    fn displace(&mut self, key: usize) {
        self.close(
            key,
            Ending::new(EndReason::Replaced, "a new connection came from the same address"),
        );
        self.peers[key].connection.abort();
    }

    fn accept(&mut self, path: Path) {
        if self.peers.len() >= limits::PENDING_CONNECTIONS + self.players.len() {
            self.evict_pending(path.addr);
        }
        if self.peers.len() >= limits::CONNECTIONS {
            #[cfg(feature = "tracing")]
            self.events.log.on_turned_away(path.addr, "the server has too many connections");
            return self.listener.forget(&path);
        }
        let key = self.peers.vacant_key();
        self.listener.route(&path, key);
        self.last_connection += 1;
        #[cfg(feature = "tracing")]
        self.events.log.on_opened(key, self.last_connection, path.addr);
        let connection =
            Connection::new(self.now, Side::Server, path, self.kinds.clone(), &self.settings);
        let mut peer = RemotePeer::new(
            self.now,
            key,
            self.last_connection,
            connection,
            (self.new_connection_type)(),
        );
        let info = peer.info();
        peer.watchdog.connection_type.opened(&info);
        self.peers.insert(peer);
        self.set_rate(key, 0);
    }

    /// Makes room by ending the oldest connection without a player. A host that floods loses its own first.
    fn evict_pending(&mut self, newcomer: SocketAddr) {
        let pending = self.peers.iter().filter(|(_, peer)| peer.players.is_empty());
        let host = host_of(newcomer.ip());
        let oldest = pending.min_by_key(|(_, peer)| {
            (peer.is_open(), host_of(peer.connection.path.addr.ip()) != host, peer.id)
        });
        if let Some((key, _)) = oldest {
            self.close(
                key,
                Ending::new(EndReason::Overflow, "too many connections are logging in"),
            );
            self.peers[key].connection.abort();
            self.sweep(key);
        }
    }

    /// Has a connection read something, and then acts on all that this brought.
    fn read(
        &mut self,
        key: usize,
        read: impl FnOnce(&mut Connection, &mut Port, &mut Inbox) -> Result<(), Fault>,
    ) {
        let mut inbox = self.inbox.take().unwrap_or_default();
        let outcome = read(&mut self.peers[key].connection, &mut self.port, &mut inbox);
        if let Err(fault) =
            inbox.events().try_for_each(|event| self.handle(key, event)).and(outcome)
        {
            self.close(key, fault.into());
        }
        inbox.clear();
        self.inbox = Some(inbox);
        self.collect_traces(key);
    }

    #[inline(always)]
    fn handle(&mut self, key: usize, event: Incoming<Message<'_>>) -> Result<(), Fault> {
        let viewer = self.delivery.viewers.get_mut(ViewerId::new(key));
        let viewer = viewer.filter(|_| self.peers[key].has_joined());
        match (event, viewer) {
            (Incoming::Message(message), _)
                if message.index == CONTROL && message.header.close.is_some() =>
            {
                self.on_goodbye(key, message)
            }
            (Incoming::Message(message), _) if self.peers[key].is_heard() => {
                return self.on_message(key, message);
            }
            (Incoming::Dropped(index, reason), viewer) => {
                self.counters.bunches_dropped += 1;
                viewer.into_iter().for_each(|viewer| viewer.on_dropped(index, reason));
            }
            (Incoming::Notification { packet, delivered }, Some(viewer)) => {
                viewer.on_packet_resolved(packet, delivered)
            }
            (Incoming::Acknowledged(index), Some(viewer)) => {
                viewer.on_acknowledged(self.world.store(), index)
            }
            (Incoming::Receipt(index), Some(viewer)) => viewer.on_receipt(index),
            (Incoming::Freed(index), Some(viewer)) => viewer.on_freed(index),
            _ => {}
        }
        Ok(())
    }

    fn judge(&mut self, key: usize) {
        let peer = &mut self.peers[key];
        let has_joined = peer.has_joined();
        if self.unreachable.binary_search(&peer.connection.path.addr).is_ok()
            && !(has_joined && self.settings.allow_player_port_unreach)
        {
            peer.connection.on_soft_error(self.now, SoftError::Unreachable);
        }
        if let Some(shutdown) = self.gate.admission.shutdown()
            && peer.stage == PeerStage::AwaitingHello
            && peer.watchdog.age(self.now) >= limits::CLOSE_LINGER
        {
            self.close(key, shutdown.ending.clone());
        } else if peer.is_open()
            && let Some(ending) = peer.judge(self.now, &self.settings)
        {
            self.close(key, ending);
        }
    }
}
