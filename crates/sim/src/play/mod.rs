//! One match: random play under faults, then calm and convergence, and then everybody leaves.

mod clients;
mod door;
mod faults;
mod game;
mod limits;
mod moves;
mod plan;
mod recording;
mod succession;

use std::cell::RefCell;
use std::hash::{DefaultHasher, Hasher};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use bunchwire::testkit::{Direction, Fate, Testbed};
use bunchwire::{Client, ClientEvent, ClientState, ServerEvent, TableSizes};

use self::clients::Machine;
use self::door::Door;
use self::game::Game;
use self::plan::Plan;
pub use self::plan::SCHEMA;
use self::recording::Recording;
use self::succession::Succession;
use crate::Checked;
use crate::check::Checker;
use crate::dice::Dice;
use crate::model::passes_test;
use crate::tally::Log;
use crate::values::Class;

/// The virtual time that calming down, or emptying, may take.
const PATIENCE: Duration = Duration::from_secs(300);

/// One thing that can happen: its name, how often it is tried, and what it does.
pub struct Move<F> {
    name: &'static str,
    weight: u32,
    /// Says whether it found something to act on.
    act: F,
}

const fn can<F>(name: &'static str, weight: u32, act: F) -> Move<F> {
    Move { name, weight, act }
}

pub fn move_names() -> impl Iterator<Item = &'static str> {
    let outside = clients::MOVES.iter().chain(faults::MOVES).map(|it| it.name);
    moves::MOVES.iter().map(|it| it.name).chain(outside)
}

pub struct Match<'a> {
    bed: Testbed,
    plan: Plan,
    dice: Dice,
    checker: Checker,
    /// That of the server's first run, once it has been restarted.
    past: Option<Checker>,
    door: Door,
    succession: Succession,
    recording: Recording,
    log: &'a mut Log,
    machines: Vec<Machine>,
    /// When the server's stall is over.
    server_wakes: Duration,
    weather: Arc<AtomicU32>,
    /// What the testbed's handlers have gathered in this tick.
    gathered: Rc<RefCell<Gathered>>,
}

#[derive(Default)]
struct Gathered {
    server_events: Vec<(Duration, ServerEvent)>,
    unreadable: Option<String>,
    /// Of the whole match.
    datagrams: DefaultHasher,
}

impl<'a> Match<'a> {
    pub fn new(seed: u64, log: &'a mut Log) -> Checked<Self> {
        let mut dice = Dice::new(seed);
        let plan = Plan::new(&mut dice, log);
        let mut bed = Testbed::new(plan.setup.clone(), seed).map_err(|error| error.to_string())?;
        let (weather, gathered) = (Arc::<AtomicU32>::default(), Rc::<RefCell<Gathered>>::default());
        let (for_server, for_clients) = (gathered.clone(), gathered.clone());
        bed.on_server_event(move |server, event| {
            for_server.borrow_mut().server_events.push((server.now(), event.clone()))
        });
        bed.on_client_event(move |_, client, event| {
            if !is_readable(client, event) {
                for_clients.borrow_mut().unreadable =
                    Some(format!("nothing can be read at {event:?}"));
            }
        });
        let for_network = gathered.clone();
        bed.network.set_filter(move |packet| {
            for_network.borrow_mut().datagrams.write(packet.bytes);
            Fate::Pass
        });
        let mut this = Self {
            bed,
            checker: Checker::new(plan.rules),
            past: None,
            door: Door::new(plan.identity),
            succession: Succession::Starting(None),
            recording: Recording::new(seed),
            plan,
            dice,
            log,
            machines: Vec::new(),
            server_wakes: Duration::ZERO,
            weather,
            gathered,
        };
        this.equip_server()?;
        this.bed.keep_checkpoint();
        Ok(this)
    }

    fn equip_server(&mut self) -> Checked {
        let (server, sky) = (&mut self.bed.server, self.weather.clone());
        server.set_relevancy_test(move |_, player, actor| {
            passes_test(sky.load(Ordering::Relaxed), player, actor)
        });
        server.set_tracing(true);
        self.door.install(server);
        self.recording.start(server)
    }

    pub fn play(mut self) -> Checked {
        self.tick(|_| Ok(()))?;
        self.succession = Succession::NotYet;
        (0..self.plan.people).for_each(|person| self.start_machine(person));
        for _ in 0..self.plan.ticks {
            self.tick(|game| game.play())?;
            self.play_clients()?;
            self.play_faults()?;
        }
        self.calm_down()?;
        self.empty()?;
        self.check_recording()
    }

