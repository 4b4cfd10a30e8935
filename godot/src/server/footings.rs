//! Attaching predicted pawns to the moving bodies that they stand on.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use bunchwire::ActorId;

use super::ServerWorld;
use crate::physics::Character;
use crate::stage::{ActorNode, Actors, Base, NodeTable};
use crate::steps::is_running;

/// A pawn boards an actor that it stands on once that moves, and stays for as long as that is what is below it.
#[derive(Default)]
pub struct Footings(RefCell<BTreeMap<ActorId, Footing>>);

/// How a pawn stood at the last flush.
#[derive(Clone, Copy)]
struct Footing {
    floor: Base,
    teleports: u8,
}

impl Footings {
    /// Call it just before a flush. A rewind would otherwise be of another space than the node's.
    pub fn update(&self, world: &ServerWorld, nodes: &NodeTable) {
        self.release(world, nodes);
        let last = self.0.take();
        let next = |pawn: Rc<ActorNode>| {
            let floor = follow_floor(world, nodes, &pawn, last.get(&pawn.id()).map(|it| it.floor))?;
            Some((pawn.id(), Footing { floor, teleports: pawn.properties().teleports() }))
        };
        self.0.replace(
            nodes.driven().into_iter().filter(|it| can_board(it)).filter_map(next).collect(),
        );
    }

    /// Lets go of the pawns that have been teleported, or whose bases have ended.
    pub fn release(&self, world: &ServerWorld, nodes: &NodeTable) {
        for pawn in nodes.driven() {
            let Some(base) = pawn.properties().base() else { continue };
            let last = self.0.borrow().get(&pawn.id()).copied();
            let has_jumped = last.is_some_and(|it| it.teleports != pawn.properties().teleports());
            if has_jumped || world.carrier(pawn.id()) != Some(base.actor()) {
                _ = world.host_mut().attach(pawn.id(), None);
                pawn.properties().set_base(None);
            }
        }
    }
}

/// Has a pawn board or leave its floor, and gives that. `last` is the one that it had a frame ago.
fn follow_floor(
    world: &ServerWorld,
    nodes: &NodeTable,
    pawn: &ActorNode,
    last: Option<Base>,
) -> Option<Base> {
    let mut body = Character::of(&pawn.root().filter(is_running)?)?;
    let old = pawn.properties().base().map(|it| it.actor());
    if old.is_none() && (!body.is_on_moving_floor() || world.carrier(pawn.id()).is_some()) {
        return None;
    }
    let floor = floor_below(&mut body, nodes);
    // A conveyor has a speed, and stays where it is.
    let has_moved = |it: &Base| {
        last.is_some_and(|last| last.actor() == it.actor() && last.frame() != it.frame())
    };
    let new = floor.filter(|it| old.map_or_else(|| has_moved(it), |old| old == it.actor()));
    let carrier = new.map(|it| it.actor());
    if carrier != old && world.host_mut().attach(pawn.id(), carrier).is_ok() {
        pawn.properties().set_base(new);
        if let (None, Some(last)) = (new, last)
            && let Some(now) = last.caught_up()
        {
            body.leave_floor(now.frame() * last.frame().affine_inverse());
        }
    }
    floor
}

/// A schema file may lack the property that tells clients of a base.
fn can_board(node: &ActorNode) -> bool {
    node.class().input_kind.is_some() && node.class().masks.parent != 0
}

/// Another pawn is no base, since steps move its node back and forth.
fn floor_below(body: &mut Character, nodes: &NodeTable) -> Option<Base> {
    let above = std::iter::successors(body.floor_below(), |it| it.get_parent());
    let floor =
        above.filter_map(|it| nodes.with_root(it.instance_id())).find(|it| it.class().has_position);
    Base::of(&*floor.filter(|it| it.class().input_kind.is_none())?)
}
