//! Hiding the latency of memory.

/// How many items to warm at once: more than a core has misses in flight, and far less than its cache.
pub(crate) const BATCH: usize = 64;

/// Loads values only to bring their cache lines in.
///
/// A loop that branches on what it loads waits for each miss in turn. This one does not branch, so its
/// misses overlap, and the real loop after it finds its data in the cache.
#[inline]
pub(crate) fn warm<T: Into<u64>>(values: impl Iterator<Item = T>) {
    std::hint::black_box(values.fold(0, |all, value| all ^ value.into()));
}
