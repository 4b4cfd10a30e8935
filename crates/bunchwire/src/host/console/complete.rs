//! What Tab offers. It goes by the usages of `help`, so a game's commands complete as the others do.

use serde::Serialize;

use super::command::End;
use super::parse::Line;
use super::server::{everybody, usages};
use super::usage::{Param, Usage, is_keyword};
use crate::{PlayerInfo, Server};

#[derive(Debug, Default, PartialEq, Serialize)]
pub(in crate::host) struct Completion {
    /// The line up to the word that is being typed.
    pub head: String,
    /// What that word could be, in order.
    pub words: Vec<String>,
}

/// A name, and how it has to be typed.
type Offer = (String, String);

impl Completion {
    pub fn on_server(server: &Server, line: &str) -> Self {
        let schema = server.schema();
        Self::of(line, &usages(server), |placeholder| match placeholder {
            "PLAYER" => players(&Vec::from_iter(everybody(server))),
            "CLASS" => schema.classes().iter().map(|it| offer(&it.name)).collect(),
            "MAP" => schema.levels().iter().map(|it| offer(it.name())).collect(),
            _ => Vec::new(),
        })
    }

    pub fn on_client(line: &str) -> Self {
        Self::of(line, &End::Client.usages(), |_| Vec::new())
    }

    fn of(line: &str, usages: &[Usage], values: impl Fn(&str) -> Vec<Offer>) -> Self {
        let (done, typed) = Line::new(line).split_last();
        let offers: Vec<_> = match done.split_first() {
            None => usages.iter().map(|it| offer(it.name())).collect(),
            Some((name, args)) => {
                let forms = usages.iter().filter(|it| it.is_called(name));
                let choices = forms.filter_map(|it| next_param(it, args)).flat_map(Param::choices);
                choices.flat_map(|it| offers_for(it, &values)).collect()
            }
        };
        let start = typed.to_lowercase();
        let fits = |(name, word): &Offer| {
            [name, word].iter().any(|it| it.to_lowercase().starts_with(&start))
        };
        let mut words = Vec::from_iter(offers.into_iter().filter(fits).map(|(_, word)| word));
        words.sort();
        words.dedup();
        Self { head: line[..line.len() - typed.len()].into(), words }
    }
}

/// What comes after `args`, if they fit this form.
fn next_param<'a>(usage: &'a Usage, args: &[String]) -> Option<Param<'a>> {
    let params = usage.params();
    let fits =
        |(it, arg): (&Param<'_>, &String)| !it.has_only_keywords() || it.keyword(arg).is_some();
    params.get(args.len()).copied().filter(|_| params.iter().zip(args).all(fits))
}

fn offers_for(choice: &str, values: impl Fn(&str) -> Vec<Offer>) -> Vec<Offer> {
    match choice.split_once('=') {
        _ if is_keyword(choice) => vec![offer(choice)],
        None => values(choice),
        Some((key, placeholder)) => {
            let assign = |(name, word)| (format!("{key}={name}"), format!("{key}={word}"));
            values(placeholder).into_iter().map(assign).collect()
        }
    }
}

fn offer(name: &str) -> Offer {
    let is_bare = !name.contains(char::is_whitespace) && !name.starts_with(['"', '\'', '#']);
    (name.into(), if is_bare { name.into() } else { serde_json::json!(name).to_string() })
}

/// A player goes by its number if its name is another's too, could be a keyword, or could drive a terminal.
fn players(all: &[PlayerInfo]) -> Vec<Offer> {
    let mut names = Vec::from_iter(all.iter().map(|it| &it.name));
    names.sort();
    let word = |PlayerInfo { name, id, .. }: &PlayerInfo| {
        let has_namesake = names.get(names.partition_point(|&it| it < name) + 1) == Some(&name);
        let is_odd = name.is_empty() || name.contains(char::is_control);
        if has_namesake || is_odd || ["all", "null"].iter().any(|it| name.eq_ignore_ascii_case(it))
        {
            (name.clone(), format!("#{}", id.number()))
        } else {
            offer(name)
        }
    };
    all.iter().map(word).collect()
}
