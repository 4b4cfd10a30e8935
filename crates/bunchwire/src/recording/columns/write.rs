//! Putting frames into columns.

use serde::Serialize;

use super::{Baseline, COLUMNS, Column, code, zigzag};
use crate::mask::ones;
use crate::recording::actor::RecordedCopy;
use crate::recording::values::each_value;
use crate::recording::{CopyChange, CopyStep, Frame, RecordedMatch, Rules, Stamp};
use crate::wire::BitWriter;

#[derive(Default)]
pub(in crate::recording) struct ColumnWriter {
    columns: [BitWriter; COLUMNS],
    /// The last frame's, if it has any.
    stamp: Option<Stamp>,
}

impl ColumnWriter {
    pub fn stamp(&self) -> Option<Stamp> {
        self.stamp
    }

    pub fn bytes(&self) -> usize {
        self.columns.iter().map(|column| column.bytes().len()).sum()
    }

    /// Takes each column's bytes, after their lengths.
    pub fn finish(&mut self) -> Vec<u8> {
        let mut lengths = BitWriter::new();
        self.columns.iter().for_each(|it| lengths.write_packed(it.bytes().len() as u64));
        let parts =
            Vec::from_iter([&lengths].into_iter().chain(&self.columns).map(|it| it.bytes()));
        let bytes = parts.concat();
        self.columns.iter_mut().for_each(BitWriter::clear);
        self.stamp = None;
        bytes
    }

    /// Writes all of a frame but its steps. `state` has yet to take it.
    pub fn write_changes(&mut self, stamp: Stamp, frame: &Frame, state: &RecordedMatch) {
        let last = self.stamp.replace(stamp).unwrap_or_default();
        self.put(Column::Stamps, stamp.tick - last.tick);
        self.put(Column::Stamps, (stamp.time.as_micros() - last.time.as_micros()) as u64);
        self.put_packed(&frame.events);
        self.write_actors(frame, state);
        self.put(Column::Counts, frame.calls.len() as u64);
        for call in &frame.calls {
            let to = call.to.map_or(0, |screen| u64::from(screen) + 1);
            for number in [call.actor, call.class as u64, call.rpc as u64, to] {
                self.put(Column::Calls, number);
            }
            let kind = &state.schema().classes()[call.class].rpcs[call.rpc].args;
            kind.encode(&mut &call.args[..], &mut self.columns[Column::Bits as usize]);
        }
    }

    fn write_actors(&mut self, frame: &Frame, state: &RecordedMatch) {
        let (classes, mut values) = (state.schema().classes(), Vec::new());
        let (mut count, mut last) = (0, 0);
        for (change, words) in frame.changed(classes) {
            let baseline = Baseline::of(state, frame.is_whole, change.actor, change.class);
            values.clear();
            let given = each_value(&classes[change.class], change.properties, words);
            values.extend(given.filter(|&(at, new)| new != baseline.values.get(at)));
            let known = baseline.actor.map_or(Rules::default(), |actor| *actor.rules());
            let rules = change.rules.as_deref().filter(|&&rules| rules != known);
            if baseline.actor.is_some() && values.is_empty() && rules.is_none() {
                continue;
            }
            count += 1;
            self.put(Column::Actors, change.actor - std::mem::replace(&mut last, change.actor));
            self.put(Column::Shapes, (change.class as u64) << 1 | u64::from(rules.is_some()));
            rules.into_iter().for_each(|rules| self.put_packed(rules));
            self.write_values(state, change.class, baseline, &values);
        }
        self.put(Column::Counts, count);
    }

    fn write_values(
        &mut self,
        state: &RecordedMatch,
        class: usize,
        baseline: Baseline<'_>,
        values: &[(usize, &[u64])],
    ) {
        self.put(Column::Shapes, values.iter().fold(0, |mask, (at, _)| mask | 1 << at));
        for &(at, new) in values {
            let kind = &state.schema().classes()[class].properties[at].kind;
            if kind.plain_run().is_some() {
                let rank = state.layout(class).fields[at].motion.as_ref().map(|it| it.rank);
                for (word, expected) in new.iter().zip(baseline.expected(at, rank)) {
                    self.put(Column::Residuals, zigzag(word.wrapping_sub(expected)));
                }
            } else {
                let bits = &mut self.columns[Column::Bits as usize];
                kind.encode_patch(baseline.values.get(at), new, bits);
            }
        }
    }

    /// Ends the frame, once `state` has taken it.
    pub fn write_steps(&mut self, mut steps: Vec<&CopyChange>, state: &RecordedMatch) {
        steps.sort_by_key(|it| it.actor);
        for of_one in steps.chunk_by_mut(|a, b| a.actor == b.actor) {
            of_one.sort_by_key(|it| (&it.step, it.screen));
        }
        let runs = || steps.chunk_by(|a, b| a.actor == b.actor && a.step == b.step);
        self.put(Column::Counts, runs().count() as u64);
        let mut last = 0;
        for run in runs() {
            let CopyChange { actor, step, .. } = run[0];
            self.put(Column::StepActors, actor - std::mem::replace(&mut last, *actor));
            let (code, mask) = match *step {
                CopyStep::Goes => (code::GOES, None),
                CopyStep::Freezes => (code::FREEZES, None),
                CopyStep::Takes(mask) => (code::TAKES, Some(mask)),
                CopyStep::Hears(mask) => (code::HEARS, Some(mask)),
                CopyStep::Follows(mask) => (code::FOLLOWS, Some(mask)),
                CopyStep::Is(ref it) if it.follows.is_none() => (code::IS_ASLEEP, None),
                CopyStep::Is(ref it) => (code::IS_AWAKE, it.follows),
            };
            [code].into_iter().chain(mask).for_each(|number| self.put(Column::Steps, number));
            if let CopyStep::Is(copy) = step {
                self.write_kept(*actor, copy, state);
            }
            self.put(Column::Steps, run.len() as u64);
            let mut screen = 0;
            for it in run {
                self.put(
                    Column::Screens,
                    (it.screen - std::mem::replace(&mut screen, it.screen)).into(),
                );
            }
        }
    }

    fn write_kept(&mut self, guid: u64, copy: &RecordedCopy, state: &RecordedMatch) {
        let actor = state.actor(guid).expect("a step that is news has an actor");
        let kept = copy.kept.as_deref().unwrap_or(actor.blank());
        let values =
            Vec::from_iter(ones(kept.differences(actor.blank())).map(|at| (at, kept.get(at))));
        self.put(Column::Steps, kept.carrier);
        self.write_values(
            state,
            actor.class(),
            Baseline { values: actor.blank(), actor: None },
            &values,
        );
    }

    #[inline]
    fn put(&mut self, column: Column, number: u64) {
        self.columns[column as usize].write_packed(number);
    }

    fn put_packed(&mut self, value: &impl Serialize) {
        let bytes = rmp_serde::to_vec(value).expect("what we record is plain data");
        self.put(Column::Events, bytes.len() as u64);
        self.columns[Column::Events as usize].write_bytes(&bytes);
    }
}
