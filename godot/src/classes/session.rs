use std::rc::Rc;
use std::time::Duration;

use bunchwire::play::Sight;
use bunchwire::replay::{Cue, Killcam, Replay};
use bunchwire::{Url, Viewpoint, Watch};
use godot::classes::Engine;
use godot::classes::notify::NodeNotification;
use godot::global::Error as Status;
use godot::prelude::*;

use super::editor::follow_edits;
use super::launch::{Launch, Listening, system_path};
use super::runner::{Runner, check_is_empty};
use crate::client::GameClient;
use crate::end::End;
use crate::error::{Result, error, or_report, status};
use crate::server::GameServer;
use crate::stage::PeerId;
use crate::variant::numbers;

type Scenes = Array<Option<Gd<PackedScene>>>;

/// A multiplayer match: its server, a client of it, or a replay.
///
/// List the game's scenes and maps, and call `serve`, `host` or `join`. The map and every actor then live under this
/// node. It receives before the nodes' `_physics_process`, and sends after it.
///
/// A player is an int, which is the same on every machine and after a reconnect. A method that fails reports why in
/// the debugger, and returns `FAILED`.
#[derive(GodotClass)]
#[class(tool, init, base = Node)]
pub struct BunchwireSession {
    /// The scenes that the server may add. Each has a `BunchwireActor` under its root.
    #[export]
    scenes: Scenes,
    /// The scenes that the match is played in. A server starts in the first.
    #[export]
    maps: Scenes,
    /// A player who is away keeps a seat, for five minutes by default. 0 is no limit.
    #[export(range = (0.0, 100.0, or_greater))]
    #[init(val = 16)]
    max_players: u32,
    /// Whether a client that loses its server keeps trying to get back to its pawn.
    #[export]
    #[init(val = true)]
    auto_reconnect: bool,

    /// A file such as `user://match.checkpoint`. The server keeps the match in it, and goes on from it after a crash.
    #[export_group(name = "Server")]
    #[export]
    checkpoint_file: GString,
    /// How many seconds of the past it keeps for `send_killcam`.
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
    #[init(val = "user://bunchwire".into())]
    key_folder: GString,

    /// On the server, a function of a newcomer's name and a dictionary of its address's options. It returns `true`
    /// to admit the player, or a text that says why not.
    #[var]
    #[init(val = Callable::invalid())]
    login_check: Callable,

    runner: Rc<Runner>,
    on_frame: Option<Callable>,
    base: Base<Node>,
}

#[godot_api]
impl INode for BunchwireSession {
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
        let problems = [self.launch().map(drop), check_is_empty(&self.base())];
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

