//! A line of `help`. Its usage is also the grammar of a game's command, and of completion.

use serde::Serialize;

#[derive(Clone, Serialize)]
pub(super) struct Usage {
    pub usage: String,
    pub does: String,
}

/// One word of a usage, such as `PLAYER|all`.
#[derive(Clone, Copy)]
pub(super) struct Param<'a> {
    /// Without its brackets.
    pub text: &'a str,
    pub is_optional: bool,
    /// `...` follows it.
    pub takes_rest: bool,
}

impl Usage {
    pub fn new(usage: &str, does: &str) -> Self {
        Self { usage: usage.into(), does: does.into() }
    }

    pub fn name(&self) -> &str {
        self.usage.split(' ').next().unwrap_or_default()
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.name().eq_ignore_ascii_case(name)
    }

    pub fn params(&self) -> Vec<Param<'_>> {
        let mut params = Vec::<Param<'_>>::new();
        for word in self.usage.split(' ').skip(1) {
            match (word.trim_matches(['[', ']']), params.last_mut()) {
                ("...", Some(last)) => last.takes_rest = true,
                (text, _) => params.push(Param {
                    text,
                    is_optional: word.starts_with('['),
                    takes_rest: false,
                }),
            }
        }
        params
    }
}

impl<'a> Param<'a> {
    pub fn choices(self) -> impl Iterator<Item = &'a str> {
        self.text.split('|')
    }

    /// The keyword among its choices that `word` is.
    pub fn keyword(self, word: &str) -> Option<&'a str> {
        self.choices().find(|it| is_keyword(it) && it.eq_ignore_ascii_case(word))
    }

    pub fn has_only_keywords(self) -> bool {
        self.choices().all(is_keyword)
    }
}

/// A word that is typed as it stands. One in capitals stands for a value.
pub(super) fn is_keyword(choice: &str) -> bool {
    !choice.contains(char::is_uppercase)
}
