//! What to tell someone whose configuration is wrong.

use std::fmt;
use std::sync::Arc;

use crate::wording::escape;

/// Where a value came from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// Nothing set it.
    Default,
    /// A line of a file.
    File {
        /// The name under which the file was read.
        name: Arc<str>,
        /// The line, counted from 1.
        line: usize,
    },
    /// A `Key=Value` without a section.
    Set,
    /// One of Unreal's switches, such as `-ini` or `-port`.
    Switch(&'static str),
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Default => f.pad("default"),
            Self::File { name, line } => f.pad(&format!("{}:{line}", escape(name))),
            Self::Set => f.pad("--set"),
            Self::Switch(name) => f.pad(&format!("-{name}")),
        }
    }
}

/// A setting that cannot be used. It prints as `FILE:LINE: Key: the cause and the fix`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigError {
    origin: Origin,
    key: Option<&'static str>,
    problem: String,
}

impl ConfigError {
    pub(super) fn new(problem: impl Into<String>) -> Self {
        Self { origin: Origin::Default, key: None, problem: problem.into() }
    }

    pub(super) fn of_key(key: &'static str, problem: impl Into<String>) -> Self {
        Self { key: Some(key), ..Self::new(problem) }
    }

    pub(super) fn at(self, origin: &Origin) -> Self {
        Self { origin: origin.clone(), ..self }
    }

    /// Where the value was written, if that is known.
    pub fn origin(&self) -> Option<&Origin> {
        Some(&self.origin).filter(|origin| **origin != Origin::Default)
    }

    /// The key at fault, if it is a known one.
    pub fn key(&self) -> Option<&'static str> {
        self.key
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(origin) = self.origin() {
            write!(f, "{origin}: ")?;
        }
        if let Some(key) = self.key {
            write!(f, "{key}: ")?;
        }
        f.write_str(&self.problem)
    }
}

impl std::error::Error for ConfigError {}
