use std::rc::{Rc, Weak};

use bunchwire::Relevancy;
use bunchwire::schema::Class;
use godot::classes::Engine;
use godot::classes::notify::NodeNotification;
use godot::global::Error as Status;
use godot::prelude::*;

use super::editor::follow_edits;
use super::threads::Link;
use super::{BunchwireAction, BunchwireProperty, BunchwireSession};
use crate::catalog::{Catalog, script_variables};
use crate::end::End;
use crate::error::{Result, error, status};
use crate::server::GameServer;
use crate::stage::{ActorNode, Control, PeerId, Tuning};

#[derive(GodotConvert, Var, Export, Clone, Copy, Default, PartialEq)]
#[godot(via = i64)]
pub enum Movement {
    #[default]
    Server,
    Predicted,
    Owner,
}

#[derive(GodotConvert, Var, Export, Clone, Copy, Debug, Default)]
#[godot(via = i64)]
pub enum SeenBy {
    #[default]
    Everybody,
    PlayersNearby,
    OwnerOnly,
}

type List = Array<Option<Gd<BunchwireProperty>>>;

/// Makes its parent, the root of a scene, an actor that the server replicates.
///
/// When the server adds that scene anywhere under a `BunchwireSession`, it appears under the same parent on each
/// client that sees it, and goes when the server frees it. The root's `@rpc` methods are its RPCs: `any_peer` ones
/// go from its owner to the server, and the others from the server to its clients.
///
/// With the movement Predicted, the root's script has `_gather_input()`, which sets the inputs from the controls, and
/// `_step(delta)`, which moves by them. A step runs on the server and on the player's machine, often more than once,
/// so it may change only listed properties. It returns anything else, such as a shot, as an action. A character body
/// that stands on a moving actor is carried by it, also through a jump, and is seen by those who see that actor.
///
/// Under an actor that has moved, a character body's `platform_floor_layers` are cleared until it leaves that.
///
/// With the movement Owner, the script moves the root while `is_moved_here()`, by the controls if `is_mine()`. On the
/// server, `_check_write(values)` may change that dictionary, and returns `true` to accept it.
#[derive(GodotClass)]
#[class(tool, init, base = Node)]
pub struct BunchwireActor {
    /// What is replicated. Floats are interpolated on clients. This, `movement` and `inputs` are read from the
    /// scene's file, and are the same for all its instances.
    #[export]
    properties: List,
    /// Who moves it. Predicted and Owner replicate `position` and `rotation` unasked, which for a `CharacterBody3D`
    /// is `rotation:y`. Predicted also rolls back a character body's `velocity`.
    #[export]
    movement: Movement,
    /// For the movement Predicted: the variables that `_gather_input` sets and `_step` reads. One that is among the
    /// properties too, such as `rotation:y`, stays as it is while the player is away. The others are zero then.
    #[export]
    inputs: List,
    /// For the movement Owner: the server refuses a faster move, in units a second. 0 allows any.
    #[export(range = (0.0, 100.0, 0.1, or_greater))]
    max_speed: f32,

    /// Which players have it. Its owner always does. Players Nearby needs `position` among the properties. A
    /// map's actor waits outside the tree on a client that does not see it.
    #[export_group(name = "Relevancy")]
    #[export]
    #[var(set = set_seen_by)]
    seen_by: SeenBy,
    /// How near a player's pawn must be, for Players Nearby. In 2D that is in pixels.
    #[export(range = (1.0, 5000.0, 1.0, or_greater))]
    #[init(val = 150.0)]
    #[var(set = set_cull_distance)]
    cull_distance: f32,
    /// It has no channel while it does not change. That suits the many things that seldom do.
    #[export]
    #[var(set = set_dormant)]
    dormant: bool,
    /// Its share of a connection that is full, relative to the usual 1.
    #[export(range = (0.1, 10.0, 0.1, or_greater))]
    #[init(val = 1.0)]
    #[var(set = set_priority)]
    priority: f32,
    /// The most updates a second. 0 is one in each physics frame.
    #[export(range = (0.0, 60.0, 1.0, or_greater))]
    #[var(set = set_update_frequency)]
    update_frequency: f32,

    /// Its class in the schema. If empty, `player_ship.tscn` is `PlayerShip`.
    #[export_group(name = "Advanced")]
    #[export]
    network_name: GString,

    node: Link<ActorNode>,
    /// The server that it is under.
    server: Link<GameServer>,
    base: Base<Node>,
}

