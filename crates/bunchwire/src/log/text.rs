//! Text on its way into the log: without secrets, on one line, and short.

use std::collections::VecDeque;

use crate::Url;
use crate::limits::LOCAL_PLAYERS;

const HIDDEN: &str = "[hidden]";
const SHOWN_CHARS: usize = 400;
/// The hex digits of the dashboard's token. A key has twice as many.
const SECRET_CHARS: usize = 32;
/// A shorter value, as in `?Team=1`, is in too many sentences to be told from them.
const OPTION_BYTES: usize = 4;

/// The URLs that a connection last gave, whose options a refusal or a kick may quote.
#[derive(Clone, Default)]
pub(crate) struct Options(VecDeque<Url>);

impl Options {
    pub fn remember(&mut self, url: &Url) {
        if self.0.len() > LOCAL_PLAYERS {
            // The first is that of the player who made the connection.
            self.0.remove(1);
        }
        self.0.push_back(url.clone());
    }

    /// [`clean`], and without the value of any option but a player's name.
    pub fn clean(&self, text: &str) -> String {
        let mut is_secret = vec![false; text.len()];
        for url in &self.0 {
            let values = url.options().map(|(_, value)| value);
            for value in
                values.filter(|&it| it.len() >= OPTION_BYTES && Some(it) != url.player_name())
            {
                text.match_indices(value)
                    .for_each(|(at, _)| is_secret[at..][..value.len()].fill(true));
            }
        }
        let mut shown = String::new();
        for (at, c) in text.char_indices() {
            if !is_secret[at] {
                shown.push(c);
            } else if at == 0 || !is_secret[at - 1] {
                shown.push_str(HIDDEN);
            }
        }
        clean(&shown)
    }
}

/// Any text as a field. Subscribers differ in what they escape, so none is relied on.
pub(crate) fn clean(text: &str) -> String {
    let (text, mut shown) = (without_keys(&without_options(text)), String::new());
    for (count, c) in text.chars().enumerate() {
        // Besides controls, what ends a line or turns it around.
        match c {
            _ if count == SHOWN_CHARS => return shown + "...",
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => shown.extend(c.escape_default()),
            _ if c.is_control() => shown.extend(c.escape_default()),
            _ => shown.push(c),
        }
    }
    shown
}

/// Hides the value in `?name=value`, and in `&name=value`, which a slip makes part of a player's name.
fn without_options(text: &str) -> String {
    let mut pieces = text.split_inclusive(['?', '&']);
    let mut shown = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let end = piece.find([' ', '?', '&']).unwrap_or(piece.len());
        match piece[..end].split_once('=') {
            Some((name, value)) if !value.is_empty() => {
                shown.extend([name, "=", HIDDEN, &piece[end..]]);
            }
            _ => shown.push_str(piece),
        }
    }
    shown
}

/// Hides each word that has the shape of a key, a token or a JWT.
fn without_keys(text: &str) -> String {
    let is_gap = |c: char| !c.is_ascii_alphanumeric() && !matches!(c, '-' | '_' | '.');
    let is_random = |run: &str| run.len() >= SECRET_CHARS && run.contains(char::is_numeric);
    let mut shown = String::new();
    for piece in text.split_inclusive(is_gap) {
        let word = piece.trim_end_matches(is_gap);
        let is_secret = word.contains("eyJ") || word.split(['-', '_', '.']).any(is_random);
        shown.extend([if is_secret { HIDDEN } else { word }, &piece[word.len()..]]);
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_go_and_sentences_stay() {
        let key = "0a".repeat(32);
        for (text, expected) in [
            (format!("expected {key}, got it"), "expected [hidden], got it"),
            ("h:1?Pin=7?Bare?=A=b%23 is bad".into(), "h:1?Pin=[hidden]?Bare?=[hidden] is bad"),
            ("Ann&Password=x".into(), "Ann&Password=[hidden]"),
            ("(eyJhbGc.e30.abc-_d)".into(), "([hidden])"),
        ] {
            assert_eq!(clean(&text), expected);
        }
        for text in [
            "who? set MaxPlayers=4 & get the right ?ServerKey= from them",
            r"cannot write C:\550e8400-e29b-41d4-a716-446655440000.checkpoint",
            "AVeryLongNameOfAClassThatAGameMightWellHave, Zoë, สมศักดิ์",
        ] {
            assert_eq!(clean(text), text);
        }
    }

    #[test]
    fn options_that_overlap_are_hidden_whole() {
        let mut options = Options::default();
        options.remember(&"?Name=Annabel?A=open?B=open sesamé?Team=1".parse().unwrap());
        (0..99).for_each(|_| options.remember(&Url::default()));
        assert_eq!(options.clean("Annabel of 1: open sesamé!"), "Annabel of 1: [hidden]!");
    }

    #[test]
    fn text_is_one_short_line() {
        assert_eq!(
            clean("a\n\x1b[2J\u{9b}\u{2028}\u{202e}"),
            r"a\n\u{1b}[2J\u{9b}\u{2028}\u{202e}"
        );
        assert_eq!(clean(&"é".repeat(999)), "é".repeat(SHOWN_CHARS) + "...");
    }
}
