//! Unreal's ini dialect, line by line. Nothing here knows a key.

use std::borrow::Cow;

use super::value::is_comment_or_blank;

/// What a line does to its key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Op {
    /// `Key=V`
    Set,
    /// `+Key=V`
    AddUnique,
    /// `.Key=V`
    Add,
    /// `-Key=V`
    Remove,
    /// `!Key=anything`
    Clear,
    /// `Key[2]=V`
    SetAt(usize),
    /// `@Key=Field`: from here on, an added struct replaces the one with the same `Field`.
    KeyBy,
}

impl Op {
    /// Edits an array. Returns false if what it should remove or replace is not there.
    pub fn apply<T>(self, array: &mut Vec<T>, item: T, same: impl Fn(&T, &T) -> bool) -> bool {
        match (self, array.iter().position(|old| same(old, &item))) {
            (Self::Set, _) => *array = vec![item],
            (Self::Add, _) | (Self::AddUnique, None) => array.push(item),
            (Self::AddUnique, Some(_)) | (Self::KeyBy, _) => {}
            (Self::Remove, Some(index)) => drop(array.remove(index)),
            (Self::Clear, _) => array.clear(),
            (Self::SetAt(index), _) if index < array.len() => array[index] = item,
            (Self::SetAt(index), _) if index == array.len() => array.push(item),
            (Self::Remove, None) | (Self::SetAt(_), _) => return false,
        }
        true
    }
}

/// `Key=Value`, with its operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Statement<'a> {
    pub op: Op,
    pub key: &'a str,
    pub value: &'a str,
}

impl<'a> Statement<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let line = line.trim();
        let (key, value) = line.split_once('=').or(line.starts_with('!').then_some((line, "")))?;
        let (op, key) = match key.split_at_checked(1) {
            Some(("+", key)) => (Op::AddUnique, key),
            Some((".", key)) => (Op::Add, key),
            Some(("-", key)) => (Op::Remove, key),
            Some(("!", key)) => (Op::Clear, key),
            Some(("@", key)) => (Op::KeyBy, key),
            _ => indexed(key).unwrap_or((Op::Set, key)),
        };
        Some(Self { op, key: key.trim(), value: value.trim() })
    }
}

fn indexed(key: &str) -> Option<(Op, &str)> {
    let (key, index) = key.trim_end().strip_suffix(']')?.split_once('[')?;
    Some((Op::SetAt(index.trim().parse().ok()?), key))
}

/// The name in `[Name]`, and what follows it.
pub(super) fn section_header(line: &str) -> Option<(&str, &str)> {
    let (name, rest) = line.strip_prefix('[')?.split_once(']')?;
    Some((name.trim(), rest))
}

/// The lines that say something, trimmed and with continuations joined, each with its number.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, Cow<'_, str>)> {
    // A byte order mark turns up in the middle where files were joined.
    let blank = |c: char| c.is_whitespace() || c == '\u{feff}';
    let mut lines = (1..).zip(
        text.lines().flat_map(|line| line.split('\r')).map(move |line| line.trim_matches(blank)),
    );
    std::iter::from_fn(move || {
        let (number, first) = lines.find(|(_, line)| !is_comment_or_blank(line))?;
        let (mut joined, mut last) = (String::new(), first);
        while let Some(start) = last.strip_suffix(r"\\") {
            joined.push_str(start);
            last = lines.next().map_or("", |(_, line)| line);
        }
        Some((number, if joined.is_empty() { last.into() } else { (joined + last).into() }))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_documented_array_example_gives_2_3_2() {
        let mut array = Vec::new();
        for (_, line) in lines("A=7\n!A=ClearArray\n+A=2\n+A=3\n+A=4\n.A=2\n-A=4\n+A=3") {
            let Statement { op, value, .. } = Statement::parse(&line).unwrap();
            assert!(op.apply(&mut array, value.to_owned(), String::eq));
        }
        assert_eq!(array, ["2", "3", "2"]);
    }

    #[test]
    fn lines_keep_their_numbers_through_comments_and_continuations() {
        let text = "; note \\\\\r\n\r\n A=(1, \\\\\r\n  2)\rB=C:\\\n\u{feff}[C]";
        let lines: Vec<_> = lines(text).collect();
        assert_eq!(lines, [(3, "A=(1, 2)".into()), (5, "B=C:\\".into()), (6, "[C]".into())]);
    }
}
