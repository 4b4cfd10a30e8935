//! Lag compensation: the server's nodes, put for a moment where a player saw them.

use std::rc::Rc;

use bunchwire::ActorId;
use bunchwire::play::Rewound;
use godot::prelude::*;

use crate::physics::{Overrides, update_colliders};
use crate::stage::{ActorNode, NodeTable, Values};

/// Where each node was. Only places are rewound, so a script that takes off health starts from today's.
pub struct Past(Vec<(Rc<ActorNode>, Values)>);

impl Past {
    /// The `shooter` stays where its own step has taken it.
    pub fn of(rewound: &Rewound<'_>, shooter: Option<ActorId>, nodes: &NodeTable) -> Self {
        let place = |actor| {
            let node = nodes.get(actor).filter(|it| it.class().masks.rewound != 0)?;
            let state = rewound.state(actor)?;
            let values = nodes.values(&node, node.class().masks.rewound, |it| state.value(it));
            Some((node, values))
        };
        Self(rewound.actors().filter(|&it| Some(it) != shooter).filter_map(place).collect())
    }

    /// Runs `query` with the nodes there, and puts back all that it has not moved itself.
    pub fn visit(&self, nodes: &NodeTable, query: &Callable) -> Variant {
        let unsynced = Overrides::unsynced(self.0.iter().filter_map(|(node, _)| node.root()));
        let mut moved = Vec::new();
        for (node, values) in &self.0 {
            for (index, past) in values {
                for property in node.properties().among(1 << index) {
                    let present = property.get();
                    property.set(past);
                    moved.push((property, present));
                }
            }
        }
        nodes.follow_bases();
        let moved = Vec::from_iter(moved.into_iter().map(|(it, present)| (it, present, it.get())));
        self.update_colliders();
        let answer = query.callv(&VarArray::new());
        for (property, present, past) in moved.into_iter().rev() {
            present.filter(|_| property.get() == past).into_iter().for_each(|it| property.set(&it));
        }
        nodes.follow_bases();
        self.update_colliders();
        unsynced.undo();
        answer
    }

    fn update_colliders(&self) {
        let roots = self.0.iter().filter_map(|(node, _)| node.root());
        roots.filter(|it| it.is_inside_tree()).for_each(|it| update_colliders(&it));
    }
}
