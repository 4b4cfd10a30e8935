//! The schema as a JSON file, for other languages and for tools.

mod layout;
mod types;

use serde::{Deserialize, Serialize};
use serde_json::error::Category;
use serde_json::{Map, Value};

use self::types::{Count, Described};
use super::{
    ActorId, Class, Epoch, Kind, Level, Property, Relevancy, RpcInfo, Schema, SchemaBuilder,
    SchemaError, Target,
};

/// The version of the format that is written, and the newest that is read. Each only adds keys.
const VERSION: u32 = 2;

/// `PlayerController` and `PlayerState`, which every schema has and no file lists.
const BUILT_IN_CLASSES: usize = 2;

/// Characters on each side of a fault that an error repeats.
const QUOTED_CHARS: usize = 30;

impl Schema {
    /// The text of a schema file, from which [`Schema::from_json`] makes a schema with the same
    /// [hash](Schema::hash). It has everything but the RPCs' `validate` functions.
    pub fn to_json(&self) -> String {
        // By way of text, where an `f32` keeps its shortest decimal.
        layout::to_text(&self.to_compact_json().parse().expect("it was just written"))
    }

    pub(crate) fn to_compact_json(&self) -> String {
        let classes = self.classes();
        let file = SchemaFile {
            bunchwire_schema: Count(VERSION),
            classes: classes[BUILT_IN_CLASSES..].iter().map(ClassEntry::of).collect(),
            levels: self.levels().iter().map(|level| LevelEntry::of(level, classes)).collect(),
        };
        serde_json::to_string(&file).expect("descriptions are plain data")
    }

    /// Reads a schema file: UTF-8, or UTF-16 with a byte order mark. Its classes have no Rust
    /// types, so their properties and RPCs go by index.
    ///
    /// The file is strict JSON of format 1 or 2, and does not list the two built-in classes. Only an integer's
    /// range is hashed, so a file shows the narrowest type that holds it. With a `step`, `f32` and `f64` are the
    /// same, and without a `range` such a float is as wide as a position. A level actor's properties that have no
    /// value are zero or empty.
    #[cfg(feature = "files")]
    pub fn from_json(file: impl AsRef<[u8]>) -> Result<Self, SchemaError> {
        let (text, _, is_damaged) = encoding_rs::UTF_8.decode(file.as_ref());
        if is_damaged || text.contains('\0') {
            let fix = "save it as UTF-8, or as UTF-16 with a byte order mark";
            return Err(SchemaError::new("not Unicode text", fix));
        }
        Self::read_json(&text)?.build()
    }

    pub(crate) fn read_json(text: &str) -> Result<SchemaBuilder, SchemaError> {
        check_version(&parse(text)?)?;
        let SchemaFile { classes, levels, .. } = parse(text)?;
        let mut builder = Self::builder();
        for class in classes {
            builder = builder.class(class.into_class()?);
        }
        Ok(levels.into_iter().fold(builder, |builder, level| builder.level(level.into_level())))
    }
}

/// Comes before the rest is read, since a newer file may have keys that are unknown here.
fn check_version(file: &Value) -> Result<(), SchemaError> {
    match file.get("bunchwire_schema") {
        Some(version) if (1..=VERSION).any(|it| version.as_f64() == Some(it.into())) => Ok(()),
        Some(version) => Err(SchemaError::new(
            "bunchwire_schema",
            format_args!(
                "the file is of version {version}, and this Bunchwire reads 1 to {VERSION}"
            ),
        )),
        None => Err(SchemaError::new(
            "not a schema file",
            format_args!("expected an object with \"bunchwire_schema\": {VERSION}"),
        )),
    }
}

fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, SchemaError> {
    serde_json::from_str(text).map_err(|error| {
        let (line, column, message) = (error.line(), error.column(), error.to_string());
        let problem = message.rsplit_once(" at line ").map_or(&*message, |(problem, _)| problem);
        let source = text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
        let from = source.floor_char_boundary(column.saturating_sub(QUOTED_CHARS));
        let near = source[from..source.floor_char_boundary(column + QUOTED_CHARS)].trim();
        let problem = match error.classify() {
            Category::Eof => "the file ends before its JSON does".into(),
            Category::Syntax => format!("not JSON ({problem}) near `{near}`"),
            _ => problem.into(),
        };
        SchemaError::new(format_args!("line {line}, column {column}"), problem)
    })
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SchemaFile {
    bunchwire_schema: Count,
    classes: Vec<ClassEntry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    levels: Vec<LevelEntry>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"a class, such as {"name": "Door"}"#)]
struct ClassEntry {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    position: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    orientation: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    y_up: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    teleports: Option<String>,
    relevancy: Option<RelevancyEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    priority: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    update_frequency: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    full_rate_distance: Option<f32>,
    #[serde(default)]
    properties: Vec<Described>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    rpcs: Vec<RpcEntry>,
}

impl ClassEntry {
    fn of(class: &Class) -> Self {
        let name_of = |index: usize| class.properties[index].name.clone();
        Self {
            name: class.name.clone(),
            position: class.position.map(name_of),
            orientation: class.orientation.map(name_of),
            y_up: class.y_up,
            teleports: class.teleports.map(name_of),
            relevancy: Some(class.relevancy.into()),
            priority: Some(class.priority).filter(|&priority| priority != 1.0),
            update_frequency: class.update_frequency,
            full_rate_distance: class.full_rate_distance,
            properties: class.properties.iter().map(Described::of_property).collect(),
            rpcs: class.rpcs.iter().filter(|it| !it.is_built_in()).map(RpcEntry::of).collect(),
        }
    }

    fn into_class(self) -> Result<Class, SchemaError> {
        let name = &self.name;
        let properties = self.properties.into_iter().map(|entry| entry.into_property(name));
        let properties: Vec<Property> = properties.collect::<Result<_, _>>()?;
        let find = |role: &str, wanted: Option<String>| {
            let index = wanted.map(|wanted| {
                properties.iter().position(|property| property.name == wanted).ok_or_else(|| {
                    SchemaError::new(name, format_args!("its {role}, {wanted}, is not a property"))
                })
            });
            index.transpose()
        };
        let position = find("position", self.position)?;
        let relevancy = match self.relevancy {
            Some(relevancy) => relevancy.into(),
            None if position.is_some() => Relevancy::NEARBY,
            None => Relevancy::Always,
        };
        let rpcs = self.rpcs.into_iter().map(|rpc| rpc.into_info(name));
        Ok(Class {
            orientation: find("orientation", self.orientation)?,
            y_up: self.y_up,
            teleports: find("teleports", self.teleports)?,
            properties,
            rpcs: rpcs.collect::<Result<_, _>>()?,
            position,
            relevancy,
            priority: self.priority.unwrap_or(1.0),
            update_frequency: self.update_frequency,
            full_rate_distance: self.full_rate_distance,
            ..Class::new(name)
        })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum RelevancyEntry {
    Within(f32),
    Always,
    OwnerOnly,
    WithOwner,
    Group(Count),
    With(std::num::NonZeroU64),
}

impl From<Relevancy> for RelevancyEntry {
    fn from(relevancy: Relevancy) -> Self {
        match relevancy {
            Relevancy::Within(distance) => Self::Within(distance),
            Relevancy::Always => Self::Always,
            Relevancy::OwnerOnly => Self::OwnerOnly,
            Relevancy::WithOwner => Self::WithOwner,
            Relevancy::Group(group) => Self::Group(Count(group)),
            Relevancy::With(actor) => Self::With(actor.guid().try_into().expect("never zero")),
        }
    }
}

impl From<RelevancyEntry> for Relevancy {
    fn from(entry: RelevancyEntry) -> Self {
        match entry {
            RelevancyEntry::Within(distance) => Self::Within(distance),
            RelevancyEntry::Always => Self::Always,
            RelevancyEntry::OwnerOnly => Self::OwnerOnly,
            RelevancyEntry::WithOwner => Self::WithOwner,
            RelevancyEntry::Group(Count(group)) => Self::Group(group),
            RelevancyEntry::With(guid) => Self::With(ActorId::new(guid, Epoch::ANY, u32::MAX)),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"an RPC, such as {"name": "Fire", "target": "server"}"#)]
struct RpcEntry {
    name: String,
    #[serde(with = "TargetName")]
    target: Target,
    #[serde(default)]
    reliable: bool,
    #[serde(default)]
    args: Vec<Described>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Target", rename_all = "snake_case")]
enum TargetName {
    Server,
    Client,
    Multicast,
}

impl RpcEntry {
    fn of(info: &RpcInfo) -> Self {
        let RpcInfo { name, target, reliable, args, .. } = info;
        let args = Described::of_fields(args.fields());
        Self { name: name.clone(), target: *target, reliable: *reliable, args }
    }

    fn into_info(self, class: &str) -> Result<RpcInfo, SchemaError> {
        let Self { name, target, reliable, args } = self;
        let args = Kind::Struct(Described::into_fields(args, &format!("{class}.{name}"))?);
        Ok(RpcInfo { name, args, target, reliable, validate: None, type_id: None })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"a level, such as {"name": "Arena"}"#)]
struct LevelEntry {
    name: String,
    #[serde(default)]
    actors: Vec<ActorEntry>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"an actor, such as {"name": "Gate", "class": "Door"}"#)]
struct ActorEntry {
    name: String,
    class: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    dormant: bool,
    #[serde(default)]
    values: Map<String, Value>,
}

impl LevelEntry {
    fn of(level: &Level, classes: &[Class]) -> Self {
        let actors = level.placed().iter().map(|actor| {
            let class = &classes[actor.class];
            let values =
                (class.properties.iter().zip(&actor.properties)).map(|(property, words)| {
                    (property.name.clone(), property.kind.to_json(&mut &**words))
                });
            let (name, class, dormant) = (actor.name.clone(), class.name.clone(), actor.dormant);
            ActorEntry { name, class, dormant, values: values.collect() }
        });
        Self { name: level.name().into(), actors: actors.collect() }
    }

    fn into_level(self) -> Level {
        self.actors.into_iter().fold(Level::new(self.name), |level, actor| {
            level.place_named(actor.name, actor.class, actor.values, actor.dormant)
        })
    }
}
