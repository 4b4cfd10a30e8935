//! A client of a server or of a replay. The actors are the truth, and the nodes follow them.

mod endings;
mod headings;
mod picture;
mod riders;
mod world;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use bunchwire::schema::Target;
use bunchwire::{
    ActorId, CallError, Change, ClientEvent, ClientState, DespawnReason, Ending, Handle,
    PlayerState,
};
use godot::prelude::*;

use self::endings::Endings;
use self::picture::Picture;
use self::riders::Riders;
pub use self::world::{ClientWorld, Feed};
use crate::catalog::{ALL, Arguments, Mask, Method};
use crate::clock::FrameClock;
use crate::end::Closure;
use crate::error::{Result, error, or_report, warn};
use crate::footings::Footings;
use crate::monitors::Totals;
use crate::stage::{ActorNode, Actors, Arrivals, PeerId, Player, SERVER, Stage, hang, peer_id};
use crate::veils;

pub struct GameClient {
    stage: Rc<Stage>,
    world: ClientWorld,
    picture: Picture,
    riders: Riders,
    footings: Footings,
    clock: FrameClock,
    endings: Endings,
    last_ending: RefCell<Option<Ending>>,
}

impl GameClient {
    pub fn new(feed: Feed, stage: Stage, steps_per_second: u32) -> Result<Self> {
        let stage = Rc::new(stage);
        Ok(Self {
            world: ClientWorld::new(feed, stage.clone()),
            picture: Picture::new(stage.catalog(), steps_per_second)?,
            riders: Riders::default(),
            footings: Footings::default(),
            clock: FrameClock::new(),
            endings: Endings::default(),
            last_ending: RefCell::default(),
            stage,
        })
    }

    pub fn stage(&self) -> &Stage {
        &self.stage
    }

    pub fn world(&self) -> &ClientWorld {
        &self.world
    }

    pub fn picture(&self) -> &Picture {
        &self.picture
    }

    pub fn begin_frame(&self) -> Option<Closure> {
        self.world.receive(self.clock.next_frame());
        self.note_local_player();
        self.forget_freed();
        self.update_control();
        while let Some(mut events) = self.world.next_events().filter(|_| self.stage.is_open()) {
            self.run_last_calls(&mut events);
            self.spawn(&events);
            events
                .into_iter()
                .take_while(|_| self.stage.is_open())
                .for_each(|it| self.on_event(it));
        }
        if self.stage.is_open() {
            self.endings.take_last_values(&self.world, &self.stage);
            self.picture.update(&self.world, &self.stage);
            self.endings.despawn(&self.world, &self.stage, |actor, _| !self.picture.shows(actor));
            self.follow_veils();
            self.riders.update(&self.world, &self.stage);
        }
        let is_over = self.world.client().state() == ClientState::Idle;
        is_over.then(|| self.last_ending.take().map(Closure::from))?
    }

    pub fn end_frame(&self) {
        let (nodes, driven) = (self.stage.nodes(), self.stage.nodes().driven());
        let own = driven.iter().filter(|it| self.world.chooses_base(it)).cloned();
        self.footings.update(&self.world, nodes, &Vec::from_iter(own));
        driven.iter().for_each(|it| self.world.read_node(it));
        self.world.send(self.clock.now());
    }

    /// Gives the sender as whose call the method is to run on this machine too, if it is.
    pub fn call(
        &self,
        node: &ActorNode,
        method: &Method,
        arguments: Arguments<'_>,
        peer: PeerId,
    ) -> Result<Option<PeerId>> {
        let rpc = node.class().rpc_of(method, Target::Server);
        let rpc = rpc
            .ok_or_else(|| error!("only the server calls it, unless it has @rpc(\"any_peer\")"))?;
        if peer != 0 && peer != SERVER {
            return Err(error!("a client calls only the server"));
        }
        match self.world.client_mut().call_with(node.id(), rpc, arguments) {
            Ok(()) => {
                Ok(self.stage.roster().local().get().filter(|_| method.calls_local() && peer == 0))
            }
            Err(CallError::NotOwner(_)) => Err(error!(
                "only its owner calls an actor: call the player's pawn, and pass this node"
            )),
            Err(error) => Err(error.into()),
        }
    }

