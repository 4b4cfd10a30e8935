//! Turning what a server or a client says into events for C.

use bunchwire::{Call, ChannelEvent, ChannelId, ClientEvent, Ending, Login, PlayerId, ServerEvent};

use super::bw_event_kind::{self, *};
use super::bw_reason::*;
use super::{BLANK, bw_event};
use crate::endpoint::{End, Endpoint, Side};
use crate::ids::{class_id, guid, rpc_id};
use crate::play::Outcome;
use crate::{bw_actor, bw_login, bw_vantage};

impl Endpoint {
    pub fn poll_event(&mut self) -> Option<bw_event> {
        self.call = None;
        self.play.forget_action();
        if let Some(warning) = self.warnings.pop_front() {
            return Some(self.event(BW_EVENT_WARNING, "", &warning));
        }
        if let Some(outcome) = self.play.next_outcome() {
            return Some(self.of_steps(outcome));
        }
        if let Some((number, login)) = self.logins.poll() {
            return Some(self.of_login(number, &login));
        }
        loop {
            let event = match &mut self.side {
                Side::Server(server) => server.poll_event().map(|it| self.of_server(it)),
                Side::UdpServer(host) => host.poll_event().map(|it| self.of_server(it)),
                Side::Client(client) => client.poll_event().map(|it| self.of_client(it)),
                Side::UdpClient(host) => host.poll_event().map(|it| self.of_client(it)),
                Side::Playback(playback) => playback.poll_event().map(|it| self.of_client(it)),
            };
            // Some events are of things that C cannot ask for.
            if let Some(event) = event? {
                return Some(event);
            }
        }
    }

    fn of_login(&mut self, number: bw_login, login: &Login) -> bw_event {
        let (url, addr) = (login.url.to_string(), login.addr.to_string());
        let texts = [&login.name, &url, login.unique_id.as_deref().unwrap_or_default(), &addr];
        let [name, text, unique_id, address] = self.event_text.lend(texts);
        let (kind, is_child) = (BW_EVENT_LOGIN, login.is_child);
        bw_event { kind, login: number, is_child, name, text, unique_id, address, ..BLANK }
    }

    fn of_steps(&mut self, outcome: Outcome) -> bw_event {
        match outcome {
            Outcome::Action(action, data) => {
                let player = self.side.server().ok().and_then(|it| it.owning_player(action.pawn));
                let (player, input) = (player.map_or(0, PlayerId::number), action.input.into());
                let event = self.about(BW_EVENT_ACTION, action.pawn.guid());
                self.with_data(bw_event { player, input, ..event }, &data)
            }
            Outcome::Overruled(it) => bw_event {
                input: it.input.into(),
                ..self.about(BW_EVENT_OVERRULED, it.pawn.guid())
            },
            Outcome::NotSpawned(guess) => bw_event {
                object: guess.object,
                ..self.of_class(BW_EVENT_NOT_SPAWNED, Some(guess.class))
            },
        }
    }

