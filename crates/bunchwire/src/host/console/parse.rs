//! From a line to a command. It knows no schema and does no I/O.

use std::time::Duration;

use serde_json::{Map, Value};

use super::command::{Command, End, Owner, PlayerRef, WatchRef};
use super::usage::Usage;
use crate::limits::CONSOLE_LINE_BYTES;
use crate::replay::Cue;
use crate::wording::{escape, quoted, suggest};
use crate::{ActorId, Dormancy, Url};

/// Why a line is not a command, and how to write it. It holds no control characters.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ParseError(String);

/// What is wrong with a command's arguments.
pub(super) type Parsed<T> = Result<T, String>;

/// Reads one line, which may have a byte order mark and its line ending. A blank one is no command.
///
/// ```
/// use bunchwire::internals::console::{Command, parse};
///
/// let Ok(Some(Command::Rpc { args, .. })) = parse("RPC 8 Say hello [1, 2]\r\n") else { panic!() };
/// assert_eq!(args, [serde_json::json!("hello"), serde_json::json!([1, 2])]);
/// ```
pub fn parse(line: impl AsRef<[u8]>) -> Result<Option<Command>, ParseError> {
    Request::read(line.as_ref())?.map(Request::built_in).transpose()
}

/// A line, as far as it can be read without the game.
pub(in crate::host) enum Request {
    BuiltIn { name: String, command: Command },
    Other { name: String, rest: String },
}

impl Request {
    pub fn read(line: &[u8]) -> Result<Option<Self>, ParseError> {
        if line.len() > CONSOLE_LINE_BYTES {
            let mebibytes = CONSOLE_LINE_BYTES >> 20;
            return Err(ParseError(format!("the line is too long: keep it under {mebibytes} MiB")));
        }
        let line = str::from_utf8(line).map_err(|_| {
            ParseError("the line is not UTF-8: send commands in that encoding".into())
        })?;
        let mut words = Line::new(line.trim_end());
        let Some(name) = words.bare().map(str::to_lowercase) else { return Ok(None) };
        let misuse = |problem: String| with_usage(&name, &problem, End::Both.usages());
        Ok(Some(match words.command(&name).map_err(misuse)? {
            Some(command) => {
                words.end().map_err(misuse)?;
                Self::BuiltIn { name, command }
            }
            None => Self::Other { name, rest: words.verbatim().into() },
        }))
    }

    pub fn built_in(self) -> Result<Command, ParseError> {
        match self {
            Self::BuiltIn { command, .. } => Ok(command),
            Self::Other { name, .. } => Err(unknown_command(&name, &End::Both.usages())),
        }
    }

    pub fn command(&self) -> Option<&Command> {
        if let Self::BuiltIn { command, .. } = self { Some(command) } else { None }
    }
}

pub(super) fn is_built_in(name: &str) -> bool {
    Line("").command(name) != Ok(None)
}

pub(super) fn unknown_command(name: &str, known: &[Usage]) -> ParseError {
    ParseError(match suggest(name, known.iter().map(Usage::name)) {
        Some(close) => format!("unknown command {}: did you mean {close}?", quoted(name)),
        None => format!("unknown command {}: help lists them all", quoted(name)),
    })
}

pub(super) fn with_usage(
    name: &str,
    problem: &str,
    known: impl IntoIterator<Item = Usage>,
) -> ParseError {
    let forms = known.into_iter().filter(|usage| usage.is_called(name));
    let (problem, forms): (_, Vec<_>) = (escape(problem), forms.map(|form| form.usage).collect());
    ParseError(if forms.is_empty() {
        problem
    } else {
        format!("{problem}; usage: {}", forms.join(", or "))
    })
}

fn unquoted(text: &str) -> &str {
    let within = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    within('"').or(within('\'')).unwrap_or(text)
}

/// What is left of a line.
pub(super) struct Line<'a>(&'a str);

impl<'a> Line<'a> {
    pub fn new(line: &'a str) -> Self {
        Self(line.trim_start_matches('\u{feff}').trim_start())
    }

