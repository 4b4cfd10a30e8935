//! For one actor and one connection, what the server was allowed to send in each frame.

use std::time::Duration;

use crate::model::{Entity, Frame, Key, Model, Player, Sight, Verdict};
use crate::values::Audience;

/// Leave to send an actor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grant {
    /// The properties that may be sent, and the most that the client's role may be.
    pub may: Sight,
    /// The properties that any update brings up to date.
    pub must: u64,
}

struct Span {
    first: Frame,
    last: Frame,
    grant: Grant,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum View {
    #[default]
    Out,
    In,
    /// It left the view, and may linger until then.
    Grace(Duration),
}

#[derive(Default)]
pub struct Exposure {
    spans: Vec<Span>,
    view: View,
    was_awake: bool,
    /// The connection is certain to be getting the actor, or was when that ended.
    pub is_sure: bool,
    /// The last frame in which it was not.
    pub last_doubt: Option<Frame>,
    /// A dormant copy in view must come to be at least as new as this frame.
    pub promised: Frame,
    /// Since when the connection has had the actor as its own, if it does.
    pub owned_since: Option<Frame>,
    pub times_owned: u32,
}

impl Exposure {
    pub fn update(
        &mut self,
        model: &Model,
        key: Key,
        players: &[&Player],
        now: Duration,
        grace: Duration,
    ) {
        let (entity, frame) = (&model[key], model.frame);
        let grant = match entity.ended {
            None => self.update_living(model, key, players, now, grace),
            Some((ended, _)) => self.update_ended(model, key, players, ended == frame),
        };
        if !self.is_sure {
            self.last_doubt = Some(frame);
        }
        let is_owned = entity.ended.is_none() && grant.is_some_and(|grant| grant.may.is_owned);
        self.times_owned += u32::from(is_owned && self.owned_since.is_none());
        self.owned_since = is_owned.then(|| self.owned_since.unwrap_or(frame));
        match (self.spans.last_mut(), grant) {
            (_, None) => {}
            (Some(span), Some(grant)) if (span.last + 1, span.grant) == (frame, grant) => {
                span.last = frame
            }
            (_, Some(grant)) => self.spans.push(Span { first: frame, last: frame, grant }),
        }
    }

    fn update_living(
        &mut self,
        model: &Model,
        key: Key,
        players: &[&Player],
        now: Duration,
        grace: Duration,
    ) -> Option<Grant> {
        let (entity, verdict) = (&model[key], model.relevancy(key, players));
        let has_entered = self.view != View::In && verdict == Verdict::Yes;
        self.view = match self.view {
            _ if verdict >= Verdict::Maybe => View::In,
            View::Out => View::Out,
            _ if grace.is_zero() || verdict != Verdict::TooFar => View::Out,
            View::In => View::Grace(now + grace),
            View::Grace(ends) if now < ends => View::Grace(ends),
            View::Grace(_) => View::Out,
        };
        let is_allowed = self.view != View::Out && !model.is_hidden(key, players);
        self.is_sure = is_allowed && verdict == Verdict::Yes;

        let is_awake = self.is_sure && !model.is_dormant(key, players);
        let was_awake = std::mem::replace(&mut self.was_awake, is_awake);
        if entity.flushed == Some(model.frame) {
            self.promised = model.frame;
        } else if has_entered || is_awake || was_awake {
            self.promised = self.promised.max(model.frame.saturating_sub(entity.lag));
        }
        is_allowed.then(|| {
            let sight = model.sight(key, players);
            Grant { may: sight, must: sight.properties }
        })
    }

    /// The last state may be sent late, for the sake of calls or a tear-off. When linked actors end or
    /// change in the same frame, the rules leave the order open, so the model allows either outcome.
    fn update_ended(
        &mut self,
        model: &Model,
        key: Key,
        players: &[&Player],
        is_new: bool,
    ) -> Option<Grant> {
        let (entity, is_tangled) = (&model[key], model.relinked == model.frame);
        if is_new {
            let verdict = model.relevancy(key, players);
            let is_linked = is_tangled || entity.owner.is_some() || model.leader(key).is_some();
            // The game cannot be asked about an actor that it has destroyed.
            let was_sure = (self.is_sure || !is_linked) && (entity.exists || !entity.is_tested);
            self.is_sure = was_sure && verdict == Verdict::Yes && !is_tangled;
            if verdict >= Verdict::Maybe || is_linked {
                self.view = View::In;
            }
        }
        self.is_sure &= !model.is_hidden(key, players);
        // A child who is away may be back before the last state goes.
        let is_away = |player: &&Player| player.is_child && player.session().is_none();
        let maybe_here: Vec<_> =
            model.players.iter().filter(is_away).chain(players.iter().copied()).collect();
        let sight = model.sight(key, &maybe_here);
        let public =
            entity.class.mask(|it| matches!(it.audience, Audience::Others | Audience::Simulated));
        let if_owned =
            entity.class.mask(|it| matches!(it.audience, Audience::Owner | Audience::Autonomous));
        let is_owned = sight.is_owned || is_tangled;
        let properties = sight.properties | public | if is_owned { if_owned } else { 0 };
        let grant = Grant {
            may: Sight { properties, is_owned, is_autonomous: is_owned },
            must: entity.class.mask(|property| property.audience == Audience::All),
        };
        // A child may also leave before then, and take along what was hidden from it.
        let is_hidden = players.iter().any(|it| !it.is_child && model.is_hidden_itself(key, &[it]));
        (self.view != View::Out && !is_hidden).then_some(grant)
    }

    /// What was allowed in any of these frames.
    pub fn grants(&self, first: Frame, last: Frame) -> impl Iterator<Item = Grant> {
        let recent = self.spans.iter().rev().take_while(move |span| span.last >= first);
        recent.filter(move |span| span.first <= last).map(|span| span.grant)
    }

    /// What was allowed while a version was the one to send.
    pub fn grants_for(&self, entity: &Entity, version: usize) -> impl Iterator<Item = Grant> {
        self.grants(entity.history[version].frame, entity.last_frame_of(version))
    }
}
