//! Copying encoded entries into a state bunch: the innermost loop of a tick.

use super::{EncodedEntry, Encoder};
use crate::channel::Run;
use crate::delivery::Frame;
use crate::delivery::changes::Lag;
use crate::delivery::channels::Bindings;
use crate::wire::{Burst, low_mask};
use crate::world::Slot;

impl Encoder {
    /// Writes the entries of the channels in `run` while they fit within `end` bits, and returns the others.
    #[inline]
    pub fn write_run(
        &mut self,
        frame: &Frame<'_>,
        bindings: &Bindings,
        mut run: Run,
        (out, end): (&mut Burst<'_>, usize),
    ) -> Run {
        let (slots, baseline, in_step) = bindings.in_step(run, frame.tick);
        let lag = Lag::of(baseline, frame.tick);
        lag.inspect(|&lag| self.demand.add(lag, in_step.count_ones() as usize));
        let table = lag.and_then(|lag| frame.common.table(lag));
        loop {
            if let Some(table) = table {
                let before_stray = run.mask & low_mask((run.mask & !in_step).trailing_zeros());
                run.mask ^= before_stray ^ self.write_common(frame, (slots, table), before_stray, (out, end));
            }
            let Some(index) = run.iter().next() else { return run };
            let entry = self.entry(frame, bindings, index);
            if out.len() + entry.len() > end {
                return run;
            }
            let pool = if entry.is_common { &frame.common.pool } else { &self.pool };
            pool.copy(&entry.encoded, |bits, len| out.write(bits, len));
            self.count(entry.encoded.class.into(), entry.len());
            run.mask &= run.mask - 1;
        }
    }

    /// The same for channels that are in step, up to the first whose entry is not in the `table`. It calls
    /// nothing, so all that it needs stays in registers.
    #[inline(never)]
    fn write_common(
        &mut self,
        frame: &Frame<'_>,
        (slots, table): (&[Slot; 64], &[EncodedEntry]),
        mut left: u64,
        (out, end): (&mut Burst<'_>, usize),
    ) -> u64 {
        let (places, pool, bits_by_class) = (frame.changes.places(), &frame.common.pool, &mut self.bits_by_class[..]);
        out.in_registers(|out| {
            while left != 0 {
                let entry = &table[places[slots[left.trailing_zeros() as usize].index()] as usize];
                if out.len() + usize::from(entry.len) > end {
                    break;
                }
                pool.copy(entry, |bits, len| out.write(bits, len));
                bits_by_class[usize::from(entry.class)] += u64::from(entry.len);
                left &= left - 1;
            }
        });
        left
    }
}
