//! A dedicated or listen server. The game's nodes are the truth, and the actors follow them.

mod calls;
mod glides;
mod host_player;
mod logins;
mod pawns;
mod players;
mod saved;
mod spawner;
mod world;
mod writes;

use std::cell::Cell;
use std::rc::Rc;

use bunchwire::host::ServerHost;
use bunchwire::play::Sight;
use bunchwire::{ActorId, PlayerId, Relevancy, ServerEvent};
use godot::prelude::*;

pub use self::host_player::HostPlayer;
use self::logins::Logins;
use self::pawns::Pawns;
use self::players::{Joining, Players};
use self::saved::Saved;
use self::spawner::Spawner;
pub use self::world::ServerWorld;
use crate::catalog::{ALL, Arguments, Method};
use crate::classes::{BunchwireAction, BunchwireSession};
use crate::clock::FrameClock;
use crate::end::Closure;
use crate::error::{Result, error, or_report, warn};
use crate::footings::Footings;
use crate::monitors::Totals;
use crate::stage::{ActorNode, Actors, Arrivals, PeerId, Stage};

pub struct GameServer {
    stage: Rc<Stage>,
    world: ServerWorld,
    clock: FrameClock,
    spawner: Spawner,
    pawns: Pawns,
    footings: Footings,
    players: Players,
    logins: Logins,
    saved: Saved,
    /// The current map came from a checkpoint.
    is_restored: Cell<bool>,
    host_player: Option<HostPlayer>,
}

impl GameServer {
    pub fn new(
        (mut host, host_player): (ServerHost, Option<HostPlayer>),
        stage: Stage,
        steps_per_second: u32,
    ) -> Result<Self> {
        let stage = Rc::new(stage);
        Ok(Self {
            clock: FrameClock::new(),
            spawner: Spawner::default(),
            pawns: Pawns::new(stage.catalog(), steps_per_second)?,
            footings: Footings::default(),
            players: Players::new(&host, stage.clone()),
            logins: Logins::review(&mut host),
            saved: Saved::default(),
            is_restored: host.is_restored().into(),
            world: ServerWorld::new(host, stage.clone()),
            host_player,
            stage,
        })
    }

    pub fn stage(&self) -> &Stage {
        &self.stage
    }

    pub fn world(&self) -> &ServerWorld {
        &self.world
    }

    pub fn is_restored(&self) -> bool {
        self.is_restored.get()
    }

    pub fn saved(&self) -> &Saved {
        &self.saved
    }

    /// Makes the nodes of the map, and of whatever else the library has.
    pub fn load_world(&self) {
        let (map, actors) = {
            let host = self.world.host();
            self.spawner.on_new_map(&host);
            (host.map().to_owned(), Vec::from_iter(host.actors()))
        };
        let mut arrivals = Arrivals::new(&self.stage, &self.world);
        or_report(arrivals.add_map(&map));
        actors.into_iter().for_each(|it| arrivals.add_actor(it));
        arrivals.enter();
    }

    pub fn travel(&self, map: &str, keeps_pawns: bool) -> Result {
        self.is_restored.set(false);
        let pawns = Vec::from_iter(self.world.host().players().filter_map(|it| it.pawn));
        self.world.host_mut().travel(map, if keeps_pawns { &pawns } else { &[] })?;
        self.world.despawn(self.stage.nodes().all().iter().map(|it| it.id()), "level");
        self.load_world();
        Ok(())
    }

    /// A root has entered or left the tree.
    pub fn notice(&self, root: InstanceId) {
        self.spawner.notice(root);
    }

    /// A node is leaving the tree, and may be freed before the next flush.
    pub fn read_last(&self, node: &ActorNode) {
        if self.stage.require_unlocked().is_ok() && self.world.host().contains(node.id()) {
            // Its parts may have been freed just before it.
            let left = node.properties().among(ALL).filter(|it| it.node().is_some());
            self.world.read_node(node, left.fold(0, |all, it| all | 1 << it.index()));
        }
    }

    pub fn follow_tree(&self) {
        let spawned = self.spawner.follow(&self.stage, &mut self.world.host_mut());
        spawned.iter().for_each(|it| _ = it.set_control(self.world.control(it)));
    }

    pub fn set_group(&self, node: &ActorNode, group: u32) -> Result {
        self.spawner.set_relevancy(&mut self.world.host_mut(), node, Relevancy::Group(group))
    }

    pub fn player(&self, peer: PeerId) -> Result<PlayerId> {
        self.stage.roster().get(peer)?.id.ok_or_else(|| error!("there is no player {peer}"))
    }

    pub fn possess(&self, peer: PeerId, pawn: Option<&ActorNode>) -> Result {
        let player = self.player(peer)?;
        let old = self.world.host().pawn(player).and_then(|it| self.stage.nodes().get(it));
        match pawn {
            Some(pawn) => self.world.host_mut().possess(player, pawn.id())?,
            None => self.world.host_mut().unpossess(player)?,
        }
        old.as_deref().into_iter().chain(pawn).for_each(|it| self.world.update_control(it));
        Ok(())
    }

    /// Possesses a node before it enters the tree.
    pub fn add_pawn(&self, peer: PeerId, root: &Gd<Node>) -> Result {
        let player = self.player(peer)?;
        let node = spawner::spawn(&self.stage, &mut self.world.host_mut(), root)?;
        self.world.host_mut().possess(player, node.id())?;
        let old = node.set_control(self.world.control(&node));
        self.stage.session().into_iter().for_each(|mut it| it.add_child(root));
        node.announce_control(old);
        Ok(())
    }

