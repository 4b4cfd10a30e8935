//! What a client's nodes show in each frame: its pawn predicted, and the others interpolated.

use std::cell::{Ref, RefCell};
use std::rc::Weak;

use bunchwire::ActorId;
use bunchwire::play::ClientPlay;
use godot::prelude::*;

use super::ClientWorld;
use super::headings::Headings;
use crate::catalog::{Catalog, Mask};
use crate::classes::BunchwireAction;
use crate::error::{Result, or_report};
use crate::stage::{ActorNode, Actors, Stage};
use crate::steps::{Input, Steps};
use crate::veils::PEEPHOLE;

pub struct Picture {
    play: RefCell<ClientPlay>,
    headings: Headings,
    steps_per_second: u32,
}

impl Picture {
    pub fn new(catalog: &Catalog, steps_per_second: u32) -> Result<Self> {
        let mut classes = catalog.classes_in_play(steps_per_second)?;
        // It then shows when the picture of its actor has got to where that is seen again.
        if let Some(peephole) = catalog.schema().class_named(PEEPHOLE) {
            classes = classes.interpolated_class(catalog.schema(), peephole)?;
        }
        Ok(Self {
            play: ClientPlay::new(classes).into(),
            headings: Headings::default(),
            steps_per_second,
        })
    }

    pub fn play(&self) -> Ref<'_, ClientPlay> {
        self.play.borrow()
    }

    pub fn set_aim(&self, origin: [f32; 3], direction: [f32; 3]) {
        self.play.borrow_mut().set_aim(origin, direction);
    }

    pub fn shows(&self, actor: ActorId) -> bool {
        self.play().state(actor).is_some()
    }

    /// The properties of a node that it sets, and that an update therefore must not.
    pub fn drawn(&self, node: &ActorNode) -> Mask {
        let (play, masks) = (self.play(), node.class().masks);
        match play.pawn() == Some(node.id()) {
            true => node.class().rolled_back.get(),
            false => masks.interpolated | masks.teleports,
        }
    }

    pub fn update(&self, world: &ClientWorld, stage: &Stage) {
        let (nodes, last_pawn) = (stage.nodes(), self.play().pawn());
        let pawn = world.client().pawn().and_then(|it| nodes.get(it));
        let pawn = pawn.filter(|it| it.class().input_kind.is_some() && it.control().is_mine);
        let input = pawn.map(|it| Input::gather(it, nodes));
        nodes.follow_bases();
        nodes.update_seats();
        let actions = stage.locked(|| {
            let mut play = self.play.borrow_mut();
            if let Some(input) = &input {
                or_report(
                    play.set_input_value(&input.node().class().name, input).map_err(Into::into),
                );
            }
            play.update(&mut world.client_mut(), &mut Steps::new(nodes, self.steps_per_second))
        });

        // What was drawn until now has passed over its updates.
        let pawn = self.play().pawn();
        for node in [last_pawn, pawn]
            .into_iter()
            .filter(|_| pawn != last_pawn)
            .filter_map(|it| nodes.get(it?))
        {
            node.set_values(&world.values(&node, !self.drawn(&node) & !world.writing(&node)));
        }
        let all = nodes.all();
        self.headings.update(nodes, world.client().now());
        for node in &all {
            self.draw(
                node,
                self.drawn(node) & !world.writing(node) & !node.control().unsent,
                (world, stage),
            );
        }
        nodes.follow_bases();
        input.iter().for_each(Input::restore);

        all.iter().for_each(|it| it.announce_changes(self.drawn(it)));
        for (node, action) in actions.into_iter().filter_map(|it| Some((nodes.get(it.pawn)?, it))) {
            node.emit("acted", vslice![BunchwireAction::new(action, Weak::new())]);
        }
        let overruled = self.play().overruled().to_vec();
        for (node, action) in overruled.into_iter().filter_map(|it| Some((nodes.get(it.pawn)?, it)))
        {
            node.emit("overruled", vslice![u16::from(action.input)]);
        }
    }

    fn draw(&self, node: &ActorNode, mask: Mask, (world, stage): (&ClientWorld, &Stage)) {
        let masks = node.class().masks;
        let unblended = if self.headings.is_gliding(node.id()) { masks.orientation } else { 0 };
        let values = {
            let (play, client) = (self.play(), world.client());
            let Some(shown) = play.state(node.id()) else { return };
            let predicted = play.predicted(node.id());
            // A count of rounds must not wait for a correction to be smoothed.
            let smooth = masks.interpolated & !unblended;
            stage.nodes().values(node, mask, |it| match predicted {
                Some(newest) if smooth >> it & 1 == 0 => newest.value(it),
                None if unblended >> it & 1 == 1 => client.value(node.id(), it),
                _ => shown.value(it),
            })
        };
        node.set_values(&values);
    }
}
