//! Taking frames out of columns, which are remote input.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;

use super::{Baseline, COLUMNS, Column, code, unzigzag};
use crate::limits::{REPLAY_BLOCK_BYTES, REPLAY_BYTES};
use crate::mask::ones;
use crate::recording::actor::RecordedCopy;
use crate::recording::values::each_value;
use crate::recording::{
    ActorChange, CopyChange, CopyStep, Frame, RECORDED_GUIDS, RecordedCall, RecordedMatch,
    ReplayError, Result, Screen, Stamp,
};
use crate::wire::{BitReader, Malformed};

/// The copies of other screens take no memory, but they do take time. No writer's match has this much.
const SKIPPED_BYTES: usize = 4 * REPLAY_BYTES;

/// An inflated block, and how far each of its columns has been read.
#[derive(Default)]
pub(in crate::recording) struct ColumnReader {
    bytes: Vec<u8>,
    unread: [Range<usize>; COLUMNS],
    /// The one column that is not read by whole bytes stays in `unread`, and this counts instead.
    bits_read: usize,
    stamp: Stamp,
    is_whole: bool,
}

impl ColumnReader {
    pub fn new(bytes: Vec<u8>, is_whole: bool) -> Result<Self> {
        let (mut bits, mut lengths) = (BitReader::new(&bytes), [0; COLUMNS]);
        lengths.iter_mut().try_for_each(|it| bits.read_packed().map(|length| *it = length))?;
        if lengths.iter().fold(0, |sum, &it| it.saturating_add(sum)) != bits.len() as u64 / 8 {
            return Err(ReplayError::invalid("a block's columns do not fill it"));
        }
        let mut end = bytes.len() - bits.len() / 8;
        let unread = lengths.map(|length| {
            let start = end;
            end += length as usize;
            start..end
        });
        Ok(Self { bytes, unread, bits_read: 0, stamp: Stamp::default(), is_whole })
    }

    /// That of the next frame, if there is one.
    pub fn peek(&self) -> Result<Option<Stamp>> {
        let mut frame = self.reader();
        let has_next = !frame.columns[Column::Stamps as usize].is_empty();
        has_next.then(|| frame.stamp(self.stamp)).transpose()
    }

    /// The next frame, for `state` to take. It has only the steps of one `screen`.
    pub fn read(&mut self, state: &mut RecordedMatch, screen: Option<Screen>) -> Result<Frame> {
        let mut reader = self.reader();
        let (stamp, events) = (reader.stamp(self.stamp)?, reader.unpack()?);
        let mut frame = Frame { stamp, is_whole: self.is_whole, events, ..Frame::default() };
        state.load_map(&frame.events);
        reader.actors(&mut frame, state)?;
        reader.calls(&mut frame, state)?;
        reader.steps(&mut frame, state, screen)?;
        let (left, bits_left) = (reader.columns.map(<[u8]>::len), reader.bits.len());
        self.bits_read = 8 * left[Column::Bits as usize] - bits_left;
        self.unread.iter_mut().zip(left).for_each(|(it, left)| it.start = it.end - left);
        (self.stamp, self.is_whole) = (stamp, false);
        Ok(frame)
    }

    fn reader(&self) -> FrameReader<'_> {
        let columns = self.unread.each_ref().map(|range| &self.bytes[range.clone()]);
        let all = BitReader::new(columns[Column::Bits as usize]);
        FrameReader {
            columns,
            bits: all.slice(self.bits_read, all.len() - self.bits_read),
            bytes: 0,
        }
    }
}

struct FrameReader<'a> {
    columns: [&'a [u8]; COLUMNS],
    bits: BitReader<'a>,
    /// What the frame takes so far. A few bytes can stand for much.
    bytes: usize,
}