    pub fn rewind(&self, sight: &Sight, shooter: Option<ActorId>, query: &Callable) -> Variant {
        self.pawns.past(sight, shooter, self.stage.nodes()).visit(self.stage.nodes(), query)
    }

    pub fn begin_frame(self: &Rc<Self>) -> Option<Closure> {
        let now = self.clock.next_frame();
        self.world.glides().restore(self.stage.nodes());
        self.follow_tree();
        self.world.host_mut().begin_frame(now);
        if let Some(player) = &self.host_player {
            let killcams = player.receive(&mut self.world.host_mut(), now);
            killcams.iter().for_each(|it| self.stage.announce_killcam(it));
        }
        self.answer_logins();
        while let Some(event) = self.next_event() {
            self.on_event(event);
        }
        if self.stage.is_open() {
            self.follow_tree();
            self.step();
        }
        let host = self.world.host();
        let reason = if host.has_handed_over() { "handover" } else { "shutdown" };
        host.is_shut_down().then(|| Closure { reason, detail: String::new() })
    }

    pub fn end_frame(&self) {
        self.follow_tree();
        self.footings.update(&self.world, self.stage.nodes(), &self.stage.nodes().driven());
        for node in self.stage.nodes().all() {
            self.world.read_node(&node, ALL);
            // Only the game gives an actor an owner, which is told at once. The library may take one away.
            if node.control().owner.is_some() {
                self.world.update_control(&node);
            }
        }
        let has_flushed = {
            let mut host = self.world.host_mut();
            self.saved.hand_to(&mut host);
            let tick = host.tick_number();
            self.host_player.iter().for_each(|it| it.send(&mut host, self.clock.now()));
            host.end_frame(self.clock.now());
            host.tick_number() > tick
        };
        if has_flushed {
            self.world.announce_flush();
        }
        if self.host_player.is_some() {
            self.world.glides().shift(self.stage.nodes());
        }
    }

    pub fn call(
        &self,
        node: &ActorNode,
        method: &Method,
        arguments: Arguments<'_>,
        peer: PeerId,
    ) -> Result<Option<PeerId>> {
        calls::make((&self.world, &self.stage), (node, method), arguments, peer)
    }

    pub fn totals(&self) -> Totals {
        let host = self.world.host();
        let remote = host.connections().filter(|it| !self.is_host_player(it.addr));
        remote.fold(Totals::default(), |all, it| all.with(&it.traffic))
    }

    pub fn disconnect(&self) {
        let mut host = self.world.host_mut();
        if !host.has_handed_over() {
            host.shut_down("");
        }
    }

    pub fn linger(&self) -> bool {
        let (mut host, now) = (self.world.host_mut(), self.clock.next_frame());
        host.begin_frame(now);
        while host.poll_event().is_some() {}
        if let Some(player) = &self.host_player {
            player.receive(&mut host, now);
            player.send(&mut host, now);
        }
        host.end_frame(now);
        host.is_shut_down()
    }

    fn step(self: &Rc<Self>) {
        self.footings.release(&self.world, &self.stage.nodes().driven());
        self.stage.nodes().update_seats();
        for action in self.pawns.update(&self.world, &self.stage) {
            if let Some(node) = self.stage.nodes().get(action.pawn) {
                node.emit(
                    "acted",
                    &[BunchwireAction::new(action, Rc::downgrade(self)).to_variant()],
                );
            }
        }
    }

    fn is_host_player(&self, addr: std::net::SocketAddr) -> bool {
        self.host_player.as_ref().is_some_and(|it| it.is_at(addr))
    }

    fn answer_logins(&self) {
        while let Some((login, session)) = self.logins.next().zip(self.stage.session()) {
            let check = match self.is_host_player(login.addr) {
                true => Callable::invalid(),
                false => session.cast::<BunchwireSession>().bind().login_check(),
            };
            let answer = logins::ask(&check, &login);
            self.world.host_mut().answer_login(login.id, answer);
        }
    }

    fn next_event(&self) -> Option<ServerEvent> {
        self.stage.is_open().then(|| self.world.host_mut().poll_event())?
    }

    fn on_event(&self, event: ServerEvent) {
        let tell_pawns = || self.pawns.on_event(&self.world.host(), &event);
        match event {
            ServerEvent::Joined { player, ref name, resumed, .. } => {
                let Some(state) = self.world.host().player_state(player) else { return };
                let addr = self.world.host().connection(player).map(|it| it.addr);
                let is_local = addr.is_some_and(|it| self.is_host_player(it));
                if !is_local {
                    tell_pawns();
                }
                self.players.on_joined(
                    player,
                    state,
                    name.clone(),
                    Joining { is_resume: resumed, is_local },
                );
            }
            ServerEvent::Left { player, ref ending, kept, .. } => {
                // A restored player may turn out to be the one at this machine.
                if self.players.is_connected(player) {
                    tell_pawns();
                }
                self.players.on_left(player, ending);
                if !kept {
                    self.players.on_gone(player);
                }
            }
            ServerEvent::Expired { player, .. } => self.players.on_gone(player),
            ServerEvent::NeedsPawn { player, .. } => self.players.on_needs_pawn(player),
            ServerEvent::Rpc { player, ref call, .. } => {
                tell_pawns();
                calls::take((&self.world, &self.stage), player, call);
            }
            ServerEvent::Warning(ref text) => warn(text),
            _ => {}
        }
    }
}
