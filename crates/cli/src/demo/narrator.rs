//! The demo's words.

use anstyle::AnsiColor;
use bunchwire::{ChannelStep, ChannelTrace};
use serde::Serialize;

use crate::output::{self, BOLD, DIM, GOOD};

pub const SERVER: &str = "server";

#[derive(Serialize)]
pub struct Line {
    frame: u64,
    who: String,
    text: String,
}

/// Tells the story as it goes, or only keeps it for `--json`.
pub struct Narrator {
    is_silent: bool,
    chapters: usize,
    pub story: Vec<Line>,
}

impl Narrator {
    pub fn new(is_silent: bool) -> Self {
        Self { is_silent, chapters: 0, story: Vec::new() }
    }

    fn print(&self, line: std::fmt::Arguments<'_>) {
        if !self.is_silent {
            output::print(line);
        }
    }

    pub fn intro(&self, text: &str) {
        self.print(format_args!("{text}\n{DIM}The numbers on the left are frames.{DIM:#}"));
    }

    pub fn chapter(&mut self, title: &str) {
        self.chapters += 1;
        self.print(format_args!("\n{BOLD}{}. {title}{BOLD:#}", self.chapters));
    }

    pub fn tell(&mut self, frame: u64, who: &str, text: &str) {
        let style = if who == SERVER { AnsiColor::Cyan } else { AnsiColor::Magenta }.on_default();
        self.print(format_args!("{DIM}{frame:>6}{DIM:#}  {style}{who:<6}{style:#}  {text}"));
        self.story.push(Line { frame, who: who.into(), text: text.into() });
    }

    /// Tells a step of a channel's life on the server or a client.
    pub fn trace(&mut self, frame: u64, who: &str, trace: ChannelTrace) {
        let (step, on_server, on_client) = match trace.step {
            ChannelStep::Opened { reused: false } => {
                ("opened", "at the lowest free index", "by the first bunch for its index")
            }
            ChannelStep::Opened { reused: true } => {
                ("reused", "from the pool, with nothing of its last actor", "from the pool")
            }
            ChannelStep::Exported => {
                ("exported", "the class's NetGUID and name", "the class is known from now on")
            }
            ChannelStep::Bound => {
                ("bound", "the spawn is sent, reliably", "the actor exists, with its first state")
            }
            ChannelStep::Acknowledged => ("acknowledged", "every opening bunch has arrived", ""),
            ChannelStep::HistoryResent => ("resent", "what changed while it was opening", ""),
            ChannelStep::Closing(_) => {
                ("closing", "the close is sent; the index stays taken", "the actor is destroyed")
            }
            ChannelStep::Pooled => {
                ("pooled", "the close is acknowledged; the index is free", "in the same frame")
            }
            _ => ("dropped", "a bunch that came too late", "a bunch that came out of turn"),
        };
        let meaning = if who == SERVER { on_server } else { on_client };
        self.tell(frame, who, &format!("channel {} {step:<12}  {meaning}", trace.index));
    }

    pub fn outro(&self) {
        self.print(format_args!(
            "\n{GOOD}Every client ended equal to the server.{GOOD:#}\n\
             Try it yourself: `bunchwire server`, then `bunchwire client 127.0.0.1`, and type help.\n\
             See its packets: `bunchwire demo --capture demo.pcapng`, then `bunchwire inspect demo.pcapng`."
        ));
    }
}
