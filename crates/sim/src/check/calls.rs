//! Calls: each arrives at most once, intact, on its own actor, and only where it may. Reliable ones
//! arrive in order, and none goes missing while its channel lives. A client is told of each of its
//! own that does.

use std::collections::{BTreeMap, BTreeSet};

use bunchwire::{ActorId, Call, Client, EndReason, PlayerId, Role};

use super::copies::Stage;
use super::{Checker, Session, seated};
use crate::Checked;
use crate::classes::{Ask, Hint, Letter, Murmur, Shout, Tell, Whisper};
use crate::model::{Frame, Key, Model, Player, SessionId};
use crate::tally::Log;
use crate::values::filler;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    FromClient(SessionId),
    ToOwner(SessionId),
    Multicast,
}

pub struct Sent {
    target: Key,
    route: Route,
    is_reliable: bool,
    frame: Frame,
    letter: Letter,
}

/// One direction of one connection. Calls are known by their serial numbers.
#[derive(Default)]
pub struct Mailbox {
    arrived: BTreeSet<usize>,
    /// For each actor, the last reliable call on it or on its sub-objects.
    last_reliable: BTreeMap<Key, usize>,
    /// The calls that have to arrive.
    owed: Vec<usize>,
    /// For each actor, a client's reliable calls that have neither run nor been reported lost.
    unaccounted: BTreeMap<Key, u32>,
}

impl Mailbox {
    pub(super) fn account_for(&mut self, model: &Model, root: Key, count: u32) -> Checked {
        let left = self.unaccounted.entry(root).or_default();
        ensure!(count <= *left, "more calls on {} ran or were lost than were made", model[root]);
        *left -= count;
        Ok(())
    }

    fn receive(&mut self, model: &Model, calls: &[Sent], serial: usize) -> Checked {
        let (entity, root) = (&model[calls[serial].target], model.root(calls[serial].target));
        ensure!(self.arrived.insert(serial), "call {serial} on {entity} arrived twice");
        if calls[serial].is_reliable {
            let last = self.last_reliable.insert(root, serial);
            ensure!(last < Some(serial), "call {serial} on {entity} arrived after a later one");
            self.owed.retain(|&other| other != serial);
            let is_skipped = |&&it: &&usize| it < serial && model.root(calls[it].target) == root;
            if let Some(skipped) = self.owed.iter().find(is_skipped) {
                return Err(format!("call {serial} on {entity} arrived without call {skipped}"));
            }
        }
        Ok(())
    }
}

impl Checker {
    /// The argument for the next call.
    pub fn letter(&self, about: Option<ActorId>, bytes: usize) -> Letter {
        let serial = self.calls.len() as u32;
        Letter { serial, about, body: filler(serial, bytes) }
    }

    /// Where a call to an actor's owner should go, unless it should be refused.
    pub fn route_to_owner(&self, key: Key) -> Option<Route> {
        let session = self.model.owning_player(key)?.session()?;
        let is_hidden = self.model.is_hidden(key, &seated(&self.model, session));
        (!is_hidden).then_some(Route::ToOwner(session))
    }

    /// Notes a call that was accepted for sending.
    pub fn on_sent(&mut self, target: Key, route: Route, is_reliable: bool, letter: Letter) {
        let (model, serial) = (&self.model, self.calls.len());
        self.calls.push(Sent { target, route, is_reliable, frame: model.frame, letter });
        for (id, session) in self.sessions.iter_mut().enumerate().filter(|_| is_reliable) {
            if route == Route::FromClient(id) {
                *session.to_server.unaccounted.entry(model.root(target)).or_default() += 1;
                if [target, model.root(target)]
                    .iter()
                    .all(|&key| session.has_live_channel(model, key))
                {
                    session.to_server.owed.push(serial);
                }
            } else if (route == Route::Multicast || route == Route::ToOwner(id))
                && model.players.iter().any(|player| player.session() == Some(id))
            {
                // The flush strikes it out again unless the connection sees the actor.
                session.to_client.owed.push(serial);
            }
        }
    }

    /// Finds the call that has arrived, and checks its actor and arguments.
    fn identify(&self, call: &Call, may_lack: impl Fn(ActorId) -> bool) -> Checked<usize> {
        let letter = (call.get().map(|Ask(it)| it))
            .or_else(|| call.get().map(|Hint(it)| it))
            .or_else(|| call.get().map(|Tell(it)| it))
            .or_else(|| call.get().map(|Whisper(it)| it))
            .or_else(|| call.get().map(|Shout(it)| it))
            .or_else(|| call.get().map(|Murmur(it)| it));
        let found = letter.and_then(|it| Some((self.calls.get(it.serial as usize)?, it)));
        let (sent, letter) = found.ok_or_else(|| format!("nobody called {call:?}"))?;
        let (serial, entity) = (letter.serial as usize, &self.model[sent.target]);
        ensure!(call.actor() == entity.id, "call {serial} on {entity} reached {}", call.actor());
        let is_intact = letter.body == sent.letter.body && call.rpc().reliable == sent.is_reliable;
        ensure!(is_intact, "call {serial} on {entity} was garbled");
        let about = sent.letter.about.filter(|&about| !may_lack(about));
        ensure!(letter.about == about, "call {serial} refers to {:?}, not {about:?}", letter.about);
        Ok(serial)
    }

