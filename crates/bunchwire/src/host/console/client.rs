//! The console of a client.

use super::command::{Command, End};
use super::event::Event;
use super::reply::{ActorRow, ChannelRow, ConnectionRow, Reply};
use super::{Console, Format, Outcome, State, emulate, replays};
use crate::host::ClientHost;
use crate::{ActorId, Change, Client, ClientError, ClientEvent, Emulation, WorldError};

impl Console {
    /// Reports an event. Call it before polling the next, while a despawned actor can still be read.
    pub fn on_client_event(&mut self, client: &Client, event: &ClientEvent) {
        let event = match event {
            ClientEvent::Joined { name, controller, pawn, resumed } => Event::Joined {
                player: name.clone(),
                resumed: *resumed,
                controller: controller.id().guid(),
                pawn: pawn.map(ActorId::guid),
                spectator: false,
            },
            ClientEvent::Closed(ending) => Event::Closed(ending.into()),
            ClientEvent::Reconnecting { attempt, delay } => {
                Event::Reconnecting { attempt: *attempt, seconds: delay.as_secs_f64() }
            }
            ClientEvent::Spawned(actor) => Event::Spawned {
                id: actor.guid(),
                class: client.class_of(*actor).map(|class| class.name.clone()).unwrap_or_default(),
                props: client.properties(*actor).unwrap_or_default(),
            },
            ClientEvent::Changed(change) => return self.on_change(client, change),
            ClientEvent::Despawned { actor, reason } => {
                Event::Despawned { id: actor.guid(), reason: reason.name() }
            }
            ClientEvent::Rpc(call) => Event::from(&**call),
            ClientEvent::CallsLost { actor, count } => Event::Warning {
                message: format!("{count} of this client's calls on actor {actor} did not run"),
            },
            ClientEvent::Killcam(clip) => match clip.open() {
                Ok(replay) => Event::Killcam { seconds: replay.duration().as_secs_f64() },
                Err(error) => {
                    Event::Warning { message: format!("a killcam cannot be played: {error}") }
                }
            },
            ClientEvent::Warning(message) => Event::Warning { message: message.clone() },
            _ => return,
        };
        self.report(&event);
    }

    /// Scripts get all the properties, and people only those that changed.
    fn on_change(&mut self, client: &Client, change: &Change) {
        let has_changed = |index: usize| change.properties >> index & 1 == 1;
        let all = client.properties(change.actor).into_iter().flatten().enumerate();
        let shown = all.filter(|(index, _)| self.format == Format::Json || has_changed(*index));
        let props: serde_json::Map<_, _> = shown.map(|(_, property)| property).collect();
        if props.is_empty() && self.format != Format::Json {
            return;
        }
        let event = Event::Changed { id: change.actor.guid(), props };
        if client.class_of(change.actor).and_then(|class| class.position).is_some_and(has_changed) {
            self.report_streaming(change.actor, &event);
        } else {
            self.report(&event);
        }
    }

    /// Does what `quit` does, with no reply, as for a signal. Doing it again changes nothing.
    pub fn quit_client(&mut self, client: &mut ClientHost) {
        self.stop();
        client.quit();
    }

    /// Runs the commands that are due, and writes the frame's output. At the end of input the client quits.
    pub fn run_on_client(&mut self, client: &mut ClientHost) {
        #[cfg(feature = "terminal")]
        if self.terminal.as_ref().is_some_and(|it| it.take_keys(super::Completion::on_client)) {
            self.quit_client(client);
        }
        self.take_turn(|request, _| execute(client, request.built_in()?).map(Some));
        if self.state == State::InputEnded {
            client.quit();
        }
    }
}

pub(super) fn execute(client: &mut ClientHost, command: Command) -> Outcome {
    let name = client.players().first().map(|player| player.name.clone());
    match command {
        Command::Actors => return Ok(actors(client)),
        Command::Help => return Ok(Reply::Help { commands: End::Client.usages() }),
        Command::Channels => {
            let rows = client.channels().into_iter().map(|it| ChannelRow::new(name.clone(), it));
            return Ok(Reply::Channels { channels: rows.collect() });
        }
        Command::Stat => {
            let row = client.connection().map(|connection| ConnectionRow::new(name, &connection));
            return Ok(Reply::Stat {
                connections: Vec::from_iter(row),
                counters: client.counters(),
            });
        }
        Command::Net { player: None, changes } => {
            let emulation = emulate(client.emulation(), &changes, client.settings())?;
            client.set_emulation(emulation);
            return Ok(Reply::emulation(emulation));
        }
        Command::NetOff { player: None } => {
            client.set_emulation(Emulation::default());
            return Ok(Reply::emulation(client.emulation()));
        }
        Command::Rpc { actor, .. } | Command::Destroy { actor, .. }
            if name.is_none() && !client.contains(actor) =>
        {
            return Err(ClientError::NotJoined.into());
        }
        Command::Rpc { actor, name, args } => client.call_named(actor, &name, &args)?,
        Command::Destroy { actor, force: true } => client.force_destroy(actor)?,
        Command::Destroy { actor, force: false } => match client.destroy(actor) {
            Err(WorldError::IsReplicated(_)) => {
                let fix = format!("destroy {actor} force removes only this client's copy");
                return Err(format!("only the server can destroy a replicated actor: {fix}").into());
            }
            outcome => outcome?,
        },
        Command::Open(url) => client.open(&url)?,
        Command::Disconnect => client.disconnect(),
        Command::Reconnect => client.reconnect()?,
        Command::ServerCmd(line) => client.server_cmd(&line)?,
        Command::Cue(cue) => replays::ask(client, cue)?,
        Command::DemoPause => {
            replays::toggle(client.playhead()).and_then(|it| replays::ask(client, it))?
        }
        Command::DemoInfo => return replays::status(client.playhead(), client.marks()),
        Command::Watch(watch) => replays::watch(client, watch)?,
        Command::Quit => client.quit(),
        _ => return Err("that is a server's command: type it there, or use ServerCmd".into()),
    }
    Ok(Reply::Done)
}

fn actors(client: &Client) -> Reply {
    Reply::actors(client.actors().filter_map(|id| {
        Some(ActorRow::new(id, client.class_of(id)?, client.role(id)?, client.properties(id)?))
    }))
}
