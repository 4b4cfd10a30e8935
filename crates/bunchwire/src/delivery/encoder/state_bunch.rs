//! Copying encoded entries into a state bunch: the innermost loop of a tick.

use super::{EncodedEntry, Encoder};
use crate::channel::Run;
use crate::delivery::Frame;
use crate::delivery::changes::Lag;
use crate::delivery::channels::Bindings;
use crate::wire::Burst;
use crate::world::Slot;

/// An entry of up to so many bits is one piece.
const SHORT: u16 = Burst::BITS as u16;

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
        let table = Lag::of(baseline, frame.tick).and_then(|lag| {
            self.demand.add(lag, in_step.count_ones() as usize);
            frame.common.table(lag)
        });
        loop {
            let strays = run.mask & !in_step;
            if let (Some(table), before_stray @ 1..) =
                (table, run.mask & !strays & (strays ^ strays.wrapping_sub(1)))
            {
                run.mask ^= before_stray
                    ^ self.write_common(frame, (slots, table), before_stray, (out, end));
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
        let (places, pool, bits_by_class) =
            (frame.changes.places(), &frame.common.pool, &mut self.bits_by_class[..]);
        out.in_registers(|out| {
            let entry_of = |left: u64| {
                &table[places[slots[left.trailing_zeros() as usize % 64].index()] as usize]
            };
            while left != 0 {
                // A loop of their own keeps the short ones' values in registers.
                while let entry @ EncodedEntry { len: ..=SHORT, .. } = entry_of(left)
                    && out.len() + usize::from(entry.len) <= end
                {
                    out.write(entry.first, entry.len.into());
                    bits_by_class[usize::from(entry.class)] += u64::from(entry.len);
                    left &= left - 1;
                    if left == 0 {
                        return;
                    }
                }
                let entry = entry_of(left);
                if out.len() + usize::from(entry.len) > end {
                    return;
                }
                pool.copy(entry, |bits, len| out.write(bits, len));
                bits_by_class[usize::from(entry.class)] += u64::from(entry.len);
                left &= left - 1;
            }
        });
        left
    }
}
