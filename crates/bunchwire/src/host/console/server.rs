//! The console of a server.

use std::error::Error;
use std::time::Instant;

use super::awaited::Awaited;
use super::command::{Command, End, Owner, PlayerRef};
use super::event::Event;
use super::parse::Request;
use super::reply::{ActorRow, ChannelRow, ConnectionRow, Reply};
use super::usage::Usage;
use super::{Console, Outcome, Started, State, emulate, game, replays};
use crate::host::ServerHost;
use crate::limits::DASHBOARD_ROWS;
use crate::log::{clean, event_if};
use crate::session::Respond;
use crate::wording::unknown;
use crate::{
    ActorId, ConnectionInfo, ConsoleCommand, Emulation, Envelope, PlayerId, PlayerInfo, Role,
    Server, ServerEvent, WorldError,
};

const FAREWELL: &str = "the server is shutting down";

impl Console {
    /// Reports the `listening` event.
    pub fn announce(&mut self, server: &ServerHost) {
        let is_sealed = server.settings().envelope == Envelope::Sealed;
        let key = is_sealed.then(|| server.public_key().to_string());
        #[cfg(feature = "web")]
        let site = server.dashboard().map(Into::into);
        #[cfg(not(feature = "web"))]
        let site = None;
        self.report(&Event::Listening { addr: server.local_addr(), key, site });
    }

    /// Reports an event, or runs a player's `ServerCmd`. Let the game handle the event first.
    pub fn on_server_event(&mut self, server: &mut Server, event: &ServerEvent) {
        let event = match event {
            &ServerEvent::Joined { player, ref name, controller, resumed } => {
                let (name, controller) = (name.clone(), controller.id().guid());
                let event = Event::Joined {
                    player: name,
                    resumed,
                    controller,
                    pawn: None,
                    spectator: false,
                };
                self.arrivals.push((player, event));
                return self.report_arrivals(server, false);
            }
            ServerEvent::SpectatorJoined { name, controller, .. } => Event::Joined {
                player: name.clone(),
                resumed: false,
                controller: controller.id().guid(),
                pawn: None,
                spectator: true,
            },
            ServerEvent::SpectatorLeft { name, controller, ending, .. } => Event::Left {
                player: name.clone(),
                controller: controller.id().guid(),
                cause: ending.into(),
                kept: false,
            },
            ServerEvent::NeedsPawn { .. } => return self.report_arrivals(server, false),
            ServerEvent::MapLoaded { player, map } => Event::Loaded {
                player: server.player(*player).map(|player| player.name).unwrap_or_default(),
                map: map.clone(),
            },
            ServerEvent::Left { name, controller, ending, kept, .. } => Event::Left {
                player: name.clone(),
                controller: controller.id().guid(),
                cause: ending.into(),
                kept: *kept,
            },
            ServerEvent::Expired { name, .. } => Event::Expired { player: name.clone() },
            ServerEvent::NotJoined { addr, ending } => {
                Event::NotJoined { addr: *addr, cause: ending.into() }
            }
            ServerEvent::Rpc { call, .. } if call.rpc().reliable => call.into(),
            ServerEvent::Rpc { call, .. } => {
                return self.report_streaming(call.actor(), &call.into());
            }
            ServerEvent::Draining { timeout } => Event::Draining { seconds: timeout.as_secs_f64() },
            &ServerEvent::Restored { tick, was_handed_over: handed_over } => {
                let (actors, players) = (server.actors().count(), server.players().count());
                Event::Restored { tick, handed_over, actors, players }
            }
            &ServerEvent::HandedOver { tick } => Event::HandedOver { tick },
            ServerEvent::Allocated { name, labels, annotations } => Event::Allocated {
                name: name.clone(),
                labels: labels.clone(),
                annotations: annotations.clone(),
            },
            ServerEvent::Warning(message) => Event::Warning { message: message.clone() },
            ServerEvent::ServerCmd { player, line } => {
                if let Err(error) = self.run_remote(server, *player, line) {
                    server.warn(*player, &format!("ServerCmd failed: {error}"));
                }
                return;
            }
            _ => return,
        };
        self.report_arrivals(server, matches!(event, Event::Left { .. }));
        self.report(&event);
    }

    /// Reports the joins of players who have pawns, and `at_once` those of the others too.
    fn report_arrivals(&mut self, server: &Server, at_once: bool) {
        let is_due = |(player, _): &mut (_, _)| at_once || server.pawn(*player).is_some();
        for (player, mut event) in Vec::from_iter(self.arrivals.extract_if(.., is_due)) {
            if let Event::Joined { pawn, .. } = &mut event {
                *pawn = server.pawn(player).map(ActorId::guid);
            }
            self.report(&event);
        }
    }

