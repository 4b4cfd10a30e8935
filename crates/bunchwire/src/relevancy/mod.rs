//! Which actors each player gets.
//!
//! Each actor has a [`Relevancy`](crate::Relevancy) rule. A [`ReplicationDriver`] decides which pairs
//! of player and actor to look at each flush, and tells replication what enters and leaves a view.
//! The two that ship give the same answers: [`Plain`] by looking at every pair, and [`Graph`] by
//! looking only at those that may have changed.

// To add a rule, change `Relevancy` in `schema/class.rs`, and `judge_within` and `Reason` in `world/rules.rs`,
// and give it a node in `graph.rs`. Check the defaults that it gets in `Reason::is_relevant`, `Record::leader`,
// `Scene::rule` and `set_relevancy`, and model it in the simulation's `model/rules.rs`. For a class to name it,
// also change `schema/file`, the derive and the C interface.

mod graph;
mod grid;
mod interest;
mod scene;

pub use graph::Graph;
pub(crate) use interest::Interest;
pub use scene::Scene;

use crate::schema::ActorId;
use crate::world::PlayerId;
pub use crate::world::rules::Reason;

/// Keeps the players' views up to date. Register one with a [`Registry`](crate::Registry), and choose
/// it with `ReplicationDriverClassName`.
///
/// Hiding and dormancy apply after the driver, whatever it says.
///
/// ```
/// # use bunchwire::*;
/// use bunchwire::relevancy::{Changes, ReplicationDriver, Scene};
///
/// /// Shows everything to everybody, as for a tournament's commentators.
/// struct Omniscient;
///
/// impl ReplicationDriver for Omniscient {
///     fn update(&mut self, scene: &mut Scene<'_>, _: &Changes) {
///         let actors: Vec<_> = scene.actors().collect();
///         for player in scene.players().collect::<Vec<_>>() {
///             actors.iter().for_each(|&actor| scene.set(player, actor, true));
///         }
///     }
/// }
///
/// # let mut setup = Setup::new(Schema::builder().build()?);
/// setup.registry.add_replication_driver("/Script/MyGame.Omniscient", || Omniscient);
/// setup.settings.replication_driver_class_name = "MyGame.Omniscient".into();
/// setup.check()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait ReplicationDriver: Send {
    /// Runs once in each flush. Pairs that it does not mention stay as they are.
    fn update(&mut self, scene: &mut Scene<'_>, changes: &Changes);

    /// Why the driver departs from the actor's rule for this player, if it does.
    fn explain(&self, _player: PlayerId, _actor: ActorId) -> Option<String> {
        None
    }

    /// Whether it keeps out of a view only what the rules do. Otherwise a killcam takes every actor that
    /// its recipient lacked for a secret.
    fn follows_rules(&self) -> bool {
        false
    }
}

/// What has happened since a driver last ran. Removals came first.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Changes {
    /// Actors that are gone. Replication has taken them out of all views.
    pub removed_actors: Vec<ActorId>,
    /// Players that have lost their connection, and with it their whole view.
    pub removed_views: Vec<PlayerId>,
    /// Actors that are new, or whose rule, owner or other relations changed. They may have moved too.
    pub actors: Vec<ActorId>,
    /// Other actors whose position changed.
    pub moved: Vec<ActorId>,
    /// Players that have connected or changed groups. Moving a viewpoint is not listed.
    pub views: Vec<PlayerId>,
}

/// Judges every actor for every player in every flush, as Unreal does without a replication graph.
/// It suits small worlds, and is the model that [`Graph`] is tested against.
#[derive(Debug, Default)]
pub struct Plain {
    actors: Vec<ActorId>,
    players: Vec<PlayerId>,
}

impl ReplicationDriver for Plain {
    fn update(&mut self, scene: &mut Scene<'_>, _: &Changes) {
        self.actors.extend(scene.actors());
        self.players.extend(scene.players());
        for player in self.players.drain(..) {
            self.actors.iter().for_each(|&actor| scene.refresh(player, actor));
        }
        self.actors.clear();
    }

    fn follows_rules(&self) -> bool {
        true
    }
}