    /// On the server: a player has no pawn, after joining, a travel or its pawn's end. Instantiate one, and `possess`
    /// it.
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
        status(|| runner(&this).stop())
    }

    /// Whether it has been started, and has not ended.
    #[func]
    fn is_running(&self) -> bool {
        self.end().is_ok()
    }

    /// Whether it is running as a server.
    #[func]
    fn is_server(&self) -> bool {
        matches!(self.end(), Ok(End::Server(_)))
    }

    /// Whether the server's current map came from a checkpoint, and so has its actors already.
    #[func]
    fn is_restored(&self) -> bool {
        self.is_server() && self.ask_server(|it| Ok(it.is_restored()))
    }

    /// The port that the server listens at.
    #[func]
    fn get_port(&self) -> u16 {
        self.ask_server(|it| Ok(it.world().host().local_addr().port()))
    }

    /// The root of the current map, or null.
    #[func]
    fn get_map(&self) -> Option<Gd<Node>> {
        self.end().ok()?.stage().map()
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

    /// Every player, including those who are away.
    #[func]
    fn get_players(&self) -> PackedInt32Array {
        self.end().map(|it| it.stage().roster().ids(|_| true).into()).unwrap_or_default()
    }

    /// The player at this machine, or 0.
    #[func]
    fn get_local_player(&self) -> PeerId {
        self.end().ok().and_then(|it| it.stage().roster().local().get()).unwrap_or(0)
    }

    /// The name that a player has joined with.
    #[func]
    fn get_player_name(&self, player: PeerId) -> GString {
        let player = self.end().and_then(|it| it.stage().roster().get(player));
        or_report(player).map(|it| GString::from(&it.name)).unwrap_or_default()
    }

    /// Whether there is such a player, and it is not away.
    #[func]
    fn is_player_connected(&self, player: PeerId) -> bool {
        self.end().and_then(|it| it.stage().roster().get(player)).is_ok_and(|it| it.is_connected)
    }

    /// A player's pawn, or null. Without a player it is this machine's, and a client knows no other.
    #[func]
    fn get_pawn(&self, #[opt(default = 0)] player: PeerId) -> Option<Gd<Node>> {
        let end = self.end().ok()?;
        or_report(end.pawn(if player == 0 { self.get_local_player() } else { player }))?
    }

    /// On the server, makes an actor a player's pawn. The player owns it, sees from it, and gets it back after a
    /// reconnect. With null the player has none. A new instance is added under the session, and knows its
    /// owner by its `_ready`.
    #[func(gd_self)]
    fn possess(this: Gd<Self>, player: PeerId, pawn: Option<Gd<Node>>) -> Status {
        let end = this.bind().end();
        status(|| {
            let end = end?;
            match pawn {
                Some(root) if root.get_parent().is_none() => end.server()?.add_pawn(player, &root),
                pawn => {
                    let pawn = pawn.map(|it| end.node_of(&it)).transpose()?;
                    end.server()?.possess(player, pawn.as_deref())
                }
            }
        })
    }

    /// On the server, puts a player out, and frees all that it owns.
    #[func]
    fn kick(&self, player: PeerId, #[opt(default = "")] detail: GString) -> Status {
        self.on_server(|it| {
            Ok(it.world().host_mut().kick(it.player(player)?, &detail.to_string())?)
        })
    }

    /// On the server, says which groups' actors a player sees, as for teams or rooms.
    #[func]
    fn set_groups(&self, player: PeerId, groups: PackedInt32Array) -> Status {
        let groups = groups.as_slice().iter().map(|it| it.cast_unsigned());
        self.on_server(|it| Ok(it.world().host_mut().set_groups(it.player(player)?, groups)?))
    }

    /// On the server, says where distances are taken from for a player: an actor, a vector, or with null its pawn.
    #[func]
    fn set_viewpoint(&self, player: PeerId, viewpoint: Variant) -> Status {
        self.on_server(|it| {
            let viewpoint = match viewpoint.try_to::<Option<Gd<Node>>>() {
                Ok(None) => Viewpoint::Pawn,
                Ok(Some(root)) => Viewpoint::Actor(self.end()?.node_of(&root)?.id()),
                Err(_) => Viewpoint::At(place(&viewpoint)?),
            };
            Ok(it.world().host_mut().set_viewpoint(it.player(player)?, viewpoint)?)
        })
    }

    /// On a client, says where the player aims, as two vectors. A shot is rewound most exactly along this ray.
    #[func]
    fn set_aim(&self, origin: Variant, direction: Variant) -> Status {
        status(|| {
            let (origin, direction) = (place(&origin)?, place(&direction)?);
            match self.end()? {
                End::Server(_) => Ok(()),
                end => end.client().map(|it| it.picture().set_aim(origin, direction)),
            }
        })
    }

    /// The moment at which this machine draws the others. An owner that moves itself sends it along with a shot.
    #[func]
    fn get_view(&self) -> f64 {
        or_report(self.end().and_then(|it| it.view())).unwrap_or_default()
    }

    /// On the server, puts the actors where they were drawn at a client's `view`, except for the `shooter`. Then
    /// calls `query`, puts them back, and returns its answer. It goes back by 0.8 s at most.
    #[func(gd_self)]
    fn rewind(this: Gd<Self>, view: f64, shooter: Option<Gd<Node>>, query: Callable) -> Variant {
        let end = this.bind().end();
        let answer = end.and_then(|end| {
            let shooter = shooter.map(|it| end.node_of(&it)).transpose()?.map(|it| it.id());
            Ok(end.server()?.rewind(&Sight::at(view), shooter, &query))
        });
        or_report(answer).unwrap_or_default()
    }

    /// On the server, keeps a value in the checkpoint, beside the actors.
    #[func]
    fn save(&self, name: GString, value: Variant) -> Status {
        self.on_server(|it| {
            it.saved().set(name.to_string(), &value).map_err(|error| error.within(&name))
        })
    }

    /// The value that was saved under a name, before the restore or since, or else null.
    #[func]
    fn get_saved(&self, name: GString) -> Variant {
        self.ask_server(|it| {
            Ok(it.saved().get(&it.world().host(), &name.to_string())?.unwrap_or_default())
        })
    }

    /// On the server, moves the match to the next one that opens the checkpoint, at this address or another. Clients
    /// follow, and nothing is lost.
    #[func]
    fn hand_over(&self, #[opt(default = "")] address: GString) -> Status {
        self.on_server(|it| Ok(it.world().host_mut().hand_over(&address.to_string().parse()?)?))
    }

    /// On the server, records the match to a file such as `user://match.replay`. It holds every player's secrets.
    #[func]
    fn record(&self, path: GString) -> Status {
        self.on_server(|it| Ok(it.world().host_mut().record(system_path(&path))?))
    }

    /// Ends that recording.
    #[func]
    fn stop_recording(&self) -> Status {
        self.on_server(|it| {
            it.world().host_mut().stop_recording();
            Ok(())
        })
    }

    /// On the server, sends the `victim` the last seconds as the `killer` saw them. It needs a `killcam_length`.
    #[func]
    fn send_killcam(&self, victim: PeerId, killer: PeerId) -> Status {
        self.on_server(|it| {
            let (victim, killer) = (it.player(victim)?, it.player(killer)?);
            Ok(it.world().host_mut().send_killcam(victim, Killcam::of(killer))?)
        })
    }

    /// Plays a recording, as a client would show the match.
    #[func(gd_self)]
    fn play_replay(this: Gd<Self>, path: GString) -> Status {
        start(&this, |launch| launch.replay(Replay::open(system_path(&path))?))
    }

    /// The same for a killcam.
    #[func(gd_self)]
    fn play_clip(this: Gd<Self>, clip: PackedByteArray) -> Status {
        start(&this, |launch| launch.replay(Replay::from_bytes(clip.to_vec())?))
    }

    /// Jumps to a time in the replay, in seconds.
    #[func]
    fn seek(&self, time: f64) -> Status {
        self.on_client(|it| Ok(it.world().playback()?.cue(Cue::Seek(seconds(time.max(0.0))?))?))
    }

    /// Sets how fast the replay plays: 1 is as it happened, and 0 pauses it.
    #[func]
    fn set_replay_speed(&self, speed: f32) -> Status {
        let cues: &[_] = if speed == 0.0 { &[Cue::Pause] } else { &[Cue::Speed(speed), Cue::Play] };
        self.on_client(|it| cues.iter().try_for_each(|&cue| Ok(it.world().playback()?.cue(cue)?)))
    }

    /// Shows the replay as a player had it, or all that is public around a vector. It starts at the origin.
    #[func]
    fn watch(&self, player_or_place: Variant) -> Status {
        self.on_client(|it| {
            let watch = match player_or_place.try_to() {
                Ok(player) => Watch::As(it.stage().roster().get(player)?.state),
                Err(_) => Watch::Place(place(&player_or_place)?),
            };
            Ok(it.world().playback()?.watch(watch)?)
        })
    }

    /// The replay's `time` and `duration` in seconds, and whether it is `at_end`. It is empty without a replay.
    #[func]
    fn get_playhead(&self) -> VarDictionary {
        let playhead =
            self.end().and_then(End::client).ok().and_then(|it| it.world().client().playhead());
        let entries = playhead.map(|it| {
            let (time, duration) = (it.time.as_secs_f64(), it.duration.as_secs_f64());
            vdict! { "time" => time, "duration" => duration, "at_end" => it.is_at_end }
        });
        entries.unwrap_or_default()
    }

    /// `bytes_sent`, `bytes_received`, `round_trip_ms`, `loss_percent`, `waiting_updates`, `actors` and `corrections`,
    /// which the debugger's monitors show too. A server gives the sums, and its worst round trip and loss.
    #[func]
    fn get_traffic(&self) -> VarDictionary {
        self.end().map(|it| it.totals()).unwrap_or_default().to_dictionary()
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

    /// `ask` must run none of the game's code.
    fn ask_server<T: Default>(&self, ask: impl FnOnce(&GameServer) -> Result<T>) -> T {
        or_report(self.end().and_then(End::server).and_then(|it| ask(&it))).unwrap_or_default()
    }

    /// Likewise.
    fn on_server(&self, run: impl FnOnce(&GameServer) -> Result) -> Status {
        status(|| run(&*self.end()?.server()?))
    }

    /// Likewise.
    fn on_client(&self, run: impl FnOnce(&GameClient) -> Result) -> Status {
        status(|| run(&*self.end()?.client()?))
    }
}

fn runner(session: &Gd<BunchwireSession>) -> Rc<Runner> {
    session.bind().runner.clone()
}

fn start(session: &Gd<BunchwireSession>, make: impl FnOnce(Launch) -> Result<End>) -> Status {
    let launch = session.bind().launch();
    status(|| runner(session).start(&session.clone().upcast(), || make(launch?)))
}

fn seconds(time: f64) -> Result<Duration> {
    Duration::try_from_secs_f64(time).map_err(|_| error!("{time} is no number of seconds"))
}

fn place(vector: &Variant) -> Result<[f32; 3]> {
    let is_vector = [VariantType::VECTOR2, VariantType::VECTOR3].contains(&vector.get_type());
    let [x, y, z, _] =
        numbers(vector).filter(|_| is_vector).ok_or_else(|| error!("{vector} is no vector"))?;
    Ok([x, y, z].map(|it| it as f32))
}