    fn of_server(&mut self, event: ServerEvent) -> Option<bw_event> {
        if self.play.takes(self.side.server().ok()?, &event) {
            return None;
        }
        let (player, event) = match event {
            ServerEvent::Joined { player, name, controller, resumed, .. } => {
                let (actor, pawn) =
                    (controller.id().guid(), guid(self.side.server().ok()?.pawn(player)));
                (
                    player,
                    bw_event { actor, pawn, resumed, ..self.event(BW_EVENT_JOINED, &name, "") },
                )
            }
            ServerEvent::Left { player, name, controller, ending, kept, .. } => {
                let actor = controller.id().guid();
                (player, bw_event { actor, kept, ..self.ending(BW_EVENT_LEFT, &name, &ending) })
            }
            ServerEvent::Expired { player, name, .. } => {
                (player, self.event(BW_EVENT_EXPIRED, &name, ""))
            }
            ServerEvent::NeedsPawn { player, .. } => {
                (player, self.event(BW_EVENT_NEEDS_PAWN, "", ""))
            }
            ServerEvent::MapLoaded { player, map, .. } => {
                (player, self.event(BW_EVENT_MAP_LOADED, &map, ""))
            }
            ServerEvent::Rpc { player, call, .. } => (player, self.rpc(call)),
            ServerEvent::ServerCmd { player, line, .. } => {
                (player, self.event(BW_EVENT_SERVER_CMD, "", &line))
            }
            ServerEvent::NotJoined { addr, ending, .. } => {
                return Some(self.ending(BW_EVENT_NOT_JOINED, &addr.to_string(), &ending));
            }
            ServerEvent::Channel { player, channel, event, .. } => {
                (player, self.of_channel(channel, event)?)
            }
            ServerEvent::Draining { timeout, .. } => {
                return Some(bw_event {
                    count: timeout.as_secs(),
                    ..self.event(BW_EVENT_DRAINING, "", "")
                });
            }
            ServerEvent::Restored { tick, was_handed_over, .. } => {
                let reason = if was_handed_over { BW_REASON_HANDOVER } else { BW_REASON_NONE };
                return Some(bw_event { tick, reason, ..self.event(BW_EVENT_RESTORED, "", "") });
            }
            ServerEvent::HandedOver { tick, .. } => {
                return Some(bw_event { tick, ..self.event(BW_EVENT_HANDED_OVER, "", "") });
            }
            ServerEvent::SpectatorJoined { spectator, name, controller, .. } => {
                let event = self.event(BW_EVENT_SPECTATOR_JOINED, &name, "");
                (spectator, bw_event { actor: controller.id().guid(), ..event })
            }
            ServerEvent::SpectatorLeft { spectator, name, controller, ending, .. } => {
                let event = self.ending(BW_EVENT_SPECTATOR_LEFT, &name, &ending);
                (spectator, bw_event { actor: controller.id().guid(), ..event })
            }
            ServerEvent::WantsToWatch { spectator, watch, .. } => {
                let vantage = bw_vantage::of(watch)?;
                (spectator, bw_event { vantage, ..self.event(BW_EVENT_WANTS_TO_WATCH, "", "") })
            }
            ServerEvent::Warning(text) => return Some(self.event(BW_EVENT_WARNING, "", &text)),
            _ => return None,
        };
        Some(bw_event { player: player.number(), ..event })
    }

    fn of_client(&mut self, event: ClientEvent) -> Option<bw_event> {
        Some(match event {
            ClientEvent::Changed(change) => {
                let event = self.about(BW_EVENT_CHANGED, change.actor.guid());
                bw_event { changed: change.properties, tick: change.tick, ..event }
            }
            ClientEvent::Spawned(actor) => {
                let End::Client(client) = self.side.end() else { return None };
                let tick = client.tick_of(actor).unwrap_or(0);
                self.play.spawns.on_spawned(client, actor);
                bw_event { tick, ..self.about(BW_EVENT_SPAWNED, actor.guid()) }
            }
            ClientEvent::Despawned { actor, reason, .. } => {
                let event = self.about(BW_EVENT_DESPAWNED, actor.guid());
                self.play.spawns.on_despawned(actor);
                bw_event { reason: reason.into(), ..event }
            }
            ClientEvent::Rpc(call) => self.rpc(*call),
            ClientEvent::CallsLost { actor, count, .. } => {
                bw_event { count: count.into(), ..self.about(BW_EVENT_CALLS_LOST, actor.guid()) }
            }
            ClientEvent::Joined { name, controller, pawn, resumed, .. } => {
                let (actor, pawn) = (controller.id().guid(), guid(pawn));
                bw_event { actor, pawn, resumed, ..self.event(BW_EVENT_JOINED, &name, "") }
            }
            ClientEvent::Connected { server_key, .. } => {
                let key = server_key.map(|key| key.to_string()).unwrap_or_default();
                self.event(BW_EVENT_CONNECTED, "", &key)
            }
            ClientEvent::LoadMap(map) => self.event(BW_EVENT_LOAD_MAP, &map, ""),
            ClientEvent::Closed(ending) => self.ending(BW_EVENT_CLOSED, "", &ending),
            ClientEvent::Reconnecting { .. } => self.event(BW_EVENT_RECONNECTING, "", ""),
            ClientEvent::Granted { actor, is_correction, .. } => {
                bw_event { is_correction, ..self.about(BW_EVENT_GRANTED, actor.guid()) }
            }
            ClientEvent::ChildLeft { name, ending, .. } => {
                self.ending(BW_EVENT_CHILD_LEFT, &name, &ending)
            }
            ClientEvent::Channel { channel, event, .. } => self.of_channel(channel, event)?,
            ClientEvent::Killcam(clip) => match clip.to_bytes() {
                Ok(bytes) => {
                    let event = self.event(BW_EVENT_KILLCAM, "", "");
                    self.with_data(event, &bytes)
                }
                Err(error) => {
                    self.event(BW_EVENT_WARNING, "", &format!("a killcam is lost: {error}"))
                }
            },
            ClientEvent::Warning(text) => self.event(BW_EVENT_WARNING, "", &text),
            _ => return None,
        })
    }