    /// The command called `name` with its arguments, if there is one of that name.
    fn command(&mut self, name: &str) -> Parsed<Option<Command>> {
        Ok(Some(match name {
            "actors" => Command::Actors,
            "channels" => Command::Channels,
            "players" => Command::Players,
            "help" | "?" => Command::Help,
            "quit" | "exit" => Command::Quit,
            "disconnect" => Command::Disconnect,
            "reconnect" => Command::Reconnect,
            "stat" if self.keyword("net") => Command::Stat,
            "stat" => return Err("the only statistics are those of net".into()),
            "drain" if self.peek().is_empty() => Command::Drain(None),
            "drain" => Command::Drain(Some(self.seconds()?)),
            "sleep" => Command::Sleep(self.seconds()?),
            "rpc" => self.rpc()?,
            "net" => self.net()?,
            "spawn" => {
                let class = self.text("the class")?;
                let (owner, properties) = self.assignments()?;
                Command::Spawn { class, owner, properties }
            }
            "set" => {
                let actor = self.actor()?;
                self.require("what to set")?;
                let (owner, properties) = self.assignments()?;
                Command::Set { actor, owner, properties }
            }
            "destroy" => Command::Destroy { actor: self.actor()?, force: self.keyword("force") },
            "tearoff" => Command::TearOff(self.actor()?),
            "flush" => Command::Flush(self.actor()?),
            "dormancy" => Command::Dormancy(self.actor()?, self.dormancy()?),
            "why" => Command::Why(self.actor()?, self.player()?),
            "kick" => {
                let player = if self.keyword("all") { None } else { Some(self.player()?) };
                Command::Kick { player, text: self.verbatim().into() }
            }
            "servertravel" => Command::ServerTravel(self.text("the map")?),
            "handover" if self.peek().is_empty() => Command::Handover(Url::default()),
            "handover" => Command::Handover(self.url()?),
            "demorec" => Command::DemoRec(self.path()?),
            "demostop" => Command::DemoStop,
            "demomark" => Command::DemoMark(self.rest("the name")?),
            "demoscrub" => Command::Cue(Cue::Seek(self.seconds()?)),
            "demospeed" => Command::Cue(Cue::Speed(self.number("the factor")?)),
            "demostep" if self.keyword("back") => Command::Cue(Cue::StepBack),
            "demostep" => Command::Cue(Cue::Step),
            "demopause" => Command::DemoPause,
            "demoinfo" => Command::DemoInfo,
            "watch" => Command::Watch(self.watch()?),
            "open" => Command::Open(self.url()?),
            "servercmd" => Command::ServerCmd(self.rest("the command")?),
            "netemulation.off" => Command::NetOff { player: None },
            _ => {
                let Some(key) = name.strip_prefix("netemulation.") else { return Ok(None) };
                Command::Net { player: None, changes: vec![(key.into(), self.text("the value")?)] }
            }
        }))
    }

    pub fn end(&self) -> Parsed<()> {
        if self.0.is_empty() { Ok(()) } else { Err(format!("unexpected {}", quoted(self.0))) }
    }

