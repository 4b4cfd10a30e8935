//! Mistakes, as sentences for Godot's debugger.

use std::fmt::Display;

use bunchwire::internals::console::escape;
use godot::global::{Error as Status, push_error, push_warning};
use godot::prelude::*;

pub struct Error(String);

pub type Result<T = ()> = std::result::Result<T, Error>;

/// Makes an [`Error`] from a format string.
macro_rules! error {
    ($($format:tt)*) => {
        $crate::error::Error::new(format!($($format)*))
    };
}
pub(crate) use error;

impl Error {
    pub fn new(text: String) -> Self {
        Self(text)
    }

    /// Says where it happened.
    pub fn within(self, place: impl Display) -> Self {
        Self(format!("{place}: {}", self.0))
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    pub fn report(&self) {
        push_error(&[for_the_log(&self.0)]);
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

/// Reports a failure, for a caller that goes on without the result.
pub fn or_report<T>(outcome: Result<T>) -> Option<T> {
    outcome.inspect_err(Error::report).ok()
}

/// Runs a method of GDScript's, and gives its outcome as Godot's own methods do.
pub fn status(method: impl FnOnce() -> Result) -> Status {
    or_report(method()).map_or(Status::FAILED, |()| Status::OK)
}

pub fn warn(text: &str) {
    push_warning(&[for_the_log(text)]);
}

/// A message may quote a peer.
fn for_the_log(text: &str) -> Variant {
    format!("Bunchwire: {}", escape(text)).to_variant()
}
