//! A client's own objects that stand for actors which the server has yet to spawn.

use std::collections::{BTreeMap, BTreeSet};

use bunchwire::play::{Overruled, PawnAction, Spawns};
use bunchwire::schema::{Kind, Property};
use bunchwire::{ActorId, Client, Value};

use crate::bw_actor;
use crate::bw_status::*;
use crate::error::Result;
use crate::ids::Member;
use crate::values::unwrapped;

/// A game's own number for one of its objects, such as an entity's id or a pointer. 0 is no object.
pub type bw_object = u64;

pub struct Guess {
    pub object: bw_object,
    pub class: usize,
    property: usize,
    key: u64,
    /// The action that it is an effect of.
    cause: Option<PawnAction<()>>,
}

impl Guess {
    pub fn new(
        object: bw_object,
        property: &Member<'_, Property>,
        key: u64,
        cause: Option<PawnAction<()>>,
    ) -> Result<Self> {
        let &Kind::Int { min, max } = unwrapped(&property.description.kind) else {
            return Err(BW_ERROR_TYPE.because("a key must be one integer").at(property));
        };
        if !(min..=max).contains(&key.into()) {
            let problem = format!("the key {key} is outside its range of {min} to {max}");
            return Err(BW_ERROR_INVALID.because(problem).at(property));
        }
        if object == 0 {
            return Err(BW_ERROR_INVALID.because("`object` is 0, which events use for none"));
        }
        Ok(Self { object, class: property.class, property: property.index, key, cause })
    }
}

#[derive(Default)]
pub struct PredictedSpawns {
    spawns: Spawns<Guess>,
    /// Those that have had a guess. Actors of the others cost nothing here.
    classes: BTreeSet<usize>,
    /// By the events that the game has taken, which the client's actors are ahead of.
    objects: BTreeMap<bw_actor, bw_object>,
}

impl PredictedSpawns {
    pub fn add(&mut self, client: &Client, guess: Guess) {
        self.classes.insert(guess.class);
        self.spawns.add(client, guess);
    }

    pub fn on_spawned(&mut self, client: &Client, actor: ActorId) {
        let class = client.locate(actor).map(|(_, class)| class);
        let Some(class) = class.filter(|class| self.classes.contains(class)) else { return };
        let key = |property: usize| integer(&client.value(actor, property).ok()?);
        let fits = |it: &Guess| it.class == class && key(it.property) == Some(it.key.into());
        let guess = self.spawns.pair(client, actor, fits);
        self.objects.extend(guess.map(|guess| (actor.guid(), guess.object)));
    }

    /// The object that stands for an actor, or 0.
    pub fn object(&self, actor: bw_actor) -> bw_object {
        self.objects.get(&actor).copied().unwrap_or(0)
    }

    pub fn on_despawned(&mut self, actor: ActorId) {
        self.objects.remove(&actor.guid());
    }

    /// Takes out the guesses of that action.
    pub fn overrule(&mut self, undone: Overruled) -> Vec<Guess> {
        let is_undone = |it: &PawnAction<()>| (it.pawn, it.input) == (undone.pawn, undone.input);
        self.spawns.remove(|guess| guess.cause.as_ref().is_some_and(is_undone))
    }

    /// Takes out the guesses that have waited in vain.
    pub fn expire(&mut self, client: &Client) -> Vec<Guess> {
        if self.classes.is_empty() { Vec::new() } else { self.spawns.expire(client) }
    }

    pub fn covers(&self, actor: ActorId) -> bool {
        self.spawns.covers(actor)
    }
}

/// It may be a struct's only field, as in an `InputNumber`.
fn integer(value: &Value<'_>) -> Option<i128> {
    value.as_int().or_else(|| integer(&value.parts().next()?))
}
