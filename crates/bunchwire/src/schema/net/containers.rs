//! [`Net`] for arrays, vectors, options, text, lists and maps.

use std::array;
use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, Hash};

use super::scalars::rotation_kind;
use super::{Hints, Net, Shape};
use crate::limits::{COLLECTION_ITEMS, CONTENT_BYTES};
use crate::schema::Kind;
use crate::schema::kind::rotation;
use crate::schema::kind::words::{next, push_bytes, push_map, take_bytes, take_text};

#[diagnostic::do_not_recommend]
impl<T: Net, const N: usize> Net for [T; N] {
    const SHAPE: Shape = T::SHAPE.in_array(N);

    fn kind(hints: &Hints) -> Kind {
        match T::kind(hints) {
            Kind::F32 if N == 4 && hints.rotation => rotation_kind(hints),
            item => Kind::Array(Box::new(item), N),
        }
    }

    #[inline(always)]
    fn write(&self, kind: &Kind, out: &mut Vec<u64>) {
        match kind {
            Kind::Array(item, _) => T::write_each(self, item, out),
            // The items are `f32`, but the only way to learn their values here is as words.
            Kind::Rotation { bits } if N == 4 => {
                let start = out.len();
                T::write_each(self, &Kind::F32, out);
                let parts = array::from_fn(|index| Kind::F32.f32_value(out[start + index]));
                out.truncate(start);
                out.push(rotation::word(parts, *bits));
            }
            _ => kind.mismatch("an array"),
        }
    }

    #[inline(always)]
    fn read(kind: &Kind, words: &mut &[u64]) -> Self {
        match kind {
            Kind::Array(item, _) => array::from_fn(|_| T::read(item, words)),
            Kind::Rotation { bits } if N == 4 => {
                let parts = rotation::value(next(words), *bits).map(|part| part.to_bits().into());
                array::from_fn(|index| T::read(&Kind::F32, &mut &parts[index..]))
            }
            _ => kind.mismatch("an array"),
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Net> Net for Option<T> {
    const SHAPE: Shape = T::SHAPE.in_option();

    fn kind(hints: &Hints) -> Kind {
        Kind::Option(Box::new(T::kind(hints)))
    }

    #[inline]
    fn write(&self, kind: &Kind, out: &mut Vec<u64>) {
        let Kind::Option(inner) = kind else { kind.mismatch("an option") };
        out.push(self.is_some().into());
        if let Some(value) = self {
            value.write(inner, out);
        }
    }

    #[inline]
    fn read(kind: &Kind, words: &mut &[u64]) -> Self {
        let Kind::Option(inner) = kind else { kind.mismatch("an option") };
        (next(words) != 0).then(|| T::read(inner, words))
    }
}

#[diagnostic::do_not_recommend]
impl Net for String {
    const SHAPE: Shape = Shape::OPAQUE.with_length();

    fn kind(hints: &Hints) -> Kind {
        Kind::Text { max: hints.max_len.unwrap_or(CONTENT_BYTES) }
    }

    fn write(&self, _: &Kind, out: &mut Vec<u64>) {
        push_bytes(self.as_bytes(), out);
    }

    fn read(_: &Kind, words: &mut &[u64]) -> Self {
        take_text(words)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Net> Net for Vec<T> {
    const SHAPE: Shape = T::SHAPE.with_length();

    fn kind(hints: &Hints) -> Kind {
        if T::as_bytes(&[]).is_some() && hints.range.is_none() {
            return Kind::Bytes { max: hints.max_len.unwrap_or(CONTENT_BYTES) };
        }
        let item = Box::new(T::kind(&hints.for_items()));
        Kind::List { item, max: hints.max_len.unwrap_or(COLLECTION_ITEMS) }
    }

    fn write(&self, kind: &Kind, out: &mut Vec<u64>) {
        match (kind, T::as_bytes(self)) {
            (Kind::List { item, .. }, _) => {
                out.push(self.len() as u64);
                T::write_each(self, item, out);
            }
            (_, Some(bytes)) => push_bytes(bytes, out),
            _ => kind.mismatch("a list"),
        }
    }

    fn read(kind: &Kind, words: &mut &[u64]) -> Self {
        match kind {
            Kind::List { item, .. } => (0..next(words)).map(|_| T::read(item, words)).collect(),
            _ => T::from_bytes(take_bytes(words)).unwrap_or_else(|| kind.mismatch("a list")),
        }
    }
}

#[diagnostic::do_not_recommend]
impl<K: Net + Ord, V: Net> Net for BTreeMap<K, V> {
    const SHAPE: Shape = V::SHAPE.keyed_by(K::SHAPE);

    fn kind(hints: &Hints) -> Kind {
        map_kind::<K, V>(hints)
    }

    fn write(&self, kind: &Kind, out: &mut Vec<u64>) {
        write_map(self.iter(), kind, out);
    }

    fn read(kind: &Kind, words: &mut &[u64]) -> Self {
        read_map(kind, words)
    }
}

#[diagnostic::do_not_recommend]
impl<K: Net + Eq + Hash, V: Net, S: BuildHasher + Default> Net for HashMap<K, V, S> {
    const SHAPE: Shape = V::SHAPE.keyed_by(K::SHAPE);

    fn kind(hints: &Hints) -> Kind {
        map_kind::<K, V>(hints)
    }

    fn write(&self, kind: &Kind, out: &mut Vec<u64>) {
        write_map(self.iter(), kind, out);
    }

    fn read(kind: &Kind, words: &mut &[u64]) -> Self {
        read_map(kind, words)
    }
}

fn map_kind<K: Net, V: Net>(hints: &Hints) -> Kind {
    Kind::Map {
        key: Box::new(K::kind(&Hints::NONE)),
        value: Box::new(V::kind(&hints.for_items())),
        max: hints.max_len.unwrap_or(COLLECTION_ITEMS),
    }
}

fn write_map<'a, K: Net + 'a, V: Net + 'a>(
    entries: impl ExactSizeIterator<Item = (&'a K, &'a V)>,
    kind: &Kind,
    out: &mut Vec<u64>,
) {
    let Kind::Map { key, value, .. } = kind else { kind.mismatch("a map") };
    let (count, mut unsorted) = (entries.len(), Vec::new());
    for entry in entries {
        entry.0.write(key, &mut unsorted);
        entry.1.write(value, &mut unsorted);
    }
    push_map((key, value), count, &unsorted, out);
}

fn read_map<K: Net, V: Net, M: FromIterator<(K, V)>>(kind: &Kind, words: &mut &[u64]) -> M {
    let Kind::Map { key, value, .. } = kind else { kind.mismatch("a map") };
    (0..next(words)).map(|_| (K::read(key, words), V::read(value, words))).collect()
}
