//! The game's check of what an owner has written.

use bunchwire::Write;
use godot::prelude::*;

use crate::floors::Body;
use crate::physics::transformed;
use crate::stage::{ActorNode, Base, NodeTable, Property};
use crate::steps::CHECK_WRITE;

/// Says whether the write passes.
pub fn check(write: &mut Write<'_>, node: &ActorNode, nodes: &NodeTable) -> bool {
    let limit = node.marker().and_then(|it| it.bind().speed_limit());
    let passes = limit.is_none_or(|limit| write.speed() <= limit)
        && frame_of(write, node, nodes).is_some_and(|it| ask_script(write, node, nodes, it));
    if passes {
        write.allow_boarding()
    } else {
        write.refuse()
    }
    passes
}

/// That of the base on which the write has the node, unless it may not be there.
fn frame_of(write: &Write<'_>, node: &ActorNode, nodes: &NodeTable) -> Option<Transform3D> {
    if !write.is_boarding() {
        return Some(node.properties().base().map_or(Transform3D::IDENTITY, |it| it.frame()));
    }
    // Only the game ends a ride that it has begun.
    let root = node.root().filter(|it| nodes.carrier_above(it).is_none())?;
    let Some(carrier) = write.carrier() else { return Some(Transform3D::IDENTITY) };
    let frame = Base::of(&*nodes.get(carrier)?)?.frame();
    let (_, position) =
        nodes.values(node, node.class().masks.position, |it| write.value(it)).pop()?;
    let near = Body::of(&root)?.floors_near(&transformed(frame, &position));
    near.into_iter()
        .filter_map(|it| nodes.base_with(it))
        .any(|it| it.actor() == carrier)
        .then_some(frame)
}

/// Only `true` accepts, so that a script that has failed lets nothing through. It knows nothing of bases.
fn ask_script(
    write: &mut Write<'_>,
    node: &ActorNode,
    nodes: &NodeTable,
    base: Transform3D,
) -> bool {
    if !node.class().checks_writes {
        return true;
    }
    let masks = node.class().masks;
    let moved = |by, property: Property<'_>, value: &Variant| {
        let is_position = masks.position >> property.index() & 1 == 1;
        if is_position { transformed(by, value) } else { value.clone() }
    };
    let written = nodes.values(node, masks.written & masks.listed, |it| write.value(it));
    let written =
        written.iter().flat_map(|(index, it)| node.properties().among(1 << index).zip([it]));
    let written = Vec::from_iter(written.map(|(it, value)| (it, moved(base, it, value))));

    let mut values = VarDictionary::new();
    written.iter().for_each(|(property, value)| values.set(&property.path(), value));
    node.call(CHECK_WRITE, &varray![&values]) == true.to_variant()
        && written.iter().all(|&(property, ref written)| {
            values.get(&property.path()).filter(|it| it != written).is_none_or(|value| {
                let value = moved(base.affine_inverse(), property, &value);
                let correction =
                    write.correct_value(property.index(), property.outgoing(&value, nodes));
                property.check(correction).is_some()
            })
        })
}
