//! The game's check of what an owner has written.

use bunchwire::Write;
use godot::prelude::*;

use crate::stage::{ActorNode, NodeTable};
use crate::steps::CHECK_WRITE;

/// Only `true` accepts, so that a script that has failed lets nothing through.
pub fn check(write: &mut Write<'_>, node: &ActorNode, nodes: &NodeTable) {
    let limit = node.marker().and_then(|it| it.bind().speed_limit());
    if limit.is_some_and(|limit| write.speed() > limit) {
        return write.refuse();
    }
    if !node.class().checks_writes {
        return;
    }
    let mask = node.class().masks.written & node.class().masks.listed;
    let written = nodes.values(node, mask, |it| write.value(it));
    let each =
        || written.iter().flat_map(|(index, it)| node.properties().among(1 << index).zip([it]));

    let mut values = VarDictionary::new();
    each().for_each(|(property, value)| values.set(&property.path(), value));
    if node.call(CHECK_WRITE, &varray![&values]) != true.to_variant() {
        return write.refuse();
    }
    for (property, written) in each() {
        if let Some(value) = values.get(&property.path()).filter(|it| it != written) {
            let correction =
                write.correct_value(property.index(), property.outgoing(&value, nodes));
            if property.check(correction).is_none() {
                return write.refuse();
            }
        }
    }
}
