//! Printing that survives a closed pipe, in colour only where that is wanted.

use std::fmt::Display;
use std::io::Write;

use anstyle::{AnsiColor, Style};
use bunchwire::internals::console::escape;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();
const ERROR: Style = AnsiColor::Red.on_default().bold();

/// Writes a line to standard output.
pub fn print(line: impl Display) {
    _ = writeln!(anstream::stdout(), "{line}");
}

pub fn warn(message: &str) {
    _ = writeln!(anstream::stderr(), "{WARNING}warning:{WARNING:#} {}", escape(message));
}

pub fn error(message: &str) {
    let lines: Vec<_> = message.lines().map(escape).collect();
    _ = writeln!(anstream::stderr(), "{ERROR}error:{ERROR:#} {}", lines.join("\n"));
}
