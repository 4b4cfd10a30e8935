//! `bunchwire schema`, and reading the file that `--schema` names.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::anyhow;
use bunchwire::Schema;
use serde_json::Value;

use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// A schema file to check, and to print in full [default: the sample game's schema]
    #[arg(value_hint = clap::ValueHint::FilePath)]
    file: Option<PathBuf>,
    /// Print only the hash, which both ends must share
    #[arg(long)]
    hash: bool,
}

pub fn run(args: &Args, json: bool) -> anyhow::Result<()> {
    let schema = args.file.as_deref().map_or_else(|| Ok(bunchwire_sample::setup().schema), read)?;
    output::print(match (args.hash, json) {
        (true, true) => serde_json::json!({ "hash": schema.hash() }).to_string(),
        (true, false) => format!("{:#010x}", schema.hash()),
        (false, true) => schema.to_json().parse::<Value>()?.to_string(),
        (false, false) => schema.to_json().trim_end().into(),
    });
    Ok(())
}

pub fn read(path: &Path) -> anyhow::Result<Schema> {
    let file =
        fs::read(path).map_err(|error| anyhow!("cannot read {}: {error}", path.display()))?;
    Schema::from_json(file).map_err(|error| anyhow!("{}: {error}", path.display()))
}
