//! The console's place in this process: on pipes, or on a terminal with line editing.

use std::io::{self, IsTerminal};
use std::thread;
use std::time::{Duration, Instant};

use anstream::ColorChoice;
use bunchwire::host::console::{Console, Format};
use bunchwire::internals::console::read_lines;

use crate::interrupt::Interrupt;
use crate::stdout::Stdout;

/// How long an interrupted process waits for its last output to be read.
const PATIENCE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(20);

pub struct Terminal {
    pub console: Console,
    pub interrupt: Interrupt,
    pub stdout: Stdout,
}

impl Terminal {
    pub fn open(json: bool, prompt: &str, interrupt: Interrupt) -> Self {
        // Opening the stream has a Windows console take escape codes, if it can.
        let format = match anstream::stdout().current_choice() {
            _ if json => Format::Json,
            ColorChoice::AlwaysAnsi => Format::Ansi,
            _ => Format::Text,
        };
        let stdout = Stdout::default();
        // A terminal fails only by hanging up, which is a reader that leaves.
        let console = if io::stdout().is_terminal() {
            Console::interactive(prompt, format)
        } else {
            Console::new(read_lines(io::stdin()), stdout.clone(), format)
        };
        Self { console, interrupt, stdout }
    }

    /// Waits for the output to be read, but not for long once the process is asked to end.
    /// It fails if some of the output could not be written.
    pub fn close(self) -> anyhow::Result<()> {
        let started = Instant::now();
        while !self.console.is_written() {
            if self.interrupt.is_raised() && started.elapsed() > PATIENCE {
                self.console.abandon();
                break;
            }
            thread::sleep(POLL);
        }
        self.stdout.failure().map_or(Ok(()), |failure| Err(anyhow::anyhow!("{failure}")))
    }
}
