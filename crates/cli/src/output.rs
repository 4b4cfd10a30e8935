//! Printing that survives a closed pipe, in colour only where that is wanted.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use anstyle::{AnsiColor, Style};
use bunchwire::internals::console::escape;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();
const ERROR: Style = AnsiColor::Red.on_default().bold();

/// Writes a line to standard output.
pub fn print(line: impl Display) {
    is_heard(writeln!(anstream::stdout(), "{line}"));
}

/// Whether anyone still reads standard output, after a write to it. A reader may leave, as `head`
/// does. Any other failure, such as a full disk, ends the process.
pub fn is_heard(written: io::Result<()>) -> bool {
    if let Some(failure) = written.as_ref().err().and_then(failure) {
        error(&failure);
        std::process::exit(1)
    }
    written.is_ok()
}

/// What to say of an error of standard output, unless its reader has only left.
pub fn failure(cause: &io::Error) -> Option<String> {
    let has_left = matches!(cause.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset);
    (!has_left).then(|| format!("cannot write to standard output: {cause}"))
}

pub fn warn(message: &str) {
    _ = writeln!(anstream::stderr(), "{WARNING}warning:{WARNING:#} {}", escape(message));
}

pub fn error(message: &str) {
    let lines: Vec<_> = message.lines().map(escape).collect();
    _ = writeln!(anstream::stderr(), "{ERROR}error:{ERROR:#} {}", lines.join("\n"));
}
