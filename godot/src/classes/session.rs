use std::rc::Rc;

use bunchwire::Url;
use bunchwire::replay::Replay;
use godot::classes::Engine;
use godot::classes::notify::NodeNotification;
use godot::global::Error as Status;
use godot::prelude::*;

use super::editor::follow_edits;
use super::launch::{Launch, Listening, system_path};
use super::runner::{Runner, check_is_empty};
use super::threads::require_main_thread;
use super::{
    BunchwireCheckpoint, BunchwirePlayback, BunchwireRecorder, BunchwireRewinder, BunchwireRoster,
};
use crate::clock::seconds;
use crate::end::End;
use crate::error::{Result, error, or_report, status};
use crate::stage::PeerId;

type Scenes = Array<Option<Gd<PackedScene>>>;

/// A multiplayer match: its server, a client of it, or a replay.
///
/// List the game's scenes and maps, and call `serve`, `host` or `join`. The map and every actor then live under this
/// node. It receives before the nodes' `_physics_process`, and sends after it.
///
/// Call its methods, and those of its parts and actors, on the main thread. One that fails reports why in the
/// debugger, and returns `FAILED`.
#[derive(GodotClass)]
#[class(tool, base = Node)]
pub struct BunchwireSession {
    /// The scenes that the server may add. Each has a `BunchwireActor` under its root.
    #[export]
    scenes: Scenes,
    /// The scenes that the match is played in. A server starts in the first.
    #[export]
    maps: Scenes,
    /// A player who is away keeps a seat, for five minutes by default. 0 is no limit.
    #[export(range = (0.0, 100.0, or_greater))]
    max_players: u32,
    /// Whether a client that loses its server keeps trying to get back to its pawn.
    #[export]
    auto_reconnect: bool,

    /// A file such as `user://match.checkpoint`. The server keeps the match in it, and goes on from it after a crash.
    #[export_group(name = "Server")]
    #[export]
    checkpoint_file: GString,
    /// How many seconds of the past it keeps for the recorder's `send_killcam`.
    #[export(range = (0.0, 30.0, 0.5))]
    killcam_length: f64,
    /// The IP address to listen at. If empty, it is all of the machine's.
    #[export]
    listen_address: GString,

    /// Further settings, such as `ReconnectWindow=60`, or `PktLag=100` and `PktLoss=5` to try a bad link.
    #[export_group(name = "Advanced")]
    #[export]
    settings: PackedStringArray,
    /// For a server that is not made with Godot: its schema. Scenes, properties and methods are matched by name.
    #[export(file = "*.json")]
    schema_file: GString,
    /// That server's steps a second. 0 is the physics frames', which `move_and_slide` needs.
    #[export(range = (0.0, 120.0, or_greater))]
    step_rate: u32,
    /// Where the server's key, the players' keys and the keys of known servers are kept.
    #[export]
    key_folder: GString,

    /// On the server, a function of a newcomer's name and a dictionary of its address's options. It returns `true`
    /// to admit the player, or a text that says why not.
    #[var]
    login_check: Callable,

    /// The players and their pawns.
    #[var(no_set)]
    roster: Gd<BunchwireRoster>,
    /// What a server keeps across a crash or a restart.
    #[var(no_set)]
    checkpoint: Gd<BunchwireCheckpoint>,
    /// Makes a server's replays and killcams.
    #[var(no_set)]
    recorder: Gd<BunchwireRecorder>,
    /// The replay or killcam that is playing.
    #[var(no_set)]
    playback: Gd<BunchwirePlayback>,
    /// Lag compensation.
    #[var(no_set)]
    rewinder: Gd<BunchwireRewinder>,

    runner: Rc<Runner>,
    on_frame: Option<Callable>,
    base: Base<Node>,
}

#[godot_api]
impl INode for BunchwireSession {
    fn init(base: Base<Node>) -> Self {
        let runner = Rc::<Runner>::default();
        Self {
            scenes: Scenes::new(),
            maps: Scenes::new(),
            max_players: 16,
            auto_reconnect: true,
            checkpoint_file: GString::new(),
            killcam_length: 0.0,
            listen_address: GString::new(),
            settings: PackedStringArray::new(),
            schema_file: GString::new(),
            step_rate: 0,
            key_folder: "user://bunchwire".into(),
            login_check: Callable::invalid(),
            roster: BunchwireRoster::new(runner.clone()),
            checkpoint: BunchwireCheckpoint::new(runner.clone()),
            recorder: BunchwireRecorder::new(runner.clone()),
            playback: BunchwirePlayback::new(runner.clone()),
            rewinder: BunchwireRewinder::new(runner.clone()),
            runner,
            on_frame: None,
            base,
        }
    }