    fn run_remote(
        &mut self,
        server: &mut Server,
        player: PlayerId,
        line: &str,
    ) -> Result<(), Box<dyn Error>> {
        let Some(request) = Request::read(line.as_bytes())? else { return Ok(()) };
        match request.command() {
            Some(Command::Quit) => self.stop(),
            Some(Command::DemoRec(_)) => {
                return Err("only the server's own console can write a file".into());
            }
            _ => {}
        }
        let (awaited, respond) = Awaited::new();
        if start(server, request, Origin::Player(player), respond)?.is_none() {
            self.remote_commands.push((player, awaited));
        }
        Ok(())
    }

    /// Does what `quit` does, with no reply, as for a signal. Doing it again changes nothing.
    pub fn quit_server(&mut self, server: &mut Server) {
        if self.state != State::Stopped {
            self.stop();
        }
        server.shut_down(FAREWELL);
    }

    /// Runs the commands that are due, and writes the frame's output. The end of input stops nothing.
    pub fn run_on_server(&mut self, server: &mut Server) {
        self.report_arrivals(server, true);
        #[cfg(feature = "terminal")]
        if self
            .terminal
            .as_ref()
            .is_some_and(|it| it.take_keys(|line| super::Completion::on_server(server, line)))
        {
            self.quit_server(server);
        }
        self.remote_commands.retain(|(player, awaited)| {
            let outcome = awaited.poll(Instant::now());
            if let Some(Err(error)) = &outcome {
                server.warn(*player, &format!("ServerCmd failed: {error}"));
            }
            outcome.is_none()
        });
        self.take_turn(|request, respond| start(server, request, Origin::Console, respond));
    }
}

/// Where a command was typed.
#[derive(Clone, Copy, Debug)]
pub(super) enum Origin {
    Console,
    Dashboard,
    Player(PlayerId),
}

/// Runs a built-in command, or hands one of the game's to the game.
pub(super) fn start(
    server: &mut Server,
    request: Request,
    from: Origin,
    respond: Respond,
) -> Started {
    let (sender, rows) = match from {
        Origin::Console => (None, usize::MAX),
        Origin::Dashboard => (None, DASHBOARD_ROWS),
        Origin::Player(player) => (Some(player), 0),
    };
    // Only a known command's name, since all else could be a secret. The server logs a player's, within limits.
    let log = |name: &str| {
        event_if!(
            sender.is_none(),
            INFO,
            "bunchwire::console",
            None,
            name = clean(name),
            ?from,
            "command"
        )
    };
    match request {
        Request::BuiltIn { name, command } => {
            log(&name);
            execute(server, command, rows).map(Some)
        }
        Request::Other { name, rest } => {
            let (usage, args) = game::read(server, &name, &rest)?;
            log(&name);
            server.raise(ServerEvent::Command(ConsoleCommand::new(usage, args, sender, respond)));
            Ok(None)
        }
    }
}

pub(super) fn usages(server: &Server) -> Vec<Usage> {
    End::Server.usages().into_iter().chain(game::usages_of_game(server)).collect()
}

pub(super) fn execute(server: &mut Server, command: Command, rows: usize) -> Outcome {
    match command {
        _ if command.needs_a_match() && server.playhead().is_some() => {
            return Err("a replay cannot be changed".into());
        }
        Command::Actors => return Ok(actors(server, rows)),
        Command::Channels => return Ok(channels(server, rows)),
        Command::Stat => return Ok(stat(server, rows)),
        Command::Help => return Ok(Reply::Help { commands: usages(server) }),
        Command::Players => return Ok(players(server, rows)),
        Command::Why(actor, player) => {
            return Ok(Reply::Why { reason: server.why(actor, find(server, &player)?)? });
        }
        Command::Net { player, changes } => return net(server, player.as_ref(), Some(&changes)),
        Command::NetOff { player } => return net(server, player.as_ref(), None),
        Command::Spawn { class, owner, properties } => {
            let owner = controller_of(server, &owner)?;
            let actor = server.spawn_named(&class, &properties)?;
            if owner.is_some() {
                server.set_owner(actor, owner).inspect_err(|_| _ = server.destroy(actor))?;
            }
            return Ok(Reply::Spawned { id: actor.guid() });
        }
        Command::Set { actor, owner, properties } => {
            let controller = controller_of(server, &owner)?;
            server.set_properties(actor, &properties)?;
            if owner != Owner::Unchanged {
                server.set_owner(actor, controller)?;
            }
        }
        Command::Destroy { actor, .. } => {
            server.destroy(actor).then_some(()).ok_or(WorldError::NoSuchActor(actor))?;
        }
        Command::Rpc { actor, name, args } => server.call_named(actor, &name, &args)?,
        Command::TearOff(actor) => server.tear_off(actor)?,
        Command::Dormancy(actor, dormancy) => server.set_dormancy(actor, dormancy)?,
        Command::Flush(actor) => server.flush_dormancy(actor)?,
        Command::Kick { player: Some(player), text } => {
            let player = find(server, &player)?;
            server.kick(player, &text)?;
        }
        Command::Kick { player: None, text } => {
            let players: Vec<_> = everybody(server).collect();
            players.iter().try_for_each(|player| server.kick(player.id, &text))?;
        }
        Command::Drain(time) => server.drain(time.unwrap_or(server.settings().drain_timeout)),
        Command::Handover(url) => server.hand_over(&url)?,
        Command::ServerTravel(map) => server.travel(&map, &[])?,
        Command::DemoRec(file) => server.record(file)?,
        Command::DemoStop | Command::DemoMark(_) if !server.is_recording() => {
            return Err("the server is not recording: demorec FILE starts that".into());
        }
        Command::DemoStop => _ = server.stop_recording(),
        Command::DemoMark(name) => server.mark(&name),
        Command::Cue(cue) => server.cue(cue)?,
        Command::DemoPause => server.cue(replays::toggle(server.playhead())?)?,
        Command::DemoInfo => return replays::status(server.playhead(), server.marks()),
        Command::Quit => server.shut_down(FAREWELL),
        Command::Sleep(_) => return Err("only the server's own console can sleep".into()),
        Command::Open(_)
        | Command::Disconnect
        | Command::Reconnect
        | Command::ServerCmd(_)
        | Command::Watch(_) => {
            return Err("that is a client's command: help lists the server's".into());
        }
    }
    Ok(Reply::Done)
}