    fn of_channel(&mut self, id: ChannelId, event: ChannelEvent) -> Option<bw_event> {
        let channel = self.channels.number(id, id.connection());
        let event = match event {
            ChannelEvent::Opened(kind) => self.event(BW_EVENT_CHANNEL_OPENED, &kind, ""),
            ChannelEvent::Received(bytes) => {
                let event = self.event(BW_EVENT_MESSAGE, "", "");
                self.with_data(event, &bytes)
            }
            ChannelEvent::Lost(count) => {
                bw_event { count: count.into(), ..self.event(BW_EVENT_MESSAGES_LOST, "", "") }
            }
            ChannelEvent::Closed => {
                self.channels.end(channel);
                self.event(BW_EVENT_CHANNEL_CLOSED, "", "")
            }
            _ => return None,
        };
        Some(bw_event { channel, ..event })
    }

    fn event(&mut self, kind: bw_event_kind, name: &str, text: &str) -> bw_event {
        let [name, text] = self.event_text.lend([name, text]);
        bw_event { kind, name, text, ..BLANK }
    }

    fn with_data(&mut self, event: bw_event, data: &[u8]) -> bw_event {
        bw_event { data: self.event_data.lend(data), count: data.len() as u64, ..event }
    }

    fn ending(&mut self, kind: bw_event_kind, name: &str, ending: &Ending) -> bw_event {
        bw_event { reason: ending.reason.into(), ..self.event(kind, name, &ending.detail) }
    }

    fn about(&mut self, kind: bw_event_kind, actor: bw_actor) -> bw_event {
        let class = self.side.end().locate(actor).map(|(_, class)| class);
        bw_event { actor, object: self.play.spawns.object(actor), ..self.of_class(kind, class) }
    }

    fn of_class(&mut self, kind: bw_event_kind, class: Option<usize>) -> bw_event {
        let name = class.map_or("", |class| &self.schema.classes()[class].name);
        let [name, text] = self.event_text.lend([name, ""]);
        bw_event { kind, actor_class: class.map_or(0, class_id), name, text, ..BLANK }
    }

    fn rpc(&mut self, call: Call) -> bw_event {
        let (class, index, actor) = (call.class_index(), call.rpc_index(), call.actor().guid());
        let event = self.event(BW_EVENT_RPC, &call.rpc().name, "");
        self.call = Some(call);
        let object = self.play.spawns.object(actor);
        bw_event { actor, object, actor_class: class_id(class), rpc: rpc_id(class, index), ..event }
    }
}
