//! The console's place in this process: on pipes, or on a terminal with line editing.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anstream::ColorChoice;
use bunchwire::host::console::{Console, Format};
use bunchwire::internals::console::{Command, parse, read_lines};
use rustyline::error::ReadlineError;
use rustyline::{DefaultEditor, ExternalPrinter};

use crate::interrupt::Interrupt;
use crate::stdout::Stdout;

/// How long an interrupted process waits for its last output to be read.
const PATIENCE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(20);
/// Erases the prompt and ends bracketed paste. A Windows console may not take escape codes.
const LEAVE_PROMPT: &[u8] = if cfg!(unix) { b"\r\x1b[K\x1b[?2004l" } else { b"\n" };

pub struct Terminal {
    pub console: Console,
    pub interrupt: Interrupt,
    pub stdout: Stdout,
    /// Declared after the console, so that the last output comes before the mode is restored.
    _mode: Option<SavedMode>,
}

impl Terminal {
    pub fn open(json: bool, prompt: &'static str, interrupt: Interrupt) -> io::Result<Self> {
        // Opening the stream has a Windows console take escape codes, if it can.
        let format = match anstream::stdout().current_choice() {
            _ if json => Format::Json,
            ColorChoice::AlwaysAnsi => Format::Ansi,
            _ => Format::Text,
        };
        let is_typed = !json && io::stdin().is_terminal() && io::stdout().is_terminal();
        let mode = is_typed.then(SavedMode::save);
        let stdout = Stdout::default();
        Ok(match is_typed.then(|| edited(prompt, format, interrupt.clone())).flatten() {
            Some(console) => Self { console, interrupt, stdout, _mode: mode },
            None => Self { console: unedited(format, &stdout), interrupt, stdout, _mode: None },
        })
    }

    /// Waits for the output to be read, but not for long once the process is asked to end.
    /// It fails if some of the output could not be written.
    pub fn close(self) -> anyhow::Result<()> {
        let started = Instant::now();
        while !self.console.is_written() {
            if self.interrupt.is_raised() && started.elapsed() > PATIENCE {
                std::mem::forget(self.console);
                break;
            }
            thread::sleep(POLL);
        }
        self.stdout.failure().map_or(Ok(()), |failure| Err(anyhow::anyhow!("{failure}")))
    }
}

fn unedited(format: Format, stdout: &Stdout) -> Console {
    // A terminal fails only by hanging up, which is a reader that leaves.
    if io::stdout().is_terminal() {
        Console::stdio(format)
    } else {
        Console::new(read_lines(io::stdin()), stdout.clone(), format)
    }
}

/// A console with line editing and history, if the terminal can do that.
fn edited(prompt: &'static str, format: Format, interrupt: Interrupt) -> Option<Console> {
    let config = rustyline::Config::builder().auto_add_history(true).build();
    let mut editor = DefaultEditor::with_config(config).ok()?;
    let output = AbovePrompt(editor.create_external_printer().ok()?);
    let (lines, input) = mpsc::channel();
    thread::spawn(move || edit_lines(editor, prompt, &lines, &interrupt));
    Some(Console::new(input, output, format))
}

fn edit_lines(
    mut editor: DefaultEditor,
    prompt: &str,
    lines: &Sender<Vec<u8>>,
    interrupt: &Interrupt,
) {
    loop {
        match editor.readline(prompt) {
            // A paste can hold several lines.
            Ok(text) => {
                for line in text.lines() {
                    if lines.send(line.into()).is_err() || parse(line) == Ok(Some(Command::Quit)) {
                        return;
                    }
                }
            }
            Err(ReadlineError::Interrupted) => return interrupt.raise(),
            Err(ReadlineError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => {}
            Err(_) => return,
        }
    }
}

/// Prints without disturbing the line that is being typed. The console writes only whole lines.
struct AbovePrompt<P>(P);

impl<P: ExternalPrinter> Write for AbovePrompt<P> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.print(String::from_utf8_lossy(bytes).into()).map_err(io::Error::other)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The editor cannot be stopped in the middle of a line, and would leave the terminal raw.
struct SavedMode {
    #[cfg(unix)]
    termios: Option<nix::sys::termios::Termios>,
}

impl SavedMode {
    fn save() -> Self {
        Self {
            #[cfg(unix)]
            termios: nix::sys::termios::tcgetattr(io::stdin()).ok(),
        }
    }
}

impl Drop for SavedMode {
    fn drop(&mut self) {
        // The editor's thread may still be printing the last lines.
        thread::sleep(POLL);
        #[cfg(unix)]
        if let Some(termios) = &self.termios {
            use nix::sys::termios::{SetArg, tcsetattr};
            _ = tcsetattr(io::stdin(), SetArg::TCSANOW, termios);
        }
        _ = io::stdout().write_all(LEAVE_PROMPT);
    }
}
