//! What the clients' games and their players can do.

use std::time::Duration;

use bunchwire::schema::Has;
use bunchwire::testkit::Peer;
use bunchwire::{ActorId, CallError, Client, ClientEvent, ClientState, EndReason, Envelope, Role};

use super::door::Guest;
use super::faults::Link;
use super::moves::letter_bytes;
use super::{Match, Move, can};
use crate::Checked;
use crate::check::{Route, Visit};
use crate::classes::{Ask, Hint, Letter, Part, Rock, Unit};
use crate::model::{Key, SessionId};
use crate::values::Class;

/// A move on the machine with this index. `None` or `false` if it did not apply.
pub type Act = fn(&mut Match<'_>, usize) -> Option<Checked<bool>>;

pub const MOVES: &[Move<Act>] = &[
    can("call the server", 120, call),
    can("load a class", 8, |it, at| it.set_loading(at, true)),
    can("force a destroy", 5, force_destroy),
    can("destroy a torn-off copy", 5, destroy_torn_off),
    can("add a child player", 5, add_child),
    can("remove a child player", 4, remove_child),
    can("disconnect", 1, |it, at| Some(Ok(it.disconnect(at)))),
    can("open while connected", 1, reopen),
    can("reconnect", 1, reconnect),
    can("crash", 1, crash),
];

/// One person's running client.
pub struct Machine {
    pub person: usize,
    pub peer: Peer,
    /// The session that its events belong to.
    pub session: SessionId,
    /// The one that its next frame starts.
    pub next_session: Option<SessionId>,
    /// When its stall is over, while it has one.
    pub wakes: Option<Duration>,
    pub link: Link,
    /// Its session is with the server's first run, which is over.
    pub is_orphan: bool,
    has_loaded_late: bool,
}

impl Machine {
    pub fn is_stalled(&self) -> bool {
        self.wakes.is_some()
    }
}

impl Match<'_> {
    /// Starts a new process for a person, in place of any earlier one.
    pub(super) fn start_machine(&mut self, person: usize) {
        let peer =
            self.bed.add_client_with(&person.to_string(), self.plan.any_build(&mut self.dice));
        let peer = peer.expect("each build has settings that a server has taken");
        self.bed[peer].set_manual_loading(self.dice.chance(0.5));
        self.log.say(format_args!("person {person} starts a client"));
        let (session, link) = (self.start_visit(person, peer), Link::random(&mut self.dice));
        let machine = Machine {
            person,
            peer,
            session,
            next_session: None,
            wakes: None,
            link,
            is_orphan: false,
            has_loaded_late: false,
        };
        match self.machines.get_mut(person) {
            Some(old) => *old = machine,
            None => self.machines.push(machine),
        }
    }

    fn start_visit(&mut self, person: usize, peer: Peer) -> SessionId {
        let (visit, is_banned) = (self.checker.visits.len(), self.dice.chance(0.04));
        let ticket_expires = self.door.ticket_expiry(self.bed.now(), &mut self.dice);
        let (name, account) = (visit.to_string(), person.to_string());
        let guest = Guest { name, account, visit, is_banned, ticket_expires };
        let url = self.door.url(&self.bed.server, &guest, &mut self.dice);
        self.bed.open(peer, &url.to_string());
        let session = self.checker.open(Visit::new(person, is_banned, ticket_expires));
        self.log.say(format_args!("person {person} opens connection {session} as {visit}"));
        session
    }

    /// Checks the events of a machine's last frame, if it had one, and follows it to its next session.
    pub(super) fn check_client_frame(&mut self, at: usize) -> Checked {
        let machine = &mut self.machines[at];
        if machine.is_stalled() {
            return Ok(());
        }
        let (events, id) = (self.bed.events(machine.peer), machine.session);
        events.iter().for_each(|it| self.log.say(format_args!("client {id}: {it:?}")));
        let checker = self.past.as_mut().filter(|_| machine.is_orphan).unwrap_or(&mut self.checker);
        checker.sessions[id].may_hold_calls = machine.has_loaded_late;
        let checked = checker.on_client_frame(id, &self.bed[machine.peer], &events, self.log);
        checked.map_err(|problem| format!("{problem} (connection {id})"))?;

        let is_over = checker.sessions[id].is_over;
        let is_retrying = matches!(events.last(), Some(ClientEvent::Reconnecting { .. }));
        self.log.tally.add("reconnects by itself", is_retrying.into());
        // The next connection waits while this one's last calls are on their way.
        let next = machine.next_session.take_if(|_| is_over);
        if let Some(next) = next.or_else(|| is_retrying.then(|| self.checker.retry(id))) {
            (machine.session, machine.is_orphan) = (next, false);
        }
        Ok(())
    }

    pub(super) fn play_clients(&mut self) -> Checked {
        for at in 0..self.machines.len() {
            if self.machines[at].is_stalled() {
                continue;
            }
            match self.client(at).state() {
                ClientState::Idle if self.dice.chance(0.1) => self.open(at),
                ClientState::Idle => {}
                ClientState::Loading if self.dice.chance(0.2) => {
                    self.log.count("finish loading a map");
                    self.log.say(format_args!(
                        "client {} has loaded the map",
                        self.machines[at].session
                    ));
                    self.client(at).finish_loading();
                }
                _ if self.machines[at].is_orphan => {}
                _ if self.dice.chance(0.1) => _ = self.set_loading(at, false).transpose()?,
                _ if self.dice.chance(0.35) => {
                    let chosen = self.plan.clients.choose(MOVES, &mut self.dice);
                    self.make(chosen, at)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn make(&mut self, chosen: Option<&Move<Act>>, at: usize) -> Checked {
        let session = self.machines[at].session;
        if let Some(chosen) = chosen
            && (chosen.act)(self, at).transpose()? == Some(true)
        {
            self.log.count(chosen.name);
            self.log.say(format_args!("client {session}: {}", chosen.name));
        }
        Ok(())
    }

    fn client(&mut self, at: usize) -> &mut Client {
        &mut self.bed[self.machines[at].peer]
    }

    fn open(&mut self, at: usize) {
        let session = self.start_visit(self.machines[at].person, self.machines[at].peer);
        self.await_session(at, session);
    }

    fn await_session(&mut self, at: usize, session: SessionId) {
        let machine = &mut self.machines[at];
        machine.next_session = Some(session);
        // A plain connection is known by its address, so an old one's late move can displace this one.
        if machine.link.has_moved && self.plan.setup.settings.envelope == Envelope::Plain {
            self.checker.sessions[session].excuse(EndReason::Timeout);
        }
    }

    pub(super) fn disconnect(&mut self, at: usize) -> bool {
        self.checker.sessions[self.machines[at].session].expect_end(EndReason::Disconnect);
        self.machines[at].next_session = None;
        self.client(at).disconnect();
        self.client(at).state() != ClientState::Idle
    }

    fn set_loading(&mut self, at: usize, is_loading: bool) -> Option<Checked<bool>> {
        let class = self.dice.one_of(Class::OF_THE_GAME).name();
        self.log.say(format_args!(
            "client {} is loading {class}: {is_loading}",
            self.machines[at].session
        ));
        self.machines[at].has_loaded_late |= is_loading;
        Some(super::game::accepted(self.client(at).set_class_loading(class, is_loading)))
    }

    pub(super) fn load_classes(&mut self) -> Checked {
        for at in 0..self.machines.len() {
            for class in Class::OF_THE_GAME {
                super::game::accepted(self.client(at).set_class_loading(class.name(), false))?;
            }
        }
        Ok(())
    }

    /// One of the game's actors that a client has.
    fn pick_copy(
        &mut self,
        at: usize,
        is_wanted: impl Fn(&Client, ActorId) -> bool,
    ) -> Option<Key> {
        let (client, model) = (&self.bed[self.machines[at].peer], &self.checker.model);
        let keys = client
            .actors()
            .filter(|&id| is_wanted(client, id))
            .filter_map(|id| model.key(id.guid()));
        self.dice.pick(keys.filter(|&key| Class::OF_THE_GAME.contains(&model[key].class)))
    }
}

fn call(it: &mut Match<'_>, at: usize) -> Option<Checked<bool>> {
    let key = it.pick_copy(at, |client, id| client.owns(id))?;
    let about = match it.dice.chance(0.3) {
        true => it.dice.pick(it.checker.model.existing()),
        false => it.pick_copy(at, |_, _| true),
    };
    let letter =
        it.checker.letter(about.map(|key| it.checker.model[key].id), letter_bytes(&mut it.dice));
    let (entity, is_reliable) = (&it.checker.model[key], it.dice.chance(0.7));
    let client = &mut it.bed[it.machines[at].peer];
    let result = match entity.class {
        Class::Unit => call_as::<Unit>(client, entity.id, is_reliable, letter.clone()),
        Class::Rock => call_as::<Rock>(client, entity.id, is_reliable, letter.clone()),
        _ => call_as::<Part>(client, entity.id, is_reliable, letter.clone()),
    };
    it.log.say(format_args!(
        "call {} on {entity}, reliable: {is_reliable}, {result:?}",
        letter.serial
    ));
    Some(match result {
        Ok(()) => {
            it.checker.on_sent(
                key,
                Route::FromClient(it.machines[at].session),
                is_reliable,
                letter,
            );
            Ok(true)
        }
        // The channel has closed, and the copy waits for a class or for its sub-object's own close.
        Err(CallError::NoChannel(_)) => Ok(false),
        Err(CallError::HandingOver) if is_reliable => Ok(false),
        Err(CallError::Full) if it.plan.rules.may_overflow => Ok(false),
        Err(error) => Err(format!("a client's call on its own {entity} failed: {error}")),
    })
}

fn call_as<T: Has<Ask> + Has<Hint>>(
    client: &mut Client,
    id: ActorId,
    is_reliable: bool,
    letter: Letter,
) -> Result<(), CallError> {
    let actor = client.handle::<T>(id).ok_or(CallError::NoSuchActor(id))?;
    if is_reliable { client.call(actor, Ask(letter)) } else { client.call(actor, Hint(letter)) }
}

fn force_destroy(it: &mut Match<'_>, at: usize) -> Option<Checked<bool>> {
    let key = it.pick_copy(at, |client, id| client.role(id) != Some(Role::Authority))?;
    let id = it.checker.model[key].id;
    if it.client(at).destroy(id).is_ok() {
        return Some(Err(format!("a client destroyed the replicated actor {id}")));
    }
    it.checker.on_forced(it.machines[at].session, key);
    Some(super::game::accepted(it.client(at).force_destroy(id)))
}

fn destroy_torn_off(it: &mut Match<'_>, at: usize) -> Option<Checked<bool>> {
    let key = it.pick_copy(at, |client, id| client.role(id) == Some(Role::Authority))?;
    let id = it.checker.model[key].id;
    it.checker.on_forced(it.machines[at].session, key);
    Some(super::game::accepted(it.client(at).destroy(id)))
}

fn add_child(it: &mut Match<'_>, at: usize) -> Option<Checked<bool>> {
    let Machine { person, session, .. } = it.machines[at];
    let (account, visit) =
        (format!("{person}-{}", it.dice.below(3)), it.checker.sessions[session].visit);
    let (name, is_banned) = (account.clone(), it.dice.chance(0.1));
    let guest = Guest { name, account, visit, is_banned, ticket_expires: None };
    let url = it.door.url(&it.bed.server, &guest, &mut it.dice);
    it.client(at).add_child(&url).ok()?;
    it.checker.visit_of(session).on_child_added(&guest.account);
    Some(Ok(true))
}

fn remove_child(it: &mut Match<'_>, at: usize) -> Option<Checked<bool>> {
    let children = it.bed[it.machines[at].peer].players().iter().skip(1);
    let controller = it.dice.pick(children)?.controller;
    Some(Ok(it.client(at).remove_child(controller).is_ok()))
}

fn reopen(it: &mut Match<'_>, at: usize) -> Option<Checked<bool>> {
    it.checker.sessions[it.machines[at].session].expect_end(EndReason::Disconnect);
    it.open(at);
    Some(Ok(true))
}

fn reconnect(it: &mut Match<'_>, at: usize) -> Option<Checked<bool>> {
    let Machine { session, next_session, .. } = it.machines[at];
    (next_session.is_none() && it.client(at).state() == ClientState::Joined).then_some(())?;
    it.client(at).reconnect().ok()?;
    it.checker.sessions[session].expect_end(EndReason::Disconnect);
    let next = it.checker.reconnect(session);
    it.await_session(at, next);
    Some(Ok(true))
}

/// The new process sometimes gets the address of the old one.
fn crash(it: &mut Match<'_>, at: usize) -> Option<Checked<bool>> {
    let (peer, session) = (it.machines[at].peer, &mut it.checker.sessions[it.machines[at].session]);
    session.is_over = true;
    session.excuse(EndReason::Timeout);
    let addr = it.bed.addr(peer);
    it.bed.kill(peer);
    it.start_machine(at);
    if it.dice.chance(0.3) {
        it.bed.move_to(it.machines[at].peer, addr);
    }
    Some(Ok(true))
}
