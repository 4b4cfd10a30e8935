//! What a client's messages ask of the server: the login's steps, calls, a rate, and leaving.

use std::net::IpAddr;

use super::peer::PeerStage;
use super::{Server, ServerEvent};
use crate::channel::{ChannelKind, Fault, Message};
use crate::codec::Call;
use crate::delivery::ViewerId;
use crate::link::{Mismatch, PROTOCOL_VERSION};
use crate::session::control::{self, Notice, Received};
use crate::session::{EndReason, Ending};
use crate::wire::ControlMessage;
use crate::world::PlayerId;

impl Server {
    #[inline(never)]
    pub(super) fn on_message(&mut self, key: usize, message: Message<'_>) -> Result<(), Fault> {
        let (peer, settings) = (&mut self.peers[key], &self.settings);
        // The login's own messages are not calls, and low limits must not shut everybody out.
        let bytes = message.payload.len() / 8;
        let is_within_limits = !peer.has_joined()
            || (peer.calls.take(self.now, settings.max_rpcs_per_second, 1)
                && peer.call_bytes.take(self.now, settings.max_rpc_bytes_per_second, bytes));
        match (message.kind, peer.players.first()) {
            _ if !is_within_limits && message.header.is_reliable() => {
                return Err(Fault::Overflow(
                    "the client sent more than MaxRpcsPerSecond or MaxRpcBytesPerSecond allows",
                ));
            }
            _ if !is_within_limits => {
                self.counters.calls_dropped += 1;
                #[cfg(feature = "tracing")]
                {
                    peer.calls_over_limit += 1;
                }
            }
            (ChannelKind::CONTROL, _) if message.header.is_reliable() => {
                for received in control::read(settings.wire_layout, message.payload)? {
                    self.on_control(key, received)?;
                }
            }
            (ChannelKind::CONTROL | ChannelKind::STATE | ChannelKind::CLIP, _) | (_, None) => {
                return Err(Fault::Protocol("a bunch that a client may not send"));
            }
            (ChannelKind::ACTOR, _) => {
                let (viewers, viewer) = (&mut self.delivery.viewers, ViewerId::new(key));
                match viewers.read_call(&self.world, viewer, message)? {
                    Some((_, call)) if call.rpc().is_built_in() => self.on_write(viewer, call),
                    Some((player, mut call)) => {
                        call.resolve(|actor| viewers.may_name(&self.world, viewer, actor));
                        self.events.push_back(ServerEvent::Rpc { player, call })
                    }
                    None => {}
                }
            }
            (_, Some(&player)) => peer.own_channels.on_message(
                &peer.connection.channels,
                message,
                |channel, event| {
                    self.events.push_back(ServerEvent::Channel { player, channel, event });
                },
            )?,
        }
        Ok(())
    }

    /// Whether a call that has waited among the events may still run. Its references to nothing are cleared.
    pub(super) fn admit_call(&mut self, player: PlayerId, call: &mut Call) -> bool {
        call.resolve(|actor| self.world.contains(actor));
        if self.world.owning_player(call.actor()) == Some(player) {
            return true;
        }
        match self.delivery.viewers.seat_of(player) {
            Some((viewer, _)) => {
                self.delivery.viewers[viewer].on_call_refused(call.root(), call.rpc().reliable)
            }
            None => self.counters.calls_dropped += 1,
        }
        false
    }

