//! Finding the parent that the server has for a node.

use std::cell::RefCell;
use std::time::Instant;

use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::NodeTable;

/// Searches in vain take at most one part in this of the time.
const RETRY_FACTOR: u32 = 100;

/// Stands for the path from an anchor to a parent. Unlike the path it has a fixed size, so it always arrives with
/// the position and the carrier, and costs nothing while it stays.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct PathKey(pub u32);

impl PathKey {
    /// Says that the carrier is a base, and so the path starts at the session.
    const ON_BASE: u32 = 1 << 31;

    /// The default is that of the anchor itself.
    pub fn of(path: &str) -> Self {
        Self(crc32fast::hash(path.as_bytes())).with_base(false)
    }

    pub fn has_base(self) -> bool {
        self.0 & Self::ON_BASE != 0
    }

    pub fn with_base(self, has_base: bool) -> Self {
        Self(if has_base { self.0 | Self::ON_BASE } else { self.0 & !Self::ON_BASE })
    }
}

/// The searches under a session, which can go through a whole map.
#[derive(Default)]
pub struct Parents(RefCell<FxHashMap<PathKey, Search>>);

struct Search {
    found: Option<NodePath>,
    /// If that leads nowhere, when to look again.
    retry: Instant,
}

impl Parents {
    pub fn under_session(
        &self,
        session: &Gd<Node>,
        key: PathKey,
        nodes: &NodeTable,
    ) -> Option<Gd<Node>> {
        let (mut searches, start) = (self.0.borrow_mut(), Instant::now());
        if let Some(last) = searches.get(&key) {
            let parent = last.found.as_ref().and_then(|it| session.get_node_or_null(it));
            if parent.is_some() || start < last.retry {
                return parent;
            }
        }
        let parent = search(session, key, nodes);
        let found = parent.as_ref().map(|it| session.get_path_to(it));
        searches.insert(key, Search { found, retry: start + RETRY_FACTOR * start.elapsed() });
        parent
    }

    pub fn forget(&self) {
        self.0.take();
    }
}

/// It passes over other carriers, under which a path would start anew.
pub fn search(anchor: &Gd<Node>, key: PathKey, nodes: &NodeTable) -> Option<Gd<Node>> {
    let is_carrier =
        |it: &Gd<Node>| nodes.with_root(it.instance_id()).is_some_and(|it| it.can_carry());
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