    pub(super) fn on_client_call(
        &mut self,
        id: SessionId,
        client: &Client,
        call: &Call,
        log: &mut Log,
    ) -> Checked {
        let lacks = |it| !client.contains(it) || client.role(it) == Some(Role::Authority);
        let serial = self.identify(call, lacks)?;
        let (sent, session) = (&self.calls[serial], &mut self.sessions[id]);
        let entity = &self.model[sent.target];
        let is_there = session.copies[sent.target].stage == Stage::Spawned;
        ensure!(is_there, "call {serial} ran on {entity}, which the client does not have");
        let is_allowed = (sent.route == Route::Multicast || sent.route == Route::ToOwner(id))
            && session.exposures[sent.target].grants(sent.frame, sent.frame).next().is_some();
        ensure!(is_allowed, "call {serial} on {entity} was secret from this client");
        log.count(match (sent.route, sent.is_reliable) {
            (Route::Multicast, true) => "arrived: reliable multicast",
            (Route::Multicast, false) => "arrived: unreliable multicast",
            (_, true) => "arrived: reliable call to owner",
            (_, false) => "arrived: unreliable call to owner",
        });
        session.to_client.receive(&self.model, &self.calls, serial)
    }

    pub(super) fn on_server_call(
        &mut self,
        player: PlayerId,
        call: &Call,
        log: &mut Log,
    ) -> Checked {
        let model = &self.model;
        let caller = model.player(player).and_then(Player::session).map(|it| &self.sessions[it]);
        let may_name = |key| {
            model[key].exists && caller.is_some_and(|it| it.may_name(model, key, self.last_flush))
        };
        let serial = self.identify(call, |it| !model.key(it.guid()).is_some_and(may_name))?;
        let sent = &self.calls[serial];
        let entity = &model[sent.target];
        let owner = model.owning_player(sent.target).filter(|owner| owner.id == player);
        let session =
            owner.and_then(Player::session).filter(|&it| sent.route == Route::FromClient(it));
        let Some(session) = session.filter(|_| entity.ended.is_none()) else {
            return Err(format!(
                "call {serial} on {entity} ran for {player:?}, who may not make it"
            ));
        };
        log.count(if sent.is_reliable {
            "arrived: reliable call to server"
        } else {
            "arrived: unreliable call to server"
        });
        let mailbox = &mut self.sessions[session].to_server;
        mailbox.account_for(model, model.root(sent.target), sent.is_reliable.into())?;
        mailbox.receive(model, &self.calls, serial)
    }
}

impl Session {
    /// Whether the client's channel for an actor that it owns is certain not to be closing.
    fn has_live_channel(&self, model: &Model, key: Key) -> bool {
        let (exposure, newest) =
            (&self.exposures[key], &model[key].history[self.copies[key].version]);
        let is_first_time = exposure.times_owned == 1 && self.copies[key].is_owned;
        exposure.owned_since.is_some_and(|since| is_first_time || newest.frame >= since)
    }

    /// Strikes out the calls that this flush may rightly drop.
    pub(super) fn revise_debts(&mut self, model: &Model, calls: &[Sent], players: &[&Player]) {
        let both = |serial: usize| [calls[serial].target, model.root(calls[serial].target)];
        self.to_server.owed.retain(|&serial| {
            both(serial).iter().all(|&it| self.exposures[it].owned_since.is_some())
        });
        self.to_client.owed.retain(|&serial| {
            let [target, root] = both(serial);
            let is_seen = |key: Key| self.exposures[key].is_sure && !model.is_hidden(key, players);
            let is_never_shown = self.may_hold_calls && model[root].is_unloaded;
            is_seen(target) && is_seen(root) && !is_never_shown
        });
        self.forgive_forced(model, calls);
    }

    /// A client that is still loading a map never has its actors, if the server travels on.
    pub(super) fn forgive_level(&mut self, model: &Model, calls: &[Sent]) {
        self.to_client.owed.retain(|&serial| {
            let root = &model[model.root(calls[serial].target)];
            !root.is_placed || root.is_unloaded
        });
    }

    pub(super) fn forgive_forced(&mut self, model: &Model, calls: &[Sent]) {
        self.to_client.owed.retain(|&serial| {
            let target = calls[serial].target;
            !self.copies[target].is_forced && !self.copies[model.root(target)].is_forced
        });
    }

    /// A player has left the connection, and may have been the one that a call concerned.
    pub(super) fn forgive_all(&mut self) {
        self.to_client.owed.clear();
        self.to_server.owed.clear();
    }

    /// A handover that reports no loss has lost no reliable call.
    pub(super) fn check_handover(&mut self, model: &Model, calls: &[Sent]) -> Checked {
        // A client that the goodbye has not reached cannot know what else has not.
        let may_have_timed_out = self.excuses.contains(&EndReason::Timeout);
        if may_have_timed_out {
            self.to_server.unaccounted.clear();
        }
        if may_have_timed_out || self.may_hold_calls {
            self.to_client.owed.clear();
        }
        self.check_debts(model, calls)
    }

    pub(super) fn check_debts(&self, model: &Model, calls: &[Sent]) -> Checked {
        for (&root, &count) in &self.to_server.unaccounted {
            ensure!(count == 0, "{count} reliable calls on {} were lost in silence", model[root]);
        }
        match self.to_client.owed.iter().chain(&self.to_server.owed).next() {
            Some(&serial) => Err(format!(
                "reliable call {serial} on {} never arrived",
                model[calls[serial].target]
            )),
            None => Ok(()),
        }
    }
}