#[godot_api]
impl INode for BunchwireActor {
    /// A script's `_enter_tree` would replace ours, while a notification reaches both.
    fn on_notification(&mut self, what: NodeNotification) {
        match what {
            NodeNotification::ENTER_TREE if Engine::singleton().is_editor_hint() => {
                follow_edits(&self.base())
            }
            NodeNotification::ENTER_TREE => {
                self.server = match BunchwireSession::end_above(&self.base()) {
                    Ok(End::Server(server)) => Link::new(Rc::downgrade(&server)),
                    _ => Link::default(),
                };
                self.tell_server();
            }
            NodeNotification::EXIT_TREE => {
                self.tell_server();
                if let Some((server, node)) = self.server.upgrade().zip(self.node.upgrade()) {
                    // Holding the base lets the game's getters use this node meanwhile.
                    let _base = self.base_mut();
                    server.read_last(&node);
                }
            }
            _ => {}
        }
    }

    #[func(gd_self)]
    fn get_configuration_warnings(this: Gd<Self>) -> PackedStringArray {
        this.bind().suggest_paths();
        Catalog::problems_of(&this).iter().map(|it| GString::from(it.text())).collect()
    }
}

#[godot_api]
impl BunchwireActor {
    /// A listed property has taken a new value, on the server or a client. It does not come for a spawn, for what a
    /// step only tries out, or for a position, rotation or scale that is interpolated.
    #[signal]
    fn changed(property: GString, value: Variant);

    /// It has become the pawn of this machine's player. Make its camera current here.
    #[signal]
    fn possessed();

    /// It is that no more.
    #[signal]
    fn unpossessed();

    /// Its `_step` has returned an action: on its player's machine, and then on the server.
    #[signal]
    fn acted(action: Gd<BunchwireAction>);

    /// The action with this number did not happen on the server. Undo what was shown of it.
    #[signal]
    fn overruled(number: u16);

    /// Reliable calls that this client made on it have not run, since it was destroyed or changed its owner.
    #[signal]
    fn calls_lost(count: u32);

    /// The session is about to free it. The reason is "destroyed", "relevancy", "level" or "closed". If destroyed,
    /// it has the last values that the server gave it. A server is not told of a node that its own game frees.
    #[signal]
    fn despawned(reason: GString);

    /// Whether this machine's player owns it.
    #[func]
    fn is_mine(&self) -> bool {
        self.control().is_mine
    }

    /// Whether this machine moves it: as the client that writes it, or as the server while no client does.
    #[func]
    fn is_moved_here(&self) -> bool {
        match self.node.upgrade() {
            Some(node) => node.control().is_moved_here,
            None => self.server.upgrade().is_some(),
        }
    }

    /// Within `_step`, whether the step has run before or will be thrown away. Make no sound then.
    #[func]
    fn is_replaying(&self) -> bool {
        self.node.upgrade().is_some_and(|it| it.is_replaying().get())
    }

    /// The player who owns it, or 0. A client knows of no owner but itself.
    #[func]
    fn get_player(&self) -> PeerId {
        self.control().owner.unwrap_or(0)
    }

    /// On the server, gives it to a player, or with 0 to nobody. An owner calls its RPCs and gets its Owner Only
    /// properties, and with the movement Owner moves it. For a pawn, use the roster's `possess`.
    #[func(gd_self)]
    fn set_player(this: Gd<Self>, player: PeerId) -> Status {
        Self::on_server(&this, |server, node| {
            let player = (player != 0).then(|| server.player(player)).transpose()?;
            server.world().host_mut().set_writer(node.id(), player)?;
            server.world().update_control(node);
            Ok(())
        })
    }

    /// Says that its move in this frame is a jump, which is not to be interpolated. Call it where it is moved.
    #[func]
    fn teleport(&self) {
        if let Some(node) = self.node.upgrade() {
            node.properties().count_teleport();
            let root = node.root().filter(|_| !node.is_replaying().get());
            root.into_iter()
                .for_each(|mut it| _ = it.call_deferred("reset_physics_interpolation", &[]));
        }
    }

    /// On the server, keeps it from a player, or stops doing so.
    #[func(gd_self)]
    fn set_hidden_from(this: Gd<Self>, player: PeerId, hidden: bool) -> Status {
        Self::on_server(&this, |server, node| {
            let player = server.player(player)?;
            Ok(server.world().host_mut().set_hidden_from(node.id(), player, hidden)?)
        })
    }

    /// On the server, has it seen only by its owner and the players in a group: see the roster's `set_groups`.
    #[func(gd_self)]
    fn set_group(this: Gd<Self>, group: u32) -> Status {
        Self::on_server(&this, |server, node| server.set_group(node, group))
    }

    /// On the server, starts or stops sending a When Revealed property to a player.
    #[func(gd_self)]
    fn reveal(this: Gd<Self>, property: GString, player: PeerId, revealed: bool) -> Status {
        Self::on_server(&this, |server, node| {
            let (index, player) =
                (node.class().property(&property.to_string())?.index, server.player(player)?);
            Ok(server.world().host_mut().reveal_property(node.id(), index, player, revealed)?)
        })
    }

