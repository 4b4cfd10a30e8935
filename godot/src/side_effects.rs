//! Telling a game's author of a step that changes what is not rolled back.

use std::cell::RefCell;

use godot::classes::Os;
use godot::prelude::*;

use crate::error::warn;
use crate::variant::detached;

/// A step runs more than once, so a counter in a variable that is not listed would run too fast, and in silence.
pub struct SideEffects {
    /// A script's other variables, until each has been warned of. An exported release has none.
    watched: RefCell<Vec<StringName>>,
}

impl SideEffects {
    pub fn of(variables: impl Iterator<Item = String>) -> Self {
        let watched =
            variables.filter(|_| Os::singleton().is_debug_build()).map(|it| StringName::from(&it));
        Self { watched: Vec::from_iter(watched).into() }
    }

    pub fn watch<T>(&self, root: &Gd<Node>, step: impl FnOnce() -> T) -> T {
        let watched = self.watched.borrow().clone();
        let before = Vec::from_iter(watched.iter().map(|it| detached(&root.get(it))));
        let outcome = step();
        for (name, before) in watched.iter().zip(before) {
            if root.is_instance_valid() && root.get(name) != before {
                self.watched.borrow_mut().retain(|it| it != name);
                warn(&format!(
                    "{}'s _step has changed {name}, which is not rolled back. Make it a local variable, or \
                     a listed bool, number or vector, or leave it while is_replaying()",
                    root.get_name()
                ));
            }
        }
        outcome
    }
}
