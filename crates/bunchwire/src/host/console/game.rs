//! A game's own commands: adding one, and reading a line by its usage.

use super::parse::{Line, ParseError, Parsed, is_built_in, unknown_command, with_usage};
use super::server::{find, usages};
use super::usage::{Param, Usage};
use crate::host::HostError;
use crate::wording::quoted;
use crate::{PlayerId, Server};

impl Server {
    /// Adds a command to the console and the dashboard, with its line of `help`. Whenever it is typed, the
    /// game gets [`ServerEvent::Command`](crate::ServerEvent::Command). It needs the feature `host`.
    ///
    /// `usage` is the name in lower case, and then the arguments:
    ///
    /// | Written as | Takes | Tab offers |
    /// |---|---|---|
    /// | `COUNT`, or any word in capitals | One word, or text in quotes | |
    /// | `PLAYER` | A [player](crate::ConsoleCommand::player) who is there, by name or as `#2` | The players |
    /// | `CLASS`, `MAP` | One word, or text in quotes | The schema's classes or levels |
    /// | `on\|off`, `PLAYER\|all` | One of those. Words in lower case are keywords | The keywords |
    /// | `[COUNT]` | The same, or nothing. Only optional ones may follow | |
    /// | `TEXT ...` | The rest of the line as one argument, as it was typed | |
    ///
    /// Several usages may have one name, and the first that fits a line is taken. A built-in command's
    /// name is an error. With `bAllowServerCmd`, [players](crate::ConsoleCommand::sender) can run these too.
    ///
    /// ```
    /// # use bunchwire::*;
    /// # fn play(server: &mut Server) -> Result<(), Box<dyn std::error::Error>> {
    /// server.add_command("whisper PLAYER TEXT ...", "tell one player something")?;
    ///
    /// // Each frame:
    /// while let Some(event) = server.poll_event() {
    ///     match &event {
    ///         ServerEvent::Command(command) if command.name() == "whisper" => command.answer(|| {
    ///             server.warn(command.player(0)?, &command.args()[1]);
    ///             Ok("told")
    ///         }),
    ///         _ => {}
    ///     }
    /// }
    /// # Ok(()) }
    /// # play(&mut testkit::Testbed::new(Setup::new(Schema::builder().build()?), 0)?.server)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn add_command(&mut self, usage: &str, does: &str) -> Result<(), HostError> {
        let usage = Usage::new(&Vec::from_iter(usage.split_whitespace()).join(" "), does);
        if let Some(fix) = fault_in(&usage) {
            return Err(HostError::Usage { usage: usage.usage, fix });
        }
        self.commands.retain(|(known, _)| *known != usage.usage);
        self.commands.push((usage.usage, usage.does));
        Ok(())
    }
}

fn fault_in(usage: &Usage) -> Option<&'static str> {
    let is_in = |word: &str, case: fn(&char) -> bool| {
        let fits = |c: char| case(&c) || c.is_ascii_digit() || matches!(c, '_' | '-' | '.');
        !word.is_empty() && word != "..." && word.chars().all(fits)
    };
    let is_word =
        |it: &str| is_in(it, char::is_ascii_lowercase) || is_in(it, char::is_ascii_uppercase);
    let params = usage.params();
    if !is_in(usage.name(), char::is_ascii_lowercase) {
        Some("start with its name, in lower case")
    } else if is_built_in(usage.name()) {
        Some("a built-in command has that name, so choose another")
    } else if !params.iter().flat_map(|it| it.choices()).all(is_word) {
        Some("write a value in capitals and a keyword in lower case, as in `give ITEM [fast|slow]`")
    } else if params
        .windows(2)
        .any(|it| it[0].takes_rest || it[0].is_optional && !it[1].is_optional)
    {
        Some("put optional arguments last, and `...` at the very end")
    } else {
        None
    }
}

pub(super) fn usages_of_game(server: &Server) -> impl Iterator<Item = Usage> {
    server.commands.iter().map(|(usage, does)| Usage::new(usage, does))
}

/// The usage of the game's command called `name` that `rest` fits, and the arguments.
pub(super) fn read(
    server: &Server,
    name: &str,
    rest: &str,
) -> Result<(String, Vec<Arg>), ParseError> {
    // Of the form that got furthest.
    let mut problem: Option<(usize, String)> = None;
    for usage in usages_of_game(server).filter(|it| it.is_called(name)) {
        let mut args = Vec::new();
        match read_args(server, &usage, Line::new(rest), &mut args) {
            Ok(()) => return Ok((usage.usage, args)),
            Err(why) if problem.as_ref().is_none_or(|(read, _)| args.len() > *read) => {
                problem = Some((args.len(), why));
            }
            Err(_) => {}
        }
    }
    Err(match problem {
        Some((_, why)) => with_usage(name, &why, usages_of_game(server)),
        None => unknown_command(name, &usages(server)),
    })
}

type Arg = (String, Option<PlayerId>);

fn read_args(
    server: &Server,
    usage: &Usage,
    mut line: Line<'_>,
    args: &mut Vec<Arg>,
) -> Parsed<()> {
    for param in usage.params() {
        if !(param.is_optional && line.peek().is_empty()) {
            args.push(read_arg(server, param, &mut line)?);
        }
    }
    line.end()
}

fn read_arg(server: &Server, param: Param<'_>, line: &mut Line<'_>) -> Parsed<Arg> {
    line.require(param.text)?;
    if param.has_only_keywords() && param.keyword(line.peek()).is_none() {
        let choices = Vec::from_iter(param.choices()).join(" or ");
        Err(format!("{} is not {choices}", quoted(line.peek())))
    } else if param.takes_rest {
        Ok((line.verbatim().into(), None))
    } else if let Some(keyword) = param.keyword(line.peek()) {
        line.bare();
        Ok((keyword.into(), None))
    } else if param.choices().any(|it| it == "PLAYER") {
        let player = find(server, &line.player()?)?;
        Ok((server.player(player).map(|it| it.name).unwrap_or_default(), Some(player)))
    } else {
        Ok((line.text(param.text)?, None))
    }
}
