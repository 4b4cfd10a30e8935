//! Finding the parent that the server has for a node.

use std::cell::RefCell;

use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::NodeTable;

/// Stands for the path from an anchor to a parent. Unlike the path it has a fixed size, so it always arrives with
/// the position and the carrier, and costs nothing while it stays.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct PathKey(pub u32);

impl PathKey {
    /// The default is that of the anchor itself.
    pub fn of(path: &str) -> Self {
        Self(crc32fast::hash(path.as_bytes()))
    }
}

/// The searches under a session, which can go through a whole map. Those in vain are remembered too.
#[derive(Default)]
pub struct Parents(RefCell<FxHashMap<PathKey, Option<NodePath>>>);

impl Parents {
    pub fn under_session(
        &self,
        session: &Gd<Node>,
        key: PathKey,
        nodes: &NodeTable,
    ) -> Option<Gd<Node>> {
        let search = || Some(session.get_path_to(&search(session, key, nodes)?));
        session.get_node_or_null(self.0.borrow_mut().entry(key).or_insert_with(search).as_ref()?)
    }

    pub fn forget(&self) {
        self.0.take();
    }
}

/// It passes over other carriers, under which a path would start anew.
pub fn search(anchor: &Gd<Node>, key: PathKey, nodes: &NodeTable) -> Option<Gd<Node>> {
    let is_carrier =
        |it: &Gd<Node>| nodes.with_root(it.instance_id()).is_some_and(|it| it.class().has_position);
    let mut unseen = vec![(anchor.clone(), String::new())];
    while let Some((node, path)) = unseen.pop() {
        if PathKey::of(&path) == key {
            return Some(node);
        }
        let slash = if path.is_empty() { "" } else { "/" };
        for child in node.get_children().iter_shared().filter(|it| !is_carrier(it)) {
            let path = format!("{path}{slash}{}", child.get_name());
            unseen.push((child, path));
        }
    }
    None
}
