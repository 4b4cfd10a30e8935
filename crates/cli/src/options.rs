//! The options that several subcommands share.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use bunchwire::config::{Config, ConfigError};
use bunchwire::host::KeyStore;
use bunchwire::{Envelope, Schema, Setup};
use clap::builder::{PathBufValueParser, TypedValueParser};

/// The subcommands that have [`Layers`].
const CONFIGURABLE: [&str; 5] = ["server", "replay", "client", "bots", "config"];

/// Where settings come from.
#[derive(clap::Args)]
#[command(after_help = "Unreal's switches work too, after the files and before --set:\n  \
    -ini:Engine:[Section]:Key=Value  -port=7777  -NoTimeouts  -PktLoss=5")]
pub struct Layers {
    /// Read an ini file; later ones win
    #[arg(long = "config", value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    files: Vec<PathBuf>,
    #[arg(long = "switch", hide = true)]
    switches: Vec<String>,
    /// Set one key, after all files and switches
    #[arg(long = "set", value_name = "KEY=VALUE", allow_hyphen_values = true)]
    overrides: Vec<String>,
}

impl Layers {
    pub fn load(&self) -> Result<Config, ConfigError> {
        self.load_over(&[])
    }

    /// The same, with a subcommand's own `defaults`.
    fn load_over(&self, defaults: &[&str]) -> Result<Config, ConfigError> {
        let mut config = Config::default();
        defaults.iter().try_for_each(|assignment| config.set(assignment))?;
        self.files.iter().try_for_each(|file| config.read_file(file))?;
        self.switches.iter().try_for_each(|switch| config.apply_switch(switch))?;
        self.overrides.iter().try_for_each(|assignment| config.set(assignment))?;
        Ok(config)
    }
}

/// Turns each of Unreal's `-switches` into a `--switch=`, since clap would read it as short flags.
pub fn with_unreal_switches(mut args: Vec<OsString>) -> Vec<OsString> {
    let Some(start) = args.iter().position(|arg| CONFIGURABLE.iter().any(|name| arg == name))
    else {
        return args;
    };
    for at in start + 1..args.len() {
        if let [b'-', first, _, ..] = args[at].as_encoded_bytes()
            && first.is_ascii_alphabetic()
            && args[at - 1] != "--set"
        {
            args[at] = OsString::from_iter(["--switch=".as_ref(), args[at].as_os_str()]);
        }
    }
    args
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("write a number above 0, such as 2.5")
}

/// A file to write. Whoever gives `-` does not want a file of that name.
pub fn output_file() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| {
        if path.as_os_str() == "-" {
            Err("standard output is taken; name a file")
        } else {
            Ok(path)
        }
    })
}

/// The recording of an end's datagrams.
#[derive(clap::Args)]
pub struct Capture {
    /// Write all datagrams to a pcapng file for `inspect`, unsealed and with the schema
    #[arg(long = "capture", value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    #[arg(value_parser = output_file())]
    pub file: Option<PathBuf>,
}

impl Capture {
    /// Fails if a capture was asked for, and has not lasted.
    pub fn verdict(&self, is_capturing: bool) -> anyhow::Result<()> {
        match &self.file {
            Some(file) if !is_capturing => {
                anyhow::bail!("the capture {} is incomplete", file.display())
            }
            _ => Ok(()),
        }
    }
}

/// Which game a client plays.
#[derive(clap::Args)]
pub struct Game {
    /// Play the game that this schema file describes [default: the sample game]
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    schema: Option<PathBuf>,
}

impl Game {
    pub fn is_sample(&self) -> bool {
        self.schema.is_none()
    }

    pub fn load(&self, endpoint: &Endpoint) -> anyhow::Result<Loaded> {
        let mut loaded = endpoint.load()?;
        if let Some(file) = &self.schema {
            loaded.use_schema(crate::schema::read(file)?);
        }
        Ok(loaded)
    }
}

/// What an end of a connection needs.
#[derive(clap::Args)]
pub struct Endpoint {
    #[command(flatten)]
    layers: Layers,
    /// Send Unreal's own datagrams, which anyone on the path can read and forge
    #[arg(long)]
    plain: bool,
    /// Keep keys here [default: bunchwire in the user's data folder]
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    state_dir: Option<PathBuf>,
}

/// The sample game as the options describe it.
pub struct Loaded {
    pub setup: Setup,
    /// None for a plain end.
    pub keys: Option<KeyStore>,
    pub warnings: Vec<String>,
}

impl Loaded {
    /// Makes it another game.
    pub fn use_schema(&mut self, schema: Schema) {
        self.setup.schema = schema;
        // A game's ini files name its own types, which only its own build has.
        self.setup.settings.replication_driver_class_name.clear();
        self.setup.settings.net_connection_class_name.clear();
    }
}

impl Endpoint {
    pub fn load(&self) -> anyhow::Result<Loaded> {
        self.load_over(&[])
    }

    /// The same, with a subcommand's own `defaults`, each as for `--set`.
    pub fn load_over(&self, defaults: &[&str]) -> anyhow::Result<Loaded> {
        let (config, mut setup) = (self.layers.load_over(defaults)?, bunchwire_sample::setup());
        setup.settings = config.settings()?;
        if self.plain {
            setup.settings.envelope = Envelope::Plain;
        }
        let is_sealed = setup.settings.envelope == Envelope::Sealed;
        let keys = is_sealed.then(|| KeyStore::open(self.state_dir.as_deref())).transpose()?;
        Ok(Loaded { setup, keys, warnings: config.warnings() })
    }
}
