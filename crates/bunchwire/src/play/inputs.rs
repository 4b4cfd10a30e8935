//! A pawn's inputs on the wire.
//!
//! ```text
//! Inputs:    first u16 · for each step: view u16 · [input] · [action]
//! action:    for each sighting: actor · from · to · share u8 · [pose]
//! pose:      position · [rotation]
//! ```
//!
//! A step without an input repeats the one before. Its view has 16 parts to a tick, and `from` and `to` are
//! ticks after that.

use std::marker::PhantomData;

use smallvec::SmallVec;

use super::pose::Pose;
use super::sight::Sighting;
use crate::schema::{Class, Field, Hints, Kind, RpcInfo, Target, take};
use crate::{ActorId, Net, Rpc, limits};

const NAME: &str = "Inputs";
/// Parts of a tick in a view.
const VIEW_PARTS: f64 = 16.0;
/// The ticks of a sighting, counted from the view. Any later one is the present.
const EARLIEST: i16 = -384;
const LATEST: i16 = 127;
/// Only the newest steps repeat their sightings, so that a call stays small during an outage.
const STEPS_WITH_SIGHTINGS: usize = 16;
/// Poses are larger, so a call has only this many, of the newest steps.
const POSES: usize = 4 * limits::SIGHTINGS;

/// Names one of a pawn's inputs, on both ends. It wraps after 65,536.
#[derive(Net, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct InputNumber(u16);

impl InputNumber {
    pub(super) fn from_word(word: u64) -> Self {
        Self(word as u16)
    }

    pub(super) fn word(self) -> u64 {
        self.0.into()
    }

    pub(super) fn plus(self, count: usize) -> Self {
        Self(self.0.wrapping_add(count as u16))
    }

    /// How many inputs this comes after `other`, unless it comes before.
    pub(super) fn since(self, other: Self) -> Option<usize> {
        usize::try_from(self.0.wrapping_sub(other.0).cast_signed()).ok()
    }
}

impl From<InputNumber> for u16 {
    fn from(number: InputNumber) -> Self {
        number.0
    }
}

/// The call that carries a [`Pawn`](super::Pawn)'s inputs. List it on the class: `#[net(rpcs(Inputs<Stick>))]`.
///
/// Each one holds all inputs that the server has not yet applied, so a lost one needs no repair.
#[derive(Debug)]
pub struct Inputs<I> {
    words: Vec<u64>,
    input: PhantomData<fn() -> I>,
}

impl<I: Net + 'static> Rpc for Inputs<I> {
    fn info() -> RpcInfo {
        RpcInfo { type_id: Some(std::any::TypeId::of::<Self>()), ..rpc(I::kind(&Hints::NONE)) }
    }

    fn write_args(&self, _: &Kind, out: &mut Vec<u64>) {
        out.extend(&self.words);
    }

    fn read_args(args: &Kind, mut words: &[u64]) -> Self {
        Self { words: take(args, &mut words).to_vec(), input: PhantomData }
    }
}

/// One step, as a client tells it to the server.
#[derive(Clone)]
pub(super) struct SentStep {
    pub view: f64,
    pub input: SmallVec<[u64; 8]>,
    /// If the client has predicted an action, how it drew the actors that it did not draw at the view.
    pub action: Option<Vec<Sighting>>,
}

impl SentStep {
    fn poses(&self) -> usize {
        self.action.iter().flatten().filter(|it| it.pose.is_some()).count()
    }
}

