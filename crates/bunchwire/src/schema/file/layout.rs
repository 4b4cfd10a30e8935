//! JSON laid out as a person would: whatever fits a line stays on one.

use serde_json::Value;

const WIDTH: usize = 120;
const INDENT: &str = "  ";

pub(super) fn to_text(json: &Value) -> String {
    lay_out(json, "", 0) + "\n"
}

/// `json` as it continues a line that has `indent`, and a key of `key_width`, in it.
fn lay_out(json: &Value, indent: &str, key_width: usize) -> String {
    let inner = format!("{indent}{INDENT}");
    let (open, close, parts): (_, _, Vec<_>) = match json {
        Value::Array(items) => ('[', ']', items.iter().map(|it| lay_out(it, &inner, 0)).collect()),
        Value::Object(object) => {
            let entries = object.iter().map(|(key, value)| {
                let key = format!("{}: ", Value::from(key.as_str()));
                let value = lay_out(value, &inner, key.len());
                key + &value
            });
            ('{', '}', entries.collect())
        }
        _ => return json.to_string(),
    };
    let line = format!("{open}{}{close}", parts.join(", "));
    // Several properties on one line would be hard to scan, and to compare between versions.
    let lists_objects = parts.len() > 1 && json[0].is_object();
    if indent.len() + key_width + line.len() < WIDTH && !lists_objects && !line.contains('\n') {
        return line;
    }
    format!("{open}\n{inner}{}\n{indent}{close}", parts.join(&format!(",\n{inner}")))
}
