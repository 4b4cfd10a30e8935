//! A player's side of the game: from the controls to a picture.

use std::cmp::Reverse;
use std::f32::consts::{PI, TAU};
use std::time::Duration;

use bunchwire::play::{Interpolation, Pawn, Prediction, Spawns, Timeline};
use bunchwire::{ActorId, Call, Client, ClientEvent, DespawnReason, Handle};

use crate::arena::{ground, length};
use crate::classes::{Fired, Hurt, Killed};
use crate::combat::Shot;
use crate::{
    Act, Character, Effect, Figure, GameState, Intent, Item, Missile, Pickup, Picture, Rocket,
    Weapon,
};

/// Radians by which the aim must differ from the yaw to be worth sending.
const AIM_TOLERANCE: f32 = 0.001;

/// The state of a player's controls.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Controls {
    /// The shares of full speed along x and y.
    pub walk: [f32; 2],
    /// Where to face, in radians from the x axis.
    pub aim: f32,
    /// The beam's trigger.
    pub fire: bool,
    /// The rocket's, which wins if both are held.
    pub launch: bool,
}

/// A client's side of the game. Give it every event, and then run a frame, at any rate.
#[derive(Default)]
pub struct View {
    timeline: Timeline,
    me: Prediction<Character>,
    others: Interpolation<Character>,
    rockets: Interpolation<Rocket>,
    my_rockets: Spawns<Rocket>,
    /// Each with the tick that the view must reach first, so that it fits what is drawn.
    effects: Vec<(u64, Effect)>,
    last_frame: Duration,
}

impl View {
    /// One for a client that is made from [`setup`](crate::setup).
    pub fn new() -> Self {
        Self::default()
    }

    /// Notes the effects that an event calls for.
    pub fn on_event(&mut self, client: &Client, event: &ClientEvent) {
        match *event {
            ClientEvent::Rpc(ref call) => self.effects.extend(self.effect_of_call(client, call)),
            ClientEvent::Despawned { actor, reason: DespawnReason::Destroyed, .. } => {
                self.effects.extend(self.effect_of_end(client, actor));
            }
            ClientEvent::Closed(_) => self.effects.clear(),
            _ => {}
        }
    }

    fn effect_of_call(&self, client: &Client, call: &Call) -> Option<(u64, Effect)> {
        if let Some(Killed { killer, victim }) = call.get() {
            return Some((0, Effect::Kill { killer, victim }));
        }
        let actor = client.handle::<Character>(call.actor())?;
        let is_me = self.me.pawn() == Some(actor);
        if let Some(Fired { to }) = call.get() {
            let beam = Effect::Beam { from: ground(client[actor].position), to, is_mine: false };
            return (!is_me).then_some((client.newest_tick(), beam));
        }
        let Hurt { by } = call.get()?;
        let is_mine = by.is_some() && by == self.me.pawn();
        let (tick, victim) =
            if is_me { (0, self.me.shown()?) } else { (client.newest_tick(), &client[actor]) };
        Some((tick, Effect::Hit { position: ground(victim.position), is_mine, is_me }))
    }

    fn effect_of_end(&self, client: &Client, actor: ActorId) -> Option<(u64, Effect)> {
        if let Some(rocket) = client.handle::<Rocket>(actor) {
            let tick = if self.my_rockets.covers(rocket) { 0 } else { client.newest_tick() };
            return Some((tick, Effect::Burst { position: client[rocket].position }));
        }
        let Pickup { position, kind } = client[client.handle::<Pickup>(actor)?];
        Some((0, Effect::Taken { position: ground(position), kind }))
    }

    /// Plays one frame, between the client's dispatch and its flush.
    pub fn frame(&mut self, client: &mut Client, controls: Controls) -> Picture {
        let now = client.now();
        let seconds =
            now.saturating_sub(std::mem::replace(&mut self.last_frame, now)).as_secs_f32();
        // The controls answer the last picture, so they act before the view moves on.
        self.act(client, controls);
        self.timeline.update(client);
        self.others.update(client, &self.timeline);
        self.rockets.update(client, &self.timeline);
        self.my_rockets.update(client, |rocket| rocket.input);

        let state = client.iter::<GameState>().next().map(|(_, state)| state);
        let mut scores = Vec::from_iter(state.iter().flat_map(|it| it.scores.values().cloned()));
        scores.sort_by_key(|score| (Reverse(score.points), score.deaths));
        let item = |(it, pickup): (Handle<_>, &Pickup)| Item {
            id: it.id(),
            position: ground(pickup.position),
            kind: pickup.kind,
        };
        let view = self.timeline.view();
        let effects = self.effects.extract_if(.., |(tick, _)| *tick as f64 <= view);
        Picture {
            effects: effects.map(|(_, effect)| effect).collect(),
            figures: self.figures(state),
            rockets: self.missiles(client, seconds),
            pickups: client.iter().map(item).collect(),
            scores,
            corrections: self.me.corrections(),
            delay: self.timeline.delay(),
        }
    }

    fn act(&mut self, client: &mut Client, controls: Controls) {
        let intent = self.intent(controls);
        for action in self.me.update(client, &self.timeline, &intent, Character::step) {
            let Act::Fire { weapon, from, heading } = action.what else { continue };
            let shot = Shot { shooter: action.pawn, from, heading };
            match weapon {
                Weapon::Beam => {
                    let (to, _) = shot.trace(self.others.iter());
                    self.effects.push((0, Effect::Beam { from, to, is_mine: true }));
                }
                Weapon::Rocket => self.my_rockets.add(client, shot.rocket(action.input)),
            }
        }
    }

    /// A player who does nothing gives the default, for which nothing is sent.
    fn intent(&self, Controls { walk, aim, fire, launch }: Controls) -> Intent {
        let is_turned =
            |me: &Character| ((aim - me.yaw + PI).rem_euclid(TAU) - PI).abs() > AIM_TOLERANCE;
        Intent {
            walk: walk.map(|share| share / length(walk).max(1.0)),
            aim: self.me.predicted().is_some_and(is_turned).then_some(aim),
            trigger: launch.then_some(Weapon::Rocket).or(fire.then_some(Weapon::Beam)),
        }
    }

    fn figures(&self, state: Option<&GameState>) -> Vec<Figure> {
        let figure = |(actor, character): (Handle<Character>, Character)| {
            let score = state.and_then(|state| state.scores.get(&actor.id().guid()));
            Figure {
                id: actor.id(),
                name: score.map(|score| score.name.clone()).unwrap_or_default(),
                position: ground(character.position),
                yaw: character.yaw,
                health: character.health,
                is_me: self.me.pawn() == Some(actor),
                respawn_in: character.down.div_ceil(Character::RATE as u8),
            }
        };
        self.others.iter().chain(self.me.pawn().zip(self.me.shown().cloned())).map(figure).collect()
    }

    /// The player's own rockets fly on from where they were predicted, until the server ends them.
    fn missiles(&mut self, client: &Client, seconds: f32) -> Vec<Missile> {
        let missile =
            |it: &Rocket, is_mine| Missile { position: it.position, heading: it.heading, is_mine };
        let drawn = self.rockets.iter().filter(|&(it, _)| !self.my_rockets.covers(it));
        let mut all = Vec::from_iter(drawn.map(|(it, rocket)| missile(&rocket, client.owns(it))));
        for (_, rocket) in self.my_rockets.iter_mut() {
            if rocket.fly(seconds, self.others.iter().filter_map(|(_, other)| other.body())) {
                all.push(missile(rocket, true));
            }
        }
        all
    }
}
