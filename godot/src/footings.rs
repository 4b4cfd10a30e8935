//! Attaching pawns to the moving bodies that they stand on.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use bunchwire::ActorId;

use crate::floors::Body;
use crate::stage::{ActorNode, Actors, Base, NodeTable};
use crate::steps::is_running;

/// A pawn boards an actor that it stands on once that moves, and stays for as long as that is what is below it.
/// The server decides that for a predicted pawn, and its owner for one that its owner moves.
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
    pub fn update(&self, world: &impl Actors, nodes: &NodeTable, pawns: &[Rc<ActorNode>]) {
        self.release(world, pawns);
        let last = self.0.take();
        let next = |pawn: &Rc<ActorNode>| {
            let floor = match world.chooses_base(pawn) {
                true => follow_floor(world, nodes, pawn, last.get(&pawn.id()).map(|it| it.floor)),
                false => pawn.properties().base(),
            };
            Some((pawn.id(), Footing { floor: floor?, teleports: pawn.properties().teleports() }))
        };
        // A schema file may lack the property that tells clients of a base.
        let can_board = pawns.iter().filter(|it| it.class().masks.parent != 0);
        self.0.replace(can_board.filter_map(next).collect());
    }

    /// Lets go of the pawns that have been teleported, whose bases have ended, or whose owners have stopped moving them.
    pub fn release(&self, world: &impl Actors, pawns: &[Rc<ActorNode>]) {
        for pawn in pawns {
            let Some(base) = pawn.properties().base() else { continue };
            let last = self.0.borrow().get(&pawn.id()).copied();
            let has_jumped = last.is_some_and(|it| it.teleports != pawn.properties().teleports());
            let is_taken_over = pawn.moves_itself() && !world.chooses_base(pawn);
            if has_jumped || is_taken_over || world.base(pawn.id()) != Some(base.actor()) {
                world.attach(pawn.id(), None);
                pawn.properties().set_base(None);
            }
        }
    }
}

/// Has a pawn board or leave its floor, and gives that. `last` is the one that it had a frame ago.
fn follow_floor(
    world: &impl Actors,
    nodes: &NodeTable,
    pawn: &ActorNode,
    last: Option<Base>,
) -> Option<Base> {
    let body = Body::of(&pawn.root().filter(is_running)?);
    let mut body = body.filter(|it| pawn.moves_itself() || it.character().is_some())?;
    let old = pawn.properties().base().map(|it| it.actor());
    if old.is_none() && (!body.is_on_moving_floor() || world.base(pawn.id()).is_some()) {
        return None;
    }
    let floor = if pawn.moves_itself() { body.platform_below() } else { body.floor_below() };
    let floor = floor.and_then(|it| nodes.base_with(it));
    // A conveyor has a speed and stays where it is, so a step that is carried by its base would miss it.
    let has_moved = |it: &Base| {
        last.is_some_and(|last| last.actor() == it.actor() && last.frame() != it.frame())
    };
    let is_kept = |it: &Base| old.map_or_else(|| has_moved(it), |old| old == it.actor());
    let new = floor.filter(|it| pawn.moves_itself() || is_kept(it));
    let carrier = new.map(|it| it.actor());
    if carrier != old && world.attach(pawn.id(), carrier) {
        pawn.properties().set_base(new);
        if let (None, Some(last), false) = (new, last, pawn.moves_itself())
            && let Some((now, mut character)) = last.caught_up().zip(body.character())
        {
            character.leave_floor(now.frame() * last.frame().affine_inverse());
        }
    }
    floor
}
