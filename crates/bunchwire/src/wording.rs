//! Putting what a user typed into a message: safely, and with the likeliest fix.

/// The known word that `word` is most likely a slip for, if any is close. Case is ignored.
pub(crate) fn suggest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let tolerance = (word.chars().count() / 3).clamp(1, 4);
    known
        .into_iter()
        // Length alone rules most out, so a huge word costs little.
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= 4 * tolerance)
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= tolerance)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

/// [`not_one_of`] for the names in a schema or registry, of which there may be none.
pub(crate) fn unknown<'a>(
    what: &str,
    word: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> String {
    match known.into_iter().collect::<Vec<_>>().as_slice() {
        [] => format!("unknown {what} {}: there are none", quoted(word)),
        known => not_one_of(what, word, known),
    }
}

/// Says that `word` is not a known `what`, with the likeliest fix or else all the choices.
pub(crate) fn not_one_of(what: &str, word: &str, known: &[&str]) -> String {
    match suggest(word, known.iter().copied()) {
        Some(close) => {
            format!("unknown {what} {}: did you mean {}?", quoted(word), escape(close))
        }
        None => format!("unknown {what} {}: use {}", quoted(word), escape(&known.join(", "))),
    }
}

/// A user's text in a message: quoted, cut short, and unable to drive a terminal.
pub(crate) fn quoted(text: &str) -> String {
    const SHOWN_CHARS: usize = 80;
    match text.char_indices().nth(SHOWN_CHARS) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Escapes control characters, so that someone else's text cannot drive a terminal. A Windows path
/// keeps its backslashes.
pub fn escape(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}