    pub fn totals(&self) -> Totals {
        let connection = self.world.client().connection();
        let mut totals = connection.iter().fold(Totals::default(), |all, it| all.with(&it.traffic));
        totals.corrections = self.picture.play().corrections() as f64;
        totals
    }

    pub fn disconnect(&self) {
        self.world.client_mut().disconnect();
    }

    pub fn linger(&self) -> bool {
        let now = self.clock.next_frame();
        self.world.receive(now);
        while self.world.next_events().is_some() {}
        self.world.send(now);
        self.world.playback().is_ok() || self.world.client().is_settled()
    }

    fn note_local_player(&self) {
        let client = self.world.client();
        let state = client.players().first().and_then(|it| client.get(it.controller)?.player_state);
        self.stage.roster().local().set(state.map(peer_id));
    }

    fn forget_freed(&self) {
        for node in self.stage.nodes().matching(|it| it.properties().is_freed()) {
            self.stage.nodes().remove(&node);
            let class = &node.class().name;
            error!("a {class} was freed on a client, which now lacks it: free it on the server")
                .report();
        }
    }

    /// The nodes of a map that is left go before any other event is told, so their calls must come first.
    fn run_last_calls(&self, events: &mut Vec<ClientEvent>) {
        let is_left = |it: &ClientEvent| match *it {
            ClientEvent::Despawned { reason, .. } => ends_map(reason),
            _ => false,
        };
        if events.iter().any(is_left) {
            let has_node = |it: &mut ClientEvent| match it {
                ClientEvent::Rpc(call) => self.stage.nodes().get(call.actor()).is_some(),
                _ => false,
            };
            Vec::from_iter(events.extract_if(.., has_node))
                .into_iter()
                .for_each(|it| self.on_event(it));
        }
    }

    /// Makes all of a frame's nodes before any event is told, so that each finds those that it refers to.
    fn spawn(&self, events: &[ClientEvent]) {
        for event in events {
            if let ClientEvent::Despawned { actor, reason, .. } = *event {
                self.endings.note(actor, reason);
            }
        }
        self.endings.despawn(&self.world, &self.stage, |_, reason| ends_map(reason));

        let mut arrivals = Arrivals::new(&self.stage, &self.world);
        if let Some(ClientEvent::LoadMap(map)) =
            events.iter().rfind(|it| matches!(it, ClientEvent::LoadMap(_)))
        {
            or_report(arrivals.add_map(map));
        }
        for event in events {
            if let ClientEvent::Spawned(actor) = *event {
                arrivals.add_actor(actor);
            }
        }
        arrivals.enter();
    }

    fn follow_veils(&self) {
        let (mut hidden, mut shown) = (Vec::new(), Vec::new());
        for (actor, peephole) in veils::peepholes(&self.world.client()) {
            match (self.stage.nodes().get(actor), peephole) {
                (Some(node), None) => hidden.push((node, DespawnReason::Relevancy.name())),
                (None, Some(peephole)) if self.picture.shows(peephole) => shown.push(actor),
                _ => {}
            }
        }
        self.stage.despawn(&hidden);
        self.unpark(shown);
    }

    fn unpark(&self, mut actors: Vec<ActorId>) {
        actors.retain(|&it| self.stage.is_parked(it) && self.world.client().contains(it));
        if actors.is_empty() {
            return;
        }
        let mut arrivals = Arrivals::new(&self.stage, &self.world);
        actors.into_iter().for_each(|it| arrivals.add_actor(it));
        arrivals.enter();
        // The library has had them all along, so it tells of no change in what refers to them.
        for node in self.stage.nodes().matching(|it| it.class().masks.references != 0) {
            self.refresh(&node, node.class().masks.references, false);
        }
    }

