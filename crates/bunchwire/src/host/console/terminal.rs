//! A console with line editing, history and completion.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{CompletionType, Context, ExternalPrinter};

use super::command::Command;
use super::complete::Completion;
use super::parse::parse;
use super::{Console, Format};

/// How long Tab waits for a frame.
const PATIENCE: Duration = Duration::from_secs(1);
/// The editor's thread may still be printing the last lines.
const LAST_LINES: Duration = Duration::from_millis(20);
/// Erases the prompt and ends bracketed paste. A Windows console may not take escape codes.
const LEAVE_PROMPT: &[u8] = if cfg!(unix) { b"\r\x1b[K\x1b[?2004l" } else { b"\n" };

type Editor = rustyline::Editor<Completer, DefaultHistory>;

/// A key that needs the frame.
enum Key {
    Tab { line: String, reply: Sender<Completion> },
    Interrupt,
}

/// The frame's half of the editor. That cannot be stopped in the middle of a line, and would leave the
/// terminal raw, so dropping this restores it.
pub(super) struct Terminal {
    keys: Receiver<Key>,
    #[cfg(unix)]
    mode: Option<rustix::termios::Termios>,
}

impl Console {
    /// Like [`stdio`](Self::stdio), but a terminal gets a prompt, line editing, history and completion on
    /// Tab, and Ctrl-C there does what `quit` does. It needs the feature `terminal`.
    pub fn interactive(prompt: &str, format: Format) -> Self {
        let is_typed =
            format != Format::Json && io::stdin().is_terminal() && io::stdout().is_terminal();
        is_typed
            .then(|| edited(prompt.into(), format))
            .flatten()
            .unwrap_or_else(|| Self::stdio(format))
    }
}

fn edited(prompt: String, format: Format) -> Option<Console> {
    #[cfg(unix)]
    let mode = rustix::termios::tcgetattr(io::stdin()).ok();
    let config = rustyline::Config::builder().auto_add_history(true);
    let mut editor =
        Editor::with_config(config.completion_type(CompletionType::List).build()).ok()?;
    let output = AbovePrompt(editor.create_external_printer().ok()?);
    let ((lines, input), (pressed, keys)) = (mpsc::channel(), mpsc::channel());
    editor.set_helper(Some(Completer(pressed.clone())));
    thread::spawn(move || edit_lines(editor, &prompt, &lines, &pressed));
    let terminal = Terminal {
        keys,
        #[cfg(unix)]
        mode,
    };
    Some(Console { terminal: Some(terminal), ..Console::new(input, output, format) })
}

fn edit_lines(mut editor: Editor, prompt: &str, lines: &Sender<Vec<u8>>, keys: &Sender<Key>) {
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
            Err(ReadlineError::Interrupted) => {
                _ = keys.send(Key::Interrupt);
                return;
            }
            Err(ReadlineError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => {}
            Err(_) => return,
        }
    }
}

impl Terminal {
    /// Answers each Tab, and says whether Ctrl-C was pressed.
    pub fn take_keys(&self, complete: impl Fn(&str) -> Completion) -> bool {
        self.keys.try_iter().any(|key| match key {
            Key::Tab { line, reply } => {
                _ = reply.send(complete(&line));
                false
            }
            Key::Interrupt => true,
        })
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        thread::sleep(LAST_LINES);
        #[cfg(unix)]
        if let Some(mode) = &self.mode {
            _ = rustix::termios::tcsetattr(
                io::stdin(),
                rustix::termios::OptionalActions::Now,
                mode,
            );
        }
        _ = io::stdout().write_all(LEAVE_PROMPT);
    }
}

struct Completer(Sender<Key>);

impl rustyline::completion::Completer for Completer {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let (reply, answer) = mpsc::channel();
        _ = self.0.send(Key::Tab { line: line[..cursor].into(), reply });
        let Completion { head, mut words } = answer.recv_timeout(PATIENCE).unwrap_or_default();
        if let [only] = &mut words[..] {
            only.push(' ');
        }
        Ok((head.len(), words))
    }
}

impl rustyline::hint::Hinter for Completer {
    type Hint = String;
}

impl rustyline::highlight::Highlighter for Completer {}
impl rustyline::validate::Validator for Completer {}
impl rustyline::Helper for Completer {}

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
