use bunchwire::host::{ServerHost, Site};
use bunchwire::*;

use crate::Outcome;

// The files are the reader's own.
macro_rules! include_str { ($path:literal) => { "" }; }
macro_rules! include_bytes { ($path:literal) => { b"" }; }

fn the_server(server: &mut ServerHost) -> Outcome {

    server.serve(
        Site::at("0.0.0.0:7780".parse()?)
            .file("/play", "text/html", include_str!("index.html"))
            .file("/game.wasm", "application/wasm", include_bytes!("game.wasm.gz")),
    )?;

    Ok(())
}

#[cfg(feature = "browser")]
fn the_page(setup: Setup) -> Outcome {
    use bunchwire::browser::BrowserHost;

    let mut client = BrowserHost::open(&setup, "wss://game.example/socket", &"?PlayerName=Ann".parse()?)?;

    let now = client.now(); // in each frame
    client.begin_frame(now);
    while let Some(event) = client.poll_event() { /* the game */ }
    client.end_frame(now);

    Ok(())
}
