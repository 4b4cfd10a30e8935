//! `ChannelDefinitions`: the one array of structs.

use serde_json::{Value, json};

use super::field::whole;
use super::{ChannelDefinition, value};
use crate::wording::{not_one_of, quoted};

/// Static indices are reserved on every connection, used or not, so they are kept low.
const MAX_STATIC_INDEX: u16 = 63;

pub(super) const NAME_FIELD: &str = "ChannelName";
const FIELDS: [&str; 8] = [
    NAME_FIELD,
    "ClassName",
    "StaticChannelIndex",
    "bTickOnCreate",
    "bServerOpen",
    "bClientOpen",
    "bInitialServer",
    "bInitialClient",
];

/// One element of the array, as it was written.
#[derive(Clone, Debug)]
pub(super) struct Element {
    pub definition: ChannelDefinition,
    /// No class is made from it, but projects swap a kind for one that differs in nothing else.
    class_name: Option<String>,
}

impl Element {
    pub fn stock() -> impl Iterator<Item = Self> {
        ChannelDefinition::stock().into_iter().map(|definition| Self {
            class_name: Some(format!("/Script/Engine.{}Channel", definition.name)),
            definition,
        })
    }

    /// Reads `(ChannelName=Chat, bClientOpen=true)`. As in Unreal, a flag left out is false.
    pub fn parse(text: &str) -> Result<Self, String> {
        let definition = ChannelDefinition { server_open: false, ..ChannelDefinition::new("") };
        let mut element = Self { definition, class_name: None };
        for (name, raw) in value::fields(text)? {
            let Some(&field) = FIELDS.iter().find(|field| field.eq_ignore_ascii_case(name)) else {
                return Err(not_one_of("field", name, &FIELDS));
            };
            element.set(field, raw).map_err(|problem| format!("{field}: {problem}"))?;
        }
        check_one(&element.definition)?;
        Ok(element)
    }

    fn set(&mut self, field: &str, raw: &str) -> Result<(), String> {
        let (definition, text) = (&mut self.definition, value::text(raw)?);
        match field {
            NAME_FIELD => definition.name = text,
            "ClassName" => self.class_name = Some(text),
            "StaticChannelIndex" => definition.static_index = static_index(&text)?,
            "bServerOpen" => definition.server_open = value::boolean(&text)?,
            "bClientOpen" => definition.client_open = value::boolean(&text)?,
            "bInitialServer" => definition.initial_server = value::boolean(&text)?,
            "bInitialClient" => definition.initial_client = value::boolean(&text)?,
            _ => _ = value::boolean(&text)?,
        }
        Ok(())
    }

    pub fn has_name_of(&self, other: &Self) -> bool {
        self.definition.name.eq_ignore_ascii_case(&other.definition.name)
    }

    /// What `+` and `-` take for the same element: equal values, however they are spelt.
    pub fn matches(&self, other: &Self) -> bool {
        let classes = self.class_name.as_ref().zip(other.class_name.as_ref());
        let renamed =
            ChannelDefinition { name: other.definition.name.clone(), ..self.definition.clone() };
        self.has_name_of(other)
            && renamed == other.definition
            && classes.is_none_or(|(ours, theirs)| ours.eq_ignore_ascii_case(theirs))
    }
}

fn static_index(text: &str) -> Result<Option<u16>, String> {
    match value::number(text)? {
        -1.0 => Ok(None),
        index => whole(index, &(0..=MAX_STATIC_INDEX.into()))
            .map(|index| Some(index as u16))
            .map_err(|problem| format!("{problem}, or -1 for any free index")),
    }
}

fn check_one(kind: &ChannelDefinition) -> Result<(), String> {
    let (name, index) = (quoted(&kind.name), kind.static_index);
    let is = |stock: &str| kind.name.eq_ignore_ascii_case(stock);
    if kind.name.is_empty() || kind.name.contains(char::is_control) {
        Err(format!("{name} cannot name a kind: write ChannelName=Chat or the like"))
    } else if index.is_some_and(|index| index > MAX_STATIC_INDEX) {
        Err(format!("the static index of {name} is too high: use at most {MAX_STATIC_INDEX}"))
    } else if is("Control") && index != Some(0) {
        Err("Control is always channel 0: give it StaticChannelIndex=0".into())
    } else if is("Actor") && (index.is_some() || !kind.server_open) {
        Err("the server opens a channel for each actor: give Actor StaticChannelIndex=-1 and \
             bServerOpen=true"
            .into())
    } else {
        Ok(())
    }
}

/// Whether a connection can work with these kinds. The error has the position of the one at fault.
pub(super) fn check(kinds: &[ChannelDefinition]) -> Result<(), (Option<usize>, String)> {
    for (position, kind) in kinds.iter().enumerate() {
        let check = check_one(kind).and_then(|()| check_distinct(kind, &kinds[..position]));
        check.map_err(|problem| (Some(position), problem))?;
    }
    for (name, fields) in [
        ("Control", "StaticChannelIndex=0, bClientOpen=true, bInitialClient=true"),
        ("Actor", "bServerOpen=true"),
    ] {
        if !kinds.iter().any(|kind| kind.name.eq_ignore_ascii_case(name)) {
            let fix = format!("+ChannelDefinitions=(ChannelName={name}, {fields})");
            return Err((None, format!("there is no {name} kind: add {fix}")));
        }
    }
    Ok(())
}

fn check_distinct(kind: &ChannelDefinition, earlier: &[ChannelDefinition]) -> Result<(), String> {
    let name = quoted(&kind.name);
    for other in earlier {
        if other.name.eq_ignore_ascii_case(&kind.name) {
            return Err(format!(
                "two kinds are named {name}: rename one, or remove the first with \
                 -ChannelDefinitions=(...)"
            ));
        }
        if let Some(index) = kind.static_index.filter(|&index| other.static_index == Some(index)) {
            let other = quoted(&other.name);
            return Err(format!("{other} and {name} both have static index {index}: change one"));
        }
    }
    Ok(())
}

pub(super) fn to_json(kinds: &[ChannelDefinition]) -> Value {
    let object = |kind: &ChannelDefinition| {
        json!({
            "ChannelName": kind.name,
            "StaticChannelIndex": kind.static_index.map_or(-1, i32::from),
            "bServerOpen": kind.server_open,
            "bClientOpen": kind.client_open,
            "bInitialServer": kind.initial_server,
            "bInitialClient": kind.initial_client,
        })
    };
    kinds.iter().map(object).collect()
}