#[derive(Net)]
struct SentAction(#[net(max_len = limits::SIGHTINGS)] Option<Vec<SentSighting>>);

#[derive(Net)]
struct SentSighting {
    actor: Option<ActorId>,
    #[net(range = EARLIEST..=LATEST)]
    from: i16,
    #[net(range = EARLIEST..=LATEST)]
    to: i16,
    share: u8,
    pose: Option<Pose>,
}

pub(super) fn rpc(input: Kind) -> RpcInfo {
    let step = Kind::Struct(vec![
        Field::new("view", u16::kind(&Hints::NONE)),
        Field::new("input", Kind::Option(Box::new(input))),
        Field::new("action", SentAction::kind(&Hints::NONE)),
    ]);
    let steps = Kind::List { item: Box::new(step), max: limits::PENDING_INPUTS };
    let args =
        vec![Field::new("first", InputNumber::kind(&Hints::NONE)), Field::new("steps", steps)];
    RpcInfo::new(NAME, Target::Server, args)
}

/// The kinds of an input and of an action in such a call.
fn parts(call: &RpcInfo) -> Option<[&Kind; 2]> {
    let Kind::List { item, .. } = &call.args.fields().get(1)?.kind else { return None };
    let [_, Field { kind: Kind::Option(input), .. }, action] = item.fields() else { return None };
    Some([input, &action.kind])
}

/// The index of a class's call of this sort.
pub(super) fn index_in(class: &Class) -> Option<usize> {
    class.rpcs.iter().position(|it| it.name == NAME)
}

/// The kind of a class's input, if it has the call [`Inputs`] and so can be a pawn.
pub fn input_kind(class: &Class) -> Option<&Kind> {
    let call = &class.rpcs[index_in(class)?];
    let [input, _] = parts(call)?;
    (call.args == rpc(input.clone()).args && call.target == Target::Server).then_some(input)
}

/// The arguments of `call`.
pub(super) fn pack<'a>(
    call: &RpcInfo,
    first: InputNumber,
    steps: impl ExactSizeIterator<Item = &'a SentStep> + Clone,
) -> Option<Vec<u64>> {
    let ([_, action_kind], count) = (parts(call)?, steps.len());
    let (mut words, mut before) = (vec![first.word(), count as u64], None);
    let mut poses_left: usize = steps.clone().map(SentStep::poses).sum();
    for (index, step @ SentStep { view, input, action }) in steps.enumerate() {
        let has_poses = poses_left <= POSES;
        poses_left -= step.poses();
        let parts = (view * VIEW_PARTS).round();
        let is_new = before.replace(input) != Some(input);
        words.extend([(parts as u64 as u16).into(), u64::from(is_new)]);
        words.extend(input.iter().filter(|_| is_new));

        let ticks = |tick: f64| {
            (tick - (parts / VIEW_PARTS).floor()).clamp(EARLIEST.into(), LATEST.into()) as i16
        };
        let sent = |it: &Sighting| SentSighting {
            actor: Some(it.actor),
            from: ticks(it.from),
            to: ticks(it.to),
            share: (it.share * f64::from(u8::MAX)).round() as u8,
            pose: it.pose.filter(|_| has_poses),
        };
        let most = if index + STEPS_WITH_SIGHTINGS >= count { limits::SIGHTINGS } else { 0 };
        let action = action.as_ref().map(|all| all.iter().take(most).map(sent).collect());
        SentAction(action).write(action_kind, &mut words);
    }
    Some(words)
}

/// The first number and the steps in the arguments of `call`. Each view is read as the latest such moment
/// up to `tick`, and a first step without an input is `idle`.
pub(super) fn unpack<'a>(
    call: &'a RpcInfo,
    words: &'a [u64],
    (tick, idle): (u64, &'a [u64]),
) -> Option<(InputNumber, impl Iterator<Item = SentStep>)> {
    let ([input_kind, action_kind], now) = (parts(call)?, tick * VIEW_PARTS as u64);
    let (mut rest, mut input) = (&words[2..], idle);
    let steps = (0..words[1]).map(move |_| {
        let (age, is_new) = ((now as u16).wrapping_sub(rest[0] as u16), rest[1] == 1);
        rest = &rest[2..];
        if is_new {
            input = take(input_kind, &mut rest);
        }
        let view = now.saturating_sub(age.into()) as f64 / VIEW_PARTS;
        let read = |it: SentSighting| {
            let [from, to] = [it.from, it.to].map(|ticks| view.floor() + f64::from(ticks));
            Some(Sighting {
                actor: it.actor?,
                from,
                to,
                share: f64::from(it.share) / f64::from(u8::MAX),
                pose: it.pose,
            })
        };
        let SentAction(action) = SentAction::read(action_kind, &mut rest);
        let action = action.map(|all| all.into_iter().filter_map(read).collect());
        SentStep { view, input: SmallVec::from_slice(input), action }
    });
    Some((InputNumber::from_word(words[0]), steps))
}
