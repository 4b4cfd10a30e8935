//! The replication graph: each actor sits in the one node that suits its rule.

use std::collections::{BTreeMap, BTreeSet};

use super::grid::Grid;
use super::{Changes, ReplicationDriver, Scene};
use crate::schema::{ActorId, Relevancy};
use crate::world::PlayerId;

#[derive(Clone, Copy, Default)]
enum Node {
    /// Actors for their owner only, and followers: a change of owner or leader brings them along.
    #[default]
    Unlisted,
    Everybody,
    Group(u32),
    /// The grid for cull distances up to this power of two.
    Grid(i32),
}

/// The default driver. An actor that does not move or change costs it nothing.
///
/// It keeps spatial grids, a list of what is always relevant, and a list for each group. Distances
/// are exact and three-dimensional; the grids only spare it from measuring most of them.
#[derive(Default)]
pub struct Graph {
    y_is_up: bool,
    /// By actor slot.
    nodes: Vec<Node>,
    everybody: BTreeSet<ActorId>,
    groups: BTreeSet<(u32, ActorId)>,
    tested: BTreeSet<ActorId>,
    grids: BTreeMap<i32, Grid>,
    /// With the groups that each was in when it was last looked at.
    players: BTreeMap<PlayerId, Vec<u32>>,
}

impl Graph {
    /// A graph for a game whose ground is the x-z plane. The default lays its grids over x and y.
    pub fn y_up() -> Self {
        Self { y_is_up: true, ..Self::default() }
    }

    fn remove(&mut self, actor: ActorId) {
        match self.nodes.get_mut(actor.slot_hint()).map(std::mem::take).unwrap_or_default() {
            Node::Unlisted => {}
            Node::Everybody => _ = self.everybody.remove(&actor),
            Node::Group(group) => _ = self.groups.remove(&(group, actor)),
            Node::Grid(scale) => {
                self.grids.get_mut(&scale).into_iter().for_each(|grid| grid.remove(actor))
            }
        }
        self.tested.remove(&actor);
    }

    fn insert(&mut self, scene: &Scene<'_>, actor: ActorId) {
        let node = match (scene.rule(actor), scene.position(actor)) {
            (Some(Relevancy::Always), _) => {
                self.everybody.insert(actor);
                Node::Everybody
            }
            (Some(Relevancy::Group(group)), _) => {
                self.groups.insert((group, actor));
                Node::Group(group)
            }
            (Some(Relevancy::Within(radius)), Some(position)) => {
                let scale = radius.log2().ceil() as i32;
                let grid = self.grids.entry(scale).or_insert_with(|| {
                    let mut grid = Grid::new(scale, self.y_is_up);
                    self.players.keys().for_each(|&player| grid.add_view(scene, player));
                    grid
                });
                grid.insert(actor, position, radius);
                Node::Grid(scale)
            }
            (Some(Relevancy::OwnerOnly | Relevancy::WithOwner | Relevancy::With(_)), _)
            | (Some(Relevancy::Within(_)), None)
            | (None, _) => Node::Unlisted,
        };
        self.nodes.resize(self.nodes.len().max(actor.slot_hint() + 1), Node::Unlisted);
        self.nodes[actor.slot_hint()] = node;
        if scene.is_tested(actor) {
            self.tested.insert(actor);
        }
    }

    fn update_view(&mut self, scene: &mut Scene<'_>, player: PlayerId) {
        let groups = scene.groups(player).to_vec();
        let old_groups = self.players.insert(player, groups.clone()).unwrap_or_else(|| {
            self.everybody.iter().for_each(|&actor| scene.refresh(player, actor));
            self.grids.values_mut().for_each(|grid| grid.add_view(scene, player));
            Vec::new()
        });
        let first = ActorId::from_guid(1).expect("1 is not 0");
        let only_in = |these: &[u32], others: &[u32]| -> Vec<u32> {
            these.iter().copied().filter(|group| others.binary_search(group).is_err()).collect()
        };
        for group in [only_in(&old_groups, &groups), only_in(&groups, &old_groups)].concat() {
            let members =
                self.groups.range((group, first)..).take_while(|(other, _)| *other == group);
            members.for_each(|&(_, actor)| scene.refresh(player, actor));
        }
    }
}

impl ReplicationDriver for Graph {
    fn update(&mut self, scene: &mut Scene<'_>, changes: &Changes) {
        changes.removed_actors.iter().for_each(|&actor| self.remove(actor));
        for &player in &changes.removed_views {
            self.players.remove(&player);
            self.grids.values_mut().for_each(|grid| grid.remove_view(player));
        }
        for &actor in &changes.moved {
            if let Some(Node::Grid(scale)) = self.nodes.get(actor.slot_hint())
                && let Some(grid) = self.grids.get_mut(scale)
            {
                grid.on_moved(scene, actor);
            }
        }
        changes.actors.iter().for_each(|&actor| self.remove(actor));
        self.grids.values_mut().for_each(Grid::sweep_rims);
        changes.actors.iter().for_each(|&actor| self.insert(scene, actor));
        changes.views.iter().for_each(|&player| self.update_view(scene, player));
        self.grids.values_mut().for_each(|grid| grid.update_views(scene));
        for &actor in changes.actors.iter().chain(&self.tested) {
            scene.refresh_for_all(actor);
        }
    }

    fn follows_rules(&self) -> bool {
        true
    }
}
