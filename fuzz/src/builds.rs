//! Schemas that are near enough to the game's to get past the parser.

use arbitrary::Arbitrary;
use bunchwire::testkit::Testbed;
use bunchwire::{Envelope, Schema};
use serde_json::Value;

use crate::game::setup;

/// A change to one of the values in a schema's JSON, which are counted depth first.
#[derive(Arbitrary, Debug)]
pub struct Edit(u16, Change);

#[derive(Arbitrary, Debug)]
enum Change {
    Copy(u16),
    /// Adds a copy of another value to this list.
    Append(u16),
    Pop,
    Integer(i64),
    Float(f64),
    Text(String),
}

fn pointers(value: &Value, path: String, all: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(at, it)| pointers(it, format!("{path}/{at}"), all))
        }
        Value::Object(members) => {
            members.iter().for_each(|(key, it)| pointers(it, format!("{path}/{key}"), all))
        }
        _ => {}
    }
    all.push(path);
}

/// The game's schema after these edits, as a server describes one.
pub fn edited_schema(edits: &[Edit]) -> String {
    let mut json: Value =
        serde_json::from_str(&setup(Envelope::Plain, true).schema.to_json()).unwrap();
    json.as_object_mut().unwrap().remove("hash");
    for Edit(target, change) in edits.iter().take(8) {
        let mut all = Vec::new();
        pointers(&json, String::new(), &mut all);
        let nth = |at: u16| &all[usize::from(at) % all.len()];
        let source = if let Change::Copy(at) | Change::Append(at) = change {
            json.pointer(nth(*at))
        } else {
            None
        };
        let source = source.cloned().unwrap_or_default();
        match (json.pointer_mut(nth(*target)), change) {
            (Some(Value::Array(items)), Change::Append(_)) => items.push(source),
            (Some(Value::Array(items)), Change::Pop) => _ = items.pop(),
            (Some(value), Change::Copy(_)) => *value = source,
            (Some(value), Change::Integer(number)) => *value = (*number).into(),
            (Some(value), Change::Float(number)) => *value = (*number).into(),
            (Some(value), Change::Text(text)) => *value = text.as_str().into(),
            _ => {}
        }
    }
    bunchwire::internals::pack_description(&json.to_string())
}

/// Has the game's client join a server of this schema, whose actors have the values that `bits` decode to.
/// The game's server then restores that match.
pub fn play_with(schema: Schema, bits: &[u8]) {
    let (ours, mut theirs) = (setup(Envelope::Plain, false), setup(Envelope::Plain, false));
    theirs.schema = schema.clone();
    let mut bed = Testbed::new(theirs, 0).unwrap();
    bed.keep_checkpoint();
    let peer = bed.add_client_with("Player", &ours).unwrap();
    bed.open(peer, "");
    bed.steps(8);
    for (at, class) in schema.classes().iter().enumerate().skip(2).take(8) {
        let actor = bed.server.spawn_class(at).unwrap();
        for (index, property) in class.properties.iter().enumerate() {
            let value = bunchwire::internals::decode_value(&property.kind, bits);
            value.into_iter().for_each(|value| _ = bed.server.set_value(actor, index, value));
        }
    }
    bed.steps(4);
    bed[peer]
        .actors()
        .for_each(|actor| _ = (bed[peer].properties(actor), bed[peer].position(actor)));
    bed.check_invariants();
    bed.set_setup(ours).unwrap();
    _ = bed.restore_server();
    bed.step();
    bed.check_invariants();
}