    /// A script's `_enter_tree` would replace ours, while a notification reaches both.
    fn on_notification(&mut self, what: NodeNotification) {
        match what {
            NodeNotification::ENTER_TREE if Engine::singleton().is_editor_hint() => {
                follow_edits(&self.base())
            }
            NodeNotification::ENTER_TREE => {
                let runner = self.runner.clone();
                // The game may free the session, and with it this closure, in any frame.
                let run = move |_: &[&Variant]| runner.clone().on_physics_frame();
                let on_frame = Callable::from_linked_fn("frame", &self.to_gd(), run);
                self.base().get_tree().connect("physics_frame", &on_frame);
                self.on_frame = Some(on_frame);
            }
            NodeNotification::EXIT_TREE => {
                let (on_frame, runner) = (self.on_frame.take(), self.runner.clone());
                // Holding the base lets the game's signals use this node meanwhile.
                let base = self.base_mut();
                on_frame.iter().for_each(|it| base.get_tree().disconnect("physics_frame", it));
                or_report(runner.finish());
            }
            _ => {}
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let problems =
            [self.launch().and_then(|it| it.check_settings()), check_is_empty(&self.base())];
        let lacks_scenes = self.scenes.is_empty() && self.maps.is_empty();
        let advice = lacks_scenes.then(|| error!("list the scenes that have a BunchwireActor"));
        problems
            .into_iter()
            .filter_map(Result::err)
            .chain(advice)
            .map(|it| it.text().into())
            .collect()
    }
}

#[godot_api]
impl BunchwireSession {
    /// This machine's player is in the match. If `resumed`, it has its old pawn back.
    #[signal]
    fn joined(resumed: bool);

    /// The client has lost its server, and is trying again. The actors are gone until it has `joined`.
    #[signal]
    fn reconnecting(attempt: u32);

    /// The session has ended, other than by `leave`. The reason is "timeout", "unreachable", "refused", "kicked",
    /// "replaced", "shutdown", "handover", "overflow" or "protocol". The detail is for the player to read.
    #[signal]
    fn closed(reason: GString, detail: GString);

    /// A map is in the tree: at the start, after `travel`, and after a reconnect.
    #[signal]
    fn map_loaded(map: Gd<Node>);

    /// A player has come, or has come back. A client also gets it for each player who was there before.
    #[signal]
    fn player_joined(player: PeerId, resumed: bool);

    /// A player has lost its connection, and its pawn waits for it. Only the server is told the reason.
    #[signal]
    fn player_left(player: PeerId, reason: GString);

    /// A player is gone for good, and all that it owned is about to be freed.
    #[signal]
    fn player_removed(player: PeerId);

    /// On the server: a player has no pawn, after joining, a travel or its pawn's end. Instantiate one, and give it
    /// to the roster's `possess`.
    #[signal]
    fn pawn_needed(player: PeerId);

    /// The server has sent a killcam. Give it to `play_clip` of a second session, in a viewport with its own world.
    #[signal]
    fn killcam_received(clip: PackedByteArray);

    /// Starts a dedicated server. Port 0 takes any free one.
    #[func(gd_self)]
    fn serve(this: Gd<Self>, #[opt(default = 7777)] port: u16) -> Status {
        let listening = this.bind().listening(port);
        start(&this, |launch| launch.server(listening?, None))
    }

    /// Starts a server with a player at this machine.
    #[func(gd_self)]
    fn host(this: Gd<Self>, player_name: GString, #[opt(default = 7777)] port: u16) -> Status {
        let listening = this.bind().listening(port);
        start(&this, |launch| launch.server(listening?, Some(&player_name.to_string())))
    }

    /// Joins the server at an address such as `127.0.0.1` or `example.org:7000?Team=Red`. Each name has a key on
    /// this machine, by which the server knows the player when it comes back.
    #[func(gd_self)]
    fn join(this: Gd<Self>, address: GString, player_name: GString) -> Status {
        start(&this, |launch| {
            let url: Url = address.to_string().trim().parse()?;
            launch.client(&url.with_option("PlayerName", &player_name.to_string())?)
        })
    }

    /// Ends the session, and frees its map and actors. On a server that ends the match, and removes its checkpoint.
    #[func(gd_self)]
    fn leave(this: Gd<Self>) -> Status {
        status(|| runner(&this)?.stop())
    }

    /// Whether it has been started, and has not ended.
    #[func]
    fn is_running(&self) -> bool {
        self.runner.running().is_some()
    }

