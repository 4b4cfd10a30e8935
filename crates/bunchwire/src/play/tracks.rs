//! Drawing the actors of one class that a client does not predict.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::places::{Canvas, Drawing, Origin};
use super::sight::Sighting;
use super::state::{Precision, Source, StateClass};
use super::timeline::Era;
use super::track::{DrawnMoment, Sample, Track};
use super::{State, Timeline};
use crate::{ActorId, Client, Role};

/// The seconds in which all of a replay's jump is taken to arrive.
const JUMP_TIME: f64 = 0.5;

#[derive(Debug)]
pub(super) struct Tracks {
    class: Arc<StateClass>,
    actors: BTreeMap<ActorId, Tracked>,
    era: Era,
    now: Duration,
    clock: f64,
    /// The newest tick at the last update.
    heard: f64,
}

#[derive(Debug)]
struct Tracked {
    track: Track,
    /// A predicted actor is tracked unseen, so that it does not blink when that ends.
    is_predicted: bool,
    /// The player's own pawn ends at once. Any other actor is drawn to its end, and with its riders.
    is_autonomous: bool,
    /// The tick by which the client had lost the actor.
    end: Option<f64>,
    /// What this client has written. It stays while a change of carrier interrupts that, as the track is far older.
    written: Option<Drawing>,
    drawn: Option<State>,
}

impl Tracked {
    fn new(track: Track) -> Self {
        Self {
            track,
            is_predicted: false,
            is_autonomous: false,
            end: None,
            written: None,
            drawn: None,
        }
    }
}

impl Tracks {
    pub fn new(class: Arc<StateClass>) -> Self {
        Self {
            class,
            actors: BTreeMap::new(),
            era: Era::default(),
            now: Duration::ZERO,
            clock: 0.0,
            heard: 0.0,
        }
    }

    /// Takes in the client's newest states, and draws the actors at the timeline's view.
    pub fn update(
        &mut self,
        client: &Client,
        timeline: &Timeline,
        is_predicted: impl Fn(ActorId) -> bool,
    ) {
        if self.era != timeline.era() {
            *self = Self { era: timeline.era(), ..Self::new(self.class.clone()) };
        }
        let (clock, rate, source) =
            (timeline.clock(), timeline.tick_rate(), Source::Client(client));
        let (speed, stretch) =
            client.playhead().map_or((1.0, 1), |it| (it.speed, it.stretch.max(1)));
        let frequency = self.class.description().update_frequency.map(|it| f64::from(it * speed));
        let frame = DrawnMoment {
            clock,
            passed: (clock - std::mem::replace(&mut self.clock, clock)).max(0.0),
            elapsed: client
                .now()
                .saturating_sub(std::mem::replace(&mut self.now, client.now()))
                .as_secs_f64()
                * rate,
            heard: std::mem::replace(&mut self.heard, timeline.newest()),
            class_pace: frequency.map_or(1.0, |it| rate / it).max(stretch.into()),
            rate,
        };
        let jump = self.era.cut.map(|cut| cut as f64..=cut as f64 + JUMP_TIME * rate);
        for actor in source.actors_of(self.class.description()) {
            let Some(state) = State::load(&self.class, source, actor) else { continue };
            let sent = client.tick_of(actor).unwrap_or(0) as f64;
            let sample = Sample::new(sent, state, source.carrier(actor));
            let jump = jump.as_ref().filter(|it| sent <= *it.end()).map(|it| *it.start());
            match self.actors.get_mut(&actor) {
                Some(it) if !jump.is_some_and(|cut| it.track.sent() < cut && cut <= sent) => {
                    it.track.take(sample, frame, timeline.losses())
                }
                _ => {
                    _ = self.actors.insert(actor, Tracked::new(Track::new(sample, jump.is_some())))
                }
            }
        }

        let mut canvas = Canvas::new(client, timeline);
        self.actors.retain(|&actor, it| {
            if it.is_predicted || it.written.is_some() {
                it.track.skip_teleports();
            }
            it.written = written(&self.class, client, actor)
                .or_else(|| it.written.take().filter(|_| client.has_grant(actor)));
            it.end = (!client.contains(actor)).then(|| it.end.unwrap_or(self.heard));
            if it.end.is_none() {
                it.is_autonomous = client.role(actor) == Some(Role::Autonomous);
                it.is_predicted = is_predicted(actor);
            } else {
                it.is_predicted &= it.is_autonomous;
            }
            it.track.advance(frame);
            let lasts = it.end.is_none_or(|end| it.track.at() < end);
            let drawing = || it.written.clone().or_else(|| it.track.drawing(actor, frame));
            let drawing = (lasts && !it.is_predicted).then(drawing).flatten();
            it.drawn = drawing.map(|drawing| canvas.draw(actor, drawing));
            lasts
        });
    }

    /// Whether the view has reached an actor's spawn.
    pub fn has_appeared(&self, actor: ActorId) -> bool {
        self.actors.get(&actor).is_some_and(|it| it.track.has_appeared())
    }

    pub fn get(&self, actor: ActorId) -> Option<&State> {
        self.actors.get(&actor)?.drawn.as_ref()
    }

    /// In the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = (ActorId, &State)> {
        self.actors.iter().filter_map(|(&actor, it)| Some((actor, it.drawn.as_ref()?)))
    }
}

/// An actor as this client has written it, if it is the writer.
fn written(class: &Arc<StateClass>, client: &Client, actor: ActorId) -> Option<Drawing> {
    let ((term, values), source) = (client.draft(actor)?, Source::Client(client));
    let mut state = State::load(class, source, actor)?;
    values.iter().for_each(|(property, words)| state.read(property, Precision::Wire, words));
    let sighting = Sighting::predicted(actor, 1.0);
    Some(Drawing {
        state,
        carrier: client.written_carrier(actor).map(|it| source.as_carrier(it)),
        origin: Origin::Written(term),
        sighting,
        is_at_view: false,
    })
}