    /// The rest of the line, just as it is written.
    pub fn verbatim(&mut self) -> &'a str {
        std::mem::take(&mut self.0)
    }

    /// The words that a blank has ended, and the one that is still being typed.
    pub fn split_last(mut self) -> (Vec<String>, &'a str) {
        let (mut done, ends_in_blank) = (Vec::new(), self.0.ends_with(char::is_whitespace));
        loop {
            let typed = self.0;
            // As in `owner="Ann Lee"`.
            _ = self.key();
            match self.text("") {
                Ok(word) if ends_in_blank || !self.0.is_empty() => done.push(word),
                _ => return (done, typed),
            }
        }
    }

    fn url(&mut self) -> Parsed<Url> {
        self.rest("the URL")?.parse().map_err(|error| format!("{error}"))
    }

    /// The rest of the line, without any quotes around it. A backslash is no escape, as on Windows.
    fn path(&mut self) -> Parsed<String> {
        self.require("the file")?;
        Ok(unquoted(self.verbatim()).into())
    }

    fn watch(&mut self) -> Parsed<WatchRef> {
        let is_place = self.0.split_whitespace().filter(|it| it.parse::<f32>().is_ok()).count() > 1;
        Ok(if self.keyword("as") {
            WatchRef::As(self.rest("the player")?)
        } else if is_place {
            WatchRef::Place([self.number("x")?, self.number("y")?, self.number("z")?])
        } else {
            WatchRef::Follow(self.rest("what to watch")?)
        })
    }

    fn number(&mut self, what: &str) -> Parsed<f32> {
        let word = self.text(what)?;
        word.parse().map_err(|_| format!("{} is not a number, such as 0.5", quoted(&word)))
    }

    fn rpc(&mut self) -> Parsed<Command> {
        let (actor, name, mut args) = (self.actor()?, self.text("the RPC's name")?, Vec::new());
        while !self.0.is_empty() {
            args.push(self.value()?);
        }
        Ok(Command::Rpc { actor, name, args })
    }

    fn net(&mut self) -> Parsed<Command> {
        let (mut player, mut changes, mut is_off) = (None, Vec::new(), false);
        while !self.0.is_empty() {
            if self.keyword("off") {
                is_off = true;
                continue;
            }
            match self.key()? {
                key if key.eq_ignore_ascii_case("player") => player = Some(self.player()?),
                key => changes.push((key.into(), self.text("the value")?)),
            }
        }
        match (is_off, changes.is_empty()) {
            (false, _) => Ok(Command::Net { player, changes }),
            (true, true) => Ok(Command::NetOff { player }),
            (true, false) => Err("off takes no settings".into()),
        }
    }

    fn assignments(&mut self) -> Parsed<(Owner, Map<String, Value>)> {
        let (mut owner, mut properties) = (Owner::Unchanged, Map::new());
        while !self.0.is_empty() {
            let key = self.key()?;
            if !key.eq_ignore_ascii_case("owner") {
                // The dot is for a property that is itself called `owner`.
                properties.insert(key.trim_start_matches('.').into(), self.value()?);
            } else if self.keyword("null") {
                owner = Owner::Nobody;
            } else {
                owner = Owner::Player(self.player()?);
            }
        }
        Ok((owner, properties))
    }

    fn dormancy(&mut self) -> Parsed<Dormancy> {
        match self.text("awake or all")?.to_lowercase().as_str() {
            "awake" => Ok(Dormancy::Awake),
            "all" => Ok(Dormancy::All),
            other => Err(format!("{} is neither awake nor all", quoted(other))),
        }
    }

    fn seconds(&mut self) -> Parsed<Duration> {
        let word = self.text("the time")?;
        let time = word.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        time.ok_or_else(|| format!("{} is not a number of seconds, such as 0.5", quoted(&word)))
    }

    fn actor(&mut self) -> Parsed<ActorId> {
        let word = self.text("the actor's id")?;
        let actor = word.parse().ok().and_then(ActorId::from_guid);
        actor.ok_or_else(|| format!("{} is not an id: actors lists them", quoted(&word)))
    }

    /// A name stays text even if it looks like a number. In quotes, even `#1` and `all` are names.
    pub fn player(&mut self) -> Parsed<PlayerRef> {
        let is_numbered = self.0.starts_with('#');
        let word = self.text("the player")?;
        if !is_numbered {
            return Ok(PlayerRef::Named(word));
        }
        let number = word[1..].parse().map(PlayerRef::Numbered);
        number.map_err(|_| format!("{} is not a player's number, such as #1", quoted(&word)))
    }

    /// Takes the `key=` of an assignment whose value follows at once.
    fn key(&mut self) -> Parsed<&'a str> {
        match self.peek().split_once('=') {
            Some((key, value)) if !key.is_empty() && !value.is_empty() => {
                self.0 = &self.0[key.len() + 1..];
                Ok(key)
            }
            _ => Err(format!("{} is not name=value, with no blank by the =", quoted(self.peek()))),
        }
    }

    /// JSON, or else text: in single quotes, or a bare word.
    fn value(&mut self) -> Parsed<Value> {
        if let Some(inner) = self.0.strip_prefix('\'') {
            let text = inner.split_once('\'').ok_or("a ' is not closed")?.0;
            return self.step_over(text.len() + 2).map(|()| text.into());
        }
        if !self.0.starts_with(['"', '[', '{']) {
            let word = self.bare().unwrap_or_default();
            return Ok(serde_json::from_str(word).unwrap_or_else(|_| word.into()));
        }
        let mut values = serde_json::Deserializer::from_str(self.0).into_iter();
        let value = values.next().unwrap_or(Ok(Value::Null)).map_err(|error| {
            let cause = error.to_string();
            let cause = cause.split(" at line ").next().unwrap_or_default();
            let cause = if error.is_eof() { "a quote or bracket is not closed" } else { cause };
            format!("{} is not JSON: {cause}", quoted(self.0))
        })?;
        self.step_over(values.byte_offset()).map(|()| value)
    }

    /// Text in either kind of quotes, or a bare word just as it is written.
    pub fn text(&mut self, what: &str) -> Parsed<String> {
        self.require(what)?;
        if self.0.starts_with(['"', '\'']) {
            return Ok(self.value()?.as_str().unwrap_or_default().into());
        }
        Ok(self.bare().unwrap_or_default().into())
    }

    /// The rest of the line, without any quotes around it. Quotes within need no escaping.
    fn rest(&mut self, what: &str) -> Parsed<String> {
        self.require(what)?;
        let rest = self.verbatim();
        Ok(serde_json::from_str(rest).unwrap_or_else(|_| unquoted(rest).into()))
    }

    pub fn require(&self, what: &str) -> Parsed<()> {
        if self.0.is_empty() { Err(format!("{what} is missing")) } else { Ok(()) }
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        self.peek().eq_ignore_ascii_case(keyword) && self.bare().is_some()
    }

    pub fn bare(&mut self) -> Option<&'a str> {
        let word = self.peek();
        self.0 = self.0[word.len()..].trim_start();
        Some(word).filter(|word| !word.is_empty())
    }

    pub fn peek(&self) -> &'a str {
        self.0.split(char::is_whitespace).next().unwrap_or_default()
    }

    /// Steps over a value that ends with a quote or a bracket.
    fn step_over(&mut self, length: usize) -> Parsed<()> {
        self.0 = &self.0[length..];
        match self.bare() {
            Some(stuck) => Err(format!("a blank is missing before {}", quoted(stuck))),
            None => Ok(()),
        }
    }
}
