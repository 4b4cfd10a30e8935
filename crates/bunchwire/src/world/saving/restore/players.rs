//! Giving a restored world its players, all of whom are away.

use super::Result;
use crate::checkpoint::{Checkpoint, CheckpointError, Part, Subject, decode};
use crate::schema::{ActorId, PlayerController};
use crate::world::saving::forms::SavedView;
use crate::world::{PlayerId, Players, Viewpoint, World, WorldError};

type View = SavedView<Vec<u32>>;

/// Gives each player its controller, and returns the rest of what was saved of it.
pub(super) fn add(
    world: &mut World,
    checkpoint: &Checkpoint,
    last_number: u32,
) -> Result<Vec<View>> {
    let views = checkpoint.each(Part::VIEW).map(|(subject, bytes)| decode(subject, bytes));
    let views: Vec<View> = views.collect::<Result<_>>()?;
    let players = Vec::from_iter(views.iter().map(|view| (view.id, view.controller)));
    let adopted = Players::restored(last_number, &players).and_then(|restored| {
        world.players = restored;
        players.iter().try_for_each(|&(id, controller)| adopt_controller(world, id, controller))
    });
    adopted.ok_or_else(|| CheckpointError::invalid(Subject::Match, "its players are unsound"))?;
    Ok(views)
}

fn adopt_controller(world: &mut World, player: PlayerId, controller: ActorId) -> Option<()> {
    if !world.contains(controller) {
        world.players.on_controller_destroyed(player, controller);
        return Some(());
    }
    let handle = world.handle::<PlayerController>(controller)?;
    world.owning_player(handle).is_none().then(|| world.give_controller(player, handle))
}

pub(super) fn apply_view(world: &mut World, view: View) -> Result {
    let SavedView { id, pawn, viewpoint, last_position, direction, groups, .. } = view;
    let position = last_position.or_else(|| match viewpoint {
        Viewpoint::Pawn => world.position(pawn?),
        Viewpoint::Actor(target) => world.position(target),
        Viewpoint::At(place) => Some(place),
    });
    let position = position.unwrap_or_default();
    if let Some(state) = world.player_state(id) {
        world[state].connected = false;
    }
    let apply = || {
        match pawn.filter(|&pawn| world.owning_player(pawn) == Some(id)) {
            Some(pawn) => world.record_possession(id, world.slot(pawn)?),
            None => world.record_pawn(id, None),
        }
        world.set_groups(id, groups)?;
        world.set_view_direction(id, direction)?;
        world.set_viewpoint(id, Viewpoint::At(position))?;
        // A player who looked from an actor that is gone stays where it last looked from.
        if !matches!(viewpoint, Viewpoint::Actor(target) if !world.contains(target)) {
            world.set_viewpoint(id, viewpoint)?;
        }
        world.players.get_mut(id).into_iter().for_each(|player| player.position = position);
        Ok(())
    };
    apply()
        .map_err(|error: WorldError| CheckpointError::invalid(Subject::Player(id.number()), error))
}