    /// Whether it is running as a server.
    #[func]
    fn is_server(&self) -> bool {
        matches!(self.runner.running(), Some(End::Server(_)))
    }

    /// The port that the server listens at.
    #[func]
    fn get_port(&self) -> u16 {
        self.runner.ask_server(|it| Ok(it.world().host().local_addr().port()))
    }

    /// The root of the current map, or null.
    #[func]
    fn get_map(&self) -> Option<Gd<Node>> {
        self.runner.running()?.stage().map()
    }

    /// On the server, changes to one of the `maps`. The players stay, and all actors go, except for their pawns
    /// with `keep_pawns`. Earlier reliable RPCs still arrive.
    #[func(gd_self)]
    fn travel(
        this: Gd<Self>,
        map: Gd<PackedScene>,
        #[opt(default = false)] keep_pawns: bool,
    ) -> Status {
        let end = this.bind().end();
        status(|| {
            let (end, path) = (end?, map.get_path());
            let found = end.stage().catalog().maps().iter().find(|it| it.scene.get_path() == path);
            let name = &found.ok_or_else(|| error!("add {path} to the session's maps"))?.name;
            end.clone().server()?.travel(name, keep_pawns)
        })
    }

    /// Plays a recording, as a client would show the match. Steer it with `playback`.
    #[func(gd_self)]
    fn play_replay(this: Gd<Self>, path: GString) -> Status {
        start(&this, |launch| launch.replay(Replay::open(system_path(&path))?))
    }

    /// The same for a killcam.
    #[func(gd_self)]
    fn play_clip(this: Gd<Self>, clip: PackedByteArray) -> Status {
        start(&this, |launch| launch.replay(Replay::from_bytes(clip.to_vec())?))
    }

    /// `bytes_sent`, `bytes_received`, `round_trip_ms`, `loss_percent`, `waiting_updates`, `actors` and `corrections`,
    /// which the debugger's monitors show too. A server gives the sums, and its worst round trip and loss.
    #[func]
    fn get_traffic(&self) -> VarDictionary {
        self.runner.running().map(|it| it.totals()).unwrap_or_default().to_dictionary()
    }

    /// The schema file of the scenes and maps, with which the `bunchwire` command joins or inspects this game.
    #[func]
    fn get_schema(&self) -> GString {
        let catalog = self.launch().and_then(|it| it.catalog());
        or_report(catalog).map(|it| GString::from(&it.schema().to_json())).unwrap_or_default()
    }
}

impl BunchwireSession {
    /// The nearest one that a node is under.
    pub fn above(node: &Gd<Node>) -> Option<Gd<Self>> {
        std::iter::successors(node.get_parent(), |it| it.get_parent())
            .find_map(|it| it.try_cast().ok())
    }

    pub fn end_above(node: &Gd<Node>) -> Result<End> {
        Self::above(node).ok_or_else(|| error!("it is not under a BunchwireSession"))?.bind().end()
    }

    pub fn end(&self) -> Result<End> {
        self.runner.end()
    }

    pub fn login_check(&self) -> Callable {
        self.login_check.clone()
    }

    fn launch(&self) -> Result<Launch> {
        let present = |list: &Scenes, name| {
            let all = list.iter_shared().enumerate();
            all.map(|(at, it)| {
                it.ok_or_else(|| error!("entry {at} of {name} is empty, or its file is missing"))
            })
            .collect::<Result<_>>()
        };
        let own = [
            format!("MaxPlayers={}", self.max_players),
            format!("bAutoReconnect={}", self.auto_reconnect),
        ];
        Ok(Launch {
            session: self.base().clone(),
            scenes: present(&self.scenes, "scenes")?,
            maps: present(&self.maps, "maps")?,
            schema_file: self.schema_file.clone(),
            settings: own
                .into_iter()
                .chain(self.settings.as_slice().iter().map(String::from))
                .collect(),
            key_folder: self.key_folder.clone(),
            step_rate: self.step_rate,
        })
    }

    fn listening(&self, port: u16) -> Result<Listening> {
        Ok(Listening {
            address: self.listen_address.to_string(),
            port,
            checkpoint_file: self.checkpoint_file.clone(),
            killcam_length: seconds(self.killcam_length)?,
        })
    }
}

fn runner(session: &Gd<BunchwireSession>) -> Result<Rc<Runner>> {
    require_main_thread()?;
    Ok(session.bind().runner.clone())
}

fn start(session: &Gd<BunchwireSession>, make: impl FnOnce(Launch) -> Result<End>) -> Status {
    let launch = session.bind().launch();
    status(|| runner(session)?.start(&session.clone().upcast(), || make(launch?)))
}
