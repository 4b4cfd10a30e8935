//! Owner-written properties as words, and the two calls that carry them. Each class that has any gets those.
//!
//! As calls they are checked for ownership, scheduled, mapped between builds and inspected like any other.

use super::kind::words::take;
use super::{
    Actor, ActorId, Class, Condition, Epoch, Field, Key, Kind, Property, RpcInfo, Target, ToValue,
    Transform, Value, ValueError,
};

const WRITE: &str = "$Write";
const GRANT: &str = "$Grant";

/// The index and words of each [granted](Class::granted) property of one actor. Another build may leave some out.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct WrittenValues(Vec<(usize, Vec<u64>)>);

impl WrittenValues {
    pub fn new(class: &Class, mut write: impl FnMut(usize, &Kind, &mut Vec<u64>)) -> Self {
        let values = class.granted().map(|index| {
            let mut words = Vec::new();
            write(index, &class.properties[index].kind, &mut words);
            (index, words)
        });
        Self(values.collect())
    }

    /// The same with the owner-written properties of `actor`.
    #[must_use]
    pub fn overwritten<T: Actor>(&self, class: &Class, actor: &T) -> Self {
        let values = Self::new(class, |index, kind, out| actor.write_property(index, kind, out));
        self.clone().updated(values.writable(class))
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &[u64])> {
        self.0.iter().map(|(index, words)| (*index, &words[..]))
    }

    pub fn value<'a>(&'a self, class: &'a Class, index: usize) -> Option<Value<'a>> {
        let (_, words) = self.iter().find(|&(it, _)| it == index)?;
        Some(Value::new(&class.properties[index].kind, words))
    }

    pub fn set(
        &mut self,
        class: &Class,
        key: Key<'_>,
        value: &impl ToValue,
    ) -> Result<(), ValueError> {
        let index = class.find_property(key).map_err(|it| ValueError::new(it.to_string()))?;
        let (property, mut words) = (&class.properties[index], Vec::new());
        let slot = self.0.iter_mut().find(|(it, _)| *it == index);
        let written = match slot.filter(|_| property.owner_writes) {
            Some((_, old)) => property.kind.push_value(value, &mut words).map(|()| *old = words),
            None => Err(ValueError::new("its class does not mark it `owner_writes`")),
        };
        written.map_err(|error| error.in_field(&property.name))
    }

    /// Those that a client may write.
    #[must_use]
    pub fn writable(mut self, class: &Class) -> Self {
        self.0.retain(|&(index, _)| class.properties[index].owner_writes);
        self
    }

    /// Takes on those values that `newer` has.
    #[must_use]
    pub fn updated(mut self, newer: Self) -> Self {
        for (index, words) in newer.0 {
            self.0.iter_mut().filter(|(it, _)| *it == index).for_each(|it| it.1.clone_from(&words));
        }
        self
    }

    /// The same values with the position and orientation `share` of the way to later ones, unless that is
    /// a teleport.
    pub fn moved_towards(&self, class: &Class, later: &Self, share: f64) -> Self {
        let mut moved = self.clone();
        let pairs = self.iter().zip(later.iter()).filter(|_| !self.jumps_to(class, later));
        for (((index, from), (other, to)), (_, words)) in pairs.zip(&mut moved.0) {
            let is_place = [class.position, class.orientation].contains(&Some(index));
            if is_place && index == other && from != to {
                words.clear();
                class.properties[index].kind.shift(&mut [from, from, to], share as f32, words);
            }
        }
        moved
    }

    /// Whether the way to later values is a teleport.
    pub fn jumps_to(&self, class: &Class, later: &Self) -> bool {
        self.iter()
            .zip(later.iter())
            .any(|(from, to)| Some(from.0) == class.teleports && from != to)
    }

    /// The position, if that is among them.
    pub fn place(&self, class: &Class) -> Option<Transform> {
        let position = self.value(class, class.position?)?;
        Some(Transform::at(position.kind().point(position.words())))
    }

