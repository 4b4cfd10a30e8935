//! Classes described in C. They become a schema file, and so have its names, defaults and errors.

use bunchwire::Schema;
use bunchwire::play::add_inputs;
use serde_json::{Map, Value, json};

use crate::bw_status::*;
use crate::error::Result;

/// Gathers the keys of one of the file's objects, leaving out those that C left at zero.
#[derive(Default)]
pub struct Entry(Map<String, Value>);

impl Entry {
    pub fn with(mut self, key: &str, value: Option<impl Into<Value>>) -> Self {
        self.0.extend(value.map(|value| (key.into(), value.into())));
        self
    }

    pub fn with_number<T: Default + PartialEq + Into<Value>>(self, key: &str, value: T) -> Self {
        self.with(key, Some(value).filter(|value| *value != T::default()))
    }

    pub fn with_range(self, min: f64, max: f64) -> Self {
        // An integer's range is written without a fraction.
        let end = |end: f64| if end as i64 as f64 == end { json!(end as i64) } else { json!(end) };
        self.with("range", ((min, max) != (0.0, 0.0)).then(|| [end(min), end(max)]))
    }

    /// An array or a list of this.
    pub fn inside(self, container: &str) -> Self {
        Self::default().with("type", Some(container)).with("of", Some(self))
    }
}

impl From<Entry> for Value {
    fn from(entry: Entry) -> Self {
        entry.0.into()
    }
}

/// JSON would turn any other number into `null`, which means the default.
pub fn check_finite(numbers: [(&str, f64); 3]) -> Result {
    match numbers.into_iter().find(|(_, number)| !number.is_finite()) {
        Some((name, number)) => Err(BW_ERROR_CONFIG.because(format_args!("`{name}` is {number}"))),
        None => Ok(()),
    }
}

/// The file has no short way to give an input, so that is read as the arguments of one more RPC.
pub struct ClassEntry {
    entry: Entry,
    input_rpc: Option<usize>,
}

impl ClassEntry {
    pub fn new(entry: Entry, mut rpcs: Vec<Entry>, input: Vec<Entry>) -> Self {
        let input_rpc = (!input.is_empty()).then_some(rpcs.len());
        let rpc = Entry::default().with("name", Some("Inputs")).with("target", Some("server"));
        rpcs.extend(input_rpc.map(|_| rpc.with("args", Some(input))));
        Self { entry: entry.with("rpcs", Some(rpcs)), input_rpc }
    }
}

pub fn schema(classes: Vec<ClassEntry>) -> Result<Schema> {
    let (entries, inputs): (Vec<_>, Vec<_>) =
        classes.into_iter().map(|it| (it.entry, it.input_rpc)).unzip();
    let read = read(entries)?;
    let described = &read.classes()[read.classes().len() - inputs.len()..];
    let mut builder = Schema::builder();
    for (mut class, input_rpc) in described.iter().cloned().zip(inputs) {
        class.rpcs.retain(|rpc| !rpc.is_built_in());
        if let Some(input) = input_rpc.map(|index| class.rpcs.remove(index).args) {
            add_inputs(&mut class, input);
        }
        builder = builder.class(class);
    }
    Ok(builder.build()?)
}

fn read(classes: Vec<Entry>) -> Result<Schema> {
    // Each class has a line, after the first.
    let classes = Vec::from_iter(classes.into_iter().map(Value::from));
    let lines = Vec::from_iter(classes.iter().map(Value::to_string)).join(",\n");
    let file = format!("{{\"bunchwire_schema\": 2, \"classes\": [\n{lines}]}}");
    Schema::from_json(file).map_err(|error| {
        // The caller has never seen this text, so a place in it becomes the name of the class.
        let message = error.to_string();
        let reworded = || {
            let (line, rest) = message.strip_prefix("line ")?.split_once(", column ")?;
            let class = classes.get(line.parse::<usize>().ok()?.checked_sub(2)?)?;
            Some(format!("{}: {}", class["name"].as_str()?, rest.split_once(": ")?.1))
        };
        BW_ERROR_CONFIG.because(reworded().as_ref().unwrap_or(&message))
    })
}
