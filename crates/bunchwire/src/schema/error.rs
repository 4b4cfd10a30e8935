//! What can be wrong with a value or a schema.

use std::fmt::{self, Display};

use crate::wording::escape;

/// Why a value does not fit its kind, and which part of it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct ValueError {
    /// The way in from the whole value, such as `.slots[2].count`.
    path: String,
    message: String,
}

impl ValueError {
    /// An error about a whole value.
    pub fn new(message: impl Into<String>) -> Self {
        Self { path: String::new(), message: message.into() }
    }

    pub(super) fn too_long(length: usize, max: usize, unit: &str) -> Self {
        Self::new(format!("has {length} {unit}, and the most allowed is {max}"))
    }

    /// The same error, seen from a value that holds the faulty one under `name`.
    pub fn in_field(mut self, name: &str) -> Self {
        self.path = format!(".{name}{}", self.path);
        self
    }

    pub(super) fn in_item(mut self, index: usize) -> Self {
        self.path = format!("[{index}]{}", self.path);
        self
    }

    /// For a path that starts at a class.
    pub(super) fn into_schema_error(self) -> SchemaError {
        SchemaError::new(self.path.trim_start_matches('.'), self.message)
    }
}

impl Display for ValueError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.trim_start_matches('.') {
            "" => f.write_str(&self.message),
            path => write!(f, "{path}: {}", self.message),
        }
    }
}

/// Why a schema cannot be built, naming the class, property or level at fault.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct SchemaError {
    place: String,
    problem: String,
}

impl SchemaError {
    pub(crate) fn new(place: impl Display, problem: impl Display) -> Self {
        Self { place: escape(&place.to_string()), problem: escape(&problem.to_string()) }
    }
}
