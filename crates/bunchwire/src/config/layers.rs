//! Collecting files, overrides and switches, each checked as it comes.

use std::sync::Arc;

use serde_json::Value;

use super::channels::{self, Element};
use super::ini::{self, Op, Statement};
use super::keys::{self, Home, IniKey, KEYS, KeyKind};
use super::resolve::Resolved;
use super::section::{self, Scope, Section};
use super::{ConfigError, Origin, Settings, value};
use crate::limits::CONFIG_FILE_BYTES;
use crate::wording::{escape, not_one_of, quoted};

/// Layers of configuration, of which the later wins. A layer with an error adds nothing.
///
/// ```
/// # fn main() -> Result<(), bunchwire::config::ConfigError> {
/// let mut config = bunchwire::config::Config::default();
/// config.read("DefaultEngine.ini", b"[/Script/Engine.NetDriver]\nNetServerMaxTickRate=60")?;
/// config.set("MaxPlayers=100")?;
/// let settings = config.settings()?;
/// assert_eq!((settings.net_server_max_tick_rate, settings.max_players), (60, 100));
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Default)]
pub struct Config {
    layers: Vec<Layer>,
}

/// One key's value in force.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Entry {
    /// The key, as Unreal spells it.
    pub key: &'static str,
    /// The section to write it in, without brackets.
    pub section: &'static str,
    /// The value. A duration is in the key's unit: seconds, or milliseconds for emulation.
    pub value: Value,
    /// What set it last.
    pub origin: Origin,
}

impl Config {
    /// Adds an ini file, in UTF-8 or in UTF-16 with its mark. The name is for messages.
    pub fn read(&mut self, file_name: &str, bytes: &[u8]) -> Result<(), ConfigError> {
        let refuse = |problem| Err(ConfigError::new(format!("{}: {problem}", escape(file_name))));
        if bytes.len() > CONFIG_FILE_BYTES {
            let mebibytes = CONFIG_FILE_BYTES >> 20;
            return refuse(format!("too large for an ini file: keep it under {mebibytes} MiB"));
        }
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        if text.contains('\0') {
            return refuse(
                "not text: save it as UTF-8, or as UTF-16 with a byte order mark".into(),
            );
        }
        self.layers.push(Layer::of_file(file_name.into(), &text)?);
        Ok(())
    }

    /// Adds the ini file at `path`.
    #[cfg(feature = "host")]
    pub fn read_file(&mut self, path: &std::path::Path) -> Result<(), ConfigError> {
        use std::io::Read;

        let name = path.to_string_lossy();
        let mut bytes = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(CONFIG_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| {
                let name = escape(&name);
                ConfigError::new(format!("cannot read {name}: {error}: name a readable ini file"))
            })?;
        self.read(&name, &bytes)
    }

    /// Adds one `Key=Value`, which needs no section. The array operators work too.
    pub fn set(&mut self, assignment: &str) -> Result<(), ConfigError> {
        self.layers.push(Layer::of_override(assignment, &Origin::Set)?);
        Ok(())
    }

    /// Adds one of Unreal's switches: `-ini:Engine:[Section]:Key=Value,[Section]:Key=Value`,
    /// `-port=7777`, `-NoTimeouts`, or an emulation setting such as `-PktLoss=5`.
    pub fn apply_switch(&mut self, switch: &str) -> Result<(), ConfigError> {
        let body = switch.strip_prefix('-').unwrap_or(switch);
        let (name, rest) = body.split_at(body.find([':', '=']).unwrap_or(body.len()));
        let emulation = Home::Emulation.keys().map(|key| key.name);
        let names: Vec<_> = ["ini", "port", "NoTimeouts"].into_iter().chain(emulation).collect();
        let Some(&name) = names.iter().find(|known| known.eq_ignore_ascii_case(name)) else {
            return Err(ConfigError::new(not_one_of("switch", name, &names)));
        };
        let origin = Origin::Switch(name);
        self.layers.push(match (name, rest) {
            ("ini", _) => Layer::of_ini_switch(rest, &origin)?,
            ("NoTimeouts", "") => Layer::of_override("bNoTimeouts=True", &origin)?,
            ("NoTimeouts", _) => Layer::of_override(&format!("bNoTimeouts{rest}"), &origin)?,
            _ => Layer::of_override(body, &origin)?,
        });
        Ok(())
    }

