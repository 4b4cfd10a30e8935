//! A server's actors, and the values that pass between them and their nodes.

use std::cell::{Ref, RefCell, RefMut};
use std::rc::Rc;

use bunchwire::host::ServerHost;
use bunchwire::{ActorId, PlayerId};

use super::glides::Glides;
use crate::catalog::{ALL, Mask};
use crate::stage::{ActorNode, Actors, Control, PeerId, Stage, Values, peer_id};

pub struct ServerWorld {
    host: RefCell<ServerHost>,
    glides: Glides,
    stage: Rc<Stage>,
}

impl ServerWorld {
    pub fn new(host: ServerHost, stage: Rc<Stage>) -> Self {
        Self { host: host.into(), glides: Glides::default(), stage }
    }

    /// Run none of the game's code while this is held.
    pub fn host(&self) -> Ref<'_, ServerHost> {
        self.host.borrow()
    }

    /// Likewise.
    pub fn host_mut(&self) -> RefMut<'_, ServerHost> {
        self.host.borrow_mut()
    }

    pub fn glides(&self) -> &Glides {
        &self.glides
    }

    pub fn peer_of(&self, player: PlayerId) -> Option<PeerId> {
        self.host().player_state(player).map(peer_id)
    }

    /// Gives the actor what the game has changed in its node.
    pub fn read_node(&self, node: &ActorNode, mask: Mask) {
        let shifted = if self.glides.is_shifted(node) { node.class().masks.position } else { 0 };
        for property in node.properties().among(mask & !shifted) {
            property.send_change(self.stage.nodes(), |value| {
                let (mut host, actor, index) = (self.host_mut(), node.id(), property.index());
                let json = |host: &ServerHost| host.value(actor, index).ok().map(|it| it.to_json());
                let before = node.tuning().get().is_dormant.then(|| json(&host));
                host.set_value(actor, index, value)?;
                // Otherwise the change would wait, and clients would show a wrong value.
                if before.is_some_and(|before| before != json(&host)) {
                    host.flush_dormancy(actor)?;
                }
                Ok(())
            });
        }
    }

    /// The reverse, for what steps and writes have changed.
    pub fn write_node(&self, node: &ActorNode, mask: Mask) {
        node.set_values(&self.values(node, mask));
        node.properties().among(mask).for_each(|it| it.note_as_sent(self.stage.nodes()));
    }

    pub fn update_control(&self, node: &ActorNode) {
        node.announce_control(node.set_control(self.control(node)));
    }

    /// Tells the game what the last flush has sent.
    pub fn announce_flush(&self) {
        let (changed, destroyed) = {
            let (host, catalog) = (self.host(), self.stage.catalog());
            let journal = host.journal();
            let class = |actor| catalog.class(host.locate(actor)?.1);
            let is_told =
                |&(actor, mask): &_| class(actor).is_some_and(|it| it.masks.announced & mask != 0);
            let spawned = journal.spawned().iter().map(|&actor| (actor, ALL));
            (
                Vec::from_iter(spawned.chain(journal.changed()).filter(is_told)),
                journal.destroyed().to_vec(),
            )
        };
        for (actor, mask) in changed {
            self.stage.nodes().get(actor).into_iter().for_each(|it| it.announce_changes(mask));
        }
        self.despawn(destroyed.into_iter(), "destroyed");
    }

    /// Frees the nodes of those `actors` that the library has destroyed, as for a player who is gone.
    pub fn despawn(&self, actors: impl Iterator<Item = ActorId>, reason: &str) {
        let gone = actors.filter(|&it| !self.host().contains(it));
        let nodes = gone.filter_map(|it| self.stage.nodes().get(it));
        self.stage.despawn(&Vec::from_iter(nodes.map(|it| (it, reason))));
    }
}

impl Actors for ServerWorld {
    fn class_index(&self, actor: ActorId) -> Option<usize> {
        Some(self.host().locate(actor)?.1)
    }

    fn carrier(&self, actor: ActorId) -> Option<ActorId> {
        self.host().attached_to(actor)
    }

    fn base(&self, actor: ActorId) -> Option<ActorId> {
        self.carrier(actor)
    }

    fn chooses_base(&self, node: &ActorNode) -> bool {
        node.class().input_kind.is_some()
    }

    fn attach(&self, actor: ActorId, base: Option<ActorId>) -> bool {
        self.host_mut().attach(actor, base).is_ok()
    }

    fn placed(&self, name: &str) -> Option<ActorId> {
        self.host().placed_id(name)
    }

    fn values(&self, node: &ActorNode, mask: Mask) -> Values {
        let host = self.host();
        self.stage.nodes().values(node, mask, |it| host.value(node.id(), it))
    }

    fn control(&self, node: &ActorNode) -> Control {
        let host = self.host();
        let player = host.owning_player(node.id());
        let owner = player.and_then(|it| self.peer_of(it));
        let is_mine = owner.is_some() && owner == self.stage.roster().local().get();
        Control {
            owner,
            is_mine,
            unsent: 0,
            is_my_pawn: is_mine && player.and_then(|it| host.pawn(it)) == Some(node.id()),
            is_moved_here: owner.is_none() || is_mine || host.writer(node.id()).is_none(),
            writer: owner.filter(|_| !is_mine),
        }
    }
}
