//! Which items differ between two lists or two maps.
//!
//! Maps are merged by key. Lists lose their common ends, and are then aligned greedily in linear time, so a patch
//! is short but not always the shortest.

use std::cmp::Ordering;

use super::Kind;
use super::words::{next, take};
use crate::schema::{Hints, Net};

/// How far ahead two lists are searched for where they agree again. Going further draws on one
/// allowance for the whole diff, which keeps the time linear.
const LOOKAHEAD: usize = 64;

/// Equal items in a row that end that search. Fewer may be chance, in a list of flags or counts.
const CONVINCING: usize = 8;

/// What happened to one item of a list or map.
#[derive(Clone, Debug, PartialEq)]
pub enum ItemChange {
    /// It is new.
    Added(ItemKey),
    /// It has another value.
    Changed(ItemKey),
    /// It is gone.
    Removed(ItemKey),
}

/// Which item of a list or map an [`ItemChange`] is about.
#[derive(Clone, Debug, PartialEq)]
pub struct ItemKey {
    index: usize,
    key: Option<(Kind, Vec<u64>)>,
}

impl ItemKey {
    /// Its place in the new list, or in the old one if it was removed. A map's entries are counted
    /// in the order of the wire, so use [`key`](Self::key) for those.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Its key, if it is in a map whose keys are of type `K`.
    pub fn key<K: Net>(&self) -> Option<K> {
        let (kind, words) = self.key.as_ref()?;
        K::kind(&Hints::NONE).can_read(kind).then(|| K::read(kind, &mut &words[..]))
    }
}

/// What a run of a diff does. The numbers are those on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Edit {
    Keep = 0,
    Remove = 1,
    Insert = 2,
    Replace = 3,
}

impl Edit {
    pub const ALL: [Self; 4] = [Self::Keep, Self::Remove, Self::Insert, Self::Replace];

    /// How many old items and how many new ones a run of `count` covers.
    pub fn covers(self, count: usize) -> (usize, usize) {
        match self {
            Self::Keep | Self::Replace => (count, count),
            Self::Remove => (count, 0),
            Self::Insert => (0, count),
        }
    }
}

/// One edit, done to `count` items from index `old` in the old value and `new` in the new one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Edits {
    pub edit: Edit,
    pub old: usize,
    pub new: usize,
    pub count: usize,
}

/// The words of one item. In a list, its key is empty.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Item<'a> {
    pub key: &'a [u64],
    pub value: &'a [u64],
}

/// The kind of a list or of a map, seen alike.
#[derive(Clone, Copy)]
pub(super) struct Collection<'a> {
    pub key: Option<&'a Kind>,
    pub value: &'a Kind,
    pub max: usize,
}

impl Collection<'_> {
    pub fn items<'w>(self, mut words: &'w [u64]) -> impl ExactSizeIterator<Item = Item<'w>> {
        (0..next(&mut words) as usize).map(move |_| Item {
            key: self.key.map_or(&[], |key| take(key, &mut words)),
            value: take(self.value, &mut words),
        })
    }

    /// The runs that turn `old` into `new`, up to the last that changes anything.
    pub fn diff(self, old: &[Item<'_>], new: &[Item<'_>]) -> Vec<Edits> {
        let mut diff = Diff { old, new, done: (0, 0), runs: Vec::new() };
        if self.key.is_some() {
            diff.merge_by_key()
        } else {
            diff.align()
        }
        diff.push(Edit::Remove, diff.old.len());
        diff.push(Edit::Insert, diff.new.len());
        diff.runs.pop_if(|run| run.edit == Edit::Keep);
        diff.runs
    }
}

/// A diff under way: the items still to explain, and the runs that explain those before them.
struct Diff<'a> {
    old: &'a [Item<'a>],
    new: &'a [Item<'a>],
    done: (usize, usize),
    runs: Vec<Edits>,
}

