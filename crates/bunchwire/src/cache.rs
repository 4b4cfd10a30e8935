//! Hiding the latency of memory. Between two ticks a game pushes the server's data out of the cache, and
//! a loop that follows pointers then waits for each miss in turn.

/// How many items ahead a loop fetches: about a miss's worth of work.
pub(crate) const LEAD: usize = 6;

const LINE_BYTES: usize = 64;
/// The processor follows a longer run by itself.
const LONGEST_RUN: usize = 48 * LINE_BYTES;

/// Starts to bring a value into the cache, or the start of a long one.
#[inline(always)]
pub(crate) fn prefetch<T: ?Sized>(value: &T) {
    prefetch_bytes(std::ptr::from_ref(value).cast(), size_of_val(value).min(LONGEST_RUN));
}

/// The same for an item, if there is one.
#[inline(always)]
pub(crate) fn prefetch_at<T>(items: &[T], index: usize) {
    prefetch_bytes(items.as_ptr().wrapping_add(index).cast(), size_of::<T>());
}

#[inline(always)]
fn prefetch_bytes(start: *const u8, bytes: usize) {
    for offset in (0..bytes).step_by(LINE_BYTES) {
        branches::prefetch_read_data::<u8, 0>(start.wrapping_add(offset));
    }
}

/// Loads values only to bring their cache lines in, where finding them takes a load anyway. It does not
/// branch on them, so its misses overlap.
#[inline]
pub(crate) fn warm<T: Into<u64>>(values: impl Iterator<Item = T>) {
    std::hint::black_box(values.fold(0, |all, value| all ^ value.into()));
}
