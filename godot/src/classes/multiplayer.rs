use godot::classes::{IMultiplayerApiExtension, MultiplayerApi, MultiplayerPeer};
use godot::global::Error as Status;
use godot::prelude::*;

use super::BunchwireSession;
use super::threads::require_main_thread;
use crate::end::End;
use crate::error::{error, or_report, status};
use crate::stage::{PeerId, SERVER};

/// What `multiplayer` is while a `BunchwireSession` runs, so that `rpc`, `is_server` and
/// `get_remote_sender_id` work as usual. It has no peer and emits no signal: use the session's.
#[derive(GodotClass)]
#[class(tool, init, base = MultiplayerApiExtension)]
pub struct BunchwireMultiplayer {
    end: Option<End>,
}

#[godot_api]
impl IMultiplayerApiExtension for BunchwireMultiplayer {
    #[func(gd_self)]
    fn rpc(
        _: Gd<Self>,
        peer: PeerId,
        object: Option<Gd<Object>>,
        method: StringName,
        arguments: VarArray,
    ) -> Status {
        status(|| {
            let root = object.and_then(|it| it.try_cast::<Node>().ok());
            let root = root.ok_or_else(|| error!("{method} is not the method of a node"))?;
            let place = format!("{}.{method}", root.get_name());
            let call = |end: End| end.call(&root, &method.to_string(), &arguments, peer);
            BunchwireSession::end_above(&root).and_then(call).map_err(|error| error.within(place))
        })
    }

    fn get_unique_id(&self) -> PeerId {
        self.end().map_or(0, End::unique_id)
    }

    fn get_remote_sender_id(&self) -> PeerId {
        self.end().map_or(0, |it| it.stage().sender())
    }

    fn get_peer_ids(&self) -> PackedInt32Array {
        let Some(end) = self.end() else { return PackedInt32Array::new() };
        let (roster, own) = (end.stage().roster(), end.unique_id());
        let all = [SERVER].into_iter().chain(roster.ids(|it| it.is_connected));
        all.filter(|&it| it != own && Some(it) != roster.local().get()).collect()
    }

    #[func(gd_self)]
    fn poll(_: Gd<Self>) -> Status {
        Status::OK
    }

    fn get_multiplayer_peer(&mut self) -> Option<Gd<MultiplayerPeer>> {
        None
    }

    fn set_multiplayer_peer(&mut self, _: Option<Gd<MultiplayerPeer>>) {
        error!("a running session takes no multiplayer_peer: call its leave() first").report();
    }

    fn object_configuration_add(&mut self, _: Option<Gd<Object>>, _: Variant) -> Status {
        Status::OK
    }

    fn object_configuration_remove(&mut self, _: Option<Gd<Object>>, _: Variant) -> Status {
        Status::OK
    }
}

impl BunchwireMultiplayer {
    fn end(&self) -> Option<&End> {
        or_report(require_main_thread()).and(self.end.as_ref())
    }
}

/// A session's API is in the tree for as long as this lives.
pub struct Installed {
    api: Gd<BunchwireMultiplayer>,
    tree: Gd<SceneTree>,
    path: NodePath,
    /// The tree's own, if this has taken its place.
    replaced: Option<Gd<MultiplayerApi>>,
}

impl Installed {
    /// Each session answers for the nodes under it. The first answers for all others too, where Godot's own API
    /// would call every client a server.
    pub fn new(session: &Gd<Node>, end: End) -> Self {
        let api = Gd::from_object(BunchwireMultiplayer { end: Some(end) });
        let (mut tree, path) = (session.get_tree(), session.get_path());
        let replaced = tree.get_multiplayer().filter(|it| !it.is_class("BunchwireMultiplayer"));
        if replaced.is_some() {
            tree.set_multiplayer(&api);
        }
        tree.set_multiplayer_ex(&api).root_path(&path).done();
        Self { api, tree, path, replaced }
    }
}

impl Drop for Installed {
    fn drop(&mut self) {
        self.api.bind_mut().end = None;
        self.tree.set_multiplayer_ex(Gd::<MultiplayerApi>::null_arg()).root_path(&self.path).done();
        self.replaced.iter().for_each(|it| self.tree.set_multiplayer(it));
    }
}
