//! Giving back what a burst took. Loading a world or joining it fills buffers that play never will again.

/// A list keeps room for this many items, so that no game's ordinary ticks allocate.
const KEPT_ITEMS: usize = 1 << 16;

/// Keeps a list's first `len` items, and frees its room if it has lately used little of that.
#[inline]
pub(crate) fn truncate<T>(list: &mut Vec<T>, len: usize) {
    let used = list.len();
    list.truncate(len);
    if list.capacity() > KEPT_ITEMS + 4 * used {
        list.shrink_to(2 * used);
    }
}
