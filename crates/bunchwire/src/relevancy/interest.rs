//! Running the replication driver, and explaining what it has decided.

use super::{Changes, ReplicationDriver, Scene};
use crate::buffers;
use crate::delivery::{Viewers, Views};
use crate::schema::ActorId;
use crate::world::{PlayerId, World, WorldError};

pub(crate) struct Interest {
    driver: Box<dyn ReplicationDriver>,
    changes: Changes,
}

impl Interest {
    pub fn new(driver: Box<dyn ReplicationDriver>) -> Self {
        Self { driver, changes: Changes::default() }
    }

    /// Has the driver bring the views up to date with the last commit.
    pub fn update(&mut self, world: &World, views: Views<'_>) {
        let (store, journal, changes) = (world.store(), world.journal(), &mut self.changes);
        buffers::truncate(&mut changes.actors, 0);
        changes.actors.extend(journal.forced.iter().map(|&slot| store[slot].id));
        changes.moved.clone_from(&journal.moved);
        changes.views.clone_from(&journal.changed_views);
        changes.removed_views.clone_from(&journal.removed_views);
        self.driver.update(&mut Scene::new(world, views), changes);
        // It hears of an end one flush later, so that the actor's last calls find their audience.
        changes.removed_actors.clear();
        changes.removed_actors.extend(journal.retired.iter().map(|&slot| store[slot].id));
    }

    pub fn follows_rules(&self) -> bool {
        self.driver.follows_rules()
    }

    pub fn why(
        &self,
        world: &World,
        viewers: &Viewers,
        actor: ActorId,
        player: PlayerId,
    ) -> Result<String, WorldError> {
        let (store, slot) = (world.store(), world.slot(actor)?);
        let viewing = world.players().get(player).ok_or(WorldError::NoSuchPlayer(player))?;
        let (record, Some((viewer, _))) = (&store[slot], viewers.seat_of(player)) else {
            return Ok("absent: the player is not connected".into());
        };
        if !record.is_replicated() {
            return Ok("torn off: it is no longer replicated".into());
        }
        if viewers[viewer].party().is_hidden(store, slot) {
            return Ok(
                "hidden: the game has hidden it, or what it follows, from this player".into()
            );
        }
        let reason = viewers.judge(world, viewing, slot);
        // The driver has yet to hear of an actor that is forced.
        let is_relevant =
            if record.is_forced { reason.is_relevant() } else { viewers.is_seen(player, slot) };
        let cause = self.driver.explain(player, record.id).unwrap_or_else(|| {
            match reason.is_relevant() == is_relevant {
                true => reason.to_string(),
                false => format!("the replication driver says so, although {reason}"),
            }
        });
        let relevancy = if is_relevant { "relevant" } else { "not relevant" };
        Ok(format!("{relevancy}: {cause}; {}", viewers.holding(store, slot, viewer)))
    }
}