impl FrameReader<'_> {
    fn stamp(&mut self, last: Stamp) -> Result<Stamp> {
        let tick = last.tick.saturating_add(self.number(Column::Stamps)?);
        let time = last.time.saturating_add(Duration::from_micros(self.number(Column::Stamps)?));
        Ok(Stamp { tick, time })
    }

    fn actors(&mut self, frame: &mut Frame, state: &RecordedMatch) -> Result {
        let mut actor = 0;
        for _ in 0..self.number(Column::Counts)? {
            let last = actor;
            actor = self.guid(Column::Actors, last)?;
            let shape = self.number(Column::Shapes)?;
            let class = index(shape >> 1, state.schema().classes(), "no such class")?;
            if actor == last {
                return Err(ReplayError::invalid("an actor changes twice in a tick"));
            }
            let rules = (shape & 1 == 1).then(|| self.unpack()).transpose()?;
            let baseline = Baseline::of(state, frame.is_whole, actor, class);
            let properties = self.values(state, class, baseline, &mut frame.words)?;
            frame.changes.push(ActorChange { actor, class, properties, rules });
            self.charge(2 * size_of::<ActorChange>())?;
        }
        Ok(())
    }

    /// Appends the words of the properties that follow, and returns their mask.
    fn values(
        &mut self,
        state: &RecordedMatch,
        class: usize,
        baseline: Baseline<'_>,
        words: &mut Vec<u64>,
    ) -> Result<u64> {
        let (mask, start) = (self.number(Column::Shapes)?, words.len());
        for at in ones(mask) {
            let property = state.schema().classes()[class].properties.get(at);
            let kind = &property.ok_or(Malformed("no such property"))?.kind;
            let Some((_, greatest)) = kind.plain_run() else {
                kind.apply_patch(baseline.values.get(at), &mut self.bits, words)?;
                continue;
            };
            let rank = state.layout(class).fields[at].motion.as_ref().map(|it| it.rank);
            for expected in baseline.expected(at, rank) {
                match expected.wrapping_add(unzigzag(self.number(Column::Residuals)?)) {
                    word if word <= greatest => words.push(word),
                    _ => return Err(ReplayError::invalid("a value is out of range")),
                }
            }
        }
        self.charge(8 * (words.len() - start)).map(|()| mask)
    }

    fn calls(&mut self, frame: &mut Frame, state: &RecordedMatch) -> Result {
        let classes = state.schema().classes();
        for _ in 0..self.number(Column::Counts)? {
            let actor = self.guid(Column::Calls, 0)?;
            let class = index(self.number(Column::Calls)?, classes, "no such class")?;
            let rpc = index(self.number(Column::Calls)?, &classes[class].rpcs, "no such RPC")?;
            let to = self.number(Column::Calls)?.checked_sub(1).map(as_screen).transpose()?;
            let mut args = Vec::new();
            classes[class].rpcs[rpc].args.decode(&mut self.bits, &mut args)?;
            self.charge(size_of::<RecordedCall>() + 8 * args.len())?;
            frame.calls.push(RecordedCall { actor, class, rpc, to, args });
        }
        Ok(())
    }

    fn steps(
        &mut self,
        frame: &mut Frame,
        state: &RecordedMatch,
        wanted: Option<Screen>,
    ) -> Result {
        let (mut actor, mut skipped) = (0, 0);
        for _ in 0..self.number(Column::Counts)? {
            actor = self.guid(Column::StepActors, actor)?;
            let (bytes, mut screen) = (self.bytes, 0u64);
            let mut step = Some(self.step(actor, frame, state)?);
            for _ in 0..self.number(Column::Steps)? {
                screen = screen.saturating_add(self.number(Column::Screens)?);
                if let Some(screen) = wanted.filter(|&it| u64::from(it) == screen) {
                    frame.copies.extend(step.take().map(|step| CopyChange { actor, screen, step }));
                }
            }
            match step {
                None if matches!(&frame.copies[..], [.., a, b] if a.actor == b.actor) => {
                    return Err(ReplayError::invalid("a copy changes twice in a tick"));
                }
                None => self.charge(size_of::<CopyChange>())?,
                Some(_) => skipped += std::mem::replace(&mut self.bytes, bytes) - bytes,
            }
            if skipped > SKIPPED_BYTES {
                return Err(ReplayError::TooLarge("REPLAY_BYTES"));
            }
        }
        Ok(())
    }

    fn step(&mut self, actor: u64, frame: &Frame, state: &RecordedMatch) -> Result<CopyStep> {
        let code = self.number(Column::Steps)?;
        let mut mask = || self.number(Column::Steps);
        let follows = match code {
            code::GOES => return Ok(CopyStep::Goes),
            code::FREEZES => return Ok(CopyStep::Freezes),
            code::TAKES => return mask().map(CopyStep::Takes),
            code::HEARS => return mask().map(CopyStep::Hears),
            code::FOLLOWS => return mask().map(CopyStep::Follows),
            code::IS_ASLEEP if frame.is_whole => None,
            code::IS_AWAKE if frame.is_whole => Some(mask()?),
            _ => return Err(ReplayError::invalid("no such step")),
        };
        let change = frame.changes.binary_search_by_key(&actor, |change| change.actor);
        let class = change
            .map_err(|_| Malformed("a copy of no actor"))
            .map(|at| frame.changes[at].class)?;
        let (baseline, mut words) = (Baseline::blank(state, actor, class), Vec::new());
        let mut kept = baseline.values.clone();
        kept.carrier = self.number(Column::Steps)?;
        let properties = self.values(state, class, baseline, &mut words)?;
        let description = &state.schema().classes()[class];
        each_value(description, properties, &words).for_each(|(at, words)| kept.set(at, words));
        self.charge(baseline.values.bytes())?;
        Ok(CopyStep::Is(Box::new(RecordedCopy { follows, kept: Some(Arc::new(kept)) })))
    }

    #[inline(always)]
    fn number(&mut self, column: Column) -> Result<u64> {
        let column = &mut self.columns[column as usize];
        // Nearly all take one byte, and a seek reads a million.
        if let [byte, rest @ ..] = *column
            && byte & 1 == 0
        {
            *column = rest;
            return Ok(u64::from(byte >> 1));
        }
        long_number(column)
    }

    fn guid(&mut self, column: Column, last: u64) -> Result<u64> {
        let guid = last.saturating_add(self.number(column)?);
        let is_sound = (1..RECORDED_GUIDS).contains(&guid);
        is_sound.then_some(guid).ok_or_else(|| ReplayError::invalid("a NetGUID is out of range"))
    }

    fn unpack<T: DeserializeOwned>(&mut self) -> Result<T> {
        let length = self.number(Column::Events)?.min(REPLAY_BLOCK_BYTES as u64) as usize;
        let bytes = self.columns[Column::Events as usize].split_off(..length);
        let bytes = bytes.ok_or(Malformed("an event is cut short"))?;
        self.charge(length.saturating_mul(16))?;
        rmp_serde::from_slice(bytes).map_err(ReplayError::invalid)
    }

    fn charge(&mut self, bytes: usize) -> Result {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > REPLAY_BYTES { Err(ReplayError::TooLarge("REPLAY_BYTES")) } else { Ok(()) }
    }
}

#[inline(never)]
fn long_number(column: &mut &[u8]) -> Result<u64> {
    let mut bits = BitReader::new(column);
    let number = bits.read_packed()?;
    *column = &column[column.len() - bits.len() / 8..];
    Ok(number)
}

fn index<T>(number: u64, all: &[T], problem: &'static str) -> Result<usize> {
    Ok(usize::try_from(number).ok().filter(|&at| at < all.len()).ok_or(Malformed(problem))?)
}

fn as_screen(number: u64) -> Result<Screen> {
    Ok(Screen::try_from(number).map_err(|_| Malformed("no such screen"))?)
}
