//! A client's actors, from a server or a replay.

use std::cell::{Ref, RefCell, RefMut};
use std::rc::Rc;
use std::time::Duration;

use bunchwire::host::ClientHost;
use bunchwire::replay::Playback;
use bunchwire::{ActorId, Client, ClientEvent, Role};

use crate::catalog::Mask;
use crate::error::{Result, error};
use crate::stage::{ActorNode, Actors, Control, Stage, Values, hang};

pub enum Feed {
    Server(Box<ClientHost>),
    Replay(Box<Playback>),
}

pub struct ClientWorld {
    feed: RefCell<Feed>,
    stage: Rc<Stage>,
}

impl ClientWorld {
    pub fn new(feed: Feed, stage: Rc<Stage>) -> Self {
        Self { feed: feed.into(), stage }
    }

    /// Run none of the game's code while this is held.
    pub fn client(&self) -> Ref<'_, Client> {
        Ref::map(self.feed.borrow(), |feed| match feed {
            Feed::Server(host) => &***host,
            Feed::Replay(playback) => &***playback,
        })
    }

    /// Likewise.
    pub fn client_mut(&self) -> RefMut<'_, Client> {
        RefMut::map(self.feed.borrow_mut(), |feed| match feed {
            Feed::Server(host) => &mut ***host,
            Feed::Replay(playback) => &mut ***playback,
        })
    }

    /// Likewise.
    pub fn playback(&self) -> Result<RefMut<'_, Playback>> {
        let playback = RefMut::filter_map(self.feed.borrow_mut(), |feed| match feed {
            Feed::Server(_) => None,
            Feed::Replay(playback) => Some(&mut **playback),
        });
        playback.map_err(|_| error!("no replay is playing"))
    }

    pub fn receive(&self, now: Duration) {
        match &mut *self.feed.borrow_mut() {
            Feed::Server(host) => host.begin_frame(now),
            Feed::Replay(playback) => playback.update(now),
        }
    }

    /// The waiting events, if there are any. They stop at the spawn of an actor that has ended already, whose
    /// values go once all events are polled.
    pub fn next_events(&self) -> Option<Vec<ClientEvent>> {
        let (mut client, mut events) = (self.client_mut(), Vec::new());
        while let Some(event) = client.poll_event() {
            if matches!(*events.push_mut(event), ClientEvent::Spawned(it) if !client.contains(it)) {
                break;
            }
        }
        Some(events).filter(|it| !it.is_empty())
    }

    pub fn send(&self, now: Duration) {
        if let Feed::Server(host) = &mut *self.feed.borrow_mut() {
            host.end_frame(now);
        }
    }

    /// The properties of a node that this client writes now.
    pub fn writing(&self, node: &ActorNode) -> Mask {
        let is_writing = node.control().is_moved_here && !self.is_stranded(node);
        if is_writing { node.class().masks.written } else { 0 }
    }

    /// Whether a node's position is relative to an actor that has no node here.
    pub fn is_stranded(&self, node: &ActorNode) -> bool {
        self.carrier(node.id()).is_some_and(|it| self.stage.nodes().get(it).is_none())
    }

    /// Gives the actor what the game has changed of those.
    pub fn read_node(&self, node: &ActorNode) {
        for property in node.properties().among(self.writing(node)) {
            property.send_change(self.stage.nodes(), |value| {
                Ok(self.client_mut().write_value(node.id(), property.index(), value)?)
            });
        }
    }

    /// Sets a node to where the server has its writer go on from.
    pub fn on_granted(&self, node: &ActorNode) {
        hang(&self.stage, self, node);
        let (nodes, written) = (self.stage.nodes(), node.class().masks.written);
        let values = {
            let client = self.client();
            nodes.values(node, written, |it| client.written_value(node.id(), it))
        };
        node.set_values(&values);
        node.properties().among(written).for_each(|it| it.note_as_sent(nodes));
    }
}

impl Actors for ClientWorld {
    fn class_index(&self, actor: ActorId) -> Option<usize> {
        Some(self.client().locate(actor)?.1)
    }

    fn carrier(&self, actor: ActorId) -> Option<ActorId> {
        let client = self.client();
        client.attached_to(actor).or(client.parent(actor))
    }

    fn base(&self, actor: ActorId) -> Option<ActorId> {
        self.client().written_carrier(actor)
    }

    fn chooses_base(&self, node: &ActorNode) -> bool {
        node.moves_itself() && self.writing(node) & node.class().masks.position != 0
    }

    fn attach(&self, actor: ActorId, base: Option<ActorId>) -> bool {
        self.client_mut().write_carrier(actor, base).is_ok()
    }

    fn placed(&self, name: &str) -> Option<ActorId> {
        self.client().placed_id(name)
    }

    fn values(&self, node: &ActorNode, mask: Mask) -> Values {
        let client = self.client();
        self.stage
            .nodes()
            .values(node, mask & !node.control().unsent, |it| client.value(node.id(), it))
    }

    fn control(&self, node: &ActorNode) -> Control {
        let (client, actor) = (self.client(), node.id());
        let is_live = client.contains(actor) && client.playhead().is_none();
        let (is_mine, is_writer) =
            (is_live && client.owns(actor), is_live && client.is_writer(actor));
        let owner = self.stage.roster().local().get().filter(|_| is_mine);
        // In a replay, the pawn of the player who is watched is possessed, so that its camera follows.
        let is_followed = !is_live || client.role(actor) == Some(Role::Autonomous);
        let (is_my_pawn, masks) = (client.pawn() == Some(actor) && is_followed, node.class().masks);
        Control {
            owner,
            is_mine,
            is_my_pawn,
            unsent: if is_my_pawn || client.owns(actor) {
                masks.not_for_owner
            } else {
                masks.for_owner
            },
            is_moved_here: is_writer,
            writer: owner.filter(|_| is_writer),
        }
    }
}
