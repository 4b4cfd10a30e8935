//! Plain descriptions of classes. The derives emit them, and they can be built at run time.

use std::any::TypeId;

use serde::Serialize;
use serde_json::Value;

use super::{ActorId, Field, Key, Kind, UnknownKey, ValueError};

/// A class of actor.
///
/// ```
/// use bunchwire::schema::{Class, Field, Kind, Property, RpcInfo, Steps, Target};
///
/// let mut lamp = Class::new("Lamp");
/// lamp.properties.push(Property::new("brightness", Kind::Stepped(Steps::new(0.01, 0.0..=1.0))));
/// lamp.rpcs.push(RpcInfo::new("Switch", Target::Server, vec![Field::new("on", Kind::Bool)]));
/// let schema = bunchwire::Schema::builder().class(lamp).build()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Class {
    /// Its name, unique in a schema.
    pub name: String,
    /// What is replicated.
    pub properties: Vec<Property>,
    /// The RPCs that can be called on it.
    pub rpcs: Vec<RpcInfo>,
    /// The index of the property that says where an actor is: an array of 2 or 3 floats.
    pub position: Option<usize>,
    /// The index of the property that says how it is turned, a rotation or an angle. What is attached
    /// to the actor turns with it.
    pub orientation: Option<usize>,
    /// Whether an orientation that is an angle turns about the y axis, and not about z.
    pub y_up: bool,
    /// The index of a property that changes with each teleport, which is then never blended or smoothed.
    pub teleports: Option<usize>,
    /// Who sees a new actor.
    pub relevancy: Relevancy,
    /// Its share of a full connection, relative to the usual 1.
    pub priority: f32,
    /// The most updates a second, or `None` for one on every tick.
    pub update_frequency: Option<f32>,
    /// Beyond this distance from a player, an actor is updated for that player in every second tick;
    /// beyond twice this in every fourth; and beyond four times this in every eighth. It needs a position.
    pub full_rate_distance: Option<f32>,
}

impl Class {
    /// A class with nothing in it, always relevant.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            properties: Vec::new(),
            rpcs: Vec::new(),
            position: None,
            orientation: None,
            y_up: false,
            teleports: None,
            relevancy: Relevancy::Always,
            priority: 1.0,
            update_frequency: None,
            full_rate_distance: None,
        }
    }

    /// The index of the property called `name`, exactly or else ignoring ASCII case.
    pub fn property(&self, name: &str) -> Option<usize> {
        find_name(&self.properties, |property| &property.name, name)
    }

    /// The properties whose bits are set in `mask`, with their indices.
    pub(super) fn properties_in(&self, mask: u64) -> impl Iterator<Item = (usize, &Property)> {
        self.properties.iter().enumerate().filter(move |(index, _)| mask >> index & 1 != 0)
    }

    /// An actor's properties as JSON, given the value of each.
    pub(crate) fn to_json<'a>(
        &self,
        value: impl Fn(usize) -> Option<super::Value<'a>>,
    ) -> Option<serde_json::Map<String, Value>> {
        let properties = self.properties.iter().enumerate();
        properties.map(|(at, it)| Some((it.name.clone(), value(at)?.to_json()))).collect()
    }

    /// The index of the RPC called `name`, exactly or else ignoring ASCII case.
    pub fn rpc(&self, name: &str) -> Option<usize> {
        find_name(&self.rpcs, |info| &info.name, name)
    }

    #[inline]
    pub(crate) fn find_property(&self, key: Key<'_>) -> Result<usize, UnknownKey> {
        key.find("property", &self.properties, |property| &property.name)
    }
}

/// Finds a name that a person may have typed: exactly, or else ignoring ASCII case.
pub(super) fn find_name<T>(items: &[T], name_of: fn(&T) -> &str, name: &str) -> Option<usize> {
    let names = || items.iter().map(name_of);
    let exact = names().position(|candidate| candidate == name);
    exact.or_else(|| names().position(|candidate| candidate.eq_ignore_ascii_case(name)))
}