    fn on_control(&mut self, key: usize, received: Received) -> Result<(), Fault> {
        use ControlMessage::{DebugText, GameSpecific, Hello, Join, JoinSplit, Login, Netspeed};
        let peer = &mut self.peers[key];
        match (&peer.stage, received) {
            (PeerStage::Closed(_) | PeerStage::CleanedUp, _)
            | (_, Received::Message(DebugText(_) | GameSpecific { .. })) => {}
            (PeerStage::AwaitingHello, Received::Message(Hello { network_version, .. })) => {
                self.on_hello(key, network_version)
            }
            (PeerStage::AwaitingLogin, Received::Notice(Notice::Build { schema })) => {
                peer.is_other_build = schema != self.world.schema().hash();
            }
            (PeerStage::Welcomed(_), Received::Notice(Notice::Lacks(lacks))) => peer.lacks = lacks,
            (PeerStage::Joined, Received::Notice(Notice::HandoverReady { tick })) => {
                peer.answered_handover = tick;
            }
            (PeerStage::AwaitingLogin, Received::Message(Login { url, .. })) => {
                peer.stage = PeerStage::InReview;
                self.on_login(key, &url);
            }
            (PeerStage::Welcomed(_) | PeerStage::Joined, Received::Message(Netspeed(rate))) => {
                self.set_rate(key, rate)
            }
            (PeerStage::Welcomed(login), Received::Message(Join)) => {
                let login = login.as_ref().clone();
                self.join(key, login);
            }
            (
                PeerStage::Welcomed(_) | PeerStage::Joined,
                Received::Notice(Notice::Loaded { first_guid, protocol }),
            ) => match protocol {
                PROTOCOL_VERSION => self.on_map_loaded(key, first_guid),
                client => {
                    self.close(key, Mismatch::Envelope { server: PROTOCOL_VERSION, client }.into())
                }
            },
            (PeerStage::Joined, Received::Message(JoinSplit { url, .. })) => {
                self.on_login(key, &url)
            }
            (PeerStage::Joined, Received::Notice(Notice::Leave { controller })) => {
                let is_named = |player: &&_| {
                    self.world.controller(**player).is_some_and(|own| own.id().guid() == controller)
                };
                if let Some(&child) = peer.players.iter().skip(1).find(is_named) {
                    self.remove_child(key, child, &Ending::new(EndReason::Disconnect, ""));
                }
            }
            (PeerStage::Joined, Received::Notice(Notice::Watch(watch))) if watch.is_finite() => {
                let spectator = peer.players[0];
                self.on_wish_to_watch(spectator, watch);
            }
            (PeerStage::Joined, Received::Notice(Notice::Cue(cue))) => {
                self.theatre.iter_mut().for_each(|theatre| theatre.on_remote_cue(cue));
            }
            (PeerStage::Joined, Received::Notice(Notice::Command(line))) => match peer.players[0] {
                player if self.settings.allow_server_cmd => {
                    self.events.push_back(ServerEvent::ServerCmd { player, line })
                }
                player => self.warn(
                    player,
                    "the server refuses ServerCmd; set bAllowServerCmd=True on it to allow that",
                ),
            },
            _ => return Err(Fault::Protocol("a control message out of turn")),
        }
        Ok(())
    }

    pub(super) fn on_goodbye(&mut self, key: usize, message: Message<'_>) {
        use EndReason::{Disconnect, Overflow, Protocol, Refused, Timeout};
        let claimed = control::read(self.settings.wire_layout, message.payload)
            .into_iter()
            .flatten()
            .find_map(|received| match received {
                Received::Message(ControlMessage::CloseReason(text)) => Some(Ending::decode(&text)),
                Received::Message(ControlMessage::Failure(text)) => {
                    Some(Ending::new(Refused, text))
                }
                _ => None,
            });
        // The other reasons are the server's to give.
        let ending = claimed.filter(|ending| match ending.reason {
            Refused => !self.peers[key].has_joined(),
            reason => matches!(reason, Disconnect | Timeout | Overflow | Protocol),
        });
        self.peers[key].connection.acknowledge_goodbye(self.now, &mut self.port);
        self.close(key, ending.unwrap_or(Ending::new(Disconnect, "")));
    }

    /// Applies the lowest of the server's caps and the rate that the client asked for.
    pub(super) fn set_rate(&mut self, key: usize, asked: i32) {
        /// Unreal's floor. A client that asked for less would starve itself.
        const LEAST_RATE: u32 = 1800;
        let connection = &mut self.peers[key].connection;
        let is_local = match connection.path.addr.ip().to_canonical() {
            IpAddr::V4(ip) => ip.is_loopback() || ip.is_private() || ip.is_link_local(),
            IpAddr::V6(ip) => {
                ip.is_loopback() || ip.is_unique_local() || ip.is_unicast_link_local()
            }
        };
        let internet = if is_local { 0 } else { self.settings.max_internet_client_rate };
        let asked = if asked > 0 { (asked as u32).max(LEAST_RATE) } else { 0 };
        let caps = [self.settings.max_client_rate, internet, asked];
        connection.set_cap(caps.into_iter().filter(|&cap| cap > 0).min().unwrap_or(0));
    }
}
