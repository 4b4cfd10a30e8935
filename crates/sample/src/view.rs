//! A player's side of the game: from the controls to a picture.

use std::cmp::Reverse;
use std::time::Duration;

use bunchwire::play::{ClientPlay, Pawn, Spawns};
use bunchwire::{Actor, ActorId, Call, Client, ClientEvent, DespawnReason, Handle};

use crate::arena::{Point, direction, distance, ground, length, turn};
use crate::classes::{Fired, Hurt, Killed};
use crate::combat::Shot;
use crate::physics::Physics;
use crate::{
    Act, Ball, Car, Character, Door, Effect, Figure, GameState, Intent, Item, Missile, Pickup,
    Picture, Prop, Rocket, Weapon, seating,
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
    /// To get into a car, or out of it.
    pub board: bool,
}

/// A client's side of the game. Give it every event, and then run a frame, at any rate.
pub struct View {
    play: ClientPlay,
    my_rockets: Spawns<Rocket>,
    /// Each with the tick that the view must reach first, so that it fits what is drawn.
    effects: Vec<(u64, Effect)>,
    last_frame: Duration,
    /// In a killcam, the viewer's own character. The client's pawn is the killer there.
    star: Option<ActorId>,
}

impl Default for View {
    fn default() -> Self {
        Self::new()
    }
}

impl View {
    /// One for a client that is made from [`setup`](crate::setup).
    pub fn new() -> Self {
        let play = ClientPlay::new(crate::moving_classes());
        Self {
            play,
            my_rockets: Spawns::new(),
            effects: Vec::new(),
            last_frame: Duration::ZERO,
            star: None,
        }
    }

    pub(crate) fn starring(star: Option<ActorId>) -> Self {
        Self { star, ..Self::new() }
    }

    /// By NetGUID, since a clip's actors are in another world than the star.
    fn is_me(&self, client: &Client, actor: ActorId) -> bool {
        self.star.or(client.pawn()).is_some_and(|me| me.guid() == actor.guid())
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
        if let Some(Killed { killer, victim, characters }) = call.get() {
            return Some((0, Effect::Kill { killer, victim, characters }));
        }
        let actor = client.handle::<Character>(call.actor())?;
        let (is_me, place) = (self.is_me(client, actor.id()), ground(client.position(actor)?));
        // One who only watches predicts nothing.
        let is_predicted = self.play.pawn() == Some(actor.id());
        if let Some(Fired { to }) = call.get() {
            let beam = Effect::Beam { from: place, to, is_mine: is_me };
            return (!is_predicted).then_some((client.newest_tick(), beam));
        }
        let Hurt { by } = call.get()?;
        let is_mine = by.is_some_and(|by| self.is_me(client, by.id()));
        let (tick, position) =
            if is_predicted { (0, self.place(actor.id())?) } else { (client.newest_tick(), place) };
        Some((tick, Effect::Hit { position, is_mine, is_me }))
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
        self.act(client, controls);
        self.my_rockets.update(client, |rocket| rocket.input);

        let state = client.iter::<GameState>().next().map(|(_, state)| state);
        let mut scores = Vec::from_iter(state.iter().flat_map(|it| it.scores.clone()));
        scores.sort_by_key(|(_, score)| (Reverse(score.points), score.deaths));
        let item = |(it, pickup): (Handle<_>, &Pickup)| Item {
            id: it.id(),
            position: ground(pickup.position),
            kind: pickup.kind,
        };
        let view = self.play.timeline().view();
        let effects = self.effects.extract_if(.., |(tick, _)| *tick as f64 <= view);
        Picture {
            effects: effects.map(|(_, effect)| effect).collect(),
            figures: self.figures(client, state),
            focus: client.pawn(),
            rockets: self.missiles(client, seconds),
            cars: self.props::<Car>().collect(),
            balls: self.props::<Ball>().collect(),
            door: self.door(),
            pickups: client.iter().map(item).collect(),
            scores,
            corrections: self.play.corrections(),
            delay: self.play.timeline().delay(),
        }
    }

