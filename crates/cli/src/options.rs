//! The options that several subcommands share.

use std::path::PathBuf;

use bunchwire::config::{Config, ConfigError};

/// Where settings come from.
#[derive(clap::Args)]
pub struct Layers {
    /// Read an ini file; later ones win
    #[arg(long = "config", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Set one key, after all files
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<String>,
}

impl Layers {
    pub fn load(&self) -> Result<Config, ConfigError> {
        let mut config = Config::default();
        self.files.iter().try_for_each(|file| config.read_file(file))?;
        self.overrides.iter().try_for_each(|assignment| config.set(assignment))?;
        Ok(config)
    }
}
