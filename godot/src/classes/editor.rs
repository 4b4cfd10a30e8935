//! Keeping a node's configuration warnings current.

use godot::classes::EditorInterface;
use godot::prelude::*;

/// The editor asks again only when the node itself is edited. Its warnings also depend on the resources in its
/// lists, and on its parent's script.
pub fn follow_edits(node: &Gd<Node>) {
    let update = Callable::from_object_method(node, "update_configuration_warnings");
    let history = EditorInterface::singleton().get_editor_undo_redo().map(Gd::upcast::<Object>);
    let sources = [
        (history.clone(), "history_changed"),
        (history, "version_changed"),
        (node.get_parent().map(Gd::upcast), "property_list_changed"),
    ];
    for (source, signal) in sources {
        if let Some(mut source) = source.filter(|it| !it.is_connected(signal, &update)) {
            source.connect(signal, &update);
        }
    }
}