    /// The settings in force. Fails if values that are each valid do not fit together.
    pub fn settings(&self) -> Result<Settings, ConfigError> {
        Resolved::of(&self.layers).into_settings()
    }

    /// What loaded but is probably a mistake, each with its place.
    pub fn warnings(&self) -> Vec<String> {
        let as_read = self.layers.iter().flat_map(|layer| layer.warnings.iter().cloned());
        as_read.chain(Resolved::of(&self.layers).warnings).collect()
    }

    /// Every known key, with its value and where that came from.
    pub fn entries(&self) -> Vec<Entry> {
        let mut resolved = Resolved::of(&self.layers);
        let entry = |key: &'static IniKey| Entry {
            key: key.name,
            section: key.home.section(),
            value: resolved.value_of(key),
            origin: resolved.origin_of(key.name),
        };
        KEYS.iter().map(entry).collect()
    }
}

/// What one file, override or switch said.
#[derive(Clone, Debug, Default)]
pub(super) struct Layer {
    pub assignments: Vec<Assignment>,
    warnings: Vec<String>,
}

/// A statement about a known key, whose value has been checked.
#[derive(Clone, Debug)]
pub(super) struct Assignment {
    pub key: &'static IniKey,
    pub scope: Scope,
    pub op: Op,
    pub value: String,
    pub origin: Origin,
}

impl Layer {
    fn of_file(name: Arc<str>, text: &str) -> Result<Self, ConfigError> {
        let mut layer = Self::default();
        let mut section = None;
        for (number, line) in ini::lines(text) {
            let origin = Origin::File { name: name.clone(), line: number };
            if line.starts_with('[') {
                section = Some(layer.enter_header(&line, &origin));
            } else if let Some(section) = &section {
                layer.add_line(section, &line, &origin)?;
            } else {
                layer.warn(
                    &origin,
                    "lines before the first [Section] are ignored: move them into one",
                );
                section = Some(Section::Foreign);
            }
        }
        Ok(layer)
    }

    fn of_override(text: &str, origin: &Origin) -> Result<Self, ConfigError> {
        let statement = Statement::parse(text).ok_or_else(|| not_a_statement(text).at(origin))?;
        let mut layer = Self::default();
        if let Some(key) = keys::find(statement.key) {
            layer.assign(key, Scope::Own, statement, origin)?;
        } else if Home::ALL.iter().any(|home| home.ignores(statement.key)) {
            layer.warn(
                origin,
                &format!("{} is a key of Unreal's with no effect here", statement.key),
            );
        } else {
            let problem = keys::unknown(statement.key, KEYS.iter().map(|key| key.name));
            return Err(ConfigError::new(problem).at(origin));
        }
        Ok(layer)
    }

    /// Reads `:Engine:[Section]:Key=Value,...`. The section says all that the file's name would.
    fn of_ini_switch(text: &str, origin: &Origin) -> Result<Self, ConfigError> {
        let malformed = |part| {
            let form = "-ini:Engine:[Section]:Key=Value,[Section]:Key=Value";
            ConfigError::new(format!("cannot read {}: write {form}", quoted(part))).at(origin)
        };
        let (_, list) = (text.strip_prefix(':').and_then(|text| text.split_once(':')))
            .filter(|(_, list)| !list.is_empty())
            .ok_or_else(|| malformed(text))?;
        let mut layer = Self::default();
        for part in value::split_list(list) {
            let (name, line) = ini::section_header(part)
                .and_then(|(name, rest)| Some((name, rest.strip_prefix(':')?)))
                .ok_or_else(|| malformed(part))?;
            let section = layer.enter(name, origin);
            layer.add_line(&section, line, origin)?;
        }
        Ok(layer)
    }

