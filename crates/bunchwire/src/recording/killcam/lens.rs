//! What a clip shows of one player's view to another.

use crate::limits::NESTING;
use crate::recording::actor::Likeness;
use crate::recording::{Reach, RecordedActor, RecordedCall, RecordedMatch, Screen};
use crate::schema::Condition;

pub(crate) struct Lens {
    /// The number and screen of the player whose view it is.
    pub subject: (u32, Screen),
    /// The actor that the camera is on, if that is not the subject's pawn.
    pub focus: Option<u64>,
    /// The same of the one who gets the clip.
    pub recipient: (u32, Screen),
    pub has_secrets: bool,
    /// The replication driver is the game's own, so anything that it keeps out of a view may be a secret.
    pub distrusts_rules: bool,
}

/// An actor as the clip has it.
pub(super) struct Image<'a> {
    actor: &'a RecordedActor,
    /// The screen that `copy` is from.
    screen: Screen,
    copy: Likeness<'a>,
    /// The properties that stay blank.
    withheld: u64,
    /// Those that the subject lacked only because it owns the actor.
    added: u64,
}

impl<'a> Image<'a> {
    pub fn get(&self, property: usize) -> &'a [u64] {
        match (self.withheld >> property & 1, self.added >> property & 1) {
            (1, _) => self.actor.blank().get(property),
            (_, 1) => self.actor.whole().get(property),
            _ => self.copy.get(property),
        }
    }

    pub fn carrier(&self) -> u64 {
        self.copy.carrier()
    }
}

impl Lens {
    pub(super) fn uses(&self, screen: Screen) -> bool {
        screen == self.subject.1 || screen == self.recipient.1
    }

    pub(super) fn focus(&self, state: &RecordedMatch) -> u64 {
        self.focus.or_else(|| Some(state.players().get(&self.subject.0)?.pawn)).unwrap_or(0)
    }

    /// Whether the screens were already these players'.
    pub(super) fn seats(&self, state: &RecordedMatch) -> [bool; 2] {
        let had = |(number, screen)| {
            state.players().get(&number).is_some_and(|it| it.screen == Some(screen))
        };
        [had(self.subject), had(self.recipient)]
    }

    pub(super) fn image<'a>(&self, state: &'a RecordedMatch, guid: u64) -> Option<Image<'a>> {
        let (actor, [has_subject, has_recipient]) = (state.actor(guid)?, self.seats(state));
        let copy = actor.on(self.subject.1).filter(|_| has_subject)?;
        let layout = state.layout(actor.class());
        let for_others = layout.mask(Condition::SkipOwner) | layout.mask(Condition::SimulatedOnly);
        let added = if copy.is_awake() { for_others } else { 0 };
        let image = Image { actor, screen: self.subject.1, copy, withheld: 0, added };
        if self.has_secrets {
            return Some(image);
        }
        let withheld = layout.private | layout.mask(Condition::PerPlayer);
        let owner = state.players().get(&actor.rules().player).and_then(|it| it.screen);
        let is_own = actor.rules().player == self.recipient.0 || owner == Some(self.recipient.1);
        if !is_own && self.is_public(state, guid) {
            return Some(Image { withheld, ..image });
        }
        // Of any other actor the recipient gets no more than it had.
        let copy = actor.on(self.recipient.1).filter(|_| has_recipient)?;
        Some(Image { actor, screen: self.recipient.1, copy, withheld, added: 0 })
    }

    /// Whether only distance could keep an actor from anybody. A test may be against the one in focus.
    fn is_public(&self, state: &RecordedMatch, mut guid: u64) -> bool {
        let (focus, mut is_in_focus) = (self.focus(state), false);
        for _ in 0..=NESTING {
            let Some(rules) = state.actor(guid).map(RecordedActor::rules) else { return false };
            is_in_focus |= guid == focus;
            if rules.is_hidden || (rules.is_tested && guid != focus) {
                return false;
            }
            guid = match rules.reach {
                Reach::Group | Reach::Owner => return false,
                Reach::With(leader) => leader,
                Reach::Everybody | Reach::Within(_) => return is_in_focus || !self.distrusts_rules,
            };
        }
        false
    }

    pub(super) fn passes(&self, state: &RecordedMatch, call: &RecordedCall) -> bool {
        (call.to.is_none() || self.has_secrets)
            && state.reaches(call, self.subject.1)
            && self.image(state, call.actor).is_some_and(|it| state.reaches(call, it.screen))
    }
}
