//! `bunchwire config`: the settings in force.

use std::io::Write;

use serde_json::{Map, json};

use crate::options::Layers;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    layers: Layers,
}

pub fn run(args: &Args, json: bool) -> anyhow::Result<()> {
    let config = args.layers.load()?;
    config.settings()?;
    let mut out = std::io::stdout();
    if json {
        let settings: Map<_, _> =
            config.entries().into_iter().map(|entry| (entry.key.into(), entry.value)).collect();
        writeln!(out, "{}", json!({ "settings": settings, "warnings": config.warnings() }))?;
    } else {
        for entry in config.entries() {
            writeln!(out, "{}={} ({})", entry.key, entry.value, entry.origin)?;
        }
    }
    Ok(())
}
