//! What the classes, properties and RPCs of one build are in another. All go by their exact names.
//!
//! A client maps its server's schema to its own, and a server that of an older checkpoint.

mod parts;

pub(crate) use parts::visit_parts;

use super::{Class, RpcInfo, Schema, SchemaError, ValueError};

/// From *their* schema, in which values come, to *ours*.
pub(crate) struct Mapping {
    /// By their index.
    classes: Vec<Option<ClassMapping>>,
}

pub(crate) struct ClassMapping {
    /// Our index of the class.
    pub class: usize,
    /// Our index of each of their properties.
    pub properties: Vec<Option<usize>>,
    /// The same for their RPCs. It is empty where only state is mapped.
    pub rpcs: Vec<Option<usize>>,
}

/// What has to be mapped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    State,
    StateAndCalls,
}

impl Mapping {
    /// Fails with the first property or RPC that both have, in ways that do not convert.
    pub fn new(theirs: &Schema, ours: &Schema, scope: Scope) -> Result<Self, SchemaError> {
        let map = |theirs: &Class| {
            let class = ours.classes().iter().position(|it| it.name == theirs.name)?;
            Some(ClassMapping::new(theirs, &ours.classes()[class], class, scope))
        };
        let classes = theirs.classes().iter().map(|class| map(class).transpose());
        Ok(Self { classes: classes.collect::<Result<_, _>>()? })
    }

    /// `None` for a class of theirs that we lack.
    #[inline]
    pub fn class(&self, theirs: usize) -> Option<&ClassMapping> {
        self.classes[theirs].as_ref()
    }
}

impl ClassMapping {
    fn new(theirs: &Class, ours: &Class, class: usize, scope: Scope) -> Result<Self, SchemaError> {
        let rpcs = if scope == Scope::State { &[][..] } else { &theirs.rpcs };
        let properties = pair(
            &theirs.properties,
            &ours.properties,
            |it| &it.name,
            |a, b| a.kind.check_convertible(&b.kind),
        );
        let rpcs = pair(rpcs, &ours.rpcs, |it| &it.name, check_rpc);
        let refuse = |error: ValueError| error.in_field(&ours.name).into_schema_error();
        Ok(Self { class, properties: properties.map_err(refuse)?, rpcs: rpcs.map_err(refuse)? })
    }

    /// Their index of one of our RPCs.
    pub fn their_rpc(&self, ours: usize) -> Option<usize> {
        self.rpcs.iter().position(|&it| it == Some(ours))
    }
}

/// Our index of each of their items, once `check` has passed the two.
fn pair<T>(
    theirs: &[T],
    ours: &[T],
    name_of: fn(&T) -> &str,
    check: fn(&T, &T) -> Result<(), ValueError>,
) -> Result<Vec<Option<usize>>, ValueError> {
    let find = |item| {
        let found = ours.iter().position(|it| name_of(it) == name_of(item));
        let checked = found.map_or(Ok(()), |at| check(item, &ours[at]));
        checked.map(|()| found).map_err(|error| error.in_field(name_of(item)))
    };
    theirs.iter().map(find).collect()
}

fn check_rpc(theirs: &RpcInfo, ours: &RpcInfo) -> Result<(), ValueError> {
    if theirs.target != ours.target {
        let (from, to) = (theirs.target, ours.target);
        return Err(ValueError::new(format!("a {from:?} RPC cannot become a {to:?} one")));
    }
    theirs.args.check_convertible(&ours.args)
}
