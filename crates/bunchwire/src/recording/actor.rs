//! One recorded actor, and each screen's copy of it.

use std::sync::Arc;

use smallvec::SmallVec;

use super::values::{Values, each_value};
use super::{CopyChange, CopyStep, End, Rules, Screen};
use crate::codec::{ClassLayout, is_named};
use crate::schema::Class;

/// A moving property's last step, in each of its lanes.
pub(super) type Stride = [u64; 4];

pub(crate) struct RecordedActor {
    class: usize,
    /// What a client has of a property that it was never sent.
    blank: Arc<Values>,
    values: Arc<Values>,
    strides: SmallVec<[Stride; 1]>,
    rules: Rules,
    /// It has ended in the last frame.
    end: Option<End>,
    /// A screen that is not listed has it as placed. Otherwise such a screen lacks it.
    is_level_actor: bool,
    /// Sorted.
    copies: Vec<(Screen, Option<RecordedCopy>)>,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct RecordedCopy {
    /// The properties that are the actor's own, while it is awake for this screen.
    pub(super) follows: Option<u64>,
    /// The others, unless they are blank.
    pub(super) kept: Option<Arc<Values>>,
}

static AS_PLACED: RecordedCopy = RecordedCopy { follows: None, kept: None };

/// An actor as somebody has it.
#[derive(Clone, Copy)]
pub(crate) struct Likeness<'a> {
    follows: Option<u64>,
    current: &'a Values,
    kept: &'a Values,
}

impl<'a> Likeness<'a> {
    pub fn is_awake(&self) -> bool {
        self.follows.is_some()
    }

    pub fn get(&self, property: usize) -> &'a [u64] {
        let is_current = self.follows.is_some_and(|mask| mask >> property & 1 == 1);
        if is_current { self.current } else { self.kept }.get(property)
    }

    pub fn carrier(&self) -> u64 {
        if self.is_awake() { self.current } else { self.kept }.carrier
    }
}

impl RecordedActor {
    pub(super) fn new(guid: u64, class: usize, blank: Arc<Values>) -> Self {
        Self {
            class,
            values: blank.clone(),
            blank,
            strides: SmallVec::new(),
            rules: Rules::default(),
            end: None,
            is_level_actor: is_named(guid),
            copies: Vec::new(),
        }
    }

    pub fn class(&self) -> usize {
        self.class
    }

    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    pub fn has_ended(&self) -> bool {
        self.end.is_some()
    }

    pub(super) fn blank(&self) -> &Values {
        &self.blank
    }

    pub(super) fn values(&self) -> &Values {
        &self.values
    }

    pub(super) fn stride(&self, rank: usize) -> Stride {
        self.strides.get(rank).copied().unwrap_or_default()
    }

