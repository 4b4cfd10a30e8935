//! The actors that steps see, as both ends hold them.
//!
//! Each is rounded as on the wire when it enters, and after each step that has touched it. Otherwise the
//! server would go on from digits that the client never got, and corrections would never stop.

use super::state::{Carrier, Precision, Source};
use super::{InputNumber, State};
use crate::schema::take;
use crate::{ActorId, Transform, World};

#[derive(Clone)]
pub(super) struct Member {
    actor: ActorId,
    state: State,
    carrier: Option<Carrier>,
    /// Two states are the same to a client exactly when these are.
    words: Vec<u64>,
    /// The running step has had mutable access,
    is_touched: bool,
    /// or any step has.
    is_stepped: bool,
}

impl Member {
    pub fn new(source: Source<'_>, actor: ActorId, mut state: State) -> Self {
        let (carrier, mut words) =
            (source.carrier(actor), Vec::with_capacity(3 * state.state_class().len()));
        state.round(&mut words);
        Self { actor, state, carrier, words, is_touched: false, is_stepped: false }
    }

    pub fn actor(&self) -> ActorId {
        self.actor
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn carrier(&self) -> Option<Carrier> {
        self.carrier
    }

    /// The properties in which it differs from another state of the same actor, as bits.
    pub fn differences(&self, other: &Self) -> u64 {
        if !self.state.is_like(&other.state) {
            return u64::MAX;
        }
        let (class, mut a, mut b) = (self.state.state_class(), &self.words[..], &other.words[..]);
        (0..class.len()).fold(0, |mask, index| {
            let kind = class.kind(index, Precision::Wire);
            mask | u64::from(take(kind, &mut a) != take(kind, &mut b)) << index
        })
    }
}

/// In the order of their ids, which is the same on both ends.
#[derive(Clone, Default)]
pub(super) struct Scene {
    members: Vec<Member>,
    /// Those that the running step has touched, and during a trial what they were before.
    touched: Vec<(usize, Option<Member>)>,
    is_trial: bool,
    scratch: Vec<u64>,
}

impl FromIterator<Member> for Scene {
    fn from_iter<I: IntoIterator<Item = Member>>(members: I) -> Self {
        let mut members = Vec::from_iter(members);
        members.sort_unstable_by_key(Member::actor);
        Self { members, ..Self::default() }
    }
}

impl Scene {
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    pub fn index_of(&self, actor: ActorId) -> Option<usize> {
        self.members.binary_search_by_key(&actor, Member::actor).ok()
    }

    pub fn member(&self, actor: ActorId) -> Option<&Member> {
        self.index_of(actor).map(|index| &self.members[index])
    }

    pub fn transform(&self, actor: ActorId) -> Option<Transform> {
        Carrier::compose(actor, |it| self.member(it).map(|it| (it.state.transform(), it.carrier)))
    }

    pub fn touch(&mut self, index: usize) -> &mut State {
        let member = &mut self.members[index];
        if !member.is_touched {
            self.touched.push((index, self.is_trial.then(|| member.clone())));
            (member.is_touched, member.is_stepped) = (true, true);
        }
        &mut member.state
    }

    /// Touches every member that `is_wanted`.
    pub fn touch_all(
        &mut self,
        is_wanted: impl Fn(usize, &State) -> bool,
    ) -> impl Iterator<Item = (ActorId, &mut State)> {
        for index in 0..self.members.len() {
            if is_wanted(index, &self.members[index].state) {
                self.touch(index);
            }
        }
        let all = self.members.iter_mut().enumerate();
        all.filter(move |(index, it)| is_wanted(*index, &it.state))
            .map(|(_, it)| (it.actor, &mut it.state))
    }

    /// Runs one step, and also says whether it has changed anything.
    pub fn step<A>(&mut self, step: impl FnOnce(&mut Self) -> A) -> (A, bool) {
        let (outcome, mut has_changed) = (step(self), false);
        for (index, before) in self.touched.drain(..) {
            let member = &mut self.members[index];
            self.scratch.clear();
            member.state.round(&mut self.scratch);
            has_changed |= self.scratch != member.words;
            std::mem::swap(&mut member.words, &mut self.scratch);
            member.is_touched = false;
            before.into_iter().for_each(|before| *member = before);
        }
        (outcome, has_changed)
    }

    /// The same, and then undoes it.
    pub fn try_step<A>(&mut self, step: impl FnOnce(&mut Self) -> A) -> (A, bool) {
        self.is_trial = true;
        let outcome = self.step(step);
        self.is_trial = false;
        outcome
    }

    /// The number of the last input of a pawn.
    pub fn last_input(&mut self, index: usize) -> InputNumber {
        let state = &mut self.members[index].state;
        let class = state.state_class().clone();
        class.pawn().map(|pawn| pawn.last_input(state)).unwrap_or_default()
    }

    /// Sets that, within a step.
    pub fn set_last_input(&mut self, index: usize, number: InputNumber) {
        let state = self.touch(index);
        let class = state.state_class().clone();
        class.pawn().into_iter().for_each(|pawn| pawn.set_last_input(state, number));
    }

    /// Gives a member its state in a later copy of this scene, and says whether that differs.
    pub fn adopt(&mut self, index: usize, later: &Self) -> bool {
        let earlier = std::mem::replace(&mut self.members[index], later.members[index].clone());
        earlier.words != self.members[index].words
    }

    /// Makes `out` words that are the same for two scenes exactly when those are the same to a client.
    pub fn describe(&self, out: &mut Vec<u64>) {
        out.clear();
        for member in &self.members {
            out.extend([member.actor.guid(), Carrier::id(member.carrier).map_or(0, ActorId::guid)]);
            out.extend_from_slice(&member.words);
        }
    }

    /// Gives the world what steps have made of its actors.
    pub fn store(self, world: &mut World) {
        let stepped = self.members.iter().filter(|it| it.is_stepped);
        stepped.for_each(|it| it.state.store(world, it.actor));
    }
}