    pub fn apply_to<T: Actor>(&self, class: &Class, actor: &mut T) {
        self.iter()
            .for_each(|(at, words)| actor.read_property(at, &class.properties[at].kind, words));
    }

    /// Whether no float among them is infinite or NaN.
    pub fn are_finite(&self, class: &Class) -> bool {
        fn is_finite(value: Value<'_>) -> bool {
            value.as_f64().is_none_or(f64::is_finite) && value.parts().all(is_finite)
        }
        self.iter().all(|(at, words)| is_finite(Value::new(&class.properties[at].kind, words)))
    }
}

/// The arguments of a write, which goes to the server, and of a grant, which comes from it.
pub(crate) struct WriteMessage {
    /// Names one stretch of authority. The server starts another whenever the writer must take its values.
    pub term: u32,
    /// In a write, the writer's clock in milliseconds. In a grant, that of the newest write that has come.
    pub time: u32,
    /// What the position is relative to.
    pub carrier: Option<ActorId>,
    pub values: WrittenValues,
}

impl WriteMessage {
    pub fn read(class: &Class, words: &[u64]) -> Self {
        let (term, time, mut rest) = (words[0] as u32, words[1] as u32, &words[3..]);
        let values = class.granted().filter_map(|index| {
            let is_given = rest.split_off_first() == Some(&1);
            is_given.then(|| (index, take(&class.properties[index].kind, &mut rest).to_vec()))
        });
        Self { term, time, carrier: Epoch::read(words[2]), values: WrittenValues(values.collect()) }
    }

    /// The words of the call. It must have all of its class's values.
    pub fn words(&self) -> Vec<u64> {
        let values = self.values.iter().flat_map(|(_, words)| [1].iter().chain(words));
        let head = [self.term.into(), self.time.into(), self.carrier.map_or(0, ActorId::word)];
        head.into_iter().chain(values.copied()).collect()
    }
}

impl RpcInfo {
    /// Whether the library has added it, to carry [owner-written](super::Property::owner_writes) properties.
    /// A game neither calls nor receives such a call.
    pub fn is_built_in(&self) -> bool {
        [WRITE, GRANT].contains(&self.name.as_str())
    }
}

impl Class {
    /// The indices of the properties that an actor's owner writes.
    pub fn owner_written(&self) -> impl Iterator<Item = usize> {
        (0..self.properties.len()).filter(|&index| self.properties[index].owner_writes)
    }

    pub(crate) fn is_position_written(&self) -> bool {
        self.position.is_some_and(|it| self.properties[it].owner_writes)
    }

    /// What a grant carries: the owner-written properties, and the teleport counter of a written position, which
    /// would otherwise come before or after that.
    fn granted(&self) -> impl Iterator<Item = usize> {
        let counter = self.teleports.filter(|_| self.is_position_written());
        (0..self.properties.len()).filter(move |&index| {
            let Property { owner_writes, condition, .. } = self.properties[index];
            let is_told = matches!(condition, Condition::Always | Condition::OwnerOnly);
            owner_writes || (Some(index) == counter && is_told)
        })
    }

    pub(super) fn add_write_calls(&mut self) {
        // It may be a copy of another schema's class.
        self.rpcs.retain(|it| !it.is_built_in());
        let values = self.granted().map(|index| &self.properties[index]);
        let values = values.map(|it| Field::new(&it.name, Kind::Option(Box::new(it.kind.clone()))));
        let values = Vec::from_iter(values);
        if !values.is_empty() {
            let number = |name| Field::new(name, Kind::Int { min: 0, max: u32::MAX.into() });
            let args = vec![
                number("term"),
                number("time"),
                Field::new("carrier", Kind::Reference { class: None }),
                Field::new("values", Kind::Struct(values)),
            ];
            self.rpcs.push(RpcInfo::new(WRITE, Target::Server, args.clone()));
            self.rpcs.push(RpcInfo::new(GRANT, Target::Client, args));
        }
    }
}
