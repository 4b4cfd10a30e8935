//! What to tell someone whose configuration is wrong.

use std::fmt;
use std::sync::Arc;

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
            Self::File { name, line } => f.pad(&format!("{}:{line}", printable(name))),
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

/// The known word that `word` is most likely a slip for, if any is close. Case is ignored.
pub(crate) fn suggest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let tolerance = (word.chars().count() / 3).clamp(1, 4);
    known
        .into_iter()
        // Length alone rules most out, so a huge word costs little.
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= 4 * tolerance)
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= tolerance)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

/// [`not_one_of`] for the names in a schema or registry, of which there may be none.
pub(crate) fn unknown<'a>(
    what: &str,
    word: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> String {
    match known.into_iter().collect::<Vec<_>>().as_slice() {
        [] => format!("unknown {what} {}: there are none", quoted(word)),
        known => not_one_of(what, word, known),
    }
}

/// Says that `word` is not a known `what`, with the likeliest fix or else all the choices.
pub(super) fn not_one_of(what: &str, word: &str, known: &[&str]) -> String {
    match suggest(word, known.iter().copied()) {
        Some(close) => {
            format!("unknown {what} {}: did you mean {}?", quoted(word), printable(close))
        }
        None => format!("unknown {what} {}: use {}", quoted(word), printable(&known.join(", "))),
    }
}

/// A user's text in a message: quoted, cut short, and unable to drive a terminal.
pub(super) fn quoted(text: &str) -> String {
    const SHOWN_CHARS: usize = 80;
    match text.char_indices().nth(SHOWN_CHARS) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Escapes control characters only, so that a Windows path keeps its backslashes.
pub(crate) fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}