    fn act(&mut self, client: &mut Client, controls: Controls) {
        if let Some([x, y]) = self.play.pawn().and_then(|me| self.place(me)) {
            let [along, across] = direction(controls.aim);
            self.play.set_aim([x, y, 0.0], [along, across, 0.0]);
        }
        self.play.set_input::<Character>(&self.intent(controls));
        let seen = self.bodies();
        for action in self.play.update(client, &mut Physics) {
            let (Act::Fire { weapon, from, heading }, Some(shooter)) =
                (action.what, client.handle(action.pawn))
            else {
                continue;
            };
            let shot = Shot { shooter, from, heading };
            match weapon {
                Weapon::Beam => {
                    let (to, _) = shot.trace(seen.iter().copied());
                    self.effects.push((0, Effect::Beam { from, to, is_mine: true }));
                }
                Weapon::Rocket => self.my_rockets.add(client, shot.rocket(action.input)),
            }
        }
        for overruled in self.play.overruled() {
            self.my_rockets.remove(|rocket| rocket.input == overruled.input);
        }
    }

    /// A player who does nothing gives the default, for which nothing is sent.
    fn intent(&self, Controls { walk, aim, fire, launch, board }: Controls) -> Intent {
        let is_turned = |me: &Character| turn(me.yaw, aim).abs() > AIM_TOLERANCE;
        let me = self.play.pawn().and_then(|me| self.play.predicted(me)?.get());
        Intent {
            walk: walk.map(|share| share / length(walk).max(1.0)),
            aim: me.is_some_and(is_turned).then_some(aim),
            trigger: launch.then_some(Weapon::Rocket).or(fire.then_some(Weapon::Beam)),
            board: board && self.door().is_some(),
        }
    }

    fn place(&self, actor: ActorId) -> Option<Point> {
        self.play.transform(actor).map(|it| ground(it.position()))
    }

    /// The other characters who are alive, as they are drawn.
    fn bodies(&self) -> Vec<(Handle<Character>, Point)> {
        let others =
            self.play.iter::<Character>().filter(|&(it, _)| Some(it.id()) != self.play.pawn());
        others.filter_map(|(it, other)| Some((it, other.body(self.play.transform(it))?))).collect()
    }

    fn figures(&self, client: &Client, state: Option<&GameState>) -> Vec<Figure> {
        let figure = |(actor, character): (Handle<Character>, &Character)| {
            let score = state.and_then(|state| state.scores.get(&actor.id().guid()));
            Some(Figure {
                id: actor.id(),
                name: score.map(|score| score.name.clone()).unwrap_or_default(),
                position: self.place(actor.id())?,
                yaw: character.yaw,
                health: character.health,
                is_me: self.is_me(client, actor.id()),
                respawn_in: character.down.div_ceil(Character::RATE as u8),
            })
        };
        let mut figures = Vec::from_iter(self.play.iter().filter_map(figure));
        figures.sort_by_key(|it| it.is_me);
        figures
    }

    fn props<T: Actor>(&self) -> impl Iterator<Item = Prop> {
        self.play.iter::<T>().filter_map(|(actor, _)| {
            let place = self.play.transform(actor)?;
            Some(Prop {
                id: actor.id(),
                position: ground(place.position()),
                heading: place.angle_about_z(),
            })
        })
    }

    fn door(&self) -> Option<Door> {
        let (me, character) =
            self.play.pawn().and_then(|me| Some((me, self.play.get::<Character>(me)?)))?;
        let here = character.body(self.play.transform(me))?;
        let is_near = self.props::<Car>().any(|car| distance(here, car.position) < seating::REACH);
        character.seat.map(|_| Door::Out).or(is_near.then_some(Door::In))
    }

    /// The player's own rockets fly on from where they were predicted, until the server ends them.
    fn missiles(&mut self, client: &Client, seconds: f32) -> Vec<Missile> {
        let missile =
            |it: &Rocket, is_mine| Missile { position: it.position, heading: it.heading, is_mine };
        let drawn = self.play.iter::<Rocket>().filter(|&(it, _)| !self.my_rockets.covers(it));
        let mut all = Vec::from_iter(drawn.map(|(it, rocket)| missile(rocket, client.owns(it))));
        let bodies = self.bodies();
        for (_, rocket) in self.my_rockets.iter_mut() {
            if rocket.fly(seconds, bodies.iter().map(|&(_, place)| place)) {
                all.push(missile(rocket, true));
            }
        }
        all
    }
}