    /// Sets `seen_by`, which a server may do at any time.
    #[func]
    fn set_seen_by(&mut self, seen_by: SeenBy) {
        self.seen_by = seen_by;
        self.tell_server();
    }

    /// Sets `cull_distance`, which a server may do at any time.
    #[func]
    fn set_cull_distance(&mut self, cull_distance: f32) {
        self.cull_distance = cull_distance;
        self.tell_server();
    }

    /// Sets `priority`, which a server may do at any time.
    #[func]
    fn set_priority(&mut self, priority: f32) {
        self.priority = priority;
        self.tell_server();
    }

    /// Sets `update_frequency`, which a server may do at any time.
    #[func]
    fn set_update_frequency(&mut self, update_frequency: f32) {
        self.update_frequency = update_frequency;
        self.tell_server();
    }

    /// Sets `dormant`, which a server may do at any time.
    #[func]
    fn set_dormant(&mut self, dormant: bool) {
        self.dormant = dormant;
        self.tell_server();
    }
}

impl BunchwireActor {
    /// The one among a root's children.
    pub fn of(root: &Gd<Node>) -> Option<Gd<Self>> {
        root.get_children().iter_shared().find_map(|it| it.try_cast().ok())
    }

    pub fn all_under(node: &Gd<Node>) -> Vec<Gd<Self>> {
        let found = node.find_children_ex("*").type_("BunchwireActor").owned(false).done();
        found.iter_shared().map(Gd::cast).collect()
    }

    pub fn link(&mut self, node: Weak<ActorNode>) {
        self.node = Link::new(node);
    }

    /// Its class without the properties and RPCs. It is called `name`, unless the game has chosen another.
    pub fn empty_class(&self, name: &str) -> Class {
        let chosen = self.network_name.to_string();
        let mut class = Class::new(if chosen.is_empty() { name } else { &chosen });
        Tuning {
            relevancy: class.relevancy,
            priority: class.priority,
            frequency: class.update_frequency,
            ..
        } = self.tuning();
        class
    }

    pub fn tuning(&self) -> Tuning {
        Tuning {
            relevancy: match self.seen_by {
                SeenBy::Everybody => Relevancy::Always,
                SeenBy::PlayersNearby => Relevancy::Within(self.cull_distance),
                SeenBy::OwnerOnly => Relevancy::OwnerOnly,
            },
            priority: self.priority,
            frequency: Some(self.update_frequency).filter(|&it| it != 0.0),
            is_dormant: self.dormant,
        }
    }

    pub fn listed_properties(&self) -> Vec<Option<Gd<BunchwireProperty>>> {
        self.properties.iter_shared().collect()
    }

    pub fn listed_inputs(&self) -> Vec<Option<Gd<BunchwireProperty>>> {
        self.inputs.iter_shared().collect()
    }

    pub fn movement(&self) -> Movement {
        self.movement
    }

    pub fn speed_limit(&self) -> Option<f32> {
        Some(self.max_speed).filter(|&it| it > 0.0)
    }

    fn control(&self) -> Control {
        self.node.upgrade().map(|it| it.control()).unwrap_or_default()
    }

    fn tell_server(&self) {
        if let Some(server) = self.server.upgrade() {
            self.base().get_parent().into_iter().for_each(|it| server.notice(it.instance_id()));
        }
    }

    fn on_server(this: &Gd<Self>, run: impl FnOnce(&GameServer, &ActorNode) -> Result) -> Status {
        status(|| {
            let root = this.get_parent().ok_or_else(|| error!("a BunchwireActor has no parent"))?;
            let outcome = BunchwireSession::end_above(&root).and_then(|end| {
                let node = end.node_of(&root)?;
                run(&*end.server()?, &node)
            });
            outcome.map_err(|error| error.within(root.get_name()))
        })
    }

    fn suggest_paths(&self) {
        let Some(root) = self.base().get_parent() else { return };
        let spatial: &[_] = match () {
            () if root.is_class("Node3D") => &["position", "rotation", "rotation:y", "scale"],
            () if root.is_class("Node2D") => &["position", "rotation", "scale"],
            () => &[],
        };
        let own = script_variables(&root).into_iter().map(|it| it.name);
        let paths = GString::from(
            &Vec::from_iter(own.chain(spatial.iter().map(|&it| it.into()))).join(","),
        );
        let listed = self.properties.iter_shared().chain(self.inputs.iter_shared()).flatten();
        listed.for_each(|mut it| it.bind_mut().suggest(&paths));
    }
}
