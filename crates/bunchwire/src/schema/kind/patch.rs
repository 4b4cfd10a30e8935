//! Changes to a variable-size value, for a receiver that holds the old one.
//!
//! A list or map starts with one bit. If it is clear, the whole value follows. If it is set, the
//! number of runs follows, and each run: its [`Edit`], its length less one, and the items that it
//! inserts or the values that it replaces. Items after the last run are kept. Every other kind is
//! sent whole.

use super::Kind;
use super::codec::{TOO_LONG, UNSORTED};
use super::diff::{Collection, Edit};
use crate::limits::VALUE_WORDS;
use crate::wire::{BitReader, BitWriter, Malformed, Result};

const EDIT_BITS: u32 = 2;

impl Kind {
    /// Writes what turns `old` into `new`, in at most one bit more than `new` itself takes.
    pub(crate) fn encode_patch(&self, old: &[u64], mut new: &[u64], out: &mut BitWriter) {
        if let Some(collection) = self.collection() {
            let start = out.len();
            out.write_bit(true);
            collection.encode_runs(old, new, out);
            if self.check(new).is_ok_and(|whole| out.len() - start <= whole) {
                return;
            }
            out.truncate(start);
            out.write_bit(false);
        }
        self.encode(&mut new, out);
    }

    /// Reads a patch to `old`, and appends the new value. After an error, `out` is as it was.
    pub(crate) fn apply_patch(
        &self,
        old: &[u64],
        bits: &mut BitReader<'_>,
        out: &mut Vec<u64>,
    ) -> Result<()> {
        let start = out.len();
        match self.collection() {
            Some(collection) if bits.read_bit()? => {
                collection.apply_runs(old, bits, out).inspect_err(|_| out.truncate(start))
            }
            _ => self.decode(bits, out),
        }
    }
}

impl Collection<'_> {
    fn encode_runs(self, old: &[u64], new: &[u64], out: &mut BitWriter) {
        let [old, new] = [old, new].map(|words| self.items(words).collect::<Vec<_>>());
        let runs = self.diff(&old, &new);
        out.write_gamma(runs.len() as u32);
        for run in runs {
            out.write(run.edit as u64, EDIT_BITS);
            out.write_gamma(run.count as u32 - 1);
            if matches!(run.edit, Edit::Keep | Edit::Remove) {
                continue;
            }
            for mut item in new[run.new..][..run.count].iter().copied() {
                if let (Edit::Insert, Some(key)) = (run.edit, self.key) {
                    key.encode(&mut item.key, out);
                }
                self.value.encode(&mut item.value, out);
            }
        }
    }

    fn apply_runs(self, old: &[u64], bits: &mut BitReader<'_>, out: &mut Vec<u64>) -> Result<()> {
        let (start, limit) = (out.len(), out.len() + VALUE_WORDS);
        let mut old = self.items(old);
        out.push(0);
        for _ in 0..bits.read_gamma()? {
            let edit = Edit::ALL[bits.read(EDIT_BITS)? as usize];
            for _ in 0..=bits.read_gamma()? {
                if edit == Edit::Insert {
                    self.key.map_or(Ok(()), |key| key.decode_within(limit, bits, out))?;
                    self.value.decode_within(limit, bits, out)?;
                } else {
                    let item = old.next().ok_or(Malformed("patch runs past the last item"))?;
                    if edit == Edit::Remove {
                        continue;
                    }
                    out.extend_from_slice(item.key);
                    match edit {
                        Edit::Replace => self.value.decode_within(limit, bits, out)?,
                        _ => out.extend_from_slice(item.value),
                    }
                }
                out[start] += 1;
                if out[start] > self.max as u64 {
                    return Err(TOO_LONG);
                }
            }
        }
        out[start] += old.len() as u64;
        old.for_each(|item| out.extend(item.key.iter().chain(item.value)));

        if out[start] > self.max as u64 || out.len() > limit {
            return Err(TOO_LONG);
        }
        if self.key.is_some() && !self.items(&out[start..]).is_sorted_by(|a, b| a.key < b.key) {
            return Err(UNSORTED);
        }
        Ok(())
    }
}
