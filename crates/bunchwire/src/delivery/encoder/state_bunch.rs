//! Copying encoded entries into a state bunch: the innermost loop of a tick.

use super::{ALL, Encoder, Memo, pieces};
use crate::channel::Run;
use crate::delivery::Frame;
use crate::delivery::channels::Bindings;
use crate::wire::{BitWriter, Burst, low_mask};

/// The state bunch that is being written.
pub struct EntryWriter<'a, 'b> {
    pub out: &'a mut Burst<'b>,
    /// The bit that it must not pass.
    pub end: usize,
    /// The index after its last entry's.
    pub next: u32,
}

impl Encoder {
    /// Writes the gap and entry of each channel in `run` while they fit, and leaves the others in it.
    #[inline]
    pub fn write_run(
        &mut self,
        frame: &Frame<'_>,
        bindings: &Bindings,
        run: &mut Run,
        bunch: &mut EntryWriter<'_, '_>,
    ) {
        loop {
            self.write_known(frame, bindings, run, bunch);
            let Some(index) = run.iter().next() else { return };
            let entry = self.entry(frame, bindings, index);
            let (code, code_len) = BitWriter::short_gamma(u32::from(index) - bunch.next);
            if bunch.out.len() + code_len as usize + usize::from(entry.len) > bunch.end {
                return;
            }
            bunch.out.write(code, code_len);
            pieces(&self.spilled, entry, |bits, len| bunch.out.write(bits, len));
            self.bits_by_class[usize::from(entry.class)] += u64::from(entry.len);
            (bunch.next, run.mask) = (u32::from(index) + 1, run.mask & (run.mask - 1));
        }
    }

    /// The same for as long as channels are in step and their entries short and already encoded. It
    /// calls nothing, so all that it needs stays in registers.
    #[inline(never)]
    fn write_known(
        &mut self,
        frame: &Frame<'_>,
        bindings: &Bindings,
        run: &mut Run,
        bunch: &mut EntryWriter<'_, '_>,
    ) {
        let (slots, baseline, in_step) = bindings.in_step(*run);
        let first_stray = (run.mask & !in_step).trailing_zeros();
        let (before, first) = (run.mask & low_mask(first_stray), run.word as u32 * 64);
        let (latest, memos, bits_by_class) =
            (frame.store.latest(), &self.memos[..], &mut self.bits_by_class[..]);
        let (tick, whole_run) = (frame.tick, *run);
        let (mut left, mut next, end) = (before, bunch.next.wrapping_sub(first), bunch.end);
        bunch.out.in_registers(|out| {
            while left != 0 {
                let bit = left.trailing_zeros();
                let slot = slots[bit as usize % 64];
                let Some(latest) = latest.get(slot.index()) else { break };
                let entry = if let Some(entry) = latest.after(baseline) {
                    entry
                } else {
                    let own = || bindings.visibility(whole_run.index_at(bit as usize)).properties;
                    let visible = if latest.is_class_public() { ALL } else { own() };
                    match memos.get(Memo::place(memos.len(), tick, slot, baseline)) {
                        Some(memo) if memo.is_for(tick, slot, baseline, visible) => &memo.entry,
                        _ => break,
                    }
                };
                let (mut bits, mut len) = (entry.bits[0] << 1 | 1, u32::from(entry.len) + 1);
                if bit != next {
                    let (code, code_len) = BitWriter::short_gamma(bit.wrapping_sub(next));
                    (bits, len) = (entry.bits[0] << code_len | code, len - 1 + code_len);
                }
                if len > Burst::BITS || out.len() + len as usize > end {
                    break;
                }
                out.write(bits, len);
                bits_by_class[usize::from(entry.class)] += u64::from(entry.len);
                (left, next) = (left & (left - 1), bit + 1);
            }
        });
        (run.mask, bunch.next) = (run.mask ^ before ^ left, next.wrapping_add(first));
    }
}