    fn enter_header(&mut self, line: &str, origin: &Origin) -> Section {
        let Some((name, rest)) = ini::section_header(line) else {
            self.warn(
                origin,
                &format!("{} lacks its `]`, so the section is ignored", quoted(line)),
            );
            return Section::Foreign;
        };
        let section = self.enter(name, origin);
        if section != Section::Foreign && !value::is_comment_or_blank(rest) {
            self.warn(origin, &format!("{} is ignored: give it a line of its own", quoted(rest)));
        }
        section
    }

    fn enter(&mut self, name: &str, origin: &Origin) -> Section {
        let section = Section::named(name);
        if section == Section::Foreign
            && let Some(meant) = section::meant_by(name)
        {
            self.warn(
                origin,
                &format!("section {} is ignored: did you mean [{meant}]?", quoted(name)),
            );
        }
        section
    }

    fn add_line(
        &mut self,
        section: &Section,
        line: &str,
        origin: &Origin,
    ) -> Result<(), ConfigError> {
        let Some(statement) = Statement::parse(line) else {
            if matches!(section, Section::Net(..)) {
                self.warn(origin, &not_a_statement(line).to_string());
            }
            return Ok(());
        };
        let Some((home, scope, name)) = section.claim(statement.key) else { return Ok(()) };
        match keys::find(name) {
            Some(key) if key.home == home => return self.assign(key, scope, statement, origin),
            Some(IniKey { name, home, .. }) => {
                self.warn(
                    origin,
                    &format!("{name} is ignored here: move it to [{}]", home.section()),
                );
            }
            None if home.ignores(name) => {}
            None => {
                let known = home.keys().map(|key| key.name).chain(home.ignored_keys());
                self.warn(origin, &keys::unknown(name, known));
            }
        }
        Ok(())
    }

    fn assign(
        &mut self,
        key: &'static IniKey,
        scope: Scope,
        Statement { op, value, .. }: Statement<'_>,
        origin: &Origin,
    ) -> Result<(), ConfigError> {
        check(key, &scope, op, value)
            .map_err(|problem| ConfigError::of_key(key.name, problem).at(origin))?;
        let (value, origin) = (value.into(), origin.clone());
        self.assignments.push(Assignment { key, scope, op, value, origin });
        Ok(())
    }

    fn warn(&mut self, origin: &Origin, problem: &str) {
        self.warnings.push(format!("{origin}: {problem}"));
    }
}

/// All that can be judged of one statement without the other layers.
fn check(key: &IniKey, scope: &Scope, op: Op, value: &str) -> Result<(), String> {
    match (&key.kind, op) {
        (_, Op::Clear) => Ok(()),
        (KeyKind::Channels, Op::KeyBy) => match value::text(value)? {
            field if field.eq_ignore_ascii_case(channels::NAME_FIELD) => Ok(()),
            field => Err(format!("cannot be keyed by {}: use ChannelName", quoted(&field))),
        },
        (KeyKind::Channels, _) => Element::parse(value).map(drop),
        (_, Op::KeyBy | Op::SetAt(_)) => Err(format!("not an array: write {}=Value", key.name)),
        (KeyKind::Profile, _) if matches!(scope, Scope::Profile(_)) => {
            Err("a profile cannot name another: copy its values".into())
        }
        (KeyKind::Profile, _) => value::text(value).map(drop),
        (KeyKind::Scalar(field), _) => field(&mut Settings::default()).set(value),
    }
}

fn not_a_statement(text: &str) -> ConfigError {
    ConfigError::new(format!("{} sets nothing: write Key=Value", quoted(text)))
}
