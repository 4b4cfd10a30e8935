//! Everything in a schema that another build may lack, in an order that both can work out.

use std::fmt;

use super::Scope;
use crate::schema::{Field, Kind, Schema};

/// A class, property, RPC, argument, field, variant or map.
pub(crate) struct Part<'a> {
    path: &'a [&'a str],
    is_map: bool,
    pub is_lacking: bool,
    /// What it is part of is lacking too.
    pub is_implied: bool,
}

/// As in `Hero.stance.Sliding`, or `/Cave` for a map.
impl fmt::Display for Part<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_map { "/" } else { "" }, self.path.join("."))
    }
}

/// Visits each part of `theirs`, and says whether `ours` lacks it.
pub(crate) fn visit_parts(
    theirs: &Schema,
    ours: &Schema,
    scope: Scope,
    visit: impl FnMut(Part<'_>),
) {
    let mut walk = Walk { path: Vec::new(), visit };
    for class in theirs.classes() {
        let other = ours.classes().iter().find(|it| it.name == class.name);
        walk.enter(&class.name, other.is_none(), false);
        for property in &class.properties {
            let own = other.and_then(|it| it.properties.iter().find(|it| it.name == property.name));
            walk.member(&property.name, &property.kind, own.map(|it| &it.kind), other.is_none());
        }
        for rpc in class.rpcs.iter().filter(|_| scope == Scope::StateAndCalls) {
            let own = other.and_then(|it| it.rpcs.iter().find(|it| it.name == rpc.name));
            walk.member(&rpc.name, &rpc.args, own.map(|it| &it.args), other.is_none());
        }
        walk.path.pop();
    }
    for level in theirs.levels() {
        let is_lacking = ours.level(level.name()).is_none();
        (walk.visit)(Part { path: &[level.name()], is_map: true, is_lacking, is_implied: false });
    }
}

struct Walk<'a, F> {
    path: Vec<&'a str>,
    visit: F,
}

impl<'a, F: FnMut(Part<'_>)> Walk<'a, F> {
    fn enter(&mut self, name: &'a str, is_lacking: bool, is_implied: bool) {
        self.path.push(name);
        (self.visit)(Part { path: &self.path, is_map: false, is_lacking, is_implied });
    }

    fn member(&mut self, name: &'a str, theirs: &'a Kind, ours: Option<&Kind>, is_implied: bool) {
        self.enter(name, ours.is_none(), is_implied);
        self.inside(theirs, ours);
        self.path.pop();
    }

    fn inside(&mut self, theirs: &'a Kind, ours: Option<&Kind>) {
        if let Kind::Struct(fields) | Kind::Enum(fields) = theirs {
            for Field { name, kind } in fields {
                let own = ours.and_then(|it| it.fields().iter().find(|it| it.name == *name));
                self.member(name, kind, own.map(|it| &it.kind), ours.is_none());
            }
        } else {
            let mut others = ours.into_iter().flat_map(Kind::children);
            theirs.children().for_each(|inner| self.inside(inner, others.next()));
        }
    }
}
