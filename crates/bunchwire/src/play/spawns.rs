//! Actors that a client shows before the server has spawned them.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::{Actor, ActorId, Client, Handle};

/// A guess waits for three round trips, in case its actor's spawn is lost twice, and this much more.
const PATIENCE: Duration = Duration::from_millis(250);
/// How long after an actor's end an [`Interpolation`](super::Interpolation) may still show it.
const AFTERIMAGE: Duration = Duration::from_secs(2);

/// A client's guesses at actors that its inputs will spawn, such as projectiles.
///
/// The game adds a guess, and moves and draws it. The server spawns the real actor with the pawn as
/// its owner, and with the [number of the input](super::Action::input) in a property. The guess then
/// stands for that actor until it ends. A guess for which none comes is dropped.
///
/// A guess waits for its actor for three round trips and 0.25 s. It is never moved to that actor's position. If one
/// input spawns several actors, add an index to the key. For a class without a Rust type, a guess is any value,
/// and [`Self::pair`] and [`Self::expire`] take the place of [`Self::update`].
///
/// ```
/// # use bunchwire::*;
/// # use bunchwire::play::*;
/// #[derive(Actor)]
/// struct Rocket {
///     position: [f32; 2],
///     input: InputNumber,
/// }
///
/// fn frame(client: &Client, rockets: &mut Spawns<Rocket>, fired: Option<Rocket>) {
///     if let Some(rocket) = fired {
///         rockets.add(client, rocket);
///     }
///     rockets.update(client, |rocket| rocket.input);
///     for (_, rocket) in rockets.iter_mut() {
///         rocket.position[0] += 0.5;
///     }
/// }
/// ```
#[derive(Debug)]
pub struct Spawns<T> {
    guesses: Vec<Guess<T>>,
    /// The client's own actors of the class.
    known: BTreeMap<ActorId, Known>,
}

#[derive(Debug)]
struct Guess<T> {
    value: T,
    made: Duration,
    actor: Option<ActorId>,
}

#[derive(Debug)]
struct Known {
    was_guessed: bool,
    /// When the client was found to have lost it.
    ended: Option<Duration>,
}

impl<T> Default for Spawns<T> {
    fn default() -> Self {
        Self { guesses: Vec::new(), known: BTreeMap::new() }
    }
}

impl<T> Spawns<T> {
    /// One with no guesses.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a guess.
    pub fn add(&mut self, client: &Client, value: T) {
        self.guesses.push(Guess { value, made: client.now(), actor: None });
    }

    /// Pairs an actor that has just spawned, if the client owns it, with the oldest waiting guess that `fits`.
    pub fn pair(
        &mut self,
        client: &Client,
        actor: ActorId,
        fits: impl Fn(&T) -> bool,
    ) -> Option<&T> {
        self.known.remove(&actor);
        if !client.owns_or_owned(actor) {
            return None;
        }
        let guess = self.guesses.iter_mut().find(|it| it.actor.is_none() && fits(&it.value));
        self.known.insert(actor, Known { was_guessed: guess.is_some(), ended: None });
        let guess = guess?;
        guess.actor = Some(actor);
        Some(&guess.value)
    }

    /// Drops the guesses that are over, and returns those for which no actor has come. Call it once a frame.
    pub fn expire(&mut self, client: &Client) -> Vec<T> {
        let Some(connection) = client.connection() else {
            return std::mem::take(self).remove(|_| true);
        };
        let now = client.now();
        self.known.retain(|&actor, known| {
            known.ended = known.ended.or((!client.contains(actor)).then_some(now));
            known.ended.is_none_or(|ended| now < ended + AFTERIMAGE)
        });
        self.guesses.retain(|guess| guess.actor.is_none_or(|actor| client.contains(actor)));
        let round_trip = connection.traffic.round_trip_ms.unwrap_or(0.0) / 1000.0;
        let patience = 3 * Duration::from_secs_f64(round_trip) + PATIENCE;
        self.take_waiting(|guess| now >= guess.made + patience)
    }

    /// Takes out the waiting guesses that are `wrong`, such as that of an [overruled](super::Overruled) action.
    pub fn remove(&mut self, wrong: impl Fn(&T) -> bool) -> Vec<T> {
        self.take_waiting(|guess| wrong(&guess.value))
    }

    fn take_waiting(&mut self, is_taken: impl Fn(&Guess<T>) -> bool) -> Vec<T> {
        let taken = self.guesses.extract_if(.., |guess| guess.actor.is_none() && is_taken(guess));
        taken.map(|guess| guess.value).collect()
    }

    /// Whether a guess stands or stood for this actor, which therefore should not be drawn.
    pub fn covers(&self, actor: impl Into<ActorId>) -> bool {
        self.known.get(&actor.into()).is_some_and(|known| known.was_guessed)
    }
}

impl<T: Actor> Spawns<T> {
    /// Pairs each new actor that the client owns with the oldest guess that has the same `key`, and
    /// drops the guesses that are over. Call it once a frame.
    pub fn update<K: PartialEq>(&mut self, client: &Client, key: impl Fn(&T) -> K) {
        for (actor, value) in client.iter::<T>().filter(|&(actor, _)| client.owns(actor)) {
            if self.known.get(&actor.id()).is_none_or(|known| known.ended.is_some()) {
                self.pair(client, actor.id(), |guess| key(guess) == key(value));
            }
        }
        self.expire(client);
    }

    /// The guesses, each with its actor once that has come.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Option<Handle<T>>, &mut T)> {
        self.guesses.iter_mut().map(|guess| (guess.actor.map(Handle::new), &mut guess.value))
    }
}
