//! The receive loop, apart from any socket so that a test can feed it errors.

use std::cell::Cell;
use std::io::{self, ErrorKind, IoSliceMut};

use quinn_udp::{BATCH_SIZE, RecvMeta};

/// The most that one read returns: a datagram, or a run of them that the system joined.
const SLOT_BYTES: usize = 1 << 16;

thread_local! {
    /// Shared by a thread's sockets, so that a thousand clients cost no more than one.
    static SLOTS: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// Calls `read` until it would block or `budget` datagrams and errors are spent. Returns the errors.
pub(super) fn drain(
    budget: usize,
    mut read: impl FnMut(&mut [IoSliceMut<'_>], &mut [RecvMeta]) -> io::Result<usize>,
    mut each: impl FnMut(&RecvMeta, &[u8]),
) -> u64 {
    // Taken, not borrowed, because `each` may read another socket.
    let mut memory = SLOTS.take();
    if memory.is_empty() {
        memory = vec![0; BATCH_SIZE * SLOT_BYTES];
    }
    let mut chunks = memory.chunks_mut(SLOT_BYTES);
    let mut slots: [_; BATCH_SIZE] =
        std::array::from_fn(|_| IoSliceMut::new(chunks.next().unwrap_or_default()));
    let mut metas = [RecvMeta::default(); BATCH_SIZE];

    let (mut spent, mut errors) = (0, 0);
    while spent < budget {
        match read(&mut slots, &mut metas) {
            Ok(0) => break,
            Ok(filled) => {
                for (slot, meta) in slots.iter().zip(&metas[..filled]) {
                    // An empty datagram says nothing, but still takes time.
                    let datagrams = slot[..meta.len].chunks(meta.stride.max(1));
                    spent += datagrams.len().max(1);
                    datagrams.for_each(|datagram| each(meta, datagram));
                }
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => break,
            // A reset or a refusal is about one earlier datagram. Others wait behind it.
            Err(_) => {
                errors += 1;
                spent += 1;
            }
        }
    }
    SLOTS.set(memory);
    errors
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each read gives bytes with their stride, or an error.
    type Read = Result<(&'static [u8], usize), ErrorKind>;

    fn run(budget: usize, reads: impl IntoIterator<Item = Read>) -> (Vec<String>, u64) {
        let (mut reads, mut seen) = (reads.into_iter(), Vec::new());
        let errors = drain(
            budget,
            |slots, metas| {
                let (bytes, stride) = reads.next().unwrap_or(Err(ErrorKind::WouldBlock))?;
                slots[0][..bytes.len()].copy_from_slice(bytes);
                (metas[0].len, metas[0].stride) = (bytes.len(), stride);
                Ok(1)
            },
            |_, datagram| seen.push(String::from_utf8_lossy(datagram).into_owned()),
        );
        (seen, errors)
    }

    #[test]
    fn a_reset_between_good_datagrams_loses_none_of_them() {
        let reads: [Read; 5] = [
            Ok((b"one", 3)),
            Err(ErrorKind::ConnectionReset),
            Ok((b"", 0)),
            Err(ErrorKind::Interrupted),
            Ok((b"twosixx", 3)),
        ];
        let (seen, errors) = run(100, reads);
        assert_eq!(seen, ["one", "two", "six", "x"]);
        assert_eq!(errors, 2);
    }

    #[test]
    fn no_kind_of_flood_holds_the_loop() {
        let flood =
            |read: Read| run(10, std::iter::repeat_n(read, 1000).chain([Ok((&b"z"[..], 1))]));
        assert_eq!(flood(Ok((b"ab", 1))).0.len(), 10);
        assert_eq!(flood(Ok((b"", 0))), (vec![], 0));
        assert_eq!(flood(Err(ErrorKind::ConnectionReset)), (vec![], 10));
    }
}