    fn update_control(&self) {
        for node in self.stage.nodes().all() {
            let old = node.set_control(self.world.control(&node));
            // It may have a base that the server has never given it.
            if old.is_moved_here && !node.control().is_moved_here {
                hang(&self.stage, &self.world, &node);
            }
            node.announce_control(old);
        }
    }

    fn on_event(&self, event: ClientEvent) {
        let node = |actor| self.stage.nodes().get(actor);
        match event {
            ClientEvent::Joined { resumed, .. } => self.stage.emit("joined", vslice![resumed]),
            ClientEvent::Reconnecting { attempt, .. } => {
                self.stage.emit("reconnecting", vslice![attempt])
            }
            ClientEvent::Closed(ending) => _ = self.last_ending.replace(Some(ending)),
            ClientEvent::Spawned(actor) => {
                self.on_player_state(actor);
                // A new one has had no place yet.
                node(actor).iter().for_each(|it| self.riders.note(&self.world, it, Duration::ZERO));
                // One that is back before its node was freed has missed some changes.
                node(actor).iter().for_each(|it| self.refresh(it, ALL, true));
            }
            ClientEvent::Changed(change) => self.on_change(change),
            ClientEvent::Despawned { actor, .. } => self.on_player_gone(actor),
            ClientEvent::Granted { actor, .. } => {
                node(actor).iter().for_each(|it| self.world.on_granted(it))
            }
            ClientEvent::Rpc(call) => {
                // A call can overtake a peephole.
                self.unpark(vec![call.actor()]);
                or_report(self.stage.run_call(&call, SERVER));
            }
            ClientEvent::CallsLost { actor, count, .. } => {
                node(actor).iter().for_each(|it| it.emit("calls_lost", vslice![count]));
            }
            ClientEvent::Killcam(clip) => self.stage.announce_killcam(&clip),
            ClientEvent::Warning(text) => warn(&text),
            _ => {}
        }
    }

    fn on_change(&self, Change { actor, properties, relations, .. }: Change) {
        self.on_player_state(actor);
        let Some(node) = self.stage.nodes().get(actor) else { return };
        let masks = node.class().masks;
        // With a new owner it is sent other properties, which may be zero as before.
        let changed =
            properties | if relations { masks.for_owner | masks.not_for_owner } else { 0 };
        self.refresh(&node, changed, relations || changed & masks.parent != 0);
    }

    fn refresh(&self, node: &ActorNode, changed: Mask, may_have_moved: bool) {
        let is_moved = may_have_moved && hang(&self.stage, &self.world, node);
        self.riders.note(&self.world, node, riders::PATIENCE);
        let changed = changed | if is_moved { node.class().masks.position } else { 0 };
        let due = changed & !self.picture.drawn(node) & !self.world.writing(node);
        node.set_values(&self.world.values(node, due));
        node.announce_changes(due);
    }

    fn on_player_state(&self, actor: ActorId) {
        let player = |state: Handle<PlayerState>| {
            let PlayerState { name, connected, .. } = self.world.client().get(state)?.clone();
            Some(Player { name, is_connected: connected, state, id: None })
        };
        let state = self.world.client().handle(actor);
        let Some(player) = state.and_then(player) else { return };
        let is_connected = player.is_connected;
        match (self.stage.roster().note(player), is_connected) {
            ((peer, was @ (None | Some(false))), true) => {
                self.stage.emit("player_joined", vslice![peer, was.is_some()])
            }
            ((peer, Some(true)), false) => self.stage.emit("player_left", vslice![peer, ""]),
            _ => {}
        }
    }

    fn on_player_gone(&self, actor: ActorId) {
        let peer = peer_id(actor);
        let is_state = self.stage.roster().get(peer).is_ok_and(|it| it.state == actor);
        if is_state && !self.world.client().contains(actor) {
            self.stage.remove_player(peer);
        }
    }
}

fn ends_map(reason: DespawnReason) -> bool {
    matches!(reason, DespawnReason::Level | DespawnReason::Closed)
}
