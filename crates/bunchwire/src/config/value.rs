//! The text to the right of `=`: numbers, booleans, quoted strings and structs.
//!
//! An error here is the cause and the fix. The caller adds the file, the line and the key.

use std::str::Chars;

use crate::wording::quoted;

/// Whether nothing but a comment is left. Unreal documents only `;`, but real files have all three.
pub(super) fn is_comment_or_blank(rest: &str) -> bool {
    let rest = rest.trim_start();
    rest.is_empty() || rest.starts_with([';', '#']) || rest.starts_with("//")
}

/// A value without its quotes and trailing comment. No key here takes a URL, so `//` is safe to cut.
pub(super) fn text(value: &str) -> Result<String, String> {
    let value = value.trim();
    let Some(inside) = value.strip_prefix('"') else {
        let end = [";", "#", "//"].iter().filter_map(|mark| value.find(mark)).min();
        return Ok(value[..end.unwrap_or(value.len())].trim_end().into());
    };
    let mut chars = inside.chars();
    let mut text = String::new();
    loop {
        match chars.next() {
            Some('"') if is_comment_or_blank(chars.as_str()) => return Ok(text),
            Some('"') => return Err(stray(chars.as_str())),
            Some('\\') => unescape(&mut chars, &mut text),
            Some(c) => text.push(c),
            None => return Err(format!("{} lacks its closing quote", quoted(inside))),
        }
    }
}

/// Reads what follows a backslash. One that starts no escape stands for itself.
fn unescape(chars: &mut Chars<'_>, text: &mut String) {
    let mut units = Vec::new();
    let mut rest = chars.as_str();
    let mut prefix = "u";
    // A character beyond 16 bits is written as two escapes, so decode a run of them together.
    while let Some(digits) = rest.strip_prefix(prefix).and_then(|it| it.get(..4))
        && let Ok(unit) = u16::from_str_radix(digits, 16)
    {
        units.push(unit);
        rest = &rest[prefix.len() + 4..];
        prefix = "\\u";
    }
    if !units.is_empty() {
        *chars = rest.chars();
        return text.push_str(&String::from_utf16_lossy(&units));
    }
    match chars.next() {
        Some('n') => text.push('\n'),
        Some('r') => text.push('\r'),
        Some('t') => text.push('\t'),
        Some(c @ ('"' | '\'' | '\\')) => text.push(c),
        other => text.extend(['\\'].into_iter().chain(other)),
    }
}

/// A finite number. Unreal would read `1,5` as 1 and `200ms` as 200; here they are errors.
pub(super) fn number(text: &str) -> Result<f64, String> {
    let parsed = match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok().map(f64::from),
        // Programmers write `60.0f` in ini files too.
        None => text.strip_suffix(['f', 'F']).unwrap_or(text).parse().ok(),
    };
    parsed.filter(|number| number.is_finite()).ok_or_else(|| {
        format!(
            "{} is not a number: write one such as 30 or 0.5, with no unit or comma",
            quoted(text)
        )
    })
}

/// True or False, in any of Unreal's spellings. Any number but 0 is true.
pub(super) fn boolean(text: &str) -> Result<bool, String> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" => Ok(true),
        "false" | "no" | "off" => Ok(false),
        _ => number(text)
            .map(|number| number != 0.0)
            .map_err(|_| format!("{} is not a boolean: write True or False", quoted(text))),
    }
}

/// The names and unparsed values of `(A=1, B="x", C=(D=2))`.
pub(super) fn fields(value: &str) -> Result<Vec<(&str, &str)>, String> {
    let Some(inside) = value.trim().strip_prefix('(') else {
        return Err(format!("{} is not a struct: write (Field=Value, ...)", quoted(value)));
    };
    let Some(end) = find_outside_brackets(inside, ')') else {
        return Err("a parenthesis or quote is left open: close it on the same line".into());
    };
    if !is_comment_or_blank(&inside[end + 1..]) {
        return Err(stray(&inside[end + 1..]));
    }
    split_list(&inside[..end])
        .map(|field| match field.split_once('=') {
            Some((name, value)) => Ok((name.trim(), value.trim())),
            None => Err(format!("the field {} has no value: write Field=Value", quoted(field))),
        })
        .collect()
}

/// The items between those commas that are outside quotes and parentheses.
pub(super) fn split_list(mut list: &str) -> impl Iterator<Item = &str> {
    let items = std::iter::from_fn(move || {
        let end = find_outside_brackets(list, ',').unwrap_or(list.len());
        let item = (!list.is_empty()).then(|| list[..end].trim());
        list = list.get(end + 1..).unwrap_or_default();
        item
    });
    items.filter(|item| !item.is_empty())
}

fn find_outside_brackets(text: &str, wanted: char) -> Option<usize> {
    let (mut depth, mut in_quotes, mut escaped) = (0usize, false, false);
    for (at, c) in text.char_indices() {
        match c {
            _ if escaped => escaped = false,
            '\\' if in_quotes => escaped = true,
            '"' => in_quotes = !in_quotes,
            _ if in_quotes => {}
            _ if c == wanted && depth == 0 => return Some(at),
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    None
}

fn stray(rest: &str) -> String {
    format!("{} follows the value: remove it, or start it with `;`", quoted(rest.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_allow_escapes_and_protect_comment_marks() {
        assert_eq!(text(r#""a;b//\"\u00e9\ud83d\ude00\q" ; why"#).unwrap(), "a;b//\"é😀\\q");
        assert_eq!(text(r"C:\new // why").unwrap(), r"C:\new");
        assert_eq!(text("“typographic”").unwrap(), "“typographic”");
        assert!(text(r#""open\""#).is_err());
        assert!(text(r#""a" b"#).is_err());
    }

    #[test]
    fn a_number_is_read_whole_or_not_at_all() {
        for (text, value) in [("60.0f", 60.0), ("+.5", 0.5), ("1e3", 1000.0), ("0xff", 255.0)] {
            assert_eq!(number(text), Ok(value));
        }
        for text in ["", "1,5", "100 000", "200ms", "1.2.3", "NaN", "infinity", "1e999"] {
            assert!(number(text).is_err(), "{text}");
        }
    }

    #[test]
    fn structs_nest_and_quote() {
        let fields = fields(r#"( A = 1, B="x\",)", C=(D=2,E=(F=3)), ) ; why"#).unwrap();
        assert_eq!(fields, [("A", "1"), ("B", r#""x\",)""#), ("C", "(D=2,E=(F=3))")]);
    }
}