impl Diff<'_> {
    fn push(&mut self, edit: Edit, count: usize) {
        match self.runs.last_mut() {
            Some(run) if run.edit == edit => run.count += count,
            _ if count == 0 => {}
            _ => self.runs.push(Edits { edit, old: self.done.0, new: self.done.1, count }),
        }
        let (old, new) = edit.covers(count);
        (self.old, self.new) = (&self.old[old..], &self.new[new..]);
        self.done = (self.done.0 + old, self.done.1 + new);
    }

    /// Takes up to `count` items from each side as the same items, changed or not.
    fn pair(&mut self, count: usize) {
        for _ in 0..count.min(self.old.len()).min(self.new.len()) {
            self.push(if self.old[0] == self.new[0] { Edit::Keep } else { Edit::Replace }, 1);
        }
    }

    fn merge_by_key(&mut self) {
        while let ([old, ..], [new, ..]) = (self.old, self.new) {
            match old.key.cmp(new.key) {
                Ordering::Less => self.push(Edit::Remove, 1),
                Ordering::Greater => self.push(Edit::Insert, 1),
                Ordering::Equal => self.pair(1),
            }
        }
    }

    fn align(&mut self) {
        self.push(Edit::Keep, agreement(self.old.iter(), self.new.iter()));
        let tail = agreement(self.old.iter().rev(), self.new.iter().rev());
        self.old = &self.old[..self.old.len() - tail];
        self.new = &self.new[..self.new.len() - tail];

        // Each search in vain doubles the stride, so lists with nothing in common are quick too.
        let mut stride = 1;
        let mut allowance = self.old.len() + self.new.len();
        while !self.old.is_empty() && !self.new.is_empty() {
            let found = self.resync(&mut allowance);
            match found.unwrap_or((Edit::Replace, stride)) {
                (Edit::Replace, count) => self.pair(count),
                (edit, count) => self.push(edit, count),
            }
            stride = if found.is_some() { 1 } else { LOOKAHEAD.min(2 * stride) };
            self.push(Edit::Keep, agreement(self.old.iter(), self.new.iter()));
        }
    }

    /// The shortest run after which the lists agree for longest.
    fn resync(&self, allowance: &mut usize) -> Option<(Edit, usize)> {
        let (mut best, mut longest) = (None, 0);
        for count in 1..=self.old.len().max(self.new.len()).min(LOOKAHEAD + *allowance) {
            let near = count <= LOOKAHEAD;
            *allowance -= usize::from(!near);
            for edit in [Edit::Replace, Edit::Remove, Edit::Insert] {
                let (old, new) = edit.covers(count);
                let old = self.old.iter().skip(old).take(CONVINCING);
                match agreement(old, self.new.iter().skip(new)) {
                    CONVINCING => return Some((edit, count)),
                    agreed if near && agreed > longest => {
                        (best, longest) = (Some((edit, count)), agreed)
                    }
                    _ => {}
                }
            }
        }
        best
    }
}

/// How many items are equal before the first that differ.
fn agreement<T: PartialEq>(old: impl Iterator<Item = T>, new: impl Iterator<Item = T>) -> usize {
    old.zip(new).take_while(|(old, new)| old == new).count()
}

impl Kind {
    pub(super) fn collection(&self) -> Option<Collection<'_>> {
        match self {
            Self::List { item, max } => Some(Collection { key: None, value: item, max: *max }),
            Self::Map { key, value, max } => Some(Collection { key: Some(key), value, max: *max }),
            _ => None,
        }
    }

    /// What happened to the items of a list or map, in order. Other kinds have no items.
    pub(crate) fn item_changes(&self, old: &[u64], new: &[u64]) -> Vec<ItemChange> {
        let Some(collection) = self.collection() else { return Vec::new() };
        let [old, new] = [old, new].map(|words| collection.items(words).collect::<Vec<_>>());
        let mut changes = Vec::new();
        for run in collection.diff(&old, &new) {
            let (change, items, first): (fn(_) -> _, _, _) = match run.edit {
                Edit::Keep => continue,
                Edit::Remove => (ItemChange::Removed, &old, run.old),
                Edit::Insert => (ItemChange::Added, &new, run.new),
                Edit::Replace => (ItemChange::Changed, &new, run.new),
            };
            changes.extend((first..first + run.count).map(|index| {
                let key = collection.key.map(|kind| (kind.clone(), items[index].key.to_vec()));
                change(ItemKey { index, key })
            }));
        }
        changes
    }

    /// Whether a type that has this kind without attributes can read values of kind `actual`.
    fn can_read(&self, actual: &Kind) -> bool {
        let inside = || self.children().zip(actual.children()).all(|(a, b)| a.can_read(b));
        match (self, actual) {
            (Self::Int { min, max }, Self::Int { min: low, max: high }) => {
                min <= low && high <= max
            }
            (Self::Array(_, len), Self::Array(_, actual_len)) => len == actual_len && inside(),
            (Self::Array(item, 4), Self::Rotation { .. }) => **item == Self::F32,
            (Self::Bytes { .. }, Self::List { item, .. }) => u8::kind(&Hints::NONE).can_read(item),
            (Self::F32 | Self::F64, Self::Stepped(_) | Self::Angle { .. })
            | (Self::Rotation { .. }, Self::Rotation { .. })
            | (Self::Text { .. }, Self::Text { .. })
            | (Self::Bytes { .. }, Self::Bytes { .. })
            | (Self::Option(_), Self::Option(_))
            | (Self::List { .. }, Self::List { .. })
            | (Self::Map { .. }, Self::Map { .. }) => inside(),
            _ => self == actual,
        }
    }
}
