//! The file that `--tickets` names.

use std::fs;
use std::path::Path;

use anyhow::{anyhow, ensure};
use bunchwire::Url;
use bunchwire::internals::decode_text;

/// `server` with each line's ticket. No message quotes a line, since that is a secret.
pub fn read(path: &Path, server: &Url) -> anyhow::Result<Vec<Url>> {
    let name = path.display();
    let bytes = fs::read(path).map_err(|error| anyhow!("cannot read {name}: {error}"))?;
    let text = decode_text(&bytes);
    let lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty());
    let urls = lines.map(|(number, line)| {
        with_ticket(server, line).ok_or_else(|| {
            anyhow!("{name}: line {number} is neither a ticket nor a URL with ?Ticket=")
        })
    });
    let urls = urls.collect::<anyhow::Result<Vec<_>>>()?;
    ensure!(!urls.is_empty(), "{name} has no tickets: write one on each line");
    Ok(urls)
}

/// Of a matchmaker's URL only the options count, so the bots go to no other address than was typed.
fn with_ticket(server: &Url, line: &str) -> Option<Url> {
    if !line.contains('?') {
        let is_ticket = line.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+/=".contains(c));
        return server.clone().with_option("Ticket", line).ok().filter(|_| is_ticket);
    }
    let issued = line.parse::<Url>().ok().filter(|it| it.option("Ticket").is_some())?;
    issued
        .options()
        .try_fold(server.clone(), |url, (name, value)| url.with_option(name, value).ok())
}
