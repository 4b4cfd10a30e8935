//! `bunchwire config`: the settings in force, and where each came from.

use bunchwire::config::{Entry, Origin};
use bunchwire::internals::console::Table;
use bunchwire::{Settings, SetupError};
use serde_json::{Map, Value, json};

use crate::options::Layers;
use crate::output::{self, BOLD};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    layers: Layers,
}

pub fn run(args: &Args, json: bool) -> anyhow::Result<()> {
    let config = args.layers.load()?;
    let warnings = [config.warnings(), unknown_classes(config.settings()?)?].concat();
    let entries = config.entries();
    if json {
        let by_key = |of: fn(&Entry) -> Value| -> Map<_, _> {
            entries.iter().map(|entry| (entry.key.into(), of(entry))).collect()
        };
        output::print(json!({
            "settings": by_key(|entry| entry.value.clone()),
            "origins": by_key(|entry| entry.origin.to_string().into()),
            "warnings": warnings,
        }));
    } else {
        print_table(&entries);
        warnings.iter().for_each(|warning| output::warn(warning));
    }
    Ok(())
}

/// Only warnings, because the file may be that of another game.
fn unknown_classes(settings: Settings) -> Result<Vec<String>, SetupError> {
    let (mut setup, mut warnings) = (bunchwire_sample::setup(), Vec::new());
    setup.settings = settings;
    // The check stops at the first, so put a stock class in its place and look again.
    while let Err(error) = setup.check() {
        let SetupError::UnknownClass { key, .. } = error else { return Err(error) };
        warnings.push(error.to_string());
        match key {
            "ReplicationDriverClassName" => setup.settings.replication_driver_class_name.clear(),
            "NetConnectionClassName" => setup.settings.net_connection_class_name.clear(),
            _ => break,
        }
    }
    Ok(warnings)
}

/// What is not at its default stands out.
fn print_table(entries: &[Entry]) {
    let (mut table, mut stands_out) = (Table::new(["KEY", "FROM", "VALUE"]), vec![false]);
    for entry in entries {
        for value in lines_of(&entry.value) {
            table.row([&entry.key, &entry.origin, &value]);
            stands_out.push(entry.origin != Origin::Default);
        }
    }
    for (line, stands_out) in table.to_string().lines().zip(stands_out) {
        let style = if stands_out { BOLD } else { anstyle::Style::new() };
        output::print(format_args!("{style}{line}{style:#}"));
    }
}

/// A value as an ini file has it, with a line for each item of an array.
fn lines_of(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) if !items.is_empty() => items.iter().flat_map(lines_of).collect(),
        Value::Object(fields) => {
            let fields =
                fields.iter().map(|(name, it)| format!("{name}={}", lines_of(it).concat()));
            vec![format!("({})", fields.collect::<Vec<_>>().join(", "))]
        }
        Value::String(text) if !text.is_empty() => vec![text.clone()],
        Value::Bool(is_set) => vec![if *is_set { "True" } else { "False" }.into()],
        Value::Number(number) => vec![number.to_string()],
        _ => vec!["(not set)".into()],
    }
}