    /// Runs one frame of every end that is not stalled, with `play` as the server's game, and checks it.
    fn tick(&mut self, play: impl FnOnce(&mut Game<'_>) -> Checked) -> Checked {
        self.advance_succession()?;
        self.log.tick += 1;
        if !self.bed.is_server_paused {
            self.answer_logins();
        }
        let (now, mut outcome) = (self.bed.now() + self.bed.tick, Ok(()));
        let Self {
            plan, dice, checker, door, succession, recording, log, weather, gathered, ..
        } = self;
        self.bed.step_with(|server| {
            let start = succession.take_start();
            start
                .flatten()
                .into_iter()
                .for_each(|saved_at| checker.model.skip_time(now - saved_at));
            let mut game = Game { server, plan, dice, checker, log };
            let events = std::mem::take(&mut gathered.borrow_mut().server_events);
            outcome = game
                .handle(&door.take_logins(), &events)
                .and_then(|()| match start {
                    Some(None) => game.populate(),
                    Some(Some(_)) => game.resume(),
                    None => Ok(()),
                })
                .and_then(
                    |()| if game.server.has_handed_over() { Ok(()) } else { play(&mut game) },
                );
            weather.store(checker.model.weather, Ordering::Relaxed);
            checker.on_flush(now);
            if outcome.is_ok() && !server.has_handed_over() {
                outcome = recording.on_flush(server, checker, log.tick > plan.ticks);
            }
            checker.end_flush();
        });
        self.bed.check_invariants();
        outcome?;
        self.bed.server_events();
        (0..self.machines.len()).try_for_each(|at| self.check_client_frame(at))?;
        self.gathered.borrow_mut().unreadable.take().map_or(Ok(()), Err)
    }

    /// The game's backend answers between two frames.
    fn answer_logins(&mut self) {
        let server = &mut self.bed.server;
        let answered = self.door.answer_some(server, &mut self.dice);
        self.log.tally.add("login answered later", answered as u64);
        while answered > 0
            && let Some(event) = server.poll_event()
        {
            self.gathered.borrow_mut().server_events.push((server.now(), event));
        }
    }

    /// Ticks until `is_done` has held for a few ticks: one end may be done just before it hears from the other.
    fn wait_for(&mut self, what: &str, is_done: impl Fn(&Self) -> bool) -> Checked {
        let (deadline, mut streak) = (self.bed.now() + PATIENCE, 0);
        while streak < 4 {
            ensure!(self.bed.now() < deadline, "{what} never came: {}", self.describe_unrest());
            self.machines.iter().for_each(|machine| self.bed[machine.peer].finish_loading());
            self.tick(|_| Ok(()))?;
            streak = if is_done(self) { streak + 1 } else { 0 };
        }
        Ok(())
    }

    fn describe_unrest(&self) -> String {
        let (server, clients) =
            (&self.bed.server, self.machines.iter().map(|it| &self.bed[it.peer]));
        let clients: Vec<_> = clients.map(|client| (client.state(), client.is_settled())).collect();
        format!(
            "the server's (tables, settled) are {:?}, and the clients' (state, settled) {clients:?}",
            (server.table_sizes(), server.is_settled())
        )
    }

    fn calm_down(&mut self) -> Checked {
        self.log.say(format_args!("the network heals"));
        self.heal();
        self.load_classes()?;
        self.wait_for("the next server", |it| !it.succession.is_under_way())?;
        self.bed.tick = self.bed.tick.max(Duration::from_millis(50));
        self.tick(|game| game.come_to_rest())?;
        let lag_ends = self.log.tick + self.plan.lag;
        self.wait_for("calm", |it| it.log.tick > lag_ends && it.is_calm())?;
        for machine in
            self.machines.iter().filter(|it| self.bed[it.peer].state() == ClientState::Joined)
        {
            let (id, client) = (machine.session, &self.bed[machine.peer]);
            let checked = self.checker.check_convergence(id, client, self.log);
            checked.map_err(|problem| format!("{problem} (connection {id})"))?;
            let old_actors =
                self.past.iter().flat_map(|past| &past.model.entities[self.checker.inherited()..]);
            for actor in old_actors.filter(|it| Class::OF_THE_GAME.contains(&it.class)) {
                let is_named = client.contains(actor.id) || self.bed.server.contains(actor.id);
                ensure!(!is_named, "the id of {actor} names an actor of the next server");
            }
            self.log.tally.add("bunches dropped", client.counters().bunches_dropped);
            let bytes = self.bed.network.bytes_sent(machine.peer, Direction::ToClient);
            self.log.tally.add("bytes to clients", bytes);
        }
        Ok(())
    }

    /// Whether nothing is in flight, and both ends agree about which connections there are.
    fn is_calm(&self) -> bool {
        let mut seated = self.checker.model.players.iter().filter_map(|player| player.session());
        let is_calm = |machine: &Machine| {
            let client = &self.bed[machine.peer];
            let is_seated = seated.clone().any(|session| session == machine.session);
            let expected = if is_seated { ClientState::Joined } else { ClientState::Idle };
            client.is_settled() && client.state() == expected
        };
        self.machines.iter().all(is_calm)
            && seated.all(|session| !self.checker.sessions[session].is_over)
            && self.bed.server.is_settled()
            && self.door.is_settled()
    }

    fn empty(&mut self) -> Checked {
        self.log.say(format_args!("everybody leaves"));
        (0..self.machines.len()).for_each(|at| _ = self.disconnect(at));
        self.bed.tick = Duration::from_millis(500);
        self.wait_for("the end of all players", |it| it.checker.model.players.is_empty())?;
        self.tick(|game| game.clear())?;
        self.wait_for("an empty server", |it| {
            it.bed.server.table_sizes() == TableSizes::default()
        })?;
        for client in self.machines.iter().map(|machine| &self.bed[machine.peer]) {
            ensure!(
                client.table_entries() == 0 && client.is_settled(),
                "a client that left is not empty"
            );
        }
        self.log.tally.add("ticks", self.log.tick.into());
        self.log.tally.add("checksum", self.gathered.borrow().datagrams.finish() >> 32);
        Ok(())
    }
}

/// Whether the game can look at the actor that an event is about.
fn is_readable(client: &Client, event: &ClientEvent) -> bool {
    let actor = match event {
        ClientEvent::Spawned(actor) | ClientEvent::Despawned { actor, .. } => *actor,
        ClientEvent::Changed(change) => change.actor,
        ClientEvent::Rpc(call) => call.actor(),
        _ => return true,
    };
    client.class_of(actor).is_some()
}
