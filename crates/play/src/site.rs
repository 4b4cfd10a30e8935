//! The page's files, for a server.

use bunchwire::host::Site;
use bunchwire::{Envelope, Server};

use crate::Terms;

macro_rules! with_files {
    ($site:expr, $content_type:literal: $($name:literal)+) => {
        $site$(.file(concat!("/play/", $name), $content_type, include_str!(concat!("../page/", $name))))+
    };
}

/// Adds the game at `/play`. Call it after the server has begun to play any replay.
pub fn add_page(site: Site, server: &Server) -> Site {
    let settings = server.settings();
    let terms = Terms {
        key: (settings.envelope == Envelope::Sealed).then(|| server.public_key().to_string()),
        layout: settings.wire_layout.to_string(),
        network_version: settings.network_version,
        is_replay: server.playhead().is_some(),
    };
    let module = include_bytes!("../page/generated/play_bg.wasm.gz");
    let mut terms = serde_json::json!(terms);
    // A page that has outlived its server must know if the next has another. Gzip ends with a checksum.
    terms["module"] = serde_json::json!(module.last_chunk::<8>());
    let site = site
        .file("/play", "text/html", include_str!("../page/index.html"))
        .file("/play/terms.json", "application/json", terms.to_string())
        .file("/play/generated/play_bg.wasm", "application/wasm", module);
    let site = with_files!(site, "text/css": "layout.css" "style.css" "watching.css");
    with_files! {
        site, "text/javascript":
        "generated/play.js" "actors.js" "arena.js" "channels.js" "clock.js" "dom.js" "door.js" "feed.js"
        "folds.js" "hud.js" "input.js" "keys.js" "killcam.js" "lookout.js" "main.js" "marks.js"
        "metronome.js" "pen.js" "radar.js" "session.js" "sparks.js" "spectator.js" "stage.js" "sticks.js"
        "tabs.js" "transport.js"
    }
}