/// One replicated value of a class.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Property {
    /// Its name, unique in its class.
    pub name: String,
    /// What it holds.
    pub kind: Kind,
    /// Who gets it.
    pub condition: Condition,
    /// Whether the client that owns the actor [writes](crate::Replica::write) it. It must be of a fixed size.
    // The schema's hash has it through the calls that it adds.
    #[serde(skip)]
    pub owner_writes: bool,
}

impl Property {
    /// A property that goes to everyone who sees the actor.
    pub fn new(name: impl Into<String>, kind: Kind) -> Self {
        Self { name: name.into(), kind, condition: Condition::Always, owner_writes: false }
    }
}

/// Which of the players that see an actor get one of its properties.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub enum Condition {
    /// All of them.
    #[default]
    Always,
    /// All of them, with the spawn and never after.
    InitialOnly,
    /// The owner.
    OwnerOnly,
    /// All but the owner.
    SkipOwner,
    /// Those for whom the actor is a simulated proxy.
    SimulatedOnly,
    /// The one for whom the actor is an autonomous proxy.
    AutonomousOnly,
    /// All of them, while the server has it switched on.
    Custom,
    /// Those to whom the server has shown it.
    PerPlayer,
}

/// Which players see an actor.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Relevancy {
    /// Those whose viewpoint is within this distance. The class needs a position.
    Within(f32),
    /// All of them.
    Always,
    /// The one who owns it.
    OwnerOnly,
    /// Those who see the actor that owns it.
    WithOwner,
    /// The members of a team or room.
    Group(u32),
    /// Those who see this other actor.
    With(ActorId),
}

impl Relevancy {
    /// That of a derived class that has a position and asks for nothing else.
    pub const NEARBY: Self = Self::Within(Self::USUAL_DISTANCE);

    pub(crate) const USUAL_DISTANCE: f32 = 150.0;
}

/// An RPC of a class.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RpcInfo {
    /// Its name, unique in its class.
    pub name: String,
    /// A [`Kind::Struct`] with a field for each argument.
    pub args: Kind,
    /// Where it runs.
    pub target: Target,
    /// Whether a call is sent again until it arrives.
    pub reliable: bool,
    /// Says whether the server accepts a call with these arguments. One that fails closes its connection.
    pub validate: Option<fn(&super::Value<'_>) -> bool>,
    /// The Rust type of the arguments, if there is one.
    #[doc(hidden)]
    pub type_id: Option<TypeId>,
}

impl RpcInfo {
    /// An unreliable RPC with these arguments.
    pub fn new(name: impl Into<String>, target: Target, args: Vec<Field>) -> Self {
        let (name, args) = (name.into(), Kind::Struct(args));
        Self { name, args, target, reliable: false, validate: None, type_id: None }
    }

    /// The Rust type of its arguments, if it has one.
    pub fn rust_type(&self) -> Option<TypeId> {
        self.type_id
    }

    /// Checks that [`call_named`](crate::World::call_named) would take these arguments.
    pub fn check_args(&self, args: &[Value]) -> Result<(), ValueError> {
        self.args_from_json(args).map(drop)
    }

    /// The words of a call with these arguments.
    pub(crate) fn args_from_json(&self, values: &[Value]) -> Result<Vec<u64>, ValueError> {
        let args = self.args.fields();
        if values.len() != args.len() {
            let (name, count, given) = (&self.name, args.len(), values.len());
            let plural = if count == 1 { "" } else { "s" };
            return Err(ValueError::new(format!(
                "{name} takes {count} argument{plural}, not {given}"
            )));
        }
        let mut words = Vec::new();
        for (number, (arg, value)) in (1..).zip(args.iter().zip(values)) {
            let place = || format!("argument {number} of {}", self.name);
            arg.kind.parse_json(value, &mut words).map_err(|error| error.in_field(&place()))?;
        }
        self.args.check(&words)?;
        Ok(words)
    }
}

/// Where an RPC runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub enum Target {
    /// On the server, called by the client that owns the actor.
    Server,
    /// On the client that owns the actor, called by the server.
    Client,
    /// On every client that sees the actor, called by the server.
    Multicast,
}
