//! The server's half of prediction, and of what owners write.

use std::cell::RefCell;

use bunchwire::play::{PawnAction, ServerPlay, Sight};
use bunchwire::{ActorId, Server, ServerEvent};
use godot::prelude::*;

use super::{ServerWorld, writes};
use crate::catalog::Catalog;
use crate::error::{Result, or_report};
use crate::rewind::Past;
use crate::stage::{ActorNode, Actors, Base, NodeTable, Stage};
use crate::steps::{Input, Steps};

pub struct Pawns {
    play: RefCell<ServerPlay>,
    steps_per_second: u32,
}

impl Pawns {
    pub fn new(catalog: &Catalog, steps_per_second: u32) -> Result<Self> {
        let play = ServerPlay::new(catalog.classes_in_play(steps_per_second)?);
        Ok(Self { play: play.into(), steps_per_second })
    }

    /// Tell it only of remote players. Any other pawn takes the input that its node has.
    pub fn on_event(&self, server: &Server, event: &ServerEvent) {
        self.play.borrow_mut().on_event(server, event);
    }

    /// Applies the writes and inputs that are due, and gives the actions.
    pub fn update(&self, world: &ServerWorld, stage: &Stage) -> Vec<PawnAction<Variant>> {
        let (nodes, moved) = (stage.nodes(), |it: &ActorNode| it.class().masks.driven());
        let driven = nodes.driven();
        let pawns = driven.iter().filter(|it| it.class().input_kind.is_some());
        let inputs = Vec::from_iter(pawns.map(|it| Input::gather(it.clone(), nodes)));
        driven.iter().for_each(|it| world.read_node(it, moved(it)));
        nodes.follow_bases();

        // The rounding of that must not pass for the game's own move, which would overrule a writer.
        let mut changed =
            Vec::from_iter(driven.iter().filter(|it| it.properties().base().is_some()).cloned());
        let mut boarded = Vec::new();
        let actions = stage.locked(|| {
            let (mut host, mut play) = (world.host_mut(), self.play.borrow_mut());
            host.apply_writes(|write| {
                if let Some(node) = nodes.get(write.actor()) {
                    play.discount_lag(write);
                    if writes::check(write, &node, nodes) && write.is_boarding() {
                        boarded.extend(
                            node.properties().spatial().map(|it| (node.clone(), it.position())),
                        );
                    }
                    changed.push(node);
                }
            });
            for input in inputs.iter().filter(|it| host.contains(it.node().id())) {
                or_report(
                    play.set_input_value(&host, input.node().id(), input).map_err(Into::into),
                );
            }
            play.update(&mut host, &mut Steps::new(nodes, self.steps_per_second))
        });
        for (node, _) in &boarded {
            let carrier = world.carrier(node.id()).and_then(|it| nodes.get(it));
            node.properties().set_base(carrier.and_then(|it| Base::of(&it)));
        }
        changed.extend(inputs.iter().map(|it| it.node().clone()));
        changed.sort_by_key(|it| it.id());
        changed.dedup_by_key(|it| it.id());
        changed.iter().filter(|it| it.root().is_some()).for_each(|it| {
            world.write_node(it, it.class().rolled_back.get() | it.class().masks.written)
        });
        boarded.iter().for_each(|(node, from)| world.glides().start(node, *from));
        inputs.iter().for_each(Input::restore);
        actions
    }

    pub fn past(&self, sight: &Sight, shooter: Option<ActorId>, nodes: &NodeTable) -> Past {
        Past::of(&self.play.borrow().rewind(sight), shooter, nodes)
    }
}
