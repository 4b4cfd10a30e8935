//! A console for any game's server or client: a command a line, a reply to each, and events between.

mod awaited;
mod client;
pub(crate) mod command;
#[cfg(any(feature = "terminal", feature = "web"))]
pub(super) mod complete;
#[cfg(feature = "web")]
pub(super) mod dashboard;
mod event;
mod game;
pub(crate) mod parse;
mod replays;
mod reply;
mod server;
pub(crate) mod streams;
#[cfg(feature = "terminal")]
mod terminal;
#[cfg(test)]
mod tests;
pub(crate) mod text;
mod usage;

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use self::awaited::Awaited;
use self::command::Command;
#[cfg(feature = "terminal")]
use self::complete::Completion;
use self::event::Event;
use self::parse::Request;
use self::reply::Reply;
use self::streams::{Printer, read_lines};
use crate::session::Respond;
use crate::{ActorId, Emulation, PlayerId, Settings};

/// How long one tick runs commands, so that a long script does not stall the game.
const TURN: Duration = Duration::from_millis(10);

/// Movement or unreliable calls that come closer together than this are one stream.
const STREAM_GAP: Duration = Duration::from_millis(500);

/// How a console writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// One JSON object a line.
    Json,
    /// Lines and tables for people.
    Text,
    /// The same, with a terminal's colours.
    Ansi,
}

/// What a command gives: its reply, or why it failed.
type Outcome = Result<Reply, Box<dyn std::error::Error>>;

/// The same, or no reply yet if the game is to give it.
type Started = Result<Option<Reply>, Box<dyn std::error::Error>>;

#[derive(Serialize)]
struct Tagged {
    ok: bool,
    #[serde(flatten)]
    reply: Reply,
}

impl From<Outcome> for Tagged {
    fn from(outcome: Outcome) -> Self {
        let failure = |error: Box<_>| Reply::Failed { error: format!("{error}") };
        Self { ok: outcome.is_ok(), reply: outcome.unwrap_or_else(failure) }
    }
}

/// Runs typed or piped commands on a server or client, and reports its events.
///
/// Each frame, show it every event after the game has handled that, and then let it run. It never
/// blocks the frame. The [`host`](super) module has an example.
pub struct Console {
    input: Receiver<Vec<u8>>,
    printer: Printer,
    format: Format,
    state: State,
    /// Events left out since the output fell behind.
    dropped: u64,
    /// When each actor last moved or had an unreliable call.
    streams: HashMap<ActorId, Instant>,
    /// Joins that wait to be reported with the pawn that the game gives later in the frame.
    arrivals: Vec<(PlayerId, Event)>,
    /// A command of the game's, which later ones wait for.
    awaited: Option<Awaited>,
    /// Those that players have sent.
    remote_commands: Vec<(PlayerId, Awaited)>,
    /// Declared after the printer, so that the last output comes before its mode is restored.
    #[cfg(feature = "terminal")]
    terminal: Option<terminal::Terminal>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Reading,
    Sleeping { since: Instant, time: Duration },
    InputEnded,
    Stopped,
}

impl Console {
    /// A console on standard input and output.
    pub fn stdio(format: Format) -> Self {
        Self::new(read_lines(io::stdin()), io::stdout(), format)
    }

    /// A console that takes each message of `input` as a line. A thread of its own writes to `output`.
    pub fn new(
        input: Receiver<Vec<u8>>,
        output: impl Write + Send + 'static,
        format: Format,
    ) -> Self {
        let (printer, streams) = (Printer::new(output), HashMap::new());
        Self {
            input,
            printer,
            format,
            state: State::Reading,
            dropped: 0,
            streams,
            arrivals: Vec::new(),
            awaited: None,
            remote_commands: Vec::new(),
            #[cfg(feature = "terminal")]
            terminal: None,
        }
    }

    /// Reports a `warning` event.
    pub fn warn(&mut self, message: impl Into<String>) {
        self.report(&Event::Warning { message: message.into() });
    }

