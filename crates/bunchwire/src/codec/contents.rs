//! The variable-size properties of an actor: immutable versions, which channels share and diff against.

use std::sync::{Arc, OnceLock};

use super::layout::ClassLayout;
use crate::limits;
use crate::mask::ones;
use crate::schema::{Class, Kind};
use crate::wire::BitWriter;

/// One version of one property. It is encoded at most once whole and once as a patch.
struct Version {
    words: Vec<u64>,
    bits: usize,
    tick: u64,
    whole: OnceLock<BitWriter>,
    /// From the version of this tick: the first that a channel asked about, and nearly always the one that all have.
    patch: OnceLock<(u64, BitWriter)>,
}

impl Version {
    fn new(words: Vec<u64>, bits: usize, tick: u64) -> Arc<Self> {
        Arc::new(Self { words, bits, tick, whole: OnceLock::new(), patch: OnceLock::new() })
    }

    fn write(&self, kind: &Kind, held: Option<&Self>, out: &mut BitWriter) {
        out.write_bit(held.is_some());
        let Some(held) = held else {
            return out.append(
                self.whole
                    .get_or_init(|| encoded(|out| kind.encode(&mut &self.words[..], out)))
                    .reader(),
            );
        };
        match self.patch.get_or_init(|| {
            (held.tick, encoded(|out| kind.encode_patch(&held.words, &self.words, out)))
        }) {
            (from, patch) if *from == held.tick => out.append(patch.reader()),
            _ => kind.encode_patch(&held.words, &self.words, out),
        }
    }
}

fn encoded(write: impl FnOnce(&mut BitWriter)) -> BitWriter {
    let mut out = BitWriter::new();
    write(&mut out);
    out
}

/// A version of each variable-size property, in the class's order.
#[derive(Clone)]
pub(crate) struct Contents(Vec<Arc<Version>>);

/// What a client has of an actor's contents, once all that was sent has arrived.
#[derive(Default)]
pub(crate) struct KnownContents {
    contents: Option<Arc<Contents>>,
    /// The properties that it has in those versions.
    known: u64,
}

impl Contents {
    pub fn empty(class: &Class, layout: &ClassLayout) -> Self {
        let empty = |index: usize| {
            let kind = &class.properties[index].kind;
            let words = kind.default_words();
            let bits = kind.check(&words).unwrap_or(0);
            Version::new(words, bits, 0)
        };
        Self(ones(layout.variable).map(empty).collect())
    }

    pub fn bits(&self) -> usize {
        self.0.iter().map(|content| content.bits).sum()
    }

    /// The version of a variable-size property.
    pub fn words(&self, layout: &ClassLayout, index: usize) -> &[u64] {
        &self.0[(layout.variable & ((1 << index) - 1)).count_ones() as usize].words
    }

    /// Takes the new values that fit. Returns those as bits, and why each other one does not.
    pub fn update<'a>(
        this: &mut Arc<Self>,
        class: &Class,
        layout: &ClassLayout,
        tick: u64,
        value: impl Fn(usize) -> &'a [u64],
    ) -> (u64, Vec<(usize, String)>) {
        let (mut news, mut refusals, mut changed) = (Vec::new(), Vec::new(), 0);
        for (rank, index) in ones(layout.variable).enumerate() {
            if this.0[rank].words != value(index) {
                match class.properties[index].kind.check(value(index)) {
                    Ok(bits) => news.push((rank, index, bits)),
                    Err(error) => refusals.push((index, error.to_string())),
                }
            }
        }
        // What shrinks makes room for what grows.
        news.sort_by_key(|&(rank, _, bits)| bits as isize - this.0[rank].bits as isize);
        for (rank, index, bits) in news {
            let most = limits::CONTENT_BYTES;
            if this.bits() - this.0[rank].bits + bits <= most * 8 {
                Arc::make_mut(this).0[rank] = Version::new(value(index).to_vec(), bits, tick);
                changed |= 1 << index;
            } else {
                let why =
                    format!("the actor's text, bytes, lists and maps would pass {most} bytes");
                refusals.push((index, why));
            }
        }
        (changed, refusals)
    }

    /// Writes what `held` lacks of the properties in `visible`, and says whether that was anything.
    pub fn write(
        &self,
        class: &Class,
        layout: &ClassLayout,
        visible: u64,
        held: &KnownContents,
        out: &mut BitWriter,
    ) -> bool {
        let mut wrote = false;
        for (rank, (index, content)) in ones(layout.variable).zip(&self.0).enumerate() {
            let old = held
                .contents
                .as_ref()
                .filter(|_| held.known >> index & 1 == 1)
                .map(|contents| &contents.0[rank]);
            let is_news =
                visible >> index & 1 == 1 && !old.is_some_and(|old| Arc::ptr_eq(old, content));
            out.write_bit(is_news);
            if is_news {
                content.write(&class.properties[index].kind, old.map(Arc::as_ref), out);
                wrote = true;
            }
        }
        wrote
    }
}

impl KnownContents {
    pub fn new(contents: &Arc<Contents>, known: u64) -> Self {
        Self { contents: Some(contents.clone()), known }
    }
}