pub(super) fn everybody(server: &Server) -> impl Iterator<Item = PlayerInfo> {
    server.players().chain(server.spectators())
}

fn players(server: &Server, rows: usize) -> Reply {
    Reply::Players { players: everybody(server).take(rows).map(Into::into).collect() }
}

fn actors(server: &Server, rows: usize) -> Reply {
    Reply::actors(server.actors().take(rows).filter_map(|id| {
        Some(ActorRow::new(id, server.class_of(id)?, Role::Authority, server.properties(id)?))
    }))
}

fn channels(server: &Server, rows: usize) -> Reply {
    let channels = server.connections().flat_map(|connection| {
        let name = name_on(server, &connection);
        let of_connection = connection.players.first().map(|&player| server.channels(player));
        of_connection.into_iter().flatten().map(move |it| ChannelRow::new(name.clone(), it))
    });
    Reply::Channels { channels: channels.take(rows).collect() }
}

fn stat(server: &Server, rows: usize) -> Reply {
    let all = server.connections().map(|it| ConnectionRow::new(name_on(server, &it), &it));
    Reply::Stat { connections: all.take(rows).collect(), counters: server.counters() }
}

/// The name of the player who made a connection.
fn name_on(server: &Server, connection: &ConnectionInfo) -> Option<String> {
    Some(server.player(*connection.players.first()?)?.name)
}

/// Changes the emulation for one player or for all. No `changes` at all turn it off.
fn net(
    server: &mut Server,
    player: Option<&PlayerRef>,
    changes: Option<&[(String, String)]>,
) -> Outcome {
    let player = player.map(|player| find(server, player)).transpose()?;
    let changed = |changes| emulate(server.emulation(player), changes, server.settings());
    match (player, changes.map(changed).transpose()?) {
        _ if changes.is_some_and(<[_]>::is_empty) => {}
        (Some(player), emulation) => server.set_player_emulation(player, emulation)?,
        (None, Some(emulation)) => server.set_emulation(emulation),
        (None, None) => {
            server.set_emulation(Emulation::default());
            for player in everybody(server).collect::<Vec<_>>() {
                // Fails only for a kept player, who has no connection to emulate.
                _ = server.set_player_emulation(player.id, None);
            }
        }
    }
    Ok(Reply::emulation(server.emulation(player)))
}

fn controller_of(server: &Server, owner: &Owner) -> Result<Option<ActorId>, Box<dyn Error>> {
    let Owner::Player(player) = owner else { return Ok(None) };
    let controller = server.controller(find(server, player)?);
    Ok(Some(controller.ok_or("that player is away, and only its pawn is kept")?.id()))
}

/// Of several players with one name, the only one that is connected is meant.
pub(super) fn find(server: &Server, wanted: &PlayerRef) -> Result<PlayerId, String> {
    let players: Vec<_> = everybody(server).collect();
    let name = match wanted {
        PlayerRef::Named(name) => name,
        PlayerRef::Numbered(number) => {
            let found = players.iter().map(|player| player.id).find(|id| id.number() == *number);
            return found
                .ok_or_else(|| format!("there is no player #{number}: players lists them"));
        }
    };
    let namesakes: Vec<_> = players.iter().filter(|player| player.name == *name).collect();
    let connected: Vec<_> = namesakes.iter().filter(|it| it.connection.is_some()).collect();
    match (&namesakes[..], &connected[..]) {
        ([only], _) | (_, &[only]) => Ok(only.id),
        ([], _) => Err(unknown("player", name, players.iter().map(|player| player.name.as_str()))),
        _ => {
            let numbers: Vec<_> =
                namesakes.iter().map(|it| format!("#{}", it.id.number())).collect();
            Err(format!("several players are called {name:?}: write {}", numbers.join(" or ")))
        }
    }
}