    /// Runs no more commands. Events are still reported.
    fn stop(&mut self) {
        if let State::Sleeping { .. } = std::mem::replace(&mut self.state, State::Stopped) {
            self.reply(Err("the sleep was interrupted".into()));
        }
        if let Some(awaited) = self.awaited.take() {
            self.reply(awaited.poll(Instant::now()).unwrap_or_else(|| awaited::outcome_of(None)));
        }
    }

    /// Whether all is written, or nobody reads it any more. Dropping the console waits for this.
    #[doc(hidden)]
    pub fn is_written(&self) -> bool {
        self.printer.is_idle()
    }

    /// Drops it without waiting for that.
    #[doc(hidden)]
    pub fn abandon(self) {
        std::mem::forget(self.printer);
    }

    /// Gives `start` the commands that are due, and then writes what this frame has brought.
    fn take_turn(&mut self, mut start: impl FnMut(Request, Respond) -> Started) {
        let started = Instant::now();
        if let Some(outcome) = self.awaited.as_ref().and_then(|it| it.poll(started)) {
            self.awaited = None;
            self.reply(outcome);
        }
        if matches!(self.state, State::Sleeping { since, time } if since.elapsed() >= time) {
            self.state = State::Reading;
            self.reply(Ok(Reply::Done));
        }
        while started.elapsed() < TURN
            && let Some(line) = self.next_line()
        {
            match Request::read(&line) {
                Ok(None) => {}
                Err(error) => self.reply(Err(error.into())),
                Ok(Some(Request::BuiltIn { command: Command::Sleep(time), .. })) => {
                    self.state = State::Sleeping { since: Instant::now(), time };
                }
                Ok(Some(request)) => {
                    let takes_a_frame = request.command().is_some_and(Command::takes_a_frame);
                    if request.command() == Some(&Command::Quit) {
                        self.stop();
                    }
                    let (awaited, respond) = Awaited::new();
                    match start(request, respond).transpose() {
                        Some(outcome) => self.reply(outcome),
                        None => self.awaited = Some(awaited),
                    }
                    if takes_a_frame {
                        break;
                    }
                }
            }
        }
        self.streams.retain(|_, last| started - *last < STREAM_GAP);
        if self.dropped > 0 && !self.printer.is_behind() {
            let dropped = std::mem::take(&mut self.dropped);
            self.warn(format!("the output was not read, so events were left out: {dropped}"));
        }
        self.printer.flush();
    }

    /// Commands wait for a slow reader, since a reply is never left out.
    fn next_line(&mut self) -> Option<Vec<u8>> {
        if self.state != State::Reading || self.awaited.is_some() || self.printer.is_behind() {
            return None;
        }
        let line = self.input.try_recv();
        if line == Err(TryRecvError::Disconnected) {
            self.state = State::InputEnded;
        }
        line.ok()
    }

    fn reply(&mut self, outcome: Outcome) {
        let tagged = Tagged::from(outcome);
        let style = if tagged.ok { Style::new() } else { AnsiColor::Red.on_default() };
        self.print(&tagged, &tagged.reply, style);
    }

    fn report(&mut self, event: &Event) {
        if self.printer.is_behind() {
            self.dropped += 1;
        } else {
            self.print(event, event, event.style());
        }
    }

    /// People are told only the start of a stream, which would otherwise bury all else.
    fn report_streaming(&mut self, actor: ActorId, event: &Event) {
        if self.format == Format::Json || self.streams.insert(actor, Instant::now()).is_none() {
            self.report(event);
        }
    }

    fn print(&mut self, json: &impl Serialize, text: &impl std::fmt::Display, style: Style) {
        self.printer.push_line(&match self.format {
            Format::Json => serde_json::to_string(json).expect("reports have only text as keys"),
            Format::Text => text.to_string(),
            Format::Ansi => format!("{style}{text}{style:#}"),
        });
    }
}

/// `emulation` with all the changes, or the first mistake in them.
fn emulate(
    mut emulation: Emulation,
    changes: &[(String, String)],
    settings: &Settings,
) -> Result<Emulation, crate::config::ConfigError> {
    for (key, value) in changes {
        emulation.set_with_profiles(key, value, &settings.emulation_profiles)?;
    }
    Ok(emulation)
}