    /// As the server had it.
    pub fn whole(&self) -> Likeness<'_> {
        Likeness { follows: Some(u64::MAX), current: &self.values, kept: &self.blank }
    }

    /// As a screen had it, if at all.
    pub fn on(&self, screen: Screen) -> Option<Likeness<'_>> {
        let copy = self.copy(screen)?;
        Some(Likeness { follows: copy.follows, current: &self.values, kept: self.kept(copy) })
    }

    fn find(&self, screen: Screen) -> Result<usize, usize> {
        self.copies.binary_search_by_key(&screen, |&(screen, _)| screen)
    }

    fn copy(&self, screen: Screen) -> Option<&RecordedCopy> {
        match self.find(screen) {
            Ok(at) => self.copies[at].1.as_ref(),
            Err(_) => self.is_level_actor.then_some(&AS_PLACED),
        }
    }

    fn kept<'a>(&'a self, copy: &'a RecordedCopy) -> &'a Values {
        copy.kept.as_deref().unwrap_or(&self.blank)
    }

    /// Gives some `properties` new values. A new actor's first ones are no move.
    pub(super) fn set(
        &mut self,
        (class, layout): (&Class, &ClassLayout),
        (properties, words): (u64, &[u64]),
        is_new: bool,
    ) {
        for (at, new) in each_value(class, properties, words) {
            let old = self.values.get(at);
            if old == new {
                continue;
            }
            if let Some(motion) = layout.fields[at].motion.as_ref().filter(|_| !is_new) {
                self.strides.resize(layout.moving_properties, Stride::default());
                let lanes = self.strides[motion.rank].iter_mut().zip(new.iter().zip(old));
                lanes.for_each(|(stride, (new, old))| *stride = new.wrapping_sub(*old));
            }
            Arc::make_mut(&mut self.values).set(at, new);
        }
    }

    pub(super) fn set_rules(&mut self, rules: Rules) {
        if rules.carrier != self.values.carrier {
            Arc::make_mut(&mut self.values).carrier = rules.carrier;
        }
        self.rules = rules;
    }

    pub(super) fn set_end(&mut self, end: End) {
        self.end = Some(end);
    }

    pub(super) fn forget_strides(&mut self) {
        self.strides.clear();
    }

    pub(super) fn forget_screens(&mut self, is_gone: impl Fn(Screen) -> bool) {
        self.copies.retain(|&(screen, _)| !is_gone(screen));
    }

    pub(super) fn with_screens(&self, keeps: impl Fn(Screen) -> bool) -> Self {
        let copies = self.copies.iter().filter(|&&(screen, _)| keeps(screen)).cloned().collect();
        let (blank, values) = (self.blank.clone(), self.values.clone());
        Self { blank, values, strides: SmallVec::new(), copies, ..*self }
    }

    /// Before the tick's changes: has a copy keep what its `step` stops it following.
    pub(super) fn prepare_copy(&mut self, screen: Screen, step: &CopyStep) {
        let Ok(at) = self.find(screen) else { return };
        let Some(copy @ RecordedCopy { follows: Some(followed), .. }) = &self.copies[at].1 else {
            return;
        };
        let loses_any = match *step {
            CopyStep::Goes | CopyStep::Is(_) => false,
            CopyStep::Freezes => true,
            CopyStep::Takes(mask) | CopyStep::Hears(mask) | CopyStep::Follows(mask) => {
                followed & !mask != 0
            }
        };
        if loses_any {
            let kept = Some(self.kept(copy).overlaid(&self.values, *followed));
            self.copies[at].1 = Some(RecordedCopy { kept, ..*copy });
        }
    }

    /// After them: takes the step, and says whether that changed anything. A first copy gets the `initial`
    /// properties too.
    pub(super) fn step_copy(&mut self, screen: Screen, step: &CopyStep, initial: u64) -> bool {
        let (place, old) = (self.find(screen), self.copy(screen));
        let initial = if place.is_err() || old.is_none() { initial } else { 0 };
        let with = |mask| {
            let kept = old.map_or(&*self.blank, |old| self.kept(old));
            Some(kept.overlaid(&self.values, mask | initial)).filter(|it| *it != self.blank)
        };
        let new = match *step {
            CopyStep::Goes => None,
            CopyStep::Freezes => old.map(|old| RecordedCopy { follows: None, ..old.clone() }),
            CopyStep::Takes(mask) | CopyStep::Hears(mask) => {
                Some(RecordedCopy { follows: None, kept: with(mask) })
            }
            CopyStep::Follows(mask) => Some(RecordedCopy {
                follows: Some(mask),
                kept: if initial != 0 { with(mask) } else { old.and_then(|it| it.kept.clone()) },
            }),
            CopyStep::Is(ref copy) => Some(RecordedCopy::clone(copy)),
        };
        let is_news = new.as_ref() != old;
        match place {
            _ if !is_news => {}
            Ok(at) if new.is_none() && !self.is_level_actor => _ = self.copies.remove(at),
            Ok(at) => self.copies[at].1 = new,
            Err(at) => self.copies.insert(at, (screen, new)),
        }
        is_news
    }

    /// The steps that make its copies from none.
    pub(super) fn restate(&self, actor: u64, initial: u64) -> impl Iterator<Item = CopyChange> {
        self.copies.iter().map(move |(screen, copy)| {
            let step = copy.as_ref().map_or(CopyStep::Goes, |copy| self.step_to(copy, initial));
            CopyChange { actor, screen: *screen, step }
        })
    }

    fn step_to(&self, copy: &RecordedCopy, initial: u64) -> CopyStep {
        let kept = self.kept(copy);
        let (stale, sent) = (kept.differences(&self.values), kept.differences(&self.blank));
        match copy.follows {
            Some(mask) if stale & initial == 0 && sent & !(mask | initial) == 0 => {
                CopyStep::Follows(mask)
            }
            None if stale & (sent | initial) == 0 && kept.carrier == self.values.carrier => {
                CopyStep::Takes(kept.all() & !stale)
            }
            _ => CopyStep::Is(Box::new(copy.clone())),
        }
    }

    /// The most that one more step can add to [`Self::bytes`].
    pub(super) fn bytes_of_step(&self, screen: Screen) -> usize {
        let kept = self.copy(screen).and_then(|it| it.kept.as_ref());
        size_of::<(Screen, RecordedCopy)>() + self.values.bytes() + kept.map_or(0, |it| it.bytes())
    }

    /// The memory that it takes, with its share of what it shares.
    pub(super) fn bytes(&self) -> usize {
        let share = |values: &Arc<Values>| values.bytes() / Arc::strong_count(values);
        let kept = self.copies.iter().filter_map(|(_, copy)| copy.as_ref()?.kept.as_ref());
        let own = size_of::<Self>() + size_of_val(&*self.copies) + size_of_val(&*self.strides);
        // A world that plays it has a value of its own, blank or not.
        own + self.values.bytes() + kept.map(share).sum::<usize>()
    }
}
