//! The page's files, for a server.

use bunchwire::host::Site;
use bunchwire::{Envelope, Server};

use crate::Terms;

macro_rules! with_files {
    ($site:expr, $content_type:literal, $($name:literal),+) => {
        $site$(.file(concat!("/play/", $name), $content_type, include_str!(concat!("../page/", $name))))+
    };
}

/// Adds the game at `/play`.
pub fn add_page(site: Site, server: &Server) -> Site {
    let settings = server.settings();
    let terms = Terms {
        key: (settings.envelope == Envelope::Sealed).then(|| server.public_key().to_string()),
        layout: settings.wire_layout.to_string(),
        network_version: settings.network_version,
    };
    let module = include_bytes!("../page/generated/play_bg.wasm.gz");
    let site = site
        .file("/play", "text/html", include_str!("../page/index.html"))
        .file("/play/terms.json", "application/json", serde_json::json!(terms).to_string())
        .file("/play/generated/play_bg.wasm", "application/wasm", module);
    let site = with_files!(site, "text/css", "style.css");
    let site = with_files!(site, "text/javascript", "generated/play.js", "main.js", "metronome.js");
    let site = with_files!(site, "text/javascript", "input.js", "hud.js", "channels.js", "pen.js");
    with_files!(
        site,
        "text/javascript",
        "stage.js",
        "arena.js",
        "actors.js",
        "sparks.js",
        "radar.js"
    )
}
